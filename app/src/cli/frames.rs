//! `frames`: one JSON line for each hyperframe.

use std::borrow::Cow;
use std::io::Write;

use clap::Args;
use hyperframes_model::assemble::{ClosedBy, Counts, Cut, Hyperframe, Status};
use hyperframes_model::{Stream, Time};
use serde::{Serialize, Serializer};

use super::input::{self, Inputs};
use super::settings::SettingFlags;
use super::{JSON_VERSION, write_json};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    settings: SettingFlags<false>,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Cow<'a, str>>,
    start_ns: Time,
    end_ns: Time,
    cut: Cut,
    status: Status,
    #[serde(flatten)]
    closure: Option<ClosureFields<'a>>,
    streams: ById<'a>,
}

#[derive(Serialize)]
struct ClosureFields<'a> {
    arrivals: &'static str,
    closed_ns: Time,
    closed_by: ClosedBy,
    held_by: Option<&'a str>,
}

struct ById<'a>(&'a [Stream], &'a [Counts]);

#[derive(Serialize)]
struct StreamLine {
    expected: Option<usize>,
    actual: usize,
    missing: usize,
    late: usize,
    carried: usize,
    evicted: usize,
    first_seq: Option<usize>,
    last_seq: Option<usize>,
    has_keyframe: bool,
}

impl Serialize for ById<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1).map(|(stream, counts)| {
            let Counts { expected, actual, missing, late, carried, evicted, has_keyframe, .. } = *counts;
            let (first_seq, last_seq) = (counts.frames.clone().next(), counts.frames.clone().next_back());
            (
                stream.id(),
                StreamLine { expected, actual, missing, late, carried, evicted, first_seq, last_seq, has_keyframe },
            )
        }))
    }
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let (recording, project) = &flags.inputs.open()?;
    let settings = &flags.settings.over(project.settings.clone())?;
    let trial = input::trial(recording, &project.review, settings)?;
    let arrivals = trial.figures.as_ref().map_or("", wording::arrivals_word);
    for (part, Hyperframe { window, status, streams, .. }) in trial.hyperframes() {
        let closure = part.replay().and_then(|replay| replay.closure(window.index)).map(|closure| ClosureFields {
            arrivals,
            closed_ns: closure.at,
            closed_by: closure.by,
            held_by: closure.held_by.map(|stream| part.timeline.streams()[stream].id()),
        });
        let source = (settings.per_source && settings.level == hyperframes_engine::settings::Level::Sample)
            .then(|| recording.stream(part.streams[0]).source.file.path.to_string_lossy());
        let (index, start_ns, end_ns, cut) = (window.index, window.span.start, window.span.end, window.cut);
        let streams = ById(part.timeline.streams(), &streams);
        write_json(
            out,
            &Line { version: JSON_VERSION, index, source, start_ns, end_ns, cut, status, closure, streams },
        )?;
    }
    Ok(())
}
