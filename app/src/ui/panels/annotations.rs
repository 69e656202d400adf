//! The list of annotations with its search, and the fields of the selected one.

use egui::{Align2, ComboBox, Ui, vec2};
use hyperframes_engine::schema::annotation::{Annotation, Tag};
use hyperframes_model::Span;

use super::{menus, segments};
use crate::state::{Action, Annotate, Dialog, Edit, Purpose, Session, Transport};
use crate::ui::keys;
use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, paint, theme};
use crate::ui::memo::{self, Memo};

const ROW_HEIGHT: f32 = 23.0;
const EDITOR_HEIGHT: f32 = 96.0;

#[derive(Default)]
pub struct AnnotationList {
    search: String,
    found: Memo<(String, u64), Vec<usize>>,
    revealed: Option<usize>,
}

/// `Activity: turning, 00:03.000 – 00:08.000`, and its note.
pub fn describe(session: &Session, annotation: &Annotation) -> String {
    let Tag { tier, label, note, stream, .. } = &annotation.tag;
    let end = if annotation.is_point() { String::new() } else { format!(" – {}", session.spell(annotation.end_ns)) };
    let stream = stream.as_ref().map_or(String::new(), |id| format!(" on {id}"));
    format!("{tier}: {label}{stream}, {}{end}\n{note}", session.spell(annotation.start_ns)).trim_end().to_owned()
}

impl AnnotationList {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let reviewing = &session.reviewing;
        if reviewing.annotations.is_empty() {
            ui.vertical_centered(|ui| {
                let key = keys::hint(ui.ctx(), &Action::DraftAnnotation(Tag::default()));
                ui.add_space(12.0);
                ui.label(widgets::dim(format!(
                    "{key} labels the span from In to Out, or else this moment. Shift+drag draws a box on a picture."
                )));
                if ui.button("Tiers, labels and their keys…").clicked() {
                    actions.push(Action::ShowDialog(Some(Dialog::Tiers)));
                }
            });
            return;
        }
        if let Some((index, annotation)) = reviewing.selected_annotation() {
            widgets::editor_panel(ui, EDITOR_HEIGHT, |ui| editor_ui(ui, session, index, annotation, actions));
        }
        widgets::search(ui, "Search the annotations", "Search", &mut self.search, f32::INFINITY);
        let search = self.search.to_lowercase();
        let found = self.found.get((search.clone(), reviewing.revision), || {
            let is_found = |&index: &usize| {
                let text = describe(session, &reviewing.annotations[index]).to_lowercase();
                search.split_whitespace().all(|word| text.contains(word))
            };
            (0..reviewing.annotations.len()).filter(is_found).collect()
        });
        let is_new = memo::update(&mut self.revealed, reviewing.annotation);
        let revealed = reviewing.annotation.filter(|_| is_new).and_then(|index| found.binary_search(&index).ok());
        widgets::rows(ui, ROW_HEIGHT, found.len(), revealed, |ui, row| row_ui(ui, session, found[row], actions));
    }
}

fn row_ui(ui: &mut Ui, session: &Session, index: usize, actions: &mut Vec<Action>) {
    let annotation = &session.reviewing.annotations[index];
    let name = describe(session, annotation);
    let response = widgets::row(ui, ROW_HEIGHT, &name, session.reviewing.annotation == Some(index));
    let (painter, rect) = (ui.painter(), response.rect);
    let mark = egui::Rect::from_center_size(
        rect.left_center() + vec2(11.0, 0.0),
        vec2(if annotation.is_point() { 8.0 } else { 13.0 }, 8.0),
    );
    painter.rect_filled(
        mark,
        if annotation.is_point() { 4 } else { 1 },
        theme::of_colour(session.reviewing.colour_of(&annotation.tag)),
    );
    let mut room = rect.with_min_x(rect.left() + 24.0).with_max_x(rect.right() - 8.0);
    room.min.x = paint::text(
        painter,
        room,
        Align2::LEFT_CENTER,
        &session.spell(annotation.start_ns),
        fonts::figures(),
        theme::dim(),
    )
    .right()
        + 10.0;
    room.min.x = paint::text(painter, room, Align2::LEFT_CENTER, &annotation.tag.label, fonts::body(), theme::text())
        .right()
        + 10.0;
    paint::text(painter, room, Align2::RIGHT_CENTER, &annotation.tag.tier, fonts::small(), theme::dim());
    if response.on_hover_text(name).clicked() {
        actions.extend([Action::SelectAnnotation(index), Transport::GoTo(annotation.start_ns).into()]);
    }
}

fn editor_ui(ui: &mut Ui, session: &Session, index: usize, annotation: &Annotation, actions: &mut Vec<Action>) {
    let (mut span, mut tag) = (annotation.span(), annotation.tag.clone());
    ui.horizontal(|ui| {
        if annotation.is_point() {
            let field = Field { name: "At", shown: session.spell(span.start), width: 130.0, font: fonts::figures() };
            span = field.ui(ui, |text| session.parse_time(text)).map_or(span, |time| Span::new(time, time));
        } else {
            span = segments::span_ui(ui, session, span).unwrap_or(span);
        }
    });
    ui.horizontal(|ui| {
        let menu = ComboBox::from_id_salt("tier").width(110.0).truncate().selected_text(&annotation.tag.tier).show_ui(
            ui,
            |ui| {
                for tier in &session.reviewing.review.tiers {
                    ui.selectable_value(&mut tag.tier, tier.name.clone(), &tier.name);
                }
            },
        );
        menu.response.accessible_name("Tier of the annotation");
        let typed = Field::text_ui(ui, "Label of the annotation", &tag.label).map(|label| label.trim().to_owned());
        tag.label = typed.filter(|label| !label.is_empty()).unwrap_or(tag.label.clone());
    });
    tag.note = Field::text_ui(ui, "Note on the annotation", &tag.note).unwrap_or(tag.note.clone());
    let edited = Annotation::new(span, tag);
    if edited != *annotation {
        actions.push(Annotate::Change(index, edited).into());
    }
}

pub fn menu_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let mut item = |label, is_enabled, action| menus::item(ui, label, is_enabled, action, actions);
    item("Annotate…", true, Action::DraftAnnotation(Tag::default()));
    item("Delete the annotation", session.reviewing.annotation.is_some(), Edit::Delete.into());
    item("Tiers, labels and their keys…", true, Action::ShowDialog(Some(Dialog::Tiers)));
    item(
        "Write the annotations as CSV…",
        !session.reviewing.annotations.is_empty(),
        Action::AskFor(Purpose::WriteAnnotations),
    );
}
