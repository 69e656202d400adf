"""Real servers for a watch to connect to, on loopback. Each runs as a process: `peers.py KIND PORT [ARGUMENT…]`."""

import json
import sys
import time

# How many messages a planted gap lacks, and how many after it prove that it is one.
GAP, PROOF = 10, 3


def rtsp(port: str, video: str) -> None:
    """GStreamer's server plays an MP4 of H.264 at /door. It needs the system's Python."""
    import gi

    gi.require_version("Gst", "1.0")
    gi.require_version("GstRtspServer", "1.0")
    from gi.repository import GLib, Gst, GstRtspServer

    Gst.init(None)
    server, factory = GstRtspServer.RTSPServer(), GstRtspServer.RTSPMediaFactory()
    server.set_address("127.0.0.1")
    server.set_service(port)
    factory.set_launch(f"( filesrc location={video} ! qtdemux ! rtph264pay name=pay0 pt=96 config-interval=-1 )")
    server.get_mount_points().add_factory("/door", factory)
    server.attach(None)
    print("ready", flush=True)
    GLib.MainLoop().run()


def foxglove(port: str, shape: str = "1x100", gap_every_s: str = "") -> None:
    """Foxglove's SDK sends so many topics at so many hertz, on a grid of the time of day that a restart keeps.

    With `gap_every_s`, the first topic has a gap that often, and the time at which each is proved is printed.
    """
    import foxglove as sdk

    topics, hz = map(int, shape.split("x"))
    sdk.start_server(host="127.0.0.1", port=int(port))
    channels = [sdk.Channel(f"/imu{number}", message_encoding="json") for number in range(topics)]
    print("ready", flush=True)
    period = 10**9 // hz
    cycle = int(gap_every_s or 0) * hz
    for count, stamp in enumerate(range(time.time_ns() // period * period, 2**63, period)):
        time.sleep(max(0, stamp - time.time_ns()) / 1e9)
        message = json.dumps({"ax": stamp // period % 17}).encode()
        since_gap = count % cycle if 0 < cycle <= count else None
        is_in_gap = since_gap is not None and since_gap < GAP
        for channel in channels[1:] if is_in_gap else channels:
            channel.log(message, log_time=stamp)
        if since_gap == GAP + PROOF - 1:
            print(time.time_ns(), flush=True)


if __name__ == "__main__":
    {"rtsp": rtsp, "foxglove": foxglove}[sys.argv[1]](*sys.argv[2:])
