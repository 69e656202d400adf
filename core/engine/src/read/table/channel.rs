//! A column of numbers.

use std::ops::Range;
use std::sync::OnceLock;

use crate::pyramid::{Extent, Pyramid, join};

const BLOCK_ROWS: usize = 32;
const NO_VALUES: Extent<f64> = [f64::INFINITY, f64::NEG_INFINITY];

/// One quantity of a sensor.
#[derive(Debug)]
pub struct Channel {
    pub name: String,
    /// One for each row. NaN is a hole.
    pub values: Vec<f64>,
    pyramid: OnceLock<Pyramid<f64>>,
}

fn extent_of(values: &[f64]) -> Extent<f64> {
    values.iter().fold(NO_VALUES, |extent, &value| join(extent, [value; 2]))
}

impl Channel {
    pub(crate) fn new(name: String, values: Vec<f64>) -> Self {
        Self { name, values, pyramid: OnceLock::new() }
    }

    /// The least and greatest value in some rows; `None` if all are holes.
    /// Only the first call's cost grows with the table.
    pub fn extent(&self, rows: Range<usize>) -> Option<[f64; 2]> {
        let pyramid = self.pyramid.get_or_init(|| {
            let mut pyramid = Pyramid::default();
            self.values.chunks(BLOCK_ROWS).for_each(|block| pyramid.push(extent_of(block)));
            pyramid
        });
        let inner_start = rows.start.next_multiple_of(BLOCK_ROWS).min(rows.end);
        let inner_end = (rows.end - rows.end % BLOCK_ROWS).max(inner_start);
        let edges =
            join(extent_of(&self.values[rows.start..inner_start]), extent_of(&self.values[inner_end..rows.end]));
        let extent = join(edges, pyramid.extent(inner_start / BLOCK_ROWS..inner_end / BLOCK_ROWS).unwrap_or(NO_VALUES));
        (extent[0] <= extent[1]).then_some(extent)
    }
}
