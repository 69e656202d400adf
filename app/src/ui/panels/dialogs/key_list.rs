//! The list behind `?`, in which keys are changed too.

use std::collections::BTreeMap;

use egui::{Grid, ScrollArea, Ui, vec2};

use crate::state::{Action, Preference, Session};
use crate::ui::keys;
use crate::ui::look::{theme, widgets};

const POINTER: [(&str, &str); 13] = [
    ("Scrub", "drag"),
    ("Zoom the lanes", if cfg!(target_os = "macos") { "Cmd+wheel" } else { "Ctrl+wheel" }),
    ("Pan", "right drag"),
    ("Move a mark or its edge", "drag"),
    ("The same, with no snapping", "Alt+drag"),
    ("Menu of a lane or a picture", "right click"),
    ("Move a source", "Shift+drag a lane"),
    ("Resize a lane", "drag its lower edge"),
    ("Zoom a picture or a plot", "wheel"),
    ("Box on a picture", "Shift+drag"),
    ("Cursors in a plot", "Shift+drag"),
    ("Maximise a camera or a tab", "double click"),
    ("Move a tab or a stream", "drag"),
];

fn title_ui(ui: &mut Ui, title: &str) {
    ui.label(widgets::strong(title).color(theme::accent()));
    ui.end_row();
}

fn entries_ui(ui: &mut Ui, session: &Session, entries: &[keys::Entry], actions: &mut Vec<Action>) {
    for (label, bindings) in entries {
        ui.label(*label);
        ui.vertical(|ui| {
            let is_short = bindings.iter().all(|binding| binding.shortcut.modifiers.is_none());
            for line in bindings.chunks(if is_short { 5 } else { 2 }) {
                ui.horizontal(|ui| {
                    for &keys::Binding { shortcut: usual, .. } in line {
                        let name = format!("Key for {}", keys::stored(usual));
                        if let Some(new) = keys::button_ui(ui, &name, Some(keys::remapped(ui.ctx(), usual))) {
                            actions.push(
                                Preference::SetKeys(keys::changed(ui.ctx(), &session.preferences.keys, usual, new))
                                    .into(),
                            );
                        }
                    }
                });
            }
        });
        ui.end_row();
    }
}

/// The keys of labels take precedence over those of commands, and are changed in the editor of the tiers.
fn label_keys_ui(ui: &mut Ui, session: &Session) {
    let labels = session.reviewing.review.tiers.iter().flat_map(|tier| &tier.labels);
    for (index, label) in labels.filter(|label| !label.key.is_empty()).enumerate() {
        if index == 0 {
            title_ui(ui, "Annotations, before all other keys");
        }
        ui.label(&label.name);
        ui.label(widgets::dim(&label.key));
        ui.end_row();
    }
}

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let groups = keys::groups();
    ui.heading("Keys");
    ui.label(widgets::dim(
        "To change a key, click it and press another. A command that had that one gets the old key.",
    ));
    let room = ui.content_rect().size() - vec2(70.0, 170.0);
    let area =
        ScrollArea::both().max_width(room.x).max_height(room.y).min_scrolled_width(room.x).min_scrolled_height(room.y);
    area.show(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(3.0, 2.0);
        ui.spacing_mut().interact_size = vec2(14.0, 17.0);
        ui.spacing_mut().button_padding.x = 4.0;
        ui.horizontal_top(|ui| {
            for (index, column) in [&groups[..4], &groups[4..6], &groups[6..]].into_iter().enumerate() {
                Grid::new(index).min_row_height(17.0).spacing([10.0, 3.0]).show(ui, |ui| {
                    for (title, entries) in column {
                        title_ui(ui, title);
                        entries_ui(ui, session, entries, actions);
                    }
                    if index == 1 {
                        label_keys_ui(ui, session);
                    }
                    if index == 2 {
                        title_ui(ui, "Pointer");
                        for (label, gesture) in POINTER {
                            ui.label(label);
                            ui.label(widgets::dim(gesture));
                            ui.end_row();
                        }
                    }
                });
                ui.add_space(16.0);
            }
        })
    });
    ui.horizontal(|ui| {
        if ui.button("Close").clicked() {
            ui.close();
        }
        if ui.add_enabled(!session.preferences.keys.is_empty(), egui::Button::new("Use the usual keys")).clicked() {
            actions.push(Preference::SetKeys(BTreeMap::new()).into());
        }
        if let Some(path) = crate::logging::file().map(|path| path.display().to_string()) {
            if ui.button("Copy the log's path").clicked() {
                ui.ctx().copy_text(path.clone());
            }
            ui.add(egui::Label::new(widgets::dim(path)).truncate());
        }
    });
}
