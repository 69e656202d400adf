//! Fetches a sound's own samples, for views closer than its waveform.

use std::ops::Range;
use std::sync::Arc;

use hyperframes_media::{AudioTrack, SoundDecoder};

use super::Wake;
use super::worker_thread::WorkerHandle;

/// A stretch of decoded sound.
#[derive(Debug, Default)]
pub struct Samples {
    pub range: Range<usize>,
    /// Channel by channel within each sample; none if the stretch cannot be decoded.
    pub values: Vec<f32>,
}

#[derive(Default)]
struct State {
    wanted: Range<usize>,
    held: Arc<Samples>,
}

pub struct SampleFeed(WorkerHandle<State>);

impl SampleFeed {
    pub fn new(track: Arc<AudioTrack>, wake: Wake) -> Self {
        Self(WorkerHandle::spawn("samples", State::default(), move |context| {
            let mut decoder = None;
            let lacking = |State { wanted, held }: &mut State| {
                (wanted.start < held.range.start || wanted.end > held.range.end).then(|| wanted.clone())
            };
            while let Some(wanted) = context.wait(lacking) {
                // The margin serves a little panning, and a playhead that moves on.
                let range = wanted.start.saturating_sub(wanted.len() / 2)..wanted.end + wanted.len();
                let mut values = Vec::new();
                decoder = decoder.or_else(|| SoundDecoder::open(&track).ok());
                if decoder.as_mut().is_none_or(|decoder| decoder.read(range.clone(), &mut values).is_err()) {
                    decoder = None;
                    values = Vec::new();
                }
                context.with(|state| state.held = Arc::new(Samples { range, values }));
                wake();
            }
        }))
    }

    /// Asks for `wanted`, and gives what is at hand now.
    pub fn fetch(&self, wanted: Range<usize>) -> Arc<Samples> {
        self.0.with(|state| {
            state.wanted = wanted;
            Arc::clone(&state.held)
        })
    }
}
