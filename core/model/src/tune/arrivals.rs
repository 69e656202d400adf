//! When each of a stream's frames reached the assembler.

use std::ops::Range;

use super::{Latencies, Network, Percentiles};
use crate::assemble::Windows;
use crate::{Delta, Span, Stream, Time};

/// Sound travels in blocks of about this length.
const SOUND_BLOCK: Delta = Delta::millis(10);
/// If every frame takes longer than this, the arrivals are on another clock.
const LONGEST_LEAST_DELAY: Delta = Delta::seconds(60);
/// So they are if over one frame in a hundred arrives this long before its time.
const EARLIEST: Delta = Delta::millis(-1);
/// The arrival of a frame that never came.
const NEVER: Time = Time::MAX;

/// Where arrival times come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// From the file.
    Recorded,
    /// From the file, but on another clock, so the smallest delay is taken as zero.
    Shifted,
    /// From a [`Network`].
    Simulated,
}

/// One stream's deliveries, in order of time. A delivery is one frame, or a block of sound.
#[derive(Clone, Debug)]
pub struct Arrivals {
    stream: Stream,
    origin: Origin,
    /// The first sample of each block, and then the number of samples; empty unless it is sound.
    blocks: Vec<usize>,
    /// The time of each delivery's first frame. A replay reads them often, and the stream's own may be packed.
    times: Vec<Time>,
    received: Vec<Time>,
    /// Each promise, and its arrival.
    pub(crate) heartbeats: Vec<(Time, Time)>,
    pub(crate) frame_bytes: usize,
}

fn times_of(stream: &Stream) -> Vec<Time> {
    let mut times = stream.timing().times();
    for time in &mut times {
        *time = stream.timeline_from_source(*time);
    }
    times
}

impl Arrivals {
    /// From one arrival for each frame, on the source's clock. Frames beyond the list never came.
    pub fn recorded(stream: &Stream, arrivals: &[Time]) -> Self {
        let mut arrivals: Vec<Time> =
            arrivals.iter().take(stream.timing().len()).map(|&time| stream.timeline_from_source(time)).collect();
        let times = times_of(stream);
        let delays = || arrivals.iter().zip(&times).map(|(&arrival, &time)| arrival - time);
        let least = delays().min().unwrap_or_default();
        let is_early = least < EARLIEST && delays().filter(|&delay| delay < EARLIEST).count() * 100 > arrivals.len();
        let origin = if is_early || least > LONGEST_LEAST_DELAY { Origin::Shifted } else { Origin::Recorded };
        if origin == Origin::Shifted {
            for arrival in &mut arrivals {
                *arrival = *arrival - least;
            }
        }
        arrivals.resize(stream.timing().len(), NEVER);
        Self { times, received: arrivals, ..Self::empty(stream, origin) }
    }

    /// The same as [`Self::recorded`], for arrivals that are known to be on the source's clock.
    pub fn stamped(stream: &Stream, arrivals: &[Time]) -> Self {
        let mut received: Vec<Time> = arrivals.iter().map(|&time| stream.timeline_from_source(time)).collect();
        received.resize(stream.timing().len(), NEVER);
        Self { times: times_of(stream), received, ..Self::empty(stream, Origin::Recorded) }
    }

    /// For sound that came in blocks: the rising number of each block's first sample, from 0, and its arrival on the
    /// source's clock.
    pub fn of_blocks(stream: &Stream, blocks: impl Iterator<Item = (usize, Time)>) -> Self {
        let mut own = Self::empty(stream, Origin::Recorded);
        for (first, arrival) in blocks.take_while(|&(first, _)| first < stream.timing().len()) {
            own.blocks.push(first);
            own.times.push(stream.time_of(first));
            own.received.push(stream.timeline_from_source(arrival));
        }
        own.blocks.push(stream.timing().len());
        own
    }

    /// The same `seed`, network and stream give the same arrivals, whatever other streams there are.
    pub fn simulated(stream: &Stream, network: Network, seed: u64) -> Self {
        let mix = |seed: u64, byte: u8| fastrand::Rng::with_seed(seed ^ u64::from(byte)).u64(..);
        let mut channel = network.channel(stream.id().bytes().fold(seed, mix));
        let mut simulated = Self::empty(stream, Origin::Simulated);
        for run in stream.timing().sample_runs() {
            let samples = SOUND_BLOCK.whole_steps(run.span().length().scaled(1, run.samples().len()));
            simulated.blocks.extend(run.samples().step_by(samples.max(1)));
        }
        simulated.times = match &simulated.blocks[..] {
            [] => times_of(stream),
            firsts => firsts.iter().map(|&first| stream.time_of(first)).collect(),
        };
        let count = simulated.times.len();
        simulated.blocks.extend(stream.timing().sample_runs().last().map(|run| run.samples().end));
        let sent = |delivery| simulated.last_time_of(delivery);
        simulated.received = (0..count).map(|delivery| channel(sent(delivery)).unwrap_or(NEVER)).collect();
        simulated
    }

