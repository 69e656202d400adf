//! Describes a written segment in its manifest, and compares an earlier manifest with a plan.

use std::fs::File;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use hyperframes_formats::{Fingerprint, InputFile};
use hyperframes_media::write::Mode;
use hyperframes_model::Delta;
use hyperframes_store::atomic;
use serde_json::{Value, json};
use twox_hash::XxHash3_128;

use super::write::{WrittenFile, WrittenStream};
use super::{SegmentPlan, earlier, readme};
use crate::recording::{Recording, TimelineFinding};
use crate::review::Snapshot;
use crate::schema::manifest::{GENERATOR, Manifest, OtherFile, Source, Stream, VERSION};
use crate::schema::report::FindingReport;
use crate::schema::stored::{Drift, Import, StoredPath};

/// Of the files of those `names` in `folder`.
pub(super) fn checksum(folder: &Path, names: &[PathBuf]) -> io::Result<String> {
    let mut hasher = XxHash3_128::new();
    for name in names {
        let mut file = io::BufReader::with_capacity(1 << 20, File::open(folder.join(name))?);
        while let block @ [_, ..] = file.fill_buf()? {
            let length = block.len();
            hasher.write(block);
            file.consume(length);
        }
    }
    Ok(format!("{:032x}", hasher.finish_128()))
}

fn state_of(source: &hyperframes_formats::Source) -> String {
    let stamps: Vec<u8> = source.read_from.iter().flat_map(|state| state.stamp.to_le_bytes()).collect();
    format!("{:032x}", XxHash3_128::oneshot(&stamps))
}

fn mode_name(mode: Mode) -> &'static str {
    if mode == Mode::Copy { "copy" } else { "exact" }
}

fn describe_stream(recording: &Recording, plan: &SegmentPlan, written: &WrittenStream) -> Stream {
    let each = recording.stream(written.index);
    let stream = each.stream;
    let span = plan.span_of(recording, written.index, &written.frames);
    let encoded = written.encoded.map_or(0, |(count, _)| count);
    Stream {
        id: stream.id().to_owned(),
        kind: stream.kind(),
        frames: written.frames.len() - written.damaged.len(),
        first_seq: written.frames.start,
        start_ns: span.start,
        end_ns: span.end,
        missing: stream.missing_in(plan.span) + written.damaged.len(),
        copied: written.frames.len().saturating_sub(encoded),
        encoded: encoded.saturating_sub(written.damaged.len()),
        encoded_as: written.encoded.map(|(_, codec)| codec.to_owned()),
        role: each.chosen_role,
        shift_ns: (each.source.is_bag() && each.shift != Delta::ZERO).then_some(each.shift),
    }
}

fn left_out(recording: &Recording, plan: &SegmentPlan, written: &[WrittenFile]) -> Vec<Value> {
    let entry = |file: &InputFile, what: &str, reason: &str| json!({"file": file.within_recording(0).to_string_lossy(), "what": what, "reason": reason});
    let absent =
        recording.streams().filter(|each| plan.streams().all(|planned| planned.index != each.index)).map(|each| {
            let reason = if each.stream.frames_in(plan.span).is_empty() {
                "it has no frame in the span"
            } else {
                "it was not chosen"
            };
            entry(&each.source.file, each.stream.id(), reason)
        });
    let is_carried = |source: &hyperframes_formats::Source, track: &String| {
        let is_of = |file: &&WrittenFile| std::ptr::eq(recording.stream(file.streams[0].index).source, source);
        written.iter().filter(is_of).any(|file| file.side_tracks.contains(track))
    };
    let tracks = recording.sources().iter().flat_map(|source| {
        let lost = source.unread.iter().filter(|track| !is_carried(source, track));
        lost.map(|track| entry(&source.file, track, "it cannot be read"))
    });
    let files = recording
        .skipped_files()
        .iter()
        .filter(|each| each.is_fault())
        .map(|each| entry(&each.file, "the whole file", &each.finding.message));
    let unchosen = recording.unchosen().map(|(id, source, _)| entry(&source.file, id, "it was not chosen"));
    absent.chain(unchosen).chain(tracks).chain(files).collect()
}

