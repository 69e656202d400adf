//! All that needs decoding, from one pass over each stream: filmstrips, waveforms, scene
//! boundaries and faults inside the signal.

mod boundaries;
mod dead;
mod likeness;
mod peaks;
mod picture_faults;
mod shots;
mod sound;
mod sound_faults;
mod stuck;
mod video;

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use boundaries::scene_marks;
pub use boundaries::{Boundary, BoundaryKind, boundaries};
use hyperframes_formats::job::catch_panic;
use hyperframes_formats::{Content, Job};
use hyperframes_media::{Decoded, MediaError};
use hyperframes_model::{Finding, FindingKind, Role, Timing};
use hyperframes_store::cache;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use sound::{BLOCK_SAMPLES, Waveform};
pub use video::Thumbnail;

use super::percentile::percentile;
use crate::recording::condition::Measured;
use crate::recording::{Recording, StreamRef, TimelineFinding};

const PUBLISH_INTERVAL: Duration = Duration::from_millis(400);

/// What one stream's pass has found so far. Times are on the source's clock.
#[derive(Debug, Default)]
pub struct Analysis {
    /// How many frames the pass has covered.
    pub frames_done: usize,
    /// A video's filmstrip, in order.
    pub thumbnails: Vec<Arc<Thumbnail>>,
    pub waveform: Option<Waveform>,
    /// Every place that is a boundary at some sensitivity, in order.
    pub candidates: Vec<Boundary>,
    pub findings: Vec<Finding>,
    /// What conditions can ask of it.
    pub measures: Vec<Measured>,
}

/// What a pass measures as it decodes. It is cached, and judged anew each time.
trait Measurements: Serialize + DeserializeOwned {
    /// Names the measurements in the cache.
    const METHOD: &'static str;

    fn frames_done(&self) -> usize;
    fn judge(&self, timing: &Timing) -> Analysis;
}

/// Takes the measurements so far, and says whether to go on.
type Report<'a, M> = &'a mut dyn FnMut(&M) -> bool;

/// Looks on while a pass runs.
pub(crate) struct Observer<'a> {
    /// It is given the results so far, a few times a second.
    pub publish: &'a dyn Fn(Analysis),
    /// It is given each picture that is decoded.
    pub see: &'a dyn Fn(&Decoded),
}

/// Runs a stream's pass. `None` if cancelled.
pub(crate) fn run(each: StreamRef<'_>, job: &Job, observer: Option<&Observer<'_>>) -> Option<Analysis> {
    let pass = Pass { each, job, publish: observer.map(|observer| observer.publish) };
    let see = |decoded: &Decoded| {
        if let Some(observer) = observer {
            (observer.see)(decoded);
        }
    };
    let result = catch_panic(|| match each.content {
        Content::Video(track) => pass.run(|report| video::measure(track, &see, report)),
        Content::Audio(track) => pass.run(|report| sound::measure(track, report)),
        Content::Table(table) => {
            let timing = each.stream.timing();
            // A command or a latched value may well hold still.
            let is_measured = matches!(each.role(), Role::Periodic | Role::Irregular) && !table.may_rest;
            let findings = if is_measured {
                [dead::findings(table, timing), stuck::findings(table, timing)].concat()
            } else {
                Vec::new()
            };
            Ok(Analysis { frames_done: timing.len(), findings, ..Analysis::default() })
        }
    });
    let cause = match result {
        Ok(Ok(analysis)) => return Some(analysis),
        Ok(Err(MediaError::Cancelled)) => return None,
        Ok(Err(error)) => error.to_string(),
        Err(fault) => fault.to_string(),
    };
    let finding = Finding::new(FindingKind::DecodeError, format!("Cannot be decoded: {cause}"));
    Some(Analysis { findings: vec![finding.at(each.stream.timing().span())], ..Analysis::default() })
}

/// Changes whenever a stream's frames may have.
pub(crate) fn cache_key(each: StreamRef<'_>) -> u128 {
    let files: Vec<u128> = each.source.read_from.iter().map(|state| state.stamp).collect();
    let span = each.stream.timing().span();
    let frames = (each.number, span.start.as_nanos(), span.end.as_nanos(), each.content.frame_bytes());
    cache::digest(&(frames, &each.source.fingerprint.hash, files, hyperframes_media::library_versions()))
}

