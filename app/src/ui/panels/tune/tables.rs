//! A replay in figures: by stream, against the pinned settings, and as the cost of a batch.

use egui::{Align, Color32, Grid, Label, Layout, RichText, ScrollArea, Ui};
use hyperframes_engine::analysis::tune::{self, Advice, Figures, Windowing};
use hyperframes_engine::schema::settings::{Bytes, Group, SETTINGS};

use crate::state::{Action, Session};
use crate::ui::look::{theme, widgets};
use crate::ui::panels::rules;
use crate::wording;

fn table_ui(ui: &mut Ui, name: &str, rows: impl FnOnce(&mut Ui)) {
    let grid = Grid::new(name).min_row_height(15.0).spacing([14.0, 2.0]);
    ScrollArea::both().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| grid.show(ui, rows));
}

fn cell_ui(ui: &mut Ui, text: String, colour: Color32) {
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.label(widgets::figures(text).color(colour)));
}

pub fn streams_ui(ui: &mut Ui, session: &Session, figures: &Figures) {
    let setter = match session.cutting.current_advice() {
        Some(Advice::Take { set_by: (_, stream), .. }) => Some(stream.as_str()),
        _ => None,
    };
    table_ui(ui, "streams", |ui| {
        for title in [
            setter.map_or("", |_| "★ sets the watermark"),
            "late",
            "delay p50, p99, max (ms)",
            "lost",
            "latency p99",
            "held open",
            "arrivals",
        ] {
            ui.label(widgets::dim(title).small());
        }
        ui.end_row();
        for (each, result) in session.recording().streams().zip(&figures.streams) {
            let own = &result.figures;
            let mark = if setter == Some(each.stream.id()) { " ★" } else { "" };
            ui.label(RichText::new(format!("{}{mark}", each.label)).color(theme::series(each.index)));
            let warning = |count: usize| if count > 0 { theme::warning() } else { theme::text() };
            cell_ui(ui, format!("{} ({})", own.late, wording::percent(own.late, own.frames)), warning(own.late));
            let delays = session.cutting.delays.get(each.index).copied().flatten();
            cell_ui(
                ui,
                delays.map_or("–".to_owned(), |own| {
                    [own.p50, own.p99, own.max].map(|delay| wording::brief(1000.0 * delay.as_seconds_f64())).join(", ")
                }),
                theme::text(),
            );
            cell_ui(ui, (own.lost + own.evicted).to_string(), warning(own.lost + own.evicted));
            cell_ui(ui, result.latency.map_or("–".to_owned(), |latency| latency.p99.to_string()), theme::text());
            cell_ui(ui, wording::percent(own.held_open, figures.hyperframes), theme::text());
            ui.label(widgets::dim(wording::origin(result.origin)).small());
            ui.end_row();
        }
    });
}

const ROWS: [&str; 8] = [
    "Window, watermark",
    "Arrivals",
    "Late (worst share)",
    "Anomalous",
    "Latency p50, p99",
    "Latency, longest",
    "Peak buffer",
    "Held open most by",
];

fn column(session: &Session, windowing: &Windowing) -> Option<[String; 8]> {
    let (figures, settings) = (windowing.figures.as_ref()?, &windowing.settings);
    let late = figures.total(|stream| stream.late);
    let worst = figures
        .streams
        .iter()
        .map(|result| &result.figures)
        .max_by(|a, b| a.late_share().total_cmp(&b.late_share()))?;
    let holder =
        session.recording().streams().zip(&figures.streams).max_by_key(|(_, result)| result.figures.held_open)?;
    Some([
        format!(
            "{}, {}",
            settings.window_in_use().map_or("none".to_owned(), |window| window.to_string()),
            settings.watermark?
        ),
        figures.arrivals_word().to_owned(),
        format!("{late} ({})", wording::percent(worst.late, worst.frames)),
        format!("{} of {}", figures.anomalous, figures.hyperframes),
        figures.latency.map_or("–".to_owned(), |latency| format!("{}, {}", latency.p50, latency.p99)),
        figures.latency.map_or("–".to_owned(), |latency| latency.max.to_string()),
        format!("{}, {}", figures.peak.frames, Bytes(figures.peak.bytes)),
        holder.0.label.to_owned(),
    ])
}

pub fn figures_ui(ui: &mut Ui, session: &Session) {
    let trials = [("Now", Some(&session.cutting.windowing)), ("A", session.cutting.pinned.as_ref())];
    let columns: Vec<_> =
        trials.into_iter().filter_map(|(title, windowing)| Some((title, column(session, windowing?)?))).collect();
    table_ui(ui, "figures", |ui| {
        for title in [""].into_iter().chain(columns.iter().map(|(title, _)| *title)) {
            ui.label(widgets::strong(title));
        }
        ui.end_row();
        for (row, name) in ROWS.into_iter().enumerate() {
            ui.label(widgets::dim(name));
            for (_, cells) in &columns {
                cell_ui(ui, cells[row].clone(), theme::text());
            }
            ui.end_row();
        }
    });
}

pub fn cost_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let settings = session.cutting.in_force();
    let batching = tune::batching(session.recording(), &settings);
    let estimate = tune::estimate(&batching, &settings, session.cutting.windowing.figures.as_ref());
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for (name, text) in wording::cost(&batching, &estimate, &settings) {
            let colour = if name == "Fixed cost" && estimate.batching_pays == Some(false) {
                theme::warning()
            } else {
                theme::text()
            };
            ui.add(Label::new(RichText::new(format!("{name}: {text}")).color(colour).size(12.0)).truncate());
        }
        ui.add_space(4.0);
        let across = if ui.available_width() > 540.0 { 3 } else { 2 };
        Grid::new("inputs").spacing([8.0, 2.0]).show(ui, |ui| {
            for (place, setting) in SETTINGS.iter().filter(|setting| setting.group == Group::Cost).enumerate() {
                rules::row_ui(ui, session, setting, 68.0, actions);
                if (place + 1) % across == 0 {
                    ui.end_row();
                }
            }
        });
    });
}
