"""Loads `watch --record` with four 1080p cameras and 20 topics at 1 kHz: `bench_live.py [MINUTES]`."""

import json
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from conftest import PROGRAM, ffmpeg
from peers import GAP

PEERS = Path(__file__).with_name("peers.py")
CAMERAS, TOPICS, RATE_HZ = 4, 20, 1000
GAP_EVERY_S = 7
AIM_MS = 250
USUAL_MINUTES = 30
Process = subprocess.Popen[str]


@dataclass
class Usage:
    at_s: float
    cpu_s: float
    resident_mb: float


@dataclass
class Output:
    """What the watch has printed."""

    hyperframes: int = 0
    gaps_told_ns: list[int] = field(default_factory=list)
    report: dict[str, Any] | None = None

    def read(self, watch: Process) -> None:
        for text in watch.stdout or []:
            now_ns, line = time.time_ns(), json.loads(text)
            if line["type"] == "hyperframe":
                self.hyperframes += 1
            elif line["type"] == "report":
                self.report = line
            elif line["type"] == "finding" and is_planted(line):
                self.gaps_told_ns.append(now_ns)


def is_planted(finding: dict[str, Any]) -> bool:
    return finding["kind"] == "gap" and finding["stream"].endswith("/imu0") and finding["count"] == GAP


@contextmanager
def running(*command: object) -> Iterator[Process]:
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until_ready(process: Process) -> None:
    if not any("ready" in line for line in process.stdout or []):
        sys.exit(f"{process.args!r} has ended before it was ready")


def free_ports(count: int, kind: socket.SocketKind) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket(type=kind)) for _ in range(count)]
        for probe in probes:
            probe.bind(("127.0.0.1", 0))
        return [probe.getsockname()[1] for probe in probes]


def usage_of(process: Process) -> Usage:
    # The fields after the program's name begin with the third of proc(5).
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    cpu_s = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return Usage(time.monotonic(), cpu_s, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6)


def measure(folder: Path, minutes: int) -> tuple[Output, list[int], list[Usage]]:
    """Gives the watch's output, the time at which each planted gap was proved, and the usage at each full minute."""
    video = folder / "camera.mp4"
    ffmpeg("-f lavfi -i testsrc2=s=1920x1080:r=30:d=10 -c:v libx264 -preset ultrafast -b:v 4M -g 30 -bf 0", video)
    cameras = [f"udp://127.0.0.1:{port}" for port in free_ports(CAMERAS, socket.SOCK_DGRAM)]
    (port,) = free_ports(1, socket.SOCK_STREAM)
    output = Output()
    with ExitStack() as stack:
        bridge = stack.enter_context(
            running(sys.executable, PEERS, "foxglove", port, f"{TOPICS}x{RATE_HZ}", GAP_EVERY_S)
        )
        wait_until_ready(bridge)
        inputs = [*cameras, f"ws://127.0.0.1:{port}"]
        watch = stack.enter_context(running(PROGRAM, "watch", *inputs, "--record", folder / "kept", "--json"))
        wait_until_ready(watch)
        reader = threading.Thread(target=output.read, args=[watch], daemon=True)
        reader.start()
        send = ["ffmpeg", "-v", "error", "-nostdin", "-re", "-stream_loop", "-1", "-i", video, "-c", "copy"]
        senders = [stack.enter_context(running(*send, "-f", "mpegts", f"{url}?pkt_size=1316")) for url in cameras]

        usages = [usage_of(watch)]
        for minute in range(1, minutes + 1):
            time.sleep(max(0, usages[0].at_s + 60 * minute - time.monotonic()))
            if watch.poll() is not None:
                sys.exit(f"the watch has ended in minute {minute}, with status {watch.returncode}")
            usages.append(usage_of(watch))

        for sender in [*senders, bridge]:
            sender.terminate()
        proved_ns = [int(line) for line in bridge.stdout or []]
        time.sleep(1)
        watch.send_signal(signal.SIGINT)
        reader.join()
    return output, proved_ns, usages


def print_losses(report: dict[str, Any], planted: int) -> None:
    for name, is_video, wanted, excused in [("cameras", True, CAMERAS, 0), ("topics", False, TOPICS, planted * GAP)]:
        streams = [own for own in report["streams"] if (own["kind"] == "video") == is_video]
        frames, missing = (sum(own[key] for own in streams) for key in ("frames", "missing"))
        print(f"{name}: {len(streams)} of {wanted}, {frames:,} frames, {missing - excused:,} lost")


def print_delays(proved_ns: list[int], told_ns: list[int]) -> None:
    """A gap that is not told before the next one is proved counts as not told."""
    delays_ms = []
    for proved, following in zip(proved_ns, [*proved_ns[1:], 2**63], strict=True):
        told = [at for at in told_ns if proved <= at < following]
        if told:
            delays_ms.append((told[0] - proved) / 1e6)
    print(f"planted gaps: {len(delays_ms)} of {len(proved_ns)} told")
    if delays_ms:
        median, worst = statistics.median(delays_ms), max(delays_ms)
        in_time = sum(delay <= AIM_MS for delay in delays_ms)
        print(f"told after their proof: median {median:.0f} ms, worst {worst:.0f} ms, {in_time} within {AIM_MS} ms")


def print_cost(name: str, before: Usage, after: Usage) -> None:
    cpu = (after.cpu_s - before.cpu_s) / (after.at_s - before.at_s)
    print(f"{name} minute: {cpu:.2f} s of CPU a second, {after.resident_mb:.0f} MB at its end")


def main(minutes: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["XDG_CACHE_HOME"] = f"{name}/cache"
        output, proved_ns, usages = measure(Path(name), minutes)
    if output.report is None:
        sys.exit("the watch has given no report")
    print(f"{minutes} min, {output.hyperframes:,} hyperframes")
    print_losses(output.report, len(proved_ns))
    print_delays(proved_ns, output.gaps_told_ns)
    print_cost("first", *usages[:2])
    print_cost("last", *usages[-2:])


if __name__ == "__main__":
    main(max(1, int(sys.argv[1])) if sys.argv[1:] else USUAL_MINUTES)
