"""Eye trackers, timecode as sound, motion metadata, and what ROS topics hold."""

import base64
import json
import struct
import wave
from pathlib import Path

import h5py
import msgpack
import numpy as np
import pytest
from conftest import GREY, check, faults, ffmpeg, levels, picture_at, run
from mcap.writer import Writer

START_NS = 1_741_082_400 * 10**9


def starts(folder: Path) -> dict[str, tuple[int, int]]:
    return {each["id"]: (each["frames"], round(each["start_ns"] / 1e6)) for each in check(folder)["streams"]}


def test_a_pupil_core_folder_is_on_one_clock(tmp_path: Path) -> None:
    ffmpeg(GREY, tmp_path / "world.mp4", given=levels(30))
    np.save(tmp_path / "world_timestamps.npy", np.delete(500.25 + np.arange(32) / 10, [12, 13]))
    (tmp_path / "info.player.json").write_text('{"start_time_synced_s": 500.0, "start_time_system_s": 1741082400.5}')
    gaze = [{"timestamp": 500 + row / 100, "norm_pos": [0.5, row], "base_data": [{"id": 0}]} for row in range(340)]
    (tmp_path / "gaze.pldata").write_bytes(b"".join(msgpack.packb(("gaze.3d.0.", msgpack.packb(own))) for own in gaze))
    np.save(tmp_path / "gaze_timestamps.npy", [own["timestamp"] for own in gaze])
    assert starts(tmp_path) == {"world/video": (30, 250), "gaze": (340, 0)}
    report = check(tmp_path)
    assert (faults(report), report["streams"][1]["channels"]) == ([("gap", 2)], ["norm_pos.0", "norm_pos.1"])


def test_a_neon_folder_is_on_one_clock(tmp_path: Path) -> None:
    ffmpeg(GREY, tmp_path / "Neon Scene Camera v1 ps1.mp4", given=levels(30))
    (START_NS + 10**8 * np.arange(2, 32)).tofile(tmp_path / "Neon Scene Camera v1 ps1.time")
    (START_NS + 5 * 10**6 * np.delete(np.arange(640), [70, 71, 72])).tofile(tmp_path / "gaze ps1.time")
    np.arange(2 * 637, dtype=np.float32).tofile(tmp_path / "gaze ps1.raw")
    assert starts(tmp_path) == {"Neon Scene Camera v1 ps1/video": (30, 200), "gaze ps1": (637, 0)}
    assert faults(check(tmp_path)) == [("gap", 3)]


