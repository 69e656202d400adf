//! Tells the parts of one recording from separate takes, and finds what is lost between them.

use std::sync::Arc;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Span};

use super::name::Name;
use super::{JoinPolicy, LONGEST_PAUSE, merge, policy};
use crate::{ImportChoices, Source, listed};

/// Names and creation times count whole seconds, at both ends.
const COARSE: Delta = Delta::seconds(2);
/// Parts that follow each other may overlap by this much, as sound and picture are cut apart.
const OVERLAP: Delta = Delta::millis(200);
const MINUTE: Delta = Delta::seconds(60);

/// What tells where a part begins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    OwnTimes,
    Dates,
    Order,
}

struct Part {
    source: Arc<Source>,
    name: Name,
    /// Of its picture, or else of its first stream.
    span: Span,
    /// A recorder that splits makes parts of one length, so a shorter one ended its take.
    is_full: bool,
}

impl Part {
    fn new(source: Arc<Source>) -> Self {
        let videos =
            source.streams.iter().filter(|stream| stream.content.kind() == hyperframes_model::StreamKind::Video);
        let span = videos.chain(&source.streams).map(|stream| stream.timing.span()).next().unwrap_or_default();
        Self { name: Name::of(&source.file), source, span, is_full: false }
    }

    /// Its span on the clock that the parts of a recording share.
    fn shared_span(&self) -> Span {
        self.span + self.source.container_start.filter(|_| self.source.clock == Clock::Own).unwrap_or_default()
    }

    /// What is lost between its end and the start of `next`; `None` if that is another take.
    fn hole_before(&self, next: &Self, policy: JoinPolicy) -> Option<(Delta, Evidence)> {
        let length = self.span.length();
        let skipped = self.name.skipped_before(&next.name);
        let is_certain = policy == JoinPolicy::Ordered || self.name.is_of_part;
        let period = self.source.streams[0].timing.period_at(self.span.end).unwrap_or_default();
        let hole = next.shared_span().start - self.shared_span().end;
        let longest = LONGEST_PAUSE.min(length).max(period * 3) + length.scaled(3 * skipped.min(2), 2);
        let is_table = self.source.container_start.is_none();
        let overlap = if is_table { period } else { OVERLAP.min(length.scaled(1, 2)) };
        if self.source.clock == next.source.clock && hole >= Delta::ZERO - overlap && (hole <= longest || is_certain) {
            return Some((hole, Evidence::OwnTimes));
        }
        if is_table {
            return (policy == JoinPolicy::Ordered).then_some((Delta::ZERO, Evidence::Order));
        }
        let stamps =
            self.source.stamps.iter().filter_map(|own| {
                Some((own.time, next.source.stamps.iter().find(|other| other.name == own.name)?.time))
            });
        let distances = self.name.date.zip(next.name.date).into_iter().chain(stamps).map(|(own, next)| next - own);
        let longest =
            if self.is_full || is_certain { (length * 3).max(length.scaled(skipped + 1, 1)) + COARSE } else { COARSE };
        let mut holes = distances.filter(|&distance| distance > length.scaled(1, 2)).map(|distance| distance - length);
        match holes.find(|&hole| hole >= Delta::ZERO - COARSE && (hole <= longest || policy == JoinPolicy::Ordered)) {
            Some(hole) => Some((if hole < COARSE { Delta::ZERO } else { hole }, Evidence::Dates)),
            None => is_certain.then(|| (length.scaled(skipped, 1), Evidence::Order)),
        }
    }
}

/// Each part with the offset that takes it to the clock of the first.
#[derive(Default)]
struct Chain<'a> {
    parts: Vec<(&'a Part, Delta)>,
    evidence: Option<Evidence>,
}

/// `sources` are named alike.
pub(super) fn join(sources: Vec<Arc<Source>>, choices: &ImportChoices) -> Vec<Arc<Source>> {
    // The names of connections are addresses, whose numbers count no parts.
    let is_connection = |source: &Source| source.reception.as_ref().is_some_and(|own| own.header.is_connection);
    if sources.len() < 2 || super::series_format(&sources[0].file).is_some() || is_connection(&sources[0]) {
        return sources;
    }
    let mut parts: Vec<Part> = sources.into_iter().map(Part::new).collect();
    // Rotated logs count backwards, so their times go before their numbers.
    parts.sort_by_key(|part| part.shared_span().start);
    if parts.windows(2).any(|pair| pair[1].shared_span().start < pair[0].shared_span().middle()) {
        parts.sort_by(|a, b| a.name.numbers.cmp(&b.name.numbers));
    }
    let lengths: Vec<Delta> = parts.iter().map(|part| part.span.length()).collect();
    for (part, &length) in parts.iter_mut().zip(&lengths) {
        let slack = Delta::millis(1500);
        let in_minutes = MINUTE.scaled((length + slack).whole_steps(MINUTE).max(1), 1);
        let alike = lengths.iter().filter(|&&other| (other - length).abs() < Delta::millis(100));
        part.is_full = (length - in_minutes).abs() <= slack || alike.take(2).count() == 2;
    }
    let mut chains: Vec<Chain<'_>> = Vec::new();
    for part in &parts {
        let link = |(index, chain): (usize, &Chain<'_>)| {
            let (last, offset) = *chain.parts.last()?;
            let policy = policy(choices, &last.source.file, &part.source.file);
            let is_allowed =
                policy == JoinPolicy::Ordered || policy == JoinPolicy::ByEvidence && last.name.may_go_on_in(&part.name);
            let (hole, evidence) = last
                .hole_before(part, policy)
                .filter(|_| is_allowed && merge::are_alike(&last.source, &part.source))?;
            let unlike = last.name.numbers_unlike(&part.name);
            Some(((evidence, unlike, hole), index, last.span.end + offset + hole - part.span.start))
        };
        // Only the latest chains are tried, since no rig has more devices that record side by side.
        match chains.iter().enumerate().rev().take(64).filter_map(link).min() {
            Some(((evidence, ..), index, offset)) => {
                chains[index].parts.push((part, offset));
                chains[index].evidence = chains[index].evidence.max(Some(evidence));
            }
            None => chains.push(Chain { parts: vec![(part, Delta::ZERO)], evidence: None }),
        }
    }
    chains.iter().map(Chain::source).collect()
}

impl Chain<'_> {
    fn source(&self) -> Arc<Source> {
        let Some(evidence) = self.evidence else { return Arc::clone(&self.parts[0].0.source) };
        let parts: Vec<_> = self.parts.iter().map(|(part, offset)| (&*part.source, *offset)).collect();
        let mut source = merge::sources(&parts, evidence != Evidence::OwnTimes);
        let how = match evidence {
            Evidence::OwnTimes => "by their own times",
            Evidence::Dates => "by their dates, so a loss of under 2 s at a join cannot be seen",
            Evidence::Order => "by their numbers, so a loss at a join is seen only if a whole file is missing",
        };
        let later = listed(parts[1..].iter().map(|(part, _)| part.file.name()));
        source.findings.push(
            Finding::new(FindingKind::Joined, format!("it goes on in {later}, placed {how}")).counting(parts.len()),
        );
        Arc::new(source)
    }
}
