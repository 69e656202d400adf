//! Goes through a file's packets: by reading them, or in an MP4 by its sample tables.

use hyperframes_store::Column;
use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::{Disposition, Stream};
use ffmpeg_next::{Packet, codec, ffi, media};
use hyperframes_model::Time;

use super::audio::AudioScan;
use super::sample_table::{self, READ_PACKETS};
use super::video::VideoScan;
use super::{MAX_TRACKS, Progress, SideTrack, parts, time_from_ticks};
use crate::direct::DirectAccess;
use crate::entry::Entry;
use crate::{MediaError, container};

pub(super) enum Scan {
    Video(VideoScan),
    Audio(AudioScan),
}

impl Scan {
    pub fn take(&mut self, packet: &Packet) {
        match self {
            Self::Video(scan) => scan.take(packet),
            Self::Audio(scan) => scan.take(packet),
        }
    }

    /// Takes in the scan of the track's next part, but for its first `overlap` packets. `None` if it is of another kind.
    pub fn append(&mut self, later: Self, overlap: usize) -> Option<()> {
        match (self, later) {
            (Self::Video(own), Self::Video(later)) => own.append(later, overlap),
            (Self::Audio(own), Self::Audio(later)) => own.append(later, overlap),
            _ => return None,
        }
        Some(())
    }
}

pub(super) type Scans = Vec<Option<(Scan, Column<Entry>)>>;

pub(super) fn begin_scans(input: &Input, failures: &mut Vec<(usize, MediaError)>) -> Result<Scans, MediaError> {
    if input.streams().len() > MAX_TRACKS {
        return Err(MediaError::TooManyTracks(input.streams().len()));
    }
    let begin = |stream: &Stream<'_>| {
        let (medium, id) = (stream.parameters().medium(), stream.parameters().id());
        let is_cover = stream.disposition().contains(Disposition::ATTACHED_PIC);
        match medium {
            media::Type::Video | media::Type::Audio if !is_cover && codec::decoder::find(id).is_none() => {
                Err(MediaError::NoDecoder(id.name()))
            }
            media::Type::Video if !is_cover => VideoScan::begin(input, stream).map(|scan| Some(Scan::Video(scan))),
            media::Type::Audio => AudioScan::begin(input, stream).map(|scan| Some(Scan::Audio(scan))),
            _ => Ok(None),
        }
    };
    let scans = input.streams().map(|stream| {
        let scan = begin(&stream).map_err(|error| failures.push((stream.index(), error))).ok()??;
        Some((scan, Column::default()))
    });
    Ok(scans.collect())
}

/// How reading a file ended.
#[derive(Default)]
pub(super) struct Ending {
    pub error: Option<ffmpeg_next::Error>,
    /// The track whose packet the end of the file cut short.
    pub cut_packet_of: Option<usize>,
    pub latest: Option<Time>,
    /// Where the packet that lies furthest into the file ends.
    pub bytes_read: u64,
}

pub(super) struct Scanned {
    pub input: Input,
    pub scans: Scans,
    pub side_tracks: Vec<SideTrack>,
    pub failures: Vec<(usize, MediaError)>,
    pub ending: Ending,
    /// By their track, the packets for which there is no scan, as that track's format was not known at the start.
    pub strays: BTreeMap<usize, Column<Entry>>,
    /// The tracks that were indexed by their sample tables.
    pub direct: BTreeMap<usize, DirectAccess>,
}

impl Scanned {
    pub fn of(path: &Path, progress: Progress<'_>) -> Result<Self, MediaError> {
        let mut scanned = Self::begin(path, None)?;
        if scanned.input.format().name().starts_with("mov,") {
            if scanned.read_by_tables(&File::open(path)?, progress)? {
                return Ok(scanned);
            }
            scanned = Self::begin(path, None)?;
        }
        let count = parts::count(&scanned, path.metadata()?.len());
        parts::read(&mut scanned, path, count, progress)?;
        Ok(scanned)
    }

