//! Every planted fault is found once and exactly, and untidy clocks raise nothing.

use fastrand::Rng;
use hyperframes_model::inspect::{self, Hints, SoundPacket};
use hyperframes_model::{Delta, FindingKind, StreamKind, Time, Timing};

const MS: f64 = 1e6;

fn at(nanos: f64) -> Time {
    Time::ZERO + Delta::from_nanos_f64(nanos)
}

/// A 200 Hz stream whose frames are off by up to `jitter` periods.
fn jittered(rng: &mut Rng, frames: u32, jitter: f64) -> Vec<Time> {
    (0..frames).map(|frame| at((f64::from(frame) + jitter * (2.0 * rng.f64() - 1.0)) * 5.0 * MS)).collect()
}

fn from_intervals(intervals_ms: impl IntoIterator<Item = f64>) -> Vec<Time> {
    let sums = intervals_ms.into_iter().scan(0.0, |now, interval| Some(std::mem::replace(now, *now + interval)));
    sums.map(|millis| at(millis * MS)).collect()
}

fn timing(times: Vec<Time>) -> Timing {
    inspect::stamped(times, &Hints::default())
}

fn faults(timing: &Timing) -> Vec<(FindingKind, usize)> {
    let findings = inspect::findings(timing, StreamKind::Sensor);
    findings.iter().map(|finding| (finding.kind, finding.count.unwrap_or(0))).collect()
}

fn gaps(counts: &[usize]) -> Vec<(FindingKind, usize)> {
    counts.iter().map(|&count| (FindingKind::Gap, count)).collect()
}

#[track_caller]
fn assert_healthy(times: Vec<Time>, rate_hz: f64, case: &str) {
    let timing = timing(times);
    assert_eq!(faults(&timing), [], "{case}");
    assert!(timing.rate_hz().is_some_and(|rate| (rate / rate_hz - 1.0).abs() < 0.03), "{case}: {:?}", timing.rate_hz());
}

#[test]
fn jitter_is_no_loss() {
    for seed in 0..120 {
        for jitter in [0.1, 0.2, 0.3, 0.4, 0.49, 0.9] {
            assert_healthy(jittered(&mut Rng::with_seed(seed), 3000, jitter), 200.0, &format!("{seed} {jitter}"));
        }
    }
}

#[test]
fn gaps_are_counted_exactly_through_jitter() {
    for seed in 0..120 {
        for (jitter, small) in [(0.0, 1), (0.1, 1), (0.2, 1), (0.4, 2)] {
            let mut rng = Rng::with_seed(seed);
            let mut times = jittered(&mut rng, 4000, jitter);
            let (first, second) = (rng.usize(100..1000), rng.usize(2000..3000));
            times.drain(second..second + 45);
            times.drain(first..first + small);
            assert_eq!(faults(&timing(times)), gaps(&[small, 45]), "seed {seed}, jitter {jitter}");
        }
    }
}

#[test]
fn a_gap_runs_from_the_first_frame_due_to_the_next_present() {
    let timing = timing(from_intervals((0..100).map(|row| if row == 49 { 60.0 } else { 10.0 })));
    let gap = timing.gaps()[0];
    assert_eq!((gap.span.start, gap.span.end, gap.count), (at(500.0 * MS), at(550.0 * MS), 5));
    assert_eq!([500.0, 500.1, 520.0, 600.0].map(|ms| timing.missing_before(at(ms * MS))), [0, 1, 2, 5]);
}

#[test]
fn heavy_random_loss_is_all_counted() {
    for seed in 0..20 {
        for share in [0.02, 0.1, 0.2] {
            let mut rng = Rng::with_seed(seed);
            let mut times = jittered(&mut rng, 3000, 0.02);
            let inner = times[20]..times[2980];
            times.retain(|time| !inner.contains(time) || rng.f64() > share);
            let lost = 3000 - times.len();
            assert_eq!(timing(times).missing(), lost, "seed {seed}, share {share}");
        }
    }
}

#[test]
fn holes_longer_than_the_data_are_still_holes() {
    let mut rng = Rng::with_seed(1);
    let holes: Vec<usize> = (0..12).map(|hole| 100 + hole * 150 + rng.usize(..80)).collect();
    let intervals = (0..2000).map(|row| if holes.contains(&row) { 10.0 * f64::from(rng.u32(200..3000)) } else { 10.0 });
    assert_eq!(timing(from_intervals(intervals)).gaps().len(), 12);
}

