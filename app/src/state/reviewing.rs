//! The reviewer's marks as the window holds them, with the selection and the way back.

use std::sync::Arc;

use hyperframes_engine::recording::Recording;
use hyperframes_engine::review::{Anchor, Clip, EditError, History, Review, Step};
use hyperframes_engine::schema::annotation::{Annotation, Tag};
use hyperframes_model::{Span, Time};

use super::{Edge, Viewpoint};
use crate::player::Direction;

/// The name of an edit as a step of undo, or why the edit does nothing.
pub(super) type Done = Result<&'static str, Refused>;

/// Why an edit does nothing, as a hint.
pub(super) struct Refused(pub String);

impl From<&str> for Refused {
    fn from(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

impl From<EditError> for Refused {
    fn from(error: EditError) -> Self {
        Self(error.to_string())
    }
}

#[derive(Default)]
pub struct Reviewing {
    /// Its segments are in order of time.
    pub review: Review,
    /// The same segments, on the timeline.
    pub clips: Vec<Clip>,
    pub selected: Option<usize>,
    /// The review's annotations on the timeline, in order of time.
    pub annotations: Vec<Annotation>,
    /// The selected one of those. A segment is never selected with it.
    pub annotation: Option<usize>,
    /// The annotations whose key has been pressed once, and where.
    pub(super) begun: Vec<(Tag, Anchor)>,
    /// In and Out.
    points: [Option<Anchor>; 2],
    /// Changes with `clips` and `annotations`.
    pub revision: u64,
    /// The edit of the sources that is being read.
    pub(super) pending_change: Option<&'static str>,
    pub history: History,
}

impl Reviewing {
    pub(super) fn new(review: Review, revision: u64) -> Self {
        Self { review, revision, ..Self::default() }
    }

    pub fn points(&self, recording: &Recording) -> [Option<Time>; 2] {
        self.points.each_ref().map(|point| point.as_ref().map(|anchor| anchor.time(recording)))
    }

    pub fn selection(&self) -> Option<(usize, &Clip)> {
        self.selected.and_then(|index| Some((index, self.clips.get(index)?)))
    }

    /// The selected segment if `time` is in it, and else the shortest that it is in.
    pub fn segment_at(&self, time: Time) -> Option<usize> {
        let holding = self.clips.iter().enumerate().filter(|(_, clip)| clip.span.contains(time));
        holding.min_by_key(|&(index, clip)| (self.selected != Some(index), clip.span.length())).map(|(index, _)| index)
    }

    /// Several can begin at one instant, so a selected one at the playhead is stepped from in the list's order.
    pub(super) fn neighbour(&self, playhead: Time, direction: Direction) -> Option<usize> {
        let here = self.selection().filter(|(_, clip)| clip.span.contains(playhead)).map(|(index, _)| index);
        let later = self.clips.partition_point(|clip| clip.span.start < playhead);
        match direction {
            Direction::Forward => Some(here.map_or(later, |index| index + 1)).filter(|&index| index < self.clips.len()),
            Direction::Backward => here.unwrap_or(later).checked_sub(1),
        }
    }

    /// The selected segment, or else the one at the playhead.
    pub(super) fn current_segment(&self, playhead: Time) -> Result<(usize, Clip), &'static str> {
        let index =
            self.selected.or_else(|| self.segment_at(playhead)).ok_or("No segment is selected; I and O mark one")?;
        Ok((index, self.clips[index].clone()))
    }

    pub(super) fn set_point(&mut self, edge: Edge, at: Viewpoint<'_>) {
        let time = at.edge(edge);
        let [start, end] = self.points(at.recording);
        let points = match edge {
            Edge::Start => [Some(time), end.filter(|&end| end > time)],
            Edge::End => [start.filter(|&start| start < time), Some(time)],
        };
        self.points = points.map(|point| point.map(|time| at.anchor(time)));
    }

    /// Says whether anything was selected.
    pub(super) fn deselect(&mut self) -> bool {
        self.selected.take().or(self.annotation.take()).is_some()
    }

    /// Says whether In or Out was set.
    pub(super) fn clear_points(&mut self) -> bool {
        std::mem::take(&mut self.points).iter().any(Option::is_some)
    }

    /// From In to Out. Without an Out it reaches the playhead, and without an In back to the segment before.
    pub(super) fn marked_span(&self, at: Viewpoint<'_>) -> Option<Span> {
        let ends = self.clips.iter().map(|clip| clip.span.end);
        let span = match self.points(at.recording) {
            [None, None] => return None,
            [Some(start), end] => Span::new(start, end.unwrap_or_else(|| at.edge(Edge::End))),
            [None, Some(end)] => Span::new(ends.filter(|&other| other < end).max().unwrap_or_default(), end),
        };
        Some(span).filter(|span| span.start < span.end)
    }

    pub(super) fn add(&mut self, clip: Clip, at: Viewpoint<'_>) -> Done {
        if self.review.add_segments(at.recording, at.footage(), vec![clip]) == 0 {
            return Err("That is a segment already".into());
        }
        self.annotation = None;
        self.selected = Some(self.review.segments.len() - 1);
        self.clear_points();
        Ok("new segment")
    }

    pub(super) fn change(&mut self, index: usize, clip: Clip, recording: &Recording) -> Done {
        let has_moved = self.review.change_segment(recording, index, clip)?;
        self.selected = Some(index);
        Ok(if has_moved { "move a segment" } else { "change a segment" })
    }

    /// Makes a segment from In to Out if those are set, and else changes the current segment.
    pub(super) fn describe(&mut self, at: Viewpoint<'_>, describe: impl FnOnce(Clip) -> Clip) -> Done {
        match self.marked_span(at) {
            Some(span) => self.add(describe(Clip { span, ..Clip::default() }), at),
            None if self.points[0].is_some() => Err("The playhead is not after In".into()),
            None => {
                let (index, clip) = self.current_segment(at.playhead)?;
                self.change(index, describe(clip), at.recording)
            }
        }
    }

    pub(super) fn move_edge(&mut self, edge: Edge, at: Viewpoint<'_>) -> Done {
        let (index, mut clip) = self.current_segment(at.playhead)?;
        match edge {
            Edge::Start => clip.span.start = at.edge(edge),
            Edge::End => clip.span.end = at.edge(edge),
        }
        self.change(index, clip, at.recording)
    }

    pub(super) fn split(&mut self, at: Viewpoint<'_>) -> Done {
        let time = at.edge(Edge::Start);
        let index = self.segment_at(time).ok_or(EditError::NotInside)?;
        self.review.split_segment(at.recording, index, time)?;
        self.selected = Some(index + 1);
        Ok("split a segment")
    }

    pub(super) fn join(&mut self, at: Viewpoint<'_>) -> Done {
        let (index, _) = self.current_segment(at.playhead)?;
        self.review.join_with_next(at.recording, index)?;
        self.selected = Some(index);
        Ok("join segments")
    }

    pub(super) fn delete(&mut self, playhead: Time) -> Done {
        if let Some(index) = self.annotation.take() {
            self.review.annotations.remove(index);
            return Ok("delete an annotation");
        }
        self.review.segments.remove(self.current_segment(playhead)?.0);
        self.selected = None;
        Ok("delete a segment")
    }

    pub(super) fn remove_boundary(&mut self, at: Viewpoint<'_>) -> Done {
        let start = at.cutting.scenes.at(at.playhead).map_or(Time::ZERO, |scene| scene.span.start);
        let was_marker =
            self.review.remove_boundary(at.recording, &at.cutting.landmarks, Span::new(start, at.playhead))?;
        Ok(if was_marker { "remove a marker" } else { "remove a scene boundary" })
    }

    /// The present state, as a step that undo can bring back.
    pub(super) fn step(&self, name: &'static str, recording: &Recording) -> Step {
        Step {
            name,
            review: self.review.clone(),
            places: recording.places().clone(),
            selected: self.selected,
            sources: None,
        }
    }

    /// Undoes or redoes the marks of a step, and gives the step for its places and sources.
    pub(super) fn step_through_history(&mut self, direction: Direction, recording: &Arc<Recording>) -> Option<Step> {
        let present = Step { sources: Some(Arc::clone(recording)), ..self.step("", recording) };
        let step = match direction {
            Direction::Backward => self.history.undo(present)?,
            Direction::Forward => self.history.redo(present)?,
        };
        self.review = step.review.clone();
        self.selected = step.selected;
        self.annotation = None;
        Some(step)
    }

    /// Ties the marks to the sources of `after`. An edit that led there becomes a step of undo.
    pub(super) fn carry_over(&mut self, before: &Arc<Recording>, after: &Recording) {
        if let Some(name) = self.pending_change.take() {
            self.history.record(Step { sources: Some(Arc::clone(before)), ..self.step(name, before) });
        }
        self.history.carry_over(before, after);
        self.review.carry_over(before, after);
        self.begun.retain(|(_, start)| after.places().contains_key(&start.source));
        for point in &mut self.points {
            point.take_if(|anchor| !after.places().contains_key(&anchor.source));
        }
    }

    /// After any change to the marks or the clocks.
    pub(super) fn lay_out(&mut self, recording: &Recording) {
        let selected = self.selected.and_then(|index| self.review.segments.get(index)).cloned();
        self.review.sort_segments(recording);
        let segments = &self.review.segments;
        self.selected = selected.and_then(|selected| segments.iter().position(|each| Arc::ptr_eq(each, &selected)));
        self.clips = segments.iter().map(|segment| segment.clip(recording)).collect();
        self.lay_out_annotations(recording);
        if self.selected.is_some() {
            self.annotation = None;
        }
        self.revision += 1;
    }
}
