//! The stretch from In to Out.

use egui::{Rangef, Rect, Stroke, Ui};

use super::Row;
use crate::ui::look::theme;

/// Over all of `row`.
pub fn paint(ui: &Ui, row: Row<'_>) {
    let (session, painter, y) = (row.session, row.painter(ui), row.body.y_range());
    if let Some(span) = session.marked_span().filter(|span| span.overlaps(row.axis.span)) {
        painter.rect_filled(row.axis.rect(span, y, 1.0), 0, theme::accent().gamma_multiply(0.16));
    }
    for (time, inward) in session.reviewing.points(session.recording()).into_iter().zip([7.0, -7.0]) {
        let Some(x) = time.map(|time| row.axis.x_from_time(time)) else { continue };
        painter.vline(x, y, Stroke::new(1.5, theme::accent()));
        for top in [y.min, y.max - 3.0] {
            painter.rect_filled(
                Rect::from_x_y_ranges(Rangef::new(x, x + inward).as_positive(), top..=top + 3.0),
                0,
                theme::accent(),
            );
        }
    }
}
