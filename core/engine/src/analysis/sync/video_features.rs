//! A video, reduced for matching: how the picture moves and changes from each frame to the next.

use std::sync::Arc;

use hyperframes_media::{Converter, MediaError, Picture, Size, VideoDecoder, VideoTrack};
use hyperframes_model::Time;
use hyperframes_store::cache;

use super::signal::Signal;
use crate::analysis::signals::cache_entry;

const METHOD: &str = "motion 1";
const BOUNDS: Size = Size { width: 128, height: 128 };
/// Each is half the size of the one before.
const LEVELS: usize = 3;
/// In pixels of the smallest level: a fifth of the picture.
const REACH: usize = 6;
const ROUNDS: usize = 4;

/// The shift across and down in picture widths, the turn, the mean difference, and the change in brightness.
type Step = [f32; 5];

pub(super) struct VideoFeatures {
    pub motion: Signal,
    /// How much changes, wherever it moves.
    pub activity: Signal,
    pub brightening: Signal,
}

struct Plane {
    width: usize,
    height: usize,
    /// Less their mean.
    values: Vec<f32>,
}

impl Plane {
    /// With its brightness.
    fn pyramid(picture: &Picture) -> (Vec<Self>, f32) {
        let luma =
            |pixel: &[u8; 4]| 0.25 * f32::from(pixel[0]) + 0.5 * f32::from(pixel[1]) + 0.25 * f32::from(pixel[2]);
        let values: Vec<f32> = picture.rgba.as_chunks().0.iter().map(luma).collect();
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        let full = Self {
            width: picture.size.width,
            height: picture.size.height,
            values: values.iter().map(|value| value - mean).collect(),
        };
        (std::iter::successors(Some(full), |plane| Some(plane.halved())).take(LEVELS).collect(), mean)
    }

    fn halved(&self) -> Self {
        let (width, height) = (self.width / 2, self.height / 2);
        let mean = |at: usize| {
            [0, 1, self.width, self.width + 1]
                .iter()
                .map(|step| self.values[2 * (at / width * self.width + at % width) + step])
                .sum::<f32>()
                / 4.0
        };
        Self { width, height, values: (0..width * height).map(mean).collect() }
    }

    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is checked to lie inside")]
    fn between(&self, x: f32, y: f32) -> Option<f32> {
        let (left, top) = (x as usize, y as usize);
        (x >= 0.0 && y >= 0.0 && left < self.width - 1 && top < self.height - 1).then(|| {
            let along = |at: usize| self.values[at] + (self.values[at + 1] - self.values[at]) * (x - left as f32);
            let (upper, lower) = (along(top * self.width + left), along((top + 1) * self.width + left));
            upper + (lower - upper) * (y - top as f32)
        })
    }

