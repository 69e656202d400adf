//! Encodes pictures without reordering them, so that packets come in the order of their pictures.

use ffmpeg_next::codec::{self, Id, encoder};
use ffmpeg_next::color::Range;
use ffmpeg_next::format::Pixel;
use ffmpeg_next::{Codec, Dictionary, Rational, frame, picture};

use crate::MediaError;
use crate::pixels::{self, Contents, Reformatter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quality {
    /// Quick to encode and to decode, on one thread.
    Proxy,
    Preview,
    /// Hardly to be told from the source.
    Faithful,
    Lossless,
}

/// How pictures are to be encoded.
#[derive(Clone, Copy, Debug)]
pub(super) struct EncoderParams {
    pub codec: Id,
    pub quality: Quality,
    pub rate: Rational,
    /// Whether the pictures that they are joined with are reordered.
    pub joins_reordered: bool,
}

/// Their encoders share one way of quantising.
const MPEG_FAMILY: &[Id] =
    &[Id::MPEG1VIDEO, Id::MPEG2VIDEO, Id::MPEG4, Id::MSMPEG4V2, Id::MSMPEG4V3, Id::WMV1, Id::WMV2, Id::FLV1, Id::H263];

/// The encoder that gives good pictures in a codec, if FFmpeg has one.
pub(super) fn find(codec: Id, contents: Contents) -> Option<Codec> {
    match codec {
        Id::H264 if contents.is_rgb => encoder::find_by_name("libx264rgb"),
        Id::H264 => encoder::find_by_name("libx264"),
        Id::HEVC => encoder::find_by_name("libx265"),
        Id::VP8 => encoder::find_by_name("libvpx"),
        Id::VP9 => encoder::find_by_name("libvpx-vp9"),
        Id::AV1 => encoder::find_by_name("libaom-av1"),
        _ if MPEG_FAMILY.contains(&codec) || crate::container::is_only_lossless(codec) => encoder::find(codec),
        _ => None,
    }
}

fn options(EncoderParams { codec, quality, .. }: EncoderParams) -> Dictionary<'static> {
    let usual = match codec {
        // Parameter sets under an id of their own stand beside those of copied pictures, and replace none.
        Id::H264 => "preset veryfast, x264-params sps-id=31:keyint=60",
        Id::HEVC => "preset veryfast",
        Id::VP8 | Id::VP9 => "deadline realtime, cpu-used 5, lag-in-frames 0, auto-alt-ref 0, row-mt 1, g 60",
        Id::AV1 => "usage realtime, cpu-used 7, lag-in-frames 0, row-mt 1, g 60",
        // MPEG-1 and MPEG-2 would refuse a rate that is not in their table.
        Id::MPEG1VIDEO | Id::MPEG2VIDEO => "strict experimental",
        _ => "",
    };
    let own = match (codec, quality) {
        (Id::H264, Quality::Proxy) => "preset superfast, tune fastdecode, crf 27, threads 1",
        (Id::H264, Quality::Preview) => "crf 23",
        (Id::H264, Quality::Faithful) => "crf 16",
        (Id::H264, Quality::Lossless) => "qp 0",
        (Id::HEVC, Quality::Lossless) => "x265-params log-level=none:info=0:bframes=0:open-gop=0:keyint=60:lossless=1",
        (Id::HEVC, _) => "x265-params log-level=none:info=0:bframes=0:open-gop=0:keyint=60:crf=16",
        (Id::VP9, Quality::Lossless) => "lossless 1",
        (Id::AV1, Quality::Lossless) => "crf 0, b 0, aom-params lossless=1",
        (Id::VP9 | Id::AV1, _) => "crf 12, b 0",
        (Id::VP8, _) => "qmin 4, qmax 4, b 100M",
        _ if MPEG_FAMILY.contains(&codec) => "qmin 2, qmax 2",
        _ => "",
    };
    let all = ["threads auto", usual, own].into_iter().flat_map(|list| list.split(", "));
    all.filter_map(|option| option.split_once(' ')).collect()
}

fn stored_format(first: &frame::Video, codec: Codec) -> Result<Pixel, MediaError> {
    let fields = 1 + u32::from(first.is_interlaced());
    // H.264 and H.265 cannot hold half a sample of colour.
    let fits = |format: &Pixel| {
        !matches!(codec.id(), Id::H264 | Id::HEVC)
            || format.descriptor().is_some_and(|layout| {
                first.width().is_multiple_of(1 << layout.log2_chroma_w())
                    && first.height().is_multiple_of(fields << layout.log2_chroma_h())
            })
    };
    Ok(pixels::nearest(first.format(), codec.video()?.formats().into_iter().flatten().filter(fits)))
}

/// What an encoder is opened for, and cannot change.
fn shape(picture: &frame::Video) -> (Pixel, u32, u32) {
    (picture.format(), picture.width(), picture.height())
}

pub(super) struct PictureEncoder {
    pub encoder: encoder::video::Encoder,
    shape: (Pixel, u32, u32),
    reformatter: Reformatter,
    picture_type: picture::Type,
}

impl PictureEncoder {
    /// For pictures like `first`, stamped by their numbers.
    pub fn open(first: &frame::Video, params: EncoderParams) -> Result<Self, MediaError> {
        let codec =
            find(params.codec, Contents::of(first.format())).ok_or(MediaError::NoEncoder(params.codec.name()))?;
        let mut setup = codec::Context::new_with_codec(codec).encoder().video()?;
        setup.set_width(first.width());
        setup.set_height(first.height());
        setup.set_format(stored_format(first, codec)?);
        setup.set_aspect_ratio(first.aspect_ratio());
        setup.set_time_base(params.rate.invert());
        setup.set_frame_rate(Some(params.rate));
        // FFmpeg's decoders lose pictures where a header begins to allow reordering. So the header allows it, and no
        // picture makes use of that.
        let declares_reordering = matches!(params.codec, Id::MPEG4 | Id::H264) && params.joins_reordered;
        setup.set_max_b_frames(if declares_reordering { 2 } else { 0 });
        let mut flags = codec::Flags::GLOBAL_HEADER;
        if first.is_interlaced() && matches!(params.codec, Id::H264 | Id::MPEG2VIDEO | Id::MPEG4) {
            flags |= codec::Flags::INTERLACED_DCT;
        }
        setup.set_flags(flags);
        setup.set_colorspace(first.color_space());
        setup.set_color_range(match first.color_range() {
            Range::Unspecified if crate::convert::is_full_range(first) => Range::JPEG,
            range => range,
        });
        setup.set_color_primaries(first.color_primaries());
        setup.set_color_transfer_characteristic(first.color_transfer_characteristic());
        Ok(Self {
            encoder: setup.open_as_with(codec, options(params))?,
            shape: shape(first),
            reformatter: Reformatter::default(),
            picture_type: if declares_reordering { picture::Type::P } else { picture::Type::None },
        })
    }

    /// Whether a picture has the size and the format of the first.
    pub fn takes(&self, picture: &frame::Video) -> bool {
        shape(picture) == self.shape
    }

    pub fn send(&mut self, picture: frame::Video, number: usize) -> Result<(), MediaError> {
        let mut picture = self.reformatter.run(picture, self.encoder.format())?;
        picture.set_kind(self.picture_type);
        picture.set_pts(i64::try_from(number).ok());
        Ok(self.encoder.send_frame(&picture)?)
    }
}
