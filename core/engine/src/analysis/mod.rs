//! The third layer: all that is worked out from a recording's frames and signals.

pub mod events;
pub mod fill;
pub mod mixer;
mod percentile;
pub mod question;
pub(crate) mod resample;
pub mod sampling;
pub mod signals;
pub mod skew;
pub mod spectrogram;
pub mod stretch;
pub mod survey;
pub mod sync;
pub mod tune;
pub mod vectors;
