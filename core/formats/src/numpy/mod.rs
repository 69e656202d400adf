//! A list of frame times in NumPy's `.npy` format. It is read as the same list in a table would be.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::bytes::{Bytes, Scalar};
use crate::file_bytes::FileBytes;
use crate::table::{self, words};
use crate::{FileKind, Format, Input, InputFile, ReadError, Sink, pattern};

const TIME_WORDS: &[&str] = &["timestamps", "timestamp", "times", "ts", "frametimes", "pts"];

static TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"'descr':\s*'([<>|=])([fiuM]\d)(?:\[(\w+)\])?'"));
/// One row, or one column.
static SHAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"'shape':\s*\((?:1,\s*)?(\d+)L?(?:,\s*1?)?\)"));

pub(crate) struct Numpy;

struct Header {
    scalar: Scalar,
    is_big: bool,
    /// That of NumPy's own type for dates.
    unit: Option<String>,
    length: u64,
}

impl Header {
    fn read(file: &mut FileBytes<'_>) -> Result<Self, ReadError> {
        let head = &mut Bytes(file.peek(1 << 16)?);
        let text = match head.array() {
            Some([0x93, b'N', b'U', b'M', b'P', b'Y', 1, _]) => head.u16().and_then(|length| head.take(length.into())),
            Some([0x93, b'N', b'U', b'M', b'P', b'Y', ..]) => head.counted(),
            _ => None,
        };
        let text = String::from_utf8_lossy(text.ok_or_else(|| ReadError::Unfit("it is not a NumPy file".to_owned()))?);
        let parsed = TYPE.captures(&text).zip(SHAPE.captures(&text)).and_then(|(kind, shape)| {
            Some(Self {
                scalar: Scalar::of_code(&kind[2].replace('M', "i"))?,
                is_big: &kind[1] == ">",
                unit: kind.get(3).map(|unit| unit.as_str().to_owned()),
                length: shape[1].parse().ok()?,
            })
        });
        let rest = head.0.len() as u64;
        file.position = file.size.min(1 << 16) - rest;
        parsed.ok_or_else(|| {
            ReadError::Unread("it is a NumPy array, and no plain list of times; save it as CSV".to_owned())
        })
    }

    fn spell(&self, bytes: &[u8]) -> String {
        match self.scalar {
            Scalar::Float(_) => self.scalar.read(bytes, self.is_big).unwrap_or(f64::NAN).to_string(),
            whole => whole.whole(bytes, self.is_big).unwrap_or_default().to_string(),
        }
    }
}

fn write_list(file: &mut FileBytes<'_>, header: &Header, path: &Path) -> Result<(), ReadError> {
    let size = header.scalar.bytes();
    let first = file.peek(101 * size)?.chunks_exact(size).filter_map(|bytes| header.scalar.read(bytes, header.is_big));
    let first: Vec<f64> = first.collect();
    // No camera has a frame every half millisecond or less, so such steps are seconds.
    let short_steps = first.windows(2).filter(|pair| pair[1] - pair[0] < 0.5).count();
    let is_in_seconds =
        matches!(header.scalar, Scalar::Float(_)) && short_steps * 2 >= first.len() - first.len().min(1);
    let unit = header.unit.as_deref().unwrap_or(if is_in_seconds { "s" } else { "" });
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, "{}", table::with_unit("timestamp", unit))?;
    for _ in 0..header.length {
        let Some(bytes) = file.take(size)? else { break };
        writeln!(out, "{}", header.spell(bytes))?;
    }
    Ok(out.flush()?)
}

impl Format for Numpy {
    fn name(&self) -> &'static str {
        "NumPy"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["npy"]
    }

    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        let names_times = || words(&file.name()).iter().any(|word| TIME_WORDS.contains(&word.as_str()));
        (file.extension() == "npy" && names_times()).then_some(FileKind::Known)
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        const LIST: &str = "timestamps.csv";
        let mut file = FileBytes::open(&input.file.path, input.progress)?;
        let header = Header::read(&mut file)?;
        if header.length == 0 {
            return Err(ReadError::NoData("its list of times is empty".to_owned()));
        }
        if file.left() / (header.scalar.bytes() as u64) < header.length {
            sink.note_cut_off();
        }
        let folder = table::converted(&input.file.path, |folder| write_list(&mut file, &header, &folder.join(LIST)))?;
        table::read_converted(input, &folder.join(LIST), sink)
    }
}
