//! The bar with the open recording's verdict, and in a queue with the reviewer's.

use egui::{Align, Button, Frame, Label, Layout, Margin, Panel, Ui};

use super::queue::verdict_colour;
use crate::state::{Action, Judgement, Queueing, Session};
use crate::ui::keys;
use crate::ui::look::{theme, widgets};

const MAX_REASONS: usize = 10;

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let item = session.queue_table.as_ref().and_then(|queue_table| Some((queue_table, queue_table.open?)));
    if item.is_none() && session.judging.judgement.is_none() {
        return;
    }
    let judgement = session.judging.judgement.as_ref().filter(|_| !session.document.is_opening());
    let frame = Frame::new().fill(theme::backdrop()).inner_margin(Margin::symmetric(14, 0));
    Panel::top("verdict").exact_size(34.0).resizable(false).frame(frame).show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let buttons =
                [("Queue", Queueing::Toggle), ("Reject", Queueing::rule(false)), ("Accept", Queueing::rule(true))];
            for (label, action) in
                buttons.map(|(label, queueing)| (label, Action::from(queueing))).into_iter().filter(|_| item.is_some())
            {
                let button = ui.add(Button::new(label).shortcut_text(keys::hint(ui.ctx(), &action)));
                if button.accessible_name(format!("{label} the recording")).clicked() {
                    actions.push(action);
                }
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                if let Some((queue_table, item)) = item {
                    let decided = queue_table.queue.decided();
                    ui.label(widgets::dim(format!("{decided} of {} decided", queue_table.rows.len())));
                    queue_table
                        .queue
                        .ruling(item)
                        .inspect(|ruling| drop(ui.label(widgets::strong(ruling.word())).on_hover_text(&ruling.note)));
                }
                if let Some(judgement) = judgement {
                    judgement_ui(ui, session, judgement);
                }
            });
        });
    });
}

fn judgement_ui(ui: &mut Ui, session: &Session, Judgement { verdict, reasons, scope }: &Judgement) {
    ui.label(widgets::strong(verdict.name()).color(verdict_colour(*verdict)));
    let signals =
        if session.awaits_analysis() && !session.document.is_analysis_stopped() { "; signals follow" } else { "" };
    ui.label(widgets::dim(format!("Checked: {scope}{signals}")));
    let shown = &reasons[..reasons.len().min(MAX_REASONS)];
    ui.add(Label::new(shown.join(" · ")).truncate());
}
