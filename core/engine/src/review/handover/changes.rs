//! How the marks in a file that has come back differ from those of the review.

use hyperframes_model::{Delta, Span};

use super::Marks;
use crate::recording::Recording;
use crate::review::{Clip, Review};
use crate::schema::annotation::Annotation;

/// ELAN counts in milliseconds, and no format is coarser.
const ROUNDING: Delta = Delta::millis(1);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    /// What only the file has.
    pub added: Marks,
    /// What only the review has. A file without segments says nothing of those, and the same holds for annotations.
    pub removed: Marks,
}

/// Pairs off the marks that are the same but for rounding, and gives those that are left of each side.
fn unpaired<T>(
    read: Vec<T>,
    mut known: Vec<T>,
    span: fn(&T) -> Span,
    has_same_texts: fn(&T, &T) -> bool,
) -> [Vec<T>; 2] {
    if read.is_empty() {
        return Default::default();
    }
    known.sort_by_key(|own| span(own).start);
    let (mut is_paired, mut added) = (vec![false; known.len()], Vec::new());
    for mark in read {
        let Span { start, end } = span(&mark);
        let first = known.partition_point(|own| span(own).start <= start - ROUNDING);
        let mut near = (first..known.len()).take_while(|&index| span(&known[index]).start < start + ROUNDING);
        let is_same = |own: &T| (span(own).end - end).abs() < ROUNDING && has_same_texts(own, &mark);
        match near.find(|&index| !is_paired[index] && is_same(&known[index])) {
            Some(index) => is_paired[index] = true,
            None => added.push(mark),
        }
    }
    [added, known.into_iter().zip(is_paired).filter(|(_, is_paired)| !is_paired).map(|(own, _)| own).collect()]
}

impl Changes {
    /// A mark that has come back unchanged keeps its exact times, and what the format cannot hold, such as its box.
    pub fn between(known: Marks, read: Marks) -> Self {
        let same_clip = |a: &Clip, b: &Clip| (a.decision, &a.label, &a.note) == (b.decision, &b.label, &b.note);
        let same_annotation = |a: &Annotation, b: &Annotation| {
            (&a.tag.tier, &a.tag.label, &a.tag.note) == (&b.tag.tier, &b.tag.label, &b.tag.note)
                && b.tag.region.is_none_or(|region| a.tag.region == Some(region))
        };
        let [new_clips, old_clips] = unpaired(read.clips, known.clips, |clip| clip.span, same_clip);
        let [new, old] = unpaired(read.annotations, known.annotations, Annotation::span, same_annotation);
        Self {
            added: Marks { clips: new_clips, annotations: new, left_out: read.left_out },
            removed: Marks { clips: old_clips, annotations: old, ..Marks::default() },
        }
    }
}

impl Review {
    /// Deletes these marks. Each kind must be in order of its starts, as in [`Changes::removed`].
    pub fn remove_marks(&mut self, recording: &Recording, marks: &Marks) {
        fn holds<T: PartialEq>(all: &[T], mark: &T, span: fn(&T) -> Span) -> bool {
            let start = span(mark).start;
            let later = &all[all.partition_point(|own| span(own).start < start)..];
            later.iter().take_while(|own| span(own).start == start).any(|own| own == mark)
        }
        self.segments.retain(|own| !holds(&marks.clips, &own.clip(recording), |clip| clip.span));
        self.annotations.retain(|own| !holds(&marks.annotations, &own.on_timeline(recording), Annotation::span));
    }
}
