//! On Windows the program has no console of its own, so that none opens beside its window.

use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Console::{
    ATTACH_PARENT_PROCESS, AttachConsole, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};

/// Joins the console of the shell that started the program, if there is one.
#[expect(unsafe_code, reason = "the console has no other interface")]
pub fn attach() {
    let given = [
        (STD_INPUT_HANDLE, std::io::stdin().as_raw_handle()),
        (STD_OUTPUT_HANDLE, std::io::stdout().as_raw_handle()),
        (STD_ERROR_HANDLE, std::io::stderr().as_raw_handle()),
    ];
    // SAFETY: nothing has used the standard streams yet, and the handles are this process's own.
    unsafe {
        AttachConsole(ATTACH_PARENT_PROCESS);
        // Attaching may replace a handle that the shell has redirected.
        for (stream, handle) in given.into_iter().filter(|(_, handle)| !handle.is_null()) {
            SetStdHandle(stream, handle);
        }
    }
}

/// Someone who started the window from an icon has no console to read an error in.
pub fn show_unless_attached(error: &str) {
    if std::io::stderr().as_raw_handle().is_null() {
        let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error);
        dialog.set_title("Hyperframes").set_description(error).show();
    }
}
