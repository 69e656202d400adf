//! The verdict on the open recording, in a reviewer's words.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hyperframes_engine::analysis::sync;
use hyperframes_engine::recording::{Recording, StreamRef, TimelineFinding};
use hyperframes_engine::schema::report::{IncidentReport, Report, Verdict};
use hyperframes_model::{FindingKind, Severity};

use super::Session;
use crate::wording::plural;

const MAX_NAMED: usize = 3;

pub struct Judgement {
    pub verdict: Verdict,
    pub sentence: String,
    /// Why it fails, worst first.
    pub reasons: Vec<String>,
    /// What was checked.
    pub scope: &'static str,
    pub worst: Option<TimelineFinding>,
    /// Whether some sources have timecodes that they are not placed by.
    pub has_unused_timecodes: bool,
}

/// `a`, `a and b`, `a, b and c`, `a, b, c and 4 more`.
fn listed(names: &[String]) -> String {
    match names {
        [] => "The recording".to_owned(),
        [only] => only.clone(),
        [first @ .., last] if names.len() <= MAX_NAMED => format!("{} and {last}", first.join(", ")),
        _ => format!("{} and {} more", names[..MAX_NAMED].join(", "), names.len() - MAX_NAMED),
    }
}

/// Whether `each` is derived from `base`. A derived stream shares the timing of the first stream that it names.
fn is_derived_from(recording: &Recording, each: StreamRef<'_>, base: StreamRef<'_>) -> bool {
    let is_derived = recording.choices().streams.derived.iter().any(|(name, _)| name == each.stream.id());
    is_derived && std::ptr::eq(each.stream.timing(), base.stream.timing())
}

fn of_faults(report: &Report, recording: &Recording, faults: &[&IncidentReport]) -> String {
    let ids: BTreeSet<&str> = faults.iter().flat_map(|each| &each.streams).map(String::as_str).collect();
    let (faulty, others): (Vec<_>, Vec<_>) = recording.streams().partition(|each| ids.contains(each.stream.id()));
    let streams = faulty.iter().map(|each| each.label.to_owned());
    let file_name = |each: &&IncidentReport| {
        Some(std::path::Path::new(&report.findings[each.findings[0]].file).file_name()?.display().to_string())
    };
    let files: BTreeSet<String> = faults.iter().filter(|each| each.streams.is_empty()).filter_map(file_name).collect();
    let names: Vec<String> = files.into_iter().chain(streams).collect();
    let (subject, count) = (listed(&names), plural(faults.len(), "incident"));
    let all_are = |kinds: &[FindingKind]| faults.iter().all(|each| kinds.contains(&each.kind));
    let trouble = match faults {
        _ if all_are(&[FindingKind::Unreadable]) => format!("{subject} could not be read"),
        [only] => format!(
            "{subject}: {}",
            only.message.lines().next().unwrap_or_default().trim_start_matches(&format!("{subject}: "))
        ),
        _ if all_are(&[FindingKind::Gap, FindingKind::StartsLate, FindingKind::EndsEarly]) => {
            format!("{subject} lost data in {count}")
        }
        _ => format!("{subject} {} faults in {count}", if names.len() > 1 { "have" } else { "has" }),
    };
    // A derived stream does not repeat the findings of its source, so it counts as faulty with that stream.
    let is_whole = |each: StreamRef<'_>| !faulty.iter().any(|&base| is_derived_from(recording, each, base));
    match others.into_iter().filter(|&each| is_whole(each)).count() {
        0 => format!("{trouble}."),
        _ if faulty.is_empty() => format!("{trouble}."),
        1 => format!("{trouble}. The other stream is whole."),
        whole => format!("{trouble}. The other {whole} streams are whole."),
    }
}

fn sentence(report: &Report, recording: &Recording) -> String {
    let faults: Vec<_> = report.incidents.iter().filter(|each| each.severity > Severity::Info).collect();
    match (&report.broken_rules[..], report.streams.len()) {
        ([only], _) => format!("{}.", only.message),
        ([first, rest @ ..], _) => format!("{}. It breaks {} too.", first.message, plural(rest.len(), "other rule")),
        _ if report.verdict == Verdict::Fail => of_faults(report, recording, &faults),
        _ if !faults.is_empty() => format!("It has {}, within what is allowed.", plural(faults.len(), "incident")),
        (_, 1) if report.deep => "Its one stream is whole.".to_owned(),
        (_, 2) if report.deep => "Both streams are whole.".to_owned(),
        (_, all) if report.deep => format!("All {all} streams are whole."),
        (_, all) => format!("No frame is missing in {}.", plural(all, "stream")),
    }
}

impl Session {
    /// What counts against the profile goes before what it allows.
    fn worst_finding(&self, report: &Report) -> Option<TimelineFinding> {
        let profile = self.own_profile();
        let findings = if report.deep { self.document.findings() } else { self.recording().findings() };
        let faults = findings.iter().zip(&report.findings).filter(|(_, each)| each.severity > Severity::Info);
        let rank = |(_, each): &(&TimelineFinding, &_)| {
            Reverse((profile.is_none_or(|profile| profile.counts_against(each)), each.badness()))
        };
        faults.min_by_key(rank).map(|(located, _)| located.clone())
    }

    pub(super) fn judge(&mut self) {
        self.judging.judgement = (!self.is_empty()).then(|| {
            let report = self.report(self.own_profile());
            Judgement {
                verdict: report.verdict,
                sentence: sentence(&report, self.recording()),
                reasons: report.reasons(),
                scope: report.scope(),
                worst: self.worst_finding(&report),
                has_unused_timecodes: !sync::by_timecode(self.recording()).is_empty(),
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_engine::Job;
    use hyperframes_engine::document::check::Options;
    use hyperframes_engine::review::Snapshot;

    use super::*;

    #[test]
    fn a_derived_stream_is_whole_only_if_its_source_is() {
        let folder = tempfile::tempdir().unwrap();
        // A repeated row is a fault that leaves no gap.
        for (name, repeated) in [("good", None), ("bad", Some(500))] {
            let mut rows: Vec<i64> = (0..1000).chain(repeated).collect();
            rows.sort_unstable();
            let lines: Vec<_> =
                rows.iter().map(|row| format!("{},{}\n", 1_766_000_000_000 + 10 * row, row % 7)).collect();
            let text = "time_ms,x\n".to_owned() + &lines.concat();
            std::fs::write(folder.path().join(name).with_extension("csv"), text).unwrap();
        }
        let mut options = Options::default();
        options.choices.streams.derived =
            [("a", "2 * bad.x"), ("b", "2 * good.x")].map(|(name, text)| (name.to_owned(), text.to_owned())).to_vec();
        let snapshot = Snapshot::open(options.request(&[folder.path().to_owned()]), &Job::default()).unwrap();
        let text = sentence(&Report::new(String::new(), &snapshot, None), &snapshot.recording);
        assert!(text.ends_with("The other 2 streams are whole."), "{text}");
    }
}
