//! The list behind `?`.

use egui::{Grid, ScrollArea, Ui, vec2};

use crate::ui::keys;
use crate::ui::look::{theme, widgets};

const POINTER: [(&str, &str); 9] = [
    ("Scrub", "drag"),
    ("Zoom at the pointer", "Ctrl+wheel"),
    ("Pan", "Shift+wheel, right drag"),
    ("Move a segment or its edge", "drag; Alt to not snap"),
    ("Menu of what is pointed at", "right click"),
    ("Move a source", "Shift+drag its lane"),
    ("Resize a lane", "drag under its name"),
    ("Enlarge a camera", "double click"),
    ("Step by a stream's frames", "click its name"),
];

pub fn ui(ui: &mut Ui) {
    let spell = |bindings: Vec<keys::Binding>| {
        let all: Vec<_> = bindings.iter().map(|binding| keys::spelling(ui.ctx(), binding.shortcut)).collect();
        if all.len() == 9 { "1 to 9".to_owned() } else { all[..all.len().min(2)].join("  ") }
    };
    let spelled = |(title, entries): (_, Vec<keys::Entry>)| {
        (title, entries.into_iter().map(|(label, bindings)| (label, spell(bindings))).collect())
    };
    let mut groups: Vec<(&str, Vec<(&str, String)>)> = keys::groups().into_iter().map(spelled).collect();
    groups.push(("Pointer", POINTER.map(|(label, gesture)| (label, gesture.to_owned())).into()));
    ui.heading("Keys");
    let room = ui.content_rect().size() - vec2(70.0, 150.0);
    ScrollArea::both()
        .max_width(room.x)
        .max_height(room.y)
        .min_scrolled_width(room.x)
        .min_scrolled_height(room.y)
        .show(ui, |ui| {
            ui.horizontal_top(|ui| {
                ui.spacing_mut().item_spacing.x = 28.0;
                for (index, column) in [&groups[..4], &groups[4..6], &groups[6..]].into_iter().enumerate() {
                    Grid::new(index).min_row_height(18.0).spacing([14.0, 3.0]).show(ui, |ui| {
                        for (title, entries) in column {
                            ui.label(widgets::strong(*title).color(theme::accent()));
                            ui.end_row();
                            for (label, keys) in entries {
                                ui.label(*label);
                                ui.label(widgets::figures(keys).color(theme::dim()));
                                ui.end_row();
                            }
                        }
                    });
                }
            })
        });
    ui.horizontal(|ui| {
        if ui.button("Close").clicked() {
            ui.close();
        }
        if let Some(path) = crate::logging::file().map(|path| path.display().to_string()) {
            if ui.button("Copy the log's path").clicked() {
                ui.ctx().copy_text(path.clone());
            }
            ui.add(egui::Label::new(widgets::dim(path)).truncate());
        }
    });
}
