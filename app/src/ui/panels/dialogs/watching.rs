//! What to watch, and whether to keep what has come. Nothing that is typed here is saved, so neither is a password.

use egui::{RichText, TextEdit, Ui};
use hyperframes_engine::document::live::{LiveInput, WatchOptions};
use hyperframes_engine::schema::settings::Bytes;

use super::paths::path_from_typed;
use crate::state::{Action, Purpose, Session, Watching};
use crate::ui::look::{theme, widgets};

const EXAMPLES: &str =
    "/data/today\nrtsp://10.0.0.2/door\nudp://10.0.0.1:5000\nws://robot:8765\nredis://10.0.0.3?stream=imu";

#[derive(Default)]
pub struct WatchForm {
    inputs: String,
    folder: String,
}

impl WatchForm {
    pub fn ui(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        ui.set_width(560.0);
        ui.heading("Watch live inputs");
        ui.label(widgets::dim(
            "One on each line: a file or folder that grows, or a udp, rtsp, srt, ws or redis address.",
        ));
        let field =
            TextEdit::multiline(&mut self.inputs).hint_text(EXAMPLES).desired_rows(5).desired_width(f32::INFINITY);
        let field = ui.add(field.margin(6)).accessible_name("Inputs");
        if ui.memory(|memory| memory.focused().is_none()) && self.inputs.is_empty() {
            field.request_focus();
        }
        ui.label(widgets::dim(
            "Record into this empty folder. Without one, the arrival times of files are not kept, and you are asked at the end whether to keep other input.",
        ));
        let (_, is_entered) = widgets::field(ui, "Folder", &mut self.folder, f32::INFINITY);
        let inputs = self.inputs.lines().filter_map(path_from_typed).map(|typed| LiveInput::parse(typed.as_os_str()));
        let inputs: Result<Vec<_>, _> = inputs.collect();
        if let Err(error) = &inputs {
            ui.label(RichText::new(error.to_string()).color(theme::error()));
        }
        let inputs = inputs.ok().filter(|inputs| !inputs.is_empty());
        ui.horizontal(|ui| {
            let is_chosen = ui.add_enabled(inputs.is_some(), widgets::primary("Watch")).clicked() || is_entered;
            if let Some(inputs) = inputs.filter(|_| is_chosen) {
                let options = WatchOptions { inputs, record: path_from_typed(&self.folder), ..WatchOptions::default() };
                actions.extend([Action::ShowDialog(None), Action::Watch(Watching::Start(Box::new(options)))]);
            }
            super::cancel_ui(ui);
        });
    }
}

pub fn unkept_ui(ui: &mut Ui, session: &Session, next: &Action, actions: &mut Vec<Action>) {
    ui.set_width(440.0);
    ui.heading("Keep what has come?");
    let written =
        session.document.live_status().and_then(|status| usize::try_from(status.spool.as_ref()?.written()).ok());
    let marks = if session.saving.is_unsaved { ", with your marks" } else { "" };
    ui.label(format!("{} of live input would be deleted{marks}.", Bytes(written.unwrap_or(0))));
    ui.horizontal(|ui| {
        if ui.add(widgets::primary("Keep it…")).clicked() {
            actions
                .extend([Action::ShowDialog(None), Action::AskFor(Purpose::KeepSpool(Some(Box::new(next.clone()))))]);
        }
        if ui.button("Delete it").clicked() {
            actions.extend([Action::ShowDialog(None), Action::Abandon(Box::new(next.clone()))]);
        }
        super::cancel_ui(ui);
    });
}
