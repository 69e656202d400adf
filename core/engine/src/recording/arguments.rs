//! Spells a recording as a command line.

use std::path::Path;

use crate::recording::{Recording, Request};

impl Recording {
    /// The inputs and import flags with which a command opens the same sources.
    pub fn arguments(&self) -> Vec<String> {
        let Request { inputs, removed, listed, .. } = self.request();
        let spell =
            |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy().into_owned();
        let mut words: Vec<String> = if removed.is_empty() && listed.is_empty() {
            inputs.iter().map(|input| spell(input)).collect()
        } else {
            self.sources().iter().flat_map(|source| source.file.paths()).map(|path| spell(path)).collect()
        };
        for source in self.sources() {
            for (name, value) in source.applied_options().flags() {
                words.extend(
                    source.file.paths().flat_map(|path| [format!("--{name}"), format!("{}={value}", spell(path))]),
                );
            }
        }
        for source in self.sources() {
            // What a project has joined or kept apart must stay so in a command that does not name the project.
            let has_parts = !source.file.parts.is_empty();
            let has_namesake = || self.sources().iter().any(|other| source.is_named_like(other));
            let as_listed = (!listed.is_empty() && (has_parts || has_namesake())).then_some(has_parts);
            let Some(is_joined) = self.choices().is_joined(&source.file).or(as_listed) else { continue };
            let answer = if is_joined { "yes" } else { "no" };
            for path in source.file.paths() {
                words.extend(["--join".to_owned(), format!("{}={answer}", spell(path))]);
            }
        }
        let streams = &self.choices().streams;
        let flags = [
            ("--stream", streams.only.clone()),
            ("--derive", streams.derived.iter().map(|(name, expression)| format!("{name}={expression}")).collect()),
            ("--exclude", self.request().excluded().cloned().collect()),
            ("--role", streams.roles.iter().map(|(name, role)| format!("{name}={}", role.name())).collect()),
            (
                "--shift",
                streams
                    .shifts
                    .iter()
                    .map(|(name, shift)| format!("{name}={}s", crate::schema::stored::seconds(*shift)))
                    .collect(),
            ),
        ];
        for (flag, values) in flags {
            words.extend(values.into_iter().flat_map(|value| [flag.to_owned(), value]));
        }
        words
    }
}
