//! The index of a folder of exported segments.

use std::io;
use std::path::{Path, PathBuf};

use hyperframes_store::atomic;
use serde_json::{Value, json};

use crate::schema::manifest::{GENERATOR, INDEX_NAMES, Manifest, NAME, VERSION, is_ours, read};
use crate::schema::stored;

/// Lists every segment that is in `folder` now.
pub(super) fn write(folder: &Path) -> io::Result<()> {
    let mut names: Vec<String> =
        folder.read_dir()?.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let entry = |name: &String| {
        let Manifest { recording, label, note, verdict, mode, start_ns, end_ns, findings, .. } =
            read(&folder.join(name).join(NAME)).ok()??;
        Some(json!({
            "folder": name, "recording": recording, "label": label, "note": note, "verdict": verdict, "mode": mode,
            "start_ns": start_ns, "end_ns": end_ns, "findings": findings.len(),
        }))
    };
    let segments: Vec<Value> = names.iter().filter(|name| !name.starts_with('.')).filter_map(entry).collect();
    let is_free = |path: &PathBuf| !path.exists() || stored::read_text(path).is_ok_and(|text| is_ours(&text));
    let Some(path) =
        INDEX_NAMES.map(|name| folder.join(name)).into_iter().find(is_free).filter(|_| !segments.is_empty())
    else {
        return Ok(());
    };
    let index = json!({"version": VERSION, "generator": GENERATOR, "segments": segments});
    atomic::write_whole(&path, |out| Ok(serde_json::to_writer_pretty(out, &index)?))
}
