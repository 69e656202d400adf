//! The empty window.

use egui::{Button, Image, Key, KeyboardShortcut, Modifiers, RichText, TextureHandle, TextureOptions, Ui, vec2};

use crate::state::{Action, Dialog, Pick, Purpose, Session, Watching};
use crate::ui::keys;
use crate::ui::look::{fonts, paint, theme, widgets};

/// winit chooses Wayland by these variables, and reports no dropped files there.
fn takes_drops() -> bool {
    ["WAYLAND_DISPLAY", "WAYLAND_SOCKET"].iter().all(|name| std::env::var_os(name).is_none_or(|value| value.is_empty()))
}

/// `poster` keeps the texture of the document's.
pub fn ui(ui: &mut Ui, session: &Session, poster: &mut Option<TextureHandle>, actions: &mut Vec<Action>) {
    poster.take_if(|_| session.document.poster().is_none());
    if let Some(picture) = session.document.poster() {
        let image = || paint::colour_image(picture);
        let texture = poster.get_or_insert_with(|| ui.load_texture("poster", image(), TextureOptions::LINEAR));
        ui.vertical_centered(|ui| {
            ui.add_space(30.0);
            ui.add(Image::new(&*texture).max_height(0.5 * ui.available_height()).alt_text("The first picture"));
            ui.add_space(12.0);
            ui.label(widgets::dim("Opening…"));
        });
        return;
    }
    ui.vertical_centered(|ui| {
        ui.add_space((0.5 * ui.available_height() - 250.0).max(10.0));
        let heading = |ui: &mut Ui, text| ui.label(RichText::new(text).font(fonts::strong(24.0)).color(theme::text()));
        if session.document.is_opening() {
            heading(ui, "Opening…");
            return;
        }
        if session.document.is_following() {
            heading(ui, "Waiting for the first frames…");
            super::live::links_ui(ui, session);
            ui.add_space(12.0);
            if ui.button("Stop").clicked() {
                actions.push(Action::Watch(Watching::Stop));
            }
            return;
        }
        heading(ui, if takes_drops() { "Drop a recording here" } else { "Open a recording" });
        ui.label(widgets::dim(
            "Video, sound, sensor logs and robots' bags, as files or one folder. They are read, and never changed.",
        ));
        ui.add_space(22.0);

        for (button, action) in [
            (widgets::primary("Open a folder…"), Action::Pick(Pick::Folder)),
            (Button::new("Open files or a project…"), Action::Pick(Pick::Files)),
            (Button::new("Type a path…"), Action::ShowDialog(Some(Dialog::TypePath { is_fallback: false }))),
            (Button::new("Open queue…"), Action::AskFor(Purpose::OpenQueue)),
            (Button::new("Watch live inputs…"), Action::ShowDialog(Some(Dialog::Watch))),
            (Button::new("Open the sample"), Action::OpenSample),
        ] {
            if ui.add_sized(vec2(240.0, 34.0), button).clicked() {
                actions.push(action);
            }
        }
        ui.add_space(22.0);
        let palette = KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, Key::P);
        let palette = keys::spelling(ui.ctx(), keys::remapped(ui.ctx(), palette));
        ui.label(widgets::dim(format!("Press ? for the keys, or {palette} to find a command.")));
        if !session.preferences.recent.is_empty() {
            ui.add_space(12.0);
            ui.label(widgets::dim("Recent"));
            for each in session.preferences.recent.iter().take(4) {
                let paths: Vec<_> = each.inputs.iter().map(|input| input.display().to_string()).collect();
                if ui.add(Button::new(each.name()).frame(false)).on_hover_text(paths.join("\n")).clicked() {
                    actions.push(Action::Open(each.inputs.clone()));
                }
            }
        }
    });
}
