//! How far apart two pictures of one size and format are.

use ffmpeg_next::{ffi, frame};

/// The side of the squares over which differences are summed, so that grain which an encoder smooths does not count.
const BLOCK: usize = 8;

/// Each value of one row of a component.
fn read_row(picture: &frame::Video, component: usize, row: usize, values: &mut [u16]) {
    let Some(layout) = picture.format().descriptor() else { return };
    let [component, row, width] = [component, row, values.len()].map(|number| i32::try_from(number).unwrap_or(0));
    // SAFETY: the frame is alive, the row lies within it, and `values` is as long as the row.
    unsafe {
        let raw = &*picture.as_ptr();
        let (planes, strides) = (raw.data.as_ptr().cast_mut().cast(), raw.linesize.as_ptr());
        ffi::av_read_image_line(values.as_mut_ptr(), planes, strides, layout.as_ptr(), 0, row, component, width, 0);
    }
}

/// Whether their bytes are the same, which is soon told.
fn are_identical(a: &frame::Video, b: &frame::Video) -> bool {
    (0..a.planes()).all(|plane| {
        // SAFETY: the call only reads its numbers.
        let bytes = unsafe {
            ffi::av_image_get_linesize(a.format().into(), a.width().cast_signed(), plane.try_into().unwrap_or(0))
        };
        let (Ok(bytes @ 1..), true) = (usize::try_from(bytes), has_rising_rows(a) && has_rising_rows(b)) else {
            return false;
        };
        let mut rows = a.data(plane).chunks(a.stride(plane)).zip(b.data(plane).chunks(b.stride(plane)));
        rows.all(|(a, b)| a.get(..bytes) == b.get(..bytes))
    })
}

/// A bitmap is stored from the bottom up.
fn has_rising_rows(picture: &frame::Video) -> bool {
    // SAFETY: the frame is alive.
    unsafe { (*picture.as_ptr()).linesize.iter().all(|&stride| stride >= 0) }
}

/// `None` if every value is the same. Otherwise the mean difference of the worst component, as a share of its range.
pub(super) fn difference(a: &frame::Video, b: &frame::Video) -> Option<f64> {
    let layout = a.format().descriptor().filter(|_| !are_identical(a, b))?;
    let mut worst = None;
    for component in 0..usize::from(layout.nb_components()) {
        let is_chroma = matches!(component, 1 | 2) && layout.nb_components() > 2;
        let size = |side: u32, shift: u8| side.div_ceil(if is_chroma { 1 << shift } else { 1 }) as usize;
        let (width, height) = (size(a.width(), layout.log2_chroma_w()), size(a.height(), layout.log2_chroma_h()));
        let (mut own, mut other) = (vec![0; width], vec![0; width]);
        let mut blocks = vec![0_i32; width.div_ceil(BLOCK)];
        let mut total = 0;
        let mut differs = false;
        for row in 0..height {
            read_row(a, component, row, &mut own);
            read_row(b, component, row, &mut other);
            differs |= own != other;
            let sum = |values: &[u16]| values.iter().map(|&value| i32::from(value)).sum::<i32>();
            for (block, (own, other)) in blocks.iter_mut().zip(own.chunks(BLOCK).zip(other.chunks(BLOCK))) {
                *block += sum(own) - sum(other);
            }
            if (row + 1) % BLOCK == 0 || row + 1 == height {
                total += blocks.iter_mut().map(|block| std::mem::take(block).unsigned_abs() as usize).sum::<usize>();
            }
        }
        // SAFETY: descriptors are static.
        let range = 2_f64.powi(unsafe { (*layout.as_ptr()).comp[component].depth });
        if differs {
            worst = Some((total as f64 / (width * height) as f64 / range).max(worst.unwrap_or(0.0)));
        }
    }
    worst
}
