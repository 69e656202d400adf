//! Opens one file, and only that file.

use std::ffi::CStr;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use ffmpeg_next::format::context::{Input, StreamIo};
use ffmpeg_next::{Dictionary, Error, Packet, codec, ffi, format};

use crate::excerpt::Excerpt;
use crate::index::MAX_PIXELS;
use crate::{MediaError, riff};

/// Demuxers that follow references to other files, run scripts, or take text for pictures.
const REFUSED: &[&str] = &[
    "avisynth",
    "bin",
    "concat",
    "dash",
    "hls",
    "image2",
    "image2pipe",
    "imf",
    "rtp",
    "rtsp",
    "sap",
    "sdp",
    "tty",
    "vapoursynth",
    "vobsub",
    "webm_dash_manifest",
];
/// Some demuxers report the same damage for ever.
const MAX_ERRORS_IN_A_ROW: usize = 1000;

static ALLOWED_FORMATS: LazyLock<String> = LazyLock::new(|| {
    crate::log::install();
    // Initialising only fills in the error texts, and cannot fail.
    ffmpeg_next::init().ok();
    let mut position = std::ptr::null_mut();
    let names = std::iter::from_fn(|| {
        // SAFETY: the iterator gives null or a static format whose name is a static C string.
        unsafe { ffi::av_demuxer_iterate(&raw mut position).as_ref().map(|format| CStr::from_ptr(format.name)) }
    });
    let allowed = names.filter_map(|name| name.to_str().ok()).filter(|name| !REFUSED.contains(name));
    allowed.collect::<Vec<_>>().join(",")
});

pub(crate) fn initialise() {
    LazyLock::force(&ALLOWED_FORMATS);
}

pub(crate) fn open(path: &Path) -> Result<Input, MediaError> {
    open_excerpt(path, None)
}

/// Opens some bytes of a file as if they were all of it.
pub(crate) fn open_excerpt(path: &Path, bytes: Option<Range<u64>>) -> Result<Input, MediaError> {
    let (mut file, mut options) = (File::open(path)?, Dictionary::new());
    if riff::stale_data_size(&file).is_some() {
        options.set("ignore_length", "1");
    }
    file.rewind()?;
    // A whole file may grow while it is open.
    let reader = match bytes {
        Some(bytes) => StreamIo::from_read_seek(Excerpt::new(file, bytes)?)?,
        None => StreamIo::from_read_seek(file)?,
    };
    open_stream(path, reader, options)
}

/// Opens what `reader` gives of the file at `path`.
pub(crate) fn open_stream(path: &Path, reader: StreamIo, mut options: Dictionary<'_>) -> Result<Input, MediaError> {
    options.set("format_whitelist", &ALLOWED_FORMATS);
    options.set("protocol_whitelist", "none");
    // FFmpeg never sees the path, which it might take for a URL. The extension helps it to tell raw streams.
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let hint = format!("source.{}", extension.replace(|letter: char| !letter.is_ascii_alphanumeric(), ""));
    format::input_from_stream(reader, Some(&hint), Some(options)).map_err(|error| {
        let head = head(path).unwrap_or_default();
        match error {
            _ if head.get(4..8) == Some(b"ftyp") => MediaError::NoIndex,
            _ if head.starts_with(b"#EXTM3U") || head.starts_with(b"ffconcat") => MediaError::NotARecording,
            Error::Other { errno: ffi::EINVAL } | Error::InvalidData | Error::Eof => MediaError::NotMedia,
            other => other.into(),
        }
    })
}

/// The first bytes of a file.
fn head(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(32).read_to_end(&mut head)?;
    Ok(head)
}

/// The next packet of any track, passing over damage. `None` at the end of the file.
pub(crate) fn read_packet(input: &mut Input) -> Result<Option<Packet>, Error> {
    for _ in 0..MAX_ERRORS_IN_A_ROW {
        // Reading into a used packet leaks its buffer.
        let mut packet = Packet::empty();
        match packet.read(input) {
            Ok(()) => return Ok(Some(packet)),
            Err(Error::Eof) => return Ok(None),
            Err(Error::InvalidData | Error::Other { errno: ffi::EAGAIN }) => {}
            Err(error) => return Err(error),
        }
    }
    Err(Error::InvalidData)
}

