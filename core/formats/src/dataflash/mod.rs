//! ArduPilot's DataFlash logs, binary and as text: a stream for each type of message and instance.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use hyperframes_model::{Delta, Span, Time};

use crate::autopilot::{self, Log, Loss};
use crate::bytes::Scalar::{Float, Signed, Unsigned};
use crate::file_bytes::FileBytes;
use crate::layout::{Field, Layout, Record};
use crate::table::{TableBuilder, each_line};
use crate::{FileKind, Format, Input, InputFile, MAX_STREAMS, ReadError, Sink, archive};

/// Each message begins with these, and its type.
const MARK: [u8; 2] = [0xA3, 0x95];
const FMT: u8 = 0x80;
const MAX_PAGE_BYTES: u64 = 8192;
const SENSORS: &[&str] = &["IMU", "IMU2", "IMU3", "GPS", "GPS2", "BARO", "BAR2", "MAG", "MAG2", "MAG3"];
/// They describe the log, or carry files.
const DESCRIPTIONS: &[&str] = &["FMT", "FMTU", "UNIT", "MULT", "FILE"];
/// The start of GPS weeks as a Unix time, less the leap seconds since.
const GPS_EPOCH_S: f64 = 315_964_800.0 - 18.0;

pub(crate) struct DataFlash;

impl Format for DataFlash {
    fn name(&self) -> &'static str {
        "DataFlash"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["bin"]
    }

    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        (file.extension() == "bin" && archive::head(&file.path, 3) == [MARK[0], MARK[1], FMT])
            .then_some(FileKind::Known)
    }

    fn probe(&self, _: &Path, head: &[String]) -> bool {
        head.iter().take(20).any(|line| line.replace(' ', "").starts_with("FMT,128,89,FMT,"))
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let mut scan = Scan::default();
        scan.define(FMT, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns");
        let mut file = FileBytes::open(&input.file.path, input.progress)?;
        if memchr::memmem::find(file.peek(1 << 16)?, &[MARK[0], MARK[1], FMT]).is_some() {
            scan.read_binary(&mut file, sink)?;
        } else {
            scan.read_text(input, sink)?;
        }
        scan.finish(sink);
        Ok(())
    }
}

struct Definition {
    name: String,
    layout: Layout,
    /// All its columns, of which the time and the instance are no part of the layout.
    columns: Vec<String>,
    /// With the microseconds in its unit.
    time: Option<(Field, f64)>,
    instance: Option<Field>,
    rows: BTreeMap<u64, TableBuilder>,
}

#[derive(Default)]
struct Scan {
    definitions: Vec<Definition>,
    by_type: HashMap<u8, usize>,
    by_name: HashMap<String, usize>,
    streams: usize,
    first: Option<Time>,
    latest: Option<Time>,
    to_utc: Option<Delta>,
    /// The logger's last count of dropped messages, and its time.
    dropped: Option<(f64, Time)>,
    losses: Vec<Loss>,
}

fn layout_of(letters: &str, columns: &[String]) -> Option<Layout> {
    let mut layout = Layout::default();
    for (index, letter) in letters.chars().enumerate() {
        let name = &columns.get(index).cloned().unwrap_or_else(|| format!("column {}", index + 1));
        match letter {
            'a' => layout.push_numbers(name, Signed(2), 32),
            'n' => layout.push_text(name, 4),
            'N' => layout.push_text(name, 16),
            'Z' => layout.push_text(name, 64),
            _ => {
                let (scalar, divisor) = match letter {
                    'b' => (Signed(1), 1.0),
                    'B' | 'M' => (Unsigned(1), 1.0),
                    'h' => (Signed(2), 1.0),
                    'H' => (Unsigned(2), 1.0),
                    'i' => (Signed(4), 1.0),
                    'I' => (Unsigned(4), 1.0),
                    'q' => (Signed(8), 1.0),
                    'Q' => (Unsigned(8), 1.0),
                    'g' => (Float(2), 1.0),
                    'f' => (Float(4), 1.0),
                    'd' => (Float(8), 1.0),
                    'c' => (Signed(2), 100.0),
                    'C' => (Unsigned(2), 100.0),
                    'e' => (Signed(4), 100.0),
                    'E' => (Unsigned(4), 100.0),
                    'L' => (Signed(4), 1e7),
                    _ => return None,
                };
                layout.push_scaled(name, scalar, divisor);
            }
        }
    }
    Some(layout)
}

