//! Version 1 of what `check` says of a recording. Tables, files for other programs and pages are all made from it.

use std::sync::Arc;

use hyperframes_model::assemble::Status;
use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, FindingKind, Severity, StreamKind, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::export::Subject;
use crate::profile::{BrokenRule, Profile};
use crate::read::{Content, Source};
use crate::review::{Clip, Decision};
use crate::settings::Settings;
use crate::tune::{self, Landmarks};
use crate::{Located, StreamRef};

pub(super) const VERSION: u32 = 1;
const STATUS_CELLS: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Fail,
    Pass,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        if self == Self::Pass { "pass" } else { "fail" }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub version: u32,
    /// Its path, as it was given.
    pub recording: String,
    pub verdict: Verdict,
    /// Whether the signals were checked too, and not only their timing.
    #[serde(default)]
    pub deep: bool,
    /// Empty without a profile.
    pub broken_rules: Vec<BrokenRule>,
    pub duration_ns: Time,
    /// That of the stream that has lost most, from 0 to 1.
    pub share_lost: f64,
    /// The worst hyperframe in each of up to 60 equal parts: `.` ok, `-` partial, `w` anomalous, `x` with missing frames.
    pub statuses: String,
    pub sources: Vec<SourceReport>,
    pub streams: Vec<StreamReport>,
    pub findings: Vec<FindingReport>,
    pub segments: Vec<SegmentReport>,
    /// As flags.
    pub settings: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SourceReport {
    pub file: String,
    pub placed: Basis,
    pub start_ns: Time,
    pub drift_ppm: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StreamReport {
    pub id: String,
    pub file: String,
    pub kind: StreamKind,
    pub frames: usize,
    /// The frames that its gaps lack.
    pub missing: usize,
    /// The frames that were due before it starts late, and after it ends early.
    #[serde(default)]
    pub missing_at_ends: usize,
    /// `null` for an irregular stream.
    pub rate_hz: Option<f64>,
    pub start_ns: Time,
    pub end_ns: Time,
    /// On its source's own clock. It is a text, since Unix nanoseconds do not fit a double.
    pub source_start_ns: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keyframes: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub width: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub height: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub channel_count: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub codec: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub channels: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_arrivals: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindingReport {
    pub kind: FindingKind,
    pub severity: Severity,
    pub stream: Option<String>,
    pub file: String,
    pub start_ns: Option<Time>,
    pub end_ns: Option<Time>,
    pub count: Option<usize>,
    pub message: String,
    pub accepted: bool,
    pub note: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SegmentReport {
    pub start_ns: Time,
    pub end_ns: Time,
    pub verdict: Decision,
    pub label: String,
    pub note: String,
}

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

    pub fn share_lost(&self) -> f64 {
        self.share_of(self.missing.saturating_add(self.missing_at_ends))
    }

    /// The share that so many are of all the frames that were due.
    pub fn share_of(&self, frames: usize) -> f64 {
        frames as f64 / (self.frames as f64 + self.missing as f64 + self.missing_at_ends as f64).max(1.0)
    }
}

impl FindingReport {
    pub(crate) fn new(Subject { recording, review, .. }: Subject<'_>, each: &Located) -> Self {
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
        }
    }

    pub fn length(&self) -> Delta {
        self.start_ns.zip(self.end_ns).map_or(Delta::ZERO, |(start, end)| end - start)
    }

    /// Greater is worse. Trouble with a whole file goes before any within one.
    pub fn badness(&self) -> impl Ord + use<> {
        (!self.accepted, self.severity, self.start_ns.is_none(), self.length(), std::cmp::Reverse(self.start_ns))
    }
}

/// Windows that need no decoding and no replay stand in for any that do.
fn statuses(subject: Subject<'_>) -> String {
    let plain = Settings { window: subject.settings.window.or(Settings::default().window), ..Settings::default() };
    let Ok(trial) = tune::cut(subject.recording, &Landmarks::default(), &plain) else { return String::new() };
    let (part, count) = (trial.part_of(0), trial.part_of(0).windows.len());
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
    /// Gives the verdict, for the window and the commands alike. Its findings are in the order of the subject's, and
    /// `deep` says whether those include the faults inside the signal.
    pub fn new(name: String, subject: Subject<'_>, profile: Option<&Profile>, deep: bool) -> Self {
        let Subject { recording, review, .. } = subject;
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
        for Located { finding, stream, .. } in subject.findings {
            if let (FindingKind::StartsLate | FindingKind::EndsEarly, Some(stream)) = (finding.kind, stream) {
                missing_at_ends[*stream] += finding.count.unwrap_or(0);
            }
        }
        let streams: Vec<_> =
            recording.streams().map(|each| StreamReport::new(each, missing_at_ends[each.index])).collect();
        let mut report = Self {
            deep,
            duration_ns: recording.timeline().end(),
            share_lost: streams.iter().map(StreamReport::share_lost).fold(0.0, f64::max),
            statuses: statuses(subject),
            sources: recording.sources().iter().map(source).collect(),
            streams,
            findings: subject.findings.iter().map(|each| FindingReport::new(subject, each)).collect(),
            segments: review.clips(recording).into_iter().map(segment).collect(),
            settings: subject.settings.flags(),
            ..Self::unreadable(name, "")
        };
        report.broken_rules = profile.map(|profile| profile.judge(&report)).unwrap_or_default();
        let passes = profile.map_or_else(|| report.faults().next().is_none(), |_| report.broken_rules.is_empty());
        report.verdict = if passes { Verdict::Pass } else { Verdict::Fail };
        report
    }

    pub fn unreadable(recording: String, cause: &str) -> Self {
        let (kind, file, message) = (FindingKind::Unreadable, recording.clone(), cause.to_owned());
        let finding = FindingReport {
            kind,
            severity: kind.severity(),
            stream: None,
            file,
            start_ns: None,
            end_ns: None,
            count: None,
            message,
            accepted: false,
            note: None,
        };
        Self {
            version: VERSION,
            recording,
            verdict: Verdict::Fail,
            deep: false,
            broken_rules: Vec::new(),
            duration_ns: Time::ZERO,
            share_lost: 0.0,
            statuses: String::new(),
            sources: Vec::new(),
            streams: Vec::new(),
            findings: vec![finding],
            segments: Vec::new(),
            settings: Vec::new(),
        }
    }

    /// What the verdict rests on.
    pub fn scope(&self) -> &'static str {
        if self.deep { "timing and signals" } else { "timing only" }
    }

    /// The warnings and errors.
    pub fn faults(&self) -> impl Iterator<Item = &FindingReport> + Clone {
        self.findings.iter().filter(|each| each.severity > Severity::Info)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|each| each.severity == severity).count()
    }

    /// Why it fails, worst first: the rules that it breaks, or without a profile its faults.
    pub fn reasons(&self) -> Vec<String> {
        let mut faults: Vec<_> =
            self.faults().filter(|_| self.verdict == Verdict::Fail && self.broken_rules.is_empty()).collect();
        faults.sort_by_key(|each| std::cmp::Reverse(each.badness()));
        self.broken_rules.iter().map(ToString::to_string).chain(faults.into_iter().map(describe)).collect()
    }

    /// In a line: the first rule that it breaks, or else its worst finding.
    pub fn worst(&self) -> String {
        let finding = || self.faults().max_by_key(|each| each.badness()).map(describe);
        self.broken_rules.first().map(ToString::to_string).or_else(finding).unwrap_or_default()
    }

    /// The streams that it fails by.
    pub fn failing_streams(&self) -> std::collections::BTreeSet<&str> {
        let by_faults = self
            .faults()
            .filter(|_| self.verdict == Verdict::Fail && self.broken_rules.is_empty())
            .filter_map(|each| each.stream.as_deref());
        self.broken_rules.iter().filter_map(|rule| rule.stream.as_deref()).chain(by_faults).collect()
    }
}

fn describe(finding: &FindingReport) -> String {
    let place = finding
        .stream
        .iter()
        .cloned()
        .chain(finding.start_ns.map(|start| format!("at {start}")))
        .collect::<Vec<_>>()
        .join(" ");
    let message = finding.message.replace('\n', "; ");
    if place.is_empty() { message } else { format!("{place}: {message}") }
}