/// Whether an edit list hides it.
pub(crate) fn is_edited_out(packet: &Packet) -> bool {
    // SAFETY: the packet is alive. ffmpeg-next does not name this flag.
    let flags = unsafe { (*ffmpeg_next::packet::Ref::as_ptr(packet)).flags };
    flags & ffi::AV_PKT_FLAG_DISCARD != 0
}

/// `target` is a time in the track's ticks, or with `AVSEEK_FLAG_BYTE` a position.
pub(crate) fn seek(input: &mut Input, track: usize, target: i64, flags: i32) -> Option<()> {
    // SAFETY: the context is open, and FFmpeg checks the track number.
    (unsafe { ffi::av_seek_frame(input.as_mut_ptr(), track.try_into().ok()?, target, flags) } >= 0).then_some(())
}

/// A track's declared parameters.
pub(crate) fn parameters<'a>(stream: &'a format::stream::Stream<'_>) -> &'a ffi::AVCodecParameters {
    // SAFETY: every stream has parameters, which live as long as its borrowed context.
    unsafe { &*(*stream.as_ptr()).codecpar }
}

/// The codec's own header, such as the parameter sets of H.264.
pub(crate) fn extradata(parameters: &ffi::AVCodecParameters) -> &[u8] {
    match usize::try_from(parameters.extradata_size) {
        // SAFETY: the parameters own that many bytes.
        Ok(size @ 1..) => unsafe { std::slice::from_raw_parts(parameters.extradata, size) },
        _ => &[],
    }
}

/// Some of the `AV_CODEC_PROP_` flags.
pub(crate) fn properties(codec: codec::Id) -> i32 {
    // SAFETY: the descriptor is null or static.
    unsafe { ffi::avcodec_descriptor_get(codec.into()).as_ref() }.map_or(0, |descriptor| descriptor.props)
}

pub(crate) fn is_only_lossless(codec: codec::Id) -> bool {
    properties(codec) & (ffi::AV_CODEC_PROP_LOSSLESS | ffi::AV_CODEC_PROP_LOSSY) == ffi::AV_CODEC_PROP_LOSSLESS
}

/// The same as [`decoder`]. A `.webm` file keeps alpha beside the packets, where only libvpx looks for it.
pub(crate) fn track_decoder(stream: &format::stream::Stream<'_>) -> Result<codec::decoder::Opened, MediaError> {
    let with_alpha = match stream.parameters().id() {
        _ if stream.metadata().get("alpha_mode") != Some("1") => None,
        codec::Id::VP8 => codec::decoder::find_by_name("libvpx"),
        codec::Id::VP9 => codec::decoder::find_by_name("libvpx-vp9"),
        _ => None,
    };
    match with_alpha {
        Some(codec) => open_decoder(codec, stream.parameters()),
        None => decoder(stream.parameters()),
    }
}

/// Opens the decoder of a track. Sound comes out whole, as the index trims its priming and padding.
pub(crate) fn decoder(parameters: codec::Parameters) -> Result<codec::decoder::Opened, MediaError> {
    initialise();
    let codec = codec::decoder::find(parameters.id()).ok_or(MediaError::NoDecoder(parameters.id().name()))?;
    open_decoder(codec, parameters)
}

fn open_decoder(
    codec: ffmpeg_next::Codec,
    parameters: codec::Parameters,
) -> Result<codec::decoder::Opened, MediaError> {
    let mut options = Dictionary::new();
    if codec.is_video() {
        options.set("threads", "auto");
        options.set("max_pixels", &MAX_PIXELS.to_string());
    } else {
        options.set("flags2", "+skip_manual");
    }
    Ok(codec::Context::from_parameters(parameters)?.decoder().open_as_with(codec, options)?)
}
