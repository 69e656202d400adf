"""Times are whole nanoseconds on the recording's timeline. Lengths are typed as for the commands: "50ms"."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, final

__all__ = [
    "Assembler",
    "Error",
    "ExportError",
    "ExpressionError",
    "Hyperframe",
    "OpenError",
    "Recording",
    "SettingsError",
    "StreamError",
    "Table",
    "open",
]

_Path: TypeAlias = str | PathLike[str]
# A flag of `frames`, with _ for -. `settings` is a file of them; with `stage`, that is a pipeline's file.
_Setting: TypeAlias = str | int | float | bool | Sequence[str] | PathLike[str] | None

class Error(Exception): ...
class OpenError(Error): ...
class StreamError(Error): ...
class SettingsError(Error): ...
class ExpressionError(Error): ...
class ExportError(Error): ...

def open(
    *paths: _Path,
    profile: _Path | None = None,
    streams: Sequence[str] = ...,
    exclude: Sequence[str] = ...,
    derive: Mapping[str, str] | None = None,
) -> Recording:
    """Opens files, folders or a project as one recording. `derive` adds a stream for each expression."""

@final
class Table:
    """Columns that pyarrow, Polars and DuckDB take over without a copy. A hole is null."""

    @property
    def columns(self) -> list[str]: ...
    def __len__(self) -> int: ...
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...

@final
class Hyperframe:
    """A closed window, from `start_ns` up to but not including `end_ns`."""

    @property
    def index(self) -> int: ...
    @property
    def start_ns(self) -> int: ...
    @property
    def end_ns(self) -> int: ...
    @property
    def cut(self) -> str: ...
    @property
    def frames(self) -> dict[str, list[Any]]:
        """For each stream, the payloads that came in time, in order of time."""
    @property
    def times_ns(self) -> dict[str, list[int]]: ...
    @property
    def carried(self) -> dict[str, list[Any]]:
        """The late payloads of earlier windows."""

@final
class Recording:
    @property
    def name(self) -> str: ...
    @property
    def streams(self) -> list[str]: ...
    @property
    def end_ns(self) -> int: ...
    def report(self, *, deep: bool | None = None) -> dict[str, Any]:
        """What `check --json` prints."""
    def hyperframes(self, **settings: _Setting) -> list[dict[str, Any]]:
        """What `frames` prints."""
    def replay(self, **settings: _Setting) -> Iterator[Hyperframe]:
        """What an `Assembler` would give, less sound.

        A sensor's payload is a tuple of its channels, an event's is its text, and a picture's is its number.
        """
    def read(self, stream: str) -> Table:
        """`time_ns`, and the stream's channels or its `text`."""
    def table(
        self, at: str, *, fill: Literal["nearest", "previous", "linear"] = "nearest", tolerance: str | None = None
    ) -> Table:
        """What `table` writes."""
    def spans(self, condition: str, *, pad: str | None = None) -> list[tuple[int, int]]:
        """The start and end of each span in which the condition holds."""
    def picture(self, stream: str, time_ns: int) -> memoryview:
        """The picture on screen as RGB bytes, height by width by 3. In a gap it raises `StreamError`."""
    def sound(self, stream: str, start_ns: int = 0, end_ns: int | None = None) -> memoryview:
        """Samples by channels as float32, from the first sample in the span. A missing sample is NaN."""
    def export(
        self, out: _Path, spans: Sequence[tuple[int, int]] | None = None, *, copy: bool = False, overwrite: bool = False
    ) -> list[Path]:
        """Writes a folder for each span, or else for each kept segment of the project, and gives those."""

@final
class Assembler:
    """Cuts frames into hyperframes as they come. Each call gives those that it has closed. One thread may use it."""

    def __new__(cls, streams: Sequence[str], *, origin_ns: int | None = None, **settings: _Setting) -> Assembler:
        """The first window begins at `origin_ns`, or else with the first frame."""
    def push(self, stream: str, time_ns: int, arrival_ns: int, payload: object, size: int = 0) -> list[Hyperframe]:
        """`size` is in bytes, and counts against `buffer_bytes`."""
    def tick(self, now_ns: int) -> list[Hyperframe]:
        """Tells the time while no frame comes."""
    def bound(self, stream: str, time_ns: int) -> list[Hyperframe]:
        """Promises that the stream will send nothing earlier."""
    def finish(self) -> list[Hyperframe]: ...
    @property
    def lost(self) -> dict[str, int]:
        """For each stream, how many frames were dropped as late, or evicted from a full buffer."""

    def take_queued(self) -> list[tuple[str, int, Any]]:
        """The stream, time and payload of each late frame that no hyperframe has taken."""
