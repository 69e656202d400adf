//! Annotations: spans and points on tiers. Unlike segments, they have no verdict.

use std::sync::Arc;

use hyperframes_formats::SourceKey;
use hyperframes_model::{Delta, Span};

use super::{Anchor, Review};
use crate::recording::Recording;
use crate::schema::annotation::{Annotation, Colour, Tag, Tier, TierLabel};

/// An annotation that is tied to a source's own time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AnchoredAnnotation {
    pub start: Anchor,
    /// On the same source's clock; zero for a point.
    pub length: Delta,
    pub tag: Tag,
}

impl AnchoredAnnotation {
    /// One that concerns a stream is tied to that stream's source, and any other to `footage`.
    pub fn new(recording: &Recording, footage: &SourceKey, annotation: Annotation) -> Self {
        let own = recording.streams().find(|each| Some(each.stream.id()) == annotation.tag.stream.as_deref());
        let source = own.map_or(footage, |each| &each.source.file.identity);
        let [start, end] = [annotation.start_ns, annotation.end_ns].map(|time| Anchor::new(recording, source, time));
        Self { length: end.at - start.at, start, tag: annotation.tag }
    }

    pub fn on_timeline(&self, recording: &Recording) -> Annotation {
        Annotation::new(self.start.span(self.length, recording), self.tag.clone())
    }
}

impl Review {
    /// In order of time.
    pub fn annotations_on_timeline(&self, recording: &Recording) -> Vec<Annotation> {
        let mut all: Vec<_> = self.annotations.iter().map(|each| each.on_timeline(recording)).collect();
        all.sort_by_key(|each| (each.start_ns, each.end_ns));
        all
    }

    pub fn annotations_in(&self, recording: &Recording, span: Span) -> Vec<Annotation> {
        let mut all = self.annotations_on_timeline(recording);
        all.retain(|each| each.touches(span));
        all
    }

    /// Gives the tag's tier and label a place among the tiers, if they have none yet.
    pub fn learn_label(&mut self, tag: &Tag, point: bool) {
        let used: usize = self.tiers.iter().map(|tier| tier.labels.len()).sum();
        let index = self.tiers.iter().position(|tier| tier.name == tag.tier).unwrap_or_else(|| {
            self.tiers.push(Tier { name: tag.tier.clone(), labels: Vec::new() });
            self.tiers.len() - 1
        });
        let labels = &mut self.tiers[index].labels;
        if labels.iter().all(|label| label.name != tag.label) {
            let colour = Colour::ALL[used % Colour::ALL.len()];
            labels.push(TierLabel { name: tag.label.clone(), colour, point, ..TierLabel::default() });
        }
    }

    /// Replaces the tiers. `renamed` gives a tag's new tier and label, and those that are still in use stay.
    pub fn set_tiers(&mut self, tiers: Vec<Tier>, renamed: impl Fn(&Tag) -> Tag) {
        self.tiers = tiers;
        for index in 0..self.annotations.len() {
            let tag = renamed(&self.annotations[index].tag);
            self.learn_label(&tag, false);
            if tag != self.annotations[index].tag {
                Arc::make_mut(&mut self.annotations[index]).tag = tag;
            }
        }
    }
}
