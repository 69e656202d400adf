//! Cuts a bag: which messages a span needs, and the check of what was written.

use std::fs;
use std::ops::Range;

use hyperframes_model::StreamKind;

use super::write::{self, TopicExcerpt};
use super::{Channel, LISTING, Messages};
use crate::cut::{Cut, CutError, CutFile, Cutter};
use crate::{Content, ImportOptions, SourceStream};

/// The numbers of the messages that hold some frames.
fn messages_of(content: &Content, frames: Range<usize>) -> Vec<usize> {
    match content {
        _ if frames.is_empty() => Vec::new(),
        Content::Audio(track) => (track.packet_of(frames.start)..=track.packet_of(frames.end - 1)).collect(),
        Content::Video(track) => track.packets_of(&frames),
        Content::Table(_) => frames.collect(),
    }
}

impl Cutter for Messages {
    fn cut(&self, cut: &Cut<'_>) -> Result<CutFile, CutError> {
        let mut topics = Vec::new();
        for excerpt in &cut.excerpts {
            let Some(messages) = excerpt.stream.store.native::<Self>() else { continue };
            let first_timely = excerpt.frames.start + excerpt.latched;
            topics.push(TopicExcerpt {
                messages,
                latched: messages_of(&excerpt.stream.content, excerpt.frames.start..first_timely),
                numbers: messages_of(&excerpt.stream.content, first_timely..excerpt.frames.end),
            });
        }
        let listing = write::write(&topics, cut.path, &|fraction| (cut.progress)(0.7 * fraction))?;
        let copy = crate::read_back(cut.path, &ImportOptions::default()).map_err(CutError::Differs)?;
        let copies: Vec<&Self> = copy.streams.iter().filter_map(|stream| stream.store.native()).collect();
        write::compare(&topics, &copies)?;

        let sidecar = cut.path.with_file_name(LISTING);
        let Some(text) = listing.filter(|_| !sidecar.exists()) else { return Ok(CutFile::default()) };
        fs::write(sidecar, text)?;
        Ok(CutFile { sidecar: Some(LISTING), ..CutFile::default() })
    }

    fn copies_packets(&self) -> bool {
        true
    }

    /// A topic's only message counts as latched, since it is there to hold for the whole log.
    fn latched_before(&self, stream: &SourceStream, first: usize) -> usize {
        match stream.content.kind() {
            StreamKind::Audio => 0,
            StreamKind::Video if first > 1 => 0,
            _ if self.is_latched() && self.accumulates() => first,
            _ if self.is_latched() || stream.timing.len() == 1 => first.min(1),
            _ => 0,
        }
    }
}

impl Messages {
    /// Whether its publishers keep their last message for late subscribers. ROS 2 calls that transient local
    /// durability, and ROS 1 latching. Static transforms always are, also where a converter has lost the word.
    fn is_latched(&self) -> bool {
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
    fn accumulates(&self) -> bool {
        let Channel { topic, schema, .. } = &self.channel;
        topic.ends_with("tf_static") || schema.name.ends_with("TFMessage") || schema.name.contains("FrameTransform")
    }
}
