//! How far one small picture is from being a moved, brighter or darker copy of another.

use hyperframes_media::{Picture, Size};

use super::percentile;

const WIDTH: usize = 64;
const HEIGHT: usize = 36;
/// Pictures of any shape are compared at this size, where noise and fine motion have averaged out.
pub(super) const SIZE: Size = Size { width: WIDTH, height: HEIGHT };

const BLOCK_WIDTH: usize = 8;
const BLOCK_HEIGHT: usize = 6;
/// How far a block may move between two frames: an eighth of the picture.
const REACH_X: usize = 8;
const REACH_Y: usize = 5;
const PADDED_WIDTH: usize = WIDTH + 2 * REACH_X;
/// Pictures are scaled to this contrast before their structure is compared.
const COMMON_CONTRAST: f32 = 40.0;
/// A flatter picture is scaled as if it had this much, or its noise would pass for structure.
const MIN_CONTRAST: f32 = 12.0;

/// A difference that needs no explanation, in levels of 255.
const NEGLIGIBLE: f32 = 2.0;
const BLACK: f32 = 8.0;
/// Where the range was mistaken, bars are an even grey of 16.
const WASHED_OUT_BLACK: f32 = 20.0;

/// A picture, reduced for comparison.
pub(super) struct Sketch {
    luma: Vec<u8>,
    plain: Padded,
    /// At the common brightness and contrast, which took `gain`.
    structure: Padded,
    gain: f32,
    /// For each block, whether it is mostly in a black bar, as around a picture of another shape.
    is_bar: Vec<bool>,
    /// The mean blue and red differences of each block.
    colours: Vec<[f32; 2]>,
    pub brightness: f32,
    /// The standard deviation of luma.
    pub contrast: f32,
    /// The luma of the brightest hundredth.
    pub highlight: f32,
}

fn blocks() -> impl Iterator<Item = (usize, usize)> {
    (0..HEIGHT).step_by(BLOCK_HEIGHT).flat_map(|y| (0..WIDTH).step_by(BLOCK_WIDTH).map(move |x| (x, y)))
}

pub(super) fn mean_difference(a: &[u8], b: &[u8]) -> f32 {
    a.iter().zip(b).fold(0_u32, |sum, (a, b)| sum.wrapping_add(a.abs_diff(*b).into())) as f32 / a.len() as f32
}

fn is_blank<'a>(line: impl Iterator<Item = &'a f32>) -> bool {
    let (least, most) = line.fold((f32::MAX, 0.0_f32), |(least, most), &luma| (least.min(luma), most.max(luma)));
    most < BLACK || most < WASHED_OUT_BLACK && most - least < NEGLIGIBLE
}

fn mean_and_deviation(values: impl Iterator<Item = f32> + Clone) -> (f32, f32) {
    let count = values.clone().count().max(1) as f32;
    let mean = values.clone().sum::<f32>() / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt())
}

impl Sketch {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the casts to a byte saturate")]
    pub fn new(picture: &Picture) -> Self {
        let pixels = picture.rgba.as_chunks::<4>().0;
        let luma_of = |&[red, green, blue, _]: &[u8; 4]| {
            0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue)
        };
        let exact: Vec<f32> = pixels.iter().map(luma_of).collect();
        let (brightness, contrast) = mean_and_deviation(exact.iter().copied());

        let bar_rows: Vec<bool> = exact.chunks(WIDTH).map(|row| is_blank(row.iter())).collect();
        let bar_columns: Vec<bool> = (0..WIDTH).map(|x| is_blank(exact[x..].iter().step_by(WIDTH))).collect();
        let inside = (0..exact.len()).filter(|at| !bar_rows[at / WIDTH] && !bar_columns[at % WIDTH]);
        let (middle, own_contrast) = mean_and_deviation(inside.map(|at| exact[at]));
        let gain = COMMON_CONTRAST / own_contrast.max(MIN_CONTRAST);

