//! Flat shapes on a picture. FFmpeg smooths their edges when it scales the picture down.

pub const WIDTH: u32 = 1536;
pub const HEIGHT: u32 = 864;

pub type Colour = [f64; 3];
pub type Point = (f64, f64);

pub fn rgb(hex: u32) -> Colour {
    let [_, red, green, blue] = hex.to_be_bytes();
    [red, green, blue].map(f64::from)
}

pub fn mix(from: Colour, to: Colour, share: f64) -> Colour {
    [0, 1, 2].map(|part| from[part] + (to[part] - from[part]) * share.clamp(0.0, 1.0))
}

pub struct Canvas(Vec<[u8; 3]>);

impl Default for Canvas {
    fn default() -> Self {
        Self(vec![[0; 3]; (WIDTH * HEIGHT) as usize])
    }
}

impl Canvas {
    pub fn bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }

    /// Fills, in each row from `top` to `bottom`, the stretch that `row` gives for it.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the casts saturate")]
    pub fn rows(&mut self, top: f64, bottom: f64, row: impl Fn(f64) -> (f64, f64, Colour)) {
        let width = WIDTH as usize;
        for y in top as usize..(bottom as usize).min(HEIGHT as usize) {
            let (left, right, colour) = row(y as f64 + 0.5);
            let right = (right as usize).min(width);
            self.0[y * width..][(left as usize).min(right)..right].fill(colour.map(|part| part as u8));
        }
    }

    pub fn disc(&mut self, (x, y): Point, radius: f64, colour: Colour) {
        self.rows(y - radius, y + radius, |row| {
            let reach = (radius * radius - (row - y).powi(2)).max(0.0).sqrt();
            (x - reach, x + reach, colour)
        });
    }

    /// The corners go round a convex shape.
    pub fn polygon(&mut self, corners: &[Point], colour: Colour) {
        let widen = |(least, most): (f64, f64), value: f64| (least.min(value), most.max(value));
        let (top, bottom) = corners.iter().map(|corner| corner.1).fold((f64::MAX, f64::MIN), widen);
        self.rows(top, bottom, |y| {
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            let crossings = edges.filter(|(a, b)| (a.1 <= y) != (b.1 <= y));
            let places = crossings.map(|(a, b)| a.0 + (b.0 - a.0) * (y - a.1) / (b.1 - a.1));
            let (left, right) = places.fold((f64::MAX, f64::MIN), widen);
            (left, right, colour)
        });
    }

    pub fn rectangle(&mut self, a: Point, b: Point, colour: Colour) {
        self.polygon(&[a, (b.0, a.1), b, (a.0, b.1)], colour);
    }
}
