//! The inputs and import flags that all commands share.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use clap::Args;
use hyperframes_engine::analyze::{self, Analysis};
use hyperframes_engine::line::Assembled;
use hyperframes_engine::project::Project;
use hyperframes_engine::read::{DateOrder, ImportChoices, ImportOptions, Rate, TimeUnit};
use hyperframes_engine::review::Review;
use hyperframes_engine::settings::Settings;
use hyperframes_engine::tune::{self, Bench, Landmarks, Trial};
use hyperframes_engine::{Recording, Request};
use hyperframes_model::FindingKind;

use super::settings::SettingFlags;
use super::{progress, warn};

/// A value for all tables, or after `FILE=` for one.
#[derive(Clone)]
struct ForFile<T> {
    file: Option<String>,
    value: T,
}

impl<T: FromStr<Err: Display>> FromStr for ForFile<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (file, value) = text.rsplit_once('=').map_or((None, text), |(file, value)| (Some(file.to_owned()), value));
        Ok(Self { file, value: value.parse().map_err(|error: T::Err| error.to_string())? })
    }
}

#[derive(Clone)]
struct Answer(bool);

impl FromStr for Answer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let position = ["no", "yes"].iter().position(|word| text.eq_ignore_ascii_case(word));
        position.map(|position| Self(position == 1)).ok_or_else(|| format!("\"{text}\" is neither yes nor no"))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading files")]
pub struct ImportFlags {
    /// Leave these files or folders out on purpose; * and ? are wildcards
    #[arg(long, value_name = "NAME")]
    exclude: Vec<String>,
    /// The column of times, by name or by number from 1; or none
    #[arg(long, value_name = "[FILE=]COLUMN")]
    time_column: Vec<ForFile<String>>,
    /// What its numbers count: ns, us, ms, s, min, h or d
    #[arg(long, value_name = "[FILE=]UNIT")]
    time_unit: Vec<ForFile<TimeUnit>>,
    /// The zone of dates that have none: Europe/Berlin, +08:00 or UTC
    #[arg(long, value_name = "[FILE=]ZONE", allow_hyphen_values = true)]
    time_zone: Vec<ForFile<String>>,
    /// How to read a date such as 01/02/2025: dmy or mdy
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
        apply(&mut choices, &self.time_column, |options| &mut options.time_column);
        apply(&mut choices, &self.time_unit, |options| &mut options.time_unit);
        apply(&mut choices, &self.time_zone, |options| &mut options.time_zone);
        apply(&mut choices, &self.date_order, |options| &mut options.date_order);
        apply(&mut choices, &self.rate, |options| &mut options.rate);
        apply(&mut choices, &self.arrival_column, |options| &mut options.arrival_column);
        self.join
            .iter()
            .for_each(|flag| choices.set_joined(flag.file.as_deref().map(std::path::Path::new), flag.value.0));
        choices
    }
}

#[derive(Args)]
pub struct Inputs {
    /// Files, a folder or a project: together, one recording
    #[arg(value_name = "INPUT", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    import: ImportFlags,
}

/// For a command that reports the findings itself. Without a project among the inputs, that is an empty one.
pub fn open_quietly(mut request: Request) -> anyhow::Result<(Recording, Project)> {
    let project = Project::take_from(&mut request)?;
    Ok((progress::showing("Opening", |job| Recording::open(request, job))?, project))
}

impl Inputs {
    pub fn choices(&self) -> ImportChoices {
        self.import.choices()
    }

    pub fn open(&self) -> anyhow::Result<(Recording, Project)> {
        self.open_some(&self.paths)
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
            each.then(|| hyperframes_engine::read::episodes(path)).flatten().unwrap_or_else(|| vec![path.clone()])
        };
        self.paths.iter().flat_map(episodes).collect()
    }

    pub fn assemble(&self, paths: &[PathBuf], settings: &SettingFlags<false>) -> anyhow::Result<Assembled> {
        let (recording, Project { settings: own, review, .. }) = self.open_some(paths)?;
        let trial = Arc::new(trial(&recording, &review, &settings.over(own)?)?);
        Ok(Assembled { recording: Arc::new(recording), review, trial, signal_faults: Arc::default() })
    }

    /// Says on standard error what could not be read, and what was guessed.
    pub fn open_some(&self, paths: &[PathBuf]) -> anyhow::Result<(Recording, Project)> {
        use FindingKind::{BadRow, CountMismatch, Guess, SourceChanged, Truncated, Unread, Unreadable};
        let (recording, project) = open_quietly(Request::new(paths.to_vec(), self.choices()))?;
        for each in recording.findings().iter().filter(|each| {
            matches!(
                each.finding.kind,
                Unreadable | Unread | SourceChanged | BadRow | Truncated | CountMismatch | Guess
            )
        }) {
            warn(
                &(each.stream.map_or(String::new(), |_| format!("{}: ", each.file.display())) + &each.finding.message),
            );
        }
        Ok((recording, project))
    }
}

pub fn analyse(recording: &Recording) -> Vec<Arc<Analysis>> {
    progress::showing("Analysing", |job| analyze::all(recording, job))
}

/// Decodes only if the settings need it, and can cut this recording.
pub fn landmarks(recording: &Recording, review: &Review, settings: &Settings) -> anyhow::Result<Landmarks> {
    tune::check(recording, settings)?;
    let analyses = if settings.needs_analysis() { analyse(recording) } else { Vec::new() };
    Ok(review.landmarks(recording, &analyses, settings.sensitivity))
}

/// The hyperframes, replayed if there is a watermark.
pub fn trial(recording: &Recording, review: &Review, settings: &Settings) -> anyhow::Result<Trial> {
    let landmarks = &landmarks(recording, review, settings)?;
    if settings.watermark.is_none() {
        return Ok(tune::cut(recording, landmarks, settings)?);
    }
    let traffic = &Bench::traffic(recording, settings)?;
    Ok(Bench { recording, landmarks, traffic, goes_on: &|| true }.trial(settings, recording.timeline().span())?)
}
