//! The stretches in which nothing is wrong.

use hyperframes_formats::merged_spans;
use hyperframes_model::assemble::Status;
use hyperframes_model::{Delta, FindingKind, Severity, Span};

use super::{Clip, Decision};
use crate::analysis::tune::Windowing;
use crate::recording::TimelineFinding;

/// Spans of the timeline, in order, of which none touches another.
#[derive(Clone, Debug, Default)]
pub struct SpanSet(Vec<Span>);

impl FromIterator<Span> for SpanSet {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        Self(merged_spans(spans))
    }
}

impl SpanSet {
    /// Where there is a warning or an error that the statuses of hyperframes do not already show.
    pub fn of_faults<'a>(findings: impl IntoIterator<Item = &'a TimelineFinding>) -> Self {
        use FindingKind::{Duplicate, EndsEarly, Gap, StartsLate};
        let faults = findings.into_iter().map(|each| &each.finding).filter(|finding| {
            finding.kind.severity() > Severity::Info
                && !matches!(finding.kind, Gap | Duplicate | StartsLate | EndsEarly)
        });
        faults.flat_map(|finding| finding.places().iter().copied()).collect()
    }

    pub fn of_rejections(clips: &[Clip]) -> Self {
        clips.iter().filter(|clip| clip.decision == Decision::Reject).map(|clip| clip.span).collect()
    }

    fn overlapping(&self, span: Span) -> impl Iterator<Item = &Span> {
        let rest = &self.0[self.0.partition_point(|own| own.end <= span.start)..];
        rest.iter().take_while(move |own| own.start < span.end)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn overlaps(&self, span: Span) -> bool {
        self.overlapping(span).next().is_some()
    }

    /// The parts of `span` that lie outside these.
    pub fn cut_out_of(&self, span: Span) -> Vec<Span> {
        let (mut parts, mut from) = (Vec::new(), span.start);
        for own in self.overlapping(span).chain([&Span::new(span.end, span.end)]) {
            if from < own.start {
                parts.push(Span::new(from, own.start));
            }
            from = own.end;
        }
        parts
    }
}

/// Every run of clean hyperframes that is at least `shortest` long. A clean hyperframe is `ok`, and holds no
/// warning or error of `findings` and nothing that `clips` reject.
pub fn clean_stretches(
    windowing: &Windowing,
    findings: &[TimelineFinding],
    clips: &[Clip],
    whole: Span,
    shortest: Delta,
) -> Vec<Span> {
    let mut unclean = not_ok(windowing);
    for span in SpanSet::of_faults(findings).0.into_iter().chain(SpanSet::of_rejections(clips).0) {
        let edges = [span.start, span.end - Delta::NANOSECOND];
        let windows = windowing.parts.iter().flat_map(|part| {
            let holding = edges.into_iter().flat_map(|edge| part.windows.holding(edge));
            holding.filter_map(|index| part.windows.get(index))
        });
        unclean.push(windows.map(|window| window.span).fold(span, Span::hull));
    }
    let mut clean = unclean.into_iter().collect::<SpanSet>().cut_out_of(whole);
    clean.retain(|span| span.length() >= shortest);
    clean
}

/// The spans of the hyperframes that are not `ok`. The cost follows the faults, not the hyperframes.
fn not_ok(windowing: &Windowing) -> Vec<Span> {
    let mut faulty = Vec::new();
    for part in &windowing.parts {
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
    faulty
}
