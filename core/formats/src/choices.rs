//! What the user says about files, in place of what would be guessed.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use hyperframes_model::{Delta, Role};

use crate::table::Layout;
use crate::{Format, InputFile, LoadError, registry};

/// What a number in a time column counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Nanoseconds,
    Microseconds,
    Milliseconds,
    Seconds,
    Minutes,
    Hours,
    Days,
}

impl TimeUnit {
    pub const ALL: [Self; 7] = [
        Self::Nanoseconds,
        Self::Microseconds,
        Self::Milliseconds,
        Self::Seconds,
        Self::Minutes,
        Self::Hours,
        Self::Days,
    ];

    fn table(self) -> (i64, &'static [&'static str]) {
        match self {
            Self::Nanoseconds => {
                (1, &["nanoseconds", "ns", "nanosecond", "nanosec", "nanosecs", "nanos", "nsec", "nsecs", "纳秒"])
            }
            Self::Microseconds => (
                1000,
                &[
                    "microseconds",
                    "us",
                    "µs",
                    "μs",
                    "microsecond",
                    "microsec",
                    "microsecs",
                    "micros",
                    "usec",
                    "usecs",
                    "微秒",
                ],
            ),
            Self::Milliseconds => (
                1_000_000,
                &["milliseconds", "ms", "millisecond", "millisec", "millisecs", "millis", "msec", "msecs", "毫秒"],
            ),
            Self::Seconds => (1_000_000_000, &["seconds", "s", "second", "sec", "secs", "sekunden", "秒"]),
            Self::Minutes => (60_000_000_000, &["minutes", "min", "minute", "mins", "分钟"]),
            Self::Hours => (3_600_000_000_000, &["hours", "h", "hour", "hr", "hrs", "小时"]),
            Self::Days => (86_400_000_000_000, &["days", "d"]),
        }
    }

    pub fn length(self) -> Delta {
        Delta::nanos(self.table().0)
    }

    pub fn name(self) -> &'static str {
        self.table().1[0]
    }

    pub(crate) fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|unit| unit.table().1.contains(&word))
    }
}

impl FromStr for TimeUnit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::from_word(&text.trim().to_lowercase())
            .ok_or_else(|| format!("\"{text}\" is no unit; use ns, us, ms, s, min, h or d"))
    }
}

/// Whether `01/02/2025` is in February or January.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    /// Only for years of two digits.
    YearFirst,
}

impl DateOrder {
    pub const ALL: [Self; 3] = [Self::DayFirst, Self::MonthFirst, Self::YearFirst];

    pub fn name(self) -> &'static str {
        match self {
            Self::DayFirst => "dmy",
            Self::MonthFirst => "mdy",
            Self::YearFirst => "ymd",
        }
    }
}

impl FromStr for DateOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|order| order.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| format!("\"{text}\" is no date order; use dmy, mdy or ymd"))
    }
}

/// Rows a second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate(pub(crate) f64);

impl Rate {
    pub fn hz(self) -> f64 {
        self.0
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let bare = lower.trim_end_matches("hz").trim_end_matches("fps");
        let (number, scale) = bare.strip_suffix('k').map_or((bare, 1.0), |number| (number, 1000.0));
        let unfit = |cause: String| format!("{cause}; a rate is written like 200, 29.97 or 1kHz");
        let hz = crate::text::typed_number(number).map_err(unfit)? * scale;
        if (1e-6..=1e9).contains(&hz) { Ok(Self(hz)) } else { Err(unfit(format!("\"{text}\" is no rate"))) }
    }
}

/// The name of a format in the registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReaderName(&'static str);

impl ReaderName {
    pub fn of(format: &dyn Format) -> Self {
        Self(format.name())
    }

    pub fn name(self) -> &'static str {
        self.0
    }
}

impl FromStr for ReaderName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        registry::named(text.trim()).map(Self::of).ok_or_else(|| {
            let names: Vec<String> = registry::all().map(|format| format.name().to_lowercase()).collect();
            format!("\"{text}\" is no reader; use one of {}", names.join(", "))
        })
    }
}

/// How to read one file. What is `None` is worked out from the file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImportOptions {
    /// It reads the file whatever its name and content suggest, and no other format amends the result.
    pub reader: Option<ReaderName>,
    /// A name, a number counted from 1, or `none`.
    pub time_column: Option<String>,
    pub time_unit: Option<TimeUnit>,
    /// For dates without one: `Europe/Berlin`, `+08:00` or `UTC`.
    pub time_zone: Option<String>,
    pub date_order: Option<DateOrder>,
    /// It times the rows of a table without times, and is the schedule of any other.
    pub rate: Option<Rate>,
    /// A name, a number counted from 1, or `none`.
    pub arrival_column: Option<String>,
    /// The column that tells a table's publishers apart: a name, a number counted from 1, or `none`.
    pub key_column: Option<String>,
    /// Of a table that an export has cut.
    pub layout: Option<Box<Layout>>,
    /// Of a clip whose telemetry and subtitles an export has also written as tables.
    pub skips_side_tracks: bool,
    pub(crate) specific: Specific,
}

