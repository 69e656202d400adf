//! The Live pane: how each input and each stream is doing.

use egui::{Align2, Button, Label, Rect, RichText, Ui, pos2};
use hyperframes_engine::document::live::{Health, LinkState, StreamState};
use hyperframes_engine::schema::settings::Bytes;
use hyperframes_model::Time;

use crate::state::{Action, Look, Preference, Purpose, Session, Transport, Watching};
use crate::ui::keys;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::wording;

const ROW_HEIGHT: f32 = 22.0;
/// The columns from the right, each with its width and its place in [`wording::health`].
const COLUMNS: [(&str, f32, usize); 3] = [("delay", 62.0, 5), ("missing", 62.0, 4), ("rate", 96.0, 2)];

/// The sentence for streams that have stopped.
pub fn stopped(session: &Session) -> Option<String> {
    let stopped: Vec<&Health> = session.stopped_streams().collect();
    let first = stopped.first()?;
    let others = if stopped.len() > 1 { format!(" and {} more have", stopped.len() - 1) } else { " has".to_owned() };
    Some(format!("{}{others} sent nothing for {:.0} s.", first.id, first.silent_ns.as_seconds_f64().max(1.0)))
}

/// The way back to the newest frame, if the playhead has left it.
pub fn return_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let newest = Action::from(Transport::GoTo(Time::MAX));
    if session.document.is_following() && !session.following.is_at_newest() {
        let button = widgets::primary(&format!("Back to live ({})", keys::hint(ui.ctx(), &newest)));
        if ui.add(button).clicked() {
            actions.push(newest);
        }
    }
}

/// A line for each input that is not connected, and for a disk that is filling.
pub fn links_ui(ui: &mut Ui, session: &Session) {
    let Some(status) = session.document.live_status().filter(|_| session.document.is_following()) else { return };
    for (name, state) in &status.links {
        let (text, colour) = match state {
            LinkState::Connecting => ("connecting", theme::dim()),
            LinkState::Down(cause) => (cause.as_str(), theme::error()),
            LinkState::Ended => ("ended", theme::dim()),
            LinkState::Up if session.is_empty() => ("listening", theme::dim()),
            LinkState::Up => continue,
        };
        ui.add(Label::new(RichText::new(format!("{name}: {text}")).color(colour)).truncate());
    }
    if let Some(warning) = &status.room_warning {
        ui.add(Label::new(RichText::new(warning).color(theme::warning())).wrap());
    }
}

/// The cells of a row, from the right. Gives the room that is left for its name.
fn paint_cells(ui: &Ui, row: Rect, cells: [(&str, egui::Color32); 3], font: &egui::FontId) -> Rect {
    let mut room = row.shrink2(egui::vec2(4.0, 0.0));
    for ((text, colour), (_, width, _)) in cells.into_iter().zip(COLUMNS) {
        paint::text(
            ui.painter(),
            room.with_min_x(room.right() - width),
            Align2::RIGHT_CENTER,
            text,
            font.clone(),
            colour,
        );
        room.max.x -= width;
    }
    room.with_min_x(room.left() + 16.0)
}

fn row_ui(ui: &mut Ui, session: &Session, own: &Health, actions: &mut Vec<Action>) {
    let each = session.recording().streams().find(|each| each.stream.id() == own.id);
    let (texts, index) = (wording::health(own), each.map(|each| each.index));
    let row = widgets::row(ui, ROW_HEIGHT, &texts.join(", "), index.is_some() && session.looking.selected() == index);
    let colour = match own.state {
        _ if !session.document.is_following() => theme::faint(),
        StreamState::Running => theme::good(),
        StreamState::Quiet => theme::dim(),
        StreamState::Stopped => {
            ui.painter().rect_filled(row.rect, theme::RADIUS, theme::error_fill());
            theme::error()
        }
    };
    ui.painter().circle_filled(pos2(row.rect.left() + 9.0, row.rect.center().y), 4.0, colour);
    let [delay, missing, rate] = COLUMNS.map(|(.., place)| texts[place].as_str());
    let loss = if own.missing > 0 { theme::error() } else { theme::dim() };
    let rate = if own.state == StreamState::Running { (rate, theme::text()) } else { (texts[1].as_str(), colour) };
    let room = paint_cells(ui, row.rect, [(delay, theme::text()), (missing, loss), rate], &fonts::figures());
    paint::name(ui.painter(), room, each.map_or(&own.id, |each| each.label), fonts::body(), theme::text());
    if let Some(index) = index
        && row.clicked()
    {
        actions.push(Look::Select(index, None).into());
    }
}

pub fn ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let Some(status) = session.document.live_status() else { return };
    let is_following = session.document.is_following();
    ui.horizontal(|ui| {
        if ui
            .add_enabled(is_following, Button::new("Stop"))
            .on_hover_text("End the watch, and check all that has come")
            .clicked()
        {
            actions.push(Action::Watch(Watching::Stop));
        }
        if session.has_unkept_spool()
            && ui.button("Keep…").on_hover_text("End the watch, and move what has come into a folder").clicked()
        {
            actions.push(Action::AskFor(Purpose::KeepSpool(None)));
        }
        let alarm = widgets::toggle(ui, "Alarm", session.preferences.sounds_alarm)
            .on_hover_text("Beep while a stream has stopped");
        if alarm.clicked() {
            actions.push(Preference::ToggleAlarm.into());
        }
        if let Some(spool) = status.spool.as_ref().filter(|spool| spool.written() > 0) {
            let size = Bytes(usize::try_from(spool.written()).unwrap_or(usize::MAX));
            let text = if spool.is_kept() { format!("{size} recorded") } else { format!("{size}, not kept") };
            ui.add(Label::new(widgets::dim(text)).truncate()).on_hover_text(spool.folder.display().to_string());
        }
    });
    links_ui(ui, session);
    let (header, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 14.0), egui::Sense::hover());
    paint_cells(ui, header, COLUMNS.map(|(title, ..)| (title, theme::dim())), &fonts::small());
    // Those that have stopped must be seen without scrolling.
    let mut health: Vec<&Health> = status.health.iter().collect();
    health.sort_by_key(|own| own.state != StreamState::Stopped);
    widgets::rows(ui, ROW_HEIGHT, health.len(), None, |ui, row| row_ui(ui, session, health[row], actions));
}
