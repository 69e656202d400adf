"""A stored project's annotations, in all that is written from it."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from conftest import ROOT, SAMPLE, run

WALKING = {"start_ns": 500_000_000, "end_ns": 2_000_000_000, "tier": "Activity", "label": "walking", "note": "uphill"}
CLAP = {"start_ns": 1_500_000_000, "end_ns": 1_500_000_000, "tier": "Activity", "label": "<clap>", "stream": "imu"}


@pytest.fixture
def project(tmp_path: Path) -> Path:
    shutil.copy(SAMPLE / "imu.csv", tmp_path)
    return Path(shutil.copy(ROOT / "tests/stored/project-3-annotated.ron", tmp_path))


def test_a_report_lists_them_as_text(project: Path, tmp_path: Path) -> None:
    report = json.loads(run("check", project, "--json", "--report", tmp_path / "report.html"))
    assert report["annotations"] == [WALKING, CLAP]
    assert "&lt;clap&gt;" in (tmp_path / "report.html").read_text()


def test_a_manifest_has_those_that_touch_its_span(project: Path, tmp_path: Path) -> None:
    run("export", project, "--range", "0s..1.5s", "--out", tmp_path / "out")
    [manifest] = (tmp_path / "out").glob("*/manifest.json")
    assert json.loads(manifest.read_text())["annotations"] == [WALKING]


def test_a_training_set_has_a_column_for_each_tier(project: Path, tmp_path: Path) -> None:
    run("dataset", project, "--window", "1s", "--out", tmp_path / "set")
    labels = pq.read_table(tmp_path / "set")["tier.Activity"].to_pylist()
    assert labels[:3] == ["walking", "<clap>; walking", ""]
