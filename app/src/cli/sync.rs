//! `sync`: the offset and drift of each source against a reference.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::Args;
use hyperframes_engine::analysis::sync::{self, Choice, Found, Proposal, StreamMatch};
use hyperframes_engine::recording::{Recording, StreamRef};
use hyperframes_engine::review::Snapshot;
use hyperframes_engine::review::project::SaveError;
use hyperframes_engine::schema::project;
use hyperframes_model::Delta;
use serde_json::{Value, json};

use super::input::Inputs;
use super::{JSON_VERSION, progress, table, write_json};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    /// The source that the others are measured against, or in a lone file the stream [default: the first]
    #[arg(long, value_name = "FILE")]
    reference: Option<String>,
    /// Match its source by this stream alone, or by this channel of it; may be repeated
    #[arg(long, value_name = "STREAM[=CHANNEL]")]
    by: Vec<String>,
    /// Also measure each file's own sound against its picture, which decodes all of it
    #[arg(long)]
    lip_sync: bool,
    /// Save the recording, with the offsets that were found, as a project
    #[arg(long, value_name = "PROJECT.ron")]
    save: Option<PathBuf>,
    /// Let --save replace a file other than the project that was read
    #[arg(long, requires = "save")]
    overwrite: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

fn choice(recording: &Recording, text: &str) -> anyhow::Result<Choice> {
    let (name, channel) = text.split_once('=').map_or((text, None), |(name, channel)| (name, Some(channel)));
    let each = recording.stream_named(name, None)?;
    let names: Vec<&str> =
        each.content.table().iter().flat_map(|table| &table.channels).map(|channel| channel.name.as_str()).collect();
    let find = |channel: &str| {
        let found = names
            .iter()
            .position(|own| *own == channel)
            .or_else(|| names.iter().position(|own| own.eq_ignore_ascii_case(channel)));
        found.with_context(|| {
            format!(
                "{} has no channel \"{channel}\"; it has {}",
                each.stream.id(),
                if names.is_empty() { "none".to_owned() } else { names.join(", ") }
            )
        })
    };
    Ok(Choice { stream: each.index, channel: channel.map(find).transpose()? })
}

