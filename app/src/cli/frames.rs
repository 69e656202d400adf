//! `frames`: one JSON line for each hyperframe.

use std::io::Write;

use clap::{Args, ValueEnum};
use hyperframes_engine::analyze;
use hyperframes_model::assemble::{Counts, Cut, Hyperframe, SceneLimits, Status, Windows};
use hyperframes_model::{Delta, Stream, Time};
use serde::{Serialize, Serializer};

use super::input::{self, Inputs};
use super::scenes::SensitivityFlag;
use super::{JSON_VERSION, write_json};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Level {
    /// Equal windows, for machines
    Sample,
    /// Shots, for people
    Scene,
}

#[derive(Args)]
pub struct Flags {
    /// What the hyperframes follow
    #[arg(long, default_value = "sample")]
    level: Level,
    /// The length of a window
    #[arg(long, value_name = "D", default_value = "100ms")]
    window: Delta,
    /// Scene boundaries closer than this merge
    #[arg(long, value_name = "D", default_value = "500ms")]
    min_scene: Delta,
    /// Longer scenes are split, in a silence or a pause if there is one
    #[arg(long, value_name = "D", default_value = "30s")]
    max_scene: Delta,
    #[command(flatten)]
    sensitivity: SensitivityFlag,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    index: usize,
    start_ns: Time,
    end_ns: Time,
    cut: Cut,
    status: Status,
    streams: ById<'a>,
}

struct ById<'a>(&'a [Stream], &'a [Counts]);

#[derive(Serialize)]
struct StreamLine {
    expected: Option<usize>,
    actual: usize,
    late: usize,
    carried: usize,
    first_seq: Option<usize>,
    last_seq: Option<usize>,
    has_keyframe: bool,
}

impl Serialize for ById<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1).map(|(stream, counts)| {
            let Counts { expected, actual, late, carried, has_keyframe, .. } = *counts;
            let (first_seq, last_seq) = (counts.frames.clone().next(), counts.frames.clone().next_back());
            (stream.id(), StreamLine { expected, actual, late, carried, first_seq, last_seq, has_keyframe })
        }))
    }
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let recording = flags.inputs.open()?;
    let timeline = recording.timeline();
    let windows = match flags.level {
        Level::Sample => Windows::equal(flags.window, timeline.end())?,
        Level::Scene => {
            let boundaries = analyze::boundaries(&recording, &input::analyse(&recording), flags.sensitivity.value());
            let limits = SceneLimits { min: flags.min_scene, max: flags.max_scene };
            Windows::scenes(analyze::scene_marks(&boundaries), limits, timeline.end())?
        }
    };
    for window in windows.iter() {
        let Hyperframe { status, streams, .. } = timeline.hyperframe(window);
        let (index, start_ns, end_ns, cut) = (window.index, window.span.start, window.span.end, window.cut);
        let streams = ById(timeline.streams(), &streams);
        write_json(out, &Line { version: JSON_VERSION, index, start_ns, end_ns, cut, status, streams })?;
    }
    Ok(())
}
