//! Gathers one topic's messages, and makes a stream of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hyperframes_media::{AudioTrack, CodecParams, Track, VideoTrack};
use hyperframes_model::{Corrections, Delta, Finding, FindingKind, Role, Span, Time};
use mcap::records::MessageHeader;

use super::arrays::{self, ArrayShape};
use super::clocks::{Placed, Rule, Times};
use super::counters::is_one_counter;
use super::depth::DepthUnit;
use super::fields::Level;
use super::records::{self, MessageLocation};
use super::value::{Decoder, Value};
use super::{Bag, Channel, Messages, flatten, payload};
use crate::table::{Schedule, TableBuilder};
use crate::{SourceStream, Store, listed};

/// A message with a text of one of these names is an event, whatever numbers it has.
const TEXT_FIELDS: &[&str] = &["msg", "message", "text"];
/// These fields tell where a text comes from, and are left out of an event's label.
const ORIGIN_FIELDS: &[&str] = &["frame_id", "file", "function"];
const POSITION: [&str; 3] = ["latitude", "longitude", "altitude"];
const MAX_ARRAYS: usize = 64;
const MIN_STEADY_MESSAGES: usize = 10;
const LONGEST_TEXT: usize = 2000;

#[derive(Clone)]
pub(super) struct Topic {
    pub channel: Channel,
    pub key: Option<String>,
    pub is_latched: bool,
    pub decoder: Result<Arc<Decoder>, String>,
    pub times: Times,
    places: Vec<MessageLocation>,
    /// The counts in ROS 1's headers, and those of the message records.
    counts: Vec<i64>,
    sequence: Vec<u32>,
    invalid_fixes: usize,
    /// The format of its pictures or sound, if that is not read.
    unread_format: Option<String>,
    rows: TableBuilder,
    /// That of its first picture or sound, and for each message its size and whether it is a keyframe.
    media: Option<(CodecParams, Vec<(u32, bool)>)>,
    undecoded: Vec<usize>,
    unshown: BTreeSet<String>,
    is_text: Option<bool>,
    levels: Vec<Level>,
    depth: Option<DepthUnit>,
    arrays: BTreeMap<String, ArrayShape>,
}

fn texts(value: &Value<'_>, all: &mut Vec<String>) {
    match value {
        Value::Text(text) if !text.is_empty() => all.push(text.chars().take(LONGEST_TEXT).collect()),
        Value::List(values) => values.iter().for_each(|value| texts(value, all)),
        Value::Fields(fields) => {
            fields.iter().filter(|(name, _)| !ORIGIN_FIELDS.contains(&&**name)).for_each(|(_, value)| texts(value, all))
        }
        _ => {}
    }
}

/// ROS's `NavSatFix` and `GPSFix` keep a position, often the last or zero, beside a status that voids it.
fn has_no_fix(message: &Value<'_>) -> bool {
    *message.get("latitude") != Value::Absent
        && message.get("status").get("status").whole::<i64>().is_some_and(|status| status < 0)
}

impl Topic {
    pub fn new(channel: Channel) -> Self {
        let decoder = Decoder::new(&channel.encoding, &channel.schema).map(Arc::new);
        Self::with_decoder(channel, decoder)
    }

    pub fn for_another_publisher(&self) -> Self {
        Self::with_decoder(self.channel.clone(), self.decoder.clone())
    }

    /// Takes out the messages so far, and keeps what they have told of its kind.
    pub fn drain(&mut self) -> Self {
        let next = Self { key: self.key.clone(), is_text: self.is_text, ..self.for_another_publisher() };
        std::mem::replace(self, next)
    }

    /// Of the pictures from the message `first` on: the time, the log time, the place, and whether it is a keyframe.
    pub fn pictures_from(
        &self,
        first: usize,
        rule: Rule,
        start: Time,
    ) -> impl Iterator<Item = (Time, Time, MessageLocation, bool)> {
        let Times { stamps, logged, .. } = &self.times;
        let recent = Times { stamps: stamps[first..].to_vec(), logged: logged[first..].to_vec(), ..Times::default() };
        let is_key =
            |message: usize| self.media.as_ref().and_then(|(_, sizes)| sizes.get(message)).is_some_and(|own| own.1);
        let times = recent.placed_by(rule, start).times;
        (first..).zip(times).map(move |(message, time)| (time, logged[message], self.places[message], is_key(message)))
    }

    fn with_decoder(channel: Channel, decoder: Result<Arc<Decoder>, String>) -> Self {
        Self {
            key: None,
            is_latched: channel.is_latched(),
            channel,
            decoder,
            times: Times::default(),
            places: Vec::new(),
            counts: Vec::new(),
            sequence: Vec::new(),
            invalid_fixes: 0,
            unread_format: None,
            rows: TableBuilder::default(),
            media: None,
            undecoded: Vec::new(),
            unshown: BTreeSet::new(),
            is_text: None,
            levels: Vec::new(),
            depth: None,
            arrays: BTreeMap::new(),
        }
    }

