//! Offsets and drift between simulated devices.

use hyperframes_tests::fixtures::{H264, HEIGHT, SAMPLE_RATE, WIDTH, view};
use hyperframes_tests::pairs::{Device, Pairing};
use hyperframes_tests::product::{Scratch, items};
use serde_json::Value;

const FIRST: Device = Device { world: 1, offset_s: 0.0, drift_ppm: 0.0, seconds: 24.0 };

fn source<'a>(report: &'a Value, name: &str) -> &'a Value {
    items(&report["sources"]).iter().find(|each| each["file"].as_str().unwrap().ends_with(name)).unwrap()
}

#[track_caller]
fn assert_near(nanos: &Value, wanted_s: f64, tolerance_s: f64) {
    assert!(
        nanos.as_f64().is_some_and(|nanos| (nanos / 1e9 - wanted_s).abs() <= tolerance_s),
        "{nanos} ns is not {wanted_s} s"
    );
}

#[test]
fn every_pairing_finds_its_offset_and_refuses_another_world() {
    for (pairing, (method, offset_s)) in Pairing::ALL.into_iter().zip([
        ("audio", -7.3217),
        ("motion", 4.513),
        ("sensor", -9.007),
        ("video", 6.129),
        ("knocks", 3.1234),
    ]) {
        let scratch = Scratch::default();
        let found = &scratch.json(&format!("sync {}", pairing.write(&scratch, FIRST, Device { offset_s, ..FIRST })))["sources"]
            [1];
        assert_eq!(found["method"], method, "{found}");
        assert_near(&found["offset_ns"], offset_s, pairing.tolerance_s());
        assert!(found["drift_ppm"].is_null(), "{found}");
        assert!(found["confidence"].as_f64() >= Some(0.5), "{found}");
        let found = &scratch.json(&format!("sync {}", pairing.write(&scratch, FIRST, Device { world: 4, ..FIRST })))["sources"]
            [1];
        assert!(found["offset_ns"].is_null(), "{found}");
        assert!(found["reason"].as_str().unwrap().contains("unrelated"), "{found}");
    }
}

#[test]
fn drift_is_found_across_a_hole_and_holds_in_the_project_and_its_export() {
    let scratch = Scratch::default();
    let a = Device { seconds: 90.0, ..FIRST };
    scratch.record("a.wav", &a.talk(), "");
    scratch.record(
        "b.mka",
        &Device { offset_s: 2.5, drift_ppm: -180.0, ..a }.talk(),
        "-af asetnsamples=960,aselect='not(between(t,30,34))' -c:a pcm_s16le",
    );
    let found = &scratch.json("sync a.wav b.mka --save both.ron")["sources"][1];
    assert_near(&found["offset_ns"], 2.5, 0.001);
    assert!((found["drift_ppm"].as_f64().unwrap() + 180.0).abs() < 2.0, "{found}");
    scratch.run("sync a.wav b.mka --save both.ron").assert_refused(&["both.ron", "--overwrite"]);
    assert_eq!(source(&scratch.json("check both.ron"), "b.mka")["placed"], "measured");

    // By then the clocks have parted by 13 ms. Measured again, the export's files must lie as its manifest says.
    scratch.run("export both.ron --range 75s..85s --out out").assert_done();
    let folder = "out/both_0075.000-0085.000";
    let (measured, placed) = (scratch.json(&format!("sync {folder}")), scratch.json(&format!("check {folder}")));
    assert_near(&source(&measured, "b.mka")["offset_ns"], 0.0, 0.002);
    assert_near(&source(&placed, "b.mka")["start_ns"], 0.0, 0.0001);
    assert_eq!(source(&placed, "b.mka")["drift_ppm"], found["drift_ppm"]);
}

#[test]
fn a_drifting_sensor_is_followed_over_twenty_minutes() {
    let scratch = Scratch::default();
    let a = Device { seconds: 1200.0, ..FIRST };
    let found = &scratch.json(&format!(
        "sync {}",
        Pairing::Sensors.write(&scratch, a, Device { offset_s: 5.0, drift_ppm: 200.0, ..a })
    ))["sources"][1];
    assert_near(&found["offset_ns"], 5.0, 0.005);
    assert!((found["drift_ppm"].as_f64().unwrap() - 200.0).abs() < 5.0, "{found}");
}

