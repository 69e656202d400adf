//! A control for any setting, and the dialog that has them all.

use egui::{Grid, Label, RichText, ScrollArea, Ui};
use hyperframes_engine::analysis::tune;
use hyperframes_engine::schema::settings::{Form, Group, SETTINGS, Setting, Settings};
use hyperframes_model::Delta;

use crate::state::{Action, Session};
use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, theme};

const PRESETS: [&str; 4] = ["local", "wired", "wifi", "cellular"];
/// For the settings that can name a stream.
const EXAMPLES: [(&str, &str); 5] = [
    ("count", "like imu=200"),
    ("cut-on", "like events"),
    ("cut-where", "like gps.speed > 1"),
    ("heartbeat", "like 1s, or imu=1s"),
    ("network", "like imu=wifi,loss:1%"),
];

fn changed(session: &Session, setting: &Setting, texts: &[String]) -> Result<Settings, String> {
    let mut settings = session.cutting.settings.clone();
    setting.set(&mut settings, texts).map(|()| settings)
}

/// A field for the setting `name`. It refuses what cannot cut the recording, unless the settings already cannot.
pub fn field_ui(ui: &mut Ui, session: &Session, (label, name): (&str, &str), width: f32, actions: &mut Vec<Action>) {
    let Some(setting) = Setting::named(name) else { return };
    let (form, text) = (setting.form(), setting.texts(&session.cutting.in_force()).join("; "));
    let length = text.parse::<Delta>().ok().filter(|_| form == Form::Length);
    let parse = |typed: &str| {
        let texts = match (form, widgets::parse_length(typed, length.unwrap_or_default())) {
            (Form::Length, Ok(length)) => vec![length.exact()],
            (Form::List, _) => typed.split(';').filter(|each| !each.trim().is_empty()).map(str::to_owned).collect(),
            _ => vec![typed.to_owned()],
        };
        let settings = changed(session, setting, &texts)?;
        match tune::check(session.recording(), &settings) {
            Err(error) if session.cutting.error.is_none() => Err(error.to_string()),
            _ => Ok(settings),
        }
    };
    let is_derived = setting.group == Group::Cost && form == Form::Text && text == "none";
    let shown = if is_derived { "auto".to_owned() } else { length.map_or(text, widgets::spell_length) };
    let field = Field { name: label, shown, width, font: fonts::body() };
    actions.extend(field.hinting_ui(ui, "", parse).map(Action::from));
}

/// A row of a grid: the setting's name, and its control.
pub fn row_ui(ui: &mut Ui, session: &Session, setting: &Setting, width: f32, actions: &mut Vec<Action>) {
    let label = setting.name[..1].to_uppercase() + &setting.name[1..].replace('-', " ");
    let current = setting.texts(&session.cutting.settings).concat();
    ui.label(widgets::dim(&label)).on_hover_text(setting.help);
    let chosen = match setting.form() {
        Form::Switch => {
            let mut is_on = current == "yes";
            let is_changed = ui.checkbox(&mut is_on, "").accessible_name(&label).changed();
            is_changed.then_some(if is_on { "yes" } else { "no" })
        }
        Form::Choice(choices) => widgets::segmented(
            ui,
            current.as_str(),
            &choices.iter().map(|&choice| (choice, choice)).collect::<Vec<_>>(),
        ),
        _ => {
            field_ui(ui, session, (&format!("{label} setting"), setting.name), width, actions);
            None
        }
    };
    actions.extend(chosen.and_then(|text| changed(session, setting, &[text.to_owned()]).ok()).map(Action::from));
    if let Some((_, example)) = EXAMPLES.iter().find(|(name, _)| *name == setting.name) {
        ui.label(widgets::dim(*example).small());
    }
}

/// The presets, for all streams at once; a model for one stream stays.
fn presets_ui(ui: &mut Ui, session: &Session, setting: &Setting, actions: &mut Vec<Action>) {
    let (mut texts, general): (Vec<_>, Vec<_>) =
        setting.texts(&session.cutting.settings).into_iter().partition(|text| text.contains('='));
    ui.label(widgets::dim("Preset"));
    if let Some(preset) =
        widgets::segmented(ui, general.last().map_or("wired", String::as_str), &PRESETS.map(|name| (name, name)))
    {
        texts.insert(0, preset.to_owned());
        actions.extend(changed(session, setting, &texts).ok().map(Action::from));
    }
    ui.end_row();
}

pub fn dialog_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    ui.set_width(940.0);
    ui.heading("Rules");
    ui.label(widgets::dim("Point at a name for its meaning. In a list, part the entries with a semicolon."));
    ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 190.0).show(ui, |ui| {
        ui.horizontal_top(|ui| {
            for (column, groups) in
                [[Group::Sample, Group::Scene], [Group::Closing, Group::Arrivals]].into_iter().enumerate()
            {
                ui.add_space(20.0 * column as f32);
                Grid::new(column).spacing([12.0, 5.0]).show(ui, |ui| {
                    for group in groups {
                        ui.label(widgets::strong(group.title()).color(theme::accent()));
                        ui.end_row();
                        for setting in SETTINGS.iter().filter(|setting| setting.group == group) {
                            if setting.name == "network" {
                                presets_ui(ui, session, setting, actions);
                            }
                            row_ui(ui, session, setting, 170.0, actions);
                            ui.end_row();
                        }
                    }
                });
            }
        });
    });
    ui.horizontal(|ui| {
        if ui.button("Done").clicked() {
            ui.close();
        }
        if ui.button("Reset all").clicked() {
            actions.push(Settings::default().into());
        }
        if let Some(error) = &session.cutting.error {
            ui.add(Label::new(RichText::new(error).color(theme::error())).truncate());
        }
    });
}
