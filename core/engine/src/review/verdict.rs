//! The one verdict on a recording, with all that it rests on.

use std::sync::Arc;

use hyperframes_formats::{Content, Source};
use hyperframes_model::FindingKind;
use hyperframes_model::assemble::Status;

use super::Clip;
use crate::analysis::tune::{self, Landmarks};
use crate::recording::{Incident, StreamRef, TimelineFinding};
use crate::review::Snapshot;
use crate::schema::profile::Profile;
use crate::schema::report::{
    FindingReport, GapReport, IncidentReport, Report, SegmentReport, SourceReport, StreamReport, Verdict,
};
use crate::schema::settings::Settings;

const STATUS_CELLS: usize = 60;

impl StreamReport {
    fn new(each @ StreamRef { stream, content, source, .. }: StreamRef<'_>, missing_at_ends: usize) -> Self {
        let (timing, table) = (stream.timing(), content.table());
        let (video, audio) = match content {
            Content::Video(video) => (Some(video), None),
            Content::Audio(audio) => (None, Some(audio)),
            Content::Table(_) => (None, None),
        };
        Self {
            id: stream.id().to_owned(),
            file: source.file.path.to_string_lossy().into_owned(),
            kind: stream.kind(),
            role: Some(each.role()),
            frames: timing.len(),
            missing: timing.missing(),
            missing_at_ends,
            rate_hz: timing.rate_hz(),
            start_ns: stream.span().start,
            end_ns: stream.span().end,
            source_start_ns: timing.span().start.as_nanos().to_string(),
            keyframes: video.map(|_| timing.keyframes().len()),
            width: video.map(|video| video.size.width),
            height: video.map(|video| video.size.height),
            channel_count: audio.map(|audio| audio.channels()),
            codec: video.map(|video| video.codec).or(audio.map(|audio| audio.codec)).map(str::to_owned),
            channels: table.map(|table| table.channels.iter().map(|channel| channel.name.clone()).collect()),
            has_arrivals: (table.is_some() || each.arrivals().is_some()).then(|| each.arrivals().is_some()),
        }
    }
}

impl FindingReport {
    pub(crate) fn new(snapshot: &Snapshot, each: &TimelineFinding) -> Self {
        let (recording, review) = (&snapshot.recording, &snapshot.project.review);
        let note = review.acceptance(recording, each).map(str::to_owned);
        Self {
            kind: each.finding.kind,
            severity: each.finding.kind.severity(),
            stream: each.stream.map(|index| recording.stream(index).stream.id().to_owned()),
            file: each.file.to_string_lossy().into_owned(),
            start_ns: each.finding.span.map(|span| span.start),
            end_ns: each.finding.span.map(|span| span.end),
            count: each.finding.count,
            message: each.finding.message.clone(),
            accepted: note.is_some(),
            note,
            gaps: match each.finding.places() {
                places @ [_, _, ..] if each.finding.kind == FindingKind::Gap => {
                    places.iter().map(|gap| GapReport { start_ns: gap.start, end_ns: gap.end }).collect()
                }
                _ => Vec::new(),
            },
        }
    }
}

fn incidents(snapshot: &Snapshot) -> Vec<IncidentReport> {
    let all = snapshot.findings();
    let report = |incident: Incident| IncidentReport {
        kind: incident.kind,
        severity: incident.kind.severity(),
        streams: incident
            .streams
            .iter()
            .map(|&index| snapshot.recording.stream(index).stream.id().to_owned())
            .collect(),
        start_ns: incident.span.map(|span| span.start),
        end_ns: incident.span.map(|span| span.end),
        count: incident.count,
        message: incident.summary.unwrap_or_else(|| all[incident.findings[0]].finding.message.clone()),
        findings: incident.findings,
    };
    crate::recording::incidents(all, 0..all.len()).into_iter().map(report).collect()
}

/// The report's strip of statuses. It uses plain windows whatever the settings say, so it needs no decoding or replay.
fn statuses(snapshot: &Snapshot) -> String {
    let plain =
        Settings { window: snapshot.project.settings.window.or(Settings::default().window), ..Settings::default() };
    let Ok(windowing) = tune::cut(&snapshot.recording, &Landmarks::default(), &plain) else { return String::new() };
    let (part, count) = (windowing.part_of(0), windowing.part_of(0).windows.len());
    let cells = count.min(STATUS_CELLS);
    let letter = |cell: usize| {
        let counts =
            part.counts(part.windows.get(cell * count / cells)?, part.windows.get((cell + 1) * count / cells - 1)?);
        Some(match counts.iter().map(|each| each.status).max()? {
            _ if counts.iter().any(|each| each.missing > 0) => 'x',
            Status::Anomalous => 'w',
            Status::Partial => '-',
            Status::Ok => '.',
        })
    };
    (0..cells).filter_map(letter).collect()
}

impl Report {
    /// Gives the verdict, for the window and the commands alike. Its findings are in the order of the snapshot's.
    pub fn new(name: String, snapshot: &Snapshot, profile: Option<&Profile>) -> Self {
        let (recording, review) = (&snapshot.recording, &snapshot.project.review);
        let source = |source: &Arc<Source>| {
            let place = recording.place_of(source);
            SourceReport {
                file: source.file.path.to_string_lossy().into_owned(),
                placed: place.basis,
                start_ns: place.start,
                drift_ppm: place.drift_ppm(),
            }
        };
        let segment = |Clip { span, decision, label, note }| SegmentReport {
            start_ns: span.start,
            end_ns: span.end,
            verdict: decision,
            label,
            note,
        };
        let mut missing_at_ends = vec![0; recording.streams().len()];
        for TimelineFinding { finding, stream, .. } in snapshot.findings() {
            if let (FindingKind::StartsLate | FindingKind::EndsEarly, Some(stream)) = (finding.kind, stream) {
                missing_at_ends[*stream] += finding.count.unwrap_or(0);
            }
        }
        let streams: Vec<_> =
            recording.streams().map(|each| StreamReport::new(each, missing_at_ends[each.index])).collect();
        let mut report = Self {
            deep: snapshot.signals.is_some(),
            duration_ns: recording.timeline().end(),
            share_lost: streams.iter().map(StreamReport::share_lost).fold(0.0, f64::max),
            statuses: statuses(snapshot),
            sources: recording.sources().iter().map(source).collect(),
            streams,
            findings: snapshot.findings().iter().map(|each| FindingReport::new(snapshot, each)).collect(),
            incidents: incidents(snapshot),
            left_out: recording.unchosen().map(|(id, ..)| id.to_owned()).collect(),
            segments: review.clips(recording).into_iter().map(segment).collect(),
            annotations: review.annotations_on_timeline(recording),
            settings: snapshot.project.settings.flags(),
            ..Self::empty(name)
        };
        if let Some(profile) = profile {
            report.broken_rules = [profile.judge(&report), profile.judge_timeliness(recording)].concat();
        }
        if recording.is_growing() {
            // A recording that still grows may yet reach its minimum length.
            report.broken_rules.retain(|rule| !(rule.rule == "length" && rule.limit.starts_with("at least")));
        }
        let passes = if profile.is_some() { report.broken_rules.is_empty() } else { report.faults().next().is_none() };
        report.verdict = if passes { Verdict::Pass } else { Verdict::Fail };
        report
    }
}
