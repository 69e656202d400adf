//! Hands each action to the part that it concerns.

use std::time::Instant;

use hyperframes_engine::recording::TimelineFinding;
use hyperframes_engine::schema::project;
use hyperframes_engine::schema::workspace::Pane;
use hyperframes_model::{Severity, Span, Time};

use super::tasks::Kind;
use super::{
    Action, Dialog, Effect, Landmark, Preference, Selection, Session, Text, Transport, Tuning, Watching, file_dialog,
    sample, saving,
};
use crate::player::Direction;

impl Session {
    pub fn apply(&mut self, action: Action, now: Instant) {
        self.reviewing.pending_change = action.change_of_sources().or(self.reviewing.pending_change);
        match action {
            Action::Pick(pick) => self.tasks.start(Kind::FileDialog, move |_| file_dialog::inputs(pick)),
            Action::OpenSample => self.tasks.start(Kind::Brief, |_| sample::open()),
            Action::Open(_) | Action::Close | Action::Quit | Action::Watch(Watching::Start(_)) => {
                self.leave_if_safe(action, now)
            }
            Action::Watch(Watching::Stop) => self.document.stop_following(),
            Action::Watch(Watching::StopAnd(action)) => {
                self.document.stop_following();
                self.leave_if_saved(*action, now);
            }
            Action::Add(_) if self.document.is_following() => {
                self.notices.hint("Stop the watch before adding files", now)
            }
            Action::Abandon(action) => self.leave(*action, now),
            Action::Add(inputs)
                if saving::is_queue(&inputs) || inputs.iter().any(|input| project::has_extension(input)) =>
            {
                self.leave_if_safe(Action::Open(inputs), now)
            }
            Action::Add(inputs) => self.document.add(inputs),
            Action::Remove(file) => self.document.remove(&file),
            Action::Separate(file) => self.document.separate(&file),
            Action::Join(files) => self.document.join(&files),
            Action::Import(file, options) => {
                self.notices.problems.clear();
                self.document.import(&file, &options);
            }
            Action::Choose(choosing) => self.choose(choosing),
            Action::ShowSkew(streams) => self.panes.skew = streams,
            Action::CancelWork => self.cancel_work(now),
            Action::ResumeAnalysis => self.document.resume_analysis(),

            Action::Save => self.save(None, now),
            Action::SaveAnd(next) => self.save(Some(*next), now),
            Action::AskFor(purpose) => {
                self.saving.after_save = None;
                self.ask_for(purpose);
            }
            Action::Use { purpose, path, may_replace } => self.use_path(purpose, &path, may_replace, now),
            Action::DiscardOrphan(path) => self.saving.discard_orphan(&path),
            Action::Export(order) => self.outputs.export(*order, self.snapshot(), &mut self.tasks),
            Action::WriteSet(order) => match self.assembled_for_training() {
                Ok(assembled) => order.start(assembled, &mut self.tasks),
                Err(reason) => self.notices.hint(reason, now),
            },
            Action::Publish(options) => self.publish(*options, now),
            Action::StopPublishing if self.tasks.cancel(Some(Kind::Publishing)) => self.playback.player.pause(),
            Action::StopPublishing => self.outputs.publishing = None,

            Action::SetPoint(edge) => self.set_point(edge, now),
            Action::Edit(edit) => self.edit(edit, now),
            Action::Undo => self.step_through_history(Direction::Backward, now),
            Action::Redo => self.step_through_history(Direction::Forward, now),
            Action::Select(None) => _ = self.reviewing.deselect(),
            Action::Select(Some(segment)) => self.select(segment),
            Action::Visit(segment) => self.visit(segment, now),
            Action::SelectAnnotation(index) => {
                self.reviewing.deselect();
                self.reviewing.annotation = Some(index);
                self.arranging.bring_forward(Pane::Annotations);
            }
            Action::DraftAnnotation(tag) if self.can_edit(now) => self.draft_annotation(tag),
            Action::DraftAnnotation(_) => {}
            Action::LoopSegment => self.loop_segment(now),
            Action::Write(text) => self.write(text, now),
            Action::Placing(placing) => self.apply_placing(placing, now),
            Action::Queue(queueing) => self.apply_queueing(queueing, now),
            Action::SaveProfile(text) => self.save_profile(text, now),
            Action::DropProfile => self.use_profile(None, now),

            Action::Playback(transport) => self.transport(transport, now),
            Action::Ask(ask) => self.ask(ask),
            Action::Step(Landmark::Finding, direction) if self.step_to_hit(direction, now) => {}
            Action::Step(landmark, direction) => self.step(landmark, direction, now),
            Action::Tune(tuning) => self.tune(tuning),
            Action::Prefer(preference) => self.prefer(preference),
            Action::Filter(filter) => self.findings.set_filter(filter),

            Action::Arrange(arrange) => self.arrange(arrange, now),
            Action::Look(look) => self.look(look, now),
            Action::MoveBeside(start) => self.beside.iter_mut().for_each(|beside| beside.start = start),
            Action::Inspect(Some(Selection::Finding(finding))) => self.show_finding(finding, now),
            Action::Inspect(subject) => self.inspect(subject),
            Action::ShowDialog(Some(
                Dialog::Export | Dialog::Publish | Dialog::KeepClean | Dialog::Tiers | Dialog::Table,
            )) if self.is_empty() => {}
            Action::ShowDialog(dialog) => self.panes.dialog = dialog,
            Action::Copy(text) => self.effects.push(Effect::Copy(text)),
            Action::Focus(field) => self.effects.push(Effect::Focus(field)),
            Action::DismissProblems => self.notices.problems.clear(),
            Action::DismissReports => {
                self.notices.reports.clear();
                self.saving.nearby = None;
            }
            Action::Back => self.back(),
        }
    }

