//! How the window is arranged. Projects and profiles keep it, and no result depends on it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::values::is_default;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pane {
    Streams,
    Sources,
    /// All cameras that have no pane of their own.
    Cameras,
    /// By the id of its stream.
    Camera(String),
    /// The cameras of the recording that is laid beside this one.
    Beside,
    Points,
    Track,
    /// Plots are numbered from 1.
    Plot(u8),
    Spectrogram,
    Hyperframe,
    Message,
    Log,
    Findings,
    Segments,
    Annotations,
    Notes,
    Details,
    Sync,
    Tune,
    Ask,
    Pipeline,
    Live,
    Timeline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flow {
    Across,
    Down,
}

/// A part of the window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tile {
    Tabs(Vec<Pane>),
    /// Each part has its share of the room.
    Split(Flow, Vec<(f32, Self)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeFormat {
    Elapsed,
    Timecode,
    Frame,
    WallClock,
}

/// What the user has set for a stream's lane. What is `None` is chosen by the window.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lane {
    #[serde(skip_serializing_if = "is_default")]
    pub hidden: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub pinned: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub collapsed: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub height: Option<f32>,
    #[serde(skip_serializing_if = "is_default")]
    pub channels: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plot {
    /// Each by its stream's id and its name. Without any, the plot follows the selected stream.
    pub channels: Vec<(String, String)>,
    /// Without one, the range is that of the values in sight.
    pub range: Option<(f64, f64)>,
    /// Whether the later channels are drawn against the first, and not against time.
    pub xy: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workspace {
    /// The name of the layout on show.
    pub layout: String,
    /// The user's own layouts, and the presets that were rearranged.
    #[serde(skip_serializing_if = "is_default")]
    pub layouts: BTreeMap<String, Tile>,
    /// The tabs that were chosen, the latest first.
    #[serde(skip_serializing_if = "is_default")]
    pub front: Vec<Pane>,
    /// The ids of the streams, if they were reordered.
    #[serde(skip_serializing_if = "is_default")]
    pub order: Vec<String>,
    /// By the id of the stream.
    #[serde(skip_serializing_if = "is_default")]
    pub lanes: BTreeMap<String, Lane>,
    #[serde(skip_serializing_if = "is_default")]
    pub plots: BTreeMap<u8, Plot>,
    #[serde(skip_serializing_if = "is_default")]
    pub time: Option<TimeFormat>,
    /// That of the Pipeline pane.
    #[serde(skip_serializing_if = "is_default")]
    pub pipeline: Option<super::pipeline::PipelineFile>,
}
