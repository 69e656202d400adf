//! What the end-to-end tests and the benchmarks share.
#![expect(clippy::missing_panics_doc, reason = "a helper that cannot do its job fails the test")]

mod dropping;
pub mod field_video;
pub mod fixtures;
pub mod pairs;
pub mod product;
pub mod redis;
pub mod stage;
