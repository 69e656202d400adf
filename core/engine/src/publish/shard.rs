//! One Redis stream: what has been sent to it, how far behind its consumers are, and its trimming.

use std::collections::HashMap;

use redis::streams::{StreamInfoGroup, StreamInfoGroupsReply, StreamPendingReply, StreamRangeReply};
use redis::{Connection, RedisResult, cmd};

/// An entry's id, as numbers that sort.
fn parsed(id: &str) -> (u64, u64) {
    let (time, number) = id.split_once('-').unwrap_or_default();
    (time.parse().unwrap_or(0), number.parse().unwrap_or(0))
}

pub(super) struct Shard {
    key: String,
    /// Entries that the slowest group has not acknowledged, as last asked, and those sent since.
    pub backlog: usize,
    has_groups: bool,
    waiting: Vec<String>,
    /// For each series, where `waiting` leaves it.
    marks: HashMap<String, String>,
}

impl Shard {
    pub fn new(key: String) -> Self {
        Self { key, backlog: 0, has_groups: false, waiting: Vec::new(), marks: HashMap::new() }
    }

    fn marks_key(&self) -> String {
        format!("sent:{}", self.key)
    }

    /// Drops what waits, and gives the marks that Redis has. They go with a stream that somebody has deleted.
    pub fn start(&mut self, redis: &mut Connection) -> RedisResult<HashMap<String, String>> {
        *self = Self::new(self.key.clone());
        if !cmd("EXISTS").arg(&self.key).query::<bool>(redis)? {
            cmd("DEL").arg(self.marks_key()).exec(redis)?;
        }
        cmd("HGETALL").arg(self.marks_key()).query(redis)
    }

    pub fn push(&mut self, json: String, series: &str, mark: String) {
        self.waiting.push(json);
        self.marks.insert(series.to_owned(), mark);
        self.backlog += usize::from(self.has_groups);
    }

    /// Entries and their marks go in one transaction, so that after any failure the marks say what is there.
    pub fn flush(&mut self, redis: &mut Connection) -> RedisResult<usize> {
        let (mut pipe, count) = (redis::pipe(), self.waiting.len());
        for json in self.waiting.drain(..) {
            pipe.cmd("XADD").arg(&self.key).arg("*").arg("json").arg(json);
        }
        if count > 0 {
            pipe.cmd("HSET").arg(self.marks_key()).arg(std::mem::take(&mut self.marks)).atomic().exec(redis)?;
        }
        Ok(count)
    }

    fn behind(&self, group: &StreamInfoGroup, length: usize, redis: &mut Connection) -> RedisResult<usize> {
        // Redis knows no lag before version 7, nor after some trimming.
        let unread = match group.lag {
            Some(lag) => lag,
            None => cmd("XRANGE")
                .arg(&self.key)
                .arg(format!("({}", group.last_delivered_id))
                .arg("+")
                .query::<StreamRangeReply>(redis)?
                .ids
                .len(),
        };
        Ok((unread + group.pending).min(length))
    }

    /// Asks for the backlog, and trims to `length` what every group is done with.
    /// With `most_unread`, it trims to that whatever is unread. Gives how many entries went that no group had read.
    pub fn refresh(&mut self, redis: &mut Connection, length: usize, most_unread: Option<usize>) -> RedisResult<usize> {
        let held: usize = cmd("XLEN").arg(&self.key).query(redis)?;
        let exists = held > 0 || cmd("EXISTS").arg(&self.key).query(redis)?;
        let groups = if exists {
            cmd("XINFO").arg("GROUPS").arg(&self.key).query::<StreamInfoGroupsReply>(redis)?.groups
        } else {
            Vec::new()
        };
        self.has_groups = !groups.is_empty();
        self.backlog =
            groups.iter().try_fold(0, |most, group| self.behind(group, held, redis).map(|own| own.max(most)))?;
        if let Some(most) = most_unread.filter(|&most| self.backlog > most) {
            cmd("XTRIM").arg(&self.key).arg("MAXLEN").arg(most).exec(redis)?;
            return Ok(std::mem::replace(&mut self.backlog, most) - most);
        }
        if held > length {
            // Of the entries that are too many, those before the first that a group still needs.
            let oldest: StreamRangeReply = cmd("XRANGE")
                .arg(&self.key)
                .arg("-")
                .arg("+")
                .arg("COUNT")
                .arg((held - length).min(10_000) + 1)
                .query(redis)?;
            let mut kept_from = oldest.ids.last().map_or((0, 0), |entry| parsed(&entry.id));
            for group in &groups {
                kept_from = kept_from.min(match cmd("XPENDING").arg(&self.key).arg(&group.name).query(redis)? {
                    StreamPendingReply::Data(pending) => parsed(&pending.start_id),
                    _ => parsed(&group.last_delivered_id),
                });
            }
            let gone = cmd("XTRIM")
                .arg(&self.key)
                .arg("MINID")
                .arg(format!("{}-{}", kept_from.0, kept_from.1))
                .query(redis)?;
            return Ok(if self.has_groups { 0 } else { gone });
        }
        Ok(0)
    }
}
