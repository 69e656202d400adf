//! From settings to windows.

use std::sync::Arc;

use hyperframes_formats::{Job, Source};
use hyperframes_model::assemble::{CutRules, Mark, Timeline, Windows};
use hyperframes_model::{Delta, FindingKind, Span, StreamKind, Time};

use super::{StreamGroup, TuneError, Windowing};
use crate::analysis::question;
use crate::analysis::signals::{Boundary, BoundaryKind, scene_marks};
use crate::recording::{Recording, StreamRef};
use crate::schema::settings::{Level, Settings, Snap};

/// What cutting needs to know besides the index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Landmarks {
    /// Each with the index of its stream, in order of time.
    pub boundaries: Vec<(usize, Boundary)>,
    pub markers: Vec<Time>,
}

impl Landmarks {
    pub fn scenes(&self, settings: &Settings, end: Time) -> Result<Windows, TuneError> {
        let mut marks = scene_marks(&self.boundaries);
        marks.markers.clone_from(&self.markers);
        Ok(Windows::scenes(marks, settings.scene_limits(), end)?)
    }
}

fn named<'a>(recording: &'a Recording, setting: &'static str, name: &str) -> Result<StreamRef<'a>, TuneError> {
    recording.stream_named(name, None).map_err(|error| TuneError::Name(setting, error))
}

/// The indices of the streams that are cut together: all, or each source's.
pub(super) fn groups(recording: &Recording, settings: &Settings) -> Vec<Vec<usize>> {
    if !settings.is_per_source() {
        return vec![(0..recording.streams().len()).collect()];
    }
    let indices = |source: &Arc<Source>| recording.streams_of(source).map(|each| each.index).collect::<Vec<_>>();
    recording.sources().iter().map(indices).filter(|streams| !streams.is_empty()).collect()
}

/// The rules that `settings` give, but for the count. That names a stream, which only the caller can number.
pub(super) fn rules_without_count(settings: &Settings) -> CutRules {
    let mut rules = CutRules::default();
    rules.window = settings.window;
    rules.slide = settings.slide;
    rules.gap = settings.split_gap;
    rules.snaps = settings.snap.is_some();
    rules.opens_with_frame = settings.per_source;
    rules
}

pub(super) fn rules(recording: &Recording, settings: &Settings, streams: &[usize]) -> Result<CutRules, TuneError> {
    let mut rules = rules_without_count(settings);
    if let Some(count) = &settings.count {
        let counted = count.stream.as_deref().map(|name| named(recording, "count", name)).transpose()?;
        let place = streams.iter().position(|&stream| counted.is_none_or(|counted| counted.index == stream));
        rules.count = place.map(|place| (place, count.value));
    }
    rules.check(streams.len())?;
    Ok(rules)
}

fn first_of(recording: &Recording, kind: StreamKind) -> Result<StreamRef<'_>, TuneError> {
    let first = recording.streams().find(|each| each.stream.kind() == kind);
    first.ok_or_else(|| TuneError::Unfit(format!("snap: {} has no {} to snap to", recording.name(), kind.name())))
}

/// Refuses windows so short that a timeline which ends at `end` would have too many.
pub(super) fn check_window_count(settings: &Settings, end: Time) -> Result<(), TuneError> {
    if let Some(step) = settings.slide.or(settings.window) {
        Windows::equal(step, end)?;
    }
    Ok(())
}

/// All that can be said against `settings` without cutting.
pub fn check(recording: &Recording, settings: &Settings) -> Result<(), TuneError> {
    let end = recording.timeline().end();
    settings.closing().check(settings.window_in_use())?;
    if settings.level == Level::Scene {
        return Ok(settings.scene_limits().check(end)?);
    }
    rules(recording, settings, &(0..recording.streams().len()).collect::<Vec<_>>())?;
    if settings.slide.is_some()
        && (settings.split_jumps || !settings.cut_on.is_empty() || !settings.cut_where.is_empty())
    {
        let other = if settings.split_jumps { "a split at clock jumps" } else { "cuts at events" };
        return Err(TuneError::Unfit(format!("a slide needs equal windows, so it cannot go with {other}")));
    }
    check_window_count(settings, end)?;
    if let Some(snap) = settings.snap {
        first_of(recording, if snap == Snap::Pause { StreamKind::Audio } else { StreamKind::Video })?;
    }
    for name in &settings.cut_on {
        if named(recording, "cut-on", name)?.stream.kind() == StreamKind::Audio {
            return Err(TuneError::Unfit(format!("cut-on: \"{name}\" is sound, which has no events")));
        }
    }
    Ok(())
}

