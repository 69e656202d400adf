//! Measures the A/V offset within a file, from flashes and beeps or from claps.

use super::line::{self, Probe};
use super::onset_match::Onsets;
use super::video_features::VideoFeatures;

/// What viewers accept, by EBU R 37.
pub const MAX_EARLY_S: f64 = 0.040;
pub const MAX_LATE_S: f64 = 0.060;
/// A sound further than this from a visual event is taken to belong to another.
const REACH_S: f64 = 0.45;
const MIN_PROBES: usize = 3;
const MAX_CHANCE: f64 = 1e-3;

#[derive(Clone, Debug)]
pub struct AvOffset {
    /// At each flash or clap, how early its sound is.
    pub probes: Vec<Probe>,
}

impl AvOffset {
    /// How early the sound is, as the median of the probes.
    pub fn early_s(&self) -> f64 {
        let mut offsets: Vec<f64> = self.probes.iter().map(|probe| probe.offset).collect();
        offsets.sort_by(f64::total_cmp);
        offsets[offsets.len() / 2]
    }

    /// The runs of probes that are past the limits, all on one side.
    pub fn faults(&self) -> impl Iterator<Item = &[Probe]> {
        let side = |probe: &Probe| i8::from(probe.offset > MAX_EARLY_S) - i8::from(probe.offset < -MAX_LATE_S);
        self.probes.chunk_by(move |a, b| side(a) == side(b)).filter(move |run| side(&run[0]) != 0)
    }
}

/// The times of the frames that first show a flash, and of those in which a quick motion has come to its end.
fn visual_events(video: &VideoFeatures) -> [Vec<f64>; 2] {
    let (times, period) = (&video.activity.times, video.activity.period);
    let rises: Vec<f32> = video.brightening.channels[0].iter().map(|&rise| rise.max(0.3)).collect();
    let flashes = Onsets::of("", &rises, |step| times[step] + period / 2.0, period).times;
    let activity = &video.activity.channels[0];
    let stops = activity
        .windows(4)
        .enumerate()
        .filter(|(_, near)| near[0].min(near[1]) > 0.5 && near[2].max(near[3]) < 0.25 * near[0].min(near[1]));
    [flashes, stops.map(|(step, _)| times[step + 1] + period / 2.0).collect()]
}

/// `None` unless most visual events have a sound, at about the distance at which their neighbours have one.
pub(super) fn measure(video: &VideoFeatures, sounds: &Onsets) -> Option<AvOffset> {
    let tolerance = 1.2 * video.activity.period + 0.005;
    let nearest = |&at: &f64| {
        let offset = sounds.times.iter().map(|sound| at - sound).min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        (offset.abs() < REACH_S).then(|| Probe::new(at, offset))
    };
    visual_events(video).into_iter().find_map(|visual_events| {
        let within_sound = visual_events.iter().filter(|at| {
            sounds
                .times
                .first()
                .zip(sounds.times.last())
                .is_some_and(|(first, last)| (first - REACH_S..last + REACH_S).contains(*at))
        });
        let (tries, all): (_, Vec<Probe>) = (within_sound.clone().count(), within_sound.filter_map(nearest).collect());
        let is_near = |index: usize, other: usize| {
            all.get(other).is_some_and(|other| (other.offset - all[index].offset).abs() < tolerance)
        };
        let agreeing =
            (0..all.len()).filter(|&index| is_near(index, index + 1) || is_near(index, index.wrapping_sub(1)));
        let probes: Vec<Probe> = agreeing.map(|index| Probe { agrees: true, ..all[index] }).collect();
        let steady = (1..all.len()).filter(|&index| is_near(index, index - 1)).count();
        let rate = probes.iter().map(|probe| sounds.rate_near(probe.at)).sum::<f64>() / probes.len().max(1) as f64;
        let is_sure = line::chance(tries.saturating_sub(1), steady, 2.0 * tolerance * rate) < MAX_CHANCE;
        (probes.len() >= MIN_PROBES && 3 * probes.len() >= 2 * tries && is_sure).then_some(AvOffset { probes })
    })
}
