//! The bags of robots: MCAP, ROS 1 and rosbag2. Numbers and text are kept; pictures and sound stay in the file.

mod arrays;
mod clocks;
mod container;
mod counters;
mod cut;
mod depth;
mod fields;
mod flatten;
mod follow;
mod idl;
mod keys;
mod listing;
mod messages;
mod payload;
mod read_ahead;
mod records;
mod ros;
mod ros1;
mod sorted;
mod sqlite;
mod topic;
mod value;
mod write;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use arrays::ArrayShape;
pub use depth::{Depth, DepthUnit};
pub use fields::{Field, Level};
pub(crate) use follow::{end_of_whole_records, is_closed};
use hyperframes_model::{Finding, FindingKind};
use mcap::records::MessageHeader;
pub use messages::{MessageReader, Messages};

use self::clocks::Rule;
use self::container::{Container, Damage};
use self::counters::SharedCounter;
use self::keys::Publishers;
use self::records::{MessageLocation, Record, Schema};
use self::topic::Topic;
use crate::join::LONGEST_PAUSE;
use crate::{Format, Input, Progress, ReadError, Sink, file_name, listed};

/// The metadata record in which an export keeps each topic's [`Rule`].
const RULES: &str = "hyperframes.timing";
/// Where rosbag2 lists the files of a bag.
const LISTING: &str = "metadata.yaml";
const MAX_TOPICS: usize = 2000;
const MAX_MESSAGES: usize = 100_000_000;

/// What all topics of a source share.
#[derive(Debug, Default)]
struct Bag {
    files: Vec<PathBuf>,
    /// Where its first file would be if it were not packed, which is beside its listing.
    listed_as: PathBuf,
    profile: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Channel {
    topic: String,
    encoding: String,
    schema: Schema,
    metadata: BTreeMap<String, String>,
}

impl Channel {
    /// The topic, and after it the key of one of its publishers.
    fn name_with(&self, key: Option<&str>) -> String {
        key.map_or_else(|| self.topic.clone(), |key| format!("{}:{key}", self.topic))
    }

    /// Whether its publishers keep their last message for late subscribers. ROS 2 calls that transient local
    /// durability, and ROS 1 latching. Static transforms always are, also where a converter has lost the word.
    fn is_latched(&self) -> bool {
        let Self { topic, metadata, .. } = self;
        let is_durable = |profiles: &String| {
            let mut settings = profiles.lines().filter_map(|line| line.trim_start_matches([' ', '-']).split_once(':'));
            settings.any(|(name, value)| name == "durability" && matches!(value.trim(), "1" | "transient_local"))
        };
        metadata.get("offered_qos_profiles").is_some_and(is_durable)
            || metadata.get("latching").is_some_and(|latching| matches!(&**latching, "1" | "true"))
            || topic.ends_with("tf_static")
    }

    /// Whether each message adds to those before it, as transforms do, and does not replace them.
    fn accumulates(&self) -> bool {
        let Self { topic, schema, .. } = self;
        topic.ends_with("tf_static") || schema.name.ends_with("TFMessage") || schema.name.contains("FrameTransform")
    }
}

/// Each container is a format of its own to users.
pub(crate) struct BagFormat {
    name: &'static str,
    extensions: &'static [&'static str],
    container: Container,
}

pub(crate) const MCAP: BagFormat = BagFormat { name: "MCAP", extensions: &["mcap"], container: Container::Mcap };
pub(crate) const ROS1: BagFormat = BagFormat { name: "rosbag", extensions: &["bag"], container: Container::Ros1 };
pub(crate) const SQLITE: BagFormat = BagFormat { name: "db3", extensions: &["db3"], container: Container::Sqlite };

impl Format for BagFormat {
    fn name(&self) -> &'static str {
        self.name
    }

    fn extensions(&self) -> &'static [&'static str] {
        self.extensions
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        if self.container != Container::Mcap && input.file.paths().all(|path| Container::of(path) != self.container) {
            return Err(ReadError::Unfit(format!("it is not a {} file", self.name)));
        }
        read(input, sink)
    }

    fn follower(&self, _: &crate::InputFile) -> Option<Box<dyn crate::live::Follower>> {
        (self.container == Container::Mcap).then(|| Box::new(follow::BagFollower::default()) as _)
    }

    fn sidecars(&self) -> &'static [&'static str] {
        &[LISTING]
    }

    /// A video in one file may depend on a keyframe in the file before.
    fn reads_series(&self) -> bool {
        true
    }

    fn continues(&self, earlier: &Path, later: &Path, names_allow: bool) -> bool {
        let follows_in_time = || {
            container::log_span(earlier).zip(container::log_span(later)).is_some_and(|(a, b)| {
                (a.end - a.length().scaled(1, 20)..=a.end + LONGEST_PAUSE.min(a.length())).contains(&b.start)
            })
        };
        (listing::beside(earlier).is_ok_and(|names| names.is_some())
            && listing::beside(later).is_ok_and(|names| names.is_some()))
            || (names_allow && follows_in_time())
    }
}

