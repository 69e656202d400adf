//! What the logs of autopilots share: topics that are thinned on purpose, and losses that the log records itself.
//!
//! A logger samples each topic when it gets to it, and controllers come and go with the flight mode. So only a sensor
//! is held to a schedule, and only a long silence or a recorded loss is a gap.

use std::collections::BTreeMap;

use hyperframes_media::Stamp;
use hyperframes_model::{Delta, Finding, FindingKind, Gap, Span, Time, Timing};

use crate::table::{Schedule, TableBuilder};
use crate::{Sink, SourceStream, merged_spans};

/// A busy logger is late by this much, and by a few periods, without having lost anything.
const LONGEST_DELAY: Delta = Delta::millis(100);
const MAX_LATE_PERIODS: usize = 3;
const MIN_STEADY_ROWS: usize = 10;
const SECTOR_BYTES: u64 = 512;

/// A stretch in which the log says that it lost data, with how many messages if it knows.
pub(crate) type Loss = (Span, Option<usize>);

pub(crate) struct Log<'a> {
    /// For people.
    pub format: &'a str,
    /// Whether the topic of this name and instance goes on for as long as the log does.
    pub is_sensor: &'a dyn Fn(&str, Option<&str>) -> bool,
    /// By name and instance.
    pub topics: BTreeMap<(String, Option<String>), TableBuilder>,
    pub losses: Vec<Loss>,
    /// What happened in those, as the start of a sentence.
    pub cause: &'a str,
    /// What takes the log's clock to UTC.
    pub to_utc: Option<Delta>,
}

/// A count of microseconds is exact in a float for 285 years.
pub(crate) fn from_micros(micros: f64) -> Time {
    Time::ZERO + Delta::from_nanos_f64(micros) * 1000
}

/// For a log that ends inside a message. One that ran until the power went off ends with a whole sector.
pub(crate) fn note_partial_end(size: u64, sink: &mut Sink) {
    if size.is_multiple_of(SECTOR_BYTES) {
        sink.note(FindingKind::Skipped, "its last message is incomplete, as when the power is switched off");
    } else {
        sink.note_cut_off();
    }
}

/// The mean rate of rows whose intervals are nearly all within a few of the usual one.
fn thinned_rate_hz(timing: &Timing) -> Option<f64> {
    let rows = (1..timing.len()).step_by(timing.len() / 5000 + 1);
    let mut intervals: Vec<Delta> = rows.map(|row| timing.time_of(row) - timing.time_of(row - 1)).collect();
    intervals.sort_unstable();
    let usual = *intervals.get(intervals.len() / 2).filter(|&&usual| usual > Delta::ZERO)?;
    let steady = &intervals[..intervals.partition_point(|&interval| interval <= usual * MAX_LATE_PERIODS)];
    let seconds: f64 = steady.iter().map(|interval| interval.as_seconds_f64()).sum();
    (steady.len() * 20 >= intervals.len() * 19).then(|| steady.len() as f64 / seconds)
}

/// `spans` are sorted, and none lies inside another.
fn touches(spans: &[Span], other: Span) -> bool {
    spans.get(spans.partition_point(|span| span.end < other.start)).is_some_and(|span| span.start <= other.end)
}

/// Its timing with only the gaps that thinning does not explain.
fn timing_of(stream: &SourceStream, losses: &[Span]) -> Timing {
    let measured = &stream.timing;
    if measured.len() < MIN_STEADY_ROWS {
        return measured.unscheduled();
    }
    let is_long = |gap: &Gap| gap.count >= MAX_LATE_PERIODS && gap.span.length() > LONGEST_DELAY;
    let thinned: usize = measured.gaps().iter().filter(|gap| !is_long(gap)).map(|gap| gap.count).sum();
    let timing = match thinned_rate_hz(measured) {
        _ if measured.rate_hz().is_some() && thinned * 20 < measured.len() => Timing::clone(measured),
        Some(rate_hz) => Schedule::Declared(rate_hz).timing(stream.times().collect(), None),
        None => measured.unscheduled(),
    };
    timing.keeping_gaps(|gap| is_long(gap) || touches(losses, gap.span))
}

fn retime(stream: &mut SourceStream, timing: Timing) {
    *stream = stream.with_timing(timing);
    // The rate of a log changes when the vehicle is armed.
    stream.findings.retain(|finding| finding.kind != FindingKind::RateChange);
}

/// Whether each gap is one in which the whole log stops.
fn stops_only_with(timing: &Timing, stops: &[Span]) -> bool {
    timing.gaps().iter().all(|gap| {
        let first = stops.partition_point(|stop| stop.end < gap.span.start);
        let within = stops[first..].iter().take_while(|stop| stop.start <= gap.span.end);
        let stopped = within.fold(Delta::ZERO, |sum, stop| sum + stop.length());
        touches(stops, gap.span) && (gap.count < MAX_LATE_PERIODS || stopped * 2 >= gap.span.length())
    })
}

