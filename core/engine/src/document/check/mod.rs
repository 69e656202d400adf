//! Checks recordings, one or many.

mod batch;
mod options;
mod worker;

pub use batch::{in_order, in_parallel};
pub use options::Options;
pub use worker::{Checker, WorkerCommand, serve};
