//! Tells each finding and each broken rule once, as soon as later frames cannot take it back.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyperframes_model::{Delta, FindingKind, Severity, StreamKind, Time};

use crate::recording::{Recording, StreamRef, TimelineFinding};
use crate::review::Snapshot;
use crate::schema::report::{BrokenRule, FindingReport, Report};

/// With fewer frames, a stream's rate and its reading are not yet known.
const MIN_FRAMES: usize = 20;
/// So many frames after a gap show that it was no jitter.
const PROVING_FRAMES: usize = 3;
/// So many of the newest frames show how far out of order a stream comes.
const DISORDER_FRAMES: usize = 1000;
/// Streams start one after the other, so a profile is not held against the first seconds.
const SHORTEST_JUDGED: Delta = Delta::seconds(3);
const JUDGING_INTERVAL: Duration = Duration::from_millis(500);

/// What has been told of one kind of finding in one stream or file.
#[derive(Clone, Copy)]
struct Told {
    /// On the source's clock.
    until: Time,
    count: usize,
}

#[derive(Default)]
pub struct News {
    findings: HashMap<(Arc<Path>, Option<String>, FindingKind), Told>,
    rules: HashSet<(String, Option<String>)>,
    judged_next: Option<Instant>,
}

/// How far behind the newest frame one may yet arrive.
fn disorder(each: StreamRef<'_>) -> Delta {
    let (timing, Some(arrivals)) = (each.stream.timing(), each.arrivals()) else { return Delta::ZERO };
    let frames = timing.len().saturating_sub(DISORDER_FRAMES)..timing.len();
    // A video's index holds pictures back until those before them have come.
    let is_reordered = each.stream.kind() == StreamKind::Video && each.messages().is_none();
    if is_reordered || arrivals.within(frames.clone()).is_sorted() {
        return Delta::ZERO;
    }
    let delays = frames.map(|frame| arrivals.at(frame) - timing.time_of(frame));
    (delays.clone().max().unwrap_or_default() - delays.min().unwrap_or_default()) * 3
}

fn is_sure(recording: &Recording, each: &TimelineFinding) -> bool {
    let Some(own) = each.stream.map(|index| recording.stream(index)) else {
        // A note on a file may change with its next lines, and waits for the report.
        return each.finding.kind.severity() > Severity::Info
            && recording.timeline().span().length() >= SHORTEST_JUDGED;
    };
    let (stream, frames) = (own.stream, own.stream.timing().len());
    each.finding.kind == FindingKind::Rule
        || frames >= MIN_FRAMES
            && match (each.finding.kind, each.finding.span) {
                (FindingKind::EndsEarly, _) | (_, None) => true,
                (_, Some(span)) if span.end >= stream.span().end => {
                    stream.span().length() >= SHORTEST_JUDGED && span.start <= stream.span().start
                }
                (_, Some(span)) => {
                    frames - stream.count_before(span.end) >= PROVING_FRAMES
                        && stream.time_of(frames) - span.end >= disorder(own)
                }
            }
}

impl News {
    /// The findings that have not been told. Unless the recording `has_ended`, only those that are sure.
    pub fn findings(&mut self, snapshot: &Snapshot, has_ended: bool) -> Vec<FindingReport> {
        let (recording, mut news) = (&snapshot.recording, Vec::new());
        let known = self.findings.clone();
        for each in snapshot.findings() {
            let stream = each.stream.map(|index| recording.stream(index).stream);
            // Several rules may be broken in one stream at once.
            let rule = (each.finding.kind == FindingKind::Rule).then(|| each.finding.message.clone());
            let subject = rule.or(stream.map(|own| own.id().to_owned()));
            let key = (Arc::clone(&each.file), subject, each.finding.kind);
            let on_source = |time| stream.map_or(time, |own| own.source_from_timeline(time));
            let (span, count) = (each.finding.span, each.finding.count.unwrap_or(1));
            let is_new = match (known.get(&key), span) {
                (None, _) => true,
                (Some(told), Some(span)) if on_source(span.start) >= told.until => true,
                // A trouble that goes on is told again when it has doubled.
                (Some(told), Some(span)) => {
                    each.finding.places().len() > 1 && on_source(span.end) > told.until && count >= 2 * told.count
                }
                (Some(_), None) => false,
            };
            if is_new && (has_ended || is_sure(recording, each)) {
                self.findings.insert(key, Told { until: span.map_or(Time::MIN, |span| on_source(span.end)), count });
                news.push(FindingReport::new(snapshot, each));
            }
        }
        news
    }

    /// The rules of its profile that the recording has come to break.
    pub fn broken_rules(&mut self, snapshot: &Snapshot) -> Vec<BrokenRule> {
        let (recording, began) = (&snapshot.recording, Instant::now());
        let Some(profile) = recording.request().profile.as_deref() else { return Vec::new() };
        if recording.timeline().span().length() < SHORTEST_JUDGED || self.judged_next.is_some_and(|next| began < next) {
            return Vec::new();
        }
        let report = Report::new(String::new(), snapshot, Some(profile));
        self.judged_next = Some(Instant::now() + JUDGING_INTERVAL.max(began.elapsed() * 20));
        let is_young = |rule: &BrokenRule| {
            report.streams.iter().any(|own| Some(&own.id) == rule.stream.as_ref() && own.frames < MIN_FRAMES)
                && rule.rule != "rule"
        };
        let mut rules = report.broken_rules.clone();
        rules.retain(|rule| !is_young(rule) && self.rules.insert((rule.rule.clone(), rule.stream.clone())));
        rules
    }
}
