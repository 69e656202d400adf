//! The events of all streams as one log.

use hyperframes_formats::bag::Level;
use hyperframes_model::Time;

use crate::recording::Recording;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub time: Time,
    pub stream: usize,
    pub row: usize,
    pub level: Level,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Search {
    /// Each must be in the text or in the stream's name, in any letter case.
    pub words: String,
    pub least: Level,
}

/// A line of text names its level among its first words, if at all.
fn level_in(text: &str) -> Level {
    let level = |word: &str| match word {
        "debug" | "trace" => Some(Level::Debug),
        "info" => Some(Level::Info),
        "warn" | "warning" => Some(Level::Warning),
        "error" | "err" | "fatal" | "critical" => Some(Level::Error),
        _ => None,
    };
    text.split(|letter: char| !letter.is_alphabetic())
        .filter(|word| !word.is_empty())
        .take(2)
        .find_map(level)
        .unwrap_or_default()
}

/// In order of time.
pub fn find(recording: &Recording, search: &Search) -> Vec<Entry> {
    let words = search.words.to_lowercase();
    let mut entries = Vec::new();
    for each in recording.streams() {
        let Some(table) = each.content.table() else { continue };
        let name = each.short_name.to_lowercase();
        for (row, text) in table.labels.iter().enumerate() {
            let text = text.to_lowercase();
            let own = each.messages().and_then(|messages| messages.levels.get(row).copied());
            let level = own.filter(|&level| level != Level::Info).unwrap_or_else(|| level_in(&text));
            if level >= search.least && words.split_whitespace().all(|word| text.contains(word) || name.contains(word))
            {
                entries.push(Entry { time: each.stream.time_of(row), stream: each.index, row, level });
            }
        }
    }
    entries.sort_by_key(|entry| entry.time);
    entries
}
