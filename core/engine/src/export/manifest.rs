//! Version 1 of a segment's `manifest.json`, and the index of a folder of segments.

use std::fs::File;
use std::io::{self, BufRead};
use std::path::{Component, Path, PathBuf};

use hyperframes_media::write::Mode;
use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, StreamKind, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twox_hash::XxHash3_128;

use super::write::{WrittenFile, WrittenStream};
use super::{SegmentPlan, Subject, earlier, readme};
use crate::check::FindingReport;
use crate::read::{Fingerprint, InputFile};
use crate::request::Listed;
use crate::stored::{self, Drift, Import, StoredPath};
use crate::{Located, Place, Recording, StoredError, output, review};

pub(crate) const NAME: &str = "manifest.json";
/// The second serves where another program has the first.
pub(crate) const INDEX_NAMES: [&str; 2] = ["index.json", "hyperframes-index.json"];
const VERSION: u32 = 1;
/// Tells these files from other programs' of the same names.
const GENERATOR: &str = "hyperframes";

/// Its times are on the timeline of the recording that it was cut from.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Manifest {
    version: u32,
    generator: String,
    recording: String,
    label: String,
    note: String,
    verdict: String,
    mode: String,
    asked_start_ns: Time,
    asked_end_ns: Time,
    start_ns: Time,
    end_ns: Time,
    /// Whether its tables have the column `clip_time_s`.
    #[serde(default)]
    clip_time: bool,
    pub(super) sources: Vec<Source>,
    /// Those that it has besides its sources.
    #[serde(default)]
    pub(super) other_files: Vec<OtherFile>,
    left_out: Vec<Value>,
    /// The faults of timing. Those inside the signal need a deep check.
    findings: Vec<Value>,
    settings: Value,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct OtherFile {
    pub file: StoredPath,
    pub content: Fingerprint,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Source {
    pub file: StoredPath,
    /// The file that gives its pictures their times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times_file: Option<StoredPath>,
    content: Fingerprint,
    /// XXH3 of all bytes of its files.
    #[serde(default)]
    pub checksum: Option<String>,
    original_file: StoredPath,
    original_content: Fingerprint,
    /// A hash of the original's size and dates.
    #[serde(default)]
    original_state: Option<String>,
    /// Of its first frame.
    start_ns: Time,
    drift_ppm: Drift,
    placed: Basis,
    import: Import,
    pub streams: Vec<Stream>,
    notes: Vec<String>,
}

impl Source {
    /// From the segment's folder.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        [&self.file].into_iter().chain(&self.times_file).map(StoredPath::path)
    }
}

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

fn state_of(source: &crate::read::Source) -> String {
    let stamps: Vec<u8> = source.read_from.iter().flat_map(|state| state.stamp.to_le_bytes()).collect();
    format!("{:032x}", XxHash3_128::oneshot(&stamps))
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Stream {
    id: String,
    pub kind: StreamKind,
    frames: usize,
    /// The number that its first frame has in the source.
    first_seq: usize,
    start_ns: Time,
    end_ns: Time,
    missing: usize,
    copied: usize,
    encoded: usize,
    encoded_as: Option<String>,
}

fn mode_name(mode: Mode) -> &'static str {
    if mode == Mode::Copy { "copy" } else { "exact" }
}

fn describe_stream(recording: &Recording, plan: &SegmentPlan, written: &WrittenStream) -> Stream {
    let stream = recording.stream(written.index).stream;
    let (span, encoded) =
        (plan.span_of(recording, written.index, &written.frames), written.encoded.map_or(0, |(count, _)| count));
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
    let is_carried = |source: &crate::read::Source, track: &String| {
        let is_of = |file: &&WrittenFile| std::ptr::eq(recording.stream(file.streams[0].index).source, source);
        written.iter().filter(is_of).any(|file| file.side_tracks.contains(track))
    };
    let tracks = recording.sources().iter().flat_map(|source| {
        let lost = source.unread.iter().filter(|track| !is_carried(source, track));
        lost.map(|track| entry(&source.file, track, "it cannot be read"))
    });
    let files = recording
        .refusals()
        .iter()
        .filter(|each| each.is_fault())
        .map(|each| entry(&each.file, "the whole file", &each.finding.message));
    absent.chain(tracks).chain(files).collect()
}

