//! State shared between an owner and one worker thread, which sleeps until there is work.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

struct Shared<T> {
    /// The state, and whether the owner is gone.
    state: Mutex<(T, bool)>,
    changed: Condvar,
}

/// The owner's end. Dropping it ends the worker.
pub(crate) struct WorkerHandle<T>(Arc<Shared<T>>);

/// The worker's end.
pub(crate) struct WorkerContext<T>(Arc<Shared<T>>);

impl<T: Send + 'static> WorkerHandle<T> {
    pub fn spawn(name: &str, state: T, work: impl FnOnce(&WorkerContext<T>) + Send + 'static) -> Self {
        let shared = Arc::new(Shared { state: Mutex::new((state, false)), changed: Condvar::new() });
        let context = WorkerContext(Arc::clone(&shared));
        crate::threads::spawn(name, move || work(&context));
        Self(shared)
    }

    /// Reads the state, and lets the worker sleep.
    pub fn read<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&self.0.state.lock().0)
    }

    /// Changes the state, and has the worker look at it.
    pub fn with<R>(&self, use_state: impl FnOnce(&mut T) -> R) -> R {
        let result = use_state(&mut self.0.state.lock().0);
        self.0.changed.notify_one();
        result
    }
}

impl<T> Drop for WorkerHandle<T> {
    fn drop(&mut self) {
        self.0.state.lock().1 = true;
        self.0.changed.notify_one();
    }
}

impl<T> WorkerContext<T> {
    /// Waits until `find_work` finds some; `None` once the owner is gone.
    pub fn wait<W>(&self, mut find_work: impl FnMut(&mut T) -> Option<W>) -> Option<W> {
        let mut guard = self.0.state.lock();
        while !guard.1 {
            if let Some(work) = find_work(&mut guard.0) {
                return Some(work);
            }
            self.0.changed.wait(&mut guard);
        }
        None
    }

    /// `None` once the owner is gone.
    pub fn with<R>(&self, use_state: impl FnOnce(&mut T) -> R) -> Option<R> {
        let (state, is_closed) = &mut *self.0.state.lock();
        (!*is_closed).then(|| use_state(state))
    }
}
