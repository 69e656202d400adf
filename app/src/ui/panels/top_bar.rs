//! The menus, the settings that cut the recording, and the progress of long work.

use egui::{Align, Button, Label, Layout, MenuBar, ProgressBar, RichText, Ui, UiBuilder};
use hyperframes_model::Delta;
use hyperframes_model::assemble::{SceneLimits, Windows};

use crate::ui::keys;
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis, Field};
use crate::ui::look::{fonts, paint, theme};
use crate::ui::state::{Action, CutSettings, Dialog, Level, Pick, Session};

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let all = ui.max_rect();
    let (left, rest) = all.split_left_right_at_x(all.left() + (0.33 * all.width()).min(all.width() - 740.0));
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
    let (cutting, end) = (&session.cutting, session.recording().timeline().end());
    let level = widgets::segments(ui, cutting.level, &[(Level::Sample, "Sample"), (Level::Scene, "Scene")]);
    actions.extend(level.filter(|&level| level != cutting.level).map(|_| Action::ToggleLevel));
    let (settings, limits) = (cutting.settings, cutting.settings.scene_limits);
    let mut field = |name: &str, value: Delta, with: &dyn Fn(Delta) -> CutSettings| {
        ui.add_space(8.0);
        ui.label(widgets::dim(name));
        let parse = |text: &str| -> anyhow::Result<CutSettings> {
            let settings = with(widgets::parse_length(text, value)?);
            Windows::equal(settings.window, end)?;
            settings.scene_limits.check(end)?;
            Ok(settings)
        };
        let field = Field { name, shown: widgets::spell_length(value), width: 76.0, font: fonts::body() };
        actions.extend(field.ui(ui, parse).map(Action::Cut));
    };
    match cutting.level {
        Level::Sample => field("Window", settings.window, &|window| CutSettings { window, ..settings }),
        Level::Scene => {
            field("Shortest", limits.min, &|min| CutSettings {
                scene_limits: SceneLimits { min, ..limits },
                ..settings
            });
            field("Longest", limits.max, &|max| CutSettings {
                scene_limits: SceneLimits { max, ..limits },
                ..settings
            });
        }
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
