//! One quantity of a sensor.

use std::ops::Range;
use std::sync::OnceLock;

use hyperframes_store::{Column, Extent, Pyramid};

use crate::live::Splice;

#[derive(Debug)]
pub struct Channel {
    pub name: String,
    /// NaN is a hole.
    pub values: Column<f64>,
    pyramid: OnceLock<Pyramid>,
}

impl Channel {
    pub(crate) fn new(name: String, mut values: Column<f64>) -> Self {
        values.seal();
        Self { name, values, pyramid: OnceLock::new() }
    }

    /// The same with more values. If it has been drawn, its pyramid grows too.
    pub(super) fn grown(&self, splice: &Splice, more: &[f64]) -> Self {
        let values = splice.apply(&self.values, more);
        let pyramid = self.pyramid.get().map(|known| known.grown(&values, splice.from.min(self.values.len())));
        Self { name: self.name.clone(), values, pyramid: pyramid.map(OnceLock::from).unwrap_or_default() }
    }

    /// The least and greatest value in some rows, as [`Pyramid::extent`] gives them.
    /// Only the first call's cost grows with the table.
    pub fn extent(&self, rows: Range<usize>) -> Option<Extent> {
        self.pyramid.get_or_init(|| Pyramid::of(&self.values)).extent(&self.values, rows)
    }

    /// The same for all rows, which is exact.
    pub fn whole_extent(&self) -> Option<Extent> {
        self.extent(0..self.values.len())
    }
}

/// A channel's name, with its unit where a table's header would have it.
pub(crate) fn with_unit(name: &str, unit: &str) -> String {
    if matches!(unit.trim(), "" | "-") { name.to_owned() } else { format!("{name} ({})", unit.trim()) }
}
