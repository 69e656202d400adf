//! SMPTE 12M timecode.

use std::ffi::CStr;

use ffmpeg_next::{Rational, ffi};
use hyperframes_model::{Delta, Time};

/// MOV counts the frames of a second in one byte.
const MAX_RATE: f64 = 255.0;

/// How a timecode counts its frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimecodeRate {
    rate: Rational,
    /// Whether the first numbers of each minute but every tenth are left out.
    drops_frames: bool,
}

impl TimecodeRate {
    /// A timecode with `;` or `.` before its frames drops some numbers.
    pub(crate) fn of(text: &str, rate: Rational) -> Self {
        Self { rate, drops_frames: text.contains([';', '.']) }
    }

    /// For a video that has no timecode of its own.
    pub fn of_hz(rate_hz: f64) -> Option<Self> {
        (1.0..=MAX_RATE).contains(&rate_hz).then(|| Self { rate: rate_hz.into(), drops_frames: false })
    }

    /// The frames of a second, as the timecode counts them.
    pub fn nominal(self) -> i64 {
        let (frames, seconds) = (i64::from(self.rate.0), i64::from(self.rate.1));
        (frames + seconds / 2) / seconds.max(1)
    }

    /// How long so many frames last.
    pub fn length_of(self, frames: i64) -> Delta {
        Delta::from_ticks(frames, self.rate.1.into(), self.rate.0.into())
    }

    pub fn period(self) -> Delta {
        self.length_of(1)
    }

    /// The time from midnight at which a frame begins.
    pub fn parse(self, text: &str) -> Option<Time> {
        let field = |part: &str| part.trim().parse::<u8>().ok().map(i64::from);
        let fields: Vec<i64> = text.split([':', ';', '.']).map(field).collect::<Option<_>>()?;
        let (&[hours, minutes, seconds, frames], true) = (&fields[..], self.rate.0 > 0 && self.rate.1 > 0) else {
            return None;
        };
        let minutes = 60 * hours + minutes;
        let dropped = if self.drops_frames { self.nominal() / 15 * (minutes - minutes / 10) } else { 0 };
        Some(Time::ZERO + self.length_of((60 * minutes + seconds) * self.nominal() + frames - dropped))
    }

    /// The timecode of the frame that begins nearest to `time`.
    pub fn spell(self, time: Time) -> Option<String> {
        if f64::from(self.rate) > MAX_RATE {
            return None;
        }
        let frame = (time.since_zero() + self.period().scaled(1, 2)).whole_steps(self.period());
        let flags = ffi::AVTimecodeFlag::AV_TIMECODE_FLAG_24HOURSMAX as i32 | i32::from(self.drops_frames);
        let mut text = [0; ffi::AV_TIMECODE_STR_SIZE as usize];
        // SAFETY: the timecode is plain numbers, and the buffer has the size that FFmpeg asks for.
        unsafe {
            let mut timecode = std::mem::zeroed();
            (ffi::av_timecode_init(&raw mut timecode, self.rate.into(), flags, 0, std::ptr::null_mut()) >= 0)
                .then_some(())?;
            ffi::av_timecode_make_string(&raw const timecode, text.as_mut_ptr(), frame.try_into().ok()?);
            Some(CStr::from_ptr(text.as_ptr()).to_string_lossy().into_owned())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropped_numbers_keep_a_timecode_near_the_wall_clock() {
        let millis = |text, rate| TimecodeRate::of(text, rate).parse(text).map(|time| time.as_nanos() / 1_000_000);
        assert_eq!(millis("01:00:00:05", Rational(25, 1)), Some(3_600_200));
        assert_eq!(millis("01:00:00;00", Rational(30_000, 1001)), Some(3_599_996));
        assert_eq!(millis("01:00:00:00", Rational(30_000, 1001)), Some(3_603_600));
        assert_eq!([millis("soon", Rational(25, 1)), millis("01:00:00:00", Rational(0, 0))], [None, None]);
    }

    #[test]
    fn a_timecode_moves_over_dropped_numbers_and_past_midnight() {
        let moved = |text: &str, rate: Rational, frames: i64| {
            let rate = TimecodeRate::of(text, rate);
            rate.spell(rate.parse(text)? + rate.length_of(frames))
        };
        assert_eq!(moved("01:00:59;29", Rational(30_000, 1001), 1).unwrap(), "01:01:00;02");
        assert_eq!(moved("10:00:00:00", Rational(30_000, 1001), 30).unwrap(), "10:00:01:00");
        assert_eq!(moved("23:59:59:24", Rational(25, 1), 2).unwrap(), "00:00:00:01");
    }
}
