//! Version 1 of what `check` says of a recording. Tables, files for other programs and pages are all made from it.

use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, FindingKind, Role, Severity, StreamKind, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::annotation::Annotation;

pub(crate) const VERSION: u32 = 1;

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
    /// The findings in groups that belong together. Each finding is in one.
    #[serde(default)]
    pub incidents: Vec<IncidentReport>,
    /// The ids of the streams that are left out on purpose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    pub segments: Vec<SegmentReport>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<Annotation>,
    /// As flags.
    pub settings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BrokenRule {
    /// As the profile spells it, or a kind of finding that it does not ignore.
    pub rule: String,
    pub stream: Option<String>,
    pub limit: String,
    pub measured: String,
    /// The same as a sentence.
    #[serde(default)]
    pub message: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    #[default]
    Keep,
    Reject,
}

impl Decision {
    pub fn name(self) -> &'static str {
        if self == Self::Keep { "keep" } else { "reject" }
    }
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
    #[serde(default)]
    pub role: Option<Role>,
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
    /// Each gap, if it stands for many that lie close together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<GapReport>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GapReport {
    pub start_ns: Time,
    pub end_ns: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct IncidentReport {
    pub kind: FindingKind,
    pub severity: Severity,
    pub streams: Vec<String>,
    pub start_ns: Option<Time>,
    pub end_ns: Option<Time>,
    /// The total of its findings' counts.
    pub count: Option<usize>,
    pub message: String,
    /// Their indices in the report's `findings`.
    pub findings: Vec<usize>,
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
    pub fn share_lost(&self) -> f64 {
        self.share_of(self.missing.saturating_add(self.missing_at_ends))
    }

    /// The share that so many are of all the frames that were due.
    pub fn share_of(&self, frames: usize) -> f64 {
        frames as f64 / (self.frames as f64 + self.missing as f64 + self.missing_at_ends as f64).max(1.0)
    }
}

impl FindingReport {
    pub fn length(&self) -> Delta {
        self.start_ns.zip(self.end_ns).map_or(Delta::ZERO, |(start, end)| end - start)
    }

    /// The length of the longest gap that it stands for.
    pub fn longest(&self) -> Delta {
        self.gaps.iter().map(|gap| gap.end_ns - gap.start_ns).max().unwrap_or_else(|| self.length())
    }

    /// Greater is worse. Trouble with a whole file goes before any within one.
    pub fn badness(&self) -> impl Ord + use<> {
        (!self.accepted, self.severity, self.start_ns.is_none(), self.length(), std::cmp::Reverse(self.start_ns))
    }
}

impl Report {
    /// A failing report that holds nothing yet.
    pub(crate) fn empty(recording: String) -> Self {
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
            findings: Vec::new(),
            incidents: Vec::new(),
            left_out: Vec::new(),
            segments: Vec::new(),
            annotations: Vec::new(),
            settings: Vec::new(),
        }
    }

    /// The report of a recording that could not be opened.
    pub fn unreadable(recording: String, cause: &str) -> Self {
        let kind = FindingKind::Unreadable;
        let finding = FindingReport {
            kind,
            severity: kind.severity(),
            stream: None,
            file: recording.clone(),
            start_ns: None,
            end_ns: None,
            count: None,
            message: cause.to_owned(),
            accepted: false,
            note: None,
            gaps: Vec::new(),
        };
        let incident = IncidentReport {
            kind,
            severity: kind.severity(),
            streams: Vec::new(),
            start_ns: None,
            end_ns: None,
            count: None,
            message: cause.to_owned(),
            findings: vec![0],
        };
        Self { findings: vec![finding], incidents: vec![incident], ..Self::empty(recording) }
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

    /// The faults that it fails by. There are none if it passes, or if it fails by a profile's rules.
    fn failing_faults(&self) -> impl Iterator<Item = &FindingReport> {
        let fails_by_faults = self.verdict == Verdict::Fail && self.broken_rules.is_empty();
        self.faults().filter(move |_| fails_by_faults)
    }

    /// Why it fails, worst first: the rules that it breaks, or without a profile its faults.
    pub fn reasons(&self) -> Vec<String> {
        let mut faults: Vec<_> = self.failing_faults().collect();
        faults.sort_by_key(|each| std::cmp::Reverse(each.badness()));
        self.broken_rules.iter().map(|rule| rule.message.clone()).chain(faults.into_iter().map(describe)).collect()
    }

    /// In a line: the first rule that it breaks, or else its worst finding.
    pub fn worst(&self) -> String {
        let finding = || self.faults().max_by_key(|each| each.badness()).map(describe);
        self.broken_rules.first().map(|rule| rule.message.clone()).or_else(finding).unwrap_or_default()
    }

    /// The streams that it fails by.
    pub fn failing_streams(&self) -> std::collections::BTreeSet<&str> {
        let by_faults = self.failing_faults().filter_map(|each| each.stream.as_deref());
        self.broken_rules.iter().filter_map(|rule| rule.stream.as_deref()).chain(by_faults).collect()
    }
}

pub(crate) fn describe(finding: &FindingReport) -> String {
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
