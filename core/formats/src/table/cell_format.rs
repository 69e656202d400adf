//! Columns of numbers that are not plain decimals. A column has one format, which is judged by all of its first rows.

use super::Preview;
use super::number::Notation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CellFormat {
    Decimal,
    /// Without `0x`, as in `1A2F`.
    Hexadecimal,
    /// A latitude or a longitude with the letter of its hemisphere, as in `49.07N` or `W 12.5`.
    Hemisphere,
}

const MAX_HEXADECIMAL_DIGITS: usize = 12;

fn hexadecimal(cell: &[u8]) -> Option<f64> {
    let is_digits = cell.len() <= MAX_HEXADECIMAL_DIGITS && cell.iter().all(u8::is_ascii_hexdigit);
    Some(u64::from_str_radix(str::from_utf8(cell).ok().filter(|_| is_digits)?, 16).ok()? as f64)
}

fn coordinate(notation: Notation, cell: &[u8]) -> Option<f64> {
    let text = str::from_utf8(cell).ok()?;
    let number = text.strip_suffix(['N', 'S', 'E', 'W']).or_else(|| text.strip_prefix(['N', 'S', 'E', 'W']))?;
    let number = number.trim_matches([' ', '°']);
    let value = notation.value(number.as_bytes()).filter(|value| *value >= 0.0)?;
    // Receivers write degrees and minutes in one number, as 4904.2 for 49° 4.2'.
    let has_minutes = number.bytes().take_while(u8::is_ascii_digit).count() > 3;
    let degrees = if has_minutes { (value / 100.0).trunc() + value % 100.0 / 60.0 } else { value };
    Some(if text.contains(['S', 'W']) { -degrees } else { degrees })
}

impl CellFormat {
    pub fn of(preview: &Preview, column: usize) -> Self {
        let cells = preview.cells(column);
        // Elsewhere the letters are newtons, siemens and watts.
        let is_coordinate = || {
            let names = ["lat", "latitude", "lon", "lng", "long", "longitude"];
            super::names::words(&preview.names[column]).iter().any(|word| names.contains(&word.as_str()))
        };
        if is_coordinate() && cells.clone().any(|cell| coordinate(preview.notation, cell.as_bytes()).is_some()) {
            return Self::Hemisphere;
        }
        // Words such as `ADD` and names such as `A1` are few, while readings are many, and some have no letter.
        let is_hexadecimal = cells.clone().all(|cell| hexadecimal(cell.as_bytes()).is_some()) && {
            let distinct: std::collections::HashSet<&str> = cells.collect();
            let with_letters = distinct.iter().filter(|cell| cell.parse::<f64>().is_err()).count();
            distinct.len() >= 10
                && with_letters * 10 >= distinct.len()
                && distinct.iter().any(|cell| cell.starts_with(|first: char| first.is_ascii_digit()))
        };
        if is_hexadecimal { Self::Hexadecimal } else { Self::Decimal }
    }

    #[inline]
    pub fn value(self, notation: Notation, cell: &[u8]) -> Option<f64> {
        match self {
            Self::Decimal => notation.value(cell),
            Self::Hexadecimal => hexadecimal(cell),
            Self::Hemisphere => coordinate(notation, cell).or_else(|| notation.value(cell)),
        }
    }
}

/// A number such as `0x1F`, which says by itself what it is.
pub(super) fn prefixed_hexadecimal(cell: &[u8]) -> Option<f64> {
    hexadecimal(cell.strip_prefix(b"0x").or_else(|| cell.strip_prefix(b"0X"))?)
}
