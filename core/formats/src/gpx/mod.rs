//! GPX 1.0 and 1.1: track points with their extensions, and the waypoints marked on the way.

use std::io::{BufReader, Read};

use hyperframes_model::place::Clock;
use hyperframes_model::{FindingKind, Time};
use hyperframes_store::Column;
use quick_xml::events::{BytesStart, Event};

use crate::table::{Schedule, TableBuilder};
use crate::{Format, Input, ReadError, Sink};

const MAX_DEPTH: usize = 64;
/// Of one tag or text.
const MAX_BYTES: u64 = 16 << 20;

pub(crate) struct Gpx;

impl Format for Gpx {
    fn name(&self) -> &'static str {
        "GPX"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["gpx"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, sink)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    #[default]
    Track,
    /// A turn of a planned route. Its time is when it was planned.
    Route,
    Waypoint,
}

#[derive(Default)]
struct Point {
    role: Role,
    has_no_fix: bool,
    line: usize,
    time: String,
    name: String,
    values: Vec<(String, f64)>,
}

impl Point {
    fn begin(tag: &BytesStart<'_>, line: usize) -> Option<Self> {
        let role = match tag.local_name().as_ref() {
            b"trkpt" => Role::Track,
            b"rtept" => Role::Route,
            b"wpt" => Role::Waypoint,
            _ => return None,
        };
        let angle = |name| {
            Some(String::from_utf8_lossy(&tag.try_get_attribute(name).ok()??.value).trim().parse().unwrap_or(f64::NAN))
        };
        let values = [("latitude", "lat"), ("longitude", "lon")]
            .map(|(name, own)| (name.to_owned(), angle(own).unwrap_or(f64::NAN)));
        Some(Self { role, line, values: values.to_vec(), ..Self::default() })
    }

    fn add_to(&self, track: &mut TableBuilder, time: Time) {
        track.begin_row(time, self.line);
        for (name, value) in &self.values {
            let is_void = self.has_no_fix && matches!(&**name, "latitude" | "longitude" | "elevation");
            track.set(name, if is_void { f64::NAN } else { *value });
        }
    }

    fn take(&mut self, element: &[u8], text: &str) {
        match (element, text.parse()) {
            (b"time", _) => text.clone_into(&mut self.time),
            (b"name", _) => text.clone_into(&mut self.name),
            (b"fix", _) => self.has_no_fix = text == "none",
            (b"ele", Ok(value)) => self.values.push(("elevation".to_owned(), value)),
            (_, Ok(value)) => self.values.push((String::from_utf8_lossy(element).into_owned(), value)),
            _ => {}
        }
    }

    /// GPX times are in UTC, whether they say so or not.
    fn time(&self) -> Option<Time> {
        self.time.parse().ok().and_then(crate::instant).or_else(|| crate::as_utc(self.time.parse().ok()?))
    }
}

