//! Finds what a stream has gained from one look to the next, and when that arrived.

use std::ops::Range;

use hyperframes_formats::Content;
use hyperframes_model::assemble::Mark;
use hyperframes_model::place::ClockMap;
use hyperframes_model::tune::{Arrivals, Origin};
use hyperframes_model::{Delta, Role, Stream, StreamKind, Time};

use super::super::runner::per_stream;
use super::part::{Delivery, Part};
use crate::recording::{Recording, StreamRef};
use crate::schema::settings::{Beat, Settings, Snap};

/// How long after its arrival a frame may still be unread: a row; a picture, which a demuxer holds until the next one
/// begins; and a frame in a file that its writer buffers.
const ROW_PATIENCE: Delta = Delta::millis(30);
const MEDIA_PATIENCE: Delta = Delta::SECOND;
const FILE_PATIENCE: Delta = Delta::seconds(3);

pub(super) struct Tracked {
    /// Its part, and its number there.
    pub place: (usize, usize),
    /// As at the last look, on the timeline of the hyperframes; `None` before the first.
    known: Option<Stream>,
    map: ClockMap,
    /// What is added to its arrivals, if those are on another clock.
    arrival_shift: Delta,
    pub newest_arrival: Time,
    /// The most by which an arrival has been older than one that was read before it.
    disorder: Delta,
    blocks: usize,
    /// What each of its frames, or each keyframe, means to the cut rules.
    mark: Option<Mark>,
    beat: Option<Beat>,
    /// The time of its last promise by a period.
    promised: Time,
    jumps: usize,
    step: Option<Delta>,
}

/// The numbers of the frames of `now` that `known` lacks. It looks back no further than the oldest of them.
fn new_frames(known: Option<&Stream>, now: &Stream) -> Vec<usize> {
    let Some(known) = known else { return (0..now.timing().len()).collect() };
    let (mut old, mut new, mut found) = (known.timing().len(), now.timing().len(), Vec::new());
    while new > old {
        new -= 1;
        if old > 0 && known.time_of(old - 1) >= now.time_of(new) {
            old -= 1;
        } else {
            found.push(new);
        }
    }
    found.reverse();
    found
}

impl Tracked {
    /// The recording's timeline has `moved` since the hyperframes began.
    pub fn new(
        each: StreamRef<'_>,
        moved: Delta,
        place: (usize, usize),
        recording: &Recording,
        settings: &Settings,
    ) -> Self {
        let first = each.stream.timing().span().start;
        let map = ClockMap::new(first, each.stream.span().start - moved, recording.place_of(each.source).drift_ppb);
        let mut arrival_shift = -each.shift;
        if let Some(times) = each.arrivals().filter(|_| !each.is_stamped()) {
            let times: Vec<Time> = times.iter().map(|time| time - each.shift).collect();
            if Arrivals::recorded(each.stream, &times).origin() == Origin::Shifted {
                let delays = times.iter().enumerate().map(|(frame, &time)| time - each.stream.timing().time_of(frame));
                arrival_shift = arrival_shift - delays.min().unwrap_or_default();
            }
        }
        let is_named = |name: &String| recording.stream_named(name, None).is_ok_and(|own| own.index == each.index);
        let is_snapped_to = settings.snap == Some(Snap::Keyframe) && each.index == 0;
        let beats = per_stream(recording, "heartbeat", &settings.heartbeat).unwrap_or_default();
        Self {
            place,
            known: None,
            map,
            arrival_shift,
            newest_arrival: Time::MIN,
            disorder: Delta::ZERO,
            blocks: 0,
            mark: if settings.cut_on.iter().any(is_named) {
                Some(Mark::Event)
            } else {
                is_snapped_to.then_some(Mark::Keyframe)
            },
            beat: beats.get(each.index).copied().flatten().map(|beat| beat.value.clone()),
            promised: Time::ZERO,
            jumps: if settings.split_jumps { 0 } else { usize::MAX },
            step: settings.slide.or(settings.window),
        }
    }

    /// How much later the recording has the stream now than when it was first seen.
    pub fn moved(&self, each: StreamRef<'_>) -> Delta {
        each.stream.span().start - self.map.timeline_from_source(each.stream.timing().span().start)
    }

    /// The time before which all its arrivals are known; `None` if nothing ties its clock to the recorder's.
    pub fn horizon(&self, each: StreamRef<'_>, read_until: Time) -> Option<Time> {
        let offset = each.source.reception.as_ref()?.offset?;
        let patience = match each.content {
            _ if !each.is_stamped() => FILE_PATIENCE,
            Content::Video(_) | Content::Audio(_) if !each.source.is_bag() => MEDIA_PATIENCE,
            _ => ROW_PATIENCE,
        };
        let by_clock = self.map.timeline_from_source(read_until - offset + self.arrival_shift) - patience;
        Some(by_clock.max(self.newest_arrival - self.disorder))
    }

