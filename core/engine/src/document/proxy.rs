//! A small copy of a heavy video, kept in the cache in chunks of frames.
//!
//! The analysis pass writes it from the pictures that it decodes anyway. A worker of its own makes the chunks near
//! the playhead before the pass gets there. If the analysis came from the cache, that worker *backfills* the rest.

use std::ops::Range;
use std::sync::Arc;

use hyperframes_formats::Content;
use hyperframes_media::write::{ProxyEncoder, ProxyPackets, proxy_size};
use hyperframes_media::{Decoded, MediaError, Size, VideoDecoder, VideoTrack};
use hyperframes_store::cache;

use super::worker_thread::{WorkerContext, WorkerHandle};
use crate::analysis::signals;
use crate::recording::StreamRef;

/// A far click decodes at most so many small pictures.
const CHUNK_FRAMES: usize = 12;
/// Near the playhead are so many chunks ahead of it, and a quarter as many behind.
const NEAR_CHUNKS: usize = 48;
/// The pass gets to so many chunks about as soon as the worker would, which must first seek.
const PASS_LEAD_CHUNKS: usize = NEAR_CHUNKS + 8;
/// Backfilling stops after an hour at 30 fps. More might push the first chunks out of the cache.
const BACKFILL_CHUNKS: usize = 3600 * 30 / CHUNK_FRAMES;

/// Where a proxy's chunks are kept.
#[derive(Clone, Copy)]
struct Chunks {
    key: u128,
    size: Size,
    frames: usize,
}

impl Chunks {
    fn entry(self, chunk: usize) -> Option<cache::Entry> {
        cache::Entry::new("proxy", &(self.key, chunk))
    }

    fn frames_of(self, chunk: usize) -> Range<usize> {
        chunk * CHUNK_FRAMES..((chunk + 1) * CHUNK_FRAMES).min(self.frames)
    }

