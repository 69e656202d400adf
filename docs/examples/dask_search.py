"""Finds where a condition holds in many recordings, over a Dask cluster.

Every worker needs the package, and the recordings at the same paths.

    python dask_search.py tcp://scheduler:8786 "imu.ax < -4" /data/runs/*
"""

import sys
from collections.abc import Sequence

import hyperframes
from distributed import Client


def search_one(recording: str, condition: str) -> list[tuple[int, int]]:
    return hyperframes.open(recording).spans(condition)


def search(client: Client, condition: str, recordings: Sequence[str]) -> dict[str, list[tuple[int, int]]]:
    futures = client.map(search_one, recordings, condition=condition, pure=False)
    return dict(zip(recordings, client.gather(futures), strict=True))


if __name__ == "__main__":
    with Client(sys.argv[1]) as cluster:
        for name, spans in search(cluster, sys.argv[2], sys.argv[3:]).items():
            for start_ns, end_ns in spans:
                print(name, start_ns, end_ns, sep="\t")