/// Which options were meant for this very table, and not for any that they fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
#[expect(clippy::struct_excessive_bools, reason = "there is one for each option")]
pub(crate) struct Specific {
    pub time_column: bool,
    pub arrival_column: bool,
    pub key_column: bool,
    pub rate: bool,
}

impl Specific {
    pub const ALL: Self = Self { time_column: true, arrival_column: true, key_column: true, rate: true };
}

impl Hash for ImportOptions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.flags().collect::<Vec<_>>(), self.specific).hash(state);
    }
}

impl ImportOptions {
    /// For the tables that an export makes.
    pub fn nanoseconds_first() -> Self {
        let (time_column, arrival_column) = (Some("1".to_owned()), Some("none".to_owned()));
        Self { time_column, time_unit: Some(TimeUnit::Nanoseconds), arrival_column, ..Self::default() }
    }

    pub fn with_side_tracks(reads_them: bool) -> Self {
        Self { skips_side_tracks: !reads_them, ..Self::default() }
    }

    /// The reverse of [`Self::flags`].
    pub fn from_flags(flags: &BTreeMap<String, String>) -> Result<Self, String> {
        let mut options = Self { specific: Specific::ALL, ..Self::default() };
        for (name, value) in flags {
            match name.as_str() {
                "reader" => options.reader = Some(value.parse()?),
                "time-column" => options.time_column = Some(value.clone()),
                "time-unit" => options.time_unit = Some(value.parse()?),
                "time-zone" => options.time_zone = Some(value.clone()),
                "date-order" => options.date_order = Some(value.parse()?),
                "rate" => options.rate = Some(value.parse()?),
                "arrival-column" => options.arrival_column = Some(value.clone()),
                "key-column" => options.key_column = Some(value.clone()),
                "layout" => options.layout = serde_json::from_str(value).map_err(|error| format!("layout: {error}"))?,
                "side-tracks" => options.skips_side_tracks = value == "no",
                _ => return Err(format!("there is no import choice \"{name}\"")),
            }
        }
        Ok(options)
    }

    /// These, and those of `below` where these say nothing.
    fn over(&self, below: Self) -> Self {
        let from = |is_own: bool| if is_own { self.specific } else { below.specific };
        Self {
            specific: Specific {
                time_column: from(self.time_column.is_some()).time_column,
                arrival_column: from(self.arrival_column.is_some()).arrival_column,
                key_column: from(self.key_column.is_some()).key_column,
                rate: from(self.rate.is_some()).rate,
            },
            reader: self.reader.or(below.reader),
            time_column: self.time_column.clone().or(below.time_column),
            time_unit: self.time_unit.or(below.time_unit),
            time_zone: self.time_zone.clone().or(below.time_zone),
            date_order: self.date_order.or(below.date_order),
            rate: self.rate.or(below.rate),
            arrival_column: self.arrival_column.clone().or(below.arrival_column),
            key_column: self.key_column.clone().or(below.key_column),
            layout: self.layout.clone().or(below.layout),
            skips_side_tracks: self.skips_side_tracks || below.skips_side_tracks,
        }
    }

    /// Those that are set, each with the name of its flag.
    pub fn flags(&self) -> impl Iterator<Item = (String, String)> + use<> {
        let order = self.date_order.map(DateOrder::name);
        let values = [
            ("reader", self.reader.map(|reader| reader.name().to_lowercase())),
            ("time-column", self.time_column.clone()),
            ("time-unit", self.time_unit.map(|unit| unit.name().to_owned())),
            ("time-zone", self.time_zone.clone()),
            ("date-order", order.map(str::to_owned)),
            ("rate", self.rate.map(|rate| rate.0.to_string())),
            ("arrival-column", self.arrival_column.clone()),
            ("key-column", self.key_column.clone()),
            ("layout", self.layout.as_ref().and_then(|layout| serde_json::to_string(layout).ok())),
            ("side-tracks", self.skips_side_tracks.then(|| "no".to_owned())),
        ];
        values.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)))
    }
}

