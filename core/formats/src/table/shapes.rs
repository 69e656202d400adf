//! Delimited text whose rows have several shapes, each named by a word at or near its head.

use std::collections::BTreeMap;

use super::Preview;
use super::delimited::{Separator, Unquoter};
use super::dialect::{self, Dialect, Line};
use super::layout::Delimiting;
use super::number::{Notation, is_value};

const MIN_ROWS: usize = 20;
const MAX_SHAPES: usize = 64;
/// The word may follow a time or two.
const KEY_COLUMNS: usize = 3;

/// For each shape that has a header of its own, the number of that line from 1, and the names.
pub(super) type Headers = BTreeMap<String, (usize, Vec<String>)>;

fn is_word(cell: &str) -> bool {
    cell.len() <= 40 && cell.starts_with(|letter: char| letter.is_alphabetic() || letter == '$') && !is_value(cell)
}

fn values_in(cells: &[String]) -> usize {
    cells.iter().filter(|cell| is_value(cell)).take(2).count()
}

/// The width that nearly all of `widths` are.
fn steady_width(mut widths: Vec<usize>) -> Option<usize> {
    widths.sort_unstable();
    let usual = widths[widths.len() / 2];
    (widths.iter().filter(|&&width| width == usual).count() * 10 >= widths.len() * 9).then_some(usual)
}

fn detect_with(separator: Separator, lines: &[Line]) -> Option<(Dialect, Preview)> {
    let quoted = &mut Unquoter::default();
    let last: Vec<_> = lines.iter().rev().take(MIN_ROWS).map(|line| separator.split_text(&line.text, quoted)).collect();
    let has_word =
        |cells: &[String], column: usize| cells.len() > 2 && cells.get(column).is_some_and(|cell| is_word(cell));
    let column = (0..KEY_COLUMNS)
        .find(|&column| last.iter().filter(|cells| has_word(cells, column)).count() * 10 >= MIN_ROWS * 8)?;

    let cells: Vec<Vec<String>> = lines.iter().map(|line| separator.split_text(&line.text, quoted)).collect();
    let is_row =
        |index: &usize| !lines[*index].is_comment && has_word(&cells[*index], column) && values_in(&cells[*index]) >= 2;
    let mut widths: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for index in (0..lines.len()).filter(is_row) {
        widths.entry(&cells[index][column]).or_default().push(cells[index].len());
    }
    widths.retain(|_, widths| widths.len() >= 3);
    let common_rows: usize = widths.values().map(Vec::len).sum();
    let first = (0..lines.len()).filter(is_row).find(|&index| widths.contains_key(cells[index][column].as_str()))?;
    let is_header = |index: &usize| cells[*index].len() > 2 && values_in(&cells[*index]) == 0;
    let headers: Headers = (0..lines.len())
        .filter(is_header)
        .filter(|&index| {
            has_word(&cells[index], column)
                && (lines[index].is_comment || widths.contains_key(cells[index][column].as_str()))
        })
        .map(|index| (cells[index][column].clone(), (lines[index].number + 1, cells[index].clone())))
        .collect();
    let is_declared = headers.len() > 1 && widths.keys().any(|key| headers.contains_key(*key));
    let mut usual: Vec<usize> = widths.values().cloned().filter_map(steady_width).collect();
    usual.sort_unstable();
    usual.dedup();
    if widths.len() > MAX_SHAPES || common_rows * 2 < lines.len() - first || !is_declared && usual.len() < 2 {
        return None;
    }

    // Rare shapes may come before the first common one, but after the headers.
    let is_data = |index: &usize| is_row(index) && headers.contains_key(&cells[*index][column]);
    let first = (0..first).find(is_data).unwrap_or(first);
    let mut rows: Vec<Vec<String>> = (first..lines.len()).filter(is_row).map(|index| cells[index].clone()).collect();
    let width = rows.iter().map(Vec::len).max().filter(|&width| width <= super::MAX_COLUMNS)?;
    let common_header =
        (0..first).rev().find(is_header).filter(|&index| !is_declared && cells[index].len() * 2 > width);
    let mut names = common_header.map_or_else(Vec::new, |index| cells[index].clone());
    names.resize(width, String::new());
    for row in &mut rows {
        row.resize(width, String::new());
    }
    let byte = if let Separator::Byte(byte) = separator { Some(byte) } else { None };
    let columns = (0..width).map(|column| rows.iter().map(move |row| row[column].as_str()));
    let (notation, _) = Notation::of(columns, byte).ok()?;
    let lines_above = lines[first].number;
    let header_line = common_header.map(|index| lines[index].number + 1);
    let preview = Preview {
        delimiting: Some(Delimiting { separator, notation, header_line, lines_above, names: names.clone() }),
        names,
        rows,
        format: format!("{}, with rows of several shapes", dialect::describe(separator, false)),
        lines_above: Some(lines_above),
        notation,
        key_column: Some(column),
        shapes: Some(headers),
        ..Preview::default()
    };
    Some((Dialect { separator, header: String::new(), lines_above }, preview))
}

/// `None` if all rows have one shape.
pub(super) fn detect(physical: &[String]) -> Option<(Dialect, Preview)> {
    let lines = dialect::logical_lines(physical);
    [b'\t', b';', b','].into_iter().find_map(|byte| detect_with(Separator::Byte(byte), &lines))
}

impl Preview {
    /// The preview of one key's `rows`, under the header of their shape if they have one.
    pub(super) fn of_key(&self, key: &str, mut rows: Vec<Vec<String>>) -> Self {
        let mut own = Self { rows: Vec::new(), shapes: None, ..self.clone() };
        if let Some((headers, delimiting)) = self.shapes.as_ref().zip(own.delimiting.as_mut()) {
            let filled = |row: &Vec<String>| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
            let mut width = rows.iter().map(filled).max().unwrap_or(0);
            if let Some((line, names)) = headers.get(key) {
                own.names.clone_from(names);
                width = width.max(names.len());
                delimiting.header_line = Some(*line).filter(|&line| line <= delimiting.lines_above);
                rows.retain(|row| row != names);
            }
            own.names.resize(width.max(self.key_column.map_or(0, |column| column + 1)), String::new());
            delimiting.names.clone_from(&own.names);
        }
        for row in &mut rows {
            row.resize(own.names.len(), String::new());
        }
        Self { rows, ..own }
    }
}
