//! Keeps one video's pictures ready around the playhead. Only the newest wish counts.

mod cache;
mod exact;
mod stand_in;

use std::sync::Arc;

use hyperframes_media::{MediaError, Picture, Size, VideoTrack};

use self::cache::Cache;
use super::worker_thread::WorkerHandle;
use super::{Proxy, Wake};

/// Playback changes to the proxy once the video's own pictures are more frames late.
const TOLERATED_LAG: usize = 2;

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
    /// Whether it is the small copy that stands in for a heavy frame.
    pub is_proxy: bool,
    /// The picture, or why there is none.
    pub picture: Result<Picture, String>,
}

impl Shown {
    fn failed(frame: usize, error: &MediaError) -> Self {
        Self { frame, picture_type: '?', is_proxy: false, picture: Err(error.to_string()) }
    }

    fn bytes(&self) -> usize {
        self.picture.as_ref().map_or(1 << 10, |picture| picture.rgba.len())
    }
}

pub struct PictureFeed {
    exact: WorkerHandle<exact::State>,
    proxy: Option<(Arc<Proxy>, WorkerHandle<Cache>)>,
    /// Whether decoding has fallen behind since playback began.
    has_lagged: bool,
    wake: Wake,
}

impl PictureFeed {
    pub fn new(track: Arc<VideoTrack>, wake: Wake) -> Self {
        Self { exact: exact::spawn(track, Arc::clone(&wake)), proxy: None, has_lagged: false, wake }
    }

    /// Goes on in a track that [goes on from](VideoTrack::goes_on_from) its own.
    pub fn grow(&self, track: Arc<VideoTrack>) {
        self.exact.with(|state| state.track = track);
    }

    /// From now on, this proxy of its track stands in where decoding cannot keep up.
    pub fn set_proxy(&mut self, proxy: Option<&Arc<Proxy>>) {
        if self.proxy.as_ref().map(|(own, _)| Arc::as_ptr(own)) != proxy.map(Arc::as_ptr) {
            let frames = self.exact.read(|state| state.track.timing.len());
            let spawn = |proxy| stand_in::spawn(Arc::clone(proxy), frames, Arc::clone(&self.wake));
            self.proxy = proxy.map(|proxy| (Arc::clone(proxy), spawn(proxy)));
        }
    }

    /// Asks for a picture, and gives the best that is at hand: the very one, else the nearest on the way to it.
    /// `None` means that the last is still the best. What is kept stays under `budget_bytes`.
    pub fn fetch(&mut self, wanted: Wanted, budget_bytes: usize) -> Option<Arc<Shown>> {
        let is_moving = wanted.motion != Motion::Paused;
        let own = self.exact.read(|state| state.cache.on_the_way_to(wanted));
        let is_late = own.as_ref().is_none_or(|shown| shown.frame.abs_diff(wanted.frame) > TOLERATED_LAG);
        self.has_lagged = is_moving && (self.has_lagged || is_late);
        let share_bytes = if self.proxy.is_some() { budget_bytes / 2 } else { budget_bytes };
        let want_exact = |state: &mut exact::State| state.cache.want(wanted, share_bytes);

        if let Some((proxy, worker)) = &self.proxy {
            let stands_in = proxy.follow(wanted.frame) && (is_late || self.has_lagged);
            let (small, last) = worker.with(|cache| {
                cache.want(Wanted { size: proxy.size().shrunk_to_fit(wanted.size), ..wanted }, share_bytes);
                cache.wanted.take_if(|_| !stands_in);
                (cache.on_the_way_to(wanted), cache.last_decoded())
            });
            if stands_in && small.as_ref().is_none_or(|shown| shown.is_proxy) {
                // The heavy frame is decoded only once the small one is on screen, and the playhead rests.
                if small.is_some() && !is_moving {
                    self.exact.with(want_exact);
                } else {
                    self.exact.with(|state| state.cache.wanted = None);
                }
                return small.or(last.filter(|shown| shown.is_proxy));
            }
        }
        self.exact.with(|state| {
            want_exact(state);
            state.cache.on_the_way_to(wanted).or_else(|| state.cache.last_decoded())
        })
    }
}