/// Loggers also write by distance or on turns. Only one that keeps to an interval can be said to miss a point.
fn is_steady(times: &Column<Time>) -> bool {
    let mut steps: Vec<_> = times.iter().zip(times.iter().skip(1)).map(|(earlier, later)| later - earlier).collect();
    // Points share a stamp where a logger is quicker than its clock, or writes one twice.
    steps.retain(|&step| step != hyperframes_model::Delta::ZERO);
    steps.sort_unstable();
    steps
        .get(steps.len() / 50)
        .zip(steps.get(steps.len() * 49 / 50))
        .is_some_and(|(&short, &long)| long - short <= short.scaled(1, 4))
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let size = input.file.path.metadata()?.len() as f64;
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(crate::text::open(&input.file.path)?.take(MAX_BYTES)));
    let mut track = TableBuilder::default();
    let mut marks = Vec::new();
    let mut untimed = 0;
    let (mut route_points, mut invalid) = (0, 0);
    let (mut buffer, mut text, mut point) = (Vec::new(), String::new(), None::<Point>);
    let (mut depth, mut line, mut is_gpx) = (0_usize, 1, false);
    let fault = loop {
        buffer.clear();
        xml.get_mut().get_mut().set_limit(MAX_BYTES);
        let ended = match xml.read_event_into(&mut buffer) {
            Ok(Event::Start(_)) if depth >= MAX_DEPTH => {
                break Some(format!("its elements are more than {MAX_DEPTH} deep"));
            }
            Ok(Event::Start(tag)) => {
                depth += 1;
                is_gpx |= tag.local_name().as_ref() == b"gpx";
                point = Point::begin(&tag, line).or(point);
                text.clear();
                None
            }
            Ok(Event::Empty(tag)) => Point::begin(&tag, line),
            Ok(Event::Text(part)) => {
                text += &String::from_utf8_lossy(&part);
                None
            }
            Ok(Event::CData(part)) => {
                text += &String::from_utf8_lossy(&part);
                None
            }
            Ok(Event::GeneralRef(name)) => {
                text +=
                    &quick_xml::escape::unescape(&format!("&{};", String::from_utf8_lossy(&name))).unwrap_or_default();
                None
            }
            Ok(Event::End(tag)) => {
                depth = depth.saturating_sub(1);
                if let Some(point) = &mut point {
                    point.take(tag.local_name().as_ref(), text.trim());
                }
                text.clear();
                point.take_if(|_| matches!(tag.local_name().as_ref(), b"trkpt" | b"rtept" | b"wpt"))
            }
            Ok(Event::Eof) => break (depth > 0).then(|| "it stops before its closing tags".to_owned()),
            Ok(_) => None,
            Err(error) => break Some(error.to_string()),
        };
        line += memchr::memchr_iter(b'\n', &buffer).count();
        match ended.map(|point| (point.time(), point)) {
            Some((_, point)) if point.role == Role::Route => route_points += 1,
            Some((Some(time), point)) if point.role == Role::Track => {
                point.add_to(&mut track, time);
                invalid += usize::from(point.has_no_fix);
                if track.times().len().is_multiple_of(4096) && !(input.progress)(xml.buffer_position() as f64 / size) {
                    return Err(crate::Cancelled.into());
                }
            }
            Some((Some(time), point)) => marks.push((time, point.name)),
            Some((None, point)) if point.role == Role::Track && !point.time.is_empty() => {
                track.reject(point.line, false, "its time cannot be read")
            }
            Some((None, point)) => untimed += usize::from(point.role == Role::Track),
            None => {}
        }
    };
    let schedule = if is_steady(track.times()) { Schedule::Measured } else { Schedule::Irregular };
    let Some(track) = track.repaired().finish("GPX", schedule) else {
        return Err(match fault {
            Some(cause) if is_gpx => ReadError::Unfit(format!("line {line}: {cause}")),
            _ if untimed > 0 => {
                ReadError::Unread(format!("its {untimed} track points have no times; export it with them"))
            }
            _ if is_gpx => ReadError::NoData("it has no track points with times".to_owned()),
            _ => ReadError::Unfit("it is not GPX".to_owned()),
        });
    };
    // Receivers export every waypoint that they ever stored.
    let mut waypoints = TableBuilder::default();
    for (time, name) in marks.into_iter().filter(|(time, _)| track.timing.span().contains(*time)) {
        waypoints.begin_row(time, 0);
        waypoints.label(name);
    }
    let waypoints = waypoints.finish("GPX", Schedule::Irregular).map(|stream| stream.named("waypoints"));
    sink.clock = Clock::Utc;
    sink.streams.push(track);
    sink.streams.extend(waypoints);
    if let Some(cause) = fault {
        sink.note(FindingKind::Truncated, format!("it is cut off or damaged in line {line}: {cause}"));
    }
    sink.findings.extend(crate::sink::invalid_fixes(invalid));
    if route_points > 0 {
        sink.note(FindingKind::Skipped, format!("not shown: the {route_points} points of its planned routes"));
    }
    if untimed > 0 {
        sink.note(FindingKind::BadRow, format!("{untimed} of its points have no time, and are left out"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing;

    #[test]
    fn repeated_stamps_do_not_hide_a_gap() {
        let point = |second: u32| {
            let time = format!("2025-01-01T00:{:02}:{:02}Z", second / 60, second % 60);
            format!(r#"<trkpt lat="48.{second:03}" lon="8"><time>{time}</time></trkpt>"#)
        };
        let seconds = (0..300).filter(|second| !(100..130).contains(second));
        let points: String = seconds
            .map(|second| {
                point(second).repeat(1 + usize::from([5, 31, 47, 88, 140, 163, 201, 209, 260, 288].contains(&second)))
            })
            .collect();
        let source = testing::read("ride.gpx", format!("<gpx><trk>{points}</trk></gpx>")).unwrap();
        assert_eq!(source.streams[0].timing.gaps().iter().map(|gap| gap.count).collect::<Vec<_>>(), [30]);
    }

    #[test]
    fn a_track_that_is_cut_off_keeps_its_whole_points() {
        let point =
            |second| format!(r#"<trkpt lat="4{second}" lon="8"><time>2025-01-01T00:00:0{second}Z</time></trkpt>"#);
        let source = testing::read("ride.gpx", format!("<gpx><trk>{}{}<trkpt lat=", point(1), point(3))).unwrap();
        assert_eq!(testing::channel(&source.streams[0], "latitude"), [41.0, 43.0]);
        assert_eq!(testing::millis(&source.streams[0]), [0, 2000]);
        assert_eq!(source.findings[0].kind, hyperframes_model::FindingKind::Truncated);
    }
}
