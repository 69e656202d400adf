//! Edits of the marks and the clocks. Every one that changes something is a step of undo.

use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::formats::SourceKey;
use hyperframes_engine::recording::{Alignments, TimelineFinding};
use hyperframes_engine::review::handover::{Changes, Marks};
use hyperframes_engine::review::{Clip, Decision, Step};
use hyperframes_engine::schema::workspace::Pane;
use hyperframes_model::{Delta, Span};

use super::reviewing::{Done, Refused};
use super::{Annotate, Dialog, Landmark, Session, Syncing, Viewpoint};
use crate::player::Direction;
use crate::wording;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

/// Segments are named by their place in the list.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Makes a segment from In to Out, or else judges the current one.
    Decide(Decision),
    /// Makes a segment of the current scene, hyperframe or finding.
    Take(Landmark),
    /// By its place among the user's labels.
    Label(usize),
    Change(usize, Clip),
    /// To the playhead.
    MoveEdge(Edge),
    Split,
    Join,
    /// The selected annotation, or else the current segment.
    Delete,
    Add(Vec<Clip>),
    /// From another program.
    Import(Box<Changes>),
    KeepClean(Delta),
    Marker,
    /// That at which the current scene begins.
    RemoveBoundary,
    /// With a note, or no longer.
    Accept(TimelineFinding, Option<String>),
    ToggleAccepted,
    Align(Alignments),
    Annotate(Annotate),
}

/// The segment that rejects what a finding concerns.
fn rejection_of(
    TimelineFinding { finding, stream, .. }: TimelineFinding,
    at: Viewpoint<'_>,
) -> Result<Clip, &'static str> {
    let span = finding.span.ok_or("This finding concerns a whole file")?;
    let stream = stream.map_or(String::new(), |index| format!("{} ", at.recording.stream(index).stream.id()));
    Ok(Clip {
        span: Span::new(span.start, span.end.max(span.start + Delta::NANOSECOND)),
        decision: Decision::Reject,
        label: stream + finding.kind.name(),
        note: finding.message,
    })
}

impl Session {
    pub(super) fn edit(&mut self, edit: Edit, now: Instant) {
        if !self.can_edit(now) {
            return;
        }
        let before = self.reviewing.step("", self.recording());
        let is_split = edit == Edit::Split;
        match self.make(edit, now) {
            Ok(name) if before.review != self.reviewing.review || before.places != *self.recording().places() => {
                if !is_split && self.reviewing.review.segments.len() > before.review.segments.len() {
                    self.arranging.bring_forward(Pane::Segments);
                } else if self.reviewing.review.annotations.len() > before.review.annotations.len() {
                    self.arranging.bring_forward(Pane::Annotations);
                }
                self.reviewing.history.record(Step { name, ..before });
                self.refresh_marks(now);
            }
            Ok(_) => {}
            Err(Refused(reason)) => self.notices.hint(reason, now),
        }
    }

