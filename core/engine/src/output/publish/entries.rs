//! Makes entries of one source's hyperframes: where their frames are, their pictures, and what is shed of them.

use std::collections::{BTreeMap, btree_map};
use std::ops::Range;
use std::sync::Arc;

use hyperframes_formats::Content;
use hyperframes_media::{Converter, MediaError, Size, VideoDecoder};
use hyperframes_model::Time;
use schemars::JsonSchema;
use serde::Serialize;

use super::PublishError;
use super::pictures::Store;
use super::shedding::Spared;
use crate::output::line::Line;
use crate::recording::{StreamId, StreamRef};

/// A published hyperframe.
#[derive(Serialize, JsonSchema)]
pub struct Entry<'a> {
    /// The same whenever this hyperframe is sent again.
    id: String,
    /// Names this replay of its source, whose indices rise by one from `first_index`, less any that were shed.
    series: &'a str,
    first_index: usize,
    is_last: bool,
    /// The hyperframes just before this one that were shed whole, and their frames.
    shed_before: Shed,
    #[serde(flatten)]
    line: Line<'a, Payload>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Shed {
    pub hyperframes: usize,
    pub frames: usize,
}

/// Where a stream's frames can be found.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Payload {
    file: String,
    /// Its number in a media file.
    track: Option<usize>,
    /// The frames to process, carried ones too, as half-open runs of their numbers in order of time.
    positions: Vec<[usize; 2]>,
    /// Where the hyperframe begins by the times in the file. It is a text, since Unix nanoseconds do not fit a double.
    source_start_ns: String,
    /// Frames that were left out of `positions` because the consumers are behind.
    shed: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pictures: Vec<Sampled>,
}

#[derive(Serialize, JsonSchema)]
struct Sampled {
    seq: usize,
    time_ns: Time,
    /// Its file's name, without `.png`.
    id: String,
}

/// What an entry says of the series that it is in.
#[derive(Clone, Copy)]
pub(super) struct Label<'a> {
    pub identity: &'a str,
    pub series: &'a str,
    pub source: &'a str,
    pub first: usize,
    pub is_last: bool,
}

#[derive(Default)]
pub(super) struct Entries {
    /// Since the last entry.
    pub shed: Shed,
    /// For each stream, once anything is shed.
    spared: BTreeMap<StreamId, Spared>,
    decoders: BTreeMap<StreamId, (VideoDecoder, Converter)>,
}

fn count(runs: &[Range<usize>]) -> usize {
    runs.iter().map(ExactSizeIterator::len).sum()
}

impl Entries {
    fn pictures(
        &mut self,
        each: StreamRef<'_>,
        runs: &[Range<usize>],
        start: Time,
        store: &mut Store<'_>,
    ) -> Result<Vec<Sampled>, PublishError> {
        let Content::Video(track) = each.content else { return Ok(Vec::new()) };
        let options = store.options;
        let failed = |error: MediaError| PublishError::Failed(format!("{}: {error}", each.source.file.path.display()));
        let (decoder, converter) = match self.decoders.entry(each.id()) {
            btree_map::Entry::Occupied(open)
                if Arc::ptr_eq(track, open.get().0.track()) || track.goes_on_from(open.get().0.track()) =>
            {
                open.into_mut()
            }
            slot => slot.insert_entry((VideoDecoder::open(track).map_err(failed)?, Converter::default())).into_mut(),
        };
        if !Arc::ptr_eq(decoder.track(), track) {
            decoder.grow(track);
        }
        let size = options.size.map_or(track.size, |(width, height)| Size { width, height });
        let mut sampled = Vec::new();
        let mut last = None;
        for seq in options.sampling.choose(each.stream, runs, start) {
            let picture = match decoder.frame(seq) {
                Err(MediaError::Undecodable(_)) => continue,
                decoded => decoded
                    .and_then(|decoded| options.fit.picture(converter, &decoded, track.size, size))
                    .map_err(failed)?,
            };
            if options.sampling.takes(&picture.rgb(), last.as_deref()) {
                let id = store
                    .put(&picture)
                    .map_err(|error| PublishError::Failed(format!("{}: {error}", options.folder.display())))?;
                sampled.push(Sampled { seq, time_ns: each.stream.time_of(seq), id });
                last = Some(picture.rgb());
            }
        }
        Ok(sampled)
    }

    /// For each stream that is still there and the frames that a hyperframe from `start` holds of it. With `priority` it
    /// sheds, but not from the streams that this names.
    pub fn payloads<'a>(
        &mut self,
        held: impl Iterator<Item = (Option<StreamRef<'a>>, Vec<Range<usize>>)>,
        start: Time,
        priority: Option<&[String]>,
        mut store: Option<&mut Store<'_>>,
    ) -> Result<Vec<Payload>, PublishError> {
        let payload = |(each, all): (Option<StreamRef<'a>>, Vec<Range<usize>>)| {
            let Some(each) = each else { return Ok(Payload::default()) };
            let spared = priority.map(|names| *self.spared.entry(each.id()).or_insert_with(|| Spared::of(each, names)));
            let kept = spared.unwrap_or(Spared::All).among(each, &all);
            let corrections = &each.source.streams[each.number].corrections;
            let pictures = store.as_deref_mut().map(|store| self.pictures(each, &kept, start, store));
            Ok(Payload {
                file: each.source.file.identity.to_string_lossy().into_owned(),
                track: each.content.track().map(|track| track.number()),
                positions: kept.iter().map(|run| [run.start, run.end]).collect(),
                source_start_ns: corrections
                    .file_from_source(each.stream.source_from_timeline(start))
                    .as_nanos()
                    .to_string(),
                shed: count(&all) - count(&kept),
                pictures: pictures.transpose()?.unwrap_or_default(),
            })
        };
        held.map(payload).collect()
    }

    /// The entry as JSON, and how many frames were shed of it. A hyperframe of which nothing is left has none, and is
    /// told of in the entry after it.
    pub fn take<'a>(
        &mut self,
        payloads: Vec<Payload>,
        Label { identity, series, source, first, is_last }: Label<'a>,
        line: impl FnOnce(Vec<Payload>) -> Line<'a, Payload>,
    ) -> Result<(Option<String>, usize), PublishError> {
        let shed = payloads.iter().map(|payload| payload.shed).sum();
        if shed > 0 && !is_last && payloads.iter().all(|payload| payload.positions.is_empty()) {
            self.shed = Shed { hyperframes: self.shed.hyperframes + 1, frames: self.shed.frames + shed };
            return Ok((None, shed));
        }
        let mut line = line(payloads);
        line.source.get_or_insert_with(|| source.to_owned());
        let (id, shed_before) = (format!("{identity}:{}", line.index), std::mem::take(&mut self.shed));
        let json = serde_json::to_string(&Entry { id, series, first_index: first, is_last, shed_before, line });
        json.map(|json| (Some(json), shed)).map_err(|error| PublishError::Failed(error.to_string()))
    }
}
