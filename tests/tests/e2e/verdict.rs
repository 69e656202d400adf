//! One verdict, whichever way it is asked for.

use hyperframes_tests::fixtures::{H264, healthy_log, log, shot};
use hyperframes_tests::product::Scratch;

fn verdict(scratch: &Scratch, arguments: &str) -> String {
    scratch.json(&format!("check {arguments}"))["verdict"].as_str().unwrap().to_owned()
}

fn clean(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let list = scratch.run(&format!("segments {arguments} --clean 200ms")).stdout;
    let kept = list.lines().filter(|line| line.contains(",keep,"));
    kept.map(|line| line.split(',').take(2).collect::<Vec<_>>().join("..")).collect()
}

#[test]
fn a_project_keeps_what_cannot_be_read_and_what_is_left_out_and_sees_later_files() {
    let scratch = Scratch::default();
    scratch.write("run/imu.csv", healthy_log(4));
    scratch.write("run/rear.mp4", [&b"\0\0\0\x18ftypisom"[..], &[0; 500]].concat());
    scratch.run("sync run --save run/run.ron").assert_done();
    scratch.run("sync run/imu.csv run/rear.mp4 --save named.ron").assert_done();
    scratch.run("sync run --exclude rear.* --save without.ron").assert_done();
    assert_eq!(
        ["run/run.ron", "named.ron", "without.ron"].map(|name| verdict(&scratch, name)),
        ["fail", "fail", "pass"]
    );

    scratch.write("run/wrist.csv", healthy_log(4));
    assert_eq!(scratch.streams("without.ron"), ["imu sensor 400", "wrist sensor 400"]);
    std::fs::remove_file(scratch.path("run/rear.mp4")).unwrap();
    assert_eq!(["run/run.ron", "named.ron"].map(|name| verdict(&scratch, name)), ["pass", "fail"]);
}

#[test]
fn a_picture_that_is_replaced_by_one_of_its_size_is_noticed_by_the_project_and_the_cache() {
    let scratch = Scratch::default();
    let rows: Vec<_> = (1..=20).map(|row| format!("{},{row}.bmp\n", 40 * row)).collect();
    scratch.write("run/cam.csv", "time_ms,file\n".to_owned() + &rows.concat());
    scratch.write("run/cam/.keep", "");
    scratch.film("run/cam/%d.bmp", &shot(1, 20), "-pix_fmt bgr24");
    scratch.run("sync run --save run.ron").assert_done();
    assert_eq!(scratch.faults("run.ron --deep"), [""; 0]);
    scratch.film("dark.bmp", &[vec![0; shot(1, 1)[0].len()]], "-pix_fmt bgr24");
    scratch.write("run/cam/9.bmp", scratch.read("dark.bmp"));
    assert_eq!(scratch.faults("run.ron --deep"), ["source_changed 0..0 null", "black 320..360 1"]);
}

#[test]
fn a_camera_that_dies_has_lost_the_rest() {
    let scratch = Scratch::default();
    scratch.write("run/imu.csv", healthy_log(12));
    scratch.film("run/cam.mp4", &shot(1, 100), H264);
    assert_eq!(scratch.faults("run"), ["ends_early 4000..12000 200"]);
    assert_eq!(scratch.json("check run")["share_lost"], 2.0 / 3.0);
    scratch.write("rig.ron", "(version: 1, tolerances: (lost_percent: 5.0, ignore: [ends_early]))");
    assert_eq!(scratch.json("check run --profile rig.ron")["broken_rules"][0]["rule"], "lost_percent");

    // A logger that is stopped a little later is no loss of the camera's.
    scratch.film("run/cam.mp4", &shot(1, 250), H264);
    assert_eq!(scratch.faults("run"), [""; 0]);
}

#[test]
fn a_learnt_tolerance_has_a_margin_and_excuses_no_other_stream() {
    let scratch = Scratch::default();
    let write = |name: &str, seconds: usize, lost| {
        scratch.write(name, log("time_ms,x,y\n", 100 * seconds, &lost, |row, x, y| format!("{},{x},{y}", 10 * row)));
    };
    for (run, radio_lost, wired_lost, button_seconds) in [
        ("good", 100..103, 0..0, 8),
        ("next", 300..306, 0..0, 6),
        ("other", 0..0, 100..103, 8),
        ("worse", 100..200, 0..0, 8),
        ("dead", 0..0, 0..0, 1),
    ] {
        write(&format!("{run}/radio.csv"), 20, radio_lost);
        write(&format!("{run}/wired.csv"), 20, wired_lost);
        write(&format!("{run}/button.csv"), button_seconds, 0..0);
    }
    scratch.write("good/debug.bin", [0, 1, 2].repeat(99));
    scratch.run("check good --save-profile rig.ron");
    let verdicts =
        ["good", "next", "other", "worse", "dead"].map(|run| verdict(&scratch, &format!("{run} --profile rig.ron")));
    assert_eq!(verdicts, ["pass", "pass", "fail", "fail", "fail"]);
}

