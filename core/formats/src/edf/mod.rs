//! EDF, EDF+ and BDF: a stream for the signals of each rate, and one of annotations.

mod header;

use std::collections::BTreeMap;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Time};

use self::header::{Header, Signal};
use crate::file_bytes::FileBytes;
use crate::table::{Schedule, TableBuilder};
use crate::{Format, Input, ReadError, Sink, SourceStream};

pub(crate) struct Edf;

/// An onset, with a duration or not, and its texts. The first of a record has no text, and gives the record's time.
fn annotation(list: &[u8]) -> Option<(Delta, Vec<String>)> {
    let list = String::from_utf8_lossy(list);
    let mut parts = list.split('\x14');
    let mut times = parts.next()?.split('\x15');
    let onset = Delta::from_decimal(times.next()?.trim_start_matches('+').as_bytes(), Delta::SECOND)?;
    let length = times.next().and_then(|text| Delta::from_decimal(text.as_bytes(), Delta::SECOND));
    let length = length.filter(|&length| length > Delta::ZERO).map(|length| format!(" ({length})")).unwrap_or_default();
    Some((onset, parts.filter(|text| !text.is_empty()).map(|text| format!("{text}{length}")).collect()))
}

/// Takes a record's annotations, and gives its onset.
fn take_annotations(header: &Header, record: &[u8], events: &mut TableBuilder) -> Option<Delta> {
    let signals = header.signals.iter().filter(|signal| signal.is_annotations);
    let bytes = signals.map(|signal| &record[signal.offset..][..signal.samples * header.sample.bytes()]);
    let mut first = None;
    for (onset, texts) in bytes.flat_map(|bytes| bytes.split(|&byte| byte == 0)).filter_map(annotation) {
        first = first.or(Some(onset));
        for text in texts {
            events.push_event(header.start.unwrap_or_default() + onset, text);
        }
    }
    first
}

/// The signals that have one number of samples in a record.
struct Group<'a> {
    signals: Vec<&'a Signal>,
    rows: TableBuilder,
}

fn groups(header: &Header) -> BTreeMap<usize, Group<'_>> {
    let mut by_samples: BTreeMap<usize, Vec<&Signal>> = BTreeMap::new();
    for signal in header.signals.iter().filter(|signal| !signal.is_annotations && signal.samples > 0) {
        by_samples.entry(signal.samples).or_default().push(signal);
    }
    let rows = |signals: &[&Signal]| TableBuilder::with_channels(signals.iter().map(|signal| signal.channel.clone()));
    by_samples.into_iter().map(|(samples, signals)| (samples, Group { rows: rows(&signals), signals })).collect()
}

impl Format for Edf {
    fn name(&self) -> &'static str {
        "EDF"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["edf", "bdf"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let mut file = FileBytes::open(&input.file.path, input.progress)?;
        let header = Header::read(&mut file)?;
        let (mut groups, mut events) = (groups(&header), TableBuilder::default());
        let (mut records, mut untimed, mut next_onset) = (0, 0, None);
        while let Some(record) = file.take(header.record_bytes)? {
            let own = take_annotations(&header, record, &mut events);
            untimed += usize::from(header.is_discontinuous && own.is_none());
            let onset =
                if header.is_discontinuous { own.or(next_onset) } else { next_onset.or(own) }.unwrap_or_default();
            let start: Time = header.start.unwrap_or_default() + onset;
            for (&samples, Group { signals, rows }) in &mut groups {
                let times = (0..samples).map(|sample| start + header.record_length.scaled(sample, samples));
                let values = |signal: &&Signal| {
                    let (&Signal { gain, zero, offset, .. }, size) = (*signal, header.sample.bytes());
                    let digital = record[offset..].chunks_exact(size).take(samples);
                    digital.map(move |bytes| header.sample.read(bytes, false).map_or(f64::NAN, |raw| raw * gain + zero))
                };
                rows.push_columns(times, signals.iter().map(values));
            }
            (records, next_onset) = (records + 1, Some(onset + header.record_length));
        }
        sink.note_damage(untimed);
        if header.records.map_or(file.left() > 0, |declared| records < declared) {
            sink.note_cut_off();
        }
        sink.clock = if header.start.is_some() { Clock::LocalDate } else { Clock::Own };
        let has_several = groups.len() > 1;
        for (samples, group) in groups.into_iter().rev() {
            let rate_hz = samples as f64 / header.record_length.as_seconds_f64();
            let name = has_several.then(|| format!("{}Hz", (rate_hz * 1e3).round() / 1e3));
            let stream = group.rows.finish("EDF", Schedule::Declared(rate_hz));
            sink.streams.extend(stream.map(|stream| SourceStream { name, ..stream }));
        }
        sink.streams.extend(events.finish("EDF+", Schedule::Irregular).map(|stream| stream.named("annotations")));
        Ok(())
    }
}
