//! The hyperframes, coloured by status. Those too narrow to see share a cell, which takes the worst.

use egui::{Rangef, Rect, Stroke, StrokeKind, Ui};
use hyperframes_engine::analysis::tune::StreamGroup;
use hyperframes_model::assemble::{Status, Window, Windows};
use hyperframes_model::{Delta, Span};

use super::{Axis, Row};
use crate::state::WorstStatus;
use crate::ui::look::{paint, theme};
use crate::ui::memo::Memo;
use crate::wording;

const NARROWEST_CELL: f32 = 3.0;
/// Closer boundaries would only grey the lanes.
const NARROWEST_RULED: f32 = 7.0;

struct Cell {
    x: Rangef,
    is_single: bool,
    worst: WorstStatus,
}

#[derive(Default)]
pub struct HyperframeRow {
    cells: Memo<(Axis, u64, usize), Vec<Cell>>,
}

/// Where a window is drawn. Of sliding ones, each has the step until the next begins.
pub fn own_span(windows: &Windows, window: Window) -> Span {
    let next = windows.get(window.index + 1).map_or(window.span.end, |next| next.span.start);
    Span::new(window.span.start, window.span.end.min(next))
}

fn cells(axis: Axis, windows: &Windows, judge: impl Fn(Window, Window) -> WorstStatus) -> Vec<Cell> {
    let mut cells = Vec::new();
    let mut next = windows.at(axis.span.start);
    while let Some(first) = next.filter(|first| first.span.start < axis.span.end) {
        let reach = first.span.start + axis.length_of(NARROWEST_CELL) - Delta::NANOSECOND;
        // A wide neighbour keeps its own cell.
        let is_narrow = |window| axis.width_of(own_span(windows, window).length()) < NARROWEST_CELL;
        let last = windows
            .at(reach)
            .and_then(|last| if is_narrow(last) { Some(last) } else { windows.get(last.index.checked_sub(1)?) });
        let last = last.filter(|last| last.index > first.index).unwrap_or(first);
        let x = axis.rect(Span::new(first.span.start, own_span(windows, last).end), Rangef::point(0.0), 1.0).x_range();
        cells.push(Cell { x, is_single: last.index == first.index, worst: judge(first, last) });
        next = windows.get(last.index + 1);
    }
    cells
}

impl HyperframeRow {
    fn cells(&mut self, row: Row<'_>, part: &StreamGroup) -> &[Cell] {
        let key = (row.axis, row.session.cutting.revision, row.session.playback.lead);
        self.cells.get(key, || cells(row.axis, &part.windows, |first, last| WorstStatus::of(part, first, last)))
    }

    pub fn ui(&mut self, ui: &Ui, row: Row<'_>, title: &str, part: &StreamGroup) {
        let (session, painter, y) = (row.session, row.painter(ui), row.body.y_range().shrink(2.0));
        row.title(ui, title);
        for Cell { x, is_single, worst } in self.cells(row, part) {
            let seam = if *is_single && x.span() >= NARROWEST_CELL { 1.0 } else { 0.0 };
            let rect = Rect::from_x_y_ranges(x.min.round()..=(x.max.round() - seam).max(x.min.round() + 1.0), y);
            let (rect, colour) = match worst.status {
                Status::Ok => (rect.shrink2(egui::vec2(0.0, 1.0)), theme::ok_fill()),
                Status::Partial => (rect.with_min_y(y.center()), theme::faint()),
                Status::Anomalous => (rect, theme::of_status(worst.status, worst.has_lost_frames)),
            };
            painter.rect_filled(rect, if rect.width() > 6.0 { 2 } else { 0 }, colour);
            if worst.has_lost_frames {
                paint::hatch(&painter, rect, theme::error_fill());
            }
        }
        let windows = &part.windows;
        if let Some(current) = windows.at(session.playhead()).filter(|window| window.span.overlaps(row.axis.span)) {
            painter.rect_stroke(
                row.axis.rect(current.span, y, 3.0),
                2,
                Stroke::new(1.5, theme::text()),
                StrokeKind::Middle,
            );
        }
        row.tooltip(ui, |x| {
            let window = windows.at(row.axis.time_from_x(x))?;
            let status = WorstStatus::of(part, window, window).status.name();
            let why = wording::closing(part, window).unwrap_or_else(|| format!("Cut: {}", window.cut.name()));
            Some(format!("Hyperframe {}: {status}\n{} – {}\n{why}", window.index, window.span.start, window.span.end))
        });
    }

    pub fn paint_boundaries(&mut self, ui: &Ui, lanes: Row<'_>) {
        let painter = lanes.painter(ui);
        for cell in self
            .cells(lanes, lanes.session.part())
            .iter()
            .filter(|cell| cell.is_single && cell.x.span() >= NARROWEST_RULED)
        {
            painter.vline(cell.x.min.round() - 0.5, lanes.body.y_range(), Stroke::new(1.0, theme::control()));
        }
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_model::Time;

    use super::*;

    #[test]
    fn one_bad_hyperframe_in_ten_hours_has_a_cell() {
        let at = |seconds| Time::ZERO + Delta::seconds(seconds);
        let axis = Axis { span: Span::new(Time::ZERO, at(36_000)), x: Rangef::new(0.0, 1200.0) };
        let windows = Windows::equal(Delta::millis(10), at(36_000)).unwrap();
        let judge = |first: Window, last: Window| WorstStatus {
            status: Status::Ok,
            has_lost_frames: first.span.hull(last.span).contains(at(12_345)),
        };
        let cells = cells(axis, &windows, judge);
        assert_eq!(cells.len(), 400);
        assert_eq!(cells.iter().filter(|cell| cell.worst.has_lost_frames).count(), 1);
    }
}
