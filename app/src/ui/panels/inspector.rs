//! The hyperframe at the playhead: what each stream has in it, and should have.

use egui::{Align, Align2, Color32, FontId, Layout, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};
use hyperframes_model::StreamKind;
use hyperframes_model::assemble::Status;

use crate::state::{Session, WorstStatus};
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::wording;

const ROW_HEIGHT: f32 = 19.0;
const TITLES: [&str; 5] = ["expected", "actual", "missing", "late", "key"];
const WIDTHS: [f32; 5] = [58.0, 44.0, 50.0, 30.0, 28.0];

pub fn ui(ui: &mut Ui, session: &Session) {
    let part = session.part();
    let Some(window) = part.windows.at(session.playhead()) else { return };
    let hyperframe = part.hyperframe(window);
    let worst = WorstStatus::of(part, window, window);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.horizontal(|ui| {
        ui.label(widgets::strong(format!("Hyperframe {}", window.index)));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let decimals = if window.span.length() < hyperframes_model::Delta::millis(1) { 6 } else { 3 };
            let span = format!("[{:.decimals$}, {:.decimals$})", window.span.start, window.span.end);
            ui.add(egui::Label::new(widgets::figures(span).color(theme::dim())).truncate());
        });
    });
    if let Some(closing) = wording::closing(part, window) {
        ui.add(egui::Label::new(widgets::dim(closing).small()).truncate());
    }
    let colour =
        if worst.status == Status::Ok { theme::good() } else { theme::of_status(worst.status, worst.has_lost_frames) };
    row_ui(ui, (worst.status.name(), colour), &TITLES.map(str::to_owned), &fonts::small(), theme::dim());
    let area = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0);
    area.show_rows(ui, ROW_HEIGHT, hyperframe.streams.len(), |ui, rows| {
        for index in rows {
            let stream = &part.timeline.streams()[index];
            let counts = &hyperframe.streams[index];
            let key = match (stream.kind(), counts.has_keyframe) {
                (StreamKind::Video, true) => "yes",
                (StreamKind::Video, false) => "–",
                _ => "",
            };
            let [expected, missing] = [counts.expected, counts.expected.map(|_| counts.missing)]
                .map(|count| count.map_or("–".to_owned(), |count| count.to_string()));
            let cells = [expected, counts.actual.to_string(), missing, counts.late.to_string(), key.to_owned()];
            let colour = theme::of_status(counts.status, counts.missing > 0);
            row_ui(
                ui,
                (session.recording().stream(part.streams[index]).label, colour),
                &cells,
                &fonts::figures(),
                colour,
            );
        }
    });
}

fn row_ui(ui: &mut Ui, (name, name_colour): (&str, Color32), cells: &[String; 5], font: &FontId, colour: Color32) {
    let (mut room, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name} {}", cells.join(" ").trim_end())));
    // A narrow pane leaves out the last columns.
    let columns = if room.width() < 260.0 { 3 } else { WIDTHS.len() };
    for (cell, width) in cells.iter().zip(WIDTHS).take(columns).rev() {
        let taken = paint::text(ui.painter(), room, Align2::RIGHT_CENTER, cell, font.clone(), colour);
        room.max.x -= width.max(taken.width() + 7.0);
    }
    paint::name(ui.painter(), room, name, fonts::body(), name_colour);
}
