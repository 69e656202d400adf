//! Finds the offsets and drifts between sources from what they recorded, or says why it cannot.
//!
//! [`run`] compares pairs of sources, and chains the links from a reference. It changes nothing: its [`Proposal`]
//! gives the places that would follow.

mod audio_features;
mod audio_match;
mod av_offset;
mod chain;
mod clocks;
mod correlate;
mod line;
mod onset_match;
mod pair_match;
mod pieces;
mod proposal;
mod quantities;
mod signal;
mod signal_match;
mod source_features;
mod video_features;
mod within;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use av_offset::{AvOffset, MAX_EARLY_S, MAX_LATE_S};
pub use clocks::{Offer, by_timecode, offers};
use hyperframes_formats::{Cancelled, Job, Source, SourceKey};
use hyperframes_model::Time;
pub use line::{Line, Probe};
pub use pair_match::{Evidence, MatchError, Method, PairMatch};
pub use pieces::Piece;
pub use proposal::{Found, Proposal, SourceAlignment};
pub use within::{StreamMatch, has_streams_to_match, shifts_for, within_source};

use self::pair_match::Attempt;
use self::source_features::{Pair, SourceFeatures};
use crate::recording::Recording;

/// Among more sources, a pair is compared only while one of them has no link yet.
const MAX_FOR_ALL_PAIRS: usize = 8;
const MAX_SOURCES: usize = 100;
/// Sound takes this long over some metres, so that devices in one room disagree by it.
const MIN_DISAGREEMENT_S: f64 = 0.01;

/// A stream, or one channel of it, by which its source is to be matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    pub stream: usize,
    pub channel: Option<usize>,
}

