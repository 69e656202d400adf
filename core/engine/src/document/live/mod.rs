//! Watches a rig while it records.
//!
//! Each input has a recorder on a thread of its own, which only writes files and their arrivals. A [`Watch`] reads
//! those as they grow, and makes a [`Recording`] of them at each look. So a slow reader loses nothing.

mod address;
mod follow;
mod health;
mod link;
mod news;
mod recorders;
mod spool;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub use address::LiveInput;
pub(super) use follow::Follow;
pub use follow::LiveStatus;
pub use health::{Health, StreamState};
use hyperframes_formats::live::Following;
use hyperframes_formats::{InputFile, Loaded, check_input, file_pattern, io_message};
pub use link::LinkState;
pub use news::News;
pub use spool::Spool;

use self::address::Protocol;
use self::health::HealthTracker;
use self::link::Link;
use crate::analysis::tune::live::Clock;
use crate::recording::{OpenError, Recording, Request};

/// How long the first attempts to connect are waited for.
const CONNECTING: Duration = Duration::from_millis(1500);
/// A camera may take this long to show a keyframe, and is not idle meanwhile.
const FIRST_ATTEMPT: Duration = Duration::from_secs(10);
const SHORTEST_REST: Duration = Duration::from_millis(80);
const MAX_FILES: usize = hyperframes_formats::MAX_SOURCES;

#[derive(Debug, thiserror::Error)]
pub enum WatchError {
    /// A sentence that names the input.
    #[error("{0}")]
    Input(String),
    #[error("{}: {}", .0.display(), io_message(.1))]
    Folder(PathBuf, std::io::Error),
    #[error(transparent)]
    Open(#[from] OpenError),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WatchOptions {
    pub inputs: Vec<LiveInput>,
    /// The folder that keeps all that comes.
    pub record: Option<PathBuf>,
    /// Without one, the most bytes that the spool takes.
    pub spool_limit: Option<u64>,
    /// Whether pictures and sound will be decoded meanwhile.
    pub decodes: bool,
}

struct Recorder {
    input: LiveInput,
    link: Arc<Link>,
    thread: Option<JoinHandle<()>>,
}

pub struct Watch {
    spool: Arc<Spool>,
    recorders: Vec<Recorder>,
    request: Request,
    decodes: bool,
    following: Following,
    files: Vec<InputFile>,
    /// What the last look that found anything has read.
    loaded: Loaded,
    is_outdated: bool,
    recording: Arc<Recording>,
    tracker: HealthTracker,
    health: Vec<Health>,
    began: Instant,
    /// When the last look began.
    looked: Instant,
}

fn check_inputs(options: &WatchOptions) -> Result<(), WatchError> {
    for (index, input) in options.inputs.iter().enumerate() {
        if options.inputs[..index].contains(input) {
            return Err(WatchError::Input(format!("{}: it is named twice", input.name())));
        }
        let LiveInput::Path(path) = input else { continue };
        check_input(path).map_err(OpenError::from)?;
        let real =
            |path: &Path| std::path::absolute(path).ok()?.ancestors().find_map(|above| dunce::canonicalize(above).ok());
        if let Some(folder) =
            options.record.as_ref().filter(|folder| real(folder).zip(real(path)).is_some_and(|(a, b)| a.starts_with(b)))
        {
            return Err(WatchError::Input(format!(
                "{}: it lies in {}, which is watched",
                folder.display(),
                path.display()
            )));
        }
    }
    Ok(())
}

impl Watch {
    /// Returns once its inputs listen. The `request` says how they are read; its own inputs are not used.
    pub fn start(options: WatchOptions, mut request: Request) -> Result<Self, WatchError> {
        check_inputs(&options)?;
        let spool = Arc::new(Spool::new(options.record.as_deref(), options.spool_limit)?);
        let path_of = |input: &LiveInput| if let LiveInput::Path(path) = input { Some(path.clone()) } else { None };
        request.inputs = options.inputs.iter().filter_map(path_of).filter(|_| !spool.is_kept()).collect();
        let name = |path: &Path| Some(std::path::absolute(path).ok()?.file_name()?.display().to_string());
        request.name = options
            .record
            .as_deref()
            .or(request.inputs.first().map(PathBuf::as_path))
            .and_then(name)
            .or(Some("live".to_owned()));
        if request.inputs.len() < options.inputs.len() {
            request.inputs.push(spool.folder.clone());
        }
        let recorder = |input: LiveInput| {
            let (own, topics) = (input.clone(), request.choices.streams.only.clone());
            let (link, thread) = Link::start(&spool, move |link| recorders::record(&own, &topics, link));
            Recorder { input, link, thread: Some(thread) }
        };
        let watch = Self {
            recorders: options.inputs.into_iter().map(recorder).collect(),
            spool,
            request,
            decodes: options.decodes,
            following: Following::default(),
            files: Vec::new(),
            loaded: Loaded::default(),
            is_outdated: false,
            recording: Arc::default(),
            tracker: HealthTracker::default(),
            health: Vec::new(),
            began: Instant::now(),
            looked: Instant::now(),
        };
        while watch.is_connecting() && watch.began.elapsed() < CONNECTING {
            std::thread::sleep(Duration::from_millis(5));
        }
        // Other inputs are tried again until their peer is there, but a UDP port that is in use will stay so.
        for Recorder { input, link, .. } in &watch.recorders {
            if let (LiveInput::Network(address), LinkState::Down(cause)) = (input, link.state())
                && address.protocol == Protocol::Udp
            {
                return Err(WatchError::Input(format!("{address}: it cannot be listened on: {cause}")));
            }
        }
        watch.spool.note_heard();
        Ok(watch)
    }