    fn store(self, chunk: usize, encoder: ProxyEncoder) -> Result<(), MediaError> {
        let packets = encoder.finish()?;
        let entry = self.entry(chunk).inspect(|entry| entry.store(&packets));
        entry.filter(cache::Entry::exists).map(drop).ok_or(std::io::Error::other("the cache takes nothing").into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Chunk {
    Missing,
    Made,
    /// It could not be made, and is not tried again.
    Lost,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum PassProgress {
    #[default]
    NotRunning,
    AtChunk(usize),
    Done,
}

#[derive(Default)]
struct State {
    /// Empty until the cache has been looked through.
    chunks: Vec<Chunk>,
    playhead: Option<usize>,
    pass: PassProgress,
}

impl State {
    fn chunk_at_playhead(&self) -> usize {
        self.playhead.unwrap_or(0).min(self.chunks.len())
    }

    /// The chunks that are to be there in the end, in the order in which they are made.
    fn backfill(&self) -> impl Iterator<Item = usize> + Clone {
        let at = self.chunk_at_playhead();
        let count = if self.pass == PassProgress::Done { BACKFILL_CHUNKS } else { 0 };
        (at..self.chunks.len()).chain(0..at).take(count)
    }

    /// The chunk that the worker should make next.
    fn work(&self) -> Option<usize> {
        let is_left_to_pass = |chunk: usize| matches!(self.pass, PassProgress::AtChunk(own) if (own..own + PASS_LEAD_CHUNKS).contains(&chunk));
        let is_wanted = |&chunk: &usize| self.chunks[chunk] == Chunk::Missing && !is_left_to_pass(chunk);
        // Each run goes forwards, so that no group of pictures is decoded twice.
        let at = self.chunk_at_playhead();
        let near = (at..(at + NEAR_CHUNKS).min(self.chunks.len())).chain(at.saturating_sub(NEAR_CHUNKS / 4)..at);
        near.filter(|_| self.playhead.is_some()).chain(self.backfill()).find(is_wanted)
    }

    fn note(&mut self, chunk: usize, outcome: Result<(), MediaError>) {
        let outcome = outcome.inspect_err(|error| tracing::info!("no proxy for chunk {chunk}: {error}"));
        if let Some(own) = self.chunks.get_mut(chunk) {
            *own = if outcome.is_ok() { Chunk::Made } else { Chunk::Lost };
        }
    }
}

pub struct Proxy {
    chunks: Chunks,
    worker: WorkerHandle<State>,
}

impl Proxy {
    /// `None` unless the stream is a heavy video.
    pub(super) fn of(each: StreamRef<'_>) -> Option<Self> {
        let Content::Video(track) = each.content else { return None };
        let chunks = Chunks { key: signals::cache_key(each), size: proxy_size(track)?, frames: track.timing.len() };
        let track = Arc::clone(track);
        let worker =
            WorkerHandle::spawn("proxy", State::default(), move |context| make_chunks(context, chunks, &track));
        Some(Self { chunks, worker })
    }

    pub(super) fn size(&self) -> Size {
        self.chunks.size
    }

    /// Notes where the playhead is, and says whether that frame is in the proxy.
    pub(super) fn follow(&self, frame: usize) -> bool {
        let chunk = Some(frame / CHUNK_FRAMES);
        if self.worker.read(|state| state.playhead != chunk) {
            self.worker.with(|state| state.playhead = chunk);
        }
        self.has(frame)
    }

    pub(super) fn has(&self, frame: usize) -> bool {
        self.worker.read(|state| state.chunks.get(frame / CHUNK_FRAMES) == Some(&Chunk::Made))
    }

    /// The share that is done; `None` unless it is backfilling.
    pub(super) fn backfill_progress(&self) -> Option<f64> {
        self.worker.read(|state| {
            let missing = state.backfill().filter(|&chunk| state.chunks[chunk] == Chunk::Missing).count();
            (missing > 0).then(|| 1.0 - missing as f64 / state.backfill().count() as f64)
        })
    }

    /// From now on, only what is near the playhead is made.
    pub(super) fn stop_backfill(&self) {
        self.worker.with(|state| {
            if state.pass == PassProgress::Done {
                state.pass = PassProgress::NotRunning;
            }
        });
    }

    /// The frames that are stored together with this one, and their packets.
    pub(super) fn chunk_with(&self, frame: usize) -> Option<(Range<usize>, ProxyPackets)> {
        let chunk = frame / CHUNK_FRAMES;
        let packets = self.chunks.entry(chunk).and_then(|entry| entry.load());
        if packets.is_none() {
            // It was evicted or damaged.
            self.worker.with(|state| state.chunks.get_mut(chunk).map(|own| *own = Chunk::Missing));
        }
        Some((self.chunks.frames_of(chunk), packets?))
    }

    /// For the analysis pass.
    pub(super) fn writer(&self) -> PassWriter<'_> {
        self.worker.with(|state| state.pass = PassProgress::AtChunk(0));
        PassWriter { proxy: self, chunk: None, encoder: None }
    }
}

fn make_chunks(context: &WorkerContext<State>, chunks: Chunks, track: &Arc<VideoTrack>) {
    let is_cached = |chunk| chunks.entry(chunk).is_some_and(|entry| entry.exists());
    let all = 0..chunks.frames.div_ceil(CHUNK_FRAMES);
    let known = all.map(|chunk| if is_cached(chunk) { Chunk::Made } else { Chunk::Missing }).collect();
    context.with(|state| state.chunks = known);
    crate::threads::yield_to_playback();
    while let Some(mut chunk) = context.wait(|state| state.work()) {
        // It holds several large pictures, so it lives only while there is work.
        let mut decoder = None;
        loop {
            let outcome = make_chunk(context, &mut decoder, track, chunks, chunk);
            let next = context.with(|state| {
                state.note(chunk, outcome);
                state.work()
            });
            let Some(next) = next.flatten() else { break };
            chunk = next;
        }
    }
}

fn make_chunk(
    context: &WorkerContext<State>,
    decoder: &mut Option<VideoDecoder>,
    track: &Arc<VideoTrack>,
    chunks: Chunks,
    chunk: usize,
) -> Result<(), MediaError> {
    let decoder = match decoder {
        Some(decoder) => decoder,
        None => decoder.insert(VideoDecoder::open(track)?),
    };
    let mut encoder = ProxyEncoder::open(chunks.size)?;
    for frame in chunks.frames_of(chunk) {
        match decoder.frames(frame..=frame, |_| context.with(|_| ()).is_some()) {
            Err(MediaError::Undecodable(_)) => {}
            decoded => encoder.add(&decoded?)?,
        }
    }
    chunks.store(chunk, encoder)
}

/// Takes a video's pictures in order, and stores the chunks that are missing.
pub(super) struct PassWriter<'a> {
    proxy: &'a Proxy,
    chunk: Option<usize>,
    /// Unless the chunk is there already.
    encoder: Option<ProxyEncoder>,
}

impl PassWriter<'_> {
    pub fn take(&mut self, decoded: &Decoded) {
        let chunk = decoded.number / CHUNK_FRAMES;
        if self.chunk != Some(chunk) {
            self.end_chunk();
            self.chunk = Some(chunk);
            self.proxy.worker.with(|state| state.pass = PassProgress::AtChunk(chunk));
            let is_missing = !self.proxy.has(decoded.number);
            self.encoder = is_missing.then(|| ProxyEncoder::open(self.proxy.size()).ok()).flatten();
        }
        self.encoder.take_if(|encoder| encoder.add(decoded).is_err());
    }

    fn end_chunk(&mut self) {
        if let Some((chunk, encoder)) = self.chunk.zip(self.encoder.take()) {
            let outcome = self.proxy.chunks.store(chunk, encoder);
            self.proxy.worker.with(|state| state.note(chunk, outcome));
        }
    }

    /// After a cancel, only what is near the playhead is still made.
    pub fn finish(mut self, is_whole: bool) {
        if is_whole {
            self.end_chunk();
        }
        self.proxy
            .worker
            .with(|state| state.pass = if is_whole { PassProgress::Done } else { PassProgress::NotRunning });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(playhead: usize, pass: PassProgress) -> Vec<usize> {
        let mut state = State { chunks: vec![Chunk::Missing; 200], playhead: Some(playhead), pass };
        std::iter::from_fn(|| state.work().inspect(|&chunk| state.note(chunk, Ok(())))).collect()
    }

    #[test]
    fn chunks_near_the_playhead_come_first_and_those_before_the_pass_are_left_to_it() {
        let near = (100..148).chain(88..100);
        assert_eq!(order(100, PassProgress::AtChunk(3)), near.clone().collect::<Vec<_>>());
        assert_eq!(order(100, PassProgress::Done), near.chain(148..200).chain(0..88).collect::<Vec<_>>());
        assert!(order(0, PassProgress::AtChunk(0)).is_empty());
    }

    #[test]
    fn a_long_video_is_backfilled_only_as_far_as_the_cache_holds() {
        let mut state =
            State { chunks: vec![Chunk::Made; 3 * BACKFILL_CHUNKS], playhead: Some(0), pass: PassProgress::Done };
        state.chunks[2 * BACKFILL_CHUNKS] = Chunk::Missing;
        assert_eq!(state.work(), None);
        state.playhead = Some(BACKFILL_CHUNKS + 1);
        assert_eq!(state.work(), Some(2 * BACKFILL_CHUNKS));
    }
}
