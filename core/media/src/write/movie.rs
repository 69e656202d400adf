//! An MP4 that plays anywhere: H.264 in 4:2:0 at a steady rate, and AAC.

use std::path::Path;

use ffmpeg_next::Rational;
use ffmpeg_next::codec::{Id, Parameters, encoder};

use super::muxer::{Muxer, receive};
use super::picture_encoder::Quality;
use super::rgba_encoder::RgbaEncoder;
use super::sound_encoder::SoundEncoder;
use crate::sound_format::{Precision, SoundFormat};
use crate::{ChannelLayout, MediaError, Picture, Size};

/// Samples of sound in a second.
pub const MOVIE_SOUND_RATE: u16 = 48_000;

/// Marks the file, so that it is not taken for a camera of the recording that it is saved into.
pub(crate) const PREVIEW_COMMENT: &str = "Hyperframes preview";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoviePurpose {
    /// Small, and tagged so that it is never loaded as a source.
    Preview,
    /// Close to the source, and tagged like a preview.
    Clip,
    /// Close to the source, and not tagged, since it is a camera of a new dataset.
    Camera,
}

#[derive(Clone, Copy, Debug)]
pub struct MovieParams {
    /// Both sides must be even.
    pub size: Size,
    /// So many pictures in so many seconds.
    pub rate: (u16, u16),
    pub has_sound: bool,
    pub purpose: MoviePurpose,
}

pub struct Movie {
    muxer: Muxer,
    pictures: RgbaEncoder,
    picture_count: usize,
    /// A picture's length in its track's ticks.
    ticks: i64,
    sound: Option<SoundEncoder>,
    /// The interleaved stereo values that do not yet fill a block.
    unsent: Vec<f32>,
    samples_sent: i64,
}

fn drain(muxer: &mut Muxer, track: usize, encoder: &mut encoder::Encoder, ticks: i64) -> Result<(), MediaError> {
    while let Some(mut packet) = receive(encoder)? {
        packet.set_duration(packet.duration().max(1) * ticks);
        packet.set_pts(packet.pts().map(|count| count * ticks));
        packet.set_dts(packet.dts().map(|count| count * ticks));
        muxer.write(track, packet)?;
    }
    Ok(())
}

impl Movie {
    pub fn create(
        path: &Path,
        MovieParams { size, rate: (frames, seconds), has_sound, purpose }: MovieParams,
    ) -> Result<Self, MediaError> {
        let mut muxer = Muxer::create(path, "mp4")?;
        let rate = Rational(frames.into(), seconds.into());
        let quality = if purpose == MoviePurpose::Preview { Quality::Preview } else { Quality::Faithful };
        let mut pictures = RgbaEncoder::open(size, rate, quality)?;
        muxer.add_track(Parameters::from(&*pictures.encoder()), frames.into(), None)?;
        let stereo = SoundFormat { rate: MOVIE_SOUND_RATE.into(), layout: ChannelLayout::numbered(2) };
        let sound = has_sound.then(|| SoundEncoder::open(Id::AAC, Precision::Float, stereo)).transpose()?;
        if let Some(sound) = &sound {
            muxer.add_track(sound.parameters(), MOVIE_SOUND_RATE.into(), None)?;
        }
        if purpose != MoviePurpose::Camera {
            muxer.set_tags(&vec![("comment".to_owned(), PREVIEW_COMMENT.to_owned())]);
        }
        muxer.begin()?;
        Ok(Self {
            muxer,
            pictures,
            picture_count: 0,
            ticks: seconds.into(),
            sound,
            unsent: Vec::new(),
            samples_sent: 0,
        })
    }

    /// The next picture, and the sound that goes with it.
    pub fn add(&mut self, picture: &Picture, stereo: &[[f32; 2]]) -> Result<(), MediaError> {
        self.pictures.send(picture, self.picture_count)?;
        self.picture_count += 1;
        drain(&mut self.muxer, 0, self.pictures.encoder(), self.ticks)?;
        self.unsent.extend(stereo.as_flattened());
        self.send_sound(false)
    }

    fn send_sound(&mut self, is_last: bool) -> Result<(), MediaError> {
        let Some(sound) = &mut self.sound else { return Ok(()) };
        let values = &mut self.unsent;
        while values.len() >= if is_last { 1 } else { 2 * sound.block() } {
            let block: Vec<f64> = values.drain(..values.len().min(2 * sound.block())).map(f64::from).collect();
            sound.send(&block, self.samples_sent)?;
            self.samples_sent += i64::try_from(block.len() / 2).unwrap_or(0);
            drain(&mut self.muxer, 1, &mut sound.encoder, 1)?;
        }
        if is_last {
            sound.encoder.send_eof()?;
            drain(&mut self.muxer, 1, &mut sound.encoder, 1)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), MediaError> {
        self.pictures.encoder().send_eof()?;
        drain(&mut self.muxer, 0, self.pictures.encoder(), self.ticks)?;
        self.send_sound(true)?;
        self.muxer.finish()
    }
}
