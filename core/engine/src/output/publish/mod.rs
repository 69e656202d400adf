//! Replays hyperframes into Redis Streams, as a live pipeline would send them; and the reference consumer.

pub mod consume;
mod pictures;
mod series;
mod server;
mod shard;
mod shedding;

use hyperframes_formats::Cancelled;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::{Duration, Instant};

use hyperframes_model::Time;
pub use pictures::PictureOptions;
use redis::RedisError;
pub(crate) use series::Entry;
pub use series::Shed;
pub use server::{Address, PublishError};

use self::pictures::Store;
use self::series::Series;
use self::server::{Server, code_of, pause};
use self::shard::Shard;
use crate::output::line::Assembled;
use hyperframes_formats::Job;

/// Percent of the limit.
pub const WARNING_AT: usize = 70;
pub const SHEDDING_AT: usize = 90;
const REFRESH: Duration = Duration::from_millis(100);
/// How often a full stream is looked at.
const POLL: Duration = Duration::from_millis(5);
const MAX_WAITING: usize = 100;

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

enum Stop {
    Redis(RedisError),
    /// Another run has sent some of the same hyperframes.
    Overtaken,
    /// The stream of that name is gone, with entries that were sent to it.
    Lost(String),
    Other(PublishError),
}

impl From<RedisError> for Stop {
    fn from(error: RedisError) -> Self {
        Self::Redis(error)
    }
}

impl From<PublishError> for Stop {
    fn from(error: PublishError) -> Self {
        Self::Other(error)
    }
}

struct Run<'a> {
    options: &'a Options,
    job: &'a Job,
    watch: &'a mut dyn FnMut(&Figures),
    server: Server,
    shards: Vec<Shard>,
    series: Vec<Series<'a>>,
    store: Option<Store<'a>>,
    name: String,
    began: Instant,
    /// The time on the timeline at which it began.
    origin: Option<Time>,
    refreshed: Instant,
    waiting: usize,
    figures: Figures,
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
    if let Some((name, _)) =
        recordings.first().filter(|_| recordings.iter().all(|(_, own)| own.recording.timeline().end() <= options.from))
    {
        return Err(PublishError::Failed(format!("{name}: {} is past the end", options.from)));
    }
    let store = options.pictures.as_ref().map(|own| {
        Store::open(own).map_err(|error| PublishError::Failed(format!("{}: {error}", own.folder.display())))
    });
    let series = recordings.iter().flat_map(|(name, assembled)| {
        assembled.windowing.parts.iter().map(|part| Series::new(name, assembled, part, options))
    });
    let mut run = Run {
        options,
        job,
        watch,
        server: Server::connect(&options.address, job)?,
        shards: (0..options.address.shards).map(|shard| Shard::new(options.address.stream(shard))).collect(),
        series: series.collect(),
        store: store.transpose()?,
        name: format!("{:x}", jiff::Timestamp::now().as_microsecond()),
        began: Instant::now(),
        origin: None,
        refreshed: Instant::now(),
        waiting: 0,
        figures: Figures::default(),
    };
    loop {
        match run.send_all() {
            Ok(()) => return Ok(run.figures),
            Err(Stop::Overtaken) => {}
            Err(Stop::Redis(error)) if code_of(&error).as_deref() == Some("OOM") => run.wait_for_memory()?,
            Err(Stop::Redis(error)) => {
                run.server.recover(error, job)?;
                run.figures.reconnections += 1;
            }
            Err(Stop::Lost(stream)) => {
                return Err(run.server.failure(format!(
                    "{stream} was evicted or deleted, with whatever was unread in it; set maxmemory-policy to \
                     noeviction, and publish again"
                )));
            }
            Err(Stop::Other(error)) => return Err(error),
        }
    }
}

