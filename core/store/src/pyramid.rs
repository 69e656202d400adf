//! The least and greatest value of any range of a column, in time that does not grow with the range.

use std::ops::Range;

use crate::Column;

/// The rows of a block at the lowest level.
const BLOCK_ROWS: usize = 32;
const FAN_OUT: usize = 8;
/// A range is looked up at a level where it has at least this many blocks.
const MIN_BLOCKS: usize = 4;
const NO_VALUES: Extent = [f64::INFINITY, f64::NEG_INFINITY];

/// The least and the greatest of some values.
pub type Extent = [f64; 2];

/// NaN changes nothing.
pub(crate) fn union(a: Extent, b: Extent) -> Extent {
    [if b[0] < a[0] { b[0] } else { a[0] }, if b[1] > a[1] { b[1] } else { a[1] }]
}

/// The minima and the maxima of a column's blocks, and of ever larger blocks. They are paged like any column.
#[derive(Clone, Debug, Default)]
pub struct Pyramid {
    levels: Vec<[Column<f64>; 2]>,
}

/// Makes `level` the extreme of each `size` values by `pick`, which passes over NaN. It is right up to the value `changed`.
fn reduce(level: &mut Column<f64>, values: &Column<f64>, changed: usize, size: usize, pick: impl Fn(f64, f64) -> f64) {
    level.truncate(changed / size);
    let mut rest = values.within(level.len() * size..values.len());
    let blocks = level.len()..values.len().div_ceil(size);
    level.extend(blocks.map(|_| rest.by_ref().take(size).fold(f64::NAN, &pick)));
}

impl Pyramid {
    pub fn of(values: &Column<f64>) -> Self {
        let mut pyramid = Self::default().grown(values, 0);
        pyramid.levels.iter_mut().flatten().for_each(Column::seal);
        pyramid
    }

    /// That of `values`, which up to the row `changed` are those that it was made of.
    #[must_use]
    pub fn grown(&self, values: &Column<f64>, mut changed: usize) -> Self {
        let mut levels: Vec<[Column<f64>; 2]> = Vec::new();
        while levels.last().is_none_or(|[minima, _]| minima.len() > FAN_OUT) {
            let ([lows, highs], size) =
                levels.last().map_or(([values; 2], BLOCK_ROWS), |below| (below.each_ref(), FAN_OUT));
            let [mut minima, mut maxima] = self.levels.get(levels.len()).cloned().unwrap_or_default();
            reduce(&mut minima, lows, changed, size, f64::min);
            reduce(&mut maxima, highs, changed, size, f64::max);
            levels.push([minima, maxima]);
            changed /= size;
        }
        Self { levels }
    }

    /// The extent of `rows` of the `values` that it was made of; `None` if all are holes.
    ///
    /// A long range is widened to whole blocks, by under a quarter of its length at each end. So no peak is ever
    /// missed, and a view of hours reads the pages of one level only.
    pub fn extent(&self, values: &Column<f64>, rows: Range<usize>) -> Option<Extent> {
        let sizes = std::iter::successors(Some(BLOCK_ROWS), |size| Some(size * FAN_OUT));
        let level = self.levels.iter().zip(sizes).take_while(|(_, size)| size * MIN_BLOCKS <= rows.len()).last();
        let extent = match level {
            Some(([minima, maxima], size)) => {
                let blocks = rows.start / size..rows.end.div_ceil(size);
                minima.within(blocks.clone()).zip(maxima.within(blocks)).map(Extent::from).fold(NO_VALUES, union)
            }
            None => values.within(rows).map(|value| [value; 2]).fold(NO_VALUES, union),
        };
        (extent[0] <= extent[1]).then_some(extent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extent_holds_its_rows_and_little_more() {
        let mut rng = fastrand::Rng::with_seed(1);
        let value = |row: i32| if row % 7 == 0 { f64::NAN } else { f64::from(row) };
        let values: Column<f64> = (0..100_000).map(value).collect();
        let pyramid = Pyramid::of(&values);
        for _ in 0..3000 {
            let start = rng.usize(..99_990);
            let end = (start + 2 + (rng.usize(..100_000) >> rng.u8(..17))).min(100_000);
            let [min, max] = pyramid.extent(&values, start..end).unwrap();
            let [exact_min, exact_max] = values.within(start..end).map(|row| [row; 2]).fold(NO_VALUES, union);
            let slack = (end - start) as f64 / 4.0 + 1.0;
            assert!((exact_min - slack..=exact_min).contains(&min), "{min} for {start}..{end}");
            assert!((exact_max..=exact_max + slack).contains(&max), "{max} for {start}..{end}");
        }
        assert_eq!(pyramid.extent(&values, 7..8), None);
    }
}
