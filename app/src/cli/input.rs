//! The inputs and import flags that all commands share.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Args;
use hyperframes_engine::formats::{DateOrder, ImportChoices, ImportOptions, Rate, ReaderName, TimeUnit, registry};
use hyperframes_engine::output::line::Assembled;
use hyperframes_engine::recording::Request;
use hyperframes_engine::review::Snapshot;
use hyperframes_engine::review::queue;
use hyperframes_engine::schema::expression::Expression;
use hyperframes_model::{Delta, FindingKind, ParseTimeError, Role};

use super::settings::SettingFlags;
use super::{progress, warn};

/// A value for all tables, or after `FILE=` for one.
#[derive(Clone)]
struct ForFile<T> {
    file: Option<String>,
    value: T,
    /// As it was typed.
    text: String,
}

impl<T: FromStr<Err: Display>> FromStr for ForFile<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (file, value) = text.rsplit_once('=').map_or((None, text), |(file, value)| (Some(file.to_owned()), value));
        Ok(Self { file, value: value.parse().map_err(|error: T::Err| error.to_string())?, text: text.to_owned() })
    }
}

/// A value after `STREAM=`.
#[derive(Clone)]
struct ForStream<T>(ForFile<T>);

impl<T: FromStr<Err: Display>> FromStr for ForStream<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.contains('=') {
            text.parse().map(Self)
        } else {
            Err("name the stream first, as STREAM=VALUE".to_owned())
        }
    }
}

impl<T: Copy> ForStream<T> {
    fn pair(&self) -> (String, T) {
        (self.0.file.clone().unwrap_or_default(), self.0.value)
    }
}

#[derive(Clone, Copy)]
struct Shift(Delta);

impl FromStr for Shift {
    type Err = ParseTimeError;

    fn from_str(text: &str) -> Result<Self, ParseTimeError> {
        let text = text.trim().trim_start_matches('+');
        match text.strip_prefix(['-', '−']) {
            Some(length) => Ok(Self(Delta::ZERO - length.parse::<Delta>()?)),
            None => text.parse().map(Self),
        }
    }
}

#[derive(Clone)]
struct Answer(bool);

impl FromStr for Answer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "yes" => Ok(Self(true)),
            "no" => Ok(Self(false)),
            _ => Err(format!("\"{text}\" is neither yes nor no")),
        }
    }
}

