//! What is printed and written about many recordings. Also `summary`, which does that for reports that exist.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::Args;
use hyperframes_engine::output::report::{Checked, Format, Totals, Writer};
use hyperframes_engine::schema::report::Report;

use super::{JSON_VERSION, write_json};
use crate::wording;

#[derive(Args)]
pub struct OutputFlags {
    /// Print JSON in place of tables: a line for each recording
    #[arg(long)]
    pub json: bool,
    /// Write a row for each recording
    #[arg(long, value_name = "FILE.csv")]
    csv: Option<PathBuf>,
    /// Write a test case for each recording, for CI
    #[arg(long, value_name = "FILE.xml")]
    junit: Option<PathBuf>,
    /// Write a page that holds all it shows
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

fn page(are_many: bool) -> Format {
    if are_many { Format::QueuePage } else { Format::Page }
}

impl OutputFlags {
    pub fn thumbnails(&self, are_many: bool) -> usize {
        self.report.as_ref().map_or(0, |_| page(are_many).thumbnails())
    }
}

pub struct Summary {
    is_json: bool,
    name_width: usize,
    totals: Totals,
    writers: Vec<Writer>,
}

impl Summary {
    pub fn new(flags: &OutputFlags, are_many: bool, name_width: usize) -> anyhow::Result<Self> {
        let wanted = [(Format::Csv, &flags.csv), (Format::Junit, &flags.junit), (page(are_many), &flags.report)];
        let writers = wanted
            .into_iter()
            .filter_map(|(format, path)| Some(Writer::new(format, path.as_ref()?)))
            .collect::<Result<_, _>>()?;
        Ok(Self { is_json: flags.json, name_width: name_width.clamp(9, 60), totals: Totals::default(), writers })
    }

    pub fn add(&mut self, checked: &Checked) -> io::Result<()> {
        self.totals.add(&checked.report);
        self.writers.iter_mut().try_for_each(|writer| writer.add(checked, None))
    }

    fn print_now(out: &mut impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        super::ignore_broken_pipe(write(out).and_then(|()| out.flush()))
    }

    /// Prints the line of one recording. Call it before [`Self::add`], or the header is never printed.
    pub fn print(&self, out: &mut impl Write, Checked { report, .. }: &Checked) -> io::Result<()> {
        let line = |[verdict, checked, length, lost, name, worst]: [&str; 6]| {
            super::terminal::printable(
                format!(
                    "{verdict:7}  {checked:7}  {length:>9}  {lost:>7}  {name:width$}  {worst}",
                    width = self.name_width
                )
                .trim_end(),
            )
        };
        Self::print_now(out, |mut out| {
            if self.is_json {
                return write_json(&mut out, report);
            }
            if self.totals.recordings == 0 {
                writeln!(out, "{}", line(["verdict", "checked", "length", "lost", "recording", ""]))?;
            }
            let length = report.duration_ns.since_zero().to_string();
            let lost = wording::share(report.share_lost);
            let checked = if report.deep { "signals" } else { "timing" };
            writeln!(
                out,
                "{}",
                line([report.verdict.name(), checked, &length, &lost, &report.recording, &report.worst()])
            )
        })
    }

    pub fn print_totals(&self, out: &mut impl Write) -> io::Result<()> {
        let Totals { recordings, failed, length, .. } = self.totals;
        let most = self
            .totals
            .failing_streams()
            .first()
            .map_or(String::new(), |(stream, count)| format!("; {stream} fails most, in {count}"));
        let text = format!(
            "{}, {length}: {} pass, {failed} fail{most}",
            wording::plural(recordings, "recording"),
            recordings - failed
        );
        Self::print_now(out, |out| {
            if self.is_json { Ok(()) } else { writeln!(out, "\n{}", super::terminal::printable(&text)) }
        })
    }

    pub fn finish(self, title: &str, profile: Option<&str>) -> anyhow::Result<ExitCode> {
        self.writers.into_iter().try_for_each(|writer| writer.finish(title, profile))?;
        Ok(ExitCode::from(u8::from(self.totals.failed > 0)))
    }
}

#[derive(Args)]
pub struct Flags {
    /// Files of what `check --json` printed
    #[arg(value_name = "REPORTS.jsonl", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    outputs: OutputFlags,
}

fn each_report(files: &[PathBuf], mut take: impl FnMut(Report) -> io::Result<()>) -> anyhow::Result<()> {
    for path in files {
        ensure!(path.is_file(), "{}: there is no such file", path.display());
        for (number, line) in
            (1..).zip(BufReader::new(File::open(path).with_context(|| path.display().to_string())?).lines())
        {
            let place = || format!("{}: line {number}", path.display());
            let line = line.with_context(place)?;
            let text = line.trim_start_matches('\u{feff}').trim();
            if !text.is_empty() {
                let report: Report =
                    serde_json::from_str(text).with_context(|| format!("{} is no report of check", place()))?;
                ensure!(
                    report.version <= JSON_VERSION,
                    "{}: version {} needs a newer Hyperframes",
                    place(),
                    report.version
                );
                take(report)?;
            }
        }
    }
    Ok(())
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let mut name_width = None;
    each_report(&flags.files, |report| {
        name_width = name_width.max(Some(report.recording.len()));
        Ok(())
    })?;
    let mut summary = Summary::new(
        &flags.outputs,
        true,
        name_width.with_context(|| format!("{}: it holds no report", flags.files[0].display()))?,
    )?;
    each_report(&flags.files, |report| {
        let checked = report.into();
        summary.print(out, &checked).and_then(|()| summary.add(&checked))
    })?;
    summary.print_totals(out)?;
    summary.finish("Recordings", None)
}
