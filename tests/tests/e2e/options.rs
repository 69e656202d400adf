//! Flags that every command takes.

use hyperframes_tests::fixtures::healthy_log;
use hyperframes_tests::product::Scratch;

#[test]
fn a_reader_overrules_the_name_of_a_file_in_a_folder() {
    let scratch = Scratch::default();
    scratch.write("run/imu.gpx", healthy_log(4));
    scratch.run("check run").assert_refused(&["imu.gpx", "not GPX"]);
    let report = scratch.json("check run --reader imu.gpx=Table");
    assert_eq!(report["verdict"], "pass");
    assert_eq!(report["streams"][0]["kind"], "sensor");
}

#[test]
fn an_unknown_reader_is_refused_with_the_known_ones() {
    let scratch = Scratch::default();
    scratch.write("imu.csv", healthy_log(4));
    let run = scratch.run("check imu.csv --reader tabel");
    assert_eq!(run.status, Some(2));
    assert!(run.stderr.to_lowercase().contains("mcap"), "{}", run.stderr);
}

#[test]
fn the_log_goes_to_standard_error_only_when_it_is_asked_for() {
    let scratch = Scratch::default();
    scratch.write("imu.csv", healthy_log(4));
    let quiet = scratch.run("check imu.csv --json");
    let verbose = scratch.run("check imu.csv --json -v");
    assert_eq!(quiet.stderr, "");
    assert!(verbose.stderr.contains("imu.csv"), "{}", verbose.stderr);
    assert_eq!(verbose.stdout, quiet.stdout);
}
