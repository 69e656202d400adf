//! The files of the recording: how each was placed or would be by a sync, or why it gave nothing.

use std::sync::Arc;

use egui::{Align, Align2, Button, Color32, Layout, Ui, UiBuilder, vec2};
use hyperframes_engine::formats::InputFile;

use super::matches;
use crate::state::{Action, Dialog, Placing, Purpose, Selection, Session, TaskKind};
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{fonts, paint, theme};
use crate::wording;

const ROW_HEIGHT: f32 = 40.0;

struct Entry<'a> {
    file: &'a InputFile,
    note: (String, Color32),
    is_table: bool,
    is_source: bool,
}

fn entry(session: &Session, row: usize) -> Entry<'_> {
    let recording = session.recording();
    let Some(source) = recording.sources().get(row) else {
        let refusal = &recording.skipped_files()[row - recording.sources().len()];
        let note = (
            refusal.finding.message.clone(),
            if refusal.is_error() {
                theme::error()
            } else if refusal.is_fault() {
                theme::warning()
            } else {
                theme::dim()
            },
        );
        return Entry { file: &refusal.file, note, is_table: refusal.preview.is_some(), is_source: false };
    };
    let place = recording.place_of(source);
    let drift = if place.drift_ppb == 0 {
        String::new()
    } else {
        format!(", {}", wording::drift(Some(place.drift_ppm() / 1e6)))
    };
    let note = match &session.syncing.proposal {
        Some(proposal) => matches::summary(proposal, &proposal.sources[row]),
        None => (format!("starts at {}{drift}, {}", place.start, wording::basis(place.basis)), theme::dim()),
    };
    Entry { file: &source.file, note, is_table: source.table().is_some(), is_source: true }
}

pub fn sync_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let hint = "Find each source's offset and drift from what it recorded.\nNothing moves until you apply it.";
    let hint = crate::ui::keys::tip(ui.ctx(), hint, &Placing::Sync(None).into());
    if ui
        .add_enabled(!session.tasks.is_running(TaskKind::Syncing), Button::new("Sync all"))
        .on_hover_text(hint)
        .clicked()
    {
        actions.push(Placing::Sync(None).into());
    }
    if session.judging.judgement.as_ref().is_some_and(|own| own.has_unused_timecodes)
        && ui.button("Place by timecode").clicked()
    {
        actions.push(Placing::ByTimecode.into());
    }
}

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let rows = session.recording().sources().len() + session.recording().skipped_files().len();
    widgets::rows(ui, ROW_HEIGHT, rows, None, |ui, row| {
        let entry = entry(session, row);
        let (file, (note, colour)) = (entry.file, &entry.note);
        let name = wording::source(file);
        let response = widgets::row(
            ui,
            ROW_HEIGHT,
            &format!("{name}: {note}"),
            session.panes.inspected_source() == Some(&file.identity),
        );
        let place = UiBuilder::new()
            .id_salt(row)
            .max_rect(response.rect.shrink2(vec2(8.0, 2.0)).with_max_y(response.rect.top() + 22.0));
        let mut ui = ui.new_child(place.layout(Layout::right_to_left(Align::Center)));
        ui.spacing_mut().button_padding = vec2(6.0, 1.0);
        ui.spacing_mut().interact_size.y = 18.0;
        if session.syncing.proposal.is_none() {
            buttons_ui(&mut ui, session, &entry, &name, actions);
        }
        let room = ui.available_rect_before_wrap();
        paint::text(ui.painter(), room, Align2::LEFT_CENTER, &name, fonts::strong(13.0), theme::text());
        paint::text(
            ui.painter(),
            response.rect.shrink2(vec2(8.0, 3.0)),
            Align2::LEFT_BOTTOM,
            note,
            fonts::small(),
            *colour,
        );
        if let Some(source) = session.recording().sources().get(row) {
            egui::Popup::context_menu(&response).show(|ui| {
                super::placement::joining_ui(ui, session, source, actions);
                super::menus::source_ui(ui, session, file, actions);
            });
        }
        if response.on_hover_text(format!("{}\n{note}", file.path.display())).clicked() && entry.is_source {
            actions.push(Action::Inspect(Some(Selection::Source(Arc::clone(&file.identity)))));
        }
    });
}

fn buttons_ui(ui: &mut Ui, session: &Session, entry: &Entry<'_>, name: &str, actions: &mut Vec<Action>) {
    let path = || Arc::clone(&entry.file.path);
    if widgets::icon_button(ui, Icon::Close, &format!("Leave out {name}"), Emphasis::Bare).clicked() {
        actions.push(Action::Remove(path()));
    }
    if entry.is_table && ui.button("Import…").accessible_name(format!("Import {name}")).clicked() {
        actions.push(Action::ShowDialog(Some(Dialog::Import(path()))));
    }
    let can_be_relinked = !entry.is_source && session.recording().lists(&entry.file.identity);
    if can_be_relinked && ui.button("Relink…").accessible_name(format!("Relink {name}")).clicked() {
        actions.push(Action::AskFor(Purpose::Relink(path())));
    }
}
