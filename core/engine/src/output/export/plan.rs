//! What an export will write, worked out from the index alone.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use hyperframes_formats::Content;
use hyperframes_formats::cut::Cutter;
use hyperframes_formats::table::RowFiles;
use hyperframes_media::Track;
use hyperframes_media::write::{self, Cut, Mode, Wanted};
use hyperframes_model::{Delta, Span, StreamKind};

use super::{ExportError, SpanFault, names};
use crate::recording::{Recording, StreamRef};
use crate::review::{Clip, SpanSet};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub mode: Mode,
    /// The indices of the streams that are left out.
    pub excluded: BTreeSet<usize>,
    /// Whether an earlier export of the same name is replaced.
    pub overwrites: bool,
    /// Whether each table gains a last column that counts from the segment's start.
    pub has_clip_time: bool,
}

#[derive(Clone, Debug)]
pub struct StreamPlan {
    pub index: usize,
    pub frames: Range<usize>,
    /// How many of them are encoded, and into what. The others are copied.
    pub encoded: Option<(usize, &'static str)>,
    /// An estimate.
    pub bytes: usize,
    /// Its number in a media file.
    pub(super) track: Option<usize>,
    /// How many of its frames are latched messages from before the span.
    pub(super) latched: usize,
}

#[derive(Clone, Debug)]
pub(super) struct FilePlan {
    /// Its source's path within the recording.
    pub name: PathBuf,
    /// In the order of its source.
    pub streams: Vec<StreamPlan>,
    /// The ways to write a media file, best first; none for any other.
    pub cuts: Vec<Cut>,
    /// The same for its pictures and for its sound, should no container hold both.
    pub cuts_apart: Vec<Vec<Cut>>,
    /// Where it cannot be just the span.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct SegmentPlan {
    /// As it was asked for, less what is rejected.
    pub clip: Clip,
    /// Within the timeline, and in a copy widened to keyframes.
    pub span: Span,
    /// Of its folder.
    pub name: String,
    /// A copy is cut exactly where it would widen into rejected footage.
    pub mode: Mode,
    pub(super) has_clip_time: bool,
    /// What its user should know before it is written: where it differs from what was asked, and what cannot be carried.
    pub remarks: Vec<String>,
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

    /// Where some frames of a stream lie in the export. Latched messages are moved to its start.
    pub(super) fn span_of(&self, recording: &Recording, index: usize, frames: &Range<usize>) -> Span {
        let stream = recording.stream(index).stream;
        let span = stream.place(stream.timing().span_of(frames.clone()));
        let is_latched = self.streams().any(|own| own.index == index && own.latched > 0);
        if is_latched { Span::new(self.span.start, span.end.max(self.span.start)) } else { span }
    }

    pub(super) fn notes_of(&self, written: &super::write::WrittenFile) -> impl Iterator<Item = String> {
        let is_its = |file: &&FilePlan| file.streams[0].index == written.streams[0].index;
        self.files.iter().find(is_its).map(|file| file.notes.clone()).unwrap_or_default().into_iter()
    }

    pub(super) fn weight(&self) -> f64 {
        self.files.iter().map(FilePlan::weight).sum()
    }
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

struct Planner<'a> {
    recording: &'a Recording,
    options: &'a Options,
    rejected: &'a SpanSet,
    files: Vec<(PathBuf, Vec<StreamRef<'a>>)>,
}

impl Planner<'_> {
    fn is_rejected(&self, each: StreamRef<'_>, frames: &Range<usize>) -> bool {
        let time = |frame| each.stream.time_of(frame);
        !frames.is_empty()
            && self.rejected.overlaps(Span::new(time(frames.start), time(frames.end - 1) + Delta::NANOSECOND))
    }

    /// Messages are copied as they are: a sound's in whole blocks, and a video's from their keyframe.
    /// They reach outwards for that, but inwards from rejected footage.
    fn whole_messages(&self, each: StreamRef<'_>, frames: Range<usize>) -> Range<usize> {
        let (outer, inner) = match each.content {
            Content::Video(track) => {
                let next = track.timing.keyframes().iter().copied().find(|&key| key >= frames.start);
                let before = track.timing.keyframe_of(frames.start).unwrap_or(frames.start);
                (before..frames.end, next.unwrap_or(frames.end)..frames.end)
            }
            Content::Audio(track) => {
                let [first, last] =
                    [frames.start, frames.end - 1].map(|sample| track.samples_of(track.packet_of(sample)).0);
                (first.start..last.end, first.end..last.start)
            }
            Content::Table(_) => return frames,
        };
        let start = if self.is_rejected(each, &(outer.start..frames.start)) { inner.start } else { outer.start };
        let end = if self.is_rejected(each, &(frames.end..outer.end)) { inner.end } else { outer.end };
        start..end.max(start)
    }

