//! Replays hyperframes into Redis Streams, as a live pipeline would send them; and the reference consumer.

pub mod consume;
mod entries;
mod live;
mod pictures;
mod producer;
mod series;
mod server;
mod shard;
mod shedding;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

pub(crate) use entries::Entry;
pub use entries::Shed;
use hyperframes_formats::{Cancelled, Job};
use hyperframes_model::Time;
pub use live::LivePublisher;
pub use pictures::PictureOptions;
pub(crate) use server::Server;
pub use server::{Address, PublishError};

use self::producer::{Producer, REFRESH, Stop};
use self::series::Series;
use self::server::pause;
use crate::output::line::Assembled;

/// Percent of the limit.
pub const WARNING_AT: usize = 70;
pub const SHEDDING_AT: usize = 90;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub address: Address,
    /// `None` for as fast as it goes.
    pub speed: Option<f64>,
    pub from: Time,
    /// Entries that a group may be behind, in each shard.
    pub backlog_limit: usize,
    pub is_lossless: bool,
    pub trims_unread: bool,
    /// Streams that are never shed.
    pub priority: Vec<String>,
    /// Entries that a shard keeps after they have been read.
    pub length: usize,
    /// How long a full stream may stand still.
    pub patience: Duration,
    /// Whether what an earlier run sent is sent again.
    pub again: bool,
    pub pictures: Option<PictureOptions>,
}

impl Options {
    pub fn new(address: Address) -> Self {
        Self {
            address,
            speed: Some(1.0),
            from: Time::ZERO,
            backlog_limit: 10_000,
            is_lossless: false,
            trims_unread: false,
            priority: Vec::new(),
            length: 100_000,
            patience: Duration::from_mins(1),
            again: false,
            pictures: None,
        }
    }
}

/// A run so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Figures {
    pub elapsed: Duration,
    pub sent: usize,
    /// What an earlier run had sent or shed.
    pub resumed_after: usize,
    pub shed: Shed,
    pub trimmed_unread: usize,
    /// Of the fullest shard.
    pub backlog: usize,
    /// Entries that the slowest groups have acknowledged meanwhile.
    pub consumed: usize,
    pub reconnections: usize,
}

struct Run<'a> {
    producer: Producer<'a>,
    series: Vec<Series<'a>>,
    name: String,
    /// The time on the timeline at which it began.
    origin: Option<Time>,
}

/// Plays `recordings`, each under its name, side by side. `watch` hears how it goes, about ten times a second.
pub fn publish(
    recordings: &[(String, Assembled)],
    options: &Options,
    job: &Job,
    watch: &mut dyn FnMut(&Figures),
) -> Result<Figures, PublishError> {
    if let Some(name) = options
        .priority
        .iter()
        .find(|name| !recordings.iter().flat_map(|(_, own)| own.recording.streams()).any(|each| each.is_named(name)))
    {
        return Err(PublishError::Failed(format!("there is no stream \"{name}\" to give priority")));
    }
    if let Some((name, _)) = recordings.first()
        && recordings.iter().all(|(_, own)| own.recording.timeline().end() <= options.from)
    {
        return Err(PublishError::Failed(format!("{name}: {} is past the end", options.from)));
    }
    let series = recordings.iter().flat_map(|(name, assembled)| {
        assembled.windowing.parts.iter().map(|part| Series::new(name, assembled, part, options))
    });
    let mut run = Run {
        producer: Producer::open(options, job, watch)?,
        series: series.collect(),
        name: run_name(),
        origin: None,
    };
    loop {
        match run.send_all() {
            Ok(()) => return Ok(run.producer.figures),
            Err(Stop::Lost(stream)) => {
                return Err(run.producer.server.failure(format!(
                    "{stream} was evicted or deleted, with whatever was unread in it; set maxmemory-policy to \
                     noeviction, and publish again"
                )));
            }
            Err(stop) => run.producer.recover(stop)?,
        }
    }
}

/// Tells a run from those before it.
fn run_name() -> String {
    format!("{:x}", jiff::Timestamp::now().as_microsecond())
}

impl Run<'_> {
    /// From where Redis says that each series is. One that has lost entries in a restart gets them again.
    fn send_all(&mut self) -> Result<(), Stop> {
        let (checkpoints, options) = (self.producer.start()?, self.producer.options);
        for series in &mut self.series {
            if !series.resume(checkpoints[series.shard].get(&series.key), &self.name, options.again) {
                return Err(self.producer.server.failure("another run has started the same replay over").into());
            }
        }
        let [all, mut done] =
            [0, 1].map(|which| self.series.iter().map(|series| series.counts()[which]).sum::<usize>());
        let mut due: BinaryHeap<_> = self
            .series
            .iter()
            .enumerate()
            .filter_map(|(index, series)| Some(Reverse((series.upcoming()?.1, index))))
            .collect();
        if self.origin.is_none() {
            self.producer.figures.resumed_after = done;
            self.origin = Some(due.peek().filter(|_| done > 0).map_or(options.from, |first| first.0.0));
        }
        self.producer.refresh()?;
        while let Some(Reverse((time, index))) = due.pop() {
            self.wait_for(time)?;
            self.send(index)?;
            done += 1;
            if !self.producer.job.report_progress(done as f64 / all as f64) {
                return Err(PublishError::Cancelled(Cancelled).into());
            }
            due.extend(self.series[index].upcoming().map(|(_, time)| Reverse((time, index))));
        }
        self.producer.refresh()
    }

    fn wait_for(&mut self, time: Time) -> Result<(), Stop> {
        let producer = &mut self.producer;
        let ahead = (time - self.origin.unwrap_or_default()).as_seconds_f64().max(0.0);
        let at_speed = |speed: f64| Duration::try_from_secs_f64(ahead / speed).unwrap_or(Duration::MAX);
        let due = producer.options.speed.map_or(Duration::ZERO, at_speed);
        loop {
            producer.refresh_if_due()?;
            let Some(rest) = due.checked_sub(producer.began.elapsed()) else { return Ok(()) };
            producer.flush()?;
            pause(rest.min(REFRESH), producer.job)?;
        }
    }

    fn send(&mut self, index: usize) -> Result<(), Stop> {
        let series = &mut self.series[index];
        let priority = self.producer.make_room(series.shard)?;
        let Some((window, _)) = series.upcoming() else { return Ok(()) };
        let (entry, shed) = series.take(window, priority, self.producer.store.as_mut())?;
        self.producer.count_shed(entry.is_none(), shed);
        entry.map_or(Ok(()), |json| self.producer.push(series.shard, json, &series.key, series.checkpoint()))
    }
}
