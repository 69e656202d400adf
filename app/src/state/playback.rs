//! The playhead, the view around it, and the streams that are followed and heard.

use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::Recording;
use hyperframes_model::{Delta, StreamKind, Time};

use super::View;
use crate::player::{Direction, Player};

/// Streams are named by their index on the timeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    TogglePlay,
    Pause,
    Shuttle(Direction),
    SetSpeed(f64),
    ToggleLoop,
    Hear(usize),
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
    Enlarge(Option<usize>),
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
    pub audible: Option<usize>,
    pub enlarged: Option<usize>,
    pub(super) start: Start,
}

/// The index that a stream of `before` has in `after`.
pub(super) fn index_after(before: &Recording, after: &Recording, index: usize) -> Option<usize> {
    Some(after.stream_with_id(&before.streams().nth(index)?.id())?.index)
}

impl Playback {
    pub(super) fn apply(&mut self, action: Transport, recording: &Recording, now: Instant) {
        match action {
            Transport::TogglePlay if self.player.direction().is_none() => self.player.play(Direction::Forward, now),
            Transport::TogglePlay | Transport::Pause => self.player.pause(),
            Transport::Shuttle(direction) => self.player.shuttle(direction, now),
            Transport::SetSpeed(speed) => self.player.set_speed(speed, now),
            Transport::ToggleLoop => self.player.set_looping(!self.player.is_looping(), now),
            Transport::Hear(stream) => self.hear(recording, Some(stream), now),
            Transport::GoTo(time) => self.go_to(time, now),
            Transport::Scrub(time) => self.player.seek(time, now),
            Transport::Zoom { factor, around } => self.view.zoom(factor, around.unwrap_or(self.player.position())),
            Transport::Pan(distance) => self.view.pan(distance),
            Transport::ZoomToFit => self.view.fit(),
            Transport::Lead(stream) => self.lead = stream,
            Transport::Enlarge(stream) => self.enlarged = stream,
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
            let new = after.stream_with_id(&old.id()).filter(|new| new.content.is(old.content))?;
            Some((old.stream, new.stream))
        });
        let playhead =
            kept.map(|(old, new)| new.timeline_from_source(old.source_from_timeline(self.player.position())));
        if kept.is_none() {
            self.player.pause();
            self.view = View::default();
        }
        self.lead = follow(self.lead).filter(|_| self.lead > 0).unwrap_or(0);
        self.enlarged = self.enlarged.and_then(follow);
        let first_sound = after.streams().find(|each| each.stream.kind() == StreamKind::Audio);
        self.hear(after, self.audible.and_then(follow).or(first_sound.map(|each| each.index)), now);
        self.player.set_bounds(after.timeline().span(), now);
        self.view.set_bounds(after.timeline().span());

        let start = std::mem::take(&mut self.start);
        self.go_to(start.at.or(playhead).unwrap_or_default(), now);
        if start.plays {
            self.player.play(Direction::Forward, now);
        }
        kept.is_some()
    }

    fn hear(&mut self, recording: &Recording, stream: Option<usize>, now: Instant) {
        let sound = stream.map(|index| recording.stream(index)).and_then(|each| match each.content {
            Content::Audio(track) => Some((each.stream.clone(), Arc::clone(track))),
            _ => None,
        });
        self.audible = stream;
        self.player.set_sound(sound, now);
    }
}
