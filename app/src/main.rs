//! The `hyperframes` program: a window, and commands that need none.
#![cfg_attr(not(test), windows_subsystem = "windows")]

mod allocator;
mod cli;
#[cfg(windows)]
mod console;
mod logging;
mod parsing;
mod player;
mod state;
mod ui;
mod wording;

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(windows)]
    console::attach();
    cli::run()
}
