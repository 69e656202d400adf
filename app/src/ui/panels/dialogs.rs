//! The dialogs: the list of keys, a typed path, and the frame around the import panel.

use std::path::PathBuf;

use egui::{Button, Context, Grid, Id, Key, Modal, TextEdit, Ui};

use super::import::ImportPanel;
use crate::ui::keys;
use crate::ui::look::{theme, widgets};
use crate::ui::state::{Action, Dialog, Session};

const POINTER: [(&str, &str); 6] = [
    ("Scrub", "drag"),
    ("Zoom at the pointer", "Ctrl+wheel, or wheel on the ruler"),
    ("Pan", "Shift+wheel, or middle or right drag"),
    ("Resize a lane", "drag the line under its name"),
    ("Enlarge a camera", "double click"),
    ("Step by another stream's frames", "click its name or picture"),
];

#[derive(Default)]
pub struct Dialogs {
    path: String,
    import: Option<ImportPanel>,
}

impl Dialogs {
    pub fn ui(&mut self, ctx: &Context, session: &Session, actions: &mut Vec<Action>) {
        let Some(dialog) = &session.dialog else {
            self.import = None;
            return;
        };
        let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(20).corner_radius(8);
        let modal = Modal::new(Id::unique(std::mem::discriminant(dialog))).frame(frame).show(ctx, |ui| match dialog {
            Dialog::Keys => keys_ui(ui),
            Dialog::Rules => super::rules::dialog_ui(ui, session, actions),
            Dialog::TypePath { is_fallback } => self.path_ui(ui, session, *is_fallback, actions),
            Dialog::Import(file) => {
                self.import.get_or_insert_with(|| ImportPanel::new(session, file)).ui(ui, session, file, actions)
            }
        });
        if modal.should_close() {
            actions.push(Action::ShowDialog(None));
        }
    }

    fn path_ui(&mut self, ui: &mut Ui, session: &Session, is_fallback: bool, actions: &mut Vec<Action>) {
        ui.set_width(560.0);
        ui.heading("Type a path");
        ui.label(widgets::dim(if is_fallback {
            "The system has no file dialog; installing zenity gives it one. Type the path of a file or a folder."
        } else {
            "Of a file or a folder."
        }));
        let field =
            TextEdit::singleline(&mut self.path).desired_width(f32::INFINITY).margin(6).hint_text("~/recordings/today");
        let field = ui.add(field).accessible_name("Path");
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if ui.memory(|memory| memory.focused().is_none()) && !ui.input(|input| input.key_pressed(Key::Escape)) {
            field.request_focus();
        }
        let path = path_from_typed(&self.path);
        ui.horizontal(|ui| {
            let opens = ui.add_enabled(path.is_some(), Button::new("Open")).clicked() || is_entered;
            let adds =
                ui.add_enabled(path.is_some() && !session.is_empty(), Button::new("Add to the recording")).clicked();
            if let Some(path) = path.filter(|_| opens || adds) {
                actions.push(if adds { Action::Add(vec![path]) } else { Action::Open(vec![path]) });
                ui.close();
            }
            if ui.button("Cancel").clicked() {
                ui.close();
            }
        });
    }
}

/// Paths are pasted with quotes around them, and typed with a tilde.
fn path_from_typed(typed: &str) -> Option<PathBuf> {
    let text = typed.trim();
    let text = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text);
    let path = PathBuf::from(text);
    let at_home = path.strip_prefix("~").ok().zip(dirs::home_dir()).map(|(rest, home)| home.join(rest));
    (!text.is_empty()).then(|| at_home.unwrap_or(path))
}

fn keys_ui(ui: &mut Ui) {
    let spell = |bindings: Vec<keys::Binding>| {
        bindings.iter().take(2).map(|binding| keys::spelling(ui.ctx(), binding.shortcut)).collect::<Vec<_>>().join("  ")
    };
    let spelled = |(title, entries): (_, Vec<keys::Entry>)| {
        (title, entries.into_iter().map(|(label, bindings)| (label, spell(bindings))).collect())
    };
    let mut groups: Vec<(&str, Vec<(&str, String)>)> = keys::groups().into_iter().map(spelled).collect();
    groups.push(("Pointer", POINTER.map(|(label, gesture)| (label, gesture.to_owned())).into()));
    ui.heading("Keys");
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 40.0;
        for (index, column) in [&groups[..2], &groups[2..]].into_iter().enumerate() {
            Grid::new(index).min_row_height(18.0).spacing([20.0, 3.0]).show(ui, |ui| {
                for (title, entries) in column {
                    ui.label(widgets::strong(*title).color(theme::ACCENT));
                    ui.end_row();
                    for (label, keys) in entries {
                        ui.label(*label);
                        ui.label(widgets::figures(keys).color(theme::DIM));
                        ui.end_row();
                    }
                }
            });
        }
    });
    if ui.button("Close").clicked() {
        ui.close();
    }
}
