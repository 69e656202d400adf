//! Simulated devices that recorded the same events, each on its own clock.
#![expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "made-up signals stay in range")]

use fastrand::Rng;

use crate::fixtures::{H264, SAMPLE_RATE, view};
use crate::product::Scratch;

/// Every world begins this long before its first device's zero, and lasts this much beyond its end.
const MARGIN_S: f64 = 15.0;

/// A moment `t` of the device is `offset_s + t * (1 + drift_ppm / 1e6)` of the world.
#[derive(Clone, Copy, Debug, Default)]
pub struct Device {
    /// The seed of what happens. Devices in different worlds are unrelated.
    pub world: u64,
    pub offset_s: f64,
    pub drift_ppm: f64,
    pub seconds: f64,
}

/// Values at even times.
struct Trace {
    rate_hz: f64,
    values: Vec<f64>,
}

impl Trace {
    fn at(&self, time_s: f64) -> f64 {
        let place = (time_s + MARGIN_S) * self.rate_hz;
        self.values
            .get(place as usize..place as usize + 2)
            .map_or(0.0, |pair| pair[0] + (pair[1] - pair[0]) * place.fract())
    }
}

fn noise(rng: &mut Rng) -> f64 {
    2.0 * (rng.f64() + rng.f64() + rng.f64() - 1.5)
}

impl Device {
    fn moments(self, rate_hz: f64) -> impl Iterator<Item = (f64, f64)> {
        let own = (0..(self.seconds * rate_hz) as usize).map(move |index| index as f64 / rate_hz);
        own.map(move |time| (time, self.offset_s + time * (1.0 + self.drift_ppm / 1e6)))
    }

    fn world_rng(self, purpose: u64) -> Rng {
        Rng::with_seed(self.world << 8 | purpose).fork()
    }

    fn own_rng(self) -> Rng {
        Rng::with_seed(self.world ^ self.offset_s.to_bits()).fork()
    }

    /// Noise, smoothed by `keep`, that swells and rests in spells of about `spell_s`.
    fn trace(self, purpose: u64, rate_hz: f64, keep: f64, spell_s: f64) -> Trace {
        let mut rng = self.world_rng(purpose);
        let mut state = [0.0; 2];
        let mut level = 0.0;
        let mut wanted = 1.0;
        let value = |_| {
            if rng.f64() < 1.0 / (spell_s * rate_hz) {
                wanted = 0.05 + rng.f64().powi(2);
            }
            level += (wanted - level) * 10.0 / (spell_s * rate_hz);
            state[0] = keep * state[0] + (1.0 - keep) * noise(&mut rng);
            state[1] = keep * state[1] + (1.0 - keep) * state[0];
            2.0 * level * state[1] / (1.0 - keep).sqrt()
        };
        Trace {
            rate_hz,
            values: (0..((self.offset_s.max(0.0) + self.seconds + 2.0 * MARGIN_S) * rate_hz) as usize)
                .map(value)
                .collect(),
        }
    }

    fn turning(self, axis: u64) -> Trace {
        self.trace(axis, 500.0, 0.97, 2.0)
    }

    fn knocks(self) -> Vec<f64> {
        let mut rng = self.world_rng(9);
        let times = std::iter::successors(Some(-MARGIN_S), |time| Some(time + 0.4 + 4.0 * rng.f64()));
        times.take_while(|time| *time < self.offset_s + self.seconds).collect()
    }

    /// Talk, with an echo and noise of the microphone's own.
    pub fn talk(self) -> Vec<i16> {
        let room = self.trace(8, 16_000.0, 0.6, 0.2);
        let mut rng = self.own_rng();
        let echo_s = 0.01 + 0.05 * rng.f64();
        let heard =
            |(_, time)| (4000.0 * (room.at(time) + 0.5 * room.at(time - echo_s) + 0.3 * noise(&mut rng))) as i16;
        self.moments(SAMPLE_RATE as f64).map(heard).collect()
    }

    /// The world's knocks, of which it misses some, ringing for `ring_s` over noise.
    fn knocking(self, rate_hz: f64, ring_s: f64) -> impl Iterator<Item = (f64, f64)> {
        let (mut knocks, mut rng) = (self.knocks(), self.own_rng());
        knocks.retain(|_| rng.f64() > 0.15);
        self.moments(rate_hz).map(move |(own, time)| {
            let last =
                knocks.partition_point(|&knock| knock <= time).checked_sub(1).map_or(f64::MIN, |index| knocks[index]);
            let swing = if rng.bool() { 1.0 } else { -1.0 } * (0.5 + rng.f64());
            (own, ((last - time) / ring_s).exp() * swing + 0.01 * noise(&mut rng))
        })
    }

