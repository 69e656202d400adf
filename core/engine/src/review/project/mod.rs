//! A project: a RON file with a recording's sources, clocks, settings and marks, and never its media.

mod describe;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use hyperframes_formats::{InputFile, SourceKey};
use hyperframes_model::{Corrections, Delta, Time};
use hyperframes_store::atomic;

pub use self::describe::Moved;
use crate::recording::{Alignment, Listed, Recording, Request};
use crate::review::{Anchor, AnchoredAnnotation, Decision, FindingKey, Review, Segment};
use crate::schema::project::{self as format, EXTENSION, Verdict, has_extension};
use crate::schema::settings::Settings;
use crate::schema::stored::{self, StoredError, StoredPath};
use crate::schema::workspace::Workspace;

/// A project's file, as it was last read or saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Saved {
    pub path: PathBuf,
    pub(crate) hash: String,
}

impl Saved {
    fn new(path: &Path, text: &str) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Self { path, hash: format!("{:032x}", twox_hash::XxHash3_128::oneshot(text.as_bytes())) }
    }

    /// Whether the file now holds something else, which writing over it would lose.
    pub fn is_changed_elsewhere(&self) -> bool {
        let is_same = |text: String| Self::new(&self.path, &text).hash == self.hash;
        self.path.exists() && !stored::read_text(&self.path).is_ok_and(is_same)
    }
}

/// What a project holds besides its sources.
#[derive(Clone, Debug, Default)]
pub struct Project {
    pub settings: Settings,
    pub review: Review,
    pub workspace: Option<Workspace>,
    /// `None` if it has never been saved.
    pub saved: Option<Saved>,
    /// The autosave that it came from.
    pub recovered_from: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("{}: there is already a file of that name", .0.display())]
    Exists(PathBuf),
    #[error("{}: another program has changed it since it was opened or saved", .0.display())]
    ChangedElsewhere(PathBuf),
    #[error(transparent)]
    Failed(#[from] StoredError),
}

/// The file's folder with all links resolved, so that `..` means the same to every reader.
fn real_folder(file: &Path) -> std::io::Result<PathBuf> {
    let file = dunce::canonicalize(file).or_else(|_| std::path::absolute(file))?;
    dunce::canonicalize(file.with_file_name(""))
}

fn resolved(folder: &Path, relative: &Path) -> PathBuf {
    let mut path = folder.to_owned();
    for part in relative.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part)
        }
    }
    path
}

/// Puts a project's sources into the request, and gives each one's key by its path in the file.
fn list_sources(
    sources: Vec<format::Source>,
    folder: &Path,
    request: &mut Request,
) -> Result<BTreeMap<PathBuf, SourceKey>, &'static str> {
    let mut keys = BTreeMap::new();
    for source in sources {
        let mut own = InputFile::listed(&resolved(folder, &source.path.path()), usize::from(source.folders) + 1);
        own.parts = source.parts.iter().map(|part| resolved(folder, &part.path()).into()).collect();
        if source.pauses.iter().any(|(at, length)| at.0 <= Delta::ZERO || length.0 < Delta::ZERO)
            || !source.pauses.is_sorted_by_key(|(at, _)| at.0)
        {
            return Err("pauses must follow each other, and none may last less than no time");
        }
        let place = Alignment {
            start: Time::ZERO + source.start.0,
            drift_ppb: source.drift_ppm.0,
            sound_shift: source.sound_shift.0,
            pauses: Corrections::of_pauses(source.pauses.iter().map(|(at, length)| (Time::ZERO + at.0, length.0))),
            basis: source.placed,
        };
        keys.insert(source.path.path(), Arc::clone(&own.identity));
        request.places.insert(Arc::clone(&own.identity), place);
        request.listed.push(Listed {
            file: own,
            fingerprint: source.content,
            other_content: source.other_content,
            options: source.import.0,
        });
    }
    Ok(keys)
}

impl Project {
    /// Takes a project out of the request's inputs, and puts its sources in. Without one, it gives an empty project.
    pub fn take_from(request: &mut Request) -> Result<Self, StoredError> {
        let projects: Vec<PathBuf> = request.inputs.extract_if(.., |input| has_extension(input)).collect();
        match &projects[..] {
            [] => Ok(Self {
                settings: request.profile.as_ref().map(|profile| profile.settings.clone()).unwrap_or_default(),
                ..Self::default()
            }),
            [path] => Self::read(path, request),
            [first, second, ..] => Err(StoredError::new(
                second,
                format!("only one project opens at a time, and {} is one", first.display()),
            )),
        }
    }

