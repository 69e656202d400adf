//! Knows the single files that Hyperframes writes, so that one which is saved into a recording is no source of it.

use std::path::Path;

use crate::file_bytes::first_bytes;

/// What a PNG names as its `Software`.
pub const PNG_SOFTWARE: &str = "Hyperframes";

/// How each kind of text output begins.
const BEGINNINGS: &[(&str, &str)] = &[
    ("start_s,end_s,duration_s,verdict,label,note,findings", "a list of segments"),
    ("recording,verdict,", "a table of checks"),
    (r#"{"version":1,"recording":"#, "a report"),
    (r#"{"version":1,"index":"#, "a list of hyperframes"),
    (r#"{"version":1,"id":"#, "a list of published hyperframes"),
    (r#"{"version":1,"boundaries":"#, "a list of scenes"),
];

fn head(path: &Path) -> Vec<u8> {
    first_bytes(path, 128).unwrap_or_default()
}

/// What a text file is, if a command of Hyperframes printed it.
pub(crate) fn kind_of(path: &Path) -> Option<&'static str> {
    let head = head(path);
    let text = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    BEGINNINGS.iter().find(|(beginning, _)| text.starts_with(beginning.as_bytes())).map(|(_, kind)| *kind)
}

pub(crate) fn is_still(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "png")
        && memchr::memmem::find(&head(path), format!("Software\0{PNG_SOFTWARE}").as_bytes()).is_some()
}

/// Takes the saved stills out of a folder's pictures. Of very many, only the first is opened.
pub(crate) fn remove_stills<T>(pictures: &mut Vec<T>, path_of: impl Fn(&T) -> &Path) {
    const MAX_OPENED: usize = 1000;
    if pictures.len() <= MAX_OPENED || is_still(path_of(&pictures[0])) {
        pictures.retain(|picture| !is_still(path_of(picture)));
    }
}
