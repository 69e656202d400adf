"""Real output against the schemas that the program prints."""

import json
import socket
import subprocess
from pathlib import Path

import pytest
from conftest import SAMPLE, run
from jsonschema import Draft202012Validator


def assert_valid(name: str, texts: list[str], required: str) -> None:
    schema = json.loads(run("schema", name))
    Draft202012Validator.check_schema(schema)
    validator, documents = Draft202012Validator(schema), [json.loads(text) for text in texts]
    for document in documents:
        validator.validate(document)
    assert not validator.is_valid({key: value for key, value in documents[0].items() if key != required})


@pytest.mark.parametrize("flags", [[], ["--watermark", "10ms", "--per-source"]])
def test_hyperframes(flags: list[str]) -> None:
    assert_valid("hyperframe", run("frames", SAMPLE, "--window", "1s", *flags).splitlines(), "streams")


def test_reports(tmp_path: Path) -> None:
    run("check", SAMPLE / "gps.csv", "--save-profile", tmp_path / "rig.ron")
    lines = run("check", "--each", "--json", SAMPLE, tmp_path / "absent", "--profile", tmp_path / "rig.ron")
    assert_valid("report", lines.splitlines(), "verdict")


def test_manifests(tmp_path: Path) -> None:
    run("export", SAMPLE, "--range", "9s..13s", "--out", tmp_path)
    assert_valid("manifest", [path.read_text() for path in tmp_path.glob("*/manifest.json")], "sources")


def test_entries(tmp_path: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout or [])
            pictures = ["--pictures", tmp_path / "pictures", "--keyframes", "--size", "8x8"]
            run("publish", SAMPLE, "--to", f"redis://127.0.0.1:{port}", "--window", "1s", "--speed", "max", *pictures)
            lines = run("consume", "--from", f"redis://127.0.0.1:{port}", "--until-idle", "50ms").splitlines()
        finally:
            server.kill()
    assert_valid("entry", lines, "series")
    assert_valid("hyperframe", lines, "index")
