//! Checks recordings in a process of their own, so that one which crashes it or never ends spoils no other.
//!
//! A worker is this program with the same arguments. It reads the index of an input, and answers with a line of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use hyperframes_engine::check::Checked;
use hyperframes_model::Delta;

/// It ends as soon as its parent does, even in the middle of a check.
pub fn serve(check: impl Fn(usize) -> Checked, out: &mut impl Write) -> anyhow::Result<()> {
    let (sender, indices) = channel();
    hyperframes_engine::spawn("orders", move || {
        io::stdin()
            .lines()
            .map_while(|line| line.ok()?.parse::<usize>().ok())
            .try_for_each(|index| sender.send(index))
            .ok();
        std::process::exit(0);
    });
    Ok(indices.into_iter().try_for_each(|index| super::write_json(out, &check(index)).and_then(|()| out.flush()))?)
}

struct Process {
    child: Child,
    answers: Receiver<String>,
}

impl Process {
    fn start() -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["check", "--worker"]).args(std::env::args_os().skip(2));
        let (mut child, (sender, answers)) = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?, channel());
        let lines = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?).lines();
        hyperframes_engine::spawn("answers", move || {
            _ = lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, answers })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub struct Worker {
    timeout: Option<Delta>,
    process: Option<Process>,
}

impl Worker {
    pub fn new(timeout: Option<Delta>) -> Self {
        Self { timeout, process: None }
    }

    /// After a failure, the next check gets a new process.
    pub fn check(&mut self, index: usize) -> Result<Checked, String> {
        let mut process = self
            .process
            .take()
            .map_or_else(Process::start, Ok)
            .map_err(|error| format!("its check cannot be started: {error}"))?;
        process.child.stdin.as_mut().and_then(|orders| writeln!(orders, "{index}").ok());
        let patience =
            self.timeout.map_or(Duration::MAX, |timeout| Duration::from_nanos(timeout.as_nanos().unsigned_abs()));
        let answer = process.answers.recv_timeout(patience).map_err(|error| match error {
            RecvTimeoutError::Timeout => format!("its check took longer than {}", self.timeout.unwrap_or_default()),
            RecvTimeoutError::Disconnected => format!(
                "its check crashed or ran out of memory ({})",
                process.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
            ),
        })?;
        self.process = Some(process);
        serde_json::from_str(&answer).map_err(|error| error.to_string())
    }
}