impl Run<'_> {
    /// Frees what every group has read, and gives the consumers time to read more.
    fn wait_for_memory(&mut self) -> Result<(), PublishError> {
        for shard in &mut self.shards {
            // Any other trouble is met again by the next entry.
            shard.refresh(&mut self.server.connection, 0, None).ok();
        }
        if self.server.waits(self.options.patience, self.job)? {
            return Ok(());
        }
        let patience = self.options.patience;
        Err(self
            .server
            .failure(format!("it has reached its maxmemory, and no consumer has made room in {patience:.0?}")))
    }

    /// From where Redis says that each series is. One that has lost entries in a restart gets them again.
    fn send_all(&mut self) -> Result<(), Stop> {
        let marks: Vec<_> =
            self.shards.iter_mut().map(|shard| shard.start(&mut self.server.connection)).collect::<Result<_, _>>()?;
        for series in &mut self.series {
            if !series.resume(marks[series.shard].get(&series.key), &self.name, self.options.again) {
                return Err(self.server.failure("another run has started the same replay over").into());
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
            self.figures.resumed_after = done;
            self.origin = Some(due.peek().filter(|_| done > 0).map_or(self.options.from, |first| first.0.0));
        }
        self.refresh()?;
        while let Some(Reverse((time, index))) = due.pop() {
            self.wait_for(time)?;
            self.send(index)?;
            done += 1;
            if !self.job.report_progress(done as f64 / all as f64) {
                return Err(PublishError::Cancelled(Cancelled).into());
            }
            due.extend(self.series[index].upcoming().map(|(_, time)| Reverse((time, index))));
        }
        self.refresh()
    }

    fn flush(&mut self) -> Result<(), Stop> {
        self.waiting = 0;
        for shard in &mut self.shards {
            let sent = shard.flush(&mut self.server.connection)?;
            self.figures.sent += sent;
            if sent > 0 {
                self.server.has_worked();
            }
        }
        Ok(())
    }

    fn refresh(&mut self) -> Result<(), Stop> {
        self.flush()?;
        let most_unread = self.options.trims_unread.then_some(self.options.backlog_limit);
        for shard in &mut self.shards {
            let (before, trimmed) =
                (shard.backlog, shard.refresh(&mut self.server.connection, self.options.length, most_unread)?);
            self.figures.trimmed_unread += trimmed;
            self.figures.consumed += before.saturating_sub(shard.backlog + trimmed);
        }
        self.figures.backlog = self.shards.iter().map(|shard| shard.backlog).max().unwrap_or(0);
        self.refreshed = Instant::now();
        self.figures.elapsed = self.began.elapsed();
        (self.watch)(&self.figures);
        Ok(())
    }

    fn wait_for(&mut self, time: Time) -> Result<(), Stop> {
        let ahead = (time - self.origin.unwrap_or_default()).as_seconds_f64().max(0.0);
        let due = self
            .options
            .speed
            .map_or(Duration::ZERO, |speed| Duration::try_from_secs_f64(ahead / speed).unwrap_or(Duration::MAX));
        loop {
            if self.refreshed.elapsed() >= REFRESH {
                self.refresh()?;
            }
            let Some(rest) = due.checked_sub(self.began.elapsed()) else { return Ok(()) };
            self.flush()?;
            pause(rest.min(REFRESH), self.job)?;
        }
    }

    /// Tells whether frames must be shed. At the limit it waits, since nothing unread may go.
    fn make_room(&mut self, shard: usize) -> Result<bool, Stop> {
        let Options { backlog_limit: limit, is_lossless, trims_unread, patience, .. } = *self.options;
        let is_over = |run: &Self, percent: usize| 100 * run.shards[shard].backlog >= percent.saturating_mul(limit);
        // The count rises with each entry, but only Redis knows how far it has fallen.
        if is_over(self, if is_lossless { 100 } else { SHEDDING_AT }) && self.waiting > 0 {
            self.refresh()?;
        }
        let mut since = (Instant::now(), self.shards[shard].backlog);
        while is_over(self, 100) && !trims_unread {
            if self.shards[shard].backlog < since.1 {
                since = (Instant::now(), self.shards[shard].backlog);
            } else if since.0.elapsed() > patience {
                let stream = self.options.address.stream(shard);
                return Err(self
                    .server
                    .failure(format!(
                        "a group of {stream} is {} entries behind, and has acknowledged none for {patience:.0?}",
                        since.1
                    ))
                    .into());
            }
            pause(POLL, self.job)?;
            self.refresh()?;
        }
        Ok(!is_lossless && is_over(self, SHEDDING_AT))
    }

    fn send(&mut self, index: usize) -> Result<(), Stop> {
        let priority = self.make_room(self.series[index].shard)?.then_some(&self.options.priority[..]);
        let series = &mut self.series[index];
        let Some((window, _)) = series.upcoming() else { return Ok(()) };
        let (entry, shed) = series.take(window, priority, self.store.as_mut())?;
        self.figures.shed = Shed {
            hyperframes: self.figures.shed.hyperframes + usize::from(entry.is_none()),
            frames: self.figures.shed.frames + shed,
        };
        if let Some(json) = entry {
            self.shards[series.shard].push(json, &series.key, series.mark());
            self.waiting += 1;
        }
        if self.waiting >= MAX_WAITING { self.flush() } else { Ok(()) }
    }
}
