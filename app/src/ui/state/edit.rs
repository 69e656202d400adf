//! What each edit does to the marks. Every one that changes something is a step of undo.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::read::SourceKey;
use hyperframes_engine::review::{Anchor, Clip, Decision, Segment};
use hyperframes_engine::{Located, Places};
use hyperframes_model::{Delta, Span, StreamKind, Time};

use super::reviewing::Step;
use super::syncing::Syncing;
use super::{Dialog, Landmark, Session, Tab, navigate};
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
    Delete,
    Add(Vec<Clip>),
    KeepClean(Delta),
    Marker,
    /// That at which the current scene begins.
    RemoveBoundary,
    /// With a note, or no longer.
    Accept(Located, Option<String>),
    ToggleAccepted,
    Place(Places),
}

/// Its name, or why it does nothing.
type Done = Result<&'static str, String>;

impl Session {
    pub(super) fn edit(&mut self, edit: Edit, now: Instant) {
        if !self.can_edit(now) {
            return;
        }
        let before = self.reviewing.step("", self.recording());
        match self.make(edit, now) {
            Ok(name) if before.review != self.reviewing.review || before.places != *self.recording().places() => {
                self.reviewing.remember(Step { name, ..before });
                self.refresh_marks(now);
            }
            Ok(_) => {}
            Err(reason) => self.hint(reason, now),
        }
    }

    pub(super) fn travel(&mut self, is_back: bool, now: Instant) {
        if !self.can_edit(now) {
            return;
        }
        let before = Arc::clone(self.document.recording());
        let Some(Step { name, places, sources, .. }) = self.reviewing.travel(is_back, &before) else {
            return self.hint(if is_back { "Nothing to undo" } else { "Nothing to redo" }, now);
        };
        if let Some(recording) = sources {
            self.document.restore(recording);
            self.syncing = Syncing::default();
            self.adopt_recording(&before, now);
        }
        self.place(places, now);
        self.refresh_marks(now);
        self.hint(format!("{} {name}", if is_back { "Undid:" } else { "Redid:" }), now);
    }

    pub(super) fn can_edit(&mut self, now: Instant) -> bool {
        if self.document.is_opening() {
            self.hint("Files are still opening", now);
        }
        !self.document.is_opening() && self.recording().streams().len() > 0
    }

    /// The playhead and the view stay with the sources that do not move, even if the timeline's zero does.
    fn place(&mut self, mut places: Places, now: Instant) {
        let (before, playhead, view) = (Arc::clone(self.document.recording()), self.playhead(), self.view.span());
        places.retain(|key, place| before.places().get(key).is_some_and(|old| old != place));
        if places.is_empty() {
            return;
        }
        let stays = |key: &&SourceKey| places.get(*key).is_none_or(|new| new.start == before.places()[*key].start);
        let still = before.places().keys().find(stays).cloned();
        self.document.place(places);
        self.adopt_recording(&before, now);
        if let Some(shift) = still.map(|key| self.recording().places()[&key].start - before.places()[&key].start) {
            self.player.seek(playhead + shift, now);
            if view != before.timeline().span() {
                self.view.show(view + shift);
            }
        }
    }

    /// New marks stay with the footage: the lead camera's, or else the first stream's.
    fn footage(&self) -> SourceKey {
        let is_camera = self.recording().stream(self.lead).stream.kind() == StreamKind::Video;
        Arc::clone(&self.recording().stream(if is_camera { self.lead } else { 0 }).source.file.identity)
    }

    fn anchor(&self, time: Time) -> Anchor {
        Anchor::new(self.recording(), &self.footage(), time)
    }

    /// The picture on show is inside a segment that begins or ends here.
    fn edge_here(&self, edge: Edge) -> Time {
        let frame = navigate::shown_frame(self);
        frame.map_or(self.playhead(), |span| if edge == Edge::Start { span.start } else { span.end })
    }

    pub(super) fn set_point(&mut self, edge: Edge, now: Instant) {
        if !self.can_edit(now) {
            return;
        }
        let time = self.edge_here(edge);
        let [start, end] = self.reviewing.points(self.recording());
        let points = match edge {
            Edge::Start => [Some(time), end.filter(|&end| end > time)],
            Edge::End => [start.filter(|&start| start < time), Some(time)],
        };
        self.reviewing.points = points.map(|point| point.map(|time| self.anchor(time)));
    }

    /// From In to Out. Without an Out it reaches the playhead, and without an In back to the segment before.
    pub fn marked_span(&self) -> Option<Span> {
        let ends = self.reviewing.clips.iter().map(|clip| clip.span.end);
        let span = match self.reviewing.points(self.recording()) {
            [None, None] => return None,
            [Some(start), end] => Span::new(start, end.unwrap_or_else(|| self.edge_here(Edge::End))),
            [None, Some(end)] => Span::new(ends.filter(|&other| other < end).max().unwrap_or_default(), end),
        };
        Some(span).filter(|span| span.start < span.end)
    }

