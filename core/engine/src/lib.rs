//! Files in, files out: opens recordings, finds their faults and analyses their signals.
//!
//! Commands call [`Recording::open`] and [`analyze`] directly. The window holds a
//! [`document::Document`], which makes the same calls in the background.

pub mod analyze;
mod cache;
pub mod document;
mod job;
pub mod output;
mod pyramid;
pub mod read;
mod recording;
pub mod settings;
mod stored;
mod stream_ids;
pub mod tune;

pub use hyperframes_media::{AudioTrack, MediaError, Picture, Size, SoundDecoder, VideoTrack};
pub use job::{Job, spawn};
pub use recording::{Located, NameError, OpenError, Recording, StreamRef};
pub use stored::StoredError;
