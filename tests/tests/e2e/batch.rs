//! Profiles, many recordings at once, and the files that tell of them.

use std::ops::Range;

use hyperframes_tests::fixtures::{H264, log, shot};
use hyperframes_tests::product::{Scratch, items};
use serde_json::Value;

/// As the first release read it. It must mean the same in every later one.
const VERSION_1: &str = include_str!("../../stored/profile-1.ron");

fn imu(header: &str, step_ms: usize, lost: &Range<usize>) -> String {
    log(header, 4000 / step_ms, lost, |row, x, y| format!("{},{x},{y}", row * step_ms))
}

/// A recording that passes [`VERSION_1`], whose names carry `take`.
fn record(scratch: &Scratch, folder: &str, take: usize) {
    if !scratch.path(".film.mp4").exists() {
        scratch.film(".film.mp4", &shot(1, 100), H264);
        scratch.write("rig.ron", VERSION_1);
    }
    scratch.write(format!("{folder}/cam_{take}.mp4"), scratch.read(".film.mp4"));
    scratch.write(format!("{folder}/imu_a_{take}.csv"), imu("time_ms,x,y\n", 10, &(0..0)));
    scratch.write(format!("{folder}/imu_b_{take}.csv"), imu("stamp,x,y\n", 10, &(0..0)));
}

fn rules(report: &Value) -> Vec<String> {
    items(&report["broken_rules"])
        .iter()
        .map(|rule| format!("{} {} {}", rule["rule"], rule["limit"], rule["measured"]).replace('"', ""))
        .collect()
}

#[test]
fn a_failed_verdict_names_the_rule_its_limit_and_the_value() {
    let scratch = Scratch::default();
    record(&scratch, "run", 100);
    let report = scratch.json("check run --profile rig.ron");
    assert!(report["verdict"] == "pass", "{report}");
    assert!(report["sources"][0]["start_ns"] == 250_000_000, "{report}");
    assert!(report["sources"][2]["placed"] == "profile", "{report}");
    for (text, wanted) in [
        (imu("time_ms,x,y\n", 10, &(50..58)) + "3990,1,1\n", &[][..]),
        (imu("time_ms,x,y\n", 10, &(50..61)), &["longest_gap at most 100 ms 110 ms"]),
        (
            imu("time_ms,x,y\n", 10, &(50..58))
                .lines()
                .filter(|line| !line.starts_with("20") || line.starts_with("20,") || line.starts_with("200,"))
                .collect::<Vec<_>>()
                .join("\n"),
            &["lost_percent at most 3 4.5000"],
        ),
        (imu("time_ms,x,y\n", 8, &(0..0)), &["rate_hz 100 ± 2% 125.000"]),
        (imu("time_ms,X,z\n", 10, &(0..0)), &["channels with y [X, z]"]),
        (String::new(), &["count at least 2 1", "unreadable absent found once"]),
    ] {
        scratch.write("run/imu_a_100.csv", text);
        let output = scratch.run("check run --profile rig.ron --json");
        let report = &output.json_lines()[0];
        assert_eq!(
            (rules(report), output.status),
            (wanted.iter().map(|rule| (*rule).to_owned()).collect(), Some(i32::from(!wanted.is_empty())))
        );
    }
    assert!(scratch.run("check run --profile rig.ron").stdout.contains("missing_stream"));
}

#[test]
fn a_saved_profile_fits_the_next_take_and_a_mistake_in_one_names_its_line() {
    let scratch = Scratch::default();
    record(&scratch, "first", 20_261_226);
    record(&scratch, "next", 20_270_105);
    scratch.run("check first --time-unit imu_b_20261226.csv=ms --time-column imu_b_20261226.csv=stamp --save-profile own.ron").assert_done();
    scratch.run("check first --save-profile own.ron").assert_refused(&["own.ron", "--overwrite"]);
    scratch.run("check next --profile own.ron").assert_done();
    scratch.ffmpeg("-i .film.mp4 -s 80x48 next/cam_20270105.mp4");
    assert_eq!(rules(&scratch.json("check next --profile own.ron")), ["size 160×96 80×48"]);
    for (old, new, cause) in [
        ("rate_hz: 25.0", "rate: 25.0", "rate"),
        ("[duplicate]", "[double]", "double"),
        ("3.0", "-3.0", "from 0 up"),
        ("\"1m\"", "\"1s\"", "less than"),
        ("200ms", "wide", "wide"),
    ] {
        scratch.write("bad.ron", VERSION_1.replace(old, new));
        let line = VERSION_1.lines().position(|line| line.contains(old)).unwrap() + 1;
        scratch.run("check --each first --profile bad.ron").assert_refused(&[
            "bad.ron",
            &format!("line {line}:"),
            cause,
        ]);
    }
}

