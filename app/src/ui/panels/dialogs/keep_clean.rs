//! Asks for the least length of the clean stretches that are to be kept.

use egui::{RichText, Ui};
use hyperframes_model::{Delta, Span};

use crate::state::{Action, Edit, Session};
use crate::ui::look::{theme, widgets};
use crate::ui::memo::Memo;
use crate::wording;

/// The clean stretches, or why they are not yet known.
type Stretches = Result<Vec<Span>, &'static str>;

pub struct KeepClean {
    text: String,
    stretches: Memo<(Delta, u64, u64, bool), Stretches>,
}

impl KeepClean {
    pub fn new(session: &Session) -> Self {
        Self {
            text: widgets::spell_length(Delta::nanos(session.preferences.shortest_clean_ns)),
            stretches: Memo::default(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let (cutting, whole) = (&session.cutting, session.recording().timeline().span());
        ui.set_width(420.0);
        ui.heading("Keep all clean stretches");
        ui.label(widgets::dim("Every run of ok hyperframes without a fault or a rejection becomes a kept segment."));
        let field_ui = |ui: &mut Ui| {
            ui.label("At least");
            widgets::first_field(ui, "Shortest stretch", &mut self.text, 90.0)
        };
        let is_entered = ui.horizontal(field_ui).inner;
        let shortest = widgets::parse_length(&self.text, Delta::SECOND);
        let mut is_ready = false;
        match &shortest {
            Ok(shortest) => {
                let key = (*shortest, cutting.revision, session.revision, session.document.is_analysed());
                match self.stretches.get(key, || session.clean_stretches(*shortest)) {
                    Ok(spans) => {
                        is_ready = true;
                        let total = spans.iter().fold(Delta::ZERO, |sum, span| sum + span.length());
                        ui.label(format!("{}: {total} of {}", wording::plural(spans.len(), "segment"), whole.length()))
                    }
                    Err(reason) => ui.label(widgets::dim(*reason)),
                }
            }
            Err(error) => ui.label(RichText::new(error.to_string()).color(theme::error())),
        };
        ui.horizontal(|ui| {
            let is_chosen = ui.add_enabled(is_ready, widgets::primary("Keep them")).clicked() || is_entered && is_ready;
            if let Some(shortest) = shortest.ok().filter(|_| is_chosen) {
                actions.push(Edit::KeepClean(shortest).into());
                ui.close();
            }
            super::cancel_ui(ui);
        });
    }
}