impl Scan {
    fn define(&mut self, kind: u8, name: &str, letters: &str, columns: &str) -> Option<()> {
        if !self.by_name.contains_key(name) && self.definitions.len() < MAX_STREAMS {
            let columns: Vec<String> = columns.split(',').map(|column| column.trim().to_owned()).collect();
            let mut layout = layout_of(letters, &columns)?;
            // In old logs, a receiver's `TimeMS` is the time of the week, and `T` that since the start.
            let is_of_week = layout.field("Week").is_some() || name.starts_with("GPS");
            let millis = if is_of_week { "T" } else { "TimeMS" };
            let time = layout.remove("TimeUS").map(|field| (field, 1.0));
            let time = time.or_else(|| layout.remove(millis).map(|field| (field, 1000.0)));
            self.by_name.insert(name.to_owned(), self.definitions.len());
            let name = name.to_owned();
            self.definitions.push(Definition { name, layout, columns, time, instance: None, rows: BTreeMap::new() });
        }
        self.by_type.insert(kind, *self.by_name.get(name)?);
        Some(())
    }

    fn read_binary(&mut self, file: &mut FileBytes<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let mut damaged_places = 0;
        while file.left() > 0 {
            let known = match *file.peek(3)? {
                [first, second, kind] if [first, second] == MARK => self.by_type.get(&kind).copied(),
                _ => None,
            };
            let size = known.map_or(3, |number| 3 + self.definitions[number].layout.size);
            let bytes = file.peek(size + 2)?;
            // A message that lost its end would swallow the start of the next.
            let holds_another = || {
                let ends_well = bytes.len() == size || bytes[size..].starts_with(&MARK);
                !ends_well && memchr::memmem::find(&bytes[1..], &MARK).is_some()
            };
            match known {
                _ if bytes.len() < size => {
                    if bytes[0] == MARK[0] {
                        autopilot::note_partial_end(file.size, sink);
                    }
                    break;
                }
                Some(number) if !holds_another() => {
                    self.take(number, &bytes[3..size]);
                    file.skip(size);
                }
                _ => {
                    // Flash memory is filled up to the end of its page.
                    let is_filling = bytes.iter().all(|&byte| byte == 0) || bytes.iter().all(|&byte| byte == 0xFF);
                    let is_filling = is_filling && file.left() <= MAX_PAGE_BYTES;
                    file.skip(1);
                    damaged_places += usize::from(file.find(&MARK)? || !is_filling);
                }
            }
        }
        sink.note_damage(damaged_places);
        Ok(())
    }

    fn read_text(&mut self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let (mut damaged_places, mut is_cut) = (0, false);
        each_line(&input.file.path, input.progress, |_, line, is_unfinished| {
            // Writers end every line, so one without its line break may have lost the end of its last value.
            if is_unfinished && !line.is_empty() {
                is_cut = line.contains(',') || self.by_name.keys().any(|name| name.starts_with(line));
                return;
            }
            let Some((name, rest)) = line.split_once(',') else { return };
            let known = self.by_name.get(name.trim()).map(|&number| (number, self.definitions[number].columns.len()));
            // A text at the end may hold commas.
            let cells: Vec<&str> = rest.splitn(known.map_or(1, |(_, columns)| columns), ',').map(str::trim).collect();
            match known.filter(|&(_, columns)| columns == cells.len()) {
                Some((number, _)) => self.take(number, &cells[..]),
                None => damaged_places += 1,
            }
        })?;
        sink.note_damage(damaged_places);
        if is_cut {
            sink.note_cut_off();
        }
        Ok(())
    }

    fn describe(&mut self, number: usize, record: &(impl Record + ?Sized)) -> Option<()> {
        let own = &self.definitions[number];
        let text = |name| own.layout.field(name).map(|field| record.text(field));
        if own.name == "FMT" {
            let [kind, name, letters, columns] = ["Type", "Name", "Format", "Columns"].map(text);
            return self.define(kind?.parse().ok()?, &name?, &letters?, &columns?);
        }
        // The unit `#` marks the column that tells instances apart.
        let (kind, column) = (text("FmtType")?.parse().ok()?, text("UnitIds")?.find('#')?);
        let other = &mut self.definitions[*self.by_type.get(&kind)?];
        if other.instance.is_none() && other.rows.is_empty() {
            let name = other.columns.get(column)?;
            other.layout.field(name).filter(|field| !field.is_text())?;
            other.instance = other.layout.remove(name);
        }
        Some(())
    }

