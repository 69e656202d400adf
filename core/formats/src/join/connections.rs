//! Joins the files of a camera that was recorded live. It has one for each time that its connection came back.

use std::sync::Arc;

use hyperframes_model::{Delta, Finding, FindingKind};

use super::{JoinPolicy, merge, policy};
use crate::{ImportChoices, Source, listed};

/// If the camera's own clock and the arrivals agree this well, it has run on through the outage.
const AGREEMENT: Delta = Delta::SECOND;

/// What takes `part` to the clock of `first`, whose parts so far end at `end`.
fn offset(first: &Source, part: &Source, end: hyperframes_model::Time) -> Option<Delta> {
    let by_arrivals = part.reception.as_ref()?.offset? - first.reception.as_ref()?.offset?;
    let by_clock = part.container_start? - first.container_start?;
    let offset = if (by_clock - by_arrivals).abs() < AGREEMENT { by_clock } else { by_arrivals };
    Some(offset.max(end - part.span().start))
}

pub(super) fn join(sources: Vec<Arc<Source>>, choices: &ImportChoices) -> Vec<Arc<Source>> {
    let first_of = |source: &Source| source.reception.as_ref()?.header.continues.clone();
    let (mut later, mut sources): (Vec<_>, Vec<_>) = sources.into_iter().partition(|source| first_of(source).is_some());
    later.sort_by_key(|part| part.reception.as_ref().and_then(|own| Some(part.span().start + own.offset?)));
    let mut apart = Vec::new();
    for first in &mut sources {
        let is_its = |part: &mut Arc<Source>| {
            first_of(part).is_some_and(|name| *part.file.identity.with_file_name(name) == *first.file.identity)
        };
        let (mut parts, mut end) = (vec![(Arc::clone(first), Delta::ZERO)], first.span().end);
        for part in later.extract_if(.., is_its) {
            let fits =
                merge::are_alike(first, &part) && policy(choices, &first.file, &part.file) != JoinPolicy::Refused;
            match offset(first, &part, end).filter(|_| fits) {
                Some(offset) => {
                    end = part.span().end + offset;
                    parts.push((part, offset));
                }
                None => apart.push(part),
            }
        }
        if parts.len() > 1 {
            let mut joined =
                merge::sources(&parts.iter().map(|(part, offset)| (&**part, *offset)).collect::<Vec<_>>(), false);
            let names = listed(parts[1..].iter().map(|(part, _)| part.file.name()));
            let message = format!("its connection was lost, and it goes on in {names}");
            joined.findings.push(Finding::new(FindingKind::Joined, message).counting(parts.len()));
            *first = Arc::new(joined);
        }
    }
    [sources, later, apart].concat()
}
