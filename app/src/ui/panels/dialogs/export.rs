//! The plan of an export, before anything is written.

use std::path::PathBuf;

use egui::{Align, Grid, Label, Layout, RichText, ScrollArea, Ui};
use hyperframes_engine::output::export::{self, Mode, Options, SegmentPlan};
use hyperframes_engine::review::{Clip, Decision, SpanSet};
use hyperframes_engine::schema::settings::Bytes;

use super::paths::path_from_typed;
use super::training::TrainingPanel;
use crate::state::{Action, ExportOrder, Purpose, Session, SetOrder};
use crate::ui::keys;
use crate::ui::look::{theme, widgets};
use crate::ui::memo::Memo;
use crate::wording;

const LINE_HEIGHT: f32 = 20.0;
pub(super) const CLIP_TIME: &str = "Add the column clip_time_s, which counts from each segment's start";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Kept,
    Selected,
    Marked,
}

impl Scope {
    fn clips(self, session: &Session) -> Vec<Clip> {
        let reviewing = &session.reviewing;
        match self {
            Self::Kept => reviewing.clips.iter().filter(|clip| clip.decision == Decision::Keep).cloned().collect(),
            Self::Selected => reviewing.selection().map(|(_, clip)| clip.clone()).into_iter().collect(),
            Self::Marked => session.marked_span().map(|span| Clip { span, ..Clip::default() }).into_iter().collect(),
        }
    }
}

type Planned = Result<Vec<SegmentPlan>, String>;

pub struct ExportPanel {
    is_training: bool,
    training: TrainingPanel,
    scope: Scope,
    options: Options,
    folder: String,
    /// The session's folder, which a file dialog changes.
    suggested: String,
    usual_folder: Memo<Option<PathBuf>, PathBuf>,
    plans: Memo<(Vec<Clip>, Options, u64), Planned>,
}

impl ExportPanel {
    pub fn new(session: &Session) -> Self {
        let scope =
            [Scope::Marked, Scope::Kept, Scope::Selected].into_iter().find(|scope| !scope.clips(session).is_empty());
        Self {
            is_training: false,
            training: TrainingPanel::default(),
            scope: scope.unwrap_or(Scope::Kept),
            options: Options { has_clip_time: true, ..Options::default() },
            folder: String::new(),
            suggested: String::new(),
            usual_folder: Memo::default(),
            plans: Memo::default(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.set_width(720.0);
        ui.horizontal(|ui| {
            ui.heading("Export");
            widgets::segmented_value(ui, &mut self.is_training, &[(false, "Clips"), (true, "Training set")]);
        });
        let is_entered = Grid::new("choices")
            .min_col_width(64.0)
            .show(ui, |ui| {
                if self.is_training {
                    self.training.choices_ui(ui)
                } else {
                    self.choices_ui(ui, session)
                }
                self.folder_ui(ui, session, actions)
            })
            .inner;
        ui.separator();
        if self.is_training {
            self.set_ui(ui, session, is_entered, actions)
        } else {
            self.clips_ui(ui, session, is_entered, actions)
        }
    }

    fn set_ui(&mut self, ui: &mut Ui, session: &Session, is_entered: bool, actions: &mut Vec<Action>) {
        let format = self.training.format;
        let wanted = self.training.plan_ui(ui, session).zip(path_from_typed(&self.folder));
        ui.separator();
        ui.horizontal(|ui| {
            let is_chosen = ui.add_enabled(wanted.is_some(), widgets::primary("Write the set")).clicked() || is_entered;
            if let Some((description, folder)) = wanted.filter(|_| is_chosen) {
                actions.push(Action::WriteSet(Box::new(SetOrder {
                    description: description.clone(),
                    format,
                    folder,
                    overwrites: self.options.overwrites,
                })));
                ui.close();
            }
            super::cancel_ui(ui);
            ui.checkbox(&mut self.options.overwrites, "Overwrite an earlier set");
        });
    }

    fn clips_ui(&mut self, ui: &mut Ui, session: &Session, is_entered: bool, actions: &mut Vec<Action>) {
        let recording = session.recording();
        let clips = self.scope.clips(session);
        let options = self.options.clone();
        let rejected = SpanSet::of_rejections(&session.reviewing.clips);
        let plans = self.plans.get((clips.clone(), options.clone(), session.reviewing.revision), || {
            if clips.is_empty() {
                let [start, end, keep, _] = keys::marking(ui.ctx());
                return Err(format!("No segment is kept. Mark one with {start} and {end}, and keep it with {keep}."));
            }
            export::plan(recording, &clips, &rejected, &options).map_err(|error| error.to_string())
        });
        let room = 0.5 * (ui.content_rect().height() - 440.0);
        let planned = plans.as_deref().unwrap_or_default();
        match plans {
            Ok(plans) => segments_ui(ui, plans, room),
            Err(reason) => drop(ui.label(RichText::new(reason).color(theme::warning()))),
        }
        if !planned.is_empty() {
            remarks_ui(ui, &wording::export_remarks(&clips, &rejected, planned));
        }
        ui.separator();
        streams_ui(ui, session, planned, &mut self.options, room);
        ui.separator();

        let folder = path_from_typed(&self.folder).filter(|_| plans.is_ok());
        ui.horizontal(|ui| {
            let button = widgets::primary(&format!("Export {}", wording::plural(planned.len(), "segment")));
            let is_chosen = ui.add_enabled(folder.is_some(), button).clicked() || is_entered;
            if let Some(folder) = folder.filter(|_| is_chosen) {
                actions.push(ExportOrder { clips, options, folder }.into());
                ui.close();
            }
            super::cancel_ui(ui);
            ui.checkbox(&mut self.options.overwrites, "Overwrite earlier exports");
            let bytes = planned.iter().flat_map(SegmentPlan::streams).map(|each| each.bytes).sum();
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.label(format!("About {} in all", Bytes(bytes)))
            });
        });
    }

