//! The picture or sound in a message.

use std::borrow::Cow;

use hyperframes_media::CodecParams;

use super::depth::Packed;
use super::value::Value;

/// ROS's name for an encoding, FFmpeg's, and the bytes of a pixel. Those of 16 and 32 bits still need their byte order.
const PIXELS: &[(&str, &str, usize)] = &[
    ("rgb8", "rgb24", 3),
    ("bgr8", "bgr24", 3),
    ("8uc3", "bgr24", 3),
    ("rgba8", "rgba", 4),
    ("bgra8", "bgra", 4),
    ("8uc4", "bgra", 4),
    ("mono8", "gray", 1),
    ("8uc1", "gray", 1),
    ("mono16", "gray16", 2),
    ("16uc1", "gray16", 2),
    ("32fc1", "grayf32", 4),
    ("rgb16", "rgb48", 6),
    ("bgr16", "bgr48", 6),
    ("yuv422", "uyvy422", 2),
    ("uyvy", "uyvy422", 2),
    ("yuv422_yuy2", "yuyv422", 2),
    ("yuyv", "yuyv422", 2),
    ("bayer_rggb8", "bayer_rggb8", 1),
    ("bayer_bggr8", "bayer_bggr8", 1),
    ("bayer_gbrg8", "bayer_gbrg8", 1),
    ("bayer_grbg8", "bayer_grbg8", 1),
    ("bayer_rggb16", "bayer_rggb16", 2),
    ("bayer_bggr16", "bayer_bggr16", 2),
    ("bayer_gbrg16", "bayer_gbrg16", 2),
    ("bayer_grbg16", "bayer_grbg16", 2),
    ("nv12", "nv12", 1),
    ("nv21", "nv21", 1),
];

pub(super) enum Data<'a> {
    /// What a decoder takes as it is.
    Coded(Cow<'a, [u8]>),
    /// It is shown as greys.
    Depth(Packed<'a>),
}

pub(super) struct Payload<'a> {
    pub coding: CodecParams,
    pub data: Data<'a>,
}

impl<'a> Payload<'a> {
    fn coded(coding: CodecParams, data: Cow<'a, [u8]>) -> Self {
        Self { coding, data: Data::Coded(data) }
    }

    fn depth(depth: Packed<'a>) -> Option<Self> {
        Some(Self { coding: CodecParams::of_pixels("gray", depth.size[0], depth.size[1])?, data: Data::Depth(depth) })
    }

    /// Its size in the message, and whether decoding can begin at it.
    pub fn size_and_key(&self) -> (u32, bool) {
        let (bytes, is_key) = match &self.data {
            Data::Coded(data) => (data.len(), self.coding.is_key(data)),
            Data::Depth(depth) => (depth.bytes(), true),
        };
        (u32::try_from(bytes).unwrap_or(0), is_key)
    }

    pub fn into_packet(self) -> Option<Vec<u8>> {
        match self.data {
            Data::Coded(data) => Some(data.into_owned()),
            Data::Depth(depth) => Some(depth.decode()?.greys()),
        }
    }
}

/// Whether it is meant to hold one, even if that cannot be read. Gives its format.
pub(super) fn format_of<'a>(message: &'a Value<'_>) -> Option<&'a str> {
    let raw = message.get("encoding").text().filter(|_| message.get("width").whole::<usize>().is_some());
    raw.or(message.get("format").text()).filter(|_| matches!(message.get("data"), Value::Bytes(_) | Value::Text(_)))
}

pub(super) fn of<'a>(message: &'a Value<'_>) -> Option<Payload<'a>> {
    let format = format_of(message)?.to_lowercase();
    let data = message.get("data").bytes()?;
    let whole = |name| message.get(name).whole::<usize>();
    if format == "pcm-s16" {
        let coding = CodecParams::of_samples(message.get("sample_rate").whole()?, whole("number_of_channels")?)?;
        return Some(Payload::coded(coding, data));
    }
    if let Some(&(_, name, pixel_bytes)) =
        PIXELS.iter().find(|(own, ..)| *own == format).filter(|_| whole("width").is_some())
    {
        let is_big = whole("is_bigendian") == Some(1);
        let order = if is_big { "be" } else { "le" };
        let name = if ["16", "32", "48"].iter().any(|bits| name.ends_with(bits)) {
            format!("{name}{order}")
        } else {
            name.to_owned()
        };
        let (width, height) = (whole("width")?, whole("height")?);
        let coding = CodecParams::of_pixels(&name, width, height)?;
        let row = width * pixel_bytes;
        // Half as many rows again hold the colours.
        let rows = if format.starts_with("nv") { height + height.div_ceil(2) } else { height };
        let step = whole("step").filter(|&step| step >= row).unwrap_or(row);
        let data = if step == row {
            data
        } else {
            data.chunks(step).filter_map(|padded| padded.get(..row)).collect::<Vec<_>>().concat().into()
        };
        return match &*format {
            _ if data.len() < row * rows => None,
            "16uc1" | "32fc1" => Payload::depth(Packed::raw([width, height], format == "32fc1", is_big, data)),
            _ => Some(Payload::coded(coding, data)),
        };
    }
    if format.contains("compresseddepth") || format.starts_with("16uc1") && data.starts_with(b"\x89PNG") {
        return Payload::depth(Packed::compressed(&format, data)?);
    }
    Some(Payload::coded(CodecParams::of_image(&data).or_else(|| CodecParams::of_video(&format))?, data))
}
