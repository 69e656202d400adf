//! Short, readable names for streams.

use std::collections::HashMap;
use std::path::Path;

use hyperframes_model::StreamKind;

use crate::read::Source;

/// For each source, the id of each of its streams: `front/video`, `front/audio2`, `imu`.
///
/// A source's name is its path within the folder that was opened, less the extension. Only where
/// two ids would be the same do they take on the extension, and then the folders above.
pub(crate) fn assign(sources: &[&Source]) -> Vec<Vec<String>> {
    let mut detail = vec![0; sources.len()];
    loop {
        let ids: Vec<Vec<String>> =
            sources.iter().zip(&detail).map(|(source, &detail)| ids_of(source, detail)).collect();
        let mut users: HashMap<&str, usize> = HashMap::new();
        for id in ids.iter().flatten() {
            *users.entry(id).or_default() += 1;
        }
        let clashing: Vec<usize> =
            (0..sources.len()).filter(|&source| ids[source].iter().any(|id| users[id.as_str()] > 1)).collect();
        if clashing.is_empty() {
            return ids;
        }
        for source in clashing {
            detail[source] += 1;
        }
    }
}

fn ids_of(source: &Source, detail: usize) -> Vec<String> {
    let name = name(&source.file.identity, source.file.depth, detail);
    let mut seen: HashMap<StreamKind, usize> = HashMap::new();
    let id = |kind: StreamKind| match (kind, *seen.entry(kind).and_modify(|count| *count += 1).or_insert(1)) {
        (StreamKind::Sensor | StreamKind::Event, 1) => name.clone(),
        (_, 1) => format!("{name}/{}", kind.name()),
        (_, number) => format!("{name}/{}{number}", kind.name()),
    };
    source.streams.iter().map(|stream| stream.content.kind()).map(id).collect()
}

/// The last `depth` parts of `path`. Each step of `detail` adds the extension, or swaps it for a folder.
fn name(path: &Path, depth: usize, detail: usize) -> String {
    let mut parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    if detail > 2 * parts.len() {
        // Names that are not valid text can differ in nothing else.
        return path.as_os_str().as_encoded_bytes().escape_ascii().to_string();
    }
    if let (Some(last), Some(stem), 0) = (parts.last_mut(), path.file_stem(), detail % 2) {
        *last = stem.to_string_lossy();
    }
    parts[parts.len().saturating_sub(depth + detail / 2)..].join("/")
}
