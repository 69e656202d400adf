//! The units in H.264 packets (ISO/IEC 14496-10 annex B, and 14496-15 for `avcC`).

const IDR_SLICE: u8 = 5;
const SUPPLEMENT: u8 = 6;
const SEQUENCE_PARAMETERS: u8 = 7;
const PICTURE_PARAMETERS: u8 = 8;
const DELIMITER: u8 = 9;

/// How a track's packets part their units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    StartCodes,
    /// Each unit follows its length, of that many bytes.
    Lengths(usize),
}

fn kind(unit: &[u8]) -> u8 {
    unit.first().map_or(0, |header| header & 0x1f)
}

pub(crate) fn take_counted<'a>(data: &mut &'a [u8], length_bytes: usize) -> Option<&'a [u8]> {
    let length = data.split_off(..length_bytes)?.iter().fold(0, |length, &byte| length << 8 | usize::from(byte));
    data.split_off(..length)
}

impl Framing {
    pub fn of(extradata: &[u8]) -> Self {
        match extradata {
            [1, _, _, _, sizes, ..] => Self::Lengths(usize::from(sizes & 3) + 1),
            _ => Self::StartCodes,
        }
    }

    /// The same for H.265, whose `hvcC` record has the size of the lengths further on.
    pub fn of_hevc(extradata: &[u8]) -> Self {
        match extradata.get(21) {
            Some(sizes) if !matches!(extradata, [0, 0, 0 | 1, ..]) => Self::Lengths(usize::from(sizes & 3) + 1),
            _ => Self::StartCodes,
        }
    }

    pub fn units(self, mut data: &[u8]) -> Vec<&[u8]> {
        if let Self::Lengths(bytes) = self {
            return std::iter::from_fn(|| take_counted(&mut data, bytes)).collect();
        }
        let codes: Vec<usize> = memchr::memmem::find_iter(data, &[0, 0, 1]).chain([data.len()]).collect();
        let units = codes.windows(2).map(|pair| &data[pair[0] + 3..pair[1]]);
        // No unit ends in a zero: those belong to the next start code.
        units.map(|unit| &unit[..unit.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]).collect()
    }

    pub fn slices(self, packet: &[u8]) -> Vec<&[u8]> {
        self.units(packet).into_iter().filter(|unit| (1..=IDR_SLICE).contains(&kind(unit))).collect()
    }

    /// Whether nothing after this packet refers to anything before it.
    pub fn is_idr(self, packet: &[u8]) -> bool {
        self.units(packet).into_iter().any(|unit| kind(unit) == IDR_SLICE)
    }

    /// The same for a packet of `size` bytes, of which `read` gives those from an offset. Few are read.
    pub fn begins_with_idr(self, size: usize, read: impl Fn(usize, &mut [u8]) -> Option<()>) -> bool {
        let (Self::Lengths(bytes), mut offset, mut head) = (self, 0, [0; 5]) else { return false };
        while offset + bytes < size && read(offset, &mut head[..=bytes]).is_some() {
            match kind(&head[bytes..]) {
                SUPPLEMENT.. => {
                    offset += bytes + head[..bytes].iter().fold(0, |length, &byte| length << 8 | usize::from(byte))
                }
                other => return other == IDR_SLICE,
            }
        }
        false
    }

    /// `packet`, with the note in which x264 named its version in the track's `first` packet. Some old versions'
    /// pictures decode only if that is known.
    pub fn with_version(self, first: &[u8], packet: &[u8]) -> Option<Vec<u8>> {
        let is_note = |unit: &&[u8]| kind(unit) == SUPPLEMENT && memchr::memmem::find(unit, b"x264 - core").is_some();
        let (note, mut units) = (self.units(first).into_iter().find(is_note)?, self.units(packet));
        let ahead = units.iter().take_while(|unit| kind(unit) >= SUPPLEMENT).count();
        units.insert(ahead, note);
        let framed = |unit: &[u8]| match self {
            Self::StartCodes => [&[0, 0, 0, 1], unit].concat(),
            Self::Lengths(bytes) => [&(unit.len() as u64).to_be_bytes()[8 - bytes..], unit].concat(),
        };
        Some(units.into_iter().flat_map(framed).collect())
    }

    /// The packet with start codes, after `headers`. A delimiter would have to come first, so it is left out.
    pub fn joined(self, headers: &[u8], packet: &[u8]) -> Vec<u8> {
        let mut joined = headers.to_vec();
        append(&mut joined, self.units(packet).into_iter().filter(|unit| !unit.is_empty() && kind(unit) != DELIMITER));
        joined
    }
}

