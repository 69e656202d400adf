//! Finds the faults that touch a span, in time that does not grow with the number of the others.

use std::collections::BTreeMap;

use hyperframes_model::{Delta, Severity, Span};

use super::TimelineFinding;

/// Where the warnings and errors among some findings are.
#[derive(Debug, Default)]
pub struct FaultIndex {
    /// Each place with its finding's index, by its start. They are kept apart by the power of two that their length
    /// is under, so that a long one does not make every search look far back.
    by_length: BTreeMap<u32, Vec<(Span, usize)>>,
}

impl FaultIndex {
    pub fn of(findings: &[TimelineFinding]) -> Self {
        let mut by_length: BTreeMap<u32, Vec<(Span, usize)>> = BTreeMap::new();
        for (index, each) in
            findings.iter().enumerate().filter(|(_, each)| each.finding.kind.severity() > Severity::Info)
        {
            for &place in each.finding.places() {
                let bits = i64::BITS - place.length().as_nanos().max(0).leading_zeros();
                by_length.entry(bits).or_default().push((place, index));
            }
        }
        for places in by_length.values_mut() {
            places.sort_by_key(|(place, _)| place.start);
        }
        Self { by_length }
    }

    /// The indices of the findings that touch `span`, in order.
    pub fn touching(&self, span: Span) -> Vec<usize> {
        let mut found = Vec::new();
        for (&bits, places) in &self.by_length {
            let earliest = span.start - Delta::nanos(2_i64.saturating_pow(bits));
            let near = places[places.partition_point(|(place, _)| place.start < earliest)..].iter();
            let near = near.take_while(|(place, _)| place.start < span.end);
            found.extend(
                near.filter(|(place, _)| place.overlaps(span) || span.contains(place.start)).map(|&(_, index)| index),
            );
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