    /// `None` if none of its frames is written.
    fn stream(&self, each: StreamRef<'_>, span: Span, notes: &mut Vec<String>) -> Option<StreamPlan> {
        let inside = each.stream.frames_in(span);
        let cutter = each.store().cutter();
        let is_message = cutter.is_some_and(Cutter::copies_packets);
        let mut frames =
            if is_message && !inside.is_empty() { self.whole_messages(each, inside.clone()) } else { inside.clone() };
        if each.stream.kind() == StreamKind::Video && frames.start != inside.start {
            let how = if frames.start < inside.start {
                "early, at its keyframe"
            } else {
                "late, at its first keyframe after what is rejected"
            };
            let count = frames.start.min(inside.end).abs_diff(inside.start);
            notes.push(format!("{} begins {count} pictures {how}", each.short_name));
        }
        let mut latched =
            cutter.map_or(0, |cutter| cutter.latched_before(&each.source.streams[each.number], frames.start));
        if each.stream.kind() == StreamKind::Video && self.is_rejected(each, &(frames.start - latched..frames.start)) {
            latched = 0;
        }
        frames.start -= latched;
        let frame_bytes = match each.store().native::<RowFiles>().filter(|_| each.source.fingerprint.bytes > 0) {
            Some(_) => {
                usize::try_from(each.source.fingerprint.bytes).unwrap_or(0)
                    / each.source.streams.iter().map(|own| own.timing.len()).sum::<usize>()
            }
            None => each.content.frame_bytes(),
        };
        let (index, bytes) = (each.index, frame_bytes * frames.len());
        (!frames.is_empty()).then_some(StreamPlan { index, frames, encoded: None, bytes, track: None, latched })
    }

