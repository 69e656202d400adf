//! What some settings make of a recording.

use std::ops::Range;
use std::sync::Arc;

use hyperframes_model::Span;
use hyperframes_model::assemble::{Counts, Hyperframe, Load, Timeline, Window, Windows};
use hyperframes_model::tune::{Latencies, Origin, Percentiles, Replay, StreamFigures, Traffic};

use crate::schema::settings::Settings;

/// Streams that are cut together, and their hyperframes.
#[derive(Debug, Default)]
pub struct StreamGroup {
    /// The recording's index of each stream of `timeline`.
    pub streams: Vec<usize>,
    pub timeline: Timeline,
    pub windows: Windows,
    /// With a watermark: what arrived, and what became of it.
    pub live: Option<(Arc<Traffic>, Replay)>,
}

impl StreamGroup {
    pub fn replay(&self) -> Option<&Replay> {
        self.live.as_ref().map(|(_, replay)| replay)
    }

    pub fn hyperframe(&self, window: Window) -> Hyperframe {
        self.replay()
            .map_or_else(|| self.timeline.hyperframe(window), |replay| replay.hyperframe(&self.timeline, window))
    }

    /// The runs of frames that a hyperframe holds of its own, of one of this part's streams.
    pub fn present(&self, stream: usize, window: Window) -> Vec<Range<usize>> {
        let frames = self.timeline.streams()[stream].frames_in(window.span);
        match self.replay() {
            Some(replay) => replay.present(stream, window.index, frames),
            None => Some(frames).into_iter().filter(|frames| !frames.is_empty()).collect(),
        }
    }

    /// Each stream's share of the windows from `first` to `last`.
    pub fn counts(&self, first: Window, last: Window) -> Vec<Counts> {
        match self.replay() {
            Some(replay) => replay.counts(&self.timeline, first, last).collect(),
            None => self.timeline.counts(first.span.hull(last.span)).collect(),
        }
    }
}

#[derive(Debug)]
pub struct Windowing {
    pub settings: Settings,
    /// One, unless each source is batched by itself.
    pub parts: Vec<StreamGroup>,
    /// `None` without a watermark.
    pub figures: Option<Figures>,
}

impl Windowing {
    /// One without hyperframes.
    pub fn empty(settings: Settings) -> Self {
        Self { settings, parts: vec![StreamGroup::default()], figures: None }
    }

    /// The part that holds a stream, or else the first.
    pub fn part_of(&self, stream: usize) -> &StreamGroup {
        self.parts.iter().find(|part| part.streams.contains(&stream)).unwrap_or(&self.parts[0])
    }

    /// The hyperframes of all parts, in order of their starts.
    pub fn hyperframes(&self) -> impl Iterator<Item = (&StreamGroup, Hyperframe)> {
        let start_of = |part: usize, index| {
            Some(std::cmp::Reverse((self.parts[part].windows.get(index)?.span.start, part, index)))
        };
        let mut next: std::collections::BinaryHeap<_> =
            (0..self.parts.len()).filter_map(|part| start_of(part, 0)).collect();
        std::iter::from_fn(move || {
            let (_, part, index) = next.pop()?.0;
            next.extend(start_of(part, index + 1));
            let part = &self.parts[part];
            Some((part, part.hyperframe(part.windows.get(index)?)))
        })
    }
}

/// What became of one stream in a replay.
#[derive(Debug)]
pub struct StreamResult {
    pub origin: Origin,
    pub figures: StreamFigures,
    pub latency: Option<Percentiles>,
}

/// A replay's results over all parts.
#[derive(Debug)]
pub struct Figures {
    /// What was replayed.
    pub span: Span,
    /// In the order of the recording.
    pub streams: Vec<StreamResult>,
    pub latency: Option<Percentiles>,
    pub hyperframes: usize,
    pub anomalous: usize,
    /// The sum of the parts' peaks, as each has a buffer of its own.
    pub peak: Load,
}

impl Figures {
    pub(super) fn new(parts: &[StreamGroup], span: Span) -> Self {
        let mut streams = Vec::new();
        let mut latencies = Latencies::default();
        let mut all =
            Self { span, streams: Vec::new(), latency: None, hyperframes: 0, anomalous: 0, peak: Load::default() };
        for part in parts {
            let Some((traffic, replay)) = &part.live else { continue };
            for ((&index, arrivals), figures) in part.streams.iter().zip(traffic.streams()).zip(replay.figures()) {
                latencies.merge(&figures.latencies);
                let latency = figures.latencies.percentiles();
                streams.push((index, StreamResult { origin: arrivals.origin(), figures: figures.clone(), latency }));
            }
            all.hyperframes += replay.hyperframes();
            all.anomalous += replay.anomalous(&part.timeline, &part.windows);
            all.peak.frames += replay.peak().frames;
            all.peak.bytes = all.peak.bytes.saturating_add(replay.peak().bytes);
        }
        streams.sort_by_key(|&(index, _)| index);
        Self {
            streams: streams.into_iter().map(|(_, result)| result).collect(),
            latency: latencies.percentiles(),
            ..all
        }
    }

    pub fn total(&self, of: impl Fn(&StreamFigures) -> usize) -> usize {
        self.streams.iter().map(|stream| of(&stream.figures)).sum()
    }

    /// Figures that rest on any simulation are called simulated.
    pub fn arrivals_word(&self) -> &'static str {
        if self.count_from(Origin::Simulated) > 0 { "simulated" } else { "recorded" }
    }

    pub fn count_from(&self, origin: Origin) -> usize {
        self.streams.iter().filter(|stream| stream.origin == origin).count()
    }
}
