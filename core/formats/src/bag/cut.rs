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

/// Latched messages go by the copy's first log time, which is early if a topic is stamped ahead. The fullest table tells
/// by how much.
fn lead_in(cut: &Cut<'_>, copies: &[SourceStream]) -> Option<(usize, hyperframes_model::Delta)> {
    let start = copies.iter().map(|copy| copy.timing.span().start).min()?;
    let tables =
        cut.excerpts.iter().enumerate().filter(|(_, own)| own.latched == 0 && own.stream.content.table().is_some());
    let with_copy = tables.filter_map(|(place, own)| {
        let is_it = |copy: &&SourceStream| {
            (&copy.name, &copy.key, copy.timing.len()) == (&own.stream.name, &own.stream.key, own.frames.len())
        };
        Some((place, copies.iter().find(is_it)?))
    });
    with_copy.max_by_key(|(_, copy)| copy.timing.len()).map(|(place, copy)| (place, copy.timing.span().start - start))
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

        let file = CutFile { lead_in: lead_in(cut, &copy.streams), ..CutFile::default() };
        let sidecar = cut.path.with_file_name(LISTING);
        let Some(text) = listing.filter(|_| !sidecar.exists()) else { return Ok(file) };
        fs::write(sidecar, text)?;
        Ok(CutFile { sidecar: Some(LISTING), ..file })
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