@pytest.mark.parametrize("rate", [24, 25, 30])
def test_timecode_on_a_channel_is_read(tmp_path: Path, rate: int) -> None:
    halves, level = [], 1
    for frame in range(3 * rate):
        second, number = divmod(frame, rate)
        word = number % 10 | number // 10 << 8 | (5 + second) << 16 | 2 << 32 | 4 << 40 | 1 << 56 | 0xBFFC << 64
        for bit in range(80):
            halves += [level := -level, level := -level if word >> bit & 1 else level]
    code = np.array(halves)[np.arange(3 * 48_000) * rate // 300]
    with wave.open(str(tmp_path / "take.wav"), "wb") as file:
        file.setparams((2, 2, 48_000, 0, "NONE", ""))
        file.writeframes(np.stack([0 * code, 4000 * code], 1)[48_000 // rate * 3 :].astype("<i2").tobytes())
    ffmpeg(f"-i {tmp_path / 'take.wav'} -c:a aac", tmp_path / "take.m4a")
    assert "Channel 2 is taken for linear timecode, by which the file begins at 10:42:05:03" in run(
        "check", tmp_path / "take.m4a"
    )


def test_camera_motion_metadata_is_a_sensor(tmp_path: Path) -> None:
    """FFmpeg writes no such track, so one of sound is made into it."""
    packets = b"".join(struct.pack("<HHfff", 0, 2, row, 0, -1) for row in range(300))
    (tmp_path / ".gyro").write_bytes(packets)
    sound = f"-f s16le -ar 800 -ac 1 -i {tmp_path / '.gyro'} -af asetnsamples=8 -c:a pcm_s16le -map 0 -map 1"
    ffmpeg(f"{GREY} {sound}", tmp_path / "pano.mov", given=levels(30))
    data = bytearray((tmp_path / "pano.mov").read_bytes().replace(b"sowt", b"camm").replace(b"soun", b"meta"))
    # Its samples are now of 16 bytes, each of eight ticks.
    times, sizes, chunks = (data.rindex(name) + 8 for name in (b"stts", b"stsz", b"stsc"))
    struct.pack_into(">II", data, times + 4, 300, 8)
    struct.pack_into(">II", data, sizes, 16, 300)
    for at in range(chunks + 8, chunks + 4 + 12 * int.from_bytes(data[chunks : chunks + 4]), 12):
        struct.pack_into(">I", data, at, int.from_bytes(data[at : at + 4]) // 8)
    (tmp_path / "pano.mov").write_bytes(data)
    gyro = check(tmp_path)["streams"][1]
    assert (gyro["id"], gyro["frames"], gyro["rate_hz"], gyro["channels"][0]) == ("pano/gyro", 300, 100, "x (rad/s)")


def write_topic(path: Path, schema: tuple[str, str, str], messages: list[bytes]) -> Path:
    with path.open("wb") as file:
        writer = Writer(file)
        writer.start("ros2")
        number = writer.register_schema(schema[0], schema[1], schema[2].encode())
        channel = writer.register_channel("/topic", "cdr" if schema[1] != "jsonschema" else "json", number)
        for row, data in enumerate(messages):
            writer.add_message(channel, START_NS + 10**8 * row, data, START_NS + 10**8 * row)
        writer.finish()
    return path


IDL = """================================================================================
IDL: rig/msg/Arm
#include "rig/msg/Joint.idl"
module rig { module msg {
  typedef double double__2[2];
  module Arm_Constants { const uint8 IDLE = 0; };
  @verbatim (language="comment", text="An arm; see (the) {manual}")
  struct Arm { @default (value=1) octet mode; double__2 reach; sequence<rig::msg::Joint, 4> joints; wstring note; };
  struct Joint { /* In degrees. */ unsigned short angle; };
}; };
"""


@pytest.mark.parametrize(
    "data",
    [
        struct.pack("<4sB7xddIHxxII", b"\0\x01\0\0", 3, 0.5, 1.5, 1, 90, 1, 0x00E9),
        struct.pack(">4sB3xddIIHxxIH", b"\0\x06\0\0", 3, 0.5, 1.5, 6, 1, 90, 2, 0x00E9),
        struct.pack("<4sIB3xddIIIHHIH", b"\0\x09\0\0", 42, 3, 0.5, 1.5, 12, 1, 4, 90, 7, 2, 0x00E9),
    ],
    ids=["XCDR1", "XCDR2", "delimited"],
)
def test_messages_in_idl_and_both_versions_of_cdr(tmp_path: Path, data: bytes) -> None:
    path = write_topic(tmp_path / "run.mcap", ("rig/msg/Arm", "ros2idl", IDL), [data] * 20)
    report = check(path)
    assert (report["streams"][0]["channels"], faults(report)) == (["mode", "reach.0", "reach.1", "joints.0.angle"], [])


@pytest.mark.parametrize("encoding", ["nv12", "bayer_rggb16", "libx264"])
def test_more_kinds_of_picture(tmp_path: Path, encoding: str) -> None:
    def message(number: int) -> bytes:
        if encoding == "bayer_rggb16":
            data = np.full(64 * 48, 257 * (20 + 30 * number), "<u2").tobytes()
        else:
            how = "-pix_fmt nv12 -f rawvideo" if encoding == "nv12" else "-pix_fmt yuv420p -qp 1 -f h264"
            data = ffmpeg(f"{GREY} {how} -", given=levels(1, 10 * number))
        fields = {"width": 64, "height": 48, "encoding": encoding, "data": base64.b64encode(data).decode()}
        return json.dumps(fields).encode()

    path = write_topic(tmp_path / "run.mcap", ("Image", "jsonschema", "{}"), [message(number) for number in range(4)])
    assert picture_at(path, "/topic", 0.25) == pytest.approx(20, abs=1)


def test_an_episode_in_hdf5_needs_a_rate_and_has_its_cameras(tmp_path: Path) -> None:
    path, jpeg = tmp_path / "episode_0.hdf5", ffmpeg(f"{GREY} -f mjpeg -", given=levels(1, 9))
    with h5py.File(path, "w") as file:
        file["action"] = np.arange(60.0).reshape(30, 2)
        pixels = np.frombuffer(levels(30), np.uint8).reshape(30, 48, 64, 1).repeat(3, 3)
        file.create_dataset("observations/images/top", data=pixels, chunks=(1, 48, 64, 3), compression="gzip")
        file["observations/images/wrist"] = np.tile(np.frombuffer(jpeg + bytes(40), np.uint8), (30, 1))
    (tmp_path / "other.csv").write_text("time_ms,x\n0,1\n10,2\n20,3\n")
    assert "--rate" in run("check", tmp_path)
    assert [(each["frames"], each["rate_hz"]) for each in check(path, "--rate", "10")["streams"]] == [(30, 10)] * 3
    with h5py.File(path, "a") as file:
        file.attrs["fps"] = 10
    assert [picture_at(path, f"observations/images/{name}", 1.25) for name in ("top", "wrist")] == [12, 9]
    run("export", path, "--range", "1s..2s", "--out", tmp_path / "out")
    assert [each["frames"] for each in check(*tmp_path.glob("out/*/"))["streams"]] == [10] * 3


def test_the_demonstrations_of_one_file_follow_each_other(tmp_path: Path) -> None:
    with h5py.File(tmp_path / "lift.hdf5", "w") as file:
        file.create_group("data").attrs["env_args"] = json.dumps({"env_kwargs": {"control_freq": 20}})
        for number in (10, 2):
            file[f"data/demo_{number}/actions"] = np.zeros((10 * number, 7), ">f4")
    report = check(tmp_path / "lift.hdf5")
    assert [(each["id"], each["frames"]) for each in report["streams"]] == [("lift/actions", 120), ("lift/episodes", 2)]
    assert (report["duration_ns"], faults(report)) == (6 * 10**9, [])


def test_hdf5_heeds_a_unit_and_tells_of_what_lies_outside_its_episodes(tmp_path: Path) -> None:
    with h5py.File(tmp_path / "run.h5", "w") as file:
        file["episode_0/time_ms"], file["episode_0/qpos"] = 20.0 * np.arange(50), np.zeros((50, 3))
        file["episode_0/intrinsics"], file["imu"] = np.eye(3), np.zeros((200, 3))
    report = check(tmp_path)
    assert ([each["rate_hz"] for each in report["streams"]], faults(report)) == ([50], [("unread", None)])
