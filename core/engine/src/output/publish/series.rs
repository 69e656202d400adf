//! One source's hyperframes, as entries.

use std::collections::BTreeMap;
use std::ops::Range;

use hyperframes_formats::Content;
use hyperframes_media::{Converter, MediaError, Size, VideoDecoder};
use hyperframes_model::Time;
use hyperframes_model::assemble::Window;
use schemars::JsonSchema;
use serde::Serialize;
use twox_hash::XxHash3_128;

use super::pictures::Store;
use super::shedding::Spared;
use super::{Options, PublishError};
use crate::analysis::tune::StreamGroup;
use crate::output::line::{Assembled, Line};
use crate::recording::StreamRef;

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
#[derive(Serialize, JsonSchema)]
struct Payload {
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

pub(super) struct Series<'a> {
    assembled: &'a Assembled,
    part: &'a StreamGroup,
    source: String,
    pub shard: usize,
    /// Of its files, their places and the settings.
    identity: String,
    /// Under which its mark is kept.
    pub key: String,
    /// The identity, and what tells this replay from others.
    name: String,
    first: usize,
    pub next: usize,
    shed: Shed,
    /// Whether Redis has been seen to have a mark of this replay.
    is_marked: bool,
    /// The run whose mark was there at the start, if that is to be sent again.
    replaced: Option<String>,
    /// For each stream, once anything is shed.
    spared: Vec<Spared>,
    decoders: BTreeMap<usize, (VideoDecoder, Converter)>,
}

fn count(runs: &[Range<usize>]) -> usize {
    runs.iter().map(ExactSizeIterator::len).sum()
}

impl<'a> Series<'a> {
    pub fn new(recording: &str, assembled: &'a Assembled, part: &'a StreamGroup, options: &Options) -> Self {
        let source = assembled.source_of(part).map_or(recording.to_owned(), |source| {
            format!("{recording}/{}", source.file.within_recording(0).display())
        });
        let describe = |&stream: &usize| {
            let each = assembled.recording.stream(stream);
            let place = assembled.recording.place_of(each.source);
            let span = each.stream.span();
            format!(
                "{} {} {} {} {};",
                each.stream.id(),
                each.source.fingerprint.hash,
                span.start.as_nanos(),
                span.end.as_nanos(),
                place.drift_ppb
            )
        };
        // Markers move boundaries without a change to any setting.
        let starts = || part.windows.iter().map(|window| format!(" {}", window.span.start.as_nanos()));
        let starts: String = assembled.windowing.settings.needs_analysis().then(starts).into_iter().flatten().collect();
        let facts = [
            source.clone(),
            part.streams.iter().map(describe).collect(),
            assembled.windowing.settings.flags().join(" "),
            part.windows.len().to_string() + &starts,
        ];
        let identity = format!("{:016x}", XxHash3_128::oneshot(facts.join("\n").as_bytes()) >> 64);
        let shard =
            usize::try_from(XxHash3_128::oneshot(source.as_bytes()) % options.address.shards as u128).unwrap_or(0);
        let first = part
            .windows
            .holding(options.from)
            .next()
            .unwrap_or_else(|| part.windows.index_at(options.from) + usize::from(options.from > Time::ZERO));
        let key = format!("{identity}@{first}");
        Self {
            assembled,
            part,
            source,
            shard,
            name: String::new(),
            identity,
            key,
            first,
            next: first,
            shed: Shed::default(),
            is_marked: false,
            replaced: None,
            spared: Vec::new(),
            decoders: BTreeMap::new(),
        }
    }

    /// Goes on after what `mark` says is there, also if a run beside this one has put it there. With `again`, the
    /// mark that is found first counts for nothing. Gives `false` if another run has started it over since.
    pub fn resume(&mut self, mark: Option<&String>, run: &str, again: bool) -> bool {
        let known = mark.and_then(|mark| mark.split_once(' ')).and_then(|(run, next)| Some((run, next.parse().ok()?)));
        if self.name.is_empty() && again {
            self.replaced = known.map(|(run, _)| run.to_owned());
        }
        let (run, next) = known.filter(|(run, _)| Some(*run) != self.replaced.as_deref()).unwrap_or((run, self.first));
        let name = format!("{}-{run}", self.identity);
        let is_started_over = self.is_marked && known.is_some() && name != self.name;
        self.is_marked = known.is_some_and(|(own, _)| own == run);
        self.name = name;
        self.next = next;
        self.shed = Shed::default();
        !is_started_over
    }

