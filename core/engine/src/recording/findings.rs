//! Gathers what is known of a recording without decoding, and puts it on the timeline.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_formats::{Fingerprint, InputFile, Source};
use hyperframes_model::place::{Basis, Clock, ClockMap};
use hyperframes_model::{Delta, Finding, FindingKind, Severity, Stream, StreamKind, inspect};

use super::Recording;

/// A finding, with its span on the timeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TimelineFinding {
    pub finding: Finding,
    /// The index of its stream; `None` if it concerns a whole file.
    pub stream: Option<usize>,
    pub file: Arc<Path>,
    /// How many findings before it have the same file, stream, kind and start.
    pub(crate) nth: usize,
}

impl TimelineFinding {
    pub(super) fn new(finding: Finding, stream: Option<usize>, file: &Arc<Path>) -> Self {
        Self { finding, stream, file: Arc::clone(file), nth: 0 }
    }

    /// Its sentence begins with the file's name.
    fn of_file(file: &Arc<Path>, mut finding: Finding) -> Self {
        finding.message = format!("{}: {}", file.file_name().unwrap_or(file.as_os_str()).display(), finding.message);
        Self::new(finding, None, file)
    }

    /// Sorts by time, with whole files' errors first and their notes last, and numbers those that are alike.
    pub(crate) fn sort(findings: &mut [Self]) {
        let key = |each: &Self| {
            let is_note = each.finding.kind.severity() == Severity::Info && each.finding.span.is_none();
            (is_note, each.finding.span.map(|span| span.start), each.stream)
        };
        findings.sort_by_key(key);
        for together in findings.chunk_by_mut(|a, b| key(a) == key(b)).filter(|together| together.len() > 1) {
            let mut counts = HashMap::new();
            for each in together {
                let count = counts.entry((Arc::clone(&each.file), each.finding.kind)).or_insert(0);
                each.nth = *count;
                *count += 1;
            }
        }
    }
}

impl Recording {
    /// The streams that start late or end early. One on a wrong clock is taken to lie where its arrivals put it.
    fn uncovered(&self, offsets: &[(usize, Delta)]) -> Vec<(usize, Finding)> {
        let mut streams = self.timeline.streams().to_vec();
        for &(index, offset) in offsets {
            let start = streams[index].timing().span().start;
            let drift_ppb = self.place_of(self.stream(index).source).drift_ppb;
            let map = ClockMap::new(start, streams[index].span().start + offset, drift_ppb);
            streams[index] = streams[index].clone().with_map(map);
        }
        let mut found = inspect::coverage(&streams);
        // The others are measured against the longest video. In one log, that is measured against them too.
        for source in self.sources().iter().filter(|source| source.is_bag()) {
            let own: Vec<_> = self.streams().filter(|each| each.source.file == source.file).collect();
            let videos = own.iter().filter(|each| each.stream.kind() == StreamKind::Video);
            let Some(longest) = videos.max_by_key(|each| each.stream.span().length()) else { continue };
            let alike: Vec<_> =
                own.iter().map(|each| streams[each.index].clone().with_kind(StreamKind::Sensor)).collect();
            for (number, finding) in inspect::coverage(&alike) {
                let is_known = found.iter().any(|(index, known)| *index == longest.index && known.kind == finding.kind);
                if own[number].index == longest.index && !is_known {
                    found.push((longest.index, finding));
                }
            }
        }
        found
    }

