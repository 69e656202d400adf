//! A log whose clock stepped back, and which was then sorted by time. The messages from before and after the step lie
//! among each other, and only their publishers' counters tell them apart.

use hyperframes_model::{Corrections, Delta, Finding, FindingKind, Time};

use super::clocks::{Times, median};
use super::topic::Topic;

/// A smaller step back is only messages that overtook each other.
const SMALLEST_STEP: Delta = Delta::millis(100);
/// So many messages on each side keep their order.
const SIDE_MESSAGES: usize = 20;

fn usual_interval(logged: &[Time]) -> Delta {
    median(logged.windows(2).map(|pair| pair[1] - pair[0]).collect()).unwrap_or_default()
}

fn logged_in(times: &Times, order: &[usize]) -> Vec<Time> {
    order.iter().map(|&message| times.logged[message]).collect()
}

/// The time that the clock fell back to, and by how much it fell.
fn find_step(logged: &[Time]) -> Option<(Time, Delta)> {
    let mut falls = (1..logged.len()).filter(|&at| logged[at - 1] - logged[at] > SMALLEST_STEP);
    let at = falls.next().filter(|&at| at >= SIDE_MESSAGES && at + SIDE_MESSAGES <= logged.len())?;
    let interval = usual_interval(logged);
    let keeps_pace = logged[at..at + SIDE_MESSAGES].windows(2).all(|pair| pair[1] - pair[0] <= interval * 5);
    (falls.next().is_none() && keeps_pace).then(|| (logged[at], logged[at - 1] + interval - logged[at]))
}

/// Moves the messages from after the step to follow on. It does so only if every topic has a counter.
pub(super) fn undo_step(topics: &mut [Topic], shares_counter: bool) -> Option<Finding> {
    let fullest = topics.iter().max_by_key(|topic| topic.times.logged.len())?;
    if !fullest.times.logged.is_sorted() {
        return None;
    }
    let (from, step) = find_step(&logged_in(&fullest.times, &fullest.in_counted_order(shares_counter)?))?;
    let orders: Vec<_> = topics.iter().map(|topic| topic.in_counted_order(shares_counter)).collect::<Option<_>>()?;
    for (topic, order) in topics.iter_mut().zip(orders) {
        let logged = logged_in(&topic.times, &order);
        // In a topic that is slower than the step is long, the step only shortens one interval.
        let short = usual_interval(&logged) - step.scaled(1, 2);
        let is_after = |&at: &usize| {
            logged[at] > from + step || at > 0 && logged[at] >= from - step && logged[at] - logged[at - 1] < short
        };
        let Some(first) = (0..logged.len()).find(is_after) else { continue };
        let times = &mut topic.times;
        for &message in &order[first..] {
            times.logged[message] += step;
            if times.stamps[message] != Time::ZERO {
                times.stamps[message] += step;
            }
        }
        let start = Some(times.stamps[order[first]]).filter(|&stamp| stamp != Time::ZERO);
        times.moved = Corrections::from_iter([(start.unwrap_or(logged[first] + step), step)]);
    }
    let message = format!(
        "its clock stepped back by {step} and its messages were sorted; by their counters, the later ones are placed right after"
    );
    Some(Finding::new(FindingKind::ClockJump, message))
}
