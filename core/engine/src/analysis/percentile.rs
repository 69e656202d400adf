//! Order statistics of measurements.

/// The value below which `percent` of the values lie; zero if there are none.
pub(super) fn percentile<T: Copy + Default + Into<f64>>(values: impl IntoIterator<Item = T>, percent: usize) -> T {
    let mut values: Vec<T> = values.into_iter().collect();
    let Some(last) = values.len().checked_sub(1) else { return T::default() };
    *values.select_nth_unstable_by(last * percent / 100, |&a, &b| f64::total_cmp(&a.into(), &b.into())).1
}
