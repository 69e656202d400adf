//! Which logs of a folder become one source.

use std::fmt::Write;
use std::ops::Range;

use crate::{ImportChoices, Job, Loaded, discover, load};

/// Loads 100 Hz logs with the rows of these numbers. Gives each source's rows and missing rows.
fn sources(logs: &[(&str, Range<i64>)], choices: &ImportChoices) -> Vec<(usize, usize)> {
    let folder = tempfile::tempdir().unwrap();
    for (name, rows) in logs {
        let mut text = "time_ms,x\n".to_owned();
        rows.clone().for_each(|row| writeln!(text, "{},{row}", 1_766_000_000_000 + 10 * row).unwrap());
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let files = discover(&[folder.path().to_owned()], &Job::default()).unwrap().files;
    let loaded = load(files, choices, &Loaded::default(), false, &Job::default()).unwrap();
    loaded.sources.iter().map(|source| (source.streams[0].timing.len(), source.streams[0].timing.missing())).collect()
}

#[test]
fn parts_are_joined_in_order_of_time_and_a_loss_between_them_is_a_gap() {
    let by_evidence = ImportChoices::default();
    assert_eq!(sources(&[("imu_1.csv", 0..100), ("imu_2.csv", 107..200)], &by_evidence), [(193, 7)]);
    assert_eq!(sources(&[("imu.csv", 100..200), ("imu.csv.1", 0..100)], &by_evidence), [(200, 0)]);
}

#[test]
fn takes_and_devices_side_by_side_stay_apart() {
    let by_evidence = ImportChoices::default();
    assert_eq!(sources(&[("take_1.csv", 0..100), ("take_2.csv", 100..200)], &by_evidence).len(), 2);
    assert_eq!(sources(&[("imu_1.csv", 0..100), ("imu_2.csv", 0..100)], &by_evidence).len(), 2);
    assert_eq!(sources(&[("imu_1.csv", 0..100), ("imu_2.csv", 9000..9100)], &by_evidence).len(), 2);
}

#[test]
fn the_user_overrules_the_evidence() {
    let told = |is_joined| {
        let mut choices = ImportChoices::default();
        choices.set_joined(None, is_joined);
        choices
    };
    assert_eq!(sources(&[("imu_1.csv", 0..100), ("imu_2.csv", 100..200)], &told(false)).len(), 2);
    assert_eq!(sources(&[("take_1.csv", 0..100), ("take_2.csv", 9000..9100)], &told(true)), [(200, 8900)]);
}
