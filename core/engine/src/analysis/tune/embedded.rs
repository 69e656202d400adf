//! The assembler that some settings describe, for a program that pushes its own frames.

use hyperframes_model::assemble::{Assembler, Closed, CutRules, Fate, Frame, Mark, Output};
use hyperframes_model::{Delta, Time};

use super::TuneError;
use crate::schema::settings::{Level, Settings};

/// A time further ahead of all before it is on another clock. Each window up to it would be given out.
const MAX_LEAP_WINDOWS: usize = 1_000_000;

pub struct Embedded<T> {
    streams: Vec<String>,
    /// For each stream, whether its frames cut.
    cuts: Vec<bool>,
    rules: CutRules,
    settings: Settings,
    /// Without an origin, it begins with the first time that it is given.
    assembler: Option<Assembler<T>>,
    newest: Time,
    outputs: Vec<Output<T>>,
    /// The late frames that no hyperframe has taken, where the policy queues them.
    pub queued: Vec<Frame<T>>,
    /// For each stream, how many frames were dropped as late, or evicted from a full buffer.
    pub lost: Vec<usize>,
}

impl<T: Clone> Embedded<T> {
    pub fn new(streams: Vec<String>, settings: &Settings, origin: Option<Time>) -> Result<Self, TuneError> {
        let needs_files =
            settings.level == Level::Scene || settings.snap.is_some() || settings.split_jumps || settings.per_source;
        if needs_files || !settings.cut_where.is_empty() {
            let cause =
                "scenes, snap, split-jumps, per-source and cut-where need a recording, which an assembler has not";
            return Err(TuneError::Unfit(cause.to_owned()));
        }
        if let Some((_, name)) = streams.iter().enumerate().find(|&(place, name)| streams[..place].contains(name)) {
            return Err(TuneError::Unfit(format!("the stream \"{name}\" is named twice")));
        }
        let mut own = Self {
            lost: vec![0; streams.len()],
            cuts: vec![false; streams.len()],
            streams,
            rules: super::cut::rules_without_count(settings),
            settings: settings.clone(),
            assembler: None,
            newest: Time::MIN,
            outputs: Vec::new(),
            queued: Vec::new(),
        };
        for name in &settings.cut_on {
            let stream = own.number_of(name)?;
            own.cuts[stream] = true;
        }
        if let Some(count) = &settings.count {
            own.rules.count = Some((count.stream.as_deref().map_or(Ok(0), |name| own.number_of(name))?, count.value));
        }
        // An assembler is made even without an origin, so that bad settings are refused here and not at the first frame.
        own.assembler_at(origin.unwrap_or(Time::ZERO))?;
        if origin.is_none() {
            own.assembler = None;
        }
        Ok(own)
    }

    pub fn streams(&self) -> &[String] {
        &self.streams
    }

    pub fn number_of(&self, name: &str) -> Result<usize, TuneError> {
        let unknown =
            || TuneError::Unfit(format!("there is no stream \"{name}\"; there are {}", self.streams.join(", ")));
        self.streams.iter().position(|own| own == name).ok_or_else(unknown)
    }

    /// The assembler and its outputs, unless `time` leaps too far ahead. If there is none yet, it begins at `time`.
    fn assembler_at(&mut self, time: Time) -> Result<(&mut Assembler<T>, &mut Vec<Output<T>>), TuneError> {
        let step = self.rules.slide.or(self.rules.window).unwrap_or(Delta::DAY);
        if self.assembler.is_some() && time - self.newest > step * MAX_LEAP_WINDOWS {
            let cause = format!(
                "{} ns is over a million windows after {} ns; are the times and the origin on one clock?",
                time.as_nanos(),
                self.newest.as_nanos()
            );
            return Err(TuneError::Unfit(cause));
        }
        self.newest = if self.assembler.is_some() { self.newest.max(time) } else { time };
        let assembler = match &mut self.assembler {
            Some(assembler) => assembler,
            none => none.insert(Assembler::new(self.rules, self.settings.closing(), self.streams.len(), time)?),
        };
        Ok((assembler, &mut self.outputs))
    }

    fn closed(&mut self) -> Vec<Closed<T>> {
        let mut closed = Vec::new();
        for output in self.outputs.drain(..) {
            match output {
                Output::Closed(own) => closed.push(own),
                Output::Queued(frame) => self.queued.push(frame),
                Output::Evicted(frame) => self.lost[frame.stream] += 1,
                _ => {}
            }
        }
        closed
    }

    pub fn push(&mut self, frame: Frame<T>) -> Result<Vec<Closed<T>>, TuneError> {
        let cuts = self.cuts[frame.stream];
        self.assembler_at(frame.time)?;
        let (assembler, outputs) = self.assembler_at(frame.arrival)?;
        if cuts {
            assembler.tick(frame.arrival, outputs);
            assembler.mark(frame.time, Mark::Event, outputs);
        }
        let stream = frame.stream;
        let fate = assembler.push(frame, outputs);
        self.lost[stream] += usize::from(fate == Fate::Dropped);
        Ok(self.closed())
    }

    /// Before the first frame, there is nothing to close.
    pub fn tick(&mut self, now: Time) -> Result<Vec<Closed<T>>, TuneError> {
        if self.assembler.is_some() {
            let (assembler, outputs) = self.assembler_at(now)?;
            assembler.tick(now, outputs);
        }
        Ok(self.closed())
    }

    /// Promises that the stream will send nothing earlier than `bound`.
    pub fn promise(&mut self, stream: usize, bound: Time) -> Result<Vec<Closed<T>>, TuneError> {
        let (assembler, outputs) = self.assembler_at(bound)?;
        assembler.promise(stream, bound, outputs);
        Ok(self.closed())
    }

    /// Closes all that is open. The next frame begins anew.
    pub fn finish(&mut self) -> Vec<Closed<T>> {
        if let Some(assembler) = self.assembler.take() {
            assembler.finish(Time::MIN, &mut self.outputs);
        }
        self.closed()
    }
}
