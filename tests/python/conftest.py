"""What the tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "docs/examples"
SAMPLE = ROOT / "sample-data"
PROGRAM = (ROOT / os.environ.get("CARGO_TARGET_DIR", "target")).resolve() / "release/hyperframes"
sys.path.insert(0, str(EXAMPLES))


def run(*arguments: str | Path) -> str:
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def check(*arguments: str | Path) -> dict[str, Any]:
    return json.loads(run("check", *arguments, "--json"))


def streams(report: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By their ids, less the name of their source."""
    return {stream["id"].split("/", 1)[1]: stream for stream in report["streams"]}


def faults(report: dict[str, Any]) -> list[tuple[str, int | None]]:
    return [(each["kind"], each["count"]) for each in report["findings"] if each["severity"] != "info"]


def ffmpeg(arguments: str, *files: str | Path, given: bytes = b"") -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *arguments.split(), *files]
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def levels(count: int, first: int = 0) -> bytes:
    """Grey pictures of 64 by 48 pixels, each 3 levels brighter than the last."""
    return b"".join(bytes([20 + 3 * number]) * 64 * 48 for number in range(first, first + count))


def picture_at(source: Path, stream: str, seconds: float) -> int:
    """Which of `levels` is shown."""
    still = source.parent / ".still.png"
    still.unlink(missing_ok=True)
    run("still", source, "--stream", stream, "--at", f"{seconds}s", "--out", still)
    return round((ffmpeg(f"-i {still} -pix_fmt gray -f rawvideo -")[100] - 20) / 3)


GREY = "-f rawvideo -pix_fmt gray -s 64x48 -r 10 -i -"