        let colour = |(left, top): (usize, usize)| {
            let inside = (top..top + BLOCK_HEIGHT).flat_map(|y| y * WIDTH + left..y * WIDTH + left + BLOCK_WIDTH);
            [2, 0].map(|channel| {
                inside.clone().map(|at| f32::from(pixels[at][channel]) - exact[at]).sum::<f32>()
                    / (BLOCK_WIDTH * BLOCK_HEIGHT) as f32
            })
        };
        let luma: Vec<u8> = exact.iter().map(|luma| (luma + 0.5) as u8).collect();
        let evened: Vec<u8> = exact.iter().map(|luma| (128.5 + (luma - middle) * gain) as u8).collect();
        let plain = Padded::new(&luma);
        let is_mostly = |bars: &[bool]| 2 * bars.iter().filter(|&&is_bar| is_bar).count() > bars.len();
        let is_bar = |(x, y): (usize, usize)| {
            is_mostly(&bar_columns[x..][..BLOCK_WIDTH]) || is_mostly(&bar_rows[y..][..BLOCK_HEIGHT])
        };
        Self {
            is_bar: blocks().map(is_bar).collect(),
            luma,
            plain,
            gain,
            structure: Padded::new(&evened),
            colours: blocks().map(colour).collect(),
            brightness,
            contrast,
            highlight: percentile(exact, 99),
        }
    }

    /// The mean difference in luma, pixel by pixel.
    pub fn motion_from(&self, other: &Self) -> f32 {
        mean_difference(&self.luma, &other.luma)
    }

    /// What is left of the difference once each block has found its best match, in levels of 255.
    pub fn change_from(&self, other: &Self) -> f32 {
        let is_bar = |index: usize| self.is_bar[index] && other.is_bar[index];
        let inside: Vec<_> = blocks().enumerate().filter(|&(index, _)| !is_bar(index)).collect();
        // Half of the picture must change, which something passing through seldom does.
        let left_over =
            |own: &Padded, old: &Padded| percentile(inside.iter().map(|&(_, at)| own.residual(old, at)), 50);
        // Evening out the exposure must not add a change where only a part of the picture moved the average.
        let mut structure = left_over(&self.structure, &other.structure);
        if structure > NEGLIGIBLE {
            structure = structure.min(self.gain.min(other.gain) * left_over(&self.plain, &other.plain));
        }
        // Each block's colour may have come from anywhere.
        let new_colour = |own: [f32; 2]| {
            other.colours.iter().map(|old| (own[0] - old[0]).abs() + (own[1] - old[1]).abs()).fold(f32::MAX, f32::min)
        };
        structure + 0.25 * percentile(inside.iter().map(|&(index, _)| new_colour(self.colours[index])), 50)
    }

    /// How far this is from the even mix of two others, as a share of their distance. A cut gives 0.5.
    pub fn distance_from_mix(&self, before: &Self, after: &Self) -> f32 {
        let mix: Vec<u8> = before.luma.iter().zip(&after.luma).map(|(&a, &b)| a.midpoint(b)).collect();
        mean_difference(&self.luma, &mix) / before.motion_from(after).max(1.0)
    }
}

/// Luma with its edges repeated, so that blocks can be looked for beyond them.
struct Padded(Vec<u8>);

impl Padded {
    fn new(luma: &[u8]) -> Self {
        let rows =
            (0..HEIGHT + 2 * REACH_Y).map(|y| &luma[y.saturating_sub(REACH_Y).min(HEIGHT - 1) * WIDTH..][..WIDTH]);
        let mut padded = Vec::with_capacity(PADDED_WIDTH * rows.len());
        for row in rows {
            padded.extend([&[row[0]; REACH_X], row, &[row[WIDTH - 1]; REACH_X]].into_iter().flatten());
        }
        Self(padded)
    }

    fn block(&self, x: usize, y: usize) -> [[u8; BLOCK_WIDTH]; BLOCK_HEIGHT] {
        std::array::from_fn(|row| {
            *self.0[(y + row) * PADDED_WIDTH + x..].first_chunk().expect("blocks lie inside the padding")
        })
    }

    /// The difference between a block and its best match in `other`.
    fn residual(&self, other: &Self, (x, y): (usize, usize)) -> f32 {
        let own = self.block(x + REACH_X, y + REACH_Y);
        let at = |x, y| mean_difference(own.as_flattened(), other.block(x, y).as_flattened());
        let in_place = at(x + REACH_X, y + REACH_Y);
        if in_place < NEGLIGIBLE {
            return in_place;
        }
        let places = (y..=y + 2 * REACH_Y).flat_map(|y| (x..=x + 2 * REACH_X).map(move |x| (x, y)));
        places.map(|(x, y)| at(x, y)).fold(in_place, f32::min)
    }
}
