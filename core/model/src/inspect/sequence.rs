//! Gaps that a source's own frame counter reveals.

use crate::{Delta, Gap, Span, Time};

/// A longer hole may be a whole turn of the smallest counter.
const MAX_DELAYED_FRAMES: usize = 8;

/// Adds a gap for each skip in `sequence` to those found from the times.
pub(super) fn with_skips(mut gaps: Vec<Gap>, times: &[Time], sequence: &[i64]) -> Vec<Gap> {
    if sequence.len() != times.len() {
        return gaps;
    }
    let from_times = gaps.len();
    for (frame, count) in skips(sequence) {
        let (before, after) = (times[frame - 1], times[frame]);
        match gaps[..from_times].binary_search_by_key(&after, |gap| gap.span.end) {
            // The counter is exact, but one that misses most of a hole only counts what was written.
            Ok(same) if count.saturating_mul(4) >= gaps[same].count.saturating_mul(3) => gaps[same].count = count,
            Ok(_) => {}
            Err(_) => {
                let due = before + (after - before).scaled(1, count + 1);
                gaps.push(Gap { span: Span::new(due.min(after - Delta::NANOSECOND), after), count });
            }
        }
    }
    gaps.sort_by_key(|gap| gap.span.end);
    gaps.dedup_by(|later, earlier| {
        let same = later.span.end == earlier.span.end;
        earlier.count = earlier.count.saturating_add(if same { later.count } else { 0 });
        same
    });
    gaps
}

/// Drops the small gaps that a counter which runs round, and so is the sender's own, does not bear out. It is for
/// frames that are stamped in bursts as they arrive, whose times shift for good when a buffer on their way grows.
pub(super) fn without_delays(gaps: &mut Vec<Gap>, times: &[Time], sequence: &[i64]) {
    let counted = unwrapped(sequence);
    if counts_frames(sequence) && counted != sequence {
        gaps.retain(|gap| {
            let frame = times.partition_point(|&time| time < gap.span.end).clamp(1, times.len() - 1);
            gap.count > MAX_DELAYED_FRAMES || counted[frame].checked_sub(counted[frame - 1]) != Some(1)
        });
    }
}

fn counts_frames(sequence: &[i64]) -> bool {
    let by_one = sequence.windows(2).filter(|pair| pair[1].checked_sub(pair[0]) == Some(1)).count();
    by_one * 10 >= sequence.len() * 6
}

/// The frames before which numbers are missing, and how many. None if the numbers do not count frames.
fn skips(sequence: &[i64]) -> Vec<(usize, usize)> {
    if !counts_frames(sequence) {
        return Vec::new();
    }
    let counted = unwrapped(sequence);
    let mut skips = Vec::new();
    let mut first_frame = 0;
    // A counter that falls far has restarted. Within a run, numbers may be slightly out of order.
    for run in counted.chunk_by(|&a, &b| b >= a.saturating_sub(16)) {
        let mut numbers = run.to_vec();
        numbers.sort_unstable();
        // A lone wild number ends its run, and nothing counts on from it.
        let trusted = numbers.len() - usize::from(first_frame + run.len() < counted.len());
        for index in 1..trusted {
            if let Ok(count @ 1..) = usize::try_from(numbers[index].saturating_sub(numbers[index - 1]) - 1) {
                skips.push((first_frame + index, count));
            }
        }
        first_frame += run.len();
    }
    skips
}

/// Counts on through the overflows of a counter of 4, 8, 12, 16 or 32 bits.
fn unwrapped(sequence: &[i64]) -> Vec<i64> {
    let highest = sequence.iter().copied().max().unwrap_or(0);
    let mut moduli = [4, 8, 12, 16, 32].into_iter().map(|bits| 1_i64 << bits);
    let Some(modulus) = moduli.find(|&modulus| (modulus * 7 / 8..modulus).contains(&highest)) else {
        return sequence.to_vec();
    };
    let (mut carried, mut previous) = (0_i64, 0_i64);
    let count_on = |&number: &i64| {
        let turns_over = previous.saturating_sub(number) > modulus * 3 / 4;
        carried = carried.saturating_add(if turns_over { modulus } else { 0 });
        previous = number;
        number.saturating_add(carried)
    };
    sequence.iter().map(count_on).collect()
}
