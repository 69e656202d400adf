//! Makes one source of the files that belong together: a video and what lies beside it, and the parts of a split
//! recording.

mod connections;
mod merge;
mod name;
mod per_frame;
mod series;
mod sidecar;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use hyperframes_model::Delta;
pub(crate) use merge::moved;
pub(crate) use per_frame::read_beside_video;

use self::name::Name;
use crate::{Format, ImportChoices, InputFile, Source, archive, registry};

/// Two files of a log with a longer pause between them are separate takes.
pub(crate) const LONGEST_PAUSE: Delta = Delta::seconds(5);

#[derive(Clone, Copy, PartialEq, Eq)]
enum JoinPolicy {
    Refused,
    ByEvidence,
    Ordered,
}

/// `b` is the file that would follow `a`, or be its sidecar.
fn policy(choices: &ImportChoices, a: &InputFile, b: &InputFile) -> JoinPolicy {
    let said = [a, b].map(|file| choices.is_joined(file));
    match (&a.listed_under, &b.listed_under) {
        _ if said.contains(&Some(false)) => JoinPolicy::Refused,
        _ if said.contains(&Some(true)) => JoinPolicy::Ordered,
        // A part that has come since a project was saved goes on from the listed ones.
        (None, None) => JoinPolicy::ByEvidence,
        (_, None) if choices.for_file(a, false).reader.is_none() => JoinPolicy::ByEvidence,
        (a, b) if a == b => JoinPolicy::Ordered,
        _ => JoinPolicy::Refused,
    }
}

/// Whether the names allow `later` to be the part that follows `earlier`.
pub(crate) fn may_go_on_in(earlier: &InputFile, later: &InputFile) -> bool {
    let (own, next) = (Name::of(earlier), Name::of(later));
    own.series == next.series && own.numbers < next.numbers && own.may_go_on_in(&next)
}

pub(crate) fn may_belong_together(a: &Source, b: &Source) -> bool {
    let is_series = Name::of(&a.file).series == Name::of(&b.file).series
        && (series_format(&a.file).is_some() || merge::are_alike(a, b));
    is_series || sidecar::role(a, b, true).or(sidecar::role(b, a, true)).is_some()
}

/// The format of a file, if that reads the files of a split recording together.
fn series_format(file: &InputFile) -> Option<&'static dyn Format> {
    registry::claim(file).map(|(format, _)| format).filter(|format| format.reads_series())
}

/// Makes the later files of such a recording `parts` of its first.
pub(crate) fn series_before_reading(files: Vec<InputFile>, choices: &ImportChoices) -> Vec<InputFile> {
    let (mut split, mut files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| series_format(file).is_some());
    split.sort_by_cached_key(|file| {
        let name = Name::of(file);
        (name.series, name.numbers)
    });
    let follows = |a: &InputFile, b: &InputFile| {
        let continues = || {
            let [earlier, later] = [a, b].map(|file| archive::real_path(&file.path).ok());
            Some(series_format(a)?.continues(&earlier?, &later?, Name::of(a).may_go_on_in(&Name::of(b))))
        };
        Name::of(a).series == Name::of(b).series
            && match policy(choices, a, b) {
                JoinPolicy::Refused => false,
                JoinPolicy::ByEvidence => continues() == Some(true),
                JoinPolicy::Ordered => true,
            }
    };
    for series in split.chunk_by(follows) {
        files.push(InputFile {
            parts: series[1..].iter().map(|part| Arc::clone(&part.path)).collect(),
            ..series[0].clone()
        });
    }
    files.sort_by(|a, b| a.identity.cmp(&b.identity));
    files
}

/// Joins the sources that belong together. A joined source in `known` whose files have not changed is kept, so
/// that nothing is worked out from it again.
pub(crate) fn all(sources: Vec<Arc<Source>>, choices: &ImportChoices, known: &[Arc<Source>]) -> Vec<Arc<Source>> {
    let mut by_series: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for source in sidecar::attach(connections::join(sources, choices), choices) {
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
