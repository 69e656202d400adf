//! Closes hyperframes while a recording grows, by the assembler and the settings that a replay uses.
//!
//! The assembler's clock follows the arrivals that have been read, and not the time of day. So it does not matter how
//! late or how seldom the recording is looked at: each window closes as a replay of the files closes it.

mod part;
mod tracked;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use hyperframes_model::assemble::{Closure, Hyperframe};
use hyperframes_model::{Delta, Time};

use self::part::Part;
use self::tracked::Tracked;
use super::TuneError;
use crate::recording::{Recording, StreamRef};
use crate::schema::settings::Settings;

/// A source that is too slow to tie its clock in its first second is taken as it is after this long.
const SETTLING: Delta = Delta::millis(1500);
/// For so long after the first frame, a stream that the settings name may still appear.
const PATIENCE: Delta = Delta::seconds(10);

/// A hyperframe that has closed.
#[derive(Clone, Debug)]
pub struct LiveHyperframe {
    /// The ids of its streams.
    pub streams: Arc<[String]>,
    /// The file whose batch it is, if each source is batched by itself.
    pub source: Option<String>,
    pub hyperframe: Hyperframe,
    /// `None` without a watermark.
    pub closure: Option<Closure>,
    /// For each stream, the runs of frames that it holds, carried ones too.
    pub held: Vec<Vec<Range<usize>>>,
}

/// The recorder's clock at one look.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub now: Time,
    /// All that arrived before this has been read.
    pub read_until: Time,
}

pub struct Closer {
    settings: Settings,
    /// When each source was first seen, by its path.
    seen: BTreeMap<Arc<std::path::Path>, Time>,
    streams: BTreeMap<String, Tracked>,
    parts: Vec<Part>,
}

impl Closer {
    pub fn new(settings: Settings) -> Result<Self, TuneError> {
        if settings.needs_analysis() {
            return Err(TuneError::Unfit(
                "scenes and pauses are found by decoding, which a watch does not do".to_owned(),
            ));
        }
        if !settings.cut_where.is_empty() {
            return Err(TuneError::Unfit("cut-where needs the whole recording, so it cannot cut a watch".to_owned()));
        }
        settings.closing().check(settings.window)?;
        Ok(Self { settings, seen: BTreeMap::new(), streams: BTreeMap::new(), parts: Vec::new() })
    }

    /// Whether later frames will not move the stream against the recorder's clock.
    fn is_settled(&mut self, each: StreamRef<'_>, clock: Clock) -> bool {
        let seen = *self.seen.entry(Arc::clone(&each.source.file.identity)).or_insert(clock.now);
        let is_anchored = each.source.reception.as_ref().is_some_and(|own| own.is_anchored_by(each.source.span()));
        is_anchored || clock.now - seen >= SETTLING
    }

    /// Takes in the streams that have appeared. Says whether all are in.
    fn admit(&mut self, recording: &Recording, clock: Option<Clock>) -> Result<bool, TuneError> {
        let new: Vec<_> = recording.streams().filter(|each| !self.streams.contains_key(each.stream.id())).collect();
        if let Some(clock) = clock {
            let unsettled = new.iter().filter(|each| !self.is_settled(**each, clock)).count();
            let is_young = self.seen.values().min().is_none_or(|&first| clock.now - first < PATIENCE);
            // The timeline's zero is not known while a file is still getting its first frames.
            let awaits = || {
                clock.now - clock.read_until > SETTLING.scaled(1, 3) || super::check(recording, &self.settings).is_err()
            };
            if unsettled > 0 || self.parts.is_empty() && is_young && awaits() {
                return Ok(false);
            }
        }
        if self.parts.is_empty() && !new.is_empty() {
            super::check(recording, &self.settings)?;
        }
        // A stream with older frames moves the recording's zero, but not that of the hyperframes.
        let known = recording.streams().find_map(|each| Some((each, self.streams.get(each.stream.id())?)));
        let moved = known.map_or(Delta::ZERO, |(each, tracked)| tracked.moved(each));
        for group in super::cut::groups(recording, &self.settings) {
            for each in new.iter().filter(|each| group.contains(&each.index)) {
                let source =
                    self.settings.is_per_source().then(|| each.source.file.path.to_string_lossy().into_owned());
                let number = self.parts.iter().position(|part| part.source == source).unwrap_or(self.parts.len());
                if number == self.parts.len() {
                    self.parts.push(Part::new(
                        super::cut::rules(recording, &self.settings, &group)?,
                        &self.settings,
                        group.len(),
                        source,
                    )?);
                }
                let place = (number, self.parts[number].add(*each));
                self.streams
                    .insert(each.stream.id().to_owned(), Tracked::new(*each, moved, place, recording, &self.settings));
            }
        }
        Ok(true)
    }

    fn take_frames(&mut self, recording: &Recording) {
        for each in recording.streams() {
            if let Some(tracked) = self.streams.get_mut(each.stream.id()) {
                let part = &mut self.parts[tracked.place.0];
                tracked.take(each, part);
            }
        }
    }

    /// The time on the timeline before which all arrivals are known.
    fn horizon(&self, recording: &Recording, clock: Clock) -> Option<Time> {
        let mut by_source: BTreeMap<_, Time> = BTreeMap::new();
        let (mut newest, mut is_stamped) = (Time::MIN, false);
        for each in recording.streams() {
            let tracked = self.streams.get(each.stream.id())?;
            newest = newest.max(tracked.newest_arrival);
            is_stamped |= each.is_stamped();
            if let Some(own) = tracked.horizon(each, clock.read_until) {
                by_source.entry(&each.source.file.identity).and_modify(|known| *known = own.max(*known)).or_insert(own);
            }
        }
        // Arrivals that files bring are the only clock that there is for them.
        let horizon = by_source.into_values().min().unwrap_or(newest);
        Some(if is_stamped { horizon } else { horizon.min(newest) })
    }

    /// The hyperframes that have closed since the last look.
    pub fn advance(&mut self, recording: &Recording, clock: Clock) -> Result<Vec<LiveHyperframe>, TuneError> {
        if !self.admit(recording, Some(clock))? {
            return Ok(Vec::new());
        }
        self.take_frames(recording);
        let Some(horizon) = self.horizon(recording, clock) else { return Ok(Vec::new()) };
        Ok(self.parts.iter_mut().flat_map(|part| part.advance(horizon, recording)).collect())
    }

    /// The rest, once the input has ended. A growing stream keeps the period that its first frames showed, so the last
    /// window ends where it does in `reopened`: the same files, read whole.
    pub fn finish(
        mut self,
        recording: &Recording,
        reopened: Option<&Recording>,
    ) -> Result<Vec<LiveHyperframe>, TuneError> {
        self.admit(recording, None)?;
        self.take_frames(recording);
        for each in reopened.into_iter().flat_map(Recording::streams) {
            if let Some(tracked) = self.streams.get(each.stream.id()) {
                tracked.revise(each, &mut self.parts[tracked.place.0]);
            }
        }
        let mut rest: Vec<_> = self.parts.into_iter().flat_map(Part::finish).collect();
        rest.sort_by_key(|each| each.hyperframe.window.span.start);
        Ok(rest)
    }
}
