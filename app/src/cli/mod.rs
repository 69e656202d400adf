//! The command line. Each command has a module; without one, the window opens.

mod aligned;
mod check;
mod dataset;
mod episodes;
mod export;
mod frames;
mod input;
mod pictures;
mod pipeline;
mod progress;
mod publish;
mod scenes;
mod segments;
mod settings;
mod skew;
mod still;
mod summary;
mod survey;
mod sync;
mod table;
mod terminal;
mod tune;
mod watch;
mod wildcards;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::{CommandFactory, Parser, Subcommand};
use hyperframes_engine::document::Autosave;
use hyperframes_engine::document::check::{WorkerCommand, serve};
use hyperframes_engine::document::live::WatchOptions;
use hyperframes_engine::formats::job::catch_panic;
use hyperframes_engine::output::json_schema;
use hyperframes_model::{Delta, Time};

use crate::state::{Launch, Start, sample};
use crate::{logging, ui};

/// The version of every JSON document.
const JSON_VERSION: u32 = 1;

/// Puts recorded video, sound and sensors on one clock, and shows what is missing.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
#[command(after_help = "Durations are typed 50ms, 1.5s, 2m or 1:02.5.\n\
    Exit status: 0 done; 1 a recording failed its check; 2 the command could not do its job.")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Log what is done on standard error; twice for more
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
    /// Files, a folder or a project to open in the window
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Open the sample recording
    #[arg(long, conflicts_with_all = ["inputs", "queue", "follow"])]
    sample: bool,
    /// Open a folder of recordings as a queue
    #[arg(long, value_name = "FOLDER", conflicts_with = "inputs")]
    queue: Option<PathBuf>,
    /// Watch the inputs as they grow: files, folders, -, or udp, rtsp, srt, ws and redis addresses. Without any,
    /// watch a replay of the sample
    #[arg(long, conflicts_with = "queue")]
    follow: bool,
    /// With --follow, keep all that comes in this folder
    #[arg(long, value_name = "DIR", requires = "follow")]
    record: Option<PathBuf>,
    /// Judge what is opened by this profile
    #[arg(long, value_name = "FILE.ron")]
    profile: Option<PathBuf>,
    /// Start playing at once
    #[arg(long)]
    play: bool,
    /// Put the playhead at this time
    #[arg(long, value_name = "T")]
    at: Option<Delta>,
    #[command(flatten)]
    import: input::ImportFlags,
}