    pub fn mark(&self) -> String {
        format!("{} {}", &self.name[self.identity.len() + 1..], self.next)
    }

    /// How many it has in all, and how many of those are behind it.
    pub fn counts(&self) -> [usize; 2] {
        [self.part.windows.len(), self.next.min(self.part.windows.len())].map(|end| end.saturating_sub(self.first))
    }

    /// Its next hyperframe, and when a live system would have had it.
    pub fn upcoming(&self) -> Option<(Window, Time)> {
        let window = self.part.windows.get(self.next)?;
        Some((
            window,
            self.part
                .replay()
                .and_then(|replay| replay.closure(window.index))
                .map_or(window.span.end, |closure| closure.at),
        ))
    }

    fn pictures(
        &mut self,
        each: StreamRef<'_>,
        runs: &[Range<usize>],
        start: Time,
        store: &mut Store<'_>,
    ) -> Result<Vec<Sampled>, PublishError> {
        let (Content::Video(track), options, mut sampled) = (each.content, store.options, Vec::new()) else {
            return Ok(Vec::new());
        };
        let failed = |error: MediaError| PublishError::Failed(format!("{}: {error}", each.source.file.path.display()));
        let (decoder, converter) = match self.decoders.entry(each.index) {
            std::collections::btree_map::Entry::Occupied(open) => open.into_mut(),
            std::collections::btree_map::Entry::Vacant(slot) => {
                slot.insert((VideoDecoder::open(track).map_err(failed)?, Converter::default()))
            }
        };
        let size = options.size.map_or(track.size, |(width, height)| Size { width, height });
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

    /// The entry of `window`, which is its next, and what was shed of it. With `priority` it sheds, but not from the
    /// streams that this names; a hyperframe of which nothing is left is told of in the entry after it.
    pub fn take(
        &mut self,
        window: Window,
        priority: Option<&[String]>,
        mut store: Option<&mut Store<'_>>,
    ) -> Result<(Option<String>, usize), PublishError> {
        let part = self.part;
        let assembled = self.assembled;
        let mut payloads = Vec::new();
        if let Some(names) = priority.filter(|_| self.spared.is_empty()) {
            self.spared =
                part.streams.iter().map(|&stream| Spared::of(assembled.recording.stream(stream), names)).collect();
        }
        for (own, each) in part.streams.iter().map(|&stream| assembled.recording.stream(stream)).enumerate() {
            let mut all = part.present(own, window);
            all.extend(part.replay().into_iter().flat_map(|replay| replay.carried(own, window.index)));
            all.sort_by_key(|run| run.start);
            let kept = priority.map_or(Spared::All, |_| self.spared[own]).among(each, &all);
            let source_start = each.source.streams[each.number]
                .corrections
                .file_from_source(each.stream.source_from_timeline(window.span.start));
            payloads.push(Payload {
                file: each.source.file.identity.to_string_lossy().into_owned(),
                track: match each.content {
                    Content::Video(track) => Some(track.number()),
                    Content::Audio(track) => Some(track.number()),
                    Content::Table(_) => None,
                },
                positions: kept.iter().map(|run| [run.start, run.end]).collect(),
                source_start_ns: source_start.as_nanos().to_string(),
                shed: count(&all) - count(&kept),
                pictures: store
                    .as_deref_mut()
                    .map(|store| self.pictures(each, &kept, window.span.start, store))
                    .transpose()?
                    .unwrap_or_default(),
            });
        }
        self.next += 1;
        let shed = payloads.iter().map(|payload| payload.shed).sum();
        let is_last = self.next == part.windows.len();
        if shed > 0 && !is_last && payloads.iter().all(|payload| payload.positions.is_empty()) {
            self.shed = Shed { hyperframes: self.shed.hyperframes + 1, frames: self.shed.frames + shed };
            return Ok((None, shed));
        }
        let mut line = assembled.line(part, &part.hyperframe(window), payloads.into_iter());
        line.source.get_or_insert_with(|| self.source.clone());
        let id = format!("{}:{}", self.identity, window.index);
        let shed_before = std::mem::take(&mut self.shed);
        let entry = Entry { id, series: &self.name, first_index: self.first, is_last, shed_before, line };
        serde_json::to_string(&entry)
            .map(|json| (Some(json), shed))
            .map_err(|error| PublishError::Failed(error.to_string()))
    }
}
