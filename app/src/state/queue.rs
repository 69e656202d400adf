//! Working through a queue.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::review::queue::{Item, Queue};
use hyperframes_engine::schema::profile::Profile;
use hyperframes_engine::schema::queue::Ruling;

use super::queue_table::{Listing, QueueTableState};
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
    /// On the current recording, and then on to the next without one.
    Rule(Ruling),
    /// The current recording's ruling, or else the last one that was made.
    TakeBack,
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
        Self::Rule(Ruling { accepted, ..Ruling::default() })
    }
}

impl Session {
    pub fn is_queue_shown(&self) -> bool {
        self.queue_table.as_ref().is_some_and(|queue_table| queue_table.is_shown)
    }

    /// The open recording, if it is the queue's.
    pub(super) fn queue_item(&self) -> Option<&Item> {
        self.queue_table.as_ref().and_then(|queue_table| queue_table.queue.items.get(queue_table.open?))
    }

    /// Whether the queue already counts the next recording as open, while the last is still loaded.
    pub(super) fn is_changing_item(&self) -> bool {
        self.document.is_replacing() && self.queue_item().is_some()
    }

    pub(super) fn open_queue(&mut self, folder: &Path) {
        self.beside = None;
        match Queue::open(folder) {
            Ok(queue) => {
                let read =
                    queue.profile.clone().map(|path| Profile::read(&path).map(|profile| (path, Arc::new(profile))));
                // A queue whose profile cannot be read is not opened, since verdicts by another would mislead.
                let read = match read.transpose() {
                    Ok(read) => read,
                    Err(error) => return self.notices.problem(error),
                };
                let mut queue_table = QueueTableState::new(
                    queue,
                    read.or_else(|| self.judging.chosen.clone()),
                    self.judging.worker.clone(),
                );
                self.playback.player.pause();
                queue_table.check_all(&self.wake);
                self.queue_table = Some(queue_table);
            }
            Err(error) => self.notices.problem(error),
        }
    }

    pub(super) fn open_item(&mut self, item: usize) {
        let Some(queue_table) = &mut self.queue_table else { return };
        queue_table.open = Some(item);
        queue_table.is_shown = false;
        queue_table.point_at(item);
        self.document.open(queue_table.options().request(&queue_table.queue.items[item].inputs()));
    }

    /// Once the queue's recording has opened, or has failed to.
    pub(super) fn on_item_opened(&mut self, now: Instant) {
        match self.judging.judgement.as_ref().and_then(|judgement| judgement.worst.clone()) {
            Some(worst) => self.show_finding(worst, now),
            None => self.playback.go_to(super::playback::first_pictures(self.document.recording()), now),
        }
        let playhead = self.playhead();
        if let Some(queue_table) = &mut self.queue_table {
            queue_table.opened_at = Some(playhead);
        }
        let next = self.queue_table.as_ref().and_then(|queue_table| {
            Some(queue_table.queue.items[queue_table.next_undecided(queue_table.open?)?].inputs())
        });
        if let Some(inputs) = next {
            self.document.prepare(self.check_options().request(&inputs));
        }
    }

    /// The analysis may find something worse, which is shown unless the reviewer has moved on.
    pub(super) fn on_item_analysed(&mut self, now: Instant) {
        let opened_at = self.queue_table.as_mut().and_then(|queue_table| queue_table.opened_at.take());
        let worst = self.judging.judgement.as_ref().and_then(|judgement| judgement.worst.clone());
        if let Some(worst) = worst.filter(|_| opened_at == Some(self.playhead()) && self.queue_item().is_some()) {
            self.show_finding(worst, now);
        }
    }