    /// Scans only the track with that id, in some bytes of a file. Gives its number there too.
    pub fn of_excerpt(
        path: &Path,
        bytes: Range<u64>,
        id: i32,
        progress: Progress<'_>,
    ) -> Result<(usize, Scan, Column<Entry>), MediaError> {
        let mut scanned = Self::begin(path, Some(bytes))?;
        let track = scanned.input.streams().position(|stream| stream.id() == id).ok_or(MediaError::NoFrames)?;
        for (other, scan) in scanned.scans.iter_mut().enumerate() {
            scan.take_if(|_| other != track);
        }
        scanned.read_until(&|_| progress(1.0), |_| false)?;
        let Some((scan, entries)) = scanned.scans.swap_remove(track) else {
            let failure = scanned.failures.into_iter().find(|(failed, _)| *failed == track);
            return Err(failure.map_or(MediaError::NoFrames, |(_, error)| error));
        };
        Ok((track, scan, entries))
    }

    pub fn begin(path: &Path, excerpt: Option<Range<u64>>) -> Result<Self, MediaError> {
        let input = container::open_excerpt(path, excerpt)?;
        let mut failures = Vec::new();
        if input.format().name().ends_with("_pipe") && !input.format().name().starts_with("jpeg") {
            return Err(MediaError::NotARecording);
        }
        let scans = begin_scans(&input, &mut failures)?;
        let side_tracks = input.streams().filter_map(|stream| SideTrack::begin(&stream)).collect();
        Ok(Self {
            input,
            scans,
            side_tracks,
            failures,
            ending: Ending::default(),
            strays: BTreeMap::new(),
            direct: BTreeMap::new(),
        })
    }

    /// Goes on with a scan of the same tracks, which has read the last `overlaps` packets of each again.
    pub fn append(&mut self, later: Self, overlaps: &[usize]) {
        let pairs = self.scans.iter_mut().flatten().zip(later.scans.into_iter().flatten());
        for (((scan, entries), (later_scan, later_entries)), &overlap) in pairs.zip(overlaps) {
            scan.append(later_scan, overlap);
            entries.extend(later_entries.within(overlap..later_entries.len()));
        }
        self.input = later.input;
        self.ending = Ending { latest: self.ending.latest.max(later.ending.latest), ..later.ending };
    }

    fn take(&mut self, packet: &Packet) {
        if let Some((ticks, stream)) = packet.pts().or(packet.dts()).zip(self.input.stream(packet.stream())) {
            let end = time_from_ticks(ticks.saturating_add(packet.duration()), stream.time_base());
            self.ending.latest = self.ending.latest.max(Some(end));
        }
        self.ending.cut_packet_of =
            (packet.is_corrupt() && !self.holds_whole_samples(packet)).then_some(packet.stream());
        let end = u64::try_from(packet.position()).map_or(0, |start| start + packet.size() as u64);
        self.ending.bytes_read = self.ending.bytes_read.max(end);
        if let Some(Some((scan, entries))) = self.scans.get_mut(packet.stream()) {
            entries.push(Entry::of(packet));
            scan.take(packet);
        } else if let Some(side) = self.side_tracks.iter_mut().find(|side| side.number == packet.stream()) {
            side.take(packet);
        } else {
            self.strays.entry(packet.stream()).or_default().push(Entry::of(packet));
        }
    }

    /// Where a file of bare samples declares no length, FFmpeg flags its last packet for being shorter than the others.
    fn holds_whole_samples(&self, packet: &Packet) -> bool {
        self.input.stream(packet.stream()).is_some_and(|stream| {
            let sample_bytes = usize::try_from(container::parameters(&stream).block_align).unwrap_or(0);
            matches!(self.input.format().name(), "wav" | "w64" | "aiff" | "au" | "caf")
                && packet.size().is_multiple_of(sample_bytes)
        })
    }

    /// Says whether there may be more.
    pub fn read_until(
        &mut self,
        progress: Progress<'_>,
        is_enough: impl Fn(&Scans) -> bool,
    ) -> Result<bool, MediaError> {
        let size = self.input.io_size().unwrap_or(1).max(1) as f64;
        for count in 0_usize.. {
            if is_enough(&self.scans) {
                return Ok(true);
            }
            let read = container::read_packet(&mut self.input);
            self.ending.error = read.as_ref().err().copied();
            let Ok(Some(packet)) = read else { break };
            if count % 256 == 0 && !progress(packet.position().max(0) as f64 / size) {
                return Err(MediaError::Cancelled);
            }
            self.take(&packet);
        }
        Ok(false)
    }