#[test]
fn a_stall_that_is_caught_up_lost_nothing() {
    for stalled in [2, 10, 100] {
        let mut times = jittered(&mut Rng::with_seed(1), 2000, 0.02);
        let resumed = times[800 + stalled];
        for (index, time) in times[800..800 + stalled].iter_mut().enumerate() {
            *time = resumed - Delta::nanos(1000) * (stalled - index);
        }
        let timing = timing(times);
        assert_eq!(faults(&timing), [], "{stalled} stalled");
    }
}

#[test]
fn bursts_lose_nothing_until_one_is_missing() {
    for seed in 0..20 {
        for (rows, spacing_ms) in [(2_u32, 0.05), (4, 0.05), (4, 0.0), (10, 0.02), (50, 0.0)] {
            let mut rng = Rng::with_seed(seed);
            let starts: Vec<f64> = (0..300).map(|burst| f64::from(burst * rows) * 10.0 + 2.0 * rng.f64()).collect();
            let burst =
                |start: &f64| (0..rows).map(|row| at((start + f64::from(row) * spacing_ms) * MS)).collect::<Vec<_>>();
            let mut times: Vec<Time> = starts.iter().flat_map(burst).collect();
            assert_healthy(times.clone(), 100.0, &format!("seed {seed}, bursts of {rows}"));
            let rows = rows as usize;
            times.drain(100 * rows..110 * rows);
            assert_eq!(faults(&timing(times)), gaps(&[10 * rows]), "seed {seed}, bursts of {rows}");
        }
    }
}

#[test]
fn coarse_clocks_raise_nothing() {
    for (rate_hz, tick_ms) in [
        (100.0, 15.625),
        (60.0, 15.625),
        (75.0, 10.0),
        (90.0, 10.0),
        (400.0, 1.0),
        (1000.0, 1.0),
        (50.0, 1000.0),
        (24.0, 1e3 / 60.0),
    ] {
        let mut rng = Rng::with_seed(7);
        let stamp = |row| ((f64::from(row) + 0.2 * rng.f64()) * 1e3 / rate_hz + 0.9 * tick_ms) / tick_ms;
        let times = (0..6000).map(stamp).map(|ticks| at(ticks.floor() * tick_ms * MS)).collect();
        assert_healthy(times, rate_hz, &format!("{rate_hz} Hz on a clock of {tick_ms} ms"));
    }
}

#[test]
fn a_logger_that_sleeps_between_rows_raises_nothing_but_real_holes() {
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let mut intervals: Vec<f64> = (0..3000).map(|_| 6.0 + 12.0 * rng.f64() * rng.f64()).collect();
        assert_eq!(faults(&timing(from_intervals(intervals.clone()))), [], "seed {seed}");
        intervals[1500] = 2000.0;
        assert_eq!(timing(from_intervals(intervals)).gaps().len(), 1, "seed {seed}");
    }
}

#[test]
fn streams_without_a_schedule_are_irregular() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let random = from_intervals((0..rng.usize(20..3000)).map(|_| -50.0 * (1.0 - rng.f64()).ln()));
        let by_distance = from_intervals((0..400).map(|_| 1000.0 * f64::from(rng.u32(1..30))));
        let screen =
            from_intervals((0..900).map(|_| 16.0 * f64::from(if rng.f64() < 0.7 { 1 } else { rng.u32(2..90) })));
        for (name, times) in [("random", random), ("by distance", by_distance), ("screen", screen)] {
            assert_eq!(faults(&timing(times.clone())), [], "{name}, seed {seed}");
            assert!(name != "random" || times.len() < 200 || timing(times).rate_hz().is_none(), "seed {seed}");
        }
    }
}

#[test]
fn a_rate_that_changes_and_holds_is_one_finding() {
    for (before, after, jitter) in
        [(33.3, 66.6, 0.0), (10.0, 5.0, 0.1), (33.3, 40.0, 0.0), (5.0, 20.0, 0.3), (10.0, 100.0, 0.0)]
    {
        for (change, rows) in [(120, 240), (131, 700), (500, 640)] {
            let mut rng = Rng::with_seed(3);
            let mut times = from_intervals((0..rows).map(|row| if row < change { before } else { after }));
            for time in &mut times {
                *time += Delta::from_nanos_f64(jitter * f64::min(before, after) * MS * (2.0 * rng.f64() - 1.0));
            }
            let (expected, timing) = (times[change], timing(times));
            assert_eq!(faults(&timing), [(FindingKind::RateChange, 0)], "{before} to {after} at {change}");
            assert!((timing.pieces()[1].start - expected).abs() <= Delta::from_nanos_f64(8.0 * jitter * after * MS));
        }
    }
}

