//! Gathers what is known of a recording without decoding, and puts it on the timeline.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_formats::{Fingerprint, InputFile, Source};
use hyperframes_model::place::{Basis, Clock};
use hyperframes_model::{Finding, FindingKind, Severity, Stream, inspect};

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
    fn new(finding: Finding, stream: Option<usize>, file: &Arc<Path>) -> Self {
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
    pub(super) fn gather_findings(&self) -> Vec<TimelineFinding> {
        let mut findings = Vec::new();
        let uncovered = inspect::coverage(self.timeline.streams());
        for each in self.streams() {
            // A bag has measured its own video, but the whole recording is the better measure.
            let is_superseded = |own: &Finding| {
                uncovered.iter().any(|(index, finding)| *index == each.index && finding.kind == own.kind)
            };
            let own = each.source.streams[each.number].findings.iter().filter(|own| !is_superseded(own));
            findings.extend(own.map(|finding| self.locate(each.index, finding.clone())));
        }
        for (index, finding) in uncovered {
            findings.push(TimelineFinding::new(finding, Some(index), &self.stream(index).source.file.path));
        }
        for source in self.sources() {
            let own = source.findings.iter().cloned().chain(self.not_synced(source)).chain(self.changed(source));
            findings.extend(own.map(|finding| TimelineFinding::of_file(&source.file.path, finding)));
        }
        findings.extend(
            self.skipped_files()
                .iter()
                .map(|refusal| TimelineFinding::of_file(&refusal.file.path, refusal.finding.clone())),
        );

        let mut of_whole = self.exclusions();
        if let Some(profile) = &self.request.profile {
            of_whole.extend(profile.missing_streams(&self.timeline.streams().iter().map(Stream::id)));
            of_whole.extend(profile.unused_sources(self.sources()));
        }
        let file: Arc<Path> = self.request.inputs.first().map_or(Path::new(&self.name), PathBuf::as_path).into();
        findings.extend(of_whole.into_iter().map(|finding| TimelineFinding::new(finding, None, &file)));
        TimelineFinding::sort(&mut findings);
        findings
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
        for pattern in &self.request.choices.excluded {
            if !self.left_out.iter().any(|file| file.fits(&hyperframes_formats::file_pattern(pattern))) {
                notes.push(format!("No file is {pattern}, so nothing is left out for it"));
            }
        }
        notes.into_iter().map(|note| Finding::new(FindingKind::Skipped, note)).collect()
    }
}
