//! Whether a file stops early. FFmpeg reports a plain end of file for most that do.

use std::fs::File;

use ffmpeg_next::ffi;
use ffmpeg_next::format::context::Input;
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time};

use super::{Ending, Track, ends};
use crate::riff::{self, DeclaredSize};

/// Declared lengths are rounded, and some count the last frame twice.
const DECLARED_SLACK: Delta = Delta::millis(500);
const MAX_TRAILER_BYTES: u64 = 128 << 10;

/// The evidence that the file is cut short, if there is any.
pub(super) fn cause(file: &File, input: &Input, ending: &Ending) -> std::io::Result<Option<String>> {
    let size = file.metadata()?.len();
    let format = input.format();
    let is_mp4 = format.name().starts_with("mov,");
    let riff_size = riff::declared_size(file);
    let declared_size = match riff_size {
        Some(DeclaredSize::Bytes(bytes)) => Some(bytes),
        _ if is_mp4 => end_of_sample_table(input),
        _ => ends::declared_size(file, format.name(), size),
    };

    Ok(if let Some(declared) = declared_size.filter(|&declared| declared > size + 1) {
        Some(format!("it has {size} of its {declared} bytes"))
    } else if let Some(error) = ending.error {
        Some(format!("reading on fails with \"{error}\""))
    } else if format.name() == "mpegts" {
        // Its packets are flagged for other damage too, but the file is made of blocks of one size.
        [188, 192, 204].iter().all(|block| size % block != 0).then(|| "it stops inside a packet".to_owned())
    } else if ending.cut_packet_of.is_some() {
        Some("it stops inside a frame".to_owned())
    } else {
        // Fragmented MP4 declares nonsense, and its sample table has had its say.
        let declared = declared_end(input).filter(|_| !is_mp4 && riff_size != Some(DeclaredSize::Placeholder));
        let short = declared.filter(|&declared| ending.latest.is_some_and(|latest| declared - latest > DECLARED_SLACK));
        short.map(|declared| format!("its header declares {}", declared.since_zero()))
    })
}

pub(super) fn finding(cause: &str, tracks: &[Track]) -> Finding {
    let span = tracks.iter().map(|track| track.timing().span()).reduce(Span::hull).unwrap_or_default();
    let message = format!("The file is cut off after {}: {cause}", span.length());
    Finding::new(FindingKind::Truncated, message).at(Span::new(span.end - Delta::NANOSECOND, span.end))
}

fn end_of_sample_table(input: &Input) -> Option<u64> {
    let ends = input.streams().filter_map(|stream| {
        // SAFETY: the stream is open. The calls only read it, and give null for an index out of range.
        let last = unsafe {
            let stream = stream.as_ptr().cast_mut();
            ffi::avformat_index_get_entry(stream, ffi::avformat_index_get_entries_count(stream) - 1).as_ref()?
        };
        u64::try_from(last.pos.saturating_add(last.size().into())).ok()
    });
    ends.max()
}

/// Tells of samples that lie behind the end that the header declares.
pub(super) fn stale_header(file: &File, input: &Input, ending: &Ending) -> std::io::Result<Option<Finding>> {
    if let Some(declared) = riff::stale_data_size(file).filter(|&declared| declared > 0) {
        let message = format!(
            "its header declares {declared} bytes of samples, as when a recorder loses power; those after them are read too"
        );
        return Ok(Some(Finding::new(FindingKind::Guess, message)));
    }
    if let Some(start) = ends::second_file(file) {
        let message = format!("a second file begins at its byte {start}, and is not read; split the two there");
        return Ok(Some(Finding::new(FindingKind::Unread, message)));
    }
    // FFmpeg cannot be told to read on in these. Their tags and cover art are smaller.
    let rest = file.metadata()?.len().saturating_sub(ending.bytes_read);
    let has_more = matches!(input.format().name(), "aiff" | "caf" | "w64" | "au")
        && input.streams().len() == 1
        && rest > MAX_TRAILER_BYTES;
    let message =
        format!("{rest} bytes lie behind the end that its header declares, and are not read; mend the header");
    Ok(has_more.then(|| Finding::new(FindingKind::Unread, message)))
}

fn declared_end(input: &Input) -> Option<Time> {
    // SAFETY: the context is open.
    let method = unsafe { (*input.as_ptr()).duration_estimation_method };
    let is_declared = method == ffi::AVDurationEstimationMethod::AVFMT_DURATION_FROM_STREAM && input.duration() > 0;
    is_declared.then(|| Time::ZERO + Delta::from_ticks(input.duration(), 1, ffi::AV_TIME_BASE.into()))
}
