//! The labels of the number keys, and the length of a clean stretch.

use egui::{Grid, Key, RichText, TextEdit, Ui};
use hyperframes_engine::review;
use hyperframes_model::{Delta, Span};

use crate::ui::look::{theme, widgets};
use crate::ui::memo::Memo;
use crate::ui::state::{Action, Edit, Session};
use crate::wording;

pub fn labels_ui(ui: &mut Ui, labels: &mut Vec<String>, actions: &mut Vec<Action>) {
    labels.resize(9, String::new());
    ui.set_width(320.0);
    ui.heading("Labels");
    ui.label(widgets::dim("A number key gives its label to the marked stretch, or to the current segment."));
    let mut is_entered = false;
    Grid::new("labels").min_col_width(12.0).show(ui, |ui| {
        for (index, label) in labels.iter_mut().enumerate() {
            let name = format!("Label {}", index + 1);
            ui.label(widgets::figures((index + 1).to_string()));
            is_entered |= if index == 0 {
                widgets::first_field(ui, &name, label, 290.0)
            } else {
                let field = ui.add(TextEdit::singleline(label).desired_width(290.0).margin(6)).accessible_name(&name);
                field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
            };
            ui.end_row();
        }
    });
    ui.horizontal(|ui| {
        if ui.add(widgets::primary("Use these")).clicked() || is_entered {
            actions.push(Action::SetLabels(labels.iter().map(|label| label.trim().to_owned()).collect()));
            ui.close();
        }
        super::cancel_ui(ui);
    });
}

pub struct KeepClean {
    text: String,
    stretches: Memo<(Delta, u64), Vec<Span>>,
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
        ui.label(widgets::dim("Every run of ok hyperframes becomes a kept segment."));
        let field_ui = |ui: &mut Ui| {
            ui.label("At least");
            widgets::first_field(ui, "Shortest stretch", &mut self.text, 90.0)
        };
        let is_entered = ui.horizontal(field_ui).inner;
        let shortest = widgets::parse_length(&self.text, Delta::SECOND);
        match &shortest {
            Ok(shortest) => {
                let spans = self
                    .stretches
                    .get((*shortest, cutting.revision), || review::clean_stretches(&cutting.trial, whole, *shortest));
                let total = spans.iter().fold(Delta::ZERO, |sum, span| sum + span.length());
                ui.label(format!("{}: {total} of {}", wording::plural(spans.len(), "segment"), whole.length()))
            }
            Err(error) => ui.label(RichText::new(error.to_string()).color(theme::error())),
        };
        ui.horizontal(|ui| {
            let is_chosen = ui.add_enabled(shortest.is_ok(), widgets::primary("Keep them")).clicked() || is_entered;
            if let Some(shortest) = shortest.ok().filter(|_| is_chosen) {
                actions.push(Edit::KeepClean(shortest).into());
                ui.close();
            }
            super::cancel_ui(ui);
        });
    }
}
