//! Neon, and the Invisible before it: for each sensor a `.raw` file of records or a video, and a `.time` file.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hyperframes_model::place::Clock;
use hyperframes_model::{Finding, FindingKind, Time};
use regex_lite::Regex;

use crate::bytes::{Bytes, Scalar};
use crate::file_bytes::FileBytes;
use crate::layout::Layout;
use crate::table::{Schedule, TableBuilder};
use crate::{FileKind, Format, Input, InputFile, ReadError, Sink, archive, pattern};

/// A sensor, and the number of its part.
static STEM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.+?)( ps\d+|_200hz)$|^(event)$"));
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\(\s*["'](\w+)["']\s*,\s*["']([fiu])[a-z]*(\d+)["']"#));
/// The channels of a packet of the IMU, by the numbers of its fields in protobuf.
const IMU_PARTS: [(u8, &str, &[&str]); 3] =
    [(2, "accel", &["x", "y", "z"]), (3, "gyro", &["x", "y", "z"]), (4, "quaternion", &["w", "x", "y", "z"])];
/// The sensors that report when something happens.
const IRREGULAR: &[&str] = &["fixations", "blinks", "event"];

pub(crate) struct Neon;

/// The sensor's name, and the rest of the stem.
fn sensor_of(path: &Path) -> Option<(String, String)> {
    let stem = path.file_stem()?.to_string_lossy();
    let found = STEM.captures(&stem)?;
    Some((found.get(1).or(found.get(3))?.as_str().to_owned(), found.get(2).map_or("", |rest| rest.as_str()).to_owned()))
}

/// The `.time` file of a sensor. One that is worked out with the gaze shares the gaze's.
fn times_of(path: &Path) -> Option<PathBuf> {
    let own = [path.with_extension("time"), path.with_file_name(format!("gaze{}.time", sensor_of(path)?.1))];
    own.into_iter().find(|path| path.is_file())
}

/// Newer recordings say what their records hold. For older ones, the sensor and the size of a record tell.
fn layout_of(path: &Path, sensor: &str, record_bytes: u64) -> Option<Layout> {
    let mut layout = Layout::default();
    let text = crate::text::read_small(&path.with_file_name(format!("{sensor}.dtype"))).unwrap_or_default();
    for found in FIELD.captures_iter(&text) {
        let scalar = Scalar::of_code(&format!("{}{}", &found[2], found[3].parse::<usize>().ok()? / 8))?;
        layout.push_numbers(&found[1], scalar, 1);
    }
    layout.remove("timestamp_ns");
    let names: &[&str] = match sensor {
        _ if layout.size > 0 => return Some(layout),
        "worn" => {
            layout.push_numbers("worn", Scalar::Unsigned(1), 1);
            return Some(layout);
        }
        _ if sensor.starts_with("gaze") => &["x (px)", "y (px)"],
        "eye_state" => &[
            "pupil_diameter_left_mm",
            "eyeball_center_left_x",
            "eyeball_center_left_y",
            "eyeball_center_left_z",
            "optical_axis_left_x",
            "optical_axis_left_y",
            "optical_axis_left_z",
            "pupil_diameter_right_mm",
            "eyeball_center_right_x",
            "eyeball_center_right_y",
            "eyeball_center_right_z",
            "optical_axis_right_x",
            "optical_axis_right_y",
            "optical_axis_right_z",
        ],
        "imu" | "extimu" if record_bytes == 24 => &["gyro_x", "gyro_y", "gyro_z", "accel_x", "accel_y", "accel_z"],
        _ => return None,
    };
    for name in names {
        layout.push_numbers(name, Scalar::Float(4), 1);
    }
    Some(layout)
}

/// The fields of a protobuf message that have a length or 32 bits, by their numbers.
fn protobuf_fields(message: &[u8]) -> Option<Vec<(u8, &[u8])>> {
    let (bytes, mut fields) = (&mut Bytes(message), Vec::new());
    while let Some(tag) = bytes.u8() {
        match tag & 7 {
            0 => while bytes.u8()? >= 0x80 {},
            2 => fields
                .push((tag >> 3, bytes.u8().filter(|length| *length < 0x80).and_then(|own| bytes.take(own.into()))?)),
            5 => fields.push((tag >> 3, bytes.take(4)?)),
            _ => return None,
        }
    }
    Some(fields)
}

/// A number that is left out of a packet is zero.
fn add_packet(rows: &mut TableBuilder, time: Time, packet: &[u8]) -> Option<()> {
    let (parts, mut values) = (protobuf_fields(packet)?, Vec::new());
    for (number, _, axes) in IMU_PARTS {
        let fields = parts.iter().find(|(own, _)| *own == number).and_then(|(_, part)| protobuf_fields(part));
        let value = |axis: u8| match fields.as_ref()?.iter().find(|(own, _)| *own == axis) {
            Some((_, bytes)) => Scalar::Float(4).read(bytes, false),
            None => Some(0.0),
        };
        values.extend((1..).take(axes.len()).map(|axis| value(axis).unwrap_or(f64::NAN)));
    }
    rows.push_row(time, values.into_iter());
    Some(())
}

fn next_time(times: &mut FileBytes<'_>) -> Result<Option<Time>, ReadError> {
    Ok(times.take(8)?.and_then(|bytes| Bytes(bytes).array()).map(|bytes| Time::from_nanos(i64::from_le_bytes(bytes))))
}

/// Gives the rows, and whether records are left over.
fn read_records(input: &Input<'_>, sensor: &str, times: &mut FileBytes<'_>) -> Result<(TableBuilder, bool), ReadError> {
    let mut records = FileBytes::open(&input.file.path, input.progress)?;
    let layout = layout_of(&input.file.path, sensor, (8 * records.size).checked_div(times.size).unwrap_or(0));
    let mut rows = match &layout {
        Some(layout) => layout.table(),
        None if sensor == "extimu" => TableBuilder::with_channels(
            IMU_PARTS.iter().flat_map(|(_, part, axes)| axes.iter().map(move |axis| format!("{part}_{axis}"))),
        ),
        None => {
            return Err(ReadError::Unread(format!("no {sensor}.dtype says what its records hold; export it as CSV")));
        }
    };
    while records.left() > 0 && times.left() >= 8 {
        let length = match &layout {
            Some(layout) => layout.size,
            None => records.take(2)?.and_then(|bytes| Bytes(bytes).u16()).map_or(usize::MAX, usize::from),
        };
        let Some((record, time)) = records.take(length)?.zip(next_time(times)?) else { return Ok((rows, true)) };
        match &layout {
            Some(layout) => layout.add_row(&mut rows, time, record),
            None => add_packet(&mut rows, time, record)
                .unwrap_or_else(|| rows.reject(rows.times().len() + 1, false, "it is damaged")),
        }
    }
    Ok((rows, records.left() > 0))
}

impl Format for Neon {
    fn name(&self) -> &'static str {
        "Neon"
    }

    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        let has_times = || archive::real_path(&file.path).ok().and_then(|path| times_of(&path)).is_some();
        let is_own = match &*file.extension() {
            "time" | "time_aux" | "time_hw" => sensor_of(&file.path).is_some(),
            "raw" => has_times(),
            "txt" => file.name() == "event.txt" && has_times(),
            "dtype" => true,
            "bin" => file.name() == "calibration.bin" || file.name().contains("_sae_log_"),
            _ => false,
        };
        is_own.then_some(FileKind::Known)
    }

    fn archive_marks(&self) -> &'static [&'static str] {
        &["gaze ps1.time"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let (path, extension) = (&input.file.path, input.file.extension());
        let own = sensor_of(path).zip(times_of(path)).filter(|_| matches!(&*extension, "time" | "raw" | "txt"));
        let Some(((sensor, _), list)) = own else {
            return Err(ReadError::NoData("it describes the other files".to_owned()));
        };
        let mut times = FileBytes::open(&list, input.progress)?;
        let (rows, has_more) = if extension == "raw" {
            read_records(input, &sensor, &mut times)?
        } else {
            let text = if extension == "txt" { Some(crate::text::read_small(path)?) } else { None };
            let (mut rows, mut lines) = (TableBuilder::default(), text.as_deref().map(str::lines));
            while let Some(time) = next_time(&mut times)? {
                match &mut lines {
                    Some(lines) => rows.push_event(time, lines.next().unwrap_or_default().to_owned()),
                    None => rows.push_row(time, std::iter::empty()),
                }
            }
            let has_more = lines.is_some_and(|mut lines| lines.any(|line| !line.is_empty()));
            (rows, has_more)
        };
        if has_more || times.left() > 0 {
            let message = "it has not as many records as times; they are paired from the start";
            sink.findings.push(Finding::new(FindingKind::CountMismatch, message));
        }
        let is_irregular = IRREGULAR.contains(&&*sensor);
        let stream = if is_irregular {
            rows.finish("Neon", Schedule::Irregular)
        } else {
            rows.repaired().finish("Neon", Schedule::Measured)
        };
        // The IMU is stamped as its packets come, up to a period late.
        let stream = stream.map(|own| own.keeping_gaps(|gap| gap.count > 1 || !sensor.ends_with("imu")));
        if let Some(crate::Content::Table(table)) =
            stream.as_ref().map(|own| &own.content).filter(|_| extension == "time")
        {
            sink.table = Some(std::sync::Arc::clone(table));
        }
        sink.clock = stream.as_ref().map_or(Clock::Own, |own| crate::clock_of(own.timing.span().start));
        sink.streams.extend(stream);
        sink.also_read.extend(Some(list).filter(|_| extension != "time"));
        Ok(())
    }

    fn amend(&self, input: &Input<'_>, _: &mut Sink, outcome: Result<(), ReadError>) -> Result<(), ReadError> {
        match outcome {
            Err(ReadError::Empty) if self.claim(input.file).is_some() => {
                Err(ReadError::NoData("nothing was logged in it".to_owned()))
            }
            outcome => outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_model::FindingKind;

    use crate::ImportOptions;

    #[test]
    fn events_without_times_are_reported() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("event.txt");
        std::fs::write(&path, "begin\nlook\nend\n").unwrap();
        std::fs::write(path.with_extension("time"), [1000_i64, 2000].map(i64::to_le_bytes).concat()).unwrap();
        let source = crate::read_back(&path, &ImportOptions::default()).unwrap();
        assert_eq!(source.findings[0].kind, FindingKind::CountMismatch);
    }
}
