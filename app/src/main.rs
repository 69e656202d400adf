//! The `hyperframes` program: a window, and commands that need none.

mod allocator;
mod cli;
mod logging;
mod parsing;
mod player;
mod state;
mod ui;
mod wording;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run()
}
