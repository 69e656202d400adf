//! Turns a message's nested fields into channels such as `angular_velocity.x`.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::value::{LONGEST_LIST, Value};
use crate::table::TableBuilder;

/// Sets the message's numbers in the newest row, and adds to `unshown` the names of lists that are too long for that.
pub(super) fn add_channels(message: &Value<'_>, rows: &mut TableBuilder, unshown: &mut BTreeSet<String>) {
    Flattening { rows, unshown, name: String::new() }.add(message, &[]);
}

struct Flattening<'a> {
    rows: &'a mut TableBuilder,
    unshown: &'a mut BTreeSet<String>,
    name: String,
}

impl Flattening<'_> {
    fn below(&mut self, part: impl std::fmt::Display, value: &Value<'_>, names: &[Value<'_>]) {
        let length = self.name.len();
        write!(self.name, "{}{part}", if length == 0 { "" } else { "." }).ok();
        self.add(value, names);
        self.name.truncate(length);
    }

    /// A list goes by `names` if it has one for each item, as joints do, and transforms by their frames.
    fn add(&mut self, value: &Value<'_>, names: &[Value<'_>]) {
        let own = if self.name.is_empty() { "value" } else { &self.name };
        match value {
            Value::Whole(whole) => self.rows.set(own, *whole as f64),
            Value::Number(number) => self.rows.set(own, *number),
            Value::Bytes(bytes) if bytes.len() <= LONGEST_LIST => {
                bytes.iter().enumerate().for_each(|(index, &byte)| self.below(index, &Value::Whole(byte.into()), &[]))
            }
            Value::Bytes(_) | Value::LongList(_) if self.unshown.len() < 20 && !self.unshown.contains(own) => {
                self.unshown.insert(own.to_owned());
            }
            Value::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    let name =
                        names.get(index).filter(|_| names.len() == items.len()).unwrap_or(item.get("child_frame_id"));
                    match name.text() {
                        Some(name) => self.below(name, item, &[]),
                        None => self.below(index, item, &[]),
                    }
                }
            }
            Value::Fields(fields) => {
                let names = if let Value::List(names) = value.get("name") { &names[..] } else { &[] };
                let is_time = |name: &str, value: &Value<'_>| {
                    name == "header" || matches!(name, "stamp" | "timestamp") && value.time().is_some()
                };
                fields
                    .iter()
                    .filter(|(name, value)| !is_time(name, value))
                    .for_each(|(name, value)| self.below(name, value, names));
            }
            _ => {}
        }
    }
}
