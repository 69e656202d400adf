"""Runs a Hyperframes command on each of many recordings, over a Dask cluster.

Every worker needs the program, and the recordings at the same paths.

    python dask_run.py tcp://scheduler:8786 check /data/runs/* -- --profile /data/rig.ron > day.jsonl
    hyperframes summary day.jsonl --report day.html
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator, Sequence

from distributed import Client


def run_one(recording: str, command: Sequence[str]) -> str:
    """Status 1 is a failed verdict, which the report tells."""
    done = subprocess.run([*command, "--", recording], capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{recording}: {done.stderr.strip()}")
    return done.stdout


def run_all(client: Client, recordings: Sequence[str], command: Sequence[str]) -> Iterator[str]:
    """Gives the outputs in order. Dask does the work of a lost worker again."""
    futures = client.map(run_one, recordings, command=command, pure=False)[::-1]
    while futures:
        yield futures.pop().result()


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="hyperframes", help="its path on the workers")
    parser.add_argument("scheduler")
    parser.add_argument("command", choices=["check"])
    parser.add_argument("recordings", nargs="+")
    split = arguments.index("--") if "--" in arguments else len(arguments)
    chosen = parser.parse_args(arguments[:split])
    command = [chosen.program, chosen.command, "--each", "--json", *arguments[split + 1 :]]
    with Client(chosen.scheduler) as client:
        for output in run_all(client, chosen.recordings, command):
            print(output, end="", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
