//! The stretches in which nothing is wrong.

use hyperframes_model::assemble::Status;
use hyperframes_model::{Delta, Span};

use crate::tune::Trial;

/// Every run of `ok` hyperframes that is at least `shortest` long. The cost follows the faults, not the hyperframes.
pub fn clean_stretches(trial: &Trial, whole: Span, shortest: Delta) -> Vec<Span> {
    let mut faulty = Vec::new();
    for part in &trial.parts {
        let mut runs = vec![(0, part.windows.len())];
        while let Some((start, end)) = runs.pop() {
            let Some((first, last)) = part.windows.get(start).zip(part.windows.get(end.saturating_sub(1))) else {
                continue;
            };
            let span = first.span.hull(last.span);
            let counts = part.counts(first, last);
            let is_absent = |stream: usize| {
                counts[stream].status == Status::Partial && !part.timeline.streams()[stream].span().overlaps(span)
            };
            if counts.iter().all(|counts| counts.status == Status::Ok) {
                continue;
            }
            if end - start == 1 || (0..counts.len()).any(|stream| is_absent(stream) && part.live.is_none()) {
                faulty.push(span);
            } else {
                runs.extend([(start, start.midpoint(end)), (start.midpoint(end), end)]);
            }
        }
    }
    faulty.sort_by_key(|span| span.start);
    let (mut clean, mut from) = (Vec::new(), whole.start);
    for fault in faulty.into_iter().chain([Span::new(whole.end, whole.end)]) {
        clean
            .extend(Some(Span::new(from, fault.start)).filter(|span| span.length() >= shortest.max(Delta::NANOSECOND)));
        from = from.max(fault.end);
    }
    clean
}
