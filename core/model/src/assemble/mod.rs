//! Cuts the timeline into hyperframes, in review or live.
//!
//! In review, [`Windows`] says where they begin and end, and [`Timeline`] what is in them. Live, an
//! [`Assembler`] takes frames as they arrive. Both cut by the same [`CutRules`].

mod indexed;
mod live;
mod rules;
mod scenes;
mod timeline;
mod windows;

pub use live::{
    Assembler, CloseRule, Closed, ClosedBy, Closing, Closure, Fate, Frame, LatePolicy, Load, Output, Overflow, Summary,
    Tally,
};
pub use rules::{CutRules, Mark};
pub use scenes::{SceneLimits, SceneMarks};
pub use timeline::{Counts, Hyperframe, Status, Timeline};
pub(crate) use windows::check_step;
pub use windows::{Cut, CutError, MOST_WINDOWS, Window, Windows};
