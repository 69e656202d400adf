//! Opens recordings, finds their faults, and delivers them.
//!
//! The engine has six layers, and each imports only those before it: [`schema`], [`recording`], [`analysis`],
//! [`review`], [`output`] and [`document`]. The window and the commands both start from a [`review::Snapshot`].

pub mod schema;

pub mod recording;

pub mod analysis;

pub mod review;

pub mod output;

pub mod document;

#[cfg(test)]
mod layers;
#[cfg(test)]
mod testing;
pub mod threads;

pub use hyperframes_formats::{self as formats, Job};
pub use hyperframes_media::{AudioTrack, MediaError, Picture, Size, SoundDecoder, VideoTrack, network::growth};
pub use hyperframes_store::{self as store, atomic};
