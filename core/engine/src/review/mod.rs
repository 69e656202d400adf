//! The fourth layer: what a reviewer makes of a recording, and the verdict on it.

mod annotations;
mod clean;
mod edits;
pub mod handover;
mod history;
pub mod list;
mod marks;
mod profile;
pub mod project;
pub mod queue;
mod snapshot;
pub mod stream_set;
#[cfg(test)]
mod tests;
mod verdict;

pub use annotations::AnchoredAnnotation;
pub use clean::{SpanSet, clean_stretches};
pub use edits::EditError;
pub use history::{History, Step};
pub use marks::{Anchor, Clip, FindingKey, Review, Segment};
pub use snapshot::{Signals, Snapshot};

pub use crate::schema::report::Decision;
