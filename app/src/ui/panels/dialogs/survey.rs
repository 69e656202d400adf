//! A queue's recordings side by side: where a condition holds, and which are unlike the others.

use egui::{Align2, Button, Ui};
use hyperframes_engine::analysis::survey::{Figures, MIN_COMPARED, Questions, Trait};
use hyperframes_engine::schema::expression::Expression;

use crate::state::{Action, Ask, Queueing, Session};
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::panels::ask::field;
use crate::wording;

const ROW_HEIGHT: f32 = 22.0;
/// Each with its width, and the outlier that it shows.
const COLUMNS: [(&str, f32, Option<Trait>); 7] = [
    ("Recording", 220.0, None),
    ("Holds", 120.0, None),
    ("Length", 90.0, Some(Trait::Length)),
    ("Idle", 60.0, Some(Trait::Idle)),
    ("Jerk", 80.0, Some(Trait::Jerk)),
    ("Lag", 80.0, Some(Trait::Lag)),
    ("Unlike the others", 160.0, None),
];

#[derive(Default)]
pub struct SurveyForm {
    condition: String,
    motion: String,
    /// The two names between which the lag is measured.
    leader: String,
    follower: String,
    shows_all: bool,
}

fn row_ui(ui: &mut Ui, cells: &[String; 7], figures: Option<&Figures>) -> egui::Response {
    let response = widgets::row(ui, ROW_HEIGHT, &cells.join(" "), false);
    let mut left = response.rect.left() + 4.0;
    for (cell, (_, width, shown)) in cells.iter().zip(COLUMNS) {
        let colour = match figures {
            Some(own) if shown.is_some_and(|shown| own.outliers.contains(&shown)) || own.error.is_some() => {
                theme::warning()
            }
            Some(_) => theme::text(),
            None => theme::dim(),
        };
        let room = response.rect.with_min_x(left).with_max_x(left + width - 8.0);
        paint::text(ui.painter(), room, Align2::LEFT_CENTER, cell, fonts::body(), colour);
        left += width;
    }
    response
}

impl SurveyForm {
    fn questions(&self) -> Result<Questions, String> {
        let parse = |text: &String| (!text.trim().is_empty()).then(|| text.parse::<Expression>()).transpose();
        let lag = match (parse(&self.leader)?, parse(&self.follower)?) {
            (Some(leader), Some(follower)) => Some([leader, follower]),
            (None, None) => None,
            _ => return Err("A lag needs two names".to_owned()),
        };
        Ok(Questions { condition: parse(&self.condition)?, motion: parse(&self.motion)?, lag })
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.set_width(820.0);
        ui.heading("Survey the queue");
        let mistake = Expression::parse(&self.condition).err().filter(|_| !self.condition.trim().is_empty());
        let hint = "A condition to search for, such as abs(imu.ax) > 2; or none";
        field::ui(
            ui,
            ("Condition", hint),
            &mut self.condition,
            &session.recording().channel_spellings(),
            mistake.as_ref(),
        );
        if ui.memory(|memory| memory.focused().is_none()) && ui.input(|input| input.keys_down.is_empty()) {
            ui.memory_mut(|memory| memory.request_focus(widgets::Field::id("Condition")));
        }
        ui.horizontal(|ui| {
            for (label, hint, text) in [
                ("Idling and jerk of", "the most telling", &mut self.motion),
                ("Lag from", "action", &mut self.leader),
                ("to", "observation.state", &mut self.follower),
            ] {
                ui.label(widgets::dim(label));
                widgets::search(ui, label, hint, text, 170.0);
            }
        });
        let (questions, work) = (self.questions(), session.tasks.writing());
        ui.horizontal(|ui| {
            let start = ui.add_enabled(questions.is_ok() && work.is_none(), widgets::primary("Survey"));
            let is_entered = start.enabled() && widgets::is_entered(ui);
            let start =
                start.on_disabled_hover_text(questions.clone().err().unwrap_or("Other work is under way".to_owned()));
            actions.extend(
                questions.ok().filter(|_| start.clicked() || is_entered).map(|own| Ask::Survey(Box::new(own)).into()),
            );
            if ui.add(Button::new("Close")).clicked() {
                ui.close();
            }
            ui.checkbox(&mut self.shows_all, "List the usual ones too");
            if work.is_some() {
                ui.spinner();
            }
        });
        let items = session.queue_table.as_ref().map_or(&[][..], |own| &own.queue.items);
        let is_current =
            |all: &&[Figures]| all.iter().map(|own| &own.recording).eq(items.iter().map(|item| &item.name));
        if let Some(all) = session.asking.survey.as_deref().filter(is_current) {
            self.figures_ui(ui, all, actions);
        }
    }

    fn figures_ui(&self, ui: &mut Ui, all: &[Figures], actions: &mut Vec<Action>) {
        let count = |holds: fn(&Figures) -> bool| all.iter().filter(|own| holds(own)).count();
        let holding = all
            .iter()
            .any(|own| own.hits.is_some())
            .then(|| format!("It holds in {}. ", count(|own| own.hits > Some(0))));
        let outliers = match count(|own| own.error.is_none()) {
            ..MIN_COMPARED => format!("Outliers need {MIN_COMPARED} recordings."),
            compared => format!("{} of {compared} unlike the others.", count(|own| !own.outliers.is_empty())),
        };
        ui.separator();
        ui.label(holding.unwrap_or_default() + &outliers);
        if let Some(own) = all.iter().find(|own| own.error.is_some()) {
            let told = format!(
                "{} not surveyed. {}: {}",
                count(|own| own.error.is_some()),
                own.recording,
                own.error.as_deref().unwrap_or_default()
            );
            ui.add(egui::Label::new(egui::RichText::new(told).color(theme::warning())).truncate());
        }
        let is_listed =
            |own: &Figures| self.shows_all || own.hits > Some(0) || !own.outliers.is_empty() || own.error.is_some();
        let listed: Vec<_> = all.iter().enumerate().filter(|(_, own)| is_listed(own)).collect();
        ui.spacing_mut().item_spacing.y = 0.0;
        row_ui(ui, &COLUMNS.map(|(title, ..)| title.to_owned()), None);
        let room = ui.content_rect().height() - 400.0;
        widgets::scroll_area(room).show_rows(ui, ROW_HEIGHT, listed.len(), |ui, rows| {
            for &(item, own) in &listed[rows] {
                if row_ui(ui, &wording::survey_row(own), Some(own))
                    .on_hover_text(own.error.as_deref().unwrap_or("Open it"))
                    .clicked()
                {
                    actions.extend([Action::ShowDialog(None), Queueing::Open(item).into()]);
                }
            }
        });
    }
}