    /// The selected segment, or else the one at the playhead.
    pub(super) fn current_segment(&self) -> Result<(usize, Clip), String> {
        let index = self.reviewing.selected.or_else(|| self.reviewing.segment_at(self.playhead()));
        index
            .map(|index| (index, self.reviewing.clips[index].clone()))
            .ok_or_else(|| "No segment is selected; I and O mark one".to_owned())
    }

    fn segment(&self, source: &SourceKey, clip: Clip) -> Arc<Segment> {
        Arc::new(Segment::new(self.recording(), source, clip))
    }

    /// Spans that are segments already are passed over. Gives how many are new.
    fn add(&mut self, clips: Vec<Clip>) -> usize {
        let key = |clip: &Clip| {
            (clip.span.start, clip.span.end, clip.decision == Decision::Keep, clip.label.clone(), clip.note.clone())
        };
        let (mut known, source) = (self.reviewing.clips.iter().map(key).collect::<HashSet<_>>(), self.footage());
        let made = clips.into_iter().map(|clip| self.segment(&source, clip));
        let new: Vec<_> = made.filter(|segment| known.insert(key(&segment.clip(self.recording())))).collect();
        let count = new.len();
        self.reviewing.review.segments.extend(new);
        count
    }

    fn add_one(&mut self, clip: Clip) -> Done {
        if self.add(vec![clip]) == 0 {
            return Err("That is a segment already".to_owned());
        }
        (self.reviewing.selected, self.reviewing.points) =
            (Some(self.reviewing.review.segments.len() - 1), [None, None]);
        self.tab = Tab::Segments;
        Ok("new segment")
    }

