//! GoPro's metadata format: nested records of a key, a type, a size and a count, big-endian and padded to four bytes.

use std::collections::BTreeMap;

use hyperframes_model::{Delta, FindingKind, Span, Time};
use hyperframes_store::Column;

use crate::Sink;
use crate::bytes::Bytes;
use crate::table::{Schedule, TableBuilder};

const POSITION: &[&str] =
    &["latitude", "longitude", "altitude (m)", "speed (m/s)", "speed 3d (m/s)", "days", "seconds", "dop", "fix"];
/// The key of each sensor, its stream's name, and its unit or its channels.
const SENSORS: &[(&[u8; 4], &str, &str, &[&str])] = &[
    (b"ACCL", "accelerometer", " (m/s²)", &[]),
    (b"GYRO", "gyroscope", " (rad/s)", &[]),
    (b"MAGN", "magnetometer", " (µT)", &[]),
    (b"GRAV", "gravity", "", &[]),
    // GoPro documents no order. Its users have found the last two swapped.
    (b"CORI", "orientation", "", &["w", "x", "z", "y"]),
    (b"GPS5", "gps", "", POSITION),
    (b"GPS9", "gps9", "", POSITION),
];

struct Record<'a> {
    key: [u8; 4],
    kind: u8,
    sample_bytes: usize,
    data: &'a [u8],
}

/// A record that overruns `data` ends them, and sets `is_damaged`. A nest keeps what is left of it.
fn records<'a>(data: &'a [u8], is_damaged: &mut bool) -> Vec<Record<'a>> {
    let (mut bytes, mut records) = (Bytes(data), Vec::new());
    while let Some((key, [kind, size, high, low])) = bytes.array().filter(|key| *key != [0; 4]).zip(bytes.array()) {
        let length = usize::from(size) * usize::from(u16::from_be_bytes([high, low]));
        let whole =
            bytes.take(length).filter(|_| key.iter().all(|letter| letter.is_ascii_graphic() || *letter == b' '));
        *is_damaged |= whole.is_none();
        records.extend(whole.or((kind == 0).then_some(bytes.0)).map(|data| Record {
            key,
            kind,
            sample_bytes: size.into(),
            data,
        }));
        if whole.is_none() || bytes.take(length.next_multiple_of(4) - length).is_none() {
            break;
        }
    }
    records
}

fn number(kind: u8, bytes: &mut Bytes<'_>) -> Option<f64> {
    Some(match kind {
        b'b' => i8::from_be_bytes(bytes.array()?).into(),
        b'B' => u8::from_be_bytes(bytes.array()?).into(),
        b's' => i16::from_be_bytes(bytes.array()?).into(),
        b'S' => u16::from_be_bytes(bytes.array()?).into(),
        b'l' => i32::from_be_bytes(bytes.array()?).into(),
        b'L' => u32::from_be_bytes(bytes.array()?).into(),
        b'f' => f32::from_be_bytes(bytes.array()?).into(),
        b'd' => f64::from_be_bytes(bytes.array()?),
        b'j' => i64::from_be_bytes(bytes.array()?) as f64,
        b'J' => u64::from_be_bytes(bytes.array()?) as f64,
        _ => return None,
    })
}

/// `kinds` repeat until `data` ends.
fn numbers<'a>(kinds: &'a [u8], data: &'a [u8]) -> impl Iterator<Item = f64> + 'a {
    let mut bytes = Bytes(data);
    kinds.iter().cycle().map_while(move |&kind| number(kind, &mut bytes))
}

/// A sensor's samples in one packet.
struct Payload {
    span: Span,
    count: usize,
    /// The camera's time for the first of them.
    stamp: Option<Delta>,
    /// How many there have been, these included.
    total: Option<f64>,
}

#[derive(Default)]
struct Sensor {
    rows: TableBuilder,
    payloads: Vec<Payload>,
}

/// Their order differs by model. Newer ones give it in `ORIN`, with lower case for reversed, and older in their name.
fn axes(find: &dyn Fn(&[u8; 4]) -> Option<Vec<u8>>) -> Vec<String> {
    let text = |key| find(key).map(|text| String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned());
    let signed = |axis: char| format!("{}{}", if axis.is_lowercase() { "-" } else { "" }, axis.to_ascii_lowercase());
    let in_name = || {
        Some(
            text(b"STNM")?
                .split_once('(')?
                .1
                .trim_end_matches(')')
                .split(',')
                .map(|axis| axis.trim().to_owned())
                .collect(),
        )
    };
    text(b"ORIN").map(|order| order.chars().map(signed).collect()).or_else(in_name).unwrap_or_default()
}