impl Manifest {
    pub(super) fn new(
        snapshot: &Snapshot,
        plan: &SegmentPlan,
        folder: &Path,
        written: &[WrittenFile],
    ) -> io::Result<Self> {
        let recording = &*snapshot.recording;
        let source = |file: &WrittenFile| {
            let original = recording.stream(file.streams[0].index).source;
            let place = recording.place_of(original);
            let streams = file.streams.iter().map(|each| describe_stream(recording, plan, each));
            let streams: Vec<Stream> = streams.collect();
            let unshifted = |stream: &Stream| stream.start_ns - stream.shift_ns.unwrap_or_default();
            let mut source = Source {
                checksum: None,
                original_state: Some(state_of(original)),
                file: StoredPath::new(&file.name),
                times_file: file.times.as_deref().map(StoredPath::new),
                content: match (Fingerprint::of(&folder.join(&file.name))?, &file.times) {
                    (own, Some(times)) => own.with(&Fingerprint::of(&folder.join(times))?),
                    (own, None) => own,
                },
                original_file: StoredPath::new(&original.file.within_recording(0)),
                original_content: original.fingerprint.clone(),
                start_ns: match file.lead_in {
                    Some((stream, lead_in)) => unshifted(&streams[stream]) - lead_in,
                    None => streams.iter().map(unshifted).min().unwrap_or_default(),
                },
                drift_ppm: Drift(place.drift_ppb),
                placed: place.basis,
                import: Import(file.import.clone()),
                streams,
                notes: plan.notes_of(file).chain(file.notes.iter().cloned()).collect(),
            };
            let names: Vec<PathBuf> = source.files().chain(earlier::pictures_of(folder, &source)).collect();
            source.checksum = Some(checksum(folder, &names)?);
            Ok(source)
        };
        let other_file =
            |name: &Path| Ok(OtherFile { file: StoredPath::new(name), content: Fingerprint::of(&folder.join(name))? });
        let others = written.iter().filter_map(|file| file.listing.as_deref()).chain([Path::new(readme::NAME)]);
        // A finding's path would tell the recipient about the reviewer's machine, so it is left out.
        let finding = |each: &TimelineFinding| {
            let mut finding = json!(FindingReport::new(snapshot, each));
            finding.as_object_mut().and_then(|fields| fields.shift_remove("file"));
            finding
        };
        Ok(Self {
            version: VERSION,
            generator: GENERATOR.to_owned(),
            recording: recording.name().to_owned(),
            label: plan.clip.label.clone(),
            note: plan.clip.note.clone(),
            verdict: plan.clip.decision.name().to_owned(),
            mode: mode_name(plan.mode).to_owned(),
            asked_start_ns: plan.clip.span.start,
            asked_end_ns: plan.clip.span.end,
            start_ns: plan.span.start,
            end_ns: plan.span.end,
            sources: written.iter().map(source).collect::<io::Result<_>>()?,
            clip_time: plan.has_clip_time,
            other_files: others.map(other_file).collect::<io::Result<_>>()?,
            left_out: left_out(recording, plan, written),
            findings: recording.faults_in(plan.span).map(finding).collect(),
            annotations: snapshot.project.review.annotations_in(recording, plan.span),
            settings: serde_json::to_value(&snapshot.project.settings)?,
        })
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        atomic::write_whole(path, |out| Ok(serde_json::to_writer_pretty(out, self)?))
    }

    /// Whether it has the span, the streams, the annotations and the choices of `plan`.
    pub fn is_export_of(&self, snapshot: &Snapshot, plan: &SegmentPlan) -> bool {
        let recording = &*snapshot.recording;
        let find = |id: &str| self.sources.iter().flat_map(|source| &source.streams).find(|stream| stream.id == id);
        let is_there = |planned: &super::StreamPlan| {
            let span = plan.span_of(recording, planned.index, &planned.frames);
            // A reader drops the run-up of copied sound.
            find(recording.stream(planned.index).stream.id())
                .is_some_and(|own| own.end_ns == span.end && (own.start_ns == span.start || plan.mode == Mode::Copy))
        };
        (self.start_ns, self.end_ns, &self.mode[..], &self.label, &self.note, self.clip_time)
            == (
                plan.span.start,
                plan.span.end,
                mode_name(plan.mode),
                &plan.clip.label,
                &plan.clip.note,
                plan.has_clip_time,
            )
            && self.sources.iter().map(|source| source.streams.len()).sum::<usize>() == plan.streams().count()
            && plan.streams().all(is_there)
            && self.annotations == snapshot.project.review.annotations_in(recording, plan.span)
    }

    /// Whether the files that `plan` is cut from have not been touched since.
    pub fn has_untouched_sources(&self, recording: &Recording, plan: &SegmentPlan) -> bool {
        plan.streams().map(|planned| recording.stream(planned.index)).all(|each| {
            let is_its = |source: &&Source| source.streams.iter().any(|stream| stream.id == each.stream.id());
            self.sources.iter().find(is_its).is_some_and(|own| {
                own.original_content == each.source.fingerprint && own.original_state == Some(state_of(each.source))
            })
        })
    }

    /// Whether its sources have the same bytes as those of `other`.
    pub fn has_files_of(&self, other: &Self) -> bool {
        self.sources.iter().map(|source| &source.checksum).eq(other.sources.iter().map(|source| &source.checksum))
    }
}
