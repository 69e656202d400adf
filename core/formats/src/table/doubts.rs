//! What a table that reads without a fault may still have lost or hidden.

use std::path::Path;
use std::sync::LazyLock;

use hyperframes_model::{Delta, Finding, FindingKind, StreamKind, Timing};
use hyperframes_store::Column;
use regex_lite::Regex;

use super::{Channel, Preview};

/// Fewer rows are too little evidence for any of these findings.
const MIN_ROWS: usize = 20;
/// A shorter loss of signal is ordinary, as when an eye tracker's wearer blinks.
const MIN_OUTAGE: Delta = Delta::SECOND;

/// A number with its unit.
static READING: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r"^[-+]?\d+[.,]\d+ ?[^\s\d,]{1,5}(?:,|$)"));

/// What is to be said of the whole file.
pub(super) fn of_file(path: &Path, preview: &Preview, labels: &Column<String>) -> Vec<Finding> {
    let other_table = preview.passed_rows.map(|rows| {
        let message =
            format!("{rows} rows above its header are another table, and are not read; give each a file of its own");
        Finding::new(FindingKind::Unread, message).counting(rows)
    });
    let are_readings = labels.len() >= MIN_ROWS && labels.iter().take(100).all(|label| READING.is_match(&label));
    let readings = are_readings.then(|| {
        let message = format!(
            "its values, such as \"{:.20}\", are text, so they are shown as events and no gap is looked for; save them as plain numbers",
            labels.at(0)
        );
        Finding::new(FindingKind::Unread, message)
    });
    let encoding = preview.lines_above.and_then(|_| crate::text::guessed_encoding(path).ok().flatten());
    let encoding = encoding.map(|own| Finding::new(FindingKind::Guess, format!("its text is read as {}", own.name())));
    other_table.into_iter().chain(readings).chain(encoding).collect()
}

/// Where a periodic sensor goes on stamping rows and has no value in any, though it fills its other rows.
pub(super) fn outages(channels: &[Channel], timing: &Timing) -> Option<Finding> {
    let fewest_holes = channels.iter().map(|channel| channel.values.holes()).min()?;
    if fewest_holes < MIN_ROWS || timing.rate_hz().is_none() {
        return None;
    }
    let is_empty: Vec<bool> =
        (0..timing.len()).map(|row| channels.iter().all(|own| own.values.at(row).is_nan())).collect();
    let (mut empty, mut filled_runs, mut start) = (Vec::new(), 0, 0);
    for run in is_empty.chunk_by(|a, b| a == b) {
        if run[0] {
            empty.push(start..start + run.len());
        }
        filled_runs += usize::from(!run[0]);
        start += run.len();
    }
    // A slow sensor in a fast table leaves rows empty by design.
    let filled = timing.len() - empty.iter().map(ExactSizeIterator::len).sum::<usize>();
    empty.retain(|rows| rows.len() >= MIN_ROWS && timing.span_of(rows.clone()).length() >= MIN_OUTAGE);
    let count = empty.iter().map(ExactSizeIterator::len).sum();
    (count > 0 && filled >= MIN_ROWS * filled_runs).then(|| {
        let message = format!("{} with a time and no value", StreamKind::Sensor.counted(count));
        Finding::new(FindingKind::BadRow, message)
            .at_each(empty.into_iter().map(|rows| timing.span_of(rows)))
            .counting(count)
    })
}
