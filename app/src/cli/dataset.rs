//! `dataset`: training samples of one shape.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use hyperframes_engine::output::dataset::{self, DatasetError, Description, Format, Options, Tally, Target};
use hyperframes_engine::output::line::Assembled;
use hyperframes_engine::schema::settings::Bytes;

use super::input::Inputs;
use super::pictures::PictureFlags;
use super::segments::SegmentFlags;
use super::settings::SettingFlags;
use super::{progress, table, warn, write_json};
use crate::{parsing, wording};

#[derive(Clone, Copy, ValueEnum)]
enum FormatFlag {
    Parquet,
    /// Arrow IPC files
    Arrow,
}

pub fn named(text: &str) -> anyhow::Result<(String, String)> {
    text.split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .context("it lacks a name and =")
}

fn cap(text: &str) -> anyhow::Result<(Option<String>, usize)> {
    let (stream, count) =
        text.rsplit_once('=').map_or((None, text), |(stream, count)| (Some(stream.to_owned()), count));
    Ok((stream, count.trim().parse::<NonZeroUsize>()?.get()))
}

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Flags {
    /// The folder for the shards
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// The kind of file
    #[arg(long, default_value = "parquet", ignore_case = true)]
    format: FormatFlag,
    /// The most that a shard of several rows takes [default: 512MB]
    #[arg(long, value_name = "SIZE")]
    shard_size: Option<ByteSize>,
    /// Take every input as a recording of its own
    #[arg(long)]
    each: bool,
    /// Also keep the windows that are not ok
    #[arg(long)]
    keep_anomalous: bool,
    /// Only these channels of a stream, in this order; a sound's are numbered from 1
    #[arg(long, value_name = "STREAM=A,B", value_parser = named)]
    channels: Vec<(String, String)>,
    /// Resample sound to this rate
    #[arg(long, value_name = "HZ", value_parser = parsing::audio_rate)]
    audio_rate: Option<u32>,
    /// Keep only the first N frames of a window, of one stream or of all but sound
    #[arg(long, value_name = "[STREAM=]N", value_parser = cap)]
    max_frames: Vec<(Option<String>, usize)>,
    /// Give a window in which this sensor or event stream has no frame its last one
    #[arg(long, value_name = "STREAM")]
    hold: Vec<String>,
    /// Store each picture as a PNG file, in place of its pixels
    #[arg(long)]
    png: bool,
    /// A column with this text in every row
    #[arg(long, value_name = "NAME=TEXT", value_parser = named)]
    context: Vec<(String, String)>,
    /// Give events the ids that they have in an earlier set
    #[arg(long, value_name = "SET")]
    vocabulary: Option<PathBuf>,
    /// Have the very columns, shapes, ids and statistics of an earlier set, or of what --dry-run --json printed
    #[arg(long, value_name = "SET", conflicts_with = "vocabulary")]
    like: Option<PathBuf>,
    /// Replace an earlier set in the folder
    #[arg(long)]
    overwrite: bool,
    /// Show the shapes, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the description as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pictures: PictureFlags,
    #[command(flatten)]
    segments: SegmentFlags,
    #[command(flatten)]
    settings: SettingFlags<false>,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let options = Options {
        sampling: flags.pictures.sampling(),
        size: flags.pictures.size,
        fit: flags.pictures.fit,
        streams: flags.inputs.import.stream.clone(),
        channels: flags
            .channels
            .iter()
            .map(|(stream, names)| (stream.clone(), names.split(',').map(|name| name.trim().to_owned()).collect()))
            .collect(),
        audio_rate: flags.audio_rate,
        max_frames: flags.max_frames.clone(),
        keep_anomalous: flags.keep_anomalous,
        context: flags.context.iter().cloned().collect(),
        each: flags.each,
        hold: flags.hold.clone(),
        png: flags.png,
    };
    let (inputs, names): (Vec<_>, Vec<_>) = flags.inputs.recordings(flags.each).into_iter().unzip();
    // Planning and writing each ask for every recording. The last one is kept, so that a lone recording is opened once.
    let mut latest = None;
    let mut open = |index: usize| {
        let known = latest.take().filter(|(own, _)| *own == index).map(|(_, assembled)| Ok(assembled));
        let assembled = known
            .unwrap_or_else(|| assemble(flags, &inputs[index], &options))
            .map_err(|error| DatasetError::Failed(format!("{error:#}")))?;
        Ok(latest.insert((index, assembled)).1.clone())
    };
    let like = flags.like.as_deref().map(Description::read).transpose()?;
    let earlier = like.as_ref().map(|like| like.streams.clone()).unwrap_or_default();
    let mut description = dataset::plan(&names, &mut open, &options, earlier)?;
    if let Some(like) = &like {
        check_likeness(&description, like)?;
    }
    description.statistics = like.as_ref().map(|like| like.statistics.clone()).unwrap_or_default();
    for recording in description.recordings.iter().filter(|each| flags.each && each.windows.rows == 0) {
        warn(&format!("{}: it gives no row", recording.name));
    }
    if let Some(path) = &flags.vocabulary {
        description.reuse_vocabulary(&Description::read(path)?);
    }
    if let Some(folder) = flags.out.as_ref().filter(|_| !flags.dry_run) {
        // With --like, this is one part of a larger set, which may be empty.
        ensure!(
            description.windows().rows > 0 || like.is_some(),
            "{}: there would be {}",
            names[0],
            wording::rows(&description)
        );
        let format = if matches!(flags.format, FormatFlag::Arrow) { Format::Arrow } else { Format::Parquet };
        let shard_bytes =
            flags.shard_size.map_or(dataset::USUAL_SHARD_BYTES, |size| usize::try_from(size.0).unwrap_or(usize::MAX));
        let target = Target { folder, format, shard_bytes, overwrites: flags.overwrite };
        description = progress::showing("Writing", |job| dataset::write(description, &mut open, &target, job))?;
    }
    if flags.json { write_json(out, &description) } else { write_table(out, &description) }.map_err(Into::into)
}

