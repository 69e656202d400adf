//! Placements that the files' own wall clocks and timecodes offer.

use std::sync::Arc;

use hyperframes_formats::Source;
use hyperframes_media::Stamp;
use hyperframes_model::place::{Basis, Clock};
use hyperframes_model::{Delta, Time};

use crate::recording::{Alignment, Alignments, Recording};

const BROADCAST_WAV: &str = "broadcast WAV time";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    /// `its timecode, against the broadcast WAV time of mic.wav`.
    pub clocks: String,
    /// Where the source would begin on the timeline.
    pub start: Time,
    /// The precision of the two stamps. How well the devices' clocks were set is not known.
    pub precision: Delta,
}

fn stamps(source: &Source) -> Vec<Stamp> {
    let name = if source.clock == Clock::TimeOfDay && source.streams[0].content.table().is_none() {
        BROADCAST_WAV
    } else {
        "timestamps"
    };
    let own = Stamp {
        name,
        time: source.span().start,
        has_date: source.clock != Clock::TimeOfDay,
        precision: Delta::millis(1),
        timecode: None,
    };
    let mut stamps = source.stamps.clone();
    if source.clock != Clock::Own {
        stamps.push(own);
    }
    stamps
}

/// For each clock of `source`, against the best that another source has; the most precise first.
pub fn offers(recording: &Recording, source: &Source) -> Vec<Offer> {
    let others = recording.sources().iter().filter(|other| other.file != source.file);
    let theirs: Vec<_> = others.flat_map(|other| stamps(other).into_iter().map(move |stamp| (other, stamp))).collect();
    let offer = |own: Stamp| {
        let rank = |(_, stamp): &&(_, Stamp)| (stamp.has_date != own.has_date, stamp.precision);
        let (other, stamp) = theirs.iter().min_by_key(rank)?;
        let mut later = own.time - stamp.time;
        if !(own.has_date && stamp.has_date) {
            later = within_half_a_day(later);
        }
        let start = recording.place_of(other).map().timeline_from_source(Time::ZERO + later);
        let clocks = format!("its {}, against the {} of {}", own.name, stamp.name, super::name(other));
        (later.abs() < Delta::DAY).then_some(Offer { clocks, start, precision: own.precision + stamp.precision })
    };
    let mut offers: Vec<_> = stamps(source).into_iter().filter_map(offer).collect();
    offers.sort_by_key(|offer| offer.precision);
    offers
}

/// The places that put all sources with a timecode in step with the first of them. None if they are in step already.
pub fn by_timecode(recording: &Recording) -> Alignments {
    let coded = recording.sources().iter().filter_map(|source| {
        let own = stamps(source).into_iter().filter(|stamp| stamp.timecode.is_some() || stamp.name == BROADCAST_WAV);
        Some((source, own.min_by_key(|stamp| stamp.timecode.is_none())?))
    });
    // A source that has a place keeps it, so the others go by that one.
    let (placed, assumed): (Vec<_>, Vec<_>) =
        coded.partition(|(own, _)| recording.place_of(own).basis != Basis::Assumed);
    let mut coded = placed.into_iter().chain(assumed);
    let Some((first, reference)) = coded.next() else { return Alignments::new() };
    let place = |(source, stamp): (&Arc<Source>, Stamp)| {
        let later = within_half_a_day(stamp.time - reference.time);
        let start = recording.place_of(first).map().timeline_from_source(Time::ZERO + later);
        let own = recording.place_of(source);
        let placed = Alignment { start, basis: Basis::FileClock, ..own.clone() };
        (own.basis == Basis::Assumed).then(|| (Arc::clone(&source.file.identity), placed))
    };
    let mut places: Alignments = coded.filter_map(place).collect();
    if !places.is_empty() {
        places.extend(place((first, reference)));
    }
    places
}

/// The distance between two times of day, by the shorter way round.
fn within_half_a_day(distance: Delta) -> Delta {
    let half = Delta::DAY.scaled(1, 2);
    Delta::nanos((distance + half).as_nanos().rem_euclid(Delta::DAY.as_nanos())) - half
}
