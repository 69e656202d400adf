//! A recording with its arrivals, ready for any number of replays.

use std::sync::Arc;

use hyperframes_formats::{Cancelled, Content};
use hyperframes_model::tune::{Arrivals, Network, Replay, Traffic};
use hyperframes_model::{Delta, Role, Span, Time};
use rayon::prelude::*;

use super::cut::{cut, groups};
use super::{Figures, Landmarks, TuneError, Windowing};
use crate::recording::{Recording, StreamRef};
use crate::schema::settings::{Beat, ForStream, Settings};

/// Its methods take the settings that it was made for, or any with the same [arrivals](Self::same_arrivals).
pub struct ReplayRunner<'a> {
    pub recording: &'a Recording,
    pub landmarks: &'a Landmarks,
    /// One for each part, from [`Self::traffic`].
    pub traffic: &'a [Arc<Traffic>],
    /// Asked now and then; false cancels.
    pub should_continue: &'a (dyn Fn() -> bool + Sync),
}

/// For each stream, the last value that names it, or else the last that names none.
pub(super) fn per_stream<'a, T>(
    recording: &Recording,
    setting: &'static str,
    values: &'a [ForStream<T>],
) -> Result<Vec<Option<&'a ForStream<T>>>, TuneError> {
    let mut chosen = vec![values.iter().rfind(|each| each.stream.is_none()); recording.streams().len()];
    for (name, each) in values.iter().filter_map(|each| Some((each.stream.as_deref()?, each))) {
        for meant in recording.streams_named(name).map_err(|error| TuneError::Name(setting, error))? {
            chosen[meant.index] = Some(each);
        }
    }
    Ok(chosen)
}

/// The times of the rows that have a 1 in `column`; `None` if there is no such column.
fn flagged(each: StreamRef<'_>, column: &str) -> Option<Result<Vec<Time>, TuneError>> {
    let Content::Table(table) = each.content else { return None };
    let values = &table.channels.iter().find(|channel| channel.name.eq_ignore_ascii_case(column))?.values;
    if let Some(other) = values.iter().find(|value| !value.is_nan() && ![0.0, 1.0].contains(value)) {
        let cause = format!(
            "heartbeat: \"{column}\" of {} holds {other}, and must hold only 1, 0 or nothing",
            each.stream.id()
        );
        return Some(Err(TuneError::Unfit(cause)));
    }
    Some(Ok(values
        .iter()
        .enumerate()
        .filter(|&(_, value)| value > 0.0)
        .map(|(row, _)| each.stream.time_of(row))
        .collect()))
}

impl ReplayRunner<'_> {
    /// Recorded arrivals where a file has them, unless a network is given for that very stream; else simulated ones.
    pub fn traffic(recording: &Recording, settings: &Settings) -> Result<Vec<Arc<Traffic>>, TuneError> {
        let mut all: Vec<_> = Self::arrivals(recording, settings)?.into_iter().map(Some).collect();
        let part = |streams: &Vec<usize>| {
            Arc::new(Traffic::new(streams.iter().filter_map(|&index| all[index].take()).collect()))
        };
        Ok(groups(recording, settings).iter().map(part).collect())
    }

    /// The arrivals of each stream of the recording.
    pub(super) fn arrivals(recording: &Recording, settings: &Settings) -> Result<Vec<Arrivals>, TuneError> {
        let networks = per_stream(recording, "network", &settings.network)?;
        let beats = per_stream(recording, "heartbeat", &settings.heartbeat)?;
        for beat in &settings.heartbeat {
            let is_found = |column| {
                recording.streams().any(|each| beats[each.index] == Some(beat) && flagged(each, column).is_some())
            };
            if let Beat::Column(column) = &beat.value
                && !is_found(column)
            {
                return Err(TuneError::Unfit(format!(
                    "heartbeat: \"{column}\" is neither a duration nor a column of numbers"
                )));
            }
        }
        let arrivals = |index: usize| {
            let each = recording.stream(index);
            let network = networks[index];
            let is_recorded = network.is_none_or(|network| network.stream.is_none());
            let arrivals = match each.arrivals().filter(|_| is_recorded) {
                _ if each.role() == Role::Latched => {
                    return Ok(Arrivals::latched(each.stream).with_frame_bytes(each.content.frame_bytes()));
                }
                // A shift corrects a stream's stamps. Its arrivals were stamped by the recorder.
                Some(times) => {
                    let times: Vec<Time> = times.iter().map(|time| time - each.shift).collect();
                    if each.is_stamped() {
                        Arrivals::stamped(each.stream, &times)
                    } else {
                        Arrivals::recorded(each.stream, &times)
                    }
                }
                None if let Some((firsts, times)) = each.sound_blocks().filter(|_| is_recorded) => {
                    Arrivals::of_blocks(each.stream, firsts.iter().zip(times.iter().map(|time| time - each.shift)))
                }
                None => Arrivals::simulated(
                    each.stream,
                    network.map_or(Network::WIRED, |network| network.value),
                    settings.seed,
                ),
            };
            let arrivals = arrivals.with_frame_bytes(each.content.frame_bytes());
            Ok(match beats[index].map(|beat| &beat.value) {
                Some(Beat::Every(period)) => {
                    arrivals.with_heartbeats(Traffic::heartbeats(*period, each.stream.span().end)?)
                }
                Some(Beat::Column(column)) => {
                    arrivals.with_heartbeats(flagged(each, column).transpose()?.unwrap_or_default())
                }
                None => arrivals,
            })
        };
        (0..recording.streams().len()).into_par_iter().map(arrivals).collect()
    }

    /// Whether both give the same [`Self::traffic`].
    pub(crate) fn same_arrivals(a: &Settings, b: &Settings) -> bool {
        (&a.network, a.seed, &a.heartbeat, a.is_per_source()) == (&b.network, b.seed, &b.heartbeat, b.is_per_source())
    }

    /// The middle of `span`, if all of it would take more than about that many messages to replay.
    pub(crate) fn narrowed(&self, span: Span, max_messages: usize) -> Span {
        let messages: usize = self.traffic.iter().map(|traffic| traffic.messages()).sum();
        let longest = self.recording.timeline().span().length().scaled(max_messages, messages.max(1));
        let margin = (span.length() - longest).max(Delta::ZERO).scaled(1, 2);
        Span::new(span.start + margin, span.end - margin)
    }

    /// Cuts all, and replays the hyperframes that overlap `span`.
    pub fn windowing(&self, settings: &Settings, span: Span) -> Result<Windowing, TuneError> {
        let mut windowing = cut(self.recording, self.landmarks, settings)?;
        for (part, traffic) in windowing.parts.iter_mut().zip(self.traffic) {
            let replay = Replay::run(traffic, &part.windows, settings.closing(), span, self.should_continue)?;
            part.live = Some((Arc::clone(traffic), replay.ok_or(TuneError::Cancelled(Cancelled))?));
        }
        windowing.figures = Some(Figures::new(&windowing.parts, span));
        Ok(windowing)
    }

    pub fn figures(&self, settings: &Settings, span: Span) -> Result<Figures, TuneError> {
        self.windowing(settings, span)?.figures.ok_or(TuneError::Cancelled(Cancelled))
    }
}
