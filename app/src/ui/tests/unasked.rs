//! Looking at something changes no result, and what is changed can be undone.

use std::fs;
use std::path::Path;

use egui::{Key, Modifiers};
use hyperframes_engine::schema::settings::Settings;
use hyperframes_model::{Delta, Role};

use super::{Action, Window, sample};
use crate::state::{Choosing, Edit, Launch, Queueing, Transport, Tuning};

fn write_log(path: &Path) {
    let rows: Vec<_> = (0..300).map(|row| format!("{},{},{}\n", 10 * row, row % 7, row % 5)).collect();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, "time_ms,x,y\n".to_owned() + &rows.concat()).unwrap();
}

#[test]
fn opening_tune_changes_neither_clean_stretches_nor_the_hyperframes_that_are_written() {
    let mut window = Window::open(&[sample()]);
    let clean = window.session().clean_stretches(Delta::SECOND);
    window.tap(&[Key::T]);
    assert!(window.session().cutting.windowing.figures.is_some());
    assert_eq!(window.session().clean_stretches(Delta::SECOND), clean);
    assert_eq!(window.session().assembled().unwrap().windowing.settings.watermark, None);
}

#[test]
fn neither_a_watermark_nor_a_queue_s_profile_carries_over() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["day/a.txt", "day/b.log", "other/imu.csv"] {
        write_log(&folder.path().join(name));
    }
    fs::write(folder.path().join("day/profile.ron"), r#"(version: 2, streams: [(id: "camera")])"#).unwrap();
    fs::write(folder.path().join("day/notes.txt"), "It rained.").unwrap();
    let mut window = Window::launch(Launch { queue: Some(folder.path().join("day")), ..Launch::default() });
    assert!(window.shows("2 recordings: 2 fail"));
    window.apply(Queueing::Open(0).into());
    window.apply(Action::Tune(Tuning::Cut(Box::new(Settings {
        watermark: Some(Delta::millis(5)),
        ..Settings::default()
    }))));
    window.apply(Action::Open(vec![folder.path().join("other")]));
    assert_eq!(window.session().cutting.settings, Settings::default());
    assert!(window.shows("Pass"));
}

#[test]
fn a_clicked_lane_is_no_reference_escape_keeps_a_sync_and_a_full_stop_steps() {
    let mut window = Window::open(&[sample()]);
    let places = window.session().recording().places().clone();
    window.tap(&[Key::Period, Key::Period, Key::Comma]);
    assert_eq!((window.playhead_ms(), window.session().recording().places()), (33, &places));

    let imu = window.session().recording().stream_named("imu", None).unwrap().index;
    window.apply(Action::Playback(Transport::Lead(imu)));
    window.tap(&[Key::Y, Key::Escape, Key::Escape]);
    let proposal = window.session().syncing.proposal.as_ref().unwrap();
    assert_eq!(proposal.sources[proposal.reference].name, "front.mp4");
}

#[test]
fn leaving_a_file_out_is_undone_with_its_marks_and_its_verdict() {
    let folder = tempfile::tempdir().unwrap();
    write_log(&folder.path().join("a.csv"));
    write_log(&folder.path().join("b.csv"));
    fs::write(folder.path().join("c.ulg"), "").unwrap();
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.tap(&[Key::H]);
    let review = window.session().reviewing.review.clone();
    let state = |window: &Window| {
        (
            window.session().recording().streams().len(),
            window.session().judging.judgement.as_ref().unwrap().verdict.name(),
        )
    };
    for name in ["a.csv", "c.ulg"] {
        window.apply(Action::Remove(folder.path().join(name).into()));
    }
    assert_eq!(state(&window), (1, "pass"));
    window.press(Modifiers::COMMAND, Key::Z);
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!((state(&window), &window.session().reviewing.review), ((2, "fail"), &review));
    window.apply(Action::Redo);
    assert_eq!((state(&window), window.segments().len()), ((1, "fail"), 1));
}

#[test]
fn accepting_a_finding_accepts_no_sibling() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rig.ron");
    fs::write(&path, r#"(version: 2, streams: [(id: "left"), (id: "right")])"#).unwrap();
    write_log(&folder.path().join("run/imu.csv"));
    let inputs = vec![folder.path().join("run")];
    let mut window = Window::launch(Launch { inputs, profile: Some(path), ..Launch::default() });
    let findings = window.session().recording().findings().to_vec();
    window.apply(Edit::Accept(findings[1].clone(), Some("known".to_owned())).into());
    assert_eq!([0, 1].map(|index| window.session().acceptance(&findings[index])), [None, Some("known")]);
}

#[test]
fn a_role_a_shift_and_a_choice_of_streams_are_each_a_step_of_undo() {
    let mut window = Window::open(&[sample()]);
    let imu = |window: &Window| {
        let each = window.session().recording().stream_named("imu", None).ok()?;
        Some((each.stream.timing().missing(), each.shift))
    };
    window.apply(Action::Choose(Choosing::Role("imu".to_owned(), Some(Role::OnDemand))));
    window.apply(Action::Choose(Choosing::Shift("imu".to_owned(), Delta::SECOND)));
    assert_eq!(imu(&window), Some((0, Delta::SECOND)));
    window.apply(Action::Choose(Choosing::LeaveOut("imu".to_owned())));
    assert_eq!(imu(&window), None);
    for _ in 0..3 {
        window.apply(Action::Undo);
    }
    assert_eq!(imu(&window), Some((45, Delta::ZERO)));
}
