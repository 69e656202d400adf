//! Passes FFmpeg's messages on to `tracing`, under the target `ffmpeg`.

use std::ffi::{CStr, c_char, c_int, c_void};

use ffmpeg_next::ffi;

/// How C passes a `va_list` to a function.
#[cfg(all(target_arch = "x86_64", not(windows)))]
type Arguments = *mut ffi::__va_list_tag;
#[cfg(not(all(target_arch = "x86_64", not(windows))))]
type Arguments = ffi::va_list;

pub(crate) fn install() {
    // SAFETY: the callback is static, and safe to call from any thread.
    unsafe { ffi::av_log_set_callback(Some(pass_on)) };
}

/// Faults reach the user as findings, so FFmpeg's errors only inform, and the rest is for debugging.
unsafe extern "C" fn pass_on(context: *mut c_void, level: c_int, format: *const c_char, arguments: Arguments) {
    let is_error = level <= ffi::AV_LOG_ERROR;
    let is_wanted = if is_error {
        tracing::enabled!(target: "ffmpeg", tracing::Level::INFO)
    } else {
        level <= ffi::AV_LOG_INFO && tracing::enabled!(target: "ffmpeg", tracing::Level::DEBUG)
    };
    if !is_wanted {
        return;
    }
    let mut line = [0; 1024];
    let mut has_prefix = 1;
    // SAFETY: the arguments are FFmpeg's own, and it ends the text with a zero within the given size.
    let text = unsafe {
        ffi::av_log_format_line(context, level, format, arguments, line.as_mut_ptr(), 1024, &raw mut has_prefix);
        CStr::from_ptr(line.as_ptr()).to_string_lossy()
    };
    if is_error {
        tracing::info!(target: "ffmpeg", "{}", text.trim_end());
    } else {
        tracing::debug!(target: "ffmpeg", "{}", text.trim_end());
    }
}
