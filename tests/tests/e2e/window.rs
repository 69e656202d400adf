//! The real window, on a display and a sound server of its own.

use std::ops::Range;
use std::os::unix::fs::PermissionsExt;

use hyperframes_tests::product::Scratch;
use hyperframes_tests::stage::{Stage, wait_until};

const ERROR: [u8; 3] = [0xff, 0x5d, 0x62];
const OK_FILL: [u8; 3] = [0x30, 0x52, 0x47];
const DUSK_ROAD: [u8; 3] = [0xc9, 0x7e, 0x48];
/// The lanes below these have the same green when they are collapsed.
const HYPERFRAMES_ROWS: Range<usize> = 480..540;

fn count(row: &[[u8; 3]], colour: [u8; 3], tolerance: u8) -> usize {
    row.iter().filter(|pixel| pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= tolerance)).count()
}

/// In the row of hyperframes, how many pixels belong to good ones.
fn good_width(stage: &Stage<'_>) -> usize {
    stage.rows()[HYPERFRAMES_ROWS].iter().map(|row| count(row, OK_FILL, 1)).max().unwrap()
}

#[test]
fn it_plays_the_sample_toggles_the_level_and_outlives_its_sound_device() {
    let scratch = Scratch::default().with_sample();
    let mut stage = Stage::new(&scratch);
    let mut window = stage.open("sample --at 8", "^sample - Hyperframes$");
    wait_until("most hyperframes are drawn as good", || good_width(&stage) > 600);
    stage.press("s");
    // Two of the four scenes have a gap, and the other two last 12.6 of 30 seconds.
    wait_until("scenes are the hyperframes", || (400..500).contains(&good_width(&stage)));

    stage.press("space");
    let is_loud = |samples: &[i16]| samples.iter().any(|sample| sample.unsigned_abs() > 500);
    let is_silent = |samples: &[i16]| samples.iter().all(|&sample| sample == 0);
    wait_until("the 200 ms hole has been heard as silence", || {
        let heard = stage.heard();
        let blocks: Vec<_> = heard.chunks(240).collect();
        blocks
            .windows(44)
            .any(|run| is_loud(run[0]) && run[3..40].iter().all(|block| is_silent(block)) && is_loud(run[43]))
    });
    wait_until("the cameras show the dusk", || stage.rows()[..350].iter().any(|row| count(row, DUSK_ROAD, 14) > 150));

    for key in ["k", "l", "k", "l", "k", "l"] {
        stage.press(key);
    }
    assert_eq!(stage.sound_clients(), 3, "each play must use the one connection");
    stage.unplug_sound();
    let is_night = |row: &Vec<[u8; 3]>| count(row, [0x0a, 0x12, 0x30], 6) > 500;
    wait_until("playback has gone on into the night", || stage.rows()[..350].iter().any(is_night));
    for key in ["k", "Home", "n", "n"] {
        stage.press(key);
    }
    wait_until("the rear camera is framed as in a gap", || {
        stage.rows()[..350].iter().any(|row| count(row, ERROR, 1) > 150)
    });
    stage.press("ctrl+q");
    wait_until("the window has closed", || window.0.try_wait().unwrap().is_some());
    assert!(window.0.wait().unwrap().success());
}

#[test]
fn a_review_outlives_a_kill_and_is_saved_and_exported_from_the_keyboard() {
    let scratch = Scratch::default().with_sample();
    let stage = Stage::new(&scratch);
    let window = stage.open("sample --at 5", "^sample - Hyperframes$");
    stage.press("h");
    let folder = scratch.home().join("hyperframes/autosave");
    let autosave = || scratch.list(&folder).into_iter().find(|name| name.contains(".ron"));
    wait_until("the work is autosaved", || autosave().is_some());
    drop(window);

    let mut window = stage.open(&folder.join(autosave().unwrap()).to_string_lossy(), r"^sample\* - Hyperframes$");
    stage.press("ctrl+e");
    wait_until("the segment is exported", || {
        stage.press("Return");
        scratch.path("sample-export/sample_0005.000-0005.100/manifest.json").exists()
    });
    stage.press("ctrl+q");
    // Enter answers "Save", and then takes the suggested name.
    wait_until("the window has closed", || {
        stage.press("Return");
        window.0.try_wait().unwrap().is_some()
    });
    assert!(scratch.run("segments sample/sample.ron").stdout.contains("\n5,5.1,0.1,keep"));
    assert_eq!(autosave(), None);
}

#[test]
fn it_opens_what_the_system_s_dialog_gives_and_adds_what_is_dropped() {
    let scratch = Scratch::default().with_sample();
    let [asked, picked] = [".asked", "sample/imu.csv"].map(|name| scratch.path(name).display().to_string());
    scratch.write(".bin/zenity", format!("#!/bin/sh\necho \"$@\" > '{asked}'\necho '{picked}'\n"));
    std::fs::set_permissions(scratch.path(".bin/zenity"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::rename(scratch.path("sample/gps.csv"), scratch.path("my way.csv")).unwrap();
    let stage = Stage::new(&scratch);
    let _window = stage.open("", "^Hyperframes$");
    stage.press("ctrl+o");
    stage.focus("^imu.csv - Hyperframes$");
    assert!(String::from_utf8_lossy(&scratch.read(".asked")).contains("*.MCAP"));
    stage.drop_file(&scratch.path("my way.csv"));
    wait_until("the dropped log is a second stream", || stage.traced()["streams"] == 2);
}

#[test]
fn a_scrub_is_heard_and_a_tone_keeps_its_pitch_at_twice_the_speed() {
    let scratch = Scratch::default();
    scratch.ffmpeg("-f lavfi -i sine=f=440:r=48000:d=600 -c:a flac tone.flac");
    let stage = Stage::new(&scratch);
    let _window = stage.open("tone.flac", "^tone.flac - Hyperframes$");
    wait_until("a click on the timeline is heard", || {
        stage.xdotool("mousemove 300 680 click 1");
        stage.heard().iter().any(|sample| sample.unsigned_abs() > 1000)
    });
    stage.xdotool("key l key l");
    let before = stage.heard().len();
    let cycles = |tenth: &[i16]| tenth.windows(2).filter(|pair| pair[0] < 0 && pair[1] >= 0).count();
    let mut pitches: Vec<usize> = Vec::new();
    wait_until("some seconds have been heard", || {
        pitches = stage.heard()[before..].chunks_exact(4800).map(cycles).filter(|&cycles| cycles > 30).collect();
        pitches.len() >= 30
    });
    pitches.sort_unstable();
    assert!((43..=45).contains(&pitches[pitches.len() * 3 / 4]), "{pitches:?}");
}
