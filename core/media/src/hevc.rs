//! The units in H.265 packets (ITU-T H.265 section 7.4.2, and ISO/IEC 14496-15 for `hvcC`).

use crate::h264::{Framing, append, take_counted};

const BROKEN_LINK: u8 = 18;
const CLEAN_RANDOM_ACCESS: u8 = 21;
/// Lower types are slices.
const VIDEO_PARAMETERS: u8 = 32;
const SEQUENCE_PARAMETERS: u8 = 33;
const DELIMITER: u8 = 35;

fn kind(unit: &[u8]) -> u8 {
    unit.first().map_or(DELIMITER, |header| header >> 1 & 0x3f)
}

/// The units in a track's extradata, with start codes.
pub(crate) fn headers(extradata: &[u8]) -> Vec<u8> {
    let mut units = Vec::new();
    if Framing::of_hevc(extradata) == Framing::StartCodes {
        units = Framing::StartCodes.units(extradata);
    } else {
        let mut rest = extradata.get(23..).unwrap_or_default();
        while let Some(&[_, high, low]) = rest.split_off(..3) {
            units.extend((0..u16::from_be_bytes([high, low])).map_while(|_| take_counted(&mut rest, 2)));
        }
    }
    let mut headers = Vec::new();
    append(&mut headers, units.into_iter().filter(|unit| kind(unit) != DELIMITER));
    headers
}

/// The packet with start codes, after `headers` unless it has its own. `is_entry` says that it follows pictures of
/// another stream, without its leading pictures; an open group's keyframe must then declare that break.
pub(crate) fn joined(framing: Framing, headers: &[u8], packet: &[u8], is_entry: bool) -> Vec<u8> {
    let units = framing.units(packet);
    let has_own = units.iter().any(|unit| kind(unit) == SEQUENCE_PARAMETERS);
    let mut joined = if has_own { Vec::new() } else { headers.to_vec() };
    for unit in units.into_iter().filter(|unit| kind(unit) != DELIMITER) {
        append(&mut joined, [unit]);
        if is_entry && kind(unit) == CLEAN_RANDOM_ACCESS {
            let header = joined.len() - unit.len();
            joined[header] = unit[0] & 0x81 | BROKEN_LINK << 1;
        }
    }
    joined
}

/// A packet's slices, without the byte that gives their type.
pub(crate) fn slices(framing: Framing, packet: &[u8]) -> Vec<&[u8]> {
    framing.units(packet).into_iter().filter(|unit| kind(unit) < VIDEO_PARAMETERS).map(|unit| &unit[1..]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_group_behind_other_pictures_declares_the_break() {
        let record = [&[1; 21][..], &[3, 1], &[0xa1, 0, 1, 0, 3, 0x42, 1, 9]].concat();
        let framing = Framing::of_hevc(&record);
        let sets = headers(&record);
        assert_eq!(sets, [0, 0, 0, 1, 0x42, 1, 9]);
        let packet = [0, 0, 0, 3, 0x46, 1, 0x10, 0, 0, 0, 3, 0x2a, 1, 7];
        assert_eq!(joined(framing, &sets, &packet, true), [&sets[..], &[0, 0, 0, 1, 0x24, 1, 7]].concat());
        assert_eq!(joined(framing, &[], &packet, false), [0, 0, 0, 1, 0x2a, 1, 7]);
        assert!((0..record.len()).all(|length| headers(&record[..length]).len() < sets.len()));
    }
}
