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

/// The replay starts this late, so that the window is open when the first data comes.
const REPLAY_DELAY: Duration = Duration::from_secs(1);

/// It puts the files on one clock, and has some marks.
const PROJECT: &str = include_str!("../../../assets/sample.ron");

/// Gives the path of its project.
pub fn unpack() -> anyhow::Result<PathBuf> {
    let folder = cache::folder("sample").context("The sample cannot be unpacked: this account has no cache folder")?;
    write_project_to(&folder).with_context(|| format!("{}: the sample cannot be unpacked", folder.display()))
}

pub(super) fn open() -> Outcome {
    unpack().map_or_else(
        |error| Outcome::failed(format!("{error:#}")),
        |project| Outcome::Done(Action::Open(vec![project])),
    )
}

/// A project that is there stays, as the user may have saved work in it.
fn write_project_to(folder: &Path) -> io::Result<PathBuf> {
    write_to(folder)?;
    let project = folder.join("sample.ron");
    if !project.exists() {
        atomic::write_whole(&project, |out| out.write_all(PROJECT.as_bytes()))?;
    }
    Ok(project)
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
                file.write_all(&bytes[written..end])?;
                written = end;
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

#[cfg(test)]
mod tests {
    use hyperframes_engine::Job;
    use hyperframes_engine::document::check::Options;
    use hyperframes_engine::review::Snapshot;
    use hyperframes_model::FindingKind;

    #[test]
    fn the_sample_opens_synced_with_only_its_planted_gaps() {
        let folder = tempfile::tempdir().unwrap();
        let project = super::write_project_to(folder.path()).unwrap();
        let snapshot = Snapshot::open(Options::default().request(&[project]), &Job::default()).unwrap();
        let kinds: Vec<_> = snapshot.recording.findings().iter().map(|each| each.finding.kind).collect();
        assert_eq!(kinds, [FindingKind::Gap; 3]);
        let marks = snapshot.marks();
        assert_eq!((snapshot.recording.streams().len(), marks.clips.len(), marks.annotations.len()), (6, 1, 3));
    }
}
