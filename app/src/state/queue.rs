//! Working through a queue.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::recording::Located;
use hyperframes_engine::review::queue::{Item, Queue};
use hyperframes_engine::schema::profile::Profile;
use hyperframes_engine::schema::queue::Ruling;
use hyperframes_model::Severity;

use super::queue_table::{Listing, Roster};
use super::{Action, Dialog, Purpose, Session};

/// Recordings are named by their index in the queue.
#[derive(Clone, Debug, PartialEq)]
pub enum Queueing {
    /// Between the table and the open recording.
    Toggle,
    Close,
    PointAt(usize),
    /// By that many rows. From a recording, it opens that row's.
    Move(isize),
    OpenCurrent,
    Open(usize),
    /// On the current recording, and then on to the next without one. `None` takes it back.
    Rule(Option<Ruling>),
    /// Asks for the note with which to accept or reject.
    Explain(bool),
    List(Listing),
    NextSort,
    NextFilter,
    /// Shows what exporting all that is kept would write.
    PlanExport,
}

impl Queueing {
    pub fn rule(accepted: bool) -> Self {
        Self::Rule(Some(Ruling { accepted, note: String::new() }))
    }
}

impl Session {
    pub fn is_queue_shown(&self) -> bool {
        self.roster.as_ref().is_some_and(|roster| roster.is_shown)
    }

    /// The open recording, if it is the queue's.
    pub(super) fn queue_item(&self) -> Option<&Item> {
        self.roster.as_ref().and_then(|roster| roster.queue.items.get(roster.open?))
    }

    /// Whether the queue already counts the next recording as open, while the last is still loaded.
    pub(super) fn is_changing_item(&self) -> bool {
        self.document.is_replacing() && self.queue_item().is_some()
    }

    pub(super) fn open_queue(&mut self, folder: &Path) {
        match Queue::open(folder) {
            Ok(queue) => {
                let read =
                    queue.profile.clone().map(|path| Profile::read(&path).map(|profile| (path, Arc::new(profile))));
                // Verdicts by another profile than the queue's would mislead.
                let Ok(read) = read.transpose().map_err(|error| self.notices.problem(error)) else { return };
                let mut roster =
                    Roster::new(queue, read.or_else(|| self.judging.chosen.clone()), self.judging.worker.clone());
                self.playback.player.pause();
                roster.check_all(&self.wake);
                self.roster = Some(roster);
            }
            Err(error) => self.notices.problem(error),
        }
    }

    pub(super) fn open_item(&mut self, item: usize) {
        let Some(roster) = &mut self.roster else { return };
        (roster.open, roster.is_shown) = (Some(item), false);
        roster.point_at(item);
        self.document.open(roster.options().request(&roster.queue.items[item].inputs()));
    }

    /// Once the queue's recording has opened, or has failed to.
    pub(super) fn on_item_opened(&mut self, now: Instant) {
        let (report, profile) = (self.report(None), self.check_options().profile);
        let findings = if report.deep { self.document.findings() } else { self.recording().findings() };
        let faults = findings.iter().zip(&report.findings).filter(|(_, each)| each.severity > Severity::Info);
        let rank = |(_, each): &(&Located, &_)| {
            Reverse((profile.as_ref().is_none_or(|profile| profile.minds(each)), each.badness()))
        };
        match faults.min_by_key(rank).map(|(located, _)| located.clone()) {
            Some(worst) => self.show_finding(worst, now),
            None => self.playback.go_to(hyperframes_model::Time::ZERO, now),
        }
        let next = self
            .roster
            .as_ref()
            .and_then(|roster| Some(roster.queue.items[roster.next_undecided(roster.open?)?].inputs()));
        if let Some(inputs) = next {
            self.document.prepare(self.check_options().request(&inputs));
        }
    }

    pub(super) fn apply_queueing(&mut self, queueing: Queueing, now: Instant) {
        let Some(roster) = &mut self.roster else {
            return if queueing == Queueing::Toggle {
                self.ask_for(Purpose::OpenQueue)
            } else {
                self.notices.hint("No queue is open; Q opens one", now)
            };
        };
        match queueing {
            Queueing::Toggle => {
                roster.is_shown ^= true;
                self.playback.player.pause();
            }
            Queueing::PlanExport => {
                self.save_queue_item(now);
                if let Some(roster) = &self.roster {
                    super::outputs::plan_queue_export(roster, &mut self.tasks);
                }
            }
            Queueing::Close => self.roster = None,
            Queueing::PointAt(item) => roster.point_at(item),
            Queueing::Move(rows) => match roster.beside(rows) {
                Some(item) if roster.is_shown => roster.point_at(item),
                Some(item) => self.apply_queueing(Queueing::Open(item), now),
                None => {}
            },
            Queueing::OpenCurrent => {
                if let Some(item) = roster.current() {
                    self.apply_queueing(Queueing::Open(item), now);
                }
            }
            Queueing::Open(item) if roster.open == Some(item) => roster.is_shown = false,
            Queueing::Open(_) => self.leave_if_safe(queueing.into(), now),
            Queueing::Rule(ruling) => self.rule(ruling, now),
            Queueing::Explain(accepted) => self.panes.dialog = roster.current().map(|_| Dialog::Ruling(accepted)),
            Queueing::List(listing) => roster.listing = listing,
            Queueing::NextSort => roster.sort_by_next_column(),
            Queueing::NextFilter => roster.show_by_next_filter(),
        }
        self.roster.iter_mut().for_each(Roster::arrange);
    }

    fn rule(&mut self, ruling: Option<Ruling>, now: Instant) {
        let Some((item, roster)) = self.roster.as_mut().and_then(|roster| Some((roster.current()?, roster))) else {
            return self.notices.hint("This recording is not the queue's", now);
        };
        if self.document.is_opening() && !roster.is_shown {
            return self.notices.hint("It is still opening", now);
        }
        let (next, word) = (roster.next_undecided(item), ruling.as_ref().map_or("Undecided", Ruling::word));
        let note = roster.queue.ruling(item).map(|old| old.note.clone()).unwrap_or_default();
        let ruling = ruling.map(|new| Ruling { note: if new.note.is_empty() { note } else { new.note }, ..new });
        let moves_on = ruling.is_some();
        if let Err(error) = roster.queue.rule(item, ruling) {
            return self.notices.problem(format!("Not saved: {error}"));
        }
        let rest = if moves_on && next.is_none() { ". No listed recording is undecided" } else { "" };
        let text = format!("{word}: {}{rest}", roster.queue.items[item].name);
        match next.filter(|_| moves_on) {
            Some(next) if roster.is_shown => roster.point_at(next),
            Some(next) => self.apply_queueing(Queueing::Open(next), now),
            None => {
                roster.is_shown |= moves_on;
                self.playback.player.pause();
                self.save_queue_item(now);
            }
        }
        self.notices.hint(text, now);
    }

    pub(super) fn save_queue_item(&mut self, now: Instant) {
        if self.saving.is_unsaved && self.queue_item().is_some() {
            self.apply(Action::Save, now);
        }
    }
}
