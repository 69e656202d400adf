//! What a file's tags say of when it was recorded.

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

/// SMPTE 12M. With `;` or `.` before the frames, the first numbers of each minute but every tenth are left out.
pub(crate) fn timecode(text: &str, Rational(frames_in, seconds): Rational) -> Option<Stamp> {
    let parts: Vec<i64> =
        text.split([':', ';', '.']).map(|part| part.trim().parse::<u8>().ok().map(i64::from)).collect::<Option<_>>()?;
    let (&[hours, minutes, whole, frames], true) = (&parts[..], frames_in > 0 && seconds > 0) else { return None };
    let frames_in = i64::from(frames_in);
    let seconds = i64::from(seconds);
    let minutes = 60 * hours + minutes;
    let nominal = (frames_in + seconds / 2) / seconds;
    let dropped = if text.contains([';', '.']) { nominal / 15 * (minutes - minutes / 10) } else { 0 };
    let length = |count| Delta::from_ticks(count, seconds, frames_in);
    Some(Stamp {
        name: "timecode",
        time: Time::ZERO + length((60 * minutes + whole) * nominal + frames - dropped),
        has_date: false,
        precision: length(1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropped_numbers_keep_a_timecode_near_the_wall_clock() {
        let millis = |text, rate| timecode(text, rate).map(|stamp| stamp.time.as_nanos() / 1_000_000);
        assert_eq!(millis("01:00:00:05", Rational(25, 1)), Some(3_600_200));
        assert_eq!(millis("01:00:00;00", Rational(30_000, 1001)), Some(3_599_996));
        assert_eq!(millis("01:00:00:00", Rational(30_000, 1001)), Some(3_603_600));
        assert_eq!([millis("soon", Rational(25, 1)), millis("01:00:00:00", Rational(0, 0))], [None, None]);
    }
}
