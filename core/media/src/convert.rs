//! Decoded pictures as upright RGBA, in the colours that their file declares.

use ffmpeg_next::color::{Range, Space};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::software::scaling::{self, Flags};
use ffmpeg_next::{ffi, frame};

use crate::tone::HdrCurve;
use crate::{Decoded, MediaError};

/// A size in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    pub width: usize,
    pub height: usize,
}

impl std::fmt::Display for Size {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}×{}", self.width, self.height)
    }
}

impl Size {
    /// The largest size of this shape inside `bounds`, and no larger than this one.
    #[must_use]
    pub fn shrunk_to_fit(self, bounds: Self) -> Self {
        let Self { width, height } = self;
        if width <= bounds.width && height <= bounds.height {
            self
        } else if width * bounds.height > height * bounds.width {
            Self { width: bounds.width.max(1), height: (height * bounds.width / width).max(1) }
        } else {
            Self { width: (width * bounds.height / height).max(1), height: bounds.height.max(1) }
        }
    }
}

/// Rows of opaque RGBA pixels, without padding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub size: Size,
    pub rgba: Vec<u8>,
}

impl Picture {
    pub fn black(size: Size) -> Self {
        Self { size, rgba: [0, 0, 0, u8::MAX].repeat(size.width * size.height) }
    }

    /// This picture in the middle of a black one of `size`. What does not fit is cut off.
    #[must_use]
    pub fn centred_in(&self, size: Size) -> Self {
        let mut centred = Self::black(size);
        let (width, height) = (self.size.width.min(size.width), self.size.height.min(size.height));
        let start = |of: Size, row: usize| 4 * (((of.height - height) / 2 + row) * of.width + (of.width - width) / 2);
        for row in 0..height {
            let pixels = &self.rgba[start(self.size, row)..][..4 * width];
            centred.rgba[start(size, row)..][..4 * width].copy_from_slice(pixels);
        }
        centred
    }

