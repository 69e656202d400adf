//! A table's first rows, how they were read, and the choices that overrule that.

use std::path::Path;
use std::sync::Arc;

use egui::{ComboBox, Frame, Grid, Label, RichText, ScrollArea, TextEdit, Ui};
use hyperframes_engine::formats::table::Preview;
use hyperframes_engine::formats::{DateOrder, ImportOptions, Rate, TimeUnit};
use hyperframes_engine::recording::Recording;

use crate::state::{Action, Session};
use crate::ui::look::{theme, widgets};

const MAX_COLUMNS_SHOWN: usize = 60;
const MAX_CELL_LETTERS: usize = 32;

pub fn preview_of<'a>(recording: &'a Recording, file: &Path) -> Option<&'a Preview> {
    let read = recording.sources().iter().find(|source| *source.file.path == *file).and_then(|source| source.table());
    let refused = || recording.skipped_files().iter().find(|refusal| *refusal.file.path == *file)?.preview.as_deref();
    read.map(|table| &table.preview).or_else(refused)
}

pub struct ImportPanel {
    options: ImportOptions,
    zone: String,
    rate: String,
}

impl ImportPanel {
    pub fn new(session: &Session, file: &Path) -> Self {
        let own = session.recording().files().find(|each| *each.path == *file);
        let options = own.map(|file| session.recording().choices().for_file(file, false)).unwrap_or_default();
        let (zone, rate) = (options.time_zone.clone(), options.rate.map(|rate| rate.hz().to_string()));
        Self { options, zone: zone.unwrap_or_default(), rate: rate.unwrap_or_default() }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, file: &Arc<Path>, actions: &mut Vec<Action>) {
        let recording = session.recording();
        ui.set_width(800.0);
        ui.add(
            Label::new(RichText::new(format!("Import {}", file.file_name().unwrap_or_default().display())).heading())
                .truncate(),
        );
        let fallback = Preview::default();
        let preview = preview_of(recording, file).unwrap_or(&fallback);
        ui.label(widgets::dim(&preview.format));
        if !preview.names.is_empty() {
            rows_ui(ui, preview);
        }
        let rate = Some(self.rate.trim()).filter(|text| !text.is_empty()).map(str::parse::<Rate>).transpose();
        ui.columns_const(|[left, right]| {
            self.choices_ui(left, preview);
            outcome_ui(right, session, file);
        });
        ui.horizontal(|ui| {
            let apply = widgets::primary("Read again");
            if ui.add_enabled(rate.is_ok(), apply).clicked() {
                self.options.rate = rate.clone().unwrap_or_default();
                self.options.time_zone = Some(self.zone.trim().to_owned()).filter(|zone| !zone.is_empty());
                actions.push(Action::Import(Arc::clone(file), self.options.clone()));
            }
            if ui.button("Close").clicked() {
                ui.close();
            }
            if let Err(error) = rate {
                ui.colored_label(theme::error(), error);
            }
        });
    }

    fn choices_ui(&mut self, ui: &mut Ui, preview: &Preview) {
        // A name is what the flags take too, but only a number tells nameless or repeated columns apart.
        let column = |index: usize| {
            let is_unique = preview.names.iter().filter(|name| **name == preview.names[index]).count() == 1;
            let value = if is_unique && !preview.names[index].is_empty() {
                preview.names[index].clone()
            } else {
                (index + 1).to_string()
            };
            (value, preview.label(index))
        };
        let none = ("none".to_owned(), "none".to_owned());
        let columns: Vec<_> =
            [none].into_iter().chain((0..preview.names.len().min(10 * MAX_COLUMNS_SHOWN)).map(column)).collect();
        let orders = [
            (DateOrder::DayFirst, "day first".to_owned()),
            (DateOrder::MonthFirst, "month first".to_owned()),
            (DateOrder::YearFirst, "year first".to_owned()),
        ];
        Grid::new("choices").show(ui, |ui| {
            // A folder of pictures has no columns.
            if !preview.names.is_empty() {
                choice_ui(ui, "Time column", &mut self.options.time_column, &columns);
                choice_ui(ui, "Arrival column", &mut self.options.arrival_column, &columns);
                choice_ui(ui, "Key column", &mut self.options.key_column, &columns);
                choice_ui(ui, "Date order", &mut self.options.date_order, &orders);
            }
            choice_ui(
                ui,
                "Time unit",
                &mut self.options.time_unit,
                &TimeUnit::ALL.map(|unit| (unit, unit.name().to_owned())),
            );
            let fields = [
                ("Time zone", &mut self.zone, "UTC, +08:00, Europe/Berlin"),
                ("Rate", &mut self.rate, "rows or pictures a second"),
            ];
            for (name, text, hint) in fields.into_iter().skip(preview.names.is_empty().into()) {
                ui.label(name);
                ui.add(
                    TextEdit::singleline(text)
                        .desired_width(220.0)
                        .margin(egui::Margin::symmetric(10, 4))
                        .hint_text(hint),
                )
                .accessible_name(name);
                ui.end_row();
            }
        });
    }
}

fn choice_ui<T: Clone + PartialEq>(ui: &mut Ui, name: &str, chosen: &mut Option<T>, choices: &[(T, String)]) {
    let label =
        |value: &T| choices.iter().find(|(choice, _)| choice == value).map_or("as given by a flag", |(_, label)| label);
    ui.label(name);
    let menu =
        ComboBox::from_id_salt(name).width(220.0).truncate().selected_text(chosen.as_ref().map_or("automatic", label));
    let menu = menu.show_ui(ui, |ui| {
        ui.selectable_value(chosen, None, "automatic");
        for (value, label) in choices {
            ui.selectable_value(chosen, Some(value.clone()), label);
        }
    });
    menu.response.accessible_name(name);
    ui.end_row();
}

fn rows_ui(ui: &mut Ui, preview: &Preview) {
    let short = |text: &str| match text.char_indices().nth(MAX_CELL_LETTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    };
    Frame::new().fill(theme::backdrop()).corner_radius(theme::RADIUS).inner_margin(8).show(ui, |ui| {
        ScrollArea::both().max_height(150.0).min_scrolled_height(150.0).auto_shrink(false).show(ui, |ui| {
            Grid::new("rows").min_row_height(16.0).spacing([18.0, 2.0]).show(ui, |ui| {
                for column in 0..preview.names.len().min(MAX_COLUMNS_SHOWN) {
                    ui.label(widgets::strong(short(&preview.label(column))));
                }
                for row in &preview.rows {
                    ui.end_row();
                    for cell in row.iter().take(MAX_COLUMNS_SHOWN) {
                        ui.label(widgets::figures(short(cell)));
                    }
                }
            });
        });
    });
}

fn outcome_ui(ui: &mut Ui, session: &Session, file: &Path) {
    let recording = session.recording();
    if session.document.is_opening() {
        ui.label(widgets::dim("Reading…"));
    } else if let Some(refusal) = recording.skipped_files().iter().find(|refusal| *refusal.file.path == *file) {
        ui.colored_label(theme::error(), format!("Not read: {}", refusal.finding.message));
    } else if let Some(each) = recording.streams().find(|each| *each.source.file.path == *file) {
        let (stream, reading) = (each.stream, each.source.table().map_or(&[][..], |table| &table.reading));
        let rate = crate::wording::rate(stream.kind(), stream.timing().rate_hz());
        ui.colored_label(
            theme::good(),
            format!("Read as {} over {}, {rate}", stream.kind().counted(stream.timing().len()), stream.span().length()),
        );
        for (what, how) in reading {
            ui.add(Label::new(widgets::dim(format!("{what}: {how}"))).truncate());
        }
    }
}
