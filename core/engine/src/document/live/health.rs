//! How each stream is doing right now.

use std::collections::BTreeMap;

use hyperframes_formats::InputFile;
use hyperframes_model::{Delta, Role, Span, Time};
use serde::Serialize;

use crate::recording::{Recording, StreamRef};

/// A periodic stream has stopped after this silence, or after three periods. With the time that a look takes, that is
/// within a second.
const SHORTEST_STOP: Delta = Delta::millis(700);
/// Rate and delay are those of this last stretch, or of the last few frames.
const RECENT: Delta = Delta::seconds(2);
const RECENT_FRAMES: usize = 5;
const SAMPLED_DELAYS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StreamState {
    Running,
    /// It is silent, but keeps no schedule.
    Quiet,
    Stopped,
}

impl StreamState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Quiet => "quiet",
            Self::Stopped => "stopped",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Health {
    pub id: String,
    pub state: StreamState,
    pub frames: usize,
    pub missing: usize,
    /// Of the frames that have come lately.
    pub rate_hz: Option<f64>,
    /// Their median.
    pub delay_ns: Option<Delta>,
    /// For how long nothing has come.
    pub silent_ns: Delta,
}

struct Activity {
    frames: usize,
    missing: usize,
    heard: Time,
    /// The longest silence that turned out to lose nothing, as when a writer buffers.
    longest_pause: Delta,
}

#[derive(Default)]
pub(super) struct HealthTracker(BTreeMap<String, Activity>);

fn recent(each: StreamRef<'_>) -> (Option<f64>, Option<Delta>) {
    let timing = each.stream.timing();
    let last = timing.len().saturating_sub(1);
    let first = timing.count_before(timing.time_of(last) - RECENT).min(last.saturating_sub(RECENT_FRAMES));
    let length = Span::new(timing.time_of(first), timing.time_of(last)).length();
    let mut delays: Vec<Delta> = match (each.arrivals(), each.sound_blocks()) {
        (Some(arrivals), _) => (first..=last)
            .step_by((last - first) / SAMPLED_DELAYS + 1)
            .map(|frame| arrivals.at(frame) - timing.time_of(frame))
            .collect(),
        (None, Some((firsts, arrivals))) => {
            let blocks = firsts.len().saturating_sub(SAMPLED_DELAYS)..firsts.len();
            blocks.map(|block| arrivals.at(block) - timing.time_of(firsts.at(block))).collect()
        }
        (None, None) => Vec::new(),
    };
    delays.sort_unstable();
    let rate_hz = (length > Delta::ZERO).then(|| (last - first) as f64 / length.as_seconds_f64());
    (rate_hz, delays.get(delays.len() / 2).map(|&delay| (delay - each.shift).max(Delta::ZERO)))
}

impl HealthTracker {
    /// `looked_at` says when a file was last read.
    pub fn update(&mut self, recording: &Recording, looked_at: impl Fn(&InputFile) -> Time) -> Vec<Health> {
        let health = |each: StreamRef<'_>| {
            let now = looked_at(&each.source.file);
            let (id, timing) = (each.stream.id().to_owned(), each.stream.timing());
            let (frames, missing) = (timing.len(), timing.missing());
            let activity = self.0.entry(id.clone()).or_insert(Activity {
                frames,
                missing,
                heard: now,
                longest_pause: Delta::ZERO,
            });
            if frames != activity.frames {
                // A connection has no writer that buffers, so a stall of its own is no excuse for the next.
                let may_buffer = each.source.reception.as_ref().is_none_or(|own| !own.header.is_connection);
                if missing <= activity.missing && may_buffer {
                    activity.longest_pause = activity.longest_pause.max(now - activity.heard);
                }
                *activity = Activity { frames, missing, heard: now, ..*activity };
            }
            let silent_ns = (now - activity.heard).max(Delta::ZERO);
            let period = timing.period_at(Time::MAX).filter(|_| each.role() == Role::Periodic);
            let longest = SHORTEST_STOP.max(period.unwrap_or_default() * 3).max(activity.longest_pause.scaled(3, 2));
            let state = match period {
                _ if silent_ns <= longest => StreamState::Running,
                Some(_) => StreamState::Stopped,
                None => StreamState::Quiet,
            };
            let (rate_hz, delay_ns) = if state == StreamState::Running { recent(each) } else { (None, None) };
            Health { id, state, frames, missing, rate_hz, delay_ns, silent_ns }
        };
        recording.streams().map(health).collect()
    }
}
