//! Finds the streams that a name means.

use hyperframes_model::StreamKind;

use super::{Recording, StreamRef, choice};

/// A name that means no stream, or several.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NameError(pub(super) String);

impl Recording {
    /// The streams that a pattern means: by id or topic, or else all of the files with that name.
    pub fn streams_named(&self, pattern: &str) -> Result<Vec<StreamRef<'_>>, NameError> {
        let names: Vec<_> = self.streams().map(|each| each.name()).collect();
        let meant: Vec<_> = choice::meant(pattern, &names).into_iter().map(|index| self.stream(index)).collect();
        if meant.is_empty() { Err(self.no_such_stream(pattern, None)) } else { Ok(meant) }
    }

    pub(super) fn no_such_stream(&self, name: &str, kind: Option<StreamKind>) -> NameError {
        let all = self.streams().map(|each| (each.stream.id(), each.content));
        let all = all.chain(self.unchosen().map(|(id, _, content)| (id, content)));
        let ids: Vec<_> = all.filter(|(_, own)| kind.is_none_or(|kind| own.kind() == kind)).map(|(id, _)| id).collect();
        let known = if ids.is_empty() { "none".to_owned() } else { ids.join(", ") };
        let kind = kind.map_or("stream", StreamKind::name);
        let starts_a_name = |before: &str| !before.ends_with(char::is_alphanumeric);
        let is_left_out = self.unchosen().any(|(id, ..)| id.strip_suffix(name).is_some_and(starts_a_name));
        NameError(if is_left_out {
            format!("the {kind} \"{name}\" is left out")
        } else {
            format!("there is no {kind} \"{name}\"; {} has {known}", self.name)
        })
    }

    /// The stream with that id, or else the first of the file with that name.
    pub fn stream_named(&self, name: &str, kind: Option<StreamKind>) -> Result<StreamRef<'_>, NameError> {
        let fitting = self.streams().filter(|each| kind.is_none_or(|kind| each.stream.kind() == kind));
        let by_topic = || fitting.clone().find(|each| each.short_name == name.trim_start_matches('/'));
        if let Some(found) = fitting.clone().find(|each| each.stream.id() == name).or_else(by_topic) {
            return Ok(found);
        }
        let named: Vec<_> = fitting.filter(|each| each.is_named(name)).collect();
        let Some(&first) = named.first() else { return Err(self.no_such_stream(name, kind)) };
        let names_one_file =
            || named.iter().all(|each| each.source.file == first.source.file && each.source.file.is_named(name));
        if named.len() == 1 || names_one_file() {
            return Ok(first);
        }
        let ids: Vec<_> = named.iter().map(|each| each.stream.id()).collect();
        Err(NameError(format!("\"{name}\" may mean several streams: {}", ids.join(", "))))
    }
}
