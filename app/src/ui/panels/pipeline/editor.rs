//! The fields of one stage. An empty one has its default.

use egui::{Grid, Ui};
use hyperframes_engine::schema::pipeline::{BoundsEntry, PipelineFile, StageEntry};
use hyperframes_engine::schema::settings::{Setting, Settings};
use hyperframes_engine::schema::stored::Length;
use hyperframes_model::Delta;
use hyperframes_model::assemble::CloseRule;

use crate::ui::look::fonts;
use crate::ui::look::widgets::{self, Field};

const NUMBER_WIDTH: f32 = 56.0;

/// Gives the new value, if one has been typed.
fn field_ui<T>(
    ui: &mut Ui,
    name: &str,
    shown: String,
    width: f32,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Option<T> {
    ui.label(widgets::dim(name).small());
    Field { name: &format!("{name} of the stage"), shown, width, font: fonts::figures() }
        .hinting_ui(ui, "", |text| parse(text.trim()))
}

fn count_ui(ui: &mut Ui, name: &str, count: &mut Option<usize>) {
    let parse = |text: &str| {
        (!text.is_empty()).then(|| text.parse().map_err(|_| "a whole number is needed".to_owned())).transpose()
    };
    *count =
        field_ui(ui, name, count.map(|own| own.to_string()).unwrap_or_default(), NUMBER_WIDTH, parse).unwrap_or(*count);
}

fn length_ui(ui: &mut Ui, name: &str, length: Option<Delta>) -> Option<Delta> {
    let parse = |text: &str| {
        (!text.is_empty())
            .then(|| widgets::parse_length(text, length.unwrap_or_default()).map_err(|error| error.to_string()))
            .transpose()
    };
    field_ui(ui, name, length.map(Delta::exact).unwrap_or_default(), NUMBER_WIDTH, parse).unwrap_or(length)
}

fn list(text: &str) -> impl Iterator<Item = String> {
    text.split(',').map(|item| item.trim().to_owned()).filter(|item| !item.is_empty())
}

fn numbers_ui(ui: &mut Ui, stage: &mut StageEntry) {
    stage.takes =
        Length(length_ui(ui, "Takes", Some(stage.takes.0).filter(|&takes| takes > Delta::ZERO)).unwrap_or_default());
    count_ui(ui, "Batch", &mut stage.batch);
    count_ui(ui, "Workers", &mut stage.workers);
    ui.end_row();
    count_ui(ui, "Keep every", &mut stage.keep_every);
    count_ui(ui, "In flight", &mut stage.in_flight);
    count_ui(ui, "Queue", &mut stage.queue);
    ui.end_row();
    let window = stage.settings.as_ref().and_then(|own| own.window);
    match length_ui(ui, "Window", window) {
        same if same == window => {}
        Some(window) => {
            stage.settings = Some(stage.settings.clone().unwrap_or_default().with_window(window));
            stage.slop = None;
        }
        None => *stage = StageEntry { settings: None, keyed: false, watermarks: [].into(), ..stage.clone() },
    }
    match &mut stage.settings {
        Some(settings) => {
            settings.watermark = length_ui(ui, "Watermark", settings.watermark);
            settings.idle = length_ui(ui, "Idle", settings.idle);
        }
        None => stage.slop = length_ui(ui, "Match slop", stage.slop.map(|slop| slop.0)).map(Length),
    }
    ui.end_row();
}

fn closing_ui(ui: &mut Ui, settings: &mut Settings, keyed: &mut bool) {
    ui.label(widgets::dim("Closes by").small()).on_hover_text(Setting::named("close").map_or("", |own| own.help));
    widgets::segmented_value(ui, &mut settings.close, &[(CloseRule::Clock, "Clock"), (CloseRule::Bounds, "Bounds")]);
    ui.checkbox(keyed, "Keyed").on_hover_text("Each input has windows of its own");
}

/// Gives the pipeline, if it has been changed.
pub fn ui(ui: &mut Ui, file: &PipelineFile, selected: usize) -> Option<PipelineFile> {
    let mut stages = file.stages.clone();
    let mut stage = stages.get(selected)?.clone();
    let mut is_removed = false;
    ui.spacing_mut().item_spacing = egui::vec2(6.0, 3.0);
    ui.horizontal(|ui| {
        stage.name = field_ui(ui, "Name", stage.name.clone(), 84.0, |text| Ok(text.to_owned()))
            .unwrap_or_else(|| stage.name.clone());
        let width = ui.available_width() - 136.0;
        if let Some(inputs) = field_ui(ui, "Inputs", stage.inputs.join(", "), width, |text| Ok(list(text).collect())) {
            stage.inputs = inputs;
        }
        is_removed = ui.add_enabled(stages.len() > 1, egui::Button::new("Remove")).clicked();
    });
    Grid::new("numbers").spacing([6.0, 3.0]).show(ui, |ui| numbers_ui(ui, &mut stage));
    ui.horizontal(|ui| {
        ui.label(widgets::dim("Its bound").small()).on_hover_text("What later stages learn of its progress");
        let choices = [(BoundsEntry::Forward, "Forwarded"), (BoundsEntry::WithOutput, "With output")];
        widgets::segmented_value(ui, &mut stage.bounds, &choices);
        let offset = if let BoundsEntry::Offset(offset) = stage.bounds { Some(offset.0) } else { None };
        match length_ui(ui, "Offset", offset) {
            same if same == offset => {}
            new => stage.bounds = new.map_or(BoundsEntry::Forward, |offset| BoundsEntry::Offset(Length(offset))),
        }
    });
    ui.horizontal(|ui| {
        if let Some(settings) = &mut stage.settings {
            closing_ui(ui, settings, &mut stage.keyed);
        }
        ui.checkbox(&mut stage.summary, "Last summary");
    });
    if stage.settings.is_some() {
        ui.horizontal(|ui| {
            let shown =
                stage.watermarks.iter().map(|(input, own)| format!("{input}={own}")).collect::<Vec<_>>().join(", ");
            let pair = |item: String| {
                item.rsplit_once('=').map(|(input, own)| (input.trim().to_owned(), own.trim().to_owned()))
            };
            let parse = |text: &str| {
                list(text).map(pair).collect::<Option<_>>().ok_or("write them like imu=5ms, cam=adaptive".to_owned())
            };
            if let Some(watermarks) = field_ui(ui, "Own watermarks", shown, ui.available_width() - 120.0, parse) {
                stage.watermarks = watermarks;
            }
        });
    }

    // Later stages follow a new name, and take over the inputs of a stage that is removed.
    let old_name = std::mem::replace(&mut stages[selected], stage.clone()).name;
    let instead = if is_removed { stage.inputs } else { vec![stage.name] };
    for (_, later) in stages.iter_mut().enumerate().filter(|(number, _)| *number != selected) {
        later.replace_input(&old_name, &instead);
    }
    if is_removed {
        stages.remove(selected);
    }
    (stages != file.stages).then(|| PipelineFile::new(stages))
}
