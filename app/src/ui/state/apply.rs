//! What each action does.

use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::project::{self, Orphan};
use hyperframes_engine::settings::{Level, Settings};
use hyperframes_engine::{Job, Located};
use hyperframes_model::{Span, Time};

use super::errand::{Errand, Kind, Outcome};
use super::{Action, Dialog, Landmark, Session, Subject, Tab, Text, navigate, picking, sample};
use crate::player::Direction;
use crate::ui::look::widgets::Field;

impl Session {
    pub(super) fn go_to(&mut self, time: Time, now: Instant) {
        self.player.seek(time, now);
        self.view.reveal(self.playhead());
    }

    pub(super) fn show_finding(&mut self, finding: Located, now: Instant) {
        if let Some(Span { start, .. }) = finding.finding.span {
            self.player.pause();
            self.go_to(start, now);
        }
        (self.subject, self.tab) = (Some(Subject::Finding(finding)), Tab::Findings);
    }

    fn step(&mut self, landmark: Landmark, direction: Direction, now: Instant) {
        if landmark == Landmark::Finding {
            if let Some(finding) = self.next_finding(direction).cloned() {
                self.show_finding(finding, now);
            }
        } else if landmark == Landmark::Segment {
            self.reviewing.neighbour(self.playhead(), direction).inspect(|&segment| self.visit(segment, now));
        } else if let Some(time) = navigate::neighbour(self, landmark, direction) {
            if landmark == Landmark::Frame {
                self.player.pause();
            }
            self.go_to(time, now);
        }
    }

    fn visit(&mut self, segment: usize, now: Instant) {
        let Some(span) = self.reviewing.clips.get(segment).map(|clip| clip.span) else { return };
        (self.reviewing.selected, self.tab) = (Some(segment), Tab::Segments);
        let is_looped = self.player.stretch().is_some();
        self.go_to(span.start, now);
        self.player.loop_within(is_looped.then_some(span), now);
    }

    fn loop_segment(&mut self, now: Instant) {
        match self.current_segment() {
            _ if self.player.stretch().is_some() => self.player.loop_within(None, now),
            Ok((index, clip)) => {
                self.visit(index, now);
                self.player.loop_within(Some(clip.span), now);
                self.player.play(Direction::Forward, now);
            }
            Err(reason) => self.hint(reason, now),
        }
    }

    /// Brings a field into sight, and gives it the focus.
    fn write(&mut self, text: Text, now: Instant) {
        let shown = if text == Text::FindingNote {
            self.current_finding().map(|finding| self.subject = Some(Subject::Finding(finding)))
        } else {
            self.current_segment().map(|(index, _)| (self.reviewing.selected, self.tab) = (Some(index), Tab::Segments))
        };
        match shown {
            Ok(()) => self.apply(Action::Focus(Field::id(text.field())), now),
            Err(reason) => self.hint(reason, now),
        }
    }

    pub(super) fn start_errand(&mut self, kind: Kind, work: impl FnOnce(&Job) -> Outcome + Send + 'static) {
        if kind != Kind::FileDialog || self.errands.iter().all(|errand| errand.kind != kind) {
            self.errands.push(Errand::start(kind, work, Arc::clone(&self.wake)));
        }
    }

    fn cancel_work(&mut self) {
        match self.errands.iter().find(|errand| matches!(errand.kind, Kind::Long(_))) {
            Some(errand) => errand.job.cancel(),
            None if self.is_changing_item() => {
                self.document.cancel();
                self.leave(Action::Close, Instant::now());
            }
            None => self.document.cancel(),
        }
    }

    /// Closes whatever is most in the way.
    fn back(&mut self) {
        if !self.problems.is_empty() || !self.reports.is_empty() {
            (self.problems, self.reports) = Default::default();
        } else if self.reviewing.points.iter().any(Option::is_some) {
            self.reviewing.points = [None, None];
        } else if self.subject.take().is_none() && self.reviewing.selected.take().is_none() {
            self.enlarged = None;
        }
    }

