//! What must be seen at once: files that did not open, and files about to be dropped.

use egui::{
    Align, Align2, Frame, Id, Label, LayerId, Layout, Margin, Order, Panel, ScrollArea, Stroke, StrokeKind, Ui,
};

use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{fonts, theme};
use crate::ui::state::{Action, Session};

pub fn problems_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    if session.problems.is_empty() {
        return;
    }
    let frame = Frame::new().fill(theme::ERROR_FILL).inner_margin(Margin::symmetric(14, 8));
    Panel::top("problems").resizable(false).frame(frame).show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            if widgets::icon_button(ui, Icon::Close, "Dismiss", Emphasis::Bare).clicked() {
                actions.push(Action::DismissProblems);
            }
            ui.vertical(|ui| {
                ScrollArea::vertical().max_height(90.0).auto_shrink([false, true]).show(ui, |ui| {
                    for problem in &session.problems {
                        ui.add(Label::new(problem).wrap().selectable(true));
                    }
                });
            });
        });
    });
}

pub fn drop_target_ui(ui: &Ui, session: &Session) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let (painter, rect) = (ui.layer_painter(LayerId::new(Order::Foreground, Id::unique("drop"))), ui.content_rect());
    painter.rect(rect, 0, theme::VEIL, Stroke::new(3.0, theme::ACCENT), StrokeKind::Inside);
    let text = if session.is_empty() { "Drop to open" } else { "Drop to add to the recording" };
    painter.text(rect.center(), Align2::CENTER_CENTER, text, fonts::strong(22.0), theme::TEXT);
}
