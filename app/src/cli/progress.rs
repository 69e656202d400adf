//! Shows long work on standard error, if that is a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use hyperframes_engine::Job;

pub fn showing<T>(label: &str, work: impl FnOnce(&Job) -> T) -> T {
    let job = &Job::default();
    if !io::stderr().is_terminal() {
        return work(job);
    }
    let (running, finished) = sync_channel::<()>(0);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(Duration::from_millis(250)) == Err(RecvTimeoutError::Timeout) {
                write!(io::stderr(), "\r{label} {:3.0}%", 100.0 * job.share_done()).ok();
            }
            clear();
        });
        let _until_done = running;
        work(job)
    })
}

/// Makes room for a line of output.
pub fn clear() {
    if io::stderr().is_terminal() {
        write!(io::stderr(), "\r\x1b[K").ok();
    }
}
