//! Puts timing faults into sentences.

use std::ops::Range;

use crate::statistics::{median, nearest_count};
use crate::{Delta, Finding, FindingKind, Gap, Span, StreamKind, Time, Timing};

/// A trouble in more places than this recurs all through the stream, and is one finding.
const MAX_PLACES: usize = 10;

/// So many gaps close together are one lossy stretch.
const MIN_RECURRING_GAPS: usize = 30;
/// Gaps are close together if fewer frames lie between them.
const MAX_FRAMES_BETWEEN: usize = 100;

fn gap_findings(timing: &Timing, kind: StreamKind) -> Vec<Finding> {
    let single = |gap: &Gap| {
        let frames = kind.counted(gap.count);
        let length = gap.span.length();
        let message = match kind {
            StreamKind::Audio => format!("{length} of sound missing ({frames})"),
            _ => format!("{frames} missing ({length})"),
        };
        Finding::new(FindingKind::Gap, message).at(gap.span).counting(gap.count)
    };
    let are_close = |a: &Gap, b: &Gap| match kind {
        StreamKind::Audio => b.span.start - a.span.end < Delta::SECOND,
        _ => timing.count_before(b.span.start).saturating_sub(timing.count_before(a.span.end)) < MAX_FRAMES_BETWEEN,
    };
    let mut findings = Vec::new();
    for stretch in timing.gaps().chunk_by(are_close) {
        // A hole that is far longer than the others has another cause, and must not hide among them.
        let max_count = 20.0 * median(stretch.iter().map(|gap| gap.count as f64));
        let (small, large): (Vec<&Gap>, Vec<&Gap>) = stretch.iter().partition(|gap| gap.count as f64 <= max_count);
        if small.len() < MIN_RECURRING_GAPS {
            findings.extend(stretch.iter().map(single));
            continue;
        }
        let count = small.iter().fold(0_usize, |sum, gap| sum.saturating_add(gap.count));
        let length = small[small.len() - 1].span.end - small[0].span.start;
        let longest = small.iter().map(|gap| gap.span.length()).max().unwrap_or_default();
        let message =
            format!("{} missing in {} gaps over {length}, of at most {longest}", kind.counted(count), small.len());
        findings
            .push(Finding::new(FindingKind::Gap, message).at_each(small.iter().map(|gap| gap.span)).counting(count));
        findings.extend(large.into_iter().map(single));
    }
    findings
}

/// The gaps, duplicates and rate changes of a stream, on its source's clock. Thirty or more gaps close together are
/// one finding, which has each as one of its [places](Finding::places).
pub fn findings(timing: &Timing, kind: StreamKind) -> Vec<Finding> {
    let gaps = gap_findings(timing, kind).into_iter();
    let duplicates = gathered(timing.duplicates()).into_iter().map(|(frames, count)| {
        let message = format!("{} with the same time as the one before", kind.counted(count));
        let inside = timing.duplicates().iter().filter(|frame| frames.contains(frame));
        let places = inside.map(|&frame| timing.span_of(frame..frame + 1));
        Finding::new(FindingKind::Duplicate, message).at_each(places).counting(count)
    });
    // A sound's new sample rate loses nothing, and its reader tells of it as a change of format.
    let rate_changes = if kind == StreamKind::Audio { Vec::new() } else { rate_changes(timing) };
    gaps.chain(duplicates).chain(rate_changes).collect()
}

/// Groups rising frame numbers into places, each with its count. Many places become one.
pub fn gathered(frames: &[usize]) -> Vec<(Range<usize>, usize)> {
    let place = |frames: &[usize]| (frames[0]..frames[frames.len() - 1] + 1, frames.len());
    let places: Vec<_> = frames.chunk_by(|a, b| *b <= a + 2).map(place).take(MAX_PLACES + 1).collect();
    if places.len() > MAX_PLACES { vec![place(frames)] } else { places }
}

/// Findings for clock jumps, each given by the time of the first frame after it and the clock's step.
pub fn jump_findings(jumps: &[(Time, Delta)]) -> Vec<Finding> {
    if jumps.len() > MAX_PLACES {
        let message = format!("The clock jumps {} times; each piece is placed after the one before", jumps.len());
        return vec![
            Finding::new(FindingKind::ClockJump, message)
                .at_each(jumps.iter().map(|&(time, _)| Span::instant(time)))
                .counting(jumps.len()),
        ];
    }
    let finding = |&(time, step): &(Time, Delta)| {
        let way = if step < Delta::ZERO { "back" } else { "forward" };
        let message = format!("The clock jumps {way} by {}; what follows is placed right after", step.abs());
        Finding::new(FindingKind::ClockJump, message).at(Span::instant(time))
    };
    jumps.iter().map(finding).collect()
}

fn rate_changes(timing: &Timing) -> Vec<Finding> {
    let hertz = |period_ns: f64| {
        let rate = 1e9 / period_ns;
        match rate {
            ..0.1 => format!("{rate:.1e}"),
            ..100.0 => format!("{}", (rate * 100.0).round() / 100.0),
            _ => nearest_count(rate).to_string(),
        }
    };
    let pieces = timing.pieces();
    let end_of = |index: usize| pieces.get(index + 1).map_or(timing.span().end, |next| next.start);
    if pieces.len() > MAX_PLACES + 1 {
        let periods = pieces.iter().map(|piece| piece.period_ns);
        let (slowest, fastest) = (periods.clone().fold(0.0, f64::max), periods.fold(f64::MAX, f64::min));
        let message =
            format!("Rate changes {} times, between {} and {} Hz", pieces.len() - 1, hertz(slowest), hertz(fastest));
        return vec![Finding::new(FindingKind::RateChange, message).at(Span::new(pieces[1].start, timing.span().end))];
    }
    let change = |index: usize| {
        let message = format!(
            "Rate changes from {} to {} Hz",
            hertz(pieces[index - 1].period_ns),
            hertz(pieces[index].period_ns)
        );
        Finding::new(FindingKind::RateChange, message).at(Span::new(pieces[index].start, end_of(index)))
    };
    (1..pieces.len()).map(change).collect()
}
