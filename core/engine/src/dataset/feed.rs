//! Takes one stream's frames for each row, and counts those that it leaves.

use std::collections::{BTreeMap, BTreeSet};

use hyperframes_media::{Converter, MediaError, Size, VideoDecoder};

use super::columns::{Column, Values, channel_names};
use super::layout::{Shape, Tally};
use super::rows::{Row, Rows};
use super::{Options, sound};
use crate::StreamRef;
use crate::read::Content;

/// Decodes the pictures that any row wants, in order, so that none is decoded twice.
struct Pictures {
    decoder: VideoDecoder,
    converter: Converter,
    wanted: BTreeSet<usize>,
    /// `None` for one that does not decode.
    held: BTreeMap<usize, Option<Vec<u8>>>,
}

/// One recording's stream, as it goes into its column.
pub(super) struct Feed<'a> {
    pub each: StreamRef<'a>,
    /// For each of the column's channels, the stream's own.
    channels: Vec<Option<usize>>,
    pictures: Option<Pictures>,
    sound: Option<sound::Reader>,
    pub tally: Tally,
    /// The frames before this have been counted as in a row or in none.
    reached: usize,
}

impl<'a> Feed<'a> {
    pub fn open(each: StreamRef<'a>, shape: &Shape, rows: &Rows<'_>, options: &Options) -> Result<Self, MediaError> {
        let (own, frames) = (channel_names(each.content), each.stream.timing().len());
        let channels = shape.channels.iter().map(|name| own.iter().position(|own| own == name)).collect();
        let mut feed = Self {
            each,
            channels,
            pictures: None,
            sound: None,
            tally: Tally { frames, in_no_row: frames, ..Tally::default() },
            reached: 0,
        };
        match each.content {
            Content::Video(track) => {
                let (mut wanted, most) = (
                    BTreeSet::new(),
                    if matches!(options.sampling, crate::sampling::Sampling::OnChange(_)) {
                        usize::MAX
                    } else {
                        shape.shape[0]
                    },
                );
                let chosen = |row: &Row<'_>| {
                    options.sampling.choose(each.stream, &row.present(each.index), row.window.span.start)
                };
                rows.for_each(|row| {
                    wanted.extend(chosen(row).into_iter().take(most));
                    Ok(())
                })
                .ok();
                feed.pictures = Some(Pictures {
                    decoder: VideoDecoder::open(track)?,
                    converter: Converter::default(),
                    wanted,
                    held: BTreeMap::new(),
                });
            }
            Content::Audio(track) => feed.sound = Some(sound::Reader::open(track)?),
            Content::Table(_) => {}
        }
        Ok(feed)
    }

    pub fn fill(&mut self, row: &Row<'_>, column: &mut Column<'_>, options: &Options) -> Result<(), MediaError> {
        let (each, slots) = (self.each, column.shape.shape[0]);
        let (runs, stamped, before) = (row.present(each.index), row.stamped(each), self.tally);
        let (present, frames): (usize, _) =
            (runs.iter().map(ExactSizeIterator::len).sum(), each.stream.frames_in(row.window.span));
        if stamped > 0 {
            self.tally.in_no_row -= frames.end.saturating_sub(frames.start.max(self.reached));
            self.reached = self.reached.max(frames.end);
        }
        let mut taken = Vec::new();
        match (each.content, &mut column.values, &mut self.pictures, &mut self.sound) {
            _ if present == 0 => {}
            (Content::Video(track), Values::Pictures(values), Some(pictures), _) => {
                let size = Size { width: column.shape.shape[2], height: column.shape.shape[1] };
                let chosen = options.sampling.choose(each.stream, &runs, row.window.span.start);
                self.tally.not_sampled += present - chosen.len();
                pictures.held = pictures.held.split_off(&frames.start);
                for frame in chosen {
                    while let Some(next) = pictures.wanted.first().copied().filter(|&next| next <= frame) {
                        pictures.wanted.remove(&next);
                        let picture = match pictures.decoder.frame(next) {
                            Err(MediaError::Undecodable(_)) => None,
                            decoded => {
                                Some(options.fit.picture(&mut pictures.converter, &decoded?, track.size, size)?.rgb())
                            }
                        };
                        pictures.held.insert(next, picture);
                    }
                    match pictures.held.get(&frame) {
                        Some(None) => self.tally.undecodable += 1,
                        Some(Some(rgb))
                            if !options
                                .sampling
                                .takes(rgb, taken.last().map(|_| &values[values.len() - rgb.len()..])) =>
                        {
                            self.tally.not_sampled += 1
                        }
                        Some(Some(rgb)) if taken.len() < slots => {
                            values.extend(rgb);
                            taken.push(frame);
                        }
                        _ => {}
                    }
                }
            }
            (Content::Audio(track), Values::Sound(values), _, Some(reader)) => {
                reader.hold(frames)?;
                let start = column.mask.len();
                for stretch in
                    sound::stretches(each.stream, track.rate, column.shape.sample_rate, &runs, row.window.span)
                {
                    let (first, count) = (
                        stretch.slots.start.min(slots),
                        stretch.slots.end.min(slots).saturating_sub(stretch.slots.start),
                    );
                    column.mask.resize(start + first, false);
                    column.mask.resize(start + first + count, true);
                    values.resize((start + first) * self.channels.len(), 0.0);
                    for slot in 0..count {
                        values.extend(
                            self.channels.iter().map(|own| own.map_or(0.0, |own| reader.value(&stretch, slot, own))),
                        );
                    }
                    self.tally.written += if count == stretch.slots.len() {
                        stretch.samples.len()
                    } else {
                        stretch.samples.len() * count / stretch.slots.len()
                    };
                }
            }
            (Content::Table(table), values, ..) => {
                taken.extend(runs.into_iter().flatten().take(slots));
                match values {
                    Values::Categories(values) => {
                        values.extend(taken.iter().map(|&row| column.ids.get(table.labels[row].as_str()).unwrap_or(&0)))
                    }
                    Values::Numbers(values) => values.extend(taken.iter().flat_map(|&row| {
                        self.channels
                            .iter()
                            .map(move |own| own.map_or(f64::NAN, |own| table.channels[own].values.at(row)))
                    })),
                    _ => {}
                }
            }
            _ => {}
        }
        column.times.extend(taken.iter().map(|&frame| each.stream.time_of(frame).as_nanos()));
        column.mask.extend(taken.iter().map(|_| true));
        let used = |tally: &Tally| tally.written + tally.not_sampled + tally.undecodable;
        self.tally.written += taken.len();
        self.tally.not_in_time += stamped - present;
        self.tally.over_the_cap += present - (used(&self.tally) - used(&before));
        Ok(())
    }
}
