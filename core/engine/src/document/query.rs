//! Answers a question about a recording on a thread of its own. Only the newest question counts.

use std::sync::Arc;

use hyperframes_formats::job::catch_panic;

use super::worker_thread::WorkerHandle;
use super::{Document, Wake};
use crate::recording::Recording;

/// A question with its answer.
type Answered<Q, A> = Arc<(Q, A)>;

struct State<Q, A> {
    asked: Option<(Arc<Recording>, Q)>,
    is_new: bool,
    answered: Option<(Arc<Recording>, Answered<Q, A>)>,
}

/// Its thread starts with the first question.
pub struct Query<Q, A>(Option<WorkerHandle<State<Q, A>>>);

impl<Q, A> Default for Query<Q, A> {
    fn default() -> Self {
        Self(None)
    }
}

impl<Q: Clone + PartialEq + Send + Sync + 'static, A: Default + Send + Sync + 'static> Query<Q, A> {
    fn start(wake: Wake, answer: fn(&Recording, &Q) -> A) -> WorkerHandle<State<Q, A>> {
        WorkerHandle::spawn("query", State { asked: None, is_new: false, answered: None }, move |context| {
            let take =
                |state: &mut State<Q, A>| std::mem::take(&mut state.is_new).then(|| state.asked.clone()).flatten();
            while let Some((recording, question)) = context.wait(take) {
                let found = catch_panic(|| answer(&recording, &question)).unwrap_or_default();
                context.with(|state| state.answered = Some((recording, Arc::new((question, found)))));
                wake();
            }
        })
    }

    /// Gives the latest answer for the document's recording, with its question, which may be an earlier one.
    pub fn fetch(
        &mut self,
        document: &Document,
        question: Q,
        answer: fn(&Recording, &Q) -> A,
    ) -> Option<Answered<Q, A>> {
        let recording = document.recording();
        self.0.get_or_insert_with(|| Self::start(Arc::clone(&document.wake), answer)).with(|state| {
            if state.asked.as_ref().is_none_or(|(about, asked)| !Arc::ptr_eq(about, recording) || *asked != question) {
                state.asked = Some((Arc::clone(recording), question));
                state.is_new = true;
            }
            // While a recording grows, the last answer is nearly right.
            let has_grown =
                |about: &Recording| about.is_growing() && about.streams().len() == recording.streams().len();
            state.answered.take_if(|(about, _)| !Arc::ptr_eq(about, recording) && !has_grown(about));
            state.answered.as_ref().map(|(_, answer)| Arc::clone(answer))
        })
    }
}