fn marks(
    recording: &Recording,
    landmarks: &Landmarks,
    settings: &Settings,
    streams: &[usize],
) -> Result<Vec<(Time, Mark)>, TuneError> {
    let mut marks = Vec::new();
    for name in &settings.cut_on {
        let stream = named(recording, "cut-on", name)?.stream;
        marks.extend((0..stream.timing().len()).map(|frame| (stream.time_of(frame), Mark::Event)));
    }
    for text in &settings.cut_where {
        let unfit = |cause| TuneError::Unfit(format!("cut-where, {cause}"));
        let spans = question::spans_where(recording, &text.parse().map_err(unfit)?, &Job::default());
        let spans = spans.map_err(|mistake| unfit(mistake.told_in(text)))?;
        // An instant needs one cut, and not a window of its own.
        let edges = |span: &Span| {
            [span.start, span.end].into_iter().take(if span.length() > Delta::NANOSECOND { 2 } else { 1 })
        };
        marks.extend(spans.iter().flat_map(edges).map(|edge| (edge, Mark::Event)));
    }
    if settings.split_jumps {
        let jumps = recording.findings().iter().filter(|each| each.finding.kind == FindingKind::ClockJump);
        let is_own = |file| streams.iter().any(|&stream| recording.stream(stream).source.file.path == file);
        let own = jumps.filter(|each| is_own(Arc::clone(&each.file)));
        marks.extend(own.filter_map(|each| Some((each.finding.span?.start, Mark::Jump))));
    }
    match settings.snap {
        Some(Snap::Keyframe) => {
            let video = first_of(recording, StreamKind::Video)?.stream;
            marks.extend(video.timing().keyframes().iter().map(|&frame| (video.time_of(frame), Mark::Keyframe)));
        }
        Some(Snap::Pause) => {
            let silences = landmarks.boundaries.iter().filter(|(_, boundary)| boundary.kind == BoundaryKind::Silence);
            marks.extend(silences.map(|(_, boundary)| (boundary.at, Mark::Pause)));
        }
        None => {}
    }
    Ok(marks)
}

/// The hyperframes as a review sees them: nothing is late.
pub fn cut(recording: &Recording, landmarks: &Landmarks, settings: &Settings) -> Result<Windowing, TuneError> {
    check(recording, settings)?;
    let part = |streams: Vec<usize>| {
        let timeline = Timeline::new(streams.iter().map(|&index| recording.stream(index).stream.clone()).collect());
        let windows = match settings.level {
            Level::Scene => landmarks.scenes(settings, timeline.end())?,
            Level::Sample => {
                let marks = marks(recording, landmarks, settings, &streams)?;
                Windows::by_rules(&rules(recording, settings, &streams)?, marks, &timeline)?
            }
        };
        Ok(StreamGroup { streams, timeline, windows, live: None })
    };
    let parts = groups(recording, settings).into_iter().map(part).collect::<Result<_, TuneError>>()?;
    Ok(Windowing { settings: settings.clone(), parts, figures: None })
}

/// The hyperframes by `settings`: as a live system would close them if there is a watermark, and else as [`cut`].
pub fn cut_or_replay(
    recording: &Recording,
    landmarks: &Landmarks,
    settings: &Settings,
    job: &Job,
) -> Result<Windowing, TuneError> {
    if settings.watermark.is_none() {
        return cut(recording, landmarks, settings);
    }
    let traffic = &super::ReplayRunner::traffic(recording, settings)?;
    let runner = super::ReplayRunner { recording, landmarks, traffic, should_continue: &|| !job.is_cancelled() };
    runner.windowing(settings, recording.timeline().span())
}