impl Manifest {
    pub(super) fn new(
        subject: Subject<'_>,
        plan: &SegmentPlan,
        folder: &Path,
        written: &[WrittenFile],
    ) -> io::Result<Self> {
        let recording = subject.recording;
        let source = |file: &WrittenFile| {
            let original = recording.stream(file.streams[0].index).source;
            let (place, streams) =
                (recording.place_of(original), file.streams.iter().map(|each| describe_stream(recording, plan, each)));
            let streams: Vec<Stream> = streams.collect();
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
                start_ns: streams.iter().map(|stream| stream.start_ns).min().unwrap_or_default(),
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
        // The path of a source is the reviewer's own business.
        let finding = |each: &Located| {
            let mut finding = json!(FindingReport::new(subject, each));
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
            findings: review::faults_in(recording.findings(), plan.span).map(finding).collect(),
            settings: serde_json::to_value(subject.settings)?,
        })
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        output::write_whole(path, |out| Ok(serde_json::to_writer_pretty(out, self)?))
    }

    /// Whether it has the span, the streams and the choices of `plan`.
    pub fn is_export_of(&self, recording: &Recording, plan: &SegmentPlan) -> bool {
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

fn is_ours(text: &str) -> bool {
    text.split_once("\"generator\"").is_some_and(|(_, rest)| {
        rest.trim_start_matches([':', ' ', '\t', '\r', '\n']).starts_with(&format!("\"{GENERATOR}\""))
    })
}

/// `None` if it is another program's.
pub(super) fn read(path: &Path) -> Result<Option<Manifest>, StoredError> {
    let Some(text) = stored::read_text(path).ok().filter(|text| is_ours(text)) else { return Ok(None) };
    stored::parse_json(&text, VERSION).map_err(|cause| StoredError::new(path, cause))
}

/// The files that a manifest has written besides its sources.
pub(crate) fn other_files(file: &InputFile) -> Vec<PathBuf> {
    let others = read(&file.path).ok().flatten().into_iter().flat_map(|manifest| manifest.other_files);
    others.map(|other| file.path.with_file_name(other.file.path())).collect()
}

/// The sources that a manifest lists, and their places; `None` if it is another program's.
pub(crate) fn listing(file: &InputFile) -> Result<Option<Vec<(Listed, Place)>>, StoredError> {
    let listed = |source: Source| {
        let (name, times) = (source.file.path(), source.times_file.as_ref().map(StoredPath::path));
        if let Some(name) = [&name]
            .into_iter()
            .chain(&times)
            .find(|name| !name.components().all(|part| matches!(part, Component::Normal(_))))
        {
            return Err(StoredError::new(
                &file.path,
                format!("it lists {}, which is outside its folder", name.display()),
            ));
        }
        let mut own = InputFile::listed(&file.path.with_file_name(&name), file.depth - 1 + name.components().count());
        own.parts.extend(times.map(|times| file.path.with_file_name(times).into()));
        let place = Place {
            start: source.start_ns,
            drift_ppb: source.drift_ppm.0,
            sound_shift: Delta::ZERO,
            basis: source.placed,
        };
        let (fingerprint, other_content) = (source.content, Fingerprint::default());
        Ok((Listed { file: own, fingerprint, other_content, options: source.import.0 }, place))
    };
    read(&crate::read::real_path(&file.path).map_err(|error| StoredError::io(&file.path, &error))?)?
        .map(|manifest| manifest.sources.into_iter().map(listed).collect())
        .transpose()
}

pub(super) fn has_index(folder: &Path) -> bool {
    INDEX_NAMES.iter().any(|name| stored::read_text(&folder.join(name)).is_ok_and(|text| is_ours(&text)))
}

/// Lists every segment that is in `folder` now.
pub(super) fn write_index(folder: &Path) -> io::Result<()> {
    let mut names: Vec<String> =
        folder.read_dir()?.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let entry = |name: &String| {
        let Manifest { recording, label, note, verdict, mode, start_ns, end_ns, findings, .. } =
            read(&folder.join(name).join(NAME)).ok()??;
        Some(json!({
            "folder": name, "recording": recording, "label": label, "note": note, "verdict": verdict, "mode": mode,
            "start_ns": start_ns, "end_ns": end_ns, "findings": findings.len(),
        }))
    };
    let segments: Vec<Value> = names.iter().filter(|name| !name.starts_with('.')).filter_map(entry).collect();
    let is_free =
        |path: &std::path::PathBuf| !path.exists() || stored::read_text(path).is_ok_and(|text| is_ours(&text));
    let Some(path) =
        INDEX_NAMES.map(|name| folder.join(name)).into_iter().find(is_free).filter(|_| !segments.is_empty())
    else {
        return Ok(());
    };
    let index = json!({"version": VERSION, "generator": GENERATOR, "segments": segments});
    output::write_whole(&path, |out| Ok(serde_json::to_writer_pretty(out, &index)?))
}
