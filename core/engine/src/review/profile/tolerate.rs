//! Gives a new profile the tolerances that its recording needs. Each belongs to the stream or the file that needs it,
//! and has a margin, so that the rig's next run passes.

use hyperframes_model::{Delta, FindingKind, Severity};

use super::judge::{longest_gaps, tally};
use super::learn::{file_pattern, pattern};
use crate::recording::Recording;
use crate::recording::rig::fits;
use crate::schema::profile::{Amount, Known, Profile, Required};
use crate::schema::report::{Report, StreamReport};
use crate::schema::stored::Length;

/// Three times as much and a little more, but never over halfway to the whole stream.
fn percent_with_margin(share: f64) -> Amount {
    let percent = 100.0 * share;
    // Several channels may be stuck at once, and so add up to more than the stream.
    let halfway = percent.midpoint(100.0).max(1.1 * percent);
    Amount(((3.0 * percent + 0.5).min(halfway) * 10.0).ceil() / 10.0)
}

/// Twice as long and three periods more, in whole milliseconds.
fn gap_with_margin(gap: Delta, stream: &StreamReport) -> Delta {
    let limit = gap * 2 + stream.rate_hz.map_or(gap, |rate| Delta::from_seconds_f64(3.0 / rate));
    Delta::millis((limit.as_nanos() + 999_999) / 1_000_000)
}

impl Profile {
    /// The entry that fits this stream and no other. One that is added for it requires nothing.
    fn entry_for(&mut self, stream: &StreamReport, recording: &Recording, report: &Report) -> &mut Required {
        let is_own =
            |id: &str| fits(id, &stream.id) && report.streams.iter().filter(|other| fits(id, &other.id)).count() == 1;
        let index = self.streams.iter().position(|required| is_own(&required.id)).unwrap_or_else(|| {
            let id = Some(pattern(&stream.id, recording)).filter(|id| is_own(id)).unwrap_or_else(|| stream.id.clone());
            self.streams.push(Required { id, count: Some(0), ..Required::default() });
            self.streams.len() - 1
        });
        &mut self.streams[index]
    }

    /// Gives a sentence for each tolerance.
    pub(super) fn tolerate(&mut self, recording: &Recording, report: &Report) -> Vec<String> {
        let longest = longest_gaps(report);
        let mut remarks = Vec::new();
        for (stream, &gap) in
            report.streams.iter().filter_map(|stream| Some((stream, longest.get(stream.id.as_str())?)))
        {
            let gap = gap_with_margin(gap, stream);
            let lost = percent_with_margin(stream.share_lost());
            let entry = self.entry_for(stream, recording, report);
            entry.longest_gap = Some(Length(gap));
            entry.lost_percent = Some(lost);
            remarks
                .push(format!("{} has gaps, so the profile allows it gaps of {gap}, and {}% lost", stream.id, lost.0));
        }
        let warnings = report
            .faults()
            .filter(|each| each.severity == Severity::Warning && each.kind != FindingKind::SourceChanged);
        for ((kind, id), found) in tally(warnings.clone()) {
            let Some(stream) = report.streams.iter().find(|stream| Some(stream.id.as_str()) == id) else { continue };
            let entry = self.entry_for(stream, recording, report);
            let allowance = if let Some(frames) = found.frames {
                let limit = percent_with_margin(stream.share_of(frames));
                entry.allow_percent.insert(kind, limit);
                format!("allows that in {}% of it", limit.0)
            } else {
                entry.ignore.push(kind);
                "ignores that in it".to_owned()
            };
            remarks.push(format!("{} has the warning {}, so the profile {allowance}", stream.id, kind.name()));
        }
        for finding in warnings.filter(|each| each.stream.is_none()) {
            let Some(source) =
                recording.sources().iter().find(|source| source.file.path.to_string_lossy() == finding.file)
            else {
                continue;
            };
            let file = file_pattern(&source.file, recording);
            remarks.push(format!("{file} has the warning {}, so the profile ignores that in it", finding.kind.name()));
            match self.sources.iter_mut().find(|known| known.file == file) {
                Some(known) => known.ignore.push(finding.kind),
                None => self.sources.push(Known { file, ignore: vec![finding.kind], ..Known::default() }),
            }
        }
        for refusal in recording.skipped_files().iter().filter(|each| each.finding.kind == FindingKind::Unread) {
            for file in refusal.file.listed_apart().map(|file| file_pattern(&file, recording)) {
                if !self.exclude.contains(&file) {
                    remarks.push(format!("{file} is not read, so the profile leaves it out"));
                    self.exclude.push(file);
                }
            }
        }
        remarks
    }
}
