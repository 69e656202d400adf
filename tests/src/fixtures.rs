//! Small recordings whose content is known.

use std::ops::Range;

use crate::product::Scratch;

pub const WIDTH: usize = 160;
pub const HEIGHT: usize = 96;
pub const H264: &str = "-c:v libx264 -g 20 -bf 2 -crf 20 -pix_fmt yuv420p";
pub const SAMPLE_RATE: usize = 48_000;

/// One value of grey for each pixel.
pub type Grey = Vec<u8>;

/// A view of the landscape `seed`, from `x` pixels along it.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the value is within a byte")]
pub fn view(seed: u64, x: usize) -> Grey {
    // The first numbers of two near seeds can be alike, so each seed is scrambled first.
    let height_at = |column: usize, row: usize| {
        fastrand::Rng::with_seed(seed << 40 | (column as u64) << 8 | row as u64).fork().f64()
    };
    let pixel = |index: usize| {
        let (x, y) = (index % WIDTH + x, index / WIDTH);
        let blend = |from: f64, to: f64, place: usize| from + (to - from) * (place % 12) as f64 / 12.0;
        let along = |row| blend(height_at(x / 12, row), height_at(x / 12 + 1, row), x);
        (40.0 + 180.0 * blend(along(y / 12), along(y / 12 + 1), y)) as u8
    };
    (0..WIDTH * HEIGHT).map(pixel).collect()
}

/// A slow pan.
pub fn shot(seed: u64, frames: usize) -> Vec<Grey> {
    (0..frames).map(|frame| view(seed, frame)).collect()
}

/// A wavering tone that never repeats itself.
#[expect(clippy::cast_possible_truncation, reason = "the value is under full scale")]
pub fn tone(seconds: usize) -> Vec<i16> {
    let value = |sample: usize| {
        let time_s = sample as f64 / SAMPLE_RATE as f64;
        (12_000.0 * (1900.0 * time_s + 170.0 * time_s * time_s).sin()) as i16
    };
    (0..seconds * SAMPLE_RATE).map(value).collect()
}

/// A 100 Hz log of `rows` rows with two channels, as `header` and `line(row, x, y)` spell it.
pub fn log(header: &str, rows: usize, lost: &Range<usize>, line: impl Fn(usize, f64, f64) -> String) -> String {
    let rows = (0..rows).filter(|row| !lost.contains(row));
    let lines = rows.map(|row| line(row, (row * 7 % 11) as f64 - 4.5, (row * 3 % 7) as f64 + 0.25) + "\n");
    std::iter::once(header.to_owned()).chain(lines).collect()
}

/// A log of so many seconds at 100 Hz, in which nothing is wrong.
pub fn healthy_log(seconds: usize) -> String {
    log("time_ms,x,y\n", 100 * seconds, &(0..0), |row, x, y| format!("{},{x},{y}", 10 * row))
}

impl Scratch {
    /// At 25 fps.
    pub fn film(&self, name: &str, pictures: &[Grey], options: &str) {
        self.write(".pictures", pictures.concat());
        self.ffmpeg(&format!("-f rawvideo -pix_fmt gray -s {WIDTH}x{HEIGHT} -r 25 -i .pictures {options} {name}"));
    }

    pub fn record(&self, name: &str, samples: &[i16], options: &str) {
        self.write(".samples", samples.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<_>>());
        self.ffmpeg(&format!("-f s16le -ar {SAMPLE_RATE} -ac 1 -i .samples {options} {name}"));
    }
}
