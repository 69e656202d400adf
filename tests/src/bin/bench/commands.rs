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

const ARROW: &str = "python3 -c __import__('pyarrow.csv').csv.read_csv('@/imu.csv')";

pub const RACES: &[Race] = &[
    Race {
        name: "open-video",
        ours: "check @/hour.mp4",
        peer_name: "ffprobe, packets",
        peer: "ffprobe -show_entries packet=pts,flags -of csv @/hour.mp4",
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
        let name = self.name;
        let peer_name = self.peer_name;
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

/// `None` if the program is absent or fails.
fn seconds(program: &Path, arguments: &str, inputs: &Path) -> Option<f64> {
    let scratch = Scratch::default();
    let mut command = scratch.command(program);
    command.args(arguments.split(' ').map(|word| word.replace('@', &inputs.to_string_lossy())));
    let began = Instant::now();
    let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().ok()?;
    status.success().then(|| began.elapsed().as_secs_f64())
}
