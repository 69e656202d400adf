//! Scans a long transport stream in parts, on several cores. It has no table, so all of it must be demuxed.
//!
//! Each part has its own demuxer, which seeks to the part's start and reads until it has settled. The packets that it
//! has then are its *seam*. The part before reads on until it has given the very same packets, so that the two
//! together give what one demuxer would. If it never does, it reads the rest alone.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use ffmpeg_next::ffi;
use hyperframes_store::Column;
use rayon::prelude::*;

use super::Progress;
use super::scan::{Scanned, Scans};
use crate::entry::Entry;
use crate::{MediaError, container};

/// A shorter part is read before its demuxer has probed the file.
const MIN_PART_BYTES: u64 = 64 << 20;
/// More would outrun the disk.
const MAX_PARTS: usize = 4;
/// The packets of each track that must agree.
const SEAM_PACKETS: usize = 20;
/// A part is given up if one track has had so many packets, and another is still silent.
const MAX_SETTLING_PACKETS: usize = 4000;

/// The last packets of each track.
#[derive(PartialEq)]
struct Seam(Vec<Vec<Entry>>);

fn tracks(scans: &Scans) -> impl Iterator<Item = &Column<Entry>> {
    scans.iter().flatten().map(|(_, entries)| entries)
}

impl Seam {
    fn at_end_of(scans: &Scans) -> Self {
        let last = |entries: &Column<Entry>| {
            entries.within(entries.len().saturating_sub(SEAM_PACKETS)..entries.len()).collect()
        };
        Self(tracks(scans).map(last).collect())
    }

    fn is_reached_by(&self, scans: &Scans) -> bool {
        let ends_alike = |(entries, own): (&Column<Entry>, &Vec<Entry>)| {
            entries.get(entries.len().saturating_sub(1)).as_ref() == own.last()
        };
        tracks(scans).zip(&self.0).all(ends_alike) && Self::at_end_of(scans) == *self
    }
}

struct Part {
    scanned: Scanned,
    /// How many packets of each stream it shares with the part before.
    overlaps: Vec<usize>,
}

impl Part {
    /// The part that begins at the byte `start`, and its seam. `None` if some track is silent there.
    fn settled(path: &Path, start: u64) -> Option<(Self, Seam)> {
        let mut scanned = Scanned::begin(path, None).ok()?;
        container::seek(&mut scanned.input, 0, start.try_into().ok()?, ffi::AVSEEK_FLAG_BYTE)?;
        // A parser knows the codec's parameters only from a keyframe on.
        let has_settled = |entries: &Column<Entry>| {
            entries.within(0..entries.len().saturating_sub(SEAM_PACKETS)).any(|entry| entry.is_key)
        };
        let is_enough = |scans: &Scans| {
            tracks(scans).all(has_settled) || tracks(scans).any(|entries| entries.len() >= MAX_SETTLING_PACKETS)
        };
        let has_more = scanned.read_until(&|_| true, is_enough).ok()?;
        (has_more && tracks(&scanned.scans).all(has_settled)).then(|| {
            let seam = Seam::at_end_of(&scanned.scans);
            (Self { overlaps: tracks(&scanned.scans).map(Column::len).collect(), scanned }, seam)
        })
    }
}

/// Whether every stream has been a picture or sound track since the start of the file.
fn is_plain(scanned: &Scanned) -> bool {
    scanned.input.streams().len() == scanned.scans.iter().flatten().count()
}

/// Into how many parts a file is best divided.
pub(super) fn count(scanned: &Scanned, file_bytes: u64) -> usize {
    if scanned.input.format().name() != "mpegts" || !is_plain(scanned) {
        return 1;
    }
    let fitting = usize::try_from(file_bytes / MIN_PART_BYTES).unwrap_or(MAX_PARTS);
    fitting.clamp(1, rayon::current_num_threads().min(MAX_PARTS))
}

