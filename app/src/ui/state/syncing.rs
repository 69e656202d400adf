//! Putting sources in their places: by a sync that is shown before it is applied, and by hand.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::read::SourceKey;
use hyperframes_engine::review::Anchor;
use hyperframes_engine::sync::{self, Choice, Proposal, SyncError};
use hyperframes_engine::{Place, Places, Recording};
use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, StreamKind};

use super::errand::{Kind, Outcome};
use super::{Action, Edit, Landmark, SYNCING, Session, Subject, Tab};
use crate::player::Direction;
use crate::wording;

/// Two moments that are nearer say nothing of a drift.
const LEAST_DISTANCE: Delta = Delta::SECOND;

#[derive(Clone, Debug, PartialEq)]
pub enum Placing {
    /// Against this source, or else the first camera's.
    Sync(Option<SourceKey>),
    Apply,
    Discard,
    /// The stream or channel that a source is matched by; `None` for the best.
    MatchBy(SourceKey, Option<Choice>),
    /// Moves the source whose details are shown. Without one, a frame is a step of the playhead, as in other players.
    Nudge(Nudge, Direction),
    /// Marks the playhead in a source, or else brings the moment that is marked in it to the playhead.
    Pin(SourceKey),
    ForgetPins,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nudge {
    Frame,
    Millisecond,
}

#[derive(Default)]
pub struct Syncing {
    pub proposal: Option<Proposal>,
    pub choices: BTreeMap<SourceKey, Choice>,
    /// For files whose lips were measured, the shift that would put their sound on their picture.
    pub lip_shifts: BTreeMap<SourceKey, Delta>,
    /// The moment that has been brought to its place, and the one that waits to be.
    pub pins: [Option<Anchor>; 2],
}

impl Edit {
    pub fn by_hand(source: &SourceKey, place: Place) -> Self {
        Self::Place(Places::from([(Arc::clone(source), Place { basis: Basis::ByHand, ..place })]))
    }
}

impl Session {
    pub fn inspected_source(&self) -> Option<&SourceKey> {
        match &self.subject {
            Some(Subject::Source(key)) => Some(key),
            _ => None,
        }
    }

    pub fn is_syncing(&self) -> bool {
        self.errands.iter().any(|errand| errand.kind == Kind::Long(SYNCING))
    }

    pub(super) fn apply_placing(&mut self, placing: Placing, now: Instant) {
        match placing {
            Placing::Sync(reference) => self.start_sync(reference),
            Placing::Apply => self.apply_proposal(now),
            Placing::Discard => (self.syncing.proposal, self.subject) = (None, None),
            Placing::MatchBy(source, Some(choice)) => _ = self.syncing.choices.insert(source, choice),
            Placing::MatchBy(source, None) => _ = self.syncing.choices.remove(&source),
            Placing::Nudge(nudge, direction) => self.nudge(nudge, direction, now),
            Placing::Pin(source) => self.pin(&source, now),
            Placing::ForgetPins => self.syncing.pins = [None, None],
        }
    }

    fn start_sync(&mut self, reference: Option<SourceKey>) {
        let recording = Arc::clone(self.document.recording());
        let first = recording.streams().next().map(|each| Arc::clone(&each.source.file.identity));
        let reference = reference.or(first).and_then(|key| sync::source_index(&recording, &key));
        let Some(reference) = reference.filter(|_| !self.is_syncing()) else { return };
        let choices: Vec<Choice> = self.syncing.choices.values().copied().collect();
        (self.syncing.proposal, self.tab) = (None, Tab::Sources);
        self.start_errand(Kind::Long(SYNCING), move |job| {
            match sync::run(&recording, reference, &choices, true, job) {
                Ok(proposal) => Outcome::Synced(recording, proposal),
                Err(SyncError::Cancelled) => Outcome::Cancelled,
                Err(error) => Outcome::failed(error),
            }
        });
    }

