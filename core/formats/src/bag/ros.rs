//! ROS message definitions, and messages by them: in ROS 1's packing, or in ROS 2's CDR of version 1 or 2.

use std::borrow::Cow;

use super::arrays::Array;
use super::value::{LONGEST_LIST, MAX_DEPTH, Value};
use crate::bytes::{Bytes, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// Of so many bytes.
    Signed(usize),
    Unsigned(usize),
    Float(usize),
    Text,
    WideText,
    /// ROS 1's `time` and `duration`.
    Time,
    Message(usize),
}

#[derive(Clone, Copy, Debug)]
enum Count {
    One,
    Fixed(usize),
    Counted,
}

#[derive(Debug)]
struct Field {
    name: String,
    kind: Kind,
    count: Count,
}

/// The fields of each type that a message uses. The first type is the message's own.
#[derive(Debug)]
pub(super) struct Types {
    messages: Vec<Vec<Field>>,
    is_cdr: bool,
}

fn primitive(name: &str, is_cdr: bool) -> Option<Kind> {
    let bytes = |prefix| {
        name.strip_prefix(prefix)
            .and_then(|bits: &str| bits.parse::<usize>().ok())
            .filter(|bits| [8, 16, 32, 64].contains(bits))
            .map(|bits| bits / 8)
    };
    match name {
        "byte" if !is_cdr => Some(Kind::Signed(1)),
        "bool" | "byte" | "char" => Some(Kind::Unsigned(1)),
        "string" => Some(Kind::Text),
        "wstring" => Some(Kind::WideText),
        "time" | "duration" | "builtin_interfaces/Time" | "builtin_interfaces/Duration" => Some(Kind::Time),
        _ => bytes("int")
            .map(Kind::Signed)
            .or(bytes("uint").map(Kind::Unsigned))
            .or(bytes("float").filter(|&bytes| bytes >= 4).map(Kind::Float)),
    }
}

