//! The queue's table.

use std::collections::BTreeMap;
use std::sync::Arc;

use egui::{
    Align, Align2, Button, CentralPanel, Frame, Layout, Margin, Painter, Panel, Rect, Sense, TextureHandle,
    TextureOptions, Ui, vec2,
};
use hyperframes_engine::Picture;
use hyperframes_engine::document::Covers;
use hyperframes_engine::schema::queue::Ruling;
use hyperframes_engine::schema::report::Verdict;

use crate::state::{Action, Column, Dialog, Listing, Purpose, QueueTableState, Queueing, Row, Session, Showing};
use crate::ui::keys;
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets;
use crate::ui::look::{fonts, paint, theme};
use crate::ui::memo;
use crate::wording;

pub const SEARCH_FIELD: &str = "Search";
const ROW_HEIGHT: f32 = 42.0;
const COVER_WIDTH: f32 = 64.0;

/// Each with its fixed width, and its share of the rest.
const COLUMNS: [(Option<Column>, &str, f32, f32); 8] = [
    (Some(Column::Verdict), "Verdict", 104.0, 0.0),
    (Some(Column::Name), "Recording", COVER_WIDTH + 8.0, 0.2),
    (Some(Column::Length), "Length", 88.0, 0.0),
    (Some(Column::Lost), "Lost", 76.0, 0.0),
    (None, "Hyperframes", 120.0, 0.0),
    (Some(Column::Worst), "Worst", 0.0, 0.58),
    (None, "Segments", 88.0, 0.0),
    (Some(Column::Review), "Review", 40.0, 0.22),
];

fn cells(row: Rect) -> [Rect; 8] {
    let (rest, mut left) = (row.width() - 20.0 - COLUMNS.iter().map(|column| column.2).sum::<f32>(), row.left() + 10.0);
    COLUMNS.map(|(.., fixed, share)| {
        left += fixed + share * rest;
        Rect::from_x_y_ranges(left - fixed - share * rest..=left - 14.0, row.y_range())
    })
}

fn verdict_colour(verdict: Verdict) -> egui::Color32 {
    if verdict == Verdict::Pass { theme::good() } else { theme::error() }
}

#[derive(Default)]
pub struct QueueTable {
    /// The row that has been scrolled to.
    revealed: Option<(usize, usize)>,
    covers: Option<Covers>,
    /// Those of the recordings in sight, by their index in the queue.
    textures: BTreeMap<usize, (Arc<Picture>, TextureHandle)>,
}

impl QueueTable {
    fn fetch_covers(&mut self, ui: &Ui, session: &Session, queue_table: &QueueTableState, items: &[usize]) {
        let covers = self.covers.get_or_insert_with(|| Covers::new(Arc::clone(&session.wake)));
        let pictures = covers.fetch(items.iter().map(|&item| queue_table.queue.items[item].clone()).collect());
        let mut old = std::mem::take(&mut self.textures);
        for (item, picture) in items.iter().zip(pictures).filter_map(|(&item, picture)| Some((item, picture?))) {
            let known = old.remove(&item).filter(|(known, _)| Arc::ptr_eq(known, &picture));
            let texture = if let Some((_, texture)) = known {
                texture
            } else {
                ui.request_repaint();
                ui.load_texture("cover", paint::colour_image(&picture), TextureOptions::LINEAR)
            };
            self.textures.insert(item, (picture, texture));
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, queue_table: &QueueTableState, actions: &mut Vec<Action>) {
        let bar = |panel: Panel, height| widgets::bar(panel, height, Margin::symmetric(16, 0));
        let mut listing = queue_table.listing.clone();
        bar(Panel::top("queue"), 46.0)
            .show(ui, |ui| ui.horizontal_centered(|ui| controls_ui(ui, session, &mut listing, actions)));
        bar(Panel::bottom("queue keys"), 32.0).show(ui, |ui| ui.horizontal_centered(|ui| footer_ui(ui, queue_table)));
        CentralPanel::no_frame().frame(Frame::new().fill(theme::backdrop()).inner_margin(6)).show(ui, |ui| {
            header_ui(ui, &mut listing);
            let cursor = queue_table
                .cursor()
                .and_then(|item| Some((queue_table.order.iter().position(|&each| each == item)?, item)));
            let is_new = memo::update(&mut self.revealed, cursor);
            if queue_table.order.is_empty() {
                return drop(ui.centered_and_justified(|ui| ui.label(widgets::dim("No recording passes the filter."))));
            }
            let mut in_sight = Vec::new();
            widgets::rows(
                ui,
                ROW_HEIGHT,
                queue_table.order.len(),
                cursor.filter(|_| is_new).map(|(place, _)| place),
                |ui, place| {
                    let item = queue_table.order[place];
                    let cell = row_ui(ui, queue_table, item, cursor.is_some_and(|cursor| cursor.0 == place), actions);
                    if let Some((_, texture)) = self.textures.get(&item) {
                        let size = texture.resolution_vec2() * (cell.size() / texture.resolution_vec2()).min_elem();
                        paint::image(
                            ui.painter(),
                            texture,
                            Rect::from_center_size(cell.center(), size),
                            egui::Color32::WHITE,
                        );
                    }
                    in_sight.push(item);
                },
            );
            self.fetch_covers(ui, session, queue_table, &in_sight);
        });
        if listing != queue_table.listing {
            actions.push(Queueing::List(listing).into());
        }
    }
}

fn controls_ui(ui: &mut Ui, session: &Session, listing: &mut Listing, actions: &mut Vec<Action>) {
    widgets::segmented_value(ui, &mut listing.showing, &Showing::ALL);
    widgets::search(ui, SEARCH_FIELD, SEARCH_FIELD, &mut listing.search, 150.0);
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let profile = session.profile().map(|(path, _)| path.file_name().unwrap_or_default().display());
        for (button, action) in [
            (widgets::primary("Export kept…"), Queueing::PlanExport.into()),
            (Button::new("Survey…"), Action::ShowDialog(Some(Dialog::Survey))),
            (Button::new("Report…"), Action::AskFor(Purpose::QueueReport)),
            (Button::new("List…"), Action::AskFor(Purpose::QueueList)),
            profile.map_or((Button::new("Use a profile…"), Action::AskFor(Purpose::UseProfile)), |name| {
                (Button::new(format!("Edit {name}…")), Action::ShowDialog(Some(Dialog::Profile)))
            }),
        ] {
            if ui.add(button).clicked() {
                actions.push(action);
            }
        }
        super::verdict::progress_ui(ui, session, actions);
    });
}

