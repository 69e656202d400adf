//! Groups the findings that belong together: streams that stop at once, a trouble that recurs, notes that say the same.

use std::collections::{BTreeMap, BTreeSet};

use hyperframes_model::{Delta, FindingKind, Severity, Span};

use super::TimelineFinding;

/// Fewer findings of one kind are read as quickly one by one.
const MIN_RECURRING: usize = 6;
const MIN_ALIKE_NOTES: usize = 3;
/// A stall is compared with so many that began before it.
const OPEN_STALLS: usize = 8;

/// One finding, or several that belong together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Incident {
    /// Their indices, in order.
    pub findings: Vec<usize>,
    pub kind: FindingKind,
    pub streams: BTreeSet<usize>,
    pub span: Option<Span>,
    /// The total of their counts.
    pub count: Option<usize>,
    /// What they come to; `None` for a lone finding, which speaks for itself.
    pub summary: Option<String>,
}

/// A slow stream shows a stall later and for longer than a fast one, by up to a period at each end.
fn coincide(a: Span, b: Span) -> bool {
    let (shorter, longer) = (a.length().min(b.length()), a.length().max(b.length()));
    (a.end.min(b.end) - a.start.max(b.start)) * 2 >= shorter && shorter * 4 >= longer
}

/// The message of a note, less the name of its file.
fn message_without_file(each: &TimelineFinding) -> &str {
    let message = &each.finding.message;
    each.file.file_name().and_then(|name| message.strip_prefix(name.to_str()?)?.strip_prefix(": ")).unwrap_or(message)
}

impl Incident {
    fn of(findings: Vec<usize>, all: &[TimelineFinding]) -> Self {
        let members = || findings.iter().map(|&index| &all[index]);
        Self {
            kind: all[findings[0]].finding.kind,
            streams: members().filter_map(|each| each.stream).collect(),
            span: members().filter_map(|each| each.finding.span).reduce(Span::hull),
            count: members().filter_map(|each| each.finding.count).reduce(usize::saturating_add),
            summary: None,
            findings,
        }
    }

    /// Adds the summary of an incident that has happened so many `times`.
    fn summarised(mut self, times: usize, all: &[TimelineFinding]) -> Self {
        let places = self.findings.iter().flat_map(|&index| all[index].finding.places());
        let longest = places.map(|place| place.length()).max().unwrap_or(Delta::ZERO);
        let (streams, findings) = (self.streams.len(), self.findings.len());
        let total = |what: &str| self.count.map_or(String::new(), |count| format!("; {count} {what} in all"));
        self.summary = (findings > 1).then(|| match (self.kind, times) {
            (kind, _) if kind.severity() == Severity::Info => {
                format!("{findings} times: {}", message_without_file(&all[self.findings[0]]))
            }
            (FindingKind::Gap, 1) => format!("{streams} streams stop together, for up to {longest}"),
            (FindingKind::StartsLate, 1) => format!("{streams} streams start late together, by up to {longest}"),
            (FindingKind::EndsEarly, 1) => format!("{streams} streams end early together, by up to {longest}"),
            (FindingKind::Gap, _) if streams > 1 => {
                format!("{streams} streams stop together {times} times, for up to {longest}")
            }
            (FindingKind::Gap, _) => format!("Gaps {times} times, of up to {longest}{}", total("missing")),
            (kind, _) => format!("{} {times} times{}", kind.name().replace('_', " "), total("affected")),
        });
        self
    }
}

/// The findings with those `indices`, of which the losses that several streams have at once are together.
fn stalls(all: &[TimelineFinding], indices: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let loss = |each: &TimelineFinding| {
        let is_loss = matches!(each.finding.kind, FindingKind::Gap | FindingKind::StartsLate | FindingKind::EndsEarly);
        each.finding.span.filter(|_| is_loss && each.finding.places().len() == 1)
    };
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for index in indices {
        let each = &all[index];
        let takes_it = |group: &&mut Vec<usize>| {
            let first = &all[group[0]];
            first.finding.kind == each.finding.kind
                && loss(first).zip(loss(each)).is_some_and(|(a, b)| coincide(a, b))
                && group.iter().all(|&other| all[other].stream != each.stream)
        };
        match groups.iter_mut().rev().take(OPEN_STALLS).find(takes_it) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}

/// The incidents among those of `all` findings that have the rising `indices`, in the order of their first findings.
pub fn incidents(all: &[TimelineFinding], indices: impl Iterator<Item = usize>) -> Vec<Incident> {
    let mut alike: BTreeMap<_, Vec<Incident>> = BTreeMap::new();
    for group in stalls(all, indices) {
        let first = &all[group[0]];
        let incident = Incident::of(group, all);
        let key = match incident.kind.severity() {
            Severity::Info => (incident.kind, BTreeSet::new(), message_without_file(first)),
            // What is wrong with a whole file is told of that file.
            _ if incident.streams.is_empty() => (incident.kind, BTreeSet::new(), first.finding.message.as_str()),
            _ => (incident.kind, incident.streams.clone(), ""),
        };
        alike.entry(key).or_default().push(incident);
    }
    let mut incidents = Vec::new();
    for ((kind, ..), each) in alike {
        let times = each.len();
        let min_times = if kind.severity() == Severity::Info { MIN_ALIKE_NOTES } else { MIN_RECURRING };
        if times >= min_times {
            let mut findings: Vec<usize> = each.into_iter().flat_map(|incident| incident.findings).collect();
            findings.sort_unstable();
            incidents.push(Incident::of(findings, all).summarised(times, all));
        } else {
            incidents.extend(each.into_iter().map(|incident| incident.summarised(1, all)));
        }
    }
    incidents.sort_by_key(|incident| incident.findings[0]);
    incidents
}

#[cfg(test)]
mod tests;
