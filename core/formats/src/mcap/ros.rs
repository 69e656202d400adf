//! ROS message definitions, and messages by them: in ROS 1's packing, or in ROS 2's CDR.

use std::borrow::Cow;

use super::arrays::{Array, Scalar};
use super::value::{LONGEST_LIST, MAX_DEPTH, Value};
use crate::bytes::Bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// Of so many bytes.
    Signed(usize),
    Unsigned(usize),
    Float(usize),
    Text,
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

/// The first is the message's own.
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
        // CDR begins with its byte order, and aligns what follows.
        let (body, is_big) = match data {
            _ if !self.is_cdr => (data, false),
            [0, order @ (0 | 1), _, _, body @ ..] => (body, *order == 0),
            _ => return None,
        };
        Message { types: self, bytes: Bytes(body), length: body.len(), is_big, steps_left: 4 * body.len() + 1000 }
            .one(Kind::Message(0), 0)
    }
}

struct Message<'a> {
    types: &'a Types,
    bytes: Bytes<'a>,
    length: usize,
    is_big: bool,
    /// Empty messages take no bytes in ROS 1, so the work needs a bound of its own.
    steps_left: usize,
}

impl<'a> Message<'a> {
    fn align(&mut self, size: usize) -> Option<()> {
        let done = self.length - self.bytes.0.len();
        self.bytes.take(if self.types.is_cdr { done.next_multiple_of(size) - done } else { 0 }).map(drop)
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
            Kind::Time => Value::Fields(vec![
                ("sec".into(), self.one(Kind::Signed(4), depth)?),
                ("nanosec".into(), self.one(Kind::Unsigned(4), depth)?),
            ]),
            Kind::Message(number) => {
                let fields = &self.types.messages[number];
                // ROS 2 gives a message without fields one byte.
                self.bytes.take(usize::from(fields.is_empty() && self.types.is_cdr))?;
                Value::Fields(
                    fields
                        .iter()
                        .map(|field| Some((Cow::from(&field.name), self.field(field, depth + 1)?)))
                        .collect::<Option<_>>()?,
                )
            }
        })
    }

    fn field(&mut self, field: &Field, depth: usize) -> Option<Value<'a>> {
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
