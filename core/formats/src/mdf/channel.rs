//! A channel: where it is in its record, and how its raw value becomes a physical one.

use super::blocks::{Block, Blocks};
use crate::ReadError;
use crate::bits::{Bits, Coding};

const MAX_DEPTH: usize = 8;
/// A longer array is a map or a picture.
const LONGEST_ARRAY: usize = 64;

#[derive(Clone, Debug, Default)]
pub(super) enum Conversion {
    #[default]
    Raw,
    /// An offset and a factor.
    Linear(f64, f64),
    Rational([f64; 6]),
    /// Points by their raw values, and whether a value between two is interpolated.
    Table(Vec<[f64; 2]>, bool),
    /// Ranges of raw values, each with a conversion of its own, and one for the rest. A text leaves the value raw.
    Ranges(Vec<([f64; 2], Self)>, Box<Self>),
}

impl Conversion {
    /// `None` for a formula.
    fn read(blocks: &mut Blocks<'_>, link: u64, depth: usize) -> Result<Option<Self>, ReadError> {
        let Some(block) = blocks.get(link)?.filter(|block| block.kind == *b"CC" && depth < MAX_DEPTH) else {
            return Ok(Some(Self::Raw));
        };
        let values: Vec<f64> = block.at(24).0.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect();
        let constant = |value: f64| Self::Linear(value, 0.0);
        Ok(Some(match (block.at(0).u8().unwrap_or(0), &values[..]) {
            (1, &[offset, factor, ..]) => Self::Linear(offset, factor),
            (2, values) if let Some(&six) = values.first_chunk() => Self::Rational(six),
            (3, _) => return Ok(None),
            (kind @ (4 | 5), [_, _, ..]) => Self::Table(values.as_chunks().0.to_vec(), kind == 4),
            (6, [ranges @ .., rest]) => {
                let ranges = ranges.as_chunks().0.iter().map(|&[low, high, value]| ([low, high], constant(value)));
                Self::Ranges(ranges.collect(), Box::new(constant(*rest)))
            }
            (kind @ (7 | 8), _) => {
                let mut own = Vec::new();
                for &link in block.links.iter().skip(4) {
                    own.push(Self::read(blocks, link, depth + 1)?.unwrap_or_default());
                }
                let rest = own.pop().unwrap_or_default();
                let ranges = values.chunks(usize::from(kind) - 6).map(|ends| [ends[0], ends[ends.len() - 1]]);
                Self::Ranges(ranges.zip(own).collect(), Box::new(rest))
            }
            _ => Self::Raw,
        }))
    }

