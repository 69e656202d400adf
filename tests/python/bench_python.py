"""Times the Python package's assembler and a condition, each beside what a user would write instead."""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import hyperframes
import numpy as np
import pyarrow as pa
import pyarrow.csv

ROWS = 3_600_000
MS = 10**6


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(5))


def push() -> None:
    assembler = hyperframes.Assembler(["imu"], window="100ms", watermark="20ms", origin_ns=0)
    for stamp in range(0, ROWS * MS, MS):
        assembler.push("imu", stamp, stamp, stamp)


def group() -> None:
    windows = defaultdict(list)
    for stamp in range(0, ROWS * MS, MS):
        windows[stamp // (100 * MS)].append(stamp)


def condition(folder: Path) -> None:
    axes = np.random.default_rng(1).normal(size=(3, ROWS)).round(3)
    table = pa.table({"time_ms": np.arange(ROWS), "ax": axes[0], "ay": axes[1], "az": axes[2]})
    pyarrow.csv.write_csv(table, folder / "imu.csv")
    recording = hyperframes.open(folder / "imu.csv")

    def peer() -> int:
        return int(np.count_nonzero(np.diff(np.linalg.norm(axes, axis=0) > 4.5, prepend=False, append=False))) // 2

    assert len(recording.spans("norm(imu.a) > 4.5")) == peer()
    own = seconds(lambda: recording.spans("norm(imu.a) > 4.5"))
    print(f"condition  {own:.3f} s | NumPy on arrays in memory {seconds(peer):.3f} s")


if __name__ == "__main__":
    own, peer = (ROWS / seconds(work) / 1e6 for work in (push, group))
    print(f"push       {own:.1f} million frames/s | a dict of lists, with no watermark {peer:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        condition(Path(scratch))
