//! Follows an MCAP file, and its later parts, as it grows. Each record is read once.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use hyperframes_model::place::Clock;
use hyperframes_model::{Finding, FindingKind, Severity, StreamKind, Time};
use hyperframes_store::Column;

use super::clocks::Rule;
use super::records::{HEAD_BYTES, MessageLocation, Reader};
use super::topic::Topic;
use super::{Bag, Messages, Scan};
use crate::live::{self, Batch, Follower, GrowingStream, Look, Reception};
use crate::{Input, ReadError, Sink, SourceStream, Store};

/// After so many messages of a topic, it is clear whether its frame ids name publishers.
const KEYING_MESSAGES: usize = 200;

/// Where the last whole record ends, from one that ends at `known`; `None` if it is no MCAP file.
/// A writer may go back to fill in the length of a chunk, which until then reaches past the end.
pub(crate) fn end_of_whole_records(file: &mut File, known: u64, size: u64) -> io::Result<Option<u64>> {
    let mut magic = [0; 8];
    file.rewind()?;
    if size < 8 || file.read_exact(&mut magic).is_ok() && magic != mcap::MAGIC {
        return Ok(None);
    }
    let (mut end, mut head) = (known.max(8), [0; 9]);
    let mut reader = io::BufReader::new(file);
    reader.seek(SeekFrom::Start(end))?;
    while end + HEAD_BYTES <= size {
        reader.read_exact(&mut head)?;
        let [operation, length @ ..] = head;
        let length = u64::from_le_bytes(length);
        if length > size - end - HEAD_BYTES || length == 0 || operation == mcap::records::op::FOOTER {
            break;
        }
        reader.seek_relative(length.cast_signed())?;
        end += HEAD_BYTES + length;
    }
    Ok(Some(if ends_in_magic(reader.into_inner(), size) { size } else { end }))
}

fn ends_in_magic(file: &mut File, size: u64) -> bool {
    let mut magic = [0; 8];
    size > 16
        && file.seek(SeekFrom::Start(size - 8)).and_then(|_| file.read_exact(&mut magic)).is_ok()
        && magic == mcap::MAGIC
}

/// Whether it is an MCAP file that its writer has finished.
pub(crate) fn is_closed(path: &Path) -> bool {
    File::open(path).is_ok_and(|mut file| file.metadata().is_ok_and(|own| ends_in_magic(&mut file, own.len())))
}

/// How far one topic's stream has been built.
#[derive(Default)]
enum TopicState {
    #[default]
    Nothing,
    /// A stream of all the messages that the topic holds, which are so many.
    Whole(SourceStream, usize),
    /// A stream whose timing is sure. Rows are taken out of the topic as they come; pictures stay there.
    Growing(GrowingStream, Rule),
}

#[derive(Default)]
pub(super) struct BagFollower {
    scan: Scan,
    /// The number of the file that is read, and how far.
    file: usize,
    position: u64,
    /// For each topic.
    states: Vec<TopicState>,
    first_logged: Option<Time>,
    clock: Option<Clock>,
    /// It is set once the bag's clock is tied to the recorder's for good.
    reception: Option<Reception>,
}

fn messages_of(stream: &SourceStream) -> Option<&Messages> {
    stream.store.native()
}

/// Adds the messages of `more`, which was made of the newest ones alone.
fn add_rows(growing: &mut GrowingStream, more: &SourceStream) -> Option<()> {
    let (table, new) = (more.content.table()?, messages_of(more)?);
    let splice = growing.add_rows(&Batch {
        times: more.times().collect(),
        arrivals: more.arrivals.iter().flat_map(Column::iter).collect(),
        channels: table.channels.iter().map(|own| (own.name.clone(), own.values.iter().collect())).collect(),
        labels: table.labels.iter().collect(),
        findings: more
            .other_findings()
            .filter(|own| own.kind.severity() > Severity::Info && own.span.is_some())
            .collect(),
        ..Batch::default()
    });
    let mut messages = messages_of(&growing.stream)?.clone();
    messages.places = splice.apply(&messages.places, &new.places.iter().collect::<Vec<_>>());
    messages.levels.extend(&new.levels);
    messages.bag = Arc::clone(&new.bag);
    growing.stream.store = Store::Native(Arc::new(messages));
    Some(())
}

impl BagFollower {
    /// Takes the records that have become whole, and says whether there were any.
    fn scan_on(&mut self, paths: &[&Arc<Path>], sizes: &[u64]) -> Result<bool, ReadError> {
        let before = self.scan.messages;
        loop {
            let path = paths[self.file];
            let mut file = File::open(path)?;
            let size = sizes[self.file];
            if size >= 8 {
                let mut reader = Reader::open(path)?;
                reader.size = end_of_whole_records(&mut file, self.position, size)?.unwrap_or(0);
                reader.seek(self.position.max(8))?;
                while let Some(block) = reader.next_block()? {
                    if let Some(cause) = &block.damage {
                        self.scan
                            .findings
                            .push(Finding::new(FindingKind::Unreadable, format!("a chunk cannot be read: {cause}")));
                    }
                    let file = u32::try_from(self.file).unwrap_or(u32::MAX);
                    for (offset, record) in block.records(0) {
                        self.scan.take(record, MessageLocation { file, record: block.position, offset })?;
                    }
                }
                self.position = reader.position;
            }
            if self.file + 1 == paths.len() {
                return Ok(self.scan.messages > before);
            }
            self.scan.begin_file();
            self.file += 1;
            self.position = 0;
        }
    }

