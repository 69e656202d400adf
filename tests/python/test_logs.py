"""The logs of robots, drones, vehicles and labs, against the usual readers and writers of their formats."""

import csv
import gzip
import json
import random
import sqlite3
import struct
from datetime import UTC, datetime
from pathlib import Path

import cantools
import logs
import numpy as np
import pyarrow
import pytest
from conftest import check, faults, run
from mcap.reader import make_reader


def exported(source: Path) -> dict[str, list[str]]:
    """The columns of the fullest table of an export of all of it."""
    out = source.parent / f"{source.name}-export"
    run("export", source, "--range", f"0s..{check(source)['duration_ns']}ns", "--out", out)
    table = max(out.rglob("*.csv"), key=lambda path: path.stat().st_size).read_text().splitlines()
    lines = [line for line in csv.reader(table) if len(line) > 1]
    return {name: list(cells) for name, *cells in zip(*lines, strict=True)}


@pytest.mark.parametrize("name", logs.WRITERS)
def test_rows_values_and_the_loss_are_those_that_were_written(tmp_path: Path, name: str) -> None:
    path, is_whole = logs.write(tmp_path / "run", name), name.endswith("df") and name != "run.xdf"
    values = [row / 2 for row in (range(400) if is_whole else logs.rows())]
    assert list(logs.READERS[logs.WRITERS[name]](path)) == pytest.approx(values)
    report = check(path)
    fullest = max(report["streams"], key=lambda stream: stream["frames"])
    assert (fullest["frames"], faults(report)) == (len(values), [] if is_whole else [("gap", 30)])
    assert fullest["end_ns"] - fullest["start_ns"] == pytest.approx(4e11 if name == "run.fit" else 4e9, rel=1e-5)
    if logs.WRITERS[name] is not logs.write_bag:
        column = exported(path)["distance (m)" if name == "run.fit" else "x"]
        assert [float(cell) for cell in column] == pytest.approx(values)


@pytest.mark.parametrize("name", [name for name in logs.WRITERS if name not in ("run.db", "run.xlsx", "run.log")])
def test_a_file_that_is_cut_short_never_passes_as_whole(tmp_path: Path, name: str) -> None:
    path = logs.write(tmp_path / "run", name, 20_000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5 + 2])
    (tmp_path / "run/other.csv").write_text("time_ms,x\n0,1\n10,2\n20,3\n")
    kinds = {kind for kind, _ in faults(check(tmp_path / "run"))}
    assert kinds & ({"truncated", "unreadable"} if name.endswith("mf4") else {"truncated"})


def test_seeded_damage_never_crashes(tmp_path: Path) -> None:
    rng, paths = random.Random(1), []
    wholes = [logs.write(tmp_path / "whole", name, 100 if name != "run.edf" else 200) for name in logs.WRITERS]
    np.save(tmp_path / "whole/times.npy", np.arange(50) / 30)
    (tmp_path / "whole/rows.json").write_text(json.dumps([{"time": row, "x": [row, 1]} for row in range(30)]))
    wholes += [tmp_path / "whole" / name for name in ("times.npy", "rows.json", "run.db/run.db.db3")]
    for whole in filter(Path.is_file, wholes):
        for _ in range(40):
            data = bytearray(whole.read_bytes())
            for _ in range(rng.randint(1, 8)):
                at = rng.randrange(rng.choice([min(len(data), 700), len(data)]))
                data[at : at + rng.choice([1, 1, 4, 8])] = rng.choice([b"\xff" * 4, b"\0", b"9", rng.randbytes(8)])
            paths.append(tmp_path / f"{len(paths)}" / whole.name)
            paths[-1].parent.mkdir()
            paths[-1].write_bytes(data)
            paths[-1].with_name("rig.dbc").write_text(logs.DBC.replace(rng.choice("0123"), rng.choice("0789")))
    reports = run("check", "--each", "--json", *paths)
    assert reports.count('"verdict"') >= len(paths)
    assert [line for line in reports.split('"') if "fault in Hyperframes" in line or "crashed" in line] == []


def test_signals_are_those_of_cantools(tmp_path: Path) -> None:
    columns = exported(logs.write(tmp_path / "run", "run.log"))
    wanted = cantools.database.load_string(logs.DBC).decode_message(0x123, logs.can_frame(7).data)
    assert (float(columns["x"][7]), float(columns["minus (V)"][7])) == (wanted["x"], wanted["minus"]) == (3.5, -5)
    assert [stream["id"] for stream in check(tmp_path / "run")["streams"]] == ["run:123"]


def test_a_thinned_topic_has_lost_nothing_but_a_dropout_has(tmp_path: Path) -> None:
    rng, path = random.Random(1), tmp_path / "run.ulg"
    logs.write_ulog(path, [row for row in range(2000) if row % 3 == 0 or rng.random() < 0.6])
    assert faults(check(path)) == []
    path.write_bytes(path.read_bytes() + struct.pack("<HcH", 2, b"O", 40))
    assert faults(check(path)) == [("gap", 1)]


def test_a_pause_between_the_records_of_edf_is_a_gap(tmp_path: Path) -> None:
    path = logs.write(tmp_path / "run", "run.edf")
    path.write_bytes(path.read_bytes().replace(b"EDF+C", b"EDF+D").replace(b"+3\x14\x14", b"+5\x14\x14"))
    report = check(path)
    assert faults(report) == [("gap", 200)]
    assert [(each["id"], each["start_ns"]) for each in report["streams"]][1] == ("run/annotations", 1_500_000_000)


