//! A source that was paused, or whose clock was reset, has an offset for each piece.

use super::audio_features::{AudioFeatures, RATE_HZ};
use super::line::{Line, Probe};
use super::signal::count;

/// Devices that move change their offset by less.
const SMALLEST_PAUSE_S: f64 = 0.02;
/// Twenty milliseconds.
const BLOCK: usize = 160;
/// A probe's excerpt may reach this far beyond its middle.
const PROBE_REACH_S: f64 = 1.0;

/// A stretch of a source with a line of its own. It lasts until the next begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    /// In seconds after the source's first frame.
    pub from: f64,
    pub line: Line,
}

/// The line that holds at `time`.
pub(super) fn line_at(pieces: &[Piece], time: f64) -> Line {
    pieces[pieces.partition_point(|piece| piece.from <= time).saturating_sub(1)].line
}

/// The same pieces, from the other source's clock.
pub(super) fn inverse(pieces: &[Piece]) -> Vec<Piece> {
    let mut inverse: Vec<_> =
        pieces.iter().map(|piece| Piece { from: piece.line.map(piece.from), line: piece.line.inverse() }).collect();
    inverse[0].from = 0.0;
    inverse
}

/// How alike a block of `b` from `time` on is to `a` where `line` puts it, from 0 to 1.
fn likeness(a: &AudioFeatures, b: &AudioFeatures, line: Line, time: f64) -> f64 {
    let block = |sound: &AudioFeatures, time: f64| -> Vec<f64> {
        let values = sound.values.iter().skip(count((time - sound.start) * RATE_HZ + 0.5));
        values.take(if time < sound.start { 0 } else { BLOCK }).map(|&value| f64::from(value)).collect()
    };
    let (own, other) = (block(a, line.map(time)), block(b, time));
    let product = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f64>();
    product(&own, &other).abs() / (product(&own, &own) * product(&other, &other)).sqrt().max(1.0)
}

/// Where in `b` the later of two lines begins to hold, between two times at which each does.
fn boundary(a: &AudioFeatures, b: &AudioFeatures, [earlier, later]: [Line; 2], [from, to]: [f64; 2]) -> f64 {
    // If `a` was paused, `b` has a stretch of that length which fits neither line.
    let unmatched = (earlier.offset_at(from) - later.offset_at(from)).max(0.0);
    let step = BLOCK as f64 / RATE_HZ;
    let (mut best, mut best_gain, mut gain) = (from, 0.0, 0.0);
    for time in (0..count((to - from - unmatched) / step)).map(|block| from + block as f64 * step) {
        gain += likeness(a, b, earlier, time) - likeness(a, b, later, time + unmatched);
        if gain > best_gain {
            best = time + step;
            best_gain = gain;
        }
    }
    best + unmatched
}

/// The pieces of `b`, from the probes that agree with the `main` line and from runs of others; none if there is only one.
pub(super) fn of_sounds(
    a: &AudioFeatures,
    b: &AudioFeatures,
    main: (Line, &[Probe]),
    steps: &[Vec<Probe>],
) -> Vec<Piece> {
    let ends = |probes: &[Probe]| [probes[0].at, probes[probes.len() - 1].at];
    let mut runs = vec![(ends(main.1), main.0)];
    for probes in steps.iter().filter(|probes| !probes.is_empty()) {
        let shift =
            probes.iter().map(|probe| probe.offset - main.0.offset_at(probe.at)).sum::<f64>() / probes.len() as f64;
        let [first, last] = ends(probes);
        if shift.abs() >= SMALLEST_PAUSE_S && runs.iter().all(|([from, to], _)| last <= *from || first >= *to) {
            runs.push(([first, last], Line { offset: main.0.offset + shift, ..main.0 }));
        }
    }
    runs.sort_by(|x, y| x.0[0].total_cmp(&y.0[0]));
    let later = runs.windows(2).map(|pair| {
        let between = [pair[0].0[1] - PROBE_REACH_S, pair[1].0[0] + PROBE_REACH_S];
        Piece { from: boundary(a, b, [pair[0].1, pair[1].1], between), line: pair[1].1 }
    });
    let pieces: Vec<Piece> = [Piece { from: 0.0, line: runs[0].1 }].into_iter().chain(later).collect();
    if pieces.len() > 1 { pieces } else { Vec::new() }
}

/// Where the other source stood still while this one went on: each time on its clock, and for how long.
pub(super) fn pauses_of_other(pieces: &[Piece]) -> impl Iterator<Item = (f64, f64)> {
    let pause = |pair: &[Piece]| {
        let [before, after] = [pair[0].line, pair[1].line].map(|line| line.map(pair[1].from));
        (after, before - after)
    };
    pieces.windows(2).map(pause).filter(|&(_, length)| length >= SMALLEST_PAUSE_S)
}

/// The line of the first piece and the source's own pauses, once the other source has its `other_pauses` put in.
pub(super) fn with_pauses(pieces: &[Piece], other_pauses: &[(f64, f64)]) -> (Line, Vec<(f64, f64)>) {
    // Two sources tell one pause within this much.
    const SLACK_S: f64 = 0.5;
    let put_in = |time: f64| other_pauses.iter().filter(|(at, _)| *at <= time).map(|(_, length)| length).sum::<f64>();
    let mut offsets: Vec<(f64, f64)> = Vec::new();
    for (index, &Piece { from, line }) in pieces.iter().enumerate() {
        let start = line.map(from) + SLACK_S;
        let end =
            pieces.get(index + 1).map_or(f64::MAX, |next| line.map(next.from).min(next.line.map(next.from)) - SLACK_S);
        let offset = |time: f64| line.offset_at(time) - pieces[0].line.offset_at(time);
        offsets.push((from, offset(from) + put_in(start)));
        // A source that is in step on both sides of the other's pause was paused with it.
        for &(at, _) in other_pauses.iter().filter(|(at, _)| (start..end).contains(at)) {
            offsets.push((line.inverse().map(at), offset(from) + put_in(at)));
        }
    }
    let mut reached = offsets[0].1;
    let first = Line { offset: pieces[0].line.offset + reached, ..pieces[0].line };
    let mut pauses = Vec::new();
    for (from, offset) in offsets {
        if offset - reached >= SMALLEST_PAUSE_S {
            pauses.push((from, offset - reached));
            reached = offset;
        }
    }
    (first, pauses)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(each: &[(f64, f64)]) -> Vec<Piece> {
        each.iter().map(|&(from, offset)| Piece { from, line: Line { offset, drift: None } }).collect()
    }

    #[test]
    fn the_pause_goes_to_the_source_that_stood_still() {
        let paused = pieces(&[(0.0, 2.0), (38.0, 9.0)]);
        assert_eq!(pauses_of_other(&paused).count(), 0);
        assert_eq!(with_pauses(&paused, &[]).1, [(38.0, 7.0)]);

        let running = inverse(&paused);
        let other: Vec<_> = pauses_of_other(&running).collect();
        assert_eq!(other, [(38.0, 7.0)]);
        assert_eq!(with_pauses(&running, &other), (Line { offset: -2.0, drift: None }, Vec::new()));
        assert_eq!(with_pauses(&pieces(&[(0.0, 1.0)]), &other).1, [(37.0, 7.0)]);
    }
}
