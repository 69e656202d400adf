//! Spans, points and boxes on tiers, as the window makes and changes them.

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_engine::recording::Recording;
use hyperframes_engine::review::AnchoredAnnotation;
use hyperframes_engine::schema::annotation::{Annotation, Colour, Tag, Tier};
use hyperframes_model::{Span, Time};

use super::reviewing::{Done, Reviewing};
use super::{Dialog, Edge, Session, Viewpoint};

const FIRST_TIER: &str = "Activity";

/// A tier's name, and the name of one of its labels.
pub type LabelName = (String, String);

/// Annotations are named by their place in the list.
#[derive(Clone, Debug, PartialEq)]
pub enum Annotate {
    Add(Annotation),
    /// A label's key. It marks a point, takes In to Out, or else begins or ends a span.
    Press(Tag),
    Change(usize, Annotation),
    /// With the new name of each label that had another.
    SetTiers(Vec<Tier>, BTreeMap<LabelName, LabelName>),
}

impl Reviewing {
    pub fn selected_annotation(&self) -> Option<(usize, &Annotation)> {
        self.annotation.and_then(|index| Some((index, self.annotations.get(index)?)))
    }

    pub fn colour_of(&self, tag: &Tag) -> Colour {
        let tiers = self.review.tiers.iter().filter(|tier| tier.name == tag.tier);
        let own = tiers.flat_map(|tier| &tier.labels).find(|label| label.name == tag.label);
        own.map(|label| label.colour).unwrap_or_default()
    }

    /// The spans that a key has begun and not yet ended.
    pub fn begun(&self, recording: &Recording) -> impl Iterator<Item = (&Tag, Time)> {
        self.begun.iter().map(|(tag, start)| (tag, start.time(recording)))
    }

    fn add_annotation(&mut self, annotation: Annotation, at: Viewpoint<'_>) -> Done {
        let is_point = annotation.is_point();
        let anchored = AnchoredAnnotation::new(at.recording, at.footage(), annotation);
        if self.review.annotations.iter().any(|other| **other == anchored) {
            return Err("That is annotated already".into());
        }
        self.review.learn_label(&anchored.tag, is_point);
        self.review.annotations.push(Arc::new(anchored));
        self.annotation = Some(self.review.annotations.len() - 1);
        self.selected = None;
        self.clear_points();
        Ok("new annotation")
    }

    fn press(&mut self, tag: Tag, at: Viewpoint<'_>) -> Done {
        let tiers = self.review.tiers.iter().filter(|tier| tier.name == tag.tier);
        let is_point = tiers.flat_map(|tier| &tier.labels).any(|label| label.name == tag.label && label.point);
        let [start, end] = [Edge::Start, Edge::End].map(|edge| at.edge(edge));
        let begun = self.begun.extract_if(.., |(own, _)| *own == tag).last().map(|(_, start)| start.time(at.recording));
        let span = match (begun, self.marked_span(at)) {
            _ if is_point => Span::new(start, start),
            (Some(begun), _) if begun < end => Span::new(begun, end),
            (Some(_), _) => return Err("The playhead is not after its start, so the span is dropped".into()),
            (None, Some(marked)) => marked,
            (None, None) => {
                self.begun.push((tag, at.anchor(start)));
                return Ok("begin an annotation");
            }
        };
        self.add_annotation(Annotation::new(span, tag), at)
    }

    pub(super) fn annotate(&mut self, annotate: Annotate, at: Viewpoint<'_>) -> Done {
        match annotate {
            Annotate::Add(annotation) => self.add_annotation(annotation, at),
            Annotate::Press(tag) => self.press(tag, at),
            Annotate::Change(index, annotation) => {
                let old = self.review.annotations.get(index).ok_or("That annotation is gone")?;
                let is_point = annotation.is_point();
                // A new label alone must not move it by the rounding of a drifting clock.
                let new = if old.on_timeline(at.recording).span() == annotation.span() {
                    AnchoredAnnotation { tag: annotation.tag, ..AnchoredAnnotation::clone(old) }
                } else {
                    AnchoredAnnotation::new(at.recording, &old.start.source, annotation)
                };
                self.review.learn_label(&new.tag, is_point);
                self.review.annotations[index] = Arc::new(new);
                Ok("change an annotation")
            }
            Annotate::SetTiers(tiers, renamed) => {
                self.begun.clear();
                self.review.set_tiers(tiers, |tag| {
                    match renamed.get(&(tag.tier.clone(), tag.label.clone())).cloned() {
                        Some((tier, label)) => Tag { tier, label, ..tag.clone() },
                        None => tag.clone(),
                    }
                });
                Ok("change the tiers")
            }
        }
    }

    /// Puts the annotations in order of time. The selection stays with its own.
    pub(super) fn lay_out_annotations(&mut self, recording: &Recording) {
        let selected = self.annotation.and_then(|index| self.review.annotations.get(index)).cloned();
        let all = &mut self.review.annotations;
        all.sort_by_cached_key(|each| each.start.time(recording));
        self.annotation = selected.and_then(|selected| all.iter().position(|each| Arc::ptr_eq(each, &selected)));
        self.annotations = all.iter().map(|each| each.on_timeline(recording)).collect();
    }
}

impl Session {
    /// Asks for the label of In to Out, or else of the playhead. A box without In and Out holds for its frame.
    pub(super) fn draft_annotation(&mut self, tag: Tag) {
        let at = self.viewpoint();
        let boxed = self
            .recording()
            .streams()
            .find(|each| tag.region.is_some() && Some(each.stream.id()) == tag.stream.as_deref());
        let frame = boxed.and_then(|each| super::navigate::frame_span(each.stream, at.playhead));
        let span = self.marked_span().or(frame).unwrap_or(Span::new(at.edge(Edge::Start), at.edge(Edge::Start)));
        let last = self.reviewing.selected_annotation().map(|(_, each)| &each.tag.tier);
        let tier =
            last.or(self.reviewing.review.tiers.first().map(|tier| &tier.name)).map_or(FIRST_TIER, String::as_str);
        self.panes.dialog = Some(Dialog::Annotate(Annotation::new(span, Tag { tier: tier.to_owned(), ..tag })));
        self.playback.player.pause();
    }
}
