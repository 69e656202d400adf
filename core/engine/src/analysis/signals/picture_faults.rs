//! Black, frozen, repeated and blurred pictures.

use std::ops::Range;

use hyperframes_model::{Delta, Finding, FindingKind, StreamKind, Timing};

use super::video::FrameStats;
use super::{percentile, runs, unless_recurring};

/// A night scene has a few lights; a black picture has nothing above this level of 255.
const BLACK_HIGHLIGHT: f32 = 12.0;
const SHORTEST_BLACK: Delta = Delta::millis(100);
/// An encoder goes on refining a repeated picture by about this much.
const REPEAT_GRAIN: f32 = 0.25;
const SHORTEST_FREEZE: Delta = Delta::millis(400);
const MIN_REPEATS: usize = 4;

fn is_black(look: &FrameStats) -> bool {
    look.highlight < BLACK_HIGHLIGHT && !look.is_damaged
}

pub(super) fn findings(looks: &[FrameStats], timing: &Timing) -> Vec<Finding> {
    let finding = |kind, adjective: &str, frames: Range<usize>, count| {
        let span = timing.span_of(frames);
        let message = format!("{adjective} for {} ({})", span.length(), StreamKind::Video.counted(count));
        Finding::new(kind, message).at(span).counting(count)
    };
    let black =
        runs(looks.len(), |frame| is_black(&looks[frame])).filter(|frames| !is_part_of_a_fade(looks, frames, timing));
    let black =
        black.filter(|frames| timing.span_of(frames.clone()).length() >= SHORTEST_BLACK || is_sudden(looks, frames));
    let black = black.map(|frames| finding(FindingKind::Black, "Black", frames.clone(), frames.len()));
    let mut found = unless_recurring(black.collect(), |places| format!("Black in {places} places"));

    // A screen recording repeats its picture whenever nothing happens.
    if timing.rate_hz().is_some() {
        let frozen = repeats(looks, timing).filter(|frames| is_freeze(looks, frames, timing));
        let frozen = frozen.map(|frames| finding(FindingKind::Frozen, "Frozen", frames.clone(), frames.len()));
        found.extend(unless_recurring(frozen.collect(), |places| format!("Frozen in {places} places")));
        found.extend(padding(looks, timing));
    }
    let blurred = blurred(looks, timing)
        .map(|frames| finding(FindingKind::Blurred, "Out of focus", frames.clone(), frames.len()));
    found.extend(unless_recurring(blurred.collect(), |places| format!("Out of focus in {places} places")));
    found
}

/// Copies that stand in for lost pictures: after each, the motion leaps to catch up. Footage that was converted to a
/// higher rate repeats pictures too, but goes on by the usual step.
fn padding(looks: &[FrameStats], timing: &Timing) -> Option<Finding> {
    const MIN_PLACES: usize = 5;
    const MIN_MOTION: f32 = 1.0;
    let is_copy =
        |frame: usize| frame > 0 && !looks[frame].is_damaged && looks[frame].motion < 0.3 && looks[frame].grain < 1.5;
    let is_padding = |frames: &Range<usize>| {
        let around = frames.start.saturating_sub(8).max(1)..(frames.end + 8).min(looks.len());
        let steps: Vec<f32> =
            around.filter(|&frame| !is_copy(frame) && !is_copy(frame - 1)).map(|frame| looks[frame].motion).collect();
        let usual = percentile(steps.iter().copied(), 50);
        let is_steady = steps.len() >= 4 && usual >= MIN_MOTION && percentile(steps, 20) > 0.6 * usual;
        is_steady
            && timing.span_of(frames.clone()).length() < SHORTEST_FREEZE
            && looks[frames.clone()].iter().all(|look| look.motion < 0.15 * usual)
            && looks.get(frames.end).is_some_and(|next| next.motion > 1.4 * usual)
    };
    let places: Vec<Range<usize>> = runs(looks.len(), is_copy).filter(is_padding).collect();
    let count = places.iter().map(ExactSizeIterator::len).sum();
    (places.len() >= MIN_PLACES).then(|| {
        let message =
            format!("{} lost in {} places, and padded by copies", StreamKind::Video.counted(count), places.len());
        Finding::new(FindingKind::Repeated, message)
            .at_each(places.into_iter().map(|frames| timing.span_of(frames)))
            .counting(count)
    })
}

