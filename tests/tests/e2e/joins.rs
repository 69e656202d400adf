//! Files that are one source: split recordings, and a video with the times of its frames.

use hyperframes_tests::fixtures::{H264, log, shot, tone};
use hyperframes_tests::product::Scratch;

const NONE: [&str; 0] = [];

/// Four seconds with sound.
fn clip(scratch: &Scratch, seed: u64, names: &[&str]) {
    scratch.record(".a.wav", &tone(4), "");
    scratch.film(".clip.mp4", &shot(seed, 100), &format!("-i .a.wav {H264} -c:a aac"));
    for name in names {
        scratch.write(name, scratch.read(".clip.mp4"));
    }
}

fn still(scratch: &Scratch, input: &str, at: &str) -> Vec<u8> {
    std::fs::remove_file(scratch.path(".still.png")).ok();
    scratch.run(&format!("still {input} --at {at} --out .still.png")).assert_done();
    scratch.read(".still.png")
}

fn sources(scratch: &Scratch, input: &str) -> usize {
    scratch.json(&format!("check {input}"))["sources"].as_array().unwrap().len()
}

#[test]
fn chapters_play_and_export_across_their_join_and_a_lost_one_is_a_gap() {
    let scratch = Scratch::default();
    clip(&scratch, 1, &["card/GX010042.MP4", "card/GX010043.MP4"]);
    clip(&scratch, 2, &["card/GX020042.MP4"]);
    assert_eq!((sources(&scratch, "card"), sources(&scratch, "card --join no")), (2, 3));
    let both = "card/GX010042.MP4 card/GX020042.MP4";
    assert_eq!(scratch.faults(&format!("{both} --deep")), NONE);
    assert_eq!(still(&scratch, both, "5s"), still(&scratch, "card/GX020042.MP4", "1s"));
    let segment = scratch.export(both, "2.5s..6.1s", "out");
    assert_eq!(scratch.streams(&segment), ["GX010042/video video 90", "GX010042/audio audio 172800"]);

    clip(&scratch, 3, &["card/GX040042.MP4"]);
    assert_eq!(scratch.faults(&format!("{both} card/GX040042.MP4"))[0], "gap 8000..12000 100");
}

