//! Two cameras of 4K H.265 in the real window, with their proxies.

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::window::{LANES_Y, Window, fitting_the_screen, number};
use crate::{inputs, median};

const FPS: f64 = 30.0;

pub fn run() -> anyhow::Result<()> {
    let (folder, scratch) = (inputs::folder()?, fitting_the_screen());
    scratch.write("run/.keep", "");
    for camera in ["left", "right"] {
        std::fs::copy(folder.join("4k.mp4"), scratch.path(format!("run/{camera}.mp4")))?;
    }
    let (began, window) = (Instant::now(), Window::open(&scratch, "run"));
    while window.stage.traced()["is_working"] != false {
        sleep(Duration::from_millis(500));
    }
    let analysis_s = began.elapsed().as_secs_f64();

    let (mut clicks_ms, mut exact_s) = (Vec::new(), Vec::new());
    for place in [7, 1, 5, 8, 2, 6, 3, 4, 0] {
        let (input, clicked) = (format!("mousemove {} {LANES_Y} click 1", 300 + 97 * place), Instant::now());
        // The drawing that takes in a click still wants the old frame.
        let shows_it =
            |before: &Value, frame: &Value| frame["wanted"] != before["wanted"] && frame["shown"] == frame["wanted"];
        clicks_ms.push(window.answer_ms(&input, shows_it));
        hyperframes_tests::stage::wait_until("the exact frames are shown", || window.stage.traced()["proxies"] == 0);
        exact_s.push(clicked.elapsed().as_secs_f64());
    }

    window.after("key space", 1000);
    sleep(Duration::from_secs(10));
    let frames = window.frames_since(number(&window.stage.traced(), "at_s") - 10.0);
    let lag = |frame: &Value| number(frame, "wanted") - number(frame, "shown");
    let pictures = frames.chunk_by(|a, b| a["shown"] == b["shown"]).count();
    println!(
        "heavy        analysis {analysis_s:.0} s | far click {:.0} ms, exact after {:.1} s | playing: {:.0} of {FPS} pictures a second in {:.0} drawings, at most {} frames late | {:.0} MB",
        median(clicks_ms),
        median(exact_s),
        pictures as f64 / 10.0,
        frames.len() as f64 / 10.0,
        frames.iter().map(lag).fold(0.0, f64::max),
        window.megabytes("VmHWM")
    );
    Ok(())
}
