//! How a table was read, stored with an excerpt of it. A few rows may suggest another reading than all of them do.

use std::path::Path;

use hyperframes_model::Delta;
use serde::{Deserialize, Serialize};

use super::Preview;
use super::cell_format::CellFormat;
use super::delimited::Separator;
use super::number::Notation;
use super::schema::{ChannelColumn, Schema};
use super::time_column::Spelling;

/// The last column of an export's table, which counts from the segment's start. It is no channel.
pub const CLIP_TIME: &str = "clip_time_s";

/// Where the cells of delimited text are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Delimiting {
    pub separator: Separator,
    pub notation: Notation,
    /// The number of the header's line, from 1.
    pub header_line: Option<usize>,
    /// The titles and the header.
    pub lines_above: usize,
    pub names: Vec<String>,
}

impl Delimiting {
    pub fn of_plain_csv(names: Vec<String>) -> Self {
        Self {
            separator: Separator::Byte(b','),
            notation: Notation::DecimalPoint,
            header_line: Some(1),
            lines_above: 1,
            names,
        }
    }
}

/// Manifests and projects hold it as JSON. Columns go by their labels.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    /// The excerpt's size. In a file of another size, the layout is worked out anew.
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<Delimiting>,
    pub(super) channels: Vec<String>,
    /// The columns that make an event's text.
    pub(super) labels: Vec<String>,
    pub(super) counter: Option<String>,
    /// The key of its rows in the table that they were cut from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) key: Option<String>,
    /// The channels whose numbers are hexadecimal without saying so.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) hexadecimal: Vec<String>,
    /// If its times count ticks whose length only a title tells, how many make a second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) ticks_per_second: Option<usize>,
    /// Whether its times are hours, minutes and seconds without separators.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_digit_times: bool,
    /// From each of these lines on, what is added to the times so that they follow on after a reset of the clock.
    pub shifts: Vec<(usize, Delta)>,
}

impl Layout {
    pub(super) fn of(schema: &Schema, preview: &Preview, key: Option<String>) -> Self {
        let hexadecimal = schema.channels.iter().filter(|channel| channel.format == CellFormat::Hexadecimal);
        let spelling = schema.time.as_ref().map(|time| &time.spelling);
        Self {
            key,
            hexadecimal: hexadecimal.map(|channel| preview.label(channel.column)).collect(),
            ticks_per_second: match spelling {
                Some(Spelling::Ticks(tick)) if tick.length == Delta::SECOND => Some(tick.per),
                _ => None,
            },
            has_digit_times: matches!(spelling, Some(Spelling::Digits(_))),
            text: preview.delimiting.clone(),
            channels: schema.channels.iter().map(|channel| preview.label(channel.column)).collect(),
            labels: schema.labels.iter().map(|&column| preview.label(column)).collect(),
            counter: schema.sequence.map(|column| preview.label(column)),
            ..Self::default()
        }
    }

    pub(super) fn fits(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|about| about.len() == self.bytes)
    }

    /// The labels of the columns that must be there, even if no row of JSON Lines has them.
    pub(super) fn columns(&self) -> impl Iterator<Item = &String> {
        self.channels.iter().chain(&self.labels)
    }

    pub(super) fn shift_at(&self, line: usize) -> Delta {
        let passed = self.shifts.partition_point(|&(first, _)| first <= line);
        passed.checked_sub(1).map_or(Delta::ZERO, |last| self.shifts[last].1)
    }
}

/// The columns of `free` with these labels. Of two with one label, the first is taken first.
pub(super) fn take_columns(labels: &[String], preview: &Preview, free: &mut Vec<usize>) -> Vec<usize> {
    let take = |label: &String| Some(free.remove(free.iter().position(|&column| preview.label(column) == *label)?));
    labels.iter().filter_map(take).collect()
}

/// The channels, the labels and the other columns among `free`.
pub(super) fn roles(layout: &Layout, preview: &Preview, mut free: Vec<usize>) -> (Vec<ChannelColumn>, [Vec<usize>; 2]) {
    let channel = |column| {
        let format = match CellFormat::of(preview, column) {
            _ if layout.hexadecimal.contains(&preview.label(column)) => CellFormat::Hexadecimal,
            CellFormat::Hexadecimal => CellFormat::Decimal,
            format => format,
        };
        ChannelColumn { column, format, is_proven: true }
    };
    let channels = take_columns(&layout.channels, preview, &mut free).into_iter().map(channel).collect();
    (channels, [take_columns(&layout.labels, preview, &mut free), free])
}
