//! The result of a sync, and the places that follow from it.

use std::sync::Arc;

use hyperframes_formats::SourceKey;
use hyperframes_model::place::{self, Basis, Clock};
use hyperframes_model::{Corrections, Delta, Time};

use super::pieces::{self, Piece};
use super::{AvOffset, Line, PairMatch};
use crate::recording::{Alignment, Alignments, Recording};

pub(super) fn length(seconds: f64) -> Delta {
    Delta::from_seconds_f64(seconds)
}

/// How a source is tied to another. Sources are named by their index in the recording.
#[derive(Clone, Debug)]
pub struct SourceAlignment {
    /// The reference, or the source that stays of a group that does not reach it.
    pub root: usize,
    /// The next source on the way there.
    pub partner: usize,
    /// From this source's clock to the root's.
    pub line: Line,
    /// The same for each of its pieces; at least one. `line` is that of the longest.
    pub pieces: Vec<Piece>,
    /// In seconds, over the whole way.
    pub precision: f64,
    /// That of the weakest link on the way.
    pub confidence: f64,
    /// The first and the second source of `pair_match`.
    pub pair: [usize; 2],
    pub pair_match: PairMatch,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub source: SourceKey,
    pub name: String,
    pub alignment: Option<SourceAlignment>,
    /// Why it has no offset from the reference.
    pub reason: Option<String>,
    pub notes: Vec<String>,
    pub av_offset: Option<AvOffset>,
}

impl Found {
    pub(super) fn new(source: SourceKey, name: String) -> Self {
        Self { source, name, alignment: None, reason: None, notes: Vec::new(), av_offset: None }
    }
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub reference: usize,
    /// In the order of the recording's sources.
    pub sources: Vec<Found>,
    /// Loops of matches that do not close.
    pub disagreements: Vec<String>,
}

/// A source's `known` pauses, and `more` that are measured on the clock which has those.
fn with_more(known: &Corrections, more: &[(f64, f64)]) -> Corrections {
    known.then(&Corrections::of_pauses(more.iter().map(|&(at, pause)| (Time::ZERO + length(at), length(pause)))))
}

impl Proposal {
    /// Where a root stood still, as the sources that are tied to it show: each time on its clock, and for how long.
    fn pauses_of(&self, root: usize, recording: &Recording) -> Vec<(f64, f64)> {
        let alignments = self.sources.iter().filter_map(|found| found.alignment.as_ref());
        let tied = alignments.filter(|alignment| alignment.root == root && !recording.sources()[root].is_bag());
        let mut pauses: Vec<_> = tied.flat_map(|alignment| pieces::pauses_of_other(&alignment.pieces)).collect();
        pauses.sort_by(|a, b| a.0.total_cmp(&b.0));
        pauses.dedup_by(|later, earlier| later.0 - earlier.0 < 1.0);
        pauses
    }

    /// Each root stays. A source without a match keeps its distance from one that shares its wall clock.
    pub fn places(&self, recording: &Recording) -> Alignments {
        let old = recording.places();
        let mut places = Alignments::new();
        for (found, alignment) in self.sources.iter().filter_map(|found| Some((found, found.alignment.as_ref()?))) {
            let root_key = &self.sources[alignment.root].source;
            let Some((own, root)) = old.get(&found.source).zip(old.get(root_key)) else { continue };
            let root_pauses = self.pauses_of(alignment.root, recording);
            let is_bag = |index: usize| recording.sources()[index].is_bag();
            let (line, pauses) = if super::source_index(recording, &found.source).is_some_and(is_bag)
                || is_bag(alignment.root) && pieces::pauses_of_other(&alignment.pieces).next().is_some()
            {
                (alignment.line, Vec::new())
            } else {
                pieces::with_pauses(&alignment.pieces, &root_pauses)
            };
            let line = Line { offset: root.start.since_zero().as_seconds_f64(), drift: Some(root.drift_ppm() / 1e6) }
                .after(line);
            let drift_ppb = crate::schema::stored::ppb_from_ppm(1e6 * line.drift.unwrap_or(0.0)).unwrap_or(0);
            let start = Time::ZERO + length(line.offset);
            places.insert(
                Arc::clone(&found.source),
                Alignment { start, drift_ppb, basis: Basis::Measured, pauses: with_more(&own.pauses, &pauses), ..*own },
            );
            let basis = if root.basis == Basis::Assumed && alignment.root == self.reference {
                Basis::Measured
            } else {
                root.basis
            };
            places.insert(
                Arc::clone(root_key),
                Alignment { basis, pauses: with_more(&root.pauses, &root_pauses), ..*root },
            );
        }
        self.move_unmatched(recording, &mut places);
        places
    }

    /// Moves each source that `places` lacks as far as the least moved of those that share its wall clock.
    /// Sources that somebody has corrected take no part. If the reference is among the rest, they all stay.
    fn move_unmatched(&self, recording: &Recording, places: &mut Alignments) {
        let old = recording.places();
        let dated: Vec<_> = recording.sources().iter().filter(|source| source.clock != Clock::Own).collect();
        for group in place::groups(&dated.iter().map(|source| (source.clock, source.span())).collect::<Vec<_>>()) {
            let keys: Vec<&SourceKey> = group
                .iter()
                .map(|&index| &dated[index].file.identity)
                .filter(|key| !old[*key].basis.is_correction())
                .collect();
            if keys.contains(&&self.sources[self.reference].source) {
                continue;
            }
            let shifts = keys.iter().filter_map(|&key| Some(places.get(key)?.start - old[key].start));
            let Some(shift) = shifts.min_by_key(|shift| shift.abs()) else { continue };
            for key in keys {
                let moved = Alignment { start: old[key].start + shift, ..old[key].clone() };
                places.entry(Arc::clone(key)).or_insert(moved);
            }
        }
    }
}
