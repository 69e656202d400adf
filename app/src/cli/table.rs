//! Tables for a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::terminal::printable;

/// Writes `rows` under `header`. A title that begins with `>` aligns its column to the right.
pub fn write<const COLUMNS: usize>(
    out: &mut impl Write,
    header: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> io::Result<()> {
    let titles = header.map(|title| title.trim_start_matches('>').to_owned());
    let rows: Vec<[String; COLUMNS]> =
        [titles].into_iter().chain(rows).map(|row| row.map(|cell| printable(&cell))).collect();
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    for row in &rows {
        let cells = (0..COLUMNS).map(|column| {
            let cell = &row[column];
            let padding = " ".repeat(widths[column] - row[column].width());
            if header[column].starts_with('>') { format!("{padding}{cell}") } else { format!("{cell}{padding}") }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
