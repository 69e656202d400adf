//! The tables: an IMU behind a wireless link, a GPS, and the driver's notes.

use std::ops::Range;

use crate::drive::{self, CLAP_S, EVENTS, slope};

fn table(header: &str, rows: impl Iterator<Item = String>) -> String {
    std::iter::once(header.to_owned()).chain(rows).map(|line| line + "\n").collect()
}

/// 200 Hz, without the `lost` rows.
pub fn imu(lost: Range<u32>) -> String {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut arrival_s: f64 = 0.0;
    let row = |row: u32| {
        let time_s = f64::from(row) / 200.0;
        // Rows keep their order on the link, so a stall holds back those behind it.
        let stall_s = if rng.u32(..400) == 0 { 0.03 + 0.06 * rng.f64() } else { 0.0 };
        arrival_s = (arrival_s + 0.0001).max(time_s + 0.006 - 0.004 * (1.0 - rng.f64()).ln() + stall_s);
        let speed = drive::speed(time_s);
        let sideways = slope(|time_s| slope(drive::lateral, time_s), time_s);
        let knock = if time_s < CLAP_S { 0.0 } else { 1.5 * (-30.0 * (time_s - CLAP_S)).exp() };
        let bumps = 0.03 * speed * (7.0 * time_s).sin() * (1.3 * time_s).sin();
        let [ax, ay, az, gx, gy, gz] = [
            (slope(drive::speed, time_s), 0.2),
            (sideways, 0.2),
            (9.81 + bumps + knock, 0.15),
            (0.02 * sideways, 0.01),
            (0.1 * bumps, 0.01),
            (sideways / speed.max(1.0), 0.01),
        ]
        .map(|(value, noise)| value + noise * (rng.f64() - rng.f64()));
        format!("{time_s:.3},{arrival_s:.4},{ax:.3},{ay:.3},{az:.3},{gx:.4},{gy:.4},{gz:.4}")
    };
    table("time_s,arrival_s,ax,ay,az,gx,gy,gz", (0..6000).filter(|row| !lost.contains(row)).map(row))
}

/// 2 Hz.
pub fn gps() -> String {
    let row = |row: u32| {
        let time_s = f64::from(row) / 2.0;
        let latitude = 48.0 + drive::distance(time_s) / 111_200.0;
        let longitude = 11.0 + drive::lateral(time_s) / 74_400.0;
        format!("{time_s:.1},{:.2},{latitude:.7},{longitude:.7}", drive::speed(time_s))
    };
    table("time_s,speed,lat,lon", (0..60).map(row))
}

pub fn events() -> String {
    table("time_s,event", EVENTS.iter().map(|(time_s, label)| format!("{time_s:.1},{label}")))
}
