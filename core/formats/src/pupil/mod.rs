//! The folders of Pupil Labs' eye trackers. Each video takes its times from the list beside it, as any video may.

mod core;
mod neon;

pub(crate) use self::core::PupilCore;
pub(crate) use self::neon::Neon;
