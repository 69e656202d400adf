//! What must be seen at once: what failed, what was written, work to recover, and files about to be dropped.

use egui::{
    Align, Align2, Area, Color32, Context, Frame, Id, Label, LayerId, Layout, Margin, Order, ScrollArea, Stroke,
    StrokeKind, Ui,
};
use hyperframes_engine::document::Orphan;

use crate::state::{Action, Session};
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{fonts, theme};
use crate::wording;

const CARD_WIDTH: f32 = 520.0;

/// Notices float in a corner, so that the panes stay where they are.
pub fn ui(ctx: &Context, session: &Session, actions: &mut Vec<Action>) {
    let (notices, saving) = (&session.notices, &session.saving);
    let nearby = saving.nearby.as_ref().filter(|_| saving.file.is_none());
    let has_cards =
        !notices.problems.is_empty() || !notices.reports.is_empty() || nearby.is_some() || !saving.orphans.is_empty();
    let cards = ctx.memory(|memory| memory.area_rect(Id::unique("notices"))).filter(|_| has_cards);
    hint_ui(ctx, session, cards.map_or(0.0, |cards| cards.height()));
    if !has_cards {
        return;
    }
    Area::new(Id::unique("notices")).order(Order::Middle).anchor(Align2::RIGHT_BOTTOM, [-14.0, -14.0]).show(
        ctx,
        |ui| {
            lines_ui(ui, &notices.problems, theme::error(), Action::DismissProblems, actions);
            lines_ui(ui, &notices.reports, theme::good(), Action::DismissReports, actions);
            if let Some(project) = nearby {
                let text =
                    format!("This folder has saved work: {}.", project.file_name().unwrap_or_default().display());
                question_ui(
                    ui,
                    &text,
                    [
                        ("Open the project", Action::Open(vec![project.clone()])),
                        ("Go on without", Action::DismissReports),
                    ],
                    actions,
                );
            }
            if let Some(Orphan { path, name, marks }) = saving.orphans.last() {
                let text = format!("A window ended with unsaved work on {name}: {}.", wording::plural(*marks, "mark"));
                question_ui(
                    ui,
                    &text,
                    [("Recover", Action::Open(vec![path.clone()])), ("Discard", Action::DiscardOrphan(path.clone()))],
                    actions,
                );
            }
        },
    );
}

fn card_ui(ui: &mut Ui, colour: Color32, contents: impl FnOnce(&mut Ui)) {
    Frame::popup(ui.style()).stroke(Stroke::new(1.5, colour)).inner_margin(12).show(ui, |ui| {
        ui.set_width(CARD_WIDTH);
        contents(ui);
    });
}

fn question_ui(
    ui: &mut Ui,
    text: &str,
    [(yes, agreeing), (no, declining)]: [(&str, Action); 2],
    actions: &mut Vec<Action>,
) {
    card_ui(ui, theme::accent(), |ui| {
        ui.label(text);
        ui.horizontal(|ui| {
            if ui.add(widgets::primary(yes)).clicked() {
                actions.push(agreeing);
            }
            if ui.button(no).clicked() {
                actions.push(declining);
            }
        });
    });
}

fn lines_ui(ui: &mut Ui, lines: &[String], colour: Color32, dismiss: Action, actions: &mut Vec<Action>) {
    if lines.is_empty() {
        return;
    }
    card_ui(ui, colour, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            if widgets::icon_button(ui, Icon::Close, "Dismiss", Emphasis::Bare).clicked() {
                actions.push(dismiss);
            }
            ui.vertical(|ui| {
                let area = ScrollArea::vertical()
                    .id_salt(colour)
                    .max_height(120.0)
                    .min_scrolled_height(120.0)
                    .stick_to_bottom(true)
                    .auto_shrink([false, true]);
                area.show(ui, |ui| {
                    for line in lines {
                        ui.add(Label::new(line).wrap().selectable(true));
                    }
                });
            });
        });
    });
}

/// It floats above cards of that height.
fn hint_ui(ctx: &Context, session: &Session, cards_height: f32) {
    let Some((text, _)) = &session.notices.hint else { return };
    let id = Id::unique("hint");
    let is_new =
        ctx.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default::<String>(id), text.clone()) != *text);
    let area = Area::new(id)
        .sizing_pass(is_new)
        .order(Order::Tooltip)
        .interactable(false)
        .anchor(Align2::CENTER_BOTTOM, [0.0, -(cards_height + 22.0).max(40.0)]);
    area.show(ctx, |ui| {
        let frame = Frame::popup(ui.style()).fill(theme::control_hovered()).inner_margin(Margin::symmetric(14, 8));
        frame.show(ui, |ui| ui.add(Label::new(text).extend()));
    });
}

pub fn drop_target_ui(ui: &Ui, session: &Session) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let (painter, rect) = (ui.layer_painter(LayerId::new(Order::Foreground, Id::unique("drop"))), ui.content_rect());
    painter.rect(rect, 0, theme::veil(), Stroke::new(3.0, theme::accent()), StrokeKind::Inside);
    let text = if session.is_empty() { "Drop to open" } else { "Drop to add to the recording" };
    painter.text(rect.center(), Align2::CENTER_CENTER, text, fonts::strong(22.0), theme::text());
}
