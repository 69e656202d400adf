//! Chains the matches between pairs of sources, so that each source has one line to the root of its group.

use std::collections::BTreeMap;

use super::pieces::{self, Piece};
use super::{Attempts, Found, Line, PairMatch, SourceAlignment};

/// The way from a source to its root, over any number of matches.
#[derive(Clone, Copy)]
struct Route {
    root: usize,
    /// From the source's clock to the root's.
    line: Line,
    /// The sum of the matches' precisions.
    precision: f64,
    /// The least of the matches' confidences.
    confidence: f64,
}

/// A match by which a source would get its route, from a partner that has one.
struct Link<'a> {
    pair: [usize; 2],
    pair_match: &'a PairMatch,
    source: usize,
    partner: usize,
    route: Route,
}

/// Ties each source to the first of `roots` that it can reach, by the most exact way. Gives the pairs that are used.
/// `lengths` has each source's length in seconds.
pub(super) fn tie(attempts: &Attempts, roots: &[usize], lengths: &[f64], found: &mut [Found]) -> Vec<[usize; 2]> {
    let mut tree = Vec::new();
    let mut routes: BTreeMap<usize, Route> = BTreeMap::new();
    for &root in roots {
        routes.entry(root).or_insert(Route { root, line: Line::default(), precision: 0.0, confidence: 1.0 });
        while let Some(Link { pair, pair_match, source, partner, route }) = best_link(attempts, &routes) {
            routes.insert(source, route);
            let own = if source == pair[1] { pair_match.pieces() } else { pieces::inverse(&pair_match.pieces()) };
            let pieces = chained(&own, found[partner].alignment.as_ref());
            let length =
                |index: usize| pieces.get(index + 1).map_or(lengths[source], |next| next.from) - pieces[index].from;
            let longest = (0..pieces.len()).max_by(|&a, &b| length(a).total_cmp(&length(b)));
            let line = longest.map_or(route.line, |longest| pieces[longest].line);
            found[source].alignment = Some(SourceAlignment {
                root: route.root,
                partner,
                line,
                pieces,
                precision: route.precision,
                confidence: route.confidence,
                pair,
                pair_match: pair_match.clone(),
            });
            tree.push(pair);
        }
    }
    tree
}

/// Of the matches between a source that has a route and one that has none, the one that gives the most exact route.
fn best_link<'a>(attempts: &'a Attempts, routes: &BTreeMap<usize, Route>) -> Option<Link<'a>> {
    let mut links = Vec::new();
    for (&pair, attempt) in attempts {
        let Ok(pair_match) = attempt else { continue };
        let [first, second] = pair;
        let (partner, source, step, known) = match (routes.get(&first), routes.get(&second)) {
            (Some(known), None) => (first, second, pair_match.line, known),
            (None, Some(known)) => (second, first, pair_match.line.inverse(), known),
            _ => continue,
        };
        let route = Route {
            root: known.root,
            line: known.line.after(step),
            precision: known.precision + pair_match.precision,
            confidence: known.confidence.min(pair_match.confidence()),
        };
        links.push(Link { pair, pair_match, source, partner, route });
    }
    links.into_iter().min_by(|a, b| a.route.precision.total_cmp(&b.route.precision))
}

/// The pieces of a source against its root, from its `own` against its partner, and the partner's against the root.
fn chained(own: &[Piece], partner: Option<&SourceAlignment>) -> Vec<Piece> {
    let Some(partner) = partner else { return own.to_vec() };
    let mut chained = Vec::new();
    for (index, piece) in own.iter().enumerate() {
        // Two matches tell one pause within a second.
        let start = piece.line.map(piece.from) + 1.0;
        let end =
            own.get(index + 1).map_or(f64::MAX, |next| piece.line.map(next.from).min(next.line.map(next.from)) - 1.0);
        chained.push(Piece { from: piece.from, line: pieces::line_at(&partner.pieces, start).after(piece.line) });
        for later in partner.pieces.iter().skip(1).filter(|later| (start..end).contains(&later.from)) {
            chained.push(Piece { from: piece.line.inverse().map(later.from), line: later.line.after(piece.line) });
        }
    }
    chained
}
