//! Short, readable names for streams.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use hyperframes_formats::{Source, SourceStream};
use hyperframes_model::assemble::Timeline;
use hyperframes_model::{Stream, StreamKind};

use super::layout::Origin;

/// How often each name occurs.
pub(super) fn count_uses<'a>(names: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for name in names {
        *uses.entry(name).or_default() += 1;
    }
    uses
}

/// For each source, the id of each of its streams: `front/video`, `front/audio2`, `imu`, `bag/camera/image`.
///
/// A source's name is its path within the folder that was opened, less the extension. Only where
/// two ids would be the same do they take on the extension, and then the folders above.
pub(super) fn assign(sources: &[&Source]) -> Vec<Vec<String>> {
    let mut detail = vec![0; sources.len()];
    loop {
        let ids: Vec<Vec<String>> =
            sources.iter().zip(&detail).map(|(source, &detail)| ids_of(source, detail)).collect();
        let users = count_uses(ids.iter().flatten().map(String::as_str));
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
    let mut taken = HashSet::new();
    let id = |stream: &SourceStream| {
        let id = match (&stream.name, stream.content.kind()) {
            (None, StreamKind::Sensor | StreamKind::Event) => name.clone(),
            (own, kind) => format!("{name}/{}", own.as_deref().unwrap_or(kind.name())),
        };
        let id = match &stream.key {
            // An export gives each key of a table a file that is named after both.
            Some(key) => {
                let suffix = format!("_{}", hyperframes_formats::text::file_safe(key));
                format!("{}:{key}", id.strip_suffix(&suffix).filter(|_| source.streams.len() == 1).unwrap_or(&id))
            }
            None => id,
        };
        let numbered = (2..usize::MAX).map(|number| format!("{id}{number}"));
        [id.clone()].into_iter().chain(numbered).find(|id| taken.insert(id.clone())).unwrap_or_default()
    };
    source.streams.iter().map(id).collect()
}

/// For each stream, its own name if that tells it from all others, and else its id. `origins` index `sources`.
pub(super) fn short_names(timeline: &Timeline, origins: &[Origin], sources: &[Arc<Source>]) -> Vec<String> {
    let own_name = |(origin, placed): (&Origin, &Stream)| {
        let stream = &sources[origin.source].streams[origin.number];
        match (stream.name.as_deref().filter(|name| !name.is_empty()), &stream.key) {
            (Some(name), Some(key)) => format!("{name}:{key}"),
            (name, _) => name.unwrap_or(placed.id()).to_owned(),
        }
    };
    let names: Vec<String> = origins.iter().zip(timeline.streams()).map(own_name).collect();
    let users = count_uses(names.iter().map(String::as_str));
    let unique =
        |(name, placed): (&String, &Stream)| if users[name.as_str()] == 1 { name } else { placed.id() }.to_owned();
    names.iter().zip(timeline.streams()).map(unique).collect()
}

/// The last `depth` parts of `path`. Each step of `detail` adds the extension, or swaps it for a folder.
fn name(path: &Path, depth: usize, detail: usize) -> String {
    let plain = hyperframes_formats::without_packing(path);
    let mut parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    if detail > 2 * parts.len() {
        // Names that are not valid text can differ in nothing else.
        return path.as_os_str().as_encoded_bytes().escape_ascii().to_string();
    }
    if let (Some(last), Some(stem), 0) = (parts.last_mut(), plain.file_stem(), detail % 2) {
        *last = stem.to_string_lossy();
    }
    parts[parts.len().saturating_sub(depth + detail / 2)..].join("/")
}
