//! Feeds the sound device, and tells how much of a run has been heard.
//!
//! A feeder thread owns the device and decodes ahead into a ring. The device's callback only copies
//! from that ring, so it neither locks nor allocates.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind, FromSample, SampleFormat, SizedSample, SupportedBufferSize};
use hyperframes_engine::analysis::mixer::Stereo;
use parking_lot::Mutex;

use super::params::PlaybackParams;
use super::voices::{Voice, Voices};

/// Left to itself, PulseAudio buffers two seconds. With 1024 samples, the sound breaks when every core is busy.
const DEVICE_BUFFER: u32 = 2048;
const CHUNK: usize = 256;
/// About half a second, to ride out a busy machine. A change of volume or a seek does not wait for the ring to drain.
const RING_CHUNKS: usize = 96;
const FEEDER_SLEEP: Duration = Duration::from_millis(5);
/// A device that requests no samples for this long is taken to be gone.
const DEVICE_TIMEOUT: Duration = Duration::from_millis(1500);

struct Chunk {
    generation: u64,
    /// The number of its first sample, from the start of the run.
    first: u64,
    samples: [Stereo; CHUNK],
}

/// The last sound that was submitted to the device.
#[derive(Clone, Copy)]
struct Submitted {
    generation: u64,
    /// Its end, from the start of the run.
    end_s: f64,
    audible_at: Instant,
    /// When the device last asked, whether or not there was sound for it.
    requested_at: Instant,
}

struct Shared {
    /// Counts runs, so that sound of an earlier one is told apart.
    generation: AtomicU64,
    params: Mutex<(u64, PlaybackParams)>,
    gain_bits: AtomicU32,
    failure: OnceLock<String>,
}

/// Dropping it closes the device.
pub struct AudioOutput {
    shared: Arc<Shared>,
    submitted: triple_buffer::Output<Submitted>,
}

impl AudioOutput {
    pub fn start(voices: Vec<Voice>, params: PlaybackParams, gain: f32) -> Self {
        let (output, playout) = Self::new(params, gain);
        let owner = Arc::downgrade(&output.shared);
        hyperframes_engine::threads::spawn("sound", move || {
            if let Err(error) = feed(&owner, Voices::new(voices), playout) {
                fail(&owner, &error);
            }
        });
        output
    }

    /// An output that has no device yet, and the state for that device's callback.
    fn new(params: PlaybackParams, gain: f32) -> (Self, Playout) {
        let shared = Arc::new(Shared {
            generation: AtomicU64::new(1),
            params: Mutex::new((1, params)),
            gain_bits: AtomicU32::new(gain.to_bits()),
            failure: OnceLock::new(),
        });
        let now = Instant::now();
        let nothing = Submitted { generation: 0, end_s: 0.0, audible_at: now, requested_at: now };
        let (report, submitted) = triple_buffer::triple_buffer(&nothing);
        (Self { shared, submitted }, Playout { report, last: nothing, used: 0 })
    }

    pub fn set_params(&self, params: PlaybackParams) {
        let mut current = self.shared.params.lock();
        *current = (current.0 + 1, params);
        self.shared.generation.store(current.0, Ordering::Relaxed);
    }

    pub fn set_gain(&self, gain: f32) {
        self.shared.gain_bits.store(gain.to_bits(), Ordering::Relaxed);
    }

    /// The seconds of the run that have been heard by `now`, or why nothing can be.
    pub fn heard_s(&mut self, now: Instant) -> Result<f64, String> {
        let submitted = *self.submitted.read();
        if let Some(failure) = self.shared.failure.get() {
            return Err(failure.clone());
        }
        if now.saturating_duration_since(submitted.requested_at) > DEVICE_TIMEOUT {
            return Err("it does not answer".to_owned());
        }
        let is_current = submitted.generation == self.shared.generation.load(Ordering::Relaxed);
        let still_to_come = submitted.audible_at.saturating_duration_since(now).as_secs_f64();
        Ok(if is_current { (submitted.end_s - still_to_come).max(0.0) } else { 0.0 })
    }
}

#[cfg(test)]
impl AudioOutput {
    pub fn without_device(params: PlaybackParams, gain: f32) -> Self {
        Self::new(params, gain).0
    }

    pub fn gain(&self) -> f32 {
        f32::from_bits(self.shared.gain_bits.load(Ordering::Relaxed))
    }
}

fn fail(owner: &Weak<Shared>, error: &cpal::Error) {
    if let Some(shared) = owner.upgrade() {
        shared.failure.get_or_init(|| error.to_string());
    }
}

/// The host is reused until it fails, because cpal never closes a connection to PulseAudio, whose server takes only 64.
fn default_output() -> Result<(cpal::Device, cpal::SupportedStreamConfig), cpal::Error> {
    static HOST: Mutex<Option<Arc<cpal::Host>>> = Mutex::new(None);
    let output = |host: &cpal::Host| {
        let device = host.default_output_device().ok_or(ErrorKind::DeviceNotAvailable)?;
        device.default_output_config().map(|config| (device, config))
    };
    let known = HOST.lock().clone();
    if let Some(found) = known.and_then(|host| output(&host).ok()) {
        return Ok(found);
    }
    let host = Arc::new(cpal::default_host());
    *HOST.lock() = Some(Arc::clone(&host));
    output(&host)
}

