//! The menus, the settings that cut the recording, and the progress of long work.

use egui::{Align, Button, Label, Layout, MenuBar, ProgressBar, RichText, Ui, UiBuilder};
use hyperframes_engine::settings::Level;

use super::rules;
use crate::ui::keys;
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{paint, theme};
use crate::ui::state::{Action, Dialog, Pick, Session};
use crate::wording;

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let all = ui.max_rect();
    let (left, rest) = all.split_left_right_at_x(all.left() + (0.33 * all.width()).min(all.width() - 860.0));
    let mut part = |rect, layout| ui.new_child(UiBuilder::new().max_rect(rect).layout(layout));
    let mut left = part(left.shrink2(egui::vec2(0.0, 9.0)), Layout::left_to_right(Align::Center));
    let mut rest = part(rest, Layout::left_to_right(Align::Center));
    MenuBar::new().ui(&mut left, |ui| {
        ui.spacing_mut().button_padding.x = 6.0;
        menus_ui(ui, session, actions);
        ui.add_space(14.0);
        ui.add(Label::new(widgets::strong(session.recording().name())).truncate());
    });
    if !session.is_empty() {
        rest.add_space(8.0);
        cutting_ui(&mut rest, session, actions);
    }
    rest.with_layout(Layout::right_to_left(Align::Center), |ui| progress_ui(ui, session, actions));
}

fn menus_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let mut item = |ui: &mut Ui, label: &str, is_enabled: bool, action: Action| {
        if ui.add_enabled(is_enabled, Button::new(label).shortcut_text(keys::hint(ui.ctx(), &action))).clicked() {
            actions.push(action);
        }
    };
    let is_open = !session.is_empty();
    ui.menu_button("File", |ui| {
        item(ui, "Open files…", true, Action::Pick(Pick::Files));
        item(ui, "Open a folder…", true, Action::Pick(Pick::Folder));
        item(ui, "Type a path…", true, Action::ShowDialog(Some(Dialog::TypePath { is_fallback: false })));
        item(ui, "Open the sample", true, Action::OpenSample);
        ui.separator();
        item(ui, "Add files…", is_open, Action::Pick(Pick::MoreFiles));
        item(ui, "Add a folder…", is_open, Action::Pick(Pick::AnotherFolder));
        ui.separator();
        item(ui, "Close", is_open, Action::Close);
        item(ui, "Quit", true, Action::Quit);
    });
    let mut overlays = session.preferences.overlays;
    ui.menu_button("View", |ui| {
        item(ui, "Zoom in", is_open, Action::Zoom { factor: 2.0, around: None });
        item(ui, "Zoom out", is_open, Action::Zoom { factor: 0.5, around: None });
        item(ui, "Zoom to fit", is_open, Action::ZoomToFit);
        ui.separator();
        item(ui, "Tune", is_open, Action::ToggleTuning);
        item(ui, "Rules for cutting and closing…", is_open, Action::ShowDialog(Some(Dialog::Rules)));
        ui.separator();
        ui.checkbox(&mut overlays.windows, "Window boundaries");
        ui.checkbox(&mut overlays.keyframes, "Keyframes");
        ui.checkbox(&mut overlays.scenes, "Scene boundaries");
        ui.checkbox(&mut overlays.scores, "Scene scores and sensitivity");
    });
    ui.menu_button("Help", |ui| {
        item(ui, "Keys", true, Action::ShowDialog(Some(Dialog::Keys)));
        ui.label(widgets::dim(concat!("Hyperframes ", env!("CARGO_PKG_VERSION"))));
    });
    if overlays != session.preferences.overlays {
        actions.push(Action::SetOverlays(overlays));
    }
}

fn cutting_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (cutting, level) = (&session.cutting, session.cutting.settings.level);
    let chosen = widgets::segments(ui, level, &[(Level::Sample, "Sample"), (Level::Scene, "Scene")]);
    actions.extend(chosen.filter(|&chosen| chosen != level).map(|_| Action::ToggleLevel));
    let fields = match level {
        Level::Sample => [("Window", "window"), ("Watermark", "watermark")],
        Level::Scene => [("Shortest", "min-scene"), ("Longest", "max-scene")],
    };
    for (label, name) in fields {
        ui.add_space(4.0);
        ui.label(widgets::dim(label));
        rules::field_ui(ui, session, (label, name), 72.0, actions);
    }
    let hint = "Replay arrivals, and tune the window and the watermark (T)";
    if widgets::toggle(ui, "Tune", cutting.is_tuning).on_hover_text(hint).clicked() {
        actions.push(Action::ToggleTuning);
    }
    if let Some(figures) = cutting.trial.figures.as_ref().filter(|_| !cutting.is_tuning) {
        ui.label(widgets::dim(wording::arrivals_word(figures)).small()).on_hover_text(wording::arrivals(figures));
    }
}

fn progress_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    if let Some(progress) = session.document.progress() {
        if widgets::icon_button(ui, Icon::Close, "Cancel", Emphasis::Bare).clicked() {
            actions.push(Action::CancelWork);
        }
        let bar = ProgressBar::new(paint::narrow(progress.share_done)).desired_width(90.0).desired_height(5.0);
        ui.add(bar.fill(theme::ACCENT)).accessible_name(&progress.label);
        let text = format!("{} {:.0}%", progress.label, 100.0 * progress.share_done);
        ui.add(Label::new(widgets::dim(text)).truncate());
    } else if session.document.is_analysis_stopped() && ui.button("Resume analysis").clicked() {
        actions.push(Action::ResumeAnalysis);
    }
    if let Some(error) = &session.cutting.error {
        ui.add(Label::new(RichText::new(error).color(theme::ERROR)).truncate());
    }
}
