"""Runs a Hyperframes command on each of many recordings, over a Dask cluster.

Every worker needs the program, and the recordings at the same paths.

    python dask_run.py tcp://scheduler:8786 check /data/runs/* -- --profile /data/rig.ron > day.jsonl
    hyperframes summary day.jsonl --report day.html
    python dask_run.py --out /data/set tcp://scheduler:8786 dataset /data/runs/* -- --window 1s --size 224x224
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from distributed import Client


def run_one(recordings: Sequence[str], command: Sequence[str]) -> str:
    """Status 1 is a failed verdict, which the report tells."""
    done = subprocess.run([*command, "--", *recordings], capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr.strip())
    return done.stdout


def run_all(client: Client, recordings: Sequence[str], command: Sequence[str]) -> Iterator[str]:
    """Gives the outputs in order. Dask does the work of a lost worker again."""
    futures = client.map(run_one, [[each] for each in recordings], command=command, pure=False)[::-1]
    while futures:
        yield futures.pop().result()


def write_set(client: Client, recordings: Sequence[str], command: Sequence[str], out: Path) -> None:
    """One task finds the shapes from all indexes, so that every part has the same columns."""
    plan = out / "_plan.json"
    planning = client.submit(run_one, recordings, [*command, "--dry-run"], pure=False)
    out.mkdir(parents=True, exist_ok=True)
    plan.write_text(planning.result(), encoding="utf-8")
    # A worker may be lost between writing its part and saying so, and then the part is written again.
    parts = [
        client.submit(
            run_one,
            [each],
            [*command, "--like", str(plan), "--overwrite", "--out", str(out / f"{number:05}")],
            pure=False,
        )
        for number, each in enumerate(recordings)
    ]
    client.gather(parts)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="hyperframes", help="its path on the workers")
    parser.add_argument("--out", type=Path, help="for dataset: a new folder, which gets one for each recording")
    parser.add_argument("scheduler")
    parser.add_argument("command", choices=["check", "dataset"])
    parser.add_argument("recordings", nargs="+")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    chosen = parser.parse_args(arguments[:split])
    command = [chosen.program, chosen.command, "--each", "--json", *arguments[split + 1 :]]
    if chosen.command == "dataset" and (chosen.out is None or chosen.out.exists()):
        parser.error("dataset needs --out, and that must not exist yet")
    with Client(chosen.scheduler) as client:
        if chosen.command == "dataset":
            return write_set(client, chosen.recordings, command, chosen.out.absolute())
        for output in run_all(client, chosen.recordings, command):
            print(output, end="", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
