//! Cuts, fades and pauses in motion, from the measurements of each frame.

use std::ops::Range;

use hyperframes_model::{Delta, Timing};

use super::boundaries::score_from_evidence;
use super::video::FrameStats;
use super::{Boundary, BoundaryKind, percentile, runs};

/// The least unexplained change of a cut, in levels of 255.
const CUT_CHANGE: f32 = 5.0;
/// How many times the change in the frames around it a cut must be.
const CUT_PROMINENCE: f32 = 1.4;
/// And how many times that of the two frames beside it.
const CUT_SUDDENNESS: f32 = 1.6;
const NEIGHBOURS: usize = 5;
/// Weaker candidates are not worth keeping for any sensitivity.
const MIN_SCORE: f32 = 0.05;
/// Under this contrast a picture is one flat colour.
const FLAT: f32 = 4.0;
const SHORTEST_RAMP: usize = 4;
const STILL_MOTION: f32 = 0.25;
const SHORTEST_STILL: Delta = Delta::millis(500);

pub(super) fn candidates(looks: &[FrameStats], timing: &Timing) -> Vec<Boundary> {
    let boundary = |kind, frame, evidence| Boundary {
        kind,
        at: timing.time_of(frame),
        frame: Some(frame),
        score: score_from_evidence(evidence),
    };
    let mut found = Vec::new();
    let mut is_fading = vec![false; looks.len()];
    for (frames, first) in fades(looks) {
        is_fading[frames].fill(true);
        if let Some(frame) = first {
            found.push(boundary(BoundaryKind::Fade, frame, 3.0));
        }
    }
    let cuts = (1..looks.len()).filter(|&frame| !is_fading[frame] && looks[frame].lasting_change > 0.0);
    let cuts: Vec<Boundary> =
        cuts.map(|frame| boundary(BoundaryKind::Cut, frame, cut_evidence(looks, frame))).collect();
    found.extend(cuts.into_iter().filter(|cut| cut.score >= MIN_SCORE));

    for frames in runs(looks.len(), |frame| looks[frame].dissolve_change > CUT_CHANGE) {
        let around = frames.start.saturating_sub(16)..(frames.end + 16).min(looks.len());
        let is_explained =
            is_fading[around.clone()].contains(&true) || around.clone().any(|frame| cut_evidence(looks, frame) >= 1.0);
        let change = looks[frames.clone()].iter().map(|look| look.dissolve_change).fold(0.0, f32::max);
        let unrest = percentile(looks[around].iter().map(|look| look.change), 95);
        let is_new = found.last().is_none_or(|last| {
            last.kind != BoundaryKind::Fade || last.frame.is_some_and(|last| last.abs_diff(frames.start) > 16)
        });
        if !is_explained && is_new {
            let evidence = (change / (2.0 * CUT_CHANGE)).min(change / (2.0 * CUT_PROMINENCE * unrest.max(0.1)));
            found.push(boundary(BoundaryKind::Fade, frames.start.midpoint(frames.end), evidence));
        }
    }

    for frames in runs(looks.len(), |frame| looks[frame].motion < STILL_MOTION) {
        let pause = timing.span_of(frames.clone()).length();
        if frames.start > 0 && frames.end < looks.len() && pause >= SHORTEST_STILL {
            let evidence = pause.whole_steps(Delta::millis(10)) as f32 / 50.0;
            found.push(boundary(BoundaryKind::Still, frames.start.midpoint(frames.end), evidence));
        }
    }
    found.sort_by_key(|boundary| boundary.at);
    found
}

/// A cut is a change that is large, lasts, and stands out on both sides. Fast motion is large, but not alone.
fn cut_evidence(looks: &[FrameStats], frame: usize) -> f32 {
    let change = looks[frame].lasting_change;
    if change == 0.0 || looks[frame].is_damaged {
        return 0.0;
    }
    // Footage shown at twice its rate changes only every other frame, so the median would be too low.
    let usual = |frames: Range<usize>| percentile(looks[frames].iter().map(|look| look.change), 75);
    let around =
        usual(frame.saturating_sub(NEIGHBOURS)..frame).max(usual(frame + 1..(frame + 1 + NEIGHBOURS).min(looks.len())));
    // A whip pan is as sudden as a cut, but it takes a few frames.
    let leap = |measure: fn(&FrameStats) -> f32| {
        let beside = [frame - 1, frame + 1].map(|frame| looks.get(frame).map_or(0.0, measure));
        measure(&looks[frame]) / beside[0].max(beside[1]).max(0.1)
    };
    let suddenness = (leap(|look| look.change) * leap(|look| look.motion)).sqrt();
    (change / CUT_CHANGE).min(change / (CUT_PROMINENCE * around.max(0.1))).min(suddenness / CUT_SUDDENNESS)
}

/// The frames of each fade through a flat colour, and the first picture after the flat part.
fn fades(looks: &[FrameStats]) -> impl Iterator<Item = (Range<usize>, Option<usize>)> {
    runs(looks.len(), |frame| looks[frame].contrast < FLAT).filter_map(|flat| {
        let rise = |frames: &mut dyn Iterator<Item = usize>| {
            let mut contrast = FLAT;
            let mut steps = Vec::new();
            for look in frames.map(|frame| &looks[frame]).take_while(|look| !look.is_damaged).take(300) {
                if look.contrast < contrast + 0.02 {
                    break;
                }
                steps.push(look.contrast - contrast);
                contrast = look.contrast;
            }
            // After a hard cut the first step is nearly the whole rise.
            let is_gradual = contrast > 2.5 * FLAT && steps.iter().all(|&step| step < 0.4 * contrast);
            if is_gradual && steps.len() >= SHORTEST_RAMP { steps.len() } else { 0 }
        };
        let (out, into) = (rise(&mut (0..flat.start).rev()), rise(&mut (flat.end..looks.len())));
        let frames = flat.start + usize::from(out == 0) - out..(flat.end + into.max(1)).min(looks.len());
        (out + into > 0).then(|| (frames, Some(flat.end).filter(|&first| first < looks.len())))
    })
}
