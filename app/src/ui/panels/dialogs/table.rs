//! The choices for one flat table.

use egui::{ComboBox, Grid, Ui};
use hyperframes_engine::analysis::fill::Fill;
use hyperframes_engine::output::table::Options;
use hyperframes_model::{Delta, StreamKind};

use crate::state::{Action, Purpose, Session};
use crate::ui::look::{theme, widgets};
use crate::wording;

#[derive(Default)]
pub struct TableForm {
    /// Among the streams that can give rows.
    at: usize,
    fill: Fill,
    tolerance: String,
    is_parquet: bool,
}

impl TableForm {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.set_width(460.0);
        ui.heading("Write a table");
        let streams: Vec<_> =
            session.recording().streams().filter(|each| each.stream.kind() != StreamKind::Audio).collect();
        if self.at >= streams.len() {
            ui.label("The recording has only sound, whose samples are no rows of a table.");
            return super::cancel_ui(ui);
        }
        Grid::new("table").spacing([14.0, 8.0]).show(ui, |ui| {
            ui.label(widgets::dim("A row for each frame of"));
            let menu = ComboBox::from_id_salt("at").width(220.0).truncate();
            menu.show_index(ui, &mut self.at, streams.len(), |place| streams[place].label).accessible_name("Rows");
            ui.end_row();
            ui.label(widgets::dim("A cell takes the value"));
            ui.horizontal(|ui| widgets::segmented_value(ui, &mut self.fill, &Fill::NAMED));
            ui.end_row();
            ui.label(widgets::dim("Within a tolerance of"));
            widgets::search(ui, "Tolerance", "none, or like 20ms", &mut self.tolerance, f32::INFINITY);
            ui.end_row();
            ui.label(widgets::dim("Format"));
            ui.horizontal(|ui| {
                widgets::segmented_value(ui, &mut self.is_parquet, &[(false, "CSV"), (true, "Parquet")])
            });
            ui.end_row();
        });
        let (at, typed) = (streams[self.at].stream, self.tolerance.trim());
        let tolerance = (!typed.is_empty()).then(|| typed.parse::<Delta>()).transpose();
        ui.add_space(8.0);
        ui.horizontal(|ui| {
            if ui.add_enabled(tolerance.is_ok(), widgets::primary("Write…")).clicked() {
                let options = Options {
                    at: at.id().to_owned(),
                    fill: self.fill,
                    tolerance: tolerance.clone().ok().flatten(),
                    ..Options::default()
                };
                actions.extend([Action::ShowDialog(None), Action::AskFor(Purpose::Table(options, self.is_parquet))]);
            }
            super::cancel_ui(ui);
            let told = tolerance.map_or_else(
                |error| egui::RichText::new(error.to_string()).color(theme::error()),
                |_| widgets::dim(wording::plural(at.timing().len(), "row")),
            );
            ui.add(egui::Label::new(told).truncate());
        });
    }
}
