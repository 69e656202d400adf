//! Takes a camera's pictures, and the sound that goes with them, at the steady rate of a new movie.

use std::ops::Range;
use std::sync::Arc;

use hyperframes_formats::Content;
use hyperframes_media::write::MOVIE_SOUND_RATE;
use hyperframes_media::{Converter, Picture, Size, VideoDecoder};
use hyperframes_model::{Delta, Span, Time};

use super::WriteError;
use crate::analysis::fill::Fill;
use crate::analysis::mixer::{Mixer, Stereo};
use crate::recording::StreamRef;

pub(super) struct Film<'a> {
    pub each: StreamRef<'a>,
    pub size: Size,
    decoder: VideoDecoder,
    converter: Converter,
    shown: Option<(usize, Picture)>,
}

/// Less a row or a column where H.264 needs an even number.
pub(super) fn even(size: Size) -> Size {
    Size { width: size.width.max(2) & !1, height: size.height.max(2) & !1 }
}

impl<'a> Film<'a> {
    pub fn open(each: StreamRef<'a>) -> Result<Self, WriteError> {
        let Content::Video(track) = each.content else {
            return Err(WriteError::Failed(format!("{} is no camera", each.stream.id())));
        };
        let decoder = VideoDecoder::open(track).map_err(|error| WriteError::of(&each.source.file.path, error))?;
        Ok(Self { each, size: even(track.size), decoder, converter: Converter::unbiased(), shown: None })
    }

    pub fn picture(&mut self, frame: usize) -> Result<&Picture, WriteError> {
        let picture = match self.shown.take() {
            Some((shown, picture)) if shown == frame => Ok(picture),
            _ => self.decoder.frame(frame).and_then(|decoded| self.converter.picture(&decoded, self.size)),
        };
        let picture = picture.map_err(|error| WriteError::of(&self.each.source.file.path, error))?;
        Ok(&self.shown.insert((frame, picture)).1)
    }
}

/// The frames in `span`. Its edges may be another stream's stamps, which rounding has put just after the frames they mean.
fn frames_in(each: StreamRef<'_>, span: Span) -> Range<usize> {
    let slack = each.stream.period_at(span.start).unwrap_or_default().scaled(1, 100);
    each.stream.frames_in(span + -slack)
}

/// The times in `span` of so many frames in so many seconds. The first is on a frame of `lead`, unless that has a gap there.
pub(super) fn times(lead: StreamRef<'_>, span: Span, (frames, seconds): (usize, usize)) -> impl Iterator<Item = Time> {
    let period = Delta::SECOND.scaled(seconds, frames);
    let first = frames_in(lead, span).next().map(|frame| lead.stream.time_of(frame));
    let start = first.filter(|&first| first - span.start < period).unwrap_or(span.start);
    // A time that only rounding puts before the end belongs to what follows.
    let end = (span.end - period.scaled(1, 100)).max(start + Delta::NANOSECOND);
    (0..).map(move |number| start + Delta::SECOND.scaled(number * seconds, frames)).take_while(move |&time| time < end)
}

/// The frame that is nearest to `time`; `None` in a gap, or outside the stream. A picture is from within `span`, since
/// the next one may be rejected.
pub(super) fn frame_within(each: StreamRef<'_>, time: Time, span: Span) -> Option<usize> {
    let (nearest, inside) = (Fill::Nearest.pick(each, time, None)?.frame, frames_in(each, span));
    let is_picture = each.content.table().is_none();
    Some(if is_picture && !inside.is_empty() { nearest.clamp(inside.start, inside.end - 1) } else { nearest })
}

/// `None` unless the stream is a sound.
pub(super) fn mixer_of(each: StreamRef<'_>) -> Option<Mixer> {
    let Content::Audio(track) = each.content else { return None };
    Some(Mixer::of_track(each.stream.clone(), Arc::clone(track)))
}

/// The `count` samples of a movie's sound from `start` on, silent from `end` on. Without a mixer there are none.
pub(super) fn sound(mixer: Option<&mut Mixer>, start: Time, end: Time, count: usize) -> Vec<Stereo> {
    let Some(mixer) = mixer else { return Vec::new() };
    let time_of = |sample: usize| start + Delta::SECOND.scaled(sample, usize::from(MOVIE_SOUND_RATE));
    let times = (0..count).map(time_of).map(|time| (time < end).then_some(time));
    let mut sound = vec![[0.0; 2]; count];
    mixer.render(times, f64::from(MOVIE_SOUND_RATE), &mut sound);
    sound
}
