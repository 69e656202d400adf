//! The value of a stream at a time that is not one of its frames'.

use hyperframes_formats::table::Channel;
use hyperframes_model::{Delta, Span, Time};

use crate::recording::StreamRef;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fill {
    #[default]
    Nearest,
    Previous,
    Linear,
}

impl Fill {
    pub const NAMED: [(Self, &str); 3] =
        [(Self::Nearest, "nearest"), (Self::Previous, "previous"), (Self::Linear, "linear")];
}

impl std::str::FromStr for Fill {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::NAMED.iter().find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
        found.map(|&(fill, _)| fill).ok_or_else(|| format!("\"{text}\" is not nearest, previous or linear"))
    }
}

/// A frame, and the share of the next that is mixed into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pick {
    pub frame: usize,
    share: f64,
}

impl Pick {
    pub fn of(frame: usize) -> Self {
        Self { frame, share: 0.0 }
    }

    /// NaN if a cell that it needs is empty.
    pub fn value(self, channel: &Channel) -> f64 {
        let first = channel.values.at(self.frame);
        if self.share > 0.0 { first + self.share * (channel.values.at(self.frame + 1) - first) } else { first }
    }
}

impl Fill {
    /// `None` if no frame is within `tolerance`. Without one, that is in a gap or outside the stream. A stream whose values
    /// hold until they change always gives its previous frame.
    pub(crate) fn pick(self, each: StreamRef<'_>, time: Time, tolerance: Option<Delta>) -> Option<Pick> {
        let stream = each.stream;
        let after = stream.count_before(time + Delta::NANOSECOND);
        let stamped = |frame: usize| (frame, stream.time_of(frame));
        let previous = after.checked_sub(1).map(stamped);
        let next = (after < stream.timing().len()).then(|| stamped(after));
        let distance = |&(_, own): &(usize, Time)| (own - time).abs();
        let holds = each.holds_for_ever() && (tolerance.is_none() || self == Self::Linear);
        let nearest = match self {
            Self::Nearest | Self::Linear if !holds => previous.into_iter().chain(next).min_by_key(distance),
            _ => previous,
        }?;
        let is_near = match tolerance {
            Some(tolerance) => distance(&nearest) <= tolerance,
            None => {
                stream.period_at(time).is_some_and(|period| distance(&nearest) <= period.scaled(1, 2))
                    || stream.gap_at(time).is_none() && (holds || stream.span().contains(time))
            }
        };
        if !is_near {
            return None;
        }
        if self != Self::Linear || holds || nearest.1 == time {
            return Some(Pick::of(nearest.0));
        }
        let ((frame, start), (_, end)) = previous.zip(next)?;
        let is_bridged = stream.gap_from(start).is_none_or(|gap| !gap.span.overlaps(Span::new(start, end)));
        is_bridged.then(|| Pick { frame, share: (time - start).as_nanos_f64() / (end - start).as_nanos_f64() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{at, folder_with_gap, open};

    #[test]
    fn nothing_is_filled_across_a_gap() {
        // A frame every 10 ms, but for those from 4000 to 4040 ms.
        let folder = folder_with_gap();
        let recording = open(folder.path()).recording;
        let pick = |fill: Fill, millis, tolerance: Option<i64>| {
            fill.pick(recording.stream(0), at(millis), tolerance.map(Delta::millis)).map(|own| (own.frame, own.share))
        };
        assert_eq!(Fill::NAMED.map(|(fill, _)| pick(fill, 18, None)), [Some((2, 0.0)), Some((1, 0.0)), Some((1, 0.8))]);
        assert_eq!(Fill::NAMED.map(|(fill, _)| pick(fill, 18, Some(3))), [Some((2, 0.0)), None, Some((1, 0.8))]);
        assert_eq!(Fill::NAMED.map(|(fill, _)| pick(fill, 4020, None)), [None; 3]);
        assert_eq!(
            Fill::NAMED.map(|(fill, _)| pick(fill, 4010, Some(100))),
            [Some((399, 0.0)), Some((399, 0.0)), None]
        );
        assert_eq!(Fill::NAMED.map(|(fill, _)| pick(fill, 3990, Some(0))), [Some((399, 0.0)); 3]);
        assert_eq!(Fill::NAMED.map(|(fill, _)| pick(fill, 11_000, None)), [None; 3]);
    }
}
