//! Version 1 of a pipeline's file: stages in a graph, with their inputs by name.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::settings::Settings;
use super::stored::{self, Length, StoredError, is_default};

const VERSION: u32 = 1;
/// The word for a watermark that follows the delays.
pub const ADAPTIVE: &str = "adaptive";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PipelineFile {
    version: u32,
    pub stages: Vec<StageEntry>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BoundsEntry {
    #[default]
    Forward,
    WithOutput,
    Offset(Length),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StageEntry {
    pub name: String,
    /// Stages, or streams by their names or patterns.
    pub inputs: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub keep_every: Option<usize>,
    /// With it, frames go on in hyperframes.
    #[serde(skip_serializing_if = "is_default")]
    pub settings: Option<Settings>,
    /// For some inputs, a length or [`ADAPTIVE`].
    #[serde(skip_serializing_if = "is_default")]
    pub watermarks: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub keyed: bool,
    /// With it, frames go on in matches, and `queue` is how many of each input wait for one.
    #[serde(skip_serializing_if = "is_default")]
    pub slop: Option<Length>,
    #[serde(skip_serializing_if = "is_default")]
    pub takes: Length,
    #[serde(skip_serializing_if = "is_default")]
    pub batch: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub workers: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub in_flight: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub queue: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub bounds: BoundsEntry,
    #[serde(skip_serializing_if = "is_default")]
    pub summary: bool,
}

impl StageEntry {
    /// Wherever it names the input `old`, it names those `instead`.
    pub fn replace_input(&mut self, old: &str, instead: &[String]) {
        let replaced = |names: &[String]| {
            names
                .iter()
                .flat_map(|name| if name == old { instead } else { std::slice::from_ref(name) })
                .cloned()
                .collect()
        };
        self.inputs = replaced(&self.inputs);
        if let Some(watermark) = self.watermarks.remove(old) {
            self.watermarks.extend(instead.iter().map(|name| (name.clone(), watermark.clone())));
        }
        if let Some(settings) = &mut self.settings {
            settings.cut_on = replaced(&settings.cut_on);
            if let Some(count) = settings.count.as_mut().filter(|count| count.stream.as_deref() == Some(old)) {
                count.stream = instead.first().cloned();
            }
        }
    }
}

impl PipelineFile {
    pub fn new(stages: Vec<StageEntry>) -> Self {
        Self { version: VERSION, stages }
    }

    pub fn read(path: &Path) -> Result<Self, StoredError> {
        stored::read(path, VERSION).map(|(file, _)| file)
    }

    /// Those by which the stage of that name cuts and closes.
    pub fn settings_of(&self, stage: &str) -> Result<Settings, String> {
        match self.stages.iter().find(|own| own.name == stage) {
            Some(own) if own.keyed || !own.watermarks.is_empty() => {
                Err(format!("the stage \"{stage}\" has keys or watermarks of its own, which settings cannot hold"))
            }
            own => own
                .and_then(|own| own.settings.clone())
                .ok_or_else(|| format!("there is no stage \"{stage}\" that cuts hyperframes")),
        }
    }

    pub fn to_text(&self) -> String {
        stored::to_text(self)
    }
}
