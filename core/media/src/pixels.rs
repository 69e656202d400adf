//! What a pixel format holds, and the change from one to another.

use ffmpeg_next::format::Pixel;
use ffmpeg_next::software::scaling::{self, Flags};
use ffmpeg_next::{ffi, frame};

use crate::{MediaError, convert};

/// What could be lost in a change of format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Contents {
    /// Of its deepest component.
    pub bits: i32,
    pub has_alpha: bool,
    pub is_grey: bool,
    /// RGB, or a palette of that.
    pub is_rgb: bool,
}

impl Contents {
    pub fn of(format: Pixel) -> Self {
        let Some(layout) = format.descriptor() else { return Self::default() };
        // SAFETY: descriptors are static.
        let layout = unsafe { &*layout.as_ptr() };
        let has = |flag: i32| layout.flags & u64::from(flag.unsigned_abs()) != 0;
        let is_palette = has(ffi::AV_PIX_FMT_FLAG_PAL);
        Self {
            bits: layout.comp.iter().map(|component| component.depth).max().unwrap_or(0),
            has_alpha: has(ffi::AV_PIX_FMT_FLAG_ALPHA) && !is_palette,
            is_grey: layout.nb_components <= 2 && !is_palette,
            is_rgb: has(ffi::AV_PIX_FMT_FLAG_RGB) || is_palette,
        }
    }

    /// Whether its values are measurements, such as depth, rather than something to look at.
    pub fn is_measured(self) -> bool {
        self.is_grey && self.bits > 8
    }
}

pub(crate) fn declared_format(parameters: &ffi::AVCodecParameters) -> Pixel {
    // SAFETY: FFmpeg puts a member of the enum there, which has the size of an `int`.
    unsafe { std::mem::transmute::<i32, ffi::AVPixelFormat>(parameters.format) }.into()
}

/// `format` if it is among `offered`, and else the one of those that loses least.
pub(crate) fn nearest(format: Pixel, offered: impl Iterator<Item = Pixel>) -> Pixel {
    let mut offered: Vec<ffi::AVPixelFormat> = offered.map(Into::into).collect();
    if offered.is_empty() || offered.contains(&format.into()) {
        return format;
    }
    offered.push(ffi::AVPixelFormat::AV_PIX_FMT_NONE);
    let has_alpha = i32::from(Contents::of(format).has_alpha);
    // SAFETY: the list ends as FFmpeg expects, and the loss need not be told.
    unsafe { ffi::avcodec_find_best_pix_fmt_of_list(offered.as_ptr(), format.into(), has_alpha, std::ptr::null_mut()) }
        .into()
}

/// Every value of a picture's first component, row by row.
pub(crate) fn first_component(picture: &frame::Video) -> Vec<f32> {
    let Some(layout) = picture.format().descriptor() else { return Vec::new() };
    let width = picture.width() as usize;
    let mut values = vec![0_u32; width * picture.height() as usize];
    // SAFETY: the frame is alive, descriptors are static, and each chunk has room for a row of 4-byte values.
    let is_float = unsafe {
        let raw = &*picture.as_ptr();
        let (planes, strides) = (raw.data.as_ptr().cast_mut().cast(), raw.linesize.as_ptr());
        for (row, out) in (0..).zip(values.chunks_exact_mut(width.max(1))) {
            ffi::av_read_image_line2(
                out.as_mut_ptr().cast(),
                planes,
                strides,
                layout.as_ptr(),
                0,
                row,
                0,
                raw.width,
                0,
                4,
            );
        }
        (*layout.as_ptr()).flags & u64::from(ffi::AV_PIX_FMT_FLAG_FLOAT.unsigned_abs()) != 0
    };
    values.into_iter().map(|value| if is_float { f32::from_bits(value) } else { value as f32 }).collect()
}

/// Stores pictures in another format, at the same size and in the same range.
#[derive(Default)]
pub(crate) struct Reformatter(Option<scaling::Context>);

impl Reformatter {
    pub fn run(&mut self, picture: frame::Video, format: Pixel) -> Result<frame::Video, MediaError> {
        let (own, width, height) = (picture.format(), picture.width(), picture.height());
        if own == format {
            return Ok(picture);
        }
        let fits = |scaler: &scaling::Context| {
            let input = scaler.input();
            (input.format, input.width, input.height, scaler.output().format) == (own, width, height, format)
        };
        let mut scaler = match self.0.take().filter(fits) {
            Some(scaler) => scaler,
            None => scaling::Context::get(own, width, height, format, width, height, Flags::BICUBIC)?,
        };
        // Left to itself, swscale takes grey for full range, and makes it limited.
        convert::set_colours(&mut scaler, ffi::SWS_CS_DEFAULT, [convert::is_full_range(&picture); 2]);
        let mut changed = frame::Video::empty();
        self.0.insert(scaler).run(&picture, &mut changed)?;
        // SAFETY: both are alive. This keeps the order of fields, among else.
        unsafe { ffi::av_frame_copy_props(changed.as_mut_ptr(), picture.as_ptr()) };
        Ok(changed)
    }
}