    /// Gives each publisher its key. Gives the topics that have turned out to have but one publisher.
    fn assign_keys(&mut self) -> BTreeSet<String> {
        let mut wrongly_split = BTreeSet::new();
        for (&first, publishers) in self.scan.publishers.iter().filter(|(_, own)| own.streams.len() > 1) {
            for (key, number) in &publishers.streams {
                self.scan.topics[*number].key.get_or_insert_with(|| key.clone());
            }
            let is_known = |(_, number): &(String, usize)| {
                matches!(
                    self.states.get(*number),
                    Some(TopicState::Growing(..) | TopicState::Whole(_, KEYING_MESSAGES..))
                )
            };
            if !publishers.are_distinct() && publishers.streams.iter().skip(1).any(is_known) {
                wrongly_split.insert(self.scan.topics[first].channel.topic.clone());
            }
        }
        wrongly_split
    }

    /// Brings one topic's stream up to date. Only one that is made anew lacks the arrivals of the logs.
    fn update_stream(&mut self, number: usize, bag: &Arc<Bag>, start: Time, look: &Look<'_>) -> Option<SourceStream> {
        let (topic, state): (&mut Topic, _) = (&mut self.scan.topics[number], &mut self.states[number]);
        let (count, reception) = (topic.times.logged.len(), self.reception.as_ref());
        let stamped = |mut stream: SourceStream| {
            if reception.is_some() {
                Reception::stamp(std::slice::from_mut(&mut stream), Clock::Own, look.logs, reception);
            }
            stream
        };
        match (&mut *state, reception) {
            (TopicState::Growing(growing, rule), _) if growing.stream.content.table().is_some() => {
                if let Some(more) = (count > 0).then(|| topic.drain().finish(bag, *rule, start)).flatten() {
                    add_rows(growing, &stamped(more));
                }
            }
            (TopicState::Growing(growing, rule), Some(reception)) if !look.needs_content => {
                let pictures = topic.pictures_from(growing.stream.timing.len(), *rule, start);
                growing.add_pictures(pictures.map(|(time, logged, place, is_key)| {
                    let arrival = if reception.is_stamped {
                        reception.on_own_clock(place.arrival_by(look.logs), time)
                    } else {
                        logged
                    };
                    (time, arrival, is_key)
                }));
            }
            (TopicState::Whole(_, known), Some(_)) if *known == count => {}
            _ => {
                let shares_counter = self.scan.shared_counter.is_shared() || topic.key.is_some();
                let rule = Rule { shares_counter, ..Rule::of(&topic.times) };
                let stream = stamped((count > 0).then(|| topic.clone().finish(bag, rule, start))??);
                let can_grow = match stream.content.kind() {
                    StreamKind::Video => !look.needs_content,
                    StreamKind::Audio => false,
                    // Pictures that do not decode yet are a table too.
                    _ => stream.findings.iter().all(|own| own.kind != FindingKind::DecodeError),
                };
                *state = if can_grow && reception.is_some() && live::is_sure(&stream, None) {
                    if stream.content.table().is_some() {
                        topic.drain();
                    }
                    TopicState::Growing(GrowingStream::new(stream), rule)
                } else {
                    TopicState::Whole(stream, count)
                };
            }
        }
        let (TopicState::Whole(stream, _) | TopicState::Growing(GrowingStream { stream, .. }, _)) = state else {
            return None;
        };
        Some(SourceStream { key: topic.key.clone(), ..stream.clone() })
    }
}

impl Follower for BagFollower {
    fn read_on(&mut self, input: &Input<'_>, look: &Look<'_>) -> Result<Option<Sink>, ReadError> {
        let paths: Vec<_> = input.file.paths().collect();
        if !self.scan_on(&paths, look.sizes)? {
            return Ok(None);
        }
        let wrongly_split = self.assign_keys();
        if !wrongly_split.is_empty() {
            let scan = Scan { unsplit: &self.scan.unsplit | &wrongly_split, ..Scan::default() };
            *self = Self { scan, ..Self::default() };
            return self.read_on(input, look);
        }

        let files: Vec<_> = paths.iter().map(|path| path.to_path_buf()).collect();
        let bag = Arc::new(Bag { listed_as: files[0].clone(), files, profile: self.scan.bag.profile.clone() });
        let earliest = || self.scan.topics.iter().filter_map(|topic| topic.times.logged.first()).min().copied();
        self.first_logged = self.first_logged.or_else(earliest);
        let start = self.first_logged.unwrap_or_default();
        self.states.resize_with(self.scan.topics.len(), TopicState::default);
        let streams =
            (0..self.states.len()).filter_map(|number| self.update_stream(number, &bag, start, look)).collect();
        let clock = *self.clock.get_or_insert(crate::clock_of(start));
        let mut sink = Sink { streams, clock, findings: self.scan.findings.clone(), ..Sink::default() };
        sink.reception = self.reception.clone().or_else(|| Reception::stamp(&mut sink.streams, clock, look.logs, None));
        if self.reception.is_none() {
            let is_anchored =
                |own: &Reception| sink.streams.iter().any(|stream| own.is_anchored_by(stream.timing.span()));
            self.reception = sink.reception.clone().filter(is_anchored);
            if self.reception.is_some() {
                self.states.clear();
            }
        }
        Ok(Some(sink))
    }
}
