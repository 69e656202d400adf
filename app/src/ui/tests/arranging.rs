//! Layouts, panes, lanes and keys.

use std::fmt::Write;
use std::fs;

use egui::{Key, Modifiers, vec2};
use egui_kittest::kittest::Queryable;
use hyperframes_engine::schema::workspace::Pane;

use super::{Action, Window, sample};
use crate::state::{Arrange, Dialog, Launch, Look, Purpose};

impl Window {
    fn tab(&self, title: &str) -> egui::Rect {
        self.0.get_by_role_and_label(egui::Role::Tab, title).rect()
    }

    /// Their ids, from the top.
    fn lanes_in_sight(&self) -> Vec<String> {
        let lanes = self.0.query_all_by_label_contains("Lane of ");
        lanes
            .map(|lane| egui_kittest::kittest::NodeT::accesskit_node(&lane).label().unwrap().replace("Lane of ", ""))
            .collect()
    }
}

#[test]
fn a_tab_is_split_off_and_a_project_keeps_the_layout_and_the_lanes() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(&[sample()]);
    let plot = window.place_of("Curves of plot 1");
    window.drag(Modifiers::NONE, window.tab("Log").center(), plot.right_center() - vec2(10.0, 0.0));
    window.wait_until(|window| {
        window.shows("events: brake") && window.shows("Curves of plot 1") && window.shows("az = ")
    });
    assert!(window.place_of("Curves of plot 1").width() < 0.6 * plot.width());

    window.drag(Modifiers::NONE, window.place_of("Stream imu").center(), window.place_of("Stream gps").center());
    for (stream, button) in [("Stream events", "Pin events"), ("Stream mic", "Hide mic")] {
        window.0.hover_at(window.place_of(stream).center());
        window.settle();
        window.click(button);
    }
    let (lanes, tab) = (window.lanes_in_sight(), window.tab("Log"));
    assert_eq!(lanes, ["events", "front/video", "rear/video", "imu", "gps"]);
    let path = folder.path().join("review.ron");
    window.use_path(Purpose::SaveProject, &path);
    let mut window = Window::open(&[path]);
    assert_eq!((window.lanes_in_sight(), window.tab("Log")), (lanes, tab));
    assert!(!window.session().saving.is_unsaved);

    window.apply(Action::ShowDialog(Some(Dialog::SaveLayout)));
    window.enter("Name of the layout", "Mine");
    window.click_exactly("Review");
    assert!(window.tab("Log").left() > tab.left());
    window.apply(Arrange::UseLayout("Mine".to_owned()).into());
    assert_eq!(window.tab("Log"), tab);
}

#[test]
fn a_pane_is_maximised_closed_and_brought_back_and_a_notice_moves_none() {
    let mut window = Window::open(&[sample()]);
    let plot = window.place_of("Curves of plot 1");
    window.apply(Action::Add(vec!["absent.mp4".into()]));
    assert!(window.shows("absent.mp4: no such file"));
    assert_eq!(window.place_of("Curves of plot 1"), plot);
    window.click("Menu of Plot");
    window.click("Maximise");
    assert!(window.place_of("Curves of plot 1").height() > 600.0 && !window.shows("Lane of imu"));
    window.tap(&[Key::Escape]);
    window.apply(Arrange::Close(Pane::Plot(1)).into());
    assert!(!window.shows("Curves of plot 1"));
    window.apply(Arrange::Show(Pane::Plot(1)).into());
    assert_eq!(window.place_of("Curves of plot 1"), plot);
}

#[test]
fn fifty_collapsed_lanes_fit_and_a_finding_brings_its_own_into_view() {
    let folder = tempfile::tempdir().unwrap();
    for (number, name) in
        ('a'..='e').flat_map(|first| ('a'..='j').map(move |second| format!("{first}{second}"))).enumerate()
    {
        let mut text = "time_ms,x\n".to_owned();
        (0..200)
            .filter(|row| number < 49 || !(90..110).contains(row))
            .for_each(|row| writeln!(text, "{},{}", 10 * row, row % 7).unwrap());
        fs::write(folder.path().join(name + ".csv"), text).unwrap();
    }
    let mut window = Window::open(&[folder.path().to_owned()]);
    assert!(!window.shows("Lane of ej"));
    window.click("Go to the worst");
    assert!(window.shows("Collapse ej") && window.shows("Stream ej: 10.0% lost"));
    window.apply(Look::CollapseAll(Some(true)).into());
    assert_eq!(window.lanes_in_sight().len(), 50);
    window.enter("Search the streams", "LOST");
    assert!(window.shows("Stream ej") && !window.shows("Stream ei"));
}

#[test]
fn a_profile_s_form_changes_a_rule_and_brings_the_layout() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rig.ron");
    fs::write(&path, "// The cart.\n(version: 2, streams: [(id: \"imu\")])").unwrap();
    let launch = || Launch { inputs: vec![sample().join("imu.csv")], profile: Some(path.clone()), ..Launch::default() };
    let mut window = Window::launch(launch());
    window.click("Signals");
    window.apply(Action::ShowDialog(Some(Dialog::Profile)));
    assert!(window.shows("imu has a gap of 225 ms; none is allowed"));
    window.enter("Longest gap of stream 1", "0,3 s");
    window.click("Bring the layout");
    window.click("Save and use");
    assert!(fs::read_to_string(&path).unwrap().starts_with("// The cart.\n"));
    let window = Window::launch(launch());
    assert!(window.shows("It has 1 incident, within what is allowed."));
    assert_eq!(window.session().arranging.workspace.layout, "Signals");
}

#[test]
fn a_changed_key_swaps_with_the_command_that_had_it() {
    let mut window = Window::open(&[sample()]);
    window.press(Modifiers::SHIFT, Key::Questionmark);
    window.click_exactly("Key for N");
    window.tap(&[Key::H, Key::Escape, Key::H]);
    assert_eq!((window.playhead_ms(), window.segments().len()), (9400, 0));
    window.tap(&[Key::N]);
    assert_eq!(window.segments(), ["keep 9400..9500"]);
    assert!(window.shows("Next finding H"));
}
