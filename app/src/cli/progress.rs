//! Shows long work on standard error, if that is a terminal.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use hyperframes_engine::Job;
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

const STEPS: u32 = 1000;
/// Quicker work shows no bar.
const INTERVAL: Duration = Duration::from_millis(250);

static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn showing<T>(label: &'static str, work: impl FnOnce(&Job) -> T) -> T {
    let job = &Job::default();
    if !io::stderr().is_terminal() {
        return work(job);
    }
    let style = ProgressStyle::with_template("{prefix} {bar:30} {percent:>3}% {eta}").expect("the template is valid");
    let bar = ProgressBar::new(STEPS.into()).with_style(style).with_prefix(label);
    let outer = SHOWN.lock().replace(bar.clone());
    let (running, finished) = sync_channel::<()>(0);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is from 0 to 1000")]
                bar.set_position((job.fraction() * f64::from(STEPS)) as u64);
            }
            bar.finish_and_clear();
            *SHOWN.lock() = outer;
        });
        let _until_done = running;
        work(job)
    })
}

/// Takes the bar off the terminal while `print` writes a line.
pub fn aside<T>(print: impl FnOnce() -> T) -> T {
    let bar = SHOWN.lock().clone();
    match bar {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}
