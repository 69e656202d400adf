//! Projects, the guards around them, and what else the window writes.

use std::fs;

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use hyperframes_engine::review::handover::Format;
use tempfile::TempDir;

use super::{Window, sample};
use crate::state::{Launch, Purpose};

/// The sample's rear camera and IMU in `run`, with a window on them that has kept one hyperframe.
fn reviewed() -> (TempDir, Window) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("run")).unwrap();
    for name in ["rear.mp4", "imu.csv"] {
        fs::copy(sample().join(name), folder.path().join("run").join(name)).unwrap();
    }
    let mut window = launch(&folder, &["run"]);
    window.go_to_ms(5000);
    window.tap(&[Key::H]);
    (folder, window)
}

fn launch(folder: &TempDir, inputs: &[&str]) -> Window {
    let inputs = inputs.iter().map(|input| folder.path().join(input)).collect();
    Window::launch(Launch { inputs, autosave: Some(folder.path().join("autosave")), ..Launch::default() })
}

#[test]
fn closing_asks_and_another_programs_change_is_not_overwritten_unasked() {
    let (folder, mut window) = reviewed();
    window.press(Modifiers::COMMAND, Key::W);
    window.click("Cancel");
    window.use_path(Purpose::SaveProject, &folder.path().join("review"));
    let path = folder.path().join("review.ron");
    let theirs = fs::read_to_string(&path).unwrap() + "// theirs\n";
    fs::write(&path, &theirs).unwrap();

    window.tap(&[Key::X]);
    window.press(Modifiers::COMMAND, Key::W);
    assert!(window.shows("has changes that are not saved"));
    window.tap(&[Key::Enter]);
    assert!(window.shows("another program has changed it"));
    assert!(fs::read_to_string(&path).unwrap() == theirs);
    window.0.get_by_role_and_label(egui::Role::Button, "Replace").click();
    window.settle();
    assert!(window.shows("Drop a recording here"));
    window.click("review.ron");
    assert_eq!((window.segments(), window.playhead_ms()), (vec!["reject 5000..5100".to_owned()], 5000));
}

#[test]
fn only_the_work_of_a_window_that_is_gone_is_offered() {
    let (folder, mut window) = reviewed();
    let autosaves = || {
        folder
            .path()
            .join("autosave")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().extension() == Some("ron".as_ref()))
            .count()
    };
    window.wait_until(|_| autosaves() == 1);
    assert!(!launch(&folder, &[]).shows("unsaved work"));
    drop(window);
    // Its thread lets go of the lock a moment later.
    let mut window = std::iter::repeat_with(|| launch(&folder, &[]))
        .take(500)
        .find(|window| window.shows("unsaved work on run: 1 mark"))
        .unwrap();
    window.click("Recover");
    assert!(window.segments() == ["keep 5000..5100"]);
    assert!(window.session().saving.is_unsaved);
    window.press(Modifiers::COMMAND, Key::W);
    window.click("Don't save");
    window.wait_until(|_| autosaves() == 0);
}

#[test]
fn a_missing_source_keeps_its_marks_and_is_relinked() {
    let (folder, mut window) = reviewed();
    window.use_path(Purpose::SaveProject, &folder.path().join("review.ron"));
    let [old, new] = ["run/rear.mp4", "camera.mp4"].map(|name| dunce::canonicalize(folder.path()).unwrap().join(name));
    fs::rename(&old, &new).unwrap();
    let mut window = launch(&folder, &["review.ron"]);
    window.click("Sources");
    assert!(window.shows("Relink rear.mp4"));
    assert!(window.segments() == ["keep 5000..5100"]);
    window.use_path(Purpose::Relink(old.into()), &new);
    window.press(Modifiers::COMMAND, Key::S);
    let window = launch(&folder, &["review.ron"]);
    assert!(window.session().notices.problems.is_empty());
    assert!(window.session().recording().streams().len() == 2);
    assert_eq!(window.segments(), ["keep 5000..5100"]);
}

#[test]
fn the_plan_comes_first_and_lists_and_pictures_are_written() {
    let (folder, mut window) = reviewed();
    window.enter("Label", "=1+1");
    window.press(Modifiers::COMMAND, Key::E);
    assert!(window.shows("1 frame copied, 2 encoded as h264"));
    assert!(window.shows("20 rows copied"));
    window.click("Copy");
    assert!(window.shows("widened to keyframes"));
    assert!(!window.shows("encoded as"));
    window.click("Export 1 segment");
    assert!(window.shows("1 segment exported and checked"));
    assert!(folder.path().join("run-export/run_0005.000-0005.100_1-1/rear.mp4").exists());

    window.use_path(Purpose::WriteList(Format::Csv), &folder.path().join("run/imu.csv"));
    assert!(window.shows("it is a source"));
    window.use_path(Purpose::WriteList(Format::Csv), &folder.path().join("list.csv"));
    window.tap(&[Key::Delete]);
    window.use_path(Purpose::ReadList, &folder.path().join("list.csv"));
    assert_eq!(window.segments(), ["keep 5000..5100 =1+1"]);
    window.use_path(Purpose::Picture, &folder.path().join("still"));
    assert!(fs::read(folder.path().join("still.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_training_set_shows_its_shapes_first_and_holds_the_kept_window() {
    let (folder, mut window) = reviewed();
    window.press(Modifiers::COMMAND, Key::E);
    window.click("Training set");
    assert!(window.shows("1 × 224 × 224 × 3 uint8"));
    assert!(window.shows("20 × 6 float64"));
    assert!(window.shows("1 row; windows left out: 299 rejected or outside"));
    window.click("Write the set");
    assert!(folder.path().join("run-export/training-set/part-00000.parquet").is_file());
}