    fn is_connecting(&self) -> bool {
        self.recorders.iter().any(|own| own.link.state() == LinkState::Connecting)
    }

    /// Each input by its name.
    pub fn links(&self) -> Vec<(String, LinkState)> {
        self.recorders.iter().map(|own| (own.input.name(), own.link.state())).collect()
    }

    pub fn spool(&self) -> &Arc<Spool> {
        &self.spool
    }

    /// What opens all that has come as an ordinary recording.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Reads the same inputs in another way from the next look on.
    pub fn amend(&mut self, request: Request) {
        self.request = Request {
            inputs: self.request.inputs.clone(),
            name: self.request.name.clone(),
            is_growing: false,
            ..request
        };
        self.is_outdated = true;
    }

    /// As of the last look.
    pub fn recording(&self) -> &Arc<Recording> {
        &self.recording
    }

    pub fn health(&self) -> &[Health] {
        &self.health
    }

    pub fn clock(&self) -> Clock {
        Clock { now: self.spool.now(), read_until: self.spool.time_at(self.following.read_until()) }
    }

    /// For how long no input has given anything.
    pub fn idle(&self) -> Duration {
        if self.is_connecting() && self.began.elapsed() < FIRST_ATTEMPT {
            self.spool.note_heard();
        }
        self.spool.idle()
    }

    /// Whether nothing more can come.
    pub fn has_ended(&self) -> bool {
        self.spool.job.is_cancelled() || self.recorders.iter().all(|own| own.link.state() == LinkState::Ended)
    }

    /// A warning, if the disk or the spool will soon be full.
    pub fn room_warning(&self) -> Option<String> {
        self.spool.check_room()
    }

    /// Why it has stopped by itself, if that was a fault.
    pub fn failure(&self) -> Option<String> {
        self.spool.failure()
    }

    /// Sleeps until the next look is due. Slow looks come less often, so that they leave the recorders a core.
    pub fn rest(&self) {
        let took = self.looked.elapsed();
        std::thread::sleep(SHORTEST_REST.saturating_sub(took).max(took.min(Duration::from_secs(1))));
    }

    /// Reads what has come, and says whether the recording is a new one.
    pub fn look(&mut self) -> Result<bool, WatchError> {
        self.read(false)
    }

    /// Stops the recorders, and reads the rest.
    pub fn finish(&mut self) -> Result<(), WatchError> {
        self.stop();
        self.read(true).map(drop)
    }

    fn stop(&mut self) {
        self.spool.job.cancel();
        // Nothing interrupts a read of standard input.
        let others = self.recorders.iter_mut().filter(|own| own.input != LiveInput::StandardInput);
        others.filter_map(|own| own.thread.take()).for_each(|thread| drop(thread.join()));
    }

    fn read(&mut self, is_last: bool) -> Result<bool, WatchError> {
        self.looked = Instant::now();
        let excluded: Vec<_> = self.request.excluded().map(|pattern| file_pattern(pattern)).collect();
        for followed in self.spool.take_new_files() {
            if self.files.len() >= MAX_FILES {
                self.spool.fail(format!("it has over {MAX_FILES} files, which is the limit, so the watch has stopped"));
            } else if !excluded.iter().any(|pattern| followed.file.fits(pattern)) {
                self.files.push(followed.file.clone());
                let log = followed.log.clone();
                self.following.add(followed).map_err(|error| WatchError::Folder(log, error))?;
            }
        }
        let choices = self.request.choices_for(self.files.iter());
        let loaded = self.following.read_on(&choices, self.decodes, is_last);
        let is_new = std::mem::take(&mut self.is_outdated) || loaded.is_some();
        if let Some(loaded) = loaded {
            self.loaded = loaded;
        }
        if is_new {
            let mut loaded = self.loaded.clone();
            loaded.sources.retain(|source| !self.request.removed().contains(&source.file.path));
            let is_running = |id: &str| self.health.iter().all(|own| own.id != id || own.state != StreamState::Stopped);
            self.recording = Arc::new(Recording::so_far(&self.request, choices, loaded, &self.recording, is_running)?);
        }
        self.health = self.tracker.update(&self.recording, |file| self.spool.time_at(self.following.looked_at(file)));
        Ok(is_new)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stop();
        // This cannot wait until the spool is dropped, since a recorder that waits for standard input holds on to it.
        self.spool.remove_if_empty();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_watch_that_records_nothing_removes_only_the_folders_that_it_made() {
        let (rig, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for record in [out.path().join("day").join("take"), out.path().to_owned()] {
            let inputs = vec![LiveInput::Path(rig.path().to_owned())];
            let options = WatchOptions { inputs, record: Some(record.clone()), ..WatchOptions::default() };
            let watch = Watch::start(options, Request::default()).unwrap();
            assert!(record.is_dir());
            drop(watch);
            assert_eq!(out.path().read_dir().unwrap().count(), 0);
        }
    }
}
