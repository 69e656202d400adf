//! The sample recording travels inside the program, so that it can be offered wherever that is installed.

use std::io;
use std::path::Path;

use hyperframes_engine::atomic;

use super::Action;
use super::tasks::Outcome;

macro_rules! embedded {
    ($($name:literal),+) => {
        &[$(($name, include_bytes!(concat!("../../../sample-data/", $name)))),+]
    };
}

const FILES: &[(&str, &[u8])] = embedded!("front.mp4", "rear.mp4", "mic.mka", "imu.csv", "gps.csv", "events.csv");

pub(super) fn unpack() -> Outcome {
    let Some(folder) = hyperframes_engine::store::cache::folder("sample") else {
        return Outcome::failed("The sample cannot be unpacked: this account has no cache folder");
    };
    match write_to(&folder) {
        Ok(()) => Outcome::Done(Action::Open(vec![folder])),
        Err(error) => Outcome::failed(format!("{}: the sample cannot be unpacked: {error}", folder.display())),
    }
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
