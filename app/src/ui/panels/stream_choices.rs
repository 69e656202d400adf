//! The choices about one stream: its role, its shift, and the stream that its skew is measured to.

use egui::{Button, ComboBox, Grid, Ui};
use hyperframes_engine::analysis::sync;
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::{Delta, Role, StreamKind};

use crate::state::{Action, Choosing, Session, TaskKind};
use crate::ui::look::fonts;
use crate::ui::look::plots::millis;
use crate::ui::look::widgets::{self, Field};

const FIELD_WIDTH: f32 = 170.0;

fn role_ui(ui: &mut Ui, each: StreamRef<'_>, actions: &mut Vec<Action>) {
    let name = crate::wording::role;
    let shown = each.chosen_role.map_or_else(|| format!("{} (inferred)", name(each.role())), name);
    ui.label(widgets::dim("Role"));
    let menu = ComboBox::from_id_salt("role").width(FIELD_WIDTH).selected_text(shown).show_ui(ui, |ui| {
        for role in [None].into_iter().chain(Role::ALL.map(Some)) {
            if ui.selectable_label(role == each.chosen_role, role.map_or("as inferred".to_owned(), name)).clicked() {
                actions.push(Action::Choose(Choosing::Role(each.stream.id().to_owned(), role)));
            }
        }
    });
    menu.response
        .on_hover_text("What its silence means. Only a periodic stream loses frames by it.")
        .accessible_name("Role");
    ui.end_row();
}

fn skew_ui(ui: &mut Ui, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) {
    let recording = session.recording();
    let current =
        session.panes.skew.as_ref().filter(|[of, _]| *of == each.id()).and_then(|[_, to]| recording.stream_with_id(to));
    ui.label(widgets::dim("Skew to"));
    let shown = current.map_or("none", |to| to.label);
    let menu = ComboBox::from_id_salt("skew").width(FIELD_WIDTH).truncate().selected_text(shown).show_ui(ui, |ui| {
        if ui.selectable_label(current.is_none(), "none").clicked() {
            actions.push(Action::ShowSkew(None));
        }
        for other in
            recording.streams().filter(|other| other.index != each.index && other.stream.kind() != StreamKind::Audio)
        {
            if ui.selectable_label(current.is_some_and(|to| to.index == other.index), other.label).clicked() {
                actions.push(Action::ShowSkew(Some([each.id(), other.id()])));
            }
        }
    });
    menu.response
        .on_hover_text("Show a lane of how far its frames are from the nearest of another stream")
        .accessible_name("Skew to");
    ui.end_row();
}

pub fn ui(ui: &mut Ui, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) {
    let is_sound = each.stream.kind() == StreamKind::Audio;
    Grid::new("choices").spacing([12.0, 3.0]).show(ui, |ui| {
        if !is_sound {
            role_ui(ui, each, actions);
        }
        ui.label(widgets::dim("Later by"));
        let shown = format!("{} ms", millis(each.shift));
        let field = Field { name: "Later by", shown, width: FIELD_WIDTH, font: fonts::figures() };
        if let Some(shift) = field.ui(ui, |text| widgets::parse_signed_length(text, Delta::millis(1))) {
            actions.push(Action::Choose(Choosing::Shift(each.stream.id().to_owned(), shift)));
        }
        ui.end_row();
        if !is_sound && session.recording().streams().len() > 1 {
            skew_ui(ui, session, each, actions);
        }
    });
    if sync::has_streams_to_match(session.recording(), each) {
        let button = Button::new("Sync its file's other streams to it");
        if ui.add_enabled(!session.tasks.is_running(TaskKind::Syncing), button).clicked() {
            actions.push(Action::Choose(Choosing::SyncTo(each.index)));
        }
    }
}
