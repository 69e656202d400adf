//! Applies [`Settings`](crate::schema::settings::Settings) to a recording: cuts it, replays it, and recommends others.

mod advice;
mod cost;
mod cut;
mod embedded;
pub mod live;
mod pipeline;
mod runner;
mod windowing;

pub use advice::{Advice, advise};
pub use cost::{batching, estimate};
pub use cut::{Landmarks, check, cut, cut_or_replay};
pub use embedded::Embedded;
use hyperframes_formats::Cancelled;
use hyperframes_model::assemble::CutError;
pub use pipeline::{PipelineTrial, Template};
pub use runner::ReplayRunner;
pub use windowing::{Figures, StreamGroup, StreamResult, Windowing};

use crate::recording::NameError;

/// Why settings give no hyperframes.
#[derive(Debug, thiserror::Error)]
pub enum TuneError {
    #[error(transparent)]
    Cut(#[from] CutError),
    #[error("{0}: {1}")]
    Name(&'static str, NameError),
    #[error(transparent)]
    Pipeline(#[from] hyperframes_model::pipeline::PipelineError),
    #[error("{0}")]
    Unfit(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}
