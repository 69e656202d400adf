//! The list of segments, and the fields of the selected one.

use egui::{Align2, Ui, vec2};
use hyperframes_engine::review::{Clip, Decision};
use hyperframes_model::{Delta, Severity, Span, Time};

use super::{findings, menus};
use crate::state::{Action, Dialog, Edit, Purpose, Session, Text};
use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, paint, theme};
use crate::ui::memo::Memo;
use crate::wording;

const ROW_HEIGHT: f32 = 25.0;
/// With room for a finding or two.
pub const EDITOR_HEIGHT: f32 = 160.0;

/// How many lie in a segment, and the worst that is not accepted.
type Faults = (usize, Option<Severity>);

#[derive(Default)]
pub struct Segments {
    revealed: Option<usize>,
    faults: Vec<Memo<(u64, u64), Faults>>,
}

impl Segments {
    pub fn list_ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let reviewing = &session.reviewing;
        if reviewing.clips.is_empty() {
            ui.vertical_centered(|ui| {
                ui.add_space(12.0);
                ui.label(widgets::dim(
                    "Mark In and Out with I and O.\nThen Enter keeps the stretch, and X rejects it.",
                ));
                if ui.button("Keep all clean stretches…").clicked() {
                    actions.push(Action::ShowDialog(Some(Dialog::KeepClean)));
                }
            });
            return;
        }
        self.faults.resize_with(reviewing.clips.len(), Memo::default);
        let is_new = std::mem::replace(&mut self.revealed, reviewing.selected) != reviewing.selected;
        widgets::rows(ui, ROW_HEIGHT, reviewing.clips.len(), reviewing.selected.filter(|_| is_new), |ui, index| {
            let clip = &reviewing.clips[index];
            let faults = self.faults[index].get((session.revision, reviewing.revision), || {
                let inside = session.findings.faults_in(clip.span);
                let open = inside.iter().filter(|each| session.acceptance(each).is_none());
                (inside.len(), open.map(|each| each.finding.kind.severity()).max())
            });
            if row_ui(ui, clip, *faults, reviewing.selected == Some(index)) {
                actions.push(Action::Visit(index));
            }
        });
    }
}

fn row_ui(ui: &mut Ui, clip: &Clip, (faults, worst): Faults, is_selected: bool) -> bool {
    let verdict = if faults == 0 { "clean".to_owned() } else { wording::plural(faults, "finding") };
    let name = format!("{}, {verdict}", wording::segment(clip));
    let response = widgets::row(ui, ROW_HEIGHT, &name, is_selected);
    let (painter, rect, (icon, colour, _)) = (ui.painter(), response.rect, theme::of_decision(clip.decision));
    icon.paint(painter, rect.left_center() + vec2(12.0, 0.0), colour);
    let mut room = rect.with_min_x(rect.left() + 25.0).with_max_x(rect.right() - 8.0);
    room.min.x =
        paint::text(painter, room, Align2::LEFT_CENTER, &clip.span.start.to_string(), fonts::figures(), theme::dim())
            .right();
    paint::text(
        painter,
        room.with_max_x(room.left() + 66.0),
        Align2::RIGHT_CENTER,
        &clip.span.length().to_string(),
        fonts::body(),
        theme::dim(),
    );
    room.min.x += 78.0;
    let colour = worst.map_or(theme::dim(), theme::of_severity);
    room.max.x = paint::text(painter, room, Align2::RIGHT_CENTER, &verdict, fonts::small(), colour).left() - 8.0;
    paint::text(painter, room, Align2::LEFT_CENTER, &clip.label, fonts::body(), theme::text());
    response.on_hover_text(format!("{name}\n{}", clip.note).trim_end()).clicked()
}

pub fn menu_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    ui.menu_button("More", |ui| {
        let mut item = |label, is_enabled, action| menus::item(ui, label, is_enabled, action, actions);
        item("Keep all clean stretches…", true, Action::ShowDialog(Some(Dialog::KeepClean)));
        item("Labels…", true, Action::ShowDialog(Some(Dialog::Labels)));
        item("Read from CSV…", true, Action::AskFor(Purpose::ReadList));
        item("Write as CSV…", !session.reviewing.clips.is_empty(), Action::AskFor(Purpose::WriteList));
    });
}

pub fn editor_ui(ui: &mut Ui, session: &Session, index: usize, clip: &Clip, actions: &mut Vec<Action>) {
    let mut edited = clip.clone();
    ui.spacing_mut().item_spacing = vec2(6.0, 5.0);
    ui.spacing_mut().button_padding.x = 7.0;
    ui.horizontal(|ui| {
        let choices = [(Decision::Keep, "Kept"), (Decision::Reject, "Rejected")];
        edited.decision = widgets::segments(ui, clip.decision, &choices).unwrap_or(clip.decision);
        let width = 0.5 * (ui.available_width() - 6.0);
        let mut edge_ui = |name, time: Time, span: &dyn Fn(Time) -> Span| {
            let parse = |text: &str| {
                let span = span(Time::ZERO + text.parse::<Delta>().map_err(|error| error.to_string())?);
                let is_fit = span.start < span.end && span.overlaps(session.recording().timeline().span());
                if is_fit { Ok(span) } else { Err("it must end after its start, and lie on the recording".to_owned()) }
            };
            Field { name, shown: time.to_string(), width, font: fonts::figures() }.ui(ui, parse)
        };
        let by_start = edge_ui("Start", clip.span.start, &|start| Span::new(start, clip.span.end));
        let by_end = edge_ui("End", clip.span.end, &|end| Span::new(clip.span.start, end));
        edited.span = by_start.or(by_end).unwrap_or(clip.span);
    });
    for (text, value) in [(Text::Label, &mut edited.label), (Text::Note, &mut edited.note)] {
        ui.horizontal(|ui| {
            let name = ui.label(widgets::dim(text.field()));
            ui.add_space(36.0 - name.rect.width());
            if let Some(typed) = Field::text_ui(ui, text.field(), value) {
                *value = typed;
            }
        });
    }
    if edited != *clip {
        actions.push(Edit::Change(index, edited).into());
    }
    let inside = session.findings.faults_in(clip.span);
    if inside.is_empty() {
        ui.label(widgets::dim("No finding lies in it."));
    } else {
        widgets::rows(ui, ROW_HEIGHT, inside.len(), None, |ui, row| {
            findings::row_ui(ui, session, inside[row], actions)
        });
    }
}