@pytest.mark.parametrize(
    "name,packing", [("a.bag", "BZ2"), ("a.bag", "LZ4"), ("a", "FILE"), ("a", "MESSAGE"), ("a", "")]
)
def test_a_packed_bag_is_cut_to_mcap(tmp_path: Path, name: str, packing: str) -> None:
    logs.write_bag(tmp_path / name, logs.rows(), packing)
    if not packing:
        with sqlite3.connect(tmp_path / "a/a.db3") as bag:
            bag.execute("DROP TABLE message_definitions")
    report = check(tmp_path / name)
    assert (report["streams"][0]["channels"], faults(report)) == (["x", "y", "z"], [("gap", 30)])
    run("export", tmp_path / name, "--range", "2s..3s", "--out", tmp_path / "out")
    with next(tmp_path.glob("out/*/a.mcap")).open("rb") as file:
        values = [struct.unpack("<ddd", message.data[-24:])[0] for *_, message in make_reader(file).iter_messages()]
    assert values == [row / 2 for row in range(200, 300)]


def test_a_bag_that_was_never_closed_gives_its_messages(tmp_path: Path) -> None:
    data = logs.write(tmp_path, "run.bag").read_bytes()
    at = data.index(b"index_pos=") + 10
    index = int.from_bytes(data[at : at + 8], "little")
    (tmp_path / "run.bag.active").write_bytes(data[:at] + bytes(8) + data[at + 8 : index])
    report = check(tmp_path / "run.bag.active")
    assert (report["streams"][0]["frames"], sorted(faults(report))) == (370, [("gap", 30), ("truncated", None)])


TIMES, VALUES = [row * 10 for row in logs.rows()], [row / 2 for row in logs.rows()]
PLAIN = ("time_ms,x\n" + "".join(f"{time},{x}\n" for time, x in zip(TIMES, VALUES, strict=True))).encode()
OBJECTS = [{"time_ms": time, "x": x} for time, x in zip(TIMES, VALUES, strict=True)]


@pytest.mark.parametrize(
    "suffix,content",
    [
        ("csv.gz", gzip.compress(PLAIN)),
        ("csv.zst", pyarrow.compress(PLAIN, "zstd", asbytes=True)),
        ("json", json.dumps(OBJECTS, indent=1).encode("utf-16")),
        ("json.gz", gzip.compress(json.dumps({"rig": 4, "log": {"rows": OBJECTS}}).encode())),
        ("json", json.dumps({"time_ms": TIMES, "x": VALUES}).encode()),
    ],
    ids=["gzip", "zstd", "list", "nested", "columns"],
)
def test_a_wrapped_table_reads_and_exports_as_the_plain_one(tmp_path: Path, suffix: str, content: bytes) -> None:
    (tmp_path / "run").mkdir()
    (tmp_path / f"run/imu.{suffix}").write_bytes(content)
    report = check(tmp_path / "run")
    assert [(each["id"], each["frames"], each["channels"]) for each in report["streams"]] == [("imu", 370, ["x"])]
    assert faults(report) == [("gap", 30)]
    run("export", tmp_path / "run", "--range", "2s..3s", "--out", tmp_path / "out")
    assert [(each["id"], each["frames"]) for each in check(*tmp_path.glob("out/*/"))["streams"]] == [("imu", 100)]


@pytest.mark.parametrize("name", ["run.blf", "run.asc", "run.bin"])
def test_a_tail_of_zeros_is_told(tmp_path: Path, name: str) -> None:
    data = logs.write(tmp_path, name, 20_000).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 2 // 3].ljust(len(data), b"\0"))
    assert {kind for kind, _ in faults(check(tmp_path / name))} & {"truncated", "bad_row"}


def test_losses_that_recur_are_no_thinning(tmp_path: Path) -> None:
    logs.write_xdf(tmp_path / "run.xdf", [row for row in range(2001) if row % 20 not in (5, 6)])
    logs.write_can(tmp_path / "run.log", [row for row in range(5000) if row % 2400 < 200])
    assert [check(tmp_path / name)["streams"][0]["missing"] for name in ("run.xdf", "run.log")] == [200, 4400]


def test_each_sensor_of_a_json_object_keeps_its_own_times(tmp_path: Path) -> None:
    steady = {"time_ms": list(range(0, 3700, 10)), "x": VALUES}
    for gyro in (OBJECTS, {"time_ms": TIMES, "x": VALUES}):
        (tmp_path / "imu.json").write_text(json.dumps({"accel": steady, "gyro": gyro}))
        found = [(each["id"], each["missing"]) for each in check(tmp_path)["streams"]]
        assert found == [("imu:accel", 0), ("imu:gyro", 30)]


def test_a_stopped_timer_excuses_only_its_own_time(tmp_path: Path) -> None:
    path = tmp_path / "run.fit"
    for stop, found in [(100, []), (128, [("gap", 30)])]:
        logs.write_fit(path, logs.rows(), pause=(stop, 130))
        assert faults(check(path)) == found


def test_records_that_a_continuous_edf_lacks_are_a_gap(tmp_path: Path) -> None:
    path = logs.write(tmp_path, "run.edf")
    path.write_bytes(path.read_bytes().replace(b"+3\x14\x14", b"+5\x14\x14"))
    assert faults(check(path)) == [("gap", 200)]


def test_a_converted_asc_begins_with_its_first_block(tmp_path: Path) -> None:
    logs.write(tmp_path, "run.asc")
    block = next(line for line in (tmp_path / "run.asc").read_text().splitlines() if line.startswith("Begin"))
    start = datetime.strptime(block, "Begin Triggerblock %a %b %d %H:%M:%S.%f %Y").replace(tzinfo=UTC)
    assert exported(tmp_path / "run.asc")["time_ns"][0] == str(int(start.timestamp()) * 10**9)
