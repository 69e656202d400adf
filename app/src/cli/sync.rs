//! `sync`: the offset and drift of each source against a reference.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, bail};
use clap::Args;
use hyperframes_engine::analysis::sync::{self, Choice, Found, Proposal};
use hyperframes_engine::recording::Recording;
use hyperframes_engine::review::Snapshot;
use hyperframes_engine::review::project::SaveError;
use hyperframes_engine::schema::project;
use hyperframes_model::Delta;
use serde_json::{Value, json};

use super::input::Inputs;
use super::{JSON_VERSION, progress, table};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    /// The source that the others are measured against [default: the first input]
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
    let first = recording.request().inputs.first().and_then(|input| input.canonicalize().ok());
    let is_first =
        |each: &hyperframes_engine::recording::StreamRef<'_>| each.source.file.path.canonicalize().ok() == first;
    let by_default = || Ok(recording.streams().find(is_first).unwrap_or(recording.stream(0)));
    let each = name.map_or_else(by_default, |name| recording.stream_named(name, None))?;
    sync::source_index(recording, &each.source.file.identity).context("the reference is no source")
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    if let Some(path) = flags.save.as_ref().filter(|path| !project::has_extension(path)) {
        bail!("{}: a project's name must end in .{}", path.display(), project::EXTENSION);
    }
    let Snapshot { recording, project, .. } = &flags.inputs.open()?;
    let reference = reference(recording, flags.reference.as_deref())?;
    let choices: Vec<_> = flags.by.iter().map(|text| choice(recording, text)).collect::<Result<_, _>>()?;
    let proposal = progress::showing("Syncing", |job| sync::run(recording, reference, &choices, flags.lip_sync, job))?;
    // The project is saved even if the reader has stopped listening.
    let told = if flags.json { let sources: Vec<_> =
            (0..proposal.sources.len()).map(|index| source_report(recording, &proposal, index)).collect();
        let file = recording.sources()[reference].file.path.to_string_lossy();
        writeln!(
            out,
            "{}",
            json!({"version": JSON_VERSION, "reference": file, "sources": sources, "disagreements": proposal.disagreements}) ) } else { write_table(out, &proposal) }.and_then(|()| out.flush());
    match flags
        .save
        .as_ref()
        .map(|path| project.save(&recording.with_places(proposal.places(recording)), path, flags.overwrite))
    {
        Some(Err(error @ (SaveError::Exists(_) | SaveError::ChangedElsewhere(_)))) => {
            bail!("{error}; --overwrite replaces it")
        }
        saved => {
            saved.transpose()?;
            Ok(told?)
        }
    }
}

fn source_report(recording: &Recording, proposal: &Proposal, index: usize) -> Value {
    let (found, nanos) = (&proposal.sources[index], |seconds| Delta::from_seconds_f64(seconds).as_nanos());
    let file = |index: usize| recording.sources()[index].file.path.to_string_lossy();
    let alignment = found.alignment.as_ref().filter(|alignment| alignment.root == proposal.reference);
    let is_reference = index == proposal.reference;
    let av_offset = found.av_offset.as_ref().map(|av_offset| {
        let points: Vec<_> = av_offset.probes.iter().map(|probe| json!({"at_ns": nanos(probe.at), "sound_early_ns": nanos(probe.offset)})).collect();
        json!({"sound_early_ns": nanos(av_offset.early_s()), "within_limits": av_offset.faults().next().is_none(), "points": points})
    });
    json!({
        "file": file(index),
        "offset_ns": alignment.map(|alignment| nanos(alignment.line.offset)).or(is_reference.then_some(0)),
        "drift_ppm": alignment.and_then(|alignment| alignment.line.drift).map(|drift| (drift * 1e9).round() / 1e3).or(is_reference.then_some(0.0)),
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
        writeln!(out, "{}", super::terminal::printable(&remark))?;
    }
    Ok(())
}
