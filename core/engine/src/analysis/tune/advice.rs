//! What other watermarks and windows would do, and which to take.

use hyperframes_model::assemble::CloseRule;
use hyperframes_model::tune::{LateCurve, Percentiles};
use hyperframes_model::{Delta, Span};

use super::cut::{cut, groups};
use super::{ReplayRunner, TuneError};
use crate::schema::settings::Settings;

const STEP: Delta = Delta::millis(1);
/// Where a curve needs replays, it has this many intervals.
const REPLAYED_STEPS: usize = 12;
const TRIED_WINDOWS_MS: [i64; 10] = [5, 10, 20, 50, 100, 200, 350, 500, 750, 1000];
const WINDOW_ROUNDS: usize = 200;

/// Settings that meet the goal, or why none do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Advice {
    /// There is a window only if there is a latency budget, and a window to change.
    Take {
        watermark: Delta,
        window: Option<Delta>,
        /// The stream that needs the watermark, with the number of its recording.
        set_by: (usize, String),
    },
    Impossible(String),
}

fn has_buffer_limit(settings: &Settings) -> bool {
    settings.buffer_time.is_some() || settings.buffer_bytes.is_some()
}

/// Whether windows close by the clock alone. Then a frame is late by its own arrival, and no replay is needed to tell.
fn closes_on_schedule(settings: &Settings) -> bool {
    settings.close == CloseRule::Clock && !has_buffer_limit(settings)
}

impl ReplayRunner<'_> {
    fn whole(&self) -> Span {
        self.recording.timeline().span()
    }

    fn safe_watermark(&self) -> Delta {
        self.traffic.iter().map(|traffic| traffic.safe_watermark()).max().unwrap_or_default()
    }

    /// For each stream of the recording.
    pub fn late_curves(&self, settings: &Settings) -> Result<Vec<LateCurve>, TuneError> {
        let mut curves = vec![LateCurve::default(); self.recording.streams().len()];
        if closes_on_schedule(settings) {
            for (part, traffic) in cut(self.recording, self.landmarks, settings)?.parts.iter().zip(self.traffic) {
                for (&stream, arrivals) in part.streams.iter().zip(traffic.streams()) {
                    curves[stream] = LateCurve::by_clock(arrivals, &part.windows);
                }
            }
            return Ok(curves);
        }
        // Most of the fall is at the short end.
        let spaced = |step: usize| self.safe_watermark().scaled(step.pow(2), REPLAYED_STEPS.pow(2)).whole_steps(STEP);
        let mut watermarks: Vec<Delta> = (0..=REPLAYED_STEPS).map(|step| STEP * spaced(step)).collect();
        watermarks.dedup();
        for watermark in watermarks {
            let figures = self.figures(&settings.with_watermark(watermark), self.whole())?;
            for (curve, stream) in curves.iter_mut().zip(figures.streams) {
                curve.frames = stream.figures.frames;
                curve.points.push((watermark, stream.figures.late));
            }
        }
        Ok(curves)
    }

    /// For each stream, the smallest watermark in whole milliseconds that meets the target wherever the windows begin;
    /// `None` if none does. What a buffer's limit, a heartbeat or an idle timeout adds is known only for this recording's windows.
    pub fn watermarks_for(&self, settings: &Settings, share: f64) -> Result<Vec<Option<Delta>>, TuneError> {
        let is_plain = settings.idle.is_none() && settings.heartbeat.is_empty() || settings.close == CloseRule::Clock;
        let mut watermarks = if is_plain && !has_buffer_limit(settings) {
            vec![Some(Delta::ZERO); self.recording.streams().len()]
        } else {
            self.watermarks_here(settings, share)?
        };
        for (part, traffic) in cut(self.recording, self.landmarks, settings)?.parts.iter().zip(self.traffic) {
            for (&stream, arrivals) in part.streams.iter().zip(traffic.streams()) {
                let anywhere = arrivals.watermark_at_any_phase(settings.close, part.windows.period(), share);
                watermarks[stream] = watermarks[stream].map(|here| here.max(anywhere));
            }
        }
        Ok(watermarks)
    }

    /// Each stream's watermark for the target, and the advice for all.
    pub fn advice(&self, settings: &Settings) -> Result<(Vec<Option<Delta>>, Advice), TuneError> {
        let watermarks = self.watermarks_for(settings, settings.target_late.share())?;
        let alone = std::slice::from_ref(self);
        let advice = match settings.latency_budget {
            Some(_) => advise(alone, settings)?,
            None => watermark_alone(longest_of(alone, std::slice::from_ref(&watermarks)), settings),
        };
        Ok((watermarks, advice))
    }

    /// Each stream's delays.
    pub fn delays(&self, settings: &Settings) -> Vec<Option<Percentiles>> {
        let mut delays = vec![None; self.recording.streams().len()];
        for (streams, traffic) in groups(self.recording, settings).iter().zip(self.traffic) {
            for (&stream, arrivals) in streams.iter().zip(traffic.streams()) {
                delays[stream] = arrivals.delays();
            }
        }
        delays
    }

    /// The same as [`Self::watermarks_for`], but only for the windows as they fall in this recording.
    pub fn watermarks_here(&self, settings: &Settings, share: f64) -> Result<Vec<Option<Delta>>, TuneError> {
        if closes_on_schedule(settings) {
            return Ok(self.late_curves(settings)?.iter().map(|curve| curve.watermark_for(share)).collect());
        }
        // One replay narrows the search of every stream, so later streams need few of their own.
        let beyond = self.safe_watermark().whole_steps(STEP) + 1;
        let mut searches = vec![0..beyond; self.recording.streams().len()];
        while let Some(tried) =
            searches.iter().find(|search| !search.is_empty()).map(|search| search.start.midpoint(search.end))
        {
            let figures = self.figures(&settings.with_watermark(STEP * tried), self.whole())?;
            for (search, stream) in
                searches.iter_mut().zip(figures.streams).filter(|(search, _)| search.contains(&tried))
            {
                let meets = LateCurve::meets(stream.figures.late, stream.figures.frames, share);
                *search = if meets { search.start..tried } else { tried + 1..search.end };
            }
        }
        Ok(searches.into_iter().map(|search| (search.end < beyond).then_some(STEP * search.end)).collect())
    }

    /// The latency in `span` at some windows that the other settings allow.
    pub fn latency_by_window(&self, settings: &Settings, span: Span) -> Result<Vec<(Delta, Percentiles)>, TuneError> {
        let Some(own) = settings.window_in_use() else { return Ok(Vec::new()) };
        let mut windows: Vec<Delta> =
            TRIED_WINDOWS_MS.map(Delta::millis).into_iter().chain([own, own.scaled(3, 2)]).collect();
        windows.sort_unstable();
        windows.dedup();
        let mut points = Vec::new();
        for window in windows {
            match self.figures(&settings.with_window(window), span) {
                Ok(figures) => points.extend(figures.latency.map(|latency| (window, latency))),
                Err(error @ TuneError::Cancelled(_)) => return Err(error),
                // The other settings do not allow this window.
                Err(_) => {}
            }
        }
        Ok(points)
    }
}

