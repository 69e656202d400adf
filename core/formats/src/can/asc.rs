//! Vector's ASC, a log as text.

use std::path::Path;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Time};

use super::{Databases, EXTENDED, Frame, Traffic, bytes_of};
use crate::table::{each_line, head};
use crate::{FileKind, Format, Input, InputFile, ReadError, Sink, archive};

/// In English, and in German where that differs.
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez"];

pub(crate) struct Asc;

fn is_base_line(line: &str) -> bool {
    ["base hex", "base dec"].iter().any(|start| line.trim_start().to_lowercase().starts_with(start))
}

/// As in `date Tue May 27 04:09:35.000 pm 2014`.
fn start_of(line: &str) -> Option<Time> {
    let line = line.to_lowercase();
    let words: Vec<&str> = ["date ", "begin triggerblock "]
        .iter()
        .find_map(|start| line.trim().strip_prefix(start))?
        .split_whitespace()
        .collect();
    let &[_, month, day, time, .., year] = &words[..] else { return None };
    let month = 1 + MONTHS.iter().position(|names| names.split(' ').any(|name| month.starts_with(name)))?;
    let (hour, rest) = time.split_once(':')?;
    let hour = match (hour.parse::<u8>().ok()?, words[4]) {
        (hour, "am") => hour % 12,
        (hour, "pm") => hour % 12 + 12,
        (hour, _) => hour,
    };
    crate::as_utc(format!("{year}-{month:02}-{day:0>2}T{hour:02}:{rest}").parse().ok()?)
}

fn stamp_of(line: &str) -> Option<Delta> {
    Delta::from_decimal(line.split_whitespace().next()?.as_bytes(), Delta::SECOND)
}

fn id_of(word: &str, radix: u32, words: &[&str]) -> Option<u32> {
    let parse = |word: &str, radix| {
        let digits = word.trim_end_matches(['x', 'X']);
        Some(u32::from_str_radix(digits, radix).ok()? | if digits == word { 0 } else { EXTENDED })
    };
    // A log may give a message's name, and its id at the end of the line.
    let at_end = words.windows(3).find(|three| three[..2] == ["ID", "="]).and_then(|three| parse(three[2], 10));
    at_end.or_else(|| parse(word, radix))
}

/// `words` follow the time. `None` if they begin like a frame and are none.
fn take(words: &[&str], time: Time, radix: u32, traffic: &mut Traffic<'_>) -> Option<()> {
    let (bus, id, data) = match *words {
        [bus, "ErrorFrame", ..] | ["CANFD", bus, _, "ErrorFrame", ..] => {
            traffic.take_error(time, bus);
            return Some(());
        }
        ["CANFD", bus, "Rx" | "Tx", id, ref rest @ ..] => {
            let has_name = !rest.first()?.starts_with(|letter: char| letter.is_ascii_digit());
            let [_, _, _, count, ref data @ ..] = rest[usize::from(has_name)..] else { return None };
            (bus, id, Some(bytes_of(data.iter().copied(), radix, count.parse().ok()?)?))
        }
        [bus, ..]
            if ["L", "Fr", "ETH"].iter().any(|other| bus.starts_with(other)) && bus.len() <= 3 && bus != "Log" =>
        {
            traffic.foreign += 1;
            return Some(());
        }
        [bus, id, "Rx" | "Tx", "r" | "R", ..] => (bus, id, None),
        [bus, id, "Rx" | "Tx", "d" | "D", code, ref data @ ..] => {
            let count = usize::from_str_radix(code, radix).ok()?.min(8);
            (bus, id, Some(bytes_of(data.iter().copied(), radix, count)?))
        }
        [_, _, "Rx" | "Tx", ..] => return None,
        // The rest tell of the measurement and the bus's load.
        _ => return Some(()),
    };
    traffic.take(Frame { time, bus, id: id_of(id, radix, words)?, data: data.as_deref() });
    Some(())
}

impl Format for Asc {
    fn name(&self) -> &'static str {
        "ASC"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["asc"]
    }

    /// Eye trackers and maps use the extension too.
    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        let has_base = || String::from_utf8_lossy(&archive::head(&file.path, 1000)).lines().any(is_base_line);
        (file.extension() == "asc" && has_base()).then_some(FileKind::Known)
    }

    fn probe(&self, _: &Path, head: &[String]) -> bool {
        head.iter().take(10).any(|line| is_base_line(line) && line.contains("timestamps"))
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let head = head(&input.file.path)?;
        let base = head.iter().find(|line| is_base_line(line)).map(|line| line.to_lowercase()).unwrap_or_default();
        let radix = if base.contains("dec") { 10 } else { 16 };
        // Some writers say so, and count from the start all the same.
        let is_relative = base.contains("relative") && !head.iter().filter_map(|line| stamp_of(line)).is_sorted();
        // A converter gives the day of its work as the date, and the true start with the first block.
        let start = head.iter().filter_map(|line| start_of(line)).min().filter(|&start| crate::is_wall_time(start));
        let databases = Databases::beside(input, sink);
        let (mut traffic, mut bad_lines, mut time) = (Traffic::new(&databases), 0, start.unwrap_or_default());
        let mut is_cut = false;
        each_line(&input.file.path, input.progress, |_, line, is_unfinished| {
            let Some(stamp) = stamp_of(line) else {
                let begins = |word: &str| line.get(..word.len()).is_some_and(|own| own.eq_ignore_ascii_case(word));
                is_cut = (is_cut || begins("begin trigger")) && !begins("end trigger") || line.contains('\0');
                return;
            };
            time = if is_relative { time } else { start.unwrap_or_default() } + stamp;
            let words: Vec<&str> = line.split_whitespace().skip(1).collect();
            match take(&words, time, radix, &mut traffic) {
                None if is_unfinished => is_cut = true,
                None => bad_lines += 1,
                Some(()) => {}
            }
        })?;
        sink.clock = if start.is_some() { Clock::LocalDate } else { Clock::Own };
        traffic.finish(None, sink);
        sink.note_damage(bad_lines);
        if is_cut {
            sink.note_cut_off();
        }
        Ok(())
    }
}
