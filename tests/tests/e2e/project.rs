//! Projects as the input of commands.

use hyperframes_tests::product::{Scratch, items};

/// As the first release wrote it. It must open, unchanged, in every later one.
const VERSION_1: &str = include_str!("../../stored/project-1.ron");

/// Files that never change, unlike the sample.
fn with_project(text: &str) -> Scratch {
    let scratch = Scratch::default();
    let rows = |step: usize, lost: std::ops::Range<usize>| {
        (0..1000).filter(move |row| !lost.contains(row)).map(move |row| format!("{},{}\n", row * step, row % 7))
    };
    scratch.write("run/left/imu.csv", "stamp,x\n".to_owned() + &rows(10, 500..520).collect::<String>());
    scratch.write("run/force.csv", "stamp,x\n".to_owned() + &rows(5, 0..0).collect::<String>());
    scratch.write("run/review.ron", text);
    scratch
}

#[test]
fn version_1_opens_whole_even_after_a_move() {
    let scratch = with_project(VERSION_1);
    std::fs::rename(scratch.path("run"), scratch.path("moved")).unwrap();
    let report = scratch.json("check moved/review.ron");
    let streams: Vec<_> = items(&report["streams"])
        .iter()
        .map(|each| format!("{} {} {}", each["id"], each["start_ns"], each["end_ns"]))
        .collect();
    assert_eq!(streams, ["\"force\" 2000000000 7000500000", "\"left/imu\" 0 10000000000"]);
    let faults: Vec<_> = items(&report["findings"])
        .iter()
        .filter(|each| each["kind"] == "gap" || each["kind"] == "source_changed")
        .collect();
    assert!(faults.len() == 1, "{faults:?}");
    assert!(faults[0]["accepted"] == true, "{faults:?}");
    assert!(faults[0]["note"] == "a known reboot", "{faults:?}");
    let list = scratch.run("segments moved/review.ron").stdout;
    assert!(list.contains("\n1,2.5,1.5,keep,'=warm up,"), "{list}");
    assert!(list.contains("\n3.0001,4.0002,1.0001,reject,,slipped"), "{list}");
    assert_eq!(scratch.run("frames moved/review.ron").json_lines().len(), 40);
    assert_eq!(scratch.run("frames moved/review.ron --level scene").json_lines()[1]["start_ns"], 6_000_000_000_i64);
    scratch.run("export moved/review.ron --out out").assert_done();
    assert_eq!(scratch.list("out"), ["index.json", "review_0001.000-0002.500_warm-up"]);
    assert_eq!(scratch.read("moved/review.ron"), VERSION_1.as_bytes());
}

#[test]
fn a_damaged_or_newer_project_is_refused_with_its_line() {
    for (old, new, cause) in [
        ("version: 1", "version: 4", "needs a newer Hyperframes"),
        ("verdict: keep", "verdict: maybe", "maybe"),
        ("label:", "lable:", "lable"),
        ("end: \"2.5s\"", "end: \"0.5s\"", "must end after"),
        ("at: \"6s\"", "at: \"soon\"", "soon"),
        ("(source: \"force.csv\"", "(source: \"other.csv\"", "other.csv is not among the sources"),
    ] {
        let line = VERSION_1.lines().position(|line| line.contains(old)).unwrap() + 1;
        with_project(&VERSION_1.replace(old, new)).run("check run/review.ron").assert_refused(&[
            "review.ron",
            &format!("line {line}:"),
            cause,
        ]);
    }
    for length in (0..VERSION_1.len() - 2).step_by(97) {
        with_project(&VERSION_1[..length]).run("check run/review.ron").assert_refused(&["review.ron", "line"]);
    }
}

#[test]
fn a_changed_or_missing_source_is_reported_and_keeps_its_marks() {
    let scratch = with_project(VERSION_1);
    scratch.write("run/left/imu.csv", [scratch.read("run/left/imu.csv"), b"10000,1\n".to_vec()].concat());
    std::fs::remove_file(scratch.path("run/force.csv")).unwrap();
    let output = scratch.run("segments run/review.ron");
    assert!(output.stderr.contains("imu.csv: it has changed"), "{}", output.stderr);
    assert!(output.stderr.contains("force.csv"), "{}", output.stderr);
    assert!(output.stdout.contains("\n3.0001,4.0002,"), "{}", output.stdout);
}
