"""MCAP from the `rosbags` and `mcap` packages, and exports as those read them."""

import base64
import json
import random
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import pytest
from conftest import GREY, check, faults, ffmpeg, levels, picture_at, run, streams
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from mcap_protobuf.writer import Writer as ProtobufWriter
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore

START = 1_760_000_000 * 10**9
MS = 10**6
DELAY = 7 * MS


def ros_messages(store: Stores) -> list[tuple[str, int, Any]]:
    """Three seconds: an IMU that loses 20 samples, joints, a camera with padded rows, and a text."""
    types = get_typestore(store).types

    def header(time: int, count: int) -> object:
        stamp = types["builtin_interfaces/msg/Time"](*divmod(time, 10**9))
        return types["std_msgs/msg/Header"](*([count] if store == Stores.ROS1_NOETIC else []), stamp, "base")

    vector, nine, messages = types["geometry_msgs/msg/Vector3"], np.zeros(9), []
    for count in [*range(100), *range(120, 300)]:
        time, turn = START + 10 * MS * count, types["geometry_msgs/msg/Quaternion"](0, 0, 0, 1)
        parts = (header(time, count), turn, nine, vector(count / 4, 0, 0), nine, vector(0, 0, 9.5), nine)
        messages.append(("/imu", time, types["sensor_msgs/msg/Imu"](*parts)))
    for count in range(30):
        time, rows = START + 100 * MS * count, np.frombuffer(levels(1, count), np.uint8).reshape(48, 64)
        image = (header(time, count), 48, 64, "mono8", 0, 67, np.pad(rows, [(0, 0), (0, 3)]).ravel())
        joints = (header(time, count), ["hip", "knee"], np.array([count, -1.5]), np.zeros(0), np.zeros(0))
        messages.append(("/camera/image", time, types["sensor_msgs/msg/Image"](*image)))
        messages.append(("/joints", time, types["sensor_msgs/msg/JointState"](*joints)))
    messages.append(("/status", START + 1500 * MS, types["std_msgs/msg/String"]("=docked")))
    return sorted(messages, key=lambda each: each[1])


def write_ros(path: Path, store: Stores, packing: CompressionType, part: slice = slice(None)) -> Path:
    types, version = get_typestore(store), 1 if store == Stores.ROS1_NOETIC else 2
    with path.open("wb") as file:
        writer, channels = Writer(file, chunk_size=8000, compression=packing), {}
        writer.start(f"ros{version}")
        for topic, time, message in ros_messages(store)[part]:
            name = message.__msgtype__
            if topic not in channels:
                text = types.generate_msgdef(name, ros_version=version)[0].encode()
                schema = writer.register_schema(name, f"ros{version}msg", text)
                channels[topic] = writer.register_channel(topic, "ros1" if version == 1 else "cdr", schema)
            data = types.serialize_ros1(message, name) if version == 1 else types.serialize_cdr(message, name)
            writer.add_message(channels[topic], time + DELAY, bytes(data), time)
        writer.finish()
    return path


def write_json(path: Path, messages: list[tuple[str, int, Any]], *, sort: bool = True, extras: bool = False) -> Path:
    with path.open("wb") as file:
        writer, channels = Writer(file, chunk_size=2000), {}
        writer.start()
        if extras:
            writer.add_metadata("rig", {"serial": "7"})
            writer.add_attachment(START, START, "calibration", "text/yaml", b"fx: 500")
        for topic, time, message in sorted(messages, key=lambda each: each[1]) if sort else messages:
            if topic not in channels:
                channels[topic] = writer.register_channel(topic, "json" if isinstance(message, dict) else "cbor", 0)
            writer.add_message(channels[topic], time, json.dumps(message).encode(), time)
        writer.finish()
    return path


def stamp(time: int) -> dict[str, int]:
    return dict(zip(("sec", "nsec"), divmod(time, 10**9), strict=True))


def assert_whole(source: Path) -> None:
    report = check(source, "--deep")
    found = streams(report)
    assert {name: (each["kind"], each["frames"]) for name, each in found.items()} == {
        "camera/image": ("video", 30),
        "imu": ("sensor", 280),
        "joints": ("sensor", 30),
        "status": ("event", 1),
    }
    assert [each for each in faults(report) if each[0] != "black"] == [("gap", 20)]
    assert found["imu"]["source_start_ns"] == str(START)
    assert found["joints"]["channels"] == ["position.hip", "position.knee"]
    assert picture_at(source, "/camera/image", 2.15) == 21


