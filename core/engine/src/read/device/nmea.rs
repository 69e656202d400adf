//! NMEA 0183. Each RMC sentence is a row, with the height from the GGA of its moment. Without RMC, GGA or GLL serve.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, StreamKind, Time};
use regex_lite::Regex;

use crate::read::table::{Gathered, Schedule, each_line};
use crate::read::{Input, ReadError, Reading, listed};

const KNOT: f64 = 1852.0 / 3600.0;
/// Before the first fix, a longer step is the receiver setting its clock.
const LONGEST_WAIT: Delta = Delta::seconds(60);

static SENTENCE: LazyLock<Regex> = LazyLock::new(|| super::pattern(r"(?:^|[\s,;:>\]])[$!][A-Z]{4,6},"));

type Values = Vec<(&'static str, f64)>;

struct Fix {
    line: usize,
    /// From the midnight before the log's first sentence.
    time: Delta,
    values: Values,
}

pub(super) fn is_nmea(head: &[String]) -> bool {
    let is_sentence = |line: &&String| SENTENCE.is_match(line);
    head.iter().filter(is_sentence).count() * 2 > head.iter().filter(|line| !line.is_empty()).count()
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
    super::as_utc(jiff::civil::Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?.into())
}

/// A sentence's time of day, its date, and what it measures.
fn contents(kind: &str, fields: &[&str]) -> Option<(Delta, Option<Time>, Values)> {
    let field = |number: usize| fields.get(number).copied().unwrap_or_default();
    let number = |at: usize| field(at).parse().unwrap_or(f64::NAN);
    let position = |first: usize, is_valid: bool| {
        let angle = |at: usize| {
            let degrees = (number(at) / 100.0).trunc();
            let sign = if matches!(field(at + 1), "S" | "W") { -1.0 } else { 1.0 };
            if is_valid { sign * (degrees + (number(at) - 100.0 * degrees) / 60.0) } else { f64::NAN }
        };
        vec![("latitude", angle(first)), ("longitude", angle(first + 2))]
    };
    let (date, values) = match kind {
        "RMC" => {
            let year = field(9)
                .get(4..)
                .and_then(|year| year.parse::<u8>().ok())
                .map(|year| i16::from(year) + if year < 80 { 2000 } else { 1900 });
            let date = year.and_then(|year| midnight(year, field(9).get(2..4)?, field(9).get(..2)?));
            (
                date,
                [position(3, field(2) != "V"), vec![("speed (m/s)", number(7) * KNOT), ("course (deg)", number(8))]]
                    .concat(),
            )
        }
        "GGA" => (
            None,
            [
                position(2, field(6) != "0"),
                vec![("altitude (m)", number(9)), ("satellites", number(7)), ("hdop", number(8))],
            ]
            .concat(),
        ),
        "GLL" => (None, position(1, field(6) != "V")),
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

pub(super) fn read(input: &Input<'_>) -> Result<Reading, ReadError> {
    let (mut rows, mut unread) = (Gathered::default(), BTreeSet::new());
    // By kind of sentence and talker.
    let mut fixes: BTreeMap<(String, String), Vec<Fix>> = BTreeMap::new();
    // Each date that is told, with its line, as the moment that times count from.
    let (mut zeros, mut days, mut latest) = (Vec::new(), Delta::ZERO, None);
    each_line(&input.file.path, input.advance, |line, text, is_unfinished| {
        let Some((_, sentence)) = text.rsplit_once('$').filter(|_| !text.starts_with('#')) else { return };
        let fields = fields(sentence).filter(|_| !is_unfinished || sentence.contains('*'));
        let Some(fields) = fields else { return rows.reject(line, is_unfinished, "its checksum is wrong") };
        let Some((talker, kind)) =
            fields[0].split_at_checked(2).filter(|_| fields[0].len() == 5 && !fields[0].starts_with('P'))
        else {
            return;
        };
        if !["RMC", "GGA", "GLL", "ZDA"].contains(&kind) {
            return unread.extend((unread.len() < 100).then(|| kind.to_owned()));
        }
        let Some((of_day, date, values)) = contents(kind, &fields) else { return };
        // Sentences lag each other, so midnight is passed in both directions.
        let step = latest.replace(of_day).map_or(Delta::ZERO, |latest| of_day - latest);
        if step.abs() > Delta::DAY.scaled(1, 2) {
            days += if step < Delta::ZERO { Delta::DAY } else { Delta::ZERO - Delta::DAY };
        }
        zeros.extend(
            date.map(|date| (line, date - days)).filter(|(_, zero)| zeros.last().is_none_or(|(_, last)| last != zero)),
        );
        fixes.entry((kind.to_owned(), talker.to_owned())).or_default().push(Fix { line, time: days + of_day, values });
    })?;
    // A receiver may change its talker as satellites come and go, or tell each fix under several.
    let fixes_of = |kind: &str| {
        let mut talkers: Vec<_> = fixes.iter().filter(|((own, _), _)| own == kind).map(|(_, fixes)| fixes).collect();
        talkers.sort_by_key(|fixes| fixes.len());
        let mut all: Vec<&Fix> = talkers.pop()?.iter().collect();
        let mut told: BTreeSet<Delta> = all.iter().map(|fix| fix.time).collect();
        all.extend(talkers.into_iter().flatten().filter(|fix| told.insert(fix.time)));
        all.sort_by_key(|fix| fix.line);
        Some(all)
    };
    let heights: BTreeMap<Delta, &Fix> = fixes_of("GGA").into_iter().flatten().map(|fix| (fix.time, fix)).collect();
    let time_of = |fix: &Fix| {
        let zero = zeros.get(zeros.partition_point(|(line, _)| *line <= fix.line).saturating_sub(1));
        zero.map_or(Time::ZERO, |(_, zero)| *zero) + fix.time
    };
    let chosen = ["RMC", "GGA", "GLL"].into_iter().find_map(fixes_of).unwrap_or_default();
    let timed: Vec<(Time, &Fix)> = chosen.into_iter().map(|fix| (time_of(fix), fix)).collect();
    let (unset, timed) = timed.split_at(rows_on_unset_clock(&timed));
    for &(time, fix) in timed {
        rows.begin_row(time, fix.line);
        let height = heights.get(&fix.time).map_or(&[][..], |gga| &gga.values[2..]);
        fix.values.iter().chain(height).for_each(|&(name, value)| rows.set(name, value));
    }
    let stream = rows.mended().finish("NMEA 0183", Schedule::Measured(None));
    let stream = stream.ok_or_else(|| ReadError::Unfit("it has no RMC, GGA or GLL sentence with a time".to_owned()))?;
    let mut reading = Reading::new(if zeros.is_empty() { Clock::TimeOfDay } else { Clock::Utc }, vec![stream]);
    if let Some((_, last)) = unset.last() {
        let (rows, line) = (StreamKind::Sensor.counted(unset.len()), last.line);
        let reason = "the receiver had no fix yet, and its clock then jumps";
        reading.note(FindingKind::Skipped, format!("{rows} left out, up to line {line}: {reason}"));
    }
    if !unread.is_empty() {
        reading.note(FindingKind::Skipped, format!("not shown: the sentences {}", listed(unread.into_iter())));
    }
    Ok(reading)
}
