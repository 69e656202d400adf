//! A topic's messages, which stay in their file until they are asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_media::{Coding, Fetch, Size, Supply};

use super::arrays::{self, Array, ArrayShape};
use super::clocks::Rule;
use super::depth::{Depth, DepthUnit};
use super::payload::{self, Data};
use super::records::{Fetcher, Place};
use super::value::{Decoder, Value};
use super::{Bag, Channel};

/// They are in the order of their stream's frames or packets.
#[derive(Debug)]
pub(crate) struct Messages {
    pub(super) bag: Arc<Bag>,
    pub(super) channel: Channel,
    pub(super) places: Vec<Place>,
    pub(super) decoder: Option<Decoder>,
    pub(super) coding: Option<Coding>,
    pub(super) rule: Rule,
    pub(super) depth: Option<DepthUnit>,
    /// Its scans and clouds, by their names.
    pub arrays: BTreeMap<String, ArrayShape>,
}

impl Supply for Messages {
    fn open(self: Arc<Self>) -> Fetch {
        let mut fetcher = Fetcher::default();
        Box::new(move |number| {
            let message = self.decode(&mut fetcher, number)?;
            payload::of(&message).filter(|payload| Some(payload.coding) == self.coding)?.into_packet()
        })
    }
}

impl Messages {
    fn decode<'a>(&'a self, fetcher: &'a mut Fetcher, number: usize) -> Option<Value<'a>> {
        let (_, data) = fetcher.message(&self.bag.files, *self.places.get(number)?)?;
        self.decoder.as_ref()?.decode(data)
    }

    /// The unit of its pictures, if they are depth images.
    pub fn depth(&self) -> Option<DepthUnit> {
        self.depth
    }

    pub fn reader(&self) -> MessageReader<'_> {
        MessageReader { messages: self, fetcher: Fetcher::default() }
    }

    /// Whether its publishers keep their last message for late subscribers. ROS 2 calls that transient local
    /// durability, and ROS 1 latching. Static transforms always are, also where a converter has lost the word.
    pub fn is_latched(&self) -> bool {
        let Channel { topic, metadata, .. } = &self.channel;
        let is_durable = |profiles: &String| {
            let mut settings = profiles.lines().filter_map(|line| line.trim_start_matches([' ', '-']).split_once(':'));
            settings.any(|(name, value)| name == "durability" && matches!(value.trim(), "1" | "transient_local"))
        };
        metadata.get("offered_qos_profiles").is_some_and(is_durable)
            || metadata.get("latching").is_some_and(|latching| matches!(&**latching, "1" | "true"))
            || topic.ends_with("tf_static")
    }

    /// Whether each message adds to those before it, as transforms do, and does not replace them.
    pub fn accumulates(&self) -> bool {
        let Channel { topic, schema, .. } = &self.channel;
        topic.ends_with("tf_static") || schema.name.ends_with("TFMessage") || schema.name.contains("FrameTransform")
    }
}

/// It is quickest in the order of the messages.
pub(crate) struct MessageReader<'a> {
    messages: &'a Messages,
    fetcher: Fetcher,
}

impl MessageReader<'_> {
    pub fn depth(&mut self, number: usize) -> Option<(Size, Depth)> {
        let message = self.messages.decode(&mut self.fetcher, number)?;
        let Data::Depth(packed) = payload::of(&message)?.data else { return None };
        Some((Size { width: packed.size[0], height: packed.size[1] }, packed.decode()?))
    }

    /// Gives `take` the array of that name, if the message has it.
    pub fn array<T>(&mut self, number: usize, name: &str, take: impl FnMut(&Array<'_>) -> T) -> Option<T> {
        arrays::named(&self.messages.decode(&mut self.fetcher, number)?, name, take)
    }
}
