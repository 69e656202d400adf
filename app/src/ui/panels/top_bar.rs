//! The menus, the settings that cut the recording, and the progress of long work.

use egui::{Align, Label, Layout, MenuBar, ProgressBar, RichText, Ui, UiBuilder};
use hyperframes_engine::schema::settings::Level;

use super::{menus, rules};
use crate::state::{Action, Dialog, Session, Tuning};
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{paint, theme};
use crate::wording;

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let all = ui.max_rect();
    let shows_recording = !session.is_empty() && !session.is_queue_shown();
    let (left, rest) = all.split_left_right_at_x(all.left() + (0.33 * all.width()).min(all.width() - 850.0).max(290.0));
    let mut part = |rect, layout| ui.new_child(UiBuilder::new().max_rect(rect).layout(layout));
    let mut left = part(left.shrink2(egui::vec2(0.0, 9.0)), Layout::left_to_right(Align::Center));
    let mut rest = part(rest, Layout::left_to_right(Align::Center));
    MenuBar::new().ui(&mut left, |ui| {
        ui.spacing_mut().button_padding.x = 6.0;
        menus::ui(ui, session, actions);
        ui.add_space(14.0);
        let queue = session
            .queue_table
            .as_ref()
            .filter(|queue_table| queue_table.is_shown)
            .and_then(|queue_table| queue_table.queue.folder.file_name());
        let name = queue.map_or(session.name() + if session.saving.is_unsaved { " *" } else { "" }, |name| {
            name.display().to_string()
        });
        ui.add(Label::new(widgets::strong(name)).truncate());
    });
    if shows_recording {
        rest.add_space(8.0);
        cutting_ui(&mut rest, session, actions);
    }
    rest.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let export = Action::ShowDialog(Some(Dialog::Export));
        let tip = crate::ui::keys::tip(ui.ctx(), "Write the segments, or a training set", &export);
        if shows_recording && ui.add(widgets::primary("Export…")).on_hover_text(tip).clicked() {
            actions.push(export);
        }
        progress_ui(ui, session, actions);
    });
}

fn cutting_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (cutting, level) = (&session.cutting, session.cutting.settings.level);
    let chosen = widgets::segments(ui, level, &[(Level::Sample, "Sample"), (Level::Scene, "Scene")]);
    actions.extend(chosen.filter(|&chosen| chosen != level).map(|_| Action::Tune(Tuning::ToggleLevel)));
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
        actions.push(Action::Tune(Tuning::TogglePanel));
    }
    if let Some(figures) = cutting.windowing.figures.as_ref().filter(|_| !cutting.is_tuning) {
        ui.label(widgets::dim(figures.arrivals_word()).small()).on_hover_text(wording::arrivals(figures));
    }
}

fn progress_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    if let Some(progress) = session.progress() {
        if widgets::icon_button(ui, Icon::Close, "Cancel", Emphasis::Bare).clicked() {
            actions.push(Action::CancelWork);
        }
        let bar = ProgressBar::new(paint::narrow(progress.fraction)).desired_width(90.0).desired_height(5.0);
        ui.add(bar.fill(theme::accent())).accessible_name(&progress.label);
        let text = format!("{:.0}% · {}", 100.0 * progress.fraction, progress.label);
        ui.add(Label::new(widgets::dim(text)).truncate());
    } else if session.document.is_analysis_stopped() && ui.button("Resume analysis").clicked() {
        actions.push(Action::ResumeAnalysis);
    }
    if let Some(error) = &session.cutting.error {
        ui.add(Label::new(RichText::new(error).color(theme::error())).truncate());
    }
}
