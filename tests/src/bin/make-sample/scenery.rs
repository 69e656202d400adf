//! What the cameras see: a slate, then a road by day, at dusk and at night.

use crate::canvas::{Canvas, Colour, HEIGHT, Point, WIDTH, mix, rgb};
use crate::drive::{self, CLAP_S, SHOTS_S};

const RIGHT: f64 = WIDTH as f64;
const BOTTOM: f64 = HEIGHT as f64;
const HORIZON: f64 = 0.54 * BOTTOM;
const FOCAL_LENGTH: f64 = 900.0;
const EYE_HEIGHT_M: f64 = 1.9;
const SIGHT_M: f64 = 150.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Facing {
    Front,
    Rear,
}

struct Landscape {
    /// Zenith, horizon, sun, hills, ground, road, and what stands beside it.
    colours: [u32; 7],
    sun: Point,
    roadside: fn(&mut Canvas, Place, Colour),
}

const LANDSCAPES: [Landscape; 3] = [
    Landscape {
        colours: [0x3f_86_d8, 0xcf_e8_f5, 0xff_f8_d8, 0x6f_9f_b4, 0x6a_a8_4f, 0x56_5b_66, 0x25_66_3f],
        sun: (1150.0, 150.0),
        roadside: fir,
    },
    Landscape {
        colours: [0x5a_3a_86, 0xff_a8_5c, 0xff_e6_a0, 0x9c_4a_52, 0xc9_7e_48, 0x4a_3a_44, 0x4a_4a_34],
        sun: (560.0, 330.0),
        roadside: cactus,
    },
    Landscape {
        colours: [0x0a_12_30, 0x35_4a_86, 0xe8_ee_ff, 0x1c_28_52, 0x1b_24_38, 0x2c_32_44, 0x16_1c_34],
        sun: (900.0, 120.0),
        roadside: tower,
    },
];

/// The foot of a thing on screen, and how many pixels a metre is there.
#[derive(Clone, Copy)]
struct Place {
    foot: Point,
    metre: f64,
    seed: u64,
}

impl Place {
    fn at(self, right_m: f64, up_m: f64) -> Point {
        (self.foot.0 + right_m * self.metre, self.foot.1 - up_m * self.metre)
    }
}

pub fn draw(canvas: &mut Canvas, facing: Facing, time_s: f64) {
    match SHOTS_S.iter().rposition(|&start_s| start_s <= time_s) {
        Some(shot) => road(canvas, &LANDSCAPES[shot], facing, time_s),
        None => slate(canvas, facing, time_s),
    }
}

fn slate(canvas: &mut Canvas, facing: Facing, time_s: f64) {
    let wall = rgb(if facing == Facing::Front { 0x2f_8f_8f } else { 0xc8_8a_3c });
    canvas.rows(0.0, BOTTOM, |y| (0.0, RIGHT, mix(wall, rgb(0x20_28_38), 0.7 * y / BOTTOM)));
    let (dark, light) = (rgb(0x1c_1e_24), rgb(0xf2_f2_ee));
    let hinge = (500.0 + 24.0 * (2.1 * time_s).sin(), 340.0 + 14.0 * (2.9 * time_s).cos());
    canvas.rectangle(hinge, (hinge.0 + 540.0, hinge.1 + 360.0), dark);
    for (y, length) in [(140.0, 460.0), (210.0, 300.0), (280.0, 380.0)] {
        canvas.rectangle((hinge.0 + 40.0, hinge.1 + y), (hinge.0 + 40.0 + length, hinge.1 + y + 8.0), light);
    }
    let opening = (3.0 * (CLAP_S - time_s)).clamp(0.0, 0.45);
    for (angle, edge) in [(0.0, 64.0), (opening, -64.0)] {
        let (sin, cos) = f64::sin_cos(angle);
        let turned = |(x, y): Point| (hinge.0 + x * cos + y * sin, hinge.1 - x * sin + y * cos);
        canvas.polygon(&[(0.0, 0.0), (540.0, 0.0), (540.0, edge), (0.0, edge)].map(turned), dark);
        for x in [20.0, 150.0, 280.0, 410.0] {
            canvas.polygon(&[(x, 0.0), (x + 65.0, 0.0), (x + 110.0, edge), (x + 45.0, edge)].map(turned), light);
        }
    }
}

