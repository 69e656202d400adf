//! A video's pictures for the rows: as RGB, or as the values that were measured.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hyperframes_formats::Content;
use hyperframes_formats::bag::{self, Depth};
use hyperframes_media::{Converter, MediaError, Size, VideoDecoder, VideoTrack};

use crate::analysis::sampling::Fit;
use crate::recording::StreamRef;

/// The type and the unit of a video's values, if they are measurements such as depth.
pub(super) fn measured_as(each: StreamRef<'_>) -> Option<(&'static str, &'static str)> {
    let Content::Video(track) = each.content else { return None };
    match (each.store().native::<bag::Messages>(), track.measured_bits()) {
        (Some(messages), None) => messages.depth().map(|depth| match depth {
            bag::DepthUnit::Millimetres => ("uint16", "mm"),
            bag::DepthUnit::Metres => ("float32", "m"),
        }),
        (_, bits) => bits.map(|bits| (if bits <= 16 { "uint16" } else { "float32" }, "as in the source")),
    }
}

/// A picture at the size of its column.
pub(super) struct Held {
    pub rgb: Vec<u8>,
    /// Single precision holds 16 bits exactly.
    pub measured: Option<Vec<f32>>,
}

/// Decodes the pictures that any row wants, in order, so that none is decoded twice.
pub(super) struct Pictures<'a> {
    track: &'a Arc<VideoTrack>,
    decoder: VideoDecoder,
    converter: Converter,
    /// For a topic of depth images, whose track has only their greys.
    depths: Option<bag::MessageReader<'a>>,
    fit: Fit,
    size: Size,
    wanted: BTreeSet<usize>,
    /// `None` for one that does not decode.
    held: BTreeMap<usize, Option<Held>>,
}

impl<'a> Pictures<'a> {
    pub fn open(
        each: StreamRef<'a>,
        track: &'a Arc<VideoTrack>,
        wanted: BTreeSet<usize>,
        fit: Fit,
        size: Size,
    ) -> Result<Self, MediaError> {
        let depths = match each.store().native::<bag::Messages>() {
            Some(messages) => messages.depth().map(|_| messages.reader()),
            _ => None,
        };
        let decoder = VideoDecoder::open(track)?;
        let converter = Converter::default();
        let held = BTreeMap::new();
        Ok(Self { track, decoder, converter, depths, fit, size, wanted, held })
    }

    pub fn forget_before(&mut self, frame: usize) {
        self.held = self.held.split_off(&frame);
    }

    /// `None` if it is not among the wanted ones, and `Some(None)` if it does not decode.
    pub fn get(&mut self, frame: usize) -> Result<Option<&Option<Held>>, MediaError> {
        while let Some(next) = self.wanted.first().copied().filter(|&next| next <= frame) {
            self.wanted.remove(&next);
            let held = match self.decode(next) {
                Err(MediaError::Undecodable(_)) => None,
                held => Some(held?),
            };
            self.held.insert(next, held);
        }
        Ok(self.held.get(&frame))
    }

    fn decode(&mut self, frame: usize) -> Result<Held, MediaError> {
        let decoded = self.decoder.frame(frame)?;
        let measured = match &mut self.depths {
            Some(depths) => Some(match depths.depth(frame).ok_or(MediaError::Undecodable(frame))? {
                (size, Depth::Millimetres(values)) => (size, values.into_iter().map(f32::from).collect()),
                (size, Depth::Metres(values)) => (size, values),
            }),
            None => self.track.measured_bits().map(|_| decoded.measured()),
        };
        Ok(Held {
            rgb: self.fit.picture(&mut self.converter, &decoded, self.track.size, self.size)?.rgb(),
            measured: measured.map(|(own, values)| self.fit.nearest(&values, own, self.size)),
        })
    }
}