    /// It speaks of the recording as it was when the sync began.
    pub(super) fn take_proposal(&mut self, recording: &Arc<Recording>, proposal: Proposal) {
        if !Arc::ptr_eq(recording, self.document.recording()) {
            return self.problems.push("The sources or their places changed during the sync. Sync again.".to_owned());
        }
        for (found, lips) in proposal.sources.iter().filter_map(|found| Some((found, found.lips.as_ref()?))) {
            let shift = recording.places()[&found.source].sound_shift
                + Delta::from_nanos_f64((lips.early_s() * 1e3).round() * 1e6);
            self.syncing.lip_shifts.insert(Arc::clone(&found.source), shift);
        }
        let shown = proposal
            .sources
            .iter()
            .min_by_key(|found| (found.tie.is_none(), found.lips.is_none(), found.reason.is_none()));
        (self.subject, self.tab) = (shown.map(|found| Subject::Source(Arc::clone(&found.source))), Tab::Sources);
        self.syncing.proposal = Some(proposal);
    }

    fn apply_proposal(&mut self, now: Instant) {
        if !self.can_edit(now) {
            return;
        }
        let Some(proposal) = self.syncing.proposal.take() else {
            return self.hint("There is no sync to apply; Y starts one", now);
        };
        self.subject = None;
        self.edit(Edit::Place(proposal.places(self.recording())), now);
        let placed = proposal.sources.iter().filter(|found| found.tie.is_some()).count();
        self.hint(format!("{} placed", wording::plural(placed, "source")), now);
    }

    fn nudge(&mut self, nudge: Nudge, direction: Direction, now: Instant) {
        let Some(source) = self.inspected_source().cloned() else {
            return match nudge {
                Nudge::Frame => self.apply(Action::Step(Landmark::Frame, direction), now),
                Nudge::Millisecond => self.hint("No source is selected; choose one under Sources", now),
            };
        };
        if !self.can_edit(now) {
            return;
        }
        let (recording, playhead) = (self.recording(), self.playhead());
        let Some(&place) = recording.places().get(&source) else { return };
        // A sample of sound is too little, so that goes by the camera's frame.
        let framed = recording.streams().filter(|each| each.stream.kind() != StreamKind::Audio);
        let periods =
            framed.filter_map(|each| Some((each.source.file.identity != source, each.stream.period_at(playhead)?)));
        let frame = periods.min_by_key(|(is_other, _)| *is_other).map_or(Delta::millis(40), |(_, period)| period);
        let step = if nudge == Nudge::Frame { frame } else { Delta::millis(1) };
        let start = if direction == Direction::Forward { place.start + step } else { place.start - step };
        self.edit(Edit::by_hand(&source, Place { start, ..place }), now);
        let name = source.file_name().unwrap_or_default().display();
        self.hint(format!("{name}: {step} {}", if direction == Direction::Forward { "later" } else { "earlier" }), now);
    }

    /// The first moment sets the offset. The second sets the drift, and the first stays where it is.
    fn pin(&mut self, source: &SourceKey, now: Instant) {
        let (recording, playhead) = (Arc::clone(self.document.recording()), self.playhead());
        let [first, waiting] =
            std::mem::take(&mut self.syncing.pins).map(|pin| pin.filter(|anchor| anchor.source == *source));
        let (Some(moment), Some(&place)) = (waiting, recording.places().get(source)) else {
            self.syncing.pins = [first, Some(Anchor::new(&recording, source, playhead))];
            return;
        };
        let moved = match &first {
            None => Some(Place { start: place.start + (playhead - moment.time(&recording)), ..place }),
            Some(first) => {
                let (fixed, own) = (first.time(&recording), moment.at - first.at);
                let drift = (playhead - fixed - own).as_nanos_f64() / own.as_nanos_f64();
                let start = fixed - first.at - Delta::from_nanos_f64(drift * first.at.as_nanos_f64());
                Place::ppb_from_ppm(1e6 * drift).filter(|_| own.abs() >= LEAST_DISTANCE).map(|drift_ppb| Place {
                    start,
                    drift_ppb,
                    ..place
                })
            }
        };
        match moved {
            Some(moved) => self.edit(Edit::by_hand(source, moved), now),
            None => self.hint("No clock drifts that much. Choose two moments that are far apart", now),
        }
        self.syncing.pins = [if first.is_some() && moved.is_some() { None } else { first.or(Some(moment)) }, None];
    }
}