    pub fn take(&mut self, place: MessageLocation, header: &MessageHeader, message: Option<Value<'_>>) {
        let number = self.places.len();
        self.places.push(place);
        self.sequence.push(header.sequence);
        self.times.logged.push(records::time(header.log_time));
        self.times.stamps.push(message.as_ref().and_then(Value::stamp).unwrap_or_default());
        self.rows.begin_row(Time::ZERO, 0);
        let Some(message) = message else {
            if self.decoder.is_ok() {
                self.undecoded.push(number);
            }
            return;
        };
        self.counts.extend(message.get("header").get("seq").whole::<i64>());
        if let Some(payload) = payload::of(&message) {
            if let (None, payload::Data::Depth(depth)) = (&self.media, &payload.data) {
                self.depth = Some(if depth.is_float { DepthUnit::Metres } else { DepthUnit::Millimetres });
            }
            let (own, sizes) = self.media.get_or_insert((payload.coding, Vec::new()));
            sizes.resize(number, (0, payload.coding.is_all_keys()));
            sizes.push(payload.size_and_key());
            if *own != payload.coding {
                self.undecoded.push(number);
            }
            return;
        }
        if self.media.is_some() {
            self.undecoded.push(number);
            return;
        }
        if self.unread_format.is_none() {
            self.unread_format = payload::format_of(&message).map(|format| format!("{format:.40}"));
        }
        let has_text_field = || TEXT_FIELDS.iter().any(|name| message.get(name).text().is_some());
        if self.is_text != Some(true) {
            flatten::add_channels(&message, &mut self.rows, &mut self.unshown);
            if !self.unshown.is_empty() {
                arrays::each(&message, &mut |name, array| {
                    if self.arrays.len() < MAX_ARRAYS || self.arrays.contains_key(name) {
                        self.arrays.entry(name.to_owned()).or_default().widen(&array.shape);
                    }
                });
            }
            if has_no_fix(&message) {
                self.invalid_fixes += 1;
                for name in POSITION.into_iter().filter(|name| *message.get(name) != Value::Absent) {
                    self.rows.set(name, f64::NAN);
                }
            }
        }
        let mut all = Vec::new();
        if self.is_text != Some(false) && payload::format_of(&message).is_none() {
            texts(&message, &mut all);
        }
        // An empty list in the first message says nothing of those to come.
        self.is_text = self
            .is_text
            .or((self.rows.has_numbers() || !all.is_empty()).then(|| !self.rows.has_numbers() || has_text_field()));
        if self.is_text == Some(true) {
            self.rows.label(all.join(", "));
            self.levels.resize(number, Level::default());
            self.levels.push(Level::of(&message, &self.channel.schema.name));
        }
    }

    /// `None` if it has no messages.
    pub fn finish(mut self, bag: &Arc<Bag>, rule: Rule, start: Time) -> Option<SourceStream> {
        let placed = self.times.placed_by(rule, start);
        let mut findings = self.findings(&placed, rule);
        let times = placed.times;
        let mut order: Vec<usize> = (0..times.len()).collect();
        // Video between keyframes, and sound, stay in the order in which they decode.
        let keeps_order = self.media.as_ref().is_some_and(|(coding, _)| !coding.is_all_keys());
        order.sort_by_key(|&message| times[message]);
        let packets: Vec<usize> = if keeps_order { (0..times.len()).collect() } else { order.clone() };
        // Each node counts its own lines of a log, and stamps them by its own clock.
        let sequence = self.sequence_in(&order, rule).filter(|_| !self.is_log());
        let arrivals = order.iter().map(|&message| self.times.logged[message]).collect();
        let format = format!("{} ({})", self.channel.schema.name, self.channel.encoding).trim_start().to_owned();
        let media = self.media.take().filter(|(_, sizes)| sizes.iter().any(|(size, _)| *size > 0));
        let level_of =
            |message| (!self.levels.is_empty()).then(|| self.levels.get(message).copied().unwrap_or_default());
        let messages = Arc::new(Messages {
            bag: Arc::clone(bag),
            places: packets.iter().map(|&message| self.places[message]).collect(),
            decoder: self.decoder.ok(),
            key: self.key.clone(),
            coding: media.as_ref().map(|(coding, _)| *coding),
            channel: self.channel,
            rule,
            depth: self.depth,
            levels: packets.iter().map_while(|&message| level_of(message)).collect(),
            arrays: self.arrays,
        });
        let track = media.map(|(coding, sizes)| {
            let frame = |&message: &usize| {
                sizes.get(message).map_or((times[message], 0, false), |&(size, is_key)| (times[message], size, is_key))
            };
            let (supply, frames) = (Arc::clone(&messages), packets.iter().map(frame).collect::<Vec<_>>());
            if coding.sound().is_some() {
                let blocks: Vec<_> = frames.iter().map(|&(time, size, _)| (time, size)).collect();
                AudioTrack::supplied(supply, coding, &blocks).map(|track| Track::Audio(Arc::new(track)))
            } else {
                VideoTrack::supplied(supply, coding, &frames, sequence.as_deref())
                    .map(|track| Track::Video(Arc::new(track)))
            }
        });
        let mut stream = match track {
            Some(Ok(track)) => SourceStream::of_track(track, Store::Memory),
            other => {
                if other.is_some() {
                    let message = "None of its pictures or sound decodes, so only their times are shown";
                    findings.push(Finding::new(FindingKind::DecodeError, message));
                }
                self.rows.set_times(times.iter().copied().collect());
                let counts = sequence.map(|counts| counts.into_iter().collect::<hyperframes_store::Column<_>>());
                self.rows.finish_counted(&format, Schedule::Measured, counts.as_ref())?
            }
        };
        stream.findings.extend(findings);
        // Sound has a frame for each sample. Where a log time is the frame's time too, it tells no delay.
        stream.arrivals =
            (rule.delay.is_some() && stream.content.kind() != hyperframes_model::StreamKind::Audio).then_some(arrivals);
        let name = messages.channel.topic.trim_start_matches('/').to_owned();
        let corrections = self.times.moved.then(&Corrections::constant(rule.shift));
        // Some publishers keep their last message for late subscribers, and a schedule as well.
        let is_steady = !stream.timing.pieces().is_empty() && stream.timing.len() >= MIN_STEADY_MESSAGES;
        stream.known_role = (self.is_latched && !is_steady).then_some(Role::Latched);
        Some(SourceStream { key: self.key, store: Store::Native(messages), corrections, ..stream.named(name) })
    }

