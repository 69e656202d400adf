//! Paths that are typed, where the system has no file dialog or the user prefers the keyboard.

use std::path::PathBuf;

use egui::{Button, Ui};

use crate::state::{Action, Purpose, Session};
use crate::ui::look::widgets;

const NO_DIALOG: &str = "The system has no file dialog; installing zenity gives it one.";

/// Paths are pasted with quotes around them, and typed with a tilde.
pub fn path_from_typed(typed: &str) -> Option<PathBuf> {
    let text = typed.trim();
    let text = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text);
    let path = PathBuf::from(text);
    let at_home = path.strip_prefix("~").ok().zip(dirs::home_dir()).map(|(rest, home)| home.join(rest));
    (!text.is_empty()).then(|| at_home.unwrap_or(path))
}

pub fn input_ui(ui: &mut Ui, session: &Session, text: &mut String, is_fallback: bool, actions: &mut Vec<Action>) {
    ui.set_width(560.0);
    ui.heading("Type a path");
    ui.label(widgets::dim(format!("Of a file, a folder or a project. {}", if is_fallback { NO_DIALOG } else { "" })));
    let is_entered = widgets::first_field(ui, "Path", text, f32::INFINITY);
    let path = path_from_typed(text);
    ui.horizontal(|ui| {
        let opens = ui.add_enabled(path.is_some(), widgets::primary("Open")).clicked() || is_entered;
        let adds = ui.add_enabled(path.is_some() && !session.is_empty(), Button::new("Add to the recording")).clicked();
        if let Some(path) = path.filter(|_| opens || adds) {
            actions.extend([
                Action::ShowDialog(None),
                if adds { Action::Add(vec![path]) } else { Action::Open(vec![path]) },
            ]);
        }
        super::cancel_ui(ui);
    });
}

pub fn target_ui(ui: &mut Ui, purpose: &Purpose, text: &mut String, actions: &mut Vec<Action>) {
    ui.set_width(560.0);
    ui.heading(purpose.title());
    ui.label(widgets::dim(format!("Type the path. {NO_DIALOG}")));
    let is_entered = widgets::first_field(ui, "Path", text, f32::INFINITY);
    let path = path_from_typed(text);
    ui.horizontal(|ui| {
        let verb = if purpose.extension().is_some() { "Save" } else { "Use" };
        let is_chosen = ui.add_enabled(path.is_some(), widgets::primary(verb)).clicked() || is_entered;
        if let Some(path) = path.filter(|_| is_chosen) {
            actions
                .extend([Action::ShowDialog(None), Action::Use { purpose: purpose.clone(), path, may_replace: false }]);
        }
        super::cancel_ui(ui);
    });
}
