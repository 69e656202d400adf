"""Topics that several publishers share, and a log that was sorted after its clock stepped."""

import json
from pathlib import Path
from typing import Any

from conftest import check, run
from mcap.writer import Writer

START = 1_760_000_000 * 10**9
MS = 10**6


def write(path: Path, messages: list[tuple[int, str, int, Any]]) -> Path:
    """Each message is its log time, its topic, its sequence number and its content."""
    with path.open("wb") as file:
        writer, channels = Writer(file), {}
        writer.start()
        for time, topic, sequence, message in sorted(messages, key=lambda each: each[0]):
            if topic not in channels:
                channels[topic] = writer.register_channel(topic, "json", 0)
            writer.add_message(channels[topic], time, json.dumps(message).encode(), time, sequence)
        writer.finish()
    return path


def transform(millis: int, child: str) -> tuple[int, str, int, Any]:
    return START + millis * MS, "/tf", 0, {"transforms": [{"child_frame_id": child, "x": millis}]}


def summary(report: dict[str, Any]) -> list[tuple[str, int, int]]:
    return [(each["id"], each["frames"], each["missing"]) for each in report["streams"]]


def test_each_publisher_is_judged_alone_and_keeps_its_key_in_an_export(tmp_path: Path) -> None:
    base = [transform(20 * step, "base") for step in range(500)]
    wheel = [transform(50 * step + 7, "wheel") for step in range(200) if not 80 <= step < 120]
    path = write(tmp_path / "run.mcap", base + wheel)
    assert summary(check(path)) == [("run/tf:base", 500, 0), ("run/tf:wheel", 160, 40)]
    run("export", path, "--range", "4.5s..5.5s", "--out", tmp_path / "out")
    (folder,) = (tmp_path / "out").glob("run*")
    assert summary(check(folder)) == [("run/tf:base", 50, 0)]


def test_a_frame_that_changes_once_is_one_publisher_s(tmp_path: Path) -> None:
    frames = ["odom"] * 50 + ["map"] * 50
    poses = [
        (START + 20 * MS * step, "/pose", 0, {"header": {"frame_id": frames[step]}, "x": 1}) for step in range(100)
    ]
    assert summary(check(write(tmp_path / "run.mcap", poses))) == [("run/pose", 100, 0)]


def test_a_step_back_is_undone_by_the_counters_of_a_sorted_log(tmp_path: Path) -> None:
    messages = [
        (START + (millis - 2003 * (millis >= 6000)) * MS, topic, millis // period, {"x": millis})
        for topic, period in (("/imu", 10), ("/odom", 50))
        for millis in range(0, 10_000, period)
    ]
    report = check(write(tmp_path / "run.mcap", messages))
    assert [each["kind"] for each in report["findings"] if each["severity"] != "info"] == ["clock_jump"]
    assert report["duration_ns"] == 10_000 * MS


def test_a_cut_bag_that_begins_early_stays_in_step_with_the_files_beside_it(tmp_path: Path) -> None:
    def stamped(millis: int, topic: str, ahead: int) -> tuple[int, str, int, Any]:
        seconds, nanoseconds = divmod(START + (millis + ahead) * MS, 10**9)
        header = {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": "map"}
        return START + millis * MS, topic, 0, {"header": header, "x": millis}

    (tmp_path / "run").mkdir()
    messages = [stamped(10 * step, "/imu", 0) for step in range(1000)] + [(START, "/tf_static", 0, {"x": 1})]
    write(tmp_path / "run/bag.mcap", messages + [stamped(100 * step, "/plan", 400) for step in range(100)])
    (tmp_path / "run/log.csv").write_text("time_ns,x\n" + "".join(f"{START + 10 * MS * n},{n}\n" for n in range(1000)))
    run("export", tmp_path / "run", "--range", "4s..5s", "--out", tmp_path / "out")
    starts = {each["id"]: each["start_ns"] for each in check(*(tmp_path / "out").glob("run*"))["streams"]}
    assert starts["bag/imu"] == starts["log"] > starts["bag/tf_static"]