@pytest.mark.parametrize("store", [Stores.ROS1_NOETIC, Stores.ROS2_HUMBLE])
@pytest.mark.parametrize("packing", list(CompressionType))
def test_ros_messages(tmp_path: Path, store: Stores, packing: CompressionType) -> None:
    assert_whole(write_ros(tmp_path / "run.mcap", store, packing))


def test_a_rosbag2_folder_in_big_endian(tmp_path: Path) -> None:
    types, connections = get_typestore(Stores.ROS2_HUMBLE), {}
    with rosbag2.Writer(tmp_path / "bag", version=9, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        for topic, time, message in ros_messages(Stores.ROS2_HUMBLE):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=types)
            data = types.serialize_cdr(message, message.__msgtype__, little_endian=False)
            writer.write(connections[topic], time + DELAY, data)
    assert_whole(tmp_path / "bag")


def test_split_files_are_one_source_and_a_lost_one_is_told(tmp_path: Path) -> None:
    (folder := tmp_path / "bag").mkdir()
    for number, part in enumerate([slice(90), slice(90, 200), slice(200, None)]):
        write_ros(folder / f"my bag_{number}.mcap", Stores.ROS2_HUMBLE, CompressionType.ZSTD, part)
    assert_whole(folder)
    assert len(check(folder, "--join", "no")["sources"]) == 3
    (folder / "my bag_2.mcap").unlink()
    listing = "  relative_file_paths:\n" + "".join(f"  - my bag_{n}.mcap\n" for n in range(3))
    root = "rosbag2_bagfile_information:\n"
    for text in [root + listing, listing, root + listing + '  qos: "- histo', root + "  version: 5\n", ""]:
        (folder / "metadata.yaml").write_text(text)
        assert ("unreadable", None) in faults(check(folder)), text
    (folder / "metadata.yaml").write_text("site: north field\n")
    assert faults(check(folder)) == [("gap", 20)]


def test_values_and_delays_are_the_recorded_ones(tmp_path: Path) -> None:
    source = write_ros(tmp_path / "run.mcap", Stores.ROS2_HUMBLE, CompressionType.LZ4)
    run("dataset", source, "--window", "1s", "--out", tmp_path / "set")
    table = pq.read_table(next((tmp_path / "set").rglob("*.parquet")))
    values = json.dumps(table.slice(table.num_rows - 1).to_pylist(), default=str)
    assert "74.75" in values and "9.5" in values
    late = [
        json.loads(run("tune", source, "--watermark", each, "--window", "5ms", "--json")) for each in ("1ms", "8ms")
    ]
    late = [{each["id"]: each for each in report["streams"]}["run/imu"] for report in late]
    assert [each["late"] for each in late] == [280, 0]


def test_an_export_has_the_same_bytes_and_schemas(tmp_path: Path) -> None:
    source = write_ros(tmp_path / "run.mcap", Stores.ROS2_HUMBLE, CompressionType.ZSTD)
    run("export", source, "--range", "0.5s..2s", "--out", tmp_path / "out")
    (written,) = (tmp_path / "out").rglob("*.mcap")

    def contents(path: Path) -> list[tuple[Any, ...]]:
        with path.open("rb") as file:
            found = make_reader(file, validate_crcs=True).iter_messages()
            return [(own.publish_time, own.log_time, way.topic, kind.data, own.data) for kind, way, own in found]

    wanted = [each for each in contents(source) if START + 500 * MS <= each[0] < START + 2000 * MS]
    assert sorted(contents(written)) == sorted(wanted)
    assert faults(check(written.parent)) == [("gap", 20)]


def test_a_cut_file_and_a_damaged_chunk_give_the_rest(tmp_path: Path) -> None:
    whole = write_ros(tmp_path / "run.mcap", Stores.ROS2_HUMBLE, CompressionType.NONE).read_bytes()
    middle = whole.index(levels(1, 20)[:64])
    for kind, data in [("truncated", whole[:middle]), ("unreadable", whole[:middle] + b"?" + whole[middle + 1 :])]:
        (tmp_path / "run.mcap").write_bytes(data)
        report = check(tmp_path / "run.mcap")
        assert kind in dict(faults(report))
        assert 180 <= streams(report)["imu"]["frames"] < 280


