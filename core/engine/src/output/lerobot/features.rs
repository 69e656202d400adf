//! Which streams become the features of a dataset, and under which keys.

use hyperframes_formats::Content;
use hyperframes_media::Size;
use hyperframes_model::Role;
use serde_json::{Value, json};

use crate::output::WriteError;
use crate::output::dataset::channel_names;
use crate::recording::{Recording, StreamRef};

/// Every row has these, besides `timestamp`.
pub(super) const INDICES: [&str; 4] = ["frame_index", "episode_index", "index", "task_index"];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    Camera(Size),
    Numbers { names: Vec<String>, is_double: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Feature {
    pub key: String,
    pub kind: Kind,
}

/// A camera's key names a folder. The loader refuses a slash, and Windows all of these.
const UNFIT_FOR_FOLDERS: [char; 9] = ['/', '\\', ':', '*', '?', '"', '<', '>', '|'];

fn key_of(each: StreamRef<'_>) -> String {
    if each.source.format == "LeRobot" {
        return each.short_name.replace(UNFIT_FOR_FOLDERS, "_");
    }
    let name = each.short_name.trim_end_matches("/video").replace(|letter: char| !letter.is_alphanumeric(), "_");
    format!("observation.{}{name}", if each.content.table().is_none() { "images." } else { "" })
}

/// Whether single precision would blur a channel, as it does a latitude or a time of day.
fn needs_double(each: StreamRef<'_>) -> bool {
    let is_blurred = |[least, most]: [f64; 2]| {
        least.abs().max(most.abs()) * f64::from(f32::EPSILON) > 1e-3 * (most - least) && least < most
    };
    let mut extents = each
        .content
        .table()
        .into_iter()
        .flat_map(|table| &table.channels)
        .filter_map(hyperframes_formats::table::Channel::whole_extent);
    each.source.format != "LeRobot" && extents.any(is_blurred)
}

/// The cameras and the sensors, by key. `renamed` gives some of them their keys. A latched sensor never changes, and is
/// left out unless it is named there.
pub(super) fn of<'a>(
    recording: &'a Recording,
    renamed: &[(String, String)],
) -> Result<Vec<(Feature, StreamRef<'a>)>, WriteError> {
    let named = |(key, name): &(String, String)| {
        Ok((recording.stream_named(name, None)?.index, key.replace(UNFIT_FOR_FOLDERS, "_")))
    };
    let renamed: Vec<(usize, String)> = renamed.iter().map(named).collect::<Result<_, WriteError>>()?;
    let mut features = Vec::new();
    for each in recording.streams() {
        let given = renamed.iter().find(|(index, _)| *index == each.index).map(|(_, key)| key.clone());
        let kind = match each.content {
            Content::Video(track) => Kind::Camera(track.size),
            Content::Table(table)
                if !table.channels.is_empty() && (given.is_some() || each.role() != Role::Latched) =>
            {
                Kind::Numbers { names: channel_names(each.content), is_double: needs_double(each) }
            }
            _ => continue,
        };
        features.push((Feature { key: given.unwrap_or_else(|| key_of(each)), kind }, each));
    }
    features.sort_by(|(a, _), (b, _)| a.key.cmp(&b.key));
    let is_taken = |place: &usize| {
        let key = &features[*place].0.key;
        *place > 0 && features[place - 1].0.key == *key
            || INDICES.contains(&&**key)
            || ["timestamp", "task", "", ".", ".."].contains(&&**key)
    };
    match (0..features.len()).find(is_taken).map(|place| &features[place]) {
        Some((own, each)) => Err(WriteError::Failed(format!(
            "{} cannot be \"{}\"; give it a key with --feature",
            each.stream.id(),
            own.key
        ))),
        None if features.is_empty() => {
            Err(WriteError::Failed(format!("{} has no camera and no sensor", recording.name())))
        }
        None => Ok(features),
    }
}

impl Feature {
    /// Whether another recording's frames can go into it.
    pub fn takes(&self, other: &Self) -> bool {
        self.key == other.key
            && match (&self.kind, &other.kind) {
                (Kind::Numbers { names, .. }, Kind::Numbers { names: others, .. }) => names == others,
                (own, other) => own == other,
            }
    }

    /// As `info.json` has it.
    pub fn described(&self, fps: u16) -> Value {
        match &self.kind {
            Kind::Numbers { names, is_double } => {
                json!({"dtype": if *is_double { "float64" } else { "float32" }, "shape": [names.len()], "names": names})
            }
            Kind::Camera(size) => {
                let Size { width, height } = crate::output::film::even(*size);
                let info = json!({
                    "video.height": height, "video.width": width, "video.channels": 3, "video.codec": "h264",
                    "video.pix_fmt": "yuv420p", "video.fps": fps, "video.is_depth_map": false, "has_audio": false,
                });
                json!({"dtype": "video", "shape": [height, width, 3], "names": ["height", "width", "channels"], "info": info})
            }
        }
    }
}
