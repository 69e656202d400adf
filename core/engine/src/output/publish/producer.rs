//! Sends entries to the shards, and minds how far behind their consumers are.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use hyperframes_formats::Job;
use redis::RedisError;

use super::pictures::Store;
use super::server::{Server, code_of, pause};
use super::shard::Shard;
use super::{Figures, Options, PublishError, SHEDDING_AT};

pub(super) const REFRESH: Duration = Duration::from_millis(100);
/// How often a full stream is looked at.
const POLL: Duration = Duration::from_millis(5);
const MAX_WAITING: usize = 100;

/// Why sending has stopped.
pub(super) enum Stop {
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

pub(super) struct Producer<'a> {
    pub options: &'a Options,
    pub job: &'a Job,
    watch: &'a mut dyn FnMut(&Figures),
    pub server: Server,
    shards: Vec<Shard>,
    pub store: Option<Store<'a>>,
    pub began: Instant,
    refreshed: Instant,
    /// The entries that have not been sent yet.
    pub waiting: usize,
    pub figures: Figures,
}

impl<'a> Producer<'a> {
    pub fn open(options: &'a Options, job: &'a Job, watch: &'a mut dyn FnMut(&Figures)) -> Result<Self, PublishError> {
        let store = options.pictures.as_ref().map(|own| {
            Store::open(own).map_err(|error| PublishError::Failed(format!("{}: {error}", own.folder.display())))
        });
        Ok(Self {
            options,
            job,
            watch,
            server: Server::connect(&options.address, job)?,
            shards: (0..options.address.shards).map(|shard| Shard::new(options.address.stream(shard))).collect(),
            store: store.transpose()?,
            began: Instant::now(),
            refreshed: Instant::now(),
            waiting: 0,
            figures: Figures::default(),
        })
    }

    /// Drops what waits, and gives the checkpoints that Redis has for each shard.
    pub fn start(&mut self) -> Result<Vec<HashMap<String, String>>, Stop> {
        self.waiting = 0;
        Ok(self.shards.iter_mut().map(|shard| shard.start(&mut self.server.connection)).collect::<Result<_, _>>()?)
    }

    /// Waits until a transient failure is over. Then [`Self::start`] tells where to go on.
    pub fn recover(&mut self, stop: Stop) -> Result<(), PublishError> {
        match stop {
            Stop::Overtaken | Stop::Lost(_) => Ok(()),
            Stop::Redis(error) if code_of(&error).as_deref() == Some("OOM") => self.wait_for_memory(),
            Stop::Redis(error) => {
                self.server.recover(error, self.job)?;
                self.figures.reconnections += 1;
                Ok(())
            }
            Stop::Other(error) => Err(error),
        }
    }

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

    pub fn flush(&mut self) -> Result<(), Stop> {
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

    pub fn refresh(&mut self) -> Result<(), Stop> {
        self.flush()?;
        let most_unread = self.options.trims_unread.then_some(self.options.backlog_limit);
        for shard in &mut self.shards {
            let before = shard.backlog;
            let trimmed = shard.refresh(&mut self.server.connection, self.options.length, most_unread)?;
            self.figures.trimmed_unread += trimmed;
            self.figures.consumed += before.saturating_sub(shard.backlog + trimmed);
        }
        self.figures.backlog = self.shards.iter().map(|shard| shard.backlog).max().unwrap_or(0);
        self.refreshed = Instant::now();
        self.figures.elapsed = self.began.elapsed();
        (self.watch)(&self.figures);
        Ok(())
    }

    pub fn refresh_if_due(&mut self) -> Result<(), Stop> {
        if self.refreshed.elapsed() >= REFRESH { self.refresh() } else { Ok(()) }
    }

    /// Gives the streams with priority if frames must be shed. At the limit it waits, since nothing unread may go.
    pub fn make_room(&mut self, shard: usize) -> Result<Option<&'a [String]>, Stop> {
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
        Ok((!is_lossless && is_over(self, SHEDDING_AT)).then_some(&self.options.priority))
    }

    pub fn count_shed(&mut self, is_whole: bool, frames: usize) {
        self.figures.shed.hyperframes += usize::from(is_whole);
        self.figures.shed.frames += frames;
    }

    /// `checkpoint` says how far the series of that `key` has come with this entry.
    pub fn push(&mut self, shard: usize, json: String, key: &str, checkpoint: String) -> Result<(), Stop> {
        self.shards[shard].push(json, key, checkpoint);
        self.waiting += 1;
        if self.waiting >= MAX_WAITING { self.flush() } else { Ok(()) }
    }
}
