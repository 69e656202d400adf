//! The empty window.

use egui::{Button, RichText, Ui, vec2};

use crate::ui::look::{fonts, theme, widgets};
use crate::ui::state::{Action, Dialog, Pick, Purpose, Session};

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    ui.vertical_centered(|ui| {
        ui.add_space((0.5 * ui.available_height() - 230.0).max(10.0));
        let heading = |ui: &mut Ui, text| ui.label(RichText::new(text).font(fonts::strong(24.0)).color(theme::TEXT));
        if session.document.is_opening() {
            heading(ui, "Opening…");
            return;
        }
        heading(ui, "Drop a recording here");
        ui.label(widgets::dim(
            "Video, sound and sensor logs, as files or one folder. They are read, and never changed.",
        ));
        ui.add_space(22.0);

        for (button, action) in [
            (widgets::primary("Open a folder…"), Action::Pick(Pick::Folder)),
            (Button::new("Open files or a project…"), Action::Pick(Pick::Files)),
            (Button::new("Type a path…"), Action::ShowDialog(Some(Dialog::TypePath { is_fallback: false }))),
            (Button::new("Open queue…"), Action::AskFor(Purpose::OpenQueue)),
            (Button::new("Open the sample"), Action::OpenSample),
        ] {
            if ui.add_sized(vec2(240.0, 34.0), button).clicked() {
                actions.push(action);
            }
        }
        ui.add_space(22.0);
        ui.label(widgets::dim("Press ? for the keys."));
        if !session.preferences.recent.is_empty() {
            ui.add_space(12.0);
            ui.label(widgets::dim("Recent"));
            session
                .preferences
                .recent
                .iter()
                .take(4)
                .for_each(|each| super::menus::recent_ui(ui, each, false, actions));
        }
    });
}