    fn make(&mut self, edit: Edit, now: Instant) -> Done {
        let at = Viewpoint::new(&self.document, &self.playback, &self.cutting);
        match edit {
            Edit::Decide(decision) => self.reviewing.describe(at, |clip| Clip { decision, ..clip }),
            Edit::Label(number) => {
                let Some(label) = self.preferences.labels.get(number).filter(|label| !label.is_empty()).cloned() else {
                    self.panes.dialog = Some(Dialog::Labels);
                    return Err(Refused(format!("The key {} has no label yet", number + 1)));
                };
                self.reviewing.describe(at, |clip| Clip { label, ..clip })
            }
            Edit::Take(Landmark::Finding) => self.reviewing.add(rejection_of(self.current_finding()?, at)?, at),
            Edit::Take(landmark) => {
                let windows = if landmark == Landmark::Scene { &self.cutting.scenes } else { &at.part().windows };
                let window = windows.at(at.playhead).ok_or("There is no hyperframe here")?;
                self.reviewing.add(Clip { span: window.span, ..Clip::default() }, at)
            }
            Edit::Change(index, clip) => self.reviewing.change(index, clip, at.recording),
            Edit::MoveEdge(edge) => self.reviewing.move_edge(edge, at),
            Edit::Annotate(annotate) => self.reviewing.annotate(annotate, at),
            Edit::Split => self.reviewing.split(at),
            Edit::Join => self.reviewing.join(at),
            Edit::Delete => self.reviewing.delete(at.playhead),
            Edit::Add(clips) => {
                let given = clips.len();
                let added = self.reviewing.review.add_segments(at.recording, at.footage(), clips);
                let rest = if added < given { format!("; {} there already", given - added) } else { String::new() };
                self.notices.hint(format!("{} added{rest}", wording::plural(added, "segment")), now);
                Ok("new segments")
            }
            Edit::Import(changes) => {
                let (added, removed) = (changes.added, changes.removed);
                let mut text = format!("New: {}", wording::marks(&added));
                if removed != Marks::default() {
                    text = format!("{text}. Removed: {}", wording::marks(&removed));
                }
                self.reviewing.deselect();
                self.reviewing.review.remove_marks(at.recording, &removed);
                for annotation in added.annotations {
                    self.reviewing.annotate(Annotate::Add(annotation), at).ok();
                }
                self.reviewing.review.add_segments(at.recording, at.footage(), added.clips);
                self.notices.problems.extend(added.left_out);
                self.notices.hint(text, now);
                Ok("read marks")
            }
            Edit::KeepClean(shortest) => {
                self.preferences.shortest_clean_ns = shortest.as_nanos();
                let spans = self.clean_stretches(shortest)?.into_iter();
                self.make(Edit::Add(spans.map(|span| Clip { span, ..Clip::default() }).collect()), now)
            }
            Edit::Marker => {
                self.reviewing.review.add_marker(at.anchor(at.edge(Edge::Start)));
                Ok("new marker")
            }
            Edit::RemoveBoundary => self.reviewing.remove_boundary(at),
            Edit::Accept(finding, note) => {
                self.reviewing.review.accept(at.recording, &finding, note);
                Ok("accept a finding")
            }
            Edit::ToggleAccepted => {
                let finding = self.current_finding()?;
                let note = self.acceptance(&finding).is_none().then(String::new);
                self.make(Edit::Accept(finding, note), now)
            }
            Edit::Align(places) => {
                self.reviewing.review.follow_pauses(at.recording.places(), &places);
                self.place(places, now);
                Ok("move sources")
            }
        }
    }

    pub(super) fn set_point(&mut self, edge: Edge, now: Instant) {
        if self.can_edit(now) {
            self.reviewing.set_point(edge, Viewpoint::new(&self.document, &self.playback, &self.cutting));
        }
    }

    /// Backward is undo, and forward is redo.
    pub(super) fn step_through_history(&mut self, direction: Direction, now: Instant) {
        if !self.can_edit(now) {
            return;
        }
        let (nothing, done) = match direction {
            Direction::Backward => ("Nothing to undo", "Undid"),
            Direction::Forward => ("Nothing to redo", "Redid"),
        };
        let before = Arc::clone(self.document.recording());
        let Some(Step { name, places, sources, .. }) = self.reviewing.step_through_history(direction, &before) else {
            return self.notices.hint(nothing, now);
        };
        if let Some(recording) = sources {
            self.document.restore(recording);
            self.syncing = Syncing::default();
            self.adopt_recording(&before, now);
        }
        self.place(places, now);
        self.refresh_marks(now);
        self.notices.hint(format!("{done}: {name}"), now);
    }

    pub(super) fn can_edit(&mut self, now: Instant) -> bool {
        if self.document.is_opening() {
            self.notices.hint("Files are still opening", now);
        }
        !self.document.is_opening() && self.recording().streams().len() > 0
    }

    /// The playhead and the view stay with the sources that do not move, even if the timeline's zero does.
    fn place(&mut self, mut places: Alignments, now: Instant) {
        let before = Arc::clone(self.document.recording());
        let playhead = self.playhead();
        let view = self.playback.view.span();
        places.retain(|key, place| before.places().get(key).is_some_and(|old| old != place));
        if places.is_empty() {
            return;
        }
        let stays = |key: &&SourceKey| places.get(*key).is_none_or(|new| new.start == before.places()[*key].start);
        let unmoved = before.places().keys().find(stays).cloned();
        self.document.place(places);
        self.adopt_recording(&before, now);
        if let Some(shift) = unmoved.map(|key| self.recording().places()[&key].start - before.places()[&key].start) {
            self.playback.player.seek(playhead + shift, now);
            if view != before.timeline().span() {
                self.playback.view.show(view + shift);
            }
        }
    }
}
