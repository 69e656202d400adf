//! The shape and the type of one stream's columns in a training set.

use std::collections::BTreeSet;

use hyperframes_formats::Content;
use hyperframes_formats::bag::{ArrayShape, Messages};
use hyperframes_model::StreamKind;
use serde::{Deserialize, Serialize};

use super::Options;
use super::rows::refers_to;
use crate::recording::StreamRef;

/// One stream's columns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub name: String,
    pub kind: StreamKind,
    /// The number of frames in a row, and then the shape of a frame.
    pub shape: Vec<usize>,
    pub dtype: String,
    pub unit: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample_rate: Option<u32>,
    /// An event's id is its place here, from 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vocabulary: Vec<String>,
    /// The name of the scan or the cloud in its stream's messages, if it is one. The column's name ends with that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array: Option<String>,
}

impl Shape {
    pub(super) fn frame_values(&self) -> usize {
        self.shape[1..].iter().fold(1, |all, &each| all.saturating_mul(each))
    }

    /// With its mask and its times.
    pub fn row_bytes(&self) -> usize {
        let value = match &*self.dtype {
            "uint8" | "png" => 1,
            "uint16" => 2,
            "float64" => 8,
            _ => 4,
        };
        let beside = if self.kind == StreamKind::Audio { 1 } else { 9 };
        self.shape[0].saturating_mul(self.frame_values().saturating_mul(value).saturating_add(beside))
    }

    /// The column of its stream.
    pub fn stream(&self) -> &str {
        let own = self.array.as_ref().and_then(|array| self.name.strip_suffix(array)?.strip_suffix('.'));
        own.unwrap_or(&self.name)
    }

    /// The columns of the scans and clouds in the stream that this is of.
    pub(super) fn arrays(&self, each: StreamRef<'_>) -> Vec<Self> {
        let (Some(messages), StreamKind::Sensor) = (each.store().native::<Messages>(), self.kind) else {
            return Vec::new();
        };
        let column = |(name, array): (&String, &ArrayShape)| Self {
            name: format!("{}.{name}", self.name),
            shape: [self.shape[0], array.length]
                .into_iter()
                .chain(Some(array.columns.len()).filter(|&count| count > 0))
                .collect(),
            dtype: if array.needs_double { "float64" } else { "float32" }.to_owned(),
            channels: array.columns.clone(),
            array: Some(name.clone()),
            ..self.clone()
        };
        messages.arrays.iter().map(column).collect()
    }

    /// Of one recording, with room for no frame yet.
    pub(super) fn of(stream: &(String, StreamRef<'_>), options: &Options) -> Result<Self, String> {
        let (name, each) = stream;
        let own = |frame: &[usize], dtype: &str, unit: &str| Self {
            name: name.clone(),
            kind: each.stream.kind(),
            shape: [&[1], frame].concat(),
            dtype: dtype.to_owned(),
            unit: unit.to_owned(),
            channels: Vec::new(),
            sample_rate: None,
            vocabulary: Vec::new(),
            array: None,
        };
        let all = super::columns::channel_names(each.content);
        let wanted = options
            .channels
            .iter()
            .filter(|(own, _)| refers_to(own, stream) && !all.is_empty())
            .flat_map(|(_, names)| names);
        let find = |wanted: &String| {
            let found = all
                .iter()
                .find(|own| *own == wanted)
                .or_else(|| all.iter().find(|own| own.eq_ignore_ascii_case(wanted)));
            found.cloned().ok_or_else(|| format!("{name} has no channel \"{wanted}\"; it has {}", all.join(", ")))
        };
        let chosen = wanted.map(find).collect::<Result<Vec<_>, _>>()?;
        let channels = if chosen.is_empty() { all } else { chosen };
        // Readers take no list that is always empty, so a table of nothing but times gets a channel of NaN.
        let channels = if channels.is_empty() { vec!["none".to_owned()] } else { channels };
        let count = [channels.len()];
        Ok(match each.content {
            Content::Video(track) => {
                let size = options.size_of(track.size);
                match super::pictures::measured_as(*each) {
                    Some((dtype, unit)) => own(&[size.height, size.width, 1], dtype, unit),
                    None => {
                        own(&[size.height, size.width, 3], if options.png { "png" } else { "uint8" }, "RGB, 0 to 255")
                    }
                }
            }
            Content::Audio(track) => Self {
                channels,
                sample_rate: Some(options.audio_rate.unwrap_or(track.rate)),
                ..own(&count, "float32", "full scale")
            },
            Content::Table(table) if table.labels.is_empty() => {
                Self { channels, ..own(&count, "float64", "as in the source") }
            }
            Content::Table(table) => Self {
                vocabulary: table.labels.iter().collect::<BTreeSet<_>>().into_iter().collect(),
                ..own(&[], "int32", "category")
            },
        })
    }

    /// Makes room for what `other` needs.
    pub(super) fn widen(&mut self, other: Self) -> Result<(), String> {
        let difference = match self.kind {
            kind if kind != other.kind => "is another kind of stream; --stream can leave it out",
            StreamKind::Video if (&self.dtype, &self.unit) != (&other.dtype, &other.unit) => {
                "has values of another type; --stream can leave it out"
            }
            _ if self.shape.len() != other.shape.len() => "has items of another kind; --channels can leave it out",
            StreamKind::Video if self.shape[1..] != other.shape[1..] => "has another size; give --size",
            _ if self.sample_rate != other.sample_rate => "has another rate; give --audio-rate",
            StreamKind::Audio if self.channels != other.channels => "has other channels; give --channels",
            _ => "",
        };
        if !difference.is_empty() {
            return Err(format!("{} {difference}", self.name));
        }
        self.shape[0] = self.shape[0].max(other.shape[0]);
        extend(&mut self.channels, other.channels);
        extend(&mut self.vocabulary, other.vocabulary);
        if self.array.is_some() {
            self.shape[1] = self.shape[1].max(other.shape[1]);
            if other.dtype == "float64" {
                self.dtype = other.dtype;
            }
        }
        if let Some(last) =
            self.shape.last_mut().filter(|_| self.kind == StreamKind::Sensor && !self.channels.is_empty())
        {
            *last = self.channels.len();
        }
        Ok(())
    }
}

/// Appends those of `more` that are not yet `known`.
pub(super) fn extend(known: &mut Vec<String>, more: Vec<String>) {
    let old: BTreeSet<String> = known.iter().cloned().collect();
    known.extend(more.into_iter().filter(|each| !old.contains(each)));
}
