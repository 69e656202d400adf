//! All that surrounds the timeline, one module to a panel.

pub mod cameras;
mod commands;
pub mod details;
pub mod dialogs;
mod evidence;
mod findings;
mod import;
mod inspector;
pub mod matches;
pub mod menus;
pub mod notices;
mod placement;
pub mod publishing;
pub mod queue;
pub mod readouts;
mod rules;
mod segments;
pub mod side;
mod sources;
mod stream_choices;
pub mod top_bar;
pub mod track;
pub mod transport;
pub mod tune;
pub mod verdict;
pub mod welcome;
