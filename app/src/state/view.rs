//! The stretch of the timeline that the lanes show.

use hyperframes_model::{Delta, Span, Time};

/// Four samples of 192 kHz sound.
const SHORTEST: Delta = Delta::nanos(20_000);

/// It always lies within its bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct View {
    span: Span,
    bounds: Span,
}

impl View {
    pub fn span(&self) -> Span {
        self.span
    }

    /// A view of the whole stays one.
    pub(super) fn set_bounds(&mut self, bounds: Span) {
        let kept = if self.span == self.bounds { bounds } else { self.span };
        self.bounds = bounds;
        self.place(kept.start, kept.length());
    }

    fn place(&mut self, start: Time, length: Delta) {
        let length = length.max(SHORTEST).min(self.bounds.length());
        let start = start.min(self.bounds.end - length).max(self.bounds.start);
        self.span = Span::new(start, start + length);
    }

    pub(super) fn show(&mut self, span: Span) {
        self.place(span.start, span.length());
    }

    pub(super) fn fit(&mut self) {
        self.span = self.bounds;
    }

    pub(super) fn pan(&mut self, distance: Delta) {
        self.place(self.span.start + distance, self.span.length());
    }

    /// `around` keeps its place on screen; if it is not on screen, it comes to the middle.
    pub(super) fn zoom(&mut self, factor: f64, around: Time) {
        let old_ns = self.span.length().as_nanos_f64();
        let length = Delta::from_nanos_f64(old_ns / factor).max(SHORTEST).min(self.bounds.length());
        let share =
            Some((around - self.span.start).as_nanos_f64() / old_ns).filter(|share| (0.0..=1.0).contains(share));
        self.place(around - Delta::from_nanos_f64(length.as_nanos_f64() * share.unwrap_or(0.5)), length);
    }

    /// Brings a time that is off screen to the middle.
    pub(super) fn reveal(&mut self, time: Time) {
        if !self.span.contains(time) {
            self.pan(time - self.span.middle());
        }
    }

    /// Brings a time that has just left the screen to the opposite edge.
    pub(super) fn turn_page_to(&mut self, time: Time) {
        if time >= self.span.end {
            self.pan(time - self.span.start);
        } else if time < self.span.start {
            self.pan(time + Delta::NANOSECOND - self.span.end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zoom_holds_its_anchor_from_ten_hours_to_single_samples() {
        let mut view = View::default();
        view.set_bounds(Span::new(Time::ZERO, Time::ZERO + Delta::seconds(36_000)));
        let anchor = Time::ZERO + Delta::seconds(9000);
        (0..100).for_each(|_| view.zoom(1.5, anchor));
        assert_eq!(view.span().length(), SHORTEST);
        assert!((anchor - view.span().start - SHORTEST.scaled(1, 4)).abs() < Delta::nanos(10));
        (0..100).for_each(|_| view.zoom(0.5, anchor));
        assert_eq!(view.span(), view.bounds);
    }
}