def test_seeded_damage_never_crashes(tmp_path: Path) -> None:
    rng, paths = random.Random(1), []
    stores = [Stores.ROS1_NOETIC, Stores.ROS2_HUMBLE]
    for store in stores:
        # With no checksum, the damage reaches the decoders.
        whole = bytearray(write_ros(tmp_path / "run.mcap", store, CompressionType.NONE, slice(14)).read_bytes())
        at = 8
        while whole[at] != 0x0F:
            whole[at + 33 : at + 37] = bytes(4) if whole[at] == 0x06 else whole[at + 33 : at + 37]
            at += 9 + int.from_bytes(whole[at + 1 : at + 9], "little")
        for _ in range(200):
            data = whole.copy()
            for at in rng.sample(range(len(data)), rng.randint(1, 12)):
                data[at : at + 1] = rng.choice([b"\xff", b"\0", b"[", b"\n", rng.randbytes(1)])
            paths.append(tmp_path / f"{len(paths)}.mcap")
            paths[-1].write_bytes(data)
    reports = run("check", "--each", "--deep", "--json", *paths)
    assert reports.count('"verdict"') >= len(paths)
    assert "fault in Hyperframes" not in reports and "crash" not in reports.replace(tmp_path.name, "")


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_protobuf_video_exports_from_its_keyframe(tmp_path: Path, codec: str) -> None:
    pool, field = descriptor_pool.DescriptorPool(), descriptor_pb2.FieldDescriptorProto
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    file = descriptor_pb2.FileDescriptorProto(name="v.proto", package="foxglove", syntax="proto3")
    file.dependency.append("google/protobuf/timestamp.proto")
    fields = file.message_type.add(name="CompressedVideo").field
    fields.add(name="timestamp", number=1, type=field.TYPE_MESSAGE, type_name=".google.protobuf.Timestamp")
    fields.add(name="data", number=3, type=field.TYPE_BYTES)
    fields.add(name="format", number=4, type=field.TYPE_STRING)
    pool.Add(file)
    video = message_factory.GetMessageClass(pool.FindMessageTypeByName("foxglove.CompressedVideo"))
    encoder = f"-c:v libx{codec[1:]} -x{codec[1:]}-params keyint=10:min-keyint=10:bframes=0:scenecut=0:repeat-headers=1"
    ffmpeg(f"{GREY} {encoder} -qp 1 -pix_fmt yuv420p -f image2", tmp_path / "%02d.bin", given=levels(30))
    with ProtobufWriter(str(source := tmp_path / "run.mcap")) as writer:
        for count, path in enumerate(sorted(tmp_path.glob("*.bin"))):
            message = video(data=path.read_bytes(), format=codec)
            message.timestamp.FromNanoseconds(START + 100 * MS * count)
            writer.write_message("/front", message, log_time=START + 100 * MS * count + DELAY)
    assert streams(check(source))["front"]["keyframes"] == 3
    assert picture_at(source, "front", 1.75) == 17
    run("export", source, "--range", "1.5s..2.5s", "--out", tmp_path / "out")
    assert streams(check(next((tmp_path / "out").glob("run*")), "--deep"))["front"]["frames"] == 15


def test_sound_pictures_and_an_unknown_encoding(tmp_path: Path) -> None:
    messages: list[tuple[str, int, Any]] = []
    for count in range(20):
        time, sound = START + 100 * MS * count, base64.b64encode(b"\x00\x10\x00\xf0" * 400).decode()
        block = {"data": sound, "format": "pcm-s16", "sample_rate": 8000, "number_of_channels": 1}
        png = ffmpeg(f"{GREY} -c:v png -f image2pipe -", given=levels(1, count)) if count % 5 == 0 else b""
        image = {"timestamp": stamp(time), "format": "png", "data": base64.b64encode(png).decode()}
        messages += [("mic", time, {"timestamp": stamp(time), **block})] * (count != 8)
        messages += [("odd", time, "?")] + [("cam", time, image)] * bool(png)
    report = check(source := write_json(tmp_path / "run.mcap", messages))
    assert {name: each["frames"] for name, each in streams(report).items()} == {"cam": 4, "mic": 15200, "odd": 20}
    assert faults(report) == [("gap", 800)]
    assert picture_at(source, "cam", 1.2) == 10
    run("export", source, "--range", "0.25s..0.55s", "--out", tmp_path / "out")
    assert streams(check(next((tmp_path / "out").glob("run*"))))["mic"]["frames"] == 3200


