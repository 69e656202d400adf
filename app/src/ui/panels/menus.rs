//! File, Edit, View and Help.

use egui::{Button, Ui};
use hyperframes_engine::review::Decision;

use crate::ui::keys;
use crate::ui::look::widgets;
use crate::ui::state::{Action, Dialog, Edge, Edit, Landmark, Pick, Placing, Purpose, Queueing, Recent, Session, Text};

pub fn item(ui: &mut Ui, label: &str, is_enabled: bool, action: Action, actions: &mut Vec<Action>) {
    if ui.add_enabled(is_enabled, Button::new(label).shortcut_text(keys::hint(ui.ctx(), &action))).clicked() {
        actions.push(action);
    }
}

fn group<const N: usize>(ui: &mut Ui, is_enabled: bool, items: [(&str, Action); N], actions: &mut Vec<Action>) {
    for (label, action) in items {
        item(ui, label, is_enabled, action, actions);
    }
}

fn dialog(dialog: Dialog) -> Action {
    Action::ShowDialog(Some(dialog))
}

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    ui.menu_button("File", |ui| file_ui(ui, session, actions));
    ui.menu_button("Edit", |ui| edit_ui(ui, session, actions));
    ui.menu_button("View", |ui| view_ui(ui, session, actions));
    ui.menu_button("Queue", |ui| queue_ui(ui, session, actions));
    ui.menu_button("Help", |ui| {
        item(ui, "Keys", true, dialog(Dialog::Keys), actions);
        ui.label(widgets::dim(concat!("Hyperframes ", env!("CARGO_PKG_VERSION"))));
    });
}

pub fn recent_ui(ui: &mut Ui, recent: &Recent, is_framed: bool, actions: &mut Vec<Action>) {
    let Some(first) = recent.inputs.first() else { return };
    let more = if recent.inputs.len() > 1 { format!(" and {} more", recent.inputs.len() - 1) } else { String::new() };
    let button = Button::new(format!("{}{more}", first.file_name().unwrap_or_default().display())).frame(is_framed);
    if ui.add(button).on_hover_text(first.display().to_string()).clicked() {
        actions.push(Action::Open(recent.inputs.clone()));
    }
}

fn file_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (is_open, recent) = (!session.is_empty(), &session.preferences.recent);
    let opening = [
        ("Open files or a project…", Action::Pick(Pick::Files)),
        ("Open a folder…", Action::Pick(Pick::Folder)),
        ("Type a path…", dialog(Dialog::TypePath { is_fallback: false })),
        ("Open the sample", Action::OpenSample),
    ];
    group(ui, true, opening, actions);
    ui.add_enabled_ui(!recent.is_empty(), |ui| {
        ui.menu_button("Open recent", |ui| recent.iter().for_each(|each| recent_ui(ui, each, true, actions)));
    });
    ui.separator();
    let adding = [("Add files…", Action::Pick(Pick::MoreFiles)), ("Add a folder…", Action::Pick(Pick::AnotherFolder))];
    group(ui, is_open, adding, actions);
    ui.separator();
    let writing = [
        ("Save the project", Action::Save),
        ("Save the project as…", Action::AskFor(Purpose::SaveProject)),
        ("Export segments or a training set…", dialog(Dialog::Export)),
        ("Publish to Redis…", dialog(Dialog::Publish)),
        ("Save a report…", Action::AskFor(Purpose::Report)),
        ("Save the picture…", Action::AskFor(Purpose::Picture)),
        ("Save a preview clip…", Action::AskFor(Purpose::PreviewClip)),
    ];
    group(ui, is_open, writing, actions);
    ui.separator();
    item(ui, "Close", is_open, Action::Close, actions);
    item(ui, "Quit", true, Action::Quit, actions);
}