fn footer_ui(ui: &mut Ui, queue_table: &QueueTableState) {
    let (all, unchecked) = (queue_table.rows.len(), queue_table.unchecked());
    let failed = queue_table.rows.iter().flatten().filter(|row| row.verdict == Verdict::Fail).count();
    let decided = queue_table.queue.decided();
    let checking = if unchecked > 0 { format!(", {unchecked} to be checked") } else { String::new() };
    ui.label(format!("{}{checking}: {failed} fail, {decided} decided", wording::plural(all, "recording")));
    // A hint follows the user's changes. The table's own keys have none, as they cannot be changed.
    let key = |binding: &keys::Binding| {
        let hint = keys::hint(ui.ctx(), &binding.action);
        if hint.is_empty() { keys::spelling(ui.ctx(), binding.shortcut) } else { hint }
    };
    let spell = |(label, bindings): keys::Entry| {
        let first: Vec<_> = bindings.iter().take(2).map(key).collect();
        format!("{} {}", first.join(" "), label.to_lowercase())
    };
    let hints: Vec<_> =
        keys::ruling().into_iter().take(2).chain(keys::queue_table().into_iter().take(4)).map(spell).collect();
    let room = ui.available_rect_before_wrap();
    paint::text(ui.painter(), room, Align2::RIGHT_CENTER, &hints.join("  ·  "), fonts::small(), theme::dim());
}

fn alignment(column: Option<Column>) -> Align2 {
    if matches!(column, Some(Column::Length | Column::Lost)) { Align2::RIGHT_CENTER } else { Align2::LEFT_CENTER }
}

fn header_ui(ui: &mut Ui, listing: &mut Listing) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 22.0));
    for (cell, (column, title, ..)) in cells(rect).into_iter().zip(COLUMNS) {
        let is_sorted = column == Some(listing.column);
        let taken = paint::text(
            ui.painter(),
            cell,
            alignment(column),
            title,
            fonts::body(),
            if is_sorted { theme::text() } else { theme::dim() },
        );
        if is_sorted {
            let icon = if listing.is_reversed { Icon::Raised } else { Icon::Expanded };
            icon.paint(ui.painter(), taken.right_center() + vec2(8.0, 0.0), theme::text());
        }
        let Some(column) = column else { continue };
        let response = ui.interact(cell, ui.scope_id().with(title), Sense::click());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Sort by {title}")));
        if response.clicked() {
            listing.column = column;
            listing.is_reversed = is_sorted && !listing.is_reversed;
        }
    }
}

