//! One Redis stream: what has been sent to it, how far behind its consumers are, and its trimming.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use redis::streams::{
    StreamInfoGroup, StreamInfoGroupsReply, StreamInfoStreamReply, StreamPendingReply, StreamRangeReply,
};
use redis::{Connection, RedisResult, Value, cmd};

use super::producer::Stop;

/// Beside the checkpoints, the id of the newest entry that they speak of.
const NEWEST: &str = "newest";
/// For how long a count of a group's unread entries corrects its `lag`.
const RECOUNT: Duration = Duration::from_secs(1);

/// An entry's id, as numbers that sort.
type Id = (u64, u64);

fn parsed(id: &str) -> Id {
    let (time, number) = id.split_once('-').unwrap_or_default();
    (time.parse().unwrap_or(0), number.parse().unwrap_or(0))
}

fn spelled((time, number): Id) -> String {
    format!("{time}-{number}")
}

pub(super) struct Shard {
    pub key: String,
    /// Entries that the slowest group has not acknowledged, as last asked, and those sent since.
    pub backlog: usize,
    has_groups: bool,
    waiting: Vec<String>,
    /// For each series, where `waiting` leaves it.
    checkpoints: HashMap<String, String>,
    /// The checkpoints as this run last saw or left them in Redis.
    known: HashMap<String, String>,
    /// Of the entries that are known to have been sent. A stream that has not come this far was lost.
    newest: Id,
    /// For each group: by how much its `lag` was too high, and when.
    excess_lags: HashMap<String, (usize, Instant)>,
}

impl Shard {
    pub fn new(key: String) -> Self {
        Self {
            key,
            backlog: 0,
            has_groups: false,
            waiting: Vec::new(),
            checkpoints: HashMap::new(),
            known: HashMap::new(),
            newest: (0, 0),
            excess_lags: HashMap::new(),
        }
    }

    fn checkpoints_key(&self) -> String {
        format!("sent:{}", self.key)
    }

    /// `None` if there is no such stream.
    fn info(&self, redis: &mut Connection) -> RedisResult<Option<StreamInfoStreamReply>> {
        match cmd("XINFO").arg("STREAM").arg(&self.key).query(redis) {
            Err(error) if error.detail().is_some_and(|detail| detail.contains("no such key")) => Ok(None),
            other => other.map(Some),
        }
    }

    fn is_lost(&self, info: Option<&StreamInfoStreamReply>) -> bool {
        info.map_or((0, 0), |info| parsed(&info.last_generated_id)) < self.newest
    }

    /// The same as [`Self::info`], but if the entries that this run has sent are gone, it deletes their checkpoints
    /// and fails.
    fn whole_info(&self, redis: &mut Connection) -> Result<Option<StreamInfoStreamReply>, Stop> {
        let info = self.info(redis)?;
        if self.is_lost(info.as_ref()) {
            cmd("DEL").arg(self.checkpoints_key()).exec(redis)?;
            return Err(Stop::Lost(self.key.clone()));
        }
        Ok(info)
    }

    /// Drops the waiting entries, and gives the checkpoints that Redis has. Those of a stream that was deleted or
    /// evicted are deleted too.
    pub fn start(&mut self, redis: &mut Connection) -> RedisResult<HashMap<String, String>> {
        *self = Self::new(self.key.clone());
        self.known = cmd("HGETALL").arg(self.checkpoints_key()).query(redis)?;
        self.newest = self.known.remove(NEWEST).map_or((0, 0), |id| parsed(&id));
        let info = self.info(redis)?;
        if !self.known.is_empty() && (info.is_none() || self.is_lost(info.as_ref())) {
            cmd("DEL").arg(self.checkpoints_key()).exec(redis)?;
            *self = Self::new(self.key.clone());
        }
        Ok(self.known.clone())
    }

    pub fn push(&mut self, json: String, series: &str, checkpoint: String) {
        self.waiting.push(json);
        self.checkpoints.insert(series.to_owned(), checkpoint);
        self.backlog += usize::from(self.has_groups);
    }

