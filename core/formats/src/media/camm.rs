//! Google's Camera Motion Metadata, a track in which panoramic cameras log their sensors.

use std::collections::BTreeMap;

use hyperframes_model::Span;

use crate::Sink;
use crate::bytes::{Bytes, Scalar};
use crate::layout::Layout;
use crate::table::Schedule;

/// By the type of a packet: its stream, and the types and names of its fields.
const PACKETS: [(&str, &str); 8] = [
    ("orientation", "f4 x (rad), f4 y (rad), f4 z (rad)"),
    ("exposure", "i4 exposure (ns), i4 rolling shutter skew (ns)"),
    ("gyro", "f4 x (rad/s), f4 y (rad/s), f4 z (rad/s)"),
    ("accel", "f4 x (m/s²), f4 y (m/s²), f4 z (m/s²)"),
    ("position", "f4 x, f4 y, f4 z"),
    ("location", "f8 latitude (deg), f8 longitude (deg), f8 altitude (m)"),
    (
        "gps",
        "f8 gps time (s), i4 fix, f8 latitude (deg), f8 longitude (deg), f4 altitude (m), f4 horizontal accuracy (m), \
         f4 vertical accuracy (m), f4 east (m/s), f4 north (m/s), f4 up (m/s), f4 speed accuracy (m/s)",
    ),
    ("magnetometer", "f4 x (µT), f4 y (µT), f4 z (µT)"),
];

fn layout_of(fields: &str) -> Layout {
    let mut layout = Layout::default();
    let parts = fields.split(", ").filter_map(|field| field.split_once(' '));
    for (scalar, name) in parts.filter_map(|(code, name)| Some((Scalar::of_code(code)?, name))) {
        layout.push_numbers(name, scalar, 1);
    }
    layout
}

pub(super) fn add(packets: &[(Span, Vec<u8>)], sink: &mut Sink) {
    let layouts = PACKETS.map(|(_, fields)| layout_of(fields));
    let (mut sensors, mut damaged) = (BTreeMap::new(), 0);
    for (span, data) in packets {
        // Some cameras put the readings of one moment into one sample.
        let bytes = &mut Bytes(data);
        while let Some((_, kind)) = bytes.u16().zip(bytes.u16().map(usize::from)) {
            let Some((layout, record)) = layouts.get(kind).and_then(|own| Some((own, bytes.take(own.size)?))) else {
                damaged += 1;
                break;
            };
            layout.add_row(sensors.entry(kind).or_insert_with(|| layout.table()), span.start, record);
        }
    }
    for (kind, rows) in sensors {
        sink.streams.extend(rows.finish("CAMM", Schedule::Measured).map(|stream| stream.named(PACKETS[kind].0)));
    }
    sink.note_damage(damaged);
}
