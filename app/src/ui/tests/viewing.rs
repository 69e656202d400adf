//! Opening, moving about, and findings.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use hyperframes_engine::schema::settings::Level;
use hyperframes_model::{Delta, Time};

use super::{Action, Window, sample};
use crate::state::{Selection, Transport};

#[test]
fn the_empty_window_opens_a_typed_path_and_names_one_that_is_absent() {
    let mut window = Window::open(&[]);
    assert!(window.shows("Drop a recording here"));
    assert!(window.shows("Open the sample"));
    window.apply(Action::Open(vec!["absent.mp4".into()]));
    assert!(window.shows("absent.mp4: no such file"));
    window.click("Type a path");
    window.enter("Path", &format!(" \"{}\" ", sample().join("imu.csv").display()));
    assert!(window.shows("45 rows missing"));
    assert!(!window.shows("absent.mp4"));
}

#[test]
fn a_finding_leads_to_its_gap_its_counts_and_its_evidence() {
    let mut window = Window::open(&[sample()]);
    assert!(window.shows("rear, mic and imu lost data in 3 incidents. The other 3 streams are whole."));
    window.click("12 frames missing");
    window.click_exactly("Hyperframe");
    assert_eq!(window.playhead_ms(), 12_200);
    window.wait_until(|window| window.shows("rear/video: holding frame 304. Gap: 12 frames missing"));
    assert!(window.shows("Hyperframe 122"));
    assert!(window.shows("rear 3 0 3 0"));
    assert!(window.shows("Interval before each frame"));
    window.press(Modifiers::NONE, Key::N);
    assert_eq!(window.playhead_ms(), 15_300);
    window.apply(Action::Inspect(Some(Selection::Stream(window.stream("imu")))));
    assert!(window.shows("0.75% (45 rows in 1 gap)"));
}

#[test]
fn recutting_leaves_the_playhead_where_it_is() {
    let mut window = Window::open(&[sample()]);
    window.click_exactly("Hyperframe");
    window.enter("Time", "0:11.05");
    window.enter("Window", "250");
    assert!(window.shows("Hyperframe 44"));
    window.enter("Window", "0");
    window.press(Modifiers::NONE, Key::Escape);
    assert_eq!(window.session().cutting.settings.window, Some(Delta::millis(250)));
    window.0.get_by_label("Scene").click();
    window.settle();
    assert!(window.shows("[00:10.800, 00:20.400)"));
    assert_eq!((window.playhead_ms(), window.session().cutting.settings.level), (11_050, Level::Scene));
}

#[test]
fn keys_step_from_landmark_to_landmark() {
    let mut window = Window::open(&[sample()]);
    for (modifiers, key, wanted_ms) in [
        (Modifiers::NONE, Key::ArrowRight, 33),
        (Modifiers::SHIFT, Key::ArrowRight, 100),
        (Modifiers::COMMAND, Key::ArrowRight, 1668),
        (Modifiers::NONE, Key::ArrowLeft, 1634),
        (Modifiers::NONE, Key::ArrowDown, 3000),
        (Modifiers::NONE, Key::End, 29_999),
        (Modifiers::NONE, Key::ArrowUp, 20_400),
        (Modifiers::SHIFT, Key::N, 15_300),
        (Modifiers::NONE, Key::Home, 0),
    ] {
        window.press(modifiers, key);
        assert_eq!(window.playhead_ms(), wanted_ms, "{modifiers:?} {key:?}");
    }
    window.press(Modifiers::SHIFT, Key::Questionmark);
    assert!(window.shows("Zoom to fit"));
}

#[test]
fn the_filter_narrows_the_list() {
    let mut window = Window::open(&[sample()]);
    assert!(window.shows("Findings 3") && window.shows("Notes 3"));
    for label in ["Menu of Findings", "Stream: any"] {
        window.click(label);
    }
    window.click_exactly("mic");
    assert!(window.shows("1 shown"));
    assert!(!window.shows("12 frames missing"));
}

#[test]
fn a_table_without_times_asks_for_a_rate_and_joins_the_recording() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("force.csv");
    std::fs::write(&path, "x,y\n".to_owned() + &"1.5,2\n0.5,3\n".repeat(100)).unwrap();
    let mut window = Window::open(&[sample().join("rear.mp4")]);
    window.apply(Action::Playback(Transport::GoTo(Time::ZERO + Delta::seconds(5))));
    window.apply(Action::Add(vec![path]));
    assert!(window.shows("Import force.csv"));
    assert!(window.shows("Not read: no column holds times"));
    window.enter("Rate", "50 Hz");
    window.click("Read again");
    assert!(window.shows("Read as 200 rows over 4 s, 50 Hz"));
    assert_eq!((window.session().recording().streams().len(), window.playhead_ms()), (2, 5000));
}

#[test]
fn an_idle_window_asks_for_no_drawing() {
    let mut window = Window::open(&[sample()]);
    window.wait_until(|window| window.shows("front/video: frame 0") && window.shows("rear/video: frame 0"));
    window.wait_until(|window| !window.0.ctx.has_requested_repaint());
    window.0.step();
    assert!(!window.0.ctx.has_requested_repaint());
}

#[test]
fn the_palette_finds_a_command_by_its_words_and_runs_it() {
    let mut window = Window::open(&[sample()]);
    for words in ["light the", "next find"] {
        window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::P);
        window.settle();
        window.0.event(egui::Event::Text(words.to_owned()));
        window.settle();
        window.tap(&[Key::Enter]);
    }
    assert_eq!((window.0.ctx.theme(), window.playhead_ms()), (egui::Theme::Light, 9400));
}

#[test]
fn escape_closes_a_menu_and_does_no_more() {
    let mut window = Window::open(&[sample()]);
    window.tap(&[Key::N]);
    window.click("File");
    assert!(window.shows("Open the sample"));
    window.tap(&[Key::Escape]);
    window.settle();
    assert!(!window.shows("Open the sample"));
    assert!(window.session().panes.selected_finding().is_some());
}
