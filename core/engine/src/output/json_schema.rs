//! JSON Schemas of what is written for other programs, made from the types that write it.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

fn of<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

pub const NAMES: [&str; 4] = ["hyperframe", "entry", "report", "manifest"];

/// In the order of [`NAMES`].
pub fn all() -> [Schema; 4] {
    [
        of::<crate::output::line::Line<'_>>(),
        of::<crate::output::publish::Entry<'_>>(),
        of::<crate::schema::report::Report>(),
        of::<crate::schema::manifest::Manifest>(),
    ]
}
