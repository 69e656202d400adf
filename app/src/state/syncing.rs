//! Putting sources in their places: by a sync that is shown before it is applied, and by hand.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::analysis::sync::{self, Choice, Proposal};
use hyperframes_engine::formats::SourceKey;
use hyperframes_engine::recording::{Alignment, Alignments, Recording};
use hyperframes_engine::review::Anchor;
use hyperframes_engine::schema::workspace::Pane;
use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, StreamKind};

use super::tasks::{Kind, Outcome};
use super::{Action, Edit, Landmark, Session, Viewpoint, presets};
use crate::player::Direction;
use crate::wording;

#[derive(Clone, Debug, PartialEq)]
pub enum Placing {
    /// Against this source, or else the first camera's.
    Sync(Option<SourceKey>),
    /// Puts the sources that have a timecode in step by it.
    ByTimecode,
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
    /// The recording as the proposal would place it, and how far its timeline is ahead.
    pub(super) preview: Option<(Recording, Delta)>,
    pub choices: BTreeMap<SourceKey, Choice>,
    /// For files whose lip sync was measured, the shift that would put their sound on their picture.
    pub av_shifts: BTreeMap<SourceKey, Delta>,
    /// The moment that has been brought to its place, and the one that waits to be.
    pub pins: [Option<Anchor>; 2],
}

impl Edit {
    pub fn by_hand(source: &SourceKey, place: Alignment) -> Self {
        Self::Align(Alignments::from([(Arc::clone(source), Alignment { basis: Basis::ByHand, ..place })]))
    }
}

impl Syncing {
    /// Gives the source that most needs a look.
    pub(super) fn take_proposal(&mut self, recording: &Recording, proposal: Proposal) -> Option<SourceKey> {
        for (found, av_offset) in proposal.sources.iter().filter_map(|found| Some((found, found.av_offset.as_ref()?))) {
            let early = Delta::from_nanos_f64((av_offset.early_s() * 1e3).round() * 1e6);
            self.av_shifts.insert(Arc::clone(&found.source), recording.places()[&found.source].sound_shift + early);
        }
        let shown = proposal
            .sources
            .iter()
            .min_by_key(|found| (found.alignment.is_none(), found.av_offset.is_none(), found.reason.is_none()));
        let shown = shown.map(|found| Arc::clone(&found.source));
        let preview = recording.with_places(proposal.places(recording));
        let reference = &proposal.sources[proposal.reference].source;
        let ahead = preview.places()[reference].start - recording.places()[reference].start;
        self.preview = Some((preview, ahead));
        self.proposal = Some(proposal);
        shown
    }

