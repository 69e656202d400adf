//! The open recording, as a window holds it: snapshots that background jobs keep up to date.
//!
//! No method here reads a file or waits. Workers call the wake closure, and [`Document::poll`] then
//! takes in what they have made.

mod mailbox;
mod passes;
mod pictures;
mod samples;
mod tuner;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};

pub use pictures::{Motion, PictureFeed, Shown, Wanted};
pub use samples::{SampleFeed, Samples};
pub use tuner::{TuneRequest, Tuned, Tuner};

use self::passes::Passes;
use crate::analyze::{self, Analysis};
use crate::read::{self, Content, ImportChoices, ImportOptions};
use crate::{Job, Located, OpenError, Recording, spawn};

/// Tells the owner that there is something to poll. It is called from any thread.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// What the user has asked to be open.
#[derive(Clone, Default)]
struct Request {
    inputs: Vec<PathBuf>,
    removed: Vec<Arc<Path>>,
    choices: ImportChoices,
}

struct Loading {
    job: Job,
    request: Request,
    result: Receiver<Outcome>,
}

struct Outcome {
    opened: Option<(Request, Recording)>,
    problems: Vec<String>,
}

/// What [`Document::poll`] took in.
#[derive(Debug, Default)]
pub struct News {
    pub has_new_recording: bool,
    pub has_new_analysis: bool,
    /// Inputs that could not be opened, each with its name and the cause.
    pub problems: Vec<String>,
}

/// Long work that is under way.
pub struct Progress {
    /// `Opening`, `Analysing front/video`.
    pub label: String,
    pub share_done: f64,
}

pub struct Document {
    wake: Wake,
    request: Request,
    recording: Arc<Recording>,
    loading: Option<Loading>,
    passes: Passes,
    findings: Arc<[Located]>,
}

impl Document {
    pub fn new(wake: Wake) -> Self {
        Self {
            wake,
            request: Request::default(),
            recording: Arc::default(),
            loading: None,
            passes: Passes::default(),
            findings: Arc::default(),
        }
    }

    pub fn recording(&self) -> &Arc<Recording> {
        &self.recording
    }

    /// For each stream, what its pass has found so far.
    pub fn analyses(&self) -> &[Arc<Analysis>] {
        self.passes.analyses()
    }

    /// The recording's findings, and those of the passes so far.
    pub fn findings(&self) -> &Arc<[Located]> {
        &self.findings
    }

    pub fn choices(&self) -> &ImportChoices {
        &self.request.choices
    }

