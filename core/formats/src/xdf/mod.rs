//! XDF, in which the Lab Streaming Layer records: streams from several computers, and the offsets of their clocks.

mod clock;
mod header;

use std::collections::BTreeMap;

use hyperframes_model::{Delta, Finding, FindingKind, Gap, Span, Time, Timing};

use self::clock::Offset;
use self::header::Header;
use crate::bytes::Bytes;
use crate::file_bytes::FileBytes;
use crate::table::{MAX_COLUMNS, Schedule, TableBuilder};
use crate::{Format, Input, MAX_STREAMS, ReadError, Sink, SourceStream, listed};

/// The content of the chunk that a recorder writes every ten seconds, so that a reader can go on after damage.
const BOUNDARY: [u8; 16] = 0x43A5_46DC_CBF5_410F_B30E_D546_7383_CBE4_u128.to_be_bytes();

pub(crate) struct Xdf;

struct Stream {
    header: Header,
    footer: Option<Header>,
    rows: TableBuilder,
    stamps: Vec<f64>,
    offsets: Vec<Offset>,
}

/// A number after a byte that gives its size in bytes.
fn variable_length_number(bytes: &mut Bytes<'_>) -> Option<usize> {
    match bytes.u8()? {
        1 => bytes.u8().map(usize::from),
        4 => bytes.u32()?.try_into().ok(),
        8 => bytes.u64()?.try_into().ok(),
        _ => None,
    }
}

fn time_of(seconds: f64) -> Time {
    Time::ZERO + Delta::from_seconds_f64(seconds)
}

impl Stream {
    fn take_samples(&mut self, bytes: &mut Bytes<'_>) -> Option<()> {
        let Header { channel_count, rate_hz, scalar, .. } = self.header;
        for _ in 0..variable_length_number(bytes)? {
            let stamp = match bytes.u8()? {
                0 => self.stamps.last().unwrap_or(&0.0) + if rate_hz > 0.0 { 1.0 / rate_hz } else { 0.0 },
                8 => bytes.f64().filter(|stamp| stamp.is_finite())?,
                _ => return None,
            };
            if let Some(scalar) = scalar {
                let values = bytes.take(channel_count * scalar.bytes())?.chunks_exact(scalar.bytes());
                self.rows.push_row(Time::ZERO, values.map(|value| scalar.read(value, false).unwrap_or(f64::NAN)));
            } else {
                let text = |_| {
                    variable_length_number(bytes).and_then(|length| bytes.take(length)).map(String::from_utf8_lossy)
                };
                self.rows.push_event(Time::ZERO, (0..channel_count).map(text).collect::<Option<Vec<_>>>()?.join(", "));
            }
            self.stamps.push(stamp);
        }
        Some(())
    }

    fn finish(mut self) -> Option<SourceStream> {
        let Header { rate_hz, name, kind, .. } = self.header;
        let shifts = clock::synchronise(&mut self.stamps, &self.offsets);
        let is_evened = rate_hz > 0.0 && clock::dejitter(&mut self.stamps, 1.0 / rate_hz);
        self.rows.set_times(self.stamps.iter().copied().map(time_of).collect());
        let schedule = if rate_hz > 0.0 { Schedule::Measured } else { Schedule::Irregular };
        let stream = self.rows.finish(format!("LSL {kind}").trim_end(), schedule)?;
        // A sender stamps by software, and is late now and then.
        let is_short = |gap: &Gap| gap.count <= 2 && gap.span.length() <= Delta::millis(25);
        let is_rare = stream.timing.gaps().iter().filter(|gap| is_short(gap)).count() * 1000 < stream.timing.len();
        let mut stream = stream.keeping_gaps(|gap| !(is_rare && is_short(gap)));
        stream.findings.extend(other_rate(&stream.timing, rate_hz));
        let starts = shifts.iter().map(|&(row, shift)| (time_of(self.stamps[row]), Delta::from_seconds_f64(shift)));
        stream.corrections = starts.clone().collect();
        if shifts.len() > 1 {
            let finding =
                Finding::new(FindingKind::ClockJump, "Its sender's clock was reset; the recorded offsets undo that");
            let places = starts.skip(1).map(|(time, _)| Span::instant(time));
            stream.findings.push(finding.at_each(places).counting(shifts.len() - 1));
        }
        if is_evened {
            let message = "Its samples were stamped in bunches, and are spaced evenly between its gaps";
            stream.findings.push(Finding::new(FindingKind::Guess, message));
        }
        if let Some(declared) = self.footer.and_then(|own| own.sample_count).filter(|&own| own > self.stamps.len() + 1)
        {
            let message = format!("Its footer counts {declared} samples, but {} are there", self.stamps.len());
            stream
                .findings
                .push(Finding::new(FindingKind::CountMismatch, message).counting(declared - self.stamps.len()));
        }
        Some(stream.named(if name.is_empty() { "stream".to_owned() } else { name.replace(':', " ") }))
    }
}

/// Senders declare a rate loosely, but one that comes far below it has lost samples all along.
fn other_rate(timing: &Timing, declared_hz: f64) -> Option<Finding> {
    const MIN_SHARE: f64 = 0.75;
    const MIN_SAMPLES: usize = 50;
    let mean_hz =
        || (timing.len() >= MIN_SAMPLES).then(|| timing.len() as f64 / timing.span().length().as_seconds_f64());
    let measured = timing.rate_hz().or_else(mean_hz).filter(|_| declared_hz > 0.0)?;
    let share = measured / declared_hz;
    let kind = if share < MIN_SHARE { FindingKind::CountMismatch } else { FindingKind::Guess };
    let message = format!("It declares {declared_hz} Hz, and is held to the {measured:.1} Hz at which it comes");
    ((share - 1.0).abs() > 0.1).then(|| Finding::new(kind, message))
}