fn take_stream(
    stream: &[Record<'_>],
    span: Span,
    device: usize,
    sensors: &mut BTreeMap<(usize, usize), Sensor>,
) -> Option<()> {
    let known = |record: &Record<'_>| SENSORS.iter().position(|(key, ..)| **key == record.key);
    let which = stream.iter().find_map(known)?;
    let find = |key: &[u8; 4]| stream.iter().find(|record| record.key == *key);
    let values = |key| find(key).map_or(Vec::new(), |record| numbers(&[record.kind], record.data).collect());
    let ((_, _, unit, fixed), scales, axes) =
        (SENSORS[which], values(b"SCAL"), axes(&|key| find(key).map(|record| record.data.to_vec())));
    let name = |axis: usize| match fixed.get(axis) {
        Some(&name) => name.to_owned(),
        None => axes.get(axis).map_or(format!("{}{unit}", axis + 1), |axis| format!("{axis}{unit}")),
    };
    let names: Vec<String> = (0..POSITION.len()).map(name).collect();
    let Sensor { rows, payloads } = sensors.entry((which, device)).or_default();
    let before = rows.times().len();
    for record in stream.iter().filter(|record| known(record) == Some(which) && record.sample_bytes > 0) {
        let kinds = if record.kind == b'?' { find(b"TYPE")?.data } else { std::slice::from_ref(&record.kind) };
        for sample in record.data.chunks_exact(record.sample_bytes) {
            let sample: Vec<f64> = numbers(kinds, sample).collect();
            let has_no_fix =
                fixed == POSITION && sample.get(8).or(values(b"GPSF").first()).is_some_and(|&fix| fix < 2.0);
            rows.begin_row(Time::ZERO, 0);
            for (axis, (name, value)) in names
                .iter()
                .zip(sample)
                .enumerate()
                .filter(|(_, (name, _))| !["days", "seconds"].contains(&name.as_str()))
            {
                let scale = scales.get(axis).or(scales.first()).copied().unwrap_or(1.0);
                rows.set(name, if has_no_fix && axis < 5 { f64::NAN } else { value / scale });
            }
        }
    }
    let count = rows.times().len() - before;
    let stamp = values(b"STMP").first().map(|micros| Delta::from_nanos_f64(1000.0 * micros));
    if count > 0 {
        payloads.push(Payload { span, count, stamp, total: values(b"TSMP").first().copied() });
    }
    Some(())
}

/// Samples have no times of their own. Each packet's are spread over it, unless too many are missing for that.
fn time_samples(sensor: &mut Sensor, zero: Option<Delta>) {
    let Sensor { rows, payloads } = sensor;
    let first = payloads.first().map_or(Time::ZERO, |payload| payload.span.start);
    let is_stamped = |payload: &Payload| {
        payload
            .stamp
            .zip(zero)
            .is_some_and(|(stamp, zero)| (Time::ZERO + stamp - zero - payload.span.start).abs() < Delta::SECOND)
    };
    let uses_stamps = payloads.iter().all(is_stamped);
    let start = |payload: &Payload| {
        payload
            .stamp
            .zip(zero)
            .filter(|_| uses_stamps)
            .map_or(payload.span.start, |(stamp, zero)| (Time::ZERO + stamp - zero).max(first))
    };
    let mut periods: Vec<Delta> =
        payloads.iter().map(|payload| payload.span.length().scaled(1, payload.count)).collect();
    periods.sort_unstable();
    let period = periods.get(periods.len() / 2).copied().unwrap_or_default();
    let mut times = Column::default();
    for (index, payload) in payloads.iter().enumerate() {
        let next = payloads.get(index + 1);
        let room = next.map_or(payload.span.end, start) - start(payload);
        let usual = period.scaled(payload.count, 1);
        let skips = next.and_then(|next| Some(next.total? - payload.total? > next.count as f64 + 0.5)).unwrap_or(false);
        // Healthy packets differ by a few samples. The last may be cut short of its own.
        let is_even = !skips
            && room - usual <= usual.scaled(1, 20) + period * 2
            && (next.is_some() || usual - room <= period * 2);
        let length = if is_even {
            room
        } else if next.is_some() {
            usual.min(room)
        } else {
            usual
        };
        times.extend((0..payload.count).map(|sample| start(payload) + length.scaled(sample, payload.count)));
    }
    rows.set_times(times);
}

/// Adds a stream for each sensor in a track's packets.
pub(crate) fn add(packets: &[(Span, Vec<u8>)], sink: &mut Sink) {
    let mut sensors = BTreeMap::new();
    let mut devices = Vec::new();
    let mut damaged = 0;
    let mut zero = None;
    for (span, data) in packets {
        let mut is_damaged = false;
        for device in records(data, &mut is_damaged).iter().filter(|record| &record.key == b"DEVC") {
            let own = records(device.data, &mut is_damaged);
            let id = own.iter().find(|record| &record.key == b"DVID").map(|record| record.data);
            devices.extend(Some(id).filter(|id| !devices.contains(id) && devices.len() < 8));
            let Some(device) = devices.iter().position(|known| *known == id) else { continue };
            for stream in own.iter().filter(|record| &record.key == b"STRM") {
                let stream = records(stream.data, &mut is_damaged);
                // The shutter's samples are the pictures', so its stamp ties the camera's clock to the video.
                let stamp = stream
                    .iter()
                    .find(|record| &record.key == b"STMP")
                    .and_then(|record| numbers(b"J", record.data).next());
                if stream.iter().any(|record| &record.key == b"SHUT") {
                    zero =
                        zero.or(stamp.map(|micros| Delta::from_nanos_f64(1000.0 * micros) - span.start.since_zero()));
                }
                take_stream(&stream, *span, device, &mut sensors);
            }
        }
        damaged += usize::from(is_damaged);
    }
    for ((which, _), mut sensor) in sensors {
        time_samples(&mut sensor, zero);
        sink.streams
            .extend(sensor.rows.finish("GoPro GPMF", Schedule::Measured).map(|stream| stream.named(SENSORS[which].1)));
    }
    if damaged > 0 {
        sink.note(FindingKind::BadRow, format!("{damaged} of its {} packets of telemetry are damaged", packets.len()));
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    fn record(key: &str, kind: u8, size: u8, data: &[u8]) -> Vec<u8> {
        let count = u16::try_from(data.len() / usize::from(size)).unwrap();
        let mut all = [key.as_bytes(), &[kind, size], &count.to_be_bytes(), data].concat();
        all.resize(all.len().next_multiple_of(4), 0);
        all
    }

    /// A second for each count of samples. The receiver has no fix in the first.
    fn packets(counts: &[usize]) -> Vec<(Span, Vec<u8>)> {
        let packet = |(second, &count): (i64, &usize)| {
            let samples = [100_i16, -50, 0].map(i16::to_be_bytes).concat().repeat(count);
            let gyro = [
                record("ORIN", b'c', 3, b"ZxY"),
                record("SCAL", b's', 2, &[0, 100]),
                record("GYRO", b's', 6, &samples),
            ];
            let [scales, place] =
                [[10, 10, 1, 1, 1], [475, 85, 400, 0, 0]].map(|all| all.map(i32::to_be_bytes).concat());
            let gps = [
                record("GPSF", b'L', 4, &[0, 0, 0, if second == 0 { 0 } else { 3 }]),
                record("SCAL", b'l', 4, &scales),
                record("GPS5", b'l', 20, &place),
            ];
            let streams = [gyro, gps].map(|stream| record("STRM", 0, 4, &stream.concat())).concat();
            let start = Time::ZERO + Delta::seconds(second);
            (Span::new(start, start + Delta::SECOND), record("DEVC", 0, 4, &streams))
        };
        (0..).zip(counts).map(packet).collect()
    }

    fn read(packets: &[(Span, Vec<u8>)]) -> Sink {
        let mut sink = Sink::default();
        add(packets, &mut sink);
        sink
    }

    #[test]
    fn samples_are_scaled_and_only_a_real_loss_is_a_gap() {
        let streams = read(&packets(&[198, 202, 200, 150, 199, 201, 200])).streams;
        assert_eq!(streams[0].timing.gaps().iter().map(|gap| gap.count).collect::<Vec<_>>(), [50]);
        let channels = &streams[0].content.table().unwrap().channels;
        assert_eq!((&channels[1].name[..], channels[1].values.at(0)), ("-x (rad/s)", -0.5));
        let [latitude, _] = streams[1].content.table().unwrap().position().unwrap();
        assert_eq!(format!("{:?}", [0, 1].map(|row| latitude.values.at(row))), "[NaN, 47.5]");
    }

    #[test]
    fn seeded_damage_never_gives_more_samples_than_bytes() {
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut packets = packets(&[5, 5, 5]);
            for (_, data) in &mut packets {
                let at = rng.usize(..data.len());
                data[at] = rng.u8(..);
                data.truncate(rng.usize(..4 * data.len()));
            }
            let bytes: usize = packets.iter().map(|(_, data)| data.len()).sum();
            assert!(
                read(&packets).streams.iter().map(|stream| stream.timing.len()).sum::<usize>() <= bytes,
                "seed {seed}"
            );
        }
    }
}
