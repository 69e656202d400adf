//! `table`: all channels at the times of one stream's frames.

use std::path::PathBuf;

use clap::Args;
use hyperframes_engine::analysis::fill::Fill;
use hyperframes_engine::output::table::{self, Options};
use hyperframes_model::Delta;

use super::input::Inputs;
use super::progress;

#[derive(Args)]
pub struct Flags {
    /// The stream that has a frame for each row
    #[arg(long, value_name = "STREAM")]
    at: String,
    /// Which value a cell takes: nearest, previous or linear
    #[arg(long, default_value = "nearest")]
    fill: Fill,
    /// Leave a cell empty if no frame is this near [default: in a gap, and outside its stream]
    #[arg(long, value_name = "D")]
    tolerance: Option<Delta>,
    /// Where to write the table
    #[arg(long, value_name = "FILE.csv|.parquet")]
    out: PathBuf,
    /// Replace the file if it is there
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    let snapshot = flags.inputs.open()?;
    let options = Options {
        at: flags.at.clone(),
        fill: flags.fill,
        tolerance: flags.tolerance,
        overwrites: flags.overwrite,
        annotations: snapshot.marks().annotations,
    };
    Ok(progress::showing("Writing", |job| table::write(&snapshot.recording, &options, &flags.out, job)).map(drop)?)
}
