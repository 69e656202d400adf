//! With `HYPERFRAMES_TRACE=FILE`, a line of JSON for each frame that is drawn. The benchmarks read it.

use std::fs::File;
use std::io::{LineWriter, Write};
use std::time::{Instant, SystemTime};

use super::panels::cameras::Cameras;
use crate::state::Session;

pub struct Trace {
    out: LineWriter<File>,
    began: Instant,
}

impl Trace {
    pub fn if_wanted() -> Option<Self> {
        let file = File::create(std::env::var_os("HYPERFRAMES_TRACE")?).ok()?;
        Some(Self { out: LineWriter::new(file), began: Instant::now() })
    }

    pub fn begin(&mut self) {
        self.began = Instant::now();
    }

    pub fn end(&mut self, session: &Session, cameras: &Cameras) {
        let line = serde_json::json!({
            "at_s": SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
            "build_ms": 1000.0 * self.began.elapsed().as_secs_f64(),
            "is_working": session.progress().is_some(),
            "streams": session.recording().streams().len(),
            "playhead_ns": session.playhead(),
            "wanted": cameras.frames().map(|frames| frames.wanted),
            "shown": cameras.frames().map(|frames| frames.shown),
            "proxies": cameras.proxies(),
            "skipped": cameras.pace().skipped,
        });
        writeln!(self.out, "{line}").ok();
    }
}
