//! Cut rules, replays and recommendations, through `frames` and `tune`.

use std::fmt::Write;

use hyperframes_tests::fixtures::{log, tone};
use hyperframes_tests::product::Scratch;
use serde_json::Value;

fn millis(value: &Value) -> i64 {
    value.as_i64().unwrap() / 1_000_000
}

fn ends(lines: &[Value]) -> Vec<String> {
    lines.iter().map(|line| format!("{} {}", millis(&line["end_ns"]), line["cut"].as_str().unwrap())).collect()
}

/// Ten seconds at 100 Hz. Rows take 5 ms, and the last of each second 50 ms.
fn networked() -> Scratch {
    let scratch = Scratch::default();
    let mut text = "time_ms,arrival_ms,x\n".to_owned();
    for row in 0..1000 {
        writeln!(text, "{},{},{}", 10 * row, 10 * row + if row % 100 == 99 { 50 } else { 5 }, row % 7).unwrap();
    }
    scratch.write("imu.csv", text);
    scratch
}

#[test]
fn each_cut_rule_says_why_it_cuts() {
    let scratch = Scratch::default().with_sample();
    let cut = |flags: &str| ends(&scratch.run(&format!("frames sample {flags}")).json_lines());
    assert_eq!(cut("--count rear.mp4=250"), ["10000 count", "20480 count", "30000 end"]);
    assert_eq!(cut("--count rear/video=250 --window 10.2s")[..2], ["10000 count", "20200 window"]);
    assert_eq!(cut("--window none --split-gap 220ms"), ["12680 jump", "15525 jump", "30000 end"]);
    assert_eq!(cut("--window 1s --snap keyframe")[0], "1668 keyframe");
    assert_eq!(cut("--window 1s --slide 400ms")[..2], ["1000 window", "1400 window"]);
    assert_eq!(cut("--window 1h --cut-on events.csv").iter().filter(|end| end.ends_with("event")).count(), 6);
}

#[test]
fn boundaries_move_to_a_pause_and_fall_at_a_clock_jump() {
    let (scratch, mut samples) = (Scratch::default(), tone(6));
    samples[96_000..144_000].iter_mut().for_each(|sample| *sample /= 200);
    scratch.record("mic.wav", &samples, "");
    let lines = scratch.run("frames mic.wav --window 1s --snap pause").json_lines();
    assert!(lines.len() == 2);
    assert!(lines[0]["cut"] == "silence");
    assert!((2440..2560).contains(&millis(&lines[0]["end_ns"])));

    scratch.write(
        "log.csv",
        (0..600).fold("time_ms,x\n".to_owned(), |text, row| text + &format!("{},1\n", row % 400 * 10)),
    );
    assert_eq!(
        ends(&scratch.run("frames log.csv --window 3s --split-jumps").json_lines()),
        ["3000 window", "4000 jump", "6000 end"]
    );
}

#[test]
fn per_source_batches_open_with_their_own_first_frame() {
    let scratch = Scratch::default().with_sample();
    let lines = scratch.run("frames sample/rear.mp4 sample/imu.csv --per-source --count 305").json_lines();
    let rear = lines.iter().filter(|line| line["source"] == "sample/rear.mp4");
    assert_eq!(rear.map(|line| millis(&line["start_ns"])).collect::<Vec<_>>(), [0, 12_680, 24_880]);
    assert!(lines.is_sorted_by_key(|line| millis(&line["start_ns"])));
    assert!(lines.iter().all(|line| line["streams"].as_object().unwrap().len() == 1));
}

#[test]
fn a_late_frame_is_counted_where_it_belongs_and_where_it_lands() {
    let lines = networked().run("frames imu.csv --watermark 20ms").json_lines();
    let counts =
        |line: &Value| ["actual", "late", "carried"].map(|field| line["streams"]["imu"][field].as_u64().unwrap());
    assert_eq!((counts(&lines[9]), counts(&lines[10])), ([9, 1, 0], [10, 0, 1]));
    assert_eq!((&lines[9]["status"], &lines[10]["status"]), (&"anomalous".into(), &"ok".into()));
    assert_eq!((millis(&lines[9]["closed_ns"]), &lines[9]["closed_by"]), (1020, &"clock".into()));
}

#[test]
fn the_recommendation_meets_the_target_wherever_the_windows_begin() {
    let scratch = networked();
    for rule in ["clock", "bounds"] {
        let tune = |flags: &str| scratch.json(&format!("tune imu.csv --close {rule} {flags}"));
        let advised = millis(&tune("")["recommended_watermark_ns"]);
        assert!((40..=50).contains(&advised), "{rule}: {advised}");
        for window in [100, 991, 1] {
            let late = &tune(&format!("--watermark {advised}ms --window {window}ms"))["late"];
            assert!(late.as_u64().unwrap() <= 1, "{rule}, {window} ms: {late} late");
        }
    }
    let within = scratch.json("tune imu.csv --latency-budget 141ms");
    assert_eq!((millis(&within["recommended_window_ns"]), millis(&within["recommended_watermark_ns"])), (101, 40));
    assert!(scratch.json("tune imu.csv --window 101ms --watermark 40ms")["late"].as_u64().unwrap() <= 1);
    let impossible = scratch.json("tune imu.csv --latency-budget 30ms");
    assert!(impossible["recommended_watermark_ns"].is_null());
    assert!(impossible["reason"].as_str().unwrap().contains("No setting"));
}