#[test]
fn a_broken_or_slow_recording_spoils_no_other_and_the_order_holds() {
    let scratch = Scratch::default();
    record(&scratch, "a", 1);
    record(&scratch, "b", 1);
    scratch.write("broken.mp4", [0; 999]);
    let verdicts = |arguments: &str| -> Vec<String> {
        let lines = scratch.run(&format!("check --each --json {arguments}")).json_lines();
        lines.iter().map(|report| format!("{} {}", report["recording"], report["verdict"]).replace('"', "")).collect()
    };
    assert_eq!(
        verdicts("b broken.mp4 absent a --profile rig.ron"),
        ["b pass", "broken.mp4 fail", "absent fail", "a pass"]
    );
    let output = scratch.run("check --each a b --timeout 1us");
    assert!(output.status == Some(1), "{}", output.stdout);
    assert!(output.stdout.matches("its check took longer than").count() == 2, "{}", output.stdout);
}

#[test]
fn only_a_recording_that_has_changed_is_checked_again() {
    let scratch = Scratch::default();
    record(&scratch, "a", 1);
    record(&scratch, "b", 1);
    let check = || {
        (
            scratch.run("check --each a b --profile rig.ron").status,
            scratch.list(scratch.home().join("hyperframes/checks")).len(),
        )
    };
    assert_eq!([check(), check()], [(Some(0), 2); 2]);
    scratch.write("b/imu_a_1.csv", imu("time_ms,x,z\n", 10, &(0..0)));
    assert_eq!(check(), (Some(1), 3));
    for name in scratch.list(scratch.home().join("hyperframes/checks")) {
        scratch.write(scratch.home().join("hyperframes/checks").join(name), "damaged");
    }
    assert_eq!(check(), (Some(1), 3));
}

#[test]
fn a_change_that_keeps_the_size_and_date_is_checked_again() {
    let scratch = Scratch::default();
    let log = |lost: Range<usize>| imu("time_ms,x,y\n", 10, &lost);
    let check = |text: String| {
        scratch.write("run/imu.csv", text.clone() + &"\n".repeat(20_000 - text.len()));
        let file = std::fs::File::options().write(true).open(scratch.path("run/imu.csv")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        scratch.run("check --each run").status
    };
    assert_eq!([check(log(0..0)), check(log(200..220))], [Some(0), Some(1)]);
}

#[test]
fn hostile_names_stay_text_in_every_format() {
    let scratch = Scratch::default();
    let name = "=1+1\"<script>&\u{7}";
    record(&scratch, name, 1);
    scratch.write(format!("{name}/<img>.csv"), imu("time_ms,<i>,y\n", 10, &(50..90)));
    let output = scratch.run(&format!("check --each {name} absent --csv all.csv --junit all.xml --report all.html"));
    assert!(output.status == Some(1), "{}", output.stdout);
    assert!(!output.stdout.contains('\u{7}'), "{}", output.stdout);
    assert!(output.stdout.contains("<img> fails most, in 1"), "{}", output.stdout);
    scratch.run(&format!("check {name} --report one.html"));
    let [csv, xml, all, one] =
        ["all.csv", "all.xml", "all.html", "one.html"].map(|file| String::from_utf8(scratch.read(file)).unwrap());
    assert!(csv.contains("\n\"'=1+1\"\"<script>&\u{7}\",fail,"), "{csv}");
    assert!(xml.contains("tests=\"2\" failures=\"2\""), "{xml}");
    assert!(xml.contains("name=\"=1+1&quot;&lt;script&gt;&amp;\u{fffd}\""), "{xml}");
    for page in [&all, &one] {
        assert!(["<script", "<img>", "<i>", "http:", "https:"].iter().all(|text| !page.contains(text)));
        assert!(page.contains("&lt;script&gt;"));
        assert!(page.contains("src=\"data:image/png;base64,iVBOR"));
        assert!(page.contains("40 rows missing"));
    }
    scratch.run(&format!("check --each {name} --csv {name}/imu_a_1.csv")).assert_refused(&["is no summary"]);
    scratch.run("check --each absent --report nowhere/all.html").assert_refused(&["nowhere/all.html"]);
}

#[test]
fn the_strictest_limit_of_a_stream_holds_whatever_else_the_profile_says() {
    let scratch = Scratch::default().with_sample();
    let streams = r#"[(id: "*", longest_gap: "1s"), (id: "imu", longest_gap: "20ms")]"#;
    scratch.write(
        "rig.ron",
        format!(r#"(version: 1, streams: {streams}, sources: [(file: "imuu.csv")], tolerances: (ignore: [gap]))"#),
    );
    let report = scratch.json("check sample --profile rig.ron");
    assert_eq!(rules(&report), ["longest_gap at most 20 ms 225 ms"]);
    assert!(report.to_string().contains("No file is imuu.csv"));
}