#[derive(Default)]
struct Scan {
    bag: Bag,
    topics: Vec<Topic>,
    /// By the number of a topic's first stream.
    publishers: BTreeMap<usize, Publishers>,
    /// The topics that are one stream, whatever keys their messages have.
    unsplit: BTreeSet<String>,
    stored_rules: BTreeMap<String, String>,
    findings: Vec<Finding>,
    /// Ids hold for one file.
    schemas: HashMap<u16, Schema>,
    channels: HashMap<u16, usize>,
    shared_counter: SharedCounter,
    strays: usize,
    messages: usize,
}

impl Scan {
    /// Each file numbers its schemas and channels anew.
    fn begin_file(&mut self) {
        self.schemas.clear();
        self.channels.clear();
    }

    fn take(&mut self, record: Record<'_>, place: MessageLocation) -> Result<(), ReadError> {
        self.messages += usize::from(matches!(record, Record::Message(..)));
        match record {
            _ if self.messages > MAX_MESSAGES => {
                return Err(ReadError::Unfit(format!("it has more than {MAX_MESSAGES} messages, which is the limit")));
            }
            Record::Header(profile) => self.bag.profile = profile,
            Record::Schema(id, schema) => drop(self.schemas.insert(id, schema)),
            Record::Channel(own) if !self.channels.contains_key(&own.id) => {
                let schema = self.schemas.get(&own.schema_id).cloned().unwrap_or_default();
                let is_same = |topic: &Topic| {
                    (&topic.channel.topic, &topic.channel.encoding, &topic.channel.schema)
                        == (&own.topic, &own.message_encoding, &schema)
                };
                let number = self.topics.iter().position(is_same).unwrap_or(self.topics.len());
                if number >= MAX_TOPICS && number == self.topics.len() {
                    return Err(ReadError::Unfit(format!("it has more than {MAX_TOPICS} topics, which is the limit")));
                }
                if number == self.topics.len() {
                    self.topics.push(Topic::new(Channel {
                        topic: own.topic,
                        encoding: own.message_encoding,
                        schema,
                        metadata: own.metadata,
                    }));
                }
                self.channels.insert(own.id, number);
            }
            Record::Message(header @ MessageHeader { channel_id, .. }, data) => {
                self.shared_counter.take(&header);
                match self.channels.get(&channel_id) {
                    Some(&topic) => self.take_message(topic, place, &header, &container::unpacked(&self.bag, data)),
                    None => self.strays += 1,
                }
            }
            Record::Metadata(name, values) if name == RULES => self.stored_rules = values,
            Record::Channel(_) | Record::Metadata(..) | Record::ChunkAt(_) => {}
        }
        Ok(())
    }

    fn take_message(&mut self, first: usize, place: MessageLocation, header: &MessageHeader, data: &[u8]) {
        let topic = &self.topics[first];
        let decoder = topic.decoder.as_ref().ok().map(Arc::clone);
        let message = decoder.as_ref().and_then(|decoder| decoder.decode(data));
        let mut number = first;
        if let Some(message) =
            message.as_ref().filter(|_| !topic.is_latched && !self.unsplit.contains(&topic.channel.topic))
        {
            let new_stream = |is_first: bool| {
                if is_first {
                    return first;
                }
                self.topics.push(self.topics[first].for_another_publisher());
                self.topics.len() - 1
            };
            number = self.publishers.entry(first).or_default().stream_of(message, new_stream).unwrap_or(first);
        }
        self.topics[number].take(place, header, message);
    }

    /// Gives each publisher's stream its key, and names the topics that should not have been split.
    /// An export stores how its source was split, as a part of the messages might suggest otherwise.
    fn assign_keys(&mut self) -> BTreeSet<String> {
        let mut wrongly_split = BTreeSet::new();
        for (&first, publishers) in &self.publishers {
            let topic = self.topics[first].channel.topic.clone();
            let is_stored = |(key, _): &(String, usize)| self.stored_rules.contains_key(&format!("{topic}:{key}"));
            let is_shared = publishers.streams.len() > 1;
            if publishers.streams.iter().any(is_stored)
                || is_shared && publishers.are_distinct() && !self.stored_rules.contains_key(&topic)
            {
                for (key, number) in &publishers.streams {
                    self.topics[*number].key = Some(key.clone());
                }
            } else if is_shared {
                wrongly_split.insert(topic);
            }
        }
        wrongly_split
    }

