//! The reference consumer: one member of a group, which processes each entry at least once.
//!
//! A group notes each hyperframe that it has dealt with as a bit in Redis, in the transaction that acknowledges it.
//! So any member can tell whether a series is unbroken, whoever had its entries.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use hyperframes_formats::Job;
use redis::streams::{
    StreamClaimReply, StreamId, StreamInfoGroupsReply, StreamPendingCountReply, StreamPendingReply, StreamRangeReply,
    StreamReadReply,
};
use redis::{Pipeline, RedisError, RedisResult, cmd};
use serde::Deserialize;

use super::server::{Server, code_of};
use super::{Address, PublishError};

const BLOCK_MS: u64 = 100;
/// How many shards beyond the given ones are looked for, to warn that they are not read.
const FURTHER_SHARDS: usize = 1024;
const ENTRIES_PER_READ: usize = 16;
const RECLAIM_INTERVAL: Duration = Duration::from_millis(250);
const NOTES_TTL_S: u64 = 7 * 86_400;
/// No series has more.
const MAX_INDEX: usize = hyperframes_model::assemble::MOST_WINDOWS;

pub struct Options {
    pub address: Address,
    pub group: String,
    pub name: String,
    /// An entry that another member has held this long is taken over.
    pub reclaim_after: Duration,
    /// After this many more deliveries than the first, an entry goes to the dead letters.
    pub retries: usize,
    /// It ends when nothing has come, and nothing is pending, for this long.
    pub until_idle: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Figures {
    pub processed: usize,
    pub reclaimed: usize,
    pub dead: usize,
    /// Hyperframes that entries declared as shed.
    pub shed: usize,
    /// Hyperframes that neither came nor were declared.
    pub missing: usize,
}

#[derive(Deserialize)]
struct Head {
    source: String,
    series: String,
    index: usize,
    first_index: usize,
    shed_before: ShedBefore,
}

#[derive(Deserialize)]
struct ShedBefore {
    hyperframes: usize,
}

/// What a member does with an entry.
pub enum Handled {
    Done,
    /// It stays pending, and is tried again.
    Failed,
    /// It stays pending, and this member ends.
    Stop,
}

struct Member<'a> {
    options: &'a Options,
    handle: &'a mut dyn FnMut(&str) -> Handled,
    tell: &'a mut dyn FnMut(String),
    server: Server,
    /// For each series: its latest entry, its stream, and how many hyperframes are missing before that.
    seen: BTreeMap<String, (Head, String, usize)>,
    changed: Vec<String>,
    /// The hyperframes of each series that were acknowledged while Redis had no room to note them.
    unnoted: Vec<(String, RangeInclusive<usize>)>,
    is_stopped: bool,
    figures: Figures,
}

/// `tell` hears of breaks in a series, and of dead letters.
pub fn consume(
    options: &Options,
    job: &Job,
    handle: &mut dyn FnMut(&str) -> Handled,
    tell: &mut dyn FnMut(String),
) -> Result<Figures, PublishError> {
    let server = Server::connect(&options.address, job)?;
    let mut member = Member {
        options,
        handle,
        tell,
        server,
        seen: BTreeMap::new(),
        changed: Vec::new(),
        unnoted: Vec::new(),
        is_stopped: false,
        figures: Figures::default(),
    };
    let further: Vec<_> =
        (0..FURTHER_SHARDS).map(|more| options.address.stream(options.address.shards + more)).collect();
    if cmd("EXISTS").arg(further).query::<usize>(&mut member.server.connection).is_ok_and(|count| count > 0) {
        (member.tell)(format!(
            "{} has more shards than the {} that are read; give --shards",
            options.address.key, options.address.shards
        ));
    }
    loop {
        match member.work(job) {
            Ok(()) => return Ok(member.figures),
            // A restart without persistence loses the group, and so does deleting the stream.
            Err(error) if matches!(code_of(&error).as_deref(), Some("NOGROUP" | "UNBLOCKED")) => {}
            Err(error) => member.server.recover(error, job)?,
        }
    }
}

fn is_full(error: &RedisError) -> bool {
    code_of(error).as_deref() == Some("OOM")
}