fn road(canvas: &mut Canvas, landscape: &Landscape, facing: Facing, time_s: f64) {
    let [zenith, haze, sun, hills, ground, tarmac, roadside] = landscape.colours.map(rgb);
    let sign = if facing == Facing::Front { 1.0 } else { -1.0 };
    let (travelled_m, lateral_m) = (sign * drive::distance(time_s), sign * drive::lateral(time_s));
    let mut rng = fastrand::Rng::with_seed(u64::from(landscape.colours[0]) + facing as u64);
    canvas.rows(0.0, HORIZON, |y| (0.0, RIGHT, mix(zenith, haze, (y / HORIZON).powf(1.6))));
    if facing == Facing::Front {
        canvas.disc(landscape.sun, 62.0, sun);
    }
    for mistiness in [0.55, 0.2].into_iter().flat_map(|share| [share; 7]) {
        let x = RIGHT * rng.f64();
        let height = (60.0 + 240.0 * mistiness) * (0.5 + 0.5 * rng.f64());
        let corners = [(x - 2.6 * height, HORIZON), (x, HORIZON - height), (x + 3.0 * height, HORIZON)];
        canvas.polygon(&corners, mix(hills, haze, mistiness));
    }

    let depth_m = |y: f64| FOCAL_LENGTH * EYE_HEIGHT_M / (y - HORIZON).max(0.1);
    let x_of = |across_m: f64, depth_m: f64| RIGHT / 2.0 + (across_m - lateral_m) * FOCAL_LENGTH / depth_m;
    let hazy = |colour, depth_m: f64| mix(colour, haze, 0.55 * (depth_m / SIGHT_M).min(1.0));
    let line = mix(tarmac, rgb(0xff_ff_f0), 0.8);
    for (across_m, half_width_m, colour, is_dashed) in
        [(0.0, 1e4, ground, false), (0.0, 3.9, line, false), (0.0, 3.7, tarmac, false), (0.0, 0.09, line, true)]
    {
        canvas.rows(HORIZON, BOTTOM, |y| {
            let depth_m = depth_m(y);
            let is_skipped = is_dashed && (depth_m + travelled_m).rem_euclid(8.0) > 3.5;
            let half_width_m = if is_skipped { 0.0 } else { half_width_m };
            (x_of(across_m - half_width_m, depth_m), x_of(across_m + half_width_m, depth_m), hazy(colour, depth_m))
        });
    }
    for post in (0..140_u32).rev() {
        let depth_m = 7.0 * (f64::from(post) - 60.0) - travelled_m;
        if (3.0..SIGHT_M).contains(&depth_m) {
            let side = if post % 2 == 0 { 1.0 } else { -1.0 };
            let across_m = side * (9.0 + 7.0 * fastrand::Rng::with_seed(post.into()).f64());
            let metre = FOCAL_LENGTH / depth_m;
            let place =
                Place { foot: (x_of(across_m, depth_m), HORIZON + EYE_HEIGHT_M * metre), metre, seed: post.into() };
            (landscape.roadside)(canvas, place, hazy(roadside, depth_m));
        }
    }
}

fn fir(canvas: &mut Canvas, place: Place, colour: Colour) {
    canvas.rectangle(place.at(-0.2, 0.0), place.at(0.2, 1.5), mix(colour, rgb(0x5a_3c_28), 0.7));
    for (base, reach) in [(1.2, 2.0), (2.8, 1.5), (4.2, 1.0)] {
        canvas.polygon(&[place.at(-reach, base), place.at(0.0, base + 2.6), place.at(reach, base)], colour);
    }
}

fn cactus(canvas: &mut Canvas, place: Place, colour: Colour) {
    for (right, from, to) in [(0.0, 0.0, 3.6), (-0.8, 1.4, 2.7), (0.8, 1.4, 2.2)] {
        canvas.rectangle(place.at(right - 0.24, from), place.at(right + 0.24, to), colour);
        canvas.disc(place.at(right, to), 0.24 * place.metre, colour);
    }
    canvas.rectangle(place.at(-0.8, 1.4), place.at(0.8, 1.8), colour);
}

fn tower(canvas: &mut Canvas, place: Place, colour: Colour) {
    let mut rng = fastrand::Rng::with_seed(place.seed + 1000);
    let storeys = rng.u32(3..7);
    canvas.rectangle(place.at(-3.0, 0.0), place.at(3.0, 2.4 * f64::from(storeys) + 0.8), colour);
    for up in (0..storeys).map(|storey| 1.0 + 2.4 * f64::from(storey)) {
        for right in [-2.3, -0.5, 1.3].into_iter().filter(|_| rng.bool()) {
            canvas.rectangle(place.at(right, up), place.at(right + 1.0, up + 1.2), mix(colour, rgb(0xff_d2_7a), 0.8));
        }
    }
}
