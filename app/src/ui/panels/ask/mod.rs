//! Asks the recording an expression as it is typed: its curve, where it holds, and what can be made of that.

mod curve;
pub mod field;

use std::sync::Arc;

use egui::{Button, Ui};
use hyperframes_engine::Job;
use hyperframes_engine::analysis::question;
use hyperframes_engine::document::Query;
use hyperframes_engine::recording::Recording;
use hyperframes_engine::recording::condition::Signal;
use hyperframes_engine::review::Clip;
use hyperframes_engine::schema::expression::{Expression, Mistake};
use hyperframes_model::{Delta, Span};

use self::curve::Curve;
use crate::player::Direction;
use crate::state::{Action, Ask, Choosing, Edit, Landmark, QUESTION_FIELD, Session};
use crate::ui::keys;
use crate::ui::look::widgets;
use crate::wording;

/// More segments than this are a mistake in the condition.
const MAX_KEPT: usize = 5000;

struct Found {
    expression: Expression,
    hits: Option<Arc<[Span]>>,
    /// What is drawn: of a condition, the quantity that it compares.
    title: String,
    signal: Signal,
}

/// `None` while nothing is typed.
type Reply = Option<Result<Found, Mistake>>;

#[expect(clippy::ptr_arg, reason = "a query passes its question by reference")]
fn reply(recording: &Recording, text: &String) -> Reply {
    let answer = |text: &str| {
        let expression = Expression::parse(text)?;
        question::answer(recording, &expression, &Job::default()).map(|answer| (expression, answer))
    };
    let found = |(expression, own): (Expression, hyperframes_engine::recording::condition::Answer)| {
        let compared = own.compared.and_then(|place| Some((&text[place.clone()], answer(&text[place]).ok()?.1.signal)));
        let (title, signal) = compared.unwrap_or((text, own.signal));
        Found { expression, hits: own.hits.map(Arc::from), title: title.to_owned(), signal }
    };
    (!text.trim().is_empty()).then(|| answer(text).map(found))
}

#[derive(Default)]
pub struct AskPane {
    text: String,
    query: Query<String, Reply>,
    /// The newest that had no mistake, which stays while the next is typed; and how many there have been.
    shown: Option<Arc<(String, Reply)>>,
    revision: u64,
    /// With the revision of the recording that has them.
    names: Option<(u64, Vec<String>)>,
    curve: Curve,
    pad: Delta,
    stream_name: String,
}