    fn take(&mut self, number: usize, record: &(impl Record + ?Sized)) {
        let own = &mut self.definitions[number];
        if DESCRIPTIONS.contains(&&*own.name) {
            self.describe(number, record);
            return;
        }
        let micros = own.time.as_ref().map(|(field, unit)| record.number(field) * unit).filter(|&micros| micros > 0.0);
        self.latest = micros.map(autopilot::from_micros).or(self.latest);
        self.first = self.first.or(self.latest);
        let time = self.latest.unwrap_or(Time::MIN);
        let instance = own.instance.as_ref().map_or(0.0, |field| record.number(field)).to_bits();
        let is_known = own.rows.contains_key(&instance);
        self.streams += usize::from(!is_known);
        if is_known || self.streams <= MAX_STREAMS {
            own.layout.add_row(own.rows.entry(instance).or_insert_with(|| own.layout.table()), time, record);
        }
        let value = |names: &[&str]| names.iter().find_map(|name| own.layout.field(name)).map(|own| record.number(own));
        match &*own.name {
            "GPS" if self.to_utc.is_none() && micros.is_some() && value(&["Status"]) >= Some(3.0) => {
                let of_week = value(&["GWk", "Week"]).zip(value(&["GMS", "TimeMS"]));
                let seconds = of_week.map(|(week, millis)| GPS_EPOCH_S + 604_800.0 * week + millis / 1000.0);
                self.to_utc = seconds.map(|seconds| Time::ZERO + Delta::from_seconds_f64(seconds) - time);
            }
            "DSF" if let Some(count) = value(&["Dp"]) => {
                if let Some((before, since)) = self.dropped.replace((count, time)).filter(|(before, _)| *before < count)
                {
                    self.losses.push((Span::new(since, time.max(since)), (count - before).to_string().parse().ok()));
                }
            }
            _ => {}
        }
    }

    fn finish(self, sink: &mut Sink) {
        let (mut topics, Some(first)) = (BTreeMap::new(), self.first) else { return };
        for Definition { name, rows, .. } in self.definitions {
            for (instance, mut rows) in rows {
                // Old logs begin with messages that have no time.
                if rows.times().get(0) == Some(Time::MIN) {
                    rows.set_times(
                        rows.times().iter().map(|time| if time == Time::MIN { first } else { time }).collect(),
                    );
                }
                topics.insert((name.clone(), Some(f64::from_bits(instance).to_string())), rows);
            }
        }
        let (format, cause) = ("DataFlash", "the logger dropped");
        Log {
            format,
            is_sensor: &|name, _| SENSORS.contains(&name),
            topics,
            losses: self.losses,
            cause,
            to_utc: self.to_utc,
        }
        .finish(sink);
        sink.note_stream_limit(self.streams);
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_model::FindingKind;

    use super::{FMT, MARK};
    use crate::testing;

    #[test]
    fn the_last_message_may_have_the_bytes_of_a_mark_among_its_values() {
        let mut bytes = vec![MARK[0], MARK[1], FMT, 1, 13];
        for (text, width) in [("IMU", 4), ("QH", 16), ("TimeUS,x", 64)] {
            let end = bytes.len() + width;
            bytes.extend(text.bytes());
            bytes.resize(end, 0);
        }
        for micros in [1000_u64, 2000, 3000] {
            bytes.extend([MARK[0], MARK[1], 1]);
            bytes.extend(micros.to_le_bytes());
            bytes.extend(MARK);
        }
        let source = testing::read("flight.bin", bytes).unwrap();
        assert_eq!((source.streams[0].timing.len(), source.findings.len()), (3, 0));
    }

    #[test]
    fn a_text_log_that_ends_inside_a_line_is_cut_off() {
        let whole = "FMT, 128, 89, FMT, BBnNZ, Type,Length,Name,Format,Columns\nFMT, 1, 15, IMU, Qf, TimeUS,x\n\
            IMU, 1000, 9.81\nIMU, 2000, 9.82\n";
        for end in ["IM", "IMU, 30", "IMU, 3000, 9"] {
            let source = testing::read("flight.log", format!("{whole}{end}")).unwrap();
            assert_eq!(source.streams[0].timing.len(), 2, "{end}");
            assert_eq!(source.findings[0].kind, FindingKind::Truncated, "{end}");
        }
    }
}
