//! `check`: the streams, the findings and the verdict, of one recording or of each of many.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::ensure;
use clap::Args;
use hyperframes_engine::document::check::{self, Checker, Options};
use hyperframes_engine::output::report::Checked;
use hyperframes_engine::recording::{Recording, TimelineFinding};
use hyperframes_engine::review::{Review, Snapshot, queue};
use hyperframes_engine::schema::profile::Profile;
use hyperframes_engine::schema::project;
use hyperframes_engine::schema::report::Report;
use hyperframes_model::{Delta, Severity};

use super::input::{self, Inputs};
use super::summary::{OutputFlags, Summary};
use super::{progress, table, warn, write_json};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    /// Also decode, to find frozen, black and damaged pictures, dropouts, clipping and stuck channels
    #[arg(long)]
    deep: bool,
    /// Take every input as a recording of its own
    #[arg(long)]
    each: bool,
    /// Fail a recording whose check takes longer than this
    #[arg(long, value_name = "D", requires = "each")]
    timeout: Option<Delta>,
    /// Judge by this profile
    #[arg(long, value_name = "FILE.ron")]
    profile: Option<PathBuf>,
    /// Write a profile, taking this recording for a good one
    #[arg(long, value_name = "FILE.ron", conflicts_with = "each")]
    save_profile: Option<PathBuf>,
    /// Let --save-profile replace a file
    #[arg(long, requires = "save_profile")]
    overwrite: bool,
    #[command(flatten)]
    outputs: OutputFlags,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(flags: &Flags, verbosity: u8, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let profile = flags.profile.as_deref().map(Profile::read).transpose()?.map(Arc::new);
    let options = Options {
        choices: flags.inputs.choices(),
        profile,
        // A new profile checks signals, so it must learn what is usual in them.
        deep: (flags.deep || flags.save_profile.is_some()).then_some(true),
        thumbnails: flags.outputs.thumbnails(flags.each),
    };
    let paths = &flags.inputs.listed(flags.each);
    let name_width = paths.iter().map(|path| path.as_os_str().len()).max().unwrap_or(0);
    let mut summary = Summary::new(&flags.outputs, flags.each, name_width)?;
    let title = if flags.each {
        let passed_over =
            flags.inputs.paths.iter().find(|path| path.ends_with(queue::PROFILE) && !paths.contains(path));
        if let Some(path) = passed_over.filter(|_| flags.profile.is_none()) {
            warn(&format!("{} is no recording; give it as --profile to judge by it", path.display()));
        }
        let worker = super::worker_command(flags.inputs.import.arguments(), verbosity)?;
        progress::showing("Checking", |job| {
            let checker = || {
                let mut checker = Checker::new(&options, Some(&worker), flags.timeout);
                move |index: usize| checker.check(&paths[index..=index], job)
            };
            check::in_order(paths.len(), job, checker, |_, checked| {
                progress::aside(|| summary.print(out, &checked)).and_then(|()| summary.add(&checked))
            })
        })?;
        summary.print_totals(out)?;
        "Recordings".to_owned()
    } else {
        let checked = check_one(flags, &options, out)?;
        summary.add(&checked)?;
        checked.report.recording
    };
    summary.finish(&title, options.profile.map(|profile| profile.to_text()).as_deref())
}

fn check_one(flags: &Flags, options: &Options, out: &mut impl Write) -> anyhow::Result<Checked> {
    if let Some(path) = &flags.save_profile {
        ensure!(project::has_extension(path), "{}: a profile's name must end in .ron", path.display());
        super::ensure_may_write(path, flags.overwrite)?;
    }
    let mut snapshot = input::open_quietly(options.request(&flags.inputs.paths))?;
    let name = flags.inputs.paths[0].to_string_lossy().into_owned();
    let checked = progress::showing("Checking", |job| options.check_open(name, &mut snapshot, job));
    let Snapshot { recording, project, .. } = &snapshot;
    if let Some(path) = &flags.save_profile {
        let (profile, remarks) = Profile::learn(recording, &checked.report, &project.settings);
        Profile::write(path, &profile.to_text(), flags.overwrite)?;
        for remark in &remarks {
            warn(remark);
        }
    }
    let written = if flags.outputs.json {
        write_json(out, &checked.report)
    } else {
        write_tables(out, recording, &project.review, snapshot.findings(), &checked.report)
    };
    super::ignore_broken_pipe(written.and_then(|()| out.flush()))?;
    Ok(checked)
}

pub fn write_tables(
    out: &mut impl Write,
    recording: &Recording,
    review: &Review,
    findings: &[TimelineFinding],
    report: &Report,
) -> io::Result<()> {
    let streams = recording.streams().map(|each| {
        let (stream, timing) = (each.stream, each.stream.timing());
        let [start, end] = [stream.span().start, stream.span().end].map(|time| time.to_string());
        [
            stream.id().to_owned(),
            stream.kind().name().to_owned(),
            each.role().name().to_owned(),
            timing.len().to_string(),
            timing.missing().to_string(),
            start,
            end,
            wording::summary(each),
        ]
    });
    table::write(out, ["stream", "kind", "role", ">frames", ">missing", ">start", ">end", ""], streams)?;
    writeln!(out)?;

    if !findings.is_empty() {
        let rows = report.incidents.iter().map(|incident| {
            let at = incident.start_ns.map(|start| start.to_string()).unwrap_or_default();
            let message = match incident.findings[..] {
                [only] => wording::finding(&findings[only].finding, review.acceptance(recording, &findings[only])),
                _ => incident.message.clone(),
            };
            let streams = match &incident.streams[..] {
                few @ ([] | [_] | [_, _]) => few.join(", "),
                [first, rest @ ..] => format!("{first} and {} more", rest.len()),
            };
            [incident.severity.name().to_owned(), incident.kind.name().to_owned(), at, streams, message]
        });
        table::write(out, ["severity", "kind", ">at", "stream", ""], rows)?;
        writeln!(out)?;
    }
    for rule in &report.broken_rules {
        super::write_line(out, &rule.message)?;
    }
    let hint = if report.deep { "" } else { "; --deep checks signals too" };
    let verdict = format!("; verdict: {} ({}{hint})", report.verdict.name(), report.scope());
    let errors = wording::plural(report.count(Severity::Error), "error");
    let warnings = wording::plural(report.count(Severity::Warning), "warning");
    writeln!(
        out,
        "{}: {}, {errors}, {warnings}{verdict}",
        super::terminal::printable(recording.name()),
        recording.timeline().end().since_zero()
    )
}
