//! The parsed rows of a long table, kept in the cache so that it reopens without being parsed.

use std::io::{self, Write};

use hyperframes_store::{Column, FileState, cache};

use super::TableError;
use super::rows::Rows;
use super::schema::Schema;
use crate::{Fingerprint, Input};

/// A smaller table is parsed in under a tenth of a second.
const MIN_BYTES: u64 = 20 << 20;

/// The rows from the cache, or else from `parse`.
pub(super) fn or_parsed(
    input: &Input<'_>,
    schema: &Schema,
    parse: impl FnOnce() -> Result<Rows, TableError>,
) -> Result<Rows, TableError> {
    let Some(entry) = entry(input, schema) else { return parse() };
    if let Some(rows) = load(&entry) {
        return Ok(rows);
    }
    let rows = parse()?;
    // An entry that might fill the cache by itself would only push the others out.
    let max_bytes = rows.times.len() * (10 + 8 * rows.channels.len());
    if input.fills_cache && (max_bytes as u64) < cache::MAX_BYTES {
        entry.store_pieces(|out| store(out, &rows));
    }
    Ok(rows)
}

fn entry(input: &Input<'_>, schema: &Schema) -> Option<cache::Entry> {
    let path = &*input.file.path;
    path.metadata().ok().filter(|metadata| metadata.len() >= MIN_BYTES)?;
    let file = (FileState::of(path), Fingerprint::of(path).ok()?.hash);
    // The schema follows from the file and the options, but for a unit that the other sources suggest.
    let guessed_unit = schema.unit_guess.as_ref().map(|guess| guess.taken.name());
    cache::Entry::new("rows", &(file, input.options, guessed_unit))
}

fn store(out: &mut dyn Write, rows: &Rows) -> io::Result<()> {
    cache::put(out, &(rows, rows.channels.len()))?;
    rows.times.write_to(out)?;
    rows.lines.write_to(out)?;
    rows.arrivals.write_to(out)?;
    rows.sequence.write_to(out)?;
    rows.labels.write_to(out)?;
    rows.channels.iter().try_for_each(|values| values.write_to(out))
}

fn load(entry: &cache::Entry) -> Option<Rows> {
    let pieces = &mut entry.pieces()?;
    let (mut rows, channels): (Rows, usize) = pieces.take()?;
    rows.times = Column::read_from(pieces)?;
    rows.lines = Column::read_from(pieces)?;
    rows.arrivals = Column::read_from(pieces)?;
    rows.sequence = Column::read_from(pieces)?;
    rows.labels = Column::read_from(pieces)?;
    rows.channels = (0..channels).map(|_| Column::read_from(pieces)).collect::<Option<_>>()?;
    Some(rows)
}
