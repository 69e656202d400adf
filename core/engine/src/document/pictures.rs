//! Keeps one video's pictures ready around the playhead. Only the newest wish counts.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyperframes_media::{Converter, Decoded, MediaError, Picture, Size, VideoDecoder, VideoTrack};

use super::Wake;
use super::worker_thread::{WorkerContext, WorkerHandle};

const FRAMES_AHEAD: usize = 8;
/// However small they are. Most serve going back, where each batch is decoded from its keyframe.
const MAX_KEPT: usize = 48;
/// A move of more frames is a leap.
const NEAR_FRAMES: usize = 60;
/// While the playhead keeps moving, some picture near it is shown this often.
const PATIENCE: Duration = Duration::from_millis(40);

/// Which way the playhead is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Paused,
    Forward,
    Backward,
}

/// The picture that should be on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub frame: usize,
    pub size: Size,
    pub motion: Motion,
}

/// A frame as it can be shown.
#[derive(Debug)]
pub struct Shown {
    pub frame: usize,
    /// `I`, `P` or `B`.
    pub picture_type: char,
    /// The picture, or why there is none.
    pub picture: Result<Picture, String>,
}

impl Shown {
    fn bytes(&self) -> usize {
        self.picture.as_ref().map_or(1 << 10, |picture| picture.rgba.len())
    }
}

#[derive(Default)]
struct State {
    wanted: Option<Wanted>,
    /// Whether the last change of frame was a small one backwards.
    is_stepping_back: bool,
    cache: BTreeMap<usize, Arc<Shown>>,
    budget_bytes: usize,
    newest: Option<usize>,
    /// It is replaced as a recording grows.
    track: Option<Arc<VideoTrack>>,
}

impl State {
    fn has(&self, frame: usize, size: Size) -> bool {
        self.cache.get(&frame).is_some_and(|shown| shown.picture.as_ref().map_or(true, |picture| picture.size == size))
    }

    /// How many pictures may be kept.
    fn room(&self, size: Size) -> usize {
        (self.budget_bytes / (size.width * size.height * 4).max(1)).min(MAX_KEPT)
    }

    fn goes_back(&self) -> bool {
        let motion = self.wanted.map(|wanted| wanted.motion);
        motion == Some(Motion::Backward) || motion == Some(Motion::Paused) && self.is_stepping_back
    }

    /// The frames to decode next, from the first to keep to the one that is needed.
    fn work(&self, frames: usize) -> Option<(Wanted, std::ops::RangeInclusive<usize>)> {
        let wanted = self.wanted?;
        let room = self.room(wanted.size);
        let lacks = |frame: &usize| *frame < frames && !self.has(*frame, wanted.size);
        if self.goes_back() {
            let needed = (wanted.frame.saturating_sub(FRAMES_AHEAD.min(room / 4))..=wanted.frame).rev().find(lacks)?;
            return Some((wanted, needed.saturating_sub(room * 2 / 3)..=needed));
        }
        let ahead = if wanted.motion == Motion::Forward { FRAMES_AHEAD } else { 2 };
        let needed = (wanted.frame..=wanted.frame + ahead.min(room / 2)).find(lacks)?;
        Some((wanted, needed..=needed))
    }

    /// Says whether the picture is of use on screen now.
    fn keep(&mut self, shown: Shown) -> bool {
        let centre = self.wanted.map_or(shown.frame, |wanted| wanted.frame);
        let is_awaited = shown.frame == centre || !self.cache.contains_key(&centre);
        self.newest = Some(shown.frame);
        self.cache.insert(shown.frame, Arc::new(shown));
        let mut bytes: usize = self.cache.values().map(|shown| shown.bytes()).sum();
        // What a leap left behind makes room first. Going back, the later frames have been seen, and are next.
        let goes_back = self.goes_back();
        let uselessness = |&frame: &usize| {
            let distance = frame.abs_diff(centre);
            (distance > MAX_KEPT, goes_back && frame > centre, distance)
        };
        while self.cache.len() > if bytes > self.budget_bytes { 2 } else { MAX_KEPT } {
            let evictable = self.cache.keys().copied().filter(|&frame| Some(frame) != self.newest);
            let evicted = evictable.max_by_key(uselessness);
            bytes -= evicted.and_then(|frame| self.cache.remove(&frame)).map_or(bytes, |shown| shown.bytes());
        }
        is_awaited
    }
}

pub struct PictureFeed(WorkerHandle<State>);

impl PictureFeed {
    pub fn new(track: Arc<VideoTrack>, wake: Wake) -> Self {
        let state = State { track: Some(Arc::clone(&track)), ..State::default() };
        Self(WorkerHandle::spawn("pictures", state, move |context| {
            let mut worker =
                Worker { context, track, wake: &wake, converter: Converter::default(), last_kept: Instant::now() };
            let mut decoder: Option<VideoDecoder> = None;
            let mut has_grown = false;
            let find_work = |state: &mut State| {
                state.track.as_ref().and_then(|track| Some((state.work(track.timing.len())?, Arc::clone(track))))
            };
            while let Some(((wanted, frames), track)) = context.wait(find_work) {
                if !Arc::ptr_eq(&track, &worker.track) {
                    has_grown = decoder.as_mut().map(|decoder| decoder.grow(&track)).is_some();
                    worker.track = track;
                }
                let needed = *frames.end();
                match worker.decode(&mut decoder, wanted, frames) {
                    Ok(()) | Err(MediaError::Cancelled) => {}
                    // Some demuxers know only as much of a file as it had when they opened it.
                    Err(_) if std::mem::take(&mut has_grown) => decoder = None,
                    Err(error) => {
                        worker.keep(Shown { frame: needed, picture_type: '?', picture: Err(error.to_string()) })
                    }
                }
            }
        }))
    }

