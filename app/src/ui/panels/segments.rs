//! The list of segments, and the fields of the selected one.

use egui::{Align2, Ui, vec2};
use hyperframes_engine::review::handover::Format;
use hyperframes_engine::review::{Clip, Decision};
use hyperframes_model::{Severity, Span, Time};

use super::{findings, menus};
use crate::state::{Action, Dialog, Edit, Purpose, Session, Text};
use crate::ui::keys;
use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, paint, theme};
use crate::ui::memo::{self, Memo};
use crate::wording;

const ROW_HEIGHT: f32 = 25.0;
/// With room for a finding.
const EDITOR_HEIGHT: f32 = 150.0;

/// How many lie in a segment, and the worst that is not accepted.
type Faults = (usize, Option<Severity>);

#[derive(Default)]
pub struct Segments {
    revealed: Option<usize>,
    faults: Vec<Memo<(u64, u64), Faults>>,
}

impl Segments {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        if let Some((index, clip)) = session.reviewing.selection() {
            widgets::editor_panel(ui, EDITOR_HEIGHT, |ui| editor_ui(ui, session, index, clip, actions));
        }
        self.list_ui(ui, session, actions);
    }

    fn list_ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let reviewing = &session.reviewing;
        if reviewing.clips.is_empty() {
            ui.vertical_centered(|ui| {
                ui.add_space(12.0);
                let [start, end, keep, reject] = keys::marking(ui.ctx());
                ui.label(widgets::dim(format!(
                    "Mark In and Out with {start} and {end}.\nThen {keep} keeps the stretch, and {reject} rejects it."
                )));
                if ui.button("Keep all clean stretches…").clicked() {
                    actions.push(Action::ShowDialog(Some(Dialog::KeepClean)));
                }
            });
            return;
        }
        self.faults.resize_with(reviewing.clips.len(), Memo::default);
        let is_new = memo::update(&mut self.revealed, reviewing.selected);
        widgets::rows(ui, ROW_HEIGHT, reviewing.clips.len(), reviewing.selected.filter(|_| is_new), |ui, index| {
            let clip = &reviewing.clips[index];
            let faults = self.faults[index].get((session.revision, reviewing.revision), || {
                let inside = session.findings.faults_in(clip.span);
                let open = inside.iter().filter(|each| session.acceptance(each).is_none());
                (inside.len(), open.map(|each| each.finding.kind.severity()).max())
            });
            if row_ui(ui, session, clip, *faults, reviewing.selected == Some(index)) {
                actions.push(Action::Visit(index));
            }
        });
    }
}

fn row_ui(ui: &mut Ui, session: &Session, clip: &Clip, (faults, worst): Faults, is_selected: bool) -> bool {
    let verdict = if faults == 0 { "clean".to_owned() } else { wording::plural(faults, "finding") };
    let name = format!("{}, {verdict}", wording::segment(clip));
    let response = widgets::row(ui, ROW_HEIGHT, &name, is_selected);
    let (painter, rect, (icon, colour, _)) = (ui.painter(), response.rect, theme::of_decision(clip.decision));
    icon.paint(painter, rect.left_center() + vec2(12.0, 0.0), colour);
    let mut room = rect.with_min_x(rect.left() + 25.0).with_max_x(rect.right() - 8.0);
    room.min.x = paint::text(
        painter,
        room,
        Align2::LEFT_CENTER,
        &session.spell(clip.span.start),
        fonts::figures(),
        theme::dim(),
    )
    .right();
    paint::text(
        painter,
        room.with_max_x(room.left() + 58.0),
        Align2::RIGHT_CENTER,
        &clip.span.length().to_string(),
        fonts::body(),
        theme::dim(),
    );
    room.min.x += 66.0;
    let colour = worst.map_or(theme::dim(), theme::of_severity);
    room.max.x = paint::text(painter, room, Align2::RIGHT_CENTER, &verdict, fonts::small(), colour).left() - 8.0;
    paint::text(painter, room, Align2::LEFT_CENTER, &clip.label, fonts::body(), theme::text());
    response.on_hover_text(format!("{name}\n{}", clip.note).trim_end()).clicked()
}

pub fn menu_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let mut item = |label, is_enabled, action| menus::item(ui, label, is_enabled, action, actions);
    item("Keep all clean stretches…", true, Action::ShowDialog(Some(Dialog::KeepClean)));
    item("Labels…", true, Action::ShowDialog(Some(Dialog::Labels)));
    item("Read from CSV, OpenTimelineIO or ELAN…", true, Action::AskFor(Purpose::ReadList));
    item("Write as CSV…", !session.reviewing.clips.is_empty(), Action::AskFor(Purpose::WriteList(Format::Csv)));
}

/// The fields of a mark's start and end. Gives the span that was typed.
pub fn span_ui(ui: &mut Ui, session: &Session, old: Span) -> Option<Span> {
    let width = 0.5 * (ui.available_width() - ui.spacing().item_spacing.x);
    let mut edge_ui = |name, time: Time, span: &dyn Fn(Time) -> Span| {
        let parse = |text: &str| {
            let span = span(session.parse_time(text)?);
            let is_fit = span.start < span.end && span.overlaps(session.recording().timeline().span());
            if is_fit { Ok(span) } else { Err("it must end after its start, and lie on the recording".to_owned()) }
        };
        Field { name, shown: session.spell(time), width, font: fonts::figures() }.ui(ui, parse)
    };
    let by_start = edge_ui("Start", old.start, &|start| Span::new(start, old.end));
    by_start.or(edge_ui("End", old.end, &|end| Span::new(old.start, end)))
}

fn editor_ui(ui: &mut Ui, session: &Session, index: usize, clip: &Clip, actions: &mut Vec<Action>) {
    let mut edited = clip.clone();
    ui.horizontal(|ui| edited.span = span_ui(ui, session, clip.span).unwrap_or(clip.span));
    ui.horizontal(|ui| {
        let choices = [(Decision::Keep, "Kept"), (Decision::Reject, "Rejected")];
        widgets::segmented_value(ui, &mut edited.decision, &choices);
        edited.label = Field::text_ui(ui, Text::Label.field(), &clip.label).unwrap_or(clip.label.clone());
    });
    edited.note = Field::text_ui(ui, Text::Note.field(), &clip.note).unwrap_or(clip.note.clone());
    if edited != *clip {
        actions.push(Edit::Change(index, edited).into());
    }
    let inside = session.findings.faults_in(clip.span);
    if inside.is_empty() {
        ui.label(widgets::dim("No finding lies in it."));
    } else {
        widgets::rows(ui, findings::ROW_HEIGHT, inside.len(), None, |ui, row| {
            findings::row_ui(ui, session, inside[row], 0.0, actions)
        });
    }
}
