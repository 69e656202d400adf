//! The index of a file that is still being written. Each packet is read once. A demuxer cannot go on after an end of
//! file, so it runs on a thread of its own, which waits where the file ends.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;

use ffmpeg_next::format::context::StreamIo;
use ffmpeg_next::{Dictionary, Packet};
use hyperframes_model::inspect::SoundPacket;
use hyperframes_model::{Delta, Time};
use hyperframes_store::Column;

use super::scan::{Scan, Scans, begin_scans};
use super::{MediaIndex, collect, description};
use crate::entry::Entry;
use crate::{MediaError, container};

/// No codec reorders more pictures.
const MAX_HELD: usize = 32;
/// The packets of sound by which the jitter of its timestamps is judged.
const SOUND_CONTEXT: usize = 32;
/// A longer step of the timestamps may be a reset of the clock, which only a whole index can tell.
const LONGEST_STEP: Delta = Delta::seconds(600);

/// How much of the file may be read.
#[derive(Default)]
struct Allowance {
    bytes: u64,
    /// Whether no more will come.
    is_final: bool,
    /// Whether the reader has taken all of it, and waits.
    is_used: bool,
}

type Gate = Arc<(Mutex<Allowance>, Condvar)>;

/// Waits for more where the allowed part of the file ends.
struct Tail {
    file: File,
    position: u64,
    gate: Gate,
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (allowance, changed) = &*self.gate;
        let mut allowance = allowance.lock().unwrap_or_else(PoisonError::into_inner);
        while allowance.bytes <= self.position && !allowance.is_final {
            allowance.is_used = true;
            changed.notify_all();
            allowance = changed.wait(allowance).unwrap_or_else(PoisonError::into_inner);
        }
        let count = (&self.file).take(allowance.bytes.saturating_sub(self.position)).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Drop for Tail {
    fn drop(&mut self) {
        let mut allowance = self.gate.0.lock().unwrap_or_else(PoisonError::into_inner);
        (allowance.is_used, allowance.is_final) = (true, true);
        self.gate.1.notify_all();
    }
}

/// Holds pictures back until all that are shown before them have come. Otherwise the newest would look like a gap.
#[derive(Default)]
struct Reordering(VecDeque<Packet>);

impl Reordering {
    /// Gives the packets that `packet` lets go.
    fn pass(&mut self, packet: Packet) -> Vec<Packet> {
        let (decoded, before) = (packet.dts(), self.0.back().and_then(Packet::dts));
        let has_stepped_back = decoded.zip(before).is_some_and(|(decoded, before)| decoded < before);
        self.0.push_back(packet);
        let is_whole = |&count: &usize| {
            let latest = self.0.range(..count).map(Packet::pts).max().flatten();
            latest <= decoded && self.0.range(count..).all(|later| later.pts() > latest)
        };
        let count = match (1..=self.0.len()).rfind(is_whole) {
            _ if has_stepped_back || self.0.len() > MAX_HELD => self.0.len() - 1,
            count => count.unwrap_or(0),
        };
        self.0.drain(..count).collect()
    }
}

#[derive(Default)]
struct Scanning {
    scans: Scans,
    is_transport_stream: bool,
    time_reference: Option<Time>,
    packets: usize,
}

impl Scanning {
    fn take(&mut self, packet: &Packet) {
        if let Some(Some((scan, entries))) = self.scans.get_mut(packet.stream()) {
            entries.push(Entry::of(packet));
            scan.take(packet);
            self.packets += 1;
        }
    }
}

fn scan(path: &Path, tail: Tail, shared: &Mutex<Scanning>) -> Result<(), MediaError> {
    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    // A WAV's header is true only once it is closed.
    let options: Dictionary<'_> = [("ignore_length", "1")].into_iter().collect();
    let mut input = container::open_stream(path, StreamIo::from_read(tail)?, options)?;
    let scans = begin_scans(&input, &mut Vec::new())?;
    let mut held: Vec<_> =
        scans.iter().map(|own| matches!(own, Some((Scan::Video(_), _))).then(Reordering::default)).collect();
    let (is_transport_stream, time_reference) =
        (input.format().name() == "mpegts", description::time_reference(&input));
    scans.iter().flatten().next().ok_or(MediaError::NoTracks)?;
    *lock() = Scanning { scans, is_transport_stream, time_reference, ..Scanning::default() };
    while let Some(packet) = container::read_packet(&mut input)? {
        match held.get_mut(packet.stream()) {
            Some(Some(held)) => held.pass(packet).iter().for_each(|packet| lock().take(packet)),
            _ => lock().take(&packet),
        }
    }
    held.iter().flatten().flat_map(|held| &held.0).for_each(|packet| lock().take(packet));
    Ok(())
}

/// A picture that has come since the last look, on the clock of the index.
pub struct NewPicture {
    pub time: Time,
    pub is_key: bool,
    /// About where it ends in its file.
    pub end: u64,
}

pub struct NewSound {
    /// The last packets that were there before.
    pub context: Vec<SoundPacket>,
    pub packets: Vec<SoundPacket>,
    /// About where each of those ends in its file.
    pub ends: Vec<u64>,
    /// The resolution of their times.
    pub tick: Delta,
}

/// What one track has gained.
pub enum NewFrames {
    /// In order of time.
    Pictures(Vec<NewPicture>),
    Sound(NewSound),
}

/// A track of the last index.
struct Indexed {
    stream: usize,
    /// How many of its packets have been given out.
    packets: usize,
    /// From its timestamps to the clock of the index.
    shift: Delta,
    tick: Delta,
}

impl Indexed {
    fn new_frames(&mut self, scan: &Scan, entries: &Column<Entry>) -> Option<NewFrames> {
        let first = std::mem::replace(&mut self.packets, entries.len());
        let end =
            |packet: usize| (packet.saturating_sub(SOUND_CONTEXT)..=packet).rev().find_map(|own| entries.at(own).end());
        let follow =
            |times: &[Time]| times.windows(2).all(|pair| pair[0] < pair[1] && pair[1] - pair[0] < LONGEST_STEP);
        match scan {
            Scan::Video(scan) => {
                let picture = |packet: usize| {
                    let entry = entries.at(packet);
                    let time = scan.stamp_of(packet, &entry)? + self.shift;
                    Some(NewPicture { time, is_key: entry.is_key, end: end(packet)? })
                };
                let mut pictures: Vec<NewPicture> = (first..entries.len()).map(picture).collect::<Option<_>>()?;
                pictures.sort_by_key(|picture| picture.time);
                let last = picture(first - 1)?;
                let times: Vec<Time> = [&last].into_iter().chain(&pictures).map(|picture| picture.time).collect();
                follow(&times).then_some(NewFrames::Pictures(pictures))
            }
            Scan::Audio(scan) => {
                let from = first.saturating_sub(SOUND_CONTEXT);
                let heard = (from..entries.len()).map(|packet| scan.sound_of(packet, &entries.at(packet)));
                let mut context: Vec<SoundPacket> = heard.collect::<Option<_>>()?;
                follow(&context.iter().map(|packet| packet.time).collect::<Vec<_>>()).then_some(())?;
                let packets = context.split_off(first - from);
                let ends = (first..entries.len()).map(end).collect::<Option<_>>()?;
                Some(NewFrames::Sound(NewSound { context, packets, ends, tick: self.tick }))
            }
        }
    }
}

/// It knows the picture and sound tracks that the file begins with.
pub struct GrowingIndex {
    path: PathBuf,
    shared: Arc<Mutex<Scanning>>,
    gate: Gate,
    reader: Option<JoinHandle<()>>,
    indexed: Vec<Indexed>,
    /// How many packets all tracks had at the last look.
    seen: usize,
}

impl GrowingIndex {
    pub fn start(path: &Path) -> Result<Self, MediaError> {
        let (shared, gate) = (Arc::new(Mutex::new(Scanning::default())), Gate::default());
        let tail = Tail { file: File::open(path)?, position: 0, gate: Arc::clone(&gate) };
        let (own_path, own) = (path.to_owned(), Arc::clone(&shared));
        let reader = std::thread::Builder::new().name("demux".to_owned()).spawn(move || {
            if let Err(error) = scan(&own_path, tail, &own) {
                tracing::info!("{} cannot be followed: {error}", own_path.display());
            }
        })?;
        Ok(Self { path: path.to_owned(), shared, gate, reader: Some(reader), indexed: Vec::new(), seen: 0 })
    }

