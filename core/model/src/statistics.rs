//! Small order statistics.

/// The nearest count to a measured number; negative numbers and NaN give zero.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
pub(crate) fn nearest_count(value: f64) -> usize {
    value.round() as usize
}

/// The value below which `share` of the values lie; zero if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    if values.is_empty() {
        return 0.0;
    }
    let rank = nearest_count((values.len() - 1) as f64 * share - 1e-9);
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The lower of the middle values.
pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// Zero if there are no values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

/// At most `limit` indices spread over `0..len`, unevenly so that they lock onto no repeating pattern.
pub(crate) fn probes(len: usize, limit: usize) -> impl Iterator<Item = usize> + Clone {
    let count = len.min(limit);
    (0..count).map(move |probe| {
        if count == len {
            return probe;
        }
        let (from, to) = (probe * len / count, (probe + 1) * len / count);
        from + (probe.wrapping_mul(2_654_435_761) >> 7) % (to - from)
    })
}
