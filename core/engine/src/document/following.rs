//! A document whose recording grows.

use std::sync::Arc;

use super::live::{Follow, LiveStatus, WatchOptions};
use super::opening::Change;
use super::{Document, DocumentEvents};
use crate::recording::{Recording, Request};
use crate::review::project::Project;

pub(super) struct Live {
    /// `None` once the watch has ended.
    follow: Option<Follow>,
    /// It holds the spool for as long as the recording is open.
    status: LiveStatus,
}

impl Live {
    /// Hands the watch another way to read, and says whether there is one to take it.
    pub fn amend(&self, request: &Request) -> bool {
        let Some(follow) = &self.follow else { return false };
        let mut request = request.clone();
        request.places.retain(|_, place| place.basis.is_correction());
        follow.amend(request);
        true
    }

    pub fn abandon(&mut self) {
        self.follow = None;
    }
}

fn has_same_streams(before: &Recording, after: &Recording) -> bool {
    let shape = |each: crate::recording::StreamRef<'_>| {
        (each.id(), each.stream.id().to_owned(), each.content.table().map(|table| table.channels.len()), each.role())
    };
    before.request() == after.request() && before.streams().map(shape).eq(after.streams().map(shape))
}

impl Document {
    /// Watches live inputs, in place of what is open.
    pub fn follow(&mut self, options: WatchOptions, request: Request) {
        self.close();
        self.live = Some(Live {
            follow: Some(Follow::start(options, request, Arc::clone(&self.wake))),
            status: LiveStatus::default(),
        });
    }

    /// Ends the watch. All that has come is then opened as an ordinary recording.
    pub fn stop_following(&self) {
        self.live.iter().flat_map(|live| &live.follow).for_each(Follow::stop);
    }

    pub fn is_following(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.follow.is_some())
    }

    /// Of the watch that the recording comes from, also once that has ended.
    pub fn live_status(&self) -> Option<&LiveStatus> {
        self.live.as_ref().map(|live| &live.status)
    }

    pub(super) fn poll_live(&mut self, events: &mut DocumentEvents) {
        let Some(live) = &mut self.live else { return };
        let Some((status, recording, ending)) = live.follow.as_ref().map(Follow::poll) else { return };
        if let Some(status) = status {
            live.status = status;
        }
        if ending.is_some() {
            live.follow = None;
        }
        if let Some(recording) = recording {
            events.has_grown = has_same_streams(&self.recording, &recording);
            events.has_new_recording = !events.has_grown;
            if self.recording.sources().is_empty() {
                let settings = recording.request().profile.as_ref().map(|profile| profile.settings.clone());
                events.project = Some(Project { settings: settings.unwrap_or_default(), ..Project::default() });
            }
            self.recording = recording;
            self.passes.start(&self.recording, &self.wake);
        }
        if let Some(ending) = ending {
            events.problems.extend(ending.problem);
            match ending.request.filter(|_| !self.recording.sources().is_empty()) {
                Some(request) => {
                    self.load(Request { places: self.recording.places().clone(), ..request }, Change::Amend)
                }
                None => self.live = None,
            }
        }
    }
}
