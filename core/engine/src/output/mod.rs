//! The fifth layer: all that leaves the program.

pub mod arrays;
pub mod dataset;
pub mod export;
mod film;
pub mod joined;
pub mod json_schema;
pub mod lerobot;
pub mod line;
pub mod publish;
pub mod report;
pub mod statistics;
pub mod still;
pub mod table;
mod target;

pub use target::WriteError;
use target::{check_target, draft_folder_beside, publish_folder};
