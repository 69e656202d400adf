//! A file as another program sees it: with a time that counts from its own start.

use std::path::{Path, PathBuf};

use hyperframes_media::TimecodeRate;
use hyperframes_model::{Delta, Span, Stream, StreamKind, Time};
use url::Url;

use crate::recording::{Recording, StreamRef};

/// The frame rate of a source that has no pictures, or no steady rate.
pub(super) const DEFAULT_RATE_HZ: f64 = 25.0;

#[derive(Clone)]
pub(super) struct Reel<'a> {
    pub path: PathBuf,
    stream: &'a Stream,
    /// On its source's clock.
    start: Time,
    pub length: Delta,
    /// The timecode of its start, and how that is counted.
    pub timecode: Delta,
    pub rate: Option<TimecodeRate>,
}

impl<'a> Reel<'a> {
    /// One for each file of the stream's source, which a camera may have split.
    pub fn all_of(each: StreamRef<'a>) -> Vec<Self> {
        let (source, whole) = (each.source, each.source.span());
        let stamp = source.stamps.iter().find(|stamp| stamp.timecode.is_some());
        let own_rate = each.stream.timing().rate_hz().filter(|_| each.stream.kind() == StreamKind::Video);
        let rate = stamp.and_then(|stamp| stamp.timecode).or_else(|| TimecodeRate::of_hz(own_rate?));
        let later = source.later_starts.iter().map(|(file, after)| (&**file, *after));
        let parts: Vec<(&Path, Delta)> = [(&*source.file.path, Delta::ZERO)].into_iter().chain(later).collect();
        let ends = parts.iter().skip(1).map(|&(_, after)| after).chain([whole.length()]);
        let reel = |(&(path, after), end): (&(&Path, Delta), Delta)| Self {
            path: std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
            stream: each.stream,
            start: whole.start + after,
            length: end - after,
            timecode: stamp.map_or(Delta::ZERO, |stamp| stamp.time.since_zero() + after),
            rate,
        };
        parts.iter().zip(ends).map(reel).collect()
    }

    /// The first stream of each source.
    pub fn sources(recording: &'a Recording) -> impl Iterator<Item = StreamRef<'a>> {
        let mut seen = std::collections::HashSet::new();
        recording.streams().filter(move |each| seen.insert(each.source.file.identity.clone()))
    }

    /// Those of the stream at `lead`, or else of the first source that has begun by `first`. No format has a time before zero.
    pub fn leading(recording: &'a Recording, lead: Option<usize>, first: Time) -> Result<Vec<Self>, String> {
        let first = first.max(recording.timeline().span().start);
        let candidates: Vec<_> =
            lead.map_or_else(|| Self::sources(recording).collect(), |index| vec![recording.stream(index)]);
        let begun =
            candidates.iter().map(|&each| Self::all_of(each)).find(|reels| reels[0].own(first) > -Delta::millis(1));
        let name = candidates.first().map_or("", |each| each.stream.id());
        begun.ok_or_else(|| format!("{name} has not begun at the first mark, at {first}, so its time cannot tell that"))
    }

    /// The one that another program names by this path or URL. It may have moved, or been converted to another format.
    pub fn named(recording: &'a Recording, location: &str) -> Result<Self, String> {
        let as_url = Url::parse(location).ok().filter(|url| url.scheme() == "file");
        // The URL may be of another system, whose paths are none here.
        let decoded =
            as_url.map(|url| percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().into_owned());
        let path = PathBuf::from(decoded.as_deref().unwrap_or(location).replace('\\', "/"));
        let likeness = |own: &Self| {
            let folders = own.path.iter().rev().zip(path.iter().rev()).skip(1).take_while(|(a, b)| a == b).count();
            let stems = own.path.file_stem().zip(path.file_stem());
            stems
                .filter(|(a, b)| a.eq_ignore_ascii_case(b))
                .map(|_| (own.path.file_name() == path.file_name(), folders, own.stream.kind() <= StreamKind::Audio))
        };
        let mut all: Vec<Self> =
            Self::sources(recording).flat_map(Self::all_of).filter(|own| likeness(own).is_some()).collect();
        all.sort_by_key(likeness);
        let name = path.file_name().unwrap_or_default().display();
        match &all[..] {
            [] => Err(format!("it is about {name}, which is no file of {}", recording.name())),
            [.., second, best] if likeness(second) == likeness(best) => Err(format!("several files may be its {name}")),
            [.., best] => Ok(best.clone()),
        }
    }

    /// How far a time of the timeline is from the start of this file.
    pub fn own(&self, time: Time) -> Delta {
        self.stream.source_from_timeline(time) - self.start
    }

    pub fn on_timeline(&self, own: Delta) -> Time {
        self.stream.timeline_from_source(self.start + own)
    }

    /// The same for a time that another program has rounded, which means the picture that begins within a millisecond.
    fn snapped(&self, own: Delta) -> Time {
        let (time, stream) = (self.on_timeline(own), self.stream);
        if stream.kind() != StreamKind::Video {
            return time;
        }
        let next = stream.count_before(time);
        let frames = [next.saturating_sub(1), next].map(|frame| stream.time_of(frame));
        let nearest = frames.into_iter().chain([stream.span().end]).min_by_key(|&edge| (edge - time).abs());
        nearest.filter(|&edge| (edge - time).abs() < Delta::millis(1)).unwrap_or(time)
    }

    /// A span between two such times. One that is shorter than that rounding does not become a point.
    pub fn snapped_span(&self, start: Delta, end: Delta) -> Span {
        let span = Span::new(self.snapped(start), self.snapped(end));
        if start < end && span.end <= span.start { Span::new(span.start, span.start + (end - start)) } else { span }
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().display().to_string()
    }

    pub fn url(&self) -> String {
        Url::from_file_path(&self.path).map(String::from).unwrap_or_default()
    }
}

/// The part of `span` in each of one source's reels. With `keeps_all`, the first and the last reach beyond their files.
pub(super) fn pieces<'a, 'b>(
    reels: &'a [Reel<'b>],
    span: Span,
    keeps_all: bool,
) -> impl Iterator<Item = (&'a Reel<'b>, Span)> {
    reels.iter().enumerate().filter_map(move |(place, reel)| {
        let start = if keeps_all && place == 0 { span.start } else { span.start.max(reel.on_timeline(Delta::ZERO)) };
        let end =
            if keeps_all && place + 1 == reels.len() { span.end } else { span.end.min(reel.on_timeline(reel.length)) };
        (start < end).then_some((reel, Span::new(start, end)))
    })
}
