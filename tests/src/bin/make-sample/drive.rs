//! What happens on the drive. Pictures, sound and logs all follow it.

pub const LENGTH_S: f64 = 30.0;
pub const CLAP_S: f64 = 1.6;
/// Where each shot after the slate begins.
pub const SHOTS_S: [f64; 3] = [3.0, 10.8, 20.4];
pub const EVENTS: [(f64, &str); 6] = [
    (CLAP_S, "clap"),
    (3.2, "pull away"),
    (7.5, "lane change"),
    (14.0, "brake"),
    (23.0, "lane change"),
    (28.6, "stop"),
];

/// From 0 to 1 in `length_s`, with no jolt at either end.
fn ease(time_s: f64, start_s: f64, length_s: f64) -> f64 {
    let share = ((time_s - start_s) / length_s).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// In metres a second.
pub fn speed(time_s: f64) -> f64 {
    13.0 * ease(time_s, 2.0, 5.0) - 6.0 * ease(time_s, 14.0, 2.0) + 5.0 * ease(time_s, 17.0, 4.0)
        - 12.0 * ease(time_s, 25.5, 4.4)
}

/// Metres along the road.
pub fn distance(time_s: f64) -> f64 {
    (0..1000).map(|step| speed(time_s * (f64::from(step) + 0.5) / 1000.0)).sum::<f64>() * time_s / 1000.0
}

/// Metres to the right of the road's middle.
pub fn lateral(time_s: f64) -> f64 {
    1.6 - 3.2 * ease(time_s, 7.5, 2.4) + 3.2 * ease(time_s, 23.0, 2.4)
}

pub fn slope(of: impl Fn(f64) -> f64, time_s: f64) -> f64 {
    (of(time_s + 0.15) - of(time_s - 0.15)) / 0.3
}