    fn choices_ui(&mut self, ui: &mut Ui, session: &Session) {
        ui.label(widgets::dim("Segments"));
        let mut scopes =
            vec![(Scope::Kept, "All kept"), (Scope::Selected, "The selected one"), (Scope::Marked, "In to Out")];
        scopes.retain(|&(scope, _)| scope == Scope::Kept || !scope.clips(session).is_empty());
        widgets::segmented_value(ui, &mut self.scope, &scopes);
        ui.end_row();

        ui.label(widgets::dim("Mode"));
        ui.horizontal(|ui| {
            let mode = &mut self.options.mode;
            widgets::segmented_value(ui, mode, &[(Mode::Exact, "Exact"), (Mode::Copy, "Copy")]);
            ui.label(widgets::dim(match mode {
                Mode::Exact => "Precisely the frames of each segment. Pictures are copied where they can be.",
                Mode::Copy => "Nothing is encoded, so each segment widens to keyframes.",
            }));
        });
        ui.end_row();

        ui.label(widgets::dim("Tables"));
        ui.checkbox(&mut self.options.has_clip_time, CLIP_TIME);
        ui.end_row();
    }

    /// Tells whether Enter was pressed in it.
    fn folder_ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) -> bool {
        let folder = self
            .usual_folder
            .get(session.outputs.export_folder.clone(), || session.suggestion(&Purpose::ExportFolder))
            .clone();
        let suggested = if self.is_training { folder.join("training-set") } else { folder }.display().to_string();
        if suggested != self.suggested {
            self.folder = suggested.clone();
            self.suggested = suggested;
        }
        ui.label(widgets::dim("Into"));
        let folder_ui = |ui: &mut Ui| {
            let is_entered = widgets::first_field(ui, "Folder", &mut self.folder, 550.0);
            if ui.button("Choose…").clicked() {
                actions.push(Action::AskFor(Purpose::ExportFolder));
            }
            is_entered
        };
        ui.horizontal(folder_ui).inner
    }
}

fn remarks_ui(ui: &mut Ui, remarks: &[String]) {
    ScrollArea::vertical().id_salt("remarks").max_height(2.5 * LINE_HEIGHT).auto_shrink([false, true]).show(ui, |ui| {
        for remark in remarks {
            ui.add(Label::new(RichText::new(remark).color(theme::warning())).wrap());
        }
    });
}

fn segments_ui(ui: &mut Ui, plans: &[SegmentPlan], room: f32) {
    let area = widgets::scroll_area(room).id_salt("segments");
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.spacing_mut().interact_size.y = LINE_HEIGHT;
        area.show_rows(ui, LINE_HEIGHT, plans.len(), |ui, rows| {
            for plan in &plans[rows] {
                ui.horizontal(|ui| {
                    ui.label(widgets::figures(wording::true_span(plan)));
                    ui.add(Label::new(widgets::dim(&plan.name)).truncate());
                });
            }
        });
    });
}

fn streams_ui(ui: &mut Ui, session: &Session, plans: &[SegmentPlan], options: &mut Options, room: f32) {
    let area = widgets::scroll_area(room).id_salt("streams");
    area.show(ui, |ui| {
        Grid::new("streams").spacing([18.0, 0.0]).max_col_width(420.0).show(ui, |ui| {
            for each in session.recording().streams() {
                let mut is_included = !options.excluded.contains(&each.index);
                if ui.checkbox(&mut is_included, each.stream.id()).changed() {
                    if is_included {
                        options.excluded.remove(&each.index);
                    } else {
                        options.excluded.insert(each.index);
                    }
                }
                let own = || plans.iter().flat_map(SegmentPlan::streams).filter(|plan| plan.index == each.index);
                if is_included && !plans.is_empty() {
                    ui.label(wording::treatment(each.stream.kind(), own()));
                    ui.label(widgets::dim(Bytes(own().map(|plan| plan.bytes).sum()).to_string()));
                }
                ui.end_row();
            }
        });
    });
}
