//! `survey`: many recordings side by side.

use std::io::Write;

use clap::Args;
use hyperframes_engine::analysis::survey::{Figures, Questions};
use hyperframes_engine::document::check;
use hyperframes_engine::schema::expression::Expression;

use super::input::Inputs;
use super::{JSON_VERSION, progress, table, warn, write_json};
use crate::wording;

#[derive(Args)]
pub struct Flags {
    /// Tell in which recordings this holds, and for how long
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    condition: Option<Expression>,
    /// The channel or vector whose idling and jerk are compared [default: observation.state, or the most telling]
    #[arg(long, value_name = "NAME")]
    motion: Option<Expression>,
    /// A channel or vector, and one that follows it [default: action and observation.state]
    #[arg(long, value_names = ["LEADER", "FOLLOWER"], num_args = 2, action = clap::ArgAction::Set)]
    lag: Vec<Expression>,
    /// Print a JSON line for each recording
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(serde::Serialize)]
struct Line<'a> {
    version: u32,
    #[serde(flatten)]
    figures: &'a Figures,
}

pub fn run(flags: &Flags, out: &mut impl Write) -> anyhow::Result<()> {
    let questions = Questions {
        condition: flags.condition.clone(),
        motion: flags.motion.clone(),
        lag: flags.lag.clone().try_into().ok(),
    };
    let options = check::Options { choices: flags.inputs.choices(), ..check::Options::default() };
    let all = progress::showing("Surveying", |job| options.survey(&flags.inputs.recordings(true), &questions, job));
    if flags.json {
        all.iter().try_for_each(|figures| write_json(out, &Line { version: JSON_VERSION, figures }))?;
    } else {
        table::write(
            out,
            ["recording", ">holds", ">length", ">idle", ">jerk", ">lag", "unlike the others"],
            all.iter().map(wording::survey_row),
        )?;
    }
    let failed: Vec<_> =
        all.iter().filter_map(|own| Some(format!("{}: {}", own.recording, own.error.as_ref()?))).collect();
    for line in &failed {
        warn(line);
    }
    anyhow::ensure!(
        failed.is_empty(),
        "{} of {} could not be surveyed",
        failed.len(),
        wording::plural(all.len(), "recording")
    );
    Ok(())
}