#[test]
fn signals_count_in_clean_stretches_and_new_profiles_and_the_verdict_says_so() {
    let (scratch, mut pictures) = (Scratch::default(), shot(1, 150));
    scratch.film("good.mp4", &pictures, H264);
    pictures[50..75].iter_mut().for_each(|picture| picture.fill(0));
    scratch.film("capped.mp4", &pictures, H264);
    scratch.write("marks.csv", "start,end,verdict\n4.05,4.5,reject\n");
    assert_eq!(clean(&scratch, "capped.mp4 --segments marks.csv"), ["0..2", "3..4", "4.5..6"]);

    assert!(scratch.run("check capped.mp4").stdout.contains("verdict: pass (timing only"));
    scratch.run("check good.mp4 --save-profile rig.ron").assert_done();
    let report = scratch.json("check capped.mp4 --profile rig.ron");
    assert_eq!((&report["verdict"], &report["deep"]), (&"fail".into(), &true.into()));
}

#[test]
fn bad_rows_spoil_their_own_hyperframes_and_not_those_between() {
    let scratch = Scratch::default();
    let line = |row: usize, x, y| {
        if row % 200 == 105 { format!("{},oops,{y}", 10 * row) } else { format!("{},{x},{y}", 10 * row) }
    };
    scratch.write("imu.csv", log("time_ms,x,y\n", 400, &(0..0), line));
    assert_eq!(clean(&scratch, "imu.csv"), ["0..1", "1.1..3", "3.1..4"]);
}

#[test]
fn the_gap_of_joined_logs_of_several_sensors_reaches_the_hyperframes() {
    let scratch = Scratch::default();
    for part in 0..2 {
        let rows = (500 * part..500 * (part + 1)).filter(|row| !(200..250).contains(row));
        let lines = rows.map(|row| {
            format!("{},{row},\n", 10 * row) + &format!("{},,1\n", 10 * row + 3).repeat(usize::from(row % 3 == 0))
        });
        scratch.write(format!("run/log_{part}.csv"), "time_ms,a,b\n".to_owned() + &lines.collect::<String>());
    }
    assert_eq!(scratch.faults("run"), ["gap 2000..2500 50"]);
    assert_eq!(clean(&scratch, "run")[0], "0..2");
}

#[test]
fn a_batch_does_not_answer_from_before_a_manifest_was_edited() {
    let scratch = Scratch::default();
    for name in ["a", "b"] {
        scratch.write(format!("run/{name}.csv"), healthy_log(5));
    }
    let folder = scratch.export("run", "1s..4s", "out");
    assert_eq!(verdict(&scratch, &format!("--each {folder}")), "pass");
    let name = format!("{folder}/manifest.json");
    let mut manifest: serde_json::Value = serde_json::from_slice(&scratch.read(&name)).unwrap();
    manifest["sources"][0]["start_ns"] = 3_000_000_000_i64.into();
    scratch.write(&name, manifest.to_string());
    assert_eq!(verdict(&scratch, &format!("--each {folder}")), "fail");
}

#[test]
fn a_version_3_project_and_a_version_2_profile_leave_out_what_they_name() {
    let scratch = Scratch::default();
    for name in ["imu.csv", "spare.csv", "wrist.csv"] {
        scratch.write(format!("run/{name}"), healthy_log(4) + "3990,1,1\n");
    }
    scratch.write("run/flight.ulg", b"ULog\x01\x12\x35\x01");
    scratch.write("run/run.ron", include_str!("../../stored/project-3.ron"));
    scratch.write("rig.ron", include_str!("../../stored/profile-2.ron"));
    assert_eq!(scratch.streams("run/run.ron"), ["imu sensor 401", "wrist sensor 401"]);
    assert_eq!(scratch.messages("run/run.ron", "unread"), [""; 0]);
    let report = scratch.json("check run --exclude spare.csv --exclude wrist.csv --profile rig.ron");
    assert_eq!((&report["verdict"], &report["deep"]), (&"pass".into(), &true.into()));
    assert_eq!(verdict(&scratch, "run --profile rig.ron"), "fail");
}
