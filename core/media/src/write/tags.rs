//! The tags of a cut file: those that stay true, and the clocks, which move with the cut.

use std::ffi::CStr;

use ffmpeg_next::ffi;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Stream;
use jiff::SignedDuration;

use super::muxer::ticks;
use super::{Cut, TrackCut};
use crate::index::stamps;
use crate::{TimecodeRate, Track};

/// Tags that a cut would make untrue. Matroska's statistics may have a language after them.
const OUTDATED: &[&str] = &[
    "creation_time",
    "timecode",
    "time_reference",
    "duration",
    "encoder",
    "bps",
    "number_of_",
    "_statistics",
    "major_brand",
    "minor_version",
    "compatible_brands",
    "itunsmpb",
    APPLE_DATE,
];
/// The local time, with its zone.
const APPLE_DATE: &str = "com.apple.quicktime.creationdate";

pub(super) type Tags = Vec<(String, String)>;

/// The tags that are valid text; ffmpeg-next would take any bytes for that.
fn read(dictionary: *const ffi::AVDictionary) -> Tags {
    let mut entry = std::ptr::null();
    let next = || {
        // SAFETY: the dictionary is alive or null, and its entries are C strings.
        unsafe {
            entry = ffi::av_dict_get(dictionary, c"".as_ptr(), entry, ffi::AV_DICT_IGNORE_SUFFIX);
            let texts = entry.as_ref().map(|entry| [entry.key, entry.value].map(|text| CStr::from_ptr(text).to_str()));
            texts.map(|[key, value]| Some((key.ok()?.to_owned(), value.ok()?.to_owned())))
        }
    };
    std::iter::from_fn(next).flatten().collect()
}

fn still_true(mut tags: Tags) -> Tags {
    tags.retain(|(key, _)| !OUTDATED.iter().any(|outdated| key.to_lowercase().starts_with(outdated)));
    tags
}

pub(super) fn of_track(stream: &Stream<'_>) -> Tags {
    // SAFETY: the stream is open.
    still_true(read(unsafe { (*stream.as_ptr()).metadata }))
}

pub(super) fn of_file(source: &Input, cut: &Cut) -> Tags {
    // SAFETY: the context is open.
    let own = read(unsafe { (*source.as_ptr()).metadata });
    let get = |key: &str| own.iter().find(|(other, _)| other == key).map(|(_, value)| value.as_str());
    let source_start = cut.tracks.iter().map(|track| track.time_of(0)).min().unwrap_or_default();
    let elapsed = SignedDuration::from_nanos((cut.zero() - source_start).as_nanos());

    let created = stamps::creation_time(source).and_then(|time| time.checked_add(elapsed).ok());
    let local = get(APPLE_DATE).and_then(|text| jiff::Zoned::strptime("%FT%T%z", text).ok()?.checked_add(elapsed).ok());
    let mut moved = vec![
        ("creation_time", created.map(|time| time.to_string())),
        (APPLE_DATE, local.map(|time| time.strftime("%FT%T%z").to_string())),
        ("timecode", cut.tracks.iter().find_map(|track| timecode(source, track))),
    ];
    if let (Track::Audio(track), "wav") = (&cut.tracks[0].track, source.format().name()) {
        // A broadcast WAV. FFmpeg reads its date and time under other names than it writes them.
        let samples = ticks(cut.zero().since_zero(), track.rate.cast_signed());
        moved.push(("time_reference", get("time_reference").filter(|&own| own != "0").map(|_| samples.to_string())));
        let text = get("date").zip(get("creation_time")).map(|(date, time)| format!("{date}T{time}"));
        let began = text.and_then(|text| text.parse::<jiff::civil::DateTime>().ok()?.checked_add(elapsed).ok());
        for (key, format) in [("origination_date", "%F"), ("origination_time", "%T")] {
            moved.push((key, began.map(|time| time.strftime(format).to_string())));
        }
    }
    let mut tags = still_true(own.clone());
    tags.extend(moved.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
    tags
}

/// That of a video's first frame in the cut. The muxers count it at the video's rate.
fn timecode(source: &Input, cut: &TrackCut) -> Option<String> {
    let Track::Video(track) = &cut.track else { return None };
    let (text, own_rate) = stamps::start_timecode(source)?;
    let time = stamps::timecode(&text, own_rate)?.time + (cut.time_of(cut.frames.start) - cut.time_of(0));
    let video_rate = source.stream(track.packets.track)?.avg_frame_rate();
    let is_other = video_rate.0 > 0 && f64::from(video_rate).round() - f64::from(own_rate).round() != 0.0;
    TimecodeRate::of(&text, if is_other { video_rate } else { own_rate }).spell(time)
}
