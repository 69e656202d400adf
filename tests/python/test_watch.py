"""`watch`, against files that grow and against real servers that stop and come back."""

import json
import queue
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from conftest import PROGRAM, SAMPLE, check, faults, ffmpeg, run

PEERS = Path(__file__).with_name("peers.py")
EPOCH_NS = 1_750_000_000 * 10**9
MS = 10**6
Line = dict[str, Any]


class Watch:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.seen: list[Line] = []
        self.lines: queue.Queue[Line | None] = queue.Queue()
        threading.Thread(target=self.read, daemon=True).start()

    def read(self) -> None:
        for line in self.process.stdout or []:
            self.lines.put(json.loads(line))
        self.lines.put(None)

    def until(self, kind: str, holds: Callable[[Line], bool] = lambda _: True) -> Line:
        deadline = time.monotonic() + 60
        while line := self.lines.get(timeout=max(0, deadline - time.monotonic())):
            self.seen.append(line)
            if line["type"] == kind and holds(line):
                return line
        raise AssertionError(f"the watch ended without a {kind}")

    def until_state(self, state: str, frames: int = 0) -> Line:
        def holds(line: Line) -> bool:
            return line["streams"][0]["state"] == state and line["streams"][0]["frames"] >= frames

        return self.until("status", holds)["streams"][0]

    def end(self) -> Line:
        self.process.send_signal(signal.SIGINT)
        return self.until("report")

    def hyperframes(self) -> list[Line]:
        return [{key: line[key] for key in list(line)[1:]} for line in self.seen if line["type"] == "hyperframe"]