fn assemble(flags: &Flags, paths: &[PathBuf], options: &Options) -> anyhow::Result<Assembled> {
    let mut snapshot = flags.inputs.with_all_streams().open_some(paths)?;
    snapshot.project.settings = flags.settings.over(snapshot.project.settings)?;
    if flags.segments.are_given() {
        let clips = flags.segments.clips(&mut snapshot)?;
        snapshot.keep_only(clips);
    }
    let windowing = progress::showing("Cutting", |job| snapshot.windowing(job))?;
    let assembled = snapshot.assembled(windowing);
    let faults = progress::showing("Analysing", |job| dataset::signal_faults(&assembled.recording, options, job));
    Ok(Assembled { signal_faults: faults.into(), ..assembled })
}

fn check_likeness(description: &Description, like: &Description) -> anyhow::Result<()> {
    let Some(first) = description.recordings.first() else { return Ok(()) };
    if let Some(shape) = description.streams.iter().find(|shape| !like.streams.contains(shape)) {
        let names: Vec<_> = like.streams.iter().map(|known| known.name.as_str()).collect();
        ensure!(
            names.contains(&shape.name.as_str()),
            "{}: --like has no column {}; it has {}",
            first.name,
            shape.name,
            names.join(", ")
        );
        bail!(
            "{}: {} needs more frames, channels or ids than --like gives it; plan both together, or use --max-frames",
            first.name,
            shape.name
        );
    }
    if let Some(other) =
        like.recordings.first().filter(|_| like.recordings.iter().all(|other| other.settings != first.settings))
    {
        warn(&format!(
            "--like was cut with {}, and this set with {}",
            other.settings.join(" "),
            first.settings.join(" ")
        ));
    }
    if (like.options.sampling, like.options.fit) != (description.options.sampling, description.options.fit) {
        warn("--like has its pictures chosen or fitted in another way");
    }
    Ok(())
}

fn write_table(out: &mut impl Write, description: &Description) -> std::io::Result<()> {
    // A dry run has counted no frames.
    if description.recordings.iter().all(|recording| recording.frames.is_empty()) {
        let rows = description.streams.iter().map(|shape| [shape.name.clone(), wording::shape(shape)]);
        table::write(out, ["column", "shape"], rows)?;
    } else {
        write_tallies(out, description)?;
    }
    let size = Bytes(description.row_bytes().saturating_mul(description.windows().rows));
    writeln!(out, "\n{}. In memory: {size}", wording::rows(description))
}

fn write_tallies(out: &mut impl Write, description: &Description) -> std::io::Result<()> {
    let rows = description.streams.iter().map(|shape| {
        let tallies = || description.recordings.iter().filter_map(|recording| recording.frames.get(&shape.name));
        let sum = |of: fn(&Tally) -> usize| {
            tallies().map(of).reduce(|a, b| a + b).map_or(String::new(), |sum| sum.to_string())
        };
        [
            shape.name.clone(),
            wording::shape(shape),
            sum(|own| own.written),
            sum(|own| own.in_no_row),
            sum(|own| own.not_in_time),
            sum(|own| own.not_sampled),
            sum(|own| own.over_the_cap),
            sum(|own| own.undecodable),
        ]
    });
    table::write(
        out,
        ["column", "shape", ">written", ">in no row", ">not in time", ">not sampled", ">over the cap", ">undecodable"],
        rows,
    )
}
