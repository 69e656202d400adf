//! What a file's name says of the series that it may be part of.

use std::path::PathBuf;
use std::sync::LazyLock;

use hyperframes_model::Time;
use regex_lite::Regex;

use crate::{InputFile, date_in_name, pattern};

/// `GOPR0042` and `GP010042`, or since 2017 `GH010042`, `GX020042`: the chapter, and then the recording.
static GOPRO: LazyLock<Regex> = LazyLock::new(|| pattern(r"^g(?:opr|[hpsx](\d\d))(\d{4})\.mp4$"));
/// `20250101_120000_NF`: normal, event, manual or parked, and then the camera. The mode changes within a drive.
static DASHCAM_MODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\d{8}_\d{6}_)[nemp]([fr])$"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"([a-z]*)(\d+)"));
static PART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^a-z])(?:part|ps|segment|seg|chunk|chapter)[-_ .]?\d+\.[a-z0-9]+$"));

static TAKE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^a-z])(?:take|trial|run|subject|participant|session|episode|attempt)[-_ .]?\d+$"));

pub(super) struct Name {
    /// The folder, and what the names of one series share.
    pub series: (PathBuf, String),
    pub numbers: Vec<u128>,
    pub date: Option<Time>,
    /// Whether the name alone shows it to be a part.
    pub is_of_part: bool,
    /// Whether it says that its number counts takes.
    pub is_of_take: bool,
}

impl Name {
    pub fn of(file: &InputFile) -> Self {
        let folder = file.identity.with_file_name("");
        let name = file.name().to_lowercase();
        if let Some(found) = GOPRO.captures(&name) {
            let chapter = found.get(1).and_then(|number| number.as_str().parse().ok()).unwrap_or(0);
            return Self {
                series: (folder, format!("gopro {}", &found[2])),
                numbers: vec![chapter],
                date: None,
                is_of_part: true,
                is_of_take: false,
            };
        }
        let extension = file.extension();
        let is_of_part = PART.is_match(&name);
        let stem = name.replacen(&format!(".{extension}"), "", 1);
        let stem = DASHCAM_MODE.replace(&stem, "${1}n${2}");
        let found: Vec<_> = NUMBER.captures_iter(&stem).collect();
        // The 2 in `cam2_0007` tells a device, where that in `log2` may count.
        let is_device = |index: &usize| {
            if is_of_part {
                index + 1 < found.len()
            } else {
                found.len() > 1 && !found[*index][1].is_empty() && found[*index][2].len() <= 2
            }
        };
        let (devices, counters): (Vec<usize>, Vec<usize>) = (0..found.len()).partition(is_device);
        let letters: String = stem.chars().filter(|letter| letter.is_alphabetic()).collect();
        let devices: Vec<&str> = devices.into_iter().map(|index| &found[index][2]).collect();
        Self {
            series: (folder, format!("{letters} {devices:?} {extension}")),
            numbers: counters.into_iter().map(|index| found[index][2].parse().unwrap_or(0)).collect(),
            date: date_in_name(&stem),
            is_of_take: TAKE.is_match(&stem),
            is_of_part,
        }
    }

    pub fn numbers_unlike(&self, other: &Self) -> usize {
        self.numbers.iter().zip(&other.numbers).filter(|(a, b)| a != b).count()
    }

    /// Whether the names allow it to be the next part. Where two numbers differ and are no date, one tells a device.
    pub fn may_go_on_in(&self, next: &Self) -> bool {
        !self.is_of_take && (self.date.is_some() || self.numbers.len() > 2 || self.numbers_unlike(next) < 2)
    }

    /// How many files the numbers say are missing between the two.
    pub fn skipped_before(&self, next: &Self) -> usize {
        let step = self
            .numbers
            .last()
            .zip(next.numbers.last())
            .filter(|_| self.date.is_none())
            .map_or(1, |(a, b)| a.abs_diff(*b));
        usize::try_from(step).ok().filter(|step| (1..=20).contains(step)).map_or(0, |step| step - 1)
    }
}
