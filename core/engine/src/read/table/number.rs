//! Numbers as tables spell them.

use std::borrow::Cow;

/// What a comma or a point means inside a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
    const HOLES: [&str; 13] = ["", "-", "--", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "nat", "inf", "-inf"];
    cell.len() <= 4 && HOLES.iter().any(|hole| cell.eq_ignore_ascii_case(hole.as_bytes()))
}

/// Whether `text` is digits in groups of three, such as `12,345,678`.
fn is_grouped(text: &str, separator: char) -> bool {
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = text.trim_start_matches(['-', '+']).split(separator);
    let leads =
        groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0'));
    leads && text.contains(separator) && groups.all(|group| group.len() == 3 && digits(group))
}

impl Notation {
    /// `Err` holds a cell such as `1,234` that either notation would read, when nothing else tells.
    pub fn of<'a>(cells: impl Iterator<Item = &'a str>) -> Result<Self, &'a str> {
        let (mut for_comma, mut for_point, mut with_both, mut unclear) = (0, 0, 0, None);
        for cell in cells.filter(|cell| cell.contains([',', '.'])) {
            let [by_point, by_comma] =
                [Self::DecimalPoint, Self::DecimalComma].map(|notation| notation.value(cell.as_bytes()));
            match (by_point, by_comma) {
                (Some(_), Some(_)) if cell.contains(',') => unclear = unclear.or(Some(cell)),
                (Some(_), _) if !is_grouped(cell, '.') => for_point += 1,
                (None, Some(_)) => {
                    (for_comma, with_both) = (for_comma + 1, with_both + usize::from(cell.contains('.')))
                }
                _ => {}
            }
        }
        match unclear {
            Some(cell) if for_comma + for_point == 0 => Err(cell),
            _ if for_comma > 0 && with_both >= for_point => Ok(Self::DecimalComma),
            _ if for_comma > 0 && (for_comma > for_point || unclear.is_none()) => Ok(Self::Mixed),
            _ => Ok(Self::DecimalPoint),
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
        let quick = if self == Self::DecimalPoint { fast_float2::parse(cell).ok() } else { None };
        let truth =
            || [&b"false"[..], b"true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|bit| bit as f64);
        quick.or_else(|| fast_float2::parse(self.plain(cell)).ok()).or_else(truth).filter(|value| value.is_finite())
    }
}

/// Whether a cell is a number in either notation, a date or a time.
pub(super) fn is_value(cell: &str) -> bool {
    let bytes = cell.as_bytes();
    bytes.iter().any(u8::is_ascii_digit)
        && (Notation::DecimalPoint.value(bytes).is_some()
            || Notation::DecimalComma.value(bytes).is_some()
            || super::date::Spelled::parse(bytes).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notations_are_told_apart() {
        assert_eq!(Notation::of(["1,234", "0,5"].into_iter()), Ok(Notation::DecimalComma));
        assert_eq!(Notation::of(["1,234", "0.5"].into_iter()), Ok(Notation::DecimalPoint));
        assert_eq!(Notation::of(["1.234", "1.234,5"].into_iter()), Ok(Notation::DecimalComma));
        assert_eq!(Notation::of(["1.234", "2.345"].into_iter()), Ok(Notation::DecimalPoint));
        assert_eq!(Notation::of(["1,234", "7"].into_iter()), Err("1,234"));
    }

    #[test]
    fn a_stray_comma_does_not_make_thousands_of_the_points() {
        let notation = Notation::of(["9.812", "0.981", "1,5"].into_iter()).unwrap();
        assert_eq!(["9.812", "1,5"].map(|cell| notation.value(cell.as_bytes())), [Some(9.812), Some(1.5)]);
    }

    #[test]
    fn grouped_digits() {
        assert_eq!(Notation::DecimalPoint.value(b"1,234,567.5"), Some(1_234_567.5));
        assert_eq!(Notation::DecimalComma.value("−1\u{a0}234,5".as_bytes()), Some(-1234.5));
        assert_eq!(Notation::DecimalComma.value(b"3,8E-2"), Some(0.038));
        assert_eq!(Notation::DecimalPoint.value(b"1,5"), None);
    }
}
