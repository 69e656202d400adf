//! The findings that pass the reviewer's filter, and the way from one to the next.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_engine::recording::{FaultIndex, Incident, TimelineFinding, incidents};
use hyperframes_model::{Delta, FindingKind, Severity, Span, Time};

use crate::player::Direction;

/// What is `None` lets all pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub stream: Option<usize>,
    pub kind: Option<FindingKind>,
    pub severity: Option<Severity>,
}

fn is_note(each: &TimelineFinding) -> bool {
    each.finding.kind.severity() == Severity::Info
}

impl Filter {
    fn passes(self, each: &TimelineFinding) -> bool {
        !is_note(each)
            && self.stream.is_none_or(|stream| each.stream == Some(stream))
            && self.kind.is_none_or(|kind| each.finding.kind == kind)
            && self.severity.is_none_or(|severity| each.finding.kind.severity() == severity)
    }
}

#[derive(Default)]
pub struct FindingList {
    all: Arc<[TimelineFinding]>,
    filter: Filter,
    /// Indices into `all`, of the warnings and errors that pass the filter.
    listed: Vec<usize>,
    /// The same in groups.
    incidents: Vec<Incident>,
    /// The notes in groups, whatever the filter.
    notes: Vec<Incident>,
    counts: BTreeMap<FindingKind, usize>,
    /// For each stream, the severity of its worst finding.
    worst: Vec<Severity>,
    /// For each stream, its warnings and errors other than gaps, which lanes take from the stream itself.
    marks: Vec<Vec<usize>>,
    faults: FaultIndex,
}

impl FindingList {
    pub(super) fn set_all(&mut self, all: &Arc<[TimelineFinding]>, streams: usize) {
        if Arc::ptr_eq(&self.all, all) {
            return;
        }
        self.all = Arc::clone(all);
        self.counts = BTreeMap::new();
        self.marks = vec![Vec::new(); streams];
        self.worst = vec![Severity::Info; streams];
        let (notes, faults): (Vec<_>, Vec<_>) = (0..all.len()).partition(|&index| is_note(&all[index]));
        for index in faults {
            let TimelineFinding { finding, stream, .. } = &all[index];
            *self.counts.entry(finding.kind).or_default() += 1;
            let Some(stream) = *stream else { continue };
            self.worst[stream] = self.worst[stream].max(finding.kind.severity());
            if finding.kind != FindingKind::Gap {
                self.marks[stream].push(index);
            }
        }
        self.notes = incidents(all, notes.into_iter());
        self.faults = FaultIndex::of(all);
        self.set_filter(self.filter);
    }

    pub(super) fn set_filter(&mut self, filter: Filter) {
        self.filter = filter;
        self.listed = (0..self.all.len()).filter(|&index| filter.passes(&self.all[index])).collect();
        self.incidents = incidents(&self.all, self.listed.iter().copied());
    }

    pub fn all(&self) -> &[TimelineFinding] {
        &self.all
    }

    /// The warnings and errors that touch `span`, whatever the filter.
    pub fn faults_in(&self, span: Span) -> Vec<&TimelineFinding> {
        self.faults.touching(span).into_iter().map(|index| &self.all[index]).collect()
    }

    pub fn filter(&self) -> Filter {
        self.filter
    }

    pub fn listed(&self) -> impl ExactSizeIterator<Item = &TimelineFinding> + DoubleEndedIterator + Clone {
        self.listed.iter().map(|&index| &self.all[index])
    }

    pub fn incidents(&self) -> &[Incident] {
        &self.incidents
    }

    pub fn notes(&self) -> &[Incident] {
        &self.notes
    }

    /// `None` if the stream has no warning and no error.
    pub fn worst_of(&self, stream: usize) -> Option<Severity> {
        self.worst.get(stream).copied().filter(|&worst| worst > Severity::Info)
    }

    /// How many warnings and errors there are of each kind, whatever the filter.
    pub fn counts(&self) -> &BTreeMap<FindingKind, usize> {
        &self.counts
    }

    pub fn marks_of(&self, stream: usize) -> impl Iterator<Item = &TimelineFinding> {
        self.marks.get(stream).into_iter().flatten().map(|&index| &self.all[index])
    }

    /// Several findings can begin at one instant, so a `selected` one there is stepped from in the list's order.
    pub fn neighbour(
        &self,
        playhead: Time,
        selected: Option<&TimelineFinding>,
        direction: Direction,
    ) -> Option<&TimelineFinding> {
        let start = |each: &TimelineFinding| each.finding.span.map(|span| span.start);
        // Those with no time stand first.
        let is_before = |each: &TimelineFinding, time| start(each).is_none_or(|start| start < time);
        let before = |time| self.listed.partition_point(|&index| is_before(&self.all[index], time));
        let rows = match direction {
            Direction::Forward => &self.listed[before(playhead - Delta::NANOSECOND)..],
            Direction::Backward => &self.listed[..before(playhead + Delta::nanos(2))],
        };
        let mut timed = rows.iter().map(|&index| &self.all[index]).filter(|each| start(each).is_some());
        // A finding at the very end of the timeline lies just beyond where the playhead can go.
        let is_here =
            |each: &&TimelineFinding| start(each).is_some_and(|start| (start - playhead).abs().as_nanos() <= 1);
        let selected = selected.filter(is_here).filter(|selected| timed.clone().any(|each| each == *selected));
        match (selected, direction) {
            (Some(selected), Direction::Forward) => timed.skip_while(|each| *each != selected).nth(1),
            (Some(selected), Direction::Backward) => timed.rev().skip_while(|each| *each != selected).nth(1),
            (None, Direction::Forward) => timed.find(|each| start(each) >= Some(playhead)),
            (None, Direction::Backward) => timed.rfind(|each| start(each) < Some(playhead)),
        }
    }
}
