//! Spells and reads the times of the timeline as elapsed time, timecode, frame numbers or wall clock.

use hyperframes_media::TimecodeRate;
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Span, Stream, StreamKind, Time};

use super::{Recording, StreamRef};
use crate::schema::workspace::TimeFormat;

/// Containers round a frame's time to the millisecond, which must not change its timecode.
const ROUNDING: Delta = Delta::nanos(1_500_000);
const ROUND_SECONDS: [i64; 12] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];

/// A clock that reads `ahead` of a stream's own.
#[derive(Clone, Debug)]
struct OtherClock {
    stream: Stream,
    ahead: Delta,
}

impl OtherClock {
    /// The one that reads `start` at the first frame of a stream's source.
    fn starting_at(start: Time, each: StreamRef<'_>) -> Self {
        Self { stream: each.stream.clone(), ahead: start - each.source.span().start }
    }

    fn reading(&self, time: Time) -> Time {
        self.stream.source_from_timeline(time) + self.ahead
    }

    fn time_of(&self, reading: Time) -> Time {
        self.stream.timeline_from_source(reading - self.ahead)
    }
}

#[derive(Clone, Debug, Default)]
pub struct TimeSpelling {
    whole: Span,
    /// The stream whose frames are counted.
    counted: Option<Stream>,
    timecode: Option<(OtherClock, TimecodeRate)>,
    has_own_timecode: bool,
    /// With whether it has a date.
    wall: Option<(OtherClock, bool)>,
}

fn time_of_day(reading: Time) -> Time {
    Time::from_nanos(reading.as_nanos().rem_euclid(Delta::DAY.as_nanos()))
}

fn spell_wall(reading: Time, decimals: usize) -> String {
    let hour = Delta::seconds(3600);
    let hours = time_of_day(reading).since_zero().whole_steps(hour);
    format!("{hours:02}:{:.decimals$}", time_of_day(reading) - hour * hours)
}

/// 1, 2, 5, 10, 20 and so on.
fn round_numbers() -> impl Iterator<Item = i64> {
    (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i64.pow(power)))
}

fn round_seconds() -> impl Iterator<Item = i64> {
    ROUND_SECONDS.into_iter().chain((0..22).map(|power| 3600 << power))
}

/// The multiples of `step` from `low` to `high`.
fn multiples(low: i64, high: i64, step: i64) -> impl Iterator<Item = i64> {
    (low.div_euclid(step)..=high.div_euclid(step)).map(move |count| count.saturating_mul(step))
}