    /// Reads the file up to so many `bytes`. If those are the last, the demuxer lets go of the packets that it holds until
    /// the next begins.
    pub fn read_to(&mut self, bytes: u64, is_last: bool) {
        let (allowance, changed) = &*self.gate;
        let mut allowance = allowance.lock().unwrap_or_else(PoisonError::into_inner);
        if !allowance.is_final {
            *allowance = Allowance { bytes, is_final: is_last, is_used: false };
            changed.notify_all();
        }
        let is_final = changed.wait_while(allowance, |own| !own.is_used).map_or(true, |own| own.is_final);
        self.reader.take_if(|_| is_final).and_then(|reader| reader.join().ok());
    }

    /// Whether the file cannot be read from its start without seeking, or is not read on any more.
    pub fn has_stopped(&self) -> bool {
        self.reader.is_none()
    }

    /// Whether packets have come since the last look.
    pub fn has_news(&self) -> bool {
        self.shared.lock().is_ok_and(|scanning| scanning.packets > self.seen)
    }

    /// The index of all packets so far. It reads nothing, but its cost grows with their number.
    pub fn index(&mut self, given_rate: Option<f64>) -> Result<MediaIndex, MediaError> {
        let mut scanning = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let Scanning { scans, is_transport_stream, time_reference, packets, .. } = &mut *scanning;
        self.seen = *packets;
        self.indexed.clear();
        let (mut kept, mut timed) = (Vec::new(), Vec::new());
        for (stream, (scan, entries)) in
            scans.iter_mut().enumerate().filter_map(|(stream, own)| Some((stream, own.as_mut()?)))
        {
            // Before its first keyframe, a video would be decoded from end to end in search of a picture.
            if entries.iter().any(|entry| entry.is_key)
                && let Ok(own) =
                    collect::time_so_far(&self.path, (stream, scan, entries), *is_transport_stream, given_rate)
            {
                self.indexed.push(Indexed { stream, packets: entries.len(), shift: Delta::ZERO, tick: own.tick });
                kept.push(&*scan);
                timed.push(own);
            }
        }
        kept.first().ok_or(MediaError::NoFrames)?;
        let index = super::of_timed(kept, timed, *is_transport_stream, *time_reference);
        for (indexed, shifts) in self.indexed.iter_mut().zip(&index.shifts) {
            indexed.shift = shifts.last().map_or(Delta::ZERO, |&(_, shift)| shift) - index.container_start;
        }
        Ok(index)
    }

    /// For each track of the last index, what has come since the last look. `None` if only a new index can tell.
    pub fn new_frames(&mut self) -> Option<Vec<NewFrames>> {
        let scanning = self.shared.lock().ok()?;
        self.seen = scanning.packets;
        let begun = scanning.scans.iter().flatten().filter(|(_, entries)| !entries.is_empty());
        (begun.count() == self.indexed.len()).then_some(())?;
        let of_track = |indexed: &mut Indexed| {
            let (scan, entries) = scanning.scans[indexed.stream].as_ref()?;
            indexed.new_frames(scan, entries)
        };
        self.indexed.iter_mut().map(of_track).collect()
    }
}

impl Drop for GrowingIndex {
    fn drop(&mut self) {
        self.read_to(0, true);
    }
}
