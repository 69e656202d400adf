//! Marks, by key and by pointer.

use egui::{Key, Modifiers, Pos2};
use egui_kittest::kittest::Queryable;

use super::{Action, Window, sample};
use crate::state::{Preference, Snap};

#[test]
fn a_whole_review_is_done_from_the_keyboard_and_undone_step_by_step() {
    let mut window = Window::open(&[sample().join("rear.mp4")]);
    window.apply(Action::Prefer(Preference::SetLabels(vec!["braking".to_owned()])));
    let mut history = vec![window.segments()];
    let none = Modifiers::NONE;
    window.go_to_ms(4010);
    window.tap(&[Key::I]);
    for (at_ms, modifiers, keys, wanted) in [
        (8010, none, &[Key::O, Key::Enter][..], &["keep 4000..8040"][..]),
        (8010, none, &[Key::Num1], &["keep 4000..8040 braking"]),
        (6000, none, &[Key::B], &["keep 4000..6000 braking", "keep 6000..8040 braking"]),
        (6000, none, &[Key::X], &["keep 4000..6000 braking", "reject 6000..8040 braking"]),
        (7000, Modifiers::SHIFT, &[Key::I], &["keep 4000..6000 braking", "reject 7000..8040 braking"]),
        (7000, none, &[Key::OpenBracket, Key::Delete], &["reject 7000..8040 braking"]),
        (0, none, &[Key::N, Key::D], &["reject 7000..8040 braking", "reject 12200..12680 rear/video gap"]),
        (1000, none, &[Key::C], &["keep 0..3000", "reject 7000..8040 braking", "reject 12200..12680 rear/video gap"]),
        (1000, Modifiers::SHIFT, &[Key::B], &["keep 0..8040 braking", "reject 12200..12680 rear/video gap"]),
    ] {
        window.go_to_ms(at_ms);
        for &key in keys {
            window.press(modifiers, key);
        }
        assert_eq!(window.segments(), wanted, "{keys:?}");
        history.push(window.segments());
    }
    for earlier in history.iter().rev().skip(1) {
        window.press(Modifiers::COMMAND, Key::Z);
        assert_eq!(window.segments(), *earlier);
    }
    assert!(!window.session().saving.is_unsaved);
    for later in &history[1..] {
        window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
        assert_eq!(window.segments(), *later);
    }
}

#[test]
fn a_marker_begins_a_scene_and_a_false_boundary_goes() {
    let mut window = Window::open(&[sample()]);
    let starts = |window: &Window| {
        window
            .session()
            .cutting
            .scenes
            .iter()
            .map(|scene| scene.span.start.as_nanos() / 100_000_000)
            .collect::<Vec<_>>()
    };
    window.go_to_ms(17_030);
    window.tap(&[Key::M]);
    window.go_to_ms(5000);
    window.press(Modifiers::SHIFT, Key::M);
    assert_eq!(starts(&window), [0, 108, 170, 204]);
    window.go_to_ms(18_000);
    window.press(Modifiers::SHIFT, Key::M);
    assert_eq!(starts(&window), [0, 108, 204]);
}

#[test]
fn clean_stretches_avoid_every_gap_and_an_accepted_finding_stays_listed() {
    let mut window = Window::open(&[sample()]);
    for _ in 0..2 {
        window.press(Modifiers::COMMAND, Key::K);
        window.tap(&[Key::Enter]);
    }
    assert_eq!(window.segments(), ["keep 0..9400", "keep 9600..12200", "keep 12700..15300", "keep 15600..30000"]);
    window.tap(&[Key::N]);
    window.enter("Accept with this note", "the cable");
    assert!(window.shows("Accepted (the cable): 200 ms of sound missing"));
    window.tap(&[Key::A]);
    assert!(!window.shows("Accepted"));
    assert!(window.shows("200 ms of sound missing"));
}

#[test]
fn a_dragged_edge_snaps() {
    let mut window = Window::open(&[sample()]);
    window.go_to_ms(5000);
    window.tap(&[Key::C]);
    let lane = window.0.get_by_label("Segment lane").rect();
    let place = |seconds: f32| Pos2::new(lane.left() + lane.width() * seconds / 30.0, lane.center().y);
    for (snap, from, to, wanted) in [
        (Snap::Gaps, 10.8, 12.1, "keep 3000..12200"),
        (Snap::Windows, 3.0, 4.52, "keep 4500..12200"),
        (Snap::Scenes, 8.0, 14.2, "keep 10800..18500"),
    ] {
        window.apply(Action::Prefer(Preference::SetSnap(snap)));
        window.0.hover_at(place(from));
        window.0.drag_at(place(from));
        window.settle();
        window.0.hover_at(place(to));
        window.settle();
        window.0.drop_at(place(to));
        window.settle();
        assert_eq!(window.segments(), [wanted]);
    }
}