    pub(super) fn gather_findings(&self) -> Vec<TimelineFinding> {
        let mut findings = Vec::new();
        for each in self.streams() {
            let own = each.source.streams[each.number].findings.iter();
            findings.extend(own.map(|finding| self.locate(each.index, finding.clone())));
        }
        let offsets = self.clock_offsets();
        for &(index, offset) in &offsets {
            findings.push(self.locate(index, super::delays::finding(self.stream(index), offset)));
        }
        for (index, finding) in self.uncovered(&offsets) {
            findings.push(TimelineFinding::new(finding, Some(index), &self.stream(index).source.file.path));
        }
        let chosen: HashSet<usize> = self.origins.iter().map(|origin| origin.source).collect();
        for (_, source) in self.sources().iter().enumerate().filter(|(index, _)| chosen.contains(index)) {
            let own = source.findings.iter().cloned().chain(self.not_synced(source)).chain(self.changed(source));
            findings.extend(own.map(|finding| TimelineFinding::of_file(&source.file.path, finding)));
        }
        // A file that gave no streams may have held one that is asked for.
        let only = &self.choices.streams.only;
        if only.is_empty() || !self.unknown_names.is_empty() || only.iter().any(|name| name.contains(['*', '?'])) {
            let skipped = self.skipped_files().iter();
            findings.extend(skipped.map(|each| TimelineFinding::of_file(&each.file.path, each.finding.clone())));
        }
        let mut of_whole = self.exclusions();
        if let Some(profile) = &self.request.profile {
            of_whole.extend(profile.missing_streams(
                &self.timeline.streams().iter().map(Stream::id).chain(self.unchosen.iter().map(|(id, _)| id.as_str())),
            ));
            of_whole.extend(profile.unused_sources(self.sources()));
        }
        let file = self.whole_file();
        findings.extend(self.rule_findings(None));
        findings.extend(of_whole.into_iter().map(|finding| TimelineFinding::new(finding, None, &file)));
        TimelineFinding::sort(&mut findings);
        findings
    }

    /// What a finding about the whole recording names as its file.
    pub(super) fn whole_file(&self) -> Arc<Path> {
        self.request.inputs.first().map_or(Path::new(&self.name), PathBuf::as_path).into()
    }

    /// Moves a finding about a stream from its source's clock to the timeline.
    pub(crate) fn locate(&self, index: usize, finding: Finding) -> TimelineFinding {
        let each = self.stream(index);
        TimelineFinding::new(finding.mapped(|span| each.stream.place(span)), Some(index), &each.source.file.path)
    }

    fn not_synced(&self, source: &Source) -> Option<Finding> {
        let place = self.place_of(source);
        let reason = match source.clock {
            Clock::LocalDate => "its dates have no time zone, and are taken as UTC",
            Clock::TimeOfDay => "its times have no date",
            _ => "it shares no clock with the other files",
        };
        let message = format!("not synced: {reason}, so its start at {} is assumed", place.start);
        (place.basis == Basis::Assumed).then(|| Finding::new(FindingKind::NotSynced, message))
    }

    fn changed(&self, source: &Source) -> Option<Finding> {
        let listed = self.listed.get(&source.file.identity)?;
        let differs = |known: &Fingerprint, now: &Fingerprint| !known.hash.is_empty() && known != now;
        let is_changed =
            differs(&listed.fingerprint, &source.fingerprint) || differs(&listed.other_content, &source.other_content);
        let message = "it has changed since it was saved or exported, so its marks and its place may be off";
        is_changed.then(|| Finding::new(FindingKind::SourceChanged, message))
    }

    /// Names the files that are left out on purpose, and the patterns that fit none and may be mistyped.
    fn exclusions(&self) -> Vec<Finding> {
        let mut notes = Vec::new();
        if !self.left_out.is_empty() {
            notes.push(format!(
                "Left out on purpose: {}",
                hyperframes_formats::listed(self.left_out.iter().map(InputFile::name))
            ));
        }
        if !self.unchosen.is_empty() {
            let ids = hyperframes_formats::listed(self.unchosen.iter().map(|(id, _)| id.clone()));
            notes.push(format!("Streams left out on purpose: {ids}"));
        }
        notes.extend(self.underived.iter().map(|(name, cause)| format!("{name} is not derived, {cause}")));
        for name in &self.unknown_names {
            notes.push(format!("No stream is {name}, so what is said of it is not used"));
        }
        for pattern in &self.request.choices.excluded {
            if !self.stream_exclusions.contains(pattern)
                && !self.left_out.iter().any(|file| file.fits(&hyperframes_formats::file_pattern(pattern)))
            {
                notes.push(format!("No file is {pattern}, and no stream, so nothing is left out for it"));
            }
        }
        notes.into_iter().map(|note| Finding::new(FindingKind::Skipped, note)).collect()
    }
}
