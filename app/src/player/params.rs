//! Where playback is after some time has passed.

use hyperframes_model::{Delta, Span, Time};

/// One run: playback at one speed from one place. A seek or any other change begins a new run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlaybackParams {
    pub from: Time,
    /// Negative runs backwards.
    pub speed: f64,
    pub bounds: Span,
    pub is_looping: bool,
}

impl PlaybackParams {
    /// `None` once it has left its bounds.
    pub fn position(&self, elapsed_s: f64) -> Option<Time> {
        let unbounded = self.from + Delta::from_seconds_f64(elapsed_s * self.speed);
        if self.is_looping {
            let inside =
                (unbounded - self.bounds.start).as_nanos().checked_rem_euclid(self.bounds.length().as_nanos())?;
            return Some(self.bounds.start + Delta::nanos(inside));
        }
        self.bounds.contains(unbounded).then_some(unbounded)
    }

    /// Where the playhead stays once the run has left its bounds.
    pub fn stop_position(&self) -> Time {
        if self.speed < 0.0 { self.bounds.start } else { (self.bounds.end - Delta::NANOSECOND).max(self.bounds.start) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(millis: i64) -> Time {
        Time::ZERO + Delta::millis(millis)
    }

    #[test]
    fn it_ends_or_wraps_in_both_directions() {
        let params =
            PlaybackParams { from: at(800), speed: 2.0, bounds: Span::new(at(0), at(1000)), is_looping: false };
        assert_eq!([0.05, 0.1].map(|elapsed| params.position(elapsed)), [Some(at(900)), None]);
        let looping = PlaybackParams { is_looping: true, ..params };
        assert_eq!(looping.position(0.25), Some(at(300)));
        assert_eq!(PlaybackParams { speed: -1.0, ..looping }.position(0.9), Some(at(900)));
    }
}
