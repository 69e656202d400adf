//! A watch on a thread of its own, for the window.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Health, LinkState, Spool, Watch, WatchError, WatchOptions};
use crate::document::Wake;
use crate::recording::{Recording, Request};

/// The window redraws its lanes for each new recording, so its watch looks less often than that of a command.
const EXTRA_REST: Duration = Duration::from_millis(100);

/// How a watch is doing.
#[derive(Clone, Default)]
pub struct LiveStatus {
    /// Each input by its name.
    pub links: Vec<(String, LinkState)>,
    pub health: Vec<Health>,
    pub room_warning: Option<String>,
    pub spool: Option<Arc<Spool>>,
}

/// What a watch leaves.
pub(in crate::document) struct Ending {
    /// It opens all that has come.
    pub request: Option<Request>,
    pub problem: Option<String>,
}

#[derive(Default)]
struct Shared {
    is_stopping: bool,
    amended: Option<Request>,
    status: Option<LiveStatus>,
    recording: Option<Arc<Recording>>,
    ending: Option<Ending>,
}

/// Dropping it stops the watch, and waits until its files are closed.
pub(in crate::document) struct Follow {
    shared: Arc<Mutex<Shared>>,
    thread: Option<std::thread::JoinHandle<()>>,
}

fn run(watch: &mut Watch, shared: &Mutex<Shared>, wake: &Wake) -> Result<(), WatchError> {
    while !(shared.lock().is_stopping || watch.has_ended()) {
        if let Some(request) = shared.lock().amended.take() {
            watch.amend(request);
        }
        let is_new = watch.look()? && watch.recording().streams().len() > 0;
        let (links, health, spool) = (watch.links(), watch.health().to_vec(), Some(Arc::clone(watch.spool())));
        let status = LiveStatus { links, health, room_warning: watch.room_warning(), spool };
        let mut own = shared.lock();
        own.status = Some(status);
        if is_new && own.amended.is_none() {
            own.recording = Some(Arc::clone(watch.recording()));
        }
        drop(own);
        wake();
        watch.rest();
        std::thread::sleep(EXTRA_REST);
    }
    Ok(())
}

impl Follow {
    pub fn start(options: WatchOptions, request: Request, wake: Wake) -> Self {
        let shared = Arc::new(Mutex::new(Shared::default()));
        let own = Arc::clone(&shared);
        let thread = std::thread::spawn(move || {
            let ending = match Watch::start(WatchOptions { decodes: true, ..options }, request) {
                Ok(mut watch) => {
                    let ran = hyperframes_formats::job::catch_panic(|| run(&mut watch, &own, &wake));
                    watch.stop();
                    let problem = ran
                        .map_or_else(|fault| Some(fault.to_string()), |ran| ran.err().map(|error| error.to_string()));
                    Ending { request: Some(watch.request().clone()), problem: problem.or(watch.failure()) }
                }
                Err(error) => Ending { request: None, problem: Some(error.to_string()) },
            };
            own.lock().ending = Some(ending);
            wake();
        });
        Self { shared, thread: Some(thread) }
    }

    pub fn amend(&self, request: Request) {
        let mut shared = self.shared.lock();
        shared.amended = Some(request);
        shared.recording = None;
    }

    pub fn stop(&self) {
        self.shared.lock().is_stopping = true;
    }

    /// What is new since the last poll.
    pub fn poll(&self) -> (Option<LiveStatus>, Option<Arc<Recording>>, Option<Ending>) {
        let mut shared = self.shared.lock();
        (shared.status.take(), shared.recording.take(), shared.ending.take())
    }
}

impl Drop for Follow {
    fn drop(&mut self) {
        self.stop();
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}
