"""One signal in many formats: 100 Hz, whose value is half the number of its row, with rows 100 to 129 lost.

A format's own library writes it where there is one. The rest are packed here, and `READERS` shows that the
usual reader agrees with them.
"""

import struct
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import asammdf
import can
import fitdecode
import numpy as np
import openpyxl
import pyedflib
import pyulog
import pyxdf
from pymavlink import mavutil
from pymavlink.dialects.v20 import ardupilotmega
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

START = datetime(2025, 3, 4, 10)
UNIX = 1_741_082_400
DBC = """VERSION ""
BU_: Rig
BO_ 291 Motion: 8 Rig
 SG_ x : 5|21@0+ (0.5,0) [0|0] "" Rig
 SG_ minus : 27|13@1- (2,1) [0|0] "V" Rig
"""


def rows(count: int = 400) -> list[int]:
    return [row for row in range(count) if not 100 <= row < 130]


def write_ulog(path: Path, numbers: list[int]) -> None:
    def message(kind: bytes, body: bytes) -> bytes:
        return struct.pack("<Hc", len(body), kind) + body

    parts = [b"ULog\x01\x12\x35\x01" + struct.pack("<Q", 5_000_000), message(b"B", bytes(40))]
    parts.append(message(b"F", b"pair:int16_t[2] both;"))
    parts.append(message(b"F", b"sensor_combined:uint64_t timestamp;float x;pair nested;uint8_t[4] _padding0;"))
    parts.append(message(b"A", b"\0\x07\0sensor_combined"))
    for row in numbers:
        parts.append(message(b"D", struct.pack("<HQfhh", 7, 5_000_000 + 10_000 * row, row / 2, 1, -1)))
    path.write_bytes(b"".join(parts))


