//! The pass over a video: a few numbers for each frame, and a filmstrip.

use std::collections::VecDeque;
use std::sync::Arc;

use hyperframes_media::{Converter, Decoded, MediaError, Size, VideoDecoder, VideoTrack};
use hyperframes_model::{StreamKind, Timing};
use serde::{Deserialize, Serialize};

use super::likeness::{self, Sketch, mean_difference};
use super::{Analysis, Measurements, Report, decode_errors, picture_faults, runs, shots};
use crate::recording::condition::{Measure, Measured};

const THUMBNAIL_BOUNDS: Size = Size { width: 112, height: 54 };
/// At about 15 kB each.
const MAX_THUMBNAILS: usize = 1000;
/// A flash is over within this many frames.
const FLASH_FRAMES: usize = 4;
/// Half the lengths, in frames, at which a dissolve is looked for.
const DISSOLVE_REACHES: [usize; 3] = [4, 8, 16];
/// From this size on, a sketch averages so many pixels that most rows, and the smoothing of blocks, add nothing.
const LARGE_PIXELS: usize = 1280 * 720;
const ENOUGH_ROWS: usize = 140;
/// Focus changes slowly, so it is measured in one frame of this many.
const SHARPNESS_STEP: usize = 8;
const RECENT_FRAMES: usize = 2 * DISSOLVE_REACHES[2] + 1;

/// A small copy of one frame.
#[derive(Debug, Serialize, Deserialize)]
pub struct Thumbnail {
    pub frame: usize,
    /// Width and height.
    pub size: [usize; 2],
    pub rgb: Vec<u8>,
}

/// What is measured of one frame. Differences are from the frame before, in levels of 255.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct FrameStats {
    pub is_damaged: bool,
    pub brightness: f32,
    pub contrast: f32,
    pub highlight: f32,
    /// The difference of the small pictures.
    pub motion: f32,
    /// The difference of single pixels, noise included.
    pub grain: f32,
    /// How steep its edges are, from about 1/8 if they are eight pixels wide or more to 1 if they are one.
    pub sharpness: f32,
    /// The difference that neither motion nor exposure explains.
    pub change: f32,
    /// The least such difference between any frames shortly before and from here on.
    pub lasting_change: f32,
    /// That between the frames on either side of which this one is an even mix.
    pub dissolve_change: f32,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct VideoStats {
    looks: Vec<FrameStats>,
    thumbnails: Vec<Arc<Thumbnail>>,
}

impl Measurements for VideoStats {
    const METHOD: &'static str = "looks";

    fn frames_done(&self) -> usize {
        self.looks.len()
    }

    fn judge(&self, timing: &Timing) -> Analysis {
        let damaged = runs(self.looks.len(), |frame| self.looks[frame].is_damaged);
        let mut findings = decode_errors(damaged, timing, StreamKind::Video);
        findings.extend(picture_faults::findings(&self.looks, timing));
        let candidates = shots::candidates(&self.looks, timing);
        let measured = |measure, of: fn(&FrameStats) -> f32| {
            let values = self.looks.iter().map(|look| if look.is_damaged { f32::NAN } else { of(look) }).collect();
            Measured { measure, stride: 1, values }
        };
        Analysis {
            measures: vec![
                measured(Measure::Brightness, |look| look.brightness),
                measured(Measure::Motion, |look| look.motion),
            ],
            frames_done: self.looks.len(),
            thumbnails: self.thumbnails.clone(),
            waveform: None,
            candidates,
            findings,
        }
    }
}

/// Each row's steepest step from pixel to pixel, as a share of its steepest over eight pixels. A percentile of all
/// steps would not do, as an edge has eight times as many of the latter: a few captions would make a picture seem soft.
fn sharpness(rows: &[u8], width: usize) -> f32 {
    let steepest = |distance: usize| -> f32 {
        let of_row = |row: &[u8]| row.iter().zip(&row[distance..]).map(|(a, b)| a.abs_diff(*b)).max();
        rows.chunks(width).filter_map(of_row).map(f32::from).sum()
    };
    steepest(1) / steepest(8).max(1.0)
}

