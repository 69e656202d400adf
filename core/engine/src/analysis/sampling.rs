//! Which pictures of a window are taken, and at what size. Training sets and published entries choose alike.

use std::ops::Range;

use hyperframes_media::{Converter, Decoded, MediaError, Picture, Size};
use hyperframes_model::{Stream, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sampling {
    #[default]
    All,
    /// The first picture in each such part of a second, from the window's start.
    Fps(f64),
    Keyframes,
    /// The first, and each that differs from the last one taken by this many levels of 255 on average.
    OnChange(f64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    #[default]
    Stretch,
    /// The middle fills the size.
    Crop,
    /// The whole lies between black bars.
    Pad,
}

impl Sampling {
    /// As far as the index can tell: on change, all are candidates.
    pub(crate) fn choose(self, stream: &Stream, runs: &[Range<usize>], start: Time) -> Vec<usize> {
        let mut frames: Vec<usize> = match self {
            Self::Keyframes => runs.iter().flat_map(|run| stream.keyframes_among(run)).copied().collect(),
            _ => runs.iter().cloned().flatten().collect(),
        };
        if let Self::Fps(rate) = self {
            // Times are whole nanoseconds, so a frame on a boundary may lie up to one before it.
            frames.dedup_by_key(|frame| {
                (((stream.time_of(*frame) - start).as_nanos_f64() + 1.0) * rate / 1e9).floor().to_bits()
            });
        }
        frames
    }

    /// Whether a candidate is taken after `last`.
    pub(crate) fn takes(self, picture: &[u8], last: Option<&[u8]>) -> bool {
        let (Self::OnChange(least), Some(last)) = (self, last) else { return true };
        picture.iter().zip(last).map(|(a, b)| u64::from(a.abs_diff(*b))).sum::<u64>() as f64
            >= least * picture.len() as f64
    }
}

impl Fit {
    /// The size that a picture takes on, before its middle is cut out or it is put between bars.
    fn scaled(self, own: Size, size: Size) -> Size {
        let by_width =
            Size { width: size.width, height: ((own.height * size.width + own.width / 2) / own.width).max(1) };
        let by_height =
            Size { width: ((own.width * size.height + own.height / 2) / own.height).max(1), height: size.height };
        match self {
            Self::Stretch => size,
            _ if (by_width.height >= size.height) == (self == Self::Crop) => by_width,
            _ => by_height,
        }
    }

    /// Measurements of `own` size, at exactly `size`. Each is the nearest one, since a blend of two depths is no depth.
    pub(crate) fn nearest(self, values: &[f32], own: Size, size: Size) -> Vec<f32> {
        let scaled = self.scaled(own, size);
        let source = |place: usize, own: usize, scaled: usize, size: usize| {
            let shared = scaled.min(size);
            let within = place.checked_sub((size - shared) / 2).filter(|&within| within < shared)?;
            Some((2 * (within + (scaled - shared) / 2) + 1) * own / (2 * scaled))
        };
        let value = |pixel: usize| {
            let column = source(pixel % size.width, own.width, scaled.width, size.width)?;
            values
                .get(source(pixel / size.width, own.height, scaled.height, size.height)? * own.width + column)
                .copied()
        };
        (0..size.width * size.height).map(|pixel| value(pixel).unwrap_or(0.0)).collect()
    }

    /// A frame that is shown at `own` size, at exactly `size`.
    pub(crate) fn picture(
        self,
        converter: &mut Converter,
        decoded: &Decoded,
        own: Size,
        size: Size,
    ) -> Result<Picture, MediaError> {
        if self == Self::Stretch {
            return converter.picture(decoded, size);
        }
        Ok(converter.picture(decoded, self.scaled(own, size))?.centred_in(size))
    }
}
