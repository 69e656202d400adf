//! Training sets: a row for each window, with every column of one shape.
//!
//! [`plan`] finds the shapes from the recordings' indexes. [`write`] then decodes, and fills the shards.

mod columns;
mod feed;
mod layout;
mod pictures;
mod rows;
mod shape;
mod shards;
mod sound;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::mpsc::sync_channel;

use hyperframes_formats::{Cancelled, Job};
use hyperframes_media::Size;
pub use layout::{Description, Tally, plan};
pub use rows::signal_faults;
use serde::{Deserialize, Serialize};
pub use shape::Shape;

use self::columns::Batch;
pub(crate) use self::columns::channel_names;
use self::shards::Shards;
use crate::analysis::sampling::{Fit, Sampling};
use crate::output::line::Assembled;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Parquet,
    Arrow,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub sampling: Sampling,
    /// Width and height; by default each video's own.
    pub size: Option<(usize, usize)>,
    pub fit: Fit,
    /// Ids or files' names; all if empty.
    pub streams: Vec<String>,
    /// For some streams, the channels that are wanted.
    pub channels: Vec<(String, Vec<String>)>,
    pub audio_rate: Option<u32>,
    /// For one stream, or for all but sound.
    pub max_frames: Vec<(Option<String>, usize)>,
    pub keep_anomalous: bool,
    pub context: BTreeMap<String, String>,
    /// Whether there may be several recordings, whose lone files' names are then no part of the columns' names.
    pub each: bool,
    /// The streams whose last frame stands in where a window has none of theirs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hold: Vec<String>,
    /// Whether each picture is a PNG file, in place of its pixels.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub png: bool,
}

impl Options {
    fn size_of(&self, own: Size) -> Size {
        self.size.map_or(own, |(width, height)| Size { width, height })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target<'a> {
    pub folder: &'a Path,
    pub format: Format,
    pub shard_bytes: usize,
    /// Whether an earlier set in the folder is replaced.
    pub overwrites: bool,
}

pub const USUAL_SHARD_BYTES: usize = 512_000_000;

#[derive(Debug, thiserror::Error)]
pub enum DatasetError {
    /// A sentence that names the file or the stream, and the cause.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Gives the recording of that number. It is asked again for the writing, so that none need be kept.
pub type Open<'a> = &'a mut dyn FnMut(usize) -> Result<Assembled, DatasetError>;

/// Gives the description with what was counted. The folder appears whole, or not at all.
pub fn write(
    mut description: Description,
    open: Open<'_>,
    target: &Target<'_>,
    job: &Job,
) -> Result<Description, DatasetError> {
    let mut shards = Shards::new(&description, target)?;
    let count = description.recordings.len();
    let (sender, batches) = sync_channel(1);
    let (filled, written) = std::thread::scope(|scope| {
        let writer = scope.spawn(|| batches.into_iter().try_for_each(|batch| shards.write(&batch)));
        let mut batch = Batch::new(&description, target.shard_bytes);
        let mut tallies = Vec::new();
        // Sending fails only if the writer has, whose error then goes first.
        let send = |batch: &mut Batch<'_>| sender.send(batch.take()?).map_err(|_| DatasetError::Cancelled(Cancelled));
        let filled = (0..count).try_for_each(|index| {
            let job = job.part(index as f64 / count as f64, 1.0 / count as f64);
            batch.fill(&open(index)?, index, &job, &send).map(|tally| tallies.push(tally))
        });
        let filled = filled.and_then(|()| send(&mut batch)).map(|()| (tallies, batch.statistics()));
        drop(sender);
        (filled, writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    written?;
    let (tallies, statistics) = filled?;
    if description.statistics.is_empty() {
        description.statistics = statistics;
    }
    for (recording, tallies) in description.recordings.iter_mut().zip(tallies) {
        recording.frames = tallies;
    }
    shards.finish(&mut description).map(|()| description)
}