    fn apply(&self, raw: f64, coding: Coding) -> f64 {
        match self {
            Self::Raw => raw,
            Self::Linear(offset, factor) => raw * factor + offset,
            Self::Rational(p) => ((p[0] * raw + p[1]) * raw + p[2]) / ((p[3] * raw + p[4]) * raw + p[5]),
            Self::Table(points, interpolates) => {
                let next = points.partition_point(|point| point[0] <= raw);
                let ([from, low], [to, high]) = (points[next.max(1) - 1], points[next.min(points.len() - 1)]);
                let share = if to > from { (raw - from) / (to - from) } else { 0.0 };
                low + (high - low) * if *interpolates { share } else { f64::from(u8::from(share > 0.5)) }
            }
            Self::Ranges(ranges, rest) => {
                // The upper end belongs to a range only for whole numbers.
                let holds = |[low, high]: [f64; 2]| {
                    low <= raw && (raw < high || raw <= high && (coding != Coding::Float || low >= high))
                };
                ranges.iter().find(|(ends, _)| holds(*ends)).map_or(&**rest, |(_, own)| own).apply(raw, coding)
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Number,
    /// Its raw value is the number of its record.
    Count,
    /// Its record holds an offset into the values at this link.
    Elsewhere(u64),
    /// Bytes, a text, or a number that needs a formula.
    Other,
}

#[derive(Clone, Debug)]
pub(super) struct Channel {
    pub name: String,
    pub unit: String,
    pub is_time: bool,
    pub content: Content,
    pub bits: Bits,
    conversion: Conversion,
    /// The bit of a record that says that it has no value.
    invalid: Option<usize>,
}

impl Channel {
    fn of(blocks: &mut Blocks<'_>, block: &Block, data_bytes: usize) -> Result<Self, ReadError> {
        let [kind, sync, data_type, shift] = block.at(0).array().unwrap_or_default();
        let [first_byte, count, flags, invalid] = [4, 8, 12, 16].map(|at| block.at(at).u32().unwrap_or(0) as usize);
        let coding = [Coding::Unsigned, Coding::Signed, Coding::Float].get(usize::from(data_type / 2));
        let conversion = Conversion::read(blocks, block.link(4), 0)?;
        let mut unit = blocks.text(block.link(6))?;
        if unit.is_empty()
            && let Some(conversion) = blocks.get(block.link(4))?
        {
            unit = blocks.text(conversion.link(1))?;
        }
        Ok(Self {
            name: blocks.text(block.link(2))?,
            unit,
            is_time: matches!(kind, 2 | 3) && sync == 1 && conversion.is_some(),
            content: match kind {
                1 => Content::Elsewhere(block.link(5)),
                _ if conversion.is_none() => Content::Other,
                3 | 6 => Content::Count,
                _ if coding.is_some() && count <= 64 => Content::Number,
                _ => Content::Other,
            },
            bits: Bits {
                first_byte,
                shift: shift.into(),
                count,
                is_big: coding.is_some() && data_type % 2 == 1,
                coding: coding.copied().unwrap_or(Coding::Unsigned),
            },
            conversion: conversion.unwrap_or_default(),
            invalid: (flags & 2 != 0).then_some(8 * data_bytes + invalid),
        })
    }

    /// Appends the channels of a list, with the members of a structure and the items of an array in their place.
    pub fn read_all(
        blocks: &mut Blocks<'_>,
        (first, depth): (u64, usize),
        data_bytes: usize,
        all: &mut Vec<Self>,
    ) -> Result<(), ReadError> {
        for block in blocks.list(first, *b"CN")? {
            let own = Self::of(blocks, &block, data_bytes)?;
            match blocks.get(block.link(1))? {
                None => all.push(own),
                Some(member) if member.kind == *b"CN" && depth < MAX_DEPTH => {
                    Self::read_all(blocks, (block.link(1), depth + 1), data_bytes, all)?;
                }
                Some(array) => {
                    all.extend(own.items(&array).unwrap_or_else(|| vec![Self { content: Content::Other, ..own }]))
                }
            }
        }
        Ok(())
    }

    /// `None` unless the array is short, and lies in the record.
    fn items(&self, array: &Block) -> Option<Vec<Self>> {
        let ([_, storage], dimensions, step) = (array.at(0).array()?, array.at(2).u16()?, array.at(8).u32()? as usize);
        let sizes = array.at(16).0.as_chunks().0.iter().take(dimensions.into());
        let length = sizes.map(|&size| u64::from_le_bytes(size)).try_fold(1, u64::checked_mul)?;
        let length = usize::try_from(length).ok().filter(|&length| length <= LONGEST_ARRAY)?;
        let item = |index: usize| {
            let bits = Bits { first_byte: self.bits.first_byte + index * step, ..self.bits };
            Self { name: format!("{}.{index}", self.name), bits, ..self.clone() }
        };
        (storage == 0 && array.link(0) == 0).then(|| (0..length).map(item).collect())
    }

    /// NaN if the record has none. `number` counts the records.
    pub fn value(&self, record: &[u8], number: u64) -> f64 {
        let is_invalid =
            self.invalid.is_some_and(|bit| record.get(bit / 8).is_some_and(|byte| byte >> (bit % 8) & 1 == 1));
        let raw = if self.content == Content::Count { Some(number as f64) } else { self.bits.read(record) };
        raw.filter(|_| !is_invalid).map_or(f64::NAN, |raw| self.conversion.apply(raw, self.bits.coding))
    }
}
