//! The first layer: the types of stored files and of JSON, and their migrations.

pub mod annotation;
pub mod expression;
pub(crate) mod manifest;
pub mod pipeline;
pub mod profile;
pub mod project;
pub mod queue;
pub mod report;
pub mod settings;
pub mod stored;
mod values;
pub mod workspace;

/// The file that describes a training set. It begins with `_`, so that readers of a folder of shards pass it over.
pub const TRAINING_SET_DESCRIPTION: &str = "_dataset.json";
