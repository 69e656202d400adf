//! The calls by which the window and the commands alike open a recording, evaluate it and deliver it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_formats::Job;
use hyperframes_model::{Delta, Span};

use crate::analysis::signals;
use crate::analysis::tune::{self, Landmarks, TuneError, Windowing};
use crate::output::export::{self, ExportError, Outcome, SegmentPlan};
use crate::output::line::Assembled;
use crate::recording::{OpenError, Recording, Request};
use crate::review::project::Project;
use crate::review::{self, Clip, Decision, Signals, Snapshot, SpanSet};

impl Snapshot {
    /// Opens files, folders and at most one project as one recording.
    pub fn open(mut request: Request, job: &Job) -> Result<Self, OpenError> {
        let project = Project::take_from(&mut request)?;
        Ok(Self { recording: Arc::new(Recording::open(request, job)?), project, signals: None })
    }

    /// The same for an output that copies from the files. Those that still grow are read whole first.
    pub fn for_export(self, job: &Job) -> Result<Self, OpenError> {
        if !self.recording.is_growing() {
            return Ok(self);
        }
        Ok(Self { recording: Arc::new(self.recording.read_whole(job)?), ..self })
    }

    /// Decodes all streams, unless that is done. After a cancel, there are still no signals.
    pub fn analyse(&mut self, job: &Job) {
        if self.signals.is_none() {
            let analyses = signals::all(&self.recording, job);
            self.signals = (!job.is_cancelled()).then(|| Signals::new(&self.recording, analyses));
        }
    }

    /// The boundaries and markers that its settings cut by. It decodes only if they need that, and can cut at all.
    pub fn landmarks(&mut self, job: &Job) -> Result<Landmarks, TuneError> {
        tune::check(&self.recording, &self.project.settings)?;
        if self.project.settings.needs_analysis() {
            self.analyse(job);
            job.unless_cancelled()?;
        }
        let analyses = self.signals.as_ref().map_or(&[][..], |signals| &signals.analyses);
        Ok(self.project.review.landmarks(&self.recording, analyses, self.project.settings.sensitivity))
    }

    /// Its hyperframes by its settings.
    pub fn windowing(&mut self, job: &Job) -> Result<Arc<Windowing>, TuneError> {
        let landmarks = self.landmarks(job)?;
        Ok(Arc::new(tune::cut_or_replay(&self.recording, &landmarks, &self.project.settings, job)?))
    }

    /// What lines, training sets and published entries are made from.
    pub fn assembled(&self, windowing: Arc<Windowing>) -> Assembled {
        let faults = self.findings().iter().filter(|each| each.finding.kind.is_in_signal());
        let review = self.project.review.clone();
        Assembled {
            recording: Arc::clone(&self.recording),
            review,
            windowing,
            signal_faults: faults.cloned().collect(),
        }
    }

    /// Its segments, in order of time.
    pub fn clips(&self) -> Vec<Clip> {
        self.project.review.clips(&self.recording)
    }

    /// The runs of clean hyperframes that are at least `shortest` long, and that neither it nor `more` rejects.
    /// `None` until its signals are analysed, since black or frozen pictures would pass for clean.
    pub fn clean_stretches(&self, windowing: &Windowing, more: &[Clip], shortest: Delta) -> Option<Vec<Span>> {
        let marked = [&self.clips(), more].concat();
        let findings = &self.signals.as_ref()?.findings;
        Some(review::clean_stretches(windowing, findings, &marked, self.recording.timeline().span(), shortest))
    }

    /// The spans that never ship: its rejected segments, and those among `more`.
    pub fn rejections(&self, more: &[Clip]) -> SpanSet {
        SpanSet::of_rejections(&[&self.clips(), more].concat())
    }

    /// The kept ones of `clips`, within the recording and less all that is rejected.
    pub fn shipped(&self, clips: &[Clip]) -> Vec<Clip> {
        let (rejected, whole) = (self.rejections(clips), self.recording.timeline().span());
        let parts = |clip: &Clip| {
            let within = Span::new(clip.span.start.max(whole.start), clip.span.end.min(whole.end));
            rejected.cut_out_of(within).into_iter().map(|span| Clip { span, ..clip.clone() }).collect::<Vec<_>>()
        };
        clips.iter().filter(|clip| clip.decision == Decision::Keep).flat_map(parts).collect()
    }

    /// Puts `clips` in the place of its kept segments. What it has rejected stays so.
    pub fn keep_only(&mut self, mut clips: Vec<Clip>) {
        let (review, recording) = (&mut self.project.review, &self.recording);
        // With no segment, a training set would take every window.
        if clips.is_empty() {
            clips.push(Clip { span: recording.timeline().span(), decision: Decision::Reject, ..Clip::default() });
        }
        review.segments.retain(|segment| segment.decision == Decision::Reject);
        review.add_segments(recording, &recording.stream(0).source.file.identity, clips);
    }

    /// What exporting `clips` would write. Nothing that is `rejected` is in it.
    pub fn plan_export(
        &self,
        clips: &[Clip],
        rejected: &SpanSet,
        options: &export::Options,
    ) -> Result<Vec<SegmentPlan>, ExportError> {
        export::plan(&self.recording, clips, rejected, options)
    }

    /// Exports into `out`, and tells of each segment as it ends. One that fails spoils no other.
    pub fn export(
        &self,
        plans: &[SegmentPlan],
        options: &export::Options,
        out: &Path,
        job: &Job,
        report: impl FnMut(&SegmentPlan, PathBuf, Outcome),
    ) -> Result<(), ExportError> {
        let folder = export::Folder::open(out, job)?;
        export::segments(self, plans, options.overwrites, &folder, job, report);
        folder.close()?;
        Ok(job.unless_cancelled()?)
    }
}