    fn read(path: &Path, request: &mut Request) -> Result<Self, StoredError> {
        let (mut file, text): (format::File, _) = stored::read(path, format::VERSION)?;
        let folder = real_folder(path).map_err(|error| StoredError::io(path, &error))?;
        file.migrate(&folder);
        let refuse = |near: &str, cause: String| {
            let line =
                text.lines().enumerate().filter(|(_, line)| line.contains(near)).last().map_or(1, |(line, _)| line + 1);
            StoredError::new(path, format!("line {line}: {cause}"))
        };
        if file.sources.is_empty() {
            return Err(refuse("sources", "it has no sources".to_owned()));
        }
        request.project = Some(InputFile::new(path, 0).identity);
        request.stored_inputs = file.inputs.iter().map(|input| resolved(&folder, &input.path())).collect();
        request.removed.extend(file.left_out.iter().map(|file| Arc::from(resolved(&folder, &file.path()))));
        request.choices.excluded.extend(file.exclude);
        request.stored_streams = file.choice.into();
        let keys = list_sources(file.sources, &folder, request).map_err(|cause| refuse("pauses", cause.to_owned()))?;
        let key = |source: &StoredPath| {
            let name = source.path();
            keys.get(&name).cloned().ok_or_else(|| {
                refuse(&format!("\"{}\"", name.display()), format!("{} is not among the sources", name.display()))
            })
        };
        let anchors = |moments: Vec<format::Moment>| -> Result<Vec<Anchor>, StoredError> {
            moments.iter().map(|moment| Ok(Anchor { source: key(&moment.source)?, at: moment.at.0 })).collect()
        };
        let mut review = Review {
            markers: anchors(file.markers)?,
            removed_boundaries: anchors(file.removed_boundaries)?,
            tiers: file.tiers,
            ..Review::default()
        };
        for format::Segment { source, start, end, verdict, label, note } in file.segments {
            if end.0 <= start.0 {
                return Err(refuse(
                    &format!("end: \"{}", String::from(end).trim_end_matches('s')),
                    "a segment must end after its start".to_owned(),
                ));
            }
            let decision = if matches!(verdict, Verdict::Keep) { Decision::Keep } else { Decision::Reject };
            review.segments.push(Arc::new(Segment {
                start: Anchor { source: key(&source)?, at: start.0 },
                length: end.0 - start.0,
                decision,
                label,
                note,
            }));
        }
        for format::Annotation { source, start, end, tag } in file.annotations {
            if end.0 < start.0 {
                return Err(refuse(
                    &format!("\"{}\"", tag.label),
                    "an annotation cannot end before its start".to_owned(),
                ));
            }
            review.learn_label(&tag, false);
            let (start, length) = (Anchor { source: key(&source)?, at: start.0 }, end.0 - start.0);
            review.annotations.push(Arc::new(AnchoredAnnotation { start, length, tag }));
        }
        for format::Accepted { source, stream, kind, nth, at, note } in file.accepted {
            // A file that gave no streams is not among the sources.
            let source = if stream.is_none() && !keys.contains_key(&source.path()) {
                resolved(&folder, &source.path()).into()
            } else {
                key(&source)?
            };
            review.accepted.insert(FindingKey { source, stream, kind, nth, at: at.0 }, note);
        }
        let mut project = Self {
            settings: file.settings,
            review,
            workspace: file.workspace,
            saved: Some(Saved::new(path, &text)),
            recovered_from: None,
        };
        request.name = path.file_stem().map(|name| name.to_string_lossy().into_owned());
        if let Some(format::Recovers { name, project: original }) = file.recovers {
            request.name = Some(name);
            project.recovered_from = Some(path.to_owned());
            project.saved = original.map(|(path, hash)| Saved { path: path.path(), hash });
        }
        Ok(project)
    }

    /// Unless it `may_replace` anything, it replaces only the file that it came from, and that only if unchanged.
    pub fn save(&self, recording: &Recording, path: &Path, may_replace: bool) -> Result<Saved, SaveError> {
        if !has_extension(path) || recording.holds(path) {
            return Err(StoredError::new(
                path,
                format!("a project's name must end in .{EXTENSION}, and be no source's"),
            )
            .into());
        }
        let is_there = path.exists();
        if is_there && !may_replace {
            let is_same_file = |saved: &&Saved| dunce::canonicalize(&saved.path).ok() == dunce::canonicalize(path).ok();
            let saved = self.saved.as_ref().filter(is_same_file).ok_or_else(|| SaveError::Exists(path.to_owned()))?;
            if saved.is_changed_elsewhere() {
                return Err(SaveError::ChangedElsewhere(path.to_owned()));
            }
        }
        Ok(self.write(recording, path, None, is_there || may_replace)?)
    }

    /// Saves it for a recording of which some files have `moved`. It replaces what is at `path`.
    pub fn save_moved(&self, recording: &Recording, path: &Path, moved: Moved<'_>) -> Result<Saved, StoredError> {
        write_file(path, true, |folder| self.as_file(recording, folder, Some(moved)))
    }

    pub(crate) fn write(
        &self,
        recording: &Recording,
        path: &Path,
        recovers: Option<format::Recovers>,
        overwrites: bool,
    ) -> Result<Saved, StoredError> {
        write_file(path, overwrites, |folder| format::File { recovers, ..self.as_file(recording, folder, None) })
    }
}

/// `describe` is given the file's real folder.
fn write_file(
    path: &Path,
    overwrites: bool,
    describe: impl FnOnce(&Path) -> format::File,
) -> Result<Saved, StoredError> {
    let failed = |error| StoredError::io(path, &error);
    let text = stored::to_text(&describe(&real_folder(path).map_err(failed)?));
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    atomic::write_durably_if(&target, overwrites, |out| out.write_all(text.as_bytes())).map_err(failed)?;
    Ok(Saved::new(path, &text))
}
