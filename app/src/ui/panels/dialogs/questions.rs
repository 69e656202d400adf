//! Short questions: before work could be lost, and for a layout's name.

use std::path::Path;

use egui::{Button, Ui};
use hyperframes_engine::review::handover::Changes;

use crate::state::{Action, Arrange, Edit, Purpose, Session, Watching, presets};
use crate::ui::look::widgets;
use crate::wording;

/// The first answer has the focus, and is the safe one.
fn ask(ui: &mut Ui, title: &str, text: &str, answers: Vec<(&str, Action)>, actions: &mut Vec<Action>) {
    ui.set_width(460.0);
    ui.heading(title);
    ui.label(text);
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        for (index, (label, action)) in answers.into_iter().enumerate() {
            let button = ui.add(if index == 0 { widgets::primary(label) } else { Button::new(label) });
            if index == 0 && ui.memory(|memory| memory.focused().is_none()) {
                button.request_focus();
            }
            if button.clicked() {
                actions.extend([Action::ShowDialog(None), action]);
            }
        }
    });
}

pub fn unsaved_ui(ui: &mut Ui, session: &Session, next: &Action, actions: &mut Vec<Action>) {
    let stay = Action::ShowDialog(None);
    let abandon = Action::Abandon(Box::new(next.clone()));
    let writing = session.tasks.writing().filter(|_| *next == Action::Quit).map(str::to_lowercase);
    let stopping =
        writing.as_ref().map_or(String::new(), |work| format!("Quitting stops the {work}. What is finished stays."));
    if session.saving.is_unsaved {
        let text = format!("The review of {} has changes that are not saved. {stopping}", session.name());
        let answers =
            vec![("Save", Action::SaveAnd(Box::new(next.clone()))), ("Don't save", abandon), ("Cancel", stay)];
        ask(ui, "Save the review?", &text, answers, actions);
    } else if let Some(work) = writing {
        ask(ui, &format!("Still {work}"), &stopping, vec![("Let it finish", stay), ("Quit", abandon)], actions);
    } else {
        actions.extend([stay, abandon]);
    }
}

pub fn recording_ui(ui: &mut Ui, next: &Action, actions: &mut Vec<Action>) {
    let ending = Action::Watch(Watching::StopAnd(Box::new(next.clone())));
    let answers = vec![("Go on recording", Action::ShowDialog(None)), ("End it", ending)];
    ask(ui, "End the recording?", "What has come so far stays in its folder.", answers, actions);
}

pub fn replace_ui(ui: &mut Ui, purpose: &Purpose, path: &Path, reason: &str, actions: &mut Vec<Action>) {
    let answers = vec![
        ("Choose another name…", Action::AskFor(purpose.clone())),
        ("Replace", Action::Use { purpose: purpose.clone(), path: path.to_owned(), may_replace: true }),
        ("Cancel", Action::ShowDialog(None)),
    ];
    ask(ui, "Replace the file?", &format!("{reason}."), answers, actions);
}

pub fn read_marks_ui(ui: &mut Ui, changes: &Changes, actions: &mut Vec<Action>) {
    let text = format!(
        "New or changed in the file: {}.\nYours that it has changed or lacks: {}.",
        wording::marks(&changes.added),
        wording::marks(&changes.removed)
    );
    let adding = Changes { added: changes.added.clone(), ..Changes::default() };
    let answers = vec![
        ("Add to mine", Edit::Import(Box::new(adding)).into()),
        ("Replace mine", Edit::Import(Box::new(changes.clone())).into()),
        ("Cancel", Action::ShowDialog(None)),
    ];
    ask(ui, "Take the file's marks?", &text, answers, actions);
}

pub fn layout_name_ui(ui: &mut Ui, name: &mut String, actions: &mut Vec<Action>) {
    ui.set_width(360.0);
    ui.heading("Save this layout");
    ui.label(widgets::dim("It is then under View > Layout, for every recording. Give it a name that no preset has."));
    let is_entered = widgets::first_field(ui, "Name of the layout", name, f32::INFINITY);
    let is_fit = !name.trim().is_empty() && !presets::NAMES.contains(&name.trim());
    ui.horizontal(|ui| {
        if ui.add_enabled(is_fit, widgets::primary("Save")).clicked() || is_entered && is_fit {
            actions.push(Arrange::SaveLayout(name.trim().to_owned()).into());
            ui.close();
        }
        super::cancel_ui(ui);
    });
}
