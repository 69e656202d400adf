"""Marks, tables, clips and episodes, as other programs read and write them."""

import csv
import io
import json
import subprocess
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pyarrow.parquet as pq
import pympi
import pytest
from conftest import GREY, PROGRAM, SAMPLE, check, faults, ffmpeg, levels, picture_at, run
from test_lerobot import CAMERA, dataset

LABEL = '=grasp & <lift> "é"'
LOG = np.genfromtxt(SAMPLE / "imu.csv", delimiter=",", names=True)


def listed(*arguments: str | Path) -> list[tuple[float, float, str, str]]:
    rows = csv.DictReader(io.StringIO(run("segments", *arguments)))
    return [(float(row["start_s"]), float(row["end_s"]), row["verdict"], row["label"].lstrip("'")) for row in rows]


def refusal(*arguments: str | Path) -> str:
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 2
    return done.stderr


@pytest.fixture
def marks(tmp_path: Path) -> Path:
    with (tmp_path / "marks.csv").open("w", newline="") as file:
        rows = [("start", "end", "verdict", "label"), (1, 2.4, "keep", LABEL), (2, 2.2, "reject", ""), (5, 6, "", "b")]
        csv.writer(file).writerows(rows)
    return tmp_path / "marks.csv"


@pytest.fixture
def camera(tmp_path: Path) -> Path:
    ffmpeg(f"{GREY} -timecode 01:00:00:00 -crf 1 -pix_fmt yuv420p", tmp_path / "cam.mov", given=levels(70))
    return tmp_path / "cam.mov"


def test_an_editor_sees_timecodes_and_its_trim_comes_back(camera: Path, marks: Path) -> None:
    timeline = otio.adapters.read_from_string(run("segments", camera, "--segments", marks, "--format", "otio"))
    first, second = timeline.tracks[0]
    assert (first.name, first.source_range.start_time.to_seconds(), first.duration().value) == (LABEL, 3601, 14)
    assert "01:00:01:00 01:00:02:04" in run("segments", camera, "--segments", marks, "--format", "edl")
    second.source_range = second.source_range.duration_extended_by(otio.opentime.RationalTime(5, 10))
    otio.adapters.write_to_file(timeline, str(marks.with_suffix(".otio")))
    wanted = [(1, 2.4, "keep", LABEL), (2, 2.2, "reject", ""), (5, 6.5, "keep", "b")]
    assert listed(camera, "--segments", marks.with_suffix(".otio")) == wanted


def test_every_camera_and_sound_has_a_track_and_a_segment_is_one_again(marks: Path) -> None:
    marks.with_suffix(".otio").write_text(run("segments", SAMPLE, "--segments", marks, "--format", "otio"))
    tracks = otio.adapters.read_from_file(str(marks.with_suffix(".otio"))).tracks
    assert [track.name for track in tracks] == ["front.mp4", "rear.mp4", "mic.mka", "Rejected"]
    assert listed(SAMPLE, "--segments", marks.with_suffix(".otio")) == listed(SAMPLE, "--segments", marks)


def test_an_annotator_reads_the_tiers_and_writes_its_own(camera: Path, marks: Path) -> None:
    path = marks.with_suffix(".eaf")
    path.write_text(run("segments", camera, "--segments", marks, "--format", "eaf"))
    assert pympi.Eaf(str(path)).get_annotation_data_for_tier("keep") == [(1000, 2400, LABEL), (5000, 6000, "b")]
    own = pympi.Eaf()
    own.add_linked_file("file:///C:/Users/Me/My%20films/CAM.wav", time_origin=500)
    own.add_annotation("default", 1000, 2000, LABEL)
    own.to_file(str(path))
    assert listed(camera, "--segments", path) == [(1.5, 2.5, "keep", LABEL)]


def test_a_joined_clip_has_the_kept_frames_and_no_rejected_one(camera: Path, marks: Path, tmp_path: Path) -> None:
    run("export", camera, "--segments", marks, "--as", "clip", "--out", tmp_path / "kept.mp4")
    pixels = np.frombuffer(ffmpeg(f"-i {tmp_path}/kept.mp4 -pix_fmt gray -f rawvideo -"), "u1").reshape(-1, 64 * 48)
    assert (pixels.mean(axis=1) - 20) / 3 == pytest.approx([*range(10, 20), 22, 23, *range(50, 60)], abs=0.7)


def test_a_table_agrees_with_numpy_and_keeps_text_as_text(tmp_path: Path) -> None:
    (tmp_path / "notes.csv").write_text("time_s,event\n0,=1+1\n")
    run("table", SAMPLE, tmp_path / "notes.csv", "--at", "front", "--fill", "linear", "--out", tmp_path / "t.csv")
    rows = list(csv.DictReader((tmp_path / "t.csv").open()))
    times, found = (np.array([float(row[name] or "nan") for row in rows]) for name in ("time_ns", "imu.ax"))
    in_gap = (times > 15.295e9) & (times < 15.525e9)
    assert np.array_equal(np.isnan(found), in_gap) and rows[5]["notes.text"] == "'=1+1"
    assert found[~in_gap] == pytest.approx(np.interp(times / 1e9, LOG["time_s"], LOG["ax"])[~in_gap], abs=1e-6)