#[test]
fn silent_motionless_and_repeating_material_gets_a_reason() {
    let scratch = Scratch::default();
    let talk = FIRST.talk();
    scratch.record("talk.wav", &talk, "");
    scratch.record("silence.wav", &vec![0; talk.len()], "");
    for (name, skipped) in [("loop.wav", 0), ("loop2.wav", 30_000)] {
        scratch.record(name, &talk[..5 * SAMPLE_RATE].repeat(5)[skipped..], "");
    }
    for name in ["hum.wav", "hum2.wav"] {
        scratch.ffmpeg(&format!("-f lavfi -i sine=440:d=20 {name}"));
    }
    scratch.film("wall.mp4", &vec![view(1, 0); 200], "-c:v libx264 -qp 0");
    scratch.write("gyro.csv", FIRST.gyroscope("gx,gy,gz", 100.0));
    for (name, phase) in [("swing.csv", 0.0), ("swing2.csv", 1.0)] {
        let rows = (0..3000).map(|row| format!("{},{:.4}\n", row * 10, (f64::from(row) / 9.0 + phase).sin()));
        scratch.write(name, "time_ms,x\n".to_owned() + &rows.collect::<String>());
    }
    for (files, cause) in [
        ("talk.wav silence.wav", "silence/audio is silent"),
        ("loop.wav loop2.wav", "repeats"),
        ("hum.wav hum2.wav", "repeats"),
        ("gyro.csv wall.mp4", "wall/video is motionless"),
        ("swing.csv swing2.csv", "repeats"),
    ] {
        let report = scratch.json(&format!("sync {files}"));
        let found = source(&report, files.split(' ').nth(1).unwrap());
        assert!(found["offset_ns"].is_null(), "{files}: {found}");
        assert!(found["reason"].as_str().unwrap().contains(cause), "{files}: {found}");
    }
}

#[test]
fn sources_chain_through_a_third_and_a_loop_that_does_not_close_is_told() {
    let scratch = Scratch::default();
    scratch.record("mic.wav", &FIRST.talk(), "");
    scratch.write("gyro.csv", Device { offset_s: -4.0, ..FIRST }.gyroscope("gx,gy,gz", 100.0));
    for (name, picture_s, sound_s) in [("camera.mkv", 3.0, 3.0), ("late.mkv", 6.0, 6.3)] {
        Device { offset_s: picture_s, ..FIRST }.film(&scratch, "silent.mp4", 25.0);
        scratch.record(name, &Device { offset_s: sound_s, ..FIRST }.talk(), "-i silent.mp4 -c copy");
    }
    let report = scratch.json("sync mic.wav gyro.csv camera.mkv");
    assert_near(&source(&report, "gyro.csv")["offset_ns"], -4.0, 0.01);
    assert!(source(&report, "gyro.csv")["matched_with"] == "camera.mkv", "{report}");
    assert!(items(&report["disagreements"]).is_empty(), "{report}");
    let report = scratch.json("sync mic.wav gyro.csv camera.mkv late.mkv --reference camera.mkv");
    assert_near(&source(&report, "mic.wav")["offset_ns"], -3.0, 0.001);
    assert!(report["disagreements"][0].as_str().is_some_and(|text| text.contains("gyro.csv")), "{report}");
}

#[test]
fn the_longest_stretch_between_clock_resets_is_placed_and_the_rest_is_told() {
    let scratch = Scratch::default();
    let a = Device { seconds: 60.0, ..FIRST };
    scratch.write("a.csv", a.gyroscope("gx,gy,gz", 100.0));
    let [before, after] = [(2.0, 15.0), (22.0, 30.0)]
        .map(|(offset_s, seconds)| Device { offset_s, seconds, ..a }.gyroscope("gx,gy,gz", 100.0));
    scratch.write("b.csv", before + after.split_once('\n').unwrap().1);
    let found = &scratch.json("sync a.csv b.csv")["sources"][1];
    assert_near(&found["offset_ns"], 7.0, 0.01);
    assert!(
        found["notes"][0].as_str().is_some_and(|note| note.contains("00:15.000 of it belongs 5 s earlier")),
        "{found}"
    );
    assert_eq!(scratch.json("sync a.csv b.csv --by b.csv=GX --by a=gx")["sources"][1]["signals"][1], "gx of b");
    scratch.run("sync a.csv b.csv --by b.csv=speed").assert_refused(&["no channel \"speed\"", "gx, gy, gz"]);
}

