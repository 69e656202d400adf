//! Garmin's FIT, which sports watches, bike computers and action cameras write.

use std::collections::{BTreeMap, BTreeSet};

use fitparser::de::{DecodeOption, FitObject, FitStreamProcessor};
use fitparser::{ErrorKind, FitDataField, FitDataRecord, Value};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, Span, Time};

use crate::file_bytes::FileBytes;
use crate::table::{Schedule, TableBuilder, with_unit};
use crate::{Format, Input, ReadError, Sink, listed};

/// The messages that are measured all the time.
const SERIES: &[&str] = &[
    "record",
    "gps_metadata",
    "monitoring",
    "accelerometer_data",
    "gyroscope_data",
    "magnetometer_data",
    "barometer_data",
    "obdii_data",
];
const EVENTS: &[&str] = &["event", "lap", "length", "set", "session", "camera_event"];
/// The fields that make an event's label.
const LABEL_FIELDS: &[&str] =
    &["event", "event_type", "camera_event_type", "sport", "total_timer_time", "total_distance"];
const TIMES: &[&str] = &["timestamp", "timestamp_ms", "sample_time_offset"];

pub(crate) struct Fit;

#[derive(Default)]
struct Scan {
    series: BTreeMap<String, TableBuilder>,
    events: TableBuilder,
    beats: TableBuilder,
    latest: Option<Time>,
    stopped_at: Option<Time>,
    pauses: Vec<Span>,
    others: BTreeSet<String>,
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::String(_) | Value::Timestamp(_) | Value::Array(_) => None,
        number => number.clone().try_into().ok(),
    }
}

fn numbers(value: &Value) -> Vec<Option<f64>> {
    if let Value::Array(items) = value { items.iter().map(number).collect() } else { vec![number(value)] }
}

fn set(rows: &mut TableBuilder, field: &FitDataField, suffix: &str, value: f64) {
    let name = format!("{}{suffix}", field.name());
    match field.units() {
        "semicircles" => rows.set(&with_unit(&name, "deg"), value * 180.0 / f64::from(1_u32 << 31)),
        unit => rows.set(&with_unit(&name, unit), value),
    }
}

impl Scan {
    fn take(&mut self, message: &FitDataRecord) {
        let kind = message.kind().to_string();
        let field = |name: &str| message.fields().iter().find(|field| field.name() == name).map(FitDataField::value);
        let millis = |value: f64| Delta::from_nanos_f64(1e6 * value);
        let own = if let Some(Value::Timestamp(time)) = field("timestamp") { time.timestamp_nanos_opt() } else { None };
        let own =
            own.map(|nanos| Time::from_nanos(nanos) + millis(field("timestamp_ms").and_then(number).unwrap_or(0.0)));
        match own.or(self.latest) {
            Some(time) if SERIES.contains(&&*kind) => {
                self.latest = Some(time);
                let rows = self.series.entry(kind).or_default();
                let fields = || message.fields().iter().filter(|field| !TIMES.contains(&field.name()));
                // A fast sensor's message holds several samples.
                let Some(offsets) = field("sample_time_offset").map(numbers) else {
                    return add_row(rows, time, fields());
                };
                for (index, offset) in offsets.into_iter().enumerate().filter_map(|(index, own)| Some((index, own?))) {
                    rows.begin_row(time + millis(offset), rows.times().len() + 1);
                    for field in fields() {
                        let Value::Array(items) = field.value() else { continue };
                        set(rows, field, "", items.get(index).and_then(number).unwrap_or(f64::NAN));
                    }
                }
            }
            Some(time) if EVENTS.contains(&&*kind) => self.take_event(&kind, time, message),
            Some(time) if kind == "hrv" => {
                for interval in field("time").map(numbers).into_iter().flatten().flatten().filter(|own| *own < 65.0) {
                    let last = self.beats.times().len().checked_sub(1).map(|row| self.beats.times().at(row));
                    // Beats have no times of their own, so they count on from the records.
                    let last = last.filter(|&last| time - last < Delta::seconds(10)).unwrap_or(time);
                    self.beats.begin_row(last + Delta::from_seconds_f64(interval), 0);
                    self.beats.set("rr (s)", interval);
                }
            }
            _ => _ = self.others.insert(kind),
        }
    }

