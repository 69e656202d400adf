//! Plays the sample for long, with seeded seeks, edits, and sources that come and go.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::ensure;

use crate::window::{Window, fitting_the_screen};

const KEYS: &str = "l l l j Left Right shift+Right ctrl+Left Up Down n bracketright plus plus minus f s t i o Return x c h d b shift+b Delete m a ctrl+z ctrl+z ctrl+shift+z comma period Escape";
/// On a screen of 1280 by 720: the tab of the sources, and the cross of the first.
const LEAVE_OUT: &str = "mousemove 1095 60 click 1 sleep 0.3 mousemove 1260 104 sleep 0.1 click 1";
const ADD: &str =
    "key ctrl+p sleep 0.3 key ctrl+a s a m p l e sleep 0.2 key Tab sleep 0.2 key Tab sleep 0.2 key Return";

pub fn run(minutes: u64) -> anyhow::Result<()> {
    let scratch = fitting_the_screen().with_sample();
    let mut window = Window::open(&scratch, "sample --play");
    let mut rng = fastrand::Rng::with_seed(1);
    let (keys, mut inputs, mut counts) = (KEYS.split(' ').collect::<Vec<_>>(), 0, BTreeSet::new());
    window.stage.press("ctrl+l");
    for minute in 1..=minutes {
        let began = Instant::now();
        while began.elapsed() < Duration::from_mins(1) {
            let input = match rng.u8(..30) {
                0 => format!("key Escape Escape Escape {LEAVE_OUT} sleep 0.5 {ADD}"),
                1..8 => format!("mousemove {} 430 click 1", rng.usize(200..1250)),
                8..14 => "key k l".to_owned(),
                _ => format!("key {}", keys[rng.usize(..keys.len())]),
            };
            let mut frames = window.after(&input, 300);
            // A window that has stalled draws nothing for a moved pointer either.
            if frames.is_empty() {
                frames = window.after("mousemove_relative 3 0", 3000);
            }
            ensure!(window.program.0.try_wait()?.is_none() && !frames.is_empty(), "it stopped after \"{input}\"");
            counts.extend(frames.iter().filter_map(|frame| frame["streams"].as_u64()));
            inputs += 1;
        }
        ensure!(window.stage.sound_clients() <= 3, "it leaves connections to the sound server open");
        println!(
            "soak         minute {minute:2} | {inputs} inputs | {counts:?} streams | {:.0} MB",
            window.megabytes("VmRSS")
        );
    }
    Ok(())
}
