//! `scenes`: every boundary, whatever the limits on a scene's length.

use std::io::Write;

use clap::Args;
use hyperframes_engine::analysis::signals::{Boundary, BoundaryKind};
use hyperframes_engine::review::Snapshot;
use hyperframes_engine::schema::settings::Sensitivity;
use hyperframes_model::{FindingKind, Time};
use serde::Serialize;

use super::input::Inputs;
use super::{JSON_VERSION, table, warn, write_json};

fn share(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1")
}

#[derive(Args)]
pub struct Flags {
    /// Print JSON in place of a table
    #[arg(long)]
    json: bool,
    /// How readily a change of picture counts as a new shot, from 0 to 1 [default: 0.5]
    #[arg(long, value_name = "S", value_parser = share)]
    sensitivity: Option<f32>,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    boundaries: Vec<BoundaryReport<'a>>,
}

#[derive(Serialize)]
struct BoundaryReport<'a> {
    kind: BoundaryKind,
    stream: &'a str,
    at_ns: Time,
    frame: Option<usize>,
    score: f32,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let mut snapshot = flags.inputs.open()?;
    super::progress::showing("Analysing", |job| snapshot.analyse(job));
    let Snapshot { recording, project, signals } = &snapshot;
    let sensitivity = flags.sensitivity.map_or(project.settings.sensitivity, Sensitivity);
    let analyses = signals.as_ref().map_or(&[][..], |signals| &signals.analyses);
    for each in snapshot.findings().iter().filter(|each| each.finding.kind == FindingKind::DecodeError) {
        warn(&format!("{}: {}", each.file.display(), each.finding.message));
    }
    let report = |(stream, Boundary { kind, at, frame, score })| BoundaryReport {
        kind,
        stream: recording.stream(stream).stream.id(),
        at_ns: at,
        frame,
        score: (score * 100.0_f32).round() / 100.0,
    };
    let boundaries: Vec<_> =
        project.review.landmarks(recording, analyses, sensitivity).boundaries.into_iter().map(report).collect();
    if flags.json {
        return Ok(write_json(out, &Report { version: JSON_VERSION, boundaries })?);
    }
    if boundaries.is_empty() {
        return Ok(writeln!(out, "No boundaries")?);
    }
    let rows = boundaries.iter().map(|each| {
        let frame = each.frame.map(|frame| frame.to_string()).unwrap_or_default();
        [
            each.at_ns.to_string(),
            each.kind.name().to_owned(),
            each.stream.to_owned(),
            frame,
            format!("{:.2}", each.score),
        ]
    });
    Ok(table::write(out, [">at", "kind", "stream", ">frame", ">score"], rows)?)
}
