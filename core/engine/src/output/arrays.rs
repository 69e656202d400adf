//! Pictures, sound and the frames of hyperframes in memory, for a program that embeds the engine.

use std::ops::Range;

use hyperframes_formats::Content;
use hyperframes_media::{Picture, SoundDecoder};
use hyperframes_model::assemble::Window;
use hyperframes_model::{Span, StreamKind, Time};

use super::line::Assembled;
use super::{WriteError, still};
use crate::recording::{Recording, StreamRef};

/// The picture that is on screen at `time`; `None` in a gap, or outside the stream.
pub fn picture(recording: &Recording, name: &str, time: Time) -> Result<Option<Picture>, WriteError> {
    let each = recording.stream_named(name, Some(StreamKind::Video))?;
    let frame =
        each.stream.frame_at(time).filter(|_| each.stream.gap_at(time).is_none() && each.stream.span().contains(time));
    let (Content::Video(track), Some(frame)) = (each.content, frame) else { return Ok(None) };
    still::still(track, frame).map(Some).map_err(|error| WriteError::of(&each.source.file.path, error))
}

/// Sound with its channels interleaved, and full scale at 1.
pub struct Sound {
    pub values: Vec<f32>,
    pub channels: usize,
}

/// The samples that are stamped in `span`. One that is missing between them is NaN, so that all keep their places.
pub fn sound(recording: &Recording, name: &str, span: Span) -> Result<Sound, WriteError> {
    let each = recording.stream_named(name, Some(StreamKind::Audio))?;
    let Content::Audio(track) = each.content else { return Err(WriteError::Failed(format!("{name} is no sound"))) };
    let failed = |error| WriteError::of(&each.source.file.path, error);
    let (mut decoder, mut values) = (SoundDecoder::open(track).map_err(failed)?, Vec::new());
    let Range { mut start, end } = each.stream.frames_in(span);
    while start < end {
        let gap = each.stream.gap_from(each.stream.time_of(start));
        let until = gap.map_or(end, |gap| each.stream.count_before(gap.span.middle()).clamp(start + 1, end));
        decoder.read(start..until, &mut values).map_err(failed)?;
        let missing = gap.filter(|_| until < end).map_or(0, |gap| gap.count);
        values.extend(std::iter::repeat_n(f32::NAN, missing * track.channels()));
        start = until;
    }
    Ok(Sound { values, channels: track.channels() })
}

/// The frames of one stream in one hyperframe, by their numbers.
pub struct Held<'a> {
    pub each: StreamRef<'a>,
    pub frames: Vec<usize>,
    /// Late frames of earlier hyperframes.
    pub carried: Vec<usize>,
}

impl Assembled {
    /// What the hyperframe of `window` holds of each stream but sound, among those that are cut together in that `part`.
    pub fn held(&self, part: usize, window: Window) -> Vec<Held<'_>> {
        let part = &self.windowing.parts[part];
        let streams = part.streams.iter().map(|&index| self.recording.stream(index)).enumerate();
        let mut held = Vec::new();
        for (own, each) in streams.filter(|(_, each)| each.stream.kind() != StreamKind::Audio) {
            let frames = part.present(own, window).into_iter().flatten().collect();
            let carried = part.replay().into_iter().flat_map(|replay| replay.carried(own, window.index));
            held.push(Held { each, frames, carried: carried.flatten().collect() });
        }
        held
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_formats::Job;

    use crate::schema::settings::Settings;
    use crate::testing::{folder_with_gap, open};

    #[test]
    fn a_hyperframe_holds_the_late_frames_that_were_carried_into_it() {
        let folder = folder_with_gap();
        let mut snapshot = open(folder.path());
        let given = [("watermark", "1ms"), ("close", "clock"), ("late", "next"), ("network", "wired,delay:25ms")];
        let given = given.map(|(name, text)| (name.to_owned(), vec![text.to_owned()]));
        snapshot.project.settings = Settings::default().with_named(&given).unwrap();
        let windowing = snapshot.windowing(&Job::default()).unwrap();
        let assembled = snapshot.assembled(windowing);
        let part = &assembled.windowing.parts[0];
        let window = part.windows.get(5).unwrap();
        let held = assembled.held(0, window).remove(0);
        assert!(!held.carried.is_empty());
        assert_eq!(held.carried.len(), part.hyperframe(window).streams[0].carried);
        assert!(held.carried.iter().all(|frame| *frame < held.frames[0]));
    }
}