fn derived(text: &str) -> Result<(String, String), String> {
    let (name, expression) = text.split_once('=').ok_or("name it first, as NAME=EXPRESSION")?;
    Ok((name.trim().to_owned(), expression.trim().parse::<Expression>()?.into()))
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Reading files")]
pub struct ImportFlags {
    /// Only these streams, by id, topic or file; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    pub stream: Vec<String>,
    /// Leave these streams, files or folders out on purpose; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// What a stream's silence means: periodic, irregular, on-demand or latched
    #[arg(long, value_name = "STREAM=ROLE")]
    role: Vec<ForStream<Role>>,
    /// Move a stream later by this much, or with a minus earlier
    #[arg(long, value_name = "STREAM=D")]
    shift: Vec<ForStream<Shift>>,
    /// Add a stream whose values an expression gives
    #[arg(long, value_name = "NAME=EXPRESSION", value_parser = derived)]
    derive: Vec<(String, String)>,
    /// The column that tells a table's publishers apart; or none
    #[arg(long, value_name = "[FILE=]COLUMN")]
    key_column: Vec<ForFile<String>>,
    /// Read it as this format, whatever its name and content suggest: table, media, mcap, gpx, nmea and others
    #[arg(long, value_name = "[FILE=]NAME")]
    reader: Vec<ForFile<ReaderName>>,
    /// The column of times, by name or by number from 1; or none
    #[arg(long, value_name = "[FILE=]COLUMN")]
    time_column: Vec<ForFile<String>>,
    /// What its numbers count: ns, us, ms, s, min, h or d
    #[arg(long, value_name = "[FILE=]UNIT")]
    time_unit: Vec<ForFile<TimeUnit>>,
    /// The zone of dates that have none: Europe/Berlin, +08:00 or UTC
    #[arg(long, value_name = "[FILE=]ZONE", allow_hyphen_values = true)]
    time_zone: Vec<ForFile<String>>,
    /// How to read a date such as 01/02/2025: dmy, mdy or ymd
    #[arg(long, value_name = "[FILE=]ORDER")]
    date_order: Vec<ForFile<DateOrder>>,
    /// Frames a second: it times a table, pictures or raw video without times, and is the schedule of a table with them
    #[arg(long, value_name = "[FILE=]HZ")]
    rate: Vec<ForFile<Rate>>,
    /// The column of arrival times; or none
    #[arg(long, value_name = "[FILE=]COLUMN")]
    arrival_column: Vec<ForFile<String>>,
    /// yes joins numbered files even without evidence; no keeps chapters, frame times and subtitles apart
    #[arg(long, value_name = "[FILE=]yes|no")]
    join: Vec<ForFile<Answer>>,
}

impl ImportFlags {
    /// These flags as they would be typed, for the command line of a worker process.
    pub fn arguments(&self) -> Vec<String> {
        fn spell<T>(name: &str, flags: &[ForFile<T>]) -> Vec<String> {
            flags.iter().map(|flag| format!("--{name}={}", flag.text)).collect()
        }
        let Self {
            stream,
            role,
            shift,
            derive,
            key_column,
            exclude,
            reader,
            time_column,
            time_unit,
            time_zone,
            date_order,
            rate,
            arrival_column,
            join,
        } = self;
        [
            exclude.iter().map(|pattern| format!("--exclude={pattern}")).collect(),
            stream.iter().map(|pattern| format!("--stream={pattern}")).collect(),
            role.iter().map(|flag| format!("--role={}", flag.0.text)).collect(),
            shift.iter().map(|flag| format!("--shift={}", flag.0.text)).collect(),
            derive.iter().map(|(name, expression)| format!("--derive={name}={expression}")).collect(),
            spell("key-column", key_column),
            spell("reader", reader),
            spell("time-column", time_column),
            spell("time-unit", time_unit),
            spell("time-zone", time_zone),
            spell("date-order", date_order),
            spell("rate", rate),
            spell("arrival-column", arrival_column),
            spell("join", join),
        ]
        .concat()
    }

    pub fn choices(&self) -> ImportChoices {
        fn apply<T: Clone>(
            choices: &mut ImportChoices,
            flags: &[ForFile<T>],
            field: fn(&mut ImportOptions) -> &mut Option<T>,
        ) {
            for flag in flags {
                *field(choices.options_mut(flag.file.as_deref())) = Some(flag.value.clone());
            }
        }
        let mut choices = ImportChoices::default();
        choices.excluded.clone_from(&self.exclude);
        choices.streams.only.clone_from(&self.stream);
        choices.streams.roles = self.role.iter().map(ForStream::pair).collect();
        choices.streams.shifts = self.shift.iter().map(ForStream::pair).map(|(name, shift)| (name, shift.0)).collect();
        choices.streams.derived.clone_from(&self.derive);
        apply(&mut choices, &self.key_column, |options| &mut options.key_column);
        apply(&mut choices, &self.reader, |options| &mut options.reader);
        apply(&mut choices, &self.time_column, |options| &mut options.time_column);
        apply(&mut choices, &self.time_unit, |options| &mut options.time_unit);
        apply(&mut choices, &self.time_zone, |options| &mut options.time_zone);
        apply(&mut choices, &self.date_order, |options| &mut options.date_order);
        apply(&mut choices, &self.rate, |options| &mut options.rate);
        apply(&mut choices, &self.arrival_column, |options| &mut options.arrival_column);
        for flag in &self.join {
            choices.set_joined(flag.file.as_deref().map(Path::new), flag.value.0);
        }
        choices
    }
}

#[derive(Args, Clone)]
pub struct Inputs {
    /// Files, a folder or a project: together, one recording
    #[arg(value_name = "INPUT", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub import: ImportFlags,
}

/// For a command that reports the findings itself.
pub fn open_quietly(request: Request) -> anyhow::Result<Snapshot> {
    Ok(progress::showing("Opening", |job| Snapshot::open(request, job))?)
}

impl Inputs {
    pub fn choices(&self) -> ImportChoices {
        self.import.choices()
    }

    pub fn open(&self) -> anyhow::Result<Snapshot> {
        self.open_some(&self.paths)
    }

    /// For a command that picks among the streams itself, and may cut by the others.
    pub fn with_all_streams(&self) -> Self {
        let mut inputs = self.clone();
        inputs.import.stream.clear();
        inputs
    }

    /// Each recording's inputs and name: all together, or with `each` one by one.
    pub fn recordings(&self, each: bool) -> Vec<(Vec<PathBuf>, String)> {
        let paths = self.listed(each);
        let groups = paths.chunks(if each { 1 } else { paths.len() });
        groups.map(|paths| (paths.to_vec(), paths[0].components().as_path().to_string_lossy().into_owned())).collect()
    }

    /// With `each`, a dataset stands for its episodes.
    pub fn listed(&self, each: bool) -> Vec<PathBuf> {
        let episodes = |path: &PathBuf| {
            each.then(|| registry::episodes(path))
                .flatten()
                .map_or_else(|| vec![path.clone()], |(_, episodes)| episodes)
        };
        let is_recording = |path: &&PathBuf| !(each && self.paths.len() > 1 && queue::is_own_file(path));
        self.paths.iter().filter(is_recording).flat_map(episodes).collect()
    }

    pub fn assemble(&self, paths: &[PathBuf], settings: &SettingFlags<false>) -> anyhow::Result<Assembled> {
        let mut snapshot = self.open_some(paths)?;
        snapshot.project.settings = settings.over(snapshot.project.settings)?;
        let windowing = progress::showing("Cutting", |job| snapshot.windowing(job))?;
        Ok(snapshot.assembled(windowing))
    }

    /// Says on standard error what could not be read, and what was guessed.
    pub fn open_some(&self, paths: &[PathBuf]) -> anyhow::Result<Snapshot> {
        use FindingKind::{BadRow, CountMismatch, Guess, SourceChanged, Truncated, Unread, Unreadable};
        let snapshot = open_quietly(Request::new(paths.to_vec(), self.choices()))?;
        let mut told = std::collections::HashSet::new();
        for each in snapshot.findings().iter().filter(|each| {
            matches!(
                each.finding.kind,
                Unreadable | Unread | SourceChanged | BadRow | Truncated | CountMismatch | Guess
            )
        }) {
            let line =
                each.stream.map_or(String::new(), |_| format!("{}: ", each.file.display())) + &each.finding.message;
            // The streams of one log may all say the same.
            if told.insert(line.clone()) {
                warn(&line);
            }
        }
        Ok(snapshot)
    }
}