#[derive(Debug, thiserror::Error)]
pub enum SyncError {
    #[error("{0} has {1} sources; at most {MAX_SOURCES} are synced at once")]
    TooMany(String, usize),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// By the indices of two sources, from the second's clock to the first's.
type Attempts = BTreeMap<[usize; 2], Attempt>;

fn name(source: &Source) -> String {
    source.file.within_recording(0).display().to_string()
}

/// `reference` is the index of a source. With `measures_av_offset`, every file with picture and sound is decoded.
pub fn run(
    recording: &Recording,
    reference: usize,
    choices: &[Choice],
    measures_av_offset: bool,
    job: &Job,
) -> Result<Proposal, SyncError> {
    let sources = recording.sources();
    if sources.len() > MAX_SOURCES {
        return Err(SyncError::TooMany(recording.name().to_owned(), sources.len()));
    }
    let share = 0.9 / sources.len() as f64;
    let all_features: Vec<_> = sources
        .iter()
        .zip(0..)
        .map(|(source, index)| {
            SourceFeatures::new(recording, source, choices, job.part(f64::from(index) * share, share))
        })
        .collect();
    let mut attempts = compare(&all_features, reference, job);
    for (pair, attempt) in &mut attempts {
        if let Ok(pair_match) = attempt {
            match_sections(pair.map(|each| &all_features[each]), pair_match);
        }
    }
    let mut found: Vec<Found> =
        sources.iter().map(|source| Found::new(Arc::clone(&source.file.identity), name(source))).collect();
    // Of a group that does not reach the reference, the one most like it in length most likely started with it.
    let mut roots: Vec<usize> = (0..sources.len()).collect();
    roots.sort_by_key(|&each| {
        (each != reference, (sources[each].span().length() - sources[reference].span().length()).abs())
    });
    let lengths: Vec<f64> = sources.iter().map(|source| source.span().length().as_seconds_f64()).collect();
    let tree = chain::tie(&attempts, &roots, &lengths, &mut found);
    for index in (0..found.len()).filter(|&index| index != reference) {
        found[index].reason = reason(&attempts, &all_features, &found, index, reference);
    }
    let mut disagreements = Vec::new();
    for (&pair, attempt) in &attempts {
        let Ok(pair_match) = attempt else { continue };
        if !tree.contains(&pair) {
            disagreements.extend(disagreement(&found, pair, pair_match));
            continue;
        }
        let notes = step_notes(pair_match, &found[pair[0]].name);
        found[pair[1]].notes.extend(notes);
        for (side, index) in pair.into_iter().enumerate() {
            found[index].notes.extend(pair_match.evidence.notes[side].iter().cloned());
        }
    }
    for (features, found) in all_features.iter().zip(&mut found) {
        if measures_av_offset && features.has_video_and_audio() {
            found.av_offset = features
                .audio_features()
                .flatten()
                .find_map(|audio| av_offset::measure(features.video_features().ok()?, &audio.onsets));
        }
    }
    job.unless_cancelled()?;
    Ok(Proposal { reference, sources: found, disagreements })
}

/// Compares pairs of sources: outwards from the reference, and then among those that it has not reached.
fn compare(all_features: &[SourceFeatures<'_>], reference: usize, job: &Job) -> Attempts {
    let count = all_features.len();
    let mut attempts = Attempts::new();
    let mut waiting: Vec<usize> = (0..count).collect();
    let mut is_linked = vec![false; count];
    let all_pairs = (count * count.saturating_sub(1) / 2).max(1) as f64;
    while let Some(place) =
        (0..waiting.len()).min_by_key(|&place| (waiting[place] != reference, !is_linked[waiting[place]]))
    {
        let first = waiting.remove(place);
        for &second in &waiting {
            if is_linked[second] && count > MAX_FOR_ALL_PAIRS || job.is_cancelled() {
                continue;
            }
            job.part(0.0, 1.0).report_progress(attempts.len() as f64 / all_pairs);
            let sides = [first, second].map(|index| &all_features[index]);
            let attempt = Pair { sides, within: sides.map(|side| side.sections[0]) }.compare();
            is_linked[second] |= attempt.is_ok();
            attempts.insert([first, second], attempt);
        }
    }
    attempts
}

/// Why a source has no offset from the reference; `None` if it has one.
fn reason(
    attempts: &Attempts,
    all_features: &[SourceFeatures<'_>],
    found: &[Found],
    index: usize,
    reference: usize,
) -> Option<String> {
    let root = found[index].alignment.as_ref().map_or(index, |alignment| alignment.root);
    let error = attempts.get(&[reference, index])?.as_ref().err().filter(|_| root != reference)?;
    if !all_features[index].is_comparable() {
        return Some("it holds no sound, picture or numbers to go by".to_owned());
    }
    let is_mate = |&other: &usize| {
        other != index && found[other].alignment.as_ref().map_or(other, |alignment| alignment.root) == root
    };
    let mates: Vec<_> = (0..found.len()).filter(is_mate).map(|other| found[other].name.as_str()).collect();
    let rest = if mates.is_empty() { String::new() } else { format!("; it does match {}", mates.join(", ")) };
    Some(format!("no match with {}: {error}{rest}", found[reference].name))
}

/// The match fits the longest stretch of each source between its clock jumps. This matches the others, each by itself.
fn match_sections(sides: [&SourceFeatures<'_>; 2], pair_match: &mut PairMatch) {
    let mut pieces = Vec::new();
    for side in 0..2 {
        let on_second = |line: Line, from: f64| if side == 1 { from } else { line.inverse().map(from) };
        let others = sides[side].sections.iter().skip(1).take(8).filter(|[from, to]| to - from > 0.5);
        for (number, &section) in others.enumerate() {
            if number == 0 {
                pieces.push(Piece {
                    from: on_second(pair_match.line, sides[side].sections[0][0]),
                    line: pair_match.line,
                });
            }
            let mut within = sides.map(|each| each.sections[0]);
            within[side] = section;
            let place = match (Pair { sides, within }).compare() {
                Ok(own) => {
                    let late = own.line.offset_at(own.middle()) - pair_match.line.offset_at(own.middle());
                    let line = Line { offset: pair_match.line.offset + late, ..pair_match.line };
                    pieces.push(Piece { from: on_second(line, section[0]), line });
                    if late.abs() <= 2.0 * pair_match.precision {
                        continue;
                    }
                    belongs(if side == 1 { late } else { -late })
                }
                Err(_) => "could not be matched".to_owned(),
            };
            let [from, to] = section.map(|seconds| Time::ZERO + proposal::length(seconds));
            pair_match.evidence.notes[side]
                .push(format!("its clock jumps, and the stretch from {from} to {to} of it {place}"));
        }
    }
    pieces.sort_by(|a, b| a.from.total_cmp(&b.from));
    pieces.dedup_by(|later, earlier| later.line == earlier.line);
    if pieces.len() > 1 && pair_match.evidence.pieces.is_empty() {
        pieces[0].from = 0.0;
        pair_match.evidence.pieces = pieces;
    }
}

/// Notes on the stretches of a match's second source that lie on another line. `name` is that of the first source.
fn step_notes(pair_match: &PairMatch, name: &str) -> Vec<String> {
    let describe = |probes: &Vec<Probe>| {
        let (first, last) = (probes.first()?, probes.last()?);
        let [from, to] = [first, last].map(|probe| Time::ZERO + proposal::length(probe.at));
        let late = first.offset - pair_match.line.offset_at(first.at);
        Some(format!("from about {from:.0} to {to:.0} it {}; it or {name} was paused or cut", belongs(late)))
    };
    let mut notes: Vec<_> = pair_match.evidence.steps.iter().filter_map(describe).collect();
    notes.dedup();
    notes
}

fn belongs(late_s: f64) -> String {
    format!("belongs {} {}", proposal::length(late_s.abs()), if late_s > 0.0 { "later" } else { "earlier" })
}

/// A link that is not needed closes a loop, and should say what the chain says.
fn disagreement(found: &[Found], [first, second]: [usize; 2], pair_match: &PairMatch) -> Option<String> {
    let [(line_a, precision_a), (line_b, precision_b)] = [first, second].map(|index| {
        found[index]
            .alignment
            .as_ref()
            .map_or((Line::default(), 0.0), |alignment| (alignment.line, alignment.precision))
    });
    let difference = (line_a.map(pair_match.line.map(pair_match.middle())) - line_b.map(pair_match.middle())).abs();
    let by = proposal::length(difference);
    let names = [first, second].map(|index| &found[index].name);
    (difference > (2.0 * (precision_a + precision_b + pair_match.precision)).max(MIN_DISAGREEMENT_S)).then(|| {
        format!("{} and {} match each other {by} away from where their other matches put them", names[0], names[1])
    })
}

/// The index of the source with that key.
pub fn source_index(recording: &Recording, key: &SourceKey) -> Option<usize> {
    recording.sources().iter().position(|source| source.file.identity == *key)
}
