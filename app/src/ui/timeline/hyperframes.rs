//! The hyperframes, coloured by status. Those too narrow to see share a cell, which takes the worst.

use egui::{Rangef, Rect, Stroke, StrokeKind, Ui};
use hyperframes_model::assemble::{Status, Windows};
use hyperframes_model::{Delta, Span};

use super::{Axis, Row};
use crate::ui::look::{paint, theme};
use crate::ui::memo::Memo;
use crate::ui::state::Verdict;

const NARROWEST_CELL: f32 = 3.0;
/// Closer boundaries would only grey the lanes.
const NARROWEST_RULED: f32 = 7.0;

struct Cell {
    x: Rangef,
    is_single: bool,
    verdict: Verdict,
}

#[derive(Default)]
pub struct HyperframeRow {
    cells: Memo<(Axis, u64), Vec<Cell>>,
}

fn cells(axis: Axis, windows: &Windows, judge: impl Fn(Span) -> Verdict) -> Vec<Cell> {
    let (mut cells, mut next) = (Vec::new(), windows.at(axis.span.start));
    while let Some(first) = next.filter(|first| first.span.start < axis.span.end) {
        let reach = first.span.start + axis.length_of(NARROWEST_CELL) - Delta::NANOSECOND;
        // A wide neighbour keeps its own cell.
        let is_narrow = |span: Span| axis.width_of(span.length()) < NARROWEST_CELL;
        let last = windows
            .at(reach)
            .and_then(|last| if is_narrow(last.span) { Some(last) } else { windows.get(last.index.checked_sub(1)?) });
        let last = last.filter(|last| last.index > first.index).unwrap_or(first);
        let span = first.span.hull(last.span);
        let x = axis.rect(span, Rangef::point(0.0), 1.0).x_range();
        cells.push(Cell { x, is_single: last.index == first.index, verdict: judge(span) });
        next = windows.get(last.index + 1);
    }
    cells
}

impl HyperframeRow {
    fn cells(&mut self, row: Row<'_>) -> &[Cell] {
        let (session, cutting) = (row.session, &row.session.cutting);
        self.cells
            .get((row.axis, cutting.revision), || cells(row.axis, cutting.windows(), |span| session.verdict(span)))
    }

    pub fn ui(&mut self, ui: &Ui, row: Row<'_>) {
        let (session, painter, y) = (row.session, row.painter(ui), row.body.y_range().shrink(2.0));
        row.title(ui, "Hyperframes");
        for Cell { x, is_single, verdict } in self.cells(row) {
            let seam = if *is_single && x.span() >= NARROWEST_CELL { 1.0 } else { 0.0 };
            let rect = Rect::from_x_y_ranges(x.min.round()..=(x.max.round() - seam).max(x.min.round() + 1.0), y);
            let (rect, colour) = match verdict.status {
                Status::Ok => (rect.shrink2(egui::vec2(0.0, 1.0)), theme::OK_FILL),
                Status::Partial => (rect.with_min_y(y.center()), theme::FAINT),
                Status::Anomalous => (rect, theme::of_status(verdict.status, verdict.has_lost_frames)),
            };
            painter.rect_filled(rect, if rect.width() > 6.0 { 2 } else { 0 }, colour);
            if verdict.has_lost_frames {
                paint::hatch(&painter, rect, theme::ERROR_FILL);
            }
        }
        let windows = session.cutting.windows();
        if let Some(current) = windows.at(session.playhead()).filter(|window| window.span.overlaps(row.axis.span)) {
            painter.rect_stroke(
                row.axis.rect(current.span, y, 3.0),
                2,
                Stroke::new(1.5, theme::TEXT),
                StrokeKind::Middle,
            );
        }
        row.tooltip(ui, |x| {
            let window = windows.at(row.axis.time_from_x(x))?;
            let status = session.verdict(window.span).status.name();
            Some(format!("Hyperframe {}: {status}\n{} – {}", window.index, window.span.start, window.span.end))
        });
    }

    pub fn paint_boundaries(&mut self, ui: &Ui, lanes: Row<'_>) {
        let painter = lanes.painter(ui);
        for cell in self.cells(lanes).iter().filter(|cell| cell.is_single && cell.x.span() >= NARROWEST_RULED) {
            painter.vline(cell.x.min.round() - 0.5, lanes.body.y_range(), Stroke::new(1.0, theme::CONTROL));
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
        let judge = |span: Span| Verdict { status: Status::Ok, has_lost_frames: span.contains(at(12_345)) };
        let cells = cells(axis, &windows, judge);
        assert_eq!(cells.len(), 400);
        assert_eq!(cells.iter().filter(|cell| cell.verdict.has_lost_frames).count(), 1);
    }
}
