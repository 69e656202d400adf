"""What a cut bag and a training set keep of a bag, as the `mcap` package and pyarrow read them."""

from pathlib import Path

import numpy as np
from conftest import check, run, streams
from mcap.reader import make_reader
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore
from test_mcap import MS, START, write_json
from training_set import TrainingSet

STORE = get_typestore(Stores.ROS2_HUMBLE)


def write_bag(path: Path) -> Path:
    """Three seconds of scans, whose ranges count up, and a description that is sent once."""
    types = STORE.types
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        once = writer.add_connection("/robot_description", "std_msgs/msg/String", typestore=STORE)
        writer.write(once, START, STORE.serialize_cdr(types["std_msgs/msg/String"]("<robot/>"), once.msgtype))
        scans = writer.add_connection("/scan", "sensor_msgs/msg/LaserScan", typestore=STORE)
        for count in range(30):
            time = START + 100 * MS * count
            header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*divmod(time, 10**9)), "base")
            ranges = np.arange(count, count + 100, dtype=np.float32)
            scan = types[scans.msgtype](header, 0, 1, 0.01, 0, 0.1, 0, 200, ranges, np.zeros(0, np.float32))
            writer.write(scans, time, STORE.serialize_cdr(scan, scans.msgtype))
    return path


def test_a_cut_bag_is_a_bag_with_its_latched_topic(tmp_path: Path) -> None:
    run("export", write_bag(tmp_path / "bag"), "--range", "1s..2s", "--out", tmp_path / "out")
    (listing,) = (tmp_path / "out").rglob("metadata.yaml")
    with rosbag2.Reader(listing.parent) as reader:
        assert {each.topic: each.msgcount for each in reader.connections} == {"/robot_description": 1, "/scan": 10}
        assert len(list(reader.messages())) == 11
    assert streams(check(listing.parent))["scan"]["frames"] == 10


def test_metadata_and_attachments_come_along(tmp_path: Path) -> None:
    messages = [("/imu", START + 10 * MS * count, {"x": count}) for count in range(300)]
    source = write_json(tmp_path / "a.mcap", messages, extras=True)
    run("export", source, "--range", "1s..2s", "--out", tmp_path / "out")
    with next((tmp_path / "out").rglob("a.mcap")).open("rb") as file:
        reader = make_reader(file)
        records = {each.name: each.metadata for each in reader.iter_metadata()}
        assert (sorted(records), records["rig"]) == (["hyperframes.timing", "rig"], {"serial": "7"})
        assert [(each.name, each.data) for each in reader.iter_attachments()] == [("calibration", b"fx: 500")]


def test_a_training_set_holds_the_scans(tmp_path: Path) -> None:
    run("dataset", write_bag(tmp_path / "bag"), "--window", "1s", "--stream", "/scan", "--out", tmp_path / "set")
    row = TrainingSet(tmp_path / "set")[1]
    (ranges,) = (values for name, values in row.items() if name.endswith("scan.ranges"))
    assert np.array_equal(ranges, np.arange(10, 20)[:, None] + np.arange(100))