def test_stamps_on_other_clocks_make_no_long_timeline(tmp_path: Path) -> None:
    messages: list[tuple[str, int, Any]] = [("early", 5, {"x": 1})]
    for count in range(100):
        time = START + 10 * MS * count
        for topic, own in [("wall", time * (count != 50)), ("boot", time - START + 10**11), ("unset", 0)]:
            messages.append((topic, time + DELAY, {"header": {"stamp": stamp(own)}, "x": count}))
    report = check(write_json(tmp_path / "run.mcap", messages))
    assert max(each["end_ns"] for each in report["streams"]) < 1020 * MS
    assert sorted(faults(report), key=str) == [("bad_row", 1), ("clock_jump", None)]


def test_a_simulation_at_half_speed_keeps_all_topics_on_its_clock(tmp_path: Path) -> None:
    messages: list[tuple[str, int, Any]] = []
    for count in range(1, 301):
        header = {"header": {"stamp": stamp(10 * MS * count)}, "x": count}
        for topic, message in [("imu", header), ("tf", {"transforms": [header]}), ("load", {"x": count})]:
            messages.append((topic, START + 20 * MS * count, message))
    report = check(write_json(tmp_path / "run.mcap", messages))
    assert [round(each["rate_hz"]) for each in report["streams"]] == [100] * 3


def test_a_latched_message_adds_no_lead_in_and_a_dead_camera_is_told(tmp_path: Path) -> None:
    png = base64.b64encode(ffmpeg(f"{GREY} -c:v png -f image2pipe -", given=levels(1))).decode()
    messages: list[tuple[str, int, Any]] = [("map", START, {"header": {"stamp": stamp(START - 40_000 * MS)}, "x": 1})]
    for time in range(START, START + 5000 * MS, 100 * MS):
        messages.append(("imu", time, {"header": {"stamp": stamp(time)}, "x": 1}))
        messages += [("cam", time, {"timestamp": stamp(time), "format": "png", "data": png})] * (
            time < START + 2000 * MS
        )
    report = check(write_json(tmp_path / "run.mcap", messages))
    assert (streams(report)["imu"]["start_ns"], faults(report)) == (0, [("ends_early", 30)])


def test_the_summary_declares_what_a_lost_first_chunk_did(tmp_path: Path) -> None:
    source = write_ros(tmp_path / "run.mcap", Stores.ROS2_HUMBLE, CompressionType.ZSTD)
    source.write_bytes(source.read_bytes()[:300] + bytes(10) + source.read_bytes()[310:])
    assert streams(check(source))["imu"]["frames"] > 270


@pytest.mark.parametrize("damage", [bytes(64), b"\x86"])
def test_reading_goes_on_after_a_chunk_whose_head_is_damaged(tmp_path: Path, damage: bytes) -> None:
    source = write_ros(tmp_path / "run.mcap", Stores.ROS2_HUMBLE, CompressionType.ZSTD)
    with source.open("r+b") as file:
        file.seek(make_reader(file).get_summary().chunk_indexes[2].chunk_start_offset)
        file.write(damage)
    report = check(source)
    assert ("unreadable", 1) in faults(report) and 260 < streams(report)["imu"]["frames"] < 280


def test_a_clock_that_is_some_seconds_behind_is_not_taken_for_latched(tmp_path: Path) -> None:
    times = range(START, START + 10_000 * MS, 100 * MS)
    messages = [("imu", time + 20_000 * MS, {"header": {"stamp": stamp(time)}, "x": 1}) for time in times]
    report = check(write_json(tmp_path / "run.mcap", messages))
    assert (faults(report), streams(report)["imu"]["end_ns"]) == ([], 10_000 * MS)


def test_a_clock_that_steps_back_is_told(tmp_path: Path) -> None:
    times = [START + 100 * MS * (count if count < 200 else count - 100) + count // 200 * MS for count in range(300)]
    messages = [("imu", time + DELAY, {"header": {"stamp": stamp(time)}, "x": 1}) for time in times]
    assert ("clock_jump", None) in faults(check(write_json(tmp_path / "run.mcap", messages, sort=False)))


def test_each_topic_is_a_column_of_a_training_set(tmp_path: Path) -> None:
    messages = [(topic, START + 10 * MS * count, {"x": 1}) for count in range(100) for topic in ["l/imu", "r/imu"]]
    run("dataset", "--each", write_json(tmp_path / "run.mcap", messages), "--out", tmp_path / "set")
    assert {"l/imu", "r/imu"} <= set(pq.read_schema(next((tmp_path / "set").glob("*.parquet"))).names)
