//! Numbers as tables spell them.

use std::borrow::Cow;

/// What a comma or a point means inside a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Notation {
    /// `1,234.5`
    #[default]
    DecimalPoint,
    /// `1.234,5`
    DecimalComma,
    /// Some cells have a decimal comma and others a decimal point.
    Mixed,
}

pub(super) fn is_hole(cell: &[u8]) -> bool {
    const HOLES: [&str; 15] =
        ["", "-", "--", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "nat", "inf", "-inf", "∞", "-∞"];
    // Microsoft's C library prints NaN and infinity as `1.#QNAN`, `-1.#IND` and `1.#INF`.
    cell.len() <= 4 && HOLES.iter().any(|hole| cell.eq_ignore_ascii_case(hole.as_bytes()))
        || matches!(cell, [b'1', b'.' | b',', b'#', ..] | [b'-', b'1', b'.' | b',', b'#', ..])
}

/// Whether `text` is digits in groups of three, such as `12,345,678`.
fn is_grouped(text: &str, separator: char) -> bool {
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = text.trim_start_matches(['-', '+']).split(separator);
    let leads =
        groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0'));
    leads && text.contains(separator) && groups.all(|group| group.len() == 3 && digits(group))
}

/// What the cells of one column tell of its marks.
#[derive(Default)]
struct Evidence<'a> {
    /// Cells that only a decimal point explains, and those that only a decimal comma does.
    for_point: usize,
    for_comma: usize,
    /// Whether commas, or points, are seen to group digits.
    commas_group: bool,
    points_group: bool,
    /// A cell such as `1,234`, and one such as `1.234`.
    unclear_comma: Option<&'a str>,
    unclear_point: Option<&'a str>,
}

impl<'a> Evidence<'a> {
    fn of(cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut seen, mut has_hundreds) = (Self::default(), false);
        for cell in cells {
            let [by_point, by_comma] =
                [Notation::DecimalPoint, Notation::DecimalComma].map(|notation| notation.value(cell.as_bytes()));
            match (by_point, by_comma) {
                (Some(value), _) if !cell.contains([',', '.']) => has_hundreds |= value.abs() >= 100.0,
                (Some(_), Some(_)) if cell.contains(',') => seen.unclear_comma = seen.unclear_comma.or(Some(cell)),
                (Some(_), Some(_)) if is_grouped(cell, '.') => seen.unclear_point = seen.unclear_point.or(Some(cell)),
                (Some(_), _) => {
                    seen.for_point += 1;
                    seen.commas_group |= cell.contains(',');
                }
                (None, Some(_)) => {
                    seen.for_comma += 1;
                    seen.points_group |= cell.contains('.');
                }
                (None, None) => {}
            }
        }
        // `987` and `1,234` in one column are a count that passes a thousand.
        seen.commas_group |=
            seen.unclear_comma.is_some() && seen.for_comma == 0 && (has_hundreds || seen.for_point > 0);
        seen.points_group |= seen.unclear_point.is_some() && seen.for_point == 0 && has_hundreds;
        seen
    }
}

/// A notation, and a cell that was read by it although the other would do.
pub(super) type Judged<'a> = (Notation, Option<&'a str>);

