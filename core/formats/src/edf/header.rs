//! The header of an EDF or BDF file, which is text in fields of fixed widths.

use hyperframes_model::{Delta, Time};

use crate::ReadError;
use crate::bytes::Scalar;
use crate::file_bytes::FileBytes;
use crate::table::with_unit;

/// Of the header's first part, and of each signal's.
const PART_BYTES: usize = 256;

pub(super) struct Signal {
    pub channel: String,
    pub is_annotations: bool,
    /// In a record: how many samples it has, and the byte at which they begin.
    pub samples: usize,
    pub offset: usize,
    pub gain: f64,
    pub zero: f64,
}

pub(super) struct Header {
    pub sample: Scalar,
    pub start: Option<Time>,
    pub is_discontinuous: bool,
    /// `None` if the recorder never came back to write it.
    pub records: Option<u64>,
    pub record_length: Delta,
    pub record_bytes: usize,
    pub signals: Vec<Signal>,
}

/// The standard asks for ASCII, but devices write µ and ° in Latin-1.
fn text(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| char::from(byte)).collect::<String>().trim_matches([' ', '\0']).to_owned()
}

/// From `dd.mm.yy` and `hh.mm.ss`.
fn start_of(bytes: &[u8]) -> Option<Time> {
    let [day, month, year, hour, minute, second] = [0, 3, 6, 8, 11, 14].map(|at| text(&bytes[at..at + 2]));
    let year = year.parse::<u16>().ok().filter(|year| *year < 85)? + 2000;
    crate::as_utc(format!("{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute:0>2}:{second:0>2}").parse().ok()?)
}

impl Header {
    pub fn read(file: &mut FileBytes<'_>) -> Result<Self, ReadError> {
        let unfit = |cause: &str| ReadError::Unfit(cause.to_owned());
        let first = file.take(PART_BYTES)?.ok_or_else(|| unfit("it ends in its header"))?.to_vec();
        let sample = match &first[..8] {
            b"\xffBIOSEMI" => Scalar::Signed(3),
            b"SR_RESEA" => return Err(ReadError::Unread("it is an EyeLink recording; export it as CSV".to_owned())),
            version if text(version) == "0" => Scalar::Signed(2),
            _ => return Err(unfit("it is not an EDF or BDF file")),
        };
        let count: usize = text(&first[252..]).parse().map_err(|_| unfit("its number of signals is no number"))?;
        let rest = file.take(count * PART_BYTES)?.ok_or_else(|| unfit("it ends in its header"))?;
        let (mut signals, mut record_bytes) = (Vec::new(), 0);
        for index in 0..count {
            // All signals' labels come first, then all their units, and so on.
            let field = |before: usize, width: usize| text(&rest[before * count + index * width..][..width]);
            let number = |before| field(before, 8).replace(',', ".").parse::<f64>().ok();
            let (label, samples) = (field(0, 16), field(216, 8).parse::<usize>().ok());
            let is_annotations = label.ends_with("DF Annotations");
            let scale = || {
                let [low, high, least, most] = [104, 112, 120, 128].map(number);
                let gain = Some((high? - low?) / (most? - least?)).filter(|gain| gain.is_normal());
                Some(gain.map_or((1.0, 0.0), |gain| (gain, low.unwrap_or(0.0) - gain * least.unwrap_or(0.0))))
            };
            let Some((samples, (gain, zero))) = samples.zip(if is_annotations { Some((1.0, 0.0)) } else { scale() })
            else {
                return Err(unfit(&format!("the header of its signal \"{label}\" is damaged")));
            };
            let channel = with_unit(&label, &field(96, 8));
            signals.push(Signal { channel, is_annotations, samples, offset: record_bytes, gain, zero });
            record_bytes += samples * sample.bytes();
        }
        let length = Delta::from_decimal(text(&first[244..252]).replace(',', ".").as_bytes(), Delta::SECOND);
        let has_samples = signals.iter().any(|signal| !signal.is_annotations && signal.samples > 0);
        let length = length.filter(|&length| record_bytes > 0 && (length > Delta::ZERO || !has_samples));
        Ok(Self {
            sample,
            start: start_of(&first[168..184]),
            is_discontinuous: first[193..].starts_with(b"DF+D"),
            records: text(&first[236..244]).parse().ok(),
            record_length: length.ok_or_else(|| unfit("its records have no length"))?,
            record_bytes,
            signals,
        })
    }
}
