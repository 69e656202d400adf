//! Copies some messages into a new MCAP file, with all else that makes it a bag: channels, schemas, metadata and attachments.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use mcap::records::{MessageHeader, Metadata};
use mcap::{McapError, WriteOptions, Writer};

use super::container::{Container, Fetcher};
use super::listing::{self, Contents};
use super::records::{Extra, MessageLocation, Reader};
use super::{Bag, LISTING, Messages, RULES};
use crate::cut::CutError;

/// The metadata record in which rosbag2 repeats its `metadata.yaml`.
const ROSBAG2: &str = "rosbag2";

/// A topic, and the numbers of its messages that are written.
pub(super) struct TopicExcerpt<'a> {
    pub messages: &'a Messages,
    pub numbers: Vec<usize>,
    /// Latched messages from before the span. They are logged with its first message, where a player publishes them.
    pub latched: Vec<usize>,
}

impl TopicExcerpt<'_> {
    /// In the order of the source, but the latched ones first.
    fn places(&self) -> impl Iterator<Item = (bool, MessageLocation)> {
        let place = |is_timely| move |&number: &usize| (is_timely, self.messages.places.at(number));
        self.latched.iter().map(place(false)).chain(self.numbers.iter().map(place(true)))
    }
}

fn failure(error: McapError) -> io::Error {
    if let McapError::Io(error) = error { error } else { io::Error::other(error) }
}

