//! NMEA 0183. Each RMC sentence is a row, with the height from the GGA of its moment. Where there is none, GGA or GLL serve.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, StreamKind, Time};
use regex_lite::Regex;

use crate::table::{Schedule, TableBuilder, each_line};
use crate::{Format, Input, ReadError, Sink, listed};

const KNOT: f64 = 1852.0 / 3600.0;
/// Before the first fix, a longer step is the receiver setting its clock.
const LONGEST_WAIT: Delta = Delta::seconds(60);

/// After so many periods without one kind of sentence, another kind serves.
const MAX_SKIPPED: usize = 3;

static SENTENCE: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r"(?:^|[\s,;:>\]])[$!][A-Z]{4,6},"));

pub(crate) struct Nmea;

impl Format for Nmea {
    fn name(&self) -> &'static str {
        "NMEA"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["nmea", "nma"]
    }

    fn probe(&self, _: &Path, head: &[String]) -> bool {
        let sentences = head.iter().filter(|line| line.contains(['$', '!']) && SENTENCE.is_match(line)).count();
        sentences * 2 > head.iter().filter(|line| !line.is_empty()).count()
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, sink)
    }
}

type Values = Vec<(&'static str, f64)>;

struct Fix {
    line: usize,
    /// From the midnight before the log's first sentence, as far as the times of day tell.
    time: Delta,
    values: Values,
}

/// A sentence that tells the date.
struct Dated {
    line: usize,
    time: Delta,
    /// The moment that `time` counts from.
    zero: Time,
}

/// A fix takes its date from the dated sentence before or after it, whichever is nearer in its time of day.
/// So the first sentences of another day's drive do not take the date of the one before.
fn time_of(fix: &Fix, dated: &[Dated]) -> Time {
    let next = dated.partition_point(|sentence| sentence.line <= fix.line);
    let around = dated[next.saturating_sub(1)..].iter().take(2);
    let nearest = around.min_by_key(|sentence| ((sentence.time - fix.time).abs(), sentence.line.abs_diff(fix.line)));
    nearest.map_or(Time::ZERO, |sentence| sentence.zero) + fix.time
}

/// The fields of a sentence, after whatever a logger put before it; `None` if its checksum is wrong.
fn fields(sentence: &str) -> Option<Vec<&str>> {
    let (body, sum) = sentence.split_once('*').map_or((sentence, None), |(body, sum)| (body, Some(sum)));
    let is_right = |sum: &str| {
        sum.get(..2).and_then(|sum| u8::from_str_radix(sum, 16).ok())
            == Some(body.bytes().fold(0, |sum, byte| sum ^ byte))
    };
    sum.is_none_or(is_right).then(|| body.split(',').collect())
}

/// `hhmmss.ss`
fn time_of_day(text: &str) -> Option<Delta> {
    let part = |digits: &str, seconds| Delta::from_decimal(digits.as_bytes(), Delta::seconds(seconds));
    Some(part(text.get(..2)?, 3600)? + part(text.get(2..4)?, 60)? + part(text.get(4..)?, 1)?)
        .filter(|time| (Delta::ZERO..=Delta::DAY).contains(time))
}

fn midnight(year: i16, month: &str, day: &str) -> Option<Time> {
    crate::as_utc(jiff::civil::Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?.into())
}

/// A sentence's time of day, its date, and what it measures.
fn contents(kind: &str, fields: &[&str]) -> Option<(Delta, Option<Time>, Values)> {
    let field = |number: usize| fields.get(number).copied().unwrap_or_default();
    let number = |at: usize| field(at).parse().unwrap_or(f64::NAN);
    let position = |first: usize| {
        let angle = |at: usize| {
            let degrees = (number(at) / 100.0).trunc();
            let sign = if matches!(field(at + 1), "S" | "W") { -1.0 } else { 1.0 };
            sign * (degrees + (number(at) - 100.0 * degrees) / 60.0)
        };
        vec![("latitude", angle(first)), ("longitude", angle(first + 2))]
    };
    // A receiver without a fix may go on repeating its last one.
    let if_valid = |is_valid: bool, values: Values| -> Values {
        values.into_iter().map(|(name, value)| (name, if is_valid { value } else { f64::NAN })).collect()
    };
    let (date, values) = match kind {
        "RMC" => {
            let year = field(9)
                .get(4..)
                .and_then(|year| year.parse::<u8>().ok())
                .map(|year| i16::from(year) + if year < 80 { 2000 } else { 1900 });
            let date = year.and_then(|year| midnight(year, field(9).get(2..4)?, field(9).get(..2)?));
            let motion = vec![("speed (m/s)", number(7) * KNOT), ("course (deg)", number(8))];
            (date, if_valid(field(2) != "V" && field(12) != "N", [position(3), motion].concat()))
        }
        "GGA" => {
            let place = if_valid(field(6) != "0", [position(2), vec![("altitude (m)", number(9))]].concat());
            (None, [place, vec![("satellites", number(7)), ("hdop", number(8))]].concat())
        }
        "GLL" => (None, if_valid(field(6) != "V" && field(7) != "N", position(1))),
        _ => (field(4).parse().ok().and_then(|year| midnight(year, field(3), field(2))), Vec::new()),
    };
    Some((time_of_day(field(if kind == "GLL" { 5 } else { 1 }))?, date, values))
}

/// How many of the first rows are timed by a clock that was then set. Until it has a fix, a receiver tells the time
/// of its factory, or of its last use.
fn rows_on_unset_clock(rows: &[(Time, &Fix)]) -> usize {
    let first_fix = rows.iter().position(|(_, fix)| !fix.values[0].1.is_nan()).unwrap_or(0);
    (1..=first_fix).rfind(|&row| !(Delta::ZERO..=LONGEST_WAIT).contains(&(rows[row].0 - rows[row - 1].0))).unwrap_or(0)
}

/// `rows`, and of `others` those that lie where `rows` have stopped for a while.
fn filled_in<'a>(mut rows: Vec<(Time, &'a Fix)>, others: &[(Time, &'a Fix)]) -> Vec<(Time, &'a Fix)> {
    let mut times: Vec<Time> = rows.iter().map(|(time, _)| *time).collect();
    times.sort_unstable();
    let mut steps: Vec<Delta> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_unstable();
    let period = steps.get(steps.len() / 2).copied().unwrap_or(Delta::SECOND);
    let is_in_pause = |time: Time| {
        let next = times.partition_point(|&own| own <= time);
        let before = next.checked_sub(1).map(|last| times[last]);
        let after = times.get(next).copied();
        // At an end of the log, the pause is as long as the others go on.
        let [first, last] = [others.first(), others.last()].map(|end| end.map_or(time, |(own, _)| *own));
        before != Some(time) && after.unwrap_or(last) - before.unwrap_or(first) > period * MAX_SKIPPED
    };
    rows.extend(others.iter().filter(|(time, _)| times.is_empty() || is_in_pause(*time)));
    rows.sort_by_key(|(_, fix)| fix.line);
    rows
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let mut rows = TableBuilder::default();
    let mut unread = BTreeSet::new();
    // By kind of sentence and talker.
    let mut fixes: BTreeMap<(String, String), Vec<Fix>> = BTreeMap::new();
    let mut dated = Vec::new();
    let mut days = Delta::ZERO;
    let mut latest = None;
    each_line(&input.file.path, input.progress, |line, text, is_unfinished| {
        let Some((_, sentence)) = text.rsplit_once('$').filter(|_| !text.starts_with('#')) else { return };
        let fields = fields(sentence).filter(|_| !is_unfinished || sentence.contains('*'));
        let Some(fields) = fields else { return rows.reject(line, is_unfinished, "its checksum is wrong") };
        let Some((talker, kind)) =
            fields[0].split_at_checked(2).filter(|_| fields[0].len() == 5 && !fields[0].starts_with('P'))
        else {
            return;
        };
        if !["RMC", "GGA", "GLL", "ZDA"].contains(&kind) {
            if unread.len() < 100 {
                unread.insert(kind.to_owned());
            }
            return;
        }
        let Some((of_day, date, values)) = contents(kind, &fields) else { return };
        // Sentences lag each other, so midnight is passed in both directions.
        let step = latest.replace(of_day).map_or(Delta::ZERO, |latest| of_day - latest);
        if step.abs() > Delta::DAY.scaled(1, 2) {
            days += if step < Delta::ZERO { Delta::DAY } else { Delta::ZERO - Delta::DAY };
        }
        dated.extend(date.map(|date| Dated { line, time: days + of_day, zero: date - days }));
        fixes.entry((kind.to_owned(), talker.to_owned())).or_default().push(Fix { line, time: days + of_day, values });
    })?;
    // A receiver may change its talker as satellites come and go, or tell each fix under several.
    let fixes_of = |kind: &str| {
        let mut talkers: Vec<_> = fixes.iter().filter(|((own, _), _)| own == kind).map(|(_, fixes)| fixes).collect();
        talkers.sort_by_key(|fixes| fixes.len());
        let timed = |fix| (time_of(fix, &dated), fix);
        let mut all: Vec<(Time, &Fix)> = talkers.pop()?.iter().map(timed).collect();
        let mut told: BTreeSet<Time> = all.iter().map(|(time, _)| *time).collect();
        all.extend(talkers.into_iter().flatten().map(timed).filter(|(time, _)| told.insert(*time)));
        all.sort_by_key(|(_, fix)| fix.line);
        Some(all)
    };
    let heights: BTreeMap<Time, &Fix> = fixes_of("GGA").into_iter().flatten().collect();
    let timed = ["RMC", "GGA", "GLL"]
        .into_iter()
        .filter_map(fixes_of)
        .fold(Vec::new(), |rows, others| filled_in(rows, &others));
    let (unset, timed) = timed.split_at(rows_on_unset_clock(&timed));
    for &(time, fix) in timed {
        rows.begin_row(time, fix.line);
        let height = heights.get(&time).map_or(&[][..], |gga| &gga.values[2..]);
        fix.values.iter().chain(height).for_each(|&(name, value)| rows.set(name, value));
    }
    let stream = rows.repaired().finish("NMEA 0183", Schedule::Measured);
    let stream = stream.ok_or_else(|| ReadError::Unfit("it has no RMC, GGA or GLL sentence with a time".to_owned()))?;
    sink.clock = if dated.is_empty() { Clock::TimeOfDay } else { Clock::Utc };
    sink.streams.push(stream);
    sink.findings.extend(crate::sink::invalid_fixes(timed.iter().filter(|(_, fix)| fix.values[0].1.is_nan()).count()));
    if let Some((_, last)) = unset.last() {
        let rows = StreamKind::Sensor.counted(unset.len());
        let line = last.line;
        let reason = "the receiver had no fix yet, and its clock then jumps";
        sink.note(FindingKind::Skipped, format!("{rows} left out, up to line {line}: {reason}"));
    }
    if !unread.is_empty() {
        sink.note(FindingKind::Skipped, format!("not shown: the sentences {}", listed(unread.into_iter())));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing;

    #[test]
    fn fixes_count_on_through_midnight_and_a_void_one_is_a_hole() {
        let text = "$GPRMC,235959,A,4730.0,N,00830.0,W,0,0,311224\n$GPRMC,000000,V,4730.0,N,00830.0,W,0,0,010125\n";
        let stream = &testing::read("gps.txt", text).unwrap().streams[0];
        assert_eq!(testing::millis(stream), [0, 1000]);
        assert_eq!(format!("{:?}", testing::channel(stream, "longitude")), "[-8.5, NaN]");
    }
}
