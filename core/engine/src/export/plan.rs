//! What an export will write, worked out from the index alone.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use hyperframes_media::Track;
use hyperframes_media::write::{self, Cut, Mode, Wanted};
use hyperframes_model::{Delta, Span, StreamKind, Time};

use super::ExportError;
use crate::read::{Content, Source};
use crate::review::Clip;
use crate::{Recording, StreamRef};

/// Of a recording's name or a label, in a folder's name.
const MOST_NAME_BYTES: usize = 80;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub mode: Mode,
    /// The indices of the streams that are left out.
    pub excluded: BTreeSet<usize>,
    /// Whether an earlier export of the same name is replaced.
    pub overwrites: bool,
}

#[derive(Clone, Debug)]
pub struct StreamPlan {
    pub index: usize,
    pub frames: Range<usize>,
    /// How many of them are encoded, and into what. The others are copied.
    pub encoded: Option<(usize, &'static str)>,
    /// An estimate.
    pub bytes: usize,
}

#[derive(Clone, Debug)]
pub(super) struct FilePlan {
    /// Its source's path within the recording.
    pub name: PathBuf,
    /// In the order of its source.
    pub streams: Vec<StreamPlan>,
    /// The ways to write media, best first; none for a table.
    pub cuts: Vec<Cut>,
}

#[derive(Clone, Debug)]
pub struct SegmentPlan {
    /// As it was asked for.
    pub clip: Clip,
    /// Within the timeline, and in a copy widened to keyframes.
    pub span: Span,
    /// Of its folder.
    pub name: String,
    pub(super) files: Vec<FilePlan>,
}

impl FilePlan {
    /// Encoding costs many times what copying does.
    pub fn weight(&self) -> f64 {
        let weight = |each: &StreamPlan| {
            each.bytes as f64
                * (1.0 + 50.0 * each.encoded.map_or(0, |(count, _)| count) as f64 / each.frames.len() as f64)
        };
        1.0 + self.streams.iter().map(weight).sum::<f64>()
    }
}

impl SegmentPlan {
    pub fn streams(&self) -> impl Iterator<Item = &StreamPlan> {
        self.files.iter().flat_map(|file| &file.streams)
    }

