//! Undo and redo. A step is a whole review, which shares its segments with the others.

use std::sync::Arc;

use super::Review;
use crate::recording::{Alignments, Recording};

const MAX_STEPS: usize = 500;
/// A step that changed the sources keeps a whole recording in memory.
const MAX_RECORDINGS: usize = 12;

/// All that one step of undo brings back.
pub struct Step {
    /// The name of the edit that followed it.
    pub name: &'static str,
    pub review: Review,
    pub places: Alignments,
    /// The index of the selected segment.
    pub selected: Option<usize>,
    /// The recording as it was, if the edit changed its sources.
    pub sources: Option<Arc<Recording>>,
}

#[derive(Default)]
pub struct History {
    past: Vec<Step>,
    future: Vec<Step>,
}

/// Takes the newest step of `from`, and puts the `present` on `to` under the same name.
fn exchange(from: &mut Vec<Step>, to: &mut Vec<Step>, present: Step) -> Option<Step> {
    let step = from.pop()?;
    to.push(Step { name: step.name, sources: step.sources.as_ref().and(present.sources), ..present });
    Some(step)
}

impl History {
    /// Keeps what was there before an edit.
    pub fn record(&mut self, before: Step) {
        self.future.clear();
        self.past.push(before);
        self.past.drain(..self.past.len().saturating_sub(MAX_STEPS));
        let mut with_sources = (0..self.past.len()).rev().filter(|&step| self.past[step].sources.is_some());
        if let Some(oldest) = with_sources.nth(MAX_RECORDINGS) {
            self.past.drain(..=oldest);
        }
    }

    /// `present` has its recording, in case the step has one.
    pub fn undo(&mut self, present: Step) -> Option<Step> {
        exchange(&mut self.past, &mut self.future, present)
    }

    pub fn redo(&mut self, present: Step) -> Option<Step> {
        exchange(&mut self.future, &mut self.past, present)
    }

    /// The names of the edits that undo and redo would take back or bring back.
    pub fn next_steps(&self) -> [Option<&'static str>; 2] {
        [&self.past, &self.future].map(|steps| steps.last().map(|step| step.name))
    }

    /// Ties the steps to the sources of `after`. Those beyond a step that has a recording of its own belong to that one.
    pub fn carry_over(&mut self, before: &Recording, after: &Recording) {
        for steps in [&mut self.past, &mut self.future] {
            for step in steps.iter_mut().rev().take_while(|step| step.sources.is_none()) {
                step.review.carry_over(before, after);
                step.places = after.carried_places(before, &step.places);
            }
        }
    }
}
