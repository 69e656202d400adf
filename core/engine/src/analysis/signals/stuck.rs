//! Sensor channels that stop changing.

use std::collections::BTreeMap;
use std::ops::Range;

use hyperframes_formats::table::{Channel, Table};
use hyperframes_model::{Delta, Finding, FindingKind, Timing};
use hyperframes_store::Column;
use rayon::prelude::*;

use super::unless_recurring;

const SHORTEST: Delta = Delta::millis(500);
const MIN_ROWS: usize = 20;
/// The rows on each side that show how lively a channel is.
const CONTEXT_ROWS: usize = 50;
/// A quantity that holds still more often does so by nature.
const MAX_HOLDS: usize = 3;

/// One finding for each stretch, however many channels stick in it.
pub(super) fn findings(table: &Table, timing: &Timing) -> Vec<Finding> {
    let mut stretches: BTreeMap<(usize, usize), Vec<&str>> = BTreeMap::new();
    let stuck: Vec<Vec<_>> = table.channels.par_iter().map(|channel| stuck_rows(channel).collect()).collect();
    for (channel, stuck) in table.channels.iter().zip(stuck) {
        for rows in stuck.into_iter().filter(|rows| timing.span_of(rows.clone()).length() >= SHORTEST) {
            stretches.entry((rows.start, rows.end)).or_default().push(&channel.name);
        }
    }
    let finding = |((start, end), names): ((usize, usize), Vec<&str>)| {
        let span = timing.span_of(start..end);
        let subject = if names.len() > 4 { format!("{} channels", names.len()) } else { names.join(", ") };
        Finding::new(FindingKind::Stuck, format!("{subject} stuck for {}", span.length()))
            .at(span)
            .counting(end - start)
    };
    unless_recurring(stretches.into_iter().map(finding).collect(), |places| {
        format!("Channels stuck in {places} places")
    })
}

/// Whether a value that holds through `rows` is where a quantity has come to rest: at an end of what it does on both
/// `sides`, or with no leap when it goes on although it has no noise that could have stopped.
fn is_at_rest(values: &Column<f64>, rows: &Range<usize>, sides: &[Range<usize>; 2]) -> bool {
    let held = values.at(rows.start);
    let around: Vec<f64> =
        sides.iter().flat_map(|side| values.within(side.clone())).filter(|value| !value.is_nan()).collect();
    let steps: Vec<f64> = around.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let turns = steps.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count();
    let usual_step = steps.iter().map(|step| step.abs()).sum::<f64>() / steps.len().max(1) as f64;
    let leaps = values.get(rows.end).is_some_and(|next| (next - held).abs() > 4.0 * usual_step);
    let is_at_an_end = around.iter().all(|&value| value >= held) || around.iter().all(|&value| value <= held);
    let is_noisy = turns * 4 >= steps.len();
    if is_noisy {
        is_at_an_end && held == 0.0 && !leaps
    } else {
        is_at_an_end && held == 0.0 || !leaps && rows.end < values.len()
    }
}

/// Whether the value that holds through `rows` is one that the quantity is known to stay at: the one that it began with,
/// a limit of its range that it comes close to on these `sides`, or one that it often returns to there.
#[expect(clippy::float_cmp, reason = "a resting value repeats exactly")]
fn is_resting_value(channel: &Channel, rows: &Range<usize>, sides: &[Range<usize>; 2]) -> bool {
    let values = &channel.values;
    let held = values.at(rows.start);
    let around = || sides.iter().flat_map(|side| values.within(side.clone()));
    let began_with_it = values.within(0..MIN_ROWS).all(|value| value == held);
    let is_limit = channel.whole_extent().is_some_and(|[low, high]| {
        (held == low || held == high)
            && around().any(|value| value != held && (value - held).abs() < 0.05 * (high - low))
    });
    began_with_it || is_limit || around().filter(|&value| value == held).count() * 8 > around().count()
}

/// Long runs of one value in a channel that changes with nearly every row around them.
///
/// A command or a state that rests most of the time is not stuck, nor is a value that came to rest
/// at zero or at its limit step by step. A quantity that `may_rest`, such as a pedal or a speed, needs more evidence.
#[expect(clippy::float_cmp, reason = "a stuck value repeats exactly")]
fn stuck_rows(channel: &Channel) -> impl Iterator<Item = Range<usize>> {
    let values = &channel.values;
    let len = values.len();
    let may_rest = !super::dead::is_never_still(channel);
    let repeats = move |row: usize| row > 0 && values.at(row) == values.at(row - 1);
    let mut long = Vec::new();
    // The NaN after the last row ends the last run.
    values.iter().chain([f64::NAN]).enumerate().fold((0, f64::NAN), |(first, held), (row, value)| {
        if value != held && row - first > MIN_ROWS {
            long.push(first + 1..row);
        }
        (if value == held { first } else { row }, value)
    });
    let rests_often = long.len() > 3 && long.iter().map(Range::len).sum::<usize>() * 4 > len;
    let is_habit = may_rest && long.len() > MAX_HOLDS;
    long.into_iter().filter(move |rows| {
        let sides =
            [rows.start.saturating_sub(CONTEXT_ROWS).max(1)..rows.start, rows.end..(rows.end + CONTEXT_ROWS).min(len)];
        let is_lively = |side: &Range<usize>| {
            side.clone().filter(|&row| !repeats(row) && !values.at(row).is_nan()).count() * 10 >= side.len() * 7
        };
        let usual_step = |side: &Range<usize>| {
            side.clone().map(|row| (values.at(row) - values.at(row - 1)).abs()).sum::<f64>() / side.len() as f64
        };
        let eases_to_zero = values.at(rows.start) == 0.0
            && (rows.start < 2 || values.at(rows.start - 2).abs() <= 1.5 * usual_step(&sides[0]))
            && (rows.end == len || values.at(rows.end).abs() <= 1.5 * usual_step(&sides[1]));
        let rests = rests_often
            || is_habit
            || eases_to_zero
            || may_rest && (is_at_rest(values, rows, &sides) || is_resting_value(channel, rows, &sides));
        !rests && sides.iter().map(Range::len).sum::<usize>() >= MIN_ROWS && sides.iter().all(is_lively)
    })
}
