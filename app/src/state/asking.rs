//! Questions to a recording or to a queue, and stepping through their answers.

use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::analysis::survey::{Figures, Questions};
use hyperframes_engine::schema::workspace::Pane;
use hyperframes_model::Span;

use super::tasks::{Kind, Outcome};
use super::{Action, Effect, Session};
use crate::player::Direction;

pub const QUESTION_FIELD: &str = "Condition or expression";

#[derive(Clone, Debug, PartialEq)]
pub enum Ask {
    /// Opens the pane, and puts the focus in its field.
    Begin,
    /// Where the pane's condition holds; `None` if it has none.
    Found(Option<Arc<[Span]>>),
    Survey(Box<Questions>),
    Surveyed(Arc<[Figures]>),
}

impl From<Ask> for Action {
    fn from(ask: Ask) -> Self {
        Self::Ask(ask)
    }
}

#[derive(Default)]
pub struct Asking {
    pub hits: Option<Arc<[Span]>>,
    /// The last one, which may be of another queue.
    pub survey: Option<Arc<[Figures]>>,
}

impl Session {
    pub(super) fn ask(&mut self, ask: Ask) {
        match ask {
            Ask::Begin if self.is_empty() => {}
            Ask::Begin => {
                self.show(Pane::Ask);
                self.effects.push(Effect::Focus(QUESTION_FIELD));
            }
            Ask::Found(hits) => self.asking.hits = hits,
            Ask::Surveyed(figures) => self.asking.survey = Some(figures),
            Ask::Survey(questions) => {
                let Some((queue, options)) = self.queue_table.as_ref().map(|own| (own.queue.clone(), own.options()))
                else {
                    return;
                };
                self.asking.survey = None;
                self.tasks.start(Kind::Output("Surveying"), move |job| {
                    let figures = queue.survey(&options, &questions, job);
                    if job.is_cancelled() {
                        Outcome::Cancelled
                    } else {
                        Outcome::Done(Ask::Surveyed(figures.into()).into())
                    }
                });
            }
        }
    }

    /// While the pane shows a condition, its hits take the place of the findings. Says whether they do.
    pub(super) fn step_to_hit(&mut self, direction: Direction, now: Instant) -> bool {
        let Some(hits) = self.asking.hits.clone().filter(|_| self.is_in_sight(&Pane::Ask)) else { return false };
        let playhead = self.playhead();
        let next = match direction {
            Direction::Forward => Some(hits.partition_point(|hit| hit.start <= playhead)),
            Direction::Backward => hits.partition_point(|hit| hit.start < playhead).checked_sub(1),
        };
        match next.and_then(|next| hits.get(next)) {
            Some(hit) => self.playback.go_to(hit.start, now),
            None => self.notices.hint("The condition holds nowhere further that way", now),
        }
        true
    }
}
