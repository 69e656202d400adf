//! Makes a profile from a good recording.

use hyperframes_formats::{InputFile, StreamChoices};
use hyperframes_model::{Delta, StreamKind};

use crate::recording::rig::{fits, name_of};
use crate::recording::{Alignments, Recording};
use crate::schema::profile::{Amount, Known, Lengths, Profile, Required, Tolerances, VERSION};
use crate::schema::report::{Report, StreamReport};
use crate::schema::settings::Settings;
use crate::schema::stored::{Drift, Import, Length};

/// A longer number in a name is a date or a count of takes, and a shorter one a camera's.
const LONGEST_FIXED_NUMBER: usize = 2;

/// With `*` for what is likely to differ in the next recording.
pub(super) fn pattern(name: &str, recording: &Recording) -> String {
    let own = match recording.sources() {
        [only] => only.file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        _ if recording.name().contains(|letter: char| letter.is_ascii_digit()) => recording.name().to_owned(),
        _ => String::new(),
    };
    let letters: Vec<char> =
        if own.is_empty() { name.to_owned() } else { name.replacen(&own, "*", 1) }.chars().collect();
    let runs = letters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let mut pattern = String::new();
    for run in runs {
        // The parts of a date that follow its year are short.
        let follows = pattern.trim_end_matches(['-', '_', '.', 'T', ':']).ends_with('*') && !pattern.ends_with("*.");
        match run[0].is_ascii_digit() {
            true if follows => pattern.truncate(pattern.rfind('*').unwrap_or(0) + 1),
            true if run.len() > LONGEST_FIXED_NUMBER => pattern.push('*'),
            _ => pattern.extend(run),
        }
    }
    pattern
}

fn required(id: String, stream: &StreamReport) -> Required {
    let rounded = |rate: f64| Amount(format!("{rate:.4e}").parse().unwrap_or(rate));
    Required {
        id,
        rate_hz: stream.rate_hz.filter(|_| stream.kind != StreamKind::Event).map(rounded),
        size: stream.width.zip(stream.height),
        channel_count: stream.channel_count,
        channels: stream.channels.clone().unwrap_or_default(),
        ..Required::default()
    }
}

fn streams(recording: &Recording, report: &Report, rate_percent: f64) -> Vec<Required> {
    let mut all: Vec<Required> = Vec::new();
    for stream in &report.streams {
        let mut wanted = required(pattern(&stream.id, recording), stream);
        let fitting = || report.streams.iter().filter(|other| fits(&wanted.id, &other.id));
        // The pattern is used only if all the streams that fit it meet the same requirements.
        if fitting().all(|other| wanted.judge(other, rate_percent).is_empty()) {
            wanted.count = Some(fitting().count()).filter(|&count| count > 1);
        } else {
            wanted.id.clone_from(&stream.id);
        }
        if all.iter().all(|other| other.id != wanted.id) {
            all.push(wanted);
        }
    }
    all
}

/// A pattern for the file, unless that would fit another source too.
pub(super) fn file_pattern(file: &InputFile, recording: &Recording) -> String {
    let name = name_of(file);
    let mut others = recording.sources().iter().filter(|source| source.file != *file);
    let pattern = pattern(&name, recording);
    if others.any(|other| fits(&pattern, &name_of(&other.file))) { name } else { pattern }
}

fn sources(recording: &Recording) -> Vec<Known> {
    let by_clock = crate::recording::places(recording.sources(), &Alignments::new());
    let moved =
        |source: &hyperframes_formats::Source| recording.place_of(source).start - by_clock[&source.file.identity].start;
    // Shifts count from a source that nobody has moved, or else from the first stream's.
    let still = recording
        .streams()
        .min_by_key(|each| recording.place_of(each.source).basis.is_correction())
        .map_or(Delta::ZERO, |each| moved(each.source));
    let known = |source: &std::sync::Arc<hyperframes_formats::Source>| {
        let place = recording.place_of(source);
        let import = source
            .table()
            .map(|table| Import(table.applied.clone()))
            .filter(|import| !import.is_empty())
            .unwrap_or_default();
        let known = Known {
            file: String::new(),
            import,
            later: Length(moved(source) - still),
            drift_ppm: Drift(place.drift_ppb),
            sound_shift: Length(place.sound_shift),
            ignore: Vec::new(),
        };
        (known != Known::default()).then(|| Known { file: file_pattern(&source.file, recording), ..known })
    };
    recording.sources().iter().filter_map(known).collect()
}

fn choice(recording: &Recording) -> StreamChoices {
    let mut choice = recording.choices().streams.clone();
    let names = choice.only.iter_mut().chain(choice.roles.iter_mut().map(|(name, _)| name));
    for name in names.chain(choice.shifts.iter_mut().map(|(name, _)| name)) {
        *name = pattern(name, recording);
    }
    choice
}

impl Profile {
    /// `report` is of the recording, with its signals checked. The profile tolerates its gaps and warnings, each only
    /// where it has them, and says which in the lines that it gives.
    pub fn learn(recording: &Recording, report: &Report, settings: &Settings) -> (Self, Vec<String>) {
        let tolerances = Tolerances::default();
        // The minimum length is a quarter of this recording, in whole seconds.
        let quarter = Delta::millis(report.duration_ns.as_nanos() / 4_000_000_000 * 1000);
        let removed = recording.request().removed().iter().map(|path| name_of(&InputFile::new(path, 1)));
        let mut profile = Self {
            version: VERSION,
            streams: streams(recording, report, tolerances.rate_percent.0),
            sources: sources(recording),
            exclude: recording.request().excluded().cloned().chain(removed).collect(),
            choice: choice(recording).into(),
            skews: Vec::new(),
            rules: Vec::new(),
            settings: settings.clone(),
            length: Lengths { at_least: Some(Length(quarter)), at_most: None },
            tolerances,
            deep: Some(true),
            tiers: Vec::new(),
            workspace: None,
        };
        let remarks = profile.tolerate(recording, report);
        (profile, remarks)
    }
}
