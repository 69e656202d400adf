//! Puts sources with clocks of their own on one timeline.

use serde::{Deserialize, Serialize};

use crate::time::saturate;
use crate::{Delta, Span, Time};

/// What a source's times count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// The start of a file, a boot, or some other moment that no other source need share.
    Own,
    /// Midnight of an unknown day.
    TimeOfDay,
    /// 1970 in an unknown zone, taken as UTC.
    LocalDate,
    /// 1970 in UTC.
    Utc,
}

impl Clock {
    fn has_date(self) -> bool {
        matches!(self, Self::LocalDate | Self::Utc)
    }
}

/// Why a source is where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// It is alone, or shares a wall clock with the others.
    SharedClock,
    /// Nothing proves its place.
    Assumed,
    /// Its signal was matched with another source's.
    Measured,
    /// The user put it there.
    ByHand,
    /// The user chose the place that a timecode or a wall clock in the file gives.
    FileClock,
    /// The profile of its rig knows how far its clock is off.
    Profile,
}

impl Basis {
    /// Whether somebody has put it there, so that it must stay there.
    pub fn is_correction(self) -> bool {
        !matches!(self, Self::SharedClock | Self::Assumed)
    }
}

/// A source's place on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// Added to the source's times, it gives the timeline's.
    pub offset: Delta,
    /// Why.
    pub basis: Basis,
}

/// Maps a source's clock to the timeline, by an offset and a drift.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClockMap {
    on_source: Time,
    on_timeline: Time,
    drift_ppb: i64,
}

const BILLION: i128 = 1_000_000_000;

impl ClockMap {
    /// A tenth, which no clock that works is off by.
    pub const MOST_DRIFT_PPB: i64 = 100_000_000;

    /// The map that takes `on_source` to `on_timeline`. A second of the source's lasts `drift_ppb` nanoseconds
    /// longer on the timeline, up to [`Self::MOST_DRIFT_PPB`].
    pub fn new(on_source: Time, on_timeline: Time, drift_ppb: i64) -> Self {
        Self { on_source, on_timeline, drift_ppb: drift_ppb.clamp(-Self::MOST_DRIFT_PPB, Self::MOST_DRIFT_PPB) }
    }

    /// Rounded down.
    #[inline]
    pub fn timeline_from_source(self, time: Time) -> Time {
        if self.drift_ppb == 0 {
            return time + (self.on_timeline - self.on_source);
        }
        let scaled = i128::from((time - self.on_source).as_nanos()) * (BILLION + i128::from(self.drift_ppb));
        self.on_timeline + Delta::nanos(saturate(scaled.div_euclid(BILLION)))
    }

    /// The earliest time that maps to `time` or later.
    #[inline]
    pub fn source_from_timeline(self, time: Time) -> Time {
        if self.drift_ppb == 0 {
            return time - (self.on_timeline - self.on_source);
        }
        let scaled = i128::from((time - self.on_timeline).as_nanos()) * BILLION;
        self.on_source + Delta::nanos(saturate(-(-scaled).div_euclid(BILLION + i128::from(self.drift_ppb))))
    }
}

/// Places sources, each given by its clock and the span of its frames on that clock.
///
/// Sources that overlap, or whose wall clocks lie within a day, keep their distances. Each such
/// group starts at the timeline's zero. The order of the sources changes nothing.
pub fn place(sources: &[(Clock, Span)]) -> Vec<Placement> {
    let groups = groups(sources);
    let in_utc = |group: &[usize]| group.iter().filter(|&&source| sources[source].0 == Clock::Utc).count();
    let start_of = |group: &[usize]| group.iter().map(|&source| sources[source].1.start).min().unwrap_or_default();
    let trusted = groups.iter().filter(|group| in_utc(group) > 1).max_by_key(|group| (in_utc(group), start_of(group)));

    let mut placements = vec![Placement { offset: Delta::ZERO, basis: Basis::Assumed }; sources.len()];
    for group in &groups {
        let offset = Time::ZERO - start_of(group);
        for &source in group {
            let shares = sources.len() == 1 || trusted == Some(group) && sources[source].0 == Clock::Utc;
            placements[source] = Placement { offset, basis: if shares { Basis::SharedClock } else { Basis::Assumed } };
        }
    }
    placements
}

fn belong_together((clock_a, a): (Clock, Span), (clock_b, b): (Clock, Span)) -> bool {
    let same_wall =
        clock_a.has_date() && clock_b.has_date() || (clock_a, clock_b) == (Clock::TimeOfDay, Clock::TimeOfDay);
    a.overlaps(b) || same_wall && a.overlaps(Span::new(b.start - Delta::DAY, b.end + Delta::DAY))
}

/// The indices of the sources that [`place`] keeps together.
pub fn groups(sources: &[(Clock, Span)]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, &source) in sources.iter().enumerate() {
        let joined = groups.extract_if(.., |group| group.iter().any(|&other| belong_together(source, sources[other])));
        let group = joined.flatten().chain([index]).collect();
        groups.push(group);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    const TODAY: i64 = 1_766_000_000;

    fn placed(sources: &[(Clock, i64, i64)]) -> Vec<(i64, Basis)> {
        let at = |seconds| Time::ZERO + Delta::seconds(seconds);
        let sources: Vec<_> =
            sources.iter().map(|&(clock, start, end)| (clock, Span::new(at(start), at(end)))).collect();
        let starts = place(&sources).into_iter().zip(&sources);
        starts.map(|(place, (_, span))| ((span.start + place.offset).as_nanos() / 1_000_000_000, place.basis)).collect()
    }

    #[test]
    fn a_video_beside_unix_logs_makes_no_long_timeline() {
        let sources = [(Clock::Own, 0, 20), (Clock::Utc, TODAY, TODAY + 9), (Clock::Utc, TODAY + 60, TODAY + 70)];
        assert_eq!(placed(&sources), [(0, Basis::Assumed), (0, Basis::SharedClock), (60, Basis::SharedClock)]);
    }

    #[test]
    fn overlap_chains_through_a_third_source() {
        let sources = [(Clock::Own, 100, 110), (Clock::Own, 120, 130), (Clock::Own, 105, 125), (Clock::Own, 900, 910)];
        assert_eq!(placed(&sources), [0, 20, 5, 0].map(|start| (start, Basis::Assumed)));
    }

    #[test]
    fn a_drifting_clock_maps_back_to_the_first_time_that_reaches_a_place() {
        let today = Time::ZERO + Delta::seconds(TODAY);
        for (drift_ppb, gained_ms) in [(50_000, 180), (-50_000, -180), (0, 0)] {
            let map = ClockMap::new(today, Time::ZERO, drift_ppb);
            assert_eq!(
                map.timeline_from_source(today + Delta::seconds(3600)).since_zero(),
                Delta::millis(3_600_000 + gained_ms)
            );
            for time in (-50_000..50_000).map(Time::from_nanos) {
                let back = map.source_from_timeline(time);
                assert!(map.timeline_from_source(back) >= time);
                assert!(map.timeline_from_source(back - Delta::NANOSECOND) < time);
            }
        }
    }

    #[test]
    fn a_date_without_a_zone_is_assumed() {
        let sources = [(Clock::Utc, TODAY, TODAY + 9), (Clock::LocalDate, TODAY + 3600, TODAY + 3609)];
        assert_eq!(placed(&sources)[1], (3600, Basis::Assumed));
    }
}
