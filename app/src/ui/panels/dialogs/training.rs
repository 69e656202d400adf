//! The export dialog's other half: a training set, with its shapes and its size.

use egui::{Grid, Label, RichText, TextEdit, Ui};
use hyperframes_engine::analysis::sampling::{Fit, Sampling};
use hyperframes_engine::output::dataset::{self, Description, Format, Options, Shape};
use hyperframes_engine::schema::settings::Bytes;

use crate::state::Session;
use crate::ui::look::{theme, widgets};
use crate::ui::memo::Memo;
use crate::{parsing, wording};

/// The plan is made on the window's thread, which more windows would hold up.
const MAX_WINDOWS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SamplingMode {
    All,
    Rate,
    Keyframes,
    OnChange,
}

type Planned = Result<Description, String>;

/// The texts of the fields.
struct Typed {
    fps: String,
    change: String,
    size: String,
    audio_rate: String,
    max_frames: String,
}

pub struct TrainingPanel {
    sampling: SamplingMode,
    typed: Typed,
    fit: Fit,
    excluded: Vec<String>,
    keeps_anomalous: bool,
    holds_last: bool,
    stores_png: bool,
    pub format: Format,
    plan: Memo<(Options, u64, u64), Planned>,
}

impl Default for TrainingPanel {
    fn default() -> Self {
        let typed = Typed {
            fps: "10".to_owned(),
            change: "4".to_owned(),
            size: "224x224".to_owned(),
            audio_rate: String::new(),
            max_frames: String::new(),
        };
        Self {
            sampling: SamplingMode::Rate,
            typed,
            fit: Fit::Stretch,
            excluded: Vec::new(),
            keeps_anomalous: false,
            holds_last: false,
            stores_png: false,
            format: Format::Parquet,
            plan: Memo::default(),
        }
    }
}

fn field_ui(ui: &mut Ui, name: &str, text: &mut String, hint: &str) {
    ui.add(TextEdit::singleline(text).desired_width(80.0).margin(egui::Margin::symmetric(8, 4)).hint_text(hint))
        .accessible_name(name);
}

impl TrainingPanel {
    /// Rows of a grid.
    pub fn choices_ui(&mut self, ui: &mut Ui) {
        let Typed { fps, change, size, audio_rate, max_frames } = &mut self.typed;
        ui.label(widgets::dim("Pictures"));
        ui.horizontal(|ui| {
            let choices = [
                (SamplingMode::All, "All"),
                (SamplingMode::Rate, "At a rate"),
                (SamplingMode::Keyframes, "Keyframes"),
                (SamplingMode::OnChange, "On change"),
            ];
            widgets::segmented_value(ui, &mut self.sampling, &choices);
            let amount = match self.sampling {
                SamplingMode::Rate => Some((fps, "a second")),
                SamplingMode::OnChange => Some((change, "levels of 255")),
                _ => None,
            };
            if let Some((text, unit)) = amount {
                field_ui(ui, unit, text, "");
                ui.label(widgets::dim(unit));
            }
        });
        ui.end_row();
        ui.label(widgets::dim("Size"));
        ui.horizontal(|ui| {
            field_ui(ui, "Size", size, "their own");
            widgets::segmented_value(
                ui,
                &mut self.fit,
                &[(Fit::Stretch, "Stretch"), (Fit::Crop, "Crop"), (Fit::Pad, "Pad")],
            );
            for (name, text, hint) in [("Audio rate", audio_rate, "its own"), ("Most frames", max_frames, "any")] {
                ui.label(widgets::dim(name));
                field_ui(ui, name, text, hint);
            }
        });
        ui.end_row();
        ui.label(widgets::dim("Format"));
        ui.horizontal(|ui| {
            widgets::segmented_value(
                ui,
                &mut self.format,
                &[(Format::Parquet, "Parquet"), (Format::Arrow, "Arrow IPC")],
            );
            ui.checkbox(&mut self.keeps_anomalous, "Also windows that are not ok");
            ui.checkbox(&mut self.stores_png, "PNG")
                .on_hover_text("Store each picture as a PNG file, in place of its pixels");
            ui.checkbox(&mut self.holds_last, "Hold")
                .on_hover_text("A window in which a sensor has no frame gets its last one");
        });
        ui.end_row();
    }

