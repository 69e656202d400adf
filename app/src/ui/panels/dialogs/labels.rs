//! The labels that the number keys give to segments.

use egui::Ui;

use crate::state::{Action, Preference};
use crate::ui::look::widgets;

pub fn ui(ui: &mut Ui, labels: &mut Vec<String>, actions: &mut Vec<Action>) {
    labels.resize(9, String::new());
    ui.set_width(380.0);
    ui.heading("Labels of segments");
    ui.label(widgets::dim("A number key gives its label to the marked stretch, or to the current segment."));
    let mut is_entered = false;
    for (index, label) in labels.iter_mut().enumerate() {
        let name = format!("Label {}", index + 1);
        ui.horizontal(|ui| {
            ui.label(widgets::figures((index + 1).to_string()));
            is_entered |= if index == 0 {
                widgets::first_field(ui, &name, label, f32::INFINITY)
            } else {
                widgets::field(ui, &name, label, f32::INFINITY).1
            };
        });
    }
    ui.horizontal(|ui| {
        if ui.add(widgets::primary("Use these")).clicked() || is_entered {
            actions.push(Action::Prefer(Preference::SetLabels(
                labels.iter().map(|label| label.trim().to_owned()).collect(),
            )));
            ui.close();
        }
        super::cancel_ui(ui);
    });
}
