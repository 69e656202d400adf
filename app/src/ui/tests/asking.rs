//! Conditions, and what the window hands to other programs.

use std::fs;

use egui::{Key, Modifiers};
use hyperframes_engine::review::handover::Format;

use super::{Action, Window, sample};
use crate::state::{Dialog, Edit, Launch, Purpose, QUESTION_FIELD};

#[test]
fn a_condition_is_stepped_through_kept_derived_and_handed_over() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(&[sample().join("gps.csv")]);
    window.press(Modifiers::COMMAND, Key::F);
    window.enter(QUESTION_FIELD, "gps.speed > 11");
    window.wait_until(|window| window.shows("2 hits"));
    window.tap(&[Key::N, Key::N]);
    assert_eq!(window.playhead_ms(), 20_000);
    window.click("Use as…");
    window.click("Keep 2 segments");
    let kept = window.segments();
    assert!(kept.len() == 2 && kept[0].starts_with("keep 6000.."), "{kept:?}");
    window.click("Use as…");
    window.enter("Name of the stream", "fast");
    window.wait_until(|window| window.session().recording().streams().len() == 2);

    let path = folder.path().join("marks.eaf");
    window.use_path(Purpose::WriteList(Format::Eaf), &path);
    window.apply(Action::Select(Some(0)));
    window.apply(Edit::Delete.into());
    window.use_path(Purpose::ReadList, &path);
    assert_eq!(window.segments(), kept);
}

#[test]
fn a_survey_lists_the_recordings_in_which_a_condition_holds() {
    let folder = tempfile::tempdir().unwrap();
    for (name, peak) in [("calm", 1), ("rough", 9)] {
        let rows: Vec<_> = (0..200).map(|row| format!("{},{}\n", row * 10, row % 2 * peak)).collect();
        fs::write(folder.path().join(name).with_extension("csv"), "time_ms,ax\n".to_owned() + &rows.concat()).unwrap();
    }
    let mut window = Window::launch(Launch { queue: Some(folder.path().to_owned()), ..Launch::default() });
    window.apply(Action::ShowDialog(Some(Dialog::Survey)));
    window.enter("Condition", "ax > 5");
    window.wait_until(|window| window.shows("It holds in 1."));
    window.click("100×");
    assert_eq!(window.session().name(), "rough.csv");
}
