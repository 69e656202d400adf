//! Round times along the top of the lanes.

use egui::{Align2, Stroke, Ui, pos2};
use hyperframes_model::{Delta, Time};

use super::{Axis, Row};
use crate::ui::look::{fonts, theme};

/// The shortest round step whose labels do not crowd, and the decimals that they need.
fn step(axis: Axis) -> (Delta, usize) {
    let fractions =
        (0..9).flat_map(|power| [1, 2, 5].map(|digit| (Delta::nanos(digit * 10_i64.pow(power)), 9 - power as usize)));
    let clock =
        [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].into_iter().chain((0..22).map(|power| 3600 << power));
    let has_room = |&(step, decimals): &(Delta, usize)| {
        axis.width_of(step) >= 40.0 + fonts::FIGURE_WIDTH * format!("{:.decimals$}", axis.span.end).len() as f32
    };
    let mut steps = fractions.chain(clock.map(|seconds| (Delta::seconds(seconds), 0)));
    steps.find(has_room).unwrap_or((axis.span.length(), 0))
}

pub fn paint(ui: &Ui, row: Row<'_>) {
    let (painter, axis, body) = (row.painter(ui), row.axis, row.body);
    let (step, decimals) = step(axis);
    let first = axis.span.start.since_zero().whole_steps(step);
    for time in (first..=axis.span.end.since_zero().whole_steps(step)).map(|count| Time::ZERO + step * count) {
        let x = axis.x_from_time(time) + 0.5;
        let label = format!("{time:.decimals$}");
        painter.vline(x, body.y_range().shrink(5.0), Stroke::new(1.0, theme::faint()));
        if x >= body.left() && x + 5.0 + fonts::FIGURE_WIDTH * label.len() as f32 <= body.right() {
            painter.text(pos2(x + 5.0, body.center().y), Align2::LEFT_CENTER, label, fonts::figures(), theme::dim());
        }
    }
}