    /// Sends the waiting entries and their checkpoints in one transaction, so that after any failure the checkpoints
    /// say what is there. It sends nothing if another run has moved them meanwhile.
    pub fn flush(&mut self, redis: &mut Connection) -> Result<usize, Stop> {
        while !self.waiting.is_empty() {
            let series: Vec<&String> = self.checkpoints.keys().collect();
            let mut look = redis::pipe();
            look.cmd("WATCH")
                .arg(&self.key)
                .arg(self.checkpoints_key())
                .ignore()
                .cmd("HMGET")
                .arg(self.checkpoints_key())
                .arg(&series);
            let (now,): (Vec<Option<String>>,) = look.query(redis)?;
            let before = self.whole_info(redis)?.map_or((0, 0), |info| parsed(&info.last_generated_id));
            // Checkpoints that were evicted tell nothing.
            if series.iter().zip(&now).any(|(series, now)| now.is_some() && now.as_ref() != self.known.get(*series)) {
                cmd("UNWATCH").exec(redis)?;
                return Err(Stop::Overtaken);
            }
            let mut pipe = redis::pipe();
            for json in &self.waiting {
                pipe.cmd("XADD").arg(&self.key).arg("*").arg("json").arg(json);
            }
            // The new entries' ids are not yet known, but they come after this one.
            pipe.cmd("HSET")
                .arg(self.checkpoints_key())
                .arg(&self.checkpoints)
                .arg(NEWEST)
                .arg(spelled((before.0, before.1 + 1)));
            if let Some(replies) = pipe.atomic().query::<Option<Vec<Value>>>(redis)? {
                let last =
                    replies.get(self.waiting.len() - 1).and_then(|id| redis::from_redis_value_ref::<String>(id).ok());
                self.newest = last.map_or(self.newest, |id| parsed(&id));
                self.known.extend(self.checkpoints.drain());
                return Ok(std::mem::take(&mut self.waiting).len());
            }
        }
        Ok(0)
    }

    /// Redis knows no `lag` before version 7, and until 2025 went on counting entries that were trimmed unread.
    fn unread(
        &mut self,
        group: &StreamInfoGroup,
        info: &StreamInfoStreamReply,
        redis: &mut Connection,
    ) -> RedisResult<usize> {
        let delivered = parsed(&group.last_delivered_id);
        if delivered >= parsed(&info.last_generated_id) {
            return Ok(0);
        }
        if delivered < parsed(&info.first_entry.id) {
            self.excess_lags.remove(&group.name);
            return Ok(info.length);
        }
        let excess = self.excess_lags.get(&group.name).filter(|(_, counted)| counted.elapsed() < RECOUNT);
        if let Some((lag, (excess, _))) = group.lag.zip(excess) {
            return Ok(lag.saturating_sub(*excess));
        }
        let mut range = cmd("XRANGE");
        range.arg(&self.key).arg(format!("({}", group.last_delivered_id)).arg(&info.last_generated_id);
        let unread = range.query::<Vec<Value>>(redis)?.len();
        if let Some(lag) = group.lag {
            self.excess_lags.insert(group.name.clone(), (lag.saturating_sub(unread), Instant::now()));
        }
        Ok(unread)
    }

    /// Asks for the backlog, and trims to `length` what every group is done with. With `most_unread`, it trims to that
    /// whatever is unread, and without a group to `length`. Gives how many entries went that no group had read.
    pub fn refresh(
        &mut self,
        redis: &mut Connection,
        length: usize,
        most_unread: Option<usize>,
    ) -> Result<usize, Stop> {
        let Some(info) = self.whole_info(redis)? else { return Ok(0) };
        let groups = match cmd("XINFO").arg("GROUPS").arg(&self.key).query::<StreamInfoGroupsReply>(redis) {
            Ok(reply) => reply.groups,
            Err(error) => return self.whole_info(redis).and(Err(error.into())),
        };
        self.has_groups = !groups.is_empty();
        self.backlog = 0;
        for group in &groups {
            let behind = (self.unread(group, &info, redis)? + group.pending).min(info.length);
            self.backlog = self.backlog.max(behind);
        }
        let trim_to = |most: usize, redis: &mut Connection| {
            cmd("XTRIM").arg(&self.key).arg("MAXLEN").arg(most).query::<usize>(redis)
        };
        match most_unread {
            Some(most) if self.backlog > most => {
                trim_to(most, redis)?;
                self.excess_lags.clear();
                let trimmed = self.backlog - most;
                self.backlog = most;
                Ok(trimmed)
            }
            _ if info.length <= length => Ok(0),
            Some(_) if groups.is_empty() => Ok(trim_to(length, redis)?),
            // Nobody has read any of it.
            None if groups.is_empty() => Ok(0),
            _ => {
                self.trim_read(info.length - length, &groups, redis)?;
                Ok(0)
            }
        }
    }

    /// Of the `excess` oldest entries, takes away those before the first that a group still needs.
    fn trim_read(&self, excess: usize, groups: &[StreamInfoGroup], redis: &mut Connection) -> RedisResult<()> {
        let oldest: StreamRangeReply =
            cmd("XRANGE").arg(&self.key).arg("-").arg("+").arg("COUNT").arg(excess.min(10_000) + 1).query(redis)?;
        let mut kept_from = oldest.ids.last().map_or((0, 0), |entry| parsed(&entry.id));
        for group in groups {
            kept_from = kept_from.min(match cmd("XPENDING").arg(&self.key).arg(&group.name).query(redis)? {
                StreamPendingReply::Data(pending) => parsed(&pending.start_id),
                _ => parsed(&group.last_delivered_id),
            });
        }
        cmd("XTRIM").arg(&self.key).arg("MINID").arg(spelled(kept_from)).exec(redis)
    }
}