    pub(super) fn apply_queueing(&mut self, queueing: Queueing, now: Instant) {
        let Some(queue_table) = &mut self.queue_table else {
            return if queueing == Queueing::Toggle {
                self.ask_for(Purpose::OpenQueue)
            } else {
                self.notices.hint("No queue is open; Q opens one", now)
            };
        };
        match queueing {
            Queueing::Toggle => {
                queue_table.is_shown ^= true;
                self.playback.player.pause();
            }
            Queueing::PlanExport => {
                self.save_queue_item(now);
                if let Some(queue_table) = &self.queue_table {
                    super::outputs::plan_queue_export(queue_table, &mut self.tasks);
                }
            }
            Queueing::Close => self.queue_table = None,
            Queueing::PointAt(item) => queue_table.point_at(item),
            Queueing::Move(rows) => {
                if let Some(item) = queue_table.beside(rows) {
                    self.turn_to(item, now);
                }
            }
            Queueing::OpenCurrent => {
                if let Some(item) = queue_table.current() {
                    self.apply_queueing(Queueing::Open(item), now);
                }
            }
            Queueing::Open(item) if queue_table.open == Some(item) => queue_table.is_shown = false,
            Queueing::Open(_) => self.leave_if_safe(queueing.into(), now),
            Queueing::Rule(ruling) => self.rule(ruling, now),
            Queueing::TakeBack => self.take_back(now),
            Queueing::Explain(accepted) => self.panes.dialog = queue_table.current().map(|_| Dialog::Ruling(accepted)),
            Queueing::List(listing) => queue_table.listing = listing,
            Queueing::NextSort => queue_table.sort_by_next_column(),
            Queueing::NextFilter => queue_table.show_by_next_filter(),
        }
        if let Some(queue_table) = &mut self.queue_table {
            queue_table.arrange();
        }
    }

    fn rule(&mut self, mut ruling: Ruling, now: Instant) {
        let Some((item, queue_table)) =
            self.queue_table.as_mut().and_then(|queue_table| Some((queue_table.current()?, queue_table)))
        else {
            return self.notices.hint("This recording is not the queue's", now);
        };
        if self.document.is_opening() && !queue_table.is_shown {
            return self.notices.hint("It is still opening", now);
        }
        let next = queue_table.next_undecided(item);
        let word = ruling.word();
        if ruling.note.is_empty() {
            queue_table.queue.note_for(item, ruling.accepted).clone_into(&mut ruling.note);
        }
        if let Err(error) = queue_table.queue.rule(item, Some(ruling)) {
            return self.notices.problem(format!("Not saved: {error}"));
        }
        queue_table.ruled.push(item);
        let rest = if next.is_none() { ". No listed recording is undecided" } else { "" };
        let text = format!("{word}: {}{rest}", queue_table.queue.items[item].name);
        if let Some(next) = next {
            self.turn_to(next, now);
        } else {
            queue_table.is_shown = true;
            self.playback.player.pause();
            self.save_queue_item(now);
        }
        self.notices.hint(text, now);
    }

    fn take_back(&mut self, now: Instant) {
        let Some(queue_table) = &mut self.queue_table else { return };
        let mut candidates = queue_table.current().into_iter().chain(queue_table.ruled.iter().rev().copied());
        let Some(item) = candidates.find(|&item| queue_table.queue.ruling(item).is_some()) else {
            return self.notices.hint("There is no decision to take back", now);
        };
        if let Err(error) = queue_table.queue.rule(item, None) {
            return self.notices.problem(format!("Not saved: {error}"));
        }
        let text = format!("Undecided: {}", queue_table.queue.items[item].name);
        self.turn_to(item, now);
        self.notices.hint(text, now);
    }

    /// In the table it moves the cursor, and elsewhere it opens the recording.
    fn turn_to(&mut self, item: usize, now: Instant) {
        match &mut self.queue_table {
            Some(queue_table) if queue_table.is_shown => queue_table.point_at(item),
            _ => self.apply_queueing(Queueing::Open(item), now),
        }
    }

    pub(super) fn save_queue_item(&mut self, now: Instant) {
        if self.saving.is_unsaved && self.queue_item().is_some() {
            self.apply(Action::Save, now);
        }
    }
}
