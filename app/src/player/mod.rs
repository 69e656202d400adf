//! The playhead and its clock. What is audible sets the time; without sound, a monotonic clock does.

mod audio_output;
mod params;
mod voices;

use std::time::{Duration, Instant};

use hyperframes_model::{Delta, Span, Time};

use self::audio_output::AudioOutput;
use self::params::PlaybackParams;
pub use self::voices::Voice;

pub const SPEEDS: [f64; 6] = [0.25, 0.5, 1.0, 1.5, 2.0, 4.0];
/// How much sound is played for each move of a scrub.
const SCRUB_SOUND: Duration = Duration::from_millis(90);
/// How long the sound device stays open after a scrub.
const SCRUB_LINGER: Duration = Duration::from_secs(2);

/// Beeps three times, whatever the volume, unless it is dropped before.
pub struct Alarm(#[expect(dead_code, reason = "it keeps the device open")] AudioOutput);

impl Alarm {
    pub fn sound() -> Self {
        let bounds = Span::new(Time::ZERO, Time::ZERO + Delta::millis(600));
        Self(AudioOutput::start(
            Vec::new(),
            PlaybackParams { from: Time::ZERO, speed: 1.0, bounds, is_looping: false },
            1.0,
        ))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Backward,
    Forward,
}

enum Clock {
    Sound(AudioOutput),
    Monotonic { since: Instant },
}

struct Run {
    params: PlaybackParams,
    clock: Clock,
    elapsed_s: f64,
}

pub struct Player {
    bounds: Span,
    position: Time,
    speed: f64,
    is_looping: bool,
    /// A part of the bounds that is played over and over, until the playhead is moved out of it.
    stretch: Option<Span>,
    gain: f32,
    voices: Vec<Voice>,
    /// The device that sounds a scrub, and when it last did.
    scrub: Option<(AudioOutput, Instant)>,
    run: Option<Run>,
    run_number: u64,
    device_failure: Option<String>,
}

impl Default for Player {
    fn default() -> Self {
        Self {
            bounds: Span::default(),
            position: Time::ZERO,
            speed: 1.0,
            is_looping: false,
            stretch: None,
            gain: 1.0,
            voices: Vec::new(),
            scrub: None,
            run: None,
            run_number: 0,
            device_failure: None,
        }
    }
}

impl Player {
    /// As of the last [`Self::tick`].
    pub fn position(&self) -> Time {
        self.position
    }

    /// Where the playhead will be in `lead_s` seconds.
    pub fn position_in(&self, lead_s: f64) -> Time {
        let Some(Run { params, elapsed_s, .. }) = &self.run else { return self.position };
        // The lead is at most the time played so far, since nothing tells when a device that is still silent will start.
        params.position(elapsed_s + lead_s.min(*elapsed_s)).unwrap_or(params.stop_position())
    }

    /// `None` while paused.
    pub fn direction(&self) -> Option<Direction> {
        self.run.as_ref().map(|run| if run.params.speed < 0.0 { Direction::Backward } else { Direction::Forward })
    }

    /// Changes whenever playback begins, jumps or changes its speed.
    pub fn run_number(&self) -> u64 {
        self.run_number
    }

    pub fn speed(&self) -> f64 {
        self.speed
    }

    pub fn is_looping(&self) -> bool {
        self.is_looping || self.stretch.is_some()
    }

    pub fn stretch(&self) -> Option<Span> {
        self.stretch
    }

    pub fn loop_within(&mut self, stretch: Option<Span>, now: Instant) {
        let inside = stretch.map(|span| Span::new(span.start.max(self.bounds.start), span.end.min(self.bounds.end)));
        self.stretch = inside.filter(|span| span.start < span.end);
        if let Some(span) = self.stretch.filter(|span| !span.contains(self.position)) {
            self.position = span.start;
        }
        self.restart(self.direction(), now);
    }

    /// Why the last attempt to play sound failed.
    pub fn device_failure(&self) -> Option<&str> {
        self.device_failure.as_deref()
    }

    pub fn set_bounds(&mut self, bounds: Span, now: Instant) {
        self.bounds = bounds;
        self.seek(self.position, now);
    }

    /// For bounds that only grow. A run that is under way is not restarted, so it still stops at the old end.
    pub fn extend_bounds(&mut self, bounds: Span) {
        self.bounds = bounds;
    }

    pub fn set_voices(&mut self, voices: Vec<Voice>, now: Instant) {
        self.voices = voices;
        self.scrub = None;
        let direction = self.direction();
        self.run = None;
        self.restart(direction, now);
    }

    /// While paused, it plays a moment of the sound at the playhead.
    pub fn sound_scrub(&mut self, now: Instant) {
        // A moment that was cut off at every move of the pointer would never reach the device.
        let is_sounding = self.scrub.as_ref().is_some_and(|(_, last)| now < *last + SCRUB_SOUND * 2 / 3);
        if self.run.is_some() || self.voices.is_empty() || is_sounding {
            return;
        }
        let bounds = Span::new(self.position, self.position + Delta::from_seconds_f64(SCRUB_SOUND.as_secs_f64()));
        let params = PlaybackParams { from: self.position, speed: 1.0, bounds, is_looping: false };
        let output = if let Some((output, _)) = self.scrub.take() {
            output.set_params(params);
            output
        } else {
            AudioOutput::start(self.voices.clone(), params, self.gain)
        };
        self.scrub = Some((output, now));
    }

    /// Closes the device once a scrub is over. Gives how long it still stays open.
    pub fn end_scrub(&mut self, now: Instant) -> Option<Duration> {
        self.scrub.take_if(|(_, last)| *last + SCRUB_LINGER <= now);
        self.scrub.as_ref().map(|(_, last)| *last + SCRUB_LINGER - now)
    }

    pub fn set_gain(&mut self, gain: f32) {
        self.gain = gain;
        if let Some(Run { clock: Clock::Sound(output), .. }) = &self.run {
            output.set_gain(gain);
        }
        // Playback takes over the device that a scrub has left open.
        if let Some((output, _)) = &self.scrub {
            output.set_gain(gain);
        }
    }

    pub fn set_speed(&mut self, speed: f64, now: Instant) {
        self.speed = speed;
        self.restart(self.direction(), now);
    }

    pub fn set_looping(&mut self, is_looping: bool, now: Instant) {
        self.is_looping = is_looping;
        self.stretch = None;
        self.restart(self.direction(), now);
    }

    pub fn seek(&mut self, time: Time, now: Instant) {
        self.position = time.min(self.bounds.end - Delta::NANOSECOND).max(self.bounds.start);
        self.stretch.take_if(|span| !span.contains(self.position));
        self.restart(self.direction(), now);
    }

    /// From the end, it plays again from the start. The device gets another chance each time.
    pub fn play(&mut self, direction: Direction, now: Instant) {
        if direction == Direction::Forward && self.position + Delta::NANOSECOND >= self.bounds.end {
            self.position = self.stretch.unwrap_or(self.bounds).start;
        }
        self.device_failure = None;
        self.restart(Some(direction), now);
    }

    pub fn pause(&mut self) {
        self.run = None;
    }

    /// J and L: the first press plays, and each further one in that direction doubles the speed.
    pub fn shuttle(&mut self, direction: Direction, now: Instant) {
        let faster = SPEEDS.into_iter().find(|&speed| speed >= 2.0 * self.speed).unwrap_or(SPEEDS[SPEEDS.len() - 1]);
        self.speed = if self.direction() == Some(direction) { faster } else { 1.0 };
        self.play(direction, now);
    }

    fn restart(&mut self, direction: Option<Direction>, now: Instant) {
        let Some(direction) = direction else { return };
        let speed = if direction == Direction::Forward { self.speed } else { -self.speed };
        let params = PlaybackParams {
            from: self.position,
            speed,
            bounds: self.stretch.unwrap_or(self.bounds),
            is_looping: self.is_looping(),
        };
        let is_audible = !self.voices.is_empty() && direction == Direction::Forward && self.device_failure.is_none();
        // Playing goes on in the stream that a scrub has opened, as a second one may be slow to start beside it.
        let scrubbed = self.scrub.take().and_then(|(mut output, _)| output.heard_s(now).is_ok().then_some(output));
        let clock = match self.run.take().map(|run| run.clock).or(scrubbed.map(Clock::Sound)) {
            _ if !is_audible => Clock::Monotonic { since: now },
            Some(Clock::Sound(output)) => {
                output.set_params(params);
                Clock::Sound(output)
            }
            _ => Clock::Sound(AudioOutput::start(self.voices.clone(), params, self.gain)),
        };
        self.run_number += 1;
        self.run = Some(Run { params, clock, elapsed_s: 0.0 });
    }

    /// Reads the clock.
    pub fn tick(&mut self, now: Instant) {
        let Some(run) = &mut self.run else { return };
        let reading = match &mut run.clock {
            Clock::Sound(output) => output.heard_s(now),
            Clock::Monotonic { since } => Ok(now.saturating_duration_since(*since).as_secs_f64()),
        };
        match reading {
            Ok(elapsed_s) => {
                // The device's estimates waver a little, and the playhead must not.
                run.elapsed_s = run.elapsed_s.max(elapsed_s);
                let position = run.params.position(run.elapsed_s);
                self.position = position.unwrap_or(run.params.stop_position());
                if position.is_none() {
                    self.run = None;
                }
            }
            Err(failure) => {
                self.device_failure = Some(failure);
                self.restart(self.direction(), now);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn ten_seconds(now: Instant) -> Player {
        let mut player = Player::default();
        player.set_bounds(Span::new(Time::ZERO, Time::ZERO + Delta::seconds(10)), now);
        player
    }

    #[test]
    fn a_change_of_speed_holds_from_where_it_was_made() {
        let start = Instant::now();
        let after = |seconds| start + Duration::from_secs(seconds);
        let mut player = ten_seconds(start);
        player.shuttle(Direction::Forward, start);
        player.tick(after(2));
        player.shuttle(Direction::Forward, after(2));
        player.tick(after(4));
        assert_eq!(player.position(), Time::ZERO + Delta::seconds(6));
        player.shuttle(Direction::Backward, after(4));
        player.tick(after(5));
        assert_eq!(player.position(), Time::ZERO + Delta::seconds(5));
    }

    #[test]
    fn a_stretch_loops_until_the_playhead_is_moved_out() {
        let (start, at) = (Instant::now(), |seconds| Time::ZERO + Delta::seconds(seconds));
        let mut player = ten_seconds(start);
        player.loop_within(Some(Span::new(at(2), at(5))), start);
        player.play(Direction::Forward, start);
        player.tick(start + Duration::from_secs(7));
        assert_eq!(player.position(), at(3));
        player.seek(at(6), start);
        assert!(!player.is_looping());
    }

    #[test]
    fn muting_reaches_the_device_that_a_scrub_has_left_open() {
        let start = Instant::now();
        let mut player = ten_seconds(start);
        let params = PlaybackParams { from: Time::ZERO, speed: 1.0, bounds: player.bounds, is_looping: false };
        player.scrub = Some((AudioOutput::without_device(params, 1.0), start));
        player.set_gain(0.0);
        assert!(player.scrub.is_some_and(|(output, _)| output.gain() < f32::EPSILON));
    }

    #[test]
    fn it_stops_at_the_end_and_plays_again_from_the_start() {
        let start = Instant::now();
        let mut player = ten_seconds(start);
        player.play(Direction::Forward, start);
        player.tick(start + Duration::from_secs(11));
        assert_eq!((player.direction(), player.position().as_nanos()), (None, 9_999_999_999));
        player.play(Direction::Forward, start);
        assert_eq!(player.position(), Time::ZERO);
    }
}
