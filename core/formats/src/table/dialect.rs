//! Works out how a delimited text file is laid out: its separator, title lines, header and notation.

use std::collections::BTreeMap;

use super::delimited::{self, Separator, Unquoter};
use super::header::{self, is_units};
use super::layout::Delimiting;
use super::names::Name;
use super::number::{Notation, is_hole, is_value};
use super::{MAX_COLUMNS, Preview, TableError};

/// How far above the first good row a header is looked for.
const HEADER_REACH: usize = 8;
/// So many lines of values above the header are a table of their own, and no calibration.
const MAX_TITLE_ROWS: usize = 20;
const JUDGED_LINES: usize = 100;

pub(super) struct Dialect {
    pub separator: Separator,
    /// The header as it stands in the file; empty if there is none.
    pub header: String,
    /// The titles and the header.
    pub lines_above: usize,
}

pub(super) struct Line {
    pub number: usize,
    pub is_comment: bool,
    pub text: String,
}

/// The lines with something in them, those of one quoted cell joined.
pub(super) fn logical_lines(lines: &[String]) -> Vec<Line> {
    let mut logical = Vec::new();
    let mut number = 0;
    while number < lines.len() {
        let more = delimited::continuation(lines[number].as_bytes(), lines[number + 1..].iter().map(String::as_bytes));
        let text = lines[number..=number + more].join("\n");
        let comment =
            delimited::comment(text.as_bytes()).map(|rest| String::from_utf8_lossy(rest).trim_start().to_owned());
        if text.contains(|letter: char| !letter.is_whitespace() && !",;|\"".contains(letter)) {
            logical.push(Line { number, is_comment: comment.is_some(), text: comment.unwrap_or(text) });
        }
        number += more + 1;
    }
    logical
}

/// How well a separator fits, and what it makes of the lines.
struct Fit {
    separator: Separator,
    width: usize,
    /// The columns that nearly always hold a number or a time.
    value_columns: Vec<usize>,
    /// Whether every row begins with an empty cell, unlike the titles above.
    is_indented: bool,
    /// The share of lines that have a value and more than one cell.
    share_split: f64,
    /// The share of cells that hold a value.
    share_values: f64,
}

impl Fit {
    fn of(separator: Separator, judged: &[&Line], quoted: &mut Unquoter) -> Option<Self> {
        let is_indented = matches!(separator, Separator::Byte(byte) if judged.iter().all(|line| line.text.as_bytes().first() == Some(&byte)));
        let rows = judged.iter().map(|line| separator.split_text(&line.text, quoted));
        let rows: Vec<Vec<bool>> = rows
            .filter(|row| row.len() > 1 || separator == Separator::None)
            .map(|row| row.iter().map(|cell| is_value(cell)).collect::<Vec<_>>())
            .filter(|values| values.contains(&true))
            .collect();
        let mut widths = BTreeMap::new();
        for row in &rows {
            *widths.entry(row.len()).or_insert(0) += 1;
        }
        let (width, _) = widths.into_iter().max_by_key(|&(_, count)| count)?;
        let filled = |column: usize| rows.iter().filter(|row| row.get(column) == Some(&true)).count();
        let values: usize = (0..width).map(filled).sum();
        Some(Self {
            separator,
            width,
            value_columns: (0..width).filter(|&column| filled(column) * 10 >= rows.len() * 8).collect(),
            is_indented,
            share_split: rows.len() as f64 / judged.len() as f64,
            share_values: values as f64 / (width * judged.len()) as f64,
        })
    }

    fn is_row(&self, cells: &[String]) -> bool {
        let fits = |&column: &usize| cells.get(column).is_some_and(|cell| is_value(cell) || is_hole(cell.as_bytes()));
        self.value_columns.iter().all(fits) && cells.iter().any(|cell| is_value(cell))
    }