    pub fn claps(self) -> Vec<i16> {
        self.knocking(SAMPLE_RATE as f64, 0.02).map(|(_, value)| (15_000.0 * value) as i16).collect()
    }

    pub fn jolts(self) -> String {
        table(
            "ax,ay,az",
            self.knocking(200.0, 0.015).map(|(time, value)| (time, [0.3 * value, 0.0, 9.81 + 5.0 * value])),
        )
    }

    /// The world's turning, on axes and in a unit of its own.
    pub fn gyroscope(self, header: &str, rate_hz: f64) -> String {
        let axes = [0, 1, 2].map(|axis| self.turning(axis));
        let mut rng = self.own_rng();
        let ((sin, cos), unit) = ((6.0 * rng.f64()).sin_cos(), 1.0 + 60.0 * rng.f64());
        let row = |(own, time)| {
            let [x, y, z] = axes.each_ref().map(|axis| axis.at(time) + 0.05 * noise(&mut rng));
            (own, [z, cos * x - sin * y, sin * x + cos * y].map(|value| unit * value))
        };
        table(header, self.moments(rate_hz).map(row))
    }

    /// A camera that pans with the world's first axis, across a landscape of its own.
    pub fn film(self, scratch: &Scratch, name: &str, rate_hz: f64) {
        let mut pan = self.turning(0);
        let landscape = self.own_rng().u64(..1000);
        let mut x = 50_000.0;
        for value in &mut pan.values {
            x += 0.4 * *value;
            *value = x - 0.2 * *value;
        }
        let pictures: Vec<_> =
            self.moments(rate_hz).map(|(_, time)| view(landscape, pan.at(time).round() as usize)).collect();
        scratch.film(
            name,
            &pictures,
            &format!("-vf settb=1/90000,setpts=N/{rate_hz}/TB -r {rate_hz} {H264} -preset ultrafast"),
        );
    }
}

fn table(header: &str, rows: impl Iterator<Item = (f64, [f64; 3])>) -> String {
    let lines = rows.map(|(time, [x, y, z])| format!("{time:.6},{x:.4},{y:.4},{z:.4}\n"));
    std::iter::once(format!("time_s,{header}\n")).chain(lines).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    Sounds,
    VideoAndGyroscope,
    Sensors,
    Videos,
    SoundAndAccelerometer,
}

impl Pairing {
    pub const ALL: [Self; 5] =
        [Self::Sounds, Self::VideoAndGyroscope, Self::Sensors, Self::Videos, Self::SoundAndAccelerometer];

    /// A millisecond for sound, ten for a gyroscope, and else a period of the slower device.
    pub fn tolerance_s(self) -> f64 {
        match self {
            Self::Sounds => 0.001,
            Self::VideoAndGyroscope => 0.01,
            Self::Sensors => 1.0 / 64.0,
            Self::Videos => 0.04,
            Self::SoundAndAccelerometer => 0.005,
        }
    }

    /// Gives the two files' names, with a space between them.
    pub fn write(self, scratch: &Scratch, a: Device, b: Device) -> String {
        let codecs =
            [("b.m4a", "-ar 44100 -aac_coder fast"), ("b.mp3", "-ar 22050"), ("b.opus", "-compression_level 0")];
        let (lossy, options) = codecs[b.world as usize % codecs.len()];
        match self {
            Self::Sounds => scratch.record("a.wav", &a.talk(), ""),
            Self::VideoAndGyroscope | Self::Videos => a.film(scratch, "a.mp4", 25.0),
            Self::Sensors => scratch.write("a.csv", a.gyroscope("gx,gy,gz", 200.0)),
            Self::SoundAndAccelerometer => scratch.record("a.wav", &a.claps(), ""),
        }
        match self {
            Self::Sounds => scratch.record(lossy, &b.talk(), options),
            Self::VideoAndGyroscope => scratch.write("b.csv", b.gyroscope("w1,w2,w3", 200.0)),
            Self::Sensors => scratch.write("b.csv", b.gyroscope("Gyro X,Gyro Y,Gyro Z", 64.0)),
            Self::Videos => b.film(scratch, "b.mp4", 30.0),
            Self::SoundAndAccelerometer => scratch.write("b.csv", b.jolts()),
        }
        scratch.list("").into_iter().filter(|name| !name.starts_with('.')).collect::<Vec<_>>().join(" ")
    }
}