    pub fn apply(&mut self, action: Action, now: Instant) {
        self.reviewing.pending_change = action.change_of_sources().or(self.reviewing.pending_change);
        match action {
            Action::Pick(pick) => self.start_errand(Kind::FileDialog, move |_| picking::inputs(pick)),
            Action::OpenSample => self.start_errand(Kind::Brief, |_| sample::unpack()),
            Action::Open(_) | Action::Close | Action::Quit => self.leave_if_safe(action, now),
            Action::Abandon(action) => self.leave(*action, now),
            Action::Add(inputs)
                if super::saving::is_queue(&inputs) || inputs.iter().any(|input| project::is_project(input)) =>
            {
                self.leave_if_safe(Action::Open(inputs), now)
            }
            Action::Add(inputs) => self.document.add(inputs),
            Action::Remove(file) => self.document.remove(&file),
            Action::Separate(file) => self.document.separate(&file),
            Action::Join(files) => self.document.join(&files),
            Action::Import(file, options) => {
                self.problems.clear();
                self.document.import(&file, &options);
            }
            Action::CancelWork => self.cancel_work(),
            Action::ResumeAnalysis => self.document.resume_analysis(),
            Action::Save | Action::SaveAnd(_) => {
                self.saving.after_save = if let Action::SaveAnd(next) = action { Some(*next) } else { None };
                self.save(now);
            }
            Action::AskFor(purpose) => {
                self.saving.after_save = None;
                self.ask_for(purpose);
            }
            Action::Use { purpose, path, may_replace } => self.use_path(purpose, &path, may_replace, now),
            Action::Export(order) => self.export(*order),
            Action::WriteSet(order) => self.write_set(*order, now),
            Action::Publish(options) => self.publish(*options, now),
            Action::StopPublishing => self.stop_publishing(),
            Action::DiscardOrphan(path) => {
                Orphan::discard(&path);
                self.saving.orphans.retain(|orphan| orphan.path != path);
            }

            Action::SetPoint(edge) => self.set_point(edge, now),
            Action::Edit(edit) => self.edit(edit, now),
            Action::Queue(queueing) => self.apply_queueing(queueing, now),
            Action::SaveProfile(text) => self.save_profile(text, now),
            Action::DropProfile => self.use_profile(None),
            Action::Placing(placing) => self.apply_placing(placing, now),
            Action::Undo | Action::Redo => self.travel(action == Action::Undo, now),
            Action::Select(segment) => {
                (self.reviewing.selected, self.tab) = (segment, segment.map_or(self.tab, |_| Tab::Segments))
            }
            Action::Visit(segment) => self.visit(segment, now),
            Action::LoopSegment => self.loop_segment(now),
            Action::Write(text) => self.write(text, now),
            Action::SetLabels(labels) => {
                let saved = self.preferences.save_with_labels(labels);
                self.problems.extend(saved.err().map(|error| format!("The labels cannot be kept: {error}")));
            }
            Action::SetSnap(snap) => self.preferences.snap = snap,
            Action::ShowTab(tab) => self.tab = tab,

            Action::TogglePlay if self.player.direction().is_none() => self.player.play(Direction::Forward, now),
            Action::TogglePlay | Action::Pause => self.player.pause(),
            Action::Shuttle(direction) => self.player.shuttle(direction, now),
            Action::SetSpeed(speed) => self.player.set_speed(speed, now),
            Action::ToggleLoop => self.player.set_looping(!self.player.is_looping(), now),
            Action::Hear(stream) => self.hear(Some(stream), now),
            Action::SetVolume(volume) => (self.preferences.volume, self.preferences.is_muted) = (volume, false),
            Action::ToggleMute => self.preferences.is_muted ^= true,

            Action::GoTo(time) => self.go_to(time, now),
            Action::Scrub(time) => self.player.seek(time, now),
            Action::Step(landmark, direction) => self.step(landmark, direction, now),
            Action::Zoom { factor, around } => self.view.zoom(factor, around.unwrap_or(self.playhead())),
            Action::Pan(distance) => self.view.pan(distance),
            Action::ZoomToFit => self.view.fit(),

            Action::Cut(settings) => self.change_settings(*settings),
            Action::ToggleLevel => {
                let level = if self.cutting.settings.level == Level::Sample { Level::Scene } else { Level::Sample };
                self.change_settings(Settings { level, ..self.cutting.settings.clone() });
            }
            Action::ToggleTuning => {
                self.publishing = self.publishing.take().filter(|_| self.is_publishing());
                self.cutting.is_tuning ^= true;
                self.cutting.recut(&self.document, self.view.span());
            }
            Action::Pin(is_pinned) => self.cutting.pin(is_pinned),
            Action::Copy(text) => self.ctx.copy_text(text),
            Action::SetOverlays(overlays) => self.preferences.overlays = overlays,
            Action::SetTheme(theme) => self.preferences.theme = theme,
            Action::Scale(tenths) => self.preferences.rescale(self.ctx.zoom_factor(), tenths),
            Action::Filter(filter) => self.findings.set_filter(filter),
            Action::Lead(stream) => self.lead = stream,
            Action::Enlarge(stream) => self.enlarged = stream,
            Action::Inspect(Some(Subject::Finding(finding))) => self.show_finding(finding, now),
            Action::Inspect(subject) => self.subject = subject,
            Action::ShowDialog(Some(Dialog::Export | Dialog::Publish | Dialog::KeepClean)) if self.is_empty() => {}
            Action::ShowDialog(dialog) => self.dialog = dialog,
            Action::Focus(field) => self.ctx.memory_mut(|memory| memory.request_focus(field)),
            Action::DismissProblems => self.problems.clear(),
            Action::DismissReports => (self.reports, self.saving.nearby) = Default::default(),
            Action::Back => self.back(),
        }
        self.player.set_gain(self.preferences.gain());
    }
}
