//! The events and log lines of all streams as one list, which follows the playhead.

use egui::{Align2, ComboBox, Popup, Ui, vec2};
use hyperframes_engine::analysis::events::{self, Entry, Search};
use hyperframes_engine::document::Query;
use hyperframes_engine::formats::bag::Level;
use hyperframes_model::Severity;

use super::menus;
use crate::state::{Action, Session, Transport};
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::memo;

const ROW_HEIGHT: f32 = 20.0;
const LEVELS: [(Level, &str); 4] =
    [(Level::Debug, "All"), (Level::Info, "Info"), (Level::Warning, "Warnings"), (Level::Error, "Errors")];

#[derive(Default)]
pub struct Log {
    words: String,
    /// The place of the least level that is listed.
    level: usize,
    query: Query<Search, Vec<Entry>>,
    /// The entry that has been scrolled to.
    revealed: Option<Entry>,
}

impl Log {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            let menu =
                ComboBox::from_id_salt("level")
                    .width(60.0)
                    .show_index(ui, &mut self.level, LEVELS.len(), |place| LEVELS[place].1);
            menu.accessible_name("Least level");
            widgets::search(ui, "Search the log", "Search", &mut self.words, f32::INFINITY);
        });
        let search = Search { words: self.words.clone(), least: LEVELS[self.level].0 };
        let Some(answer) = self.query.fetch(&session.document, search, events::find) else { return };
        let entries = &answer.1;
        if entries.is_empty() {
            return widgets::placeholder(ui, "No entry passes the filter.");
        }
        let current = entries.partition_point(|entry| entry.time <= session.playhead()).checked_sub(1);
        let is_new = memo::update(&mut self.revealed, current.map(|row| entries[row]));
        widgets::rows(ui, ROW_HEIGHT, entries.len(), current.filter(|_| is_new), |ui, row| {
            entry_ui(ui, session, entries[row], current == Some(row), actions)
        });
    }
}

fn entry_ui(ui: &mut Ui, session: &Session, entry: Entry, is_current: bool, actions: &mut Vec<Action>) {
    let each = session.recording().stream(entry.stream);
    let text = each.content.table().and_then(|table| table.labels.get(entry.row)).unwrap_or_default();
    let time = session.spell(entry.time);
    let whole = format!("{time} {}: {}", each.label, text.chars().take(2000).collect::<String>());
    let response = widgets::row(ui, ROW_HEIGHT, &whole, is_current);
    let (painter, rect) = (ui.painter(), response.rect);
    let (severity, colour) = match entry.level {
        Level::Error => (Some(Severity::Error), theme::error()),
        Level::Warning => (Some(Severity::Warning), theme::warning()),
        Level::Info => (None, theme::text()),
        Level::Debug => (None, theme::dim()),
    };
    if let Some(severity) = severity {
        paint::severity_mark(painter, rect.left_center() + vec2(8.0, 0.0), severity);
    }
    let mut room = rect.with_min_x(rect.left() + 17.0).with_max_x(rect.right() - 6.0);
    room.min.x = paint::text(painter, room, Align2::LEFT_CENTER, &time, fonts::figures(), theme::dim()).right() + 8.0;
    if room.width() > 400.0 {
        room.max.x =
            paint::text(painter, room, Align2::RIGHT_CENTER, each.label, fonts::small(), theme::dim()).left() - 8.0;
    }
    paint::text(painter, room, Align2::LEFT_CENTER, &text.replace(char::is_control, " "), fonts::body(), colour);
    Popup::context_menu(&response).show(|ui| menus::item(ui, "Copy", true, Action::Copy(text.clone()), actions));
    if response.on_hover_text(whole).clicked() {
        actions.push(Transport::GoTo(entry.time).into());
    }
}