    fn is_log(&self) -> bool {
        self.is_text == Some(true) && self.channel.schema.name.ends_with("Log")
    }

    /// Its messages in the order of their publisher's count, if each has a number of its own and few are skipped.
    pub fn in_counted_order(&self, shares_counter: bool) -> Option<Vec<usize>> {
        let of_records = || self.sequence.iter().map(|&number| i64::from(number)).collect();
        let has_headers = self.counts.len() == self.places.len() && self.counts.iter().any(|&count| count != 0);
        let counts: Vec<i64> = if has_headers { self.counts.clone() } else { of_records() };
        let mut order: Vec<usize> = (0..counts.len()).collect();
        order.sort_by_key(|&message| counts[message]);
        let sorted: Vec<i64> = order.iter().map(|&message| counts[message]).collect();
        let is_counted = sorted.len() < 2 || shares_counter || self.key.is_some() || is_one_counter(&sorted);
        (sorted.is_sorted_by(|a, b| a < b) && is_counted).then_some(order)
    }

    /// The publisher's count of the messages in `order`, if it has one.
    fn sequence_in(&self, order: &[usize], rule: Rule) -> Option<Vec<i64>> {
        let of_headers =
            (self.counts.len() == order.len()).then(|| order.iter().map(|&message| self.counts[message]).collect());
        let of_records =
            || (!rule.shares_counter).then(|| order.iter().map(|&message| self.sequence[message].into()).collect());
        let counts = |numbers: &Vec<i64>| is_one_counter(numbers);
        of_headers.filter(counts).or_else(|| of_records().filter(counts))
    }

    fn findings(&self, Placed { times, outliers, latched }: &Placed, rule: Rule) -> Vec<Finding> {
        let counted = |messages: &[usize], what: &str| {
            let places = messages.iter().map(|&message| Span::instant(times[message]));
            let finding = Finding::new(FindingKind::BadRow, format!("{} of its messages {what}", messages.len()));
            (!messages.is_empty()).then(|| finding.at_each(places).counting(messages.len()))
        };
        let guess = |holds: bool, message: &str| holds.then(|| Finding::new(FindingKind::Guess, message));
        let unshown = listed(self.unshown.iter().cloned());
        [
            counted(&self.undecoded, "cannot be decoded"),
            // Nodes write to a log before they have a clock, and each by its own.
            counted(outliers, "have a stamp that is unset or far off, and are placed by their log times")
                .map(|finding| if self.is_log() { Finding::new(FindingKind::Guess, finding.message) } else { finding }),
            self.times.step_back(times).filter(|_| !self.is_log()),
            crate::sink::invalid_fixes(self.invalid_fixes),
            self.unread_format.as_ref().filter(|_| self.media.is_none()).map(|format| {
                let message = format!("Its data in the format \"{format}\" is not read, so only its times are checked");
                Finding::new(FindingKind::Unread, message)
            }),
            guess(self.times.are_stuck(), "Its stamps never change, so its log times are used"),
            guess(*latched > 0, "Messages that were stamped long before the log began are placed by their log times"),
            guess(rule.shift != Delta::ZERO, "Its stamps are on another clock, and are moved to meet its log times"),
            self.decoder
                .as_ref()
                .err()
                .map(|cause| Finding::new(FindingKind::Skipped, format!("Only its times are shown, as {cause}"))),
            (!unshown.is_empty() && self.media.is_none())
                .then(|| Finding::new(FindingKind::Skipped, format!("Not shown: {unshown}"))),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
