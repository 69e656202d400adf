//! Version 1 of a hyperframe as JSON: the line that `frames` prints, and that `publish` adds to.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_model::Time;
use hyperframes_model::assemble::{self, ClosedBy, Counts, Cut, Hyperframe, Status};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::analysis::tune::live::LiveHyperframe;
use crate::analysis::tune::{Figures, StreamGroup, Windowing};
use crate::recording::Recording;
use crate::review::Review;

const VERSION: u32 = 1;

/// A recording and its hyperframes: what lines, training sets and entries are all made from.
#[derive(Clone)]
pub struct Assembled {
    pub recording: Arc<Recording>,
    pub review: Review,
    pub windowing: Arc<Windowing>,
    /// The findings of the analysis, as far as a training set needs them.
    pub signal_faults: Arc<[crate::recording::TimelineFinding]>,
}

/// One hyperframe.
#[derive(Serialize, JsonSchema)]
#[serde(bound(serialize = "Extra: Serialize"))]
#[schemars(rename = "Hyperframe", bound = "Extra: JsonSchema")]
pub struct Line<'a, Extra = Nothing> {
    version: u32,
    pub(crate) index: usize,
    /// The file whose batch it is, or in a published entry the recording.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<String>,
    start_ns: Time,
    end_ns: Time,
    cut: Cut,
    status: Status,
    #[serde(flatten)]
    closure: Option<Closure<'a>>,
    #[serde(serialize_with = "by_id")]
    #[schemars(with = "BTreeMap<String, StreamLine<Extra>>")]
    streams: Vec<(&'a str, StreamLine<Extra>)>,
}

#[derive(Serialize, JsonSchema)]
pub struct Nothing {}

/// Only with a watermark.
#[derive(Serialize, JsonSchema)]
struct Closure<'a> {
    /// `recorded`, or `simulated` if any stream's are.
    arrivals: &'static str,
    closed_ns: Time,
    closed_by: ClosedBy,
    held_by: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Stream")]
struct StreamLine<Extra> {
    /// `null` for an irregular stream.
    expected: Option<usize>,
    /// Its frames that came in time.
    actual: usize,
    missing: usize,
    late: usize,
    /// Late frames of earlier hyperframes that were placed here.
    carried: usize,
    evicted: usize,
    first_seq: Option<usize>,
    last_seq: Option<usize>,
    has_keyframe: bool,
    #[serde(flatten)]
    extra: Extra,
}

fn by_id<S: Serializer, T: Serialize>(streams: &[(&str, T)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(streams.iter().map(|(id, stream)| (id, stream)))
}

impl<'a, Extra> Line<'a, Extra> {
    /// `ids` and `extras` have one for each stream. A closure comes with the word for the arrivals.
    fn new(
        ids: &[&'a str],
        hyperframe: &Hyperframe,
        closure: Option<(assemble::Closure, &'static str)>,
        source: Option<String>,
        extras: impl Iterator<Item = Extra>,
    ) -> Self {
        let stream = |(counts, extra): (&Counts, Extra)| {
            let Counts { expected, actual, missing, late, carried, evicted, has_keyframe, .. } = *counts;
            let (first_seq, last_seq) = (counts.frames.clone().next(), counts.frames.clone().next_back());
            StreamLine { expected, actual, missing, late, carried, evicted, first_seq, last_seq, has_keyframe, extra }
        };
        let window = hyperframe.window;
        Self {
            version: VERSION,
            index: window.index,
            source,
            start_ns: window.span.start,
            end_ns: window.span.end,
            cut: window.cut,
            status: hyperframe.status,
            closure: closure.map(|(closure, arrivals)| Closure {
                arrivals,
                closed_ns: closure.at,
                closed_by: closure.by,
                held_by: closure.held_by.map(|stream| ids[stream]),
            }),
            streams: ids.iter().copied().zip(hyperframe.streams.iter().zip(extras).map(stream)).collect(),
        }
    }

    pub(crate) fn of_live_with(live: &'a LiveHyperframe, extras: impl Iterator<Item = Extra>) -> Self {
        let ids: Vec<&str> = live.streams.iter().map(String::as_str).collect();
        Self::new(
            &ids,
            &live.hyperframe,
            live.closure.map(|closure| (closure, "recorded")),
            live.source.clone(),
            extras,
        )
    }
}

impl<'a> Line<'a> {
    pub fn of_live(live: &'a LiveHyperframe) -> Self {
        Self::of_live_with(live, std::iter::repeat_with(|| Nothing {}))
    }
}

impl Assembled {
    /// The file whose streams are `part`, if each source is batched by itself.
    pub(crate) fn source_of(&self, part: &StreamGroup) -> Option<&hyperframes_formats::Source> {
        let settings = &self.windowing.settings;
        part.streams.first().filter(|_| settings.is_per_source()).map(|&first| self.recording.stream(first).source)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.windowing
            .hyperframes()
            .map(|(part, hyperframe)| self.line(part, &hyperframe, std::iter::repeat_with(|| Nothing {})))
    }

    /// `extras` has one for each stream.
    pub(crate) fn line<'a, Extra>(
        &self,
        part: &'a StreamGroup,
        hyperframe: &Hyperframe,
        extras: impl Iterator<Item = Extra>,
    ) -> Line<'a, Extra> {
        let ids: Vec<&str> = part.timeline.streams().iter().map(hyperframes_model::Stream::id).collect();
        let arrivals = self.windowing.figures.as_ref().map_or("recorded", Figures::arrivals_word);
        let closure = part.replay().and_then(|replay| Some((replay.closure(hyperframe.window.index)?, arrivals)));
        let source = self.source_of(part).map(|source| source.file.path.to_string_lossy().into_owned());
        Line::new(&ids, hyperframe, closure, source, extras)
    }
}
