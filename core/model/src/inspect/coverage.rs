//! Finds the periodic streams that miss an end of their recording.

use crate::statistics::median;
use crate::{Delta, Finding, FindingKind, Span, Stream, StreamKind, Time};

/// Loggers that are started and stopped by hand may outlast the recording by this much, or by a quarter of the whole.
const MAX_OVERHANG: Delta = Delta::seconds(30);

/// The late starts and early ends on the timeline, each with the index of its stream.
///
/// They are measured against the longest video, else against the median periodic stream. If another periodic
/// stream goes on far beyond that, the recording has gone on too, and that stream's end is the measure.
pub fn coverage(streams: &[Stream]) -> Vec<(usize, Finding)> {
    let extent = extent(streams);
    let mut found = Vec::new();
    for (index, stream) in streams.iter().enumerate().filter(|(_, stream)| is_periodic(stream)) {
        let own = stream.span();
        for (kind, absent, edge, verb, how) in [
            (FindingKind::StartsLate, Span::new(extent.start, own.start), own.start, "Starts", "late"),
            (FindingKind::EndsEarly, Span::new(own.end, extent.end), own.end, "Ends", "early"),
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

fn is_periodic(stream: &Stream) -> bool {
    stream.timing().rate_hz().is_some()
}

/// The span that every periodic stream should cover.
fn extent(streams: &[Stream]) -> Span {
    let spans = || streams.iter().filter(|stream| is_periodic(stream)).map(Stream::span);
    let videos = streams.iter().filter(|stream| stream.kind() == StreamKind::Video);
    let usual = videos.map(Stream::span).max_by_key(|span| span.length()).unwrap_or_else(|| {
        // Of two streams, the earlier start and the later end count.
        let start = median(spans().map(|span| span.start.since_zero().as_nanos_f64()));
        let end = -median(spans().map(|span| -span.end.since_zero().as_nanos_f64()));
        Span::new(Time::ZERO + Delta::from_nanos_f64(start), Time::ZERO + Delta::from_nanos_f64(end))
    });
    let whole = spans().fold(usual, Span::hull);
    let overhang = whole.length().scaled(1, 4).min(MAX_OVERHANG);
    Span::new(
        if usual.start - whole.start > overhang { whole.start } else { usual.start },
        if whole.end - usual.end > overhang { whole.end } else { usual.end },
    )
}
