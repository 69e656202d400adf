//! Writes a sheet as CSV, with each row on the line of its number.

use std::io::{self, Write};

use calamine::{DataRef, ExcelDateTime};

use crate::table::MAX_COLUMNS;

fn spell_date(date: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, millis) = date.to_ymd_hms_milli();
    let time = format!("{hour:02}:{minute:02}:{second:02}.{millis:03}");
    if date.is_duration() && date.as_f64() >= 1.0 {
        format!("{:.0}{}", (24.0 * date.as_f64() + 1e-7).floor(), &time[2..])
    } else if date.as_f64() < 1.0 {
        time
    } else {
        format!("{year}-{month:02}-{day:02} {time}")
    }
}

fn spell(value: &DataRef<'_>) -> String {
    match value {
        DataRef::Int(whole) => whole.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(is_true) => is_true.to_string(),
        DataRef::DateTime(date) => spell_date(date),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.replace(['\r', '\n'], " ")
        }
        DataRef::SharedString(text) => text.replace(['\r', '\n'], " "),
        DataRef::Error(_) | DataRef::Empty => String::new(),
    }
}

pub(super) struct SheetWriter<W: Write> {
    out: W,
    row: u32,
    cells: Vec<String>,
    /// The most cells that a row has had. A spreadsheet fills each row up to that when it saves CSV.
    width: usize,
}

impl<W: Write> SheetWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out, row: 0, cells: Vec::new(), width: 0 }
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.width = self.width.max(self.cells.len());
        self.row += 1;
        let mut cells = std::mem::take(&mut self.cells);
        // A CSV file that was opened with the wrong separator has each of its lines in one cell.
        if self.width <= 1 || cells.is_empty() {
            return writeln!(self.out, "{}", cells.concat());
        }
        cells.resize(self.width, String::new());
        let quoted =
            |cell: String| if cell.contains([',', '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell };
        writeln!(self.out, "{}", cells.into_iter().map(quoted).collect::<Vec<_>>().join(","))
    }

    /// Cells come in the order of their rows.
    pub fn take(&mut self, (row, column): (u32, u32), value: &DataRef<'_>) -> io::Result<()> {
        const MAX_ROWS: u32 = 1 << 20;
        let (text, column) = (spell(value), column as usize);
        if text.is_empty() {
            return Ok(());
        }
        if row >= MAX_ROWS || row < self.row || column >= MAX_COLUMNS {
            return Err(io::Error::other(format!("a cell is out of order, or beyond {MAX_COLUMNS} columns")));
        }
        while self.row < row {
            self.end_row()?;
        }
        self.cells.resize(self.cells.len().max(column + 1), String::new());
        self.cells[column] = text;
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end_row()?;
        self.out.flush()
    }
}
