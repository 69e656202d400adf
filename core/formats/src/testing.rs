//! Lets a format's tests give it bytes.

use std::sync::Arc;

use hyperframes_model::FindingKind;

use crate::{ImportOptions, Source, SourceStream};

/// Reads `bytes` as a file of that `name` would be read. `Err` is the message that a user would get.
pub(crate) fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Arc<Source>, String> {
    read_with(name, bytes, &ImportOptions::default())
}

pub(crate) fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &ImportOptions) -> Result<Arc<Source>, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    crate::read_back(&path, options)
}

/// The values of the channel of that name.
pub(crate) fn channel(stream: &SourceStream, name: &str) -> Vec<f64> {
    let channels = &stream.content.table().unwrap().channels;
    channels.iter().find(|channel| channel.name == name).unwrap().values.iter().collect()
}

/// The kinds of a stream's findings, each with its count.
pub(crate) fn findings(stream: &SourceStream) -> Vec<(FindingKind, Option<usize>)> {
    stream.findings.iter().map(|finding| (finding.kind, finding.count)).collect()
}

/// The stream's times from its first, in milliseconds.
pub(crate) fn millis(stream: &SourceStream) -> Vec<i64> {
    stream.times().map(|time| (time - stream.timing.time_of(0)).as_nanos() / 1_000_000).collect()
}
