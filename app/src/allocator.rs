//! Makes the system's allocator give large blocks back.

/// Left alone, glibc raises these limits up to 32 MB as blocks are freed. Each thread's heap then keeps what an
/// opening or an analysis has needed for a moment, which for ten hours comes to about 100 MB.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the allocator has no other interface")]
pub fn return_large_blocks() {
    for (parameter, bytes) in [(libc::M_MMAP_THRESHOLD, 3 << 20), (libc::M_TRIM_THRESHOLD, 8 << 20)] {
        // SAFETY: both only set a limit, and the window calls this before it starts a thread.
        unsafe { libc::mallopt(parameter, bytes) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn return_large_blocks() {}
