//! The bar over a recording that is judged by a profile, or is one of a queue.

use egui::{Align, Button, Frame, Label, Layout, Margin, Panel, Ui};
use hyperframes_engine::check::Verdict;

use super::queue::verdict_colour;
use crate::ui::keys;
use crate::ui::look::{theme, widgets};
use crate::ui::state::{Action, Queueing, Session};

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let item = session.roster.as_ref().and_then(|roster| Some((roster, roster.open?)));
    let judged = session.judging.broken_rules.as_ref().filter(|_| session.judging.profile.is_some()).map(|rules| {
        let rules: Vec<_> = rules.iter().take(30).map(ToString::to_string).collect();
        (if rules.is_empty() { Verdict::Pass } else { Verdict::Fail }, rules)
    });
    let checked =
        || item.and_then(|(roster, item)| roster.rows[item].as_ref()).map(|row| (row.verdict, vec![row.worst.clone()]));
    let verdict = judged.or_else(checked).filter(|_| !session.document.is_opening());
    let is_pending = session.awaits_analysis() && !session.is_empty();
    if item.is_none() && verdict.is_none() && !is_pending {
        return;
    }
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
                if let Some((roster, item)) = item {
                    let decided = roster.queue.decided();
                    ui.label(widgets::dim(format!("{decided} of {} decided", roster.rows.len())));
                    roster
                        .queue
                        .ruling(item)
                        .inspect(|ruling| drop(ui.label(widgets::strong(ruling.word())).on_hover_text(&ruling.note)));
                }
                if let Some((verdict, reasons)) = verdict {
                    ui.label(widgets::strong(verdict.name()).color(verdict_colour(verdict)));
                    ui.add(Label::new(reasons.join(" · ")).truncate());
                } else if is_pending {
                    ui.label(widgets::dim("The verdict comes when the analysis has finished"));
                }
            });
        });
    });
}
