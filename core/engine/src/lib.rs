//! Files in, files out: opens recordings, finds their faults and analyses their signals.
//!
//! Commands call [`Recording::open`] and [`analyze`] directly. The window holds a
//! [`document::Document`], which makes the same calls in the background.

pub mod analyze;
mod arguments;
mod cache;
pub mod check;
pub mod dataset;
pub mod document;
pub mod export;
mod job;
pub mod line;
pub mod mixer;
pub mod output;
mod placing;
pub mod profile;
pub mod project;
pub mod publish;
mod pyramid;
pub mod queue;
pub mod read;
mod recording;
mod request;
pub mod review;
pub mod sampling;
pub mod schema;
pub mod settings;
mod stored;
mod stream_ids;
pub mod sync;
mod text;
pub mod tune;

pub use hyperframes_media::{AudioTrack, MediaError, Picture, Size, SoundDecoder, VideoTrack};
pub use job::{Job, spawn};
pub use placing::{Place, Places};
pub use recording::{Located, NameError, OpenError, Recording, StreamRef};
pub use request::Request;
pub use stored::StoredError;