    fn options(&self, session: &Session) -> Result<Options, String> {
        let Typed { fps, change, size, audio_rate, max_frames } = &self.typed;
        let [fps, change, size, audio_rate, max_frames] =
            [fps, change, size, audio_rate, max_frames].map(|text| Some(text.trim()).filter(|text| !text.is_empty()));
        let amount = |text: Option<&str>| {
            parsing::positive(text.unwrap_or_default()).map_err(|cause| format!("Pictures: {cause}"))
        };
        let ids = session.recording().streams().map(|each| each.stream.id().to_owned());
        let streams: Vec<String> = ids.filter(|id| !self.excluded.is_empty() && !self.excluded.contains(id)).collect();
        if streams.is_empty() && !self.excluded.is_empty() {
            return Err("No stream is chosen.".to_owned());
        }
        Ok(Options {
            sampling: match self.sampling {
                SamplingMode::All => Sampling::All,
                SamplingMode::Rate => Sampling::Fps(amount(fps)?),
                SamplingMode::Keyframes => Sampling::Keyframes,
                SamplingMode::OnChange => Sampling::OnChange(amount(change)?),
            },
            size: size.map(parsing::size).transpose().map_err(|cause| format!("Size: {cause}"))?,
            fit: self.fit,
            streams,
            audio_rate: audio_rate
                .map(parsing::audio_rate)
                .transpose()
                .map_err(|cause| format!("Audio rate: {cause}"))?,
            max_frames: max_frames
                .map(|text| {
                    text.parse()
                        .ok()
                        .filter(|&most| most > 0)
                        .map(|most| (None, most))
                        .ok_or("Most frames: write a whole number over zero")
                })
                .into_iter()
                .collect::<Result<_, _>>()?,
            keep_anomalous: self.keeps_anomalous,
            hold: self.holds_last.then(|| "*".to_owned()).into_iter().collect(),
            png: self.stores_png,
            ..Options::default()
        })
    }

    /// Gives the plan, if there is something to write.
    pub fn plan_ui(&mut self, ui: &mut Ui, session: &Session) -> Option<&Description> {
        let asked = self.options(session).and_then(|options| match session.assembled_for_training() {
            Err(reason) => Err(format!("{reason}.")),
            Ok(_) if session.part().windows.len() > MAX_WINDOWS => {
                Err("Over a million windows are too many for this dialog; the dataset command takes them.".to_owned())
            }
            Ok(assembled) => Ok((options, assembled)),
        });
        let plan = asked.and_then(|(options, assembled)| {
            let plan = || {
                dataset::plan(&[session.name()], &mut |_| Ok(assembled.clone()), &options, Vec::new())
                    .map_err(|error| error.to_string())
            };
            self.plan
                .get((options.clone(), session.cutting.revision, session.reviewing.revision), plan)
                .as_ref()
                .map_err(String::clone)
        });
        let room = ui.content_rect().height() - 430.0;
        widgets::scroll_area(room).show(ui, |ui| {
            Grid::new("shapes").spacing([18.0, 0.0]).show(ui, |ui| {
                for id in session.recording().streams().map(|each| each.stream.id()) {
                    let mut is_included = self.excluded.iter().all(|other| other != id);
                    if ui.checkbox(&mut is_included, id).changed() {
                        self.excluded.retain(|other| other != id);
                        if !is_included {
                            self.excluded.push(id.to_owned());
                        }
                    }
                    let is_its =
                        |shape: &&Shape| shape.stream() == id || shape.stream().strip_suffix("_stream") == Some(id);
                    for shape in plan.iter().flat_map(|plan| &plan.streams).filter(is_its) {
                        if let Some(array) = &shape.array {
                            ui.end_row();
                            ui.label(widgets::dim(format!("        {array}")));
                        }
                        ui.label(widgets::figures(wording::shape(shape)));
                        ui.label(widgets::dim(format!("{} a row", Bytes(shape.row_bytes()))));
                    }
                    ui.end_row();
                }
            });
        });
        let line = plan.as_ref().map(|plan| {
            let (rows, windows) = (wording::rows(plan), plan.windows());
            if windows.rows == 0 && windows.not_ok > 0 {
                return format!("{rows}. A finding in any ticked stream leaves a window out.");
            }
            format!("{rows}. {} before compression", Bytes(plan.row_bytes().saturating_mul(windows.rows)))
        });
        ui.add(
            Label::new(line.map_or_else(|reason| RichText::new(reason).color(theme::warning()), RichText::new)).wrap(),
        );
        plan.ok().filter(|plan| plan.windows().rows > 0)
    }
}
