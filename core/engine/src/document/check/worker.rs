//! Checks recordings in a process of their own, so that one which crashes it or never ends spoils no other.
//!
//! A worker is a program that calls [`serve`]. It reads orders and writes answers, each as a line of JSON.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use hyperframes_formats::{Cancelled, ImportChoices, Job};
use hyperframes_model::Delta;
use serde::{Deserialize, Serialize};

use super::options::{Options, name_of};
use crate::output::report::Checked;
use crate::schema::profile::Profile;
use crate::schema::report::Report;
use crate::schema::stored::StoredPath;
use crate::threads::spawn;

/// How often a checker that waits for its worker looks whether its job is cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// How a worker is started. Its arguments carry the import choices.
#[derive(Clone, Debug)]
pub struct WorkerCommand {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

#[derive(Serialize, Deserialize)]
struct Order {
    inputs: Vec<StoredPath>,
    /// The text of the profile.
    profile: Option<String>,
    deep: bool,
    thumbnails: usize,
}

#[derive(Debug, thiserror::Error)]
enum WorkerError {
    #[error("its check cannot be started: {0}")]
    Io(#[from] io::Error),
    #[error("its check took longer than {0}")]
    Timeout(Delta),
    #[error("its check crashed or ran out of memory ({0})")]
    Crashed(ExitStatus),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Answers the orders on standard input. `at_end` is called on another thread as soon as that is closed, so that the
/// worker can end with its parent, even in the middle of a check.
pub fn serve(choices: &ImportChoices, out: &mut impl Write, at_end: fn()) -> io::Result<()> {
    let (sender, lines) = sync_channel(1);
    spawn("orders", move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)).ok();
        at_end();
    });
    for line in lines {
        let Order { inputs, profile, deep, thumbnails } = serde_json::from_str(&line)?;
        let profile = profile.map(|text| Profile::parse(&text)).transpose().map_err(io::Error::other)?;
        let options =
            Options { choices: choices.clone(), profile: profile.map(Arc::new), deep: Some(deep), thumbnails };
        let inputs: Vec<PathBuf> = inputs.iter().map(StoredPath::path).collect();
        serde_json::to_writer(&mut *out, &options.check(&inputs, &Job::default()))?;
        writeln!(out)?;
        out.flush()?;
    }
    Ok(())
}

struct Process {
    child: Child,
    answers: Receiver<String>,
}

impl Process {
    fn start(WorkerCommand { program, arguments }: &WorkerCommand) -> io::Result<Self> {
        let mut child = Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?).lines();
        let (sender, answers) = sync_channel(1);
        spawn("answers", move || _ = lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Self { child, answers })
    }

    fn answer(&mut self, timeout: Option<Delta>, job: &Job) -> Result<String, WorkerError> {
        let began = Instant::now();
        let patience = timeout.map_or(Duration::MAX, |timeout| Duration::from_nanos(timeout.as_nanos().unsigned_abs()));
        while let Some(left) = patience.checked_sub(began.elapsed()) {
            match self.answers.recv_timeout(left.min(POLL_INTERVAL)) {
                Ok(answer) => return Ok(answer),
                Err(RecvTimeoutError::Timeout) => job.unless_cancelled()?,
                Err(RecvTimeoutError::Disconnected) => return Err(WorkerError::Crashed(self.child.wait()?)),
            }
        }
        Err(WorkerError::Timeout(timeout.unwrap_or_default()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// Checks one recording after another: in a worker, or without a command in this process.
pub struct Checker<'a> {
    options: &'a Options,
    command: Option<&'a WorkerCommand>,
    timeout: Option<Delta>,
    process: Option<Process>,
}

impl<'a> Checker<'a> {
    pub fn new(options: &'a Options, command: Option<&'a WorkerCommand>, timeout: Option<Delta>) -> Self {
        Self { options, command, timeout, process: None }
    }

    pub fn check(&mut self, inputs: &[PathBuf], job: &Job) -> Checked {
        // One check's progress must not pass for that of the batch.
        let Some(command) = self.command else { return self.options.check(inputs, &job.part(0.0, 0.0)) };
        self.ask(command, inputs, job)
            .unwrap_or_else(|error| Report::unreadable(name_of(inputs), &error.to_string()).into())
    }

    /// After a failure, the next check gets a new process.
    fn ask(&mut self, command: &WorkerCommand, inputs: &[PathBuf], job: &Job) -> Result<Checked, WorkerError> {
        let order = Order {
            inputs: inputs.iter().map(|input| StoredPath::new(input)).collect(),
            profile: self.options.profile.as_ref().map(|profile| profile.to_text()),
            deep: self.options.is_deep(),
            thumbnails: self.options.thumbnails,
        };
        let mut process = self.process.take().map_or_else(|| Process::start(command), Ok)?;
        let line = serde_json::to_string(&order).map_err(io::Error::from)?;
        // A worker that has died is noticed by its lack of an answer.
        if let Some(orders) = &mut process.child.stdin {
            writeln!(orders, "{line}").ok();
        }
        let answer = process.answer(self.timeout, job)?;
        self.process = Some(process);
        Ok(serde_json::from_str(&answer).map_err(io::Error::from)?)
    }
}
