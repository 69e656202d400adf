//! A reviewer's marks. Each is tied to a source's own time, so that it stays on its footage when clocks change.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_formats::SourceKey;
use hyperframes_model::{Delta, FindingKind, Span, Time};

use super::{AnchoredAnnotation, Decision};
use crate::analysis::signals::{self, Analysis};
use crate::analysis::tune::Landmarks;
use crate::recording::{Alignments, Recording, TimelineFinding};
use crate::schema::annotation::Tier;
use crate::schema::settings::Sensitivity;

/// Cameras see one cut some frames apart, and removing its boundary removes them all.
const SAME_BOUNDARY: Delta = Delta::millis(100);
/// A drifting clock's map is not exact to the nanosecond both ways.
const SAME_FINDING: Delta = Delta::nanos(1000);

/// A segment on the timeline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Clip {
    pub span: Span,
    pub decision: Decision,
    pub label: String,
    pub note: String,
}

/// A moment, counted from a source's first frame on its own clock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub source: SourceKey,
    pub at: Delta,
}

impl Anchor {
    /// `source` is one of the recording's.
    pub fn new(recording: &Recording, source: &SourceKey, time: Time) -> Self {
        let own = recording.places().get(source).map_or(time, |place| place.map().source_from_timeline(time));
        Self { source: Arc::clone(source), at: own.since_zero() }
    }

    pub fn time(&self, recording: &Recording) -> Time {
        let own = Time::ZERO + self.at;
        recording.places().get(&self.source).map_or(own, |place| place.map().timeline_from_source(own))
    }

    /// Where a mark lies that begins here and lasts for `length` on the source's clock.
    pub(super) fn span(&self, length: Delta, recording: &Recording) -> Span {
        Span::new(self.time(recording), self.later(length).time(recording))
    }

    fn later(&self, length: Delta) -> Self {
        Self { at: self.at + length, ..self.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    pub start: Anchor,
    /// On the same source's clock.
    pub length: Delta,
    pub decision: Decision,
    pub label: String,
    pub note: String,
}

impl Segment {
    pub fn new(recording: &Recording, source: &SourceKey, Clip { span, decision, label, note }: Clip) -> Self {
        let [start, end] = [span.start, span.end].map(|time| Anchor::new(recording, source, time));
        Self { length: (end.at - start.at).max(Delta::NANOSECOND), start, decision, label, note }
    }

    pub fn span(&self, recording: &Recording) -> Span {
        self.start.span(self.length, recording)
    }

    pub fn clip(&self, recording: &Recording) -> Clip {
        Clip { span: self.span(recording), decision: self.decision, label: self.label.clone(), note: self.note.clone() }
    }
}

/// Names a finding in a way that outlasts the timeline.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FindingKey {
    pub source: SourceKey,
    /// The stream's place among its source's; `None` for the whole file.
    pub stream: Option<usize>,
    pub kind: FindingKind,
    /// Tells it from others that are alike in all else.
    pub nth: usize,
    /// From the source's first frame.
    pub at: Delta,
}

impl FindingKey {
    fn of(recording: &Recording, TimelineFinding { finding, stream, file, nth }: &TimelineFinding) -> Option<Self> {
        let Some(each) = stream.map(|index| recording.stream(index)) else {
            let mut files = recording.files();
            // A finding about the whole recording goes with its first file.
            let own = files.clone().find(|own| own.path == *file).or_else(|| files.next())?;
            return Some(Self {
                source: Arc::clone(&own.identity),
                stream: None,
                kind: finding.kind,
                nth: *nth,
                at: Delta::ZERO,
            });
        };
        let at = finding
            .span
            .map_or(Delta::ZERO, |span| each.stream.source_from_timeline(span.start) - each.source.span().start);
        Some(Self {
            source: Arc::clone(&each.source.file.identity),
            stream: Some(each.number),
            kind: finding.kind,
            nth: *nth,
            at,
        })
    }
}

/// A clone shares its segments, so that a history of them is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Review {
    pub segments: Vec<Arc<Segment>>,
    pub markers: Vec<Anchor>,
    /// Scene boundaries that were found, and are false.
    pub removed_boundaries: Vec<Anchor>,
    /// Each with its note.
    pub accepted: BTreeMap<FindingKey, String>,
    pub tiers: Vec<Tier>,
    pub annotations: Vec<Arc<AnchoredAnnotation>>,
}

impl Review {
    fn accepted_key(&self, recording: &Recording, finding: &TimelineFinding) -> Option<&FindingKey> {
        if self.accepted.is_empty() {
            return None;
        }
        let key = FindingKey::of(recording, finding)?;
        let [from, to] = [key.at - SAME_FINDING, key.at + SAME_FINDING].map(|at| FindingKey { at, ..key.clone() });
        self.accepted.range(from..=to).next().map(|(key, _)| key)
    }

    /// The note with which a finding was accepted.
    pub fn acceptance(&self, recording: &Recording, finding: &TimelineFinding) -> Option<&str> {
        self.accepted_key(recording, finding).map(|key| self.accepted[key].as_str())
    }

    /// Without a note, it takes the acceptance back.
    pub fn accept(&mut self, recording: &Recording, finding: &TimelineFinding, note: Option<String>) {
        if let Some(key) = self.accepted_key(recording, finding).cloned() {
            self.accepted.remove(&key);
        }
        if let Some((key, note)) = FindingKey::of(recording, finding).zip(note) {
            self.accepted.insert(key, note);
        }
    }

