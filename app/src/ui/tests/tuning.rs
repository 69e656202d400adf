//! The Tune pane and the rules.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use hyperframes_model::Delta;

use super::{Window, sample};
use crate::state::Arrange;

fn late(window: &Window) -> usize {
    window.session().cutting.windowing.figures.as_ref().unwrap().total(|stream| stream.late)
}

#[test]
fn the_recommendation_is_taken_and_compared_with_a_pinned_setting() {
    let mut window = Window::open(&[sample().join("imu.csv")]);
    window.press(Modifiers::NONE, Key::T);
    window.enter("Exact Watermark", "2");
    let before = late(&window);
    assert!(before > 100);
    assert!(window.shows("recorded arrivals · closes by clock"));
    assert!(window.shows(&format!("{before} in all · ")));
    window.click("Pin as A");
    window.click("at most 0.1% late");
    assert!(late(&window) <= 5);
    assert!(window.shows("Using"));
    assert!(window.shows("100 ms, 2 ms"));
    assert!(window.shows(&format!("{before} (")));
    window.enter("Latency budget", "3");
    assert!(window.shows("No setting keeps late frames to 0.1% within 3 ms"));
}

#[test]
fn a_click_on_the_curve_takes_its_watermark_and_closing_the_strip_keeps_only_a_chosen_one() {
    let mut window = Window::open(&[sample()]);
    window.apply(Arrange::ToggleTune.into());
    assert!(window.shows("arrivals simulated for 5 of 6 streams"));
    assert!(window.shows("Closed 30 ms later by clock"));
    assert!(window.shows("Legend of imu 0.24%") && window.shows("Legend of rear"));
    window.apply(Arrange::ToggleTune.into());
    assert!(window.session().cutting.windowing.figures.is_none());
    window.apply(Arrange::ToggleTune.into());
    window.click("Late against watermark");
    window.apply(Arrange::ToggleTune.into());
    assert!(
        window.session().cutting.windowing.settings.watermark.is_some_and(|watermark| watermark > Delta::millis(5))
    );
    assert!(window.shows("simulated"));
}

#[test]
fn rules_recut_and_a_contradiction_is_named() {
    let mut window = Window::open(&[sample()]);
    window.apply(Arrange::ToggleTune.into());
    window.click("Rules…");
    window.enter("Slide setting", "50");
    assert_eq!(window.session().part().windows.len(), 599);
    window.0.get_by_label("keyframe").click();
    window.settle();
    assert!(window.shows("a slide needs equal windows, so it cannot go with snapping"));
    window.enter("Slide setting", "none");
    assert!(window.session().cutting.error.is_none());
    assert!(window.session().part().windows.len() < 30);
}
