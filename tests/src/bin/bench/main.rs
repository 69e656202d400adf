//! Times the product beside what a user would run instead. See `docs/benchmarks.md`.
#![expect(clippy::print_stdout, reason = "the results are printed")]

mod assembler;
mod commands;
mod cuts;
mod heavy;
mod inputs;
mod many;
mod publish;
mod soak;
mod sync;
mod window;

use anyhow::{bail, ensure};

const ROUNDS: usize = 5;

type Bench = fn() -> anyhow::Result<()>;

/// Those that run inside this program.
const INSIDE: [(&str, Bench); 11] = [
    ("first-picture", window::first_picture),
    ("window", window::lengths),
    ("reopen", window::reopen),
    ("load", window::load),
    ("heavy", heavy::run),
    ("publish", publish::run),
    ("each", many::run),
    ("assembler", assembler::alone),
    ("drag", assembler::drag),
    ("sync", sync::accuracy),
    ("sync-hour", sync::hour),
];

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

fn main() -> anyhow::Result<()> {
    let names: Vec<String> = std::env::args().skip(1).collect();
    match names.as_slice() {
        [name, labels] if name == "cuts" => return cuts::run(labels.as_ref()),
        [name, ..] if name == "cuts" => bail!("usage: bench cuts LABELS"),
        [name, minutes @ ..] if name == "soak" => {
            return soak::run(minutes.first().map_or(Ok(30), |text| text.parse())?);
        }
        [name, files @ ..] if name == "unrelated" => return sync::unrelated(files),
        _ => {}
    }
    let known: Vec<&str> = commands::RACES.iter().map(|race| race.name).chain(INSIDE.map(|(name, _)| name)).collect();
    for name in &names {
        ensure!(
            known.contains(&name.as_str()),
            "there is no benchmark {name}; there are {}, cuts, soak and unrelated",
            known.join(", ")
        );
    }
    let is_chosen = |name: &str| names.is_empty() || names.iter().any(|each| each == name);
    INSIDE.iter().filter(|(name, _)| is_chosen(name)).try_for_each(|(_, bench)| bench())?;
    commands::RACES.iter().filter(|race| is_chosen(race.name)).try_for_each(commands::Race::run)
}
