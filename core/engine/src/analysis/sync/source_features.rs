//! What a source offers for matching. Nothing is decoded until a comparison needs it.

use std::cell::OnceCell;

use hyperframes_formats::{Content, Job, Source};
use hyperframes_media::MediaError;
use hyperframes_model::{FindingKind, StreamKind};
use rayon::prelude::*;

use super::audio_features::{self, AudioFeatures};
use super::pair_match::{Attempt, MatchError, Method, best_of};
use super::quantities::{self, Kind, Quantity};
use super::signal::Signal;
use super::video_features::{self, VideoFeatures};
use super::{Choice, audio_match, onset_match, signal_match};
use crate::recording::{Recording, StreamRef};

/// A sound takes 60 MB for each hour.
const LONGEST_HOURS: f64 = 48.0;
const MAX_SOUNDS: usize = 4;

pub(super) struct SourceFeatures<'a> {
    pub source: &'a Source,
    recording: &'a Recording,
    /// Its share of the whole, most of which is decoding.
    job: Job,
    sounds: Vec<(StreamRef<'a>, OnceCell<Result<AudioFeatures, MatchError>>)>,
    video: Option<(StreamRef<'a>, OnceCell<Result<VideoFeatures, MatchError>>)>,
    table: Option<(StreamRef<'a>, Vec<usize>, OnceCell<Vec<Quantity>>)>,
    /// The stretches between its clock jumps, the longest first. Each has an offset of its own.
    pub sections: Vec<[f64; 2]>,
}

impl<'a> SourceFeatures<'a> {
    /// If any of `choices` is its stream, only those count.
    pub fn new(recording: &'a Recording, source: &'a Source, choices: &[Choice], job: Job) -> Self {
        let mut streams: Vec<_> = recording.streams_of(source).collect();
        let is_chosen = |each: &StreamRef<'_>| choices.iter().any(|choice| choice.stream == each.index);
        if streams.iter().any(is_chosen) {
            streams.retain(is_chosen);
        }
        let of = |kind| streams.iter().copied().filter(move |each| each.stream.kind() == kind);
        let channels = |each: StreamRef<'_>| {
            choices.iter().filter(|choice| choice.stream == each.index).filter_map(|choice| choice.channel).collect()
        };
        // Of many sensors, one that turns with the body matches most, and then the fullest.
        let rank = |each: &StreamRef<'_>| {
            let name = each.short_name.to_lowercase();
            (!name.contains("gyro") && !name.contains("imu"), std::cmp::Reverse(each.stream.timing().len()))
        };
        let jumps = source
            .streams
            .iter()
            .flat_map(|own| &own.findings)
            .filter(|finding| finding.kind == FindingKind::ClockJump);
        let mut edges: Vec<f64> =
            jumps.filter_map(|finding| Some((finding.span?.start - source.span().start).as_seconds_f64())).collect();
        edges.extend([0.0, source.span().length().as_seconds_f64()]);
        edges.sort_by(f64::total_cmp);
        let mut sections: Vec<[f64; 2]> = edges.windows(2).map(|pair| [pair[0], pair[1]]).collect();
        sections.sort_by(|a, b| (b[1] - b[0]).total_cmp(&(a[1] - a[0])));
        Self {
            source,
            recording,
            job,
            sounds: of(StreamKind::Audio).take(MAX_SOUNDS).map(|each| (each, OnceCell::new())).collect(),
            video: of(StreamKind::Video).next().map(|each| (each, OnceCell::new())),
            table: of(StreamKind::Sensor).min_by_key(rank).map(|each| (each, channels(each), OnceCell::new())),
            sections,
        }
    }

    fn match_error(&self, error: &MediaError) -> MatchError {
        match error {
            MediaError::Cancelled => MatchError::Cancelled,
            _ => MatchError::Unreadable(format!("{} cannot be decoded: {error}", self.source.file.path.display())),
        }
    }

    /// The features of each of its sounds, timed with the file's shift of its sound against its picture.
    pub fn audio_features(&self) -> impl Iterator<Item = Result<&AudioFeatures, MatchError>> {
        let zero = self.source.span().start - self.recording.place_of(self.source).sound_shift;
        self.sounds.iter().map(move |(each, cell)| {
            let extract = || match each.content {
                _ if each.stream.span().length().as_seconds_f64() > 3600.0 * LONGEST_HOURS => Err(
                    MatchError::Unreadable(format!("{} is over the limit of {LONGEST_HOURS} hours", each.stream.id())),
                ),
                Content::Audio(track) => {
                    audio_features::extract(each.stream.id(), track, zero, &|share| self.job.report_progress(share))
                        .map_err(|error| self.match_error(&error))
                }
                _ => Err(MatchError::NoMethod),
            };
            cell.get_or_init(extract).as_ref().map_err(MatchError::clone)
        })
    }

    pub fn video_features(&self) -> Result<&VideoFeatures, MatchError> {
        let Some((each @ StreamRef { content: Content::Video(track), .. }, cell)) = &self.video else {
            return Err(MatchError::NoMethod);
        };
        let extract = || {
            video_features::extract(*each, track, self.source.span().start, &|share| self.job.report_progress(share))
        };
        cell.get_or_init(|| extract().map_err(|error| self.match_error(&error))).as_ref().map_err(MatchError::clone)
    }

    fn quantities(&self) -> &[Quantity] {
        let Some((each @ StreamRef { content: Content::Table(table), .. }, chosen, found)) = &self.table else {
            return &[];
        };
        found.get_or_init(|| {
            quantities::quantities(each.stream.id(), table, each.stream.timing(), self.source.span().start, chosen)
        })
    }

    pub fn has_video_and_audio(&self) -> bool {
        self.video.is_some() && !self.sounds.is_empty()
    }

    pub fn is_comparable(&self) -> bool {
        self.video.is_some() || !self.sounds.is_empty() || !self.quantities().is_empty()
    }
}

