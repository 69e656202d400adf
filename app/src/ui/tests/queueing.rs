//! A queue, by keyboard.

use std::fs;
use std::time::Instant;

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

use super::{Action, Window};
use crate::state::{Dialog, Launch, Purpose, Queueing};

/// `day` holds three logs, of which `b` has a short gap and `c` a long one, and a broken video.
fn day() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, lost) in [("a", 0..0), ("b", 100..105), ("c", 200..260)] {
        let rows: Vec<_> =
            (0..500).filter(|row| !lost.contains(row)).map(|row| format!("{},{}\n", row * 10, row % 7)).collect();
        fs::create_dir_all(folder.path().join("day").join(name)).unwrap();
        fs::write(folder.path().join("day").join(name).join("imu.csv"), "time_ms,x\n".to_owned() + &rows.concat())
            .unwrap();
    }
    fs::write(folder.path().join("day/d.mp4"), [0; 99]).unwrap();
    folder
}

fn open(folder: &TempDir) -> Window {
    Window::launch(Launch { queue: Some(folder.path().join("day")), ..Launch::default() })
}

impl Window {
    fn listed(&self) -> String {
        let queue_table = self.session().queue_table.as_ref().unwrap();
        queue_table.order.iter().map(|&item| queue_table.queue.items[item].name.as_str()).collect()
    }
}

#[test]
fn rulings_and_marks_are_saved_as_they_are_made_and_what_is_kept_is_exported() {
    let folder = day();
    let mut window = open(&folder);
    assert_eq!(window.listed(), "cbda");
    window.tap(&[Key::Enter]);
    assert_eq!((window.session().name(), window.playhead_ms()), ("c".to_owned(), 2000));
    window.press(Modifiers::SHIFT, Key::W);
    window.enter("Note on the recording", "<cable>");
    assert_eq!((window.session().name(), window.playhead_ms()), ("b".to_owned(), 1000));
    window.go_to_ms(3000);
    window.tap(&[Key::H, Key::V]);
    assert!(window.session().is_empty());
    assert!(window.shows("d.mp4"));
    window.tap(&[Key::W, Key::V]);
    assert!(window.session().is_queue_shown());

    let mut window = open(&folder);
    assert!(window.shows("4 recordings: 3 fail, 4 decided"));
    assert!(window.shows("Rejected: <cable>") && window.shows("1 kept"));
    window.tap(&[Key::U, Key::F, Key::F]);
    assert_eq!(window.listed(), "c");
    window.tap(&[Key::F]);
    assert_eq!(window.listed(), "ba");
    window.use_path(Purpose::QueueList, &folder.path().join("accepted"));
    let list = fs::read_to_string(folder.path().join("accepted.csv")).unwrap();
    assert!(list.lines().count() == 3 && list.contains("\na,pass,,accepted,"), "{list}");
    window.tap(&[Key::F, Key::F, Key::S]);
    assert_eq!(window.listed(), "abcd");
    window.enter("Search", "ROWS missing");
    assert_eq!(window.listed(), "bc");

    for (purpose, name) in [(Purpose::QueueExport { has_clip_time: false }, "out"), (Purpose::QueueReport, "day.html")]
    {
        window.use_path(purpose, &folder.path().join(name));
    }
    assert!(window.shows("2 segments exported"));
    assert!(
        ["a_0000.000-0005.000", "b_0003.000-0003.100"].iter().all(|name| folder.path().join("out").join(name).is_dir())
    );
    assert_eq!(fs::read_to_string(folder.path().join("day.html")).unwrap().matches("<b>Accepted</b>").count(), 4);
}

#[test]
fn a_profile_is_made_from_a_recording_and_judges_the_queue() {
    let folder = day();
    let mut window = open(&folder);
    window.tap(&[Key::ArrowDown, Key::Enter]);
    window.apply(Action::ShowDialog(Some(Dialog::Profile)));
    assert!(window.shows("b has faults, and passes only because this allows them."));
    window.click("Save and use");
    window.tap(&[Key::Q]);
    assert!(window.shows("b: pass"));
    assert!(window.shows("c: fail imu has a gap of 600 ms; at most 130 ms is allowed"));

    let path = folder.path().join("day/profile.ron");
    assert!(open(&folder).shows("b: pass"));
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("longest_gap", "longest")).unwrap();
    assert!(open(&folder).shows("profile.ron: line"));
}

#[test]
fn each_version_of_the_rulings_opens() {
    let folder = day();
    for (text, row) in [
        (include_str!("../../../../tests/stored/queue-1.ron"), "Rejected: the cable"),
        (include_str!("../../../../tests/stored/queue-2.ron"), "Rejected: the cable qa 2026-06-1"),
    ] {
        fs::write(folder.path().join("day/hyperframes-queue.ron"), text).unwrap();
        let window = open(&folder);
        assert!(window.shows("2 decided") && window.shows(row), "{row}");
    }
}

#[test]
fn cancelling_an_addition_keeps_the_marks_and_no_recording_is_saved_as_the_next() {
    let folder = day();
    let mut window = open(&folder);
    let at_once = |window: &mut Window, actions| {
        window.0.state_mut().as_mut().unwrap().apply(actions);
        window.settle();
    };
    window.tap(&[Key::Enter, Key::H]);
    at_once(&mut window, vec![Action::Add(vec![folder.path().join("day/a/imu.csv")]), Action::CancelWork]);
    assert_eq!(window.segments().len(), 1);

    at_once(&mut window, vec![Action::Abandon(Box::new(Queueing::Open(0).into())), Action::Save]);
    assert!(window.session().name() == "a");
    assert!(!folder.path().join("day/a/a.ron").exists());
}

#[test]
fn a_deep_profile_judges_only_timing_on_half_an_analysis_and_an_unsaved_text_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("deep.ron");
    fs::write(&path, "(version: 1, deep: true)").unwrap();
    let mut window = Window::launch(Launch { profile: Some(path), ..Launch::default() });
    let session = &mut window.0.state_mut().as_mut().unwrap().session;
    session.apply(Action::Open(vec![super::sample()]), Instant::now());
    while session.document.is_opening() {
        session.update(Instant::now());
    }
    assert_eq!(session.judging.judgement.as_ref().unwrap().scope == "timing only", !session.document.is_analysed());
    window.settle();
    assert!(window.shows("Checked: timing and signals"));

    drop(folder);
    window.apply(Action::ShowDialog(Some(Dialog::Profile)));
    window.click_exactly("Text");
    window.0.get_by_label("Text of the profile").focus();
    window.0.run_steps(2);
    window.0.get_by_label("Text of the profile").type_text("// mine\n");
    window.settle();
    window.click("Save and use");
    window.apply(Action::ShowDialog(Some(Dialog::Profile)));
    assert!(window.0.get_by_label("Text of the profile").value().unwrap().contains("// mine"));
}

#[test]
fn a_ruling_is_taken_back_from_the_next_recording_and_a_reversal_drops_its_note() {
    let folder = day();
    let mut window = open(&folder);
    window.tap(&[Key::Enter, Key::W, Key::U]);
    assert_eq!(window.session().name(), "c");
    assert!(window.shows("0 of 4 decided"));
    window.press(Modifiers::SHIFT, Key::V);
    window.enter("Note on the recording", "clean");
    window.tap(&[Key::PageUp, Key::W, Key::Q]);
    assert!(window.shows("Rejected") && !window.shows("clean"));
}
