//! The note that goes with accepting or rejecting a recording of the queue.

use egui::{Label, RichText, Ui};
use hyperframes_engine::schema::queue::Ruling;

use crate::state::{Action, Queueing, Session};
use crate::ui::look::widgets;

pub fn ui(ui: &mut Ui, session: &Session, accepted: bool, note: &mut Option<String>, actions: &mut Vec<Action>) {
    let Some((queue, item)) =
        session.queue_table.as_ref().and_then(|queue_table| Some((&queue_table.queue, queue_table.current()?)))
    else {
        return ui.close();
    };
    let verb = if accepted { "Accept" } else { "Reject" };
    let note = note.get_or_insert_with(|| queue.note_for(item, accepted).to_owned());
    ui.set_width(460.0);
    ui.add(Label::new(RichText::new(format!("{verb} {}", queue.items[item].name)).heading()).truncate());
    ui.label(widgets::dim("With this note:"));
    let is_entered = widgets::first_field(ui, "Note on the recording", note, f32::INFINITY);
    ui.horizontal(|ui| {
        if ui.add(widgets::primary(verb)).clicked() || is_entered {
            actions.extend([
                Action::ShowDialog(None),
                Queueing::Rule(Ruling { accepted, note: note.trim().to_owned(), ..Ruling::default() }).into(),
            ]);
        }
        super::cancel_ui(ui);
    });
}
