//! Where each source lies on the timeline: as it was stored or corrected, and else by its clock.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_formats::{Source, SourceKey};
use hyperframes_model::place::{self, Basis, Clock, ClockMap};
use hyperframes_model::{Corrections, Delta, Span, StreamKind, Time};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alignment {
    /// Where the source's first frame is.
    pub start: Time,
    /// A second of the source lasts this many nanoseconds longer on the timeline.
    pub drift_ppb: i64,
    /// Moves the file's sound later against its picture.
    pub sound_shift: Delta,
    /// Where the source was paused, counted from its first frame. All else here counts with those pauses put in.
    pub pauses: Corrections,
    pub basis: Basis,
}

pub type Alignments = BTreeMap<SourceKey, Alignment>;

impl Alignment {
    /// With no drift, no shift of its sound and no pause.
    pub fn at(start: Time, basis: Basis) -> Self {
        Self { start, drift_ppb: 0, sound_shift: Delta::ZERO, pauses: Corrections::default(), basis }
    }

    /// For times counted from the source's first frame.
    pub fn map(&self) -> ClockMap {
        ClockMap::new(Time::ZERO, self.start, self.drift_ppb)
    }

    pub(crate) fn map_of(&self, source: &Source, kind: StreamKind, own_shift: Delta) -> ClockMap {
        let shift = own_shift + if kind == StreamKind::Audio { self.sound_shift } else { Delta::ZERO };
        ClockMap::new(source.span().start - shift, self.start, self.drift_ppb)
    }

    pub fn drift_ppm(&self) -> f64 {
        self.drift_ppb as f64 / 1000.0
    }

    /// This place, moved so that the source's `moment` lies at `time`.
    #[must_use]
    pub fn pinned(&self, moment: Delta, time: Time) -> Self {
        Self { start: self.start + (time - self.map().timeline_from_source(Time::ZERO + moment)), ..self.clone() }
    }

    /// The same by a change of drift, so that the `fixed` moment stays. `None` if no clock drifts that much, or the two
    /// moments are too near to tell.
    pub fn stretched(&self, fixed: Delta, moment: Delta, time: Time) -> Option<Self> {
        let fixed_time = self.map().timeline_from_source(Time::ZERO + fixed);
        let distance = Some(moment - fixed).filter(|distance| distance.abs() >= Delta::SECOND)?;
        let drift = (time - fixed_time - distance).as_nanos_f64() / distance.as_nanos_f64();
        let start = fixed_time - fixed - Delta::from_nanos_f64(drift * fixed.as_nanos_f64());
        Some(Self { start, drift_ppb: crate::schema::stored::ppb_from_ppm(1e6 * drift)?, ..self.clone() })
    }
}

/// Each source's clock and span. One that was recorded live, and whose own clock says nothing, lies where its arrivals put it.
fn clocks(sources: &[Arc<Source>]) -> Vec<(Clock, Span)> {
    /// Dated sources whose delays differ by more have no clock in common.
    const LONGEST_DELAY: Delta = Delta::seconds(60);
    let offset_of = |source: &Source| source.reception.as_ref()?.offset;
    let is_dated = |source: &Source| matches!(source.clock, Clock::Utc | Clock::LocalDate);
    let dated = sources.iter().filter(|source| is_dated(source)).filter_map(|source| offset_of(source));
    let reference = dated.min_by_key(|offset| offset.abs()).unwrap_or_default();
    let clock = |source: &Arc<Source>| match offset_of(source).map(|offset| offset - reference) {
        Some(later) if !is_dated(source) || later.abs() > LONGEST_DELAY => (Clock::Utc, source.span() + later),
        _ => (source.clock, source.span()),
    };
    sources.iter().map(clock).collect()
}

/// The places of `sources`, and of any others that are `given`. The earliest frame of `sources` comes to zero.
pub(crate) fn places(sources: &[Arc<Source>], given: &Alignments) -> Alignments {
    let clocks = clocks(sources);
    let by_clock = place::place(&clocks);
    let start_by_clock = |index: usize| clocks[index].1.start + by_clock[index].offset;
    let given_for = |index: usize| given.get(&sources[index].file.identity);
    let earliest_given = (0..sources.len()).filter_map(given_for).map(|place| place.start).min().unwrap_or_default();
    let mut places = given.clone();
    for group in place::groups(&clocks) {
        // A newcomer keeps its distance from a placed source of its group, at best one that nobody has moved.
        let placed = group.iter().filter_map(|&index| Some((index, given_for(index)?)));
        let leader = placed.min_by_key(|(_, place)| (place.basis != Basis::SharedClock, place.basis != Basis::Assumed));
        let shift = leader.map_or(earliest_given.since_zero(), |(index, place)| place.start - start_by_clock(index));
        for index in group {
            let start = start_by_clock(index) + shift;
            let basis = by_clock[index].basis;
            places.entry(Arc::clone(&sources[index].file.identity)).or_insert(Alignment::at(start, basis));
        }
    }
    let starts = sources.iter().flat_map(|source| {
        let place = &places[&source.file.identity];
        source.streams.iter().map(move |own| {
            place.map_of(source, own.content.kind(), Delta::ZERO).timeline_from_source(own.timing.span().start)
        })
    });
    let zero = starts.min().unwrap_or_default().since_zero();
    for place in places.values_mut() {
        place.start = place.start - zero;
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_pins_give_an_offset_and_then_a_drift() {
        let at = |millis| Time::ZERO + Delta::millis(millis);
        let place = Alignment::at(Time::ZERO, Basis::ByHand);
        let pinned = place.pinned(Delta::seconds(10), at(12_000));
        assert_eq!(pinned.start, at(2000));
        let stretched = pinned.stretched(Delta::seconds(10), Delta::seconds(110), at(112_100)).unwrap();
        assert_eq!((stretched.start, stretched.drift_ppb), (at(1990), 1_000_000));
        assert_eq!(pinned.stretched(Delta::seconds(10), Delta::seconds(20), at(50_000)), None);
    }
}
