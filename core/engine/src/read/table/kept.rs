//! The parsed rows of a long table, kept in the cache so that it reopens without being parsed.

use std::io;

use super::TableError;
use super::rows::Rows;
use super::schema::Schema;
use crate::cache::{self, Slot};
use crate::read::{Fingerprint, Input, InputFile};

/// A smaller table is parsed in under a tenth of a second.
const LONG_BYTES: u64 = 20 << 20;

/// The rows from the cache, or else from `parse`.
pub(super) fn or_parsed(
    input: &Input<'_>,
    schema: &Schema,
    parse: impl FnOnce() -> Result<Rows, TableError>,
) -> Result<Rows, TableError> {
    let Some(slot) = slot(input.file, schema) else { return parse() };
    if let Some(rows) = load(&slot) {
        return Ok(rows);
    }
    let rows = parse()?;
    // One that might fill the cache by itself would only push the others out.
    if input.fills_cache && ((rows.times.len() * (10 + 8 * rows.channels.len())) as u64) < cache::MOST_BYTES {
        store(&slot, &rows).ok();
    }
    Ok(rows)
}

fn slot(file: &InputFile, schema: &Schema) -> Option<Slot> {
    file.path.metadata().ok().filter(|about| about.len() >= LONG_BYTES)?;
    let state = (cache::program_state(), cache::file_state(&file.path), Fingerprint::of(&file.path).ok()?);
    Slot::named("rows", format!("{state:?} {schema:?}").as_bytes())
}

fn store(slot: &Slot, rows: &Rows) -> io::Result<()> {
    slot.store_pieces(|out| {
        cache::put(out, &(rows, rows.channels.len()))?;
        rows.channels.iter().try_for_each(|values| cache::put(out, values))
    })
}

fn load(slot: &Slot) -> Option<Rows> {
    let mut pieces = slot.pieces()?;
    let (mut rows, channels): (Rows, usize) = pieces.take()?;
    rows.channels = (0..channels).map(|_| pieces.take()).collect::<Option<_>>()?;
    Some(rows)
}
