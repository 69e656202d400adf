//! The `hyperframes` program: a window, and commands that need none.

mod cli;
mod parsing;
mod player;
mod ui;
mod wording;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run()
}
