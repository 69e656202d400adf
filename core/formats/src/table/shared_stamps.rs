//! Tells by their values why a table's rows share stamps.

use std::collections::HashSet;
use std::ops::Range;

use hyperframes_model::Time;
use hyperframes_model::inspect::SharedStamps;
use hyperframes_store::Column;

use super::Channel;

const JUDGED_ROWS: usize = 4000;
const MIN_GROUPS: usize = 8;
const JUDGED_CHANNELS: usize = 64;

/// Whether the values are whole numbers that differ within each instant and recur in the next, as satellites' do.
/// A counter of rows that runs round does so too, but by ones.
fn names_things(values: &[f64], groups: &[Range<usize>]) -> bool {
    let set_of =
        |group: &Range<usize>| values[group.clone()].iter().map(|value| value.to_bits()).collect::<HashSet<_>>();
    let recurs = |pair: &&[Range<usize>]| {
        let (earlier, later) = (set_of(&pair[0]), set_of(&pair[1]));
        later.len() * 2 > pair[1].len()
            && later.len() > 1
            && earlier.intersection(&later).count() * 10 >= later.len() * 8
    };
    let begins_alike =
        groups.windows(2).filter(|pair| values[pair[0].start].to_bits() == values[pair[1].start].to_bits());
    values.iter().all(|value| value.fract() == 0.0)
        && groups.windows(2).filter(recurs).count() * 10 >= groups.len() * 8
        && begins_alike.count() * 10 >= groups.len() * 8
}

/// `None` if the values do not tell.
pub(super) fn judge(times: &Column<Time>, channels: &[Channel]) -> Option<SharedStamps> {
    let times: Vec<Time> = times.within(0..JUDGED_ROWS).collect();
    let mut groups: Vec<Range<usize>> = Vec::new();
    for same in times.chunk_by(|a, b| a == b) {
        let start = groups.last().map_or(0, |last| last.end);
        groups.push(start..start + same.len());
    }
    if groups.len() < MIN_GROUPS || (times.len() - groups.len()) * 5 < times.len() {
        return None;
    }
    let columns: Vec<Vec<f64>> =
        channels.iter().take(JUDGED_CHANNELS).map(|channel| channel.values.within(0..JUDGED_ROWS).collect()).collect();
    let is_copy = |row: usize| columns.iter().all(|values| values[row].to_bits() == values[row - 1].to_bits());
    let share_of_copies =
        |rows: Vec<usize>| rows.iter().filter(|&&row| is_copy(row)).count() as f64 / rows.len() as f64;
    let repeats = groups.iter().flat_map(|group| group.clone().skip(1)).collect();
    let firsts = groups[1..].iter().map(|group| group.start).collect();
    if share_of_copies(repeats) > 0.95 && share_of_copies(firsts) < 0.5 {
        Some(SharedStamps::Copies)
    } else {
        columns.iter().any(|values| names_things(values, &groups)).then_some(SharedStamps::OneInstant)
    }
}
