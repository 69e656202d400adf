//! Makes a small picture of each recording of a queue that is in sight.

use std::collections::HashMap;
use std::sync::Arc;

use hyperframes_formats::{Content, ImportChoices, Job};
use hyperframes_media::{Converter, Picture, Size, VideoDecoder};

use super::Wake;
use super::worker_thread::WorkerHandle;
use crate::recording::Request;
use crate::review::Snapshot;
use crate::review::queue::Item;

const BOUNDS: Size = Size { width: 128, height: 72 };
/// So many pictures are kept. Each takes under 40 kB.
const MAX_KEPT: usize = 500;

#[derive(Default)]
struct State {
    wanted: Vec<Item>,
    made: HashMap<std::path::PathBuf, Option<Arc<Picture>>>,
}

pub struct Covers {
    worker: WorkerHandle<State>,
    job: Job,
}

/// From the middle of the first camera, since many recordings begin in the dark.
fn cover(item: &Item, job: &Job) -> Option<Picture> {
    let snapshot = Snapshot::open(Request::new(item.inputs(), ImportChoices::default()), job).ok()?;
    let Content::Video(track) = snapshot.recording.streams().next()?.content else { return None };
    let keyframe = track.timing.keyframe_of(track.timing.len() / 2).unwrap_or(0);
    let decoded = VideoDecoder::open(track).ok()?.frame(keyframe).ok()?;
    Converter::default().picture(&decoded, track.size.shrunk_to_fit(BOUNDS)).ok()
}

impl Covers {
    pub fn new(wake: Wake) -> Self {
        let job = Job::default();
        let own = job.clone();
        let worker = WorkerHandle::spawn("covers", State::default(), move |context| {
            crate::threads::yield_to_playback();
            let lacking =
                |state: &mut State| state.wanted.iter().find(|item| !state.made.contains_key(&item.project)).cloned();
            while let Some(item) = context.wait(lacking) {
                let picture = hyperframes_formats::job::catch_panic(|| cover(&item, &own)).ok().flatten();
                context.with(|state| state.made.insert(item.project, picture.map(Arc::new)));
                wake();
            }
        });
        Self { worker, job }
    }

    /// Asks for those of `items`, and gives the ones that are ready.
    pub fn fetch(&self, items: Vec<Item>) -> Vec<Option<Arc<Picture>>> {
        self.worker.with(|State { wanted, made }| {
            *wanted = items;
            if made.len() > MAX_KEPT {
                made.retain(|project, _| wanted.iter().any(|item| item.project == *project));
            }
            wanted.iter().map(|item| made.get(&item.project).cloned().flatten()).collect()
        })
    }
}

impl Drop for Covers {
    fn drop(&mut self) {
        self.job.cancel();
    }
}