impl TimeSpelling {
    /// The stream at `lead` gives the clocks that it has, and others give the rest.
    pub fn new(recording: &Recording, lead: usize) -> Self {
        let streams = || recording.streams().skip(lead).take(1).chain(recording.streams());
        let cameras = || streams().filter(|each| each.stream.kind() == StreamKind::Video);
        let own_timecode = cameras().find_map(|each| {
            let stamp = each.source.stamps.iter().find(|stamp| stamp.timecode.is_some())?;
            Some((OtherClock::starting_at(stamp.time, each), stamp.timecode?))
        });
        let from_zero = |each: StreamRef<'_>| {
            let clock = OtherClock {
                stream: each.stream.clone(),
                ahead: Time::ZERO - each.stream.source_from_timeline(Time::ZERO),
            };
            Some((clock, TimecodeRate::of_hz(each.stream.timing().rate_hz()?)?))
        };
        let own_wall = streams().find(|each| each.source.clock != Clock::Own).map(|each| {
            (OtherClock::starting_at(each.source.span().start, each), each.source.clock != Clock::TimeOfDay)
        });
        let by_date = |each: StreamRef<'_>| {
            let stamp = each.source.stamps.iter().find(|stamp| stamp.has_date)?;
            Some((OtherClock::starting_at(stamp.time, each), true))
        };
        Self {
            whole: recording.timeline().span(),
            counted: streams().next().map(|each| each.stream.clone()),
            has_own_timecode: own_timecode.is_some(),
            timecode: own_timecode.or_else(|| cameras().find_map(from_zero)),
            wall: own_wall.or_else(|| streams().find_map(by_date)),
        }
    }

    pub fn offers(&self, format: TimeFormat) -> bool {
        match format {
            TimeFormat::Elapsed => true,
            TimeFormat::Timecode => self.timecode.is_some(),
            TimeFormat::Frame => self.counted.is_some(),
            TimeFormat::WallClock => self.wall.is_some(),
        }
    }

    /// The `chosen` format if the recording has it. Otherwise footage with a timecode goes by that.
    pub fn in_force(&self, chosen: Option<TimeFormat>) -> TimeFormat {
        let usual = if self.has_own_timecode { TimeFormat::Timecode } else { TimeFormat::Elapsed };
        chosen.filter(|&format| self.offers(format)).unwrap_or(usual)
    }

    pub fn spell(&self, format: TimeFormat, time: Time) -> String {
        let spelled = match format {
            TimeFormat::Elapsed => None,
            TimeFormat::Timecode => self.timecode.as_ref().and_then(|(clock, rate)| {
                let reading = clock.reading(time) + ROUNDING - rate.period().scaled(1, 2);
                let is_yesterday = reading + rate.period() < Time::ZERO;
                rate.spell(if is_yesterday { reading + Self::timecode_day(*rate) } else { reading })
            }),
            TimeFormat::Frame => self.counted.as_ref().map(|stream| format!("#{}", stream.frame_at(time).unwrap_or(0))),
            TimeFormat::WallClock => self.wall.as_ref().map(|(clock, _)| spell_wall(clock.reading(time), 3)),
        };
        spelled.unwrap_or_else(|| time.to_string())
    }

    fn timecode_day(rate: TimecodeRate) -> Delta {
        rate.parse("24:00:00:00").map_or(Delta::DAY, Time::since_zero)
    }

    /// The time since 1970, if any clock has a date.
    pub fn utc(&self, time: Time) -> Option<Time> {
        self.wall.as_ref().filter(|(_, has_date)| *has_date).map(|(clock, _)| clock.reading(time))
    }

    /// For the clipboard: a wall clock's time has its date, and every digit.
    pub fn spell_in_full(&self, format: TimeFormat, time: Time) -> String {
        match &self.wall {
            Some((clock, true)) if format == TimeFormat::WallClock => {
                let stamp = jiff::Timestamp::from_nanosecond(clock.reading(time).as_nanos().into());
                stamp.map(|stamp| stamp.to_string()).unwrap_or_default()
            }
            _ => self.spell(format, time),
        }
    }

    /// A timecode, a frame number after `#` and a date are known by their shape. Anything else is read in `format`.
    pub fn parse(&self, format: TimeFormat, text: &str) -> Result<Time, String> {
        let text = text.trim();
        if text.matches([':', ';']).count() == 3 && !text.contains(['T', ' ']) {
            return self.parse_timecode(format, text);
        }
        let number = text.strip_prefix('#').or((format == TimeFormat::Frame).then_some(text));
        if let Some((frame, stream)) = number.and_then(|number| number.parse::<usize>().ok()).zip(self.counted.as_ref())
        {
            let frames = stream.timing().len();
            return if frame < frames {
                Ok(stream.time_of(frame))
            } else {
                Err(format!("{} has {frames} frames", stream.id()))
            };
        }
        if let Some(((clock, _), stamp)) = self.wall.as_ref().zip(text.parse::<jiff::Timestamp>().ok()) {
            let reading = Time::from_nanos(i64::try_from(stamp.as_nanosecond()).unwrap_or_default());
            return self.first_inside(format, &[clock.time_of(reading)]);
        }
        match &self.wall {
            Some((clock, _)) if format == TimeFormat::WallClock => {
                let typed: jiff::civil::Time =
                    text.parse().map_err(|_| format!("\"{text}\" is no time of day, like 14:05:30.2"))?;
                let since_midnight = typed.duration_since(jiff::civil::Time::midnight()).as_nanos();
                let start = clock.reading(self.whole.start);
                let reading = start - time_of_day(start).since_zero()
                    + Delta::nanos(i64::try_from(since_midnight).unwrap_or_default());
                self.first_inside(format, &[reading, reading + Delta::DAY].map(|reading| clock.time_of(reading)))
            }
            _ => text.parse::<Delta>().map(|elapsed| Time::ZERO + elapsed).map_err(|error| error.to_string()),
        }
    }

    /// A timecode that lies within the rounding of a frame gives that frame's own time.
    fn parse_timecode(&self, format: TimeFormat, text: &str) -> Result<Time, String> {
        let (clock, rate) = self.timecode.as_ref().ok_or("this recording has no video to count a timecode by")?;
        let is_valid = |reading: &Time| {
            let digits = |text: &str| text.split([':', ';']).map(|part| part.parse::<u8>().ok()).collect::<Vec<_>>();
            rate.spell(*reading).is_some_and(|spelled| digits(&spelled) == digits(text))
        };
        let reading = rate.parse(text).filter(is_valid).ok_or(format!("{text} is no timecode at this rate"))?;
        let day = Self::timecode_day(*rate);
        let time =
            self.first_inside(format, &[reading, reading + day, reading - day].map(|reading| clock.time_of(reading)))?;
        let frame = clock.stream.frame_at(time + ROUNDING).map(|frame| clock.stream.time_of(frame));
        Ok(frame.filter(|&start| (start - time).abs() <= ROUNDING).unwrap_or(time))
    }

    /// The first of `candidates` that lies in the recording. The error spells the recording's ends in `format`.
    fn first_inside(&self, format: TimeFormat, candidates: &[Time]) -> Result<Time, String> {
        let is_inside = |time: &Time| (self.whole.start - ROUNDING..=self.whole.end).contains(time);
        candidates.iter().copied().find(is_inside).ok_or_else(|| {
            let [first, last] = [self.whole.start, self.whole.end].map(|time| self.spell(format, time));
            format!("the recording runs from {first} to {last}")
        })
    }

    /// Round times in and just before `span`, with their labels, for a ruler that is so many `letters` wide.
    pub fn marks(&self, format: TimeFormat, span: Span, letters: f64) -> Vec<(Time, String)> {
        let has_room = |step: Delta, label: &str| {
            step.as_nanos_f64() * letters >= (label.len() + 5) as f64 * span.length().as_nanos_f64()
        };
        let labelled = |time: Time| (time, self.spell(format, time));
        match (format, &self.timecode, &self.counted) {
            (TimeFormat::Timecode, Some((clock, rate)), _) => {
                let within_second = [1, 2, 5, 10, 15].into_iter().filter(|frames| rate.nominal() % frames == 0);
                let mut steps = within_second.chain(round_seconds().map(|seconds| seconds * rate.nominal()));
                let Some(step) = steps.find(|&frames| has_room(rate.length_of(frames), "00:00:00:00")) else {
                    return Vec::new();
                };
                let [low, high] = [span.start, span.end]
                    .map(|time| clock.reading(time).as_nanos().div_euclid(rate.period().as_nanos()));
                multiples(low, high, step)
                    .map(|frames| labelled(clock.time_of(Time::ZERO + rate.length_of(frames))))
                    .collect()
            }
            (TimeFormat::Frame, _, Some(stream)) => {
                let frames = stream.frames_in(span);
                let least = frames.len() as f64 * (frames.end.to_string().len() + 6) as f64 / letters.max(1.0);
                let step = round_numbers()
                    .find(|&step| step as f64 >= least)
                    .and_then(|step| usize::try_from(step).ok())
                    .unwrap_or(1);
                (frames.start.next_multiple_of(step)..frames.end)
                    .step_by(step)
                    .map(|frame| labelled(stream.time_of(frame)))
                    .collect()
            }
            _ => {
                let wall = self.wall.as_ref().filter(|_| format == TimeFormat::WallClock);
                let ahead = wall.map_or(Delta::ZERO, |(clock, _)| clock.reading(span.start) - span.start);
                let label = |reading: Time, decimals: usize| {
                    if wall.is_some() { spell_wall(reading, decimals) } else { format!("{reading:.decimals$}") }
                };
                let fractions =
                    round_numbers().take(27).map(|nanos| (Delta::nanos(nanos), 9 - nanos.ilog10() as usize));
                let mut steps = fractions.chain(round_seconds().map(|seconds| (Delta::seconds(seconds), 0)));
                let Some((step, decimals)) =
                    steps.find(|&(step, decimals)| has_room(step, &label(span.end + ahead, decimals)))
                else {
                    return Vec::new();
                };
                let readings =
                    multiples((span.start + ahead).as_nanos(), (span.end + ahead).as_nanos(), step.as_nanos());
                readings.map(Time::from_nanos).map(|reading| (reading - ahead, label(reading, decimals))).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{at, folder_with_gap, open, span};

    #[test]
    fn a_time_is_read_back_in_each_format_that_a_log_has() {
        let folder = folder_with_gap();
        let spelling = TimeSpelling::new(&open(folder.path()).recording, 0);
        for (format, text) in
            [(TimeFormat::Elapsed, "00:06.000"), (TimeFormat::Frame, "#595"), (TimeFormat::WallClock, "19:33:26.000")]
        {
            assert_eq!((spelling.spell(format, at(6000)).as_str(), spelling.parse(format, text)), (text, Ok(at(6000))));
        }
        let copied = spelling.spell_in_full(TimeFormat::WallClock, at(6000));
        assert_eq!(
            (copied.as_str(), spelling.parse(TimeFormat::Elapsed, &copied)),
            ("2025-12-17T19:33:26Z", Ok(at(6000)))
        );
        assert!(spelling.parse(TimeFormat::WallClock, "20:00").unwrap_err().contains("runs from 19:33:20.000"));
        assert_eq!(spelling.in_force(Some(TimeFormat::Timecode)), TimeFormat::Elapsed);
        assert_eq!(spelling.marks(TimeFormat::WallClock, span(1000, 9000), 30.0)[1], (at(5000), "19:33:25".to_owned()));
    }
}
