//! Converts between times and places on screen.

use egui::{PointerButton, Rangef, Rect, Response, Ui};
use hyperframes_model::{Delta, Span, Time};

use crate::state::{Action, Session, Transport};
use crate::ui::look::fonts;
use crate::ui::look::paint::{narrow, steps};

/// Places are clamped to this many points from the axis, so that an `f32` still tells pixels apart.
const MAX_OFFSET: f64 = 1e5;
/// Wheel travel that doubles the zoom.
const WHEEL_PER_DOUBLING: f32 = 90.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub span: Span,
    pub x: Rangef,
}

/// Unlike [`Rangef::clamp`], it takes a range that ends before it starts, as in a pane that is narrower than its margins.
fn clamp(x: f32, range: Rangef) -> f32 {
    x.clamp(range.min, range.max.max(range.min))
}

impl Axis {
    fn nanos_per_point(self) -> f64 {
        self.span.length().as_nanos_f64().max(1.0) / f64::from(self.x.span().max(1.0))
    }

    pub fn width_of(self, length: Delta) -> f32 {
        narrow((length.as_nanos_f64() / self.nanos_per_point()).clamp(-MAX_OFFSET, MAX_OFFSET))
    }

    pub fn length_of(self, width: f32) -> Delta {
        Delta::from_nanos_f64(f64::from(width) * self.nanos_per_point())
    }

    pub fn x_from_time(self, time: Time) -> f32 {
        self.x.min + self.width_of(time - self.span.start)
    }

    pub fn time_from_x(self, x: f32) -> Time {
        self.span.start + self.length_of(x - self.x.min)
    }

    /// The time at `x`, or at the nearest end of the axis.
    pub fn time_nearest(self, x: f32) -> Time {
        self.time_from_x(clamp(x, self.x))
    }

    /// The visible part of `span`, at least `least_width` wide so that nothing vanishes in a distant view.
    pub fn rect(self, span: Span, y: Rangef, least_width: f32) -> Rect {
        let [left, right] = [span.start, span.end].map(|time| clamp(self.x_from_time(time), self.x.expand(4.0)));
        let left = left.min(self.x.max - least_width);
        Rect::from_x_y_ranges(left..=right.max(left + least_width), y)
    }

    /// Round times with their labels, as many as there is room for.
    pub fn marks(self, session: &Session) -> Vec<(Time, String)> {
        session.looking.spelling.marks(session.time_format(), self.span, f64::from(self.x.span() / fonts::FIGURE_WIDTH))
    }

    /// A drag scrubs, a drag with another button pans, and a pinch zooms. So does the bare wheel, if `wheel_zooms`.
    pub fn pointer_ui(self, ui: &Ui, response: &Response, wheel_zooms: bool, actions: &mut Vec<Action>) {
        let is_scrubbing = ui.input(|input| {
            input.pointer.primary_down() && (input.pointer.primary_pressed() || input.pointer.delta().x != 0.0)
        });
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| is_scrubbing || response.clicked()) {
            actions.push(Transport::Scrub(self.time_nearest(pointer.x)).into());
        }
        let is_dragged_aside =
            response.dragged_by(PointerButton::Middle) || response.dragged_by(PointerButton::Secondary);
        let mut shift = if is_dragged_aside { response.drag_delta().x } else { 0.0 };
        if let Some(pointer) = ui.pointer_hover_pos().filter(|_| response.contains_pointer()) {
            let (pinch, wheel) = ui.input(|input| (input.zoom_delta(), input.smooth_scroll_delta()));
            let factor = pinch * if wheel_zooms { (wheel.y / WHEEL_PER_DOUBLING).exp2() } else { 1.0 };
            if factor.ln() != 0.0 {
                actions
                    .push(Transport::Zoom { factor: factor.into(), around: Some(self.time_nearest(pointer.x)) }.into());
            }
            shift += wheel.x;
        }
        if shift != 0.0 {
            actions.push(Transport::Pan(self.length_of(-shift)).into());
        }
    }

    /// Each column of the screen, and the times in it.
    pub fn columns(self) -> impl Iterator<Item = (f32, Span)> {
        let lefts = steps(self.x.min, 1.0).take_while(move |&x| x < self.x.max);
        lefts.map(move |x| (x, Span::new(self.time_from_x(x), self.time_from_x(x + 1.0))))
    }

    /// The visible ones of a series, but no two within `spacing`: the cost follows the width, not their number.
    /// `next` gives the first that ends after a time.
    pub fn thinned<T>(self, spacing: f32, next: impl Fn(Time) -> Option<(Span, T)>) -> impl Iterator<Item = (Span, T)> {
        let mut from = self.span.start;
        std::iter::from_fn(move || {
            let (span, item) = next(from).filter(|(span, _)| span.start.max(from) < self.span.end)?;
            from = span.end.max(span.start.max(from) + self.length_of(spacing).max(Delta::NANOSECOND));
            Some((span, item))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pane_narrower_than_its_margins_is_still_drawn() {
        let axis = Axis { span: Span::new(Time::ZERO, Time::ZERO + Delta::SECOND), x: Rangef::new(56.0, 24.0) };
        assert!(axis.rect(axis.span, Rangef::new(0.0, 1.0), 2.0).is_finite());
        assert_eq!(axis.time_nearest(40.0), Time::ZERO);
    }

    #[test]
    fn ten_hours_cost_one_step_per_spacing_and_hide_no_frame() {
        let axis =
            Axis { span: Span::new(Time::ZERO, Time::ZERO + Delta::seconds(36_000)), x: Rangef::new(0.0, 1000.0) };
        assert_eq!(axis.thinned(2.0, |from| Some((Span::instant(from), ()))).count(), 500);
        assert!(axis.rect(Span::instant(axis.span.middle()), Rangef::new(0.0, 1.0), 2.0).width() >= 2.0);
    }
}
