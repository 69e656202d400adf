//! Gaps and other faults, drawn over a stream's lane.

use egui::{Painter, Rangef, Rect};
use hyperframes_engine::recording::TimelineFinding;
use hyperframes_model::{Severity, Stream};

use super::Axis;
use crate::ui::look::{paint, theme};

const NARROWEST_MARK: f32 = 2.5;

/// Where warnings and errors lie on screen, with those that touch joined. `findings` are in order of time.
pub fn stretches<'a>(axis: Axis, findings: impl IntoIterator<Item = &'a TimelineFinding>) -> Vec<(Rangef, Severity)> {
    let (mut warnings, mut errors) = (Vec::<Rangef>::new(), Vec::new());
    for TimelineFinding { finding, .. } in findings {
        let Some(span) = finding.span.filter(|span| span.start <= axis.span.end && span.end >= axis.span.start) else {
            continue;
        };
        let stretches = match finding.kind.severity() {
            Severity::Error => &mut errors,
            Severity::Warning => &mut warnings,
            Severity::Info => continue,
        };
        let x = axis.rect(span, Rangef::point(0.0), NARROWEST_MARK).x_range();
        match stretches.last_mut().filter(|last| x.min <= last.max) {
            Some(last) => last.max = last.max.max(x.max),
            None => stretches.push(x),
        }
    }
    let warnings = warnings.into_iter().map(|x| (x, Severity::Warning));
    warnings.chain(errors.into_iter().map(|x| (x, Severity::Error))).collect()
}

/// The signal stays in sight under these marks.
pub fn paint_stretches(painter: &Painter, y: Rangef, stretches: &[(Rangef, Severity)]) {
    for &(x, severity) in stretches {
        let rect = Rect::from_x_y_ranges(x, y);
        let colour = theme::of_severity(severity);
        painter.rect_filled(rect, 0, colour.gamma_multiply(if x.span() > 2.0 * NARROWEST_MARK { 0.14 } else { 0.6 }));
        painter.rect_filled(rect.with_max_y(y.min + 3.0), 0, colour);
    }
}

pub fn paint_gaps(painter: &Painter, axis: Axis, y: Rangef, stream: &Stream) {
    for (span, ()) in axis.thinned(NARROWEST_MARK, |from| stream.gap_from(from).map(|gap| (gap.span, ()))) {
        let rect = axis.rect(span, y, NARROWEST_MARK);
        if rect.width() < 2.0 * NARROWEST_MARK {
            painter.rect_filled(rect, 0, theme::error());
        } else {
            painter.rect_filled(rect, 0, theme::error_fill());
            paint::hatch(painter, rect, theme::error());
            painter.rect_filled(rect.with_max_y(y.min + 2.0), 0, theme::error());
        }
    }
}
