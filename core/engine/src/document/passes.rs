//! Runs each stream's analysis in the background, a few at a time.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use hyperframes_formats::{Content, Job};
use hyperframes_media::VideoTrack;
use hyperframes_model::{StreamKind, Timing};
use parking_lot::Mutex;

use super::Wake;
use super::proxy::Proxy;
use crate::analysis::signals::{self, Analysis, Observer};
use crate::recording::{Recording, StreamRef};
use crate::threads::{spawn, yield_to_playback};

/// Each video decoder uses all cores by itself.
const WORKERS: usize = 2;

struct Pass {
    content: Content,
    /// Its findings lie on this.
    timing: Arc<Timing>,
    job: Job,
    proxy: Option<Arc<Proxy>>,
    /// The newest result that has not been polled, and whether it is the last.
    fresh: Mutex<Option<(Analysis, bool)>>,
}

impl Pass {
    fn run(&self, each: StreamRef<'_>, wake: &Wake) {
        let publish = |analysis, is_last| {
            *self.fresh.lock() = Some((analysis, is_last));
            wake();
        };
        let writer = self.proxy.as_deref().map(|proxy| RefCell::new(proxy.writer()));
        let observer = Observer {
            publish: &|so_far| publish(so_far, false),
            see: &|decoded| writer.iter().for_each(|writer| writer.borrow_mut().take(decoded)),
        };
        let analysis = signals::run(each, &self.job, Some(&observer));
        if let Some(writer) = writer {
            writer.into_inner().finish(analysis.is_some());
        }
        if let Some(analysis) = analysis {
            publish(analysis, true);
        }
    }
}

#[derive(Default)]
pub(super) struct Passes {
    /// One for each stream, with whether it has finished.
    passes: Vec<(Arc<Pass>, bool)>,
    analyses: Vec<Arc<Analysis>>,
}

impl Passes {
    pub fn analyses(&self) -> &[Arc<Analysis>] {
        &self.analyses
    }

    pub fn proxy(&self, track: &Arc<VideoTrack>) -> Option<&Arc<Proxy>> {
        let mut passes = self.passes.iter().map(|(pass, _)| pass);
        passes.find(|pass| matches!(&pass.content, Content::Video(own) if Arc::ptr_eq(own, track)))?.proxy.as_ref()
    }

    /// Starts the passes that `recording` lacks. Those of streams that it has kept go on.
    pub fn start(&mut self, recording: &Arc<Recording>, wake: &Wake) {
        let mut old: Vec<_> = self.passes.drain(..).zip(self.analyses.drain(..)).collect();
        let mut queue = Vec::new();
        // What is still being written is analysed once it is whole.
        let is_skipped = recording.is_growing();
        for each in recording.streams() {
            let timing = &each.source.streams[each.number].timing;
            let kept = old
                .iter()
                .position(|((pass, _), _)| pass.content.is(each.content) && Arc::ptr_eq(&pass.timing, timing))
                .map(|index| old.swap_remove(index));
            let (pass, analysis) = kept.map_or((None, Arc::default()), |(pass, analysis)| (Some(pass), analysis));
            self.analyses.push(analysis);
            if let Some(pass) = pass.filter(|(pass, is_done)| *is_done || !pass.job.is_cancelled()) {
                self.passes.push(pass);
                continue;
            }
            let pass = Arc::new(Pass {
                content: each.content.clone(),
                timing: Arc::clone(timing),
                job: Job::default(),
                proxy: if is_skipped { None } else { Proxy::of(each).map(Arc::new) },
                fresh: Mutex::default(),
            });
            if !is_skipped {
                queue.push((each.index, Arc::clone(&pass)));
            }
            self.passes.push((pass, is_skipped));
        }
        for ((pass, _), _) in old {
            pass.job.cancel();
        }

        // Sound and tables are quick, and should not wait behind a long video.
        queue.sort_by_key(|(_, pass)| pass.content.kind() == StreamKind::Video);
        let workers = WORKERS.min(queue.len());
        let queue = Arc::new(Mutex::new(VecDeque::from(queue)));
        for _ in 0..workers {
            let (queue, recording, wake) = (Arc::clone(&queue), Arc::clone(recording), Arc::clone(wake));
            spawn("analyse", move || {
                yield_to_playback();
                let pending = std::iter::from_fn(|| queue.lock().pop_front());
                for (index, pass) in pending.filter(|(_, pass)| !pass.job.is_cancelled()) {
                    pass.run(recording.stream(index), &wake);
                }
            });
        }
    }

    /// Takes in new results, and says whether there were any.
    pub fn poll(&mut self) -> bool {
        let mut has_news = false;
        for ((pass, is_done), analysis) in self.passes.iter_mut().zip(&mut self.analyses) {
            if let Some((fresh, is_last)) = pass.fresh.lock().take() {
                *analysis = Arc::new(fresh);
                *is_done = is_last;
                has_news = true;
            }
        }
        has_news
    }

    fn unfinished(&self) -> impl Iterator<Item = (usize, &Job)> {
        self.passes
            .iter()
            .enumerate()
            .filter(|(_, (_, is_done))| !is_done)
            .map(|(stream, (pass, _))| (stream, &pass.job))
    }

    /// The stream that is furthest along, and how far.
    pub fn progress(&self) -> Option<(usize, f64)> {
        let running = self.unfinished().filter(|(_, job)| !job.is_cancelled());
        running.map(|(stream, job)| (stream, job.fraction())).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The same for a proxy that is made after its video's analysis.
    pub fn proxy_progress(&self) -> Option<(usize, f64)> {
        let mut passes = self.passes.iter().enumerate();
        passes.find_map(|(stream, (pass, _))| Some((stream, pass.proxy.as_ref()?.backfill_progress()?)))
    }

    pub fn is_stopped(&self) -> bool {
        self.unfinished().any(|(_, job)| job.is_cancelled())
    }

    pub fn cancel(&self) {
        self.unfinished().for_each(|(_, job)| job.cancel());
        self.passes.iter().filter_map(|(pass, _)| pass.proxy.as_ref()).for_each(|proxy| proxy.stop_backfill());
    }
}

impl Drop for Passes {
    fn drop(&mut self) {
        self.cancel();
    }
}
