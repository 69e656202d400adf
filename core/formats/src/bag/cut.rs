//! Cuts a bag: which messages a span needs, and the check of what was written.

use std::fs;
use std::ops::Range;

use hyperframes_model::StreamKind;

use super::container::Container;
use super::write::{self, TopicExcerpt};
use super::{LISTING, Messages};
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

    fn shared_extension(&self) -> Option<&'static str> {
        (Container::of(&self.bag.files[0]) != Container::Mcap).then_some("mcap")
    }

    fn copies_packets(&self) -> bool {
        true
    }

    /// A topic's only message counts as latched, since it is there to hold for the whole log.
    fn latched_before(&self, stream: &SourceStream, first: usize) -> usize {
        match stream.content.kind() {
            StreamKind::Audio => 0,
            StreamKind::Video if first > 1 => 0,
            _ if self.channel.is_latched() && self.channel.accumulates() => first,
            _ if self.channel.is_latched() || stream.timing.len() == 1 => first.min(1),
            _ => 0,
        }
    }
}