    /// The runs of samples that have come, each with its arrival on the source's clock, and divided where windows begin.
    fn new_sound(&mut self, each: StreamRef<'_>, stream: &Stream) -> Vec<(Range<usize>, Option<Time>)> {
        let samples = self.known.as_ref().map_or(0, |known| known.timing().len())..stream.timing().len();
        let blocks = match each.sound_blocks() {
            Some((firsts, arrivals)) => {
                let block = |block: usize| {
                    (firsts.at(block)..firsts.get(block + 1).unwrap_or(samples.end), arrivals.get(block))
                };
                (std::mem::replace(&mut self.blocks, firsts.len())..firsts.len()).map(block).collect()
            }
            None => vec![(samples, None)],
        };
        let mut pieces = Vec::new();
        for (mut block, arrival) in blocks {
            while !block.is_empty() {
                let boundary =
                    |step: Delta| Time::ZERO + step * (stream.time_of(block.start).since_zero().whole_steps(step) + 1);
                let end = self
                    .step
                    .map_or(block.end, |step| stream.count_before(boundary(step)))
                    .clamp(block.start + 1, block.end);
                pieces.push((block.start..end, arrival));
                block.start = end;
            }
        }
        pieces
    }

    /// Gives `part` a better timing of the frames that it has had.
    pub fn revise(&self, each: StreamRef<'_>, part: &mut Part) {
        let outline = |stream: &Stream| (stream.timing().len(), stream.timing().span().start);
        if self.known.as_ref().map(outline) == Some(outline(each.stream)) {
            part.update(self.place.1, each.stream.clone().with_map(self.map));
        }
    }

    /// Hands its new frames to `part`.
    pub fn take(&mut self, each: StreamRef<'_>, part: &mut Part) {
        let (number, stream) = (self.place.1, each.stream.clone().with_map(self.map));
        if self.known.as_ref().is_some_and(|known| known.timing().len() >= stream.timing().len()) {
            return;
        }
        let runs = if stream.kind() == StreamKind::Audio {
            self.new_sound(each, &stream)
        } else {
            let arrivals = each.arrivals().filter(|_| each.role() != Role::Latched);
            let run = |frame: usize| (frame..frame + 1, arrivals.and_then(|arrivals| arrivals.get(frame)));
            new_frames(self.known.as_ref(), &stream).into_iter().map(run).collect()
        };
        let flags = match (&self.beat, each.content.table()) {
            (Some(Beat::Column(name)), Some(table)) => {
                table.channels.iter().find(|own| own.name.eq_ignore_ascii_case(name))
            }
            _ => None,
        };
        let jumps = each.source.streams[each.number].corrections.pieces();
        let new_jumps: Vec<Time> =
            jumps.iter().skip(self.jumps).map(|&(time, _)| stream.timeline_from_source(time)).collect();
        self.jumps = self.jumps.max(jumps.len());
        let (read_before, frame_bytes) = (self.newest_arrival, part.frame_bytes(number));
        // A stream that joins late brings no frames for windows that are long gone.
        let too_old = if self.known.is_none() { part.bound() } else { Time::MIN };
        for (frames, arrival) in runs {
            let time = stream.time_of(frames.start);
            let own_time = || stream.time_of(frames.end - 1);
            let arrival =
                arrival.map_or_else(own_time, |arrival| stream.timeline_from_source(arrival + self.arrival_shift));
            if time < too_old || !part.is_plausible(time.max(arrival)) {
                continue;
            }
            self.newest_arrival = self.newest_arrival.max(arrival);
            self.disorder = self.disorder.max((read_before - arrival).min(FILE_PATIENCE));
            let is_marked = |mark: &Mark| *mark == Mark::Event || !stream.keyframes_among(&frames).is_empty();
            let promise = match self.beat {
                Some(Beat::Every(period)) => Some(Time::ZERO + period * time.since_zero().whole_steps(period))
                    .filter(|&beat| std::mem::replace(&mut self.promised, beat) < beat),
                _ => flags.is_some_and(|flags| flags.values.at(frames.start) > 0.0).then_some(time),
            };
            let mark = self.mark.filter(is_marked).or(new_jumps.contains(&time).then_some(Mark::Jump));
            part.offer(Delivery {
                arrival,
                stream: number,
                time,
                frames: frames.len(),
                bytes: frames.len() * frame_bytes,
                mark,
                promise,
            });
        }
        part.update(number, stream.clone());
        self.known = Some(stream);
    }
}