    /// For a stream whose last value holds. Each frame is there at its own time, and promises that none comes before
    /// the next, so the stream is never late and holds no window open.
    pub fn latched(stream: &Stream) -> Self {
        let received = times_of(stream);
        let promises = received.iter().copied().chain([Time::MAX]);
        let heartbeats = promises.zip([Time::ZERO].into_iter().chain(received.iter().copied())).collect();
        Self { times: received.clone(), received, heartbeats, ..Self::empty(stream, Origin::Recorded) }
    }

    fn empty(stream: &Stream, origin: Origin) -> Self {
        let (blocks, times, received, heartbeats) = Default::default();
        Self { stream: stream.clone(), origin, blocks, times, received, heartbeats, frame_bytes: 0 }
    }

    /// The same, with the size that each frame counts for in the buffer.
    #[must_use]
    pub fn with_frame_bytes(self, frame_bytes: usize) -> Self {
        Self { frame_bytes, ..self }
    }

    /// The same, with a promise at each of these rising times that nothing earlier will come. A promise takes the
    /// stream's median delay, and never overtakes a frame that it speaks of.
    #[must_use]
    pub fn with_heartbeats(self, times: impl IntoIterator<Item = Time>) -> Self {
        let mut delays: Vec<Delta> =
            self.sample(Span::new(Time::MIN, Time::MAX), 1000).map(|(sent, at)| at - sent).collect();
        delays.sort_unstable();
        let usual = delays.get(delays.len() / 2).copied().unwrap_or_default();
        let mut earlier = self.arrived().peekable();
        let mut latest = Time::MIN;
        let heartbeats = times.into_iter().map(|time| {
            while let Some((_, arrival)) = earlier.next_if(|&(delivery, _)| self.time_of(delivery) < time) {
                latest = latest.max(arrival);
            }
            (time, latest.max(time + usual))
        });
        let heartbeats = heartbeats.collect();
        drop(earlier);
        Self { heartbeats, ..self }
    }

    /// Whose they are.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Where they come from.
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// How long its frames took to arrive; `None` if none did. One that came before its time took no time.
    pub fn delays(&self) -> Option<Percentiles> {
        let mut delays = Latencies::default();
        for (delivery, arrival) in self.arrived() {
            delays.add((arrival - self.time_of(delivery)).max(Delta::ZERO), self.frames_of(delivery).len());
        }
        delays.percentiles()
    }

    /// The time and arrival of at most `most` deliveries, spread evenly over those in `span`.
    pub fn sample(&self, span: Span, most: usize) -> impl Iterator<Item = (Time, Time)> {
        let Range { start, end } = self.deliveries_in(span);
        let deliveries = (start..end).step_by((end - start).div_ceil(most.max(1)).max(1));
        deliveries.filter_map(|delivery| Some((self.time_of(delivery), self.arrival_of(delivery)?)))
    }

    /// Those that hold a frame of `span`.
    pub(super) fn deliveries_in(&self, span: Span) -> Range<usize> {
        let frames = self.stream.frames_in(span);
        if self.blocks.is_empty() {
            return frames;
        }
        let first = self.blocks.partition_point(|&first| first <= frames.start) - 1;
        first..self.blocks.partition_point(|&first| first < frames.end).max(first)
    }

    #[inline]
    pub(crate) fn frames_of(&self, delivery: usize) -> Range<usize> {
        if self.blocks.is_empty() { delivery..delivery + 1 } else { self.blocks[delivery]..self.blocks[delivery + 1] }
    }

    #[inline]
    pub(crate) fn time_of(&self, delivery: usize) -> Time {
        self.times[delivery]
    }

    #[inline]
    pub(super) fn last_time_of(&self, delivery: usize) -> Time {
        if self.blocks.is_empty() { self.times[delivery] } else { self.stream.time_of(self.blocks[delivery + 1] - 1) }
    }

    #[inline]
    pub(super) fn arrival_of(&self, delivery: usize) -> Option<Time> {
        Some(self.received[delivery]).filter(|&arrival| arrival != NEVER)
    }

    /// The deliveries that were not lost, each with its arrival.
    pub(crate) fn arrived(&self) -> impl Iterator<Item = (usize, Time)> {
        self.received.iter().copied().enumerate().filter(|&(_, arrival)| arrival != NEVER)
    }

    /// Gives the time and number of a delivery's frames, in pieces that no boundary of `windows` divides.
    #[inline]
    pub(crate) fn for_pieces(&self, delivery: usize, windows: &Windows, mut take: impl FnMut(Time, Range<usize>)) {
        let Range { mut start, end } = self.frames_of(delivery);
        while start < end {
            let time = if self.blocks.is_empty() { self.times[delivery] } else { self.stream.time_of(start) };
            let mut stop = end;
            if end - start > 1 {
                let next_start = windows.get(windows.index_at(time) + 1).map_or(Time::MAX, |next| next.span.start);
                let boundary = next_start.min(windows.whole_end(windows.ended_by(time)));
                stop = self.stream.count_before(boundary).clamp(start + 1, end);
            }
            take(time, start..stop);
            start = stop;
        }
    }
}
