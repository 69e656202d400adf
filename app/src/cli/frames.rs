//! `frames`: one JSON line for each hyperframe.

use std::io::Write;

use clap::Args;

use super::input::Inputs;
use super::settings::SettingFlags;
use super::write_json;

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    settings: SettingFlags<false>,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let assembled = flags.inputs.assemble(&flags.inputs.paths, &flags.settings)?;
    Ok(assembled.lines().try_for_each(|line| write_json(out, &line))?)
}
