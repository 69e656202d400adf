//! The arrays of an HDF5 file whose first dimension counts frames, by the episode that they are of.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use hdf5_reader::error::Result;
use hdf5_reader::group::Group;
use hdf5_reader::{Attribute, Dataset, Datatype, SliceInfo, SliceInfoElem};
use regex_lite::Regex;

use crate::bytes::Scalar;
use crate::pattern;

const MAX_DEPTH: usize = 16;
/// A longer row is a picture or a cloud.
const MAX_CHANNELS: usize = 256;

static EPISODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^(?:demo|episode|ep|traj|trajectory)[_-]?(\d+)$"));
/// In an attribute that holds the settings of a simulation.
static CONTROL_RATE: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(?:control_freq|fps)":\s*([\d.]+)"#));

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    /// So many in a row.
    Numbers(Scalar, usize),
    /// Of this height and width, and with so many bytes to a pixel.
    Pixels([usize; 3]),
    /// Each row is an image file, filled up with zeros.
    Images,
    Other,
}

pub(super) struct Array {
    /// Its path within its episode.
    pub name: String,
    pub rows: usize,
    pub content: Content,
    pub dataset: Dataset,
}

fn scalar_of(kind: &Datatype) -> Option<Scalar> {
    match kind {
        Datatype::FixedPoint { size, signed, .. } => {
            Scalar::of_code(&format!("{}{size}", if *signed { 'i' } else { 'u' }))
        }
        Datatype::FloatingPoint { size, .. } => Scalar::of_code(&format!("f{size}")),
        Datatype::Enum { base, .. } => scalar_of(base),
        _ => None,
    }
}

impl Array {
    /// `None` for a single value or row, which is a setting.
    fn new(name: String, dataset: Dataset) -> Option<Self> {
        let shape: Vec<usize> = dataset.shape().iter().map(|&size| size.try_into().unwrap_or(usize::MAX)).collect();
        let (&rows, rest) = shape.split_first().filter(|(rows, _)| **rows > 1)?;
        let width = rest.iter().fold(1_usize, |width, &size| width.saturating_mul(size));
        let content = match (scalar_of(dataset.dtype()), rest) {
            (Some(scalar), _) if (1..=MAX_CHANNELS).contains(&width) => Content::Numbers(scalar, width),
            (Some(Scalar::Unsigned(1)), &[height, width, bytes @ (1 | 3)]) => Content::Pixels([height, width, bytes]),
            (Some(Scalar::Unsigned(1)), [_]) => Content::Images,
            _ => Content::Other,
        };
        Some(Self { name, rows, content, dataset })
    }

    /// The bytes of one row of pictures.
    pub fn row(&self, row: usize) -> Result<Vec<u8>> {
        let mut slice = SliceInfo::all(self.dataset.ndim());
        slice.selections[0] = SliceInfoElem::Index(row as u64);
        Ok(self.dataset.read_slice::<u8>(&slice)?.into_raw_vec_and_offset().0)
    }
}

fn rate_in(attribute: &Attribute) -> Option<f64> {
    let rate = match &*attribute.name.to_lowercase() {
        "fps" | "rate" | "frame_rate" | "frequency" | "control_freq" | "hz" => attribute.read_as_f64().ok(),
        "dt" => attribute.read_as_f64().ok().map(f64::recip),
        "env_args" | "env_info" => CONTROL_RATE.captures(&attribute.read_string().ok()?)?[1].parse().ok(),
        _ => None,
    };
    rate.filter(|rate| (1e-3..1e7).contains(rate))
}

/// The path of the group that holds it, and its number.
type Episode = (String, u64);

#[derive(Default)]
pub(super) struct Contents {
    /// The arrays outside of any episode are under `None`.
    pub episodes: BTreeMap<Option<Episode>, Vec<Array>>,
    pub rate_hz: Option<f64>,
    /// Links may lead in a circle.
    seen: HashSet<u64>,
}

impl Contents {
    pub fn add(&mut self, group: &Group, episode: Option<&Episode>, path: &str, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH || !self.seen.insert(group.address()) {
            return Ok(());
        }
        self.rate_hz = self.rate_hz.or_else(|| group.attributes().ok()?.iter().find_map(rate_in));
        let (groups, datasets) = group.members()?;
        let last_name = |name: &str| name.rsplit('/').next().unwrap_or_default().to_owned();
        let arrays = datasets.into_iter().filter_map(|own| Array::new(format!("{path}{}", last_name(own.name())), own));
        self.episodes.entry(episode.cloned()).or_default().extend(arrays);
        for below in groups {
            let name = last_name(below.name());
            match EPISODE.captures(&name).and_then(|found| found[1].parse().ok()).filter(|_| episode.is_none()) {
                Some(number) => self.add(&below, Some(&(path.to_owned(), number)), "", depth + 1)?,
                None => self.add(&below, episode, &format!("{path}{name}/"), depth + 1)?,
            }
        }
        Ok(())
    }
}
