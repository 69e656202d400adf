//! Splices new frames into a stream, at a cost that does not depend on how many it has.

use std::sync::Arc;

use hyperframes_media::NewSound;
use hyperframes_model::{Delta, Finding, StreamKind, Time, Timing, inspect};
use hyperframes_store::{Cell, Column};

use super::Reception;
use crate::{Content, SourceStream};

/// So many rows, or pictures, tell a stream's rate.
const SURE_ROWS: usize = 600;
const SURE_PICTURES: usize = 100;
const SURE_LENGTH: Delta = Delta::seconds(2);
/// A growing stream keeps only so many of its reader's findings. The rest appear in the final report.
const MAX_FINDINGS: usize = 200;

/// Whether enough of a stream has come to read on in it without looking back.
pub(crate) fn is_sure(stream: &SourceStream, reception: Option<&Reception>) -> bool {
    let (timing, is_video) = (&stream.timing, stream.content.kind() == StreamKind::Video);
    timing.len() >= if is_video { SURE_PICTURES } else { SURE_ROWS }
        && timing.span().length() >= SURE_LENGTH
        && reception.is_none_or(|reception| reception.is_anchored_by(timing.span()))
}

/// New rows, in any order. What they do not have is empty.
#[derive(Default)]
pub(crate) struct Batch {
    pub times: Vec<Time>,
    pub arrivals: Vec<Time>,
    pub channels: Vec<(String, Vec<f64>)>,
    pub labels: Vec<String>,
    pub counts: Option<Vec<i64>>,
    pub lines: Vec<usize>,
    pub findings: Vec<Finding>,
}

/// Where new rows go among the old.
pub(crate) struct Splice {
    /// The rows before this one stay as they are.
    pub from: usize,
    old_rows: usize,
    /// The rows from there on, by their places among the old ones from there on and then the new.
    order: Vec<usize>,
}

impl Splice {
    fn new(known: &Column<Time>, times: &[Time]) -> Self {
        let earliest = times.iter().min().copied().unwrap_or(Time::MAX);
        let from = known.partition_point(|&time| time <= earliest);
        let all: Vec<Time> = known.within(from..known.len()).chain(times.iter().copied()).collect();
        let mut order: Vec<usize> = (0..all.len()).collect();
        order.sort_by_key(|&row| all[row]);
        Self { from, old_rows: known.len(), order }
    }

    /// Where either has too few values, there are holes.
    pub fn apply<T: Cell>(&self, known: &Column<T>, more: &[T]) -> Column<T> {
        let mut column = known.clone();
        column.resize(self.old_rows.max(known.len()));
        let all: Vec<T> = column.within(self.from..self.old_rows).chain(more.iter().cloned()).collect();
        column.truncate(self.from);
        column.extend(self.order.iter().map(|&row| all.get(row).cloned().unwrap_or_else(T::hole)));
        column
    }

    /// The same for a column that only some tables have.
    pub fn unless_empty<T: Cell>(&self, known: &Column<T>, more: &[T]) -> Column<T> {
        if known.is_empty() { Column::default() } else { self.apply(known, more) }
    }
}

pub(crate) struct GrowingStream {
    pub stream: SourceStream,
    /// Empty for sound.
    times: Column<Time>,
}

impl GrowingStream {
    pub fn new(stream: SourceStream) -> Self {
        let has_times = stream.content.kind() != StreamKind::Audio;
        Self { times: if has_times { stream.times().collect() } else { Column::default() }, stream }
    }

    fn splice(&mut self, times: &[Time], arrivals: &[Time]) -> Splice {
        let splice = Splice::new(&self.times, times);
        self.times = splice.apply(&self.times, times);
        self.stream.arrivals = self.stream.arrivals.as_ref().map(|known| splice.apply(known, arrivals));
        splice
    }

    fn set_timing(&mut self, timing: Timing) {
        let known = &self.stream.timing;
        if (timing.gaps(), timing.duplicates()) == (known.gaps(), known.duplicates()) {
            self.stream.timing = Arc::new(timing);
        } else {
            self.stream = self.stream.with_timing(timing);
        }
    }

    /// Gives their places, for whatever else the caller keeps of each row.
    pub fn add_rows(&mut self, batch: &Batch) -> Splice {
        let splice = self.splice(&batch.times, &batch.arrivals);
        if let Content::Table(known) = &self.stream.content {
            let table = Arc::new(known.grown(&splice, batch));
            let count_of = table.sequence.as_ref().map(|counts| |row| counts.at(row));
            let count_of = count_of.as_ref().map(|count_of| count_of as &dyn Fn(usize) -> i64);
            self.set_timing(inspect::grown(&self.stream.timing, self.times.clone(), splice.from, count_of));
            self.stream.content = Content::Table(table);
        }
        let room = MAX_FINDINGS.saturating_sub(self.stream.findings.len());
        self.stream.findings.extend(batch.findings.iter().take(room).cloned());
        splice
    }

    /// Each picture has a time after the known ones, an arrival, and whether it is a keyframe. The track stays as it was.
    pub fn add_pictures(&mut self, pictures: impl Iterator<Item = (Time, Time, bool)>) {
        let (mut times, mut arrivals, mut keyframes) =
            (Vec::new(), Vec::new(), self.stream.timing.keyframes().to_vec());
        for (frame, (time, arrival, is_key)) in (self.times.len()..).zip(pictures) {
            times.push(time);
            arrivals.push(arrival);
            if is_key {
                keyframes.push(frame);
            }
        }
        let changed = self.splice(&times, &arrivals).from;
        self.set_timing(
            inspect::grown(&self.stream.timing, self.times.clone(), changed, None).with_keyframes(keyframes),
        );
    }

    /// `arrival` is given where a packet ends in its file, and its time. The track stays as it was.
    pub fn add_sound(&mut self, sound: &NewSound, arrival: impl Fn(u64, Time) -> Time) {
        let Content::Audio(track) = &self.stream.content else { return };
        let mut first = self.stream.timing.len();
        let timing = inspect::sound_grown(&self.stream.timing, &sound.context, &sound.packets, track.rate, sound.tick);
        if let Some(arrivals) = &mut self.stream.arrivals {
            for (packet, &end) in sound.packets.iter().zip(&sound.ends) {
                arrivals.push(arrival(end, timing.time_of(first)));
                self.stream.sound_blocks.push(first);
                first += packet.samples;
            }
        }
        self.set_timing(timing);
    }
}
