//! The log: on standard error with `-v`, and for the window also in a file.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, fmt};

/// A damaged video can make FFmpeg complain of every frame. Past this size, the log is moved aside and begun anew.
const MAX_FILE_BYTES: u64 = 8 << 20;

static FILE: OnceLock<PathBuf> = OnceLock::new();
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

thread_local! {
    /// The crate whose errors this thread watches for, and whether it has logged one.
    static WATCHED: Cell<Option<(&'static str, bool)>> = const { Cell::new(None) };
}

/// The window's log file, if it has one.
pub fn file() -> Option<&'static PathBuf> {
    FILE.get()
}

/// Where and why the latest panic happened.
pub fn last_panic() -> String {
    LAST_PANIC.lock().clone()
}

/// Several windows may share the file, so it is opened for each line.
struct LogFile(PathBuf);

impl Write for LogFile {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
            fs::rename(&self.0, self.0.with_extension("old.log"))?;
        }
        File::options().create(true).append(true).open(&self.0)?.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn usual_file() -> Option<PathBuf> {
    let folder = dirs::state_dir().or_else(dirs::data_local_dir)?.join("hyperframes");
    fs::create_dir_all(&folder).ok()?;
    Some(folder.join("hyperframes.log"))
}

/// This program's own messages and FFmpeg's up to `level`, and the warnings of all other crates.
fn up_to(level: LevelFilter) -> Targets {
    Targets::new()
        .with_default(level.min(LevelFilter::WARN))
        .with_target("hyperframes", level)
        .with_target("ffmpeg", level)
}

/// `verbosity` counts the `-v` flags.
pub fn start(verbosity: u8, has_window: bool) {
    let level = [LevelFilter::OFF, LevelFilter::INFO, LevelFilter::DEBUG][usize::from(verbosity.min(2))];
    let terminal = fmt::layer().with_writer(io::stderr).with_filter(up_to(level));
    let file = has_window.then(usual_file).flatten().map(|path| {
        let path = FILE.get_or_init(|| path);
        let layer = fmt::layer().log_internal_errors(false).with_writer(|| LogFile(path.clone()));
        layer.with_filter(up_to(level.max(LevelFilter::INFO)))
    });
    let watch = has_window.then(|| ErrorWatch.with_filter(LevelFilter::ERROR));
    tracing_subscriber::registry().with(terminal).with(file).with(watch).init();

    // A parser that panics on a damaged file fails that file, and the user is told so in a sentence.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("{panic}");
        *LAST_PANIC.lock() = panic.to_string();
    }));
    tracing::info!("Hyperframes {}", env!("CARGO_PKG_VERSION"));
}

struct ErrorWatch;

impl<S: Subscriber> Layer<S> for ErrorWatch {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let from_log = tracing_log::NormalizeEvent::normalized_metadata(event);
        let metadata = from_log.as_ref().unwrap_or(event.metadata());
        if let Some((name, _)) = WATCHED.get()
            && *metadata.level() == Level::ERROR
            && metadata.target() == name
        {
            WATCHED.set(Some((name, true)));
        }
    }
}

/// Runs `work`, and says whether the module of that name logged an error on this thread meanwhile.
pub fn watch_for_errors<T>(name: &'static str, work: impl FnOnce() -> T) -> (T, bool) {
    WATCHED.set(Some((name, false)));
    let result = work();
    (result, WATCHED.take().is_some_and(|(_, has_erred)| has_erred))
}