    /// A title fills few of the cells, and a damaged row has values where the others do.
    fn is_header(&self, cells: &[String]) -> bool {
        let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
        let has_time = has_time_name(cells);
        let fits = cells.len() + 1 >= self.width
            && (filled * 2 > self.width || has_time && filled * 2 == self.width || cells[0].is_empty() && filled > 0);
        let is_wordy = matches!(self.separator, Separator::Spaces { .. }) && cells.len() != self.width && !has_time;
        // Channels may be named by numbers.
        let is_counted = self.value_columns.first() == Some(&0) && Name::new(&cells[0]).is_sequence();
        let is_setting = cells.iter().any(|cell| cell == "=");
        fits && !is_wordy
            && !is_setting
            && (has_time
                || is_counted
                || !self.value_columns.iter().any(|&column| cells.get(column).is_some_and(|cell| is_value(cell))))
    }
}

fn best_fit(lines: &[Line], quoted: &mut Unquoter) -> Option<Fit> {
    let mut plain: Vec<&Line> = lines.iter().filter(|line| !line.is_comment).collect();
    // A footer, such as a summary in words or a signature, tells nothing of the rows.
    let has_value = |line: &&Line| line.text.split([',', ';', '\t', '|', ' ', '"']).any(is_value);
    plain.truncate(plain.iter().rposition(has_value).map_or(plain.len(), |last| last + 1));
    // Titles are at the top, so the last lines are judged.
    let judged = &plain[(plain.len() / 2).max(plain.len().saturating_sub(JUDGED_LINES))..];
    let mut fit = |separator| Fit::of(separator, judged, quoted).filter(|fit| fit.share_split >= 0.5);
    // These are never part of a number, so they decide. Commas and blanks may be.
    if let Some(sure) = [b'\t', b';', b'|'].into_iter().find_map(|byte| fit(Separator::Byte(byte))) {
        return Some(sure);
    }
    let spaces = [false, true].map(|joins_dates| Separator::Spaces { joins_dates });
    let fits: Vec<Fit> = [Separator::Byte(b','), Separator::None].into_iter().chain(spaces).filter_map(fit).collect();
    let mut score = |fit: &Fit| {
        let above = lines
            .iter()
            .map(|line| fit.separator.split_text(&line.text, quoted))
            .take_while(|cells| !fit.is_row(cells));
        let header_agrees =
            above.last().is_some_and(|cells| cells.len() == fit.width && (fit.width > 1 || !cells[0].contains(',')));
        fit.share_values + if header_agrees { 0.3 } else { 0.0 }
    };
    fits.into_iter().map(|fit| (score(&fit), fit)).rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, fit)| fit)
}

fn why_no_table(lines: &[Line]) -> TableError {
    let is_header = |line: &Line| line.text.split([',', ';', '\t']).any(|name| Name::new(name).time_rank() == Some(0));
    match lines.iter().position(is_header) {
        Some(header) if header + 1 == lines.len() => TableError::NoRows,
        Some(header) if lines[header].text.contains([',', ';', '\t']) => TableError::Unclear(format!(
            "line {} has no time that can be read: \"{:.60}\"",
            lines[header + 1].number + 1,
            lines[header + 1].text
        )),
        _ => TableError::NoTable,
    }
}

