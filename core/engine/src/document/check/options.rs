//! Checks one recording of many, from the cache if nothing has changed.

use std::path::PathBuf;
use std::sync::Arc;

use hyperframes_formats::job::catch_panic;
use hyperframes_formats::{ImportChoices, InputFile, Job, registry};
use hyperframes_model::FindingKind;
use hyperframes_store::{FileState, cache};

use crate::analysis::survey::{self, Figures, Questions};
use crate::output::report::Checked;
use crate::recording::{OpenError, Recording, Request, Resolved, TimelineFinding};
use crate::review::Snapshot;
use crate::review::project::Project;
use crate::schema::profile::Profile;
use crate::schema::report::Report;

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

    /// The verdict on an open recording. It analyses the signals first if those count.
    pub fn check_open(&self, name: String, snapshot: &mut Snapshot, job: &Job) -> Checked {
        if self.is_deep() {
            snapshot.analyse(job);
        }
        Checked::new(Report::new(name, snapshot, self.profile.as_deref()), snapshot, self.thumbnails, job)
    }

    /// Checks one recording of a batch. An error or a panic becomes a failed report, so that the batch goes on.
    pub fn check(&self, inputs: &[PathBuf], job: &Job) -> Checked {
        let name = name_of(inputs);
        match catch_panic(|| self.cached_or_checked(inputs, job)) {
            Ok(Ok(checked)) => checked,
            Ok(Err(error)) => Report::unreadable(name, &error.to_string()).into(),
            Err(panicked) => Report::unreadable(name, &panicked.to_string()).into(),
        }
    }

    /// The figures of some recordings, each with its inputs and its name. One that cannot be opened spoils no other.
    pub fn survey(&self, recordings: &[(Vec<PathBuf>, String)], questions: &Questions, job: &Job) -> Vec<Figures> {
        let measure = |(place, (inputs, name)): (usize, &(Vec<PathBuf>, String))| {
            let job = job.part(place as f64 / recordings.len() as f64, 1.0 / recordings.len() as f64);
            match Snapshot::open(self.request(inputs), &job) {
                Ok(snapshot) => Figures::of(name.clone(), &snapshot.recording, questions, &job),
                Err(error) => Figures::failed(name.clone(), &error),
            }
        };
        let mut all: Vec<_> = recordings.iter().enumerate().take_while(|_| !job.is_cancelled()).map(measure).collect();
        survey::compare(&mut all);
        all
    }

    fn cached_or_checked(&self, inputs: &[PathBuf], job: &Job) -> Result<Checked, OpenError> {
        let mut request = self.request(inputs);
        let project = Project::take_from(&mut request)?;
        let entry = self.cache_entry(inputs, &request, &project, job)?;
        let cached = entry.as_ref().and_then(cache::Entry::load::<String>);
        if let Some(checked) = cached.and_then(|text| serde_json::from_str(&text).ok()) {
            return Ok(checked);
        }
        // An option may name a file that only some of the recordings have, so names are not checked.
        let recording = Arc::new(Recording::load(request, &Recording::default(), job)?.unless_empty()?);
        let mut snapshot = Snapshot { recording, project, signals: None };
        let checked = self.check_open(name_of(inputs), &mut snapshot, job);

        // A file may be unreadable, or a list's pictures absent, for a reason that leaves no trace in the key.
        let may_be_temporary =
            |each: &TimelineFinding| matches!(each.finding.kind, FindingKind::Unreadable | FindingKind::CountMismatch);
        let is_lasting = !job.is_cancelled() && !snapshot.findings().iter().any(may_be_temporary);
        // The key knows nothing of other files that a reader drew on.
        let is_keyed =
            snapshot.recording.sources().iter().all(|source| source.read_from.len() <= source.file.paths().count());
        if let (Some(entry), Ok(text)) = (entry.filter(|_| is_lasting && is_keyed), serde_json::to_string(&checked)) {
            entry.store(&text);
        }
        Ok(checked)
    }

    fn cache_entry(
        &self,
        inputs: &[PathBuf],
        request: &Request,
        project: &Project,
        job: &Job,
    ) -> Result<Option<cache::Entry>, OpenError> {
        let Resolved { files, manifests, passed_over, left_out, .. } = request.resolve(job)?;
        // Nothing here would tell of a change inside a folder of pictures, an archive or an episode.
        if files.iter().any(|file| !file.identity.is_file()) {
            return Ok(None);
        }
        let read = files.iter().chain(&manifests).map(|file| file.identity.to_path_buf());
        let named = files.iter().filter(|file| file.is_named_by_user);
        let consulted = named.flat_map(|file| registry::sidecars_of(&file.identity));
        let files: Vec<_> = read.chain(consulted).map(|path| (FileState::of(&path), path)).collect();
        let others: Vec<_> =
            passed_over.iter().map(ToString::to_string).chain(left_out.iter().map(InputFile::name)).collect();
        let options =
            (&self.choices, self.profile.as_ref().map(|profile| profile.to_text()), self.is_deep(), self.thumbnails);
        let saved = project.saved.as_ref().map(|saved| (&saved.path, &saved.hash));
        Ok(cache::Entry::new("checks", &(hyperframes_media::library_versions(), options, inputs, saved, files, others)))
    }
}

pub(super) fn name_of(inputs: &[PathBuf]) -> String {
    inputs.first().map(|input| input.to_string_lossy().into_owned()).unwrap_or_default()
}