    /// In order of time.
    pub fn clips(&self, recording: &Recording) -> Vec<Clip> {
        let mut clips: Vec<Clip> = self.segments.iter().map(|segment| segment.clip(recording)).collect();
        clips.sort_by_key(|clip| (clip.span.start, clip.span.end));
        clips
    }

    /// The boundaries that were found and not removed, and the markers.
    pub fn landmarks(&self, recording: &Recording, analyses: &[Arc<Analysis>], sensitivity: Sensitivity) -> Landmarks {
        let times = |anchors: &[Anchor]| {
            let mut times: Vec<Time> = anchors.iter().map(|anchor| anchor.time(recording)).collect();
            times.sort_unstable();
            times
        };
        let mut boundaries = signals::boundaries(recording, analyses, sensitivity);
        let removed = times(&self.removed_boundaries);
        boundaries.retain(|(_, boundary)| {
            let next = removed.get(removed.partition_point(|&time| time < boundary.at - SAME_BOUNDARY));
            next.is_none_or(|&time| time > boundary.at + SAME_BOUNDARY)
        });
        Landmarks { boundaries, markers: times(&self.markers) }
    }

    /// Gives segments and annotations the start and the length that `moved` has for them. Points stay points.
    fn move_spans(&mut self, moved: impl Fn(&Anchor, Delta) -> Option<(Anchor, Delta)>) {
        let changed = |start: &Anchor, length: Delta| {
            let (new_start, new_length) = moved(start, length)?;
            let new_length = if length == Delta::ZERO { length } else { new_length.max(Delta::NANOSECOND) };
            (new_start != *start || new_length != length).then_some((new_start, new_length))
        };
        for segment in &mut self.segments {
            if let Some((start, length)) = changed(&segment.start, segment.length) {
                *segment = Arc::new(Segment { start, length, ..Segment::clone(segment) });
            }
        }
        for annotation in &mut self.annotations {
            if let Some((start, length)) = changed(&annotation.start, annotation.length) {
                *annotation = Arc::new(AnchoredAnnotation { start, length, tag: annotation.tag.clone() });
            }
        }
    }

    /// Keeps each mark on its footage where its source has other pauses in `after`.
    pub fn follow_pauses(&mut self, before: &Alignments, after: &Alignments) {
        let moved = |source: &SourceKey, at: Delta| match before.get(source).zip(after.get(source)) {
            Some((old, new)) if old.pauses != new.pauses => {
                new.pauses.source_from_file(old.pauses.file_from_source(Time::ZERO + at)).since_zero()
            }
            _ => at,
        };
        self.move_spans(|start, length| {
            let first = moved(&start.source, start.at);
            let last = moved(&start.source, start.at + length - Delta::NANOSECOND);
            Some((Anchor { at: first, ..start.clone() }, last + Delta::NANOSECOND - first))
        });
        for anchor in self.markers.iter_mut().chain(&mut self.removed_boundaries) {
            anchor.at = moved(&anchor.source, anchor.at);
        }
        let rekeyed = |(key, note): (FindingKey, String)| (FindingKey { at: moved(&key.source, key.at), ..key }, note);
        self.accepted = std::mem::take(&mut self.accepted).into_iter().map(rekeyed).collect();
    }

    /// Ties the marks of sources that `after` has lost to the one that they have joined, or else to one that it has kept.
    pub fn carry_over(&mut self, before: &Recording, after: &Recording) {
        let whole_of = |part: &SourceKey| {
            let mut sources = after.sources().iter();
            sources.find_map(|whole| {
                Some((&whole.file.identity, whole.later_starts.iter().find(|(key, _)| key == part)?.1))
            })
        };
        let kept =
            after.streams().map(|each| &each.source.file.identity).find(|key| before.places().contains_key(*key));
        let moved = |anchor: &Anchor| match whole_of(&anchor.source) {
            _ if after.places().contains_key(&anchor.source) => None,
            Some((whole, start)) => Some(Anchor { source: Arc::clone(whole), at: start + anchor.at }),
            None => Some(Anchor::new(before, kept?, anchor.time(before))),
        };
        self.move_spans(|start, length| {
            let (start, end) = moved(start).zip(moved(&start.later(length)))?;
            let length = end.at - start.at;
            Some((start, length))
        });
        for anchor in self.markers.iter_mut().chain(&mut self.removed_boundaries) {
            if let Some(new) = moved(anchor) {
                *anchor = new;
            }
        }
        let rekeyed = |(key, note): (FindingKey, String)| {
            let whole = before.sources().iter().find(|source| source.file.identity == key.source);
            let part = whole.and_then(|whole| whole.later_starts.iter().rfind(|(_, start)| *start <= key.at));
            let (source, at) = match (whole_of(&key.source), part) {
                _ if key.stream.is_none() => return (key, note),
                (Some((whole, start)), _) => (whole, key.at + start),
                (_, Some((part, start))) if after.places().contains_key(part) => (part, key.at - *start),
                _ => return (key, note),
            };
            (FindingKey { source: Arc::clone(source), at, ..key }, note)
        };
        self.accepted = std::mem::take(&mut self.accepted).into_iter().map(rekeyed).collect();
    }
}