def write_dataflash(path: Path, numbers: list[int]) -> None:
    def define(kind: int, size: int, name: bytes, letters: bytes, columns: bytes) -> bytes:
        return b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", kind, size, name, letters, columns)

    parts = [define(128, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns")]
    parts.append(define(9, 15, b"IMU", b"Qe", b"TimeUS,x"))
    parts += [b"\xa3\x95\x09" + struct.pack("<Qi", 5_000_000 + 10_000 * row, 50 * row) for row in numbers]
    path.write_bytes(b"".join(parts))


def write_tlog(path: Path, numbers: list[int]) -> None:
    link, parts = ardupilotmega.MAVLink(None, 1, 1), []
    for row in numbers:
        link.seq = row % 256
        packet = link.local_position_ned_encode(10 * row, row / 2, 0, 0, 0, 0, 0).pack(link)
        parts.append(struct.pack(">Q", UNIX * 10**6 + 10_000 * row) + packet)
    path.write_bytes(b"".join(parts))


def can_frame(row: int) -> can.Message:
    data = ((row << 1).to_bytes(3) + ((-3 & 0x1FFF) << 3).to_bytes(5, "little"))[:8]
    return can.Message(timestamp=UNIX + row / 100, arbitration_id=0x123, is_extended_id=False, data=data, channel=0)


def write_can(path: Path, numbers: list[int]) -> None:
    path.with_name("rig.dbc").write_text(DBC)
    with can.Logger(path) as logger:
        for row in numbers:
            logger(can_frame(row))


def write_mdf(path: Path, numbers: list[int]) -> None:
    raw = np.array(numbers)
    with asammdf.MDF(version="4.10") as file:
        file.append([asammdf.Signal(raw.astype(">u4"), raw / 100, name="x", conversion={"a": 0.5, "b": 0})])
        file.save(path, compression=2)


def write_xdf(path: Path, numbers: list[int]) -> None:
    def chunk(tag: int, body: bytes) -> bytes:
        return struct.pack("<BIH", 4, len(body) + 2, tag) + body

    one = struct.pack("<I", 1)
    info = (
        "<info><name>arm</name><type>EMG</type><channel_count>1</channel_count><nominal_srate>100</nominal_srate>"
        "<channel_format>float32</channel_format><desc><channels><channel><label>x</label></channel></channels></desc>"
        "</info>"
    )
    parts = [b"XDF:", chunk(1, b"<info><version>1.0</version></info>"), chunk(2, one + info.encode())]
    for first in range(0, len(numbers), 50):
        some = numbers[first : first + 50]
        samples = b"".join(struct.pack("<Bdf", 8, 900 + row / 100, row / 2) for row in some)
        parts.append(chunk(3, one + struct.pack("<BI", 4, len(some)) + samples))
        parts.append(chunk(4, one + struct.pack("<dd", 900 + some[-1] / 100, -800)))
    parts.append(chunk(6, one + f"<info><sample_count>{len(numbers)}</sample_count></info>".encode()))
    path.write_bytes(b"".join(parts))


def write_edf(path: Path, numbers: list[int]) -> None:
    """Continuous, as pyedflib writes nothing else."""
    most = 99_998 if path.suffix == ".bdf" else 32_000
    header = pyedflib.highlevel.make_signal_header("x", "", 100, -most / 2, most / 2, -most, most)
    start = pyedflib.highlevel.make_header(startdate=START) | {"annotations": [[1.5, 0.25, "blink"]]}
    values = np.arange(numbers[-1] + 1, dtype=np.int32) % most
    pyedflib.highlevel.write_edf(str(path), [values], [header], start, digital=True)


def write_fit(path: Path, numbers: list[int], pause: tuple[int, ...] = ()) -> None:
    """At 1 Hz, as its times are whole seconds. The value is the distance."""
    body = struct.pack("<BBBHB6B", 0x40, 0, 0, 20, 2, 253, 4, 0x86, 5, 4, 0x86)
    body += b"".join(struct.pack("<BII", 0, UNIX - 631_065_600 + row, 50 * row) for row in numbers)
    body += struct.pack("<BBBHB9B", 0x41, 0, 0, 21, 3, 253, 4, 0x86, 0, 1, 0, 1, 1, 0)
    for second, is_stop in zip(pause, (1, 0), strict=False):
        body += struct.pack("<BIBB", 1, UNIX - 631_065_600 + second, 0, is_stop)
    whole = struct.pack("<BBHI4s", 12, 16, 2100, len(body), b".FIT") + body
    path.write_bytes(whole + struct.pack("<H", fitdecode.utils.compute_crc(whole)))


def write_workbook(path: Path, numbers: list[int]) -> None:
    book = openpyxl.Workbook(write_only=True)
    book.create_sheet("About").append(["Bench test, second try"])
    sheet = book.create_sheet("Arm")
    for line in [["Rig 4"], [], ["time", "x"], *([START + timedelta(seconds=row / 100), row / 2] for row in numbers)]:
        sheet.append(line)
    book.save(path)


def write_bag(path: Path, numbers: list[int], packing: str = "") -> None:
    """A ROS 1 bag, or with another suffix a folder of rosbag2."""
    is_old, name = path.suffix == ".bag", "geometry_msgs/msg/Vector3"
    types = get_typestore(Stores.ROS1_NOETIC if is_old else Stores.ROS2_HUMBLE)
    writer = rosbag1.Writer(path) if is_old else rosbag2.Writer(path, version=8)
    if packing and is_old:
        writer.set_compression(writer.CompressionFormat[packing])
    elif packing:
        writer.set_compression(rosbag2.CompressionMode[packing], rosbag2.CompressionFormat.ZSTD)
    with writer:
        topic = writer.add_connection("/arm", name, typestore=types)
        serialize = types.serialize_ros1 if is_old else types.serialize_cdr
        for row in numbers:
            writer.write(topic, UNIX * 10**9 + 10**7 * row, serialize(types.types[name](row / 2, 0, 0), name))


def read_mavlink(path: Path) -> list[float]:
    log = mavutil.mavlink_connection(str(path), dialect="ardupilotmega")
    return [message.x for message in iter(log.recv_msg, None) if hasattr(message, "x")]


def read_bag(path: Path) -> list[float]:
    with AnyReader([path]) as bag:
        return [bag.deserialize(data, topic.msgtype).x for topic, _, data in bag.messages()]


def read_can(path: Path) -> list[float]:
    return [(int.from_bytes(frame.data[:3]) >> 1) / 2 for frame in can.LogReader(path)]


def read_fit(path: Path) -> list[float]:
    frames = fitdecode.FitReader(path)
    return [frame.get_value("distance") for frame in frames if frame.frame_type == fitdecode.FIT_FRAME_DATA]


def read_workbook(path: Path) -> list[float]:
    return [line[1] for line in openpyxl.load_workbook(path, read_only=True)["Arm"].iter_rows(4, values_only=True)]


WRITERS: dict[str, Callable[[Path, list[int]], None]] = {
    "run.bag": write_bag,
    "run.db": write_bag,
    "run.ulg": write_ulog,
    "run.bin": write_dataflash,
    "run.tlog": write_tlog,
    "run.log": write_can,
    "run.asc": write_can,
    "run.blf": write_can,
    "bus.mf4": write_can,
    "run.mf4": write_mdf,
    "run.xdf": write_xdf,
    "run.edf": write_edf,
    "run.bdf": write_edf,
    "run.fit": write_fit,
    "run.xlsx": write_workbook,
}

READERS: dict[Callable[[Path, list[int]], None], Callable[[Path], object]] = {
    write_bag: read_bag,
    write_ulog: lambda path: pyulog.ULog(str(path)).data_list[0].data["x"],
    write_dataflash: read_mavlink,
    write_tlog: read_mavlink,
    write_can: read_can,
    write_mdf: lambda path: asammdf.MDF(path).get("x").samples,
    write_xdf: lambda path: pyxdf.load_xdf(path)[0][0]["time_series"][:, 0],
    write_edf: lambda path: pyedflib.highlevel.read_edf(str(path))[0][0],
    write_fit: read_fit,
    write_workbook: read_workbook,
}


def write(folder: Path, name: str, count: int = 400) -> Path:
    folder.mkdir(exist_ok=True)
    WRITERS[name](folder / name, rows(count))
    return folder / name
