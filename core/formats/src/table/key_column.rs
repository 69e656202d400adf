//! Finds the column that tells apart the publishers which share a table.

use std::collections::BTreeMap;

use hyperframes_model::Time;
use hyperframes_model::inspect::{self, Hints};

use super::names::Name;
use super::number::is_hole;
use super::schema::{self, Chosen, Schema};
use super::{Preview, TableError};
use crate::ImportOptions;

const MIN_ROWS: usize = 20;
const MAX_KEYS: usize = 200;
const MAX_KEY_BYTES: usize = 80;

#[derive(Clone, Copy)]
pub(super) struct KeyColumn {
    pub column: usize,
    /// Whether the rows of different keys fill different columns, so that each needs a schema of its own.
    pub has_kinds: bool,
    pub is_chosen: bool,
}

/// The indices of each key's rows.
type Groups<'a> = BTreeMap<&'a str, Vec<usize>>;

fn groups(preview: &Preview, column: usize) -> Option<Groups<'_>> {
    let mut groups = Groups::new();
    for (index, row) in preview.rows.iter().enumerate() {
        groups.entry(&row[column]).or_default().push(index);
        if groups.len() > MAX_KEYS || row[column].len() > MAX_KEY_BYTES {
            return None;
        }
    }
    Some(groups)
}

/// Whether some column is filled in nearly all rows of one key, and in none of another.
fn has_kinds(preview: &Preview, groups: &Groups<'_>) -> bool {
    (0..preview.names.len()).any(|column| {
        let filled =
            |rows: &[usize]| rows.iter().filter(|&&row| !is_hole(preview.rows[row][column].as_bytes())).count();
        let common = || groups.iter().filter(|(key, rows)| rows.len() >= 2 && !key.is_empty()).map(|(_, rows)| rows);
        common().any(|rows| filled(rows) * 10 >= rows.len() * 9) && common().any(|rows| filled(rows) == 0)
    })
}

/// Whether the keys take turns, or each begins at the start again, and most keep a schedule of their own.
fn are_publishers(groups: &Groups<'_>, times: &[Option<Time>], is_named: bool) -> bool {
    let runs = |rows: &Vec<usize>| rows.chunk_by(|a, b| a + 1 == *b).count();
    let all_runs: usize = groups.values().map(runs).sum();
    let times_of = |rows: &Vec<usize>| rows.iter().filter_map(|&row| times[row]).collect::<Vec<Time>>();
    let latest_start = groups.values().filter_map(|rows| times_of(rows).into_iter().min()).max();
    let earliest_end = groups.values().filter_map(|rows| times_of(rows).into_iter().max()).min();
    let take_turns = all_runs >= 5 * groups.len() && (is_named || all_runs * 2 > times.len());
    let is_steady = |rows: &&Vec<usize>| {
        let timing = inspect::stamped(times_of(rows), &Hints::default());
        timing.rate_hz().is_some() && timing.missing() * 3 < rows.len()
    };
    let steady_rows: usize = groups.values().filter(is_steady).map(Vec::len).sum();
    let begin_anew = is_named && all_runs == groups.len() && latest_start <= earliest_end;
    (take_turns || begin_anew) && steady_rows * 10 >= times.len() * 7
}

/// Whether the values count round and round, as a packet's number does.
fn is_cyclic_count(preview: &Preview, column: usize, keys: usize) -> bool {
    keys >= 8 && super::time_column::is_counter(&super::time_column::numbers(preview, column))
}

fn infer(preview: &Preview, options: &ImportOptions, is_meant: bool) -> Option<KeyColumn> {
    let is_whole = |cell: &str| !cell.contains(['.', ',']) || !super::number::is_value(cell);
    let candidates = (0..preview.names.len()).filter_map(|column| {
        let is_named = Name::new(&preview.names[column]).is_key();
        let is_text = preview.cells(column).take(MIN_ROWS).all(|cell| !super::number::is_value(cell));
        let is_full = || preview.cells(column).filter(|cell| is_whole(cell)).count() * 10 >= preview.rows.len() * 9;
        let may_be_key = (is_named || is_text) && is_full();
        if !may_be_key {
            return None;
        }
        let groups = groups(preview, column).filter(|groups| (2..=preview.rows.len() / 5).contains(&groups.len()))?;
        let is_count =
            preview.names[column].eq_ignore_ascii_case("id") && is_cyclic_count(preview, column, groups.len());
        (!is_count).then_some((column, is_named, groups))
    });
    let mut candidates: Vec<_> = candidates.collect();
    if candidates.is_empty() || preview.rows.len() < MIN_ROWS {
        return None;
    }
    // Of a device and a kind of sensor, the finer division is the one that leaves steady streams.
    candidates.sort_by_key(|(_, is_named, groups)| (!is_named, std::cmp::Reverse(groups.len())));
    let schema = Schema::infer(preview, options, is_meant).ok().filter(|schema| schema.labels.is_empty())?;
    let time_of = |row: &Vec<String>| schema.time.as_ref()?.read(&row.iter().map(String::as_bytes).collect::<Vec<_>>());
    let times: Vec<Option<Time>> = preview.rows.iter().map(time_of).collect();
    candidates.into_iter().find_map(|(column, is_named, groups)| {
        let has_kinds = has_kinds(preview, &groups);
        let is_kind = is_named && has_kinds && schema.time.is_some();
        (is_kind || are_publishers(&groups, &times, is_named)).then_some(KeyColumn {
            column,
            has_kinds,
            is_chosen: false,
        })
    })
}

/// `None` if the table is one stream.
pub(super) fn find(
    preview: &Preview,
    options: &ImportOptions,
    is_meant: bool,
) -> Result<Option<KeyColumn>, TableError> {
    if options.layout.is_some() {
        return Ok(None);
    }
    Ok(match schema::chosen(preview, options.key_column.as_deref(), options.specific.key_column)? {
        Chosen::NoColumn => None,
        Chosen::Column(column) => {
            let has_kinds =
                preview.shapes.is_some() || groups(preview, column).is_some_and(|own| has_kinds(preview, &own));
            Some(KeyColumn { column, has_kinds, is_chosen: true })
        }
        Chosen::Nothing => match preview.key_column {
            Some(column) => Some(KeyColumn { column, has_kinds: true, is_chosen: false }),
            None => infer(preview, options, is_meant),
        },
    })
}