    /// The ways to write some tracks of a media file, but those that would hold rejected frames.
    fn cuts(&self, name: &Path, wanted: &[(StreamRef<'_>, Wanted)], mode: Mode, has_side_tracks: bool) -> Vec<Cut> {
        let tracks: Vec<Wanted> = wanted.iter().map(|(_, own)| own.clone()).collect();
        let extension = name.extension().unwrap_or_default().to_string_lossy();
        let mut cuts = write::plans(&extension, &tracks, mode, has_side_tracks);
        cuts.retain(|cut| {
            cut.tracks.iter().zip(wanted).all(|(own, (each, _))| !self.is_rejected(*each, &own.stored_frames()))
        });
        cuts
    }

    fn file(&self, name: &Path, streams: &[StreamRef<'_>], span: Span, mode: Mode) -> Option<FilePlan> {
        let source = streams.first()?.source;
        let mut notes = Vec::new();
        let mut plans: Vec<_> = streams.iter().filter_map(|&each| self.stream(each, span, &mut notes)).collect();
        let wanted = |plan: &StreamPlan| {
            let each = self.recording.stream(plan.index);
            let track = each.content.track().filter(|track| track.file().is_some())?;
            let is_sound = matches!(track, Track::Audio(_));
            // In a clip, tracks are moved against its first.
            let shift = each.shift - streams[0].shift
                + if is_sound { self.recording.place_of(source).sound_shift } else { Delta::ZERO };
            Some((each, Wanted { track, frames: plan.frames.clone(), shift }))
        };
        let wanted: Vec<_> = plans.iter().filter_map(wanted).collect();
        // A stream of telemetry that is left out must not leave inside the clip.
        let excluded = self.options.excluded.iter().map(|&index| self.recording.stream(index));
        let mut left_out = excluded
            .map(|each| (each.source, each.content))
            .chain(self.recording.unchosen().map(|(_, own, content)| (own, content)));
        let has_side_tracks = !left_out.any(|(own, content)| std::ptr::eq(own, source) && content.table().is_some());
        let (pictures, sounds): (Vec<_>, Vec<_>) =
            wanted.iter().cloned().partition(|(each, _)| each.stream.kind() == StreamKind::Video);
        let cuts = if wanted.is_empty() { Vec::new() } else { self.cuts(name, &wanted, mode, has_side_tracks) };
        let mut cuts_apart = Vec::new();
        if !pictures.is_empty() && !sounds.is_empty() {
            cuts_apart =
                vec![self.cuts(name, &pictures, mode, has_side_tracks), self.cuts(Path::new(""), &sounds, mode, false)];
        }
        let best =
            cuts.first().map_or_else(|| cuts_apart.iter().filter_map(|own| own.first()).collect(), |best| vec![best]);
        for (plan, (_, own)) in plans.iter_mut().zip(&wanted) {
            plan.track = Some(own.track.number());
            if let Some(cut) = best.iter().flat_map(|cut| &cut.tracks).find(|cut| Some(cut.number()) == plan.track) {
                plan.frames = cut.frames.clone();
                plan.encoded = cut.encoded();
                plan.bytes = cut.estimated_bytes();
            }
        }
        // Latched messages are logged with the first of the others.
        let has_frames = plans.iter().any(|plan| plan.frames.len() > plan.latched);
        has_frames.then(|| FilePlan { name: name.to_owned(), streams: plans, cuts, cuts_apart, notes })
    }

    /// The true span and the files; `None` if a copy would hold rejected footage.
    fn files(&self, asked: Span, mode: Mode) -> Option<(Span, Vec<FilePlan>)> {
        let videos =
            self.files.iter().flat_map(|(_, streams)| streams).filter(|each| each.stream.kind() == StreamKind::Video);
        let video = videos.min_by_key(|each| each.index).filter(|_| mode == Mode::Copy);
        let span = video.map_or(asked, |&video| widened(video, asked));
        let files: Vec<_> =
            self.files.iter().filter_map(|(name, streams)| self.file(name, streams, span, mode)).collect();
        let has_no_way = |file: &FilePlan| file.streams[0].track.is_some() && file.cuts.is_empty();
        let is_near_rejection =
            self.rejected.overlaps(span) || !self.rejected.is_empty() && files.iter().any(has_no_way);
        (mode == Mode::Exact || !is_near_rejection).then_some((span, files))
    }

    /// `None` if it holds no frame.
    fn segment(&self, clip: Clip) -> Option<SegmentPlan> {
        let whole = self.recording.timeline().span();
        let asked = Span::new(clip.span.start.max(whole.start), clip.span.end.min(whole.end));
        let modes = [self.options.mode, Mode::Exact];
        let (mode, (span, files)) = modes.into_iter().find_map(|mode| Some((mode, self.files(asked, mode)?)))?;
        let mut remarks = Vec::new();
        if mode != self.options.mode {
            remarks.push("it is cut exactly, as a copy would widen into rejected footage".to_owned());
        }
        for file in &files {
            let source = self.recording.stream(file.streams[0].index).source;
            // Matroska takes any subtitles along.
            let is_matroska = file.cuts.first().is_some_and(|cut| matches!(cut.extension, "mkv" | "mka" | "webm"));
            let lost = source.unread.iter().filter(|_| file.streams[0].track.is_some());
            let lost = lost.filter(|track| !(is_matroska && track.contains("(subtitle,")));
            let notes = file.notes.iter().cloned().chain(lost.map(|track| format!("{track} cannot be carried")));
            remarks.extend(notes.map(|note| format!("{}: {note}", file.name.display())));
        }
        let name = names::folder_name(self.recording, &clip, asked);
        let has_clip_time = self.options.has_clip_time;
        (!files.is_empty()).then_some(SegmentPlan { clip, span, name, mode, has_clip_time, remarks, files })
    }
}

/// A segment for each part of `clips` that is not `rejected`.
/// It fails if any of `clips` is empty, reversed, outside the timeline or without a frame, or if all are rejected.
pub fn plan(
    recording: &Recording,
    clips: &[Clip],
    rejected: &SpanSet,
    options: &Options,
) -> Result<Vec<SegmentPlan>, ExportError> {
    let included: Vec<_> = recording.streams().filter(|each| !options.excluded.contains(&each.index)).collect();
    let planner = Planner { recording, options, rejected, files: names::files(recording, &included) };
    let whole = recording.timeline().span();
    let mut taken = HashSet::new();
    let mut plans = Vec::new();
    for clip in clips {
        ExportError::check_span(recording, clip.span)?;
        let parts = rejected.cut_out_of(clip.span).into_iter().filter(|part| part.overlaps(whole));
        let before = plans.len();
        plans.extend(parts.filter_map(|span| planner.segment(Clip { span, ..clip.clone() })));
        if rejected.overlaps(clip.span) {
            let remark = format!("what is rejected is cut out of {}..{}", clip.span.start, clip.span.end);
            if let Some(first) = plans.get_mut(before) {
                first.remarks.insert(0, remark);
            }
        } else if plans.len() == before {
            return Err(ExportError::Span {
                recording: recording.name().to_owned(),
                span: clip.span,
                fault: SpanFault::NoFrames,
            });
        }
    }
    if plans.is_empty() && !clips.is_empty() {
        return Err(ExportError::AllRejected { recording: recording.name().to_owned() });
    }
    for plan in &mut plans {
        let own = &plan.name;
        plan.name =
            names::unused(&mut taken, |number| if number == 0 { own.clone() } else { format!("{own}_{}", number + 1) });
    }
    Ok(plans)
}
