//! The menu bar, and the menus of a right click.

use egui::{Button, Ui};
use hyperframes_engine::formats::InputFile;
use hyperframes_engine::recording::{StreamRef, TimelineFinding};
use hyperframes_engine::schema::annotation::Tag;
use hyperframes_engine::schema::workspace::{Lane, Pane};
use hyperframes_model::StreamKind;

use super::commands::{self, Command, Group};
use crate::state::{
    Action, Arrange, Choosing, Edit, Landmark, Look, Placing, Purpose, Selection, Session, Solo, TaskKind, Text,
    Transport,
};
use crate::ui::keys;

pub fn item(ui: &mut Ui, label: &str, is_enabled: bool, action: Action, actions: &mut Vec<Action>) {
    if ui.add_enabled(is_enabled, Button::new(label).shortcut_text(keys::hint(ui.ctx(), &action))).clicked() {
        actions.push(action);
    }
}

fn commands_ui(ui: &mut Ui, commands: Vec<Command>, actions: &mut Vec<Action>) {
    for Command { label, action, is_enabled, is_on } in commands {
        match is_on {
            Some(mut is_on) => {
                if ui.checkbox(&mut is_on, label).clicked() {
                    actions.push(action);
                }
            }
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

pub fn lanes_ui(ui: &mut Ui, actions: &mut Vec<Action>) {
    commands_ui(ui, commands::lanes(true).commands, actions);
}

pub fn camera_ui(ui: &mut Ui, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) {
    let is_magnified = session.looking.magnified.contains_key(&each.index);
    let mut chosen = Vec::new();
    item(
        ui,
        if is_magnified { "Fit the picture" } else { "Show it at 1:1" },
        true,
        Look::ToggleActualSize.into(),
        &mut chosen,
    );
    item(ui, "Full screen", true, Arrange::ToggleFullScreen.into(), &mut chosen);
    item(ui, "Save the picture…", true, Action::AskFor(Purpose::Picture), &mut chosen);
    let others = session
        .recording()
        .streams()
        .filter(|other| other.stream.kind() == StreamKind::Video && other.index != each.index);
    if session.looking.wipe.is_some_and(|[under, _]| under == each.index) {
        item(ui, "End the wipe", true, Look::Wipe(None).into(), &mut chosen);
    } else if others.clone().next().is_some() {
        ui.menu_button("Wipe with", |ui| {
            others.for_each(|other| {
                item(ui, other.label, true, Look::Wipe(Some([each.index, other.index])).into(), &mut chosen)
            })
        });
    }
    // These commands go by the lead camera, as their keys do.
    for action in chosen {
        actions.push(Transport::Lead(each.index).into());
        if action == Arrange::ToggleFullScreen.into() {
            actions.push(Arrange::Maximise(Some(Pane::Camera(each.stream.id().to_owned()))).into());
        }
        actions.push(action);
    }
}

pub fn stream_ui(ui: &mut Ui, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) {
    if each.stream.kind() == StreamKind::Video {
        camera_ui(ui, session, each, actions);
        ui.separator();
    }
    let mut item = |label, is_enabled, action| item(ui, label, is_enabled, action, actions);
    item("Details", true, Action::Inspect(Some(Selection::Stream(each.index))));
    if each.stream.kind() == StreamKind::Audio {
        let solo = Solo { stream: each.index, channel: None };
        item(
            if session.playback.solo == Some(solo) { "End its solo" } else { "Hear it alone" },
            true,
            Transport::ToggleSolo(solo).into(),
        );
        let label = if session.playback.audible.contains(&each.index) {
            "Take it out of the mix"
        } else {
            "Hear it with the others"
        };
        item(label, true, Transport::ToggleHeard(each.index).into());
    }
    let lane = session.lane(each);
    item(
        if lane.pinned { "Unpin its lane" } else { "Pin its lane" },
        true,
        Look::Lane(each.index, Lane { pinned: !lane.pinned, ..lane.clone() }).into(),
    );
    item(
        if lane.hidden { "Show it" } else { "Hide it" },
        true,
        Look::Lane(each.index, Lane { hidden: !lane.hidden, ..lane.clone() }).into(),
    );
    item(
        "Annotate this stream…",
        true,
        Action::DraftAnnotation(Tag { stream: Some(each.stream.id().to_owned()), ..Tag::default() }),
    );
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
    let span = each.finding.span;
    let mut item = |label, is_enabled, action| item(ui, label, is_enabled, action, actions);
    item("Accept, or take that back", true, Edit::ToggleAccepted.into());
    item("Accept with a note", true, Action::Write(Text::FindingNote));
    item("Reject its span", span.is_some(), Edit::Take(Landmark::Finding).into());
    item("Copy", true, Action::Copy(span.map_or(text.to_owned(), |span| format!("{} {text}", span.start))));
}
