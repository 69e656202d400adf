//! The frame around every dialog, and what each keeps while it is open.

mod annotating;
mod export;
mod keep_clean;
mod key_list;
mod labels;
mod palette;
mod paths;
mod profile;
mod profile_form;
mod publish;
mod questions;
mod queue_export;
mod ruling;
mod survey;
mod table;
mod tiers;
mod training;
mod watching;

use egui::{Context, Id, Modal, Ui};
use hyperframes_engine::schema::annotation::Annotation;

use self::export::ExportPanel;
use self::keep_clean::KeepClean;
use self::profile::ProfileEditor;
use self::publish::PublishForm;
use super::import::ImportPanel;
use crate::state::{Action, Dialog, Session};

#[derive(Default)]
struct Drafts {
    target: Option<String>,
    import: Option<ImportPanel>,
    labels: Option<Vec<String>>,
    clean: Option<KeepClean>,
    export: Option<ExportPanel>,
    has_clip_time: Option<bool>,
    note: Option<String>,
    annotation: Option<Annotation>,
    tiers: Option<tiers::TierEditor>,
    layout: String,
    table: table::TableForm,
    palette: palette::Palette,
}

#[derive(Default)]
pub struct Dialogs {
    /// The typed path is kept after its dialog closes, so that a mistake in it can be corrected.
    path: String,
    publish: PublishForm,
    watch: watching::WatchForm,
    survey: survey::SurveyForm,
    profile: Option<ProfileEditor>,
    drafts: Drafts,
}

impl Dialogs {
    pub fn ui(&mut self, ctx: &Context, session: &Session, actions: &mut Vec<Action>) {
        let Some(dialog) = &session.panes.dialog else {
            self.drafts = Drafts::default();
            self.profile.take_if(|editor| !editor.is_unsaved(session));
            return;
        };
        let frame = egui::Frame::popup(&ctx.global_style()).inner_margin(20).corner_radius(8);
        let drafts = &mut self.drafts;
        let modal = Modal::new(Id::unique(std::mem::discriminant(dialog))).frame(frame).show(ctx, |ui| match dialog {
            Dialog::Keys => key_list::ui(ui, session, actions),
            Dialog::Commands => drafts.palette.ui(ui, session, actions),
            Dialog::Rules => super::rules::dialog_ui(ui, session, actions),
            Dialog::TypePath { is_fallback } => paths::input_ui(ui, session, &mut self.path, *is_fallback, actions),
            Dialog::TypeTarget(purpose, suggestion) => paths::target_ui(
                ui,
                purpose,
                drafts.target.get_or_insert_with(|| suggestion.display().to_string()),
                actions,
            ),
            Dialog::Import(file) => {
                drafts.import.get_or_insert_with(|| ImportPanel::new(session, file)).ui(ui, session, file, actions)
            }
            Dialog::Replace { purpose, path, reason } => questions::replace_ui(ui, purpose, path, reason, actions),
            Dialog::ReadMarks(changes) => questions::read_marks_ui(ui, changes, actions),
            Dialog::Recording(next) => questions::recording_ui(ui, next, actions),
            Dialog::Unsaved(next) => questions::unsaved_ui(ui, session, next, actions),
            Dialog::Labels => {
                labels::ui(ui, drafts.labels.get_or_insert_with(|| session.preferences.labels.clone()), actions)
            }
            Dialog::Annotate(draft) => {
                annotating::ui(ui, session, drafts.annotation.get_or_insert_with(|| draft.clone()), actions)
            }
            Dialog::Tiers => {
                drafts.tiers.get_or_insert_with(|| tiers::TierEditor::new(session)).ui(ui, session, actions)
            }
            Dialog::SaveLayout => questions::layout_name_ui(ui, &mut drafts.layout, actions),
            Dialog::KeepClean => drafts.clean.get_or_insert_with(|| KeepClean::new(session)).ui(ui, session, actions),
            Dialog::Profile => self.profile.get_or_insert_with(|| ProfileEditor::new(session)).ui(ui, session, actions),
            Dialog::Ruling(accepted) => ruling::ui(ui, session, *accepted, &mut drafts.note, actions),
            Dialog::Shipments(all) => queue_export::ui(ui, all, drafts.has_clip_time.get_or_insert(true), actions),
            Dialog::Table => drafts.table.ui(ui, session, actions),
            Dialog::Survey => self.survey.ui(ui, session, actions),
            Dialog::Watch => self.watch.ui(ui, actions),
            Dialog::Unkept(next) => watching::unkept_ui(ui, session, next, actions),
            Dialog::Publish => self.publish.ui(ui, session, actions),
            Dialog::Export => drafts.export.get_or_insert_with(|| ExportPanel::new(session)).ui(ui, session, actions),
        });
        if modal.should_close() {
            actions.push(Action::ShowDialog(None));
        }
    }
}

fn cancel_ui(ui: &mut Ui) {
    if ui.button("Cancel").clicked() {
        ui.close();
    }
}
