//! The sample recording travels inside the program, so that it can be offered wherever that is installed.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Context;
use hyperframes_engine::atomic;
use hyperframes_engine::store::cache;
use hyperframes_model::{Delta, Time};

use super::Action;
use super::tasks::Outcome;

macro_rules! embedded {
    ($($name:literal),+) => {
        &[$(($name, include_bytes!(concat!("../../../sample-data/", $name)))),+]
    };
}

const FILES: &[(&str, &[u8])] = embedded!("front.mp4", "rear.mp4", "mic.mka", "imu.csv", "gps.csv", "events.csv");

/// The window is open by then.
const REPLAY_DELAY: Duration = Duration::from_secs(1);

pub(super) fn unpack() -> Outcome {
    let Some(folder) = cache::folder("sample") else {
        return Outcome::failed("The sample cannot be unpacked: this account has no cache folder");
    };
    match write_to(&folder) {
        Ok(()) => Outcome::Done(Action::Open(vec![folder])),
        Err(error) => Outcome::failed(format!("{}: the sample cannot be unpacked: {error}", folder.display())),
    }
}

/// Writes the sample into a new folder at the pace of its recording, as a rig would. Gives that folder.
pub fn replay() -> anyhow::Result<PathBuf> {
    let whole = cache::folder("sample").context("this account has no cache folder")?;
    write_to(&whole)?;
    let rig = whole.with_file_name("sample-replay");
    if rig.exists() {
        std::fs::remove_dir_all(&rig)?;
    }
    std::fs::create_dir(&rig)?;
    for &(name, bytes) in FILES {
        let growth = if Path::new(name).extension() == Some("csv".as_ref()) {
            growth_of_table(bytes)
        } else {
            hyperframes_engine::growth(&whole.join(name))?
        };
        let (mut file, began) = (File::create(rig.join(name))?, Instant::now() + REPLAY_DELAY);
        std::thread::spawn(move || {
            let mut written = 0;
            for (time, end) in growth {
                let due = began + Duration::from_secs_f64(time.since_zero().as_seconds_f64().max(0.0));
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
                let end = usize::try_from(end).unwrap_or(usize::MAX).clamp(written, bytes.len());
                file.write_all(&bytes[std::mem::replace(&mut written, end)..end])?;
            }
            file.write_all(&bytes[written..])
        });
    }
    Ok(rig)
}

/// The sample's tables begin each row with its seconds.
fn growth_of_table(bytes: &[u8]) -> Vec<(Time, u64)> {
    let mut end = 0;
    let of_line = |line: &str| {
        end += line.len() as u64;
        let since_zero: Delta = format!("{}s", line.split(',').next()?).parse().ok()?;
        Some((Time::ZERO + since_zero, end))
    };
    String::from_utf8_lossy(bytes).split_inclusive('\n').filter_map(of_line).collect()
}

/// Files that are already right stay, and so does their cached analysis.
fn write_to(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for &(name, bytes) in FILES {
        let path = folder.join(name);
        if !std::fs::read(&path).is_ok_and(|present| present == bytes) {
            atomic::write_whole(&path, |out| out.write_all(bytes))?;
        }
    }
    Ok(())
}