/// The place in the cache for what `method` measures of a stream.
pub(crate) fn cache_entry(each: StreamRef<'_>, method: &str) -> Option<cache::Entry> {
    cache::Entry::new("analysis", &(method, cache_key(each)))
}

struct Pass<'a> {
    each: StreamRef<'a>,
    job: &'a Job,
    publish: Option<&'a dyn Fn(Analysis)>,
}

impl Pass<'_> {
    fn run<M: Measurements>(
        &self,
        measure: impl FnOnce(Report<'_, M>) -> Result<M, MediaError>,
    ) -> Result<Analysis, MediaError> {
        let timing = self.each.stream.timing();
        let entry = cache_entry(self.each, M::METHOD);
        if let Some(cached) =
            entry.as_ref().and_then(cache::Entry::load::<M>).filter(|cached| cached.frames_done() == timing.len())
        {
            return Ok(cached.judge(timing));
        }
        let mut due = Instant::now() + PUBLISH_INTERVAL;
        let measured = measure(&mut |so_far| {
            if let Some(publish) = self.publish.filter(|_| Instant::now() >= due) {
                let began = Instant::now();
                publish(so_far.judge(timing));
                // Judging takes longer as the results grow, and must stay a small part of the work.
                due = Instant::now() + PUBLISH_INTERVAL.max(began.elapsed() * 20);
            }
            self.job.report_progress(so_far.frames_done() as f64 / timing.len() as f64)
        })?;
        if let Some(entry) = entry {
            entry.store(&measured);
        }
        Ok(measured.judge(timing))
    }
}

/// The passes of all streams, in the order of the timeline. `job` shows the progress of one of them.
pub fn all(recording: &Recording, job: &Job) -> Vec<Arc<Analysis>> {
    let analyse = |index| Arc::new(run(recording.stream(index), job, None).unwrap_or_default());
    (0..recording.streams().len()).into_par_iter().map(analyse).collect()
}

/// The recording's own findings together with those of its streams' `analyses`.
pub fn findings(recording: &Recording, analyses: &[Arc<Analysis>]) -> Vec<TimelineFinding> {
    let mut all = recording.findings().to_vec();
    for (index, analysis) in analyses.iter().enumerate() {
        all.extend(analysis.findings.iter().map(|finding| recording.locate(index, finding.clone())));
    }
    all.extend(recording.rule_findings(Some(&|each| Some(analyses.get(each.index)?.measures.clone()))));
    TimelineFinding::sort(&mut all);
    all
}

/// The longest ranges within `0..len` in which `holds` is true throughout.
fn runs(len: usize, holds: impl Fn(usize) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = (next..len).find(|&index| holds(index))?;
        next = (start..len).find(|&index| !holds(index)).unwrap_or(len);
        Some(start..next)
    })
}

/// A trouble in very many places becomes one finding, which `describe` words from the number of places.
fn unless_recurring(findings: Vec<Finding>, describe: impl FnOnce(usize) -> String) -> Vec<Finding> {
    const MAX_PLACES: usize = 20;
    if findings.len() <= MAX_PLACES {
        return findings;
    }
    let places = findings.iter().filter_map(|finding| finding.span);
    let count = findings.iter().filter_map(|finding| finding.count).sum();
    vec![Finding::new(findings[0].kind, describe(findings.len())).at_each(places).counting(count)]
}

/// Findings for the frames that did not decode whole.
fn decode_errors(
    damaged: impl Iterator<Item = Range<usize>>,
    timing: &Timing,
    kind: hyperframes_model::StreamKind,
) -> Vec<Finding> {
    let finding = |frames: Range<usize>| {
        let message = format!("{} damaged", kind.counted(frames.len()));
        Finding::new(FindingKind::DecodeError, message).counting(frames.len()).at(timing.span_of(frames))
    };
    unless_recurring(damaged.map(finding).collect(), |places| format!("Damaged in {places} places"))
}
