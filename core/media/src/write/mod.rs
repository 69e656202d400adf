//! Writes part of a file's tracks to a new file, and reads that back to prove it.
//!
//! [`plans`] gives the ways to do so, best first. Each is a [`Cut`].

mod check;
mod containers;
mod encoding;
mod movie;
mod muxer;
mod picture_encoder;
mod pictures;
mod pieces;
mod plan;
mod proxy;
mod rgba_encoder;
mod side_tracks;
mod sound;
mod sound_encoder;
mod splice;
mod tags;

use std::ops::Range;
use std::path::Path;

use hyperframes_model::{Delta, Time};
pub(crate) use movie::PREVIEW_COMMENT;
pub use movie::{MOVIE_SOUND_RATE, Movie, MovieParams, MoviePurpose};
pub use plan::{Cut, Mode, TrackCut, Wanted, plans};
pub use proxy::{ProxyDecoder, ProxyEncoder, ProxyPackets, proxy_size};

use self::muxer::{Muxer, Producer};
use self::pictures::Pictures;
use self::plan::Work;
use self::sound::Sound;
use crate::MediaError;
use crate::index::Progress;

/// What a file was found to hold of one track.
#[derive(Clone, Debug)]
pub struct Written {
    /// The source's numbers of its frames.
    pub frames: Range<usize>,
    /// The pictures among them that are left out, as they do not decode.
    pub damaged: Vec<usize>,
}

/// What a file was found to hold.
#[derive(Clone, Debug)]
pub struct WrittenCut {
    pub tracks: Vec<Written>,
    /// The source's tracks of telemetry and subtitles that it has, each as `track 3 (data, gpmd)`.
    pub side_tracks: Vec<String>,
}

impl Cut {
    /// Writes a new file at `path`, and compares it with the source.
    pub fn write(&self, path: &Path, progress: Progress<'_>) -> Result<WrittenCut, MediaError> {
        let Some(first) = self.tracks.first() else { return Err(MediaError::NoTracks) };
        for cut in &self.tracks {
            if let Work::Sound(track, coding) = &cut.work {
                sound::ensure_range(track, &cut.frames, coding, &|_| progress(0.0))?;
            }
        }
        let sides = if self.has_side_tracks { side_tracks::collect(self)? } else { Vec::new() };
        let source = first.track.packets().container()?;
        let zero = self.zero();
        let mut muxer = Muxer::create(path, self.extension)?;
        muxer.set_tags(&tags::of_file(&source, self));
        let mut producers: Vec<Box<dyn Producer>> = Vec::new();
        for cut in &self.tracks {
            let container = cut.track.packets().container()?;
            let own = container.stream(cut.track.packets().track).ok_or(MediaError::Changed)?;
            let zero = zero - cut.shift;
            producers.push(match &cut.work {
                Work::Pictures(track, pieces, codec) => {
                    Box::new(Pictures::open(track, pieces, *codec, &own, zero, &mut muxer)?)
                }
                Work::Sound(track, coding) => {
                    Box::new(Sound::open(track, cut.frames.clone(), coding, &own, zero, &mut muxer)?)
                }
            });
        }
        let side_tracks = sides.iter().filter_map(|side| side.describe(&source)).collect();
        for side in sides {
            side.add_to(&mut muxer, &source)?;
            producers.push(Box::new(side));
        }
        let length_s = (self.end() - zero).max(Delta::NANOSECOND).as_seconds_f64();
        muxer.write_all(&mut producers, &|seconds| progress(0.8 * seconds / length_s))?;
        let damaged = producers.iter().map(|producer| producer.damaged().to_vec()).collect();
        drop(producers);
        Ok(WrittenCut { tracks: check::check(self, path, damaged, &|_| progress(0.9))?, side_tracks })
    }

    /// Compares a file that another program has written with the source, as [`Self::write`] does its own.
    pub fn verify(&self, path: &Path) -> Result<(), MediaError> {
        check::check(self, path, vec![Vec::new(); self.tracks.len()], &|_| true).map(drop)
    }

    /// The time on the source's clock at which the file begins.
    fn zero(&self) -> Time {
        self.tracks.iter().map(|cut| cut.time_of(cut.frames.start)).min().unwrap_or_default()
    }

    fn end(&self) -> Time {
        let end = |cut: &TrackCut| cut.track.timing().span_of(cut.frames.clone()).end + cut.shift;
        self.tracks.iter().map(end).max().unwrap_or_default()
    }
}