    fn take_event(&mut self, kind: &str, time: Time, message: &FitDataRecord) {
        let fields = LABEL_FIELDS.iter().filter_map(|name| message.fields().iter().find(|field| field.name() == *name));
        let words: Vec<String> = fields.map(ToString::to_string).collect();
        match &words[..] {
            [event, how, ..] if event == "timer" && how == "start" => {
                self.pauses.extend(self.stopped_at.take().map(|since| Span::new(since, time.max(since))));
            }
            [event, how, ..] if event == "timer" && how.starts_with("stop") => _ = self.stopped_at.get_or_insert(time),
            _ => {}
        }
        self.events.push_event(time, format!("{kind}: {}", words.join(", ")));
    }

    fn finish(self, sink: &mut Sink) {
        for (name, rows) in self.series {
            let schedule = if name == "monitoring" { Schedule::Irregular } else { Schedule::Measured };
            let Some(stream) = rows.resting().finish("FIT", schedule) else { continue };
            // Nothing is recorded while the timer stands still.
            let is_paused = |gap: Span| {
                let overlaps = self.pauses.iter().map(|own| own.end.min(gap.end) - own.start.max(gap.start));
                let paused = overlaps.filter(|&own| own >= Delta::ZERO).reduce(|sum, own| sum + own);
                paused.is_some_and(|paused| gap.length() - paused <= Delta::seconds(5))
            };
            sink.streams.push(stream.keeping_gaps(|gap| !is_paused(gap.span)).named(name));
        }
        sink.streams.extend(self.beats.finish("FIT", Schedule::Irregular).map(|stream| stream.named("hrv")));
        sink.streams.extend(self.events.finish("FIT", Schedule::Irregular).map(|stream| stream.named("events")));
        sink.clock = self.latest.map_or(Clock::Own, crate::clock_of);
        if !self.others.is_empty() {
            sink.note(
                FindingKind::Skipped,
                format!("settings and summaries are not shown: {}", listed(self.others.into_iter())),
            );
        }
    }
}

fn add_row<'a>(rows: &mut TableBuilder, time: Time, fields: impl Iterator<Item = &'a FitDataField>) {
    rows.begin_row(time, rows.times().len() + 1);
    for field in fields {
        let values = numbers(field.value());
        for (index, value) in values.iter().enumerate().filter_map(|(index, value)| Some((index, (*value)?))) {
            set(rows, field, &if values.len() == 1 { String::new() } else { format!(".{index}") }, value);
        }
    }
}

impl Format for Fit {
    fn name(&self) -> &'static str {
        "FIT"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["fit"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        /// A message has at most 255 fields and as many of a developer's, each of 255 bytes.
        const MAX_MESSAGE_BYTES: usize = 1 << 17;
        let mut file = FileBytes::open(&input.file.path, input.progress)?;
        if file.peek(12)?.get(8..) != Some(b".FIT") {
            return Err(ReadError::Unfit("it is not a FIT file".to_owned()));
        }
        let (mut parser, mut scan, mut is_closed) = (FitStreamProcessor::new(), Scan::default(), false);
        let mut damaged_places = 0;
        parser.add_option(DecodeOption::SkipHeaderCrcValidation);
        while file.left() > 0 {
            let bytes = file.peek(MAX_MESSAGE_BYTES)?;
            let (length, object) = match parser.deserialize_next(bytes).map_err(|error| *error) {
                Ok((rest, object)) => (bytes.len() - rest.len(), object),
                Err(ErrorKind::InvalidCrc((rest, object, ..))) => {
                    sink.note(FindingKind::BadRow, "its checksum is wrong, so some of its values may be");
                    (bytes.len() - rest.len(), object)
                }
                Err(_) => {
                    // Some devices pad a closed file, but another file's header means that one was cut off.
                    is_closed &= bytes.get(8..12) != Some(b".FIT");
                    break;
                }
            };
            file.skip(length);
            is_closed = matches!(object, FitObject::Crc(_));
            match object {
                FitObject::DataMessage(message) => match parser.decode_message(message) {
                    Ok(record) => scan.take(&record),
                    Err(_) => damaged_places += 1,
                },
                FitObject::Crc(_) => parser.reset(),
                _ => {}
            }
        }
        sink.note_damage(damaged_places);
        if !is_closed {
            sink.note_cut_off();
        }
        scan.finish(sink);
        if sink.streams.is_empty() && is_closed {
            return Err(ReadError::NoData("it holds settings or a plan, and nothing that was recorded".to_owned()));
        }
        Ok(())
    }
}
