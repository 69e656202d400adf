//! A queue as the window lists it: a row for each recording, which fills when that has been checked.

use std::cmp::Ordering;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use hyperframes_engine::Job;
use hyperframes_engine::document::Wake;
use hyperframes_engine::document::check::{self, Checker, Options, WorkerCommand};
use hyperframes_engine::output::report::Checked;
use hyperframes_engine::review::queue::Queue;
use hyperframes_engine::review::stream_set::StreamSet;
use hyperframes_engine::schema::report::{Decision, Report, Verdict};
use hyperframes_model::{Delta, Time};

use super::profile::{ProfileFile, options_of};

/// All that is kept of a report.
pub struct Row {
    pub verdict: Verdict,
    /// Whether its signals were checked too.
    pub is_deep: bool,
    pub length: Delta,
    pub share_lost: f64,
    pub worst: String,
    pub statuses: String,
    /// How many segments are kept, and how many rejected.
    pub segments: [usize; 2],
    streams: StreamSet,
}

impl From<Report> for Row {
    fn from(report: Report) -> Self {
        Self {
            verdict: report.verdict,
            is_deep: report.deep,
            length: report.duration_ns.since_zero(),
            share_lost: report.share_lost,
            worst: report.worst(),
            segments: [Decision::Keep, Decision::Reject]
                .map(|decision| report.segments.iter().filter(|each| each.verdict == decision).count()),
            streams: StreamSet::of(&report),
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
    Accepted,
    Rejected,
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
    pub const ALL: [(Self, &str); 5] = [
        (Self::All, "All"),
        (Self::Failed, "Failed"),
        (Self::Undecided, "Undecided"),
        (Self::Accepted, "Accepted"),
        (Self::Rejected, "Rejected"),
    ];
}

type Numbered = (usize, Row);

/// Recordings are named by their index in the queue.
pub struct QueueTableState {
    pub queue: Queue,
    pub(super) profile: Option<ProfileFile>,
    pub(super) worker: Option<WorkerCommand>,
    /// How many results are still to come.
    awaited: usize,
    pub rows: Vec<Option<Row>>,
    pub listing: Listing,
    pub order: Vec<usize>,
    /// The row that the keys act on. Until they have moved it, that is the first.
    cursor: Option<usize>,
    /// The one that the window holds.
    pub open: Option<usize>,
    /// Where that one's playhead was put when it opened, until its analysis is done.
    pub(super) opened_at: Option<Time>,
    /// Those that have been ruled on in this window, in order.
    pub(super) ruled: Vec<usize>,
    /// The streams that most of the recordings have.
    usual: Option<StreamSet>,
    pub is_shown: bool,
    job: Job,
    results: (Sender<Numbered>, Receiver<Numbered>),
}

impl Drop for QueueTableState {
    fn drop(&mut self) {
        self.job.cancel();
    }
}

impl QueueTableState {
    pub(super) fn new(queue: Queue, profile: Option<ProfileFile>, worker: Option<WorkerCommand>) -> Self {
        let listing =
            Listing { column: Column::Verdict, is_reversed: false, showing: Showing::All, search: String::new() };
        Self {
            queue,
            profile,
            worker,
            awaited: 0,
            rows: Vec::new(),
            listing,
            order: Vec::new(),
            cursor: None,
            open: None,
            opened_at: None,
            ruled: Vec::new(),
            usual: None,
            is_shown: true,
            job: Job::default(),
            results: channel(),
        }
    }

    /// Whether its table or one of its recordings is on show.
    pub fn is_in_use(&self) -> bool {
        self.is_shown || self.open.is_some()
    }

    /// For when the window turns to something that is not one of the queue's recordings.
    pub(super) fn leave_item(&mut self, shows_table: bool) {
        self.open = None;
        self.is_shown = shows_table;
    }

    pub(super) fn options(&self) -> Options {
        options_of(self.profile.as_ref())
    }

    pub(super) fn check_all(&mut self, wake: &Wake) {
        std::mem::take(&mut self.job).cancel();
        self.results = channel();
        self.rows = self.queue.items.iter().map(|_| None).collect();
        self.awaited = 0;
        self.check((0..self.rows.len()).collect(), wake);
        self.arrange();
    }

    /// A check of timing alone is quick, so empty rows get that verdict first, before any signals are decoded.
    pub(super) fn check(&mut self, indices: Vec<usize>, wake: &Wake) {
        let options = self.options();
        let mut rounds = vec![(indices.clone(), options.clone())];
        if options.is_deep() {
            let empty = indices.into_iter().filter(|&index| self.rows[index].is_none()).collect();
            rounds.insert(0, (empty, Options { deep: Some(false), ..options }));
        }
        self.awaited += rounds.iter().map(|(indices, _)| indices.len()).sum::<usize>();
        let job = self.job.clone();
        let sender = self.results.0.clone();
        let wake = Arc::clone(wake);
        let items = self.queue.items.clone();
        let worker = self.worker.clone();
        hyperframes_engine::threads::spawn("queue", move || {
            for (indices, options) in rounds {
                let inputs_of = |index: usize| items[indices[index]].inputs();
                let checker = || {
                    let mut checker = Checker::new(&options, worker.as_ref(), None);
                    let job = &job;
                    move |index: usize| checker.check(&inputs_of(index), job)
                };
                let send = |index: usize, checked: Checked| {
                    sender.send((indices[index], checked.report.into())).map(|()| wake())
                };
                check::in_parallel(indices.len(), &job, checker, send).ok();
            }
        });
    }

    pub(super) fn poll(&mut self) {
        let mut arrived = 0;
        for (index, row) in self.results.1.try_iter() {
            self.rows[index] = Some(row);
            arrived += 1;
        }
        self.awaited = self.awaited.saturating_sub(arrived);
        if arrived > 0 {
            self.usual = StreamSet::usual(self.rows.iter().flatten().map(|row| &row.streams)).cloned();
            self.arrange();
        }
    }

    /// How a recording that passes differs from most others. Only a profile could fail it for that.
    pub fn oddity(&self, item: usize) -> Option<String> {
        let row = self.rows[item].as_ref().filter(|row| row.verdict == Verdict::Pass && self.profile.is_none())?;
        Some(format!("Unlike most of the queue, {}", row.streams.difference_from(self.usual.as_ref()?)?))
    }

    /// The listed recordings, each with its verdict and the worst that is known of it.
    pub(super) fn listed_verdicts(&self) -> Vec<(usize, &'static str, String)> {
        let listed = |&item: &usize| match &self.rows[item] {
            Some(row) => (item, row.verdict.name(), self.oddity(item).unwrap_or_else(|| row.worst.clone())),
            None => (item, "", String::new()),
        };
        self.order.iter().map(listed).collect()
    }

    /// How many recordings still await their last verdict.
    pub fn unchecked(&self) -> usize {
        self.awaited.min(self.rows.len())
    }

    pub fn cursor(&self) -> Option<usize> {
        self.cursor.filter(|item| self.order.contains(item)).or(self.order.first().copied())
    }

    pub(super) fn point_at(&mut self, item: usize) {
        self.cursor = Some(item);
    }

    pub(super) fn sort_by_next_column(&mut self) {
        let next = Column::ALL.into_iter().cycle().skip_while(|&column| column != self.listing.column).nth(1);
        self.listing.column = next.unwrap_or(Column::Name);
        self.listing.is_reversed = false;
    }

    pub(super) fn show_by_next_filter(&mut self) {
        let all = Showing::ALL.into_iter().map(|(showing, _)| showing).cycle();
        self.listing.showing =
            all.skip_while(|&showing| showing != self.listing.showing).nth(1).unwrap_or(Showing::All);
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
            let row = self.rows[item].as_ref();
            let ruling = self.queue.ruling(item);
            let texts =
                [Some(&self.queue.items[item].name), row.map(|row| &row.worst), ruling.map(|ruling| &ruling.note)];
            let is_shown = match self.listing.showing {
                Showing::All => true,
                Showing::Failed => row.is_some_and(|row| row.verdict == Verdict::Fail),
                Showing::Undecided => ruling.is_none(),
                Showing::Accepted => ruling.is_some_and(|ruling| ruling.accepted),
                Showing::Rejected => ruling.is_some_and(|ruling| !ruling.accepted),
            };
            is_shown
                && (search.is_empty() || texts.into_iter().flatten().any(|text| text.to_lowercase().contains(&search)))
        };
        let mut order: Vec<usize> = (0..self.rows.len()).filter(is_listed).collect();
        order.sort_by(|&a, &b| self.compare(a, b));
        self.order = order;
    }
}
