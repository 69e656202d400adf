//! What the cameras and lanes show: the open recording, the preview of a sync, or another recording beside it.

use std::path::PathBuf;
use std::sync::Arc;

use hyperframes_engine::VideoTrack;
use hyperframes_engine::analysis::signals::Analysis;
use hyperframes_engine::document::check::Options;
use hyperframes_engine::document::{Document, Proxy};
use hyperframes_engine::recording::{Recording, StreamRef};
use hyperframes_engine::schema::workspace::Pane;
use hyperframes_model::Delta;

use super::Session;
use super::catalogue::Catalogue;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Take {
    Open,
    Preview,
    Beside,
}

#[derive(Clone, Copy)]
pub struct Footage<'a> {
    pub take: Take,
    pub recording: &'a Recording,
    pub analyses: &'a [Arc<Analysis>],
    pub catalogue: &'a Catalogue,
    /// How far its timeline is ahead of the playhead's.
    pub ahead: Delta,
}

/// Another recording on the same playhead. It is only looked at: no verdict, project or export takes it in.
pub struct Beside {
    pub document: Document,
    catalogue: Catalogue,
    /// Where it starts on the open recording's timeline.
    pub start: Delta,
}

impl Session {
    /// The open recording, as a sync would place it while one is proposed.
    pub fn footage(&self) -> Footage<'_> {
        let (analyses, catalogue) = (self.document.analyses(), &self.looking.catalogue);
        let open = Footage { take: Take::Open, recording: self.recording(), analyses, catalogue, ahead: Delta::ZERO };
        match self.syncing.proposal.as_ref().and(self.syncing.preview.as_ref()) {
            Some((recording, ahead)) => Footage { take: Take::Preview, recording, ahead: *ahead, ..open },
            None => open,
        }
    }

    pub fn proxy(&self, track: &Arc<VideoTrack>) -> Option<&Arc<Proxy>> {
        self.document.proxy(track).or_else(|| self.beside.as_ref()?.document.proxy(track))
    }

    pub fn footage_beside(&self) -> Option<Footage<'_>> {
        let Beside { document, catalogue, start } = self.beside.as_ref()?;
        let (recording, analyses) = (document.recording(), document.analyses());
        Some(Footage { take: Take::Beside, recording, analyses, catalogue, ahead: Delta::ZERO - *start })
    }

    /// For a stream of the recording beside, the open recording's stream of the same name.
    pub fn counterpart(&self, footage: Footage<'_>, each: StreamRef<'_>) -> Option<StreamRef<'_>> {
        if footage.take != Take::Beside {
            return None;
        }
        self.recording().streams().find(|own| own.short_name == each.short_name)
    }

    pub(super) fn lay_beside(&mut self, input: PathBuf) {
        let mut document = Document::new(Arc::clone(&self.wake));
        document.open(Options::default().request(&[input]));
        self.beside = Some(Beside { document, catalogue: Catalogue::default(), start: Delta::ZERO });
        self.show(Pane::Beside);
    }

    pub(super) fn poll_beside(&mut self) {
        let Some(beside) = &mut self.beside else { return };
        let events = beside.document.poll();
        if events.has_new_recording {
            beside.catalogue = Catalogue::of(beside.document.recording());
        }
        self.revision += u64::from(events.has_new_recording || events.has_new_analysis);
        for problem in events.problems {
            self.notices.problem(problem);
        }
        if events.has_failed_to_replace {
            self.beside = None;
        }
    }
}

impl Drop for Beside {
    fn drop(&mut self) {
        self.document.close();
    }
}
