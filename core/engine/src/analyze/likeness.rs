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
const LEAST_CONTRAST: f32 = 12.0;

/// A picture, reduced for comparison.
pub(super) struct Sketch {
    luma: Vec<u8>,
    /// Luma at the common brightness and contrast, with its edges repeated.
    structure: Vec<u8>,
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

impl Sketch {
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the casts to a byte saturate")]
    pub fn new(picture: &Picture) -> Self {
        let pixels = picture.rgba.as_chunks::<4>().0;
        let luma_of = |&[red, green, blue, _]: &[u8; 4]| {
            0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue)
        };
        let exact: Vec<f32> = pixels.iter().map(luma_of).collect();
        let brightness = exact.iter().sum::<f32>() / exact.len() as f32;
        let contrast = (exact.iter().map(|luma| (luma - brightness).powi(2)).sum::<f32>() / exact.len() as f32).sqrt();
        let gain = COMMON_CONTRAST / contrast.max(LEAST_CONTRAST);

        let mut structure = Vec::with_capacity(PADDED_WIDTH * (HEIGHT + 2 * REACH_Y));
        for y in 0..HEIGHT + 2 * REACH_Y {
            let row = &exact[y.saturating_sub(REACH_Y).min(HEIGHT - 1) * WIDTH..][..WIDTH];
            structure.extend(
                (0..PADDED_WIDTH)
                    .map(|x| (128.5 + (row[x.saturating_sub(REACH_X).min(WIDTH - 1)] - brightness) * gain) as u8),
            );
        }
        let colour = |(left, top): (usize, usize)| {
            let inside = (top..top + BLOCK_HEIGHT).flat_map(|y| y * WIDTH + left..y * WIDTH + left + BLOCK_WIDTH);
            [2, 0].map(|channel| {
                inside.clone().map(|at| f32::from(pixels[at][channel]) - exact[at]).sum::<f32>()
                    / (BLOCK_WIDTH * BLOCK_HEIGHT) as f32
            })
        };
        Self {
            luma: exact.iter().map(|luma| (luma + 0.5) as u8).collect(),
            structure,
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
        let residuals: Vec<f32> = blocks().map(|(x, y)| self.residual(other, x + REACH_X, y + REACH_Y)).collect();
        // Each block's colour may have come from anywhere.
        let new_colour = |own: &[f32; 2]| {
            other.colours.iter().map(|old| (own[0] - old[0]).abs() + (own[1] - old[1]).abs()).fold(f32::MAX, f32::min)
        };
        // Half of the picture must change, which something passing through seldom does.
        let structure = f32::midpoint(
            percentile(residuals.iter().copied(), 50),
            residuals.iter().sum::<f32>() / residuals.len() as f32,
        );
        structure + 0.25 * percentile(self.colours.iter().map(new_colour), 50)
    }

    fn block(&self, x: usize, y: usize) -> [[u8; BLOCK_WIDTH]; BLOCK_HEIGHT] {
        std::array::from_fn(|row| {
            *self.structure[(y + row) * PADDED_WIDTH + x..].first_chunk().expect("blocks lie inside the padding")
        })
    }

    fn residual(&self, other: &Self, x: usize, y: usize) -> f32 {
        let own = self.block(x, y);
        let at = |x, y| mean_difference(own.as_flattened(), other.block(x, y).as_flattened());
        let in_place = at(x, y);
        if in_place < 2.0 {
            return in_place;
        }
        let places = (y - REACH_Y..=y + REACH_Y).flat_map(|y| (x - REACH_X..=x + REACH_X).map(move |x| (x, y)));
        places.map(|(x, y)| at(x, y)).fold(in_place, f32::min)
    }

    /// How far this is from the even mix of two others, as a share of their distance. A cut gives 0.5.
    pub fn distance_from_mix(&self, before: &Self, after: &Self) -> f32 {
        let mix: Vec<u8> = before.luma.iter().zip(&after.luma).map(|(&a, &b)| a.midpoint(b)).collect();
        mean_difference(&self.luma, &mix) / before.motion_from(after).max(1.0)
    }
}
