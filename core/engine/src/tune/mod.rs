//! Applies [`Settings`](crate::settings::Settings) to a recording: cuts it, replays it, and recommends others.

mod advice;
mod bench;
mod cost;
mod cut;
mod trial;

pub use advice::{Advice, advise};
pub use bench::Bench;
pub use cost::{batching, estimate};
pub use cut::{Landmarks, check, cut};
use hyperframes_model::assemble::CutError;
pub use trial::{Figures, Part, StreamResult, Trial};

use crate::NameError;

/// Why settings give no hyperframes.
#[derive(Debug, thiserror::Error)]
pub enum TuneError {
    #[error(transparent)]
    Cut(#[from] CutError),
    #[error("{0}: {1}")]
    Name(&'static str, NameError),
    #[error("{0}")]
    Unfit(String),
    #[error("cancelled")]
    Cancelled,
}