    pub(super) fn weight(&self) -> f64 {
        self.files.iter().map(FilePlan::weight).sum()
    }
}

/// Letters and digits of any script, with a dash for whatever else was between them.
fn safe_name(text: &str) -> String {
    let words: Vec<_> = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("-");
    name[..name.floor_char_boundary(MOST_NAME_BYTES)].to_owned()
}

fn folder_name(recording: &Recording, clip: &Clip, span: Span) -> String {
    let seconds =
        |time: Time| format!("{:04}.{:03}", time.as_nanos() / 1_000_000_000, time.as_nanos() / 1_000_000 % 1000);
    let parts =
        [safe_name(recording.name()), format!("{}-{}", seconds(span.start), seconds(span.end)), safe_name(&clip.label)];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}

/// `name`, or the first of its variants that is not `taken`, even on a disk that ignores the letter case.
fn unused<T: AsRef<std::path::Path>>(taken: &mut HashSet<String>, variant: impl Fn(usize) -> T) -> T {
    let mut number = 0;
    while !taken.insert(variant(number).as_ref().to_string_lossy().to_lowercase()) {
        number += 1;
    }
    variant(number)
}

/// From the first video's last keyframe at or before the span, to its first at or after the span's end.
fn widened(video: StreamRef<'_>, span: Span) -> Span {
    let (stream, keyframes) = (video.stream, video.stream.timing().keyframes());
    if !stream.span().overlaps(span) {
        return span;
    }
    let before = |time| keyframes.partition_point(|&frame| stream.time_of(frame) < time);
    let start = before(span.start + Delta::NANOSECOND)
        .checked_sub(1)
        .map_or(stream.span().start, |index| stream.time_of(keyframes[index]));
    let end = keyframes.get(before(span.end)).map_or(stream.span().end, |&frame| stream.time_of(frame));
    span.hull(Span::new(start, end))
}

fn file_plan(
    recording: &Recording,
    name: PathBuf,
    streams: &[StreamRef<'_>],
    span: Span,
    mode: Mode,
) -> Option<FilePlan> {
    let present =
        streams.iter().map(|each| (each, each.stream.frames_in(span))).filter(|(_, frames)| !frames.is_empty());
    let (source, mut wanted, mut plans) = (streams.first()?.source, Vec::new(), Vec::new());
    for (each, frames) in present {
        let track = match each.content {
            Content::Video(track) => Some((Track::Video(track.clone()), Delta::ZERO)),
            Content::Audio(track) => Some((Track::Audio(track.clone()), recording.place_of(source).sound_shift)),
            Content::Table(_) => None,
        };
        wanted.extend(track.map(|(track, shift)| Wanted { track, frames: frames.clone(), shift }));
        let bytes = usize::try_from(source.fingerprint.bytes).unwrap_or(0) / each.stream.timing().len() * frames.len();
        plans.push(StreamPlan { index: each.index, frames, encoded: None, bytes });
    }
    let cuts = if wanted.is_empty() { Vec::new() } else { write::plans(&source.file.extension(), &wanted, mode) };
    for (plan, cut) in plans.iter_mut().zip(cuts.iter().take(1).flat_map(|best| &best.tracks)) {
        (plan.frames, plan.encoded, plan.bytes) = (cut.frames.clone(), cut.encoded(), cut.estimated_bytes());
    }
    (!plans.is_empty()).then_some(FilePlan { name, streams: plans, cuts })
}

/// It fails if any of `clips` is empty, reversed, outside the timeline or without a frame.
pub fn plan(recording: &Recording, clips: &[Clip], options: &Options) -> Result<Vec<SegmentPlan>, ExportError> {
    let included = || recording.streams().filter(|each| !options.excluded.contains(&each.index));
    let mut file_names = HashSet::from([super::manifest::NAME.to_owned()]);
    let describe = |source: &Source| {
        let mut streams: Vec<_> = included().filter(|each| std::ptr::eq(each.source, source)).collect();
        streams.sort_by_key(|each| recording.number_in_source(each.index));
        // Files of one name take on the folders above them, and failing that a numbered one.
        let name = |more: usize| {
            if more < 4 {
                source.file.within_recording(more)
            } else {
                PathBuf::from(more.to_string()).join(source.file.within_recording(0))
            }
        };
        (unused(&mut file_names, name), streams)
    };
    let sources: Vec<_> = recording.sources().iter().map(AsRef::as_ref).map(describe).collect();
    let (whole, mut names) = (recording.timeline().span(), HashSet::new());
    let mut segment = |clip: &Clip| {
        let refuse = |cause: String| {
            ExportError::Failed(format!(
                "{}: the span {}..{} {cause}",
                recording.name(),
                clip.span.start,
                clip.span.end
            ))
        };
        if clip.span.end <= clip.span.start {
            return Err(refuse("must end after its start".to_owned()));
        }
        if !clip.span.overlaps(whole) {
            return Err(refuse(format!("is outside the recording, which ends at {}", whole.end)));
        }
        let asked = Span::new(clip.span.start.max(whole.start), clip.span.end.min(whole.end));
        let video =
            included().find(|each| each.stream.kind() == StreamKind::Video).filter(|_| options.mode == Mode::Copy);
        let span = video.map_or(asked, |video| widened(video, asked));
        let files: Vec<_> = sources
            .iter()
            .filter_map(|(name, streams)| file_plan(recording, name.clone(), streams, span, options.mode))
            .collect();
        if files.is_empty() {
            return Err(refuse("holds no frame of the chosen streams".to_owned()));
        }
        let name = folder_name(recording, clip, asked);
        let name =
            unused(&mut names, |number| if number == 0 { name.clone() } else { format!("{name}_{}", number + 1) });
        Ok(SegmentPlan { clip: clip.clone(), span, name, files })
    };
    clips.iter().map(&mut segment).collect()
}
