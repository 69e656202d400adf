//! The pictures that are kept around the playhead, and which of them to decode next.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_media::Size;

use super::{Motion, Shown, Wanted};

const FRAMES_AHEAD: usize = 8;
/// However small they are. Most serve going back, where each batch is decoded from its keyframe.
const MAX_KEPT: usize = 48;

#[derive(Default)]
pub(super) struct Cache {
    pub wanted: Option<Wanted>,
    /// Whether the last change of frame was a small one backwards.
    is_stepping_back: bool,
    pictures: BTreeMap<usize, Arc<Shown>>,
    budget_bytes: usize,
    pub newest: Option<usize>,
}

impl Cache {
    fn has(&self, frame: usize, size: Size) -> bool {
        self.pictures
            .get(&frame)
            .is_some_and(|shown| shown.picture.as_ref().map_or(true, |picture| picture.size == size))
    }

    /// Takes a new wish. The pictures are kept under `budget_bytes`.
    pub fn want(&mut self, wanted: Wanted, budget_bytes: usize) {
        if let Some(before) = self.wanted.replace(wanted).filter(|before| before.frame != wanted.frame) {
            self.is_stepping_back = (1..=3).contains(&before.frame.saturating_sub(wanted.frame));
        }
        self.budget_bytes = budget_bytes;
    }

    /// The very picture, or in motion the nearest just before it.
    pub fn on_the_way_to(&self, Wanted { frame, motion, .. }: Wanted) -> Option<Arc<Shown>> {
        let nearest = match motion {
            Motion::Paused => self.pictures.get_key_value(&frame),
            Motion::Forward => self.pictures.range(frame.saturating_sub(FRAMES_AHEAD)..=frame).next_back(),
            Motion::Backward => self.pictures.range(frame..=frame + FRAMES_AHEAD).next(),
        };
        nearest.map(|(_, shown)| Arc::clone(shown))
    }

    pub fn last_decoded(&self) -> Option<Arc<Shown>> {
        self.pictures.get(&self.newest?).cloned()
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
    pub fn work(&self, frames: usize) -> Option<(Wanted, std::ops::RangeInclusive<usize>)> {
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
    pub fn keep(&mut self, shown: Shown) -> bool {
        let centre = self.wanted.map_or(shown.frame, |wanted| wanted.frame);
        let is_awaited = shown.frame == centre || !self.pictures.contains_key(&centre);
        self.newest = Some(shown.frame);
        self.pictures.insert(shown.frame, Arc::new(shown));
        let mut bytes: usize = self.pictures.values().map(|shown| shown.bytes()).sum();
        // What a leap left behind makes room first. Going back, the later frames have been seen, and are next.
        let goes_back = self.goes_back();
        let uselessness = |&frame: &usize| {
            let distance = frame.abs_diff(centre);
            (distance > MAX_KEPT, goes_back && frame > centre, distance)
        };
        while self.pictures.len() > if bytes > self.budget_bytes { 2 } else { MAX_KEPT } {
            let evictable = self.pictures.keys().copied().filter(|&frame| Some(frame) != self.newest);
            let evicted = evictable.max_by_key(uselessness);
            bytes -= evicted.and_then(|frame| self.pictures.remove(&frame)).map_or(bytes, |shown| shown.bytes());
        }
        is_awaited
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_media::Picture;

    use super::*;

    #[test]
    fn playing_either_way_decodes_each_picture_once_in_any_room() {
        let (size, frames) = (Size { width: 4, height: 4 }, 300);
        for (room, motion) in (2..80).flat_map(|room| [(room, Motion::Forward), (room, Motion::Backward)]) {
            let mut cache = Cache { budget_bytes: room * 64, ..Cache::default() };
            let mut decoded = 0;
            for step in 0..frames {
                let frame = if motion == Motion::Forward { step } else { frames - 1 - step };
                cache.wanted = Some(Wanted { frame, size, motion });
                while let Some((_, batch)) = cache.work(frames) {
                    for frame in batch {
                        cache.keep(Shown {
                            frame,
                            picture_type: 'P',
                            is_proxy: false,
                            picture: Ok(Picture { size, rgba: vec![0; 64] }),
                        });
                        decoded += 1;
                    }
                    assert!(decoded <= frames, "{motion:?} with room for {room}");
                }
                assert!(cache.has(frame, size));
                assert!(cache.pictures.len() <= room.min(MAX_KEPT));
            }
        }
    }
}