/// All messages in the order in which they are written, each with the number of its topic.
fn in_order(topics: &[TopicExcerpt<'_>]) -> Vec<((bool, MessageLocation), usize)> {
    let numbered = topics.iter().enumerate().flat_map(|(number, topic)| topic.places().map(move |own| (own, number)));
    let mut all: Vec<_> = numbered.collect();
    all.sort_unstable();
    all
}

/// Gives each metadata record and attachment once, though every file of a split bag may have it.
fn each_extra(bag: &Bag, mut take: impl FnMut(Extra) -> io::Result<()>) -> io::Result<()> {
    let mut seen = HashSet::new();
    for path in bag.files.iter().filter(|path| path.exists() && Container::of(path) == Container::Mcap) {
        let mut reader = Reader::open(path)?;
        while let Some(extra) = reader.next_extra()? {
            let is_own = matches!(&extra, Extra::Metadata(own) if own.name == RULES);
            if !is_own && seen.insert(extra.digest()) {
                take(extra)?;
            }
        }
    }
    Ok(())
}

/// `topics` are of one source. Messages keep their bytes. Gives the text of a `metadata.yaml`, if the source has one.
pub(super) fn write(
    topics: &[TopicExcerpt<'_>],
    path: &Path,
    progress: &dyn Fn(f64) -> bool,
) -> Result<Option<String>, CutError> {
    let bag = &topics[0].messages.bag;
    let options = WriteOptions::new().profile(&bag.profile).library("hyperframes");
    let mut writer = options.create(BufWriter::new(File::create_new(path)?)).map_err(failure)?;
    let mut contents = write_messages(topics, &mut writer, progress)?;
    contents.file = crate::file_name(path);

    let rule = |TopicExcerpt { messages, .. }: &TopicExcerpt<'_>| {
        Ok((messages.channel.name_with(messages.key.as_deref()), serde_json::to_string(&messages.rule)?))
    };
    let rules = Metadata { name: RULES.to_owned(), metadata: topics.iter().map(rule).collect::<io::Result<_>>()? };
    writer.write_metadata(&rules).map_err(failure)?;
    let mut own_listing = None;
    each_extra(bag, |extra| match extra {
        // The last one is that of the finished bag.
        Extra::Metadata(metadata) if metadata.name == ROSBAG2 => {
            own_listing = Some(metadata);
            Ok(())
        }
        Extra::Metadata(metadata) => writer.write_metadata(&metadata).map_err(failure),
        Extra::Attachment(attachment) => writer.attach(&attachment).map_err(failure),
    })?;
    if let Some(mut metadata) = own_listing {
        for text in metadata.metadata.values_mut() {
            *text = listing::rewritten(text, &contents).unwrap_or_else(|| text.clone());
        }
        writer.write_metadata(&metadata).map_err(failure)?;
    }
    writer.finish().map_err(failure)?;
    writer.into_inner().flush()?;

    let beside = listing::beside(&bag.listed_as).ok().flatten().map(|_| bag.listed_as.with_file_name(LISTING));
    Ok(beside.and_then(|path| listing::rewritten(&crate::text::read_small(&path).ok()?, &contents)))
}

fn write_messages(
    topics: &[TopicExcerpt<'_>],
    writer: &mut Writer<BufWriter<File>>,
    progress: &dyn Fn(f64) -> bool,
) -> Result<Contents, CutError> {
    let mut ids = Vec::new();
    for TopicExcerpt { messages: Messages { channel, .. }, .. } in topics {
        let schema = &channel.schema;
        let schema = if schema.encoding.is_empty() && schema.name.is_empty() {
            0
        } else {
            writer.add_schema(&schema.name, &schema.encoding, &schema.data).map_err(failure)?
        };
        ids.push(writer.add_channel(schema, &channel.topic, &channel.encoding, &channel.metadata).map_err(failure)?);
    }
    let all = in_order(topics);
    let bag = &topics[0].messages.bag;
    let mut fetcher = Fetcher::default();
    let first = all.iter().find(|((is_timely, _), _)| *is_timely);
    let start = first.and_then(|((_, place), _)| Some(fetcher.message(bag, *place)?.0.log_time)).unwrap_or(0);
    let (mut counts, mut logged) = (BTreeMap::new(), (u64::MAX, 0));
    for (done, &((is_timely, place), topic)) in all.iter().enumerate() {
        let (header, data) = fetcher.message(bag, place).ok_or(CutError::SourceChanged)?;
        let log_time = if is_timely { header.log_time } else { start };
        let header = MessageHeader { channel_id: ids[topic], log_time, ..header };
        writer.write_to_known_channel(&header, data).map_err(failure)?;
        *counts.entry(topics[topic].messages.channel.topic.clone()).or_default() += 1;
        logged = (logged.0.min(log_time), logged.1.max(log_time));
        if !progress(done as f64 / all.len() as f64) {
            return Err(crate::Cancelled.into());
        }
    }
    Ok(Contents { file: String::new(), counts, start_ns: logged.0, duration_ns: logged.1.saturating_sub(logged.0) })
}

/// Reads `copies`, which are the topics of the written file, and compares them with the source by their bytes.
pub(super) fn compare(topics: &[TopicExcerpt<'_>], copies: &[&Messages]) -> Result<(), CutError> {
    let differs = |what: String| Err(CutError::Differs(what));
    let mut written: Vec<_> = copies.iter().flat_map(|own| own.places.iter().map(move |place| (place, *own))).collect();
    written.sort_unstable_by_key(|(place, _)| *place);
    let wanted = in_order(topics);
    if written.len() != wanted.len() {
        return differs(format!("it has {} of {} messages", written.len(), wanted.len()));
    }
    let (mut original, mut copy) = (Fetcher::default(), Fetcher::default());
    for (((is_timely, place), topic), (own_place, own)) in wanted.into_iter().zip(written) {
        let source = topics[topic].messages;
        let (header, data) = original.message(&source.bag, place).ok_or(CutError::SourceChanged)?;
        let is_same = copy.message(&own.bag, own_place).is_some_and(|(found, bytes)| {
            (found.sequence, found.publish_time, bytes) == (header.sequence, header.publish_time, data)
                && (found.log_time == header.log_time || !is_timely)
        });
        if !is_same || own.channel != source.channel {
            return differs(format!("a message of {} has other bytes", source.channel.topic));
        }
    }
    let digests = |bag: &Bag| {
        let mut all = HashSet::new();
        each_extra(bag, |extra| {
            if !matches!(&extra, Extra::Metadata(own) if own.name == ROSBAG2) {
                all.insert(extra.digest());
            }
            Ok(())
        })
        .map(|()| all)
    };
    if digests(&topics[0].messages.bag)? != digests(&copies[0].bag)? {
        return differs("it has other metadata or attachments".to_owned());
    }
    Ok(())
}
