//! Adds the column of clip times to the lines of a table.

use hyperframes_model::Delta;

use super::delimited::{Separator, Unquoter};
use super::layout::{CLIP_TIME, Delimiting};
use super::number::Notation;

/// In seconds, to the nanosecond.
pub fn spell(time: Delta) -> String {
    let (sign, nanos) = (if time < Delta::ZERO { "-" } else { "" }, time.as_nanos().unsigned_abs());
    let decimals = format!("{:09}", nanos % 1_000_000_000);
    format!("{sign}{}.{:0<3}", nanos / 1_000_000_000, decimals.trim_end_matches('0'))
}

/// Adds the clip time to a line of JSON Lines, in place of any from an earlier export.
pub(super) fn to_object(line: &[u8], time: Delta) -> Vec<u8> {
    let key = format!(",\"{CLIP_TIME}\":");
    let end = memchr::memmem::rfind(line, key.as_bytes()).or_else(|| memchr::memrchr(b'}', line));
    [&line[..end.unwrap_or(line.len())], key.as_bytes(), spell(time).as_bytes(), b"}"].concat()
}

/// Adds a last cell to lines of delimited text.
pub(super) struct Appender<'a> {
    own: &'a Delimiting,
    separator: u8,
    /// The columns that stay: all but the clip times of an earlier export.
    width: usize,
    unquoter: Unquoter,
}

impl<'a> Appender<'a> {
    pub fn new(own: &'a Delimiting) -> Self {
        let separator = match own.separator {
            Separator::Byte(byte) => byte,
            Separator::Spaces { .. } => b' ',
            Separator::None if own.notation == Notation::DecimalPoint => b',',
            Separator::None => b';',
        };
        let width = own.names.len() - usize::from(own.names.last().is_some_and(|name| name == CLIP_TIME));
        Self { own, separator, width, unquoter: Unquoter::default() }
    }

    /// How the lines are laid out afterwards.
    pub fn delimiting(&self) -> Delimiting {
        let separator = Some(self.own.separator).filter(|&own| own != Separator::None);
        Delimiting {
            separator: separator.unwrap_or(Separator::Byte(self.separator)),
            names: self.own.names[..self.width].iter().cloned().chain([CLIP_TIME.to_owned()]).collect(),
            ..self.own.clone()
        }
    }

    pub fn header(&mut self, line: &[u8]) -> Vec<u8> {
        let line = line.trim_ascii_end();
        let line = line.strip_suffix(CLIP_TIME.as_bytes()).map_or(line, |rest| &rest[..rest.len().saturating_sub(1)]);
        [line, &[self.separator], CLIP_TIME.as_bytes()].concat()
    }

    pub fn row(&mut self, line: &[u8], time: Delta) -> Vec<u8> {
        let mark = if self.own.notation == Notation::DecimalComma && self.separator != b',' { "," } else { "." };
        let cells = self.own.separator.split(line, &mut Vec::new(), &mut self.unquoter, |cells| {
            (cells.len() != self.width).then(|| cells.iter().map(|cell| cell.to_vec()).collect())
        });
        let mut row = cells.map_or_else(|| line.to_vec(), |cells| self.evened(cells));
        row.push(self.separator);
        row.extend(spell(time).replace('.', mark).bytes());
        row
    }

    /// A row with too few or too many cells, as one of the table's width. Those past its end are the rest of its text.
    fn evened(&self, mut cells: Vec<Vec<u8>>) -> Vec<u8> {
        if self.width == self.own.names.len() && cells.len() > self.width {
            let rest: Vec<Vec<u8>> = cells.drain(self.width - 1..).filter(|cell| !cell.is_empty()).collect();
            cells.push(rest.join(&b", "[..]));
        }
        cells.resize(self.width, if self.separator == b' ' { b"-".to_vec() } else { Vec::new() });
        let quoted = |cell: Vec<u8>| {
            if cell.iter().any(|byte| [self.separator, b'"', b'\n', b'\r'].contains(byte)) {
                format!("\"{}\"", String::from_utf8_lossy(&cell).replace('"', "\"\"")).into_bytes()
            } else {
                cell
            }
        };
        cells.into_iter().map(quoted).collect::<Vec<_>>().join(&self.separator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clip_time_is_the_last_column_of_short_and_long_rows() {
        let names = ["t", "x", "note"].map(String::from).into();
        let own = Delimiting {
            separator: Separator::Byte(b';'),
            notation: Notation::DecimalComma,
            header_line: None,
            lines_above: 0,
            names,
        };
        let row =
            |line: &str| String::from_utf8(Appender::new(&own).row(line.as_bytes(), Delta::millis(1500))).unwrap();
        assert_eq!(["1; 2;a", "1;2", "1;2;a;b"].map(row), ["1; 2;a;1,500", "1;2;;1,500", "1;2;a, b;1,500"]);
        assert_eq!(
            to_object(&to_object(b"{\"t\":1} ", Delta::ZERO), Delta::nanos(-1)),
            b"{\"t\":1,\"clip_time_s\":-0.000000001}"
        );
    }
}
