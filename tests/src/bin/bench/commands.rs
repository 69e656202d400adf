//! Whole commands against their peers, in turn, each time with an empty cache.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use anyhow::Context;
use hyperframes_tests::product::{Scratch, binary};

use crate::{ROUNDS, inputs, median};

/// In the arguments, `@` stands for the folder of inputs.
pub struct Race {
    pub name: &'static str,
    ours: &'static str,
    peer_name: &'static str,
    peer: &'static str,
}

/// It prints its own time, which leaves out the start of Python.
const ARROW: &str = "python3 -c c=__import__('pyarrow.csv').csv;n=__import__('time').monotonic;t=n();c.read_csv('@/imu.csv');print(n()-t)";

pub const RACES: &[Race] = &[
    Race {
        name: "open-video",
        ours: "check @/hour.mp4",
        peer_name: "ffprobe, packets",
        peer: "ffprobe -show_entries packet=pts,flags -of csv @/hour.mp4",
    },
    Race {
        name: "open-ts",
        ours: "check @/hour.ts",
        peer_name: "ffprobe, packets",
        peer: "ffprobe -show_entries packet=pts,flags -of csv @/hour.ts",
    },
    Race { name: "open-log", ours: "check @/imu.csv", peer_name: "pyarrow read_csv", peer: ARROW },
    Race { name: "tune", ours: "tune @/imu.csv --watermark 5ms", peer_name: "pyarrow read_csv", peer: ARROW },
    Race {
        name: "seek",
        ours: "still @/minute.mp4 --at 51.9s --out still.png",
        peer_name: "ffmpeg -ss",
        peer: "ffmpeg -ss 51.9 -i @/minute.mp4 -frames:v 1 still.png",
    },
    Race {
        name: "export",
        ours: "export @/minute.mp4 --range 10.5s..50.5s --out out",
        peer_name: "ffmpeg, encoding",
        peer: "ffmpeg -ss 10.5 -t 40 -i @/minute.mp4 -c:v libx264 -preset veryfast -crf 18 out.mp4",
    },
    Race {
        name: "export-hevc",
        ours: "export @/hevc.mp4 --range 7.3s..47.3s --out out",
        peer_name: "ffmpeg, encoding",
        peer: "ffmpeg -ss 7.3 -t 40 -i @/hevc.mp4 -c:v libx264 -preset veryfast -crf 18 out.mp4",
    },
    Race {
        name: "dataset",
        ours: "dataset @/minute.mp4 --window 1s --fps 10 --size 224x224 --out set",
        peer_name: "ffmpeg, decoding",
        peer: "ffmpeg -i @/minute.mp4 -f null -",
    },
    Race {
        name: "scenes-floor",
        ours: "scenes @/minute.mp4",
        peer_name: "ffmpeg, decoding",
        peer: "ffmpeg -i @/minute.mp4 -f null -",
    },
    Race {
        name: "scenes",
        ours: "scenes @/minute.mp4",
        peer_name: "PySceneDetect",
        peer: "scenedetect -q -i @/minute.mp4 detect-adaptive",
    },
];

impl Race {
    pub fn run(&self) -> anyhow::Result<()> {
        let inputs = inputs::folder()?;
        let (peer_program, peer_arguments) = self.peer.split_once(' ').unwrap_or_default();
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            ours.push(seconds(&binary(), self.ours, &inputs).with_context(|| format!("{} failed", self.ours))?);
            theirs.extend(seconds(peer_program.as_ref(), peer_arguments, &inputs));
        }
        let Self { name, peer_name, .. } = self;
        let ours = median(ours);
        if theirs.is_empty() {
            println!("{name:12} {ours:6.2} s | {peer_name} does not run here");
        } else {
            let theirs = median(theirs);
            println!("{name:12} {ours:6.2} s | {peer_name:18} {theirs:6.2} s | ratio {:.2}", ours / theirs);
        }
        Ok(())
    }
}

/// How long a program runs, unless it prints that itself. `None` if it is absent or fails.
fn seconds(program: &Path, arguments: &str, inputs: &Path) -> Option<f64> {
    let scratch = Scratch::default();
    let mut command = scratch.command(program);
    command.args(arguments.split(' ').map(|word| word.replace('@', &inputs.to_string_lossy())));
    let began = Instant::now();
    let output = command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
    let seconds = began.elapsed().as_secs_f64();
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().parse().unwrap_or(seconds))
}