/// A watermark, with the number of the recording and the id of the stream that need it.
type Need = (Delta, (usize, String));

/// The watermark that all streams of all `runners` can do with, and the stream that needs it.
fn needed(runners: &[ReplayRunner<'_>], settings: &Settings) -> Result<Option<Need>, TuneError> {
    let watermarks = runners.iter().map(|runner| runner.watermarks_for(settings, settings.target_late.share()));
    Ok(longest_of(runners, &watermarks.collect::<Result<Vec<_>, _>>()?))
}

/// The longest among the `watermarks` of each runner's streams; `None` if a stream has none.
fn longest_of(runners: &[ReplayRunner<'_>], watermarks: &[Vec<Option<Delta>>]) -> Option<Need> {
    let mut most: Option<Need> = None;
    for (number, (runner, watermarks)) in runners.iter().zip(watermarks).enumerate() {
        for (each, &watermark) in runner.recording.streams().zip(watermarks) {
            let watermark = watermark?;
            if most.as_ref().is_none_or(|(most, _)| watermark > *most) {
                most = Some((watermark, (number, each.stream.id().to_owned())));
            }
        }
    }
    most
}

/// The advice where no latency budget asks for another window.
fn watermark_alone(need: Option<Need>, settings: &Settings) -> Advice {
    let target = settings.target_late.0;
    let none = format!("No watermark keeps late frames to {target}%: the buffer's limit closes windows too early");
    need.map_or(Advice::Impossible(none), |(watermark, set_by)| Advice::Take { watermark, window: None, set_by })
}

/// The longest that a frame waits in any of `runners`.
fn longest_wait(runners: &[ReplayRunner<'_>], settings: &Settings) -> Result<Option<Delta>, TuneError> {
    let wait =
        |runner: &ReplayRunner<'_>| Ok(runner.figures(settings, runner.whole())?.latency.map(|latency| latency.max));
    runners.iter().try_fold(None, |most, runner| wait(runner).map(|own| own.max(most)))
}

/// One recommendation that meets the target of `settings` in each of `runners`.
pub fn advise(runners: &[ReplayRunner<'_>], settings: &Settings) -> Result<Advice, TuneError> {
    let target = settings.target_late.0;
    let Some(budget) = settings.latency_budget else {
        return Ok(watermark_alone(needed(runners, settings)?, settings));
    };
    let length = runners.iter().map(|runner| runner.whole().length()).max().unwrap_or_default();
    let safe = runners.iter().map(ReplayRunner::safe_watermark).max().unwrap_or_default();
    let room = budget - settings.batch_time.unwrap_or_default();
    let longest = room.min(length).min(settings.buffer_time.unwrap_or(room));
    let shortest = settings.slide.unwrap_or(STEP);
    let mut window = settings.window_in_use().map(|_| STEP * longest.whole_steps(STEP));
    let widest = longest.min(safe).scaled(1, WINDOW_ROUNDS / 2).whole_steps(STEP);
    for round in 0..WINDOW_ROUNDS {
        if window.is_some_and(|window| window < shortest) {
            break;
        }
        let tried = Settings { window, ..settings.clone() };
        let Some((watermark, set_by)) = needed(runners, &tried)? else { return Ok(watermark_alone(None, settings)) };
        let mut excess = window.unwrap_or_default() + watermark - room;
        if excess <= Delta::ZERO {
            excess = longest_wait(runners, &tried.with_watermark(watermark))?.map_or(excess, |wait| wait - room);
        }
        // A shorter window mostly needs a longer watermark, so it must give up the whole excess. Where a round
        // is cheap, the windows between are tried too: one may just suit the frames' rhythm.
        let is_thorough = closes_on_schedule(settings) && round < WINDOW_ROUNDS / 2;
        let step = if is_thorough { excess.min(STEP * (widest + 1)) } else { excess };
        match window {
            _ if excess <= Delta::ZERO => return Ok(Advice::Take { watermark, window, set_by }),
            Some(length) => window = Some(STEP * (length - step).whole_steps(STEP)),
            None => break,
        }
    }
    Ok(Advice::Impossible(format!("No setting keeps late frames to {target}% within {budget}")))
}
