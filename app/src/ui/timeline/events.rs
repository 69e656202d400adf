//! A lane of moments: events with their text, or rows that hold nothing but a time.

use egui::{Align2, Rect, Ui, pos2};
use hyperframes_engine::store::Column;
use hyperframes_model::{Span, Stream, Time};

use super::Row;
use crate::ui::look::{fonts, paint, theme};

/// The first frame at or after `from`, as an instant and by its number.
pub fn next_frame(stream: &Stream, from: Time) -> Option<(Span, usize)> {
    let frame = stream.count_before(from);
    (frame < stream.timing().len()).then(|| (Span::instant(stream.time_of(frame)), frame))
}

pub fn paint(ui: &Ui, row: Row<'_>, stream: &Stream, labels: &Column<String>) {
    let axis = row.axis;
    let painter = ui.painter().with_clip_rect(row.body.expand(4.0));
    let next = |from| next_frame(stream, from);
    for (span, event) in axis.thinned(3.0, next) {
        let x = axis.x_from_time(span.start);
        painter.circle_filled(pos2(x, row.body.center().y), if labels.is_empty() { 2.0 } else { 3.5 }, theme::dim());
        if let Some(label) = labels.get(event) {
            let following = next(span.end).map_or(axis.x.max, |(span, _)| axis.x_from_time(span.start) - 6.0);
            let room = Rect::from_x_y_ranges(x + 8.0..=following.min(axis.x.max), row.body.y_range());
            paint::text(&painter, room, Align2::LEFT_CENTER, &label, fonts::small(), theme::text());
        }
    }
}
