//! What each stream of a recording has to show.

use std::cell::OnceCell;

use hyperframes_engine::analysis::vectors::{self, Vector};
use hyperframes_engine::formats::bag::Messages;
use hyperframes_engine::formats::table::Table;
use hyperframes_engine::recording::{Recording, StreamRef};
use hyperframes_model::StreamKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    Curves,
    Spectrum,
    Fields,
    Log,
    Points,
    Track,
}

fn has_fixes(table: &Table) -> bool {
    let extent = table.position().and_then(|[latitude, _]| latitude.whole_extent());
    extent.is_some_and(|[least, most]| least >= -90.0 && most <= 90.0 && (least != 0.0 || most != 0.0))
}

fn offers_of(each: StreamRef<'_>) -> Vec<Offer> {
    let table = each.content.table();
    let has_curves = table.is_some_and(|table| !table.channels.is_empty());
    let is_steady = each.stream.timing().rate_hz().is_some();
    let offers = [
        (Offer::Curves, has_curves),
        (Offer::Spectrum, each.stream.kind() == StreamKind::Audio || has_curves && is_steady),
        (Offer::Fields, table.is_some() || each.messages().is_some()),
        (Offer::Log, table.is_some_and(|table| !table.labels.is_empty())),
        (Offer::Points, each.messages().is_some_and(Messages::has_points)),
        (Offer::Track, table.is_some_and(has_fixes)),
    ];
    offers.into_iter().filter_map(|(offer, is_made)| is_made.then_some(offer)).collect()
}

/// A table's channels, as they are shown.
#[derive(Default)]
pub struct Channels {
    pub vectors: Vec<Vector>,
    /// Those that its lane shows at first.
    pub most_telling: Vec<usize>,
    is_state: Vec<OnceCell<bool>>,
}

impl Channels {
    fn of(table: &Table) -> Self {
        let vectors = vectors::of(table);
        let is_state = vec![OnceCell::new(); table.channels.len()];
        Self { most_telling: vectors::most_telling(table, &vectors), vectors, is_state }
    }

    /// The vector that a channel is in, and the channel's name there.
    pub fn place_of(&self, channel: usize) -> (&Vector, &str) {
        let vector = &self.vectors[self.vectors.partition_point(|vector| vector.parts[0].0 <= channel) - 1];
        (vector, &vector.parts[channel - vector.parts[0].0].1)
    }

    pub fn is_state(&self, table: &Table, channel: usize) -> bool {
        *self.is_state[channel].get_or_init(|| vectors::is_state(&table.channels[channel]))
    }
}

/// Streams are named by their index. Their channels are looked into only when they are shown.
#[derive(Default)]
pub struct Catalogue(Vec<(Vec<Offer>, OnceCell<Channels>)>);

impl Catalogue {
    pub(super) fn of(recording: &Recording) -> Self {
        Self(recording.streams().map(|each| (offers_of(each), OnceCell::new())).collect())
    }

    pub fn has(&self, stream: usize, offer: Offer) -> bool {
        self.0[stream].0.contains(&offer)
    }

    pub fn offers(&self, offer: Offer) -> bool {
        (0..self.0.len()).any(|stream| self.has(stream, offer))
    }

    pub fn channels(&self, each: StreamRef<'_>) -> &Channels {
        self.0[each.index].1.get_or_init(|| each.content.table().map(Channels::of).unwrap_or_default())
    }
}
