//! What `candump` writes to a log, `(1631416514.717133) can0 0D2#0000FFFF`, or to the screen with a time.

use std::path::Path;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Time};

use super::{Databases, EXTENDED, Frame, Traffic, bytes_of};
use crate::table::each_line;
use crate::{Format, Input, ReadError, Sink};

const ERROR_FRAME: u32 = 1 << 29;

pub(crate) struct Candump;

struct Line<'a> {
    time: Time,
    has_date: bool,
    bus: &'a str,
    id: u32,
    data: Option<Vec<u8>>,
}

/// What follows the `#`.
fn packed_data(text: &str) -> Option<Vec<u8>> {
    // CAN FD has another `#` and a digit of flags, and a length code may follow after `_`.
    let digits = text.strip_prefix('#').map_or(Some(text), |rest| rest.get(1..))?.split('_').next()?;
    let pairs = (0..digits.len()).step_by(2).map(|at| digits.get(at..at + 2).unwrap_or_default());
    bytes_of(pairs, 16, digits.len().div_ceil(2))
}

fn parse(line: &str) -> Option<Line<'_>> {
    let (stamp, rest) = line.trim_start().strip_prefix('(')?.split_once(')')?;
    let seconds = Delta::from_decimal(stamp.as_bytes(), Delta::SECOND);
    let time = seconds.map(|since| Time::ZERO + since).or_else(|| crate::as_utc(stamp.parse().ok()?))?;
    let mut words = rest.split_whitespace().filter(|word| !matches!(*word, "RX" | "TX" | "-"));
    let (bus, frame) = (words.next()?, words.next()?);
    let (id, data) = match frame.split_once('#') {
        Some((id, data)) if data.starts_with(['R', 'r']) => (id, None),
        Some((id, data)) => (id, Some(packed_data(data)?)),
        None => {
            let count = words.next()?.strip_prefix('[')?.strip_suffix(']')?.parse().ok()?;
            (frame, if rest.contains("remote request") { None } else { Some(bytes_of(words, 16, count)?) })
        }
    };
    let id = u32::from_str_radix(id, 16).ok()? | if id.len() > 3 { EXTENDED } else { 0 };
    Some(Line { time, has_date: seconds.is_none(), bus, id, data })
}

impl Format for Candump {
    fn name(&self) -> &'static str {
        "candump"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["candump"]
    }

    fn probe(&self, _: &Path, head: &[String]) -> bool {
        let lines = || head.iter().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).take(50);
        lines().filter(|line| parse(line).is_some()).count() * 2 > lines().count()
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let databases = Databases::beside(input, sink);
        let mut traffic = Traffic::new(&databases);
        let (mut bad_lines, mut last, mut steps, mut steps_back) = (0, Time::MIN, 0, 0);
        each_line(&input.file.path, input.progress, |_, text, is_unfinished| match parse(text) {
            Some(Line { time, has_date, bus, id, data }) => {
                steps += 1;
                steps_back += usize::from(time < last);
                last = time;
                sink.clock = if has_date { Clock::LocalDate } else { crate::clock_of(time) };
                if id & ERROR_FRAME == 0 {
                    traffic.take(Frame { time, bus, id, data: data.as_deref() });
                } else {
                    traffic.take_error(time, bus);
                }
            }
            None if text.is_empty() || text.starts_with('#') => {}
            None if is_unfinished => sink.note_cut_off(),
            None => bad_lines += 1,
        })?;
        if sink.clock == Clock::Own && steps_back * 4 > steps {
            let cause = "its times count from the frame before, as with `candump -td`; record it with -ta or -l";
            return Err(ReadError::Unfit(cause.to_owned()));
        }
        traffic.finish(None, sink);
        sink.note_damage(bad_lines);
        Ok(())
    }
}
