//! Replays a recording by its frames' arrivals, to show what a window and a watermark would have done live.
//!
//! Each stream's [`Arrivals`] are recorded, or simulated on a [`Network`]. Together they make the
//! [`Traffic`] that a [`Replay`] feeds to the assembler.

mod arrivals;
mod cost;
mod curve;
mod latency;
mod ledger;
mod network;
mod phases;
mod replay;
mod traffic;

pub use arrivals::{Arrivals, Origin};
pub use cost::{Batching, Estimate};
pub use curve::LateCurve;
pub use latency::{Latencies, Percentiles};
pub use network::Network;
pub use replay::{LateFrame, Replay, StreamFigures};
pub use traffic::Traffic;
