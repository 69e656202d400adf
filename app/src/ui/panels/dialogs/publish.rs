//! Where and how to publish. None of it is saved, so neither is the password.

use std::time::Duration;

use egui::{Grid, RichText, TextEdit, Ui};
use hyperframes_engine::output::publish::{Address, Options};

use crate::state::{Action, Session, TaskKind};
use crate::ui::look::{theme, widgets};

pub struct PublishForm {
    url: String,
    password: String,
    key: String,
    limit: String,
    is_flat_out: bool,
    is_lossless: bool,
    priority: Vec<String>,
}

impl Default for PublishForm {
    fn default() -> Self {
        Self {
            url: "redis://127.0.0.1:6379".to_owned(),
            password: String::new(),
            key: "hyperframes".to_owned(),
            limit: "100".to_owned(),
            is_flat_out: false,
            is_lossless: false,
            priority: Vec::new(),
        }
    }
}

impl PublishForm {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.set_width(520.0);
        ui.heading("Publish to Redis");
        ui.label(widgets::dim(format!(
            "From {}, an entry for each hyperframe goes to the stream {}:0.",
            session.playhead(),
            self.key
        )));
        self.priority.retain(|id| session.recording().streams().any(|each| each.stream.id() == id));
        let is_entered = Grid::new("publish").show(ui, |ui| self.fields_ui(ui, session)).inner;
        let limit = self.limit.trim().parse::<usize>().ok().filter(|&limit| limit > 0);
        if limit.is_none() {
            ui.label(RichText::new("The backlog limit is a whole number of entries.").color(theme::error()));
        }
        ui.horizontal(|ui| {
            let is_chosen = ui
                .add_enabled(
                    limit.is_some() && !session.tasks.is_running(TaskKind::Publishing),
                    widgets::primary("Start publishing"),
                )
                .clicked()
                || is_entered;
            if let Some(backlog_limit) = limit.filter(|_| is_chosen) {
                let password = Some(self.password.clone()).filter(|password| !password.is_empty());
                let address = Address {
                    url: self.url.clone(),
                    password,
                    key: self.key.clone(),
                    shards: 1,
                    retry_for: Duration::from_secs(30),
                };
                let speed = Some(session.playback.player.speed()).filter(|_| !self.is_flat_out);
                let priority = self.priority.clone();
                actions.push(Action::Publish(Box::new(Options {
                    speed,
                    backlog_limit,
                    is_lossless: self.is_lossless,
                    priority,
                    ..Options::new(address)
                })));
                ui.close();
            }
            super::cancel_ui(ui);
        });
    }

    fn fields_ui(&mut self, ui: &mut Ui, session: &Session) -> bool {
        ui.label(widgets::dim("Server"));
        let is_entered = widgets::first_field(ui, "Server", &mut self.url, 400.0);
        ui.end_row();
        for (name, text) in
            [("Password", &mut self.password), ("Key", &mut self.key), ("Backlog limit", &mut self.limit)]
        {
            ui.label(widgets::dim(name));
            ui.add(TextEdit::singleline(text).password(name == "Password").desired_width(400.0).margin(6))
                .accessible_name(name);
            ui.end_row();
        }
        ui.label(widgets::dim("Speed"));
        let own = format!("{}×, as the player", session.playback.player.speed());
        widgets::segmented_value(ui, &mut self.is_flat_out, &[(false, &own), (true, "Flat out")]);
        ui.end_row();
        ui.label(widgets::dim("When behind"));
        ui.horizontal(|ui| {
            widgets::segmented_value(ui, &mut self.is_lossless, &[(false, "Shed frames"), (true, "Wait")]);
            ui.add_enabled_ui(!self.is_lossless, |ui| {
                ui.menu_button(format!("Priority streams: {}", self.priority.len()), |ui| {
                    for id in session.recording().streams().map(|each| each.stream.id()) {
                        widgets::member_checkbox(ui, &mut self.priority, id.to_owned(), id);
                    }
                });
            });
        });
        is_entered
    }
}
