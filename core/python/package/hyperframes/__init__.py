"""Video, sound and sensor recordings on one clock, cut into windows that know what they lack."""

from ._hyperframes import (
    Assembler,
    Error,
    ExportError,
    ExpressionError,
    Hyperframe,
    OpenError,
    Recording,
    SettingsError,
    StreamError,
    Table,
    open,
)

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