/// Reads the file that `whole` has begun in up to `count` parts. Gives how many it was put together from.
pub(super) fn read(
    whole: &mut Scanned,
    path: &Path,
    count: usize,
    progress: Progress<'_>,
) -> Result<usize, MediaError> {
    let file_bytes = path.metadata()?.len();
    let settled = |number: usize| Part::settled(path, file_bytes / count as u64 * number as u64);
    let (mut later, seams): (Vec<Part>, Vec<Seam>) = (1..count).into_par_iter().filter_map(settled).unzip();

    // The parts advance together, so the first one's progress stands for all.
    let shown = AtomicU64::new(0);
    let read_to_seam = |(number, scanned): (usize, &mut Scanned)| {
        let report = |share: f64| {
            if number == 0 {
                shown.store((share * count as f64).min(1.0).to_bits(), Ordering::Relaxed);
            }
            progress(f64::from_bits(shown.load(Ordering::Relaxed)))
        };
        scanned.read_until(&report, |scans| seams.get(number).is_some_and(|seam| seam.is_reached_by(scans)))
    };
    let all: Vec<&mut Scanned> =
        [&mut *whole].into_iter().chain(later.iter_mut().map(|part| &mut part.scanned)).collect();
    let are_at_seams: Vec<bool> = all.into_par_iter().enumerate().map(read_to_seam).collect::<Result<_, _>>()?;

    let mut joined = 1;
    for (part, _) in later.into_iter().zip(&are_at_seams).take_while(|(_, is_at_seam)| **is_at_seam) {
        if !(is_plain(whole) && is_plain(&part.scanned)) {
            whole.read_until(progress, |_| false)?;
            break;
        }
        whole.append(part.scanned, &part.overlaps);
        joined += 1;
    }
    Ok(joined)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::index::{self, Track};

    /// Four seconds of pictures of that size, with sound, on a clock that starts at `start_s`.
    fn piece(size: &str, start_s: u32, more: &str) -> Vec<u8> {
        let words = format!(
            "-v error -f lavfi -i testsrc2=s={size}:r=50:d=4 -f lavfi -i sine=d=4 -c:v libx264 -preset superfast -g 20 \
             -c:a aac -output_ts_offset {start_s} {more} -f mpegts -"
        );
        Command::new("ffmpeg").args(words.split_whitespace()).output().unwrap().stdout
    }

    /// How many parts it was read in, and all that its index says.
    fn read_in(count: usize, path: &Path) -> (usize, String) {
        let mut scanned = Scanned::begin(path, None).unwrap();
        let joined = read(&mut scanned, path, count, &|_| true).unwrap();
        let index = index::of_scanned(path, scanned, None, &|_| true).unwrap();
        let describe = |track: &Track| {
            let (entries, timing) = (track.packets().entries.iter().collect::<Vec<_>>(), track.timing());
            let times: Vec<_> =
                (0..timing.len()).step_by(timing.len() / 1000 + 1).map(|own| timing.time_of(own)).collect();
            let idr_packets = if let Track::Video(video) = track { &video.idr_packets[..] } else { &[] };
            format!("{:?}", (entries, times, timing.gaps(), timing.keyframes(), idr_packets))
        };
        (joined, format!("{:?}", (index.tracks.iter().map(describe).collect::<Vec<_>>(), index.findings)))
    }

    #[test]
    #[cfg_attr(windows, ignore = "it needs the ffmpeg program")]
    fn parts_give_the_index_of_one_pass() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("joined.ts");
        // The size and the sound's rate change, there is a gap, and the clock is reset.
        let pieces = [piece("160x120", 0, ""), piece("176x144", 6, "-ar 32000"), piece("160x120", 0, "")];
        std::fs::write(&path, pieces.concat()).unwrap();
        let (_, whole) = read_in(1, &path);
        assert!(whole.contains("The pictures change") && whole.contains("The sound changes"));
        for count in 2..=5 {
            assert!(read_in(count, &path) == (count, whole.clone()), "in {count} parts");
        }

        // The tracks move to other PIDs, which only one pass can number.
        std::fs::write(&path, [&pieces[0][..], &pieces[1], &piece("160x120", 10, "-mpegts_start_pid 900")].concat())
            .unwrap();
        let (_, whole) = read_in(1, &path);
        for count in 2..=5 {
            assert!(read_in(count, &path).1 == whole, "in {count} parts");
        }
    }
}
