//! The `metadata.yaml` of a rosbag2 folder: the files that it lists, and the same for a cut of its bag.

use std::collections::BTreeMap;
use std::path::Path;

use serde_norway::Value;

use crate::without_packing;

/// Newer versions of rosbag2 repeat what is under this key inside each file.
const ROOT: &str = "rosbag2_bagfile_information";

/// The names of the files that the `metadata.yaml` beside `file` lists, if `file` is one of them.
/// The error says why a listing that is there cannot be read.
pub(super) fn beside(file: &Path) -> Result<Option<Vec<String>>, String> {
    let path = file.with_file_name(super::LISTING);
    if !path.is_file() {
        return Ok(None);
    }
    let text = crate::text::read_small(&path).map_err(|error| error.to_string())?;
    let document: Value = serde_norway::from_str(&text).map_err(|error| error.to_string())?;
    let bag = document.get(ROOT).unwrap_or(&document);
    let paths = bag.get("relative_file_paths").and_then(Value::as_sequence);
    // Early versions of rosbag2 put the folder's name before each.
    let name = |path: &Value| Some(Path::new(path.as_str()?).file_name()?.to_str()?.to_owned());
    match paths {
        Some(paths) => {
            let names: Vec<String> = paths.iter().filter_map(name).collect();
            let is_it = |name: &String| without_packing(file).ends_with(without_packing(Path::new(name)));
            Ok(names.iter().any(is_it).then_some(names))
        }
        // Other tools write a file of this name too.
        None if document.is_mapping() && document.get(ROOT).is_none() => Ok(None),
        None => Err("it ends before its list of files".to_owned()),
    }
}

/// What a written bag holds.
pub(super) struct Contents {
    pub file: String,
    /// Each topic's messages.
    pub counts: BTreeMap<String, u64>,
    pub start_ns: u64,
    pub duration_ns: u64,
}

/// Sets the times and the count, which the bag and each of its files have.
fn set_totals(entry: &mut Value, contents: &Contents) -> Option<()> {
    *entry.get_mut("starting_time")?.get_mut("nanoseconds_since_epoch")? = contents.start_ns.into();
    *entry.get_mut("duration")?.get_mut("nanoseconds")? = contents.duration_ns.into();
    *entry.get_mut("message_count")? = contents.counts.values().sum::<u64>().into();
    Some(())
}

/// `None` if `text` is no such listing. All that a cut leaves true stays, such as each topic's quality of service.
pub(super) fn rewritten(text: &str, contents: &Contents) -> Option<String> {
    let mut document: Value = serde_norway::from_str(text).ok()?;
    let bag = if document.get(ROOT).is_some() { document.get_mut(ROOT)? } else { &mut document };
    set_totals(bag, contents)?;
    *bag.get_mut("relative_file_paths")? = vec![contents.file.as_str()].into();
    for (key, value) in [("storage_identifier", "mcap"), ("compression_format", ""), ("compression_mode", "")] {
        if let Some(own) = bag.get_mut(key) {
            *own = value.into();
        }
    }
    if let Some(files) = bag.get_mut("files").and_then(Value::as_sequence_mut) {
        files.truncate(1);
        for file in files {
            set_totals(file, contents)?;
            *file.get_mut("path")? = contents.file.as_str().into();
        }
    }
    bag.get_mut("topics_with_message_count")?.as_sequence_mut()?.retain_mut(|topic| {
        let count = topic["topic_metadata"]["name"].as_str().and_then(|name| contents.counts.get(name));
        count.zip(topic.get_mut("message_count")).map(|(&count, own)| *own = count.into()).is_some()
    });
    serde_norway::to_string(&document).ok()
}