fn edit_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (reviewing, is_open) = (&session.reviewing, !session.is_empty());
    for ((verb, action), step) in
        [("Undo", Action::Undo), ("Redo", Action::Redo)].into_iter().zip(reviewing.next_steps())
    {
        item(ui, &step.map_or(verb.to_owned(), |name| format!("{verb}: {name}")), step.is_some(), action, actions);
    }
    ui.separator();
    let making = [
        ("Keep the scene", Edit::Take(Landmark::Scene).into()),
        ("Keep the hyperframe", Edit::Take(Landmark::Hyperframe).into()),
        ("Reject the finding's span", Edit::Take(Landmark::Finding).into()),
        ("Keep all clean stretches…", dialog(Dialog::KeepClean)),
    ];
    group(ui, is_open, making, actions);
    ui.add_enabled_ui(reviewing.selected.or(reviewing.segment_at(session.playhead())).is_some(), |ui| {
        ui.menu_button("Segment", |ui| segment_ui(ui, actions));
    });
    ui.separator();
    let marking = [
        ("Set a marker", Edit::Marker.into()),
        ("Remove the scene's marker or boundary", Edit::RemoveBoundary.into()),
        ("Accept the finding, or take that back", Edit::ToggleAccepted.into()),
    ];
    group(ui, is_open, marking, actions);
    ui.separator();
    item(ui, "Sync all sources", is_open, Placing::Sync(None).into(), actions);
    item(ui, "Labels…", true, dialog(Dialog::Labels), actions);
}

/// For the current segment.
pub fn segment_ui(ui: &mut Ui, actions: &mut Vec<Action>) {
    let items = [
        ("Keep", Edit::Decide(Decision::Keep).into()),
        ("Reject", Edit::Decide(Decision::Reject).into()),
        ("Write its label", Action::Write(Text::Label)),
        ("Write its note", Action::Write(Text::Note)),
        ("Loop", Action::LoopSegment),
        ("Start at the playhead", Edit::MoveEdge(Edge::Start).into()),
        ("End at the playhead", Edit::MoveEdge(Edge::End).into()),
        ("Split at the playhead", Edit::Split.into()),
        ("Join with the next", Edit::Join.into()),
        ("Delete", Edit::Delete.into()),
    ];
    group(ui, true, items, actions);
}

fn queue_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (roster, has_profile) = (session.roster.as_ref(), session.judging.profile.is_some());
    item(ui, "Open queue…", true, Action::AskFor(Purpose::OpenQueue), actions);
    let whole = [
        ("Show or hide its table", Queueing::Toggle.into()),
        ("Save a report of it…", Action::AskFor(Purpose::QueueReport)),
        ("Export kept…", Action::AskFor(Purpose::QueueExport)),
        ("Close the queue", Queueing::Close.into()),
    ];
    group(ui, roster.is_some(), whole, actions);
    ui.separator();
    let rulings = [
        ("Accept the recording", Queueing::rule(true).into()),
        ("Accept with a note…", Queueing::Explain(true).into()),
        ("Reject the recording", Queueing::rule(false).into()),
        ("Reject with a note…", Queueing::Explain(false).into()),
        ("Take that back", Queueing::Rule(None).into()),
    ];
    group(ui, roster.is_some_and(|roster| roster.current().is_some()), rulings, actions);
    ui.separator();
    let label = if has_profile { "Edit the profile…" } else { "Make a profile from this recording…" };
    item(ui, label, has_profile || !session.is_empty(), dialog(Dialog::Profile), actions);
    item(ui, "Use a profile…", true, Action::AskFor(Purpose::UseProfile), actions);
    item(ui, "Use no profile", has_profile, Action::DropProfile, actions);
}

fn view_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (is_open, mut overlays) = (!session.is_empty(), session.preferences.overlays);
    let zoom = |factor| Action::Zoom { factor, around: None };
    group(ui, is_open, [("Zoom in", zoom(2.0)), ("Zoom out", zoom(0.5)), ("Zoom to fit", Action::ZoomToFit)], actions);
    ui.separator();
    group(
        ui,
        is_open,
        [("Tune", Action::ToggleTuning), ("Rules for cutting and closing…", dialog(Dialog::Rules))],
        actions,
    );
    ui.separator();
    ui.checkbox(&mut overlays.windows, "Window boundaries");
    ui.checkbox(&mut overlays.keyframes, "Keyframes");
    ui.checkbox(&mut overlays.scenes, "Scene boundaries");
    ui.checkbox(&mut overlays.scores, "Scene scores and sensitivity");
    actions.extend((overlays != session.preferences.overlays).then_some(Action::SetOverlays(overlays)));
}