/// Floats where the device takes them, and else its own format. A bare sound card takes only whole numbers.
fn sample_format(device: &cpal::Device, default: &cpal::SupportedStreamConfig) -> SampleFormat {
    let mut offered = device.supported_output_configs().into_iter().flatten();
    let takes_floats =
        default.sample_format() == SampleFormat::F32 || offered.any(|range| range.sample_format() == SampleFormat::F32);
    if takes_floats { SampleFormat::F32 } else { default.sample_format() }
}

fn build_stream<T: SizedSample + FromSample<f32>>(
    device: &cpal::Device,
    config: cpal::StreamConfig,
    owner: &Weak<Shared>,
    mut playout: Playout,
    mut chunks: rtrb::Consumer<Chunk>,
) -> Result<cpal::Stream, cpal::Error> {
    let channels = usize::from(config.channels);
    let rate_hz = f64::from(config.sample_rate);
    let (for_data, for_errors) = (owner.clone(), owner.clone());
    device.build_output_stream(
        config,
        move |out: &mut [T], info| {
            out.fill(T::EQUILIBRIUM);
            if let Some(shared) = for_data.upgrade() {
                let latency = info.timestamp().playback.duration_since(info.timestamp().callback);
                playout.fill(&shared, &mut chunks, &mut Buffer { out, channels, rate_hz, latency });
            }
        },
        move |error| {
            if !matches!(error.kind(), ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied) {
                fail(&for_errors, &error);
            }
        },
        None,
    )
}

fn feed(owner: &Weak<Shared>, mut voices: Voices, playout: Playout) -> Result<(), cpal::Error> {
    let (device, supported) = default_output()?;
    let mut config = supported.config();
    config.buffer_size = BufferSize::Fixed(match *supported.buffer_size() {
        SupportedBufferSize::Range { min, max } => DEVICE_BUFFER.max(min).min(max),
        SupportedBufferSize::Unknown => DEVICE_BUFFER,
    });
    let rate_hz = f64::from(config.sample_rate);
    let (mut ring, chunks) = rtrb::RingBuffer::new(RING_CHUNKS);
    let build = match sample_format(&device, &supported) {
        SampleFormat::I16 => build_stream::<i16>,
        SampleFormat::I24 => build_stream::<cpal::I24>,
        SampleFormat::I32 => build_stream::<i32>,
        SampleFormat::U8 => build_stream::<u8>,
        SampleFormat::U16 => build_stream::<u16>,
        _ => build_stream::<f32>,
    };
    let stream = build(&device, config, owner, playout, chunks)?;
    stream.play()?;

    // The feeder holds the last reference, so that the callback never frees the shared state.
    let Some(shared) = owner.upgrade() else { return Ok(()) };
    let (mut current, mut first) = (0, 0);
    while Arc::strong_count(&shared) > 1 && shared.failure.get().is_none() {
        let (generation, params) = *shared.params.lock();
        if generation != current {
            current = generation;
            first = 0;
        }
        if ring.is_full() {
            std::thread::sleep(FEEDER_SLEEP);
            continue;
        }
        let mut chunk = Chunk { generation, first, samples: [[0.0; 2]; CHUNK] };
        voices.render(params, first, rate_hz, &mut chunk.samples);
        first += CHUNK as u64;
        ring.push(chunk).ok();
    }
    drop(stream);
    Ok(())
}

/// What the device asks to have filled.
struct Buffer<'a, T> {
    out: &'a mut [T],
    channels: usize,
    rate_hz: f64,
    /// Until its first sample is heard.
    latency: Duration,
}

/// The callback's state.
struct Playout {
    report: triple_buffer::Input<Submitted>,
    last: Submitted,
    /// How many samples of the oldest chunk have been played.
    used: usize,
}

impl Playout {
    /// When the ring runs dry, the silence that follows does not advance the clock.
    fn fill<T: SizedSample + FromSample<f32>>(
        &mut self,
        shared: &Shared,
        chunks: &mut rtrb::Consumer<Chunk>,
        buffer: &mut Buffer<'_, T>,
    ) {
        let now = Instant::now();
        let generation = shared.generation.load(Ordering::Relaxed);
        let gain = f32::from_bits(shared.gain_bits.load(Ordering::Relaxed));
        let mut submitted = None;
        for (index, slot) in buffer.out.chunks_mut(buffer.channels).enumerate() {
            while chunks.peek().is_ok_and(|chunk| chunk.generation < generation || self.used == CHUNK) {
                chunks.pop().ok();
                self.used = 0;
            }
            let Ok(chunk) = chunks.peek() else { break };
            let [left, right] = chunk.samples[self.used].map(|value| (value * gain).clamp(-1.0, 1.0));
            match slot {
                [only] => *only = T::from_sample(left.midpoint(right)),
                [first, second, ..] => (*first, *second) = (T::from_sample(left), T::from_sample(right)),
                [] => {}
            }
            self.used += 1;
            submitted = Some((chunk.generation, chunk.first + self.used as u64, index + 1));
        }
        if let Some((generation, end, filled)) = submitted {
            let audible_at = now + buffer.latency + Duration::from_secs_f64(filled as f64 / buffer.rate_hz);
            self.last = Submitted { generation, end_s: end as f64 / buffer.rate_hz, audible_at, requested_at: now };
        }
        self.report.write(Submitted { requested_at: now, ..self.last });
    }
}
