//! Cuts the timeline into hyperframes.
//!
//! [`Windows`] says where they begin and end, and [`Timeline`] what is in them.

mod scenes;
mod timeline;
mod windows;

pub use scenes::{SceneLimits, SceneMarks};
pub use timeline::{Counts, Hyperframe, Status, Timeline};
pub use windows::{Cut, CutError, MOST_WINDOWS, Window, Windows};
