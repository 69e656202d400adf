//! The playhead, the view around it, and the streams that are followed and heard.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::Recording;
use hyperframes_model::{Delta, StreamKind, Time};

use super::View;
use crate::player::{Direction, Player, Voice};

/// Streams are named by their index on the timeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    TogglePlay,
    Pause,
    Shuttle(Direction),
    SetSpeed(f64),
    ToggleLoop,
    /// Adds a sound to those that are heard, or takes it away.
    ToggleHeard(usize),
    ToggleSolo(Solo),
    /// Moves the playhead, and the view with it if need be.
    GoTo(Time),
    /// Moves the playhead alone.
    Scrub(Time),
    /// Without a time, around the playhead.
    Zoom {
        factor: f64,
        around: Option<Time>,
    },
    Pan(Delta),
    ZoomToFit,
    Lead(usize),
}

/// A sound, or one of its channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Solo {
    pub stream: usize,
    pub channel: Option<usize>,
}

/// Where the playhead starts in the first recording that opens.
#[derive(Clone, Copy, Default)]
pub struct Start {
    pub at: Option<Time>,
    pub plays: bool,
}

#[derive(Default)]
pub struct Playback {
    pub player: Player,
    pub view: View,
    /// The stream whose frames and keyframes the keys step through.
    pub lead: usize,
    /// The sounds that are mixed, unless one is heard alone.
    pub audible: BTreeSet<usize>,
    pub solo: Option<Solo>,
    pub(super) start: Start,
}

/// The index that a stream of `before` has in `after`.
pub(super) fn index_after(before: &Recording, after: &Recording, index: usize) -> Option<usize> {
    Some(after.stream_with_id(&before.streams().nth(index)?.id())?.index)
}

/// The first time at which every camera that begins before the first one ends has begun.
pub(super) fn first_pictures(recording: &Recording) -> Time {
    let cameras =
        recording.streams().filter(|each| each.stream.kind() == StreamKind::Video).map(|each| each.stream.span());
    let first_end = cameras.clone().map(|span| span.end).min().unwrap_or_default();
    cameras.map(|span| span.start).filter(|&start| start < first_end).max().unwrap_or_default()
}

impl Playback {
    pub(super) fn apply(&mut self, action: Transport, recording: &Recording, now: Instant) {
        match action {
            Transport::TogglePlay if self.player.direction().is_none() => self.player.play(Direction::Forward, now),
            Transport::TogglePlay | Transport::Pause => self.player.pause(),
            Transport::Shuttle(direction) => self.player.shuttle(direction, now),
            Transport::SetSpeed(speed) => self.player.set_speed(speed, now),
            Transport::ToggleLoop => self.player.set_looping(!self.player.is_looping(), now),
            Transport::ToggleHeard(stream) => {
                if !self.audible.remove(&stream) {
                    self.audible.insert(stream);
                }
                self.solo = None;
                self.hear(recording, now);
            }
            Transport::ToggleSolo(solo) => {
                self.solo = (self.solo != Some(solo)).then_some(solo);
                self.hear(recording, now);
            }
            Transport::GoTo(time) => self.go_to(time, now),
            Transport::Scrub(time) => self.player.seek(time, now),
            Transport::Zoom { factor, around } => self.view.zoom(factor, around.unwrap_or(self.player.position())),
            Transport::Pan(distance) => self.view.pan(distance),
            Transport::ZoomToFit => self.view.fit(),
            Transport::Lead(stream) => self.lead = stream,
        }
    }

    pub(super) fn go_to(&mut self, time: Time, now: Instant) {
        self.player.seek(time, now);
        self.view.reveal(self.player.position());
    }

    /// Reads the clock, and turns the page if the playhead leaves it. Says whether it is playing.
    pub(super) fn tick(&mut self, now: Instant) -> bool {
        if self.player.direction().is_none() {
            return false;
        }
        let was_in_view = self.view.span().contains(self.player.position());
        self.player.tick(now);
        if was_in_view {
            self.view.turn_page_to(self.player.position());
        }
        true
    }

    /// Follows its streams into a new recording, with the playhead on the same footage. Says whether any was kept.
    pub(super) fn follow(&mut self, before: &Recording, after: &Recording, now: Instant) -> bool {
        let follow = |index| index_after(before, after, index);
        // A stream that was read anew may have other times, so only one that is the very same carries the playhead.
        let kept = before.streams().find_map(|old| {
            let new =
                after.stream_with_id(&old.id()).filter(|new| new.content.is(old.content) || before.is_growing())?;
            Some((old.stream, new.stream))
        });
        let playhead =
            kept.map(|(old, new)| new.timeline_from_source(old.source_from_timeline(self.player.position())));
        if kept.is_none() {
            self.player.pause();
            self.view = View::default();
        }
        self.lead = follow(self.lead).filter(|_| self.lead > 0).unwrap_or(0);
        self.solo = self.solo.and_then(|solo| Some(Solo { stream: follow(solo.stream)?, ..solo }));
        self.audible = self.audible.iter().copied().filter_map(follow).collect();
        if self.audible.is_empty() {
            self.audible
                .extend(after.streams().find(|each| each.stream.kind() == StreamKind::Audio).map(|each| each.index));
        }
        self.hear(after, now);
        self.player.set_bounds(after.timeline().span(), now);
        self.view.set_bounds(after.timeline().span());

        let start = std::mem::take(&mut self.start);
        self.go_to(start.at.or(playhead).unwrap_or_else(|| first_pictures(after)), now);
        if start.plays {
            self.player.play(Direction::Forward, now);
        }
        kept.is_some()
    }

    pub fn heard(&self) -> Vec<Solo> {
        let mixed = || self.audible.iter().map(|&stream| Solo { stream, channel: None }).collect();
        self.solo.map_or_else(mixed, |solo| vec![solo])
    }

    pub(super) fn hear(&mut self, recording: &Recording, now: Instant) {
        let voice = |Solo { stream, channel }| {
            let each = recording.stream(stream);
            let Content::Audio(track) = each.content else { return None };
            Some(Voice { stream: each.stream.clone(), track: Arc::clone(track), channel })
        };
        self.player.set_voices(self.heard().into_iter().filter_map(voice).collect(), now);
    }
}
