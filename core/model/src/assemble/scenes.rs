//! Scene-level windows: from shot to shot, within limits on their length.

use serde::{Deserialize, Serialize};

use super::windows::{MAX_LISTED, WindowBounds, check_step};
use super::{Cut, CutError, Windows};
use crate::{Delta, Time};

/// How long a scene may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SceneLimits {
    /// Boundaries closer than this merge into the earlier one.
    pub min: Delta,
    /// Longer scenes are split.
    pub max: Delta,
}

impl Default for SceneLimits {
    fn default() -> Self {
        Self { min: Delta::millis(500), max: Delta::seconds(30) }
    }
}

impl SceneLimits {
    /// Whether they can cut a timeline that ends at `end`.
    ///
    /// # Errors
    /// If the maximum is not positive, is under the minimum, or would make millions of scenes.
    pub fn check(self, end: Time) -> Result<(), CutError> {
        check_step("longest scene", self.max, end, MAX_LISTED)?;
        if self.min > self.max {
            return Err(CutError::Contradiction("the shortest scene must not be longer than the longest"));
        }
        Ok(())
    }
}

/// The moments at which scenes can begin, in any order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneMarks {
    /// New shots, each of which begins a scene.
    pub shots: Vec<Time>,
    /// The user's markers. Each begins a scene, however short, and wins over a shot that is too near.
    pub markers: Vec<Time>,
    /// The first choice for splitting a long scene.
    pub silences: Vec<Time>,
    /// Pauses in motion, the second choice.
    pub stills: Vec<Time>,
}

impl Windows {
    /// One window for each scene between zero and `end`.
    ///
    /// # Errors
    /// As [`SceneLimits::check`].
    pub fn scenes(mut marks: SceneMarks, limits: SceneLimits, end: Time) -> Result<Self, CutError> {
        limits.check(end)?;
        for times in [&mut marks.shots, &mut marks.markers, &mut marks.silences, &mut marks.stills] {
            times.sort_unstable();
        }
        let min = limits.min.max(Delta::NANOSECOND);
        let first_from = |times: &[Time], from| times.get(times.partition_point(|&time| time < from)).copied();
        let (mut places, mut start) = (Vec::new(), Time::ZERO);
        while start < end {
            let marker = first_from(&marks.markers, start + Delta::NANOSECOND).filter(|&marker| marker < end);
            let fixed = marker.map_or((end, Cut::End), |marker| (marker, Cut::Marker));
            let shot = first_from(&marks.shots, start + min).filter(|&shot| shot <= fixed.0 - min);
            let mut boundary = shot.map_or(fixed, |shot| (shot, Cut::Scene));
            if boundary.0 - start > limits.max {
                // The split leaves room for a shortest scene on both sides, where there is such room.
                let latest = (start + limits.max).min(boundary.0 - min).max(start + min);
                let last_before = |times: &[Time]| {
                    times[..times.partition_point(|&time| time <= latest)]
                        .last()
                        .copied()
                        .filter(|&time| time >= start + min)
                };
                let silence = last_before(&marks.silences).map(|time| (time, Cut::Silence));
                let pause = silence.or_else(|| Some((last_before(&marks.stills)?, Cut::Still)));
                boundary = pause.unwrap_or((latest, Cut::Max));
            }
            places.push(WindowBounds { start, end: boundary.0, cut: boundary.1 });
            start = boundary.0;
        }
        Ok(Self::listed(places, end, false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends(shots: &[i64], silences: &[i64], stills: &[i64], end: i64) -> Vec<(i64, Cut)> {
        let times = |millis: &[i64]| millis.iter().map(|&each| Time::ZERO + Delta::millis(each)).collect();
        let marks =
            SceneMarks { shots: times(shots), silences: times(silences), stills: times(stills), markers: Vec::new() };
        let windows = Windows::scenes(marks, SceneLimits::default(), Time::ZERO + Delta::millis(end)).expect("valid");
        windows.iter().map(|window| (window.span.end.as_nanos() / 1_000_000, window.cut)).collect()
    }

    #[test]
    fn close_shots_merge() {
        assert_eq!(ends(&[100, 4200, 4000, 9900], &[], &[], 10_000), [(4000, Cut::Scene), (10_000, Cut::End)]);
    }

    #[test]
    fn long_scenes_split_at_a_silence_then_a_pause_then_the_maximum() {
        assert_eq!(
            ends(&[], &[9000, 20_000], &[25_000, 45_000], 90_000),
            [(20_000, Cut::Silence), (45_000, Cut::Still), (75_000, Cut::Max), (90_000, Cut::End)]
        );
    }

    #[test]
    fn a_split_leaves_no_sliver() {
        assert_eq!(ends(&[], &[], &[], 30_100), [(29_600, Cut::Max), (30_100, Cut::End)]);
    }
}
