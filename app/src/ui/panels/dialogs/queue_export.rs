//! The plan of a queue's export: what each recording gives, and why.

use egui::{Align, Label, Layout, RichText, Ui};
use hyperframes_engine::document::Shipment;
use hyperframes_model::Delta;

use crate::state::{Action, Purpose};
use crate::ui::look::{theme, widgets};
use crate::wording;

const LINE_HEIGHT: f32 = 22.0;

fn amount(segments: usize, length: Delta) -> String {
    if segments == 0 { "nothing".to_owned() } else { format!("{}, {length}", wording::plural(segments, "segment")) }
}

fn cell_ui(ui: &mut Ui, width: f32, text: RichText) {
    ui.allocate_ui_with_layout([width, LINE_HEIGHT].into(), Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_width(width);
        ui.add(Label::new(text).truncate());
    });
}

fn row_ui(ui: &mut Ui, shipment: &Shipment) {
    cell_ui(ui, 180.0, widgets::strong(&shipment.recording));
    cell_ui(ui, 160.0, RichText::new(amount(shipment.segments.len(), shipment.length())));
    let reason = [&shipment.reason].into_iter().chain(&shipment.remarks).cloned().collect::<Vec<_>>().join("; ");
    let reason = if shipment.has_failed { RichText::new(reason).color(theme::warning()) } else { widgets::dim(reason) };
    ui.add(Label::new(reason).truncate());
}

pub fn ui(ui: &mut Ui, shipments: &[Shipment], has_clip_time: &mut bool, actions: &mut Vec<Action>) {
    ui.set_width(860.0);
    ui.heading("Export kept");
    let room = ui.content_rect().height() - 280.0;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = LINE_HEIGHT;
        let area = widgets::scroll_area(room);
        area.show_rows(ui, LINE_HEIGHT, shipments.len(), |ui, rows| {
            for shipment in &shipments[rows] {
                ui.horizontal(|ui| row_ui(ui, shipment));
            }
        });
    });
    ui.separator();
    ui.checkbox(has_clip_time, super::export::CLIP_TIME);
    let segments = shipments.iter().map(|each| each.segments.len()).sum();
    let length = shipments.iter().fold(Delta::ZERO, |sum, each| sum + each.length());
    ui.horizontal(|ui| {
        let is_entered = widgets::is_entered(ui) && segments > 0;
        if ui.add_enabled(segments > 0, widgets::primary("Export into…")).clicked() || is_entered {
            actions.extend([
                Action::ShowDialog(None),
                Action::AskFor(Purpose::QueueExport { has_clip_time: *has_clip_time }),
            ]);
        }
        if ui.add_enabled(segments > 0, egui::Button::new("As a LeRobot dataset…")).clicked() {
            actions.extend([Action::ShowDialog(None), Action::AskFor(Purpose::Episodes { of_queue: true })]);
        }
        super::cancel_ui(ui);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(format!("In all: {}", amount(segments, length)))
        });
    });
}
