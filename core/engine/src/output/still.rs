//! Single pictures as PNG.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use hyperframes_media::{Converter, MediaError, Picture, Size, VideoDecoder, VideoTrack};
use hyperframes_store::atomic::write_whole;

/// A frame at its full displayed size, by the same seek as the player's.
pub fn still(track: &Arc<VideoTrack>, frame: usize) -> Result<Picture, MediaError> {
    let decoded = VideoDecoder::open(track)?.frame(frame)?;
    Converter::default().full_picture(&decoded)
}

pub fn write_png(path: &Path, picture: &Picture) -> io::Result<()> {
    write_whole(path, |out| encode_png(out, picture))
}

pub(crate) fn encode_png(out: &mut dyn Write, picture: &Picture) -> io::Result<()> {
    encode_rgb(out, picture.size, &picture.rgb())
}

pub(crate) fn encode_rgb(out: &mut dyn Write, size: Size, rgb: &[u8]) -> io::Result<()> {
    let side = |pixels: usize| u32::try_from(pixels).map_err(io::Error::other);
    let mut encoder = png::Encoder::new(out, side(size.width)?, side(size.height)?);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    // Trying each filter on each row takes twice as long, and gains little in a camera's picture.
    encoder.set_filter(png::Filter::Paeth);
    encoder.add_text_chunk("Software".to_owned(), hyperframes_formats::PNG_SOFTWARE.to_owned())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    Ok(writer.finish()?)
}
