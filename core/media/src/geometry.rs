//! How a track's stored pictures are shown: upright, and with square pixels.

use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Rational, frame};

use crate::index::MAX_PIXELS;
use crate::orientation::Orientation;
use crate::{MediaError, Size, container};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub orientation: Orientation,
    /// The width and height of a pixel if the container gives them, which overrules the codec.
    pixel_shape: Option<[usize; 2]>,
}

fn pixel_shape(ratio: Rational) -> Option<[usize; 2]> {
    let [wide, tall] = [ratio.0, ratio.1].map(|term| usize::try_from(term).unwrap_or(0));
    (wide > 0 && wide <= 16 * tall && tall <= 16 * wide).then_some([wide, tall])
}

impl Geometry {
    /// Shows pictures as they are stored.
    pub fn as_stored() -> Self {
        Self { orientation: Orientation::default(), pixel_shape: Some([1, 1]) }
    }

    pub fn of(stream: &Stream<'_>) -> Self {
        // SAFETY: the stream is open.
        let ratio = unsafe { (*stream.as_ptr()).sample_aspect_ratio };
        Self { orientation: Orientation::of(stream), pixel_shape: pixel_shape(ratio.into()) }
    }

    fn shown_size(self, Size { width, height }: Size, codec_ratio: Rational) -> Size {
        let [wide, tall] = self.pixel_shape.or(pixel_shape(codec_ratio)).unwrap_or([1, 1]);
        self.orientation.turn(Size { width: ((width * wide + tall / 2) / tall).max(1), height })
    }

    pub fn size_of(self, frame: &frame::Video) -> Size {
        self.shown_size(Size { width: frame.width() as usize, height: frame.height() as usize }, frame.aspect_ratio())
    }

    /// The shown size by the track's parameters.
    pub fn declared_size(self, stream: &Stream<'_>) -> Result<Size, MediaError> {
        let declared = container::parameters(stream);
        let [width, height] = [declared.width, declared.height].map(|side| usize::try_from(side).unwrap_or(0));
        let size = self.shown_size(Size { width, height }, declared.sample_aspect_ratio.into());
        if width * height == 0 {
            Err(MediaError::NoFrames)
        } else if size.width * size.height > MAX_PIXELS {
            Err(MediaError::PictureTooLarge(size.width, size.height))
        } else {
            Ok(size)
        }
    }
}
