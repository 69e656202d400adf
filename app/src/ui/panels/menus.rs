//! The menu bar, and the menus of a right click.

use egui::{Button, Ui};
use hyperframes_engine::formats::InputFile;
use hyperframes_engine::recording::{StreamRef, TimelineFinding};
use hyperframes_model::StreamKind;

use super::commands::{self, Command, Group};
use crate::state::{Action, Choosing, Edit, Landmark, Placing, Purpose, Selection, Session, TaskKind, Text, Transport};
use crate::ui::keys;

pub fn item(ui: &mut Ui, label: &str, is_enabled: bool, action: Action, actions: &mut Vec<Action>) {
    if ui.add_enabled(is_enabled, Button::new(label).shortcut_text(keys::hint(ui.ctx(), &action))).clicked() {
        actions.push(action);
    }
}

fn commands_ui(ui: &mut Ui, commands: Vec<Command>, actions: &mut Vec<Action>) {
    for Command { label, action, is_enabled, is_on } in commands {
        match is_on {
            Some(mut is_on) => actions.extend(ui.checkbox(&mut is_on, label).clicked().then_some(action)),
            None => item(ui, &label, is_enabled, action, actions),
        }
    }
}

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    for (title, menu) in commands::MENUS {
        ui.menu_button(title, |ui| {
            for (index, Group { title, commands }) in menu(session).into_iter().enumerate() {
                if let Some(title) = title {
                    let is_enabled = commands.iter().any(|command| command.is_enabled);
                    ui.add_enabled_ui(is_enabled, |ui| ui.menu_button(title, |ui| commands_ui(ui, commands, actions)));
                    continue;
                }
                if index > 0 {
                    ui.separator();
                }
                commands_ui(ui, commands, actions);
            }
        });
    }
}

/// For the current segment.
pub fn segment_ui(ui: &mut Ui, actions: &mut Vec<Action>) {
    commands_ui(ui, commands::segment(true).commands, actions);
}

/// For the lead stream.
pub fn stream_ui(ui: &mut Ui, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) {
    let mut item = |label, is_enabled, action| item(ui, label, is_enabled, action, actions);
    item("Details", true, Action::Inspect(Some(Selection::Stream(each.index))));
    if each.stream.kind() == StreamKind::Video {
        let label = if session.playback.enlarged.is_some() { "Show all cameras" } else { "Enlarge" };
        item(
            label,
            true,
            Action::Playback(Transport::Enlarge(session.playback.enlarged.is_none().then_some(each.index))),
        );
        item("Save the picture…", true, Action::AskFor(Purpose::Picture));
    } else if each.stream.kind() == StreamKind::Audio {
        item(
            "Listen to it",
            session.playback.audible != Some(each.index),
            Action::Playback(Transport::Hear(each.index)),
        );
    }
    let has_others = session.recording().streams().len() > 1;
    item("Leave out this stream", has_others, Action::Choose(Choosing::LeaveOut(each.stream.id().to_owned())));
    item("Keep only this stream", has_others, Action::Choose(Choosing::Only(each.stream.id().to_owned())));
    item("Copy its id", true, Action::Copy(each.stream.id().to_owned()));
    source_ui(ui, session, &each.source.file, actions);
}

pub fn source_ui(ui: &mut Ui, session: &Session, file: &InputFile, actions: &mut Vec<Action>) {
    let mut item = |label: &str, is_enabled, action| item(ui, label, is_enabled, action, actions);
    item("Place the source…", true, Action::Inspect(Some(Selection::Source(file.identity.clone()))));
    let can_sync = session.recording().sources().len() > 1 && !session.tasks.is_running(TaskKind::Syncing);
    item("Sync the others to it", can_sync, Placing::Sync(Some(file.identity.clone())).into());
    item(&format!("Leave out {}", crate::wording::source(file)), true, Action::Remove(file.path.clone()));
}

/// For the selected finding, of which `text` tells.
pub fn finding_ui(ui: &mut Ui, each: &TimelineFinding, text: &str, actions: &mut Vec<Action>) {
    let (span, mut item) =
        (each.finding.span, |label, is_enabled, action| item(ui, label, is_enabled, action, actions));
    item("Accept, or take that back", true, Edit::ToggleAccepted.into());
    item("Accept with a note", true, Action::Write(Text::FindingNote));
    item("Reject its span", span.is_some(), Edit::Take(Landmark::Finding).into());
    item("Copy", true, Action::Copy(span.map_or(text.to_owned(), |span| format!("{} {text}", span.start))));
}
