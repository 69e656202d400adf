//! What holds for hyperframes of any streams.

use hyperframes_model::assemble::{SceneLimits, SceneMarks, Status, Timeline, Windows};
use hyperframes_model::inspect::{self, Hints, SoundPacket};
use hyperframes_model::place::{Clock, place};
use hyperframes_model::{Delta, Span, Stream, StreamKind, Time};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn micros(count: i64) -> Delta {
    Delta::nanos(count * 1000)
}

/// Mostly one period apart, with some duplicates and holes.
fn stamps() -> impl Strategy<Value = Vec<Time>> {
    let periods = prop_oneof![60 => Just(1), 1 => Just(0), 1 => 2..40_i64];
    (0..500_000_i64, 1000..50_000_i64, vec(periods, 1..300)).prop_map(|(start, period, steps)| {
        let advance = |now: &mut i64, step| Some(std::mem::replace(now, *now + step * period));
        steps.into_iter().scan(start, advance).map(|now| Time::ZERO + micros(now)).collect()
    })
}

fn sensor(times: Vec<Time>) -> Stream {
    Stream::new("sensor", StreamKind::Sensor, inspect::stamped(times, &Hints::default()))
}

fn sound() -> impl Strategy<Value = Stream> {
    (prop_oneof![Just(44_100), Just(48_000)], vec(proptest::bool::weighted(0.97), 1..200)).prop_map(|(rate, kept)| {
        let packet = |number: usize| SoundPacket {
            time: Time::ZERO + Delta::SECOND.scaled(number * 1024, rate as usize),
            samples: 1024,
        };
        let packets: Vec<_> = (0..kept.len()).filter(|&number| number == 0 || kept[number]).map(packet).collect();
        Stream::new("sound", StreamKind::Audio, inspect::sampled(&packets, rate, Delta::NANOSECOND).0)
    })
}

fn timelines() -> impl Strategy<Value = Timeline> {
    (vec(stamps().prop_map(sensor), 1..4), sound())
        .prop_map(|(sensors, sound)| Timeline::new([sensors, vec![sound]].concat()))
}

fn assert_tiles(windows: &Windows, end: Time) {
    let mut covered = Time::ZERO;
    for window in windows.iter() {
        assert!(window.span.start == covered);
        assert!(window.span.end > covered);
        assert_eq!(windows.index_at(window.span.start), window.index);
        covered = window.span.end;
    }
    assert_eq!((covered, windows.iter().count()), (end, windows.len()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn windows_tile_and_frames_are_conserved(timeline in timelines(), length in 3000..900_000_i64) {
        let windows = Windows::equal(micros(length), timeline.end())?;
        assert_tiles(&windows, timeline.end());
        let hyperframes: Vec<_> = windows.iter().map(|window| timeline.hyperframe(window)).collect();
        for (index, stream) in timeline.streams().iter().enumerate() {
            let counts = || hyperframes.iter().map(|hyperframe| &hyperframe.streams[index]);
            prop_assert_eq!(counts().map(|counts| counts.actual).sum::<usize>(), stream.timing().len());
            prop_assert_eq!(counts().map(|counts| counts.missing).sum::<usize>(), stream.timing().missing());
            for (counts, hyperframe) in counts().zip(&hyperframes).filter(|(counts, _)| counts.actual > 0) {
                prop_assert!(hyperframe.window.span.contains(stream.time_of(counts.frames.start)));
                prop_assert!(hyperframe.window.span.contains(stream.time_of(counts.frames.end - 1)));
            }
        }
    }

    #[test]
    fn a_clean_stream_is_ok_at_any_window(frames in 3..600_i64, length in 1000..900_000_i64) {
        let times = (0..frames).map(|frame| Time::ZERO + Delta::from_ticks(frame, 1001, 30_000)).collect();
        let timeline = Timeline::new(vec![sensor(times)]);
        for window in Windows::equal(micros(length), timeline.end())?.iter() {
            prop_assert_eq!(timeline.hyperframe(window).status, Status::Ok);
        }
    }

    #[test]
    fn the_order_of_frames_changes_nothing((sorted, shuffled) in stamps().prop_flat_map(|times| (Just(times.clone()), Just(times).prop_shuffle()))) {
        let cut = |times| {
            let timeline = Timeline::new(vec![sensor(times)]);
            Windows::equal(Delta::millis(100), timeline.end()).map(|windows| windows.iter().map(|window| timeline.hyperframe(window)).collect::<Vec<_>>())
        };
        prop_assert_eq!(cut(sorted), cut(shuffled));
    }

    #[test]
    fn the_order_of_sources_changes_nothing(sources in vec((any::<bool>(), 0..300_000_i64, 1..50_000_i64), 1..8)) {
        let source = |&(wall, start, length): &(bool, i64, i64)| {
            let start = Time::ZERO + Delta::seconds(start);
            (if wall { Clock::Utc } else { Clock::Own }, Span::new(start, start + Delta::seconds(length)))
        };
        let mut backward = place(&sources.iter().rev().map(source).collect::<Vec<_>>());
        backward.reverse();
        prop_assert_eq!(place(&sources.iter().map(source).collect::<Vec<_>>()), backward);
    }

    #[test]
    fn scenes_tile_within_their_limits(shots in stamps(), silences in stamps(), min in 0..400_i64, extra in 1..3000_i64) {
        let limits = SceneLimits { min: Delta::millis(min), max: Delta::millis(2 * min + extra) };
        let end = Time::ZERO + Delta::seconds(9);
        let mut marks = SceneMarks::default();
marks.shots = shots;
marks.silences = silences;
        let windows = Windows::scenes(marks, limits, end)?;
        assert_tiles(&windows, end);
        prop_assert!(windows.iter().all(|window| (limits.min..=limits.max).contains(&window.span.length())));
    }

    #[test]
    fn any_times_at_all_are_inspected_without_a_panic(nanos in vec(prop_oneof![any::<i64>(), -9..9_i64, 0..3_000_000_000_i64], 0..120)) {
        let times: Vec<Time> = nanos.iter().copied().map(Time::from_nanos).collect();
        prop_assert!(inspect::untangle(&times, false).wild.len() <= times.len());
        let mut hints = Hints::default();
        hints.sequence = Some(&nanos);
        prop_assert_eq!(inspect::stamped(times.clone(), &hints).len(), times.len());
        let packets: Vec<_> = times.iter().map(|&time| SoundPacket { time, samples: 100 }).collect();
        prop_assert_eq!(inspect::sampled(&packets, 8000, Delta::NANOSECOND).0.len(), 100 * times.len());
    }
}
