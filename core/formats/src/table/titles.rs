//! What the lines above a table's header declare. That goes before anything that is guessed from its rows.

use std::sync::LazyLock;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Time};
use regex_lite::Regex;

use super::date::ParsedDateTime;
use super::names::Name;
use super::number::Notation;
use super::unit::UNIX_SECONDS;
use super::{Preview, time_column};
use crate::{DateOrder, ImportOptions, TimeUnit, pattern};

/// A label, what stands between it and its number, the number, and the word after that.
static RATE: LazyLock<Regex> = LazyLock::new(|| {
    let what = "sampl(?:e|ing)|update|output|data|frame|export|acquisition|recording|logging|scan";
    let label = format!(
        r"(?:{what})[ _-]?(?:rate|freq(?:uency)?|interval|period)|^\W*(?:fs|sfreq|fps|odr|frequency|interval|delta_x)\b"
    );
    pattern(&format!(r"({label})(\D{{0,16}}?)(\d[\d.,]*(?:e[-+]?\d+)?)\s*([a-zµμ]*)"))
});
static SPELLED_PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:epoch|sampl(?:e|ing)|logging)[ _-]?(?:interval|period|length)\D{0,16}(\d+:\d\d:[\d.]+)")
});
static UNIT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"time(?:stamp)?s?[ _-]?(?:units?|(?:are |is )?in)\W+([a-zµμ]+)"));
static START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:^\W*|[,;\t]|(?:recording|capture|log|session|measurement)[ _])(?:start(?:ed)?|begin)[ _-]?(?:date|time(?:stamp)?|date[ _/]?time|at|of \w+)?[\s:=,;"]+([^,;\t"]+)"#,
    )
});
static ROWS: LazyLock<Regex> = LazyLock::new(|| {
    let counted = "(?:samples|rows|frames|points|records|data ?points)";
    let label = format!(
        r"(?:number of|no[._ ]of|num|total(?: exported)?)[ _]?{counted}|^\W*{counted}|(?:sample|row|frame) count|record length"
    );
    pattern(&format!(r#"(?:{label})"?[ ]*[:=,;\t][\s"]*(\d+)"?\s*(?:$|[,;\t](?:\D|$))"#))
});

#[derive(Clone, Debug, Default)]
pub(super) struct Declared {
    pub rate_hz: Option<f64>,
    /// Of its times.
    pub unit: Option<TimeUnit>,
    /// When its first row was taken.
    pub start: Option<(Time, Clock)>,
    pub rows: Option<usize>,
}

/// A title such as `Sample rate: 50.0Hz` or `Sampling interval (ms),20`, in lower case.
fn rate_in(title: &str) -> Option<f64> {
    if let Some(found) = SPELLED_PERIOD.captures(title) {
        return Some(1.0 / super::date::clock_time(&found[1])?.since_zero().as_seconds_f64())
            .filter(|rate| rate.is_normal());
    }
    // A recorder may name the rate at which it captured, and then that at which it exported.
    let exported = title.find("export").and_then(|start| RATE.captures(&title[start..]));
    let found = exported.or_else(|| RATE.captures(title))?;
    let number = found[3].trim_end_matches(['.', ',']);
    // The value may be repeated for each channel.
    let is_cell = |(first, _): &(&str, &str)| first.contains('.') || found[2].contains(',');
    let number = number.split_once(',').filter(is_cell).map_or(number, |(first, _)| first);
    let number = Notation::of([[number].into_iter()].into_iter(), None).ok()?.0.value(number.as_bytes())?;
    let words = || found[2].split(|letter: char| !letter.is_alphabetic()).chain([&found[4]]);
    let is_interval = ["interval", "period"].iter().any(|word| found[1].ends_with(word));
    let rate = match words().find_map(TimeUnit::from_word) {
        Some(_) if words().any(|word| matches!(word, "per" | "samples" | "frames" | "hz")) => number,
        Some(unit) => 1.0 / (number * unit.length().as_seconds_f64()),
        None if &found[1] == "delta_x" => 1.0 / number,
        None if is_interval && !words().any(|word| word == "hz") => return None,
        None if words().any(|word| word == "khz") => 1000.0 * number,
        None => number,
    };
    Some(rate).filter(|rate| rate.is_normal())
}

fn start_in(text: &str, options: &ImportOptions) -> Option<(Time, Clock)> {
    let text = text.trim();
    if let Some(unix) = Delta::from_decimal(text.as_bytes(), Delta::SECOND) {
        return UNIX_SECONDS.contains(&unix.as_seconds_f64()).then_some((Time::ZERO + unix, Clock::Utc));
    }
    let parsed = ParsedDateTime::parse(text.as_bytes()).filter(|parsed| parsed.clock.is_some())?;
    let order = options.date_order.or_else(|| time_column::date_order(&[parsed.day?]));
    let zone = time_column::chosen_zone(options).ok()?;
    let clock = if parsed.offset.is_some() || options.time_zone.is_some() { Clock::Utc } else { Clock::LocalDate };
    Some((
        parsed.instant(order.filter(|&order| order != DateOrder::YearFirst || options.date_order.is_some())?, &zone)?,
        clock,
    ))
}

/// The one value of a line that holds nothing else, though perhaps once for each column.
pub(super) fn lone_value(line: &str) -> Option<&str> {
    let mut cells = line.split([',', ';', '\t']).map(str::trim).filter(|cell| !cell.is_empty());
    let first = cells.next()?;
    cells.all(|cell| cell == first).then_some(first)
}

/// Whether two lines give nothing but a start and then a rate, as some wearables write above their readings.
pub(super) fn is_start_and_rate(first: &str, second: &str) -> bool {
    let rate = lone_value(second).and_then(|rate| rate.parse::<f64>().ok());
    rate.is_some_and(|rate| (0.01..1e5).contains(&rate))
        && lone_value(first).is_some_and(|start| start_in(start, &ImportOptions::default()).is_some())
}

impl Declared {
    pub fn of(preview: &Preview, options: &ImportOptions) -> Self {
        let titles = &preview.titles;
        let lower: Vec<String> = titles.iter().map(|title| title.to_lowercase()).collect();
        let mut declared = Self {
            rate_hz: lower.iter().find_map(|title| rate_in(title)),
            unit: lower.iter().find_map(|title| TimeUnit::from_word(&UNIT.captures(title)?[1])),
            start: titles.iter().find_map(|title| start_in(&START.captures(title)?[1], options)),
            rows: lower.iter().find_map(|title| ROWS.captures(title)?[1].parse().ok()),
        };
        let lone_rate = |title: &String| lone_value(title)?.parse().ok().filter(|rate| (0.01..1e6).contains(rate));
        match &titles[..] {
            [first, second] if is_start_and_rate(first, second) => {
                declared.start = lone_value(first).and_then(|start| start_in(start, options));
                declared.rate_hz = lone_rate(second);
            }
            // Above numbered frames, a number that stands alone is their rate.
            _ if preview.names.iter().any(|name| Name::new(name).is_sequence()) => {
                declared.rate_hz = declared.rate_hz.or_else(|| titles.iter().find_map(lone_rate));
            }
            _ => {}
        }
        declared
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(title: &str) -> Declared {
        Declared::of(&Preview { titles: vec![title.to_owned()], ..Preview::default() }, &ImportOptions::default())
    }

    #[test]
    fn a_rate_is_read_whole_or_not_at_all() {
        for (title, rate_hz) in [
            ("Sampling rate: 12,5 Hz", Some(12.5)),
            ("Sampling rate: 2kHz, 3 axes", Some(2000.0)),
            ("Sampling rate: 10 ms", Some(100.0)),
            ("Sampling rate: 50, raw", Some(50.0)),
            ("Sampling rate: 1,000 Hz", None),
            ("Tag: arm,OutputRate: 60,Mode: 2", Some(60.0)),
            ("Sample interval (ms);20", Some(50.0)),
            ("Capture Frame Rate,240.0,Export Frame Rate,120.0", Some(120.0)),
            ("Baud rate: 9600", None),
            ("Sample rate:,10,10", Some(10.0)),
            ("Epoch Period (hh:mm:ss) 00:00:05,,", Some(0.2)),
            ("Notch frequency: 50 Hz", None),
        ] {
            assert_eq!(declared(title).rate_hz, rate_hz, "{title}");
        }
    }

    #[test]
    fn a_start_a_unit_and_a_count_are_read() {
        let start = Time::ZERO + Delta::seconds(1_766_000_000);
        assert_eq!(declared("Start time: 2025-12-17 19:33:20").start, Some((start, Clock::LocalDate)));
        assert_eq!(declared("Exported: 2025-12-17 19:33:20").start, None);
        assert_eq!(declared("Timestamps are in microseconds").unit, Some(TimeUnit::Microseconds));
        assert_eq!(declared("Number of samples: 5000").rows, Some(5000));
        assert_eq!(declared("Samples per packet: 12").rows, None);
    }
}