def test_a_reviewed_dataset_gives_its_accepted_episodes_renumbered(tmp_path: Path) -> None:
    source, out = dataset(tmp_path / "set", 3), tmp_path / "clean"
    assert "has no picture at 00:02.2" in refusal("export", source, "--as", "lerobot", "--out", out)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["set"]
    rulings = '"episode_000001": (accepted: true), "episode_000002": (accepted: false)'
    (source / "hyperframes-queue.ron").write_text(f"(version: 2, rulings: {{{rulings}}})")
    run("export", source, "--as", "lerobot", "--out", out)
    data = pq.read_table(out / "data").to_pydict()
    assert (data["index"], set(data["episode_index"]), data["action"][29][1]) == (list(range(30)), {0}, 1)
    statistics = json.loads((out / "meta/stats.json").read_text())
    assert statistics["action"]["std"] == pytest.approx(np.std(data["action"], axis=0))
    assert np.shape(statistics[CAMERA]["mean"]) == (3, 1, 1)
    assert pq.read_table(out / "meta/tasks.parquet")["task"].to_pylist() == ["pick"]
    assert faults(check(out / "episode_000000")) == []
    assert picture_at(out / f"videos/{CAMERA}/chunk-000/file-000.mp4", "file-000", 2.9) == 49


def test_segments_of_any_recording_become_episodes_with_their_labels(marks: Path, tmp_path: Path) -> None:
    flags = ["--as", "lerobot", "--fps", "10", "--feature", "observation.state=imu", "--out", tmp_path / "set"]
    run("export", SAMPLE, "--exclude", "rear", "--segments", marks, *flags)
    episodes = pq.read_table(tmp_path / "set/meta/episodes").to_pydict()
    assert (episodes["length"], episodes["tasks"]) == ([10, 2, 10], [[LABEL], [LABEL], ["b"]])
    states = np.array(pq.read_table(tmp_path / "set/data")["observation.state"].to_pylist())
    assert states[12:, 0] == pytest.approx(LOG["ax"][1001:1201:20])
    assert "there already" in refusal("export", SAMPLE, "--segments", marks, *flags)


def test_an_export_carries_a_derived_stream(tmp_path: Path) -> None:
    run("export", SAMPLE, "--derive", "twice=2 * imu.ax", "--range", "4s..5s", "--out", tmp_path)
    (folder,) = tmp_path.glob("sample-data_*")
    run("table", folder, "--at", "imu", "--out", tmp_path / "t.parquet")
    table = pq.read_table(tmp_path / "t.parquet")
    (twice,) = (name for name in table.column_names if name.endswith(".twice"))
    assert np.array_equal(table[twice], 2 * LOG["ax"][800:1000]) and np.array_equal(
        table["imu.ax"], LOG["ax"][800:1000]
    )


def test_a_condition_on_rounded_stamps_loses_no_row_and_no_brightness(tmp_path: Path) -> None:
    ffmpeg(f"{GREY.replace('-r 10', '-r 30')} -crf 1 -pix_fmt yuv420p", tmp_path / "cam.mp4", given=levels(60))
    rows = "".join(f"{row / 30 + 2e-7 * (row > 0):.7f},{row}\n" for row in range(60))
    (tmp_path / "arm.csv").write_text("time_s,row\n" + rows)
    inputs = [tmp_path / "cam.mp4", tmp_path / "arm.csv"]
    run("export", *inputs, "--where", "10 <= arm.row < 50", "--as", "lerobot", "--out", tmp_path / "set")
    assert pq.read_table(tmp_path / "set/data")["observation.arm"].to_pylist() == list(range(10, 50))
    (video,) = (tmp_path / "set/videos").rglob("*.mp4")
    pixels = np.frombuffer(ffmpeg(f"-i {video} -pix_fmt gray -f rawvideo -"), "u1")
    assert pixels.mean() == pytest.approx(20 + 3 * 29.5, abs=0.4)


def test_words_without_times_share_their_sentence(camera: Path, tmp_path: Path) -> None:
    slots = '<TIME_SLOT TIME_SLOT_ID="t0" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="4000"/>'
    word = '<ALIGNABLE_ANNOTATION TIME_SLOT_REF1="t{}" TIME_SLOT_REF2="t{}"/>'
    words = "".join(word.format(first, first + 1) for first in (1, 0, 2))
    (tmp_path / "words.eaf").write_text(f"<ANNOTATION_DOCUMENT>{slots}<TIER>{words}</TIER></ANNOTATION_DOCUMENT>")
    assert [row[:2] for row in listed(camera, "--segments", tmp_path / "words.eaf")] == [(1, 2), (2, 3), (3, 4)]


def test_a_dataset_keeps_its_robot_and_never_loses_a_camera(tmp_path: Path) -> None:
    source = dataset(tmp_path / "set", 2)
    info = json.loads((source / "meta/info.json").read_text())
    (source / "meta/info.json").write_text(json.dumps(info | {"robot_type": "arm"}))
    run("export", source / "episode_000000", "--as", "lerobot", "--out", tmp_path / "one")
    assert json.loads((tmp_path / "one/meta/info.json").read_text())["robot_type"] == "arm"
    next(source.rglob("episode_000000.mp4")).unlink()
    assert "episode_000000.mp4" in refusal("export", source, "--as", "lerobot", "--out", tmp_path / "all")
