//! The Pipeline pane: the graph of stages as a replay finds it at the playhead, and the settings of one stage.

mod editor;
mod graph;

use std::sync::Arc;

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui, UiBuilder};
use hyperframes_engine::analysis::tune::{PipelineTrial, Template};
use hyperframes_engine::document::Query;
use hyperframes_engine::recording::Recording;
use hyperframes_engine::schema::pipeline::{PipelineFile, StageEntry};
use hyperframes_engine::schema::settings::Settings;

use crate::state::{Action, Arrange, Purpose, Session};
use crate::ui::look::{theme, widgets};
use crate::wording;

const EDITOR_WIDTH: f32 = 420.0;
const TEMPLATES: [(Template, &str); 2] =
    [(Template::CameraService, "Camera analysis service"), (Template::SensorFusion, "Sensor fusion")];

type Question = (PipelineFile, Settings);
type Answer = Option<Result<Arc<PipelineTrial>, String>>;

#[derive(Default)]
pub struct PipelinePane {
    replay: Query<Question, Answer>,
    /// The last that could run. It stays in sight while a change is refused, so that its stages can still be chosen.
    shown: Option<Arc<PipelineTrial>>,
    pinned: Option<Arc<PipelineTrial>>,
    selected: usize,
}

#[expect(clippy::unnecessary_wraps, reason = "a query needs an answer that has a default")]
fn replay(recording: &Recording, (file, settings): &Question) -> Answer {
    Some(PipelineTrial::run(recording, file, settings, &|| true).map(Arc::new).map_err(|error| error.to_string()))
}

fn set(file: PipelineFile) -> Action {
    Arrange::SetPipeline(Some(file)).into()
}

fn starts_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    for (template, name) in TEMPLATES {
        if ui.button(name).clicked() {
            actions.push(set(template.for_recording(session.recording())));
        }
    }
    if ui.button("Open a pipeline…").clicked() {
        actions.push(Action::AskFor(Purpose::ReadPipeline));
    }
}

impl PipelinePane {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let Some(file) = &session.arranging.workspace.pipeline else {
            *self = Self::default();
            ui.add_space(20.0);
            ui.label(widgets::dim(
                "A pipeline is a graph of stages, replayed over this recording's arrivals. Start from:",
            ));
            ui.horizontal(|ui| starts_ui(ui, session, actions));
            return;
        };
        let answered = self.replay.fetch(&session.document, (file.clone(), session.cutting.settings.clone()), replay);
        let answer = answered.as_ref().and_then(|answered| answered.1.as_ref());
        if let Some(Ok(trial)) = answer {
            self.shown = Some(Arc::clone(trial));
        }
        self.selected = self.selected.min(file.stages.len().saturating_sub(1));

        let (left, right) =
            ui.max_rect().split_left_right_at_x(ui.max_rect().right() - EDITOR_WIDTH.min(0.5 * ui.available_width()));
        let mut part = |rect, name| {
            ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect).layout(Layout::top_down(Align::Min)))
        };
        let (left, right) = (&mut part(left.with_max_x(left.right() - 12.0), "graph"), &mut part(right, "editor"));
        left.horizontal(|ui| {
            self.tools_ui(ui, session, file, actions);
            let text = match answer {
                Some(Ok(trial)) if trial.is_simulated => {
                    RichText::new(wording::pipeline(trial) + " Some arrivals are simulated.")
                }
                Some(Ok(trial)) => RichText::new(wording::pipeline(trial)),
                Some(Err(error)) => RichText::new(error).color(theme::error()),
                None => widgets::dim("Replaying…"),
            };
            ui.add(Label::new(text).truncate());
        });
        if let Some(trial) = &self.shown {
            let area = ScrollArea::both().auto_shrink(false).min_scrolled_height(0.0);
            area.show(left, |ui| graph::ui(ui, trial, self.pinned.as_deref(), session.playhead(), &mut self.selected));
        }
        let area = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
        actions.extend(area.show(right, |ui| editor::ui(ui, file, self.selected)).inner.map(set));
    }

    fn tools_ui(&mut self, ui: &mut Ui, session: &Session, file: &PipelineFile, actions: &mut Vec<Action>) {
        ui.menu_button("Pipeline", |ui| {
            starts_ui(ui, session, actions);
            ui.separator();
            if ui.button("Save it…").clicked() {
                actions.push(Action::AskFor(Purpose::WritePipeline));
            }
            if ui.button("Copy it as RON").clicked() {
                actions.push(Action::Copy(file.to_text()));
            }
        });
        if ui.button("Add a stage").on_hover_text("It takes its frames from the selected one").clicked() {
            let mut names = (file.stages.len() + 1..usize::MAX).map(|number| format!("stage {number}"));
            let name = names.find(|name| file.stages.iter().all(|own| own.name != *name)).unwrap_or_default();
            let inputs = file.stages.get(self.selected).map(|own| own.name.clone()).into_iter().collect();
            self.selected = file.stages.len();
            actions.push(set(PipelineFile::new(
                [&file.stages[..], &[StageEntry { name, inputs, ..StageEntry::default() }]].concat(),
            )));
        }
        if widgets::toggle(ui, "Pin as A", self.pinned.is_some())
            .on_hover_text("Compare other settings with these")
            .clicked()
        {
            self.pinned = if self.pinned.is_some() { None } else { self.shown.clone() };
        }
    }
}
