//! Files with a format version.

use std::path::{Path, PathBuf};

pub(crate) use super::values::{Drift, Import, StoredPath, is_default, seconds};
pub use super::values::{Length, ppb_from_ppm};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Why a stored file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct StoredError {
    pub path: PathBuf,
    pub cause: String,
}

impl StoredError {
    pub(crate) fn new(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn io(path: &Path, error: &std::io::Error) -> Self {
        Self::new(path, hyperframes_formats::io_message(error))
    }
}

fn options() -> ron::Options {
    ron::Options::default().with_default_extension(ron::extensions::Extensions::IMPLICIT_SOME)
}

pub(crate) fn to_text(value: &impl Serialize) -> String {
    let layout = ron::ser::PrettyConfig::default().depth_limit(2).new_line("\n");
    options().to_string_pretty(value, layout).expect("stored types are plain data") + "\n"
}

/// The text of a small file.
pub(crate) fn read_text(path: &Path) -> Result<String, StoredError> {
    hyperframes_formats::text::read_small(path).map_err(|error| StoredError::io(path, &error))
}

/// Gives the file's text too.
pub(crate) fn read<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<(T, String), StoredError> {
    let text = read_text(path)?;
    Ok((parse(&text, newest).map_err(|cause| StoredError::new(path, cause))?, text))
}

#[derive(Deserialize)]
struct Head {
    version: u32,
}

impl Head {
    fn check(&self, newest: u32) -> Result<(), String> {
        let version = self.version;
        if version > newest {
            return Err(format!("version {version} needs a newer Hyperframes; this one reads up to version {newest}"));
        }
        Ok(())
    }
}

/// Puts the number of the first line that holds `word` before `cause`.
pub(super) fn at_line_with(text: &str, word: &str, cause: &str) -> String {
    let line = text.lines().position(|line| line.contains(word)).unwrap_or(0) + 1;
    format!("line {line}: {cause}")
}

/// A version after `newest` is refused, whatever else the text holds.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, newest: u32) -> Result<T, String> {
    let located = |error: ron::error::SpannedError| format!("line {}: {}", error.span.end.line, error.code);
    let head: Head = options().from_str(text).map_err(located)?;
    head.check(newest).map_err(|cause| at_line_with(text, "version", &cause))?;
    options().from_str(text).map_err(located)
}

/// The same, for JSON.
pub(crate) fn parse_json<T: DeserializeOwned>(text: &str, newest: u32) -> Result<T, String> {
    serde_json::from_str::<Head>(text).map_err(|error| error.to_string())?.check(newest)?;
    serde_json::from_str(text).map_err(|error| error.to_string())
}
