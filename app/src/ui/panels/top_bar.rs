//! The menus, the layouts, and the settings that cut the recording.

use egui::{Align, Label, Layout, MenuBar, Ui, UiBuilder};
use hyperframes_engine::schema::settings::Level;

use super::{menus, rules};
use crate::state::{Action, Arrange, Dialog, Session, Tuning};
use crate::ui::keys;
use crate::ui::look::widgets;
use crate::wording;

const LAYOUT_WIDTH: f32 = 67.5;
/// Below this, the second of the cutting settings is left to Tune and the rules.
const WIDE_ENOUGH: f32 = 1220.0;

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let mut room = ui.max_rect();
    let mut part = |rect, layout| ui.new_child(UiBuilder::new().max_rect(rect).layout(layout));
    if !session.is_empty() && !session.is_queue_shown() {
        let mut right = part(room, Layout::right_to_left(Align::Center));
        let export = Action::ShowDialog(Some(Dialog::Export));
        let tip = keys::tip(right.ctx(), "Write the segments, or a training set", &export);
        if right.add(widgets::primary("Export…")).on_hover_text(tip).clicked() {
            actions.push(export);
        }
        right.add_space(6.0);
        cutting_ui(&mut right, session, room.width() >= WIDE_ENOUGH, actions);

        let layouts: Vec<_> = session.preset_names().map(|name| (name, name)).collect();
        let width = LAYOUT_WIDTH * layouts.len() as f32;
        let left = (room.center().x - 0.5 * width).min(right.min_rect().left() - width - 16.0);
        let mut middle = part(room.with_min_x(left), Layout::left_to_right(Align::Center));
        let chosen = widgets::segmented(&mut middle, session.arranging.workspace.layout.as_str(), &layouts);
        actions.extend(chosen.map(|name| Arrange::UseLayout(name.to_owned()).into()));
        room.max.x = left - 10.0;
    }
    MenuBar::new().ui(&mut part(room.shrink2(egui::vec2(0.0, 7.0)), Layout::left_to_right(Align::Center)), |ui| {
        ui.spacing_mut().button_padding.x = 6.0;
        ui.spacing_mut().item_spacing.x = 4.0;
        menus::ui(ui, session, actions);
        ui.add_space(10.0);
        let queue = session.queue_table.as_ref().filter(|queue_table| queue_table.is_shown);
        let own = || session.name() + if session.saving.is_unsaved { " *" } else { "" };
        let name = queue
            .and_then(|queue_table| queue_table.queue.folder.file_name())
            .map_or_else(own, |name| name.display().to_string());
        ui.add(Label::new(widgets::strong(name)).truncate());
    });
}

/// From right to left.
fn cutting_ui(ui: &mut Ui, session: &Session, is_wide: bool, actions: &mut Vec<Action>) {
    let (cutting, level) = (&session.cutting, session.cutting.settings.level);
    if let Some(figures) = cutting.windowing.figures.as_ref().filter(|_| !cutting.is_tuning) {
        ui.label(widgets::dim(format!("{} arrivals", figures.arrivals_word())).small())
            .on_hover_text(wording::arrivals(figures));
    }
    let fields = match level {
        Level::Sample => [("Watermark", "watermark"), ("Window", "window")],
        Level::Scene => [("Longest", "max-scene"), ("Shortest", "min-scene")],
    };
    for (label, name) in fields.into_iter().skip(usize::from(!is_wide)) {
        rules::field_ui(ui, session, (label, name), 68.0, actions);
        ui.label(widgets::dim(label));
    }
    let chosen = ui.allocate_ui(egui::vec2(126.0, 24.0), |ui| {
        widgets::segmented(ui, level, &[(Level::Sample, "Sample"), (Level::Scene, "Scene")])
    });
    if chosen.inner.is_some_and(|chosen| chosen != level) {
        actions.push(Tuning::ToggleLevel.into());
    }
}