    pub(super) fn prefer(&mut self, preference: Preference) {
        if let Err(error) = self.preferences.apply(preference) {
            self.notices.problem(format!("The preferences cannot be kept: {error}"));
        }
        self.playback.player.set_gain(self.preferences.gain());
    }

    fn transport(&mut self, transport: Transport, now: Instant) {
        self.playback.apply(transport, self.document.recording(), now);
        if transport == Transport::GoTo(Time::MAX) {
            self.follow_newest(now);
        } else if matches!(transport, Transport::TogglePlay | Transport::Pause | Transport::Shuttle(_))
            && self.following.leave()
        {
            self.playback.player.pause();
        }
        match transport {
            Transport::Lead(_) => self.refresh_streams(),
            Transport::Scrub(_) if self.preferences.scrubs_aloud => self.playback.player.sound_scrub(now),
            _ => {}
        }
    }

    fn inspect(&mut self, subject: Option<Selection>) {
        self.panes.subject = subject;
        if self.has_content(&Pane::Details) {
            self.show(Pane::Details);
        }
    }

    pub(super) fn tune(&mut self, tuning: Tuning) {
        self.cutting.apply(tuning, &self.document, &self.reviewing.review, self.playback.view.span());
        self.note_change();
    }

    pub(super) fn show_finding(&mut self, finding: TimelineFinding, now: Instant) {
        if let Some(Span { start, .. }) = finding.finding.span {
            self.playback.player.pause();
            self.playback.go_to(start, now);
        }
        if let Some(stream) = finding.stream {
            self.select_stream(stream);
        }
        self.arranging.bring_forward(if finding.finding.kind.severity() == Severity::Info {
            Pane::Notes
        } else {
            Pane::Findings
        });
        self.panes.subject = Some(Selection::Finding(finding));
    }

    /// The selected finding, or else one at the playhead.
    pub(super) fn current_finding(&self) -> Result<TimelineFinding, &'static str> {
        let is_here = |each: &&TimelineFinding| each.finding.span.is_some_and(|span| span.contains(self.playhead()));
        let finding = self.panes.selected_finding().or_else(|| self.findings.listed().find(is_here));
        finding.cloned().ok_or("No finding is selected; N goes to the next")
    }

    fn step(&mut self, landmark: Landmark, direction: Direction, now: Instant) {
        if landmark == Landmark::Finding {
            if let Some(finding) = self.next_finding(direction).cloned() {
                self.show_finding(finding, now);
            }
        } else if landmark == Landmark::Segment {
            if let Some(segment) = self.reviewing.neighbour(self.playhead(), direction) {
                self.visit(segment, now);
            }
        } else if let Some(time) = self.viewpoint().neighbour(landmark, direction) {
            if landmark == Landmark::Frame {
                self.playback.player.pause();
            }
            self.playback.go_to(time, now);
        }
    }

    fn select(&mut self, segment: usize) {
        self.reviewing.deselect();
        self.reviewing.selected = Some(segment);
        self.arranging.bring_forward(Pane::Segments);
    }

    fn visit(&mut self, segment: usize, now: Instant) {
        let Some(span) = self.reviewing.clips.get(segment).map(|clip| clip.span) else { return };
        self.select(segment);
        let is_looped = self.playback.player.stretch().is_some();
        self.playback.go_to(span.start, now);
        self.playback.player.loop_within(is_looped.then_some(span), now);
    }

    fn loop_segment(&mut self, now: Instant) {
        match self.reviewing.current_segment(self.playhead()) {
            _ if self.playback.player.stretch().is_some() => self.playback.player.loop_within(None, now),
            Ok((index, clip)) => {
                self.visit(index, now);
                self.playback.player.loop_within(Some(clip.span), now);
                self.playback.player.play(Direction::Forward, now);
            }
            Err(reason) => self.notices.hint(reason, now),
        }
    }

    /// Brings a field into sight, and gives it the focus.
    fn write(&mut self, text: Text, now: Instant) {
        let shown = if text == Text::FindingNote {
            self.current_finding().map(|finding| self.panes.subject = Some(Selection::Finding(finding)))
        } else {
            self.reviewing.current_segment(self.playhead()).map(|(index, _)| self.select(index))
        };
        match shown {
            Ok(()) => {
                self.show(if text == Text::FindingNote { Pane::Details } else { Pane::Segments });
                self.effects.push(Effect::Focus(text.field()));
            }
            Err(reason) => self.notices.hint(reason, now),
        }
    }

    fn cancel_work(&mut self, now: Instant) {
        if self.tasks.cancel(None) {
            return;
        }
        let is_changing_item = self.is_changing_item();
        self.document.cancel();
        if is_changing_item {
            self.leave(Action::Close, now);
        }
    }

    /// What Escape does: it closes or clears one thing, the most prominent first.
    fn back(&mut self) {
        let has_closed = self.arranging.maximised.take().is_some()
            || self.notices.dismiss()
            || self.reviewing.clear_points()
            || self.reviewing.begun.pop().is_some()
            || self.panes.subject.take().is_some()
            || self.reviewing.deselect();
        if !has_closed {
            self.looking.cursors = [None; 2];
        }
        self.refresh_layout();
    }
}
