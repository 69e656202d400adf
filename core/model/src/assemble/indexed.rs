//! The cut rules applied to a whole timeline.

use super::rules::{Cursor, Landmarks};
use super::windows::{MAX_LISTED, check_step};
use super::{CutError, CutRules, MOST_WINDOWS, Mark, Timeline, Windows};
use crate::{Stream, Time};

struct Indexed<'a> {
    streams: &'a [Stream],
    counted: Option<&'a Stream>,
    forced: Vec<(Time, Mark)>,
    snaps: Vec<(Time, Mark)>,
}

fn frame_from(stream: &Stream, from: Time, skipped: usize) -> Option<Time> {
    let frame = stream.count_before(from).checked_add(skipped)?;
    (frame < stream.timing().len()).then(|| stream.time_of(frame))
}

fn mark_from(marks: &[(Time, Mark)], from: Time) -> Option<(Time, Mark)> {
    marks.get(marks.partition_point(|&(at, _)| at < from)).copied()
}

impl Landmarks for Indexed<'_> {
    fn counted(&self, from: Time, skipped: usize) -> Option<Time> {
        frame_from(self.counted?, from, skipped)
    }

    fn forced_from(&self, from: Time) -> Option<(Time, Mark)> {
        mark_from(&self.forced, from)
    }

    fn snap_from(&self, from: Time) -> Option<(Time, Mark)> {
        mark_from(&self.snaps, from)
    }

    fn frame_from(&self, from: Time) -> Option<Time> {
        self.streams.iter().filter_map(|stream| frame_from(stream, from, 0)).min()
    }
}

impl Windows {
    /// The windows that `rules` cut `timeline` into, given its `marks` in any order.
    ///
    /// # Errors
    /// As [`CutRules::check`]; if a slide meets a mark that forces a cut; or if there would be too many.
    pub fn by_rules(rules: &CutRules, mut marks: Vec<(Time, Mark)>, timeline: &Timeline) -> Result<Self, CutError> {
        let (streams, end) = (timeline.streams(), timeline.end());
        rules.check(streams.len())?;
        for stream in streams {
            let gaps = stream.timing().gaps().iter().map(|gap| stream.place(gap.span));
            let long = gaps.filter(|gap| rules.gap.is_some_and(|longest| gap.length() > longest));
            marks.extend(long.map(|gap| (gap.end, Mark::Jump)));
        }
        marks.sort_unstable();
        let (forced, snaps): (Vec<_>, Vec<_>) = marks.into_iter().partition(|(_, mark)| mark.forces_cut());
        if rules.slide.is_some() && !forced.is_empty() {
            return Err(CutError::Contradiction("a slide needs equal windows, so it cannot go with forced cuts"));
        }
        if let Some(window) = rules.window {
            if forced.is_empty() && rules.count.is_none() && !rules.snaps && !rules.opens_with_frame {
                return Self::sliding(window, rules.slide.unwrap_or(window), end);
            }
            let limit = if rules.snaps || rules.opens_with_frame { MOST_WINDOWS } else { MAX_LISTED };
            check_step("window", window, end, limit)?;
        }
        if let Some((stream, count)) = rules.count
            && streams[stream].timing().len() / count > MAX_LISTED
        {
            return Err(CutError::TooManyListed(MAX_LISTED));
        }

        let landmarks = Indexed { streams, counted: rules.count.map(|(stream, _)| &streams[stream]), forced, snaps };
        let mut places = Vec::new();
        let mut cursor = Cursor::at(Time::ZERO);
        while cursor.start < end
            && let Some((place, next)) = rules.place(cursor, &landmarks)
        {
            if places.len() == MAX_LISTED {
                return Err(CutError::TooManyListed(MAX_LISTED));
            }
            places.push(place);
            cursor = next;
        }
        Ok(Self::listed(places, end, rules.opens_with_frame))
    }
}
