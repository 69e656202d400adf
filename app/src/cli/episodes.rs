//! `export --as lerobot`: one dataset, with an episode for each segment.

use std::io::Write;
use std::path::Path;

use clap::Args;
use hyperframes_engine::document::check;
use hyperframes_engine::formats::registry;
use hyperframes_engine::output::export::ExportError;
use hyperframes_engine::output::lerobot::{Options, Writer};
use hyperframes_engine::review::Clip;
use hyperframes_engine::review::queue::Queue;

use super::input::Inputs;
use super::segments::SegmentFlags;
use super::{dataset, progress, warn};
use crate::wording;

#[derive(Args)]
#[command(next_help_heading = "With --as lerobot")]
pub struct EpisodeFlags {
    /// Take every input as a recording of its own
    #[arg(long)]
    each: bool,
    /// Take the input as a queue, and of that what is accepted and kept
    #[arg(long, conflicts_with_all = ["each", "range", "segments", "clean", "condition"])]
    queue: bool,
    /// Rows in a second [default: the first camera's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    fps: Option<u16>,
    /// Give a stream this key, such as action or observation.state
    #[arg(long, value_name = "KEY=STREAM", value_parser = dataset::named)]
    feature: Vec<(String, String)>,
}

impl EpisodeFlags {
    pub fn are_given(&self) -> bool {
        self.each || self.queue || self.fps.is_some() || !self.feature.is_empty()
    }

    /// A dataset that has been reviewed is a queue, so that its rejected episodes never ship by an oversight.
    fn queue(&self, inputs: &Inputs, is_dataset: bool) -> anyhow::Result<Option<Queue>> {
        anyhow::ensure!(!self.queue || inputs.paths.len() == 1, "--queue takes one folder");
        let queue = (self.queue || is_dataset).then(|| Queue::open(&inputs.paths[0])).transpose()?;
        Ok(queue.filter(|queue| self.queue || queue.is_reviewed()))
    }

    pub fn run(
        &self,
        inputs: &Inputs,
        segments: &SegmentFlags,
        folder: &Path,
        overwrites: bool,
        out: &mut impl Write,
    ) -> anyhow::Result<()> {
        let mut writer = Writer::create(folder, Options { fps: self.fps, features: self.feature.clone(), overwrites })?;
        let is_dataset = matches!(&inputs.paths[..], [only] if registry::episodes(only).is_some());
        let written = if let Some(queue) = self.queue(inputs, is_dataset)? {
            anyhow::ensure!(
                !segments.are_given(),
                "{}: it has been reviewed, so its own marks choose the episodes",
                queue.folder.display()
            );
            let check = check::Options { choices: inputs.choices(), ..check::Options::default() };
            progress::showing("Exporting", |job| queue.export_lerobot(&check, writer, job))?
        } else {
            for (paths, _) in inputs.recordings(self.each || is_dataset) {
                let mut snapshot = inputs.open_some(&paths)?;
                let clips =
                    if segments.are_given() { segments.clips(&mut snapshot)? } else { snapshot.kept_or_whole("") };
                // Of many recordings, some may be too short for a range.
                let must_fit = |clip: &&Clip| !(self.each || is_dataset) || clip.span.end <= clip.span.start;
                for clip in clips.iter().filter(must_fit) {
                    ExportError::check_span(&snapshot.recording, clip.span)?;
                }
                progress::showing("Exporting", |job| snapshot.add_episodes(&clips, &mut writer, job))?;
            }
            writer.finish()?
        };
        if let Some(text) = wording::undecided(&written) {
            warn(&text);
        }
        let line = format!("{}  {}", folder.display(), wording::episodes(&written));
        Ok(super::write_line(out, &line)?)
    }
}
