//! Times, streams, gaps and hyperframes, with no files, no codecs and no clock.
//!
//! [`inspect`] turns timestamps into a [`Timing`] that knows what is missing, [`place`] puts
//! sources on one timeline, and [`assemble`] cuts that timeline into hyperframes, in review or live.
//! [`tune`] replays a recording to show what a live pipeline would have made of it, and [`pipeline`] does
//! the same for a graph of stages.
//!
//! ```
//! use hyperframes_model::assemble::{Status, Timeline, Windows};
//! use hyperframes_model::inspect::{self, Hints};
//! use hyperframes_model::{Delta, Stream, StreamKind, Time};
//!
//! // One second of a 100 Hz sensor that lost rows 42 to 44.
//! let rows = (0..100).filter(|row| !(42..45).contains(row));
//! let times = rows.map(|row| Time::ZERO + Delta::millis(10 * row)).collect();
//! let timing = inspect::stamped(times, &Hints::default());
//! let timeline = Timeline::new(vec![Stream::new("imu", StreamKind::Sensor, timing)]);
//!
//! let windows = Windows::equal(Delta::millis(100), timeline.end())?;
//! let hyperframe = timeline.hyperframe(windows.get(4).expect("there are ten"));
//! assert_eq!(hyperframe.status, Status::Anomalous);
//! assert_eq!((hyperframe.streams[0].expected, hyperframe.streams[0].actual), (Some(10), 7));
//! # Ok::<(), hyperframes_model::assemble::CutError>(())
//! ```
#![warn(missing_docs, clippy::missing_errors_doc)]

pub mod assemble;
mod corrections;
mod finding;
pub mod inspect;
pub mod pipeline;
pub mod place;
mod role;
mod statistics;
mod stream;
mod time;
mod timing;
pub mod tune;

pub use corrections::Corrections;
pub use finding::{Finding, FindingKind, Severity};
pub use role::Role;
pub use stream::{Stream, StreamKind};
pub use time::{Delta, ParseTimeError, Span, Time};
pub use timing::{Gap, RatePiece, SampleRun, SortedTimes, Timing};
