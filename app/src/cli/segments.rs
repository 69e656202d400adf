//! `segments`: a project's segments, for a spreadsheet, an editor or an annotator. Also the flags that name segments for other commands.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::Args;
use hyperframes_engine::analysis::question;
use hyperframes_engine::review::handover::{self, Format, Marks};
use hyperframes_engine::review::{Clip, Snapshot};
use hyperframes_engine::schema::expression::Expression;
use hyperframes_model::{Delta, Span, Time};

use super::input::Inputs;
use super::{progress, warn};

pub fn span(text: &str) -> anyhow::Result<Span> {
    let (start, end) = text.split_once("..").context("write a span like 1.5s..1:02.5")?;
    Ok(Span::new(Time::ZERO + start.parse()?, Time::ZERO + end.parse()?))
}

#[derive(Args)]
pub struct SegmentFlags {
    /// A span of the timeline, in place of the project's segments
    #[arg(long, value_name = "A..B", value_parser = span, allow_hyphen_values = true)]
    range: Vec<Span>,
    /// A list of segments as .csv, .otio or .eaf, in place of the project's
    #[arg(long, value_name = "FILE")]
    segments: Option<PathBuf>,
    /// Every run of ok hyperframes with no fault and no rejection that is at least this long, in place of the project's segments
    #[arg(long, value_name = "D")]
    clean: Option<Delta>,
    /// Every span in which this holds, such as "abs(imu.ax) > 2", in place of the project's segments
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    condition: Option<Expression>,
    /// Widen those spans by this much at both ends
    #[arg(long, value_name = "D", requires = "condition")]
    pad: Option<Delta>,
}

impl SegmentFlags {
    pub fn are_given(&self) -> bool {
        !self.range.is_empty() || self.segments.is_some() || self.clean.is_some() || self.condition.is_some()
    }

    pub fn clips(&self, snapshot: &mut Snapshot) -> anyhow::Result<Vec<Clip>> {
        Ok(self.marks(snapshot)?.clips)
    }

    fn marks(&self, snapshot: &mut Snapshot) -> anyhow::Result<Marks> {
        let mut marks = snapshot.marks();
        if !self.are_given() {
            return Ok(marks);
        }
        let mut spans = self.range.clone();
        let mut listed = self
            .segments
            .as_deref()
            .map(|path| handover::read(path, &snapshot.recording))
            .transpose()?
            .unwrap_or_default();
        listed.left_out.iter().for_each(|what| warn(what));
        // An annotator's own file has only tiers.
        if listed.clips.is_empty() {
            let spans = listed.annotations.extract_if(.., |own| !own.is_point());
            listed.clips = spans
                .map(|own| Clip { span: own.span(), label: own.tag.label, note: own.tag.note, ..Clip::default() })
                .collect();
        }
        if let Some(shortest) = self.clean {
            let windowing = progress::showing("Cutting", |job| snapshot.windowing(job))?;
            progress::showing("Analysing", |job| snapshot.analyse(job));
            spans.extend(snapshot.clean_stretches(&windowing, &listed.clips, shortest).into_iter().flatten());
        }
        if let Some(condition) = &self.condition {
            let recording = &snapshot.recording;
            let hits = progress::showing("Searching", |job| question::spans_where(recording, condition, job));
            let hits = hits
                .map_err(|mistake| anyhow!("{}: --where, {}", recording.name(), mistake.told_in(condition.text())))?;
            spans.extend(question::padded(&hits, self.pad.unwrap_or_default(), recording.timeline().span()));
        }
        marks.clips = spans.into_iter().map(|span| Clip { span, ..Clip::default() }).chain(listed.clips).collect();
        listed.annotations.retain(|own| !marks.annotations.contains(own));
        marks.annotations.extend(listed.annotations);
        Ok(marks)
    }
}

#[derive(Args)]
pub struct Flags {
    /// csv; or with the annotations too, otio or edl for an editor, eaf for ELAN, or vtt for a player
    #[arg(long, default_value = "csv")]
    format: Format,
    /// Give the times of this stream's file, in any format but CSV [default: the first camera's]
    #[arg(long, value_name = "STREAM")]
    time_of: Option<String>,
    #[command(flatten)]
    segments: SegmentFlags,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    anyhow::ensure!(
        flags.time_of.is_none() || flags.format != Format::Csv,
        "a CSV has the timeline's time, so it takes no --time-of"
    );
    let mut snapshot = flags.inputs.open()?;
    let marks = flags.segments.marks(&mut snapshot)?;
    let recording = &snapshot.recording;
    let lead = flags.time_of.as_deref().map(|name| recording.stream_named(name, None)).transpose()?;
    let text =
        handover::write(recording, &marks, flags.format, lead.map(|each| each.index)).map_err(anyhow::Error::msg)?;
    Ok(out.write_all(text.as_bytes())?)
}