#[test]
fn a_heartbeat_lets_windows_close_between_a_sparse_stream_s_rows() {
    let scratch = networked();
    scratch.write("door.csv", "time_ms,arrival_ms,alive\n0,1,0\n300,301,1\n2500,2501,0\n9000,9001,0\n");
    let closure = |flags: &str| {
        let line = &scratch.run(&format!("frames . --watermark 60ms --close bounds {flags}")).json_lines()[2];
        format!("{} {} {}", millis(&line["closed_ns"]), line["closed_by"], line["held_by"])
    };
    assert_eq!(closure(""), r#"2501 "bounds" "door""#);
    assert_eq!(closure("--idle 1s"), r#"1301 "idle" "door""#);
    for heartbeat in ["door=50ms", "door=alive"] {
        assert_eq!(closure(&format!("--heartbeat {heartbeat}")), r#"365 "bounds" "imu""#);
    }
}

#[test]
fn a_full_buffer_closes_early_or_evicts_and_counts() {
    let scratch = networked();
    let tune = |flags: &str| scratch.json(&format!("tune imu.csv --watermark 1s --buffer-bytes 480 {flags}"));
    let (closing, evicting) = (tune(""), tune("--overflow evict"));
    assert!(closing["peak_buffer"]["bytes"] == 480);
    assert!(closing["evicted"] == 0);
    assert!(millis(&closing["latency_ns"]["max"]) < 400);
    assert!(evicting["peak_buffer"]["frames"] == 30);
    assert!(evicting["evicted"].as_u64().unwrap() > 900);
}

#[test]
fn simulated_arrivals_say_so_and_follow_the_seed() {
    let scratch = Scratch::default().with_sample();
    let tune = |seed| scratch.json(&format!("tune sample --watermark 30ms --network wifi --seed {seed}"));
    let report = tune(1);
    assert!(report["arrivals"] == "simulated");
    assert!(report == tune(1));
    assert!(report != tune(2));
    assert_eq!((&report["streams"][4]["id"], &report["streams"][4]["arrivals"]), (&"imu".into(), &"recorded".into()));
    assert!(scratch.run("tune sample").stdout.contains("arrivals simulated for 5 of 6 streams"));
}

#[test]
fn the_calculator_counts_consumers_and_backlog() {
    let cost = &networked()
        .json("tune imu.csv --sources 32 --sampled-rate 5 --batch-size 16 --batch-time 300ms --fixed-cost 5ms")["cost"];
    assert_eq!(
        (&cost["load_hz"], &cost["consumers"], &cost["backlog"]["frames"]),
        (&160.0.into(), &3.into(), &800.into())
    );
    assert_eq!(cost["batching_pays"], false);
}

#[test]
fn settings_come_from_a_file_and_mistakes_name_their_cause() {
    let scratch = networked();
    let file = |window: &str, version: u32| {
        format!("(\n version: {version},\n settings: {{\n \"window\": \"{window}\",\n \"watermark\": \"9ms\",\n }},\n)")
    };
    scratch.write("good.ron", file("2s", 1));
    scratch.write("bad.ron", file("soon", 1));
    scratch.write("new.ron", file("2s", 2));
    let report = scratch.json("tune imu.csv --settings good.ron --watermark 7ms");
    assert_eq!((millis(&report["window_ns"]), millis(&report["watermark_ns"])), (2000, 7));
    for (flags, causes) in [
        ("--settings bad.ron", ["bad.ron: line 4", "\"soon\" is no duration"]),
        ("--settings new.ron", ["new.ron: line 2", "newer"]),
        ("--window 0", ["window", "longer than zero"]),
        ("--slide 0", ["slide", "longer than zero"]),
        ("--slide 10ms --window 1s --count imu=3", ["slide", "count"]),
        ("--count gps=3", ["count", "no stream \"gps\""]),
        ("--snap keyframe", ["snap", "no video"]),
        ("--level scene --slide 1s", ["--slide", "--level scene"]),
        ("--close bounds --heartbeat x", ["heartbeat", "only 1, 0 or nothing"]),
        ("--close bounds --heartbeat 1ns", ["heartbeats", "ten million"]),
        ("--buffer-time 50ms", ["buffer time", "window"]),
        ("--target-late 0.1", ["--target-late", "like 0.1%"]),
        ("--watermark -1s", ["--watermark", "negative"]),
    ] {
        scratch.run(&format!("tune imu.csv {flags}")).assert_refused(&causes);
    }
}

#[test]
fn advice_holds_wherever_the_windows_begin_and_for_every_recording() {
    let scratch = Scratch::default();
    for (name, delay) in [("a", 108), ("b", 40)] {
        let scan = |row: usize, x, _| format!("{},{},{x}", 100 * row, 100 * row + delay);
        scratch.write(format!("{name}/lidar.csv"), log("time_ms,arrival_ms,x\n", 200, &(0..0), scan));
    }
    let report = scratch.json("tune a");
    assert_eq!(millis(&report["recommended_watermark_ns"]), 108);
    assert_eq!(millis(&report["streams"][0]["delay_ns"]["max"]), 108);
    assert_eq!(report["watermark_set_by"], "lidar");
    let both = scratch.json("tune --each b a");
    assert_eq!(both["recommended_watermark_ns"], report["recommended_watermark_ns"]);
    assert_eq!(both["watermark_set_in"], "a");
}
