"""LeRobot datasets of both layouts, with their tables written by pyarrow."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import GREY, check, faults, ffmpeg, levels, picture_at, run, streams

CAMERA = "observation.images.top"
ROWS = [20, 30, 25]
# The last episode has lost pictures.
PICTURES = [20, 30, 22]


def write(path: Path, rows: list[dict[str, Any]], schema: pa.Schema | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows, schema), path)


def film(path: Path, count: int, first: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    ffmpeg(f"{GREY} -c:v libaom-av1 -cpu-used 8 -g 7 -crf 1 -pix_fmt yuv420p", path, given=levels(count, first))


def dataset(root: Path, version: int) -> Path:
    schema = pa.schema(
        {"action": pa.list_(pa.float32(), 2), "timestamp": pa.float32(), "episode_index": pa.int64()},
    )
    rows = [
        [{"action": [row / 10, number], "timestamp": row / 10, "episode_index": number} for row in range(count)]
        for number, count in enumerate(ROWS)
    ]
    episodes = [{"episode_index": number, "length": count, "tasks": ["pick"]} for number, count in enumerate(ROWS)]
    firsts = [sum(PICTURES[:number]) for number in range(3)]
    (root / "meta").mkdir(parents=True)
    if version == 2:
        file = "episode_{episode_index:06d}"
        data, video = "data/chunk-{episode_chunk:03d}/" + file, "videos/chunk-{episode_chunk:03d}/{video_key}/" + file
        (root / "meta/episodes.jsonl").write_text("".join(json.dumps(each) + "\n" for each in episodes))
        for number in range(3):
            write(root / f"data/chunk-000/episode_{number:06d}.parquet", rows[number], schema)
            film(root / f"videos/chunk-000/{CAMERA}/episode_{number:06d}.mp4", PICTURES[number], firsts[number])
    else:
        file = "chunk-{chunk_index:03d}/file-{file_index:03d}"
        data, video = "data/" + file, "videos/{video_key}/" + file
        for episode, first, count in zip(episodes, firsts, PICTURES, strict=True):
            own = {
                "chunk_index": 0,
                "file_index": 1,
                "from_timestamp": first * 0.1,
                "to_timestamp": (first + count) * 0.1,
            }
            episode |= {f"videos/{CAMERA}/{name}": value for name, value in own.items()}
            episode |= {"data/chunk_index": 0, "data/file_index": 0, "stats/action/min": [0.0]}
        write(root / "meta/episodes/chunk-000/file-000.parquet", episodes)
        write(root / "data/chunk-000/file-000.parquet", sum(rows, []), schema)
        film(root / f"videos/{CAMERA}/chunk-000/file-001.mp4", sum(PICTURES), 0)
    names = {"motors": ["wrist", "gripper"]} if version == 2 else ["wrist", "gripper"]
    features = {CAMERA: {"dtype": "video"}, "action": {"dtype": "float32", "names": names}}
    info = {"codebase_version": f"v{version}.0", "fps": 10, "chunks_size": 1000, "features": features}
    (root / "meta/info.json").write_text(
        json.dumps(info | {"data_path": data + ".parquet", "video_path": video + ".mp4"})
    )
    return root


@pytest.mark.parametrize("version", [2, 3])
def test_episodes_are_recordings(tmp_path: Path, version: int) -> None:
    root = dataset(tmp_path / "set", version)
    reports = [json.loads(line) for line in run("check", "--each", root, "--json").splitlines()]
    assert [faults(report) for report in reports] == [[], [], [("count_mismatch", 3)]]
    assert [streams(report)[CAMERA]["frames"] for report in reports] == PICTURES
    assert streams(reports[1])["action"]["channels"] == ["wrist", "gripper"]
    assert picture_at(root / "episode_000001", CAMERA, 0.45) == 24

    run("export", root / "episode_000001", "--range", "1s..2s", "--out", tmp_path / "out")
    segment = next((tmp_path / "out").glob("episode*"))
    assert [each["frames"] for each in check(segment)["streams"]] == [10, 10]
    assert (segment / "episode_000001/action.csv").read_text().splitlines()[2] == "1100000000,1.1,1.0"
    assert picture_at(segment, f"episode_000001/{CAMERA}/video", 0) == 30


def test_no_path_leads_outside_the_dataset(tmp_path: Path) -> None:
    info = dataset(tmp_path / "set", 2) / "meta/info.json"
    info.write_text(info.read_text().replace('"data/chunk', '"../set/data/chunk'))
    assert "leads outside" in run("check", "--each", tmp_path / "set", "--json")


def test_two_arms_with_the_same_names_both_stay(tmp_path: Path) -> None:
    info = dataset(tmp_path / "set", 2) / "meta/info.json"
    info.write_text(info.read_text().replace('"motors": ["wrist", "gripper"]', '"left": ["x"], "right": ["x"]'))
    assert streams(check(tmp_path / "set/episode_000000"))["action"]["channels"] == ["left.x", "right.x"]


@pytest.mark.parametrize("version", [2, 3])
def test_a_task_begins_at_its_own_row(tmp_path: Path, version: int) -> None:
    root = dataset(tmp_path / "set", version)
    first = next(root.glob("data/*/*000.parquet"))
    rows = pq.read_table(first).to_pylist()
    write(first, [row | {"task_index": 4 if number < 15 else 7} for number, row in enumerate(rows)])
    if version == 2:
        (root / "meta/tasks.jsonl").write_text('{"task_index": 4, "task": "pick"}\n{"task_index": 7, "task": "drop"}\n')
    else:
        write(root / "meta/tasks.parquet", [{"task_index": 4, "index": "pick"}, {"task_index": 7, "index": "drop"}])
    run("export", root / "episode_000000", "--range", "0s..2s", "--stream", "task", "--out", tmp_path / "out")
    events = [json.loads(line) for line in next(tmp_path.glob("out/*/**/*.jsonl")).read_text().splitlines()]
    assert events == [{"time_ns": 0, "text": "pick"}, {"time_ns": 1_500_000_000, "text": "drop"}]
