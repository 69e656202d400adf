//! What is done to a source after it is read, and without reading it again: its streams' roles, and its pauses.

use std::sync::Arc;

use hyperframes_media::Track;
use hyperframes_model::{Corrections, Role, Time};

use crate::cut::Cutter;
use crate::table::Schedule;
use crate::{Content, Source, SourceStream};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Adjustment {
    /// For each stream, the role that the user has chosen.
    pub roles: Vec<Option<Role>>,
    /// Where the source was paused, in times from its first frame. The shifts never fall.
    pub pauses: Corrections,
}

impl SourceStream {
    fn with_pauses(&self, pauses: &Corrections) -> Self {
        let shift_at = |time: Time| pauses.source_from_file(time) - time;
        let times = self.times().map(|time| pauses.source_from_file(time));
        let store = self.store.clone();
        let moved = match &self.content {
            Content::Video(track) => {
                Self::of_track(Track::Video(Arc::new(track.retimed(0, &times.collect::<Vec<_>>()))), store)
            }
            Content::Audio(track) => Self::of_track(Track::Audio(Arc::new(track.moved(shift_at))), store),
            Content::Table(table) => {
                let schedule = if self.timing.pieces().is_empty() { Schedule::Irregular } else { Schedule::Measured };
                Self::new(self.content.clone(), Arc::new(table.timing(times.collect(), schedule)), store)
            }
        };
        let arrivals = self.arrivals.as_ref().filter(|_| self.sound_blocks.is_empty()).map(|arrivals| {
            arrivals.iter().zip(self.times()).map(|(arrival, time)| arrival + shift_at(time)).collect()
        });
        Self {
            name: self.name.clone(),
            key: self.key.clone(),
            known_role: self.known_role,
            arrivals,
            corrections: self.corrections.then(pauses),
            ..moved.with_findings_of(self, shift_at)
        }
    }
}

impl Source {
    /// Whether its frames are messages with stamps of their own. An export keeps those, so a bag takes no pauses.
    pub fn is_bag(&self) -> bool {
        self.streams.iter().any(|stream| stream.store.cutter().is_some_and(Cutter::copies_packets))
    }

    /// It is the very same source if there is nothing to do.
    pub fn adjusted(self: &Arc<Self>, Adjustment { roles, pauses }: &Adjustment) -> Arc<Self> {
        let mut source = Arc::clone(self);
        if !pauses.pieces().is_empty() && !self.is_bag() {
            let start = self.span().start.since_zero();
            let pauses: Corrections = pauses.pieces().iter().map(|&(from, shift)| (from + start, shift)).collect();
            Arc::make_mut(&mut source).streams =
                self.streams.iter().map(|stream| stream.with_pauses(&pauses)).collect();
        }
        for (number, &role) in roles.iter().enumerate() {
            if let Some(stream) = source.streams[number].in_role(role) {
                Arc::make_mut(&mut source).streams[number] = stream;
            }
        }
        source
    }
}
