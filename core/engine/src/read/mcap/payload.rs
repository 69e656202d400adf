//! The picture or sound in a message.

use std::borrow::Cow;

use hyperframes_media::Coding;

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
];
/// Before the PNG in a `compressedDepth` image.
const DEPTH_HEADER_BYTES: usize = 12;

/// From black at the camera to white at ten metres, with most of the greys near by. No depth is black.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
fn grey_of_depth(metres: f32) -> u8 {
    (255.0 * (metres / 10.0).sqrt()) as u8
}

/// Whether it is meant to hold one, even if that cannot be read. Gives its format.
pub(super) fn format_of<'a>(message: &'a Value<'_>) -> Option<&'a str> {
    let raw = message.get("encoding").text().filter(|_| message.get("width").whole::<usize>().is_some());
    raw.or(message.get("format").text()).filter(|_| matches!(message.get("data"), Value::Bytes(_) | Value::Text(_)))
}

pub(super) fn of<'a>(message: &'a Value<'_>) -> Option<(Coding, Cow<'a, [u8]>)> {
    let (format, data) = (format_of(message)?.to_lowercase(), message.get("data").bytes()?);
    let whole = |name| message.get(name).whole::<usize>();
    if format == "pcm-s16" {
        return Some((Coding::of_samples(message.get("sample_rate").whole()?, whole("number_of_channels")?)?, data));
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
        let (coding, row) = (Coding::of_pixels(&name, width, height)?, width * pixel_bytes);
        let step = whole("step").filter(|&step| step >= row).unwrap_or(row);
        let data = if step == row {
            data
        } else {
            data.chunks(step).filter_map(|padded| padded.get(..row)).collect::<Vec<_>>().concat().into()
        };
        let metres: Vec<f32> = match &*format {
            _ if data.len() < row * height => return None,
            "16uc1" => data
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| {
                    f32::from(if is_big { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }) / 1000.0
                })
                .collect(),
            "32fc1" => data
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| if is_big { f32::from_be_bytes(bytes) } else { f32::from_le_bytes(bytes) })
                .collect(),
            _ => return Some((coding, data)),
        };
        return Some((Coding::of_pixels("gray", width, height)?, metres.into_iter().map(grey_of_depth).collect()));
    }
    let data = if format.contains("compresseddepth") { data.get(DEPTH_HEADER_BYTES..)?.to_vec().into() } else { data };
    Some((Coding::of_image(&data).or_else(|| Coding::of_video(&format))?, data))
}