pub(super) fn measure(
    track: &Arc<VideoTrack>,
    see: &dyn Fn(&Decoded),
    report: Report<'_, VideoStats>,
) -> Result<VideoStats, MediaError> {
    let mut decoder = VideoDecoder::open(track)?;
    let mut pass = Pass::default();
    let is_large = track.size.width * track.size.height >= LARGE_PIXELS;
    if is_large {
        decoder.skip_deblocking();
    }
    let thumbnail_step = track.timing.len().div_ceil(MAX_THUMBNAILS);
    while let Some(decoded) = decoder.next_frame()? {
        see(&decoded);
        let decoded = if is_large { decoded.thinned(ENOUGH_ROWS) } else { decoded };
        pass.take(&decoded)?;
        if pass.measured.thumbnails.last().is_none_or(|last| decoded.number >= last.frame + thumbnail_step) {
            let picture = pass.for_thumbnails.picture(&decoded, track.size.shrunk_to_fit(THUMBNAIL_BOUNDS))?;
            let size = [picture.size.width, picture.size.height];
            pass.measured.thumbnails.push(Arc::new(Thumbnail { frame: decoded.number, size, rgb: picture.rgb() }));
        }
        if !report(&pass.measured) {
            return Err(MediaError::Cancelled);
        }
    }
    for index in pass.recent.len().saturating_sub(FLASH_FRAMES - 1)..pass.recent.len() {
        pass.finalize(index);
    }
    pass.mark_skipped(track.timing.len());
    Ok(pass.measured)
}

#[derive(Default)]
struct Pass {
    measured: VideoStats,
    /// The newest frames' numbers and sketches.
    recent: VecDeque<(usize, Sketch)>,
    grain: Vec<u8>,
    for_sketches: Converter,
    for_grain: Converter,
    for_edges: Converter,
    for_thumbnails: Converter,
}

impl Pass {
    /// Marks the frames up to `frame` that the decoder did not give.
    fn mark_skipped(&mut self, frame: usize) {
        let last = self.measured.looks.last().copied().unwrap_or_default();
        self.measured
            .looks
            .resize(frame, FrameStats { is_damaged: true, lasting_change: 0.0, dissolve_change: 0.0, ..last });
    }

    fn take(&mut self, decoded: &Decoded) -> Result<(), MediaError> {
        let sketch = Sketch::new(&self.for_sketches.picture(decoded, likeness::SIZE)?);
        let grain = self.for_grain.grain(decoded, Size { width: 128, height: 72 })?;
        let Sketch { brightness, contrast, highlight, .. } = sketch;
        let mut look =
            FrameStats { is_damaged: decoded.is_damaged(), brightness, contrast, highlight, ..FrameStats::default() };
        if let Some((_, previous)) = self.recent.back() {
            look.motion = sketch.motion_from(previous);
            look.change = sketch.change_from(previous);
            look.grain = mean_difference(&grain, &self.grain);
        }
        look.sharpness = match self.measured.looks.last() {
            Some(last) if !decoded.number.is_multiple_of(SHARPNESS_STEP) => last.sharpness,
            _ => {
                let grid = Size { width: decoded.size.width.clamp(16, 640), height: 12 };
                sharpness(&self.for_edges.grain(decoded, grid)?, grid.width)
            }
        };
        self.mark_skipped(decoded.number);
        self.measured.looks.push(look);
        self.grain = grain;
        if self.recent.len() == RECENT_FRAMES {
            self.recent.pop_front();
        }
        self.recent.push_back((decoded.number, sketch));

        if let Some(index) = self.recent.len().checked_sub(FLASH_FRAMES) {
            self.finalize(index);
        }
        self.look_for_dissolves();
        Ok(())
    }

    /// Measures whether the change into the recent frame at `index` lasts.
    fn finalize(&mut self, index: usize) {
        let (recent, looks) = (&self.recent, &mut self.measured.looks);
        let change = looks[recent[index].0].change;
        let earlier = recent.range(index.saturating_sub(FLASH_FRAMES)..index);
        // Only a peak can be a cut, and the comparisons are costly.
        let stands_out = earlier.clone().any(|(frame, _)| change > 1.5 * looks[*frame].change + 1.0);
        let pairs = earlier
            .flat_map(|(_, before)| recent.range(index..).take(FLASH_FRAMES).map(move |(_, after)| (before, after)));
        if stands_out || index == 1 {
            looks[recent[index].0].lasting_change =
                pairs.map(|(before, after)| after.change_from(before)).fold(change, f32::min);
        }
    }

    fn look_for_dissolves(&mut self) {
        let newest = self.recent.len() - 1;
        for reach in DISSOLVE_REACHES.into_iter().filter(|reach| 2 * reach <= newest) {
            let [(_, before), (frame, middle), (_, after)] =
                [2 * reach, reach, 0].map(|back| &self.recent[newest - back]);
            let distance = after.motion_from(before);
            let mut steps =
                self.recent.range(newest - 2 * reach + 1..).map(|(frame, _)| self.measured.looks[*frame].motion);
            let is_gradual = steps.all(|step| step < 0.4 * distance);
            if distance > 10.0 && is_gradual && middle.distance_from_mix(before, after) < 0.25 {
                let look = &mut self.measured.looks[*frame];
                look.dissolve_change = look.dissolve_change.max(after.change_from(before));
            }
        }
    }
}
