//! The scene boundaries of a recording, chosen from its streams' candidates without decoding again.

use std::sync::Arc;

use hyperframes_model::Time;
use hyperframes_model::assemble::SceneMarks;
use serde::Serialize;

use super::Analysis;
use crate::recording::Recording;
use crate::schema::settings::Sensitivity;

/// What happens at a boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BoundaryKind {
    Cut,
    /// Through black or white, or a dissolve.
    Fade,
    Silence,
    /// A pause in motion.
    Still,
}

impl BoundaryKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cut => "cut",
            Self::Fade => "fade",
            Self::Silence => "silence",
            Self::Still => "still",
        }
    }

    /// Whether a new shot begins.
    pub fn is_shot_change(self) -> bool {
        matches!(self, Self::Cut | Self::Fade)
    }
}

/// A place where a scene can begin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Boundary {
    pub kind: BoundaryKind,
    pub at: Time,
    /// The first picture after it; `None` in sound.
    pub frame: Option<usize>,
    /// From 0 to 1. The evidence is just enough at 0.5.
    pub score: f32,
}

/// Maps evidence in multiples of "just enough" to a score.
pub(super) fn score_from_evidence(evidence: f32) -> f32 {
    evidence * evidence / (1.0 + evidence * evidence)
}

/// The boundaries on the timeline, in order, each with the index of its stream.
pub fn boundaries(
    recording: &Recording,
    analyses: &[Arc<Analysis>],
    sensitivity: Sensitivity,
) -> Vec<(usize, Boundary)> {
    let mut found = Vec::new();
    for (each, analysis) in recording.streams().zip(analyses) {
        let counts =
            |boundary: &&Boundary| !boundary.kind.is_shot_change() || boundary.score >= sensitivity.threshold();
        let place = |boundary: &Boundary| {
            (each.index, Boundary { at: each.stream.timeline_from_source(boundary.at), ..*boundary })
        };
        found.extend(analysis.candidates.iter().filter(counts).map(place));
    }
    found.sort_by_key(|(_, boundary)| boundary.at);
    found
}

/// Boundaries as the assembler takes them.
pub fn scene_marks(boundaries: &[(usize, Boundary)]) -> SceneMarks {
    let mut marks = SceneMarks::default();
    for (_, boundary) in boundaries {
        match boundary.kind {
            BoundaryKind::Cut | BoundaryKind::Fade => marks.shots.push(boundary.at),
            BoundaryKind::Silence => marks.silences.push(boundary.at),
            BoundaryKind::Still => marks.stills.push(boundary.at),
        }
    }
    marks
}
