//! Syncs the streams of one file, such as a bag whose camera and IMU were stamped by two clocks.

use hyperframes_formats::{Cancelled, Job, StreamChoices};
use hyperframes_model::{Delta, Role, StreamKind};

use super::source_features::{Pair, SourceFeatures};
use super::{Choice, MatchError, PairMatch};
use crate::recording::{Recording, StreamRef};

/// A stream's match with the reference, or why it has none.
pub struct StreamMatch {
    pub stream: usize,
    pub outcome: Result<PairMatch, MatchError>,
    /// How much later it belongs than it lies now.
    pub later: Option<Delta>,
}

fn others<'a>(recording: &'a Recording, reference: StreamRef<'a>) -> impl Iterator<Item = StreamRef<'a>> {
    recording.streams_of(reference.source).filter(move |each| {
        let has_signal = each.stream.kind() != StreamKind::Event && each.role() != Role::Latched;
        each.index != reference.index && has_signal
    })
}

/// Whether its file holds more than a picture and its sound, which are measured as lip sync.
pub fn has_streams_to_match(recording: &Recording, reference: StreamRef<'_>) -> bool {
    let is_like =
        |each: StreamRef<'_>| each.stream.kind() == StreamKind::Sensor || each.stream.kind() == reference.stream.kind();
    others(recording, reference).any(|each| is_like(each) || reference.stream.kind() == StreamKind::Sensor)
}

/// Matches each other stream of its source with the stream at the index `reference`.
pub fn within_source(recording: &Recording, reference: usize, job: &Job) -> Result<Vec<StreamMatch>, Cancelled> {
    let reference = recording.stream(reference);
    let others: Vec<_> = others(recording, reference).collect();
    let share = 1.0 / (others.len() + 1) as f64;
    let features = |each: StreamRef<'_>, turn: usize| {
        let choice = [Choice { stream: each.index, channel: None }];
        SourceFeatures::new(recording, reference.source, &choice, job.part(turn as f64 * share, share))
    };
    let first = features(reference, 0);
    let mut matches = Vec::new();
    for (turn, &each) in others.iter().enumerate() {
        let sides = [&first, &features(each, turn + 1)];
        let outcome = Pair { sides, within: sides.map(|side| side.sections[0]) }.compare();
        job.unless_cancelled()?;
        // Features are timed by the file, without the shifts that the streams have.
        let later = outcome
            .as_ref()
            .ok()
            .map(|found| Delta::from_seconds_f64(found.line.offset_at(found.middle())) + reference.shift - each.shift);
        matches.push(StreamMatch { stream: each.index, outcome, later });
    }
    Ok(matches)
}

/// What the user has said of streams, and the shifts that `matches` call for. An offset within its precision is none.
pub fn shifts_for(recording: &Recording, matches: &[StreamMatch]) -> StreamChoices {
    let mut choices = StreamChoices::default();
    for found in matches {
        if let (Ok(pair_match), Some(later)) = (&found.outcome, found.later)
            && later.abs().as_seconds_f64() > pair_match.precision
        {
            let each = recording.stream(found.stream);
            choices.shifts.push((each.stream.id().to_owned(), each.shift + later));
        }
    }
    choices.over(recording.request().streams())
}
