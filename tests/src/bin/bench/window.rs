//! The real window on a virtual display, by what it traces of each frame and by what is seen and heard.

use std::thread::sleep;
use std::time::{Duration, Instant, SystemTime};

use anyhow::ensure;
use hyperframes_tests::product::{Scratch, binary};
use hyperframes_tests::stage::{Running, Stage, wait_until};
use serde_json::Value;

use crate::{ROUNDS, inputs, median};

/// On a screen of 1280 by 720.
pub const LANES_Y: usize = 640;

pub struct Window<'a> {
    /// First, so that it ends before its display does.
    pub program: Running,
    pub stage: Stage<'a>,
    scratch: &'a Scratch,
}

pub fn fitting_the_screen() -> Scratch {
    let scratch = Scratch::default();
    scratch.write(scratch.home().join("hyperframes/preferences.ron"), "(layout: (window: (1280.0, 720.0)))");
    scratch
}

fn now_s() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

pub fn number(frame: &Value, name: &str) -> f64 {
    frame[name].as_f64().unwrap_or(-1.0)
}

impl<'a> Window<'a> {
    pub fn open(scratch: &'a Scratch, inputs: &str) -> Self {
        let stage = Stage::new(scratch);
        let window = Self { program: stage.open(inputs, "Hyperframes$"), stage, scratch };
        wait_until("a picture is shown", || window.frames_since(0.0).iter().any(|frame| frame["shown"].is_u64()));
        window
    }

    pub fn frames_since(&self, start_s: f64) -> Vec<Value> {
        let trace = String::from_utf8_lossy(&self.scratch.read(".trace")).into_owned();
        let frames = trace.lines().rev().filter_map(|line| line.parse::<Value>().ok());
        let mut frames: Vec<_> = frames.take_while(|frame| number(frame, "at_s") >= start_s).collect();
        frames.reverse();
        frames
    }

    /// The frames that are drawn from a press or a move until `wait_ms` after it.
    pub fn after(&self, input: &str, wait_ms: u64) -> Vec<Value> {
        let start_s = now_s();
        self.stage.xdotool(input);
        sleep(Duration::from_millis(wait_ms));
        self.frames_since(start_s)
    }

    /// A field of `/proc/PID/status`.
    pub fn megabytes(&self, field: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.program.0.id())).unwrap_or_default();
        let value = status
            .lines()
            .find_map(|line| line.strip_prefix(field)?.trim_matches([':', ' ', '\t', 'k', 'B']).parse().ok());
        value.map_or(0.0, |kilobytes: f64| kilobytes / 1e3)
    }

    /// From the frame that takes in an input to the first that shows what `is_done` wants, in milliseconds.
    pub fn answer_ms(&self, input: &str, is_done: impl Fn(&Value, &Value) -> bool) -> f64 {
        let before = self.frames_since(0.0).pop().unwrap_or_default();
        let frames = self.after(input, 700);
        let mut moved = frames.iter().skip_while(|frame| frame["playhead_ns"] == before["playhead_ns"]).peekable();
        let start_s = moved.peek().map_or(0.0, |frame| number(frame, "at_s") - number(frame, "build_ms") / 1e3);
        moved
            .find(|frame| is_done(&before, frame))
            .map_or(f64::INFINITY, |frame| 1e3 * (number(frame, "at_s") - start_s))
    }
}

/// The analysis runs all the while, as it does when a recording is first opened.
pub fn lengths() -> anyhow::Result<()> {
    let folder = inputs::folder()?.display().to_string();
    for (video, log) in [("hour.mp4", "imu.csv"), ("ten-hours.mp4", "ten-hours.csv")] {
        let scratch = fitting_the_screen();
        let window = Window::open(&scratch, &format!("{folder}/{video} {folder}/{log}"));
        let drag = |step: usize| {
            window.answer_ms(&format!("mousemove {} {LANES_Y} click 1", 300 + 97 * step), |before, frame| {
                frame["shown"] != before["shown"]
            })
        };
        let scrub_ms = median((0..9).map(drag).collect());
        let step_ms = |key: &str| {
            median((0..7).map(|_| window.answer_ms(key, |_, frame| frame["shown"] == frame["wanted"])).collect())
        };
        let [next_ms, previous_ms] = ["key Right", "key Left"].map(step_ms);
        window.stage.press("space");
        let build_ms = |_| {
            median(window.after("key plus plus plus", 1200).iter().map(|frame| number(frame, "build_ms")).collect())
        };
        let slowest_ms = [median(window.after("key f", 1200).iter().map(|frame| number(frame, "build_ms")).collect())]
            .into_iter()
            .chain((0..8).map(build_ms))
            .fold(0.0, f64::max);
        println!(
            "window       {video:13} | {:.0} MB | frame {slowest_ms:.1} ms at the slowest zoom | step {next_ms:.1} ms, back {previous_ms:.1} ms | scrub {scrub_ms:.0} ms",
            window.megabytes("VmHWM")
        );
    }
    Ok(())
}