impl Member<'_> {
    /// A full Redis refuses to make a group even if it is there, and still lets it read.
    fn join_group(&mut self, stream: &str) -> RedisResult<()> {
        let (group, redis) = (&self.options.group, &mut self.server.connection);
        let Err(error) = cmd("XGROUP").arg("CREATE").arg(stream).arg(group).arg(0).arg("MKSTREAM").exec(redis) else {
            return Ok(());
        };
        let known = cmd("XINFO").arg("GROUPS").arg(stream).query::<StreamInfoGroupsReply>(redis);
        if known.is_ok_and(|known| known.groups.iter().any(|own| own.name == *group)) { Ok(()) } else { Err(error) }
    }

    fn add_note(&self, pipe: &mut Pipeline, series: &str, indices: RangeInclusive<usize>) {
        let key = self.notes_key(series);
        for index in indices {
            pipe.cmd("SETBIT").arg(&key).arg(index).arg(1);
        }
        pipe.cmd("EXPIRE").arg(key).arg(NOTES_TTL_S);
    }

    /// Tells whether all is noted now.
    fn catch_up_on_notes(&mut self) -> RedisResult<bool> {
        while let Some((series, indices)) = self.unnoted.last() {
            let mut pipe = redis::pipe();
            self.add_note(&mut pipe, series, indices.clone());
            match pipe.exec(&mut self.server.connection) {
                Err(error) if is_full(&error) => return Ok(false),
                other => other?,
            }
            self.unnoted.pop();
        }
        Ok(true)
    }

    fn work(&mut self, job: &Job) -> RedisResult<()> {
        let Options { address, group, name, until_idle, .. } = self.options;
        let streams: Vec<String> = (0..address.shards).map(|shard| address.stream(shard)).collect();
        streams.iter().try_for_each(|stream| self.join_group(stream))?;
        let (mut busy, mut reclaimed_at) = (Instant::now(), Instant::now());
        while !job.is_cancelled() && !self.is_stopped {
            let mut read = cmd("XREADGROUP");
            read.arg("GROUP")
                .arg(group)
                .arg(name)
                .arg("COUNT")
                .arg(ENTRIES_PER_READ)
                .arg("BLOCK")
                .arg(BLOCK_MS)
                .arg("STREAMS")
                .arg(&streams)
                .arg(vec![">"; streams.len()]);
            let reply: Option<StreamReadReply> = read.query(&mut self.server.connection)?;
            self.server.has_worked();
            let is_quiet = reply.is_none();
            for stream in reply.into_iter().flat_map(|reply| reply.keys) {
                stream.ids.iter().try_for_each(|entry| self.take(&stream.key, entry, 1))?;
                busy = Instant::now();
            }
            if is_quiet || reclaimed_at.elapsed() > RECLAIM_INTERVAL {
                reclaimed_at = Instant::now();
                for stream in &streams {
                    if self.reclaim(stream)? {
                        busy = Instant::now();
                    } else if self.catch_up_on_notes()? {
                        self.look_for_breaks(stream)?;
                    }
                }
            }
            self.is_stopped |= is_quiet && until_idle.is_some_and(|idle| busy.elapsed() >= idle && busy < reclaimed_at);
        }
        Ok(())
    }

    /// Tells whether anything is still pending.
    fn reclaim(&mut self, stream: &str) -> RedisResult<bool> {
        let group = &self.options.group;
        let idle_ms = u64::try_from(self.options.reclaim_after.as_millis()).unwrap_or(u64::MAX);
        let stale: StreamPendingCountReply = cmd("XPENDING")
            .arg(stream)
            .arg(group)
            .arg("IDLE")
            .arg(idle_ms)
            .arg("-")
            .arg("+")
            .arg(100)
            .query(&mut self.server.connection)?;
        for pending in stale.ids {
            // A claim counts as a delivery, so a member that has stopped must make none.
            if self.is_stopped {
                break;
            }
            // Before version 7, a claim leaves an entry pending that has been trimmed.
            let held: StreamRangeReply =
                cmd("XRANGE").arg(stream).arg(&pending.id).arg(&pending.id).query(&mut self.server.connection)?;
            if held.ids.is_empty() {
                cmd("XACK").arg(stream).arg(group).arg(&pending.id).exec(&mut self.server.connection)?;
                continue;
            }
            let claim: StreamClaimReply = cmd("XCLAIM")
                .arg(stream)
                .arg(group)
                .arg(&self.options.name)
                .arg(idle_ms)
                .arg(&pending.id)
                .query(&mut self.server.connection)?;
            self.figures.reclaimed += claim.ids.len();
            claim.ids.iter().try_for_each(|entry| self.take(stream, entry, pending.times_delivered + 1))?;
        }
        Ok(cmd("XPENDING").arg(stream).arg(group).query::<StreamPendingReply>(&mut self.server.connection)?.count() > 0)
    }

    fn notes_key(&self, series: &str) -> String {
        format!("seen:{}:{}:{series}", self.options.address.key, self.options.group)
    }

    fn take(&mut self, stream: &str, entry: &StreamId, delivery: usize) -> RedisResult<()> {
        let json = String::from_utf8_lossy(&entry.get::<Vec<u8>>("json").unwrap_or_default()).into_owned();
        let is_valid = |head: &Head| {
            head.index < MAX_INDEX && head.first_index.saturating_add(head.shed_before.hyperframes) <= head.index
        };
        let head = serde_json::from_str(&json).ok().filter(is_valid);
        let mut pipe = redis::pipe();
        let fault = match &head {
            _ if self.is_stopped => return Ok(()),
            None => Some("it is no hyperframe".to_owned()),
            Some(_) if delivery > self.options.retries.saturating_add(1) => {
                Some(format!("it was not done in {} deliveries", delivery - 1))
            }
            Some(_) => match (self.handle)(&json) {
                Handled::Done => None,
                unfinished => {
                    self.is_stopped = matches!(unfinished, Handled::Stop);
                    return Ok(());
                }
            },
        };
        let dead = format!("dead:{}", self.options.address.key);
        if let Some(reason) = &fault {
            pipe.cmd("XADD").arg(&dead).arg("*").arg(&[
                ("json", json.as_str()),
                ("stream", stream),
                ("entry", &entry.id),
                ("group", &self.options.group),
                ("reason", reason),
            ]);
        }
        let note =
            head.as_ref().map(|head| (head.series.clone(), head.index - head.shed_before.hyperframes..=head.index));
        if let Some((series, indices)) = &note {
            self.add_note(&mut pipe, series, indices.clone());
        }
        let mut acknowledge = cmd("XACK");
        acknowledge.arg(stream).arg(&self.options.group).arg(&entry.id);
        match pipe.add_command(acknowledge.clone()).atomic().exec(&mut self.server.connection) {
            // A full Redis takes no note, but an acknowledgement, which lets the publisher free the entry.
            Err(error) if is_full(&error) && fault.is_none() => {
                acknowledge.exec(&mut self.server.connection)?;
                self.unnoted.extend(note);
            }
            other => other?,
        }
        self.figures.processed += usize::from(fault.is_none());
        if let Some(reason) = fault {
            self.figures.dead += 1;
            (self.tell)(format!("{stream}: entry {} went to {dead}, as {reason}", entry.id));
        }
        if let Some(head) = head {
            self.note(stream, head);
        }
        Ok(())
    }

    fn note(&mut self, stream: &str, head: Head) {
        self.figures.shed += head.shed_before.hyperframes;
        if !self.changed.contains(&head.series) {
            self.changed.push(head.series.clone());
        }
        match self.seen.get_mut(&head.series) {
            Some((latest, ..)) if latest.index < head.index => *latest = head,
            Some(_) => {}
            None => {
                self.seen.insert(head.series.clone(), (head, stream.to_owned(), 0));
            }
        }
    }

    /// With nothing pending, all that came before this member's latest entry must have been noted.
    fn look_for_breaks(&mut self, stream: &str) -> RedisResult<()> {
        for series in self.changed.extract_if(.., |series| self.seen[series].1 == stream).collect::<Vec<_>>() {
            let bits: Vec<u8> = cmd("GET").arg(self.notes_key(&series)).query(&mut self.server.connection)?;
            let Some((head, _, known)) = self.seen.get_mut(&series) else { continue };
            let missing = (head.first_index..head.index)
                .filter(|index| bits.get(index / 8).is_none_or(|byte| byte & (0x80 >> (index % 8)) == 0));
            if let Some((first, count)) = missing.clone().nth(*known).map(|first| (first, missing.count() - *known)) {
                *known += count;
                self.figures.missing += count;
                (self.tell)(format!(
                    "{}: {count} hyperframes never came, the first of them number {first}",
                    head.source
                ));
            }
        }
        Ok(())
    }
}
