//! The shells of Windows leave `*` and `?` to the program.

use std::ffi::OsString;

use clap::Command;
use glob::{MatchOptions, Pattern};

/// The paths that a pattern fits, in order of their names. Brackets are letters of a name, as in those shells.
fn paths_fitting(pattern: &str) -> Vec<OsString> {
    let pattern = Pattern::escape(pattern).replace("[*]", "*").replace("[?]", "?");
    let options = MatchOptions { case_sensitive: false, require_literal_leading_dot: true, ..MatchOptions::new() };
    glob::glob_with(&pattern, options).into_iter().flatten().flatten().map(OsString::from).collect()
}

/// The command line with the paths in place of each input that is a pattern. Flags keep theirs, as `--exclude` must.
pub fn expanded(command: &Command, mut words: Vec<OsString>) -> Vec<OsString> {
    let is_pattern = |word: &OsString| word.to_str().is_some_and(|text| text.contains(['*', '?']));
    // A word is an input if the parser gives back, as one, a mark that is put in its place.
    let mark = OsString::from("\0");
    let is_input = |mut marked: Vec<OsString>, place: usize| {
        marked[place].clone_from(&mark);
        let Ok(matches) = command.clone().try_get_matches_from(marked) else { return false };
        let (own, matches) = matches
            .subcommand()
            .and_then(|(name, matches)| Some((command.find_subcommand(name)?, matches)))
            .unwrap_or((command, &matches));
        let inputs = own.get_positionals().filter(|argument| !argument.is_last_set());
        inputs.filter_map(|argument| matches.get_raw(argument.get_id().as_str())).flatten().any(|word| word == mark)
    };
    for place in (1..words.len()).rev() {
        if is_pattern(&words[place]) && is_input(words.clone(), place) {
            let paths = paths_fitting(&words[place].to_string_lossy());
            // A pattern that fits nothing stays, and is reported as a missing file.
            if !paths.is_empty() {
                words.splice(place..=place, paths);
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn inputs_are_expanded_and_the_values_of_flags_are_not() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("day [1]");
        std::fs::create_dir(&folder).unwrap();
        let [a, b, hidden, all, none] =
            ["a.csv", "b.CSV", ".c.csv", "*.csv", "*.mp4"].map(|name| OsString::from(folder.join(name)));
        for path in [&a, &b, &hidden] {
            std::fs::write(path, "").unwrap();
        }
        let start = ["hyperframes".into(), "check".into(), "--exclude".into(), all.clone()];
        let words = expanded(&crate::cli::Arguments::command(), [&start[..], &[all, none.clone()]].concat());
        assert_eq!(words, [&start[..], &[a, b, none]].concat());
    }
}