/// The first input if that is a source, and else the source of the first stream.
fn reference(recording: &Recording, name: Option<&str>) -> anyhow::Result<usize> {
    let first = recording.request().inputs.first().and_then(|input| dunce::canonicalize(input).ok());
    let is_first = |each: &StreamRef<'_>| dunce::canonicalize(&each.source.file.path).ok() == first;
    let by_default = || Ok(recording.streams().find(is_first).unwrap_or(recording.stream(0)));
    let each = name.map_or_else(by_default, |name| recording.stream_named(name, None))?;
    sync::source_index(recording, &each.source.file.identity).context("the reference is no source")
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    if let Some(path) = flags.save.as_ref().filter(|path| !project::has_extension(path)) {
        bail!("{}: a project's name must end in .{}", path.display(), project::EXTENSION);
    }
    let Snapshot { recording, mut project, .. } = flags.inputs.open()?;
    let recording = &*recording;
    let reference = reference(recording, flags.reference.as_deref())?;
    let choices: Vec<_> = flags.by.iter().map(|text| choice(recording, text)).collect::<Result<_, _>>()?;
    let proposal = progress::showing("Syncing", |job| sync::run(recording, reference, &choices, flags.lip_sync, job))?;
    let first =
        flags.reference.as_deref().map_or(Ok(recording.stream(0)), |name| recording.stream_named(name, None))?;
    let streams = if recording.sources().len() == 1 && sync::has_streams_to_match(recording, first) {
        progress::showing("Syncing", |job| sync::within_source(recording, first.index, job))?
    } else {
        Vec::new()
    };
    let written = if flags.json {
        write_json(out, &report(recording, &proposal, first.stream.id(), &streams))
    } else {
        write_table(out, &proposal).and_then(|()| write_streams(out, recording, first.stream.id(), &streams))
    };
    // The project is saved even if standard output has been closed.
    let printed = written.and_then(|()| out.flush());
    if let Some(path) = &flags.save {
        let synced =
            recording.with_places(proposal.places(recording)).with_streams(sync::shifts_for(recording, &streams));
        project.review.follow_pauses(recording.places(), synced.places());
        match project.save(&synced, path, flags.overwrite) {
            Ok(_) => {}
            Err(error @ (SaveError::Exists(_) | SaveError::ChangedElsewhere(_))) => {
                bail!("{error}; --overwrite replaces it")
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(printed?)
}

/// The `streams` of a lone source have been matched with its stream `first`.
fn report(recording: &Recording, proposal: &Proposal, first: &str, streams: &[StreamMatch]) -> Value {
    let sources: Vec<_> = (0..proposal.sources.len()).map(|index| source_report(recording, proposal, index)).collect();
    let streams: Vec<_> = streams.iter().map(|found| stream_report(recording, first, found)).collect();
    json!({
        "version": JSON_VERSION,
        "reference": recording.sources()[proposal.reference].file.path.to_string_lossy(),
        "sources": sources,
        "streams": streams,
        "disagreements": proposal.disagreements,
    })
}

/// In parts per million, to three decimals.
fn ppm(drift: f64) -> f64 {
    (drift * 1e9).round() / 1e3
}

fn source_report(recording: &Recording, proposal: &Proposal, index: usize) -> Value {
    let found = &proposal.sources[index];
    let nanos = |seconds| Delta::from_seconds_f64(seconds).as_nanos();
    let file = |index: usize| recording.sources()[index].file.path.to_string_lossy();
    let alignment = found.alignment.as_ref().filter(|alignment| alignment.root == proposal.reference);
    let is_reference = index == proposal.reference;
    let av_offset = found.av_offset.as_ref().map(|av_offset| {
        let points: Vec<_> = av_offset.probes.iter().map(|probe| json!({"at_ns": nanos(probe.at), "sound_early_ns": nanos(probe.offset)})).collect();
        json!({"sound_early_ns": nanos(av_offset.early_s()), "within_limits": av_offset.faults().next().is_none(), "points": points})
    });
    let piece = |piece: &sync::Piece| {
        let drift_ppm = piece.line.drift.map(ppm);
        json!({"from_ns": nanos(piece.from), "offset_ns": nanos(piece.line.offset), "drift_ppm": drift_ppm})
    };
    let pieces: Vec<_> = alignment.iter().flat_map(|alignment| &alignment.pieces).map(piece).collect();
    json!({
        "file": file(index),
        "pieces": pieces,
        "offset_ns": alignment.map(|alignment| nanos(alignment.line.offset)).or(is_reference.then_some(0)),
        "drift_ppm": alignment.and_then(|alignment| alignment.line.drift).map(ppm).or(is_reference.then_some(0.0)),
        "precision_ns": alignment.map(|alignment| nanos(alignment.precision)),
        "confidence": alignment.map_or(f64::from(u8::from(is_reference)), |alignment| (alignment.confidence * 1e3).floor() / 1e3),
        "method": alignment.map(|alignment| alignment.pair_match.method.name()).or(is_reference.then_some("reference")),
        "matched_with": found.alignment.as_ref().map(|alignment| file(alignment.partner)),
        "signals": found.alignment.as_ref().map(|alignment| &alignment.pair_match.signals),
        "reason": found.reason,
        "notes": found.notes,
        "lip_sync": av_offset,
    })
}

fn stream_report(recording: &Recording, reference: &str, found: &StreamMatch) -> Value {
    let matched = found.outcome.as_ref().ok();
    json!({
        "id": recording.stream(found.stream).stream.id(),
        "matched_with": reference,
        "offset_ns": found.later,
        "precision_ns": matched.map(|matched| Delta::from_seconds_f64(matched.precision)),
        "confidence": matched.map_or(0.0, |matched| (matched.confidence() * 1e3).floor() / 1e3),
        "method": matched.map(|matched| matched.method.name()),
        "reason": found.outcome.as_ref().err().map(ToString::to_string),
    })
}

fn write_streams(
    out: &mut impl Write,
    recording: &Recording,
    reference: &str,
    streams: &[StreamMatch],
) -> std::io::Result<()> {
    if streams.is_empty() {
        return Ok(());
    }
    let row = |found: &StreamMatch| {
        let id = recording.stream(found.stream).stream.id().to_owned();
        match (&found.outcome, found.later) {
            (Ok(matched), later) => [
                id,
                wording::offset(later.unwrap_or_default().as_seconds_f64()),
                Delta::from_seconds_f64(matched.precision).to_string(),
                format!("by {}, against {reference}", matched.method.name()),
            ],
            (Err(reason), _) => [id, String::new(), String::new(), format!("no match with {reference}: {reason}")],
        }
    };
    writeln!(out)?;
    table::write(out, ["stream", ">offset", ">within", ""], streams.iter().map(row))
}

fn write_table(out: &mut impl Write, proposal: &Proposal) -> std::io::Result<()> {
    let row = |found: &Found| match (&found.reason, &found.alignment) {
        (None, Some(alignment)) => [
            found.name.clone(),
            wording::offset(alignment.line.offset),
            Delta::from_seconds_f64(alignment.precision).to_string(),
            wording::drift(alignment.line.drift),
            format!("{:.2}", alignment.confidence),
            wording::signals(alignment),
        ],
        (reason, _) => [&found.name, "", "", "", "", reason.as_deref().unwrap_or("the reference")].map(str::to_owned),
    };
    table::write(out, ["file", ">offset", ">within", ">drift", ">confidence", ""], proposal.sources.iter().map(row))?;
    let remarks = proposal
        .sources
        .iter()
        .flat_map(|found| wording::remarks(found).into_iter().map(|remark| format!("{}: {remark}", found.name)));
    for remark in remarks.chain(proposal.disagreements.iter().cloned()) {
        super::write_line(out, &remark)?;
    }
    Ok(())
}
