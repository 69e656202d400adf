//! `check`: the streams and the findings.

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Args;
use hyperframes_engine::read::Content;
use hyperframes_engine::review::Review;
use hyperframes_engine::{Located, Recording, StreamRef, analyze};
use hyperframes_model::place::Basis;
use hyperframes_model::{FindingKind, Severity, StreamKind, Time};
use serde::Serialize;

use super::input::{self, Inputs};
use super::{JSON_VERSION, table, write_json};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    /// Also decode, to find frozen, black and damaged pictures, dropouts, clipping and stuck channels
    #[arg(long)]
    deep: bool,
    /// Print JSON in place of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    duration_ns: Time,
    sources: Vec<SourceReport<'a>>,
    streams: Vec<StreamReport<'a>>,
    findings: Vec<FindingReport<'a>>,
}

#[derive(Serialize)]
struct SourceReport<'a> {
    file: Cow<'a, str>,
    placed: Basis,
    start_ns: Time,
    drift_ppm: f64,
}

#[derive(Serialize)]
struct StreamReport<'a> {
    id: &'a str,
    file: Cow<'a, str>,
    kind: StreamKind,
    frames: usize,
    missing: usize,
    rate_hz: Option<f64>,
    start_ns: Time,
    end_ns: Time,
    source_start_ns: String,
    #[serde(flatten)]
    content: ContentReport<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ContentReport<'a> {
    Video { keyframes: usize, width: usize, height: usize, codec: &'a str },
    Audio { channel_count: usize, codec: &'a str },
    Table { channels: Vec<&'a str>, has_arrivals: bool },
}

#[derive(Serialize)]
struct FindingReport<'a> {
    kind: FindingKind,
    severity: Severity,
    stream: Option<&'a str>,
    file: Cow<'a, str>,
    start_ns: Option<Time>,
    end_ns: Option<Time>,
    count: Option<usize>,
    message: &'a str,
    accepted: bool,
    note: Option<&'a str>,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let (recording, project) = flags.inputs.open_quietly()?;
    let analyses = if flags.deep { input::analyse(&recording) } else { Vec::new() };
    let findings = analyze::findings(&recording, &analyses);
    let written = if flags.json {
        write_json(out, &report(&recording, &project.review, &findings))
    } else {
        write_tables(out, &recording, &project.review, &findings)
    };
    // The verdict stands even if the reader has stopped listening.
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::from(u8::from(findings.iter().any(|each| each.finding.kind.severity() > Severity::Info)))),
    }
}

fn report<'a>(recording: &'a Recording, review: &'a Review, findings: &'a [Located]) -> Report<'a> {
    let sources = recording.sources().iter().map(|source| (source, recording.place_of(source)));
    let finding = |each: &'a Located| FindingReport {
        kind: each.finding.kind,
        severity: each.finding.kind.severity(),
        stream: each.stream.map(|index| recording.stream(index).stream.id()),
        file: each.file.to_string_lossy(),
        start_ns: each.finding.span.map(|span| span.start),
        end_ns: each.finding.span.map(|span| span.end),
        count: each.finding.count,
        message: &each.finding.message,
        accepted: review.acceptance(recording, each).is_some(),
        note: review.acceptance(recording, each),
    };
    Report {
        version: JSON_VERSION,
        duration_ns: recording.timeline().end(),
        sources: sources
            .map(|(source, placement)| SourceReport {
                file: source.file.path.to_string_lossy(),
                placed: placement.basis,
                start_ns: placement.start,
                drift_ppm: placement.drift_ppm(),
            })
            .collect(),
        streams: recording.streams().map(stream_report).collect(),
        findings: findings.iter().map(finding).collect(),
    }
}

fn stream_report(StreamRef { stream, content, source, .. }: StreamRef<'_>) -> StreamReport<'_> {
    let timing = stream.timing();
    StreamReport {
        id: stream.id(),
        file: source.file.path.to_string_lossy(),
        kind: stream.kind(),
        frames: timing.len(),
        missing: timing.missing(),
        rate_hz: timing.rate_hz(),
        start_ns: stream.span().start,
        end_ns: stream.span().end,
        source_start_ns: timing.span().start.as_nanos().to_string(),
        content: match content {
            Content::Video(video) => ContentReport::Video {
                keyframes: timing.keyframes().len(),
                width: video.size.width,
                height: video.size.height,
                codec: video.codec,
            },
            Content::Audio(audio) => ContentReport::Audio { channel_count: audio.channels, codec: audio.codec },
            Content::Table(table) => ContentReport::Table {
                channels: table.channels.iter().map(|channel| channel.name.as_str()).collect(),
                has_arrivals: table.arrivals.is_some(),
            },
        },
    }
}

fn write_tables(out: &mut impl Write, recording: &Recording, review: &Review, findings: &[Located]) -> io::Result<()> {
    let streams = recording.streams().map(|each| {
        let (stream, timing) = (each.stream, each.stream.timing());
        let [start, end] = [stream.span().start, stream.span().end].map(|time| time.to_string());
        [
            stream.id().to_owned(),
            stream.kind().name().to_owned(),
            timing.len().to_string(),
            timing.missing().to_string(),
            start,
            end,
            wording::summary(each),
        ]
    });
    table::write(out, ["stream", "kind", ">frames", ">missing", ">start", ">end", ""], streams)?;
    writeln!(out)?;

    if !findings.is_empty() {
        let rows = findings.iter().map(|each @ Located { finding, stream, .. }| {
            let at = finding.span.map(|span| span.start.to_string()).unwrap_or_default();
            let stream = stream.map(|index| recording.stream(index).stream.id()).unwrap_or_default();
            [
                finding.kind.severity().name().to_owned(),
                finding.kind.name().to_owned(),
                at,
                stream.to_owned(),
                wording::finding(finding, review.acceptance(recording, each)),
            ]
        });
        table::write(out, ["severity", "kind", ">at", "stream", ""], rows)?;
        writeln!(out)?;
    }
    let count = |severity| findings.iter().filter(|each| each.finding.kind.severity() == severity).count();
    let (errors, warnings) =
        (wording::plural(count(Severity::Error), "error"), wording::plural(count(Severity::Warning), "warning"));
    writeln!(
        out,
        "{}: {}, {errors}, {warnings}",
        table::printable(recording.name()),
        recording.timeline().end().since_zero()
    )
}
