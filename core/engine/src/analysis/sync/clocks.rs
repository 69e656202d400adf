//! Placements that the files' own wall clocks and timecodes offer.

use hyperframes_formats::Source;
use hyperframes_media::Stamp;
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Time};

use crate::recording::Recording;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    /// `its timecode, against the broadcast WAV time of mic.wav`.
    pub clocks: String,
    /// Where the source would begin on the timeline.
    pub start: Time,
    /// Of the stamps. How well the devices' clocks were set is not known.
    pub precision: Delta,
}

fn stamps(source: &Source) -> Vec<Stamp> {
    let name = if source.clock == Clock::TimeOfDay && source.streams[0].content.table().is_none() {
        "broadcast WAV time"
    } else {
        "timestamps"
    };
    let own = Stamp {
        name,
        time: source.span().start,
        has_date: source.clock != Clock::TimeOfDay,
        precision: Delta::millis(1),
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
            let half = Delta::DAY.scaled(1, 2);
            later = Delta::nanos((later + half).as_nanos().rem_euclid(Delta::DAY.as_nanos())) - half;
        }
        let start = recording.place_of(other).map().timeline_from_source(Time::ZERO + later);
        let clocks = format!("its {}, against the {} of {}", own.name, stamp.name, super::name(other));
        (later.abs() < Delta::DAY).then_some(Offer { clocks, start, precision: own.precision + stamp.precision })
    };
    let mut offers: Vec<_> = stamps(source).into_iter().filter_map(offer).collect();
    offers.sort_by_key(|offer| offer.precision);
    offers
}
