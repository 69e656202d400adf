//! What an export will write, worked out from the index alone.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use hyperframes_media::write::{self, Cut, Mode, Wanted};
use hyperframes_model::{Delta, Span, StreamKind, Time};

use super::ExportError;
use crate::read::{Content, Source, Store};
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
    /// The ways to write a media file, best first; none for any other.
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
    let stream = video.stream;
    if !stream.span().overlaps(span) {
        return span;
    }
    let start = stream.keyframe_before(span.start + Delta::NANOSECOND).unwrap_or(stream.span().start);
    let end = stream.keyframe_from(span.end).unwrap_or(stream.span().end);
    span.hull(Span::new(start, end))
}

/// Messages are copied as they are: a sound's in whole blocks, and a video's from their keyframe.
fn whole_messages(content: &Content, frames: Range<usize>) -> Range<usize> {
    match content {
        Content::Video(track) => track.timing.keyframe_of(frames.start).unwrap_or(frames.start)..frames.end,
        Content::Audio(track) => {
            track.samples_of(track.packet_of(frames.start)).0.start
                ..track.samples_of(track.packet_of(frames.end - 1)).0.end
        }
        Content::Table(_) => frames,
    }
}

/// The file that a stream goes into, given the path of its source. Streams with the same one share it.
fn file_name(each: StreamRef<'_>, source: &Path) -> PathBuf {
    let own = &each.source.streams[each.number];
    let file = each.content.track().and_then(|track| track.file().map(Path::to_owned));
    let extension = match (each.store(), &file) {
        (Store::Rows(_) | Store::Messages(_), _) => return source.to_owned(),
        (_, Some(_)) if own.name.is_none() => return source.to_owned(),
        (_, Some(file)) => file.extension().unwrap_or_default(),
        _ if each.stream.kind() == StreamKind::Event => "jsonl".as_ref(),
        _ => "csv".as_ref(),
    };
    // So named, it has the same id when the export is opened.
    let is_plain = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    let name = |name: &String| {
        name.replace(|letter| !is_plain(letter), "-")
            .trim_start_matches('.')
            .chars()
            .take(MOST_NAME_BYTES / 2)
            .collect::<String>()
    };
    let twins = each.source.streams[..each.number]
        .iter()
        .filter(|other| other.name.as_ref().map(name) == own.name.as_ref().map(name))
        .count();
    let number = if twins == 0 { String::new() } else { (twins + 1).to_string() };
    own.name
        .as_ref()
        .map_or(source.with_extension(""), |own| source.with_extension("").join(name(own) + &number))
        .with_added_extension(extension)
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
        let frames =
            if matches!(each.store(), Store::Messages(_)) { whole_messages(each.content, frames) } else { frames };
        let shift =
            if each.stream.kind() == StreamKind::Audio { recording.place_of(source).sound_shift } else { Delta::ZERO };
        wanted.extend(each.content.track().filter(|track| track.file().is_some()).map(|track| Wanted {
            track,
            frames: frames.clone(),
            shift,
        }));
        let frame_bytes = match each.store() {
            Store::Rows(_) => usize::try_from(source.fingerprint.bytes).unwrap_or(0) / each.stream.timing().len(),
            _ => each.content.frame_bytes(),
        };
        plans.push(StreamPlan { index: each.index, bytes: frame_bytes * frames.len(), frames, encoded: None });
    }
    let extension = name.extension().unwrap_or_default().to_string_lossy();
    let cuts = if wanted.is_empty() { Vec::new() } else { write::plans(&extension, &wanted, mode) };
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
        streams.sort_by_key(|each| each.number);
        let mut files: BTreeMap<PathBuf, Vec<StreamRef<'_>>> = BTreeMap::new();
        for each in streams {
            files.entry(file_name(each, &source.file.within_recording(0))).or_default().push(each);
        }
        // Files of one name take on the folders above them, and failing that a numbered one.
        let path = |more: usize| {
            if more < 4 {
                source.file.within_recording(more)
            } else {
                PathBuf::from(more.to_string()).join(source.file.within_recording(0))
            }
        };
        let named = files
            .into_values()
            .map(|streams| (unused(&mut file_names, |more| file_name(streams[0], &path(more))), streams));
        named.collect::<Vec<_>>()
    };
    let sources: Vec<_> = recording.sources().iter().map(AsRef::as_ref).flat_map(describe).collect();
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
