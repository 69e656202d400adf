//! The controls of playback, and how well it keeps up.

use egui::{Align, Button, ComboBox, FontId, Label, Layout, Margin, Panel, RichText, Ui};
use hyperframes_engine::review::Decision;
use hyperframes_engine::schema::annotation::Tag;
use hyperframes_engine::schema::workspace::TimeFormat;
use hyperframes_model::Time;

use super::cameras::Pace;
use super::{menus, sound};
use crate::player::{Direction, SPEEDS};
use crate::state::{Action, Edge, Edit, Landmark, Look, Session, Transport};
use crate::ui::keys;
use crate::ui::look::icons::Icon;
use crate::ui::look::theme;
use crate::ui::look::widgets::{self, Emphasis, Field};
use crate::wording;

pub const TIME_FIELD: &str = "Time";

pub const TIME_FORMATS: [(TimeFormat, &str); 4] = [
    (TimeFormat::Elapsed, "Elapsed"),
    (TimeFormat::Timecode, "Timecode"),
    (TimeFormat::Frame, "Frame"),
    (TimeFormat::WallClock, "Clock, UTC"),
];

pub fn panel_ui(ui: &mut Ui, panel: Panel, session: &Session, pace: Pace, actions: &mut Vec<Action>) {
    widgets::bar(panel, 36.0, Margin::symmetric(10, 0)).show(ui, |ui| controls_ui(ui, session, pace, actions));
}

fn time_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (end, shown) = (session.spell(session.recording().timeline().end()), session.spell(session.playhead()));
    let field =
        Field { name: TIME_FIELD, shown, width: 18.0 + 9.7 * end.len().max(9) as f32, font: FontId::monospace(16.0) };
    actions.extend(field.ui(ui, |text| session.parse_time(text)).map(|time| Transport::GoTo(time).into()));
    let current = TIME_FORMATS.iter().find(|(format, _)| *format == session.time_format()).map_or("", |(_, name)| name);
    let menu = ComboBox::from_id_salt("time format").width(90.0).selected_text(current).show_ui(ui, |ui| {
        for (format, name) in TIME_FORMATS {
            if ui
                .add_enabled(session.looking.spelling.offers(format), Button::selectable(name == current, name))
                .clicked()
            {
                actions.push(Look::Time(format).into());
            }
        }
        ui.separator();
        menus::item(ui, "Copy the time", true, Look::CopyTime.into(), actions);
    });
    menu.response.accessible_name("Format of times").on_hover_text(format!("The recording ends at {end}"));
}

fn controls_ui(ui: &mut Ui, session: &Session, pace: Pace, actions: &mut Vec<Action>) {
    ui.horizontal_centered(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.spacing_mut().button_padding.x = 8.0;
        buttons_ui(ui, session, actions);
        ui.add_space(4.0);
        time_ui(ui, session, actions);

        let speed = session.playback.player.speed();
        let menu = ComboBox::from_id_salt("speed").width(56.0).selected_text(format!("{speed}×")).show_ui(ui, |ui| {
            for choice in SPEEDS {
                if ui.selectable_label(choice.total_cmp(&speed).is_eq(), format!("{choice}×")).clicked() {
                    actions.push(Action::Playback(Transport::SetSpeed(choice)));
                }
            }
        });
        menu.response.accessible_name("Speed");
        if widgets::toggle(ui, "Loop", session.playback.player.is_looping())
            .on_hover_text(keys::tip(ui.ctx(), "Begin again at the end", &Action::Playback(Transport::ToggleLoop)))
            .clicked()
        {
            actions.push(Action::Playback(Transport::ToggleLoop));
        }
        ui.add_space(6.0);
        marking_ui(ui, actions);
        let next = Action::Step(Landmark::Finding, Direction::Forward);
        if ui.available_width() > 250.0 {
            ui.add_space(6.0);
            let button =
                ui.add_enabled(session.next_finding(Direction::Forward).is_some(), keyed(ui, "Next finding", &next));
            if button.on_hover_text(keys::tip(ui.ctx(), "Go to it, and show its evidence", &next)).clicked() {
                actions.push(next);
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            sound::ui(ui, session, actions);
            status_ui(ui, session, pace);
        });
    });
}

fn buttons_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (icon, verb) =
        if session.playback.player.direction().is_some() { (Icon::Pause, "Pause") } else { (Icon::Play, "Play") };
    for (icon, name, action) in [
        (Icon::ToStart, "Go to the start", Action::Playback(Transport::GoTo(Time::ZERO))),
        (Icon::StepBack, "Previous frame", Action::Step(Landmark::Frame, Direction::Backward)),
        (icon, verb, Action::Playback(Transport::TogglePlay)),
        (Icon::StepForward, "Next frame", Action::Step(Landmark::Frame, Direction::Forward)),
        (Icon::ToEnd, "Go to the end", Action::Playback(Transport::GoTo(Time::MAX))),
    ] {
        let emphasis = if action == Action::Playback(Transport::TogglePlay) { Emphasis::Lit } else { Emphasis::Framed };
        if widgets::icon_button(ui, icon, name, emphasis).on_hover_text(keys::tip(ui.ctx(), "", &action)).clicked() {
            actions.push(action);
        }
    }
}

/// With its key, where the window is wide enough.
fn keyed(ui: &Ui, label: &'static str, action: &Action) -> Button<'static> {
    let button = Button::new(label);
    if ui.max_rect().width() < 1400.0 { button } else { button.shortcut_text(keys::hint(ui.ctx(), action)) }
}

fn marking_ui(ui: &mut Ui, actions: &mut Vec<Action>) {
    for (label, tip, action) in [
        ("In", "Begin a span at the playhead", Action::SetPoint(Edge::Start)),
        ("Out", "End the span at the playhead", Action::SetPoint(Edge::End)),
        ("Keep", "Make the span a segment to export", Edit::Decide(Decision::Keep).into()),
        ("Reject", "Mark the span as unusable", Edit::Decide(Decision::Reject).into()),
        ("Annotate", "Label the span, or else this moment", Action::DraftAnnotation(Tag::default())),
    ] {
        if ui.add(keyed(ui, label, &action)).on_hover_text(keys::tip(ui.ctx(), tip, &action)).clicked() {
            actions.push(action);
        }
    }
}

fn status_ui(ui: &mut Ui, session: &Session, pace: Pace) {
    if let Some(failure) = session.playback.player.device_failure().filter(|_| ui.available_width() > 60.0) {
        let warning = Label::new(
            RichText::new(if ui.available_width() < 220.0 {
                "No sound device"
            } else {
                "No sound device: playing silently"
            })
            .color(theme::warning()),
        );
        ui.add(warning.truncate()).on_hover_text(failure);
    }
    if let Some(offset_s) = pace.offset_s.filter(|_| ui.available_width() > 150.0) {
        let text = format!("A/V {:+.0} ms · {} skipped", 1e3 * offset_s, wording::plural(pace.skipped, "frame"));
        let hint = "How far the pictures are behind the clock, and how many were passed over to keep up";
        ui.add(Label::new(widgets::dim(text).small()).truncate()).on_hover_text(hint);
    }
}
