//! The worker that decodes a video's own pictures.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hyperframes_media::{Converter, Decoded, MediaError, Size, VideoDecoder, VideoTrack};

use super::cache::Cache;
use super::{Motion, Shown, Wanted};
use crate::document::Wake;
use crate::document::worker_thread::{WorkerContext, WorkerHandle};

/// A move of more frames is a leap.
const NEAR_FRAMES: usize = 60;
/// While the playhead keeps moving, some picture near it is shown this often.
const PATIENCE: Duration = Duration::from_millis(40);

pub(super) struct State {
    pub cache: Cache,
    /// It is replaced as a recording grows.
    pub track: Arc<VideoTrack>,
}

pub(super) fn spawn(track: Arc<VideoTrack>, wake: Wake) -> WorkerHandle<State> {
    let state = State { cache: Cache::default(), track: Arc::clone(&track) };
    WorkerHandle::spawn("pictures", state, move |context| {
        let mut worker =
            Worker { context, track, wake: &wake, converter: Converter::default(), last_kept: Instant::now() };
        let mut decoder: Option<VideoDecoder> = None;
        let mut has_grown = false;
        let find_work =
            |state: &mut State| Some((state.cache.work(state.track.timing.len())?, Arc::clone(&state.track)));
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
                Err(error) => worker.keep(Shown::failed(needed, &error)),
            }
        }
    })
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
        let on_screen = self.context.with(|state| state.cache.newest).flatten();
        let is_leap = wanted.motion == Motion::Paused
            && on_screen.is_some_and(|shown| shown.abs_diff(needed) > NEAR_FRAMES.max(2 * (needed - keyframe)));
        let decoded = decoder.frames(first_kept..=needed, |passing| {
            let newest = self.context.with(|state| state.cache.wanted).flatten();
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
        self.keep(Shown { frame: decoded.number, picture_type: decoded.picture_type(), is_proxy: false, picture });
    }

    fn keep(&mut self, shown: Shown) {
        self.last_kept = Instant::now();
        if self.context.with(|state| state.cache.keep(shown)) == Some(true) {
            (self.wake)();
        }
    }
}
