"""Times `check` of each format beside the usual Python reader, which is already imported and only reads."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import asammdf
import logs
import numpy as np
import pyedflib
from conftest import run

ROWS = 200_000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def check_with_an_empty_cache(path: Path) -> None:
    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(prefix=".", dir=path.parent)
    run("check", path)


def race(path: Path, read: Callable[[Path], object]) -> None:
    ours = statistics.median(seconds(partial(check_with_an_empty_cache, path)) for _ in range(3))
    theirs = seconds(partial(read, path))
    print(f"{path.name:9} {ours:5.2f} s | Python {theirs:5.2f} s | ratio {ours / theirs:.2f}", flush=True)


def race_dense_formats(folder: Path) -> None:
    """These hold many channels at a high rate, which their Python readers take as whole arrays."""
    values = np.random.default_rng(1).integers(-3000, 3000, (32, 256 * 3600), np.int32)
    headers = pyedflib.highlevel.make_signal_headers([f"e{number}" for number in range(32)], sample_frequency=256)
    pyedflib.highlevel.write_edf(str(folder / "eeg.edf"), values, headers, digital=True)
    race(folder / "eeg.edf", lambda path: pyedflib.highlevel.read_edf(str(path)))
    times, scale = np.arange(values.shape[1]) / 256, {"a": 0.5, "b": 0}
    with asammdf.MDF(version="4.10") as file:
        file.append([asammdf.Signal(own, times, name=f"e{at}", conversion=scale) for at, own in enumerate(values)])
        file.save(folder / "rig.mf4", compression=2)
    race(folder / "rig.mf4", lambda path: asammdf.MDF(path).to_dataframe())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for file, writer in logs.WRITERS.items():
            if writer not in (logs.write_edf, logs.write_mdf):
                rows = ROWS // 4 if file.endswith(("xlsx", "fit")) else ROWS
                race(logs.write(Path(name) / file.replace(".", "-"), file, rows), logs.READERS[writer])
        race_dense_formats(Path(name))