    /// Goes on in a track that [goes on from](VideoTrack::goes_on_from) its own.
    pub fn grow(&self, track: Arc<VideoTrack>) {
        self.0.with(|state| state.track = Some(track));
    }

    /// Asks for a picture, and gives the best that is at hand: the very one, else the nearest on the way to it.
    /// The cache is kept under `budget_bytes`.
    pub fn fetch(&self, wanted: Wanted, budget_bytes: usize) -> Option<Arc<Shown>> {
        self.0.with(|state| {
            if let Some(before) = state.wanted.replace(wanted).filter(|before| before.frame != wanted.frame) {
                state.is_stepping_back = (1..=3).contains(&before.frame.saturating_sub(wanted.frame));
            }
            state.budget_bytes = budget_bytes;
            let just_behind = match wanted.motion {
                Motion::Paused => state.cache.get(&wanted.frame),
                Motion::Forward => state
                    .cache
                    .range(wanted.frame.saturating_sub(FRAMES_AHEAD)..=wanted.frame)
                    .next_back()
                    .map(|(_, shown)| shown),
                Motion::Backward => {
                    state.cache.range(wanted.frame..=wanted.frame + FRAMES_AHEAD).next().map(|(_, shown)| shown)
                }
            };
            just_behind.or_else(|| state.cache.get(&state.newest?)).cloned()
        })
    }
}

struct Worker<'a> {
    context: &'a WorkerContext<State>,
    track: Arc<VideoTrack>,
    wake: &'a Wake,
    converter: Converter,
    last_kept: Instant,
}

impl Worker<'_> {
    fn decode(
        &mut self,
        decoder: &mut Option<VideoDecoder>,
        wanted: Wanted,
        frames: std::ops::RangeInclusive<usize>,
    ) -> Result<(), MediaError> {
        let decoder = match decoder {
            Some(decoder) => decoder,
            None => decoder.insert(VideoDecoder::open(&self.track)?),
        };
        let needed = *frames.end();
        let keyframe = self.track.timing.keyframe_of(needed).unwrap_or(0);
        let first_kept = keyframe.max(*frames.start());
        // After a leap, the keyframe is nearer than what is on screen, and comes much sooner than the frame itself.
        let on_screen = self.context.with(|state| state.newest).flatten();
        let is_leap = wanted.motion == Motion::Paused
            && on_screen.is_some_and(|shown| shown.abs_diff(needed) > NEAR_FRAMES.max(2 * (needed - keyframe)));
        let decoded = decoder.frames(first_kept..=needed, |passing| {
            let newest = self.context.with(|state| state.wanted).flatten();
            // A wish that playback has moved a little is still served; any other is outdated.
            let is_current = newest.is_some_and(|newest| {
                newest.frame == wanted.frame
                    || newest.motion != Motion::Paused && newest.frame.abs_diff(needed) < 4 * NEAR_FRAMES
            });
            if passing.number >= first_kept
                || is_leap && passing.number == keyframe
                || !is_current && self.last_kept.elapsed() > PATIENCE
            {
                self.convert(passing, wanted.size);
            }
            is_current
        })?;
        self.convert(&decoded, wanted.size);
        Ok(())
    }

    fn convert(&mut self, decoded: &Decoded, size: Size) {
        let picture = self.converter.picture(decoded, size).map_err(|error| error.to_string());
        self.keep(Shown { frame: decoded.number, picture_type: decoded.picture_type(), picture });
    }

    fn keep(&mut self, shown: Shown) {
        self.last_kept = Instant::now();
        if self.context.with(|state| state.keep(shown)) == Some(true) {
            (self.wake)();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn playing_either_way_decodes_each_picture_once_in_any_room() {
        let (size, frames) = (Size { width: 4, height: 4 }, 300);
        for (room, motion) in (2..80).flat_map(|room| [(room, Motion::Forward), (room, Motion::Backward)]) {
            let mut state = State { budget_bytes: room * 64, ..State::default() };
            let mut decoded = 0;
            for step in 0..frames {
                let frame = if motion == Motion::Forward { step } else { frames - 1 - step };
                state.wanted = Some(Wanted { frame, size, motion });
                while let Some((_, batch)) = state.work(frames) {
                    for frame in batch {
                        state.keep(Shown {
                            frame,
                            picture_type: 'P',
                            picture: Ok(Picture { size, rgba: vec![0; 64] }),
                        });
                        decoded += 1;
                    }
                    assert!(decoded <= frames, "{motion:?} with room for {room}");
                }
                assert!(state.has(frame, size));
                assert!(state.cache.len() <= room.min(MAX_KEPT));
            }
        }
    }
}
