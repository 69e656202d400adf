//! Tries settings on another thread, always heading for the newest.

use std::sync::Arc;

use hyperframes_model::tune::{LateCurve, Percentiles, Traffic};
use hyperframes_model::{Delta, Span};

use super::Wake;
use super::worker_thread::{WorkerContext, WorkerHandle};
use crate::analysis::tune::{self, Advice, Landmarks, ReplayRunner, TuneError, Windowing};
use crate::recording::Recording;
use crate::schema::settings::Settings;

/// A replay of this many is quick enough to follow a slider.
const QUICK_MESSAGES: usize = 1_000_000;
/// Latency against window takes a dozen replays, each of at most this many.
const SAMPLED_MESSAGES: usize = 300_000;

pub struct TuneRequest {
    pub recording: Arc<Recording>,
    pub landmarks: Arc<Landmarks>,
    pub settings: Settings,
    /// Of a long recording, this is replayed first.
    pub visible: Span,
    pub wants_advice: bool,
}

/// The answers to a request, in this order. A long recording's windowing comes twice: in part, then whole.
pub enum Tuned {
    Windowing(Result<Arc<Windowing>, TuneError>),
    /// With each stream's delays.
    Advice(Vec<LateCurve>, Advice, Vec<Option<Percentiles>>),
    LatencyByWindow(Vec<(Delta, Percentiles)>),
}

#[derive(Default)]
struct State {
    wanted: Option<TuneRequest>,
    is_working: bool,
    /// Changes when all that was asked so far is void.
    epoch: u64,
    answers: Vec<Tuned>,
}

pub struct Tuner(WorkerHandle<State>);

impl Tuner {
    pub fn new(wake: Wake) -> Self {
        Self(WorkerHandle::spawn("tune", State::default(), move |context| {
            let mut worker = Worker { context, wake: &wake, epoch: 0, traffic: None, advised: None };
            let take = |state: &mut State| {
                let wanted = state.wanted.take()?;
                state.is_working = true;
                Some((wanted, state.epoch))
            };
            while let Some((request, epoch)) = context.wait(take) {
                if std::mem::replace(&mut worker.epoch, epoch) != epoch {
                    worker.advised = None;
                }
                let failed = |fault| Err(TuneError::Unfit(format!("No hyperframes: {fault}")));
                match hyperframes_formats::job::catch_panic(|| worker.answer(&request)).unwrap_or_else(failed) {
                    Ok(()) | Err(TuneError::Cancelled(_)) => {}
                    Err(error) => worker.give(Tuned::Windowing(Err(error))),
                }
                context.with(|state| state.is_working = false);
                wake();
            }
        }))
    }

    /// The first answer to the request before still comes, so that a dragged slider is followed.
    pub fn ask(&self, request: TuneRequest) {
        self.0.with(|state| state.wanted = Some(request));
    }

    /// No answer to an earlier request will come.
    pub fn forget(&self) {
        self.0
            .with(|state| *state = State { epoch: state.epoch + 1, is_working: state.is_working, ..State::default() });
    }

    pub fn take_answers(&self) -> Vec<Tuned> {
        self.0.with(|state| std::mem::take(&mut state.answers))
    }

    pub fn is_busy(&self) -> bool {
        self.0.with(|state| state.is_working || state.wanted.is_some() || !state.answers.is_empty())
    }
}

struct Worker<'a> {
    context: &'a WorkerContext<State>,
    wake: &'a Wake,
    epoch: u64,
    traffic: Option<(Arc<Recording>, Settings, Vec<Arc<Traffic>>)>,
    /// What the last advice was for. It does not depend on the watermark.
    advised: Option<(Arc<Landmarks>, Settings)>,
}

impl Worker<'_> {
    fn give(&self, answer: Tuned) {
        self.context.with(|state| {
            if state.epoch == self.epoch {
                state.answers.push(answer);
            }
        });
        (self.wake)();
    }

    fn answer(&mut self, request: &TuneRequest) -> Result<(), TuneError> {
        let TuneRequest { recording, landmarks, settings, .. } = request;
        if settings.watermark.is_none() {
            self.give(Tuned::Windowing(tune::cut(recording, landmarks, settings).map(Arc::new)));
            return Ok(());
        }
        let known = self.traffic.take().filter(|(own, made_for, _)| {
            Arc::ptr_eq(own, recording) && ReplayRunner::same_arrivals(made_for, settings)
        });
        let traffic =
            known.map_or_else(|| ReplayRunner::traffic(recording, settings), |(_, _, traffic)| Ok(traffic))?;
        self.traffic = Some((Arc::clone(recording), settings.clone(), traffic.clone()));

        let (context, epoch) = (self.context, self.epoch);
        let should_continue = || context.with(|state| state.wanted.is_none() && state.epoch == epoch).unwrap_or(false);
        let runner = ReplayRunner { recording, landmarks, traffic: &traffic, should_continue: &should_continue };
        let whole = recording.timeline().span();
        let is_quick = runner.narrowed(whole, QUICK_MESSAGES) == whole;
        let first = if is_quick { whole } else { runner.narrowed(request.visible, QUICK_MESSAGES) };
        // The first replay is never interrupted, so that a dragged slider still gets answers.
        let windowing = ReplayRunner { should_continue: &|| true, ..runner }.windowing(settings, first)?;
        self.give(Tuned::Windowing(Ok(windowing.into())));
        if !is_quick {
            self.give(Tuned::Windowing(Ok(runner.windowing(settings, whole)?.into())));
        }
        if !request.wants_advice || !should_continue() {
            return Ok(());
        }
        let subject = Some((Arc::clone(landmarks), settings.with_watermark(Delta::ZERO)));
        if self.advised != subject {
            let advice = match tune::advise(std::slice::from_ref(&runner), settings) {
                Err(TuneError::Cut(cause)) => Advice::Impossible(format!("No recommendation: {cause}")),
                advice => advice?,
            };
            self.give(Tuned::Advice(runner.late_curves(settings)?, advice, runner.delays(settings)));
            self.advised = subject;
        }
        self.give(Tuned::LatencyByWindow(
            runner.latency_by_window(settings, runner.narrowed(whole, SAMPLED_MESSAGES))?,
        ));
        Ok(())
    }
}