impl Notation {
    /// Judges each column by itself, since a logger may write its time with a point and its values with commas.
    ///
    /// `Err` holds a cell such as `1,234` that either notation would read, when nothing else tells.
    pub fn of<'a>(
        columns: impl Iterator<Item = impl Iterator<Item = &'a str>>,
        separator: Option<u8>,
    ) -> Result<Judged<'a>, &'a str> {
        let columns: Vec<Evidence<'a>> = columns.map(Evidence::of).collect();
        let has_points = columns.iter().any(|column| column.for_point > 0);
        let has_commas = columns.iter().any(|column| column.for_comma > 0);
        let unclear_comma = columns.iter().find_map(|column| column.unclear_comma);
        let commas_group = columns.iter().any(|column| column.commas_group);
        // Semicolons are used where the comma is taken, and commas where the point is the decimal mark.
        let is_decimal_comma = has_commas || separator == Some(b';') && unclear_comma.is_some() && !commas_group;
        if is_decimal_comma && !has_points {
            let unclear_point = columns.iter().find_map(|column| column.unclear_point);
            let points_group = columns.iter().any(|column| column.points_group);
            return Ok(if points_group { (Self::DecimalComma, None) } else { (Self::Mixed, unclear_point) });
        }
        match unclear_comma {
            Some(_) if commas_group && has_points => Ok((Self::DecimalPoint, None)),
            Some(cell) if is_decimal_comma => Ok((Self::Mixed, Some(cell).filter(|_| !has_commas))),
            Some(_) if has_points && separator == Some(b',') => Ok((Self::DecimalPoint, None)),
            Some(cell) => Err(cell),
            // The first rows may have had nothing but whole numbers where later ones have commas.
            None if is_decimal_comma || separator == Some(b';') && !commas_group => Ok((Self::Mixed, None)),
            None => Ok((Self::DecimalPoint, None)),
        }
    }

    /// The cell with a decimal point and no grouping. What is no number comes back as some other text.
    pub fn plain(self, cell: &[u8]) -> Cow<'_, [u8]> {
        if self == Self::Mixed {
            return if cell.contains(&b',') { Self::DecimalComma } else { Self::DecimalPoint }.plain(cell);
        }
        let is_plain = |byte: &u8| {
            byte.is_ascii_digit() || b"-+eE".contains(byte) || (*byte == b'.' && self == Self::DecimalPoint)
        };
        let Some(text) =
            Some(cell).filter(|cell| !cell.iter().all(is_plain)).and_then(|cell| str::from_utf8(cell).ok())
        else {
            return cell.into();
        };
        let (decimal, grouping) = if self == Self::DecimalPoint { ('.', ',') } else { (',', '.') };
        let text = text.replace('−', "-");
        let (whole, fraction) = text.split_at(text.find(decimal).unwrap_or(text.len()));
        let separator =
            [grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’'].into_iter().find(|&each| is_grouped(whole, each));
        let whole = separator.map_or_else(|| whole.to_owned(), |separator| whole.replace(separator, ""));
        // A comma that is left is neither decimal nor grouping.
        (whole + &fraction.replacen(decimal, ".", 1)).replace(',', "?").into_bytes().into()
    }

    /// `true` and `false` count as 1 and 0.
    pub fn value(self, cell: &[u8]) -> Option<f64> {
        let quick = if self == Self::DecimalComma { None } else { fast_float2::parse(cell).ok() };
        let truth =
            || [&b"false"[..], b"true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|bit| bit as f64);
        quick
            .or_else(|| fast_float2::parse(self.plain(cell)).ok())
            .or_else(truth)
            .or_else(|| super::cell_format::prefixed_hexadecimal(cell))
            .filter(|value| value.is_finite())
    }
}

/// Whether a cell is a number in either notation, a date or a time.
pub(super) fn is_value(cell: &str) -> bool {
    let bytes = cell.as_bytes();
    bytes.iter().any(u8::is_ascii_digit)
        && (Notation::DecimalPoint.value(bytes).is_some()
            || Notation::DecimalComma.value(bytes).is_some()
            || super::date::ParsedDateTime::parse(bytes).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first cell of each column, as read.
    fn read(separator: u8, columns: &[&[&'static str]]) -> Result<Vec<f64>, &'static str> {
        let (notation, _) = Notation::of(columns.iter().map(|cells| cells.iter().copied()), Some(separator))?;
        Ok(columns.iter().filter_map(|cells| notation.value(cells[0].as_bytes())).collect())
    }

    #[test]
    fn notations_are_told_apart() {
        assert_eq!(read(b'\t', &[&["1,234", "0,5"]]), Ok(vec![1.234]));
        assert_eq!(read(b'\t', &[&["1,234", "0.5"]]), Ok(vec![1234.0]));
        assert_eq!(read(b';', &[&["1.234", "1.234,5"]]), Ok(vec![1234.0]));
        assert_eq!(read(b';', &[&["1.234", "987"], &["0,5"]]), Ok(vec![1234.0, 0.5]));
        assert_eq!(read(b',', &[&["1.234", "2.345"]]), Ok(vec![1.234]));
        assert_eq!(read(b',', &[&["1,234"], &["0.5"]]), Ok(vec![1234.0, 0.5]));
        assert_eq!(read(b'\t', &[&["1,234", "7"]]), Err("1,234"));
    }

    #[test]
    fn a_time_with_a_point_does_not_make_thousands_of_decimal_commas() {
        assert_eq!(read(b';', &[&["0.1"], &["0,012"], &["9,810"]]), Ok(vec![0.1, 0.012, 9.81]));
        assert_eq!(read(b';', &[&["0.1"], &["9,810"]]), Ok(vec![0.1, 9.81]));
        assert_eq!(read(b';', &[&["12.345"], &["0,012"]]), Ok(vec![12.345, 0.012]));
        assert_eq!(read(b'\t', &[&["0.1"], &["9,810"]]), Err("9,810"));
    }

    #[test]
    fn a_stray_comma_does_not_make_thousands_of_the_points() {
        assert_eq!(read(b'\t', &[&["9.812", "0.981"], &["1,5"]]), Ok(vec![9.812, 1.5]));
    }

    #[test]
    fn grouped_digits() {
        assert_eq!(Notation::DecimalPoint.value(b"1,234,567.5"), Some(1_234_567.5));
        assert_eq!(Notation::DecimalComma.value("−1\u{a0}234,5".as_bytes()), Some(-1234.5));
        assert_eq!(Notation::DecimalComma.value(b"3,8E-2"), Some(0.038));
        assert_eq!(Notation::DecimalPoint.value(b"1,5"), None);
    }
}
