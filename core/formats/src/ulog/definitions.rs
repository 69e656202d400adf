//! A log's own definitions of its messages, which may nest.

use std::collections::HashMap;

use crate::bytes::Scalar;
use crate::layout::Layout;

const MAX_DEPTH: usize = 16;
/// A message's length has 16 bits.
const MAX_BYTES: usize = 1 << 16;

pub(super) fn scalar(name: &str) -> Option<Scalar> {
    let bytes =
        |bits: &str| ["8_t", "16_t", "32_t", "64_t"].iter().position(|own| *own == bits).map(|power| 1 << power);
    match name {
        "float" => Some(Scalar::Float(4)),
        "double" => Some(Scalar::Float(8)),
        "bool" => Some(Scalar::Unsigned(1)),
        _ if name.starts_with('u') => bytes(name.strip_prefix("uint")?).map(Scalar::Unsigned),
        _ => bytes(name.strip_prefix("int")?).map(Scalar::Signed),
    }
}

/// The text of each, such as `uint64_t timestamp;float[3] gyro_rad;`, by its name.
#[derive(Default)]
pub(super) struct Definitions(pub HashMap<String, String>);

impl Definitions {
    /// With the least size of a message, as padding at its end need not be written.
    pub fn layout(&self, name: &str) -> Option<(Layout, usize)> {
        let mut layout = Layout::default();
        let least = self.add(name, "", 0, &mut layout, &mut { MAX_BYTES })?;
        Some((layout, least))
    }

    /// Gives where the last field ends that is no padding. Empty messages take no bytes, so the steps are counted.
    fn add(
        &self,
        name: &str,
        prefix: &str,
        depth: usize,
        layout: &mut Layout,
        steps_left: &mut usize,
    ) -> Option<usize> {
        let mut end = layout.size;
        for (kind, name) in self.0.get(name)?.split(';').filter_map(|field| field.split_once(' ')) {
            let (kind, count) = match kind.split_once('[') {
                Some((kind, count)) => (kind, count.trim_end_matches(']').parse::<usize>().ok()?),
                None => (kind, 1),
            };
            *steps_left = steps_left.checked_sub(count.max(1)).filter(|_| depth < MAX_DEPTH)?;
            let whole_name = format!("{prefix}{name:.100}");
            match scalar(kind) {
                Some(scalar) if name.starts_with("_padding") => {
                    layout.size += scalar.bytes() * count;
                    continue;
                }
                Some(scalar) => layout.push_numbers(&whole_name, scalar, count),
                None if kind == "char" => layout.push_text(&whole_name, count),
                None => {
                    for index in 0..count {
                        let item = if count == 1 { format!("{whole_name}.") } else { format!("{whole_name}.{index}.") };
                        self.add(kind, &item, depth + 1, layout, steps_left)?;
                    }
                }
            }
            end = layout.size;
        }
        Some(end)
    }
}
