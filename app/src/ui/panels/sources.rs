//! The files of the recording: how each was placed, or why it gave nothing.

use std::path::Path;
use std::sync::Arc;

use egui::{Align, Color32, Label, Layout, RichText, ScrollArea, Ui, UiBuilder, vec2};
use hyperframes_model::place::Basis;

use crate::ui::look::icons::Icon;
use crate::ui::look::theme;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::state::{Action, Dialog, Purpose, Session};

const ROW_HEIGHT: f32 = 40.0;

struct Entry<'a> {
    path: &'a Arc<Path>,
    note: String,
    colour: Color32,
    is_table: bool,
    can_be_relinked: bool,
}

fn entry(session: &Session, row: usize) -> Entry<'_> {
    let recording = session.recording();
    let Some((source, placement)) = recording.sources().get(row).map(|source| (source, recording.place_of(source)))
    else {
        let refusal = &recording.refusals()[row - recording.sources().len()];
        let colour = if refusal.is_error() { theme::ERROR } else { theme::DIM };
        return Entry {
            path: &refusal.file.path,
            note: refusal.finding.message.clone(),
            colour,
            is_table: refusal.preview.is_some(),
            can_be_relinked: recording.lists(&refusal.file.identity),
        };
    };
    let basis = if placement.basis == Basis::Assumed { "assumed" } else { "by a shared clock" };
    let note = format!("{} long · starts at {}, {basis}", source.span().length(), placement.start);
    Entry {
        path: &source.file.path,
        note,
        colour: theme::DIM,
        is_table: source.table().is_some(),
        can_be_relinked: false,
    }
}

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let rows = session.recording().sources().len() + session.recording().refusals().len();
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show_rows(ui, ROW_HEIGHT, rows, |ui, rows| {
        for row in rows {
            let Entry { path, note, colour, is_table, can_be_relinked } = entry(session, row);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
            let place = UiBuilder::new().id_salt(row).max_rect(rect.shrink2(vec2(8.0, 3.0)));
            let mut ui = ui.new_child(place.layout(Layout::right_to_left(Align::Center)));
            if widgets::icon_button(&mut ui, Icon::Close, &format!("Leave out {name}"), Emphasis::Bare).clicked() {
                actions.push(Action::Remove(Arc::clone(path)));
            }
            if is_table && ui.button("Import…").accessible_name(format!("Import {name}")).clicked() {
                actions.push(Action::ShowDialog(Some(Dialog::Import(Arc::clone(path)))));
            }
            if can_be_relinked && ui.button("Relink…").accessible_name(format!("Relink {name}")).clicked() {
                actions.push(Action::AskFor(Purpose::Relink(Arc::clone(path))));
            }
            ui.vertical(|ui| {
                ui.add(Label::new(widgets::strong(name)).truncate()).on_hover_text(path.display().to_string());
                ui.add(Label::new(RichText::new(note).color(colour).small()).truncate());
            });
        }
    });
}
