//! Puts timing faults into sentences.

use std::ops::Range;

use crate::statistics::{median, nearest_count};
use crate::{Delta, Finding, FindingKind, Span, Stream, StreamKind, Time, Timing};

/// A trouble in more places than this recurs all through the stream, and is one finding.
const MOST_PLACES: usize = 10;

/// The gaps, duplicates and rate changes of a stream, on its source's clock.
pub fn findings(timing: &Timing, kind: StreamKind) -> Vec<Finding> {
    let gaps = timing.gaps().iter().map(|gap| {
        let (frames, length) = (kind.counted(gap.count), gap.span.length());
        let message = match kind {
            StreamKind::Audio => format!("{length} of sound missing ({frames})"),
            _ => format!("{frames} missing ({length})"),
        };
        Finding::new(FindingKind::Gap, message).at(gap.span).counting(gap.count)
    });
    let duplicates = gathered(timing.duplicates()).into_iter().map(|(frames, count)| {
        let message = format!("{} with the same time as the one before", kind.counted(count));
        Finding::new(FindingKind::Duplicate, message).at(timing.span_of(frames)).counting(count)
    });
    gaps.chain(duplicates).chain(rate_changes(timing)).collect()
}

/// Groups rising frame numbers into places, each with its count. Many places become one.
pub fn gathered(frames: &[usize]) -> Vec<(Range<usize>, usize)> {
    let place = |frames: &[usize]| (frames[0]..frames[frames.len() - 1] + 1, frames.len());
    let places: Vec<_> = frames.chunk_by(|a, b| *b <= a + 2).map(place).take(MOST_PLACES + 1).collect();
    if places.len() > MOST_PLACES { vec![place(frames)] } else { places }
}

/// Findings for clock jumps, each given by the time of the first frame after it and the clock's step.
pub fn jump_findings(jumps: &[(Time, Delta)]) -> Vec<Finding> {
    if let [(first, _), .., (last, _)] = jumps
        && jumps.len() > MOST_PLACES
    {
        let message = format!("The clock jumps {} times; each piece is placed after the one before", jumps.len());
        return vec![
            Finding::new(FindingKind::ClockJump, message)
                .at(Span::instant(*first).hull(Span::instant(*last)))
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
        if rate < 100.0 { format!("{}", (rate * 100.0).round() / 100.0) } else { nearest_count(rate).to_string() }
    };
    let pieces = timing.pieces();
    let end_of = |index: usize| pieces.get(index + 1).map_or(timing.span().end, |next| next.start);
    if pieces.len() > MOST_PLACES + 1 {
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

/// The late starts and early ends on the timeline, each with the index of its stream.
///
/// They are measured against the longest video, else against the median periodic stream.
pub fn coverage(streams: &[Stream]) -> Vec<(usize, Finding)> {
    let periodic = || streams.iter().enumerate().filter(|(_, stream)| stream.timing().rate_hz().is_some());
    let videos = streams.iter().filter(|stream| stream.kind() == StreamKind::Video);
    let reference = videos.map(Stream::span).max_by_key(|span| span.length()).unwrap_or_else(|| {
        // Of two streams, the earlier start and the later end count.
        let start = median(periodic().map(|(_, stream)| stream.span().start.since_zero().as_nanos_f64()));
        let end = -median(periodic().map(|(_, stream)| -stream.span().end.since_zero().as_nanos_f64()));
        Span::new(Time::ZERO + Delta::from_nanos_f64(start), Time::ZERO + Delta::from_nanos_f64(end))
    });
    let mut found = Vec::new();
    for (index, stream) in periodic() {
        let own = stream.span();
        for (kind, absent, edge, verb, how) in [
            (FindingKind::StartsLate, Span::new(reference.start, own.start), own.start, "Starts", "late"),
            (FindingKind::EndsEarly, Span::new(own.end, reference.end), own.end, "Ends", "early"),
        ] {
            let period = stream.period_at(edge).unwrap_or_default();
            if absent.length() > Delta::SECOND.max(period * 3) {
                let finding = Finding::new(kind, format!("{verb} {} {how}", absent.length()));
                found.push((index, finding.at(absent).counting(absent.length().whole_steps(period))));
            }
        }
    }
    found
}
