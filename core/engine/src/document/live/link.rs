//! A recorder's thread, and how its connection is doing.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::spool::Spool;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkState {
    /// Its first attempt is under way.
    Connecting,
    Up,
    /// With the cause. It is tried again.
    Down(String),
    Ended,
}

/// What a recorder is given.
pub(super) struct Link {
    pub spool: Arc<Spool>,
    state: Mutex<LinkState>,
}

/// Why a connection has ended, as a clause.
pub(super) type ConnectionError = Box<dyn std::error::Error>;

impl Link {
    pub fn start(spool: &Arc<Spool>, record: impl FnOnce(&Self) + Send + 'static) -> (Arc<Self>, JoinHandle<()>) {
        let link = Arc::new(Self { spool: Arc::clone(spool), state: Mutex::new(LinkState::Connecting) });
        let own = Arc::clone(&link);
        let thread = std::thread::spawn(move || {
            if let Err(fault) = hyperframes_formats::job::catch_panic(|| record(&own)) {
                own.spool.fail(format!("a recorder has stopped: {fault}"));
            }
            own.set(LinkState::Ended);
        });
        (link, thread)
    }

    pub fn state(&self) -> LinkState {
        self.state.lock().clone()
    }

    pub fn set(&self, state: LinkState) {
        *self.state.lock() = state;
    }

    pub fn is_stopped(&self) -> bool {
        self.spool.job.is_cancelled()
    }

    pub fn interrupt(&self) -> hyperframes_media::network::Interrupt {
        let job = self.spool.job.clone();
        Arc::new(move || job.is_cancelled())
    }

    /// Runs `connection` again whenever it fails, after ever longer pauses, until the watch stops.
    pub fn keep_connected(&self, mut connection: impl FnMut() -> Result<(), ConnectionError>) {
        let mut pause = FIRST_PAUSE;
        while !self.is_stopped() {
            let began = Instant::now();
            let Err(cause) = connection() else { return };
            if self.is_stopped() {
                return;
            }
            let has_held = self.state() == LinkState::Up && began.elapsed() > LONGEST_PAUSE;
            pause = if has_held { FIRST_PAUSE } else { (2 * pause).min(LONGEST_PAUSE) };
            self.set(LinkState::Down(cause.to_string()));
            let again = Instant::now() + pause;
            while Instant::now() < again && !self.is_stopped() {
                std::thread::sleep(FIRST_PAUSE / 4);
            }
        }
    }
}
