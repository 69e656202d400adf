//! The assembler alone, and a replay as the Tune pane asks for it.

use std::fmt::Write;
use std::hint::black_box;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::Instant;

use hyperframes_engine::Job;
use hyperframes_engine::document::{TuneRequest, Tuned, Tuner};
use hyperframes_engine::formats::ImportChoices;
use hyperframes_engine::recording::{Recording, Request};
use hyperframes_engine::schema::settings::Settings;
use hyperframes_model::assemble::{Assembler, CloseRule, Closing, CutRules, Frame};
use hyperframes_model::{Delta, Time};
use hyperframes_tests::product::Scratch;

use crate::{ROUNDS, median};

const STREAMS: usize = 4;
const FRAMES: usize = 4_000_000;

/// Four streams at 1 kHz in windows of 100 ms. The peer only sorts the same frames by time.
pub fn alone() -> anyhow::Result<()> {
    with_jitter("in order", Delta::millis(1))?;
    with_jitter("shuffled", Delta::millis(10))
}

fn with_jitter(name: &str, jitter: Delta) -> anyhow::Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let frame = |number: usize| {
        let time = Time::ZERO + Delta::millis(1) * (number / STREAMS);
        Frame::new(number % STREAMS, time, time + Delta::nanos(rng.i64(0..jitter.as_nanos())), number)
    };
    let mut frames: Vec<_> = (0..FRAMES).map(frame).collect();
    frames.sort_by_key(|frame| frame.arrival);
    let rate = |work: &dyn Fn() -> anyhow::Result<()>| {
        let round = |_| {
            let began = Instant::now();
            work().map(|()| FRAMES as f64 / began.elapsed().as_secs_f64() / 1e6)
        };
        (0..ROUNDS).map(round).collect::<anyhow::Result<_>>().map(median)
    };
    let sorting = rate(&|| {
        black_box(frames.clone()).sort_by_key(|frame| frame.time);
        Ok(())
    })?;
    for rule in [CloseRule::Clock, CloseRule::Bounds] {
        let assembling = rate(&|| {
            let rules = CutRules::windows_of(Delta::millis(100));
            let mut out = Vec::new();
            let mut assembler = Assembler::new(rules, Closing::by(rule, Delta::millis(8)), STREAMS, Time::ZERO)?;
            for frame in &frames {
                assembler.push(frame.clone(), &mut out);
                black_box(&mut out).clear();
            }
            Ok(())
        })?;
        println!("assembler    {assembling:6.1} million frames/s, {name}, by {rule:?} | a stable sort {sorting:.1}");
    }
    Ok(())
}

/// From a new watermark to its hyperframes and figures, on ten minutes of a 1 kHz log and two cameras.
pub fn drag() -> anyhow::Result<()> {
    let scratch = Scratch::default();
    let mut log = "time_us,x\n".to_owned();
    (0..600_000).try_for_each(|row| writeln!(log, "{},{}", row * 1000, row % 7))?;
    scratch.write("imu.csv", log);
    scratch.ffmpeg("-f lavfi -i testsrc2=s=64x36:r=30:d=600 -preset ultrafast front.mp4 -preset ultrafast rear.mp4");
    let recording =
        Arc::new(Recording::open(Request::new(vec![scratch.path("")], ImportChoices::default()), &Job::default())?);
    let (wake, woken) = sync_channel(1);
    let tuner = Tuner::new(Arc::new(move || wake.try_send(()).unwrap_or_default()));
    let mut waits = Vec::new();
    for watermark in (0..40).map(Delta::millis) {
        let began = Instant::now();
        let visible = recording.timeline().span();
        let settings = Settings::default().with_watermark(watermark);
        tuner.ask(TuneRequest {
            recording: Arc::clone(&recording),
            landmarks: Arc::default(),
            settings,
            visible,
            wants_advice: true,
        });
        while !tuner.take_answers().iter().any(|answer| matches!(answer, Tuned::Windowing(Ok(_)))) {
            woken.recv()?;
        }
        waits.push(1e3 * began.elapsed().as_secs_f64());
    }
    let first = waits.remove(0);
    let longest = waits.iter().copied().fold(0.0, f64::max);
    println!(
        "drag         {:6.1} ms, at most {longest:.1} | the first, which simulates arrivals, {first:.1}",
        median(waits)
    );
    Ok(())
}
