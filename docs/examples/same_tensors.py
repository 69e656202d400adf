"""One settings file and one encoder give the same arrays from a recording and from live frames.

`Windows` has a length and items, which is all that PyTorch asks of a dataset:

    loader = torch.utils.data.DataLoader(Windows("run", "settings.ron"), batch_size=8)
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import hyperframes
import numpy as np
from numpy.typing import NDArray

STREAM, ROWS, CHANNELS = "imu", 24, 6


def encode(hyperframe: hyperframes.Hyperframe) -> NDArray[np.float32]:
    """The window's rows, padded with zeros. A last column tells the real ones."""
    rows = hyperframe.frames[STREAM][:ROWS]
    tensor = np.zeros((ROWS, CHANNELS + 1), np.float32)
    tensor[: len(rows)] = np.reshape([(*row, 1) for row in rows], (-1, CHANNELS + 1))
    return tensor


class Windows:
    def __init__(self, recording: str | Path, settings: str | Path) -> None:
        self.tensors = list(map(encode, hyperframes.open(recording, streams=[STREAM]).replay(settings=settings)))

    def __len__(self) -> int:
        return len(self.tensors)

    def __getitem__(self, index: int) -> NDArray[np.float32]:
        return self.tensors[index]


def live(frames: Iterable[tuple[int, int, tuple[float, ...]]], settings: str | Path) -> Iterator[NDArray[np.float32]]:
    """Each frame has its time, its arrival and its channels."""
    assembler = hyperframes.Assembler([STREAM], settings=settings, origin_ns=0)
    for time_ns, arrival_ns, channels in frames:
        yield from map(encode, assembler.push(STREAM, time_ns, arrival_ns, channels))
    yield from map(encode, assembler.finish())
