//! The reviewer's marks as the window holds them, with the selection and the way back.

use std::sync::Arc;

use hyperframes_engine::review::{Anchor, Clip, Review};
use hyperframes_engine::{Places, Recording};
use hyperframes_model::Time;

use crate::player::Direction;

const UNDO_STEPS: usize = 500;

/// All that one step of undo brings back.
pub(super) struct Step {
    /// Of the edit that followed it.
    pub name: &'static str,
    pub review: Review,
    pub places: Places,
    pub selected: Option<usize>,
    /// The recording as it was, if the edit changed its sources.
    pub sources: Option<Arc<Recording>>,
}

#[derive(Default)]
pub struct Reviewing {
    /// Its segments are in order of time.
    pub review: Review,
    /// The same segments, on the timeline.
    pub clips: Vec<Clip>,
    pub selected: Option<usize>,
    /// In and Out.
    pub(super) points: [Option<Anchor>; 2],
    /// Changes with `clips`.
    pub revision: u64,
    /// The edit of the sources that is being read.
    pub(super) pending_change: Option<&'static str>,
    past: Vec<Step>,
    future: Vec<Step>,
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

    /// What undo and redo would do.
    pub fn next_steps(&self) -> [Option<&'static str>; 2] {
        [&self.past, &self.future].map(|steps| steps.last().map(|step| step.name))
    }

    pub(super) fn step(&self, name: &'static str, recording: &Recording) -> Step {
        Step {
            name,
            review: self.review.clone(),
            places: recording.places().clone(),
            selected: self.selected,
            sources: None,
        }
    }

    /// Keeps what was there before an edit.
    pub(super) fn remember(&mut self, before: Step) {
        self.future.clear();
        self.past.push(before);
        self.past.drain(..self.past.len().saturating_sub(UNDO_STEPS));
    }

    /// Brings back a step's marks, and gives the step for its places and sources.
    pub(super) fn travel(&mut self, is_back: bool, recording: &Arc<Recording>) -> Option<Step> {
        let step = if is_back { self.past.pop() } else { self.future.pop() }?;
        let sources = step.sources.as_ref().map(|_| Arc::clone(recording));
        let present = Step { sources, ..self.step(step.name, recording) };
        if is_back { &mut self.future } else { &mut self.past }.push(present);
        self.review = step.review.clone();
        self.selected = step.selected;
        Some(step)
    }

    /// Ties the marks to the sources of `after`. An edit that led there becomes a step of undo.
    pub(super) fn carry_over(&mut self, before: &Arc<Recording>, after: &Recording) {
        if let Some(name) = self.pending_change.take() {
            self.remember(Step { sources: Some(Arc::clone(before)), ..self.step(name, before) });
        }
        // The steps beyond one that brings its own recording speak of that one.
        for steps in [&mut self.past, &mut self.future] {
            for step in steps.iter_mut().rev().take_while(|step| step.sources.is_none()) {
                step.review.carry_over(before, after);
                step.places = after.carried_places(before, &step.places);
            }
        }
        self.review.carry_over(before, after);
        for point in &mut self.points {
            point.take_if(|anchor| !after.places().contains_key(&anchor.source));
        }
    }

    /// After any change to the marks or the clocks.
    pub(super) fn lay_out(&mut self, recording: &Recording) {
        let segments = &mut self.review.segments;
        let selected = self.selected.and_then(|index| segments.get(index)).cloned();
        segments.sort_by_cached_key(|segment| (segment.span(recording).start, segment.length));
        self.selected = selected.and_then(|selected| segments.iter().position(|each| Arc::ptr_eq(each, &selected)));
        self.clips = segments.iter().map(|segment| segment.clip(recording)).collect();
        self.revision += 1;
    }
}