/// Two sources, and the stretch of each that is compared.
pub(super) struct Pair<'a, 'b> {
    pub sides: [&'b SourceFeatures<'a>; 2],
    pub within: [[f64; 2]; 2],
}

/// What is `side`'s own and what is the other's, in the order of the pair.
fn ordered<T>(side: usize, own: T, other: T) -> [T; 2] {
    if side == 0 { [own, other] } else { [other, own] }
}

impl Pair<'_, '_> {
    /// By the most exact method that finds a match.
    pub fn compare(&self) -> Attempt {
        let methods: [fn(&Self) -> Attempt; 5] =
            [Self::by_sound, Self::by_sensors, Self::by_motion, Self::by_video, Self::by_knocks];
        let mut reason = MatchError::NoMethod;
        for method in methods {
            match method(self) {
                _ if self.sides[0].job.is_cancelled() => return Err(MatchError::Cancelled),
                Ok(pair_match) => return Ok(pair_match),
                Err(own) => reason = reason.max(own),
            }
        }
        Err(reason)
    }

    fn by_shapes(&self, method: Method, pairs: Vec<[&Signal; 2]>) -> Attempt {
        let within = self.within;
        let job = &self.sides[0].job;
        let count = pairs.len();
        let attempts = pairs
            .into_par_iter()
            .filter(|_| !job.is_cancelled())
            .map(|signals| signal_match::compare(method, signals, within, count));
        best_of(attempts.collect::<Vec<_>>())
    }

    fn by_sound(&self) -> Attempt {
        let [a, b] = self.sides;
        // Without this, the first source's sound would be decoded for nothing.
        if b.sounds.is_empty() {
            return Err(MatchError::NoMethod);
        }
        let job = &a.job;
        let mut reason = MatchError::NoMethod;
        for own in a.audio_features() {
            for other in b.audio_features() {
                let attempt = own
                    .clone()
                    .and_then(|own| audio_match::compare([own, other?], self.within, &|| !job.is_cancelled()));
                match attempt {
                    Ok(pair_match) => return Ok(pair_match),
                    Err(error) => reason = reason.max(error),
                }
            }
        }
        Err(reason)
    }

    /// A rotation and an acceleration can look alike a quarter of a swing apart, so they are never compared.
    fn by_sensors(&self) -> Attempt {
        let (mut likely, mut others) = (Vec::new(), Vec::new());
        for a in self.sides[0].quantities() {
            for b in self.sides[1]
                .quantities()
                .iter()
                .filter(|b| a.kind == b.kind || [a.kind, b.kind].contains(&Kind::Unknown))
            {
                let are_alike =
                    a.magnitude.is_some() && b.magnitude.is_some() || a.channels.eq_ignore_ascii_case(&b.channels);
                let pairs = if are_alike { &mut likely } else { &mut others };
                pairs.push([&a.signal, &b.signal]);
                pairs.extend(a.magnitude.as_ref().zip(b.magnitude.as_ref()).map(<[_; 2]>::from));
            }
        }
        self.by_shapes(Method::Sensor, likely)
            .or_else(|reason| best_of([Err(reason), self.by_shapes(Method::Sensor, others)]))
    }

    /// A picture moves as its camera turns. It speeds up as an accelerometer says, and a position's change is a speed.
    fn by_motion(&self) -> Attempt {
        let side = (0..2)
            .find(|&side| self.sides[side].video.is_some() && !self.sides[1 - side].quantities().is_empty())
            .ok_or(MatchError::NoMethod)?;
        let (speed, quantities) = (&self.sides[side].video_features()?.motion, self.sides[1 - side].quantities());
        let of = |kind| quantities.iter().filter(move |each| each.kind == kind).map(|each| &each.signal);
        let acceleration = speed.differences();
        let changes: Vec<_> = of(Kind::Unknown).map(Signal::differences).collect();
        let turning =
            self.by_shapes(Method::Motion, of(Kind::Rotation).map(|other| ordered(side, speed, other)).collect());
        if turning.is_ok() {
            return turning;
        }
        let by_speed = of(Kind::Unknown).chain(&changes).map(|other| ordered(side, speed, other));
        let by_acceleration =
            of(Kind::Acceleration).chain(of(Kind::Unknown)).map(|other| ordered(side, &acceleration, other));
        best_of([turning, self.by_shapes(Method::Motion, by_speed.chain(by_acceleration).collect())])
    }

    fn by_video(&self) -> Attempt {
        if self.sides.iter().any(|side| side.video.is_none()) {
            return Err(MatchError::NoMethod);
        }
        let (a, b) = (self.sides[0].video_features()?, self.sides[1].video_features()?);
        self.by_shapes(
            Method::Video,
            vec![[&a.motion, &b.motion], [&a.activity, &b.activity], [&a.brightening, &b.brightening]],
        )
    }

    fn by_knocks(&self) -> Attempt {
        let jolts_of_other = |side: usize| {
            self.sides[1 - side].quantities().iter().filter(|each| each.kind != Kind::Rotation).map(Quantity::onsets)
        };
        let mut attempts = Vec::new();
        for side in (0..2).filter(|&side| !self.sides[side].sounds.is_empty()) {
            for jolts in jolts_of_other(side) {
                attempts.extend(
                    self.sides[side]
                        .audio_features()
                        .map(|audio| onset_match::compare(ordered(side, &audio?.onsets, &jolts), self.within)),
                );
            }
        }
        best_of(attempts)
    }
}
