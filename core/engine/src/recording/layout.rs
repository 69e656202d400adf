//! Lays the chosen streams of the sources out on the timeline.

use std::sync::Arc;

use hyperframes_formats::{Adjustment, Source};
use hyperframes_model::assemble::Timeline;
use hyperframes_model::{Delta, Stream, Time};

use super::choice::{self, Chosen, StreamName};
use super::{Alignments, Recording, alignment, stream_names};

/// Where a stream comes from, and what the user has said of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub source: usize,
    /// Its place among its source's streams.
    pub number: usize,
    pub chosen: Chosen,
}

impl Recording {
    /// The source as `adjustment` has it. The result in `known` is reused if it is the same, so that its analysis is kept.
    fn adjusted(read: &Arc<Source>, adjustment: &Adjustment, known: &Self) -> Arc<Source> {
        let index = known.loaded.sources.iter().position(|old| Arc::ptr_eq(old, read));
        let is_underived = |index: usize| known.sources[index].streams.len() == read.streams.len();
        let same = index.filter(|&index| known.adjustments[index] == *adjustment && is_underived(index));
        same.map_or_else(|| read.adjusted(adjustment), |index| Arc::clone(&known.sources[index]))
    }

    pub(super) fn stream_on_timeline(&self, id: String, origin: Origin) -> Stream {
        let source = &self.sources[origin.source];
        let own = &source.streams[origin.number];
        let map = self.place_of(source).map_of(source, own.content.kind(), origin.chosen.shift);
        Stream::new(id, own.content.kind(), Arc::clone(&own.timing)).with_map(map)
    }

    /// Streams that are left out still count for the timeline's zero, so that a choice moves nothing.
    pub(super) fn placed(mut self, given: &Alignments, known: &Self) -> Self {
        let read = self.loaded.sources.clone();
        self.places = alignment::places(&read, given);
        let ids = stream_names::assign(&read.iter().map(Arc::as_ref).collect::<Vec<_>>());
        let mut names = Vec::new();
        let mut origins = Vec::new();
        for (index, (source, ids)) in read.iter().zip(&ids).enumerate() {
            for (number, (stream, id)) in source.streams.iter().zip(ids).enumerate() {
                names.push(StreamName { id, source, stream });
                origins.push(Origin { source: index, number, chosen: Chosen::default() });
            }
        }
        let resolution = choice::resolve(&self.choices.streams, self.request.excluded(), &names);
        for (origin, chosen) in origins.iter_mut().zip(resolution.streams) {
            origin.chosen = chosen;
        }
        self.unknown_names = resolution.unknown;
        self.stream_exclusions = resolution.exclusions;

        for (source, own) in read.iter().zip(origins.chunk_by(|a, b| a.source == b.source)) {
            let roles = own.iter().map(|origin| origin.chosen.role).collect();
            let adjustment = Adjustment { roles, pauses: self.place_of(source).pauses };
            self.sources.push(Self::adjusted(source, &adjustment, known));
            self.adjustments.push(adjustment);
        }
        if origins.iter().any(|origin| origin.chosen.shift != Delta::ZERO) {
            let starts = origins.iter().map(|&origin| self.stream_on_timeline(String::new(), origin).span().start);
            let zero = starts.min().unwrap_or(Time::ZERO).since_zero();
            for place in self.places.values_mut() {
                place.start = place.start - zero;
            }
        }

        let all = names
            .iter()
            .zip(origins)
            .map(|(name, origin)| (self.stream_on_timeline(name.id.to_owned(), origin), origin));
        let (left_out, mut chosen): (Vec<_>, Vec<_>) = all.partition(|(_, origin)| origin.chosen.is_left_out);
        chosen.sort_by(|(a, _), (b, _)| (a.kind(), a.id()).cmp(&(b.kind(), b.id())));
        let (streams, origins) = chosen.into_iter().unzip();
        self.timeline = Timeline::new(streams);
        self.origins = origins;
        self.unchosen = left_out.into_iter().map(|(stream, origin)| (stream.id().to_owned(), origin)).collect();
        self.short_names = stream_names::short_names(&self.timeline, &self.origins, &self.sources);
        self.labels = super::labels::of(&self.short_names);
        self.add_derived();
        self.findings = self.gather_findings();
        self
    }
}
