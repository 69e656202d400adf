//! The third layer: all that is worked out from a recording's frames and signals.

pub mod mixer;
pub(crate) mod resample;
pub mod sampling;
pub mod signals;
pub mod skew;
pub mod sync;
pub mod tune;