    fn add_many(&mut self, clips: Vec<Clip>, now: Instant) -> &'static str {
        let (given, added) = (clips.len(), self.add(clips));
        let rest = if added < given { format!("; {} there already", given - added) } else { String::new() };
        self.hint(format!("{} added{rest}", wording::plural(added, "segment")), now);
        self.tab = Tab::Segments;
        "new segments"
    }

    fn change(&mut self, index: usize, clip: Clip) -> Done {
        let (Some(old), Some(shown)) = (self.reviewing.review.segments.get(index), self.reviewing.clips.get(index))
        else {
            return Err("That segment is gone".to_owned());
        };
        if clip.span.end <= clip.span.start {
            return Err("A segment must end after its start".to_owned());
        }
        let (is_moved, mut new) = (clip.span != shown.span, Segment::new(self.recording(), &old.start.source, clip));
        if !is_moved {
            (new.start, new.length) = (old.start.clone(), old.length);
        }
        (self.reviewing.review.segments[index], self.reviewing.selected) = (Arc::new(new), Some(index));
        Ok(if is_moved { "move a segment" } else { "change a segment" })
    }

    /// Of the span from In to Out if there is one, and else of the current segment.
    fn describe(&mut self, describe: impl FnOnce(Clip) -> Clip) -> Done {
        match self.marked_span() {
            Some(span) => self.add_one(describe(Clip { span, ..Clip::default() })),
            None if self.reviewing.points[0].is_some() => Err("The playhead is not after In".to_owned()),
            None => self.current_segment().and_then(|(index, clip)| self.change(index, describe(clip))),
        }
    }

    fn take(&mut self, landmark: Landmark) -> Done {
        let windows = if landmark == Landmark::Scene { &self.cutting.scenes } else { &self.part().windows };
        if landmark != Landmark::Finding {
            let window = windows.at(self.playhead()).ok_or("There is no hyperframe here")?;
            return self.add_one(Clip { span: window.span, ..Clip::default() });
        }
        let Located { finding, stream, .. } = self.current_finding()?;
        let span = finding.span.ok_or("This finding concerns a whole file")?;
        let place = stream.map_or(String::new(), |index| format!("{} ", self.recording().stream(index).stream.id()));
        let span = Span::new(span.start, span.end.max(span.start + Delta::NANOSECOND));
        self.add_one(Clip {
            span,
            decision: Decision::Reject,
            label: place + finding.kind.name(),
            note: finding.message,
        })
    }

    /// The selected finding, or else one at the playhead.
    pub(super) fn current_finding(&self) -> Result<Located, String> {
        let here =
            || self.findings.listed().find(|each| each.finding.span.is_some_and(|span| span.contains(self.playhead())));
        self.selected_finding()
            .or_else(here)
            .cloned()
            .ok_or_else(|| "No finding is selected; N goes to the next".to_owned())
    }

    fn split(&mut self) -> Done {
        let at = self.edge_here(Edge::Start);
        let index = self.reviewing.segment_at(at).filter(|&index| self.reviewing.clips[index].span.start < at);
        let index = index.ok_or("The playhead is not inside a segment")?;
        let (clip, segments) = (self.reviewing.clips[index].clone(), &self.reviewing.review.segments);
        let halves = [Span::new(clip.span.start, at), Span::new(at, clip.span.end)];
        let halves = halves.map(|span| self.segment(&segments[index].start.source, Clip { span, ..clip.clone() }));
        self.reviewing.review.segments.splice(index..=index, halves);
        self.reviewing.selected = Some(index + 1);
        Ok("split a segment")
    }

    fn join(&mut self) -> Done {
        let (index, first) = self.current_segment()?;
        let next = self.reviewing.clips.get(index + 1).ok_or("No segment follows this one")?;
        let both = |own: &str, other: &str| match (own, other) {
            ("", text) | (text, "") => text.to_owned(),
            _ if own == other => own.to_owned(),
            _ => format!("{own}; {other}"),
        };
        let joined = Clip {
            span: first.span.hull(next.span),
            label: both(&first.label, &next.label),
            note: both(&first.note, &next.note),
            ..first
        };
        self.change(index, joined)?;
        self.reviewing.review.segments.remove(index + 1);
        Ok("join segments")
    }

    fn remove_boundary(&mut self, time: Time) -> Done {
        let (recording, landmarks) = (Arc::clone(self.document.recording()), &self.cutting.landmarks);
        let start = self.cutting.scenes.at(time).map_or(Time::ZERO, |scene| scene.span.start);
        let marker = landmarks.markers.iter().rfind(|&&marker| (start..=time).contains(&marker));
        if let Some(&marker) = marker {
            self.reviewing.review.markers.retain(|anchor| anchor.time(&recording) != marker);
            return Ok("remove a marker");
        }
        let found = landmarks.boundaries.iter().find(|(_, boundary)| boundary.at == start && start > Time::ZERO);
        let (stream, _) = found.ok_or("This scene begins at no marker and no detected boundary")?;
        let anchor = Anchor::new(&recording, &recording.stream(*stream).source.file.identity, start);
        self.reviewing.review.removed_boundaries.push(anchor);
        Ok("remove a scene boundary")
    }

    fn make(&mut self, edit: Edit, now: Instant) -> Done {
        match edit {
            Edit::Decide(decision) => self.describe(|clip| Clip { decision, ..clip }),
            Edit::Take(landmark) => self.take(landmark),
            Edit::Label(number) => {
                let Some(label) = self.preferences.labels.get(number).filter(|label| !label.is_empty()).cloned() else {
                    self.dialog = Some(Dialog::Labels);
                    return Err(format!("The key {} has no label yet", number + 1));
                };
                self.describe(|clip| Clip { label, ..clip })
            }
            Edit::Change(index, clip) => self.change(index, clip),
            Edit::MoveEdge(edge) => {
                let (index, mut clip) = self.current_segment()?;
                *if edge == Edge::Start { &mut clip.span.start } else { &mut clip.span.end } = self.edge_here(edge);
                self.change(index, clip)
            }
            Edit::Split => self.split(),
            Edit::Join => self.join(),
            Edit::Delete => {
                self.reviewing.review.segments.remove(self.current_segment()?.0);
                self.reviewing.selected = None;
                Ok("delete a segment")
            }
            Edit::Add(clips) => Ok(self.add_many(clips, now)),
            Edit::KeepClean(shortest) => {
                self.preferences.shortest_clean_ns = shortest.as_nanos();
                let spans = self.clean_stretches(shortest)?;
                Ok(self.add_many(spans.into_iter().map(|span| Clip { span, ..Clip::default() }).collect(), now))
            }
            Edit::Marker => {
                let anchor = self.anchor(self.edge_here(Edge::Start));
                let markers = &mut self.reviewing.review.markers;
                markers.extend((!markers.contains(&anchor)).then_some(anchor));
                Ok("new marker")
            }
            Edit::RemoveBoundary => self.remove_boundary(self.playhead()),
            Edit::Accept(finding, note) => {
                self.reviewing.review.accept(self.document.recording(), &finding, note);
                Ok("accept a finding")
            }
            Edit::ToggleAccepted => {
                let finding = self.current_finding()?;
                let note = self.acceptance(&finding).is_none().then(String::new);
                self.make(Edit::Accept(finding, note), now)
            }
            Edit::Place(places) => {
                self.place(places, now);
                Ok("move sources")
            }
        }
    }
}