impl AskPane {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.spacing_mut().item_spacing = [6.0, 4.0].into();
        if self.names.take_if(|(revision, _)| *revision != session.recording_revision).is_some()
            && !session.document.is_following()
        {
            self.shown = None;
        }
        let (_, names) =
            self.names.get_or_insert_with(|| (session.recording_revision, session.recording().channel_spellings()));
        let newest = self.query.fetch(&session.document, self.text.clone(), reply);
        let mistake = newest.as_ref().filter(|own| own.0 == self.text).and_then(|own| own.1.as_ref()?.as_ref().err());
        let example = format!(
            "abs({}) > 2",
            names.iter().rfind(|name| name.rsplit('.').next() != Some("text")).map_or("imu.ax", String::as_str)
        );
        let is_typing = field::ui(ui, (QUESTION_FIELD, &example), &mut self.text, names, mistake);
        let is_new = |own: &Arc<(String, Reply)>| {
            !matches!(own.1, Some(Err(_))) && self.shown.as_ref().is_none_or(|shown| !Arc::ptr_eq(shown, own))
        };
        if let Some(newest) = newest.clone().filter(is_new) {
            self.shown = Some(newest);
            self.revision += 1;
        }
        let shown = self.shown.clone();
        let found = shown.as_ref().and_then(|own| own.1.as_ref()?.as_ref().ok());
        let hits = found.and_then(|found| found.hits.as_ref());
        if hits.map(Arc::as_ptr) != session.asking.hits.as_ref().map(Arc::as_ptr) {
            actions.push(Ask::Found(hits.cloned()).into());
        }
        let is_answered = newest.is_some_and(|own| own.0 == self.text);
        let Some(found) = found else {
            let help = "Compare channels with <, > and =, and join them with and, or and not. There are abs, norm, min, max, \
                        rate, mean(x, 1s), known, contains \"text\", and for 2s.";
            return widgets::placeholder(ui, if is_answered || self.text.is_empty() { help } else { "Searching…" });
        };
        if !is_typing {
            ui.horizontal(|ui| ui.add_enabled_ui(is_answered, |ui| self.uses_ui(ui, session, found, actions)));
        }
        self.curve.ui(
            ui,
            session,
            (self.revision, &found.title, &found.signal),
            hits.map_or(&[], |hits| hits),
            actions,
        );
    }

    fn uses_ui(&mut self, ui: &mut Ui, session: &Session, found: &Found, actions: &mut Vec<Action>) {
        if let Some(hits) = &found.hits {
            let length = hits.iter().fold(Delta::ZERO, |sum, hit| sum + hit.length());
            ui.label(if hits.is_empty() {
                "It never holds".to_owned()
            } else {
                format!("{}, {length}", wording::plural(hits.len(), "hit"))
            });
            for (label, direction) in [("Previous", Direction::Backward), ("Next", Direction::Forward)] {
                let step = Action::Step(Landmark::Finding, direction);
                let button = ui.add_enabled(!hits.is_empty(), Button::new(label));
                if button.on_hover_text(keys::hint(ui.ctx(), &step)).clicked() {
                    actions.push(step);
                }
            }
        }
        let config =
            egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
        egui::containers::menu::MenuButton::new("Use as…").config(config).ui(ui, |ui| {
            let before = actions.len();
            if let Some(hits) = &found.hits {
                self.condition_ui(ui, session, found.expression.text(), hits, actions);
            }
            self.derived_ui(ui, session, &found.expression, actions);
            if actions.len() > before {
                ui.close();
            }
        });
    }

    fn condition_ui(&mut self, ui: &mut Ui, session: &Session, text: &str, hits: &[Span], actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            let spans = question::padded(hits, self.pad, session.recording().timeline().span());
            let keep = ui.add_enabled(
                (1..=MAX_KEPT).contains(&spans.len()),
                Button::new(format!("Keep {}", wording::plural(spans.len(), "segment"))),
            );
            if keep.on_disabled_hover_text(format!("From 1 to {MAX_KEPT} can be kept")).clicked() {
                actions.push(
                    Edit::Add(
                        spans.into_iter().map(|span| Clip { span, note: text.to_owned(), ..Clip::default() }).collect(),
                    )
                    .into(),
                );
            }
            ui.label(widgets::dim("widened by"));
            ui.spacing_mut().button_padding.x = 8.0;
            let pads = [
                (Delta::ZERO, "0"),
                (Delta::millis(500), "0.5 s"),
                (Delta::seconds(2), "2 s"),
                (Delta::seconds(5), "5 s"),
            ];
            widgets::segmented_value(ui, &mut self.pad, &pads);
        });
        let mut settings = session.cutting.settings.clone();
        let is_cutting = settings.cut_where.iter().any(|own| own == text);
        if ui.button(if is_cutting { "Cut there no longer" } else { "Cut hyperframes at its edges" }).clicked() {
            settings.cut_where.retain(|own| own != text);
            if !is_cutting {
                settings.cut_where.push(text.to_owned());
            }
            actions.push(settings.into());
        }
        if ui.button("Copy as a rule for a profile").clicked() {
            actions.push(Action::Copy(format!("rules: [(name: \"my rule\", never: {text:?})],")));
        }
    }

    fn derived_ui(&mut self, ui: &mut Ui, session: &Session, expression: &Expression, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            let refusal = session.recording().refuses_derived(self.stream_name.trim(), expression);
            let add = ui.add_enabled(refusal.is_none(), Button::new("Add a stream named"));
            let (_, is_entered) = widgets::field(ui, "Name of the stream", &mut self.stream_name, 120.0);
            if add.on_disabled_hover_text(refusal.unwrap_or_default()).clicked() || is_entered && refusal.is_none() {
                let name = std::mem::take(&mut self.stream_name).trim().to_owned();
                actions.push(Action::Choose(Choosing::Derive(name, Some(expression.text().to_owned()))));
            }
        });
        for (name, text) in &session.recording().choices().streams.derived {
            if ui.button(format!("Take the stream {name} away")).on_hover_text(text).clicked() {
                actions.push(Action::Choose(Choosing::Derive(name.clone(), None)));
            }
        }
    }
}