#[derive(Subcommand)]
enum Command {
    /// List the streams, and all that is wrong with them
    Check(check::Flags),
    /// Merge the JSON lines of earlier checks into one summary
    Summary(summary::Flags),
    /// Print one JSON line for each hyperframe
    Frames(frames::Flags),
    /// List cuts, fades, silences and pauses in motion
    Scenes(scenes::Flags),
    /// Save the picture that is on screen at a time
    Still(still::Flags),
    /// Replay arrivals through the assembler, and recommend a watermark
    Tune(tune::Flags),
    /// Record live inputs, and judge them as they come
    Watch(watch::Flags),
    /// Find each source's offset and drift from what it recorded
    Sync(sync::Flags),
    /// Measure whether two streams are in step
    Skew(skew::Flags),
    /// Print a project's segments, the clean stretches, or where a condition holds
    Segments(segments::Flags),
    /// Compare recordings, one for each input: in which a condition holds, and which are unlike the others
    Survey(survey::Flags),
    /// Write one flat table of all channels, at the times of one stream's frames
    Table(aligned::Flags),
    /// Write each segment as a folder, with every stream cut at the same instant
    Export(export::Flags),
    /// Write one MP4 for a bug report, with the cameras tiled and the gaps marked
    Preview(export::PreviewFlags),
    /// Write a training set: a row for each window, every column of one shape
    Dataset(dataset::Flags),
    /// Replay hyperframes into Redis Streams
    Publish(publish::Flags),
    /// Read published hyperframes as a member of a consumer group
    Consume(publish::ConsumeFlags),
    /// Print the JSON Schema of one kind of output, or of all by their names
    Schema {
        #[arg(value_parser = json_schema::NAMES)]
        name: Option<String>,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
    /// Check the recordings that are named on standard input
    #[command(hide = true)]
    Worker(input::ImportFlags),
}

fn run_command(command: Command, verbosity: u8, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    match command {
        Command::Check(flags) => return check::run(&flags, verbosity, out),
        Command::Summary(flags) => return summary::run(&flags, out),
        Command::Consume(flags) => return publish::consume(&flags, out),
        Command::Watch(flags) => return watch::run(&flags, out),
        Command::Frames(flags) => frames::run(&flags, out)?,
        Command::Scenes(flags) => scenes::run(&flags, out)?,
        Command::Still(flags) => still::run(&flags)?,
        Command::Tune(flags) => tune::run(&flags, out)?,
        Command::Sync(flags) => sync::run(&flags, out)?,
        Command::Skew(flags) => skew::run(&flags, out)?,
        Command::Segments(flags) => segments::run(&flags, out)?,
        Command::Survey(flags) => survey::run(&flags, out)?,
        Command::Table(flags) => aligned::run(&flags)?,
        Command::Export(flags) => export::run(&flags, out)?,
        Command::Preview(flags) => export::preview(&flags)?,
        Command::Dataset(flags) => dataset::run(&flags, out)?,
        Command::Publish(flags) => publish::run(&flags, out)?,
        Command::Schema { name } => write_schema(name.as_deref(), out)?,
        Command::Completions { shell } => write_completions(shell, out)?,
        Command::ManPages { folder } => clap_mangen::generate_to(Arguments::command(), folder)?,
        Command::Worker(import) => serve(&import.choices(), out, || std::process::exit(0))?,
    }
    Ok(ExitCode::SUCCESS)
}

/// This program as a worker that reads files by `import_flags`.
fn worker_command(import_flags: Vec<String>, verbosity: u8) -> io::Result<WorkerCommand> {
    let verbose = std::iter::repeat_n("-v".to_owned(), verbosity.into());
    let arguments = ["worker".to_owned()].into_iter().chain(verbose).chain(import_flags);
    Ok(WorkerCommand { program: std::env::current_exe()?, arguments: arguments.map(Into::into).collect() })
}

fn run_window(mut arguments: Arguments) -> anyhow::Result<ExitCode> {
    if arguments.sample {
        arguments.inputs.push(sample::unpack()?);
    }
    if arguments.follow && arguments.inputs.is_empty() {
        arguments.inputs.push(sample::replay().context("the sample cannot be replayed")?);
    }
    let follow = arguments.follow.then(|| watch::live_inputs(&arguments.inputs)).transpose()?;
    ui::run(Launch {
        inputs: if arguments.follow { Vec::new() } else { arguments.inputs },
        follow: follow.map(|inputs| WatchOptions { inputs, record: arguments.record, ..WatchOptions::default() }),
        choices: arguments.import.choices(),
        start: Start { at: arguments.at.map(|at| Time::ZERO + at), plays: arguments.play },
        queue: arguments.queue,
        profile: arguments.profile,
        autosave: Autosave::usual_folder(),
        worker: worker_command(Vec::new(), arguments.verbose).ok(),
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn run() -> ExitCode {
    // Clap would take a command that follows `-v` for a file to open in the window, so the command is moved first.
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let flags =
        words.iter().skip(1).take_while(|word| ["-v", "-vv", "--verbose"].iter().any(|flag| word == flag)).count();
    if words.get(flags + 1).is_some_and(|word| Arguments::command().find_subcommand(word).is_some()) {
        words[1..=flags + 1].rotate_right(1);
    }
    if cfg!(windows) {
        words = wildcards::expanded(&Arguments::command(), words);
    }
    let mut arguments = Arguments::parse_from(words);
    logging::start(arguments.verbose, arguments.command.is_none());
    let mut out = terminal::stdout();
    let result = catch_panic(|| match arguments.command.take() {
        Some(command) => run_command(command, arguments.verbose, &mut out),
        #[cfg(windows)]
        None => run_window(arguments).inspect_err(|error| crate::console::show_unless_attached(&format!("{error:#}"))),
        #[cfg(not(windows))]
        None => run_window(arguments),
    });
    let result = result.unwrap_or_else(|panicked| Err(anyhow::anyhow!("{panicked}: {}", logging::last_panic())));
    match result.and_then(|status| Ok(ignore_broken_pipe(out.flush()).map(|()| status)?)) {
        Ok(status) => status,
        // A reader such as `head` has seen enough.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            warn(&format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

/// A reader that closes the pipe early, as `head` does, must not change the exit status of a verdict.
fn ignore_broken_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Refuses an output whose name does not end in `extension`.
fn ensure_extension(path: &Path, extension: &str) -> anyhow::Result<()> {
    let is_right = path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    ensure!(is_right, "{}: the name must end in .{extension}", path.display());
    Ok(())
}

/// Refuses to replace a file without `--overwrite`.
fn ensure_may_write(path: &Path, overwrites: bool) -> anyhow::Result<()> {
    ensure!(
        overwrites || !path.exists(),
        "{}: it is there already, and is kept; --overwrite replaces it",
        path.display()
    );
    Ok(())
}

/// Writes to standard error.
fn warn(message: &str) {
    for line in message.lines() {
        progress::aside(|| writeln!(io::stderr(), "hyperframes: {}", terminal::printable(line)).ok());
    }
}

/// Writes a line that may hold text from a file, or the name of one.
fn write_line(out: &mut impl Write, text: &str) -> io::Result<()> {
    writeln!(out, "{}", terminal::printable(text))
}

/// Writes one JSON document on a line of its own.
fn write_json(out: &mut impl Write, document: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, document)?;
    writeln!(out)
}

fn write_schema(name: Option<&str>, out: &mut impl Write) -> anyhow::Result<()> {
    let all: serde_json::Value = json_schema::NAMES.into_iter().zip(json_schema::all()).collect();
    Ok(writeln!(out, "{:#}", name.map_or(&all, |name| &all[name]))?)
}

fn write_completions(shell: clap_complete::Shell, out: &mut impl Write) -> anyhow::Result<()> {
    // The generator panics on a closed pipe, so it writes to memory first.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "hyperframes", &mut script);
    Ok(out.write_all(&script)?)
}
