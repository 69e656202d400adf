"""The Dask driver, on a cluster of this machine's own."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from conftest import EXAMPLES, PROGRAM, run
from distributed import Client, LocalCluster


@pytest.fixture
def client() -> Iterator[Client]:
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def recordings(tmp_path: Path) -> list[str]:
    """Every third has a gap."""
    for number in range(12):
        rows = (f"{row * 10},{row % 7}\n" for row in range(500) if number % 3 or not 100 <= row < 110 + number)
        (tmp_path / f"run {number}").mkdir()
        (tmp_path / f"run {number}/imu.csv").write_text("time_ms,x\n" + "".join(rows))
    return [str(tmp_path / f"run {number}") for number in range(12)]


def test_a_killed_worker_changes_nothing(client: Client, recordings: list[str], tmp_path: Path) -> None:
    # The sixth recording is held up the first time, and names its worker.
    gate, caught, program = tmp_path / "gate", tmp_path / "caught", tmp_path / "program"
    os.mkfifo(caught)
    program.write_text(
        f'#!/bin/sh\ncase "$*" in *"run 5") if mkdir "{gate}"; then echo $PPID > "{caught}"; exec sleep 5; fi;; esac\n'
        f'exec "{PROGRAM}" "$@"\n'
    )
    program.chmod(0o755)
    (tmp_path / "broken.mp4").write_bytes(bytes(999))
    inputs = [*recordings, str(tmp_path / "broken.mp4")]
    command = [sys.executable, str(EXAMPLES / "dask_run.py"), "--program", str(program), client.scheduler.address]
    workers = client.run(os.getpid).values()
    with subprocess.Popen([*command, "check", *inputs], stdout=subprocess.PIPE, text=True) as driver:
        victim = int(caught.read_text())
        assert victim in workers
        os.kill(victim, signal.SIGKILL)
        lines, _ = driver.communicate(timeout=120)

    assert lines == run("check", "--each", "--json", *inputs)
    (tmp_path / "day.jsonl").write_text(lines)
    assert run("summary", tmp_path / "day.jsonl") == run("check", "--each", *inputs)


def test_the_parts_of_a_set_are_the_rows_of_one_run(client: Client, recordings: list[str], tmp_path: Path) -> None:
    flags = ["--window", "1s", "--keep-anomalous"]
    Path(recordings[4], "events.csv").write_text("time_ms,text\n10,start\n20,go\n4000,stop\n")
    command = [
        sys.executable,
        str(EXAMPLES / "dask_run.py"),
        "--program",
        str(PROGRAM),
        "--out",
        str(tmp_path / "parts"),
    ]
    subprocess.run([*command, client.scheduler.address, "dataset", *recordings[3:6], "--", *flags], check=True)
    run("dataset", "--each", *recordings[3:6], "--out", tmp_path / "whole", *flags)
    assert pq.read_table(tmp_path / "parts").to_pylist() == pq.read_table(tmp_path / "whole").to_pylist()