#[test]
fn a_dashcams_files_join_by_camera_and_a_later_drive_stays_apart() {
    let scratch = Scratch::default();
    let names = ["120000", "120004", "120012", "130000"]
        .map(|time| ["F", "R"].map(|camera| format!("card/20251009_{time}_{camera}.mp4")));
    clip(&scratch, 1, &names.as_flattened().iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(sources(&scratch, "card"), 4);
    assert_eq!(scratch.faults("card").iter().filter(|fault| *fault == "gap 8000..12000 100").count(), 2);
}

#[test]
fn a_dashcams_event_is_part_of_the_drive_and_no_gap() {
    let scratch = Scratch::default();
    let names = ["120000_N", "120004_E", "120008_N"]
        .map(|middle| ["F", "R"].map(|camera| format!("card/20251009_{middle}{camera}.mp4")));
    clip(&scratch, 1, &names.as_flattened().iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!((sources(&scratch, "card"), scratch.faults("card")), (2, Vec::new()));
}

#[test]
fn numbered_videos_join_only_on_evidence_or_by_order() {
    let scratch = Scratch::default();
    clip(&scratch, 1, &["takes/take1.mp4", "takes/take2.mp4", "parts/talk-part1.mp4", "parts/talk-part2.mp4"]);
    assert_eq!(["takes", "takes --join yes", "parts"].map(|input| sources(&scratch, input)), [2, 1, 1]);
    clip(&scratch, 1, &["two/cam_1_part1.mp4", "two/cam_1_part2.mp4", "two/cam_2_part1.mp4", "two/cam_2_part2.mp4"]);
    assert_eq!(sources(&scratch, "two"), 2);
    scratch.write("live/.keep", "");
    scratch.ffmpeg("-i .clip.mp4 -c copy -f segment -segment_time 0.8 live/out%03d.ts");
    assert_eq!((sources(&scratch, "live"), scratch.faults("live --deep")), (1, Vec::new()));
    std::fs::remove_file(scratch.path("live/out002.ts")).unwrap();
    assert!(scratch.faults("live").iter().any(|fault| fault.starts_with("gap") && fault.ends_with(" 20")));
}

#[test]
fn rotated_logs_join_by_their_times_and_export_as_their_own_lines() {
    let scratch = Scratch::default();
    let rows = |first: usize| {
        log("time_ms,x,note\n", 200, &(0..0), |row, x, _| format!("{},{x},ok", 1_760_000_000_000 + 10 * (first + row)))
    };
    for (name, first) in [("imu.csv.2", 0), ("imu.csv.1", 200), ("imu.csv", 430)] {
        scratch.write(format!("logs/{name}"), rows(first).trim_end());
    }
    assert_eq!((sources(&scratch, "logs"), scratch.faults("logs")), (1, vec!["gap 4000..4300 30".to_owned()]));
    let copy = scratch.read(&format!("{}/imu.csv.2", scratch.export("logs", "1.99s..2.01s", "out")));
    assert_eq!(String::from_utf8(copy).unwrap(), "time_ms,x,note\n1760000001990,2.5,ok\n1760000002000,-4.5,ok\n");
    for (name, first) in [
        ("log1.csv", 0),
        ("log2.csv", 9000),
        ("imu1.csv", 0),
        ("imu2.csv", 0),
        ("trial_1.csv", 0),
        ("trial_2.csv", 250),
    ] {
        scratch.write(format!("takes/{name}"), rows(first));
    }
    assert_eq!(sources(&scratch, "takes"), 6);
}

#[test]
fn a_file_of_frame_times_gives_a_video_its_clock_and_its_gaps() {
    let scratch = Scratch::default();
    clip(&scratch, 1, &["run/movie.mp4"]);
    let stamps = |rows| {
        log("Frame timestamp[nanosec],Unix time[nanosec]\n", rows, &(40..45), |row, _, _| {
            format!("{},0", 77_000_000_001_u64 + 40_000_000 * row as u64)
        })
    };
    scratch.write("run/frame_timestamps.txt", stamps(105));
    assert_eq!((sources(&scratch, "run"), scratch.faults("run")), (1, vec!["gap 1600..1800 5".to_owned()]));
    assert_eq!(still(&scratch, "run", "2s"), still(&scratch, "run/movie.mp4", "1.8s"));
    let segment = scratch.export("run", "1s..3s", "out");
    assert_eq!(scratch.json(&format!("check {segment}"))["streams"][0]["source_start_ns"], "78000000001");
    assert_eq!(scratch.faults(&segment), ["gap 600..800 5"]);

    scratch.write("run/frame_timestamps.txt", stamps(105).replace("77400000001", "?"));
    assert_eq!(still(&scratch, "run", "2s"), still(&scratch, "run/movie.mp4", "1.8s"));
    scratch.write("run/frame_timestamps.txt", stamps(103));
    assert!(scratch.run("check run").stdout.contains("100 pictures, but frame_timestamps.txt has 98 times"));
}

#[test]
fn a_version_2_project_joins_what_it_lists() {
    let scratch = Scratch::default();
    for name in ["imu_1.csv", "imu_2.csv"] {
        scratch.write(name, log("time_ms,x\n", 200, &(0..0), |row, x, _| format!("{},{x}", 10 * row)));
    }
    scratch.write("run.ron", include_str!("../../stored/project-2.ron"));
    assert_eq!(scratch.streams("run.ron"), ["imu_1 sensor 400"]);
    assert_eq!(scratch.json("check run.ron")["segments"][0]["end_ns"], 2_500_000_000_u64);
}

#[test]
fn a_counter_runs_on_across_a_join_and_a_lost_first_file_moves_no_mark() {
    let scratch = Scratch::default();
    for (name, first, count) in [("imu_1.csv", 0, 0), ("imu_2.csv", 200, 203)] {
        scratch.write(
            name,
            log("time_ms,seq,x\n", 200, &(0..0), |row, x, _| format!("{},{},{x}", 10 * (first + row), count + row)),
        );
    }
    assert_eq!(scratch.json("check .")["streams"][0]["missing"], 3);
    scratch.write("run.ron", include_str!("../../stored/project-2.ron"));
    std::fs::remove_file(scratch.path("imu_1.csv")).unwrap();
    scratch.run("check run.ron").assert_refused(&["imu_1.csv", "no such file"]);
}

#[test]
fn sounds_with_other_code_books_stay_apart() {
    let scratch = Scratch::default();
    scratch.record("talk-part1.ogg", &tone(2), "-c:a libvorbis -q:a 1");
    scratch.record("talk-part2.ogg", &tone(2), "-c:a libvorbis -q:a 9");
    assert_eq!(sources(&scratch, "."), 2);
}

#[test]
fn a_profile_from_before_a_join_still_finds_its_streams() {
    let scratch = Scratch::default();
    for (name, first) in [("run/imu_1.csv", 0), ("run/imu_2.csv", 200)] {
        scratch.write(name, log("time_ms,x\n", 200, &(0..0), |row, x, _| format!("{},{x}", 10 * (first + row))));
    }
    scratch.run("check run --join no --save-profile rig.ron");
    assert_eq!(scratch.faults("run --profile rig.ron"), NONE);
}
