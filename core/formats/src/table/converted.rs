//! Reads a table in another wrapping by way of a plain copy in the cache, so that both give the same result.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_store::cache;

use crate::cut::{Cut, CutError, CutFile, Cutter};
use crate::{Fingerprint, Input, InputFile, ReadError, Sink, SourceStream, State, Store, registry};

/// The folder that `fill` makes for this state of `source`.
pub(crate) fn converted(
    source: &Path,
    fill: impl FnOnce(&Path) -> Result<(), ReadError>,
) -> Result<PathBuf, ReadError> {
    converted_part(source, 0, fill)
}

/// The same for one of several parts, which each have a number.
pub(crate) fn converted_part(
    source: &Path,
    part: u64,
    fill: impl FnOnce(&Path) -> Result<(), ReadError>,
) -> Result<PathBuf, ReadError> {
    let key = (part, Fingerprint::of(source)?.hash, State::of(&std::path::absolute(source)?).stamp);
    let entry = cache::Entry::new("unpacked", &key);
    entry.ok_or_else(|| ReadError::Unfit("there is no cache folder to unpack it into".to_owned()))?.folder(fill)
}

/// Copies rows from the plain table, and so into a file of that kind.
#[derive(Debug)]
struct PlainCutter {
    rows: Arc<dyn Cutter>,
    extension: &'static str,
}

impl Cutter for PlainCutter {
    fn cut(&self, cut: &Cut<'_>) -> Result<CutFile, CutError> {
        self.rows.cut(cut)
    }

    fn extension(&self, _: &SourceStream) -> Option<&'static str> {
        Some(self.extension)
    }
}

/// `path` is a CSV or JSON Lines file that stands for the input.
pub(crate) fn read_converted(input: &Input<'_>, path: &Path, sink: &mut Sink) -> Result<(), ReadError> {
    let file = InputFile { path: path.into(), ..input.file.clone() };
    let findings = std::mem::take(&mut sink.findings);
    registry::TABLE.read(&Input { file: &file, ..*input }, sink)?;
    sink.findings.extend(findings);
    let extension = if file.extension() == "csv" { "csv" } else { "jsonl" };
    for stream in &mut sink.streams {
        if let Store::Native(rows) = &stream.store {
            stream.store = Store::Native(Arc::new(PlainCutter { rows: Arc::clone(rows), extension }));
        }
    }
    Ok(())
}