/// `None` if the chunk is damaged.
fn take(chunk: &[u8], streams: &mut BTreeMap<u32, Stream>) -> Option<()> {
    let bytes = &mut Bytes(chunk);
    match bytes.u16()? {
        2 if streams.len() < MAX_STREAMS => {
            let (id, header) = (bytes.u32()?, Header::parse(bytes.0));
            if !(1..=MAX_COLUMNS).contains(&header.channel_count) {
                return None;
            }
            let rows = TableBuilder::with_channels(header.channels());
            streams.entry(id).or_insert(Stream { header, footer: None, rows, stamps: Vec::new(), offsets: Vec::new() });
        }
        3 => streams.get_mut(&bytes.u32()?)?.take_samples(bytes)?,
        4 => {
            let (stream, time, value) = (streams.get_mut(&bytes.u32()?)?, bytes.f64()?, bytes.f64()?);
            stream.offsets.push(Offset { time, value, rows: stream.stamps.len() });
        }
        6 => {
            let stream = streams.get_mut(&bytes.u32()?)?;
            stream.footer = Some(Header::parse(bytes.0));
        }
        1 | 5 => {}
        _ => return None,
    }
    Some(())
}

impl Format for Xdf {
    fn name(&self) -> &'static str {
        "XDF"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["xdf"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let mut file = FileBytes::open(&input.file.path, input.progress)?;
        if file.take(4)? != Some(b"XDF:") {
            return Err(ReadError::Unfit("it is not an XDF file".to_owned()));
        }
        let (mut streams, mut damaged_places, mut is_cut) = (BTreeMap::new(), 0, false);
        let mut has_boundaries = false;
        while file.left() > 0 {
            let head = file.peek(9)?;
            let (head_bytes, length) = (1 + usize::from(head[0]), variable_length_number(&mut Bytes(head)));
            let whole = length.map_or(0, |length| length.saturating_add(head_bytes));
            let is_whole = whole as u64 <= file.left();
            let chunk = file.peek(if is_whole || file.left() < 1 << 24 { whole } else { 0 })?;
            if take(chunk.get(head_bytes..).unwrap_or_default(), &mut streams).is_some() && is_whole {
                has_boundaries |= chunk.ends_with(&BOUNDARY);
                file.skip(whole);
            } else if file.find(&BOUNDARY)? {
                file.skip(BOUNDARY.len());
                damaged_places += 1;
            } else {
                is_cut = true;
            }
        }
        sink.note_damage(damaged_places);
        let has_footers = streams.values().any(|stream| stream.footer.is_some());
        // A recorder that writes boundaries also writes footers, unless it is killed.
        if is_cut || has_boundaries && !has_footers {
            sink.note_cut_off();
        } else if !has_footers {
            sink.note(FindingKind::Guess, "it has no footers, so a lost end would not show");
        }
        // Markers need not come, but a stream with a rate should.
        for (has_rate, kind) in [(true, FindingKind::CountMismatch), (false, FindingKind::Skipped)] {
            let empty = streams.values().filter(|own| own.stamps.is_empty() && (own.header.rate_hz > 0.0) == has_rate);
            let names = listed(empty.map(|own| own.header.name.clone()));
            if !names.is_empty() {
                sink.note(kind, format!("streams without a sample: {names}"));
            }
        }
        let names: Vec<String> = streams.values().map(|stream| stream.header.name.clone()).collect();
        for (id, stream) in streams {
            let has_namesake = names.iter().filter(|name| **name == stream.header.name).count() > 1;
            sink.streams
                .extend(stream.finish().map(|own| SourceStream { key: has_namesake.then(|| id.to_string()), ..own }));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_model::FindingKind;

    use crate::testing;

    /// A chunk of stream 1.
    fn chunk(tag: u8, body: &[u8]) -> Vec<u8> {
        let mut bytes = vec![1, u8::try_from(6 + body.len()).unwrap(), tag, 0, 1, 0, 0, 0];
        bytes.extend_from_slice(body);
        bytes
    }

    #[test]
    fn a_file_that_is_cut_off_in_a_footer_keeps_its_samples() {
        let header = "<info><channel_count>1</channel_count><nominal_srate>100</nominal_srate>\
            <channel_format>int8</channel_format></info>";
        let mut footer = chunk(6, b"<info></info>");
        footer.truncate(5);
        let parts = [b"XDF:".to_vec(), chunk(2, header.as_bytes()), chunk(3, &[1, 3, 0, 7, 0, 8, 0, 9]), footer];
        let source = testing::read("lab.xdf", parts.concat()).unwrap();
        assert_eq!(testing::millis(&source.streams[0]), [0, 10, 20]);
        assert_eq!(source.findings[0].kind, FindingKind::Truncated);
    }

    #[test]
    fn half_the_declared_rate_and_a_killed_recorder_are_faults() {
        let header = "<info><channel_count>1</channel_count><nominal_srate>100</nominal_srate>\
            <channel_format>int8</channel_format></info>";
        let sample = |row: u8| chunk(3, &[&[1, 1, 8][..], &(f64::from(row) / 50.0).to_le_bytes(), &[row]].concat());
        let samples: Vec<u8> = (0..200).flat_map(sample).collect();
        let boundary = [&[1, 18, 5, 0][..], &super::BOUNDARY].concat();
        let source =
            testing::read("lab.xdf", [b"XDF:".to_vec(), chunk(2, header.as_bytes()), samples, boundary].concat())
                .unwrap();
        assert_eq!(testing::findings(&source.streams[0]), [(FindingKind::CountMismatch, None)]);
        assert_eq!(source.findings[0].kind, FindingKind::Truncated);
    }
}
