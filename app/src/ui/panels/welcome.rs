//! The empty window.

use egui::{Button, RichText, Ui, vec2};

use crate::ui::look::{fonts, theme, widgets};
use crate::ui::state::{Action, Dialog, Pick, Session};

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    ui.vertical_centered(|ui| {
        ui.add_space((0.5 * ui.available_height() - 190.0).max(10.0));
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
        let lit = Button::new(RichText::new("Open a folder…").color(theme::ON_ACCENT)).fill(theme::ACCENT);
        for (button, action) in [
            (lit, Action::Pick(Pick::Folder)),
            (Button::new("Open files…"), Action::Pick(Pick::Files)),
            (Button::new("Type a path…"), Action::ShowDialog(Some(Dialog::TypePath { is_fallback: false }))),
            (Button::new("Open the sample"), Action::OpenSample),
        ] {
            if ui.add_sized(vec2(240.0, 34.0), button).clicked() {
                actions.push(action);
            }
        }
        ui.add_space(22.0);
        ui.label(widgets::dim("Press ? for the keys."));
    });
}
