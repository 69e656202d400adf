//! One source's hyperframes in a replay, and how far they have been sent.

use hyperframes_model::Time;
use hyperframes_model::assemble::Window;
use twox_hash::XxHash3_128;

use super::entries::{Entries, Label, Shed};
use super::pictures::Store;
use super::{Options, PublishError};
use crate::analysis::tune::StreamGroup;
use crate::output::line::Assembled;

pub(super) struct Series<'a> {
    assembled: &'a Assembled,
    part: &'a StreamGroup,
    source: String,
    pub shard: usize,
    /// A hash of its files, their alignments and the settings.
    identity: String,
    /// The field under which Redis keeps its checkpoint.
    pub key: String,
    /// The identity, and what tells this replay from others.
    name: String,
    first: usize,
    pub next: usize,
    entries: Entries,
    /// Whether Redis has been seen to have a checkpoint of this replay.
    has_checkpoint: bool,
    /// The run whose checkpoint was there at the start, if that is to be sent again.
    replaced: Option<String>,
}

impl<'a> Series<'a> {
    pub fn new(recording: &str, assembled: &'a Assembled, part: &'a StreamGroup, options: &Options) -> Self {
        let source = assembled.source_of(part).map_or(recording.to_owned(), |source| {
            format!("{recording}/{}", source.file.within_recording(0).display())
        });
        let describe = |&stream: &usize| {
            let each = assembled.recording.stream(stream);
            let place = assembled.recording.place_of(each.source);
            let span = each.stream.span();
            format!(
                "{} {} {} {} {};",
                each.stream.id(),
                each.source.fingerprint.hash,
                span.start.as_nanos(),
                span.end.as_nanos(),
                place.drift_ppb
            )
        };
        // Markers move boundaries without a change to any setting.
        let mut starts = String::new();
        if assembled.windowing.settings.needs_analysis() {
            starts.extend(part.windows.iter().map(|window| format!(" {}", window.span.start.as_nanos())));
        }
        let facts = [
            source.clone(),
            part.streams.iter().map(describe).collect(),
            assembled.windowing.settings.flags().join(" "),
            part.windows.len().to_string() + &starts,
        ];
        let identity = format!("{:016x}", XxHash3_128::oneshot(facts.join("\n").as_bytes()) >> 64);
        let shard = options.address.shard_of(&source);
        let first = part
            .windows
            .holding(options.from)
            .next()
            .unwrap_or_else(|| part.windows.index_at(options.from) + usize::from(options.from > Time::ZERO));
        let key = format!("{identity}@{first}");
        Self {
            assembled,
            part,
            source,
            shard,
            name: String::new(),
            identity,
            key,
            first,
            next: first,
            entries: Entries::default(),
            has_checkpoint: false,
            replaced: None,
        }
    }

    /// Goes on from the `checkpoint` in Redis, even if a concurrent run has set it. With `again`, the checkpoint that
    /// is found at the start is ignored. Gives `false` if another run has started the replay over since.
    pub fn resume(&mut self, checkpoint: Option<&String>, run: &str, again: bool) -> bool {
        let known = checkpoint
            .and_then(|checkpoint| checkpoint.split_once(' '))
            .and_then(|(run, next)| Some((run, next.parse().ok()?)));
        if self.name.is_empty() && again {
            self.replaced = known.map(|(run, _)| run.to_owned());
        }
        let (run, next) = known.filter(|(run, _)| Some(*run) != self.replaced.as_deref()).unwrap_or((run, self.first));
        let name = format!("{}-{run}", self.identity);
        let is_started_over = self.has_checkpoint && known.is_some() && name != self.name;
        self.has_checkpoint = known.is_some_and(|(own, _)| own == run);
        self.name = name;
        self.next = next;
        self.entries.shed = Shed::default();
        !is_started_over
    }

    /// The name of the run and the index of the next hyperframe, as [`Self::resume`] reads them.
    pub fn checkpoint(&self) -> String {
        format!("{} {}", &self.name[self.identity.len() + 1..], self.next)
    }

    /// How many it has in all, and how many of those are behind it.
    pub fn counts(&self) -> [usize; 2] {
        [self.part.windows.len(), self.next.min(self.part.windows.len())].map(|end| end.saturating_sub(self.first))
    }

    /// Its next hyperframe, and when a live system would have had it.
    pub fn upcoming(&self) -> Option<(Window, Time)> {
        let window = self.part.windows.get(self.next)?;
        let closure = self.part.replay().and_then(|replay| replay.closure(window.index));
        Some((window, closure.map_or(window.span.end, |closure| closure.at)))
    }

    /// The entry of `window`, which is its next, and what was shed of it. See [`Entries::take`].
    pub fn take(
        &mut self,
        window: Window,
        priority: Option<&[String]>,
        store: Option<&mut Store<'_>>,
    ) -> Result<(Option<String>, usize), PublishError> {
        let (part, assembled) = (self.part, self.assembled);
        let held = |(own, &stream): (usize, &usize)| {
            let mut all = part.present(own, window);
            all.extend(part.replay().into_iter().flat_map(|replay| replay.carried(own, window.index)));
            all.sort_by_key(|run| run.start);
            (Some(assembled.recording.stream(stream)), all)
        };
        let payloads =
            self.entries.payloads(part.streams.iter().enumerate().map(held), window.span.start, priority, store)?;
        self.next += 1;
        let label = Label {
            identity: &self.identity,
            series: &self.name,
            source: &self.source,
            first: self.first,
            is_last: self.next == part.windows.len(),
        };
        self.entries
            .take(payloads, label, |payloads| assembled.line(part, &part.hyperframe(window), payloads.into_iter()))
    }
}
