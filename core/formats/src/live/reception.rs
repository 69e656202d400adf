//! Gives a source that was recorded live the arrivals of its logs, on its own clock.

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, Span, Time};
use hyperframes_store::Column;

use super::{ArrivalLog, Header};
use crate::bag::Messages;
use crate::table::{Schedule, TableError};
use crate::{Content, ImportOptions, Input, Rate, ReadError, Sink, SourceStream, Store};

/// The frames of this first stretch tie a source's clock to the recorder's.
const ANCHORING: Delta = Delta::SECOND;
/// A source in UTC whose frames take this long, at the least, has a clock that is set right.
const PLAUSIBLE_DELAYS: std::ops::Range<Delta> = Delta::seconds(-1)..Delta::seconds(60);

/// How a source was received.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reception {
    pub header: Header,
    /// Added to a time on the source's clock, it gives the recorder's; `None` while nothing has come but what was there.
    pub offset: Option<Delta>,
    /// Whether the recorder has stamped its arrivals. Otherwise the file brings its own.
    pub is_stamped: bool,
    /// The time of the first frame that was seen to come.
    first: Option<Time>,
}

/// A frame's time, and the recorder's when it came.
type Delivery = (Time, Option<Time>);

/// The deliveries of a stream's frames, or of a sound's blocks; `None` if its format does not say where they are.
fn deliveries(stream: &SourceStream, logs: &[ArrivalLog]) -> Option<Vec<Delivery>> {
    let walls: Vec<Option<Time>> = match (&stream.content, stream.store.native::<Messages>()) {
        (Content::Audio(track), None) => {
            return Some(
                track.packet_ends().map(|(first, end)| (stream.timing.time_of(first), logs[0].of_bytes(end))).collect(),
            );
        }
        (Content::Audio(_), Some(_)) => return None,
        (_, Some(messages)) => messages.arrivals_by(logs).collect(),
        (Content::Video(track), None) => track.frame_ends().into_iter().map(|end| logs[0].of_bytes(end)).collect(),
        (Content::Table(table), None) => table.lines.iter().map(|line| logs[0].of_line(line)).collect(),
    };
    (walls.len() == stream.timing.len()).then(|| stream.times().zip(walls).collect())
}

/// The least delay in the first second. A backlog that comes all at once has none to speak of, and counts from its start.
fn anchor(deliveries: impl Iterator<Item = Delivery> + Clone, clock: Clock) -> Option<(Time, Delta)> {
    let seen = deliveries.filter_map(|(time, wall)| Some((time, wall?)));
    let (first, first_wall) = seen.clone().min()?;
    let early = seen.filter(move |(time, _)| *time - first < ANCHORING);
    let (last, last_wall) = early.clone().max()?;
    let is_backlog = last - first > ANCHORING.scaled(1, 2) && (last_wall - first_wall) * 4 < last - first;
    let offset = if is_backlog { first_wall - first } else { early.map(|(time, wall)| wall - time).min()? };
    Some((first, if clock == Clock::Utc && PLAUSIBLE_DELAYS.contains(&offset) { Delta::ZERO } else { offset }))
}

impl Reception {
    /// Gives the streams their arrivals. With `known`, the clocks are tied already.
    pub(crate) fn stamp(
        streams: &mut [SourceStream],
        clock: Clock,
        logs: &[ArrivalLog],
        known: Option<&Self>,
    ) -> Option<Self> {
        let header = logs.first()?.header.clone()?;
        // A bridge's log times are stamped before the network, and so tell no arrivals here.
        let is_bag = streams.iter().any(|stream| stream.store.native::<Messages>().is_some());
        let is_stamped =
            if is_bag { header.is_connection } else { streams.iter().all(|stream| stream.arrivals.is_none()) };
        let mut all: Vec<_> = streams.iter().map(|stream| deliveries(stream, logs)).collect();
        let reception = known.cloned().unwrap_or_else(|| {
            for (stream, deliveries) in streams.iter().zip(&mut all).filter(|_| !is_stamped) {
                let own = stream.arrivals.iter().flat_map(Column::iter);
                deliveries.iter_mut().flatten().zip(own).for_each(|((time, _), arrival)| *time = arrival);
            }
            let tie = anchor(all.iter().flatten().flatten().copied(), clock);
            Self { header, offset: tie.map(|(_, offset)| offset), is_stamped, first: tie.map(|(first, _)| first) }
        });
        for (stream, deliveries) in streams.iter_mut().zip(all) {
            match deliveries {
                Some(deliveries) if is_stamped => {
                    stream.arrivals =
                        Some(deliveries.iter().map(|&(time, wall)| reception.on_own_clock(wall, time)).collect());
                    if let Content::Audio(track) = &stream.content {
                        stream.sound_blocks = track.packet_ends().map(|(first, _)| first).collect();
                    }
                }
                // Its messages have no stamps, so their times are their log times.
                Some(_) if stream.arrivals.is_none() => stream.arrivals = Some(stream.times().collect()),
                _ => {}
            }
        }
        Some(reception)
    }

    /// The arrival of the frame at `time`. One that was there before anybody watched is taken to have come on time.
    pub(crate) fn on_own_clock(&self, wall: Option<Time>, time: Time) -> Time {
        wall.zip(self.offset).map_or(time, |(wall, offset)| wall - offset)
    }

    /// Whether no frame after `span` can change how the clocks are tied.
    pub fn is_anchored_by(&self, span: Span) -> bool {
        self.first.is_some_and(|first| span.end - first > ANCHORING + Delta::millis(200))
    }
}

/// Reads a file by `read`, and gives it the arrivals of its `logs`. Rows that have no times take those for their times.
pub(crate) fn read_stamped(
    input: &Input<'_>,
    sink: &mut Sink,
    logs: &[ArrivalLog],
    mut read: impl FnMut(&Input<'_>, &mut Sink) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    match read(input, sink) {
        Err(error @ ReadError::Table(TableError::NoTime { .. })) if !logs.is_empty() => {
            let mut options = ImportOptions { rate: Some(Rate(1.0)), ..input.options.clone() };
            options.specific.rate = true;
            *sink = Sink::default();
            read(&Input { options: &options, ..*input }, sink)?;
            for stream in &mut sink.streams {
                let walls = deliveries(stream, logs).into_iter().flatten().map(|(_, wall)| wall);
                let Some(times) = walls.collect::<Option<Column<Time>>>() else { return Err(error) };
                let timing = Schedule::Measured.timing(times, None);
                let timed = SourceStream::new(stream.content.clone(), timing.into(), Store::Memory);
                *stream = SourceStream { key: stream.key.take(), ..timed };
            }
            sink.clock = Clock::Utc;
            sink.table = None;
            sink.note(FindingKind::Guess, "its rows have no times, and are timed by their arrivals");
        }
        outcome => outcome?,
    }
    sink.reception = Reception::stamp(&mut sink.streams, sink.clock, logs, None);
    Ok(())
}
