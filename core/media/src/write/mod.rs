//! Writes part of a file's tracks to a new file, and reads that back to prove it.
//!
//! [`plans`] gives the ways to do so, best first. Each is a [`Cut`].

mod check;
mod encode;
mod movie;
mod muxer;
mod pictures;
mod plan;
mod sound;

use std::ops::Range;
use std::path::Path;

use hyperframes_model::{Delta, Time};
pub(crate) use movie::PREVIEW_COMMENT;
pub use movie::{MOVIE_RATE, Movie};
pub use plan::{Cut, Mode, TrackCut, Wanted, plans};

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

impl Cut {
    /// Writes a new file at `path`, and compares it with the source. Gives one entry for each track.
    pub fn write(&self, path: &Path, progress: Progress<'_>) -> Result<Vec<Written>, MediaError> {
        let Some(first) = self.tracks.first() else { return Err(MediaError::NoTracks) };
        let source = first.track.packets().container()?;
        let mut muxer = Muxer::create(path, self.extension)?;
        let zero = self.zero();
        muxer.describe_like(&source, first, zero);
        let mut producers: Vec<Box<dyn Producer>> = Vec::new();
        for cut in &self.tracks {
            let container = cut.track.packets().container()?;
            let own = container.stream(cut.track.packets().track).ok_or(MediaError::Changed)?;
            let zero = zero - cut.shift;
            producers.push(match &cut.work {
                Work::Pictures(track, pieces) => Box::new(Pictures::open(track, pieces, &own, zero, &mut muxer)?),
                Work::Sound(track, coding) => {
                    Box::new(Sound::open(track, cut.frames.clone(), coding, &own, zero, &mut muxer)?)
                }
            });
        }
        let end = self.tracks.iter().map(|cut| cut.time_of(cut.frames.end - 1)).max().unwrap_or(zero);
        let length_s = (end - zero).max(Delta::NANOSECOND).as_seconds_f64();
        muxer.write_all(&mut producers, &|seconds| progress(0.9 * seconds / length_s))?;
        check::check(self, path, producers.iter().map(|producer| producer.damaged().to_vec()).collect(), &|_| {
            progress(0.95)
        })
    }

    /// The time on the source's clock at which the file begins.
    fn zero(&self) -> Time {
        self.tracks.iter().map(|cut| cut.time_of(cut.frames.start)).min().unwrap_or_default()
    }
}