    /// The pixels without their alpha.
    pub fn rgb(&self) -> Vec<u8> {
        self.rgba.as_chunks().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Setup {
    from: (Pixel, u32, u32),
    to: (Pixel, u32, u32),
    matrix: i32,
    is_full_range: bool,
    flags: Flags,
}

/// Scales and converts pictures. It is quickest when its sizes stay the same from call to call.
#[derive(Default)]
pub struct Converter {
    scaler: Option<(Setup, scaling::Context, frame::Video)>,
    is_unbiased: bool,
}

impl Converter {
    /// For pictures that are encoded again. FFmpeg's quick conversion rounds down, which darkens each copy by a level.
    pub fn unbiased() -> Self {
        Self { scaler: None, is_unbiased: true }
    }

    /// The picture as it is shown, with its track's size scaled to exactly `size`.
    /// One of another shape than its track's keeps that shape, between black bars.
    pub fn picture(&mut self, decoded: &Decoded, size: Size) -> Result<Picture, MediaError> {
        let (own, track) = (decoded.size, decoded.track_size);
        let (across, down) = (own.width * track.height, own.height * track.width);
        if across.abs_diff(down) <= across / 100 {
            return self.stretched(decoded, size);
        }
        let inner = if across > down {
            Size { height: (size.height * down / across).max(1), ..size }
        } else {
            Size { width: (size.width * across / down).max(1), ..size }
        };
        Ok(self.stretched(decoded, inner)?.centred_in(size))
    }

    /// The picture as it is shown, at its own full size.
    pub fn full_picture(&mut self, decoded: &Decoded) -> Result<Picture, MediaError> {
        self.stretched(decoded, decoded.size)
    }

    fn stretched(&mut self, decoded: &Decoded, size: Size) -> Result<Picture, MediaError> {
        let stored = decoded.orientation.turn(size);
        let curve = HdrCurve::of(decoded.frame.color_transfer_characteristic());
        let format = if curve.is_some() { Pixel::RGB48LE } else { Pixel::RGBA };
        let is_thumbnail = stored.width * 4 < decoded.frame.width() as usize;
        let scaled =
            self.scale(&decoded.frame, format, stored, if is_thumbnail { Flags::AREA } else { Flags::BILINEAR })?;

        let mut rgba = Vec::with_capacity(stored.width * stored.height * 4);
        for row in scaled.data(0).chunks(scaled.stride(0)).take(stored.height) {
            match curve {
                Some(curve) => curve.map_row(&row[..stored.width * 6], &mut rgba),
                None => rgba.extend_from_slice(&row[..stored.width * 4]),
            }
        }
        if decoded.frame.format().descriptor().is_some_and(|format| matches!(format.nb_components(), 1 | 2 | 4)) {
            rgba.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = u8::MAX);
        }
        Ok(decoded.orientation.upright(Picture { size: stored, rgba }))
    }

    /// The brightness of single pixels on a grid. Unlike an average, it keeps the sensor's noise.
    pub fn grain(&mut self, decoded: &Decoded, grid: Size) -> Result<Vec<u8>, MediaError> {
        let scaled = self.scale(&decoded.frame, Pixel::GRAY8, grid, Flags::POINT)?;
        Ok(scaled
            .data(0)
            .chunks(scaled.stride(0))
            .take(grid.height)
            .flat_map(|row| &row[..grid.width])
            .copied()
            .collect())
    }

    fn scale(
        &mut self,
        frame: &frame::Video,
        format: Pixel,
        size: Size,
        flags: Flags,
    ) -> Result<&frame::Video, MediaError> {
        let side =
            |length: usize| u32::try_from(length).map_err(|_| MediaError::PictureTooLarge(size.width, size.height));
        let setup = Setup {
            from: (frame.format(), frame.width(), frame.height()),
            to: (format, side(size.width)?, side(size.height)?),
            matrix: matrix(frame),
            is_full_range: is_full_range(frame),
            flags: if self.is_unbiased { flags | Flags::ACCURATE_RND | Flags::FULL_CHR_H_INT } else { flags },
        };
        let (_, scaler, scaled) = match self.scaler.take() {
            Some(same) if same.0 == setup => self.scaler.insert(same),
            // FFmpeg's vector code writes past the end of narrow rows, which its own frames allow for.
            _ => self.scaler.insert((setup, scaler(setup)?, frame::Video::empty())),
        };
        scaler.run(frame, scaled)?;
        Ok(scaled)
    }
}

fn scaler(Setup { from, to, matrix, is_full_range, flags }: Setup) -> Result<scaling::Context, MediaError> {
    let mut scaler = scaling::Context::get(from.0, from.1, from.2, to.0, to.1, to.2, flags)?;
    set_colours(&mut scaler, matrix, [is_full_range, true]);
    Ok(scaler)
}

/// `is_full_range` tells of the input and the output. Formats with no matrix ignore the call.
pub(crate) fn set_colours(scaler: &mut scaling::Context, matrix: i32, is_full_range: [bool; 2]) {
    let [from, to] = is_full_range.map(i32::from);
    // SAFETY: the context is open, and the tables are static.
    unsafe {
        let table = ffi::sws_getCoefficients(matrix);
        ffi::sws_setColorspaceDetails(scaler.as_mut_ptr(), table, from, table, to, 0, 1 << 16, 1 << 16);
    }
}

/// Without a tag, players take high definition for BT.709 and the rest for BT.601.
fn matrix(frame: &frame::Video) -> i32 {
    match frame.color_space() {
        Space::BT709 => ffi::SWS_CS_ITU709,
        Space::BT2020NCL | Space::BT2020CL => ffi::SWS_CS_BT2020,
        Space::SMPTE240M => ffi::SWS_CS_SMPTE240M,
        Space::FCC => ffi::SWS_CS_FCC,
        Space::Unspecified if frame.width() >= 1280 || frame.height() > 576 => ffi::SWS_CS_ITU709,
        _ => ffi::SWS_CS_ITU601,
    }
}

pub(crate) fn is_full_range(frame: &frame::Video) -> bool {
    let full_by_format = |name: &str| name.starts_with("yuvj") || name.starts_with("gray");
    match frame.color_range() {
        Range::JPEG => true,
        Range::MPEG => false,
        Range::Unspecified => frame.format().descriptor().is_some_and(|format| full_by_format(format.name())),
    }
}