pub(super) fn detect(physical: &[String]) -> Result<(Dialect, Preview), TableError> {
    let lines = logical_lines(physical);
    let quoted = &mut Unquoter::default();
    let Some(fit) = best_fit(&lines, quoted) else {
        return Err(why_no_table(&lines));
    };
    if fit.width > MAX_COLUMNS {
        return Err(TableError::TooManyColumns(fit.width));
    }
    let cells: Vec<Vec<String>> = lines.iter().map(|line| fit.separator.split_text(&line.text, quoted)).collect();
    let title_lines = if fit.is_indented { indented_titles(&fit, &cells) } else { 0 };
    let is_row = |index: &usize| *index >= title_lines && !lines[*index].is_comment && fit.is_row(&cells[*index]);
    // A title may look like a row, but then a header that names a time follows it.
    let is_named_header =
        |index: usize| !is_row(&index) && fit.is_header(&cells[index]) && has_time_name(&cells[index]);
    // So may a number that stands alone above a header.
    let is_lone_number = |index: &usize| {
        fit.value_columns.len() > 2
            && cells[*index].iter().filter(|cell| !cell.is_empty()).count() == 1
            && (index + 1..lines.len().min(index + HEADER_REACH))
                .any(|later| !is_row(&later) && fit.is_header(&cells[later]))
    };
    let first_row = match &lines[..] {
        [start, rate, next, ..]
            if super::titles::is_start_and_rate(&start.text, &rate.text) && next.text != start.text =>
        {
            2
        }
        _ => (0..lines.len()).filter(is_row).find(|index| !is_lone_number(index)).ok_or(TableError::NoTable)?,
    };
    // Many lines that begin with a value are no titles, but rows that are damaged or narrower than the later ones.
    let is_like_row =
        |index: &usize| !lines[*index].is_comment && cells[*index].len() > 1 && is_value(&cells[*index][0]);
    let unfit = Some((0..first_row).rev().take_while(is_like_row).count()).filter(|&count| count >= HEADER_REACH);
    let first_row = first_row - unfit.unwrap_or(0);
    let later_header = (first_row..lines.len().min(first_row + HEADER_REACH)).find(|&index| is_named_header(index));
    let first_row =
        later_header.filter(|_| !(0..first_row).any(is_named_header)).map_or(first_row, |header| header + 1);

    let candidates = || {
        (first_row.saturating_sub(HEADER_REACH).max(title_lines)..first_row)
            .rev()
            .filter(|&index| fit.is_header(&cells[index]))
    };
    let header = candidates().find(|&index| has_time_name(&cells[index]) && !is_units(&cells[index])).or_else(|| {
        let nearest = candidates().next()?;
        Some(candidates().nth(1).filter(|&above| above + 1 == nearest && is_units(&cells[nearest])).unwrap_or(nearest))
    });
    let mut below = header.map_or(first_row, |index| index + 1);
    below += usize::from(header.is_some() && below < first_row && is_units(&cells[below]));
    // Further lines of a header have nothing above the times, and no value.
    let is_header_too = |own: &Vec<String>| own[0].is_empty() && !own.iter().any(|cell| is_value(cell));
    below += cells[below.min(first_row)..first_row].iter().take_while(|own| is_header_too(own)).count();
    let mut names = header.map_or_else(
        || header::listed(lines[..first_row].iter().map(|line| line.text.as_str()), fit.width),
        |index| header::joined(&cells[..index], &cells[index], &cells[index + 1..below]),
    );
    // A line that begins with a label is one more title, and no damaged row.
    below += cells[below.min(first_row)..first_row].iter().take_while(|own| own[0].ends_with(':')).count();
    let passed_rows =
        Some((0..header.unwrap_or(first_row)).filter(is_like_row).count()).filter(|&count| count >= MAX_TITLE_ROWS);
    let rows = (below..lines.len()).filter(is_row).map(|index| cells[index].clone());
    let mut rows: Vec<Vec<String>> = rows.collect();
    check_width(&lines[..first_row], &cells, header, &fit, &rows)?;
    names.truncate(MAX_COLUMNS);
    for row in &mut rows {
        row.resize(names.len(), String::new());
    }

    let columns = (0..names.len()).map(|column| rows.iter().map(move |row| row[column].as_str()));
    let separator = if let Separator::Byte(byte) = fit.separator { Some(byte) } else { None };
    let (notation, unclear) = Notation::of(columns, separator).map_err(|cell| {
        TableError::Unclear(format!(
            "the comma in \"{cell}\" may mark decimals or thousands; save the numbers without it"
        ))
    })?;
    let guess = unclear.map(|cell| format!("the mark in \"{cell}\" is read as a decimal one, and not for thousands"));
    let has_commas =
        notation != Notation::DecimalPoint && rows.iter().flatten().any(|cell| cell.contains(',') && is_value(cell));
    let dialect = Dialect {
        separator: fit.separator,
        header: header.map_or_else(String::new, |index| physical[lines[index].number].clone()),
        // Lines between the header and the first good row are read, and reported.
        lines_above: lines.get(below).map_or(physical.len(), |line| line.number),
    };
    let delimiting = Some(Delimiting {
        separator: fit.separator,
        notation,
        header_line: header.map(|index| lines[index].number + 1),
        lines_above: dialect.lines_above,
        names: names.clone(),
    });
    let titles = lines.into_iter().take(header.unwrap_or(first_row)).map(|line| line.text).collect();
    let lines_above = Some(dialect.lines_above);
    Ok((
        dialect,
        Preview {
            names,
            rows,
            lines_above,
            format: describe(fit.separator, has_commas),
            titles,
            notation,
            delimiting,
            guess,
            passed_rows,
            ..Preview::default()
        },
    ))
}

