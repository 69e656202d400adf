//! Version 1 of a segment's `manifest.json`, and the index of a folder of segments.

use std::io;
use std::path::{Component, Path};

use hyperframes_media::write::Mode;
use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, StreamKind, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::write::{WrittenFile, WrittenStream};
use super::{SegmentPlan, Subject};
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
    sources: Vec<Source>,
    left_out: Vec<Value>,
    findings: Vec<Value>,
    settings: Value,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Source {
    file: StoredPath,
    /// The file that gives its pictures their times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times_file: Option<StoredPath>,
    content: Fingerprint,
    original_file: StoredPath,
    original_content: Fingerprint,
    /// Of its first frame.
    start_ns: Time,
    drift_ppm: Drift,
    placed: Basis,
    import: Import,
    streams: Vec<Stream>,
    notes: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Stream {
    id: String,
    kind: StreamKind,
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
        (stream.place(stream.timing().span_of(written.frames.clone())), written.encoded.map_or(0, |(count, _)| count));
    Stream {
        id: stream.id().to_owned(),
        kind: stream.kind(),
        frames: written.frames.len() - written.damaged.len(),
        first_seq: written.frames.start,
        start_ns: span.start,
        end_ns: span.end,
        missing: stream.missing_in(plan.span) + written.damaged.len(),
        copied: written.frames.len().saturating_sub(encoded),
        encoded: encoded - written.damaged.len(),
        encoded_as: written.encoded.map(|(_, codec)| codec.to_owned()),
    }
}

fn left_out(recording: &Recording, plan: &SegmentPlan) -> Vec<Value> {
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
    let tracks = recording
        .sources()
        .iter()
        .flat_map(|source| source.unread.iter().map(|track| entry(&source.file, track, "it cannot be read")));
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
        mode: Mode,
        folder: &Path,
        written: &[WrittenFile],
    ) -> io::Result<Self> {
        let recording = subject.recording;
        let source = |file: &WrittenFile| {
            let original = recording.stream(file.streams[0].index).source;
            let (place, streams) =
                (recording.place_of(original), file.streams.iter().map(|each| describe_stream(recording, plan, each)));
            let streams: Vec<Stream> = streams.collect();
            Ok(Source {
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
                notes: file.notes.clone(),
            })
        };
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
            mode: mode_name(mode).to_owned(),
            asked_start_ns: plan.clip.span.start,
            asked_end_ns: plan.clip.span.end,
            start_ns: plan.span.start,
            end_ns: plan.span.end,
            sources: written.iter().map(source).collect::<io::Result<_>>()?,
            left_out: left_out(recording, plan),
            findings: review::faults_in(subject.findings, plan.span).map(finding).collect(),
            settings: serde_json::to_value(subject.settings)?,
        })
    }

    /// Those that the export wrote, from its folder.
    pub fn files(&self) -> impl Iterator<Item = std::path::PathBuf> {
        self.sources
            .iter()
            .flat_map(|source| [&source.file].into_iter().chain(&source.times_file))
            .map(StoredPath::path)
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        output::write_whole(path, |out| Ok(serde_json::to_writer_pretty(out, self)?))
    }

    /// Whether exporting `plan` would give the same again.
    pub fn is_export_of(&self, recording: &Recording, plan: &SegmentPlan, mode: Mode) -> bool {
        let own = self.sources.iter().flat_map(|source| {
            source
                .streams
                .iter()
                .map(|stream| (&source.original_content, &stream.id[..], stream.start_ns, stream.end_ns))
        });
        let planned = plan.streams().map(|planned| {
            let each = recording.stream(planned.index);
            (
                &each.source.fingerprint,
                each.stream.id(),
                each.stream.place(each.stream.timing().span_of(planned.frames.clone())),
            )
        });
        let is_same = |((content, id, start, end), (planned_content, planned_id, span)): (
            (_, _, Time, Time),
            (_, _, hyperframes_model::Span),
        )| {
            // A reader drops the run-up of copied sound.
            (content, id, end) == (planned_content, planned_id, span.end) && (start == span.start || mode == Mode::Copy)
        };
        (self.start_ns, self.end_ns, &self.mode[..], &self.label, &self.note)
            == (plan.span.start, plan.span.end, mode_name(mode), &plan.clip.label, &plan.clip.note)
            && own.clone().count() == plan.streams().count()
            && own.zip(planned).all(is_same)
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
