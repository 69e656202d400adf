//! Gap detection on streams that are longer than a block, and that come in batches.

use hyperframes_model::inspect::{self, Hints, Inspector};
use hyperframes_model::{Gap, Time, Timing};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const PERIOD_NS: i64 = 1_000_000;
const BLOCK: i64 = 1 << 17;

/// The numbers and times of a jittery sensor's rows, without the `lost` ones.
fn sensor(rows: i64, lost: impl Fn(i64) -> bool) -> (Vec<i64>, Vec<Time>) {
    let kept = (0..rows).filter(|&row| !lost(row));
    kept.map(|row| (row, Time::from_nanos(row * PERIOD_NS + row * row % 50_021))).unzip()
}

fn counts(timing: &Timing) -> Vec<usize> {
    timing.gaps().iter().map(|gap| gap.count).collect()
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_split_gives_the_result_of_the_whole(
        rows in 1000..4 * BLOCK,
        spacing in 50_i64..40_000,
        batches in prop::collection::vec(1_usize..150_000, 1..8),
        has_counter: bool,
    ) {
        let (numbers, mut times) = sensor(rows, |row| row % spacing > spacing - 4);
        for row in (777..times.len()).step_by(30_011) {
            times[row] = times[row - 1];
        }
        let numbers = if has_counter { numbers } else { Vec::new() };
        let mut hints = Hints::default();
        hints.sequence = Some(&numbers);
        let whole = inspect::stamped(times.clone(), &hints);

        let mut inspector = Inspector::new(&hints);
        let mut pushed = 0;
        for batch in batches.iter().cycle().map(|&batch| batch.max(times.len() / 40)) {
            let end = (pushed + batch).min(times.len());
            inspector.push(&times[pushed..end], numbers.get(pushed..end).unwrap_or_default());
            prop_assert!(whole.gaps().starts_with(inspector.final_gaps()), "a final gap changed");
            pushed = end;
            if pushed == times.len() {
                break;
            }
        }
        let so_far: Vec<Gap> = [inspector.final_gaps(), &inspector.provisional_gaps()].concat();
        prop_assert_eq!(&so_far[..], whole.gaps());
        let split = inspector.finish(times);
        prop_assert_eq!(split.gaps(), whole.gaps());
        prop_assert_eq!(split.pieces(), whole.pieces());
        prop_assert_eq!(split.duplicates(), whole.duplicates());
    }
}

#[test]
fn a_gap_at_the_border_of_a_block_counts_once() {
    for first_lost in BLOCK - 2..=BLOCK + 2 {
        let (_, times) = sensor(2 * BLOCK, |row| (first_lost..first_lost + 5).contains(&row));
        let timing = inspect::stamped(times, &Hints::default());
        assert_eq!(counts(&timing), [5], "from row {first_lost}");
        assert_eq!(timing.pieces().len(), 1);
        assert!((timing.rate_hz().unwrap() - 1000.0).abs() < 1e-3, "{:?} Hz", timing.rate_hz());
    }
}

#[test]
fn a_change_of_rate_near_a_border_is_one_change() {
    for change in [BLOCK - 5000, BLOCK - 3, BLOCK + 3, BLOCK + 5000] {
        let (_, times) = sensor(4 * BLOCK, |row| row > change && row % 2 == 1);
        let timing = inspect::stamped(times, &Hints::default());
        assert_eq!((timing.pieces().len(), timing.missing()), (2, 0), "at row {change}");
    }
}

#[test]
fn a_clock_of_milliseconds_that_slips_at_a_slow_beat_loses_nothing() {
    for ppm in [-40, 40] {
        let times =
            (0..5 * BLOCK).map(|row| Time::from_nanos(row * (PERIOD_NS + ppm) / PERIOD_NS * PERIOD_NS)).collect();
        let timing = inspect::stamped(times, &Hints::default());
        assert_eq!((timing.missing(), timing.duplicates().len()), (0, 0), "at {ppm} ppm");
    }
}

#[test]
fn whole_blocks_that_are_written_twice_are_duplicates() {
    let (_, mut times) = sensor(4 * BLOCK, |_| false);
    let twice = times[200_000..400_000].to_vec();
    times.extend(twice);
    let timing = inspect::stamped(times, &Hints::default());
    assert_eq!((timing.duplicates().len(), timing.missing()), (200_000, 0));
}