/// What the user says about streams. Each name is an id, a topic or a file, and may have wildcards.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StreamChoices {
    /// If there are any, all other streams are left out.
    pub only: Vec<String>,
    /// The last that fits a stream holds, here and in `shifts`.
    pub roles: Vec<(String, Role)>,
    /// How much later a stream belongs than its source puts it.
    pub shifts: Vec<(String, Delta)>,
    /// Streams that are worked out from the others: each one's name, and its expression.
    pub derived: Vec<(String, String)>,
}

impl StreamChoices {
    /// These, and those of `below` where these say nothing.
    #[must_use]
    pub fn over(&self, mut below: Self) -> Self {
        if !self.only.is_empty() {
            below.only.clone_from(&self.only);
        }
        below.roles.retain(|(name, _)| self.roles.iter().all(|(other, _)| other != name));
        below.roles.extend_from_slice(&self.roles);
        below.shifts.retain(|(name, _)| self.shifts.iter().all(|(other, _)| other != name));
        below.shifts.extend_from_slice(&self.shifts);
        below.derived.retain(|(name, _)| self.derived.iter().all(|(other, _)| other != name));
        below.derived.extend_from_slice(&self.derived);
        below
    }
}

/// Import options for all tables, and for some by name.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct ImportChoices {
    for_all: ImportOptions,
    by_file: Vec<(String, ImportOptions)>,
    /// From a project or a manifest. The others overrule these.
    pub stored: BTreeMap<crate::SourceKey, ImportOptions>,
    /// Patterns of the files and streams that are left out on purpose.
    pub excluded: Vec<String>,
    pub streams: StreamChoices,
    /// These replace the others.
    by_path: BTreeMap<PathBuf, ImportOptions>,
    /// For the files of a name, or for all: whether they are joined with others. The last that fits holds.
    joins: Vec<(Option<PathBuf>, bool)>,
}

impl ImportChoices {
    /// The options for the files that `name` means, or for all.
    pub fn options_mut(&mut self, name: Option<&str>) -> &mut ImportOptions {
        let Some(name) = name else { return &mut self.for_all };
        let index = self.by_file.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.by_file.push((name.to_owned(), ImportOptions { specific: Specific::ALL, ..ImportOptions::default() }));
            self.by_file.len() - 1
        });
        &mut self.by_file[index].1
    }

    /// Overrules the evidence of whether the files that `name` means, or all, are parts of one recording.
    pub fn set_joined(&mut self, name: Option<&Path>, is_joined: bool) {
        self.joins.push((name.map(Path::to_owned), is_joined));
    }

    pub fn is_joined(&self, file: &InputFile) -> Option<bool> {
        let said = self.joins.iter().filter(|(name, _)| name.as_ref().is_none_or(|name| file.is_named(name)));
        said.max_by_key(|(name, _)| name.is_some()).map(|(_, is_joined)| *is_joined)
    }

    pub fn set_exactly(&mut self, path: &Path, options: ImportOptions) {
        self.by_path.insert(path.to_owned(), ImportOptions { specific: Specific::ALL, ..options });
    }

    /// The options that hold for `file`.
    pub fn for_file(&self, file: &InputFile, is_only_table: bool) -> ImportOptions {
        if let Some(exact) = self.by_path.get(&*file.path) {
            return exact.clone();
        }
        let own = self.by_file.iter().filter(|(name, _)| file.is_named(name));
        let is_for_it =
            is_only_table && ImportOptions { reader: None, ..self.for_all.clone() } != ImportOptions::default();
        let general = ImportOptions {
            specific: if is_for_it { Specific::ALL } else { Specific::default() },
            ..self.for_all.clone()
        };
        let stored = self.stored.get(&file.identity).filter(|stored| stored.flags().next().is_some());
        let general = stored.map_or(general.clone(), |stored| {
            general.over(ImportOptions { specific: Specific::ALL, ..stored.clone() })
        });
        own.fold(general, |below, (_, own)| own.over(below))
    }

    /// Whether a reader is chosen for this very file, so that it is read even if no format claims it.
    pub fn has_reader_for(&self, file: &InputFile) -> bool {
        self.for_file(file, false).reader != self.for_all.reader
    }

    pub fn check_names(&self, files: &[InputFile]) -> Result<(), LoadError> {
        let mut names = self
            .by_file
            .iter()
            .map(|(name, _)| Path::new(name))
            .chain(self.joins.iter().filter_map(|(name, _)| name.as_deref()));
        match names.find(|name| !files.iter().flat_map(InputFile::listed_apart).any(|file| file.is_named(name))) {
            Some(name) => Err(LoadError::UnknownName(name.to_owned())),
            None => Ok(()),
        }
    }
}