/// The same for an excerpt, whose layout is `known`.
pub(super) fn known(physical: &[String], known: &Delimiting) -> (Dialect, Preview) {
    let &Delimiting { separator, notation, header_line, lines_above, ref names } = known;
    let quoted = &mut Unquoter::default();
    let lines = logical_lines(physical.get(lines_above..).unwrap_or_default());
    let mut rows: Vec<_> =
        lines.iter().filter(|line| !line.is_comment).map(|line| separator.split_text(&line.text, quoted)).collect();
    for row in &mut rows {
        row.resize(names.len(), String::new());
    }
    let header = header_line.and_then(|line| physical.get(line.checked_sub(1)?)).cloned().unwrap_or_default();
    let preview = Preview {
        names: names.clone(),
        rows,
        lines_above: Some(lines_above),
        format: describe(separator, notation != Notation::DecimalPoint),
        notation,
        delimiting: Some(known.clone()),
        ..Preview::default()
    };
    (Dialect { separator, header, lines_above }, preview)
}

/// How many lines are above the header of indented rows. Such titles give a value for each column, and look like rows.
fn indented_titles(fit: &Fit, cells: &[Vec<String>]) -> usize {
    let first_row = cells.iter().position(|own| own[0].is_empty() && fit.is_row(own)).unwrap_or(0);
    let above = &cells[..first_row];
    let header = above.iter().rposition(|own| !own[0].is_empty() && !fit.is_row(own));
    header.filter(|&header| above[..header].iter().any(|own| fit.is_row(own))).unwrap_or(0)
}

fn has_time_name(cells: &[String]) -> bool {
    cells.iter().any(|cell| Name::new(cell).time_rank().is_some())
}

/// Rows with more numbers than the header has names would put values under the wrong names.
fn check_width(
    above: &[Line],
    cells: &[Vec<String>],
    header: Option<usize>,
    fit: &Fit,
    rows: &[Vec<String>],
) -> Result<(), TableError> {
    let near_header = || {
        above.len().checked_sub(1).filter(|&last| {
            cells[last].len() > 1 && cells[last].iter().any(|name| Name::new(name).time_rank() == Some(0))
        })
    };
    let Some(header) = header.or_else(near_header) else { return Ok(()) };
    let names = cells[header].len();
    let overflowing = rows
        .iter()
        .filter(|row| row.iter().skip(names).any(|cell| is_value(cell)) && is_value(&row[names - 1]))
        .count();
    if overflowing * 2 > rows.len() {
        let (line, width) = (above[header].number + 1, fit.width);
        return Err(TableError::Unclear(format!(
            "the header on line {line} has {names} names, but the rows have {width} cells; is the separator also used for decimals?"
        )));
    }
    Ok(())
}

pub(super) fn describe(separator: Separator, has_decimal_commas: bool) -> String {
    let separator = match separator {
        Separator::Byte(b',') => "Comma-separated",
        Separator::Byte(b';') => "Semicolon-separated",
        Separator::Byte(b'\t') => "Tab-separated",
        Separator::Byte(_) => "Bar-separated",
        Separator::Spaces { .. } => "Space-separated",
        Separator::None => "One column",
    };
    format!("{separator}{}", if has_decimal_commas { ", with decimal commas" } else { "" })
}