    /// `false` if a table has proved wrong, and all must be read anew.
    fn read_by_tables(&mut self, file: &File, progress: Progress<'_>) -> Result<bool, MediaError> {
        let lengths = |scans: &Scans| scans.iter().flatten().map(|(_, entries)| entries.len()).collect::<Vec<_>>();
        let has_begun = |scans: &Scans| {
            lengths(scans).iter().all(|&read| read >= READ_PACKETS)
                || lengths(scans).iter().any(|&read| read >= 10 * READ_PACKETS)
        };
        if !self.read_until(progress, has_begun)? {
            return Ok(true);
        }
        let table_of = |stream: Stream<'_>| {
            let (scan, read) =
                self.scans.get(stream.index())?.as_ref().filter(|(_, read)| read.len() >= READ_PACKETS)?;
            let is_told = match scan {
                Scan::Video(scan) => scan.needs_no_data(),
                Scan::Audio(scan) => scan.needs_no_data(),
            };
            Some((
                stream.index(),
                sample_table::entries(file, &stream, &read.at(0))
                    .filter(|table| is_told && table.within(0..read.len()).eq(read.iter()))?,
            ))
        };
        let tables: Vec<(usize, Column<Entry>)> = self.input.streams().filter_map(table_of).collect();
        let is_read = |track: usize| {
            self.scans.get(track).is_some_and(Option::is_some)
                || self.side_tracks.iter().any(|side| side.number == track)
        };
        let skipped: Vec<bool> = (0..self.input.streams().len())
            .map(|track| !tables.is_empty() && (!is_read(track) || tables.iter().any(|(own, _)| *own == track)))
            .collect();
        skipped
            .iter()
            .enumerate()
            .for_each(|(track, &is_skipped)| sample_table::set_skipped(&mut self.input, track, is_skipped));
        if skipped.contains(&false) {
            self.read_until(progress, |_| false)?;
        }
        let is_whole = tables.is_empty() || self.ending.error.is_none() && self.ending.cut_packet_of.is_none();
        let is_told =
            is_whole && tables.iter().all(|(track, table)| self.finish_by_table(file, *track, table).is_some());
        // No table tells at which packet between the ends a video has changed.
        let has_changed =
            |(track, _): &(usize, _)| matches!(&self.scans[*track], Some((Scan::Video(scan), _)) if scan.has_changes());
        Ok(is_told && !tables.iter().any(has_changed))
    }

    fn finish_by_table(&mut self, file: &File, track: usize, table: &Column<Entry>) -> Option<()> {
        for other in 0..self.input.streams().len() {
            sample_table::set_skipped(&mut self.input, other, other != track);
        }
        container::seek(
            &mut self.input,
            track,
            table.at(table.len() - 2 * READ_PACKETS).pts,
            ffi::AVSEEK_FLAG_BACKWARD,
        )?;
        let landing = container::read_packet(&mut self.input).ok()??;
        self.direct
            .extend(DirectAccess::new(file, &self.input.stream(track)?.parameters()).map(|direct| (track, direct)));
        let (scan, entries) = self.scans[track].as_mut()?;
        // The packet that a seek lands on may bring side data that it otherwise lacks.
        let landed = (0..table.len())
            .rfind(|&number| table.at(number) == Entry::of(&landing))
            .filter(|&landed| entries.len() <= landed + 1 && landed + READ_PACKETS < table.len())?;
        table.within(0..entries.len()).eq(entries.iter()).then_some(())?;
        let mut unread = table.within(entries.len()..landed + 2);
        let mut entry = unread.next()?;
        for next in unread {
            match scan {
                Scan::Video(scan) => scan.take_unread(file, &entry, next.dts - entry.dts)?,
                Scan::Audio(scan) => scan.take_unread(entry.size as usize),
            }
            entry = next;
        }
        *entries = Column::default();
        self.read_until(&|_| true, |_| false).ok()?;
        let (_, entries) = self.scans[track].as_mut()?;
        let agrees = std::mem::replace(entries, table.clone()).iter().eq(table.within(landed + 1..table.len()));
        (agrees && self.ending.error.is_none() && self.ending.cut_packet_of.is_none()).then_some(())
    }
}