#[test]
fn duplicates_are_named_and_do_not_raise_the_rate() {
    let mut times = jittered(&mut Rng::with_seed(1), 2000, 0.0);
    times.insert(700, times[700]);
    assert_eq!(faults(&timing(times.clone())), [(FindingKind::Duplicate, 1)]);
    for row in (1..40).rev() {
        times.insert(row * 47, times[row * 47]);
    }
    let timing = inspect::stamped(times, &with(|hints| hints.tick = Some(Delta::NANOSECOND)));
    assert_eq!((faults(&timing), timing.rate_hz()), (vec![(FindingKind::Duplicate, 40)], Some(200.0)));
}

fn with<'a>(change: impl FnOnce(&mut Hints<'a>)) -> Hints<'a> {
    let mut hints = Hints::default();
    change(&mut hints);
    hints
}

#[test]
fn skipped_sequence_numbers_are_gaps_and_unbroken_ones_excuse_nothing() {
    let even = jittered(&mut Rng::with_seed(1), 1000, 0.0);
    let wrapping: Vec<i64> =
        (0..1003).filter(|number| !(510..513).contains(number)).map(|number| number % 256).collect();
    assert_eq!(faults(&inspect::stamped(even.clone(), &with(|hints| hints.sequence = Some(&wrapping)))), gaps(&[3]));

    let mut holed = even;
    holed.drain(400..410);
    let unbroken: Vec<i64> = (0..990).collect();
    let skipping: Vec<i64> = (0..400).chain(410..1000).collect();
    for sequence in [unbroken, skipping] {
        assert_eq!(
            faults(&inspect::stamped(holed.clone(), &with(|hints| hints.sequence = Some(&sequence)))),
            gaps(&[10])
        );
    }
}

fn untangled(times: &[Time], in_arrival_order: bool) -> (Vec<usize>, Vec<usize>) {
    let found = inspect::untangle(times, in_arrival_order);
    (found.wild, found.jumps.iter().map(|jump| jump.row).collect())
}

#[test]
fn a_reset_clock_continues_one_period_after_the_old() {
    for new_start in [Delta::seconds(-3), Delta::seconds(1_766_000_000)] {
        let old = jittered(&mut Rng::with_seed(1), 1000, 0.0);
        let times: Vec<Time> = old.iter().copied().chain(old.iter().map(|&time| time + new_start)).collect();
        let found = inspect::untangle(&times, false);
        assert_eq!(untangled(&times, false), (vec![], vec![1000]));
        assert_eq!(times[1000] + found.jumps[0].shift, at(5000.0 * MS));
    }
}

#[test]
fn wild_times_are_found_anywhere() {
    let today = Delta::seconds(1_766_000_000);
    for wild in [Time::ZERO, Time::ZERO + today * 2, Time::MAX, Time::MIN] {
        for rows in [0..1, 1..2, 500..501, 500..502, 500..520, 998..999, 999..1000] {
            let mut times: Vec<Time> =
                jittered(&mut Rng::with_seed(1), 1000, 0.1).iter().map(|&time| time + today).collect();
            times[rows.clone()].fill(wild);
            assert_eq!(untangled(&times, false), (rows.collect(), vec![]), "{wild:?}");
        }
    }
}

#[test]
fn late_and_displaced_rows_are_neither_wild_nor_a_reset() {
    let sorted = jittered(&mut Rng::with_seed(1), 3000, 0.1);
    let mut one_late = sorted.clone();
    one_late[1000..1500].rotate_left(1);
    assert_eq!(untangled(&one_late, true), (vec![], vec![]));
    let mut block_late = sorted;
    block_late[1000..2000].rotate_left(400);
    assert_eq!(untangled(&block_late, false), (vec![], vec![]));
}

fn sound(time_of: impl Fn(f64) -> f64, kept: impl Fn(&u32) -> bool) -> (Timing, Option<inspect::Drift>) {
    let packet = |number| SoundPacket { time: at(time_of(f64::from(number) * 1024e9 / 48e3)), samples: 1024 };
    inspect::sampled(&(0..6000).filter(kept).map(packet).collect::<Vec<_>>(), 48_000, Delta::millis(1))
}

#[test]
fn a_hole_in_sound_is_counted_in_samples() {
    let (timing, drift) = sound(|nanos| (nanos / MS).round() * MS, |packet| !(100..110).contains(packet));
    assert_eq!((timing.gaps().len(), drift), (1, None));
    assert!(timing.gaps()[0].count.abs_diff(10_240) <= 48);
    assert_eq!(timing.count_before(timing.gaps()[0].span.middle()), 102_400);
    assert_eq!(timing.count_before(at(100.0 * MS)), 4800);
}

