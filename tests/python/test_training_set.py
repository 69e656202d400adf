"""Training sets, as pyarrow and the example read them."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import PROGRAM, ROOT, SAMPLE, run
from training_set import TrainingSet

SMALL = ["--size", "32x18", "--fps", "5"]


def write(out: Path, *arguments: str | Path) -> list[dict[str, Any]]:
    run("dataset", *arguments, "--out", out)
    rows = TrainingSet(out)
    return [rows[index] for index in range(len(rows))]


def describe(out: Path) -> dict[str, Any]:
    return json.loads((out / "_dataset.json").read_text())


def ffmpeg(*arguments: str | Path) -> bytes:
    return subprocess.run(["ffmpeg", "-v", "error", *arguments], capture_output=True, check=True).stdout


def test_rows_hold_the_sources_values_and_a_hole_stays_one(tmp_path: Path) -> None:
    rows = write(tmp_path, SAMPLE, "--window", "1s", "--keep-anomalous", "--channels", "imu=AZ,ax", *SMALL)
    assert len(rows) == 30 and rows[0]["front/video"].shape == (5, 18, 32, 3)
    sound = np.frombuffer(ffmpeg("-i", SAMPLE / "mic.mka", "-f", "f32le", "-"), "<f4")
    assert np.array_equal(np.concatenate([row["mic/audio"][row["mic/audio.mask"], 0] for row in rows]), sound)
    assert np.array_equal(np.flatnonzero(~rows[9]["mic/audio.mask"]), np.arange(19_200, 28_800))
    log = np.genfromtxt(SAMPLE / "imu.csv", delimiter=",", names=True)
    values = np.concatenate([row["imu"][row["imu.mask"]] for row in rows])
    assert np.array_equal(values, np.stack([log["az"], log["ax"]], axis=1))
    words = next(each for each in describe(tmp_path)["streams"] if each["name"] == "events")["vocabulary"]
    assert words[rows[1]["events"][0] - 1] == "clap"
    for tally in describe(tmp_path)["recordings"][0]["frames"].values():
        assert tally.pop("frames") == sum(tally.values())


@pytest.mark.parametrize("flags", [["--slide", "100ms"], ["--buffer-bytes", "30kB", "--overflow", "evict"]])
def test_a_row_holds_only_what_had_arrived(flags: list[str], tmp_path: Path) -> None:
    flags = ["--window", "300ms", "--watermark", "20ms", "--network", "cellular", *flags]
    rows = write(tmp_path, SAMPLE, *flags, "--size", "8x8", "--keep-anomalous")
    lines = [json.loads(line) for line in run("frames", SAMPLE, *flags).splitlines()]
    assert any(counts["late"] for line in lines for counts in line["streams"].values())
    for row in rows:
        for name, counts in lines[row["index"]]["streams"].items():
            assert row[name + ".mask"].sum() == counts["actual"], (row["index"], name)
            times = row.get(name + ".time_ns", np.zeros(0))[: counts["actual"]]
            assert np.all((row["start_ns"] <= times) & (times < row["end_ns"]))


def test_resampled_sound_keeps_its_time_and_hears_nothing_beyond_its_window(tmp_path: Path) -> None:
    ffmpeg("-f", "lavfi", "-i", r"aevalsrc=0.5*sin(2*PI*440*t)*between(t\,1\,1.99999):s=48000:d=3", tmp_path / "a.wav")
    rows = write(tmp_path / "set", tmp_path / "a.wav", "--window", "1s", "--audio-rate", "16000")
    before, tone, after = (row["a/audio"][:, 0] for row in rows)
    assert not before.any() and not after.any()
    assert np.abs(tone - 0.5 * np.sin(2 * np.pi * 440 * np.arange(16_000) / 16_000))[10:-10].max() < 2e-3


def test_pictures_are_chosen_fitted_and_capped(tmp_path: Path) -> None:
    def pictures(name: str, *flags: str) -> dict[str, Any]:
        return write(tmp_path / name, SAMPLE / "front.mp4", "--window", "10s", *flags)[0]

    whole = pictures("whole", "--size", "32x18", "--max-frames", "2")["front/video"]
    padded = pictures("pad", "--size", "32x32", "--fit", "pad", "--max-frames", "2")["front/video"]
    cropped = pictures("crop", "--size", "18x18", "--fit", "crop", "--max-frames", "2")["front/video"]
    assert np.array_equal(padded[:, 7:25], whole) and not padded[:, :7].any()
    assert np.array_equal(cropped, whole[:, :, 7:25])
    assert describe(tmp_path / "pad")["recordings"][0]["frames"]["front/video"]["over_the_cap"] == 596
    assert pictures("keys", "--size", "8x8", "--keyframes")["front/video.time_ns"][1] == 1_668_333_333
    changes = pictures("changes", "--size", "32x18", "--on-change", "30")
    assert list(changes["front/video.time_ns"][changes["front/video.mask"]] // 10**8) == [0, 30]


def test_shards_are_bounded_repeatable_and_alike_in_both_formats(tmp_path: Path) -> None:
    flags = [SAMPLE, "--window", "500ms", "--shard-size", "1MB", "--context", "rig=a=b", *SMALL]
    for name, kind in [("a", "parquet"), ("b", "parquet"), ("c", "arrow")]:
        run("dataset", *flags, "--out", tmp_path / name, "--format", kind)
    a, b, c = (sorted((tmp_path / name).glob("part-*")) for name in "abc")
    assert len(a) > 2 and all(path.stat().st_size <= 1e6 for path in a + c)
    assert [path.read_bytes() for path in a] == [path.read_bytes() for path in b]
    table = pq.read_table(tmp_path / "a")
    assert table.equals(pa.concat_tables(pa.ipc.open_file(path).read_all() for path in c))
    assert set(table["rig"].to_pylist()) == {"a=b"} and set(table["status"].to_pylist()) == {"ok"}
    again = subprocess.run([PROGRAM, "dataset", *flags, "--out", tmp_path / "a"], capture_output=True, check=False)
    assert again.returncode == 2 and b"--overwrite" in again.stderr


def test_a_project_gives_its_kept_segments_and_a_vocabulary_is_reused(tmp_path: Path) -> None:
    (tmp_path / "left").mkdir()
    for name, step in [("left/imu.csv", 10), ("force.csv", 5)]:
        (tmp_path / name).write_text("stamp,x\n" + "".join(f"{row * step},{row % 7}\n" for row in range(1000)))
    (tmp_path / "review.ron").write_bytes((ROOT / "tests/stored/project-1.ron").read_bytes())
    rows = write(tmp_path / "kept", tmp_path / "review.ron", "--stream", "left/imu")
    assert [(row["index"], row["label"]) for row in rows] == [(index, "=warm up") for index in range(4, 10)]

    for name, words in [("first", "stop go"), ("next", "brake stop")]:
        (tmp_path / name).mkdir()
        events = "".join(f"{second},{word}\n" for second, word in enumerate([*words.split(), "go"]))
        (tmp_path / name / "events.csv").write_text("time_s,text\n" + events)
    run("dataset", tmp_path / "first", "--window", "2s", "--out", tmp_path / "one")
    rows = write(tmp_path / "two", tmp_path / "next", "--window", "2s", "--vocabulary", tmp_path / "one")
    assert list(rows[0]["events"]) == [3, 2]


def test_a_full_last_batch_is_a_row_even_of_a_table_without_channels(tmp_path: Path) -> None:
    (tmp_path / "ticks.csv").write_text("time_ms\n" + "".join(f"{row * 10}\n" for row in range(300)))
    rows = write(tmp_path / "set", tmp_path / "ticks.csv", "--count", "100")
    assert [(row["ticks"].shape, row["ticks.mask"].sum()) for row in rows] == [((100, 1), 100)] * 3


def test_depth_keeps_its_bits_and_a_black_window_is_left_out(tmp_path: Path) -> None:
    source = ["-f", "lavfi", "-i", "testsrc2=s=64x48:r=10:d=4"]
    ffmpeg(*source, "-c:v", "ffv1", "-pix_fmt", "gray16le", tmp_path / "depth.mkv")
    rows = write(tmp_path / "depths", tmp_path / "depth.mkv", "--window", "1s")
    measured = np.frombuffer(ffmpeg("-i", tmp_path / "depth.mkv", "-f", "rawvideo", "-"), "<u2")
    assert np.array_equal(np.concatenate([row["depth/video"].ravel() for row in rows]), measured)
    ffmpeg(*source, "-vf", "drawbox=c=black:t=fill:enable='between(t,1.2,1.7)'", tmp_path / "cam.mp4")
    assert [row["index"] for row in write(tmp_path / "set", tmp_path / "cam.mp4", "--window", "1s")] == [0, 2, 3]


def test_a_condition_chooses_the_rows_and_a_slow_stream_holds_its_value(tmp_path: Path) -> None:
    flags = ["--stream", "gps", "--stream", "imu", "--hold", "gps", "--derive", "twice=2 * imu.ax"]
    rows = write(tmp_path / "set", SAMPLE, "--where", "events = 'lane change'", *flags)
    assert [rows[0]["start_ns"], rows[-1]["end_ns"]] == [7_500_000_000, 28_600_000_000]
    assert [row["gps.time_ns"][0] // 10**8 for row in rows[:7] if row["gps.mask"][0]] == [75] * 5 + [80] * 2
    assert all(np.array_equal(row["twice"][:, 0], 2 * row["imu"][:, 0]) for row in rows)
    command = [PROGRAM, "dataset", SAMPLE, "--where", "gps.speed > 999", *flags, "--out", tmp_path / "none"]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 2


def test_statistics_are_those_of_the_rows_unless_an_earlier_set_gives_them(tmp_path: Path) -> None:
    rows = write(tmp_path / "train", SAMPLE, "--stream", "imu", "--range", "0s..14s")
    values = np.concatenate([row["imu"][row["imu.mask"]] for row in rows])
    statistics = describe(tmp_path / "train")["statistics"]
    for name in ["min", "max", "mean", "std"]:
        assert [channel[name] for channel in statistics["imu"]] == pytest.approx(getattr(np, name)(values, axis=0))
    write(tmp_path / "test", SAMPLE, "--stream", "imu", "--range", "20s..30s", "--like", tmp_path / "train")
    for name in ["mean", "std"]:
        reused = [channel[name] for channel in describe(tmp_path / "test")["statistics"]["imu"]]
        assert reused == pytest.approx([channel[name] for channel in statistics["imu"]], rel=1e-12)


def test_pictures_as_png_are_the_same_pixels(tmp_path: Path) -> None:
    flags = [SAMPLE, "--stream", "front", "--window", "1s", "--range", "4s..5s", *SMALL]
    (plain,), (packed,) = write(tmp_path / "plain", *flags), write(tmp_path / "png", *flags, "--png")
    (tmp_path / "last.png").write_bytes(packed["front/video"][4])
    assert ffmpeg("-i", tmp_path / "last.png", "-f", "rawvideo", "-") == plain["front/video"][4].tobytes()
