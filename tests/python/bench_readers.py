"""Times `check` of each format beside the usual Python reader, which is already imported and only reads."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import logs
from conftest import run

ROWS = 200_000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def check_with_an_empty_cache(path: Path) -> None:
    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(prefix=".", dir=path.parent)
    run("check", path)


if __name__ == "__main__":
    for name, writer in logs.WRITERS.items():
        with tempfile.TemporaryDirectory() as folder:
            path = logs.write(Path(folder), name, ROWS // 4 if name.endswith(("xlsx", "fit")) else ROWS)
            ours = statistics.median(seconds(partial(check_with_an_empty_cache, path)) for _ in range(3))
            theirs = seconds(partial(logs.READERS[writer], path))
            print(f"{name:9} {ours:5.2f} s | Python {theirs:5.2f} s | ratio {ours / theirs:.2f}", flush=True)
