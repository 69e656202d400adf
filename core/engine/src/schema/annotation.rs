//! Tiers and their annotations, as projects, reports, manifests and training sets hold them.

use hyperframes_model::{Span, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::is_default;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Colour {
    #[default]
    Blue,
    Green,
    Purple,
    Yellow,
    Teal,
    Pink,
}

impl Colour {
    pub const ALL: [Self; 6] = [Self::Blue, Self::Green, Self::Purple, Self::Yellow, Self::Teal, Self::Pink];
}

/// A row of annotations of one kind, such as activities or road signs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tier {
    pub name: String,
    #[serde(default)]
    pub labels: Vec<TierLabel>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TierLabel {
    pub name: String,
    #[serde(default)]
    pub colour: Colour,
    /// Such as `F1` or `Alt+B`; empty if it has none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: String,
    /// Whether its key marks a moment, and not the start or end of a span.
    #[serde(default, skip_serializing_if = "is_default")]
    pub point: bool,
}

/// A box on a picture, in its pixels from the top left, as it is displayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Region {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

/// All of an annotation but its time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tag {
    pub tier: String,
    pub label: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
    /// The id of the one stream that it concerns.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stream: Option<String>,
    #[serde(default, rename = "box", skip_serializing_if = "is_default")]
    pub region: Option<Region>,
}

/// A span or a point on the timeline. A point ends where it starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Annotation {
    pub start_ns: Time,
    pub end_ns: Time,
    #[serde(flatten)]
    pub tag: Tag,
}

impl Annotation {
    pub fn new(span: Span, tag: Tag) -> Self {
        Self { start_ns: span.start, end_ns: span.end, tag }
    }

    pub fn span(&self) -> Span {
        Span::new(self.start_ns, self.end_ns)
    }

    pub fn is_point(&self) -> bool {
        self.start_ns == self.end_ns
    }

    pub fn touches(&self, span: Span) -> bool {
        if self.is_point() { span.contains(self.start_ns) } else { span.overlaps(self.span()) }
    }
}
