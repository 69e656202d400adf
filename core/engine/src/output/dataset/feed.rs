//! Takes one stream's frames for each row, and counts those that it leaves.

use std::collections::BTreeSet;
use std::ops::Range;

use hyperframes_formats::Content;
use hyperframes_formats::bag::{MessageReader, Messages};
use hyperframes_formats::table::Table;
use hyperframes_media::{AudioTrack, MediaError, Size};

use super::columns::{Column, Values, channel_names};
use super::layout::Tally;
use super::pictures::Pictures;
use super::rows::{Row, Rows};
use super::shape::Shape;
use super::{Options, sound};
use crate::analysis::fill::{Fill, Pick};
use crate::analysis::sampling::Sampling;
use crate::output::still::encode_rgb;
use crate::recording::StreamRef;

enum Frames<'a> {
    Pictures(Box<Pictures<'a>>),
    Sound(Box<sound::Reader>, &'a AudioTrack),
    Rows(&'a Table),
    Arrays(MessageReader<'a>),
}

/// One recording's stream, as it goes into its column.
pub(super) struct Feed<'a> {
    pub each: StreamRef<'a>,
    /// For each of the column's channels, the stream's own.
    channels: Vec<Option<usize>>,
    frames: Frames<'a>,
    pub tally: Tally,
    /// The frames before this have been counted as in a row or in none.
    reached: usize,
    /// Whether its last frame stands in where a row has none.
    is_held: bool,
}

/// The pictures that any row may take.
fn wanted_pictures(each: StreamRef<'_>, shape: &Shape, rows: &Rows<'_>, sampling: Sampling) -> BTreeSet<usize> {
    let mut wanted = BTreeSet::new();
    let most = if matches!(sampling, Sampling::OnChange(_)) { usize::MAX } else { shape.shape[0] };
    let noted = rows.for_each(|row| {
        wanted.extend(
            sampling.choose(each.stream, &row.present(each.index), row.window.span.start).into_iter().take(most),
        );
        Ok(())
    });
    noted.map(|_| wanted).unwrap_or_default()
}

impl<'a> Feed<'a> {
    pub fn open(each: StreamRef<'a>, shape: &Shape, rows: &Rows<'_>, options: &Options) -> Result<Self, MediaError> {
        let own = channel_names(each.content);
        let count = each.stream.timing().len();
        let channels = shape.channels.iter().map(|name| own.iter().position(|own| own == name)).collect();
        let frames = match (each.content, &each.source.streams[each.number].store) {
            (Content::Video(track), _) => {
                let size = Size { width: shape.shape[2], height: shape.shape[1] };
                let wanted = wanted_pictures(each, shape, rows, options.sampling);
                Frames::Pictures(Box::new(Pictures::open(each, track, wanted, options.fit, size)?))
            }
            (Content::Audio(track), _) => Frames::Sound(Box::new(sound::Reader::open(track)?), track),
            (_, store) if let Some(messages) = store.native::<Messages>().filter(|_| shape.array.is_some()) => {
                Frames::Arrays(messages.reader())
            }
            (Content::Table(table), _) => Frames::Rows(table),
        };
        let tally = Tally { frames: count, in_no_row: count, ..Tally::default() };
        let is_held = options.hold.iter().any(|name| super::rows::refers_to(name, &(shape.stream().to_owned(), each)));
        Ok(Self { each, channels, frames, tally, reached: 0, is_held })
    }

    pub fn fill(&mut self, row: &Row<'_>, column: &mut Column<'_>, options: &Options) -> Result<(), MediaError> {
        let each = self.each;
        let runs = row.present(each.index);
        let stamped = row.stamped(each);
        let before = self.tally;
        let present: usize = runs.iter().map(ExactSizeIterator::len).sum();
        let frames = each.stream.frames_in(row.window.span);
        if stamped > 0 {
            self.tally.in_no_row -= frames.end.saturating_sub(frames.start.max(self.reached));
            self.reached = self.reached.max(frames.end);
        }
        let mut taken = Vec::new();
        match &mut self.frames {
            // A frame that is held was counted in its own row.
            Frames::Rows(table) if stamped + present == 0 && self.is_held => {
                if let Some(Pick { frame, .. }) = Fill::Previous.pick(each, row.window.span.start, None) {
                    fill_rows(table, &[frame], &self.channels, column);
                    column.times.push(each.stream.time_of(frame).as_nanos());
                    column.mask.push(true);
                }
            }
            _ if present == 0 => {}
            Frames::Pictures(pictures) => {
                let chosen = options.sampling.choose(each.stream, &runs, row.window.span.start);
                self.tally.not_sampled += present - chosen.len();
                pictures.forget_before(frames.start);
                taken = fill_pictures(pictures, &chosen, column, options.sampling, &mut self.tally)?;
            }
            Frames::Sound(reader, track) => {
                reader.hold(frames)?;
                let stretches = sound::stretches(each.stream, track, column.shape.sample_rate, &runs, row.window.span);
                self.tally.written += fill_sound(reader, &stretches, &self.channels, column);
            }
            Frames::Rows(table) => {
                taken = first_frames(runs, column);
                fill_rows(table, &taken, &self.channels, column);
            }
            Frames::Arrays(reader) => {
                taken = first_frames(runs, column);
                for &frame in &taken {
                    fill_array(reader, frame, column);
                }
            }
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

/// As many as the column has room for.
fn first_frames(runs: Vec<Range<usize>>, column: &Column<'_>) -> Vec<usize> {
    runs.into_iter().flatten().take(column.shape.shape[0]).collect()
}

/// Gives those of the `chosen` frames that it has taken.
fn fill_pictures(
    pictures: &mut Pictures<'_>,
    chosen: &[usize],
    column: &mut Column<'_>,
    sampling: Sampling,
    tally: &mut Tally,
) -> Result<Vec<usize>, MediaError> {
    let (mut taken, mut last) = (Vec::new(), None::<Vec<u8>>);
    for &frame in chosen {
        match pictures.get(frame)? {
            Some(None) => tally.undecodable += 1,
            Some(Some(held)) if !sampling.takes(&held.rgb, last.as_deref()) => tally.not_sampled += 1,
            Some(Some(held)) if taken.len() < column.shape.shape[0] => {
                match (&held.measured, &mut column.values) {
                    (_, Values::Bytes(values)) => values.extend(&held.rgb),
                    (_, Values::Files(files)) => {
                        let size = Size { width: column.shape.shape[2], height: column.shape.shape[1] };
                        let mut file = Vec::new();
                        encode_rgb(&mut file, size, &held.rgb)?;
                        files.push(file);
                    }
                    (measured, values) => values.extend(measured.iter().flatten().copied().map(f64::from)),
                }
                last = matches!(sampling, Sampling::OnChange(_)).then(|| held.rgb.clone());
                taken.push(frame);
            }
            _ => {}
        }
    }
    Ok(taken)
}

/// Gives how many of the source's samples it has used.
fn fill_sound(
    reader: &sound::Reader,
    stretches: &[sound::Stretch],
    channels: &[Option<usize>],
    column: &mut Column<'_>,
) -> usize {
    let (Values::Singles(values), slots) = (&mut column.values, column.shape.shape[0]) else { return 0 };
    let (start, mut used) = (column.mask.len(), 0);
    for stretch in stretches {
        let first = stretch.slots.start.min(slots);
        let count = stretch.slots.end.min(slots) - first;
        column.mask.resize(start + first, false);
        column.mask.resize(start + first + count, true);
        values.resize((start + first) * channels.len(), 0.0);
        for slot in 0..count {
            values.extend(channels.iter().map(|own| own.map_or(0.0, |own| reader.value(stretch, slot, own))));
        }
        let (samples, all) = (stretch.samples.len(), stretch.slots.len());
        used += if count == all { samples } else { samples * count / all };
    }
    used
}

fn fill_rows(table: &Table, rows: &[usize], channels: &[Option<usize>], column: &mut Column<'_>) {
    if let Values::Categories(values) = &mut column.values {
        values.extend(rows.iter().map(|&row| column.ids.get(table.labels.at(row).as_str()).unwrap_or(&0)));
        return;
    }
    let cells =
        |&row: &usize| channels.iter().map(move |own| own.map_or(f64::NAN, |own| table.channels[own].values.at(row)));
    column.values.extend(rows.iter().flat_map(cells));
}

/// An array that is shorter than its column is filled up with NaN.
fn fill_array(reader: &mut MessageReader<'_>, frame: usize, column: &mut Column<'_>) {
    let Column { shape, values, .. } = column;
    let filled = reader.array(frame, shape.array.as_deref().unwrap_or_default(), |array| {
        let place_of = |name: &String| array.shape.columns.iter().position(|own| own == name);
        let places: Vec<_> =
            if shape.channels.is_empty() { vec![Some(0)] } else { shape.channels.iter().map(place_of).collect() };
        let numbers =
            |item| places.iter().map(move |place| place.and_then(|place| array.at(item, place)).unwrap_or(f64::NAN));
        values.extend((0..shape.shape[1]).flat_map(numbers));
    });
    if filled.is_none() {
        values.extend(std::iter::repeat_n(f64::NAN, shape.frame_values()));
    }
}
