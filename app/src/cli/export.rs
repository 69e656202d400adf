//! `export`: a folder for each segment, or all of them as one clip. `preview`: one clip for a bug report.

use std::io::Write;
use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use hyperframes_engine::output::export::{self, ExportError, Mode, Options, Outcome, SegmentPlan};
use hyperframes_engine::output::joined;
use hyperframes_engine::recording::Recording;
use hyperframes_engine::review::Decision;
use hyperframes_engine::schema::settings::Bytes;
use hyperframes_model::{Span, StreamKind};

use super::episodes::EpisodeFlags;
use super::input::Inputs;
use super::segments::{self, SegmentFlags};
use super::{progress, table, warn};
use crate::wording;

#[derive(Clone, Copy, ValueEnum)]
enum ModeFlag {
    /// Precisely the frames of the span
    Exact,
    /// Nothing is encoded, and the span widens to the first video's keyframes
    Copy,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Form {
    /// A folder for each segment, with every stream in its own format
    Folders,
    /// One MP4 of the first camera and its sound, with the segments one after the other
    Clip,
    /// One LeRobot dataset, with an episode for each segment
    Lerobot,
}

#[derive(Args)]
pub struct Flags {
    /// The folder that gets a folder for each segment; or the clip, or the dataset
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// What to write
    #[arg(long = "as", value_name = "FORM", default_value = "folders", ignore_case = true)]
    form: Form,
    /// How to cut
    #[arg(long, default_value = "exact", ignore_case = true)]
    mode: ModeFlag,
    /// Replace earlier exports of the same segments
    #[arg(long)]
    overwrite: bool,
    /// Give each table a last column, clip_time_s, that counts from the segment's start
    #[arg(long)]
    #[expect(clippy::doc_markdown, reason = "the comment is the flag's help")]
    clip_time: bool,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    segments: SegmentFlags,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    episodes: EpisodeFlags,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let has_flags_of_folders = flags.dry_run || flags.clip_time || matches!(flags.mode, ModeFlag::Copy);
    ensure!(
        flags.form == Form::Folders || !has_flags_of_folders,
        "--dry-run, --clip-time and --mode go only with --as folders"
    );
    if flags.form == Form::Lerobot {
        return flags.episodes.run(&flags.inputs, &flags.segments, &flags.out, flags.overwrite, out);
    }
    ensure!(!flags.episodes.are_given(), "--each, --queue, --fps and --feature go only with --as lerobot");
    let mut snapshot = flags.inputs.open()?;
    let mut clips = flags.segments.clips(&mut snapshot)?;
    let recording = &snapshot.recording;
    let rejected = snapshot.rejections(&clips);
    let shipped: Vec<Span> = snapshot.shipped(&clips).iter().map(|clip| clip.span).collect();
    clips.retain(|clip| clip.decision == Decision::Keep);
    ensure!(
        !clips.is_empty(),
        "{}: there is no segment to export; give --range A..B, or a project with kept segments",
        recording.name()
    );
    if flags.form == Form::Clip {
        clips.iter().try_for_each(|clip| ExportError::check_span(recording, clip.span))?;
        let black = progress::showing("Encoding", |job| {
            joined::write(recording, &shipped, [None; 2], (&flags.out, flags.overwrite), job)
        })?;
        if let Some(remark) = wording::black_pictures(black) {
            warn(&remark);
        }
        return Ok(());
    }
    let mode = if matches!(flags.mode, ModeFlag::Copy) { Mode::Copy } else { Mode::Exact };
    let options = Options { mode, overwrites: flags.overwrite, has_clip_time: flags.clip_time, ..Options::default() };
    let plans = snapshot.plan_export(&clips, &rejected, &options)?;
    for remark in wording::export_remarks(&clips, &rejected, &plans) {
        warn(&remark);
    }
    if flags.dry_run {
        return plans.iter().try_for_each(|plan| write_plan(out, recording, plan));
    }

    let (mut done, mut failures) = (Vec::new(), 0);
    let report = |plan: &SegmentPlan, folder: PathBuf, outcome| {
        match outcome {
            Outcome::Written(notes) => notes.iter().for_each(|note| warn(note)),
            Outcome::Kept => {
                warn(&format!("{}: it is there already, and is kept; --overwrite writes it again", folder.display()))
            }
            Outcome::Failed(cause) => {
                failures += 1;
                return warn(&cause.to_string());
            }
        }
        done.push(format!("{}  {}", folder.display(), wording::true_span(plan)));
    };
    progress::showing("Exporting", |job| snapshot.export(&plans, &options, &flags.out, job, report))?;
    // A failed segment must set the exit status even if standard output has been closed.
    let printed = done.iter().try_for_each(|line| super::write_line(out, line)).and_then(|()| out.flush());
    ensure!(failures == 0, "{failures} of {} could not be exported", wording::plural(plans.len(), "segment"));
    Ok(printed?)
}

fn write_plan(out: &mut impl Write, recording: &Recording, plan: &SegmentPlan) -> anyhow::Result<()> {
    writeln!(out, "{}  {}", plan.name, wording::true_span(plan))?;
    let rows = plan.streams().map(|each| {
        let stream = recording.stream(each.index).stream;
        [stream.id().to_owned(), Bytes(each.bytes).to_string(), wording::treatment(stream.kind(), [each].into_iter())]
    });
    table::write(out, ["stream", ">about", ""], rows)?;
    Ok(writeln!(out)?)
}

#[derive(Args)]
pub struct PreviewFlags {
    /// The span of the timeline [default: all of it]
    #[arg(long, value_name = "A..B", value_parser = segments::span)]
    range: Option<Span>,
    /// Where to write the clip
    #[arg(long, value_name = "FILE.mp4")]
    out: PathBuf,
    /// The sound to hear [default: the first by id]
    #[arg(long, value_name = "STREAM")]
    sound: Option<String>,
    /// Replace the file if it is there
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn preview(flags: &PreviewFlags) -> anyhow::Result<()> {
    super::ensure_extension(&flags.out, "mp4")?;
    super::ensure_may_write(&flags.out, flags.overwrite)?;
    let recording = &flags.inputs.open()?.recording;
    let named = flags.sound.as_deref().map(|name| recording.stream_named(name, Some(StreamKind::Audio))).transpose()?;
    let audible = named
        .or_else(|| recording.streams().find(|each| each.stream.kind() == StreamKind::Audio))
        .map(|each| each.index);
    let span = flags.range.unwrap_or(recording.timeline().span());
    Ok(progress::showing("Encoding", |job| {
        export::preview(recording, span, audible, &flags.out, flags.overwrite, job)
    })?)
}
