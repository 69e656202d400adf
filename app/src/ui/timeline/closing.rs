//! Watches a replay close. The playhead is the arrival clock: closed windows take the colour of the stream that
//! held them open, and open ones fill as their frames come.

use egui::{Shape, Stroke, StrokeKind, Ui, pos2, vec2};
use hyperframes_model::Span;
use hyperframes_model::tune::Traffic;

use super::Row;
use super::hyperframes::own_span;
use crate::ui::look::{paint, theme};
use crate::wording;

/// Of each stream's frames in a window, this many tell how full it is.
const SAMPLED: usize = 24;

/// The share of the frames of `span` that have come by `now`.
fn fullness(traffic: &Traffic, span: Span, now: hyperframes_model::Time) -> f32 {
    let arrivals = traffic.streams().iter().flat_map(|stream| stream.sample(span, SAMPLED));
    let (come, all) =
        arrivals.fold((0_usize, 0_usize), |(come, all), (_, arrival)| (come + usize::from(arrival <= now), all + 1));
    paint::narrow(come as f64 / all.max(1) as f64)
}

pub fn ui(ui: &Ui, row: Row<'_>) {
    let (part, now, painter) = (row.session.part(), row.session.playhead(), row.painter(ui));
    let (windows, y) = (&part.windows, row.body.y_range().shrink(2.0));
    row.title(ui, "Closing, held open by");
    let Some((traffic, replay)) = &part.live else { return };
    let next = |from| {
        let window = windows
            .at(from)
            .filter(|&window| own_span(windows, window).end > from)
            .or_else(|| windows.get(windows.index_at(from) + 1))?;
        Some((own_span(windows, window), window))
    };
    for (span, window) in row.axis.thinned(2.0, next) {
        let Some(closure) = replay.closure(window.index) else { continue };
        let rect = row.axis.rect(span, y, 2.0);
        let rect = rect.shrink2(vec2(if rect.width() > 4.0 { 0.5 } else { 0.0 }, 0.0));
        let holder = closure.held_by.map_or(theme::faint(), |stream| theme::series(part.streams[stream]));
        if closure.at <= now {
            painter.rect_filled(rect.shrink2(vec2(0.0, 3.0)), 0, holder);
        } else if span.start <= now {
            painter.rect_filled(
                rect.with_min_y(y.max - y.span() * fullness(traffic, window.span, now)),
                0,
                theme::selection(),
            );
            painter.rect_stroke(rect, 0, Stroke::new(1.0, theme::accent()), StrokeKind::Inside);
        } else {
            painter.rect_filled(rect.shrink2(vec2(0.0, 3.0)), 0, holder.gamma_multiply(0.35));
        }
    }
    row.tooltip(ui, |x| wording::closing(part, windows.at(row.axis.time_from_x(x))?));
}

pub fn paint_watermark(ui: &Ui, row: Row<'_>) {
    if let Some(watermark) = row.session.cutting.windowing.settings.watermark {
        let x = row.axis.x_from_time(row.session.playhead() - watermark);
        let ends = [row.body.top(), row.body.bottom()].map(|y| pos2(x, y));
        row.painter(ui).extend(Shape::dashed_line(&ends, Stroke::new(1.5, theme::warning()), 4.0, 3.0));
    }
}