#[test]
fn lips_are_measured_by_flashes_and_beeps() {
    let scratch = Scratch::default();
    let pictures: Vec<_> =
        (0..300).map(|frame| vec![if frame % 50 == 25 { 230 } else { 30 }; WIDTH * HEIGHT]).collect();
    scratch.film("flashes.mp4", &pictures, H264);
    for (early_ms, is_within) in [(20, true), (-50, true), (55, false), (-120, false)] {
        let is_beeping = |sample: i32| (sample + 48 * early_ms + 48_000).rem_euclid(96_000) < 2000;
        let beeps: Vec<i16> = (0..12 * 48_000)
            .map(|sample| if is_beeping(sample) { 9000 * if sample % 48 < 24 { 1 } else { -1 } } else { 0 })
            .collect();
        scratch.record("test.mkv", &beeps, "-i flashes.mp4 -c copy");
        let lips = &scratch.json("sync test.mkv --lip-sync")["sources"][0]["lip_sync"];
        assert_near(&lips["sound_early_ns"], f64::from(early_ms) / 1e3, 0.003);
        assert_eq!((lips["within_limits"].as_bool(), items(&lips["points"]).len()), (Some(is_within), 6));
    }
    scratch.record("test.mkv", &FIRST.claps(), "-i flashes.mp4 -c copy");
    assert!(scratch.json("sync test.mkv --lip-sync")["sources"][0]["lip_sync"].is_null());
}

#[test]
fn pull_down_an_inverted_channel_and_a_pause_are_each_seen_for_what_they_are() {
    let scratch = Scratch::default();
    let a = Device { seconds: 50.0, ..FIRST };
    scratch.record("a.wav", &a.talk(), "");
    scratch.record("b.wav", &Device { offset_s: 3.0, drift_ppm: 1000.0, ..a }.talk(), "-af pan=stereo|c0=c0|c1=-1*c0");
    let found = &scratch.json("sync a.wav b.wav")["sources"][1];
    assert_near(&found["offset_ns"], 3.0, 0.001);
    assert!((found["drift_ppm"].as_f64().unwrap() - 1000.0).abs() < 20.0, "{found}");
    for (pause_s, wanted) in [(3.0, "belongs 3 s earlier"), (0.1, "belongs 100 ms earlier")] {
        let parts =
            [(5.0, 15.0), (20.0 + pause_s, 25.0)].map(|(offset_s, seconds)| Device { offset_s, seconds, ..a }.talk());
        scratch.record("b.wav", &parts.concat(), "");
        let found = &scratch.json("sync a.wav b.wav")["sources"][1];
        assert_near(&found["offset_ns"], 5.0 + pause_s, 0.001);
        assert!(found["notes"][0].as_str().is_some_and(|note| note.contains(wanted)), "{found}");
    }
}

#[test]
fn a_paused_recorder_gets_a_gap_whichever_is_the_reference_and_its_export_keeps_it() {
    let scratch = Scratch::default();
    let room = Device { seconds: 50.0, ..FIRST };
    scratch.record("room.wav", &room.talk(), "");
    let parts = [(5.0, 15.0), (23.0, 25.0)].map(|(offset_s, seconds)| Device { offset_s, seconds, ..room }.talk());
    scratch.record("paused.wav", &parts.concat(), "");
    for inputs in ["room.wav paused.wav", "paused.wav room.wav"] {
        scratch.run(&format!("sync {inputs} --save run.ron --overwrite")).assert_done();
        let report = scratch.json("check run.ron");
        let gaps: Vec<_> = items(&report["findings"]).iter().filter(|finding| finding["kind"] == "gap").collect();
        assert_eq!(gaps.len(), 1, "{inputs}: {gaps:?}");
        assert_eq!(gaps[0]["stream"], "paused/audio");
        assert_near(&gaps[0]["start_ns"], 20.0, 0.2);
        assert_near(&gaps[0]["end_ns"], 23.0, 0.2);
    }
    let folder = scratch.export("run.ron", "18s..26s", "out");
    assert_eq!(scratch.messages(&folder, "gap").len(), 1);
}

#[test]
fn the_streams_of_one_file_are_synced_with_each_other() {
    let scratch = Scratch::default();
    let rows = |name: &str, device: Device| {
        let table = device.gyroscope("time_s,gx,gy,gz", 100.0);
        table.lines().skip(1).map(|row| format!("{row},{name}\n")).collect::<Vec<_>>()
    };
    let (head, hand) = (rows("head", FIRST), rows("wrist", Device { offset_s: 0.4, ..FIRST }));
    let both: Vec<_> = head.into_iter().zip(hand).flat_map(<[_; 2]>::from).collect();
    scratch.write("rig.csv", "time_s,gx,gy,gz,device\n".to_owned() + &both.concat());
    let report = scratch.json("sync rig.csv --save rig.ron");
    assert_eq!(report["streams"][0]["id"], "rig:wrist");
    assert_near(&report["streams"][0]["offset_ns"], 0.4, 0.01);
    assert_near(&scratch.json("check rig.ron")["streams"][1]["start_ns"], 0.4, 0.01);
}
