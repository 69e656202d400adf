//! A topic's messages, which stay in their file until they are asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_media::{CodecParams, FetchPacket, PacketSource, Size};
use hyperframes_model::Time;
use hyperframes_store::Column;

use super::arrays::{self, Array, ArrayShape};
use super::clocks::Rule;
use super::container::Fetcher;
use super::depth::{Depth, DepthUnit};
use super::fields::{self, Field, Level};
use super::payload::{self, Data};
use super::records::MessageLocation;
use super::value::{Decoder, Value};
use super::{Bag, Channel};
use crate::live::ArrivalLog;

/// A topic's messages, in the order of their stream's frames or packets.
#[derive(Clone, Debug)]
pub struct Messages {
    pub(super) bag: Arc<Bag>,
    pub(super) channel: Channel,
    pub(super) places: Column<MessageLocation>,
    pub(super) decoder: Option<Arc<Decoder>>,
    pub(super) key: Option<String>,
    pub(super) coding: Option<CodecParams>,
    pub(super) rule: Rule,
    pub(super) depth: Option<DepthUnit>,
    /// In a log, the level of each.
    pub levels: Vec<Level>,
    /// Its scans and clouds, by their names.
    pub arrays: BTreeMap<String, ArrayShape>,
}

impl PacketSource for Messages {
    fn open(self: Arc<Self>) -> FetchPacket {
        let mut fetcher = Fetcher::default();
        Box::new(move |number| {
            let message = self.decode(&mut fetcher, number)?;
            payload::of(&message).filter(|payload| Some(payload.coding) == self.coding)?.into_packet()
        })
    }
}

impl Messages {
    fn decode<'a>(&'a self, fetcher: &'a mut Fetcher, number: usize) -> Option<Value<'a>> {
        let (_, data) = fetcher.message(&self.bag, self.places.get(number)?)?;
        self.decoder.as_ref()?.decode(data)
    }

    /// When each came, by the logs of the bag's files.
    pub(crate) fn arrivals_by<'a>(&'a self, logs: &'a [ArrivalLog]) -> impl Iterator<Item = Option<Time>> {
        self.places.iter().map(|place| place.arrival_by(logs))
    }

    /// The unit of its pictures, if they are depth images.
    pub fn depth(&self) -> Option<DepthUnit> {
        self.depth
    }

    /// Whether they are scans or clouds.
    pub fn has_points(&self) -> bool {
        let has_axes = |cloud: &ArrayShape| ["x", "y"].iter().all(|axis| cloud.columns.iter().any(|own| own == axis));
        self.arrays.contains_key("ranges") || self.arrays.get("points").is_some_and(has_axes)
    }

    pub fn reader(&self) -> MessageReader<'_> {
        MessageReader { messages: self, fetcher: Fetcher::default() }
    }
}

/// Decodes messages by their numbers. It is quickest in their order.
pub struct MessageReader<'a> {
    messages: &'a Messages,
    fetcher: Fetcher,
}

impl MessageReader<'_> {
    pub fn depth(&mut self, number: usize) -> Option<(Size, Depth)> {
        let message = self.messages.decode(&mut self.fetcher, number)?;
        let Data::Depth(packed) = payload::of(&message)?.data else { return None };
        Some((Size { width: packed.size[0], height: packed.size[1] }, packed.decode()?))
    }

    pub fn fields(&mut self, number: usize) -> Option<Vec<Field>> {
        Some(Field::of_message(&self.messages.decode(&mut self.fetcher, number)?))
    }

    /// At most `max_points` points of a scan or a cloud, as x, y and z in metres.
    pub fn points(&mut self, number: usize, max_points: usize) -> Option<Vec<[f64; 3]>> {
        Some(fields::points(&self.messages.decode(&mut self.fetcher, number)?, max_points))
    }

    /// Gives `take` the array of that name, if the message has it.
    pub fn array<T>(&mut self, number: usize, name: &str, take: impl FnMut(&Array<'_>) -> T) -> Option<T> {
        arrays::named(&self.messages.decode(&mut self.fetcher, number)?, name, take)
    }
}
