//! Measures how well the pictures keep up with the clock.

use hyperframes_model::Stream;

use crate::player::{Direction, Player};

/// After a seek, measuring begins once the picture is this near the wanted one.
const SETTLED_FRAMES: usize = 8;

/// Of all cameras, since playback last began or jumped.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    run: u64,
    /// How far behind the clock pictures have lately appeared.
    pub offset_s: Option<f64>,
    pub skipped: usize,
}

#[derive(Clone, Copy)]
pub struct Frames {
    pub wanted: usize,
    pub shown: usize,
}

/// Follows one camera from drawing to drawing.
#[derive(Default)]
pub struct PaceMeter {
    run: u64,
    last: Option<usize>,
    /// Whether `last` was new in the last drawing, and so has reached the screen just now.
    has_just_appeared: bool,
}

impl PaceMeter {
    pub fn observe(&mut self, player: &Player, stream: &Stream, frames: Option<Frames>, pace: &mut Pace) {
        let run = player.run_number();
        let Some(Frames { wanted, shown }) = frames.filter(|_| player.direction() == Some(Direction::Forward)) else {
            return;
        };
        if pace.run != run {
            *pace = Pace { run, ..Pace::default() };
        }
        if self.run != run || self.last.is_some_and(|last| wanted < last || shown < last) {
            *self = Self { run, ..Self::default() };
        }
        let Some(last) = self.last else {
            self.last = (shown <= wanted && wanted - shown <= SETTLED_FRAMES).then_some(shown);
            return;
        };
        if self.has_just_appeared {
            let offset_s = (player.position() - stream.time_of(last)).as_seconds_f64() / player.speed();
            pace.offset_s = Some(pace.offset_s.map_or(offset_s, |before| before + 0.05 * (offset_s - before)));
        }
        pace.skipped += (shown - last).saturating_sub(1);
        self.last = Some(shown);
        self.has_just_appeared = shown > last;
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use hyperframes_model::inspect::{self, Hints};
    use hyperframes_model::{Delta, StreamKind, Time};

    use super::*;

    #[test]
    fn a_window_at_half_the_frame_rate_skips_every_other_picture_and_is_one_drawing_late() {
        let times = (0..100).map(|frame| Time::ZERO + Delta::millis(20 * frame)).collect();
        let stream = Stream::new("camera", StreamKind::Video, inspect::stamped(times, &Hints::default()));
        let (start, mut player) = (Instant::now(), Player::default());
        player.set_bounds(stream.span(), start);
        player.play(Direction::Forward, start);
        let mut pace_meter = PaceMeter::default();
        let mut pace = Pace::default();
        for drawing in 0..=10 {
            player.tick(start + Duration::from_millis(40 * drawing));
            let frames = stream.frame_at(player.position()).map(|frame| Frames { wanted: frame, shown: frame });
            pace_meter.observe(&player, &stream, frames, &mut pace);
        }
        assert_eq!(pace.skipped, 10);
        assert!((pace.offset_s.unwrap() - 0.04).abs() < 1e-6);
    }
}
