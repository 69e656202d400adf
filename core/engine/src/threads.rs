//! Background threads.

/// Starts a named thread that nobody joins.
///
/// # Panics
/// If the system can start no more threads.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().name(name.to_owned()).spawn(work).expect("the system can start a thread");
}

/// Lets playback and drawing go first, for this thread and the decoder threads that it starts.
pub(crate) fn yield_to_playback() {
    // On other Unix systems the call would slow the whole process.
    #[cfg(target_os = "linux")]
    rustix::process::nice(15).ok();
    // Its decoder threads keep their priority, but get packets only from this one.
    #[cfg(windows)]
    thread_priority::set_current_thread_priority(thread_priority::ThreadPriority::Os(
        thread_priority::WinAPIThreadPriority::Lowest.into(),
    ))
    .ok();
}
