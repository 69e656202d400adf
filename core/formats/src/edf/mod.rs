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

/// An onset, and any duration after it.
fn timing_of(part: &str) -> Option<(Delta, Option<Delta>)> {
    let mut times =
        part.split('\x15').map(|text| Delta::from_decimal(text.trim_start_matches('+').as_bytes(), Delta::SECOND));
    Some((times.next()??, times.next().flatten().filter(|&length| length > Delta::ZERO)))
}

/// Takes a record's annotations, and gives its onset, which is that of its first list.
fn take_annotations(header: &Header, record: &[u8], events: &mut TableBuilder) -> Option<Delta> {
    let signals = header.signals.iter().filter(|signal| signal.is_annotations);
    let bytes = signals.map(|signal| &record[signal.offset..][..signal.samples * header.sample.bytes()]);
    let mut first = None;
    for list in bytes.flat_map(|bytes| bytes.split(|&byte| byte == 0)).map(String::from_utf8_lossy) {
        let (mut timing, mut before) = (None, "");
        for part in list.split('\x14') {
            // Some devices leave out the zero after a list without a text.
            let may_begin = std::mem::replace(&mut before, part).is_empty() && part.starts_with(['+', '-']);
            if let Some(own) = timing_of(part).filter(|_| may_begin) {
                timing = Some(own);
                first = first.or(Some(own.0));
            } else if let Some((onset, length)) = timing.filter(|_| !part.is_empty()) {
                let text = length.map_or(part.to_owned(), |length| format!("{part} ({length})"));
                events.push_event(header.start.unwrap_or_default() + onset, text);
            }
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
            // A file that says it is continuous may have lost whole records all the same.
            let is_later = |own: &Delta| next_onset.is_none_or(|next| *own - next >= header.record_length);
            let onset = own.filter(|own| header.is_discontinuous || is_later(own)).or(next_onset).unwrap_or_default();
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
            records += 1;
            next_onset = Some(onset + header.record_length);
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