    /// The files and folders that are open.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.request.inputs
    }

    /// The inputs and import flags with which a command opens the same recording.
    pub fn arguments(&self) -> Vec<String> {
        let (recording, Request { inputs, removed, choices }) = (&self.recording, &self.request);
        let spell =
            |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy().into_owned();
        let mut words: Vec<String> = if removed.is_empty() {
            inputs.iter().map(|input| spell(input)).collect()
        } else {
            recording.sources().iter().map(|source| spell(&source.file.path)).collect()
        };
        for source in recording.sources().iter().filter(|source| source.table().is_some()) {
            for (name, value) in choices.for_file(&source.file, false).flags() {
                words.extend([format!("--{name}"), format!("{}={value}", spell(&source.file.path))]);
            }
        }
        words
    }

    /// Opens `inputs` in place of what is open, which stays if none of them can be opened.
    pub fn open(&mut self, inputs: Vec<PathBuf>, choices: ImportChoices) {
        self.load(Request { inputs, removed: Vec::new(), choices });
    }

    /// Opens `inputs` beside what is open.
    pub fn add(&mut self, inputs: Vec<PathBuf>) {
        let mut request = self.latest_request();
        request.removed.retain(|file| !inputs.iter().any(|input| file.starts_with(input)));
        request.inputs.retain(|input| !inputs.contains(input));
        request.inputs.extend(inputs);
        self.load(request);
    }

    /// Leaves a file out of the recording.
    pub fn remove(&mut self, file: Arc<Path>) {
        let mut request = self.latest_request();
        request.removed.push(file);
        self.load(request);
    }

    /// Reads a table again with other options.
    pub fn import(&mut self, file: &Path, options: ImportOptions) {
        let mut request = self.latest_request();
        request.choices.set_exactly(file, options);
        self.load(request);
    }

    pub fn close(&mut self) {
        self.cancel();
        *self = Self::new(Arc::clone(&self.wake));
    }

    fn latest_request(&self) -> Request {
        self.loading.as_ref().map_or(&self.request, |loading| &loading.request).clone()
    }

    fn load(&mut self, request: Request) {
        let (sender, result) = sync_channel(1);
        let job = Job::default();
        if let Some(outdated) = self.loading.replace(Loading { job: job.clone(), request: request.clone(), result }) {
            outdated.job.cancel();
        }
        let (known, wake) = (Arc::clone(&self.recording), Arc::clone(&self.wake));
        spawn("open", move || {
            sender.send(open(request, &known, &job)).ok();
            wake();
        });
    }

    /// Stops the opening if there is one, and else the analysis.
    pub fn cancel(&mut self) {
        match self.loading.take() {
            Some(loading) => loading.job.cancel(),
            None => self.passes.cancel(),
        }
    }

    /// Whether a cancel has left some stream's analysis unfinished.
    pub fn is_analysis_stopped(&self) -> bool {
        self.passes.is_stopped()
    }

    pub fn resume_analysis(&mut self) {
        self.passes.start(&self.recording, &self.wake);
    }

    pub fn is_opening(&self) -> bool {
        self.loading.is_some()
    }

    pub fn progress(&self) -> Option<Progress> {
        let opening = self
            .loading
            .as_ref()
            .map(|loading| Progress { label: "Opening".to_owned(), share_done: loading.job.share_done() });
        opening.or_else(|| {
            let (stream, share_done) = self.passes.progress()?;
            Some(Progress { label: format!("Analysing {}", self.recording.stream(stream).stream.id()), share_done })
        })
    }

    pub fn poll(&mut self) -> News {
        let mut news = News::default();
        let outcome = match self.loading.as_ref().map(|loading| loading.result.try_recv()) {
            Some(Ok(outcome)) => Some(outcome),
            Some(Err(TryRecvError::Disconnected)) => Some(Outcome {
                opened: None,
                problems: vec!["Opening failed because of a fault in Hyperframes".to_owned()],
            }),
            Some(Err(TryRecvError::Empty)) | None => None,
        };
        if let Some(Outcome { opened, problems }) = outcome {
            (self.loading, news.problems) = (None, problems);
            if let Some((request, recording)) = opened {
                (self.request, self.recording) = (request, Arc::new(recording));
                self.passes.start(&self.recording, &self.wake);
                news.has_new_recording = true;
            }
        }
        let findings_before: usize = self.analyses().iter().map(|analysis| analysis.findings.len()).sum();
        news.has_new_analysis = self.passes.poll();
        let has_deep_findings =
            findings_before > 0 || self.analyses().iter().any(|analysis| !analysis.findings.is_empty());
        if news.has_new_recording || news.has_new_analysis && has_deep_findings {
            self.findings = analyze::findings(&self.recording, self.analyses()).into();
        }
        news
    }
}

/// Unlike a command, the window opens what it can even if an input is absent.
fn open(mut request: Request, known: &Recording, job: &Job) -> Outcome {
    let mut problems = Vec::new();
    request.inputs.retain(|input| read::check_input(input).map_err(|error| problems.push(error.to_string())).is_ok());
    let attempt = || -> Result<Recording, OpenError> {
        let mut files = read::discover(&request.inputs, job)?;
        files.retain(|file| !request.removed.contains(&file.path));
        Recording::new(&request.inputs, read::load(files, &request.choices, known.loaded(), job)?)
    };
    let recording = match attempt() {
        Ok(recording) => recording,
        Err(error) => return Outcome { opened: None, problems: [problems, vec![error.to_string()]].concat() },
    };
    // The first drawing of a channel would otherwise build its summary on the window's thread.
    for each in recording.streams() {
        if let Content::Table(table) = each.content {
            for channel in &table.channels {
                channel.extent(0..0);
            }
        }
    }
    // A table that only lacks an import choice is kept, so that the choice can be made.
    let can_be_mended = recording.refusals().iter().any(|refusal| refusal.is_error() && refusal.preview.is_some());
    if recording.sources().is_empty() && !can_be_mended && request.removed.is_empty() {
        problems.extend(recording.reasons_for_nothing(&request.inputs));
        return Outcome { opened: None, problems };
    }
    let is_new = |refusal: &&read::Refusal| {
        !known.refusals().iter().any(|old| old.file == refusal.file && old.finding == refusal.finding)
    };
    problems.extend(
        recording.refusals().iter().filter(|refusal| refusal.is_error()).filter(is_new).map(ToString::to_string),
    );
    Outcome { opened: Some((request, recording)), problems }
}