pub fn first_picture() -> anyhow::Result<()> {
    let folder = inputs::folder()?.display().to_string();
    let seconds = |program: &std::ffi::OsStr, arguments: &str| {
        let scratch = fitting_the_screen();
        let (stage, began) = (Stage::new(&scratch), Instant::now());
        let _running = stage.start(program, arguments);
        // The test pattern has a bar of pure magenta.
        let shows_it =
            || {
                stage.rows().iter().step_by(8).any(|row| {
                    row.iter().filter(|&&[red, green, blue]| red > 220 && green < 70 && blue > 220).count() > 30
                })
            };
        while !shows_it() && began.elapsed().as_secs() < 30 {
            sleep(Duration::from_millis(10));
        }
        began.elapsed().as_secs_f64()
    };
    let ours = median(
        (0..ROUNDS).map(|_| seconds(binary().as_os_str(), &format!("{folder}/hour.mp4 {folder}/imu.csv"))).collect(),
    );
    let theirs = median(
        (0..ROUNDS)
            .map(|_| {
                seconds(
                    "mpv".as_ref(),
                    &format!("--no-config --really-quiet --vo=x11 --ao=pulse --geometry=640x360 {folder}/hour.mp4"),
                )
            })
            .collect(),
    );
    println!("first-picture {ours:5.2} s | mpv, video alone   {theirs:6.2} s | ratio {:.2}", ours / theirs);
    Ok(())
}

/// With all that needs decoding in the cache.
pub fn reopen() -> anyhow::Result<()> {
    let folder = inputs::folder()?.display().to_string();
    let scratch = Scratch::default();
    for inputs in ["minute.mp4", "hour.mp4", "hour.mp4 @imu.csv"] {
        let arguments = format!("check --deep @{inputs}").replace('@', &format!("{folder}/"));
        scratch.run(&arguments);
        let seconds = |_| {
            let began = Instant::now();
            scratch.run(&arguments);
            began.elapsed().as_secs_f64()
        };
        println!("reopen       {:6.2} s | {}", median((0..ROUNDS).map(seconds).collect()), inputs.replace('@', ""));
    }
    Ok(())
}

/// Four cameras and fifty streams play a steady tone for 20 s.
pub fn load() -> anyhow::Result<()> {
    let (folder, scratch) = (inputs::folder()?, fitting_the_screen());
    scratch.write("run/.keep", "");
    for camera in ["front", "rear", "left", "right"] {
        std::fs::copy(folder.join("minute.mp4"), scratch.path(format!("run/{camera}.mp4")))?;
    }
    (0..42).try_for_each(|number| inputs::write_log(&scratch.path(format!("run/sensor{number}.csv")), 60))?;
    let window = Window::open(&scratch, "run");
    window.after("key space", 2000);
    let (first, start_s) = (window.stage.heard().len(), now_s());
    sleep(Duration::from_secs(20));
    let (heard, frames) = (window.stage.heard().split_off(first), window.frames_since(start_s));
    ensure!(heard.len() > 48_000 && frames.iter().all(|frame| frame["streams"] == 50), "it did not play 50 streams");
    let breaks =
        heard.chunks_exact(128).filter(|period| period.iter().all(|sample| sample.unsigned_abs() < 200)).count();
    let intervals: Vec<f64> =
        frames.windows(2).map(|pair| 1e3 * (number(&pair[1], "at_s") - number(&pair[0], "at_s"))).collect();
    let longest = intervals.iter().copied().fold(0.0, f64::max);
    let build_ms = median(frames.iter().map(|frame| number(frame, "build_ms")).collect());
    println!(
        "load         frame {build_ms:.1} ms | {breaks} silent periods of the tone | input is read every {:.0} ms, at worst {longest:.0} ms | {:.0} MB",
        median(intervals),
        window.megabytes("VmHWM")
    );
    Ok(())
}