    fn of(files: &[PathBuf], unsplit: BTreeSet<String>, input: &Input<'_>) -> Result<Self, ReadError> {
        let mut scan = Self { unsplit, ..Self::default() };
        for (number, path) in (0..).zip(files) {
            let which = if files.len() == 1 { "the file".to_owned() } else { file_name(path) };
            let progress = |share| (input.progress)((f64::from(number) + share) / files.len() as f64);
            match scan.file(number, path, &which, &progress) {
                Err(error @ ReadError::Io(_)) if files.len() > 1 => {
                    scan.findings.push(Finding::new(FindingKind::Unreadable, format!("{which}: {error}")));
                }
                other => other?,
            }
        }
        let wrongly_split = scan.assign_keys();
        if wrongly_split.is_empty() { Ok(scan) } else { Self::of(files, &scan.unsplit | &wrongly_split, input) }
    }

    fn file(&mut self, file: u32, path: &Path, which: &str, progress: Progress<'_>) -> Result<(), ReadError> {
        self.begin_file();
        let take = &mut |found: Record<'_>, record, offset| self.take(found, MessageLocation { file, record, offset });
        let Damage { chunks, is_cut } = Container::of(path).scan(path, take, progress)?;
        if let Some(first) = chunks.first() {
            let message = format!("{} of the chunks of {which} cannot be read; of the first, {first}", chunks.len());
            self.findings.push(Finding::new(FindingKind::Unreadable, message).counting(chunks.len()));
        }
        if is_cut {
            let message = format!("{which} stops before its end; the messages up to there are read");
            self.findings.push(Finding::new(FindingKind::Truncated, message));
        }
        Ok(())
    }
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let files: Vec<_> = input.file.paths().map(|path| path.to_path_buf()).collect();
    let Scan { bag, mut topics, stored_rules, mut findings, strays, shared_counter, .. } =
        Scan::of(&files, BTreeSet::new(), input)?;
    findings.extend(sorted::undo_step(&mut topics, shared_counter.is_shared()));
    let mut times: Vec<_> = topics.iter_mut().map(|topic| &mut topic.times).collect();
    let moved = clocks::close_up(&mut times);
    let is_foreign = clocks::follow_stamps(&mut times, if stored_rules.is_empty() { 2 } else { 1 });
    let first_logged = times.iter().flat_map(|times| &times.logged).min().copied().unwrap_or_default();
    let bag = Arc::new(Bag { listed_as: input.folder.join(file_name(&files[0])), files, ..bag });
    let (empty, topics): (Vec<_>, Vec<_>) = topics.into_iter().partition(|topic| topic.times.logged.is_empty());
    let stream = |topic: Topic| {
        let stored = stored_rules
            .get(&topic.channel.name_with(topic.key.as_deref()))
            .and_then(|text| serde_json::from_str(text).ok());
        let rule = stored.unwrap_or_else(|| Rule {
            shares_counter: shared_counter.is_shared() || topic.key.is_some(),
            ..Rule::of(&topic.times)
        });
        topic.finish(&bag, rule, first_logged)
    };
    let streams: Vec<_> = topics.into_iter().filter_map(stream).collect();
    let Some(start) = streams.iter().map(|stream| stream.timing.span().start).min() else {
        return Err(ReadError::Unfit(findings.first().map_or("it holds no messages".to_owned(), |finding| {
            format!("it holds no whole message: {}", finding.message)
        })));
    };
    sink.findings = findings;
    sink.clock = crate::clock_of(start);
    sink.streams = streams;
    let parts = listing::beside(&bag.listed_as).unwrap_or_else(|cause| {
        sink.note(FindingKind::Unreadable, format!("{LISTING} cannot be read, so a lost part would not show: {cause}"));
        None
    });
    let absent = parts.into_iter().flatten().filter(|listed| !bag.listed_as.with_file_name(listed).exists());
    let (absent, empty) = (listed(absent), listed(empty.into_iter().map(|topic| topic.channel.topic)));
    if bag.files.len() > 1 {
        let later = listed(bag.files[1..].iter().map(|path| file_name(path)));
        sink.note(FindingKind::Joined, format!("it goes on in {later}"));
    }
    if !absent.is_empty() {
        sink.note(FindingKind::Unreadable, format!("{LISTING} lists files that are not there: {absent}"));
    }
    if strays > 0 {
        sink.note(FindingKind::BadRow, format!("{strays} messages belong to no channel, and are left out"));
    }
    if moved > 0 {
        let message = format!("{moved} messages were logged years apart from the rest, and are moved next to those");
        sink.note(FindingKind::ClockJump, message);
    }
    if is_foreign {
        let message = "its log times are on another clock than its stamps, so the smallest delay is taken as zero";
        sink.note(FindingKind::Guess, message);
    }
    if !empty.is_empty() {
        sink.note(FindingKind::Skipped, format!("topics without a message: {empty}"));
    }
    Ok(())
}
