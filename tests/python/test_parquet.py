"""Parquet as pyarrow writes it."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from conftest import run


def test_a_null_group_moves_no_value_into_another_channel(tmp_path: Path) -> None:
    rows = [
        {"time_ms": 10 * row, "imu": {"accel": {"x": 1.0, "y": 2.0} if row % 10 else None, "temp": 20.0}}
        for row in range(100)
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "log.parquet")
    run("dataset", tmp_path / "log.parquet", "--window", "100ms", "--out", tmp_path / "set")
    first = pq.read_table(next((tmp_path / "set").glob("*.parquet"))).to_pylist()[0]
    assert [str(value) for value in first["log"][:6]] == ["20.0", "nan", "nan", "20.0", "1.0", "2.0"]
