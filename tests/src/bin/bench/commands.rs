//! Whole commands against their peers, in turn, each time with an empty cache.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

use anyhow::Context;
use hyperframes_tests::product::{Scratch, binary};

use crate::{ROUNDS, median};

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
        name: "scenes",
        ours: "scenes @/minute.mp4",
        peer_name: "PySceneDetect",
        peer: "scenedetect -q -i @/minute.mp4 detect-adaptive",
    },
];

impl Race {
    pub fn run(&self) -> anyhow::Result<()> {
        let inputs = inputs()?;
        let (peer_program, peer_arguments) = self.peer.split_once(' ').unwrap_or_default();
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            ours.push(seconds(&binary(), self.ours, &inputs).with_context(|| format!("{} failed", self.ours))?);
            theirs.extend(seconds(peer_program.as_ref(), peer_arguments, &inputs));
        }
        let (name, peer_name, ours) = (self.name, self.peer_name, median(ours));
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

/// Made once, beside the program: 1080p30 H.264 at 4 Mbit/s with AAC, and an hour of six channels at 1 kHz.
fn inputs() -> anyhow::Result<PathBuf> {
    let folder = binary().with_file_name("bench-inputs");
    if folder.exists() {
        return Ok(folder);
    }
    println!("Making 2.2 GB of inputs in {}", folder.display());
    let scratch = Scratch::default();
    scratch.ffmpeg(
        "-f lavfi -i testsrc2=s=1920x1080:r=30:d=10,noise=c0s=9:c0f=t -c:v libx264 -preset veryfast -b:v 4M -g 60 take.mp4",
    );
    let draft = tempfile::tempdir_in(folder.with_file_name(""))?;
    for (name, takes) in [("minute.mp4", 6), ("hour.mp4", 360)] {
        let (loops, length) = (takes - 1, 10 * takes);
        let sound = format!("-f lavfi -i sine=r=48000:d={length} -aac_coder fast");
        scratch.ffmpeg(&format!("-stream_loop {loops} -i take.mp4 {sound} -c:v copy {name}"));
        std::fs::copy(scratch.path(name), draft.path().join(name))?;
    }
    let (mut log, mut rng) = (BufWriter::new(File::create(draft.path().join("imu.csv"))?), fastrand::Rng::with_seed(1));
    writeln!(log, "timestamp_ns,gx,gy,gz,ax,ay,az")?;
    for row in 0..3_600_000_u64 {
        write!(log, "{}", 1_766_000_000_000_000_000 + row * 1_000_000 + rng.u64(..50_000))?;
        (0..6).try_for_each(|_| write!(log, ",{:.6}", 4.0 * rng.f64() - 2.0))?;
        writeln!(log)?;
    }
    log.flush()?;
    std::fs::rename(draft.keep(), &folder)?;
    Ok(folder)
}
