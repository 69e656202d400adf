//! `segments`: a project's segments as CSV. Also the flags that name segments for other commands.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use hyperframes_engine::review::{Clip, Snapshot, list};
use hyperframes_model::{Delta, Span, Time};

use super::input::Inputs;
use super::progress;

pub fn span(text: &str) -> anyhow::Result<Span> {
    let (start, end) = text.split_once("..").context("write a span like 1.5s..1:02.5")?;
    Ok(Span::new(Time::ZERO + start.parse()?, Time::ZERO + end.parse()?))
}

#[derive(Args)]
pub struct SegmentFlags {
    /// A span of the timeline, in place of the project's segments
    #[arg(long, value_name = "A..B", value_parser = span, allow_hyphen_values = true)]
    range: Vec<Span>,
    /// A list of segments as CSV, in place of the project's
    #[arg(long, value_name = "FILE.csv")]
    segments: Option<PathBuf>,
    /// Every run of ok hyperframes with no fault and no rejection that is at least this long, in place of the project's segments
    #[arg(long, value_name = "D")]
    clean: Option<Delta>,
}

impl SegmentFlags {
    pub fn clips(&self, snapshot: &mut Snapshot) -> anyhow::Result<Vec<Clip>> {
        if self.range.is_empty() && self.segments.is_none() && self.clean.is_none() {
            return Ok(snapshot.clips());
        }
        let whole = snapshot.recording.timeline().span();
        let mut spans = self.range.clone();
        let listed = self.segments.as_deref().map(|path| list::read(path, whole)).transpose()?.unwrap_or_default();
        if let Some(shortest) = self.clean {
            let windowing = progress::showing("Cutting", |job| snapshot.windowing(job))?;
            progress::showing("Analysing", |job| snapshot.analyse(job));
            spans.extend(snapshot.clean_stretches(&windowing, &listed, shortest).into_iter().flatten());
        }
        Ok(spans.into_iter().map(|span| Clip { span, ..Clip::default() }).chain(listed).collect())
    }
}

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    segments: SegmentFlags,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let mut snapshot = flags.inputs.open()?;
    let clips = flags.segments.clips(&mut snapshot)?;
    let recording = &snapshot.recording;
    Ok(list::write(out, &clips, recording.findings(), |stream| recording.stream(stream).stream.id())?)
}
