//! Finds the column that holds the times, by its name or by its values.

use hyperframes_model::{Delta, Time};
use jiff::tz::TimeZone;

use super::Preview;
use super::date::ParsedDateTime;
use super::names::Name;
use super::time_column::{date_order, is_counter, numbers, spelled};
use crate::DateOrder;

/// A column's times as numbers that sort like them.
fn ordered(preview: &Preview, column: usize) -> Vec<f64> {
    let spelled = spelled(preview, column);
    let order =
        date_order(&spelled.iter().filter_map(|each| each.day).collect::<Vec<_>>()).unwrap_or(DateOrder::DayFirst);
    let time = |each: &ParsedDateTime| each.instant(order, &TimeZone::UTC).map(Time::since_zero).or(each.clock);
    if spelled.is_empty() {
        numbers(preview, column)
    } else {
        spelled.iter().filter_map(time).map(Delta::as_seconds_f64).collect()
    }
}

/// The share of values that are above the one `lag` rows earlier, of those that differ from it.
fn share_rising(values: &[f64], lag: usize) -> Option<f64> {
    let pairs = values.iter().zip(values.iter().skip(lag));
    let (up, down) = (pairs.clone().filter(|(a, b)| b > a).count(), pairs.filter(|(a, b)| b < a).count());
    (up + down > 0).then(|| up as f64 / (up + down) as f64)
}

/// The column whose name says that it holds times. Where several do, one whose values go one way, then a whole one,
/// and then one that gives each row a time of its own.
pub(super) fn by_name(preview: &Preview, excluded: Option<usize>) -> Option<usize> {
    let candidates = (0..preview.names.len()).filter(|&column| Some(column) != excluded).filter_map(|column| {
        let is_typed = preview.typed_times.iter().any(|typed| typed.0 == column);
        let rank = Name::new(&preview.names[column]).time_rank().or(is_typed.then_some(1))?;
        let values = ordered(preview, column);
        // Rows in order of arrival only rise over some distance.
        let goes_one_way = [1, values.len() / 20 + 1]
            .into_iter()
            .any(|lag| share_rising(&values, lag).is_some_and(|share| !(0.1..=0.9).contains(&share)));
        let is_full = values.len() * 2 > preview.rows.len();
        let is_first_of_two = preview.names.len() == 2 && column == 0;
        let is_candidate = rank == 0 || is_full && (goes_one_way || values.len() == 1 || is_first_of_two);
        if !is_candidate {
            return None;
        }
        let is_patchy = values.len() * 100 < preview.rows.len() * 98;
        let rising = values.windows(2).filter(|pair| pair[1] > pair[0]).count();
        // The fraction beside whole seconds rises too, and so does a count of rows.
        let is_part =
            column > 0 && Name::new(&preview.names[column]).is_twin_of(&Name::new(&preview.names[column - 1]));
        let is_fine = values.is_sorted() && rising * 10 >= values.len() * 8 && !is_part;
        let is_coarse = rising * 10 < values.len() * 8 || rank > 0 && !is_fine;
        // A timer for each lap or step of a test begins again at zero.
        let is_timer = values.windows(2).filter(|pair| pair[1] == 0.0 && pair[0] > 0.0).count() > 1
            || has_total(preview, column, &values);
        Some((!is_full, !goes_one_way, is_timer, is_patchy, is_coarse, rank, column))
    });
    candidates.min().map(|(.., column)| column)
}

/// Whether a total time begins with the same `values` as `column`, which is then the timer of a first, long step.
fn has_total(preview: &Preview, column: usize, values: &[f64]) -> bool {
    let is_total = |column: usize| {
        let name = Name::new(&preview.names[column]);
        name.is_total() && name.time_rank().is_some()
    };
    !is_total(column)
        && (0..preview.names.len()).any(|other| is_total(other) && ordered(preview, other).get(..3) == values.get(..3))
}

/// Whether rows begin with a year and at least a month, a day and an hour, each in a column of its own.
fn begins_with_date_parts(preview: &Preview) -> bool {
    let is_within = |column: usize, range: std::ops::RangeInclusive<u16>| {
        preview.cells(column).all(|cell| cell.parse().is_ok_and(|part| range.contains(&part)))
    };
    preview.names.len() > 4 && is_within(0, 1980..=2100) && (1..4).all(|column| is_within(column, 0..=366))
}

/// The column that keeps rising, and is no mere count of rows. Dates go before numbers, and even steps before uneven ones.
pub(super) fn by_values(preview: &Preview) -> Option<usize> {
    // What rises beside the parts of a date is in hours or days, and would be taken for seconds.
    let has_date_parts = begins_with_date_parts(preview);
    let candidates = (0..preview.names.len()).filter_map(|column| {
        let values = ordered(preview, column);
        let is_date = !spelled(preview, column).is_empty();
        let mut steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.sort_by(f64::total_cmp);
        let rises = share_rising(&values, 1).is_some_and(|share| share >= 0.97) && steps[steps.len() * 9 / 10] > 0.0;
        let is_count = is_counter(&values) || Name::new(&preview.names[column]).is_sequence();
        let is_time = is_date || rises && !is_count && !has_date_parts;
        let unevenness = || if rises { 1.0 - steps[steps.len() / 10] / steps[steps.len() * 9 / 10] } else { 2.0 };
        (is_time && values.len() * 10 >= preview.rows.len() * 9).then(|| (!is_date, unevenness() > 0.5, column))
    });
    candidates.min().map(|(.., column)| column)
}