    /// Marks the playhead in a source, or gives the place that brings the marked moment to the playhead.
    /// The first moment sets the offset. The second sets the drift, and the first stays where it is.
    fn pin(&mut self, source: &SourceKey, at: Viewpoint<'_>) -> Result<Option<Alignment>, &'static str> {
        let [first, waiting] = std::mem::take(&mut self.pins).map(|pin| pin.filter(|anchor| anchor.source == *source));
        let (Some(moment), Some(place)) = (waiting, at.recording.places().get(source)) else {
            self.pins = [first, Some(Anchor::new(at.recording, source, at.playhead))];
            return Ok(None);
        };
        let Some(first) = first else {
            let pinned = place.pinned(moment.at, at.playhead);
            self.pins[0] = Some(moment);
            return Ok(Some(pinned));
        };
        let stretched = place.stretched(first.at, moment.at, at.playhead);
        if stretched.is_none() {
            self.pins[0] = Some(first);
            return Err("No clock drifts that much. Choose two moments that are far apart");
        }
        Ok(stretched)
    }
}

impl Nudge {
    /// A sample of sound is too little, so a source with nothing else goes by a camera's frame.
    fn length(self, source: &SourceKey, at: Viewpoint<'_>) -> Delta {
        if self == Self::Millisecond {
            return Delta::millis(1);
        }
        let framed = at.recording.streams().filter(|each| each.stream.kind() != StreamKind::Audio);
        let periods =
            framed.filter_map(|each| Some((each.source.file.identity != *source, each.stream.period_at(at.playhead)?)));
        periods.min_by_key(|(is_other, _)| *is_other).map_or(Delta::millis(40), |(_, period)| period)
    }
}

impl Session {
    pub(super) fn apply_placing(&mut self, placing: Placing, now: Instant) {
        match placing {
            Placing::Sync(reference) => self.start_sync(reference),
            Placing::ByTimecode => {
                self.edit(Edit::Align(sync::by_timecode(self.recording())), now);
                self.playback.go_to(super::playback::first_pictures(self.document.recording()), now);
            }
            Placing::Apply => self.apply_proposal(now),
            Placing::Discard => {
                self.syncing.proposal = None;
                self.panes.subject = None;
            }
            Placing::MatchBy(source, Some(choice)) => _ = self.syncing.choices.insert(source, choice),
            Placing::MatchBy(source, None) => _ = self.syncing.choices.remove(&source),
            Placing::Nudge(nudge, direction) => self.nudge(nudge, direction, now),
            Placing::Pin(source) => {
                match self.syncing.pin(&source, Viewpoint::new(&self.document, &self.playback, &self.cutting)) {
                    Ok(Some(place)) => self.edit(Edit::by_hand(&source, place), now),
                    Ok(None) => {}
                    Err(reason) => self.notices.hint(reason, now),
                }
            }
            Placing::ForgetPins => self.syncing.pins = [None, None],
        }
    }

    fn start_sync(&mut self, reference: Option<SourceKey>) {
        let recording = Arc::clone(self.document.recording());
        let first = recording.streams().next().map(|each| Arc::clone(&each.source.file.identity));
        let reference = reference.or(first).and_then(|key| sync::source_index(&recording, &key));
        let Some(reference) = reference.filter(|_| !self.tasks.is_running(Kind::Syncing)) else { return };
        let choices: Vec<Choice> = self.syncing.choices.values().copied().collect();
        self.syncing.proposal = None;
        if !self.arranging.holds(&Pane::Sync) {
            self.use_layout(presets::SYNC);
        }
        self.arranging.bring_forward(Pane::Sources);
        self.show(Pane::Sync);
        self.tasks.start(Kind::Syncing, move |job| match sync::run(&recording, reference, &choices, true, job) {
            Ok(proposal) => Outcome::Synced(recording, proposal),
            Err(error) => Outcome::of_error(error, job),
        });
    }

    fn apply_proposal(&mut self, now: Instant) {
        if !self.can_edit(now) {
            return;
        }
        let Some(proposal) = self.syncing.proposal.take() else {
            return self.notices.hint("There is no sync to apply; Y starts one", now);
        };
        self.panes.subject = None;
        self.edit(Edit::Align(proposal.places(self.recording())), now);
        let placed = proposal.sources.iter().filter(|found| found.alignment.is_some()).count();
        self.notices.hint(format!("{} placed", wording::plural(placed, "source")), now);
    }

    fn nudge(&mut self, nudge: Nudge, direction: Direction, now: Instant) {
        let Some(source) = self.panes.inspected_source().cloned() else {
            return match nudge {
                Nudge::Frame => self.apply(Action::Step(Landmark::Frame, direction), now),
                Nudge::Millisecond => self.notices.hint("No source is selected; choose one under Sources", now),
            };
        };
        if !self.can_edit(now) {
            return;
        }
        let Some(place) = self.recording().places().get(&source).cloned() else { return };
        let step = nudge.length(&source, self.viewpoint());
        let (start, way) = match direction {
            Direction::Forward => (place.start + step, "later"),
            Direction::Backward => (place.start - step, "earlier"),
        };
        self.edit(Edit::by_hand(&source, Alignment { start, ..place }), now);
        self.notices.hint(format!("{}: {step} {way}", source.file_name().unwrap_or_default().display()), now);
    }
}
