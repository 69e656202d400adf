//! The fifth layer: all that leaves the program.

pub mod dataset;
pub mod export;
pub mod json_schema;
pub mod line;
pub mod publish;
pub mod report;
pub mod still;
