//! Files about many recordings: CSV, JUnit XML and HTML. Each takes one report at a time, and appears when all are in.
#![expect(clippy::doc_markdown, reason = "JUnit is a name")]

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use hyperframes_formats::text::guarded;
use hyperframes_model::{Delta, Severity};
use hyperframes_store::atomic;
use maud::html;

use super::{Checked, Report, Verdict, html};
use crate::schema::queue::Ruling;
use crate::schema::stored::{StoredError, seconds};

const CSV_HEADER: &str = "recording,verdict,duration_s,share_lost,errors,warnings,worst,deep\n";
/// Every summary begins so, whatever columns a later release has added.
const CSV_START: &str = "recording,verdict,duration_s,share_lost,";
/// How many reasons a failed test case spells out.
const MAX_REASONS: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub recordings: usize,
    pub failed: usize,
    pub length: Delta,
    /// For each stream, how many recordings fail by it.
    failures: BTreeMap<String, usize>,
}

impl Totals {
    pub fn add(&mut self, report: &Report) {
        self.recordings += 1;
        self.failed += usize::from(report.verdict == Verdict::Fail);
        self.length += report.duration_ns.since_zero();
        for stream in report.failing_streams() {
            *self.failures.entry(stream.to_owned()).or_default() += 1;
        }
    }

    /// The streams that recordings fail by, the most frequent first.
    pub fn failing_streams(&self) -> Vec<(&str, usize)> {
        let mut streams: Vec<_> = self.failures.iter().map(|(stream, &count)| (stream.as_str(), count)).collect();
        streams.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        streams
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Junit,
    /// A page about one recording.
    Page,
    /// A page about many, which lists fewer findings of each.
    QueuePage,
}

impl Format {
    /// How many findings of a recording it shows.
    pub fn thumbnails(self) -> usize {
        match self {
            Self::Csv | Self::Junit => 0,
            Self::Page => 200,
            Self::QueuePage => 10,
        }
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Csv => &["csv"],
            Self::Junit => &["xml"],
            Self::Page | Self::QueuePage => &["html", "htm"],
        }
    }
}

pub struct Writer {
    format: Format,
    path: PathBuf,
    totals: Totals,
    /// A row for each recording; and on a page, a section for each.
    spools: [File; 2],
}

/// XML cannot hold most control characters, even escaped.
fn plain(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

impl Writer {
    /// It fails now, and not after the work, if the file cannot be written.
    pub fn new(format: Format, path: &Path) -> Result<Self, StoredError> {
        if !format
            .extensions()
            .iter()
            .any(|wanted| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted)))
        {
            return Err(StoredError::new(path, format!("the name must end in .{}", format.extensions()[0])));
        }
        let mut start = [0; CSV_START.len()];
        let is_other = |mut file: File| file.read_exact(&mut start).is_err() || start != CSV_START.as_bytes();
        if format == Format::Csv
            && path.metadata().is_ok_and(|metadata| metadata.len() > 0)
            && File::open(path).is_ok_and(is_other)
        {
            return Err(StoredError::new(path, "it is there already and is no summary, so it is left alone"));
        }
        let failed = |error| StoredError::io(path, &error);
        // The draft only shows that the folder can be written to, and is removed at once.
        atomic::draft_beside(path).map_err(failed)?;
        let spools = [tempfile::tempfile().map_err(failed)?, tempfile::tempfile().map_err(failed)?];
        Ok(Self { format, path: path.to_owned(), totals: Totals::default(), spools })
    }

    /// `ruling` is a reviewer's, which only a page shows.
    pub fn add(&mut self, checked: &Checked, ruling: Option<&Ruling>) -> io::Result<()> {
        let report = &checked.report;
        let [rows, sections] = &mut self.spools;
        self.totals.add(report);
        match self.format {
            Format::Csv => {
                let [errors, warnings] =
                    [Severity::Error, Severity::Warning].map(|severity| report.count(severity).to_string());
                let length = seconds(report.duration_ns.since_zero());
                let lost = report.share_lost.to_string();
                let mut writer = csv::Writer::from_writer(rows);
                writer.write_record([
                    guarded(&report.recording),
                    report.verdict.name().to_owned(),
                    length,
                    lost,
                    errors,
                    warnings,
                    guarded(&report.worst()),
                    report.deep.to_string(),
                ])?;
                writer.flush()
            }
            Format::Junit => {
                let reasons: Vec<_> = report.reasons().iter().take(MAX_REASONS).map(|reason| plain(reason)).collect();
                let case = html! {
                    testcase classname="hyperframes" name=(plain(&report.recording)) {
                        @if report.verdict == Verdict::Fail { failure message=(plain(&report.worst())) { (reasons.join("\n")) } }
                        system-out { "checked: " (report.scope()) }
                    }
                };
                writeln!(rows, "{}", case.0)
            }
            Format::Page | Format::QueuePage => {
                let number = self.totals.recordings;
                if self.format == Format::QueuePage {
                    writeln!(rows, "{}", html::row(number, report, ruling).0)?;
                }
                writeln!(sections, "{}", html::section(number, checked, ruling, self.format).0)
            }
        }
    }

    /// A page has `title`, and ends with the profile by which it was judged.
    pub fn finish(mut self, title: &str, profile: Option<&str>) -> Result<(), StoredError> {
        let Totals { recordings, failed, .. } = self.totals;
        let parts = match self.format {
            Format::Csv => [CSV_HEADER.to_owned(), String::new(), String::new()],
            Format::Junit => {
                let counts = format!("name=\"hyperframes\" tests=\"{recordings}\" failures=\"{failed}\" errors=\"0\"");
                [
                    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite {counts}>\n"),
                    "</testsuite>\n</testsuites>\n".to_owned(),
                    String::new(),
                ]
            }
            Format::Page | Format::QueuePage => {
                html::frame(title, Some(&self.totals).filter(|_| self.format == Format::QueuePage), profile)
            }
        };
        let write = |out: &mut dyn Write| {
            for (part, spool) in parts.iter().zip(&mut self.spools) {
                out.write_all(part.as_bytes())?;
                spool.rewind()?;
                io::copy(spool, out)?;
            }
            out.write_all(parts[2].as_bytes())
        };
        atomic::write_whole(&self.path, write).map_err(|error| StoredError::io(&self.path, &error))
    }
}
