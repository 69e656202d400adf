//! A queue as the window lists it: a row for each recording, which fills when that has been checked.

use std::cmp::Ordering;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use hyperframes_engine::Job;
use hyperframes_engine::check::{self, Options, Report, Verdict};
use hyperframes_engine::document::Wake;
use hyperframes_engine::queue::Queue;
use hyperframes_model::Delta;

/// All that is kept of a report.
pub struct Row {
    pub verdict: Verdict,
    pub length: Delta,
    pub share_lost: f64,
    pub worst: String,
    pub statuses: String,
}

impl From<Report> for Row {
    fn from(report: Report) -> Self {
        Self {
            verdict: report.verdict,
            length: report.duration_ns.since_zero(),
            share_lost: report.share_lost,
            worst: report.worst(),
            statuses: report.statuses,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Verdict,
    Name,
    Length,
    Lost,
    Worst,
    Review,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Showing {
    All,
    Failed,
    Undecided,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub column: Column,
    pub is_reversed: bool,
    pub showing: Showing,
    /// Text that a row's name, worst finding or note must hold.
    pub search: String,
}

impl Column {
    pub const ALL: [Self; 6] = [Self::Verdict, Self::Name, Self::Length, Self::Lost, Self::Worst, Self::Review];
}

impl Showing {
    pub const ALL: [(Self, &str); 3] = [(Self::All, "All"), (Self::Failed, "Failed"), (Self::Undecided, "Undecided")];
}

type Numbered = (usize, Row);

/// Recordings are named by their index in the queue.
pub struct Roster {
    pub queue: Queue,
    pub rows: Vec<Option<Row>>,
    pub listing: Listing,
    pub order: Vec<usize>,
    /// The row that the keys act on. Until they have moved it, that is the first.
    cursor: Option<usize>,
    /// The one that the window holds.
    pub open: Option<usize>,
    pub is_shown: bool,
    job: Job,
    results: (Sender<Numbered>, Receiver<Numbered>),
}

impl Drop for Roster {
    fn drop(&mut self) {
        self.job.cancel();
    }
}

impl Roster {
    pub(super) fn new(queue: Queue) -> Self {
        let listing =
            Listing { column: Column::Verdict, is_reversed: false, showing: Showing::All, search: String::new() };
        Self {
            queue,
            rows: Vec::new(),
            listing,
            order: Vec::new(),
            cursor: None,
            open: None,
            is_shown: true,
            job: Job::default(),
            results: channel(),
        }
    }

    pub(super) fn check_all(&mut self, options: Options, wake: &Wake) {
        std::mem::take(&mut self.job).cancel();
        (self.results, self.rows) = (channel(), self.queue.items.iter().map(|_| None).collect());
        self.check((0..self.rows.len()).collect(), options, wake);
        self.arrange();
    }

    pub(super) fn check(&self, indices: Vec<usize>, options: Options, wake: &Wake) {
        let items: Vec<_> = indices.iter().map(|&index| self.queue.items[index].clone()).collect();
        let (job, sender, wake) = (self.job.clone(), self.results.0.clone(), Arc::clone(wake));
        hyperframes_engine::spawn("queue", move || {
            let checker = || |index: usize| options.check(&items[index].inputs(), &job.part(0.0, 0.0));
            check::in_parallel(items.len(), &job, checker, |index, checked| {
                sender.send((indices[index], checked.report.into())).map(|()| wake())
            })
            .ok();
        });
    }

    pub(super) fn poll(&mut self) {
        let arrived = self.results.1.try_iter().map(|(index, row)| self.rows[index] = Some(row)).count();
        if arrived > 0 {
            self.arrange();
        }
    }

    pub fn unchecked(&self) -> usize {
        self.rows.iter().filter(|row| row.is_none()).count()
    }

    pub fn cursor(&self) -> Option<usize> {
        self.cursor.filter(|item| self.order.contains(item)).or(self.order.first().copied())
    }

    pub(super) fn point_at(&mut self, item: usize) {
        self.cursor = Some(item);
    }

    /// The one that a ruling is about.
    pub fn current(&self) -> Option<usize> {
        if self.is_shown { self.cursor() } else { self.open }
    }

    /// That many rows from the current one, or as far as there are rows.
    pub(super) fn beside(&self, rows: isize) -> Option<usize> {
        let place = self
            .order
            .iter()
            .position(|&item| Some(item) == self.current())
            .map_or(0, |place| place.saturating_add_signed(rows));
        self.order.get(place).or(self.order.last()).copied()
    }

    /// The next row without a ruling, going round to the top.
    pub(super) fn next_undecided(&self, after: usize) -> Option<usize> {
        let (before, rest) = self.order.split_at(self.order.iter().position(|&item| item == after).unwrap_or(0));
        rest.iter().chain(before).copied().find(|&item| item != after && self.queue.ruling(item).is_none())
    }

    /// Each column begins with what most needs a look.
    fn compare(&self, a: usize, b: usize) -> Ordering {
        let by_rows = |compare: fn(&Row, &Row) -> Ordering| match (&self.rows[a], &self.rows[b]) {
            (Some(a), Some(b)) => compare(a, b),
            (a, b) => a.is_none().cmp(&b.is_none()),
        };
        let order = match self.listing.column {
            Column::Name => a.cmp(&b),
            Column::Verdict => by_rows(|a, b| a.verdict.cmp(&b.verdict).then(b.share_lost.total_cmp(&a.share_lost))),
            Column::Length => by_rows(|a, b| a.length.cmp(&b.length)),
            Column::Lost => by_rows(|a, b| b.share_lost.total_cmp(&a.share_lost)),
            Column::Worst => by_rows(|a, b| (a.worst.is_empty(), &a.worst).cmp(&(b.worst.is_empty(), &b.worst))),
            Column::Review => self
                .queue
                .ruling(a)
                .map(|ruling| ruling.accepted)
                .cmp(&self.queue.ruling(b).map(|ruling| ruling.accepted)),
        };
        if self.listing.is_reversed { order.reverse() } else { order }
    }

    pub(super) fn arrange(&mut self) {
        let search = self.listing.search.trim().to_lowercase();
        let is_listed = |&item: &usize| {
            let (row, ruling) = (self.rows[item].as_ref(), self.queue.ruling(item));
            let texts =
                [Some(&self.queue.items[item].name), row.map(|row| &row.worst), ruling.map(|ruling| &ruling.note)];
            let is_shown = match self.listing.showing {
                Showing::All => true,
                Showing::Failed => row.is_some_and(|row| row.verdict == Verdict::Fail),
                Showing::Undecided => ruling.is_none(),
            };
            is_shown
                && (search.is_empty() || texts.into_iter().flatten().any(|text| text.to_lowercase().contains(&search)))
        };
        let mut order: Vec<usize> = (0..self.rows.len()).filter(is_listed).collect();
        order.sort_by(|&a, &b| self.compare(a, b));
        self.order = order;
    }
}
