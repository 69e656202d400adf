//! `hyperframes.com`, which runs the `hyperframes.exe` beside it.
//!
//! A shell on Windows does not wait for a program that has no console of its own. It does wait for this one, and
//! finds a `.com` before an `.exe`.

use std::env;
use std::io::{self, Write};
use std::process::{Command, exit};

fn run() -> io::Result<Option<i32>> {
    // Ctrl+C reaches the program too, which may still have a report to print.
    ctrlc::set_handler(|| ()).map_err(io::Error::other)?;
    let program = env::current_exe()?.with_file_name("hyperframes.exe");
    Ok(Command::new(program).args(env::args_os().skip(1)).status()?.code())
}

fn main() {
    let status = run().inspect_err(|error| _ = writeln!(io::stderr(), "hyperframes.exe cannot be started: {error}"));
    exit(status.ok().flatten().unwrap_or(2));
}
