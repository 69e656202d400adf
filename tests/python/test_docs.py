"""Runs the examples of some pages on the sample. A `text` block after an example is what that prints."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, SAMPLE

EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)


@pytest.mark.parametrize("page", ["conditions", "handover", "python"])
def test_the_examples_print_what_the_page_says(page: str, tmp_path: Path) -> None:
    shutil.copytree(SAMPLE, tmp_path / "sample-data")
    environment = os.environ | {"PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"}
    examples = EXAMPLE.findall((ROOT / f"docs/{page}.md").read_text())
    assert len(examples) > 1
    for language, code, printed in examples:
        command = ["bash", "-e"] if language == "sh" else [sys.executable]
        done = subprocess.run([*command, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, code + done.stderr
        assert [line.rstrip() for line in done.stdout.splitlines()] == printed.splitlines(), code
