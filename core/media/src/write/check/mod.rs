//! Reads a written file back, and compares it with its source. It is given the plan, and nothing that the writer made.

mod planes;
mod sound;
mod video;

use std::path::Path;

use hyperframes_model::{Delta, Time};

use super::plan::Work;
use super::{Cut, TrackCut, Written, side_tracks};
use crate::index::Progress;
use crate::{MediaError, Track};

/// Matroska rounds times to the millisecond: a frame's, and the one that it is measured from.
const TIME_TOLERANCE: Delta = Delta::nanos(1_100_000);

fn ensure(holds: bool, difference: impl FnOnce() -> String) -> Result<(), MediaError> {
    if holds { Ok(()) } else { Err(MediaError::Differs(difference())) }
}

/// The distance between the file's clock and the source's, which all frames of all tracks must share.
#[derive(Default)]
struct Offset(Option<Delta>);

impl Offset {
    fn check(&mut self, cut: &TrackCut, frame: usize, read: Time, tolerance: Delta) -> Result<(), MediaError> {
        let distance = read - cut.time_of(frame);
        let error = (distance - *self.0.get_or_insert(distance)).abs();
        ensure(error <= tolerance, || format!("frame {frame} of track {} is off by {error}", cut.number()))
    }
}

/// `damaged` has for each track the pictures that are said not to decode.
pub(super) fn check(
    cut: &Cut,
    path: &Path,
    damaged: Vec<Vec<usize>>,
    progress: Progress<'_>,
) -> Result<Vec<Written>, MediaError> {
    let read = crate::index(path, None, progress)?.tracks;
    ensure(read.len() == cut.tracks.len(), || format!("it has {} of {} tracks", read.len(), cut.tracks.len()))?;
    let (mut written, mut offset) = (Vec::new(), Offset::default());
    for ((cut, read), damaged) in cut.tracks.iter().zip(&read).zip(damaged) {
        let frames = match (&cut.work, read) {
            (Work::Pictures(source, pieces, _), Track::Video(read)) => {
                let kept: Vec<usize> =
                    cut.frames.clone().filter(|frame| damaged.binary_search(frame).is_err()).collect();
                let count = read.timing.len();
                ensure(count == kept.len(), || format!("track {} has {count} of {} frames", cut.number(), kept.len()))?;
                for (own, &frame) in kept.iter().enumerate() {
                    offset.check(cut, frame, read.timing.time_of(own), TIME_TOLERANCE)?;
                }
                video::Pair { source, read, pieces, kept: &kept }.check(progress)?;
                cut.frames.clone()
            }
            (Work::Sound(source, coding), Track::Audio(read)) => {
                sound::check(cut, source, coding, read, &mut offset, progress)?
            }
            _ => return Err(MediaError::Differs("its tracks are in another order".to_owned())),
        };
        written.push(Written { frames, damaged });
    }
    if cut.has_side_tracks {
        side_tracks::check(cut, path)?;
    }
    Ok(written)
}
