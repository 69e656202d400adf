//! Streams whose values an expression gives. Each has the frames of the first stream that it names, in that one's source.

use std::sync::Arc;

use hyperframes_formats::Source;
use hyperframes_model::assemble::Timeline;
use hyperframes_model::{Stream, StreamKind};

use super::Recording;
use super::layout::Origin;
use crate::schema::expression::Expression;

impl Recording {
    /// Adds the derived streams of its choices, each of which may use those before it.
    pub(super) fn add_derived(&mut self) {
        for (name, text) in self.choices.streams.derived.clone() {
            if let Err(cause) = self.derive(&name, &text) {
                self.underived.push((name, cause));
            }
        }
    }

    /// Why `expression` cannot be a stream of that name, as far as that shows without evaluating it.
    pub fn refuses_derived(&self, name: &str, expression: &Expression) -> Option<&'static str> {
        let is_decoded =
            |(parts, _): &(&[String], _)| self.meaning(parts).is_ok_and(|(each, _)| each.content.table().is_none());
        if name.trim().is_empty() {
            Some("it needs a name")
        } else if self.streams().any(|each| each.stream.id() == name || each.short_name == name) {
            Some("there is a stream of that name already")
        } else {
            expression.root.names().iter().any(is_decoded).then_some("only the channels of tables make a stream")
        }
    }

    fn derive(&mut self, name: &str, text: &str) -> Result<(), String> {
        let expression: Expression = text.parse()?;
        if let Some(cause) = self.refuses_derived(name, &expression) {
            return Err(cause.to_owned());
        }
        let signal = self.evaluate(&expression, &|_| None).map_err(|mistake| mistake.told_in(text))?.signal;
        let base = self.first_stream_of(&expression).ok_or("it names no channel")?;
        let own = base.source.streams[base.number].derived(name, signal.sampled(base.distinct_times(1)));
        let origin = Origin { number: base.source.streams.len(), ..self.origins[base.index] };
        Arc::<Source>::make_mut(&mut self.sources[origin.source]).streams.extend(own);

        let mut streams = self.timeline.streams().to_vec();
        let place = streams.partition_point(|own: &Stream| (own.kind(), own.id()) < (StreamKind::Sensor, name));
        streams.insert(place, self.stream_on_timeline(name.to_owned(), origin));
        self.timeline = Timeline::new(streams);
        self.origins.insert(place, origin);
        self.short_names.insert(place, name.to_owned());
        self.labels.insert(place, name.to_owned());
        Ok(())
    }
}
