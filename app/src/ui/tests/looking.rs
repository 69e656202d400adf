//! Pictures, plots, messages and sound from close by.

use std::fmt::Write;
use std::fs;

use egui::{Key, Modifiers, vec2};
use hyperframes_engine::schema::workspace::Plot;
use tempfile::TempDir;

use super::{Window, ffmpeg, sample};
use crate::state::{Look, Purpose, Solo};

/// Ten seconds at rest, with one shock of this size after four, and a log.
fn shock(size: f64) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut text = "time_ms,gyro_x,gyro_y,accel_x (m/s^2),accel_y (m/s^2),drive_mode\n".to_owned();
    for row in 0..1000 {
        writeln!(
            text,
            "{},0.{},0.5,{},0.{},{}",
            10 * row,
            row % 7,
            if row == 400 { size } else { 0.25 },
            row % 3,
            row / 400
        )
        .unwrap();
    }
    fs::write(folder.path().join("imu.csv"), text).unwrap();
    fs::write(
        folder.path().join("log.csv"),
        "time_ms,text\n500,INFO armed\n4100,ERROR bumper hit\n7777,WARN low battery\n",
    )
    .unwrap();
    folder
}

#[test]
fn the_size_of_a_shock_is_read_between_the_cursors_in_its_unit_and_beside_another_run_s() {
    let (folder, other) = (shock(24.5), shock(31.0));
    let mut window = Window::open(&[folder.path().to_owned()]);
    let plot = window.place_of("Curves of plot 1");
    window.drag(Modifiers::SHIFT, plot.lerp_inside(vec2(0.3, 0.5)), plot.lerp_inside(vec2(0.5, 0.5)));
    assert!(window.shows("m/s²") && window.shows("x min 0.25 max 24.5 Δ 0"));
    assert_eq!(window.playhead_ms(), 0);

    window.use_path(Purpose::Beside { is_folder: true }, other.path());
    assert!(window.shows("B: x min 0.25 max 31 Δ 0"));
    window.enter("The recording beside starts at", "2 s");
    assert!(window.shows("B: x min 0.25 max 0.25"));
    assert_eq!((window.session().recording().streams().len(), window.session().saving.is_unsaved), (2, false));
}

#[test]
fn a_dragged_vector_joins_a_plot_which_takes_a_range_or_turns_xy() {
    let folder = shock(24.5);
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.click("Parts of imu");
    for vector in ["gyro of imu", "drive_mode of imu"] {
        window.drag(Modifiers::NONE, window.place_of(vector).center(), window.place_of("Curves of plot 1").center());
    }
    assert_eq!(window.session().plotted(1), [2, 3, 0, 1, 4].map(|channel| (0, channel)));
    window.go_to_ms(9000);
    assert!(window.shows("drive_mode 2"));
    window.enter("Range of plot 1", "-1 to 30");
    let plot = window.session().plot(1).clone();
    assert_eq!(plot.range, Some((-1.0, 30.0)));
    window.apply(Look::Plot(1, Plot { xy: true, ..plot }).into());
    let shock = window.place_of("XY plot").right_center() - vec2(5.0, 0.0);
    window.0.hover_at(shock);
    window.0.drag_at(shock);
    window.0.drop_at(shock);
    window.settle();
    assert_eq!(window.playhead_ms(), 4000);
}

#[test]
fn the_frame_at_the_playhead_is_a_tree_and_the_log_is_filtered_by_level_and_words() {
    let folder = shock(24.5);
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.go_to_ms(4004);
    assert!(window.shows("imu = #400, 4 ms ago") && window.shows("x = 24.5 m/s²"));
    window.click_exactly("Log");
    window.wait_until(|window| window.shows("log: INFO armed"));
    window.click("Least level");
    window.click("Warnings");
    window.wait_until(|window| !window.shows("armed") && window.shows("low battery"));
    window.enter("Search the log", "Bumper");
    window.wait_until(|window| !window.shows("low battery"));
    window.click("bumper hit");
    assert_eq!(window.playhead_ms(), 4100);
    window.click_exactly("Spectrogram");
    window.wait_until(|window| window.shows("Spectrum of imu up to 50 Hz"));
}

#[test]
fn a_picture_is_shown_at_its_own_size_and_panned() {
    let mut window = Window::open(&[sample()]);
    window.click("rear/video: frame");
    window.press(Modifiers::SHIFT, Key::F);
    let middle = window.place_of("rear/video: frame").center();
    window.drag(Modifiers::NONE, middle, middle + vec2(96.0, 0.0));
    let magnified = window.session().looking.magnified[&window.stream("rear.mp4")];
    assert_eq!((magnified.scale, (768.0 * magnified.centre[0]).round()), (1.0, 288.0));
    window.tap(&[Key::F11]);
    assert!(window.place_of("rear/video: frame").height() > 880.0);
    window.tap(&[Key::Escape]);
    window.wait_until(|window| window.shows("front/video: frame"));
    assert!(!window.session().arranging.is_full_screen);
}

#[test]
#[cfg_attr(windows, ignore = "the ffmpeg program makes its files")]
fn a_dead_stereo_channel_shows_in_the_meters_and_each_can_be_heard_alone() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(folder.path(), "-f lavfi -i aevalsrc=0.5*sin(2000*t)|0:d=3 boom.wav");
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.go_to_ms(1000);
    assert!(window.shows("boom L: -6.0 dBFS\nboom R: silent") && window.shows("Stream boom/audio: dead"));
    window.click("Parts of boom");
    window.click("Solo R");
    assert_eq!(window.session().playback.heard(), [Solo { stream: 0, channel: Some(1) }]);
}

/// A bag without an index, of one topic in JSON at 10 Hz.
fn bag(topic: &str, messages: &[String]) -> Vec<u8> {
    let record = |kind: u8, body: &[u8]| [&[kind][..], &(body.len() as u64).to_le_bytes(), body].concat();
    let text = |text: &str| [&u32::try_from(text.len()).unwrap().to_le_bytes(), text.as_bytes()].concat();
    let channel = [vec![1, 0, 0, 0], text(topic), text("json"), text("")].concat();
    let message = |(number, json): (u64, &String)| {
        let time = (100_000_000 * number).to_le_bytes();
        record(5, &[&[1, 0, 0, 0, 0, 0][..], &time, &time, json.as_bytes()].concat())
    };
    let magic = b"\x89MCAP0\r\n".to_vec();
    let start = [magic.clone(), record(1, &[0; 8]), record(4, &channel)];
    start
        .into_iter()
        .chain((1..).zip(messages).map(message))
        .chain([record(15, &[0; 4]), record(2, &[0; 20]), magic])
        .flatten()
        .collect()
}

#[test]
fn a_bag_s_scan_is_seen_from_above_and_its_message_has_its_texts_and_arrays() {
    let folder = tempfile::tempdir().unwrap();
    let scan = |number| {
        format!(
            r#"{{"frame":"laser {number}","angle_min":0,"angle_increment":0.03,"range_max":9,"ranges":[{}99]}}"#,
            "2.5,".repeat(199)
        )
    };
    fs::write(folder.path().join("run.mcap"), bag("/scan", &(0..30).map(scan).collect::<Vec<_>>())).unwrap();
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.go_to_ms(1250);
    window.wait_until(|window| window.shows("scan from above: #12 · 199 points") && window.shows("frame = laser 12"));
    window.click("ranges = 200 items");
    assert!(window.shows("1 = 2.5"));
}