fn paint_statuses(painter: &Painter, cell: Rect, statuses: &str) {
    let width = cell.width() / statuses.len().max(1) as f32;
    for (x, letter) in paint::steps(cell.left(), width).zip(statuses.chars()) {
        let (colour, height) = match letter {
            'x' => (theme::error(), 15.0),
            'w' => (theme::warning(), 15.0),
            '.' => (theme::ok_fill(), 9.0),
            _ => (theme::faint(), 3.0),
        };
        painter.rect_filled(
            Rect::from_min_size(egui::pos2(x, cell.center().y - height / 2.0), vec2(width, height)),
            0,
            colour,
        );
    }
}

/// Gives the place for its cover.
fn row_ui(
    ui: &mut Ui,
    queue_table: &QueueTableState,
    item: usize,
    is_current: bool,
    actions: &mut Vec<Action>,
) -> Rect {
    let (name, row, ruling) =
        (&queue_table.queue.items[item].name, queue_table.rows[item].as_ref(), queue_table.queue.ruling(item));
    let scope = |row: &Row| if row.is_deep { "" } else { " (timing)" };
    let verdict = &row.map_or("…".to_owned(), |row| format!("{}{}", row.verdict.name(), scope(row)));
    let oddity = queue_table.oddity(item);
    let worst = oddity.as_deref().unwrap_or(row.map_or("", |row| &row.worst));
    let review = match ruling {
        None => String::new(),
        Some(ruling) if ruling.note.is_empty() => ruling.word().to_owned(),
        Some(ruling) => format!("{}: {}", ruling.word(), ruling.note),
    };
    let signature = ruling.map(Ruling::signature).unwrap_or_default();
    let [kept, rejected] = row.map(|row| row.segments).unwrap_or_default();
    let segments = [(kept, "kept"), (rejected, "rejected")]
        .map(|(count, word)| if count > 0 { format!("{count} {word}") } else { String::new() });
    let all = format!("{name}: {verdict} {worst} {review} {signature} {}", segments.join(" "));
    let response = widgets::row(ui, ROW_HEIGHT, all.trim_end(), is_current);
    let (painter, mut cells) = (ui.painter(), cells(response.rect));
    let cover = cells[1].with_max_x(cells[1].left() + COVER_WIDTH).shrink2(vec2(0.0, 3.0));
    painter.rect_filled(cover, 2, theme::grid());
    cells[1].min.x = cover.right() + 8.0;
    let lines = |cell: Rect, lines: [(&str, egui::Color32); 2]| {
        let lines = lines.into_iter().filter(|(text, _)| !text.is_empty());
        let first = cell.translate(vec2(0.0, -8.0 * (lines.clone().count() as f32 - 1.0)));
        for ((text, colour), down) in lines.zip([0.0, 16.0]) {
            let text = text.replace(char::is_control, " ");
            paint::text(
                painter,
                first.translate(vec2(0.0, down)),
                Align2::LEFT_CENTER,
                &text,
                egui::FontId::proportional(12.0),
                colour,
            );
        }
    };
    let text = |column: usize, text: &str, font, colour| {
        paint::text(
            painter,
            cells[column],
            alignment(COLUMNS[column].0),
            &text.replace(char::is_control, " "),
            font,
            colour,
        )
    };
    text(0, verdict, fonts::strong(13.0), row.map_or(theme::dim(), |row| verdict_colour(row.verdict)));
    text(1, name, fonts::strong(13.0), if queue_table.open == Some(item) { theme::accent() } else { theme::text() });
    if let Some(row) = row {
        text(2, &row.length.to_string(), fonts::figures(), theme::dim());
        text(
            3,
            &wording::share(row.share_lost),
            fonts::figures(),
            if row.share_lost > 0.0 { theme::text() } else { theme::dim() },
        );
        paint_statuses(painter, cells[4], &row.statuses);
        let colour = match row.verdict {
            Verdict::Fail => theme::text(),
            Verdict::Pass if oddity.is_some() => theme::warning(),
            Verdict::Pass => theme::dim(),
        };
        text(5, worst, fonts::body(), colour);
    }
    lines(cells[6], [(&segments[0], theme::good()), (&segments[1], theme::error())]);
    let colour = if ruling.is_some_and(|ruling| ruling.accepted) { theme::good() } else { theme::error() };
    lines(cells[7], [(&review, colour), (&signature, theme::dim())]);
    let response = response.on_hover_text_at_pointer(format!("{name}\n{worst}\n{review}").trim_end());
    if response.double_clicked() {
        actions.push(Queueing::Open(item).into());
    } else if response.clicked() {
        actions.push(Queueing::PointAt(item).into());
    }
    cover
}
