//! Makes one source of the files that belong together: a video and what lies beside it, and the parts of a split
//! recording.

mod beside;
mod merge;
mod name;
mod series;

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_model::Delta;
pub(super) use merge::moved;

use self::name::Name;
use super::{ImportChoices, InputFile, Source, archive, mcap};

/// Between two files of a log, a longer pause parts two takes.
const LONGEST_PAUSE: Delta = Delta::seconds(5);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Leave {
    Refused,
    ByEvidence,
    Ordered,
}

/// `b` is the file that would follow `a`, or be its sidecar.
fn leave(choices: &ImportChoices, a: &InputFile, b: &InputFile) -> Leave {
    let said = [a, b].map(|file| choices.is_joined(file));
    match (&a.listed_under, &b.listed_under) {
        _ if said.contains(&Some(false)) => Leave::Refused,
        _ if said.contains(&Some(true)) => Leave::Ordered,
        // A part that has come since a project was saved goes on from the listed ones.
        (_, None) if !a.is_plain => Leave::ByEvidence,
        (a, b) if a == b => Leave::Ordered,
        _ => Leave::Refused,
    }
}

pub(super) fn may_belong_together(a: &Source, b: &Source) -> bool {
    let is_series =
        Name::of(&a.file).series == Name::of(&b.file).series && (mcap::is_bag(&a.file) || merge::are_alike(a, b));
    is_series || beside::role(a, b, true).or(beside::role(b, a, true)).is_some()
}

/// Groups MCAP files before they are read, as a video in them may depend on the file before.
pub(super) fn bags(files: Vec<InputFile>, choices: &ImportChoices) -> Vec<InputFile> {
    let (mut bags, mut files): (Vec<_>, Vec<_>) = files.into_iter().partition(mcap::is_bag);
    bags.sort_by_cached_key(|file| {
        let name = Name::of(file);
        (name.series, name.numbers)
    });
    let log_span = |file: &InputFile| mcap::log_span(&archive::real_path(&file.path).ok()?);
    let follows = |a: &InputFile, b: &InputFile| {
        let is_listed =
            |file: &InputFile| archive::real_path(&file.path).is_ok_and(|path| mcap::listing_beside(&path).is_some());
        let goes_on = || {
            log_span(a).zip(log_span(b)).is_some_and(|(a, b)| {
                (a.end - a.length().scaled(1, 20)..=a.end + LONGEST_PAUSE.min(a.length())).contains(&b.start)
            })
        };
        Name::of(a).series == Name::of(b).series
            && match leave(choices, a, b) {
                Leave::Refused => false,
                Leave::ByEvidence => {
                    is_listed(a) && is_listed(b) || Name::of(a).may_go_on_in(&Name::of(b)) && goes_on()
                }
                Leave::Ordered => true,
            }
    };
    for bag in bags.chunk_by(follows) {
        files.push(InputFile { parts: bag[1..].iter().map(|part| Arc::clone(&part.path)).collect(), ..bag[0].clone() });
    }
    files.sort_by(|a, b| a.identity.cmp(&b.identity));
    files
}

/// A source in `known` that is made of the very same is kept, and with it all that was worked out from it.
pub(super) fn all(sources: Vec<Arc<Source>>, choices: &ImportChoices, known: &[Arc<Source>]) -> Vec<Arc<Source>> {
    let mut by_series: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for source in beside::attach(sources, choices) {
        by_series.entry(Name::of(&source.file).series).or_default().push(source);
    }
    let keep = |source: Arc<Source>| {
        let is_same = |old: &&Arc<Source>| {
            (&old.file, &old.options, &old.read_from) == (&source.file, &source.options, &source.read_from)
                && old.span() == source.span()
        };
        known.iter().filter(|_| !source.file.parts.is_empty()).find(is_same).map_or(Arc::clone(&source), Arc::clone)
    };
    let mut sources: Vec<_> =
        by_series.into_values().flat_map(|alike| series::join(alike, choices)).map(keep).collect();
    sources.sort_by(|a, b| a.file.identity.cmp(&b.file.identity));
    sources
}
