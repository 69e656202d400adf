//! Describes a recording and its review in the types of a project's file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_formats::{InputFile, SourceKey};

use super::Project;
use crate::recording::{Listed, Recording, Request};
use crate::review::{Anchor, AnchoredAnnotation, Decision, FindingKey, Segment};
use crate::schema::project::{self as format, Verdict};
use crate::schema::stored::{Drift, Import, Length, StoredPath};

/// The files of one folder have been copied to another, and are to be named there.
#[derive(Clone, Copy)]
pub struct Moved<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

impl Moved<'_> {
    fn apply(self, real: &Path) -> Option<PathBuf> {
        let within = real.strip_prefix(dunce::canonicalize(self.from).ok()?).ok()?;
        Some(dunce::canonicalize(self.to).ok()?.join(within))
    }
}

fn relative(folder: &Path, path: &Path, moved: Option<Moved<'_>>) -> StoredPath {
    let real = if path.is_dir() { dunce::canonicalize(path).ok() } else { None };
    let real = real.unwrap_or_else(|| InputFile::new(path, 0).identity.to_path_buf());
    let real = moved.and_then(|moved| moved.apply(&real)).unwrap_or(real);
    let relative = pathdiff::diff_paths(&real, folder).unwrap_or(real);
    StoredPath::new(if relative.as_os_str().is_empty() { Path::new(".") } else { &relative })
}

/// The inputs that the listed sources do not stand for: folders, archives, and files that could not be read.
fn unlisted_inputs(request: &Request, listed: &BTreeMap<SourceKey, Listed>) -> Vec<PathBuf> {
    let files = listed.values().flat_map(|each| each.file.listed_apart());
    let known: BTreeSet<_> = files.flat_map(|file| [file.path, file.identity]).collect();
    let mut inputs: Vec<_> = request.inputs.iter().chain(&request.stored_inputs).collect();
    inputs.retain(|input| {
        input.is_dir() || !known.contains(input.as_path()) && !request.removed.contains(&input.as_path().into())
    });
    let real = |input: &PathBuf| {
        dunce::canonicalize(input).or_else(|_| std::path::absolute(input)).unwrap_or_else(|_| input.clone())
    };
    inputs.into_iter().map(real).collect::<BTreeSet<_>>().into_iter().collect()
}

impl Project {
    /// `folder` is that of the file.
    pub(super) fn as_file(&self, recording: &Recording, folder: &Path, moved: Option<Moved<'_>>) -> format::File {
        let mut listed = recording.listed().clone();
        for source in recording.sources() {
            listed.retain(|_, each| !source.file.parts.contains(&each.file.path));
            let options = source.applied_options();
            let (fingerprint, other_content) = (source.fingerprint.clone(), source.other_content.clone());
            let each = Listed { file: source.file.clone(), fingerprint, other_content, options };
            listed.insert(Arc::clone(&source.file.identity), each);
        }
        let relative = |path: &Path| relative(folder, path, moved);
        let paths: BTreeMap<&SourceKey, StoredPath> =
            listed.iter().map(|(key, each)| (key, relative(&each.file.path))).collect();
        let source = |(key, each): (&SourceKey, &Listed)| {
            let place = recording.places().get(key)?;
            Some(format::Source {
                path: paths[key].clone(),
                parts: each.file.parts.iter().map(|part| relative(part)).collect(),
                plain: false,
                folders: u8::try_from(each.file.depth - 1).unwrap_or(u8::MAX),
                start: Length(place.start.since_zero()),
                placed: place.basis,
                drift_ppm: Drift(place.drift_ppb),
                sound_shift: Length(place.sound_shift),
                pauses: place.pauses.pauses().map(|(at, length)| (Length(at.since_zero()), Length(length))).collect(),
                import: Import(each.options.clone()),
                content: each.fingerprint.clone(),
                other_content: each.other_content.clone(),
            })
        };
        // A mark whose source is gone lies where it would on one that starts at zero, so it is tied to the earliest.
        let earliest = recording
            .places()
            .iter()
            .min_by_key(|(_, place)| place.start.since_zero().abs())
            .and_then(|(key, _)| paths.get(key));
        let path_of = |anchor: &Anchor| paths.get(&anchor.source).or(earliest).cloned();
        let moments = |anchors: &[Anchor]| {
            anchors
                .iter()
                .filter_map(|anchor| Some(format::Moment { source: path_of(anchor)?, at: Length(anchor.at) }))
                .collect()
        };
        let segment = |segment: &Arc<Segment>| {
            let Segment { start, length, decision, label, note } = Segment::clone(segment);
            let verdict = if decision == Decision::Keep { Verdict::Keep } else { Verdict::Reject };
            Some(format::Segment {
                source: path_of(&start)?,
                start: Length(start.at),
                end: Length(start.at + length),
                verdict,
                label,
                note,
            })
        };
        let annotation = |each: &Arc<AnchoredAnnotation>| {
            let [start, end] = [each.start.at, each.start.at + each.length].map(Length);
            Some(format::Annotation { source: path_of(&each.start)?, start, end, tag: each.tag.clone() })
        };
        let accepted = |(key, note): (&FindingKey, &String)| {
            Some(format::Accepted {
                source: paths
                    .get(&key.source)
                    .cloned()
                    .or_else(|| key.stream.is_none().then(|| relative(&key.source)))?,
                stream: key.stream,
                kind: key.kind,
                nth: key.nth,
                at: Length(key.at),
                note: note.clone(),
            })
        };
        let request = recording.request();
        format::File {
            version: format::VERSION,
            inputs: unlisted_inputs(request, &listed).iter().map(|input| relative(input)).collect(),
            exclude: request.choices.excluded.iter().cloned().collect::<BTreeSet<_>>().into_iter().collect(),
            left_out: request.removed.iter().map(|file| relative(file)).collect(),
            choice: request.streams().into(),
            sources: listed.iter().filter_map(source).collect(),
            settings: self.settings.clone(),
            segments: self.review.segments.iter().filter_map(segment).collect(),
            markers: moments(&self.review.markers),
            removed_boundaries: moments(&self.review.removed_boundaries),
            accepted: self.review.accepted.iter().filter_map(accepted).collect(),
            tiers: self.review.tiers.clone(),
            annotations: self.review.annotations.iter().filter_map(annotation).collect(),
            workspace: self.workspace.clone(),
            recovers: None,
        }
    }
}
