//! What a file's tags say of when it was recorded.

use crate::TimecodeRate;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Rational, media};
use hyperframes_model::{Delta, Time};

/// When a file's first frame was taken, by some clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub name: &'static str,
    /// From 1970, or without a date from midnight.
    pub time: Time,
    pub has_date: bool,
    pub precision: Delta,
    /// How its frames are numbered, if it is a timecode.
    pub timecode: Option<TimecodeRate>,
}

pub(crate) fn creation_time(input: &Input) -> Option<jiff::Timestamp> {
    let of_tracks = || input.streams().find_map(|stream| stream.metadata().get("creation_time").map(str::to_owned));
    let text = input.metadata().get("creation_time").map(str::to_owned).or_else(of_tracks)?;
    // Devices whose clock was never set write 1904 or 1970.
    text.parse::<jiff::Timestamp>().ok().filter(|time| time.as_second() > 86_400 * 365)
}

pub(super) fn stamps(input: &Input) -> Vec<Stamp> {
    let created = creation_time(input).and_then(|time| i64::try_from(time.as_nanosecond()).ok());
    let created = created.map(|nanos| Stamp {
        name: "creation time",
        time: Time::from_nanos(nanos),
        has_date: true,
        precision: Delta::SECOND,
        timecode: None,
    });
    created.into_iter().chain(start_timecode(input).and_then(|(text, rate)| timecode(&text, rate))).collect()
}

/// The timecode of the first frame, and the rate that it counts at: that of its own track, or else of the video.
pub(crate) fn start_timecode(input: &Input) -> Option<(String, Rational)> {
    let text_of = |stream: &Stream<'_>| stream.metadata().get("timecode").map(str::to_owned);
    let mut own_tracks = input.streams().filter(|stream| stream.parameters().medium() == media::Type::Data);
    let of_own_track = own_tracks.find_map(|stream| Some((text_of(&stream)?, stream.avg_frame_rate())));
    of_own_track.filter(|(_, rate)| rate.numerator() > 0).or_else(|| {
        let of_file = input.metadata().get("timecode").map(str::to_owned);
        let text = of_file.or_else(|| input.streams().find_map(|stream| text_of(&stream)))?;
        Some((text, input.streams().best(media::Type::Video)?.rate()))
    })
}

pub(crate) fn timecode(text: &str, rate: Rational) -> Option<Stamp> {
    let rate = TimecodeRate::of(text, rate);
    Some(Stamp {
        name: "timecode",
        time: rate.parse(text)?,
        has_date: false,
        precision: rate.period(),
        timecode: Some(rate),
    })
}