    /// The whole shift at which `next` is most like this.
    fn search(&self, next: &Self) -> [f32; 3] {
        let reach = REACH.min(self.width.min(self.height) / 3);
        let difference = |[x, y]: [usize; 2]| {
            let width = self.width - x.abs_diff(reach);
            let height = self.height - y.abs_diff(reach);
            let rows = |plane: &Self, x: usize, y: usize, row: usize| (y + row) * plane.width + x;
            let row_sum = |row| {
                let own = &self.values[rows(self, reach.saturating_sub(x), reach.saturating_sub(y), row)..][..width];
                own.iter()
                    .zip(&next.values[rows(next, x.saturating_sub(reach), y.saturating_sub(reach), row)..])
                    .map(|(a, b)| (a - b).abs())
                    .sum::<f32>()
            };
            // Of equal fits, as on a blank wall, the least motion wins.
            (0..height).map(row_sum).sum::<f32>() / (width * height) as f32
                + 0.02 * (x.abs_diff(reach) + y.abs_diff(reach)) as f32
        };
        let shifts = (0..=2 * reach).flat_map(|y| (0..=2 * reach).map(move |x| [x, y]));
        let (_, [x, y]) =
            shifts.map(|shift| (difference(shift), shift)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        [x as f32 - reach as f32, y as f32 - reach as f32, 0.0]
    }

    /// One round of Lucas and Kanade. Pixels that fit badly, such as on things that move by themselves, count less.
    fn refine(&self, next: &Self, [right, down, turn]: [f32; 3]) -> [f32; 3] {
        let (mut normal, mut pull) = ([[0.0_f32; 3]; 3], [0.0_f32; 3]);
        for (x, y) in (1..self.height - 1).flat_map(|y| (1 + y % 2..self.width - 1).step_by(2).map(move |x| (x, y))) {
            let (at, from_middle) =
                (y * self.width + x, [x as f32 - self.width as f32 / 2.0, y as f32 - self.height as f32 / 2.0]);
            let Some(moved) =
                next.between(x as f32 + right - turn * from_middle[1], y as f32 + down + turn * from_middle[0])
            else {
                continue;
            };
            let [across, along] = [1, self.width].map(|step| (self.values[at + step] - self.values[at - step]) / 2.0);
            let (slopes, error) =
                ([across, along, along * from_middle[0] - across * from_middle[1]], self.values[at] - moved);
            let weight = 1.0 / (1.0 + error * error / 100.0);
            for row in 0..3 {
                pull[row] += weight * slopes[row] * error;
                (0..3).for_each(|column| normal[row][column] += weight * slopes[row] * slopes[column]);
            }
        }
        let mut change = [0.0; 3];
        for row in (0..3).cycle().take(24) {
            change[row] += (pull[row] - (0..3).map(|column| normal[row][column] * change[column]).sum::<f32>())
                / (normal[row][row] + 1.0);
        }
        [right + change[0].clamp(-1.0, 1.0), down + change[1].clamp(-1.0, 1.0), turn + change[2].clamp(-0.05, 0.05)]
    }
}

fn step((old, was): &(Vec<Plane>, f32), (new, is): &(Vec<Plane>, f32)) -> Step {
    let mut motion = old[LEVELS - 1].search(&new[LEVELS - 1]);
    for level in (0..LEVELS).rev() {
        motion = (0..ROUNDS).fold(motion, |motion, _| old[level].refine(&new[level], motion));
        let scale = if level > 0 { 2.0 } else { 1.0 / old[0].width.max(old[0].height) as f32 };
        motion = [motion[0] * scale, motion[1] * scale, motion[2]];
    }
    let difference =
        old[1].values.iter().zip(&new[1].values).map(|(a, b)| (a - b).abs()).sum::<f32>() / old[1].values.len() as f32;
    [motion[0], motion[1], motion[2], difference, is - was]
}

/// One for each frame but the first; NaN beside a frame that does not decode.
fn measure(track: &Arc<VideoTrack>, report_progress: &dyn Fn(f64) -> bool) -> Result<Vec<Step>, MediaError> {
    let mut decoder = VideoDecoder::open(track)?;
    let mut converter = Converter::default();
    let fitted = track.size.shrunk_to_fit(BOUNDS);
    let mut steps = vec![[f32::NAN; 5]; track.timing.len().saturating_sub(1)];
    let mut last = None;
    while let Some(decoded) = decoder.next_frame()? {
        let pyramid = Plane::pyramid(
            &converter.picture(&decoded, Size { width: fitted.width.max(32), height: fitted.height.max(32) })?,
        );
        if let Some((number, before)) = last.as_ref().filter(|(number, _)| number + 1 == decoded.number) {
            steps[*number] = step(before, &pyramid);
        }
        last = Some((decoded.number, pyramid));
        if !report_progress(decoded.number as f64 / track.timing.len() as f64) {
            return Err(MediaError::Cancelled);
        }
    }
    Ok(steps)
}

/// Times count from `zero` on the track's clock. `report_progress` cancels by returning false.
pub(super) fn extract(
    each: crate::recording::StreamRef<'_>,
    track: &Arc<VideoTrack>,
    zero: Time,
    report_progress: &dyn Fn(f64) -> bool,
) -> Result<VideoFeatures, MediaError> {
    let (entry, timing) = (cache_entry(each, METHOD), &track.timing);
    let name = each.stream.id();
    let cached =
        entry.as_ref().and_then(cache::Entry::load::<Vec<Step>>).filter(|steps| steps.len() + 1 == timing.len());
    let steps = if let Some(steps) = cached {
        steps
    } else {
        let steps = measure(track, report_progress)?;
        if let Some(entry) = entry {
            entry.store(&steps);
        }
        steps
    };
    let seconds = |frame: usize| (timing.time_of(frame) - zero).as_seconds_f64();
    // A difference belongs in the middle of its interval, or all is half a frame off.
    let times: Arc<[f64]> = (0..steps.len()).map(|frame| seconds(frame).midpoint(seconds(frame + 1))).collect();
    let share = |frame: usize| {
        let periods = (seconds(frame + 1) - seconds(frame)) / timing.period_at(timing.time_of(frame))?.as_seconds_f64();
        Some(if (0.2..3.5).contains(&periods) { super::signal::narrow(1.0 / periods) } else { f32::NAN })
    };
    let channel =
        |part: usize| steps.iter().enumerate().map(|(frame, step)| step[part] * share(frame).unwrap_or(1.0)).collect();
    let signal = |what: &str, parts: std::ops::Range<usize>| {
        Signal::new(
            format!("the {what} of {name}"),
            Arc::clone(&times),
            parts.clone().map(channel).collect(),
            parts.len() == 1,
        )
    };
    Ok(VideoFeatures {
        motion: signal("picture", 0..3),
        activity: signal("activity", 3..4),
        brightening: signal("brightness", 4..5),
    })
}