/// Where a camera's edges are far softer than they are otherwise, though it neither moves faster nor shows another shot.
fn blurred(looks: &[FrameStats], timing: &Timing) -> impl Iterator<Item = Range<usize>> {
    const SOFT: f32 = 0.3;
    const NEW_SHOT: f32 = 10.0;
    let usual = |measure: fn(&FrameStats) -> f32, percent| percentile(looks.iter().step_by(4).map(measure), percent);
    let limit = (0.5 * usual(|look| look.sharpness, 80)).min(SOFT);
    let (contrast, motion) = (usual(|look| look.contrast, 50), usual(|look| look.motion, 50));
    let is_soft = move |look: &FrameStats| look.sharpness < limit && look.contrast > (0.5 * contrast).max(8.0);
    runs(looks.len(), move |frame| is_soft(&looks[frame])).filter(move |frames| {
        let around = &looks[frames.start.saturating_sub(16)..(frames.end + 16).min(looks.len())];
        timing.span_of(frames.clone()).length() >= Delta::SECOND
            && percentile(looks[frames.clone()].iter().map(|look| look.motion), 50) <= 2.0 * motion + 1.0
            && around.iter().all(|look| look.lasting_change.max(look.dissolve_change) < NEW_SHOT && look.contrast > 4.0)
    })
}

fn neighbours<'a>(looks: &'a [FrameStats], frames: &Range<usize>) -> [Option<&'a FrameStats>; 2] {
    [frames.start.checked_sub(1).map(|frame| &looks[frame]), looks.get(frames.end)]
}

fn is_sudden(looks: &[FrameStats], frames: &Range<usize>) -> bool {
    neighbours(looks, frames).iter().all(|look| look.is_some_and(|look| look.highlight > 4.0 * BLACK_HIGHLIGHT))
}

/// An editor's fade rests on black for a moment.
fn is_part_of_a_fade(looks: &[FrameStats], frames: &Range<usize>, timing: &Timing) -> bool {
    let is_dim = |look: &&FrameStats| look.highlight < 3.0 * BLACK_HIGHLIGHT;
    neighbours(looks, frames).iter().flatten().any(is_dim)
        && timing.span_of(frames.clone()).length() < Delta::seconds(2)
}

/// Runs of frames that repeat the one before. A keyframe encodes the same picture afresh, a little differently.
fn repeats(looks: &[FrameStats], timing: &Timing) -> impl Iterator<Item = Range<usize>> {
    runs(looks.len(), move |frame| {
        let look = &looks[frame];
        let is_refreshed = || timing.keyframes().binary_search(&frame).is_ok() || look.motion < 0.1;
        // Without deblocking, pictures drift from their keyframe, and the next sets that right.
        let is_amid_repeats = || {
            [frame - 1, frame + 1].iter().all(|&other| looks.get(other).is_some_and(|look| look.grain < REPEAT_GRAIN))
        };
        let is_reset = || look.motion < 1.5 && timing.keyframes().binary_search(&frame).is_ok() && is_amid_repeats();
        frame > 0
            && !is_black(look)
            && !look.is_damaged
            && (look.grain < REPEAT_GRAIN || look.motion < 0.6 && look.grain < 3.0 && is_refreshed() || is_reset())
    })
}

/// A live camera keeps its noise in a still scene. Where the encoder has smoothed that away, the scene
/// still moves on from where it rested, while a frozen stream leaps to catch up, or never resumes.
fn is_freeze(looks: &[FrameStats], frames: &Range<usize>, timing: &Timing) -> bool {
    let is_long = frames.len() >= MIN_REPEATS && timing.span_of(frames.clone()).length() >= SHORTEST_FREEZE;
    let grain = percentile(looks[frames.clone()].iter().map(|look| look.grain), 50);
    let before = &looks[frames.start.saturating_sub(5).max(1)..frames.start];
    let stops_dead = !before.is_empty() && before.iter().all(|look| look.grain > REPEAT_GRAIN + 10.0 * grain);
    let ends_as_a_freeze = match &looks[frames.end..(frames.end + 6).min(looks.len())] {
        [] => stops_dead && frames.end == timing.len(),
        [first, after @ ..] => {
            let usual = |measure: fn(&FrameStats) -> f32| percentile(after.iter().map(measure), 50);
            let is_alive_after = usual(|look| look.grain) > REPEAT_GRAIN + 10.0 * grain;
            let leaps = first.motion > 2.0 * usual(|look| look.motion) + 0.5;
            // Noise that stops and returns in a scene that does not move was never there.
            let noise_paused = stops_dead && usual(|look| look.motion) < 0.25 * usual(|look| look.grain);
            leaps && (stops_dead || is_alive_after && before.is_empty()) || noise_paused && is_alive_after
        }
    };
    is_long && grain < REPEAT_GRAIN / 2.0 && ends_as_a_freeze
}
