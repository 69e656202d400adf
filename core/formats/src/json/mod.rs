//! A table in one JSON document. It is read as the JSON Lines that hold the same rows.

mod rows;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use hyperframes_model::FindingKind;

use crate::table::{self, Preview, is_time_name};
use crate::triage::MIN_RECORDS;
use crate::{FileKind, Format, Input, InputFile, Progress, ReadError, Sink, archive};

const HEAD_BYTES: u64 = 128 << 10;

pub(crate) struct Json;

/// Whether a time is given again and again, or as a long list.
fn has_times(head: &str) -> bool {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    let pieces: Vec<&str> = head.split('"').collect();
    for (index, pair) in pieces.windows(2).enumerate().filter(|(_, pair)| pair[0].len() <= 40) {
        let Some(value) = pair[1].trim_start().strip_prefix(':').map(str::trim_start) else { continue };
        let items =
            || pieces[index + 1..].iter().flat_map(|piece| piece.chars()).take_while(|&own| !"]}".contains(own));
        let is_list = value.starts_with(['[', '{']) && is_time_name(pair[0]);
        *uses.entry(pair[0]).or_default() += if is_list { items().filter(|&own| own == ',').count() } else { 1 };
    }
    uses.into_iter().any(|(key, count)| count >= MIN_RECORDS && is_time_name(key))
}

fn lines(path: &Path, progress: Progress<'_>) -> Result<PathBuf, ReadError> {
    table::converted(path, |folder| rows::convert(path, folder, progress))
}

impl Format for Json {
    fn name(&self) -> &'static str {
        "JSON"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["json"]
    }

    /// Most JSON files in a recording are settings.
    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        let head = || String::from_utf8_lossy(&archive::head(&file.path, HEAD_BYTES)).replace('\0', "");
        let is_claimed = file.extension() == "json" && (file.is_named_by_user || has_times(&head()));
        is_claimed.then_some(FileKind::Known)
    }

    fn preview(&self, path: &Path) -> Option<Preview> {
        table::preview(&lines(path, &|_| true).ok()?.join(rows::LINES)).ok()
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let head = table::head(&input.file.path).unwrap_or_default();
        let is_object = |line: &String| serde_json::from_str::<serde_json::Map<_, _>>(line).is_ok();
        if head.iter().take(3).filter(|line| is_object(line)).count() > 1 {
            return crate::registry::TABLE.read(input, sink);
        }
        let folder = lines(&input.file.path, input.progress)?;
        table::read_converted(input, &folder.join(rows::LINES), sink)?;
        if let Ok(cause) = std::fs::read_to_string(folder.join(rows::DAMAGE)) {
            sink.note(FindingKind::Truncated, format!("it is read up to where it is no longer JSON: {cause}"));
        }
        if let Ok(names) = std::fs::read_to_string(folder.join(rows::UNREAD)) {
            sink.note(FindingKind::Unread, format!("only its longest list is read, and not {names}"));
        }
        Ok(())
    }
}
