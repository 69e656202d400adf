//! CAN logs: a stream for each id, with its bytes and the signals of a DBC file beside the log.

mod asc;
mod blf;
mod candump;
mod dbc;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(crate) use asc::Asc;
pub(crate) use blf::Blf;
pub(crate) use candump::Candump;
pub(crate) use dbc::EXTENDED;
use hyperframes_model::{Delta, FindingKind, Time};

use self::dbc::{Database, Message};
use crate::table::{Schedule, TableBuilder};
use crate::{Input, MAX_STREAMS, Sink, SourceStream, is_litter};

const MAX_DATA_BYTES: usize = 64;
const MAX_DATABASES: usize = 64;

static BYTE_NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| (0..MAX_DATA_BYTES).map(|index| format!("byte.{index}")).collect());

/// The DBC files beside a log, with those that are named like it first.
pub(crate) struct Databases(Vec<(PathBuf, Database)>);

impl Databases {
    pub fn beside(input: &Input<'_>, sink: &mut Sink) -> Self {
        let is_database = |path: &PathBuf| {
            path.extension().is_some_and(|own| own.eq_ignore_ascii_case("dbc"))
                && !path.file_name().is_some_and(is_litter)
        };
        let listed = input.folder.read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = listed.map(|entry| entry.path()).filter(is_database).collect();
        paths.sort_by_cached_key(|path| (path.file_stem() != input.file.path.file_stem(), path.clone()));
        let mut all = Vec::new();
        for path in paths.into_iter().take(MAX_DATABASES) {
            let name = crate::file_name(&path);
            match crate::text::read_small(&path).map(|text| Database::parse(&text)) {
                Ok(database) => {
                    if let Some(line) = database.bad_line {
                        sink.note(FindingKind::BadRow, format!("the signal on line {line} of {name} cannot be read"));
                    }
                    all.push((path, database));
                }
                Err(error) => sink.note(FindingKind::Unreadable, format!("{name}: {}", crate::io_message(&error))),
            }
        }
        Self(all)
    }

    /// A file whose name has `can1` in it is for that bus alone.
    fn message(&self, bus: &str, id: u32) -> Option<(&Path, &Message)> {
        let bus_of = |path: &Path| {
            let name = path.file_stem()?.to_string_lossy().to_lowercase();
            let digit = |(at, _)| name[at + 3..].chars().next().filter(char::is_ascii_digit);
            name.match_indices("can").find_map(digit)
        };
        let known = self.0.iter().filter_map(|(path, database)| Some((&**path, database.message(id)?)));
        known.min_by_key(|(path, _)| bus_of(path).map_or(1, |number| if bus.ends_with(number) { 0 } else { 2 }))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub time: Time,
    pub bus: &'a str,
    /// With [`EXTENDED`].
    pub id: u32,
    /// `None` for a remote request.
    pub data: Option<&'a [u8]>,
}

/// The frames of one id, with its message and the file that defines that.
type Sender<'a> = (TableBuilder, Option<(&'a Path, &'a Message)>);

/// Takes the frames of all buses of a log.
pub(crate) struct Traffic<'a> {
    databases: &'a Databases,
    /// By bus, and then by id and whether they are remote requests.
    buses: BTreeMap<String, BTreeMap<(u32, bool), Sender<'a>>>,
    streams: usize,
    errors: TableBuilder,
    /// The lines or objects of other kinds of bus.
    pub foreign: usize,
}

impl<'a> Traffic<'a> {
    pub fn new(databases: &'a Databases) -> Self {
        Self { databases, buses: BTreeMap::new(), streams: 0, errors: TableBuilder::default(), foreign: 0 }
    }

    pub fn take(&mut self, Frame { time, bus, id, data }: Frame<'_>) {
        let key = (id, data.is_none());
        if self.buses.get(bus).is_none_or(|senders| !senders.contains_key(&key)) {
            self.streams += 1;
            if self.streams > MAX_STREAMS {
                return;
            }
            let sender = (TableBuilder::default(), self.databases.message(bus, id));
            self.buses.entry(bus.to_owned()).or_default().insert(key, sender);
        }
        let Some((rows, message)) = self.buses.get_mut(bus).and_then(|senders| senders.get_mut(&key)) else { return };
        let data = data.unwrap_or_default();
        rows.begin_row(time, rows.times().len() + 1);
        for (name, value) in message.iter().flat_map(|(_, message)| message.decode(data)) {
            rows.set(name, value);
        }
        BYTE_NAMES.iter().zip(data).for_each(|(name, &byte)| rows.set(name, byte.into()));
    }

    pub fn take_error(&mut self, time: Time, bus: &str) {
        self.errors.push_event(time, format!("error frame on bus {bus}"));
    }

    /// Each stream gets `name`, and its id as its key.
    pub fn finish(self, name: Option<&str>, sink: &mut Sink) {
        let (has_several, mut streams) = (self.buses.len() > 1, Vec::new());
        for (bus, senders) in self.buses {
            for ((id, is_remote), (rows, message)) in senders {
                let digits = if id & EXTENDED == 0 { 3 } else { 8 };
                let bus = if has_several { format!("{bus}.") } else { String::new() };
                let key = format!("{bus}{:0digits$X}{}", id & !EXTENDED, if is_remote { ".remote" } else { "" });
                let format = message.map_or("CAN".to_owned(), |(_, message)| format!("CAN message {}", message.name));
                let stream = rows.repaired().resting().finish(&format, Schedule::Measured);
                streams.extend(stream.map(|own| SourceStream { name: name.map(str::to_owned), key: Some(key), ..own }));
                let path = message.map(|(path, _)| path.to_owned());
                sink.also_read.extend(path.filter(|path| !sink.also_read.contains(path)));
            }
        }
        let whole = streams.iter().map(|stream| stream.timing.span().length()).max().unwrap_or_default();
        sink.streams.extend(streams.into_iter().map(|stream| unscheduled_if_sporadic(stream, whole)));
        sink.streams.extend(self.errors.finish("CAN", Schedule::Irregular).map(|stream| stream.named("errors")));
        sink.note_stream_limit(self.streams);
        if self.foreign > 0 {
            sink.note(FindingKind::Unread, format!("{} frames of LIN, FlexRay or Ethernet are not read", self.foreign));
        }
    }
}

/// An id that sends some frames in a row now and then, as an answer or a long packet does, keeps no cycle.
fn unscheduled_if_sporadic(stream: SourceStream, log_length: Delta) -> SourceStream {
    const MIN_CYCLES: usize = 10;
    const LONGEST_BURST: usize = 50;
    let timing = &stream.timing;
    let (bursts, length) = (timing.gaps().len() + 1, timing.span().length());
    let is_rare =
        bursts > 2 && timing.missing() > 2 * timing.len() || length < Delta::SECOND && length * 5 < log_length;
    let comes_in_bursts = is_rare && timing.len() <= LONGEST_BURST * bursts;
    if timing.len() < MIN_CYCLES || comes_in_bursts { stream.with_timing(timing.unscheduled()) } else { stream }
}

/// Bytes in a base, each a word.
fn bytes_of<'a>(words: impl Iterator<Item = &'a str>, radix: u32, count: usize) -> Option<Vec<u8>> {
    let bytes: Option<Vec<u8>> = words.take(count).map(|word| u8::from_str_radix(word, radix).ok()).collect();
    bytes.filter(|bytes| bytes.len() == count && count <= MAX_DATA_BYTES)
}
