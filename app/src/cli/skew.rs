//! `skew`: whether two streams are in step.

use std::io::Write;

use clap::Args;
use hyperframes_engine::analysis::skew::Skew;
use serde_json::json;

use super::input::Inputs;
use super::{JSON_VERSION, write_json};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    /// The stream whose frames are measured
    #[arg(long, value_name = "STREAM")]
    of: String,
    /// The stream whose nearest frames they are compared with
    #[arg(long, value_name = "STREAM")]
    to: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let recording = flags.inputs.open()?.recording;
    let of = recording.stream_named(&flags.of, None)?.stream;
    let to = recording.stream_named(&flags.to, None)?.stream;
    let skew = Skew::measure(of, to, usize::MAX)?;
    if flags.json {
        let report = json!({
            "version": JSON_VERSION, "of": of.id(), "to": to.id(), "frames": skew.frames,
            "median_ns": skew.median, "worst_ns": skew.worst, "drift_ppm": skew.drift_ppm,
        });
        return Ok(write_json(out, &report)?);
    }
    let line = format!("{} to {}, over {}: {}", of.id(), to.id(), of.kind().counted(skew.frames), wording::skew(&skew));
    Ok(super::write_line(out, &line)?)
}
