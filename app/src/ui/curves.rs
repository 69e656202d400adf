//! A channel's values as curves or as runs of states, for lanes and plots. Both break at every hole.

use std::ops::Range;

use egui::{Align2, Painter, Rangef, vec2};
use egui_plot::PlotPoint;
use hyperframes_engine::formats::table::Channel;
use hyperframes_model::{Delta, Span, Stream};

use super::axis::Axis;
use super::look::{fonts, paint, theme};
use crate::wording;

/// The unbroken stretches of one channel: the axis's x against the value.
pub type Pieces = Vec<Vec<PlotPoint>>;

/// The rows drawn at one place: a single one, or all those of a column.
pub struct Step {
    x: f64,
    rows: Range<usize>,
    follows_gap: bool,
}

/// One row beyond each edge is taken too, so that lines reach it.
pub fn steps(axis: Axis, stream: &Stream) -> Vec<Step> {
    let (visible, len) = (stream.frames_in(axis.span), stream.timing().len());
    let before = visible.start.saturating_sub(1)..visible.start;
    let groups = [before].into_iter().chain(axis.columns().map(|(_, span)| stream.frames_in(span)));
    let groups = groups.chain(std::iter::once(visible.end..(visible.end + 1).min(len)));
    let step = |rows: Range<usize>| {
        let (previous, time) = (stream.time_of(rows.start.saturating_sub(1)), stream.time_of(rows.start));
        let follows_gap = stream.missing_in(Span::new(previous, time + Delta::NANOSECOND)) > 0;
        // Not the axis's own mapping: that is clamped, which would bend a line to a distant row.
        let share = (time - axis.span.start).as_nanos_f64() / axis.span.length().as_nanos_f64();
        Step { x: f64::from(axis.x.min) + share * f64::from(axis.x.span()), rows, follows_gap }
    };
    groups.filter(|rows| !rows.is_empty()).map(step).collect()
}

pub fn pieces(steps: &[Step], channel: &Channel) -> Pieces {
    let (mut pieces, mut piece) = (Vec::new(), Vec::<PlotPoint>::new());
    for Step { x, rows, follows_gap } in steps {
        let extent = channel.extent(rows.clone()).filter(|extent| extent.iter().all(|value| value.is_finite()));
        if (*follows_gap || extent.is_none()) && !piece.is_empty() {
            pieces.push(std::mem::take(&mut piece));
        }
        if let Some([least, most]) = extent {
            let starts_low = piece.last().is_none_or(|last| last.y < f64::midpoint(least, most));
            let values = if starts_low { [least, most] } else { [most, least] };
            let places = [*x, x + 0.4].into_iter().zip(values).take(if least < most { 2 } else { 1 });
            piece.extend(places.map(|(x, y)| PlotPoint::new(x, y)));
        }
    }
    if !piece.is_empty() {
        pieces.push(piece);
    }
    pieces
}

/// The least and the greatest value, which differ; `None` if there are none.
pub fn extent<'a>(curves: impl IntoIterator<Item = &'a Pieces>) -> Option<[f64; 2]> {
    let values = curves.into_iter().flatten().flatten().map(|point| [point.y; 2]);
    let [least, most] = values.reduce(|[least, most], [value, _]| [least.min(value), most.max(value)])?;
    let margin = if least < most { 0.0 } else { least.abs().max(1.0) / 2.0 };
    Some([least - margin, most + margin])
}

/// A stretch in which a mode or a flag keeps its value. It has none where it changes within a column.
pub type Run = (Rangef, Option<f64>);

/// The last state lasts until `end`.
pub fn runs(steps: &[Step], channel: &Channel, end: f32) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let Some([least, most]) = channel.extent(step.rows.clone()).filter(|[least, _]| least.is_finite()) else {
            continue;
        };
        let next = steps.get(index + 1);
        let start = paint::narrow(step.x);
        let until = next.map_or(end, |next| if next.follows_gap { start + 1.0 } else { paint::narrow(next.x) });
        let value = (least >= most).then_some(least);
        match runs.last_mut().filter(|(x, own)| *own == value && x.max >= start) {
            Some((x, _)) => x.max = until,
            None => runs.push((Rangef::new(start, until), value)),
        }
    }
    runs
}

pub fn paint_runs(painter: &Painter, y: Rangef, name: &str, runs: &[Run]) {
    for &(x, value) in runs {
        let rect = egui::Rect::from_x_y_ranges(x, y).intersect(painter.clip_rect());
        let fill = match value {
            Some(0.0) => theme::control(),
            Some(value) => theme::tinted(theme::series(paint::whole(paint::narrow(value.abs() % 60.0)))),
            None => theme::faint(),
        };
        painter.rect_filled(rect.with_max_x((rect.right() - 1.0).max(rect.left() + 1.0)), 0, fill);
        if let Some(value) = value.filter(|_| y.span() >= 10.0).map(wording::number) {
            let text = if rect.width() > 9.0 * name.len() as f32 + 30.0 { format!("{name} {value}") } else { value };
            paint::text(
                painter,
                rect.shrink2(vec2(3.0, 0.0)),
                Align2::LEFT_CENTER,
                &text,
                fonts::small(),
                theme::text(),
            );
        }
    }
}

/// A reading with six significant digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        _ if value.is_nan() => "–".to_owned(),
        size if size < 1e15 && value.fract() == 0.0 => format!("{:.0}", value + 0.0),
        size if !(1e-4..1e15).contains(&size) => format!("{value:.3e}"),
        size => {
            let decimals = (0..9).take_while(|&power| size * 10_f64.powi(power) < 1e5).count();
            format!("{value:.decimals$}")
                .trim_end_matches(|digit| decimals > 0 && digit == '0')
                .trim_end_matches('.')
                .to_owned()
        }
    }
}

/// The row that holds at `time`. There is none in a gap, or after a periodic stream's end.
pub fn row_at(stream: &Stream, time: hyperframes_model::Time) -> Option<usize> {
    let has_ended = stream.timing().rate_hz().is_some() && time >= stream.span().end;
    stream.frame_at(time).filter(|_| stream.gap_at(time).is_none() && !has_ended)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_reading_keeps_its_digits_at_any_size() {
        let figures = [0.71, -0.012_345_678, 9.806_65, 1_200_000.4, 7.0, -1e-9, -0.0].map(super::figure);
        assert_eq!(figures, ["0.71", "-0.0123457", "9.80665", "1200000", "7", "-1.000e-9", "0"]);
    }
}
