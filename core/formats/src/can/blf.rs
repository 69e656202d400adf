//! Vector's BLF: objects in packed containers, of which one may go on in the next.

use std::io::Read;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time};

use super::{Databases, Frame, Traffic};
use crate::bytes::Bytes;
use crate::file_bytes::FileBytes;
use crate::{Format, Input, ReadError, Sink};

const MARK: &[u8] = b"LOBJ";
const HEAD_BYTES: usize = 16;
/// The containers that Vector's tools write have 128 kB.
const MAX_OBJECT_BYTES: usize = 64 << 20;
const CONTAINER: u32 = 10;

pub(crate) struct Blf;

/// The sizes of an object's header and of all of it, and its type.
fn head_of(object: &[u8]) -> Option<(usize, usize, u32)> {
    let bytes = &mut Bytes(object.strip_prefix(MARK)?);
    let (header, _, size) = (usize::from(bytes.u16()?), bytes.u16()?, bytes.u32()? as usize);
    Some((header, size, bytes.u32()?)).filter(|_| (HEAD_BYTES..=size).contains(&header) && size <= MAX_OBJECT_BYTES)
}

/// A `SYSTEMTIME` of Windows.
fn start_of(bytes: &mut Bytes<'_>) -> Option<Time> {
    let [year, month, _, day, hour, minute, second, millis] = [(); 8].map(|()| bytes.u16().unwrap_or(0));
    crate::as_utc(format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{millis:03}").parse().ok()?)
}

/// Appends what a container holds, and says whether that is all of it.
fn unpack(body: &[u8], objects: &mut Vec<u8>) -> bool {
    let Some((head, data)) = body.split_at_checked(16) else { return false };
    match head[0] {
        0 => (&mut { data }).read_to_end(objects).is_ok(),
        2 => flate2::read::ZlibDecoder::new(data).take(MAX_OBJECT_BYTES as u64).read_to_end(objects).is_ok(),
        _ => false,
    }
}

struct Scan<'a> {
    traffic: Traffic<'a>,
    start: Time,
    overruns: Vec<Span>,
    damaged_places: usize,
}

impl Scan<'_> {
    fn take(&mut self, kind: u32, header: &[u8], body: &[u8]) -> Option<()> {
        const TENS_OF_MICROS: u32 = 1;
        let (head, bytes) = (&mut Bytes(header), &mut Bytes(body));
        let (unit, _, ticks) = (head.u32()?, head.u32()?, head.u64()?.try_into().ok()?);
        let time = self.start + Delta::nanos(ticks) * if unit == TENS_OF_MICROS { 10_000 } else { 1 };
        let (bus, id, is_remote, data) = match kind {
            1 | 86 | 100 => {
                let (bus, flags, code, id) = (bytes.u16()?, bytes.u8()?, bytes.u8()?, bytes.u32()?);
                let count = if kind == 100 { bytes.take(12)?[6] } else { code.min(8) };
                (bus, id, flags & 0x80 != 0, bytes.take(count.into())?)
            }
            101 => {
                let ([bus, _, count, _], id, _, flags) = (bytes.array()?, bytes.u32()?, bytes.u32()?, bytes.u32()?);
                bytes.take(24)?;
                (bus.into(), id, flags & 0x10 != 0, &bytes.0[..bytes.0.len().min(count.into())])
            }
            other => {
                match other {
                    2 | 73 | 104 => self.traffic.take_error(time, &bytes.u8()?.to_string()),
                    // The driver's overrun, and the start of lost data.
                    91 | 125 => self.overruns.push(Span::instant(time)),
                    11 | 57 | 29 | 41 | 50 | 66 | 71 | 120 | 121 => self.traffic.foreign += 1,
                    _ => {}
                }
                return Some(());
            }
        };
        self.traffic.take(Frame { time, bus: &bus.to_string(), id, data: Some(data).filter(|_| !is_remote) });
        Some(())
    }

    /// Takes the whole objects from the front, and leaves the rest.
    fn take_objects(&mut self, objects: &mut Vec<u8>) {
        let mut rest = &objects[..];
        while let Some(start) = memchr::memmem::find(rest, MARK) {
            // Up to three bytes pad an object.
            self.damaged_places += usize::from(start > 7);
            rest = &rest[start..];
            match head_of(rest) {
                Some((header, size, kind)) if size <= rest.len() => {
                    let taken = self.take(kind, &rest[HEAD_BYTES..header], &rest[header..size]);
                    self.damaged_places += usize::from(taken.is_none());
                    rest = &rest[size..];
                }
                None if rest.len() >= HEAD_BYTES => rest = &rest[1..],
                _ => break,
            }
        }
        let kept = if rest.starts_with(MARK) { rest.len() } else { rest.len().min(12) };
        objects.drain(..objects.len() - kept);
    }
}

impl Format for Blf {
    fn name(&self) -> &'static str {
        "BLF"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["blf"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let mut file = FileBytes::open(&input.file.path, input.progress)?;
        let header = file.take(72)?.filter(|header| header.starts_with(b"LOGG"));
        let header = header.ok_or_else(|| ReadError::Unfit("it is not a BLF file".to_owned()))?;
        let declared_size = Bytes(&header[16..]).u64().unwrap_or(0);
        let start = start_of(&mut Bytes(&header[40..])).filter(|&start| crate::is_wall_time(start));
        sink.clock = if start.is_some() { Clock::LocalDate } else { Clock::Own };
        let databases = Databases::beside(input, sink);
        let traffic = Traffic::new(&databases);
        let mut scan = Scan { traffic, start: start.unwrap_or_default(), overruns: Vec::new(), damaged_places: 0 };
        let (mut objects, mut is_cut, mut expected) = (Vec::new(), file.size < declared_size, None);
        while file.find(MARK)? {
            scan.damaged_places += usize::from(expected.is_some_and(|expected| file.position > expected + 7));
            let Some((_, size, kind)) = head_of(file.peek(HEAD_BYTES)?) else {
                file.skip(1);
                continue;
            };
            let object = file.peek(size)?;
            let is_whole = object.len() == size;
            if kind == CONTAINER {
                // Nothing tells which bytes of a damaged container are still right.
                if !unpack(&object[HEAD_BYTES..], &mut objects) && is_whole {
                    objects.clear();
                    scan.damaged_places += 1;
                }
            } else {
                objects.extend_from_slice(object);
            }
            scan.take_objects(&mut objects);
            file.skip(size);
            is_cut |= !is_whole;
            expected = Some(file.position);
        }
        // Zeros may stand where the rest was never written.
        is_cut |= expected.is_some_and(|expected| file.size > expected + 7) || objects.starts_with(MARK);
        scan.traffic.finish(None, sink);
        sink.note_damage(scan.damaged_places);
        if is_cut {
            sink.note_cut_off();
        }
        if !scan.overruns.is_empty() {
            let count = scan.overruns.len();
            let times = if count == 1 { "once".to_owned() } else { format!("{count} times in all") };
            let finding = Finding::new(FindingKind::Gap, format!("the logger marks lost data, {times}"));
            sink.findings.push(finding.at_each(scan.overruns).counting(count));
        }
        Ok(())
    }
}
