//! Which streams the user has chosen, and the roles and shifts that are given to them.

use hyperframes_formats::{Source, SourceStream, StreamChoices};
use hyperframes_model::{Delta, Role};

use super::rig::fits;

/// What a stream can be called.
pub(crate) struct StreamName<'a> {
    pub id: &'a str,
    pub source: &'a Source,
    pub stream: &'a SourceStream,
}

impl StreamName<'_> {
    /// Whether `pattern` fits its id or its topic. Without the key, it fits all publishers of that table or topic.
    pub fn is_called(&self, pattern: &str) -> bool {
        let key = self.stream.key.as_ref().map(|key| format!(":{key}")).unwrap_or_default();
        let parent = self.id.strip_suffix(&key).unwrap_or(self.id);
        let topic = self.stream.name.as_deref().unwrap_or(parent);
        let names = [self.id, parent, topic, &format!("{topic}{key}")];
        names.iter().any(|name| fits(pattern, name) || fits(pattern, &format!("/{name}")))
    }

    pub fn is_in_file(&self, pattern: &str) -> bool {
        self.source.file.is_named(pattern) || fits(pattern, &self.source.file.name())
    }
}

/// The indices of the streams that `pattern` means: those that it calls, or else all of the files that it names.
pub(super) fn meant(pattern: &str, names: &[StreamName<'_>]) -> Vec<usize> {
    let fitting = |is_meant: &dyn Fn(&StreamName<'_>) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&index| is_meant(&names[index])).collect()
    };
    let called = fitting(&|name| name.is_called(pattern));
    if called.is_empty() { fitting(&|name| name.is_in_file(pattern)) } else { called }
}

/// What holds for one stream.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Chosen {
    pub is_left_out: bool,
    pub role: Option<Role>,
    pub shift: Delta,
}

#[derive(Default)]
pub(super) struct Resolution {
    /// One for each stream.
    pub streams: Vec<Chosen>,
    /// The names that mean no stream.
    pub unknown: Vec<String>,
    /// The exclusions that have left a stream out.
    pub exclusions: Vec<String>,
}

pub(super) fn resolve<'a>(
    choices: &StreamChoices,
    excluded: impl Iterator<Item = &'a String>,
    names: &[StreamName<'_>],
) -> Resolution {
    let unchosen = Chosen { is_left_out: !choices.only.is_empty(), ..Chosen::default() };
    let mut resolution = Resolution { streams: vec![unchosen; names.len()], ..Resolution::default() };
    let mut apply = |pattern: &String, change: &dyn Fn(&mut Chosen)| {
        let indices = meant(pattern, names);
        if indices.is_empty() {
            resolution.unknown.push(pattern.clone());
        }
        for index in indices {
            change(&mut resolution.streams[index]);
        }
    };
    for pattern in &choices.only {
        apply(pattern, &|chosen| chosen.is_left_out = false);
    }
    for (pattern, role) in &choices.roles {
        apply(pattern, &|chosen| chosen.role = Some(*role));
    }
    for (pattern, shift) in &choices.shifts {
        apply(pattern, &|chosen| chosen.shift = *shift);
    }
    for pattern in excluded {
        for (_, chosen) in names.iter().zip(&mut resolution.streams).filter(|(name, _)| name.is_called(pattern)) {
            chosen.is_left_out = true;
            resolution.exclusions.push(pattern.clone());
        }
    }
    resolution
}
