"""Parquet as pyarrow writes it."""

import datetime
import struct
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import check, faults, run


def test_a_null_group_moves_no_value_into_another_channel(tmp_path: Path) -> None:
    rows = [
        {"time_ms": 10 * row, "imu": {"accel": {"x": 1.0 * row, "y": 2.0 * row} if row % 10 else None, "temp": 20.0}}
        for row in range(100)
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "log.parquet")
    run("dataset", tmp_path / "log.parquet", "--window", "100ms", "--out", tmp_path / "set")
    first = pq.read_table(next((tmp_path / "set").glob("*.parquet"))).to_pylist()[0]
    assert [str(value) for value in first["log"][:6]] == ["nan", "nan", "20.0", "1.0", "2.0", "20.0"]


def written(folder: Path, columns: dict[str, Any], **options: Any) -> Path:  # noqa: ANN401
    pq.write_table(pa.table(columns), folder / "log.parquet", **options)
    return folder / "log.parquet"


@pytest.mark.parametrize(
    ("kind", "step", "rate", "options"),
    [
        (pa.duration("s"), 1, 1, {}),
        (pa.duration("us"), 250, 4000, {"compression": "brotli"}),
        (pa.time64("ns"), 250_000, 4000, {}),
        (pa.timestamp("ns"), 250_000, 4000, {"use_deprecated_int96_timestamps": True}),
    ],
)
def test_a_type_gives_its_unit(tmp_path: Path, kind: pa.DataType, step: int, rate: int, options: dict) -> None:
    report = check(written(tmp_path, {"time": pa.array(range(0, 100 * step, step), kind), "x": range(100)}, **options))
    assert (report["streams"][0]["rate_hz"], report["duration_ns"]) == (rate, 100 * 10**9 // rate)
    assert report["findings"] == []


def test_a_date_beside_a_time_of_day_is_one_time(tmp_path: Path) -> None:
    moments = [datetime.datetime(2025, 6, 1, 23, 59, 50) + datetime.timedelta(seconds=row) for row in range(30)]
    columns = {"date": [each.date() for each in moments], "time": [each.time() for each in moments], "x": range(30)}
    (stream,) = check(written(tmp_path, columns))["streams"]
    assert (stream["source_start_ns"], stream["end_ns"]) == (str(1_748_822_390 * 10**9), 30 * 10**9)


def test_late_groups_and_longer_lists_lose_no_rows(tmp_path: Path) -> None:
    columns = {"time_ms": range(3000), "fix": [None] * 2900 + [{"lat": 1.0}] * 100, "v": [[1]] * 2999 + [[1, 2]]}
    (stream,) = check(written(tmp_path, columns))["streams"]
    assert (stream["frames"], stream["channels"]) == (3000, ["fix.lat", "v.0", "v.1"])


def test_a_wrong_checksum_costs_its_row_group_alone(tmp_path: Path) -> None:
    options = {"write_page_checksum": True, "use_dictionary": False, "compression": "none", "row_group_size": 100}
    path = written(tmp_path, {"time_ms": range(300), "x": [row + 0.5 for row in range(300)]}, **options)
    path.write_bytes(path.read_bytes().replace(struct.pack("<d", 150.5), struct.pack("<d", 7)))
    assert sorted(faults(check(path))) == [("bad_row", 100), ("gap", 100)]
