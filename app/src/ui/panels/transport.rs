//! The controls of playback, and how well it keeps up.

use egui::{Align, Button, ComboBox, FontId, Label, Layout, RichText, Slider, Ui};
use hyperframes_engine::review::Decision;
use hyperframes_model::{Delta, StreamKind, Time};

use super::cameras::Pace;
use crate::player::{Direction, SPEEDS};
use crate::state::{Action, Edge, Edit, Landmark, Preference, Session, Transport};
use crate::ui::keys;
use crate::ui::look::icons::Icon;
use crate::ui::look::theme;
use crate::ui::look::widgets::{self, Emphasis, Field};
use crate::wording;

pub const TIME_FIELD: &str = "Time";

pub fn ui(ui: &mut Ui, session: &Session, pace: Pace, actions: &mut Vec<Action>) {
    ui.horizontal_centered(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        buttons_ui(ui, session, actions);
        ui.add_space(6.0);
        let (end, shown) = (session.recording().timeline().end(), session.playhead().to_string());
        let width = 16.0 + 9.7 * end.to_string().len() as f32;
        let typed = Field { name: TIME_FIELD, shown, width, font: FontId::monospace(16.0) }.ui(ui, str::parse::<Delta>);
        actions.extend(typed.map(|at| Action::Playback(Transport::GoTo(Time::ZERO + at))));
        ui.label(widgets::figures(format!("/ {end}")).color(theme::dim()));
        ui.add_space(10.0);

        let speed = session.playback.player.speed();
        let menu = ComboBox::from_id_salt("speed").width(64.0).selected_text(format!("{speed}×")).show_ui(ui, |ui| {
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
        ui.add_space(6.0);
        let next = Action::Step(Landmark::Finding, Direction::Forward);
        let button = keyed(ui, "Next finding", &next);
        if ui
            .add_enabled(session.next_finding(Direction::Forward).is_some(), button)
            .on_hover_text(keys::tip(ui.ctx(), "Go to it, and show its evidence", &next))
            .clicked()
        {
            actions.push(next);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            sound_ui(ui, session, actions);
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
    if ui.content_rect().width() < 1400.0 { button } else { button.shortcut_text(keys::hint(ui.ctx(), action)) }
}

fn marking_ui(ui: &mut Ui, actions: &mut Vec<Action>) {
    for (label, tip, action) in [
        ("In", "Begin a span at the playhead", Action::SetPoint(Edge::Start)),
        ("Out", "End the span at the playhead", Action::SetPoint(Edge::End)),
        ("Keep", "Make the span a segment to export", Edit::Decide(Decision::Keep).into()),
        ("Reject", "Mark the span as unusable", Edit::Decide(Decision::Reject).into()),
    ] {
        if ui.add(keyed(ui, label, &action)).on_hover_text(keys::tip(ui.ctx(), tip, &action)).clicked() {
            actions.push(action);
        }
    }
}

fn sound_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let Some(audible) = session.playback.audible else { return };
    let (recording, mut volume) = (session.recording(), session.preferences.volume);
    if widgets::slider(ui, "Volume", 70.0, Slider::new(&mut volume, 0.0..=1.0)).changed() {
        actions.push(Action::Prefer(Preference::SetVolume(volume)));
    }
    let (icon, verb) = if session.preferences.is_muted { (Icon::Muted, "Unmute") } else { (Icon::Sound, "Mute") };
    if widgets::icon_button(ui, icon, verb, Emphasis::Framed)
        .on_hover_text(keys::tip(ui.ctx(), "", &Action::Prefer(Preference::ToggleMute)))
        .clicked()
    {
        actions.push(Action::Prefer(Preference::ToggleMute));
    }
    let menu =
        ComboBox::from_id_salt("track").width(120.0).truncate().selected_text(recording.stream(audible).short_name);
    ui.allocate_ui_with_layout(egui::vec2(120.0, 24.0), Layout::left_to_right(Align::Center), |ui| {
        let menu = menu.show_ui(ui, |ui| {
            for each in recording.streams().filter(|each| each.stream.kind() == StreamKind::Audio) {
                if ui.selectable_label(each.index == audible, each.short_name).clicked() {
                    actions.push(Action::Playback(Transport::Hear(each.index)));
                }
            }
        });
        menu.response.accessible_name("Audible track").on_hover_text("The track that is heard");
    });
    ui.add_space(6.0);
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
