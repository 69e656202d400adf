"""What MCAP records say besides their messages' numbers: counters, summaries, depth and fixes."""

import base64
import json
import random
import struct
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import pytest
from conftest import check, faults, ffmpeg, run, streams
from mcap.writer import Writer

START = 1_760_000_000 * 10**9
MS = 10**6


def bag(path: Path, messages: list[tuple[str, int, int, dict[str, Any]]], **options: bool) -> Path:
    """Each message is its topic, its milliseconds, its sequence number and its fields."""
    with path.open("wb") as file:
        writer, channels = Writer(file, **options), {}
        writer.start()
        schema = writer.register_schema("Any", "jsonschema", b"{}")
        for topic, millis, number, fields in messages:
            if topic not in channels:
                channels[topic] = writer.register_channel(topic, "json", schema)
            time = START + millis * MS
            writer.add_message(channels[topic], time, json.dumps(fields).encode(), time, number)
        writer.finish()
    return path


@pytest.mark.parametrize("fields", [{"x": 1}, {"text": "a"}])
def test_a_skipped_sequence_number_is_a_gap(tmp_path: Path, fields: dict[str, Any]) -> None:
    times = sorted(random.Random(1).sample(range(10_000), 100))
    messages = [("/a", time, number, fields) for number, time in enumerate(times) if number not in (40, 41)]
    assert faults(check(bag(tmp_path / "a.mcap", messages))) == [("gap", 2)]


def test_one_counter_for_all_topics_raises_no_gap_even_in_an_export_of_one(tmp_path: Path) -> None:
    messages = [("/slow" if number % 20 == 7 else "/fast", 0, number, {"x": 1}) for number in range(200)]
    counts = {"/slow": iter(range(0, 9999, 190)), "/fast": iter(range(0, 9999, 10))}
    path = bag(tmp_path / "a.mcap", [(topic, next(counts[topic]), number, x) for topic, _, number, x in messages])
    assert faults(check(path)) == []
    run("export", path, "--range", "0s..1s", "--stream", "/fast", "--out", tmp_path / "out")
    assert faults(check(next(tmp_path.glob("out/*/")))) == []


def test_a_summary_without_schemas_does_not_hide_them(tmp_path: Path) -> None:
    messages = [("/a", 10 * number, 0, {"x": 1}) for number in range(9)]
    path = bag(tmp_path / "a.mcap", messages, use_chunking=False, repeat_schemas=False)
    run("export", path, "--range", "0s..50ms", "--out", tmp_path / "out")
    assert b"jsonschema" in next(tmp_path.glob("out/*/a.mcap")).read_bytes()


@pytest.mark.parametrize(("encoding", "number"), [("16UC1", 2500), ("32FC1", 140)])
def test_compressed_depth_is_shown_by_its_metres(tmp_path: Path, encoding: str, number: int) -> None:
    pixels = struct.pack("<H", number) * 64
    png = ffmpeg("-f rawvideo -pix_fmt gray16le -s 8x8 -i - -c:v png -f image2pipe -", given=pixels)
    data = base64.b64encode(struct.pack("<iff", 0, 250, 40) + png).decode()
    path = bag(tmp_path / "a.mcap", [("/depth", 0, 0, {"format": f"{encoding}; compressedDepth", "data": data})])
    run("still", path, "--at", "0s", "--out", tmp_path / "a.png")
    assert ffmpeg(f"-i {tmp_path}/a.png -pix_fmt gray -f rawvideo -")[0] == 127


def test_a_fix_that_is_marked_invalid_has_no_position(tmp_path: Path) -> None:
    fixes = [{"status": {"status": status}, "latitude": 50.0, "longitude": 8.0} for status in (0, -1, 0, 0)]
    path = bag(tmp_path / "a.mcap", [("/fix", 100 * number, 0, fix) for number, fix in enumerate(fixes)])
    assert streams(check(path))["fix"]["frames"] == 4
    run("dataset", path, "--out", tmp_path / "set")
    assert [str(row[1]) for row in pq.read_table(tmp_path / "set")["a/fix"].to_pylist()[:3]] == ["50.0", "nan", "50.0"]


def test_a_later_file_of_a_bag_that_changes_is_noticed(tmp_path: Path) -> None:
    def part(number: int, value: int) -> None:
        bag(tmp_path / f"a_{number}.mcap", [("/a", 1000 * number + 10 * row, 0, {"x": value}) for row in range(100)])

    part(0, 1)
    part(1, 1)
    run("sync", tmp_path, "--save", tmp_path / "a.ron")
    part(1, 2)
    assert faults(check(tmp_path / "a.ron")) == [("source_changed", None)]