#[test]
fn sound_that_drifts_follows_its_timestamps_with_no_gap() {
    for ppm in [300.0, -300.0] {
        let (timing, drift) = sound(|nanos| nanos * (1.0 + ppm / 1e6), |_| true);
        assert_eq!(timing.gaps(), []);
        assert!(drift.is_some_and(|drift| (drift.ppm - ppm).abs() < 5.0), "{drift:?}");
        assert!((timing.span().end - at(128e9 * (1.0 + ppm / 1e6))).abs() < Delta::millis(1));
    }
}

#[test]
fn jittery_sound_timestamps_are_no_holes() {
    for seed in 0..20 {
        let jitter = |nanos: f64| nanos + 12.0 * MS * Rng::with_seed(seed ^ nanos.to_bits()).f64();
        let (timing, drift) = sound(jitter, |_| true);
        assert_eq!((timing.gaps(), drift), (&[][..], None), "seed {seed}");
    }
}

#[test]
fn losing_half_of_all_frames_at_random_is_counted() {
    for seed in 0..20 {
        for (share, jitter) in [(0.3, 0.0), (0.45, 0.1), (0.6, 0.05)] {
            let mut rng = Rng::with_seed(seed);
            let mut times = jittered(&mut rng, 6000, jitter);
            let inner = times[20]..times[5980];
            times.retain(|time| !inner.contains(time) || rng.f64() > share);
            let lost = 6000 - times.len();
            assert_eq!(faults(&timing(times)), gaps(&[lost]), "seed {seed}, share {share}");
        }
    }
}

#[test]
fn frames_that_are_doubled_at_random_do_not_raise_the_rate() {
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        let mut times = from_intervals(vec![2.5; 4000]);
        times.extend(times.clone().into_iter().filter(|_| rng.bool()));
        let doubled = times.len() - 4000;
        let timing = timing(times);
        assert_eq!((faults(&timing), timing.rate_hz()), (vec![(FindingKind::Duplicate, doubled)], Some(400.0)));
    }
}

#[test]
fn a_stream_without_a_schedule_can_still_stop() {
    let mut rng = Rng::with_seed(1);
    let mut intervals: Vec<f64> = (0..400).map(|_| 10.0 - 60.0 * (1.0 - rng.f64()).ln()).collect();
    intervals[250] = 10_000.0;
    let timing = timing(from_intervals(intervals));
    let lengths: Vec<_> = timing.gaps().iter().map(|gap| gap.span.length().as_seconds_f64().round()).collect();
    assert_eq!(lengths, [10.0]);
}

#[test]
fn the_frames_after_a_rate_halves_are_no_gaps() {
    for change in 100..160 {
        for jitter in [0.0, 0.05] {
            let mut rng = Rng::with_seed(change);
            let interval = |row| (if row < change { 33.3 } else { 66.6 }) + 33.3 * jitter * (2.0 * rng.f64() - 1.0);
            let timing = timing(from_intervals((0..change + 200).map(interval)));
            assert_eq!(faults(&timing), [(FindingKind::RateChange, 0)], "at {change}, jitter {jitter}");
        }
    }
}

#[test]
fn a_stamp_that_repeats_before_a_double_interval_loses_nothing() {
    let mut rng = Rng::with_seed(1);
    let early: Vec<bool> = (0..6000).map(|row| row % 2 == 1 && row < 5990 && rng.f64() < 0.2).collect();
    let times = (0..6000).zip(&early).map(|(row, &is_early)| at(f64::from(row - i32::from(is_early)) * 2_532_500.0));
    let repeats = early.iter().filter(|&&is_early| is_early).count();
    assert_eq!(faults(&timing(times.collect())), [(FindingKind::Duplicate, repeats)]);
}

#[test]
fn losses_that_go_on_to_the_end_are_all_counted() {
    let mut hints = Hints::default();
    hints.rate_hz = Some(100.0);
    let times = from_intervals((0..400).map(|row| if row < 300 { 10.0 } else { 20.0 }));
    assert_eq!(inspect::stamped(times, &hints).missing(), 99);
}

#[test]
fn a_counter_that_runs_round_tells_a_longer_delay_from_a_loss() {
    let arrival = |row: i32| at(f64::from(row / 3 * 12 + if row < 3000 { 0 } else { 12 }) * MS);
    let missing = |counter: &[i64]| {
        let mut hints = Hints::default();
        hints.sequence = Some(counter);
        inspect::stamped((0..6000).map(arrival).collect(), &hints).missing()
    };
    assert_eq!(missing(&(0..6000).map(|row| row % 256).collect::<Vec<_>>()), 0);
    assert_eq!(missing(&(0..6000).collect::<Vec<_>>()), 3);
}
