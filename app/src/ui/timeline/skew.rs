//! A lane of how far each frame of one stream is from the nearest frame of another.

use egui::{Align2, Rect, Stroke, Ui, pos2, vec2};
use hyperframes_engine::analysis::skew::{self, Skew, SkewError};
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::Delta;

use super::{ROW_HEIGHT, Row};
use crate::ui::look::{fonts, paint, plots, theme};
use crate::ui::memo::Memo;
use crate::wording;

pub const HEIGHT: f32 = 44.0;
/// The lane's figures come from at most so many frames, which take a few milliseconds.
const MEASURED_FRAMES: usize = 20_000;

#[derive(Default)]
pub struct SkewLane {
    measured: Memo<(usize, usize, u64), Result<Skew, SkewError>>,
}

impl SkewLane {
    pub fn ui(&mut self, ui: &Ui, row: Row<'_>, [of, to]: [StreamRef<'_>; 2]) {
        let key = (of.index, to.index, row.session.recording_revision);
        let measured = self.measured.get(key, || Skew::measure(of.stream, to.stream, MEASURED_FRAMES));
        let painter = row.painter(ui);
        // The figures have the first line to themselves.
        let y = row.body.with_min_y(row.body.top() + fonts::small().size + 2.0).y_range().shrink(3.0);
        row.title(ui, "Skew");
        let names = row.header.with_min_y(row.header.top() + ROW_HEIGHT - 4.0).shrink2(vec2(12.0, 2.0));
        paint::name(ui.painter(), names, of.label, fonts::small(), theme::dim());
        let figures = measured.as_ref().map_or_else(ToString::to_string, wording::skew);
        paint::text(
            &painter,
            row.body,
            Align2::LEFT_TOP,
            &format!("to {}: {figures}", to.label),
            fonts::small(),
            theme::text(),
        );
        let Ok(Skew { worst, .. }) = measured else { return };

        let scale = worst.abs().max(Delta::millis(1)).as_nanos_f64();
        let skew_at = |x: f32| skew::of_frame(of.stream, to.stream, of.stream.frame_at(row.axis.time_from_x(x))?);
        painter.hline(row.axis.x, y.center(), Stroke::new(1.0, theme::faint()));
        for x in paint::steps(row.body.left(), 1.0).take_while(|&x| x < row.body.right()) {
            if let Some(skew) = skew_at(x).filter(|_| of.stream.span().contains(row.axis.time_from_x(x))) {
                let height = paint::narrow((skew.as_nanos_f64() / scale).clamp(-1.0, 1.0)) * y.span() / 2.0;
                painter.rect_filled(
                    Rect::from_center_size(pos2(x, y.center() - height), vec2(1.0, 2.0)),
                    0,
                    theme::accent(),
                );
            }
        }
        row.tooltip(ui, |x| Some(format!("{:+.3} ms", plots::millis(skew_at(x)?))));
    }
}
