"""The Python package, against the commands and against independent readers."""

import json
import subprocess
import sys
from pathlib import Path

import hyperframes
import numpy as np
import pyarrow as pa
import pytest
import same_tensors
from conftest import SAMPLE, check, ffmpeg, run
from dask_search import search
from distributed import Client, LocalCluster

MS = 10**6
LOG = np.genfromtxt(SAMPLE / "imu.csv", delimiter=",", names=True)


@pytest.fixture(scope="module")
def drive() -> hyperframes.Recording:
    return hyperframes.open(SAMPLE)


def test_it_tells_what_the_commands_tell(drive: hyperframes.Recording) -> None:
    assert drive.report()["findings"] == check(SAMPLE)["findings"]
    lines = run("frames", SAMPLE, "--window", "1s", "--cut-on", "events", "--watermark", "30ms").splitlines()
    assert drive.hyperframes(window="1s", cut_on=["events"], watermark="30ms") == list(map(json.loads, lines))


def test_columns_are_handed_over_without_a_copy(drive: hyperframes.Recording) -> None:
    read = drive.read("imu")
    first, second = pa.table(read), pa.table(read)
    assert np.array_equal(first["az"], LOG["az"]) and np.array_equal(first["time_ns"], np.round(LOG["time_s"] * 1e9))
    assert first["az"].chunk(0).buffers()[1].address == second["az"].chunk(0).buffers()[1].address
    assert pa.table(drive.read("events"))["text"][0].as_py() == "clap"


def test_sound_keeps_its_hole_and_a_picture_is_the_one_on_screen(drive: hyperframes.Recording) -> None:
    sound = np.asarray(drive.sound("mic"))[:, 0]
    assert np.array_equal(np.flatnonzero(np.isnan(sound)), np.arange(451_200, 460_800))
    decoded = np.frombuffer(ffmpeg(f"-i {SAMPLE}/mic.mka -f f32le -"), "<f4")
    assert np.array_equal(sound[~np.isnan(sound)], decoded)
    wanted = ffmpeg(f"-i {SAMPLE}/rear.mp4 -vf select=eq(n\\,100) -vframes 1 -pix_fmt rgb24 -f rawvideo -")
    picture = np.asarray(drive.picture("rear", 4020 * MS))
    assert np.abs(picture - np.frombuffer(wanted, "u1").reshape(432, 768, 3).astype(int)).mean() < 2


@pytest.mark.parametrize("settings", ['"watermark": "5ms"', '"watermark": "1ms", "late": "drop"'])
def test_one_encoder_gives_the_same_tensors_offline_and_live(settings: str, tmp_path: Path) -> None:
    (tmp_path / "settings.ron").write_text(f'(version: 1, settings: {{"window": "100ms", {settings}}})')
    came = [(round(time * 1e9), round(arrival * 1e9), tuple(rest)) for time, arrival, *rest in LOG.tolist()]
    live = np.stack(list(same_tensors.live(sorted(came, key=lambda frame: frame[1]), tmp_path / "settings.ron")))
    offline = same_tensors.Windows(SAMPLE, tmp_path / "settings.ron")
    assert np.array_equal(live[:300], np.stack(list(offline))) and not live[300:].any()
    assert 5000 < live[..., -1].sum() < len(LOG)


def test_a_stage_of_a_pipeline_gives_its_settings(tmp_path: Path) -> None:
    stage = '(name: "fuse", inputs: ["imu"], settings: {"window": "1s", "watermark": "0ms", "late": "queue"})'
    (tmp_path / "rig.ron").write_text(f"(version: 1, stages: [{stage}])")
    assembler = hyperframes.Assembler(["imu"], settings=tmp_path / "rig.ron", stage="fuse")
    epoch = 1_750_000_000_000 * MS
    assert assembler.push("imu", epoch, epoch, "first") == []
    (closed,) = assembler.tick(epoch + 1500 * MS)
    assert (closed.end_ns - closed.start_ns, closed.frames) == (1000 * MS, {"imu": ["first"]})
    assembler.push("imu", epoch + MS, epoch + 1600 * MS, "late")
    assert assembler.take_queued() == [("imu", epoch + MS, "late")]


def test_dropped_and_evicted_frames_are_counted() -> None:
    assembler = hyperframes.Assembler(["imu", "gps"], window="1s", watermark="0ms", late="drop", origin_ns=0)
    assembler.push("imu", 10 * MS, 1500 * MS, "late")
    assert assembler.lost == {"imu": 1, "gps": 0}
    assembler = hyperframes.Assembler(["imu"], window="1s", buffer_bytes="100", overflow="evict", origin_ns=0)
    for row in range(3):
        assembler.push("imu", row * MS, row * MS, row, size=60)
    assert assembler.lost == {"imu": 2}


def test_each_failure_has_its_type_and_names_its_cause(drive: hyperframes.Recording, tmp_path: Path) -> None:
    on_another_clock = hyperframes.Assembler(["imu"], origin_ns=0)
    for kind, cause, call in [
        (hyperframes.OpenError, "absent", lambda: hyperframes.open(tmp_path / "absent")),
        (hyperframes.StreamError, "lidar", lambda: drive.read("lidar")),
        (hyperframes.StreamError, "no picture at 00:12.4", lambda: drive.picture("rear", 12_400 * MS)),
        (hyperframes.SettingsError, "no setting windw", lambda: drive.hyperframes(windw="1s")),
        (hyperframes.SettingsError, "one clock", lambda: on_another_clock.push("imu", 2**60, 2**60, None)),
        (hyperframes.ExpressionError, "letter 1", lambda: drive.spans("imu.bx > 1")),
        (hyperframes.ExportError, "00:40", lambda: drive.export(tmp_path, [(40_000 * MS, 41_000 * MS)])),
    ]:
        with pytest.raises(kind, match=cause):
            call()
        assert issubclass(kind, hyperframes.Error)


def test_an_export_opens_again(drive: hyperframes.Recording, tmp_path: Path) -> None:
    (folder,) = drive.export(tmp_path, [(4000 * MS, 5000 * MS)])
    assert np.array_equal(pa.table(hyperframes.open(folder).read("imu"))["ax"], LOG["ax"][800:1000])


def test_a_cluster_searches(drive: hyperframes.Recording) -> None:
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        assert search(client, "imu.ax < -4", [str(SAMPLE)]) == {str(SAMPLE): drive.spans("imu.ax < -4")}


def test_the_stubs_are_true(tmp_path: Path) -> None:
    command = [sys.executable, "-m", "mypy.stubtest", "hyperframes"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