impl Types {
    /// `text` is the definition of `name`, and after lines of `=` those that it uses, each under `MSG: package/Name`.
    pub fn parse(name: &str, text: &str, is_cdr: bool) -> Result<Self, String> {
        let plain = |name: &str| name.trim().replace("/msg/", "/");
        let mut sections = vec![(plain(name), Vec::new())];
        for line in text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()) {
            if let Some(name) = line.strip_prefix("MSG:") {
                sections.push((plain(name), Vec::new()));
            } else if let (Some((kind, rest)), Some((_, lines))) =
                (line.split_once(char::is_whitespace), sections.last_mut())
            {
                let (name, after) =
                    rest.trim().split_at(rest.trim().find([' ', '\t', '=']).unwrap_or(rest.trim().len()));
                // Constants take no room in a message.
                if !after.trim_start().starts_with('=') {
                    lines.push((kind, name));
                }
            }
        }
        let numbers: std::collections::HashMap<&str, usize> =
            sections.iter().enumerate().map(|(number, (name, _))| (name.as_str(), number)).collect();
        let field = |owner: &str, (spelled, name): (&str, &str)| {
            let (base, count) =
                match spelled.split_once('[').map(|(base, size)| (base, size.trim_end_matches(']').parse())) {
                    Some((base, Ok(size))) => (base, Count::Fixed(size)),
                    Some((base, Err(_))) => (base, Count::Counted),
                    None => (spelled, Count::One),
                };
            let base = plain(base.split("<=").next().unwrap_or_default());
            let package = owner.split('/').next().unwrap_or_default();
            let message = || {
                [base.clone(), format!("{package}/{base}"), format!("std_msgs/{base}")]
                    .iter()
                    .find_map(|name| numbers.get(name.as_str()).copied())
            };
            let kind = primitive(&base, is_cdr).or_else(|| message().map(Kind::Message));
            kind.map(|kind| Field { name: name.to_owned(), kind, count })
                .ok_or_else(|| format!("its schema does not define {base:.80}"))
        };
        let messages = sections.iter().map(|(owner, lines)| lines.iter().map(|&line| field(owner, line)).collect());
        Ok(Self { messages: messages.collect::<Result<_, _>>()?, is_cdr })
    }

    pub fn decode<'a>(&'a self, data: &'a [u8]) -> Option<Value<'a>> {
        // CDR begins with its version and its byte order. Two standards number version 2 differently.
        let (body, is_big, packing) = match *data {
            _ if !self.is_cdr => (data, false, Packing::Ros1),
            [0, kind, _, _, ref body @ ..] => match kind & !1 {
                0x00 => (body, kind & 1 == 0, Packing::Cdr1),
                0x06 | 0x10 => (body, kind & 1 == 0, Packing::Cdr2),
                0x08 | 0x14 => (body, kind & 1 == 0, Packing::DelimitedCdr2),
                _ => return None,
            },
            _ => return None,
        };
        let (length, steps_left) = (body.len(), 4 * body.len() + 1000);
        Message { types: self, bytes: Bytes(body), length, is_big, packing, steps_left }.one(Kind::Message(0), 0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Packing {
    Ros1,
    /// Each number is aligned to its size.
    Cdr1,
    /// Nothing is aligned to more than four bytes, and a list of texts or messages begins with its size.
    Cdr2,
    /// So does each message.
    DelimitedCdr2,
}

struct Message<'a> {
    types: &'a Types,
    bytes: Bytes<'a>,
    length: usize,
    is_big: bool,
    packing: Packing,
    /// Empty messages take no bytes in ROS 1, so the work needs a bound of its own.
    steps_left: usize,
}

impl<'a> Message<'a> {
    fn align(&mut self, size: usize) -> Option<()> {
        let done = self.length - self.bytes.0.len();
        let size = match self.packing {
            Packing::Ros1 => 1,
            Packing::Cdr1 => size,
            Packing::Cdr2 | Packing::DelimitedCdr2 => size.min(4),
        };
        self.bytes.take(done.next_multiple_of(size) - done).map(drop)
    }

    fn bits(&mut self, size: usize) -> Option<u64> {
        self.align(size)?;
        let (bytes, shift_in) = (self.bytes.take(size)?.iter(), |bits: u64, &byte: &u8| bits << 8 | u64::from(byte));
        Some(if self.is_big { bytes.fold(0, shift_in) } else { bytes.rev().fold(0, shift_in) })
    }

    fn count(&mut self) -> Option<usize> {
        self.bits(4)?.try_into().ok()
    }

    fn one(&mut self, kind: Kind, depth: usize) -> Option<Value<'a>> {
        self.steps_left = self.steps_left.checked_sub(1).filter(|_| depth <= MAX_DEPTH)?;
        Some(match kind {
            Kind::Unsigned(size) => Value::of_u64(self.bits(size)?),
            Kind::Signed(size) => Value::Whole((self.bits(size)? << (64 - 8 * size)).cast_signed() >> (64 - 8 * size)),
            Kind::Float(4) => Value::Number(f32::from_bits(self.bits(4)?.try_into().ok()?).into()),
            Kind::Float(_) => Value::Number(f64::from_bits(self.bits(8)?)),
            Kind::Text => {
                let length = self.count()?;
                let text = self.bytes.take(length)?;
                Value::Text(String::from_utf8_lossy(text.strip_suffix(&[0]).unwrap_or(text)))
            }
            Kind::WideText => {
                // Version 1 counts units of UTF-16 and gives each four bytes. Version 2 counts bytes.
                let (count, is_wide) = (self.count()?, self.packing == Packing::Cdr1);
                let units =
                    (0..if is_wide { count } else { count / 2 }).map(|_| self.bits(if is_wide { 4 } else { 2 }));
                let units: Option<Vec<u16>> = units.map(|unit| Some(unit?.try_into().unwrap_or(0xFFFD))).collect();
                Value::Text(String::from_utf16_lossy(&units?).into())
            }
            Kind::Time | Kind::Message(_) if self.packing == Packing::DelimitedCdr2 => {
                // A later version of the message may have more fields.
                let left = self.count().and_then(|size| self.bytes.0.len().checked_sub(size))?;
                let fields = self.fields(kind, depth)?;
                self.bytes.take(self.bytes.0.len().checked_sub(left)?)?;
                fields
            }
            Kind::Time | Kind::Message(_) => self.fields(kind, depth)?,
        })
    }

    fn fields(&mut self, kind: Kind, depth: usize) -> Option<Value<'a>> {
        let Kind::Message(number) = kind else {
            let (seconds, nanos) = (self.one(Kind::Signed(4), depth)?, self.one(Kind::Unsigned(4), depth)?);
            return Some(Value::Fields(vec![("sec".into(), seconds), ("nanosec".into(), nanos)]));
        };
        let fields = &self.types.messages[number];
        // ROS 2 gives a message without fields one byte.
        self.bytes.take(usize::from(fields.is_empty() && self.types.is_cdr))?;
        let values = fields.iter().map(|field| Some((Cow::from(&field.name), self.field(field, depth + 1)?)));
        values.collect::<Option<_>>().map(Value::Fields)
    }

    fn field(&mut self, field: &Field, depth: usize) -> Option<Value<'a>> {
        let is_number = matches!(field.kind, Kind::Signed(_) | Kind::Unsigned(_) | Kind::Float(_));
        if self.packing >= Packing::Cdr2 && !is_number && !matches!(field.count, Count::One) {
            self.count()?;
        }
        let count = match field.count {
            Count::One => return self.one(field.kind, depth),
            Count::Fixed(count) => count,
            Count::Counted => self.count()?,
        };
        match field.kind {
            Kind::Unsigned(1) => self.bytes.take(count).map(|bytes| Value::Bytes(bytes.into())),
            _ if count <= LONGEST_LIST => {
                (0..count).map(|_| self.one(field.kind, depth)).collect::<Option<_>>().map(Value::List)
            }
            Kind::Signed(size) => self.packed(Scalar::Signed(size), count),
            Kind::Unsigned(size) => self.packed(Scalar::Unsigned(size), count),
            Kind::Float(size) => self.packed(Scalar::Float(size), count),
            kind => Value::long_list((0..count).map(|_| self.one(kind, depth))),
        }
    }

    fn packed(&mut self, scalar: Scalar, count: usize) -> Option<Value<'a>> {
        self.align(scalar.bytes())?;
        let bytes = self.bytes.take(count.checked_mul(scalar.bytes())?)?;
        Some(Value::LongList(Box::new(Array::packed(bytes, scalar, self.is_big))))
    }
}
