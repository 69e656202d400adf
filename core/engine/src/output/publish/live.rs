//! Publishes hyperframes as they close. It has a thread of its own, so that slow consumers hold up nothing else.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::JoinHandle;

use hyperframes_formats::Job;
use parking_lot::Mutex;

use super::entries::{Entries, Label};
use super::producer::{Producer, REFRESH, Stop};
use super::{Figures, Options, PublishError, run_name};
use crate::analysis::tune::live::LiveHyperframe;
use crate::output::line::Line;
use crate::recording::Recording;

/// With so many hyperframes unsent, the watch waits. Its recorders do not.
const MAX_UNSENT: usize = 100_000;

/// A hyperframe, and whether it is the last of its series.
type Closed = (LiveHyperframe, bool);

#[derive(Default)]
struct Shared {
    recording: Arc<Recording>,
    figures: Figures,
}

pub struct LivePublisher {
    sender: SyncSender<Closed>,
    shared: Arc<Mutex<Shared>>,
    thread: JoinHandle<Result<(), PublishError>>,
}

/// An entry that Redis is not yet known to have.
struct Unconfirmed {
    shard: usize,
    key: String,
    index: usize,
    json: String,
}

struct Run<'a> {
    producer: Producer<'a>,
    name: String,
    /// By their sources.
    series: BTreeMap<String, Entries>,
    unconfirmed: Vec<Unconfirmed>,
    /// The one for which there is no room yet.
    next: Option<Closed>,
}

impl Run<'_> {
    fn send(&mut self, recording: &Recording) -> Result<(), Stop> {
        let Some((live, _)) = &self.next else { return Ok(()) };
        let source = live.source.clone().unwrap_or_else(|| recording.name().to_owned());
        let shard = self.producer.options.address.shard_of(&source);
        let priority = self.producer.make_room(shard)?;
        let Some((live, is_last)) = self.next.take() else { return Ok(()) };
        let key =
            format!("{:016x}", twox_hash::XxHash3_128::oneshot(format!("{source} {}", self.name).as_bytes()) >> 64);
        let entries = self.series.entry(source.clone()).or_default();
        let streams = live.streams.iter().map(|id| recording.streams().find(|each| each.stream.id() == id));
        let (window, store) = (live.hyperframe.window, self.producer.store.as_mut());
        let payloads = entries.payloads(streams.zip(live.held.iter().cloned()), window.span.start, priority, store)?;
        let label = Label { identity: &key, series: &key, source: &source, first: 0, is_last };
        let (entry, shed) =
            entries.take(payloads, label, |payloads| Line::of_live_with(&live, payloads.into_iter()))?;
        self.producer.count_shed(entry.is_none(), shed);
        let Some(json) = entry else { return Ok(()) };
        self.unconfirmed.push(Unconfirmed { shard, key: key.clone(), index: window.index, json: json.clone() });
        self.producer.push(shard, json, &key, window.index.to_string())
    }

    /// Sends what Redis lacks, and then all that comes.
    fn send_all(&mut self, closed: &Receiver<Closed>, shared: &Mutex<Shared>) -> Result<(), Stop> {
        let checkpoints = self.producer.start()?;
        let is_there = |own: &Unconfirmed| {
            checkpoints[own.shard].get(&own.key).and_then(|checkpoint| checkpoint.parse().ok()) >= Some(own.index)
        };
        for own in self.unconfirmed.iter().filter(|own| !is_there(own)) {
            self.producer.push(own.shard, own.json.clone(), &own.key, own.index.to_string())?;
        }
        loop {
            let recording = Arc::clone(&shared.lock().recording);
            self.send(&recording)?;
            drop(recording);
            self.next = closed.try_recv().ok();
            if self.next.is_none() {
                self.producer.flush()?;
            }
            self.producer.refresh_if_due()?;
            if self.producer.waiting == 0 {
                self.unconfirmed.clear();
            }
            if self.next.is_none() {
                match closed.recv_timeout(REFRESH) {
                    Err(RecvTimeoutError::Disconnected) => return self.producer.refresh(),
                    next => self.next = next.ok(),
                }
            }
        }
    }
}

impl LivePublisher {
    /// It fails at once if the server cannot be reached.
    pub fn start(options: Options) -> Result<Self, PublishError> {
        let shared = Arc::new(Mutex::new(Shared::default()));
        let own = Arc::clone(&shared);
        let (sender, closed) = sync_channel(MAX_UNSENT);
        let (connected, has_connected) = sync_channel(1);
        let thread = std::thread::spawn(move || {
            let job = Job::default();
            let mut watch = |figures: &Figures| own.lock().figures = *figures;
            let producer = Producer::open(&options, &job, &mut watch)?;
            connected.send(()).ok();
            let mut run =
                Run { producer, name: run_name(), series: BTreeMap::new(), unconfirmed: Vec::new(), next: None };
            while let Err(stop) = run.send_all(&closed, &own) {
                run.producer.recover(stop)?;
            }
            Ok(())
        });
        let publisher = Self { sender, shared, thread };
        if has_connected.recv().is_ok() {
            Ok(publisher)
        } else {
            Err(publisher.finish().err().unwrap_or(hyperframes_formats::Cancelled.into()))
        }
    }

    /// `are_last` says that no more will come. Says whether it is still publishing; if not, [`Self::finish`] tells why.
    pub fn publish(&self, recording: &Arc<Recording>, hyperframes: &[LiveHyperframe], are_last: bool) -> bool {
        self.shared.lock().recording = Arc::clone(recording);
        let is_last = |index: usize| {
            are_last && hyperframes[index + 1..].iter().all(|later| later.source != hyperframes[index].source)
        };
        let mut all = hyperframes.iter().enumerate();
        all.all(|(index, live)| self.sender.send((live.clone(), is_last(index))).is_ok()) && !self.thread.is_finished()
    }

    pub fn figures(&self) -> Figures {
        self.shared.lock().figures
    }

    /// Waits until all is sent.
    pub fn finish(self) -> Result<Figures, PublishError> {
        drop(self.sender);
        self.thread.join().map_err(|_| PublishError::Failed("publishing met a fault in Hyperframes".to_owned()))??;
        Ok(self.shared.lock().figures)
    }
}
