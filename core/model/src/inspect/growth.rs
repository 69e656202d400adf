//! The timing of a stream that has grown, at a cost that does not depend on how long it was.

use std::sync::Arc;

use super::{Hints, Inspector, SoundPacket, sampled};
use crate::timing::Frames;
use crate::{Delta, Gap, SampleRun, SortedTimes, Span, Time, Timing};

/// The frames before the first changed one that are judged again, and those before them that are only looked at.
const REVISED_FRAMES: usize = 128;
const CONTEXT_FRAMES: usize = 384;

/// The timing of `times`, which are those of `known` up to the frame `changed`. It keeps the known rate and keyframes.
/// `count_of` gives the source's own number for a frame, if it has a counter.
pub fn grown(
    known: &Timing,
    times: impl SortedTimes + 'static,
    changed: usize,
    count_of: Option<&dyn Fn(usize) -> i64>,
) -> Timing {
    let revised = changed.saturating_sub(REVISED_FRAMES);
    let first = revised.saturating_sub(CONTEXT_FRAMES);
    let recent: Vec<Time> = (first..times.count()).filter_map(|frame| times.time_of(frame)).collect();
    let counts: Vec<i64> = count_of.map(|count_of| (first..times.count()).map(count_of).collect()).unwrap_or_default();

    let period = known.period_at(Time::MAX);
    let mut inspector =
        period.map_or_else(Inspector::irregular, |_| Inspector::new(&Hints { period, ..Hints::default() }));
    inspector.push(&recent, &counts);
    let mut judged = inspector.finish_with(Frames::Listed(recent.clone()));
    // Losses may be so many that the newest frames alone show no schedule, or a slower one.
    let is_slower = |own: Delta| period.is_some_and(|period| own > period.scaled(3, 2));
    if let Some(period) = period.filter(|_| judged.period_at(Time::MAX).is_none_or(is_slower)) {
        let mut inspector = Inspector::new(&Hints { rate_hz: Some(1.0 / period.as_seconds_f64()), ..Hints::default() });
        inspector.push(&recent, &counts);
        judged = inspector.finish_with(Frames::Listed(recent));
    }

    let seam = times.time_of(revised).filter(|_| revised > 0).unwrap_or(Time::MIN);
    let old_gaps = &known.gaps()[..known.gaps().partition_point(|gap| gap.span.end <= seam)];
    let gaps = old_gaps.iter().chain(judged.gaps().iter().filter(|gap| gap.span.end > seam)).copied().collect();
    let old_duplicates = known.duplicates().iter().copied().take_while(|&frame| frame < revised);
    let duplicates = judged.duplicates().iter().map(|frame| first + frame).filter(|&frame| frame >= revised);
    let (frames, duplicates) = (Frames::Stamped(Arc::new(times)), old_duplicates.chain(duplicates).collect());
    Timing::new(frames, known.pieces().to_vec(), gaps, duplicates).with_keyframes(known.keyframes().to_vec())
}

/// The timing of a sound that goes on with `packets`, which follow `context`: the last packets that it has already.
pub fn sound_grown(known: &Timing, context: &[SoundPacket], packets: &[SoundPacket], rate: u32, tick: Delta) -> Timing {
    let (judged, _) = sampled(&[context, packets].concat(), rate, tick);
    let before: usize = context.iter().map(|packet| packet.samples).sum();
    let (mut runs, mut gaps) = (known.sample_runs().to_vec(), known.gaps().to_vec());
    let mut holes = judged.gaps().iter().peekable();
    for run in judged.sample_runs() {
        let hole = holes.next_if(|gap| gap.span.end <= run.start).filter(|_| run.samples.start >= before);
        let added = run.samples.end.saturating_sub(run.samples.start.max(before));
        let Some(last) = runs.last_mut() else { break };
        let (due, first) = (last.span().end, last.samples.end);
        if let Some(hole) = hole {
            let span = Span::new(due, due + hole.span.length());
            gaps.push(Gap { span, count: hole.count });
            runs.push(SampleRun { start: span.end, samples: first..first + added, ..*run });
        } else {
            last.samples.end += added;
        }
    }
    Timing::new(Frames::Sampled(runs), known.pieces().to_vec(), gaps, Vec::new())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inspect::stamped;

    #[test]
    fn growing_in_batches_finds_the_gaps_of_the_whole() {
        let is_kept = |row: &i64| !(3000..3045).contains(row) && row % 997 != 0;
        let times: Vec<Time> =
            (1..6000).filter(is_kept).map(|row| Time::from_nanos(5_000_000 * row + row * 7919 % 90_000)).collect();
        let mut timing = stamped(times[..1000].to_vec(), &Hints::default());
        for end in (1037..times.len()).step_by(37).chain([times.len()]) {
            timing = grown(&timing, times[..end].to_vec(), timing.len(), None);
        }
        let counts: Vec<usize> = timing.gaps().iter().map(|gap| gap.count).collect();
        assert_eq!(counts, [1, 1, 1, 45, 1, 1, 1]);
    }

    #[test]
    fn a_sound_grows_across_a_hole() {
        let packet = |number: i64| SoundPacket { time: Time::ZERO + Delta::millis(20 * number), samples: 960 };
        let packets: Vec<_> = (0..100).chain(110..200).map(packet).collect();
        let mut timing = sampled(&packets[..50], 48_000, Delta::NANOSECOND).0;
        for first in (50..190).step_by(5) {
            timing = sound_grown(
                &timing,
                &packets[first - 16..first],
                &packets[first..first + 5],
                48_000,
                Delta::NANOSECOND,
            );
        }
        assert_eq!((timing.len(), timing.missing(), timing.span().end), (190 * 960, 9600, packet(200).time));
    }
}
