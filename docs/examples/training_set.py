"""Loads a Hyperframes training set with pyarrow.

`TrainingSet` has a length and items, which is all that PyTorch asks of a dataset:

    loader = torch.utils.data.DataLoader(TrainingSet("set"), batch_size=8)
"""

import json
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


class TrainingSet:
    """Reads a row group at a time, so it is quickest in order, or shuffled within groups."""

    def __init__(self, folder: str | Path) -> None:
        files = {path: pq.read_metadata(path) for path in sorted(Path(folder).rglob("*.parquet"))}
        self.description = json.loads(next(iter(files.values())).metadata[b"hyperframes"])
        self.shapes = {stream["name"]: stream["shape"] for stream in self.description["streams"]}
        self.groups = [(path, group) for path, file in files.items() for group in range(file.num_row_groups)]
        self.starts = [0, *accumulate(files[path].row_group(group).num_rows for path, group in self.groups)]
        self.held: tuple[int, pa.Table] | None = None

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __getitem__(self, index: int) -> dict[str, Any]:
        if not 0 <= index < len(self):
            raise IndexError(index)
        group = bisect_right(self.starts, index) - 1
        if self.held is None or self.held[0] != group:
            path, number = self.groups[group]
            self.held = group, pq.ParquetFile(path).read_row_group(number)
        table, row = self.held[1], index - self.starts[group]
        return {name: self.value(name, table[name][row]) for name in table.column_names}

    def value(self, name: str, cell: pa.Scalar) -> object:
        if not isinstance(cell, pa.ListScalar):
            return cell.as_py()
        if pa.types.is_binary(cell.type.value_type):
            return cell.as_py()
        flat = cell.values.to_numpy(zero_copy_only=False, writable=True)
        return flat.reshape(self.shapes.get(name, [-1]))
