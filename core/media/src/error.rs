use crate::index::{MAX_PIXELS, MAX_TRACKS};

/// Why media could not be read. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum MediaError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is not a video or sound file, or its header is damaged")]
    NotMedia,
    #[error("its index is missing or damaged, as when a recording is cut off before it is closed")]
    NoIndex,
    #[error("it is a playlist, a script, a single image or text, not a recording")]
    NotARecording,
    #[error("it has no picture and no sound")]
    NoTracks,
    #[error("it holds no whole frame")]
    NoFrames,
    #[error("it has {0} tracks; the limit is {MAX_TRACKS}")]
    TooManyTracks(usize),
    #[error("its pictures are {0}×{1}; the limit is {limit} megapixels", limit = MAX_PIXELS / 1_000_000)]
    PictureTooLarge(usize, usize),
    #[error("this FFmpeg has no decoder for {0}")]
    NoDecoder(&'static str),
    #[error("frame {0} is damaged and cannot be decoded")]
    Undecodable(usize),
    #[error("the file has changed since it was opened")]
    Changed,
    #[error("this FFmpeg has no encoder for {0}")]
    NoEncoder(&'static str),
    #[error("what was written differs from the source: {0}")]
    Differs(String),
    /// One way of writing a file would lose something.
    #[error("{0}")]
    Unfit(String),
    #[error("cancelled")]
    Cancelled,
    #[error("{0}")]
    Ffmpeg(#[from] ffmpeg_next::Error),
}
