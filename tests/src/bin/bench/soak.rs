//! Two windows for long, with seeded input. One plays the sample, with seeks, edits, layouts, and sources that come and
//! go. The other watches a camera and a log that grow.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::ensure;
use hyperframes_tests::product::{Scratch, sample};
use hyperframes_tests::stage::Running;

use crate::window::{Window, fitting_the_screen};

const KEYS: &str = "l l l j Left Right shift+Right ctrl+Left Up Down n bracketright plus plus minus f s t i o Return x c h d b shift+b Delete m a ctrl+z ctrl+z ctrl+shift+z comma period Escape ctrl+1 ctrl+1 ctrl+2 ctrl+3 ctrl+4 ctrl+5";
const LIVE_KEYS: &str = "End End End Home Left n plus minus f ctrl+1 ctrl+2 ctrl+5";
/// On a screen of 1280 by 720, in the first layout: the tab of the sources, and the cross of the first.
const LEAVE_OUT: &str = "key ctrl+1 sleep 0.3 mousemove 110 90 click 1 sleep 0.3 mousemove 215 122 sleep 0.1 click 1";
const ADD: &str =
    "key ctrl+p sleep 0.3 key ctrl+a s a m p l e sleep 0.2 key Tab sleep 0.2 key Tab sleep 0.2 key Return";

/// The sample's front camera in a loop, and a log of 200 Hz.
struct Rig {
    _camera: Running,
    log: File,
    began: Instant,
    rows: u128,
}

impl Rig {
    fn start(scratch: &Scratch) -> anyhow::Result<Self> {
        scratch.write("rig/imu.csv", "time_s,ax,ay\n");
        let mut camera = scratch.command("ffmpeg");
        camera.args("-v error -nostdin -re -stream_loop -1 -i".split(' ')).arg(sample().join("front.mp4"));
        let camera = Running(camera.args("-c copy -flush_packets 1 rig/front.ts".split(' ')).spawn()?);
        let log = File::options().append(true).open(scratch.path("rig/imu.csv"))?;
        Ok(Self { _camera: camera, log, began: Instant::now(), rows: 0 })
    }

    fn record(&mut self) -> std::io::Result<()> {
        let due = self.began.elapsed().as_millis() / 5;
        let row = |row: u128| format!("{:.3},{:.4},{}\n", row as f64 / 200.0, (row as f64 / 50.0).sin(), row % 97);
        let rows: Vec<_> = (self.rows..due).map(row).collect();
        self.rows = due;
        self.log.write_all(rows.concat().as_bytes())
    }
}

/// Gives the numbers of streams that the window then shows.
fn answer(window: &mut Window<'_>, input: &str) -> anyhow::Result<Vec<u64>> {
    let mut frames = window.after(input, 300);
    // A window that has stalled draws nothing for a moved pointer either.
    if frames.is_empty() {
        frames = window.after("mousemove_relative 3 0", 5000);
    }
    ensure!(window.program.0.try_wait()?.is_none() && !frames.is_empty(), "it stopped after \"{input}\"");
    Ok(frames.iter().filter_map(|frame| frame["streams"].as_u64()).collect())
}

pub fn run(minutes: u64) -> anyhow::Result<()> {
    let (scratch, live_scratch) = (fitting_the_screen().with_sample(), fitting_the_screen());
    let mut rig = Rig::start(&live_scratch)?;
    let mut window = Window::open(&scratch, "sample --play");
    let mut live = Window::open(&live_scratch, "--follow rig");
    let mut rng = fastrand::Rng::with_seed(1);
    let [keys, live_keys] = [KEYS, LIVE_KEYS].map(|all| all.split(' ').collect::<Vec<_>>());
    let (mut inputs, mut counts) = (0, BTreeSet::new());
    window.stage.press("ctrl+l");
    for minute in 1..=minutes {
        let began = Instant::now();
        while began.elapsed() < Duration::from_mins(1) {
            rig.record()?;
            let input = match rng.u8(..32) {
                0 => format!("key Escape Escape Escape {LEAVE_OUT} sleep 0.5 {ADD}"),
                1..8 => format!("mousemove {} 640 click 1", rng.usize(200..1250)),
                8..14 => "key k l".to_owned(),
                14..16 => {
                    answer(&mut live, &format!("key {}", live_keys[rng.usize(..live_keys.len())]))?;
                    continue;
                }
                _ => format!("key {}", keys[rng.usize(..keys.len())]),
            };
            counts.extend(answer(&mut window, &input)?);
            inputs += 1;
        }
        ensure!(window.stage.sound_clients() <= 3, "it leaves connections to the sound server open");
        let [own_mb, live_mb] = [&window, &live].map(|each| each.megabytes("VmRSS"));
        println!(
            "soak         minute {minute:2} | {inputs} inputs | {counts:?} streams | {own_mb:.0} MB | live {live_mb:.0} MB"
        );
    }
    Ok(())
}