pub(crate) fn append<'a>(data: &mut Vec<u8>, units: impl IntoIterator<Item = &'a [u8]>) {
    for unit in units {
        data.extend([0, 0, 0, 1]);
        data.extend(unit);
    }
}

/// Whether a packet names a version of x264 whose faults FFmpeg's decoder makes up for.
pub(crate) fn names_old_x264(packet: &[u8]) -> bool {
    const NOTE: &[u8] = b"x264 - core ";
    const FIRST_FAULTLESS_BUILD: u32 = 151;
    let Some(start) = memchr::memmem::find(packet, NOTE) else { return false };
    let digits = packet[start + NOTE.len()..].iter().take(4).map_while(|&byte| char::from(byte).to_digit(10));
    digits.fold(0, |build, digit| 10 * build + digit) < FIRST_FAULTLESS_BUILD
}

/// Whether the sequence parameters in a track's extradata allow lossless coding, which FFmpeg does not tell.
pub(crate) fn is_lossless(extradata: &[u8]) -> bool {
    /// High 4:4:4 Predictive and CAVLC 4:4:4 Intra.
    const PROFILES: [u8; 2] = [244, 44];
    let bypasses_transform = |unit: &[u8]| {
        let mut bits =
            unit.get(4..)?.iter().flat_map(|byte| (0..8).rev().map(move |place| u32::from(byte >> place & 1)));
        let exp_golomb = |bits: &mut dyn Iterator<Item = u32>| {
            let zeros = bits.take(16).take_while(|&bit| bit == 0).count();
            bits.take(zeros).fold(1, |number, bit| number << 1 | bit) - 1
        };
        // The flag follows the set's id, the chroma format with a flag for 4:4:4, and two bit depths.
        exp_golomb(&mut bits);
        if exp_golomb(&mut bits) == 3 {
            bits.next();
        }
        exp_golomb(&mut bits);
        exp_golomb(&mut bits);
        Some(PROFILES.contains(&unit[1]) && bits.next()? == 1)
    };
    let headers = headers(extradata);
    let mut units = Framing::StartCodes.units(&headers).into_iter();
    units.any(|unit| kind(unit) == SEQUENCE_PARAMETERS && bypasses_transform(unit) == Some(true))
}

/// The parameter sets in a track's extradata, with start codes.
pub(crate) fn headers(extradata: &[u8]) -> Vec<u8> {
    let mut units = Vec::new();
    if Framing::of(extradata) == Framing::StartCodes {
        units = Framing::StartCodes.units(extradata);
    } else {
        let mut rest = &extradata[5..];
        for count_mask in [0x1f, 0xff] {
            let count = rest.split_off_first().map_or(0, |count| count & count_mask);
            units.extend((0..count).map_while(|_| take_counted(&mut rest, 2)));
        }
    }
    let mut headers = Vec::new();
    append(
        &mut headers,
        units.into_iter().filter(|unit| matches!(kind(unit), SEQUENCE_PARAMETERS | PICTURE_PARAMETERS)),
    );
    headers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_framings_give_the_same_units_and_a_short_packet_no_panic() {
        let record = [1, 100, 0, 31, 0xfd, 0xe1, 0, 2, 0x67, 1, 1, 0, 2, 0x68, 2];
        let sets = [0, 0, 0, 1, 0x67, 1, 0, 0, 0, 1, 0x68, 2];
        assert_eq!((headers(&record), headers(&sets)), (sets.to_vec(), sets.to_vec()));
        let (counted, coded) = ([0, 2, 9, 0x10, 0, 2, 0x65, 7], [0, 0, 1, 9, 0x10, 0, 0, 0, 1, 0x65, 7]);
        for (framing, packet) in [(Framing::of(&record), &counted[..]), (Framing::of(&sets), &coded[..])] {
            assert_eq!(framing.joined(&[], packet), [0, 0, 0, 1, 0x65, 7]);
            assert!(framing.is_idr(packet));
            assert!(!framing.is_idr(&packet[..packet.len() - 2]));
        }
        let note = [&[0, 13, 6, 5][..], b"x264 - core"].concat();
        let noted = Framing::of(&record).with_version(&note, &counted);
        assert_eq!(noted, Some([&counted[..4], &note, &counted[4..]].concat()));
        assert!((0..record.len()).all(|length| headers(&record[..length]).len() < sets.len()));
    }
}
