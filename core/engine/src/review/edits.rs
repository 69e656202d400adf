//! The rules by which marks are changed. Segments are named by their place in [`Review::segments`].

use std::collections::HashSet;
use std::sync::Arc;

use hyperframes_formats::SourceKey;
use hyperframes_model::{Span, Time};

use super::{Anchor, Clip, Decision, Review, Segment};
use crate::analysis::tune::Landmarks;
use crate::recording::Recording;

/// Why an edit does nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("That segment is gone")]
    NoSuchSegment,
    #[error("A segment must end after its start")]
    EmptySpan,
    #[error("The playhead is not inside a segment")]
    NotInside,
    #[error("No segment follows this one")]
    NoneFollows,
    #[error("This scene begins at no marker and no detected boundary")]
    NoBoundary,
}

/// Two labels or notes as one.
fn joined_text(first: &str, second: &str) -> String {
    match (first, second) {
        ("", text) | (text, "") => text.to_owned(),
        _ if first == second => first.to_owned(),
        _ => format!("{first}; {second}"),
    }
}

impl Review {
    /// Puts the segments in order of time.
    pub fn sort_segments(&mut self, recording: &Recording) {
        self.segments.sort_by_cached_key(|segment| (segment.span(recording).start, segment.length));
    }

    /// Adds at the end those of `clips` that are no segments yet, tied to `source`. Gives their number.
    pub fn add_segments(&mut self, recording: &Recording, source: &SourceKey, clips: Vec<Clip>) -> usize {
        let key = |segment: &Segment| {
            let Clip { span, decision, label, note } = segment.clip(recording);
            (span.start, span.end, decision == Decision::Keep, label, note)
        };
        let mut known: HashSet<_> = self.segments.iter().map(|segment| key(segment)).collect();
        let before = self.segments.len();
        for segment in clips.into_iter().map(|clip| Segment::new(recording, source, clip)) {
            if known.insert(key(&segment)) {
                self.segments.push(Arc::new(segment));
            }
        }
        self.segments.len() - before
    }

    /// Says whether the segment has moved. One that has not keeps its anchor to the nanosecond.
    pub fn change_segment(&mut self, recording: &Recording, index: usize, clip: Clip) -> Result<bool, EditError> {
        let old = self.segments.get_mut(index).ok_or(EditError::NoSuchSegment)?;
        if clip.span.end <= clip.span.start {
            return Err(EditError::EmptySpan);
        }
        let has_moved = clip.span != old.span(recording);
        let mut new = Segment::new(recording, &old.start.source, clip);
        if !has_moved {
            new.start = old.start.clone();
            new.length = old.length;
        }
        *old = Arc::new(new);
        Ok(has_moved)
    }

    pub fn split_segment(&mut self, recording: &Recording, index: usize, at: Time) -> Result<(), EditError> {
        let whole = Arc::clone(self.segments.get(index).ok_or(EditError::NoSuchSegment)?);
        let clip = whole.clip(recording);
        if at <= clip.span.start || at >= clip.span.end {
            return Err(EditError::NotInside);
        }
        let half = |span| Arc::new(Segment::new(recording, &whole.start.source, Clip { span, ..clip.clone() }));
        self.segments.splice(index..=index, [Span::new(clip.span.start, at), Span::new(at, clip.span.end)].map(half));
        Ok(())
    }

    /// The result has the decision of the first, and the texts of both.
    pub fn join_with_next(&mut self, recording: &Recording, index: usize) -> Result<(), EditError> {
        let next = self.segments.get(index + 1).ok_or(EditError::NoneFollows)?.clip(recording);
        let first = self.segments[index].clip(recording);
        let joined = Clip {
            span: first.span.hull(next.span),
            label: joined_text(&first.label, &next.label),
            note: joined_text(&first.note, &next.note),
            ..first
        };
        self.change_segment(recording, index, joined)?;
        self.segments.remove(index + 1);
        Ok(())
    }

    pub fn add_marker(&mut self, marker: Anchor) {
        if !self.markers.contains(&marker) {
            self.markers.push(marker);
        }
    }

    /// Takes away the last marker from a scene's start up to a time in it, or else the boundary at which the scene
    /// begins. Says whether it was a marker.
    pub fn remove_boundary(
        &mut self,
        recording: &Recording,
        landmarks: &Landmarks,
        scene: Span,
    ) -> Result<bool, EditError> {
        if let Some(&marker) = landmarks.markers.iter().rfind(|&&marker| (scene.start..=scene.end).contains(&marker)) {
            self.markers.retain(|anchor| anchor.time(recording) != marker);
            return Ok(true);
        }
        let found = landmarks.boundaries.iter().find(|(_, boundary)| boundary.at == scene.start);
        let (stream, _) = found.filter(|_| scene.start > Time::ZERO).ok_or(EditError::NoBoundary)?;
        let source = &recording.stream(*stream).source.file.identity;
        self.removed_boundaries.push(Anchor::new(recording, source, scene.start));
        Ok(false)
    }
}
