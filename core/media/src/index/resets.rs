//! Clock resets inside a file, as where transport streams were joined.

use hyperframes_model::inspect::{self, Jump};
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time};

use super::Timed;

pub(super) struct Unrolled {
    pub findings: Vec<(Option<usize>, Finding)>,
    /// For each track: from each of these times on, what was added.
    pub shifts: Vec<Vec<(Time, Delta)>>,
}

/// Moves each piece of every track to follow the one before, and hides packets with wild times.
pub(super) fn unroll(tracks: &mut [Timed]) -> Unrolled {
    let mut findings = Vec::new();
    let mut jumps: Vec<Vec<Jump>> = Vec::new();
    for (index, track) in tracks.iter_mut().enumerate() {
        let found = inspect::untangle(&track.decoded, false);
        let is_shown = |packet: &usize| track.shown[*packet].is_some();
        let outliers: Vec<usize> = found.wild.into_iter().filter(is_shown).collect();
        if !outliers.is_empty() && outliers.len() < track.shown.iter().flatten().count() {
            let message = format!("Packets left out for their impossible times: {}", outliers.len());
            findings.push((Some(index), Finding::new(FindingKind::BadRow, message).counting(outliers.len())));
            for packet in outliers {
                track.shown[packet] = None;
            }
        }
        jumps.push(found.jumps);
    }
    if jumps.iter().all(|own| own.len() == jumps[0].len()) {
        shift_together(tracks, &mut jumps);
        // One reset of the file's clock is one finding, not one for each track.
        findings.extend(describe(&tracks[0], &jumps[0]).map(|finding| (Some(0), finding)));
    } else {
        for (index, (track, own)) in tracks.iter().zip(&jumps).enumerate() {
            findings.extend(describe(track, own).map(|finding| (Some(index), finding)));
        }
    }
    let of_track =
        |(track, own): (&Timed, &Vec<Jump>)| own.iter().map(|jump| (start_of(track, jump), jump.shift)).collect();
    let shifts = tracks.iter().zip(&jumps).map(of_track).collect();
    for (track, own) in tracks.iter_mut().zip(&jumps) {
        for (piece, jump) in own.iter().enumerate() {
            let packets = packets_of(own, piece + 1, track.shown.len());
            track.shown[packets].iter_mut().flatten().for_each(|span| *span = *span + jump.shift);
        }
    }
    Unrolled { findings, shifts }
}

fn packets_of(jumps: &[Jump], piece: usize, len: usize) -> std::ops::Range<usize> {
    piece.checked_sub(1).map_or(0, |jump| jumps[jump].row)..jumps.get(piece).map_or(len, |jump| jump.row)
}

/// Gives all tracks the least shift at which none overlaps itself, so that they keep their distances.
fn shift_together(tracks: &[Timed], jumps: &mut [Vec<Jump>]) {
    let mut shift = Delta::ZERO;
    for jump in 0..jumps[0].len() {
        let needed = tracks.iter().zip(&*jumps).filter_map(|(track, own)| {
            let extent = |piece| {
                track.shown[packets_of(own, piece, track.shown.len())].iter().flatten().copied().reduce(Span::hull)
            };
            Some(extent(jump)?.end - extent(jump + 1)?.start)
        });
        shift += needed.max().unwrap_or_default();
        for own in &mut *jumps {
            own[jump].shift = shift;
        }
    }
}

/// When the piece after a jump begins, once it is moved.
fn start_of(track: &Timed, jump: &Jump) -> Time {
    track.shown[jump.row..].iter().flatten().next().map_or(Time::ZERO, |span| span.start + jump.shift)
}

fn describe(track: &Timed, jumps: &[Jump]) -> impl Iterator<Item = Finding> {
    inspect::jump_findings(&jumps.iter().map(|jump| (start_of(track, jump), jump.step)).collect::<Vec<_>>()).into_iter()
}