/// Holds to its schedule each topic that keeps it from the start of the sensors to their end.
fn judge_others(others: Vec<&mut SourceStream>, whole: Span, losses: &[Span], stops: &[Span]) {
    let slack = whole.length().scaled(1, 8).min(Delta::seconds(15));
    let is_steady = |timing: &Timing| {
        let goes_on = (timing.span().start - whole.start).abs().max((timing.span().end - whole.end).abs()) < slack;
        // The last period of a slow topic would make the sensors seem to end early.
        let outlasts = timing.span().end - whole.end > Delta::SECOND;
        goes_on
            && !outlasts
            && timing.rate_hz().is_some()
            && timing.duplicates().is_empty()
            && stops_only_with(timing, stops)
    };
    let timings: Vec<Timing> = others.iter().map(|stream| timing_of(stream, losses)).collect();
    let steady = || timings.iter().filter(|timing| is_steady(timing)).map(Timing::span);
    let (mut starts, mut ends): (Vec<Time>, Vec<Time>) =
        steady().chain([whole]).map(|own| (own.start, own.end)).unzip();
    starts.sort_unstable();
    ends.sort_unstable();
    let usual = Span::new(starts[starts.len() / 4], ends[ends.len() - 1 - ends.len() / 4]);
    for (stream, timing) in others.into_iter().zip(&timings) {
        let own = timing.span();
        let allowed = (timing.period_at(own.start).unwrap_or_default() * 2).max(Delta::millis(700));
        let is_held = is_steady(timing) && (own.start - usual.start).max(usual.end - own.end) < allowed;
        retime(stream, if is_held { timing.clone() } else { timing.unscheduled() });
    }
}

impl Log<'_> {
    fn streams(&mut self) -> Vec<SourceStream> {
        let topics = std::mem::take(&mut self.topics);
        let mut instances: BTreeMap<String, usize> = BTreeMap::new();
        for (name, _) in topics.keys() {
            *instances.entry(name.clone()).or_default() += 1;
        }
        let stream = |((name, key), rows): ((String, Option<String>), TableBuilder)| {
            let rows = match (self.is_sensor)(&name, key.as_deref()) {
                // A receiver keeps its course and speed while it stands.
                true if name.to_lowercase().contains("gps") => rows.repaired().resting(),
                true => rows.repaired(),
                false => rows.resting(),
            };
            let key = key.filter(|_| instances[&name] > 1);
            Some(SourceStream { key, ..rows.finish(self.format, Schedule::Measured)?.named(name) })
        };
        topics.into_iter().filter_map(stream).collect()
    }

    pub fn finish(mut self, sink: &mut Sink) {
        let mut streams = self.streams();
        let losses = merged_spans(self.losses.iter().map(|(span, _)| *span));
        let is_sensor =
            |stream: &SourceStream| (self.is_sensor)(stream.name.as_deref().unwrap_or_default(), stream.key.as_deref());
        let Some(fullest) = streams.iter().max_by_key(|stream| (is_sensor(stream), stream.timing.len())) else {
            return;
        };
        let (whole, fullest) = (fullest.timing.span(), (fullest.name.clone(), fullest.key.clone()));
        let (sensors, others): (Vec<_>, Vec<_>) = streams
            .iter_mut()
            .partition(|stream| is_sensor(stream) || (&stream.name, &stream.key) == (&fullest.0, &fullest.1));
        let mut stops = losses.clone();
        for stream in sensors {
            retime(stream, timing_of(stream, &losses));
            stops.extend(stream.timing.gaps().iter().map(|gap| gap.span));
        }
        judge_others(others, whole, &losses, &merged_spans(stops));
        sink.findings.extend(self.report_losses(&streams));
        let start = streams.iter().map(|stream| stream.timing.span().start).min().unwrap_or(Time::ZERO);
        let stamp = |time| Stamp { name: "GPS time", time, has_date: true, precision: LONGEST_DELAY, timecode: None };
        sink.stamps.extend(self.to_utc.map(|ahead| start + ahead).filter(|&time| crate::is_wall_time(time)).map(stamp));
        sink.streams = streams;
    }

    /// The losses that are no stream's gap, so that each is told of once.
    fn report_losses(&self, streams: &[SourceStream]) -> Option<Finding> {
        let shown = merged_spans(streams.iter().flat_map(|stream| stream.timing.gaps()).map(|gap| gap.span));
        let rest: Vec<&Loss> = self.losses.iter().filter(|(span, _)| !touches(&shown, *span)).collect();
        let places = crate::sink::counted_places(rest.len());
        let count: Option<usize> = rest.iter().map(|(_, count)| *count).sum();
        let what = count.map_or("data".to_owned(), |count| format!("{count} of its messages"));
        let finding = Finding::new(FindingKind::Gap, format!("{} {what} in {places}", self.cause));
        let finding =
            finding.at_each(merged_spans(rest.iter().map(|(span, _)| *span))).counting(count.unwrap_or(rest.len()));
        (!rest.is_empty()).then_some(finding)
    }
}
