//! Follows a video or sound file as it grows.

use std::path::Path;

use hyperframes_media::{GrowingIndex, MediaError, NewFrames};

use crate::live::{self, Follower, GrowingStream, Look, Reception};
use crate::{Input, Rate, ReadError, Sink};

pub(super) struct MediaFollower {
    index: GrowingIndex,
    /// What the last index gave. It has no streams here.
    sink: Sink,
    /// Its streams, if only their times are followed.
    streams: Vec<GrowingStream>,
}

impl MediaFollower {
    pub fn start(path: &Path) -> Result<Self, MediaError> {
        Ok(Self { index: GrowingIndex::start(path)?, sink: Sink::default(), streams: Vec::new() })
    }

    fn add_times(&mut self, look: &Look<'_>) -> Option<Sink> {
        let reception = self.sink.reception.as_ref()?;
        let arrival = |end, time| reception.on_own_clock(look.logs[0].of_bytes(end), time);
        for (stream, frames) in self.streams.iter_mut().zip(self.index.new_frames()?) {
            match frames {
                NewFrames::Pictures(pictures) => {
                    stream.add_pictures(pictures.iter().map(|own| (own.time, arrival(own.end, own.time), own.is_key)))
                }
                NewFrames::Sound(sound) => stream.add_sound(&sound, arrival),
            }
        }
        Some(Sink { streams: self.streams.iter().map(|own| own.stream.clone()).collect(), ..self.sink.clone() })
    }
}

impl Follower for MediaFollower {
    fn read_on(&mut self, input: &Input<'_>, look: &Look<'_>) -> Result<Option<Sink>, ReadError> {
        self.index.read_to(look.sizes[0], look.is_last);
        let has_old_tracks = !self.streams.is_empty();
        if !(self.index.has_news() || has_old_tracks && look.needs_content) {
            return Ok(None);
        }
        if let Some(sink) = (has_old_tracks && !look.needs_content).then(|| self.add_times(look)).flatten() {
            return Ok(Some(sink));
        }

        let mut sink = Sink::default();
        self.streams.clear();
        super::take_tracks(self.index.index(input.options.rate.map(Rate::hz))?, input, &mut sink);
        sink.reception = Reception::stamp(&mut sink.streams, sink.clock, look.logs, None);
        if !look.needs_content && sink.streams.iter().all(|stream| live::is_sure(stream, sink.reception.as_ref())) {
            self.streams = sink.streams.iter().cloned().map(GrowingStream::new).collect();
            self.sink = Sink { streams: Vec::new(), ..sink.clone() };
        }
        Ok(Some(sink))
    }

    fn has_stopped(&self) -> bool {
        self.index.has_stopped()
    }
}