@contextmanager
def running(*command: object, **options: Any) -> Iterator[subprocess.Popen[str]]:  # noqa: ANN401
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def watching(*arguments: object) -> Iterator[Watch]:
    with running(PROGRAM, "watch", *arguments, "--json", stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        watch = Watch(process)
        watch.until("ready")
        yield watch


@contextmanager
def serving(*command: object) -> Iterator[None]:
    with running(*command) as process:
        assert any("ready" in line.lower() for line in process.stdout or [])
        yield


@pytest.fixture
def port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def video(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("video") / "door.mp4"
    ffmpeg("-f lavfi -i testsrc2=s=160x120:r=25:d=60 -c:v libx264 -preset veryfast -g 25 -bf 0", path)
    return path


def replayed(folder: Path, *flags: str) -> list[Line]:
    return [json.loads(line) for line in run("frames", folder, *flags).splitlines()]


def append(path: Path, data: bytes, pieces: int) -> None:
    step = len(data) // pieces + 1
    with path.open("ab", buffering=0) as file:
        for start in range(0, len(data), step):
            file.write(data[start : start + step])
            time.sleep(0.03)


def rows(numbers: list[int]) -> bytes:
    return "".join(f"{EPOCH_NS + 5 * MS * number},{number % 13}\n" for number in numbers).encode()


def test_a_gap_is_told_while_the_log_still_grows_and_also_once_it_is_read_line_by_line(tmp_path: Path) -> None:
    log = tmp_path / "imu.csv"
    log.write_text("timestamp_ns,ax\n")
    with watching(log) as watch:
        for first, lost in [(0, 7), (3000, 45)]:
            append(log, rows([first + row for row in range(3000) if not 2000 <= row < 2000 + lost]), 30)
            assert watch.until("finding", lambda line: line["kind"] == "gap")["count"] == lost
        assert watch.end()["streams"] == check(log)["streams"]
    assert len([line for line in watch.seen if line.get("kind") == "gap"]) == 2


@pytest.mark.parametrize("flags", ["--close clock", "--close bounds --late drop", "--slide 25ms", "--count 7"])
def test_live_hyperframes_are_those_of_the_replay(flags: str, tmp_path: Path) -> None:
    rng = random.Random(1)
    sent = [EPOCH_NS + 5 * MS * row for row in range(3000) if row // 20 != 70]
    came = sorted((stamp + int(MS * rng.lognormvariate(2.4, 0.7)), stamp) for stamp in sent)
    text = "timestamp_ns,arrival_ns,x\n" + "".join(f"{stamp},{arrival},{stamp % 7}\n" for arrival, stamp in came)
    settings = ["--window", "50ms", "--watermark", "150ms" if "count" in flags else "20ms", *flags.split()]
    with watching("-", "--record", tmp_path / "kept", *settings) as watch:
        assert watch.process.stdin
        for start in range(0, len(text), 4001):
            watch.process.stdin.write(text[start : start + 4001])
            watch.process.stdin.flush()
            time.sleep(0.02)
        watch.process.stdin.close()
        watch.until("report")
    assert (tmp_path / "kept/stdin.csv").read_text() == text
    assert watch.hyperframes() == replayed(tmp_path / "kept", *settings)


def test_rows_without_times_are_timed_by_their_arrivals(tmp_path: Path, port: int) -> None:
    with watching(f"udp://127.0.0.1:{port}", "--record", tmp_path / "kept") as watch:
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for row in ["ax,ay", *(f"{number * 7 % 5}.5,{number * 3 % 7}.25" for number in range(40))]:
                sender.sendto(row.encode(), ("127.0.0.1", port))
                time.sleep(0.02)
        watch.until("status", lambda line: line["streams"][0]["frames"] == 40)
        (stream,) = watch.end()["streams"]
    assert (stream["channels"], stream["end_ns"] > 700 * MS) == (["ax", "ay"], True)


@pytest.mark.parametrize(
    "name, muxing",
    [("cam.ts", ""), ("cam.mkv", "-live 1 -cluster_time_limit 200"), ("cam.mp4", "-movflags frag_keyframe+empty_moov")],
)
def test_a_growing_video_with_sound_tells_its_gap(name: str, muxing: str, tmp_path: Path) -> None:
    sources = "-f lavfi -i testsrc2=s=160x120:r=25:d=16 -f lavfi -i sine=d=16"
    ffmpeg(f"{sources} -vf select=not(between(n\\,300\\,306)) -vsync passthrough -g 25 {muxing}", tmp_path / name)
    (tmp_path / "rig").mkdir()
    with watching(tmp_path / "rig", "--record", tmp_path / "kept") as watch:
        append(tmp_path / "rig" / name, (tmp_path / name).read_bytes(), 60)
        told = watch.until("finding", lambda line: line["severity"] != "info")
        report = watch.end()
    assert [(told["kind"], told["count"])] == faults(report) == [("gap", 7)]
    assert (tmp_path / "kept" / name).read_bytes() == (tmp_path / name).read_bytes()
    assert json.loads(run("tune", tmp_path / "kept", "--json"))["arrivals"] == "recorded"


def test_rotated_parts_are_one_stream(tmp_path: Path) -> None:
    with watching(tmp_path) as watch:
        for part in range(3):
            numbers = [800 * part + row for row in range(800) if (part, row // 10) != (2, 0)]
            append(tmp_path / f"imu_{part:03}.csv", b"timestamp_ns,ax\n" + rows(numbers), 15)
        assert watch.until("finding", lambda line: line["kind"] == "gap")["count"] == 10
        assert [stream["frames"] for stream in watch.end()["streams"]] == [2390]


def test_a_wild_stamp_gives_no_flood_of_hyperframes(tmp_path: Path) -> None:
    data = b"timestamp_ns,ax\n" + rows([*range(1000), 10**11, *range(1000, 2000)])
    done = subprocess.run([PROGRAM, "watch", "-", "--json"], input=data, capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stdout.count(b'"type":"hyperframe"')) == (1, 100)


def test_a_full_spool_ends_the_watch_with_its_report() -> None:
    data = b"timestamp_ns,ax\n" + rows(list(range(50_000)))
    command = [PROGRAM, "watch", "-", "--json", "--spool", "100kB"]
    done = subprocess.run(command, input=data, capture_output=True, timeout=60, check=False)
    assert (done.returncode, json.loads(done.stdout.splitlines()[-1])["type"]) == (2, "report")
    assert b"the spool of 100.0 kB (--record keeps all) is full" in done.stderr


def test_a_listener_takes_only_its_own_address(port: int) -> None:
    with watching(f"udp://127.0.0.1:{port}"), socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.2", port))
        assert other.getsockname() == ("127.0.0.2", port)


def stop_and_restart(watch: Watch, server: list[object], frames: int) -> Line:
    """Gives the report, which has one stream with one gap."""
    with serving(*server):
        watch.until_state("running", frames)
    before = watch.until_state("stopped")["frames"]
    with serving(*server):
        told = watch.until("finding", lambda line: line["kind"] == "gap")
        watch.until_state("running", before + frames)
        report = watch.end()
    assert (len(report["streams"]), faults(report)) == (1, [("gap", pytest.approx(told["count"], abs=3))])
    return report


def test_an_rtsp_camera_that_restarts_has_a_gap_and_its_password_is_nowhere(
    video: Path, port: int, tmp_path: Path
) -> None:
    with watching("-vv", f"rtsp://admin:hunter2@127.0.0.1:{port}/door", "--record", tmp_path / "kept") as watch:
        logged: list[str] = []
        reader = threading.Thread(target=lambda: logged.extend(watch.process.stderr or []))
        reader.start()
        report = stop_and_restart(watch, ["/usr/bin/python3", PEERS, "rtsp", port, video], 60)
        reader.join()
    assert (report["streams"][0]["id"], report["streams"][0]["codec"]) == ("door/video", "h264")
    assert "hunter2" not in json.dumps([watch.seen, logged])
    assert not any(b"hunter2" in file.read_bytes() for file in (tmp_path / "kept").iterdir())


def test_a_foxglove_bridge_that_restarts_has_a_gap(port: int, tmp_path: Path) -> None:
    settings = ["--watermark", "30ms"]
    with watching(f"ws://127.0.0.1:{port}", "--record", tmp_path / "kept", *settings) as watch:
        report = stop_and_restart(watch, [sys.executable, PEERS, "foxglove", port], 700)
    assert report["streams"][0]["rate_hz"] == pytest.approx(100)
    assert watch.hyperframes()[:-2] == replayed(tmp_path / "kept", *settings)[:-2]


def test_a_udp_sender_that_begins_anew_has_a_gap(video: Path, port: int, tmp_path: Path) -> None:
    with watching(f"udp://127.0.0.1:{port}", "--record", tmp_path / "kept") as watch:
        for _ in range(2):
            ffmpeg(f"-re -i {video} -t 3 -c copy -f mpegts udp://127.0.0.1:{port}?pkt_size=1316")
            watch.until_state("stopped")
        report = watch.end()
    assert ([stream["frames"] for stream in report["streams"]], [kind for kind, _ in faults(report)]) == (
        [150],
        ["gap"],
    )


def test_redis_is_read_and_published_to_through_a_restart(port: int, tmp_path: Path) -> None:
    def redis(*words: object, given: str | None = None) -> str:
        command = ["redis-cli", "-p", str(port), *map(str, words)]
        return subprocess.run(command, input=given, text=True, capture_output=True, check=True).stdout

    def add(numbers: range) -> None:
        redis(given="".join(f"XADD imu * timestamp_ns {EPOCH_NS + 5 * MS * row} ax {row % 17}\n" for row in numbers))

    server = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", tmp_path, "--appendonly", "yes"]
    url = f"redis://127.0.0.1:{port}"
    with running(*server, "--appendfsync", "always") as first:
        assert any("Ready" in line for line in first.stdout or [])
        with watching(f"{url}?stream=imu", "--to", url) as watch:
            add(range(600))
            watch.until("hyperframe", lambda line: line["index"] == 5)
            first.kill()
            with serving(*server):
                add(range(610, 900))
                assert watch.until("finding", lambda line: line["kind"] == "gap")["count"] == 10
                assert faults(watch.end()) == [("gap", 10)]
                entries = [json.loads(line) for line in redis("XRANGE", "hyperframes:0", "-", "+").split("\n")[2::3]]
                assert (redis("XLEN", "imu"), redis("XINFO", "GROUPS", "imu").strip()) == ("890\n", "")
    assert [entry["index"] for entry in entries] == list(range(45))
    assert [entry["is_last"] for entry in entries] == [False] * 44 + [True]


def test_a_profile_is_judged_as_data_comes(tmp_path: Path) -> None:
    (tmp_path / "rig.ron").write_text('(version: 2, deep: false, streams: [(id: "imu"), (id: "gps")])')
    (tmp_path / "rig").mkdir()
    with watching(tmp_path / "rig", "--profile", tmp_path / "rig.ron") as watch:
        append(tmp_path / "rig/imu.csv", b"timestamp_ns,ax\n" + rows(list(range(1000))), 10)
        assert watch.until("broken_rule")["stream"] == "gps"
        assert watch.end()["verdict"] == "fail"


def test_a_template_runs_on_the_sample_and_a_bad_stage_is_named(tmp_path: Path) -> None:
    report = json.loads(run("tune", SAMPLE, "--pipeline", "sensor-fusion", "--json"))
    assert [stage["name"] for stage in report["stages"]] == ["detect", "fuse"]
    assert all(stage["frames_in"] == stage["frames_out"] + stage["dropped"] for stage in report["stages"])
    for stages, cause in [
        ('(name: "a", inputs: ["b"]), (name: "b", inputs: ["a"])', 'cycle: "a" takes from "b"'),
        ('(name: "a", inputs: ["lidar"])', 'the stage "a": its input "lidar" is no stage'),
        ('(name: "a", inputs: ["imu"], workers: 0)', 'the stage "a" can never run'),
    ]:
        (tmp_path / "bad.ron").write_text(f"(version: 1, stages: [{stages}])")
        command = [PROGRAM, "tune", SAMPLE, "--pipeline", tmp_path / "bad.ron"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_a_rule_is_told_while_it_is_being_broken(tmp_path: Path) -> None:
    rules = '(name: "high", never: "stdin.ax > 50"), (name: "higher", never: "stdin.ax > 60")'
    (tmp_path / "rig.ron").write_text(f"(version: 2, deep: false, rules: [{rules}])")
    with watching("-", "--profile", tmp_path / "rig.ron") as watch:
        assert watch.process.stdin
        watch.process.stdin.write("time_s,ax\n" + "".join(f"{row / 10},{row}\n" for row in range(100)))
        watch.process.stdin.flush()
        told = [watch.until("finding", lambda line: line["kind"] == "rule")["start_ns"] for _ in range(2)]
    assert told == [5100 * MS, 6100 * MS]
