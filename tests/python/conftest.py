"""What the tests of the examples share."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "docs/examples"
SAMPLE = ROOT / "sample-data"
PROGRAM = (ROOT / os.environ.get("CARGO_TARGET_DIR", "target")).resolve() / "release/hyperframes"
sys.path.insert(0, str(EXAMPLES))


def run(*arguments: str | Path) -> str:
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout
