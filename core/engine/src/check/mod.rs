//! Checks recordings, one or many, and writes what was found for people and for programs.

mod batch;
mod html;
mod report;
mod summary;
mod thumbnails;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use batch::{in_order, in_parallel};
use hyperframes_model::FindingKind;
pub use report::{FindingReport, Report, SegmentReport, SourceReport, StreamReport, Verdict};
use serde::{Deserialize, Serialize};
pub use summary::{Format, Totals, Writer};

use crate::cache::{self, Slot};
use crate::export::Subject;
use crate::profile::Profile;
use crate::project::Project;
use crate::read::{self, ImportChoices, InputFile};
use crate::request::Resolved;
use crate::{Job, Located, OpenError, Recording, Request, analyze};

/// How recordings are checked.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub choices: ImportChoices,
    pub profile: Option<Arc<Profile>>,
    /// Whether signals are checked too; `None` leaves that to the profile.
    pub deep: Option<bool>,
    /// How many of the worst findings get a thumbnail.
    pub thumbnails: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    pub report: Report,
    /// PNG in Base64, by the index of the finding.
    pub thumbnails: BTreeMap<usize, String>,
}

impl From<Report> for Checked {
    fn from(report: Report) -> Self {
        Self { report, thumbnails: BTreeMap::new() }
    }
}

impl Checked {
    /// The subject's findings include those inside the signal if `options` is deep.
    pub fn new(name: String, subject: Subject<'_>, options: &Options, job: &Job) -> Self {
        let report = Report::new(name, subject, options.profile.as_deref(), options.is_deep());
        Self { thumbnails: thumbnails::make(subject, &report, options.thumbnails, job), report }
    }
}

impl Options {
    pub fn request(&self, inputs: &[PathBuf]) -> Request {
        Request {
            profile: self.profile.clone(),
            fills_cache: self.is_deep(),
            ..Request::new(inputs.to_vec(), self.choices.clone())
        }
    }

    pub fn is_deep(&self) -> bool {
        self.deep.unwrap_or_else(|| self.profile.as_ref().is_some_and(|profile| profile.is_deep()))
    }

    /// One of many, so it fails instead of giving an error. It comes from the cache if no file of it has changed.
    pub fn check(&self, inputs: &[PathBuf], job: &Job) -> Checked {
        let name = inputs.first().map(|input| input.to_string_lossy().into_owned()).unwrap_or_default();
        let attempt = || -> Result<Checked, OpenError> {
            let mut request = self.request(inputs);
            let project = Project::take_from(&mut request)?;
            let slot = self.slot(inputs, &request, &project, job)?;
            let cached = slot.as_ref().and_then(Slot::load::<String>).and_then(|text| serde_json::from_str(&text).ok());
            if let Some(checked) = cached {
                return Ok(checked);
            }
            // An option may name a file that only some of the recordings have.
            let recording = Recording::load(request, &Recording::default(), job)?.unless_empty()?;
            let findings =
                analyze::findings(&recording, &if self.is_deep() { analyze::all(&recording, job) } else { Vec::new() });
            let subject = Subject {
                recording: &recording,
                findings: &findings,
                settings: &project.settings,
                review: &project.review,
            };
            let checked = Checked::new(name.clone(), subject, self, job);
            // A file may be unreadable, or a list's pictures absent, for a reason that leaves no trace in the key.
            let may_pass =
                |each: &Located| matches!(each.finding.kind, FindingKind::Unreadable | FindingKind::CountMismatch);
            let is_lasting = !job.is_cancelled() && !findings.iter().any(may_pass);
            // The key knows nothing of other files that a reader drew on.
            let is_keyed =
                recording.sources().iter().all(|source| source.read_from.len() <= source.file.paths().count());
            slot.filter(|_| is_lasting && is_keyed)
                .zip(serde_json::to_string(&checked).ok())
                .and_then(|(slot, text)| slot.store(&text).ok());
            Ok(checked)
        };
        let outcome = crate::job::catch_fault(attempt)
            .map_err(str::to_owned)
            .and_then(|outcome| outcome.map_err(|error| error.to_string()));
        outcome.unwrap_or_else(|cause| Report::unreadable(name, &cause).into())
    }

    fn slot(
        &self,
        inputs: &[PathBuf],
        request: &Request,
        project: &Project,
        job: &Job,
    ) -> Result<Option<Slot>, OpenError> {
        let Resolved { files, manifests, passed_over, left_out, .. } = request.resolve(job)?;
        // Nothing here would tell of a change inside a folder of pictures, an archive or an episode.
        if files.iter().any(|file| !file.identity.is_file()) {
            return Ok(None);
        }
        let read = files.iter().chain(&manifests).map(|file| file.identity.to_path_buf());
        let consulted =
            files.iter().filter(|file| file.is_named_by_user).flat_map(|file| read::consulted_beside(&file.identity));
        let files: Vec<_> = read.chain(consulted).map(|path| (cache::file_state(&path), path)).collect();
        let others: Vec<_> =
            passed_over.iter().map(ToString::to_string).chain(left_out.iter().map(InputFile::name)).collect();
        let program = cache::program_state();
        Ok(Slot::named(
            "checks",
            format!("{program:?} {self:?} {inputs:?} {:?} {files:?} {others:?}", project.saved).as_bytes(),
        ))
    }
}
