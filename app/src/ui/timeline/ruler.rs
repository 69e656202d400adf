//! Round times along the top of the lanes.

use egui::{Align2, Stroke, Ui, pos2};

use super::Row;
use crate::ui::look::{fonts, theme};

pub fn paint(ui: &Ui, row: Row<'_>) {
    let (painter, axis, body) = (row.painter(ui), row.axis, row.body);
    for (time, label) in axis.marks(row.session) {
        let x = axis.x_from_time(time) + 0.5;
        painter.vline(x, body.y_range().shrink(4.0), Stroke::new(1.0, theme::faint()));
        if x >= body.left() && x + 5.0 + fonts::FIGURE_WIDTH * label.len() as f32 <= body.right() {
            painter.text(pos2(x + 5.0, body.center().y), Align2::LEFT_CENTER, label, fonts::figures(), theme::dim());
        }
    }
}
