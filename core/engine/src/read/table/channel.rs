//! One quantity of a sensor, with the extent of any of its rows.

use std::ops::Range;
use std::sync::OnceLock;

use super::Values;
use crate::pyramid::{Extent, Pyramid, join};

const BLOCK_ROWS: usize = 32;
const NO_VALUES: Extent<f64> = [f64::INFINITY, f64::NEG_INFINITY];

#[derive(Debug)]
pub struct Channel {
    pub name: String,
    pub values: Values,
    pyramid: OnceLock<Pyramid<f64>>,
}

impl Channel {
    pub(crate) fn new(name: String, mut values: Values) -> Self {
        values.pack();
        Self { name, values, pyramid: OnceLock::new() }
    }

    fn extent_of(&self, rows: Range<usize>) -> Extent<f64> {
        self.values.within(rows).fold(NO_VALUES, |extent, value| join(extent, [value; 2]))
    }

    /// The least and greatest value in some rows; `None` if all are holes.
    /// Only the first call's cost grows with the table.
    pub fn extent(&self, rows: Range<usize>) -> Option<[f64; 2]> {
        let pyramid = self.pyramid.get_or_init(|| {
            let mut pyramid = Pyramid::default();
            for start in self.values.rows().step_by(BLOCK_ROWS) {
                pyramid.push(self.extent_of(start..start + BLOCK_ROWS));
            }
            pyramid
        });
        let inner_start = rows.start.next_multiple_of(BLOCK_ROWS).min(rows.end);
        let inner_end = (rows.end - rows.end % BLOCK_ROWS).max(inner_start);
        let edges = join(self.extent_of(rows.start..inner_start), self.extent_of(inner_end..rows.end));
        let extent = join(edges, pyramid.extent(inner_start / BLOCK_ROWS..inner_end / BLOCK_ROWS).unwrap_or(NO_VALUES));
        (extent[0] <= extent[1]).then_some(extent)
    }
}
