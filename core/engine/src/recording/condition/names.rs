//! What a name in an expression means in a recording.

use hyperframes_formats::table::Table;
use hyperframes_formats::{Content, listed};

use super::Measure;
use crate::recording::{Recording, StreamRef};
use crate::schema::expression::Expression;

pub(crate) enum Meaning<'a> {
    /// One channel, or the channels of a vector.
    Channels(&'a Table, Vec<usize>),
    Text(&'a Table),
    Measure(Measure),
}

fn without_unit(name: &str) -> &str {
    let unit = name.rfind(" [").filter(|_| name.ends_with(']')).or(name.rfind('(').filter(|_| name.ends_with(')')));
    unit.map_or(name, |start| name[..start].trim_end())
}

/// Whether a channel is a field, an axis or an item of `vector`.
fn is_part(channel: &str, vector: &str) -> bool {
    let Some(rest) = channel.strip_prefix(vector) else { return false };
    let axis = rest.trim_start_matches(['_', ' ', '[']).trim_end_matches(']');
    rest.starts_with('.') || ["x", "y", "z", "w"].contains(&axis) || axis.parse::<u16>().is_ok()
}

/// The best kind of match that any channel gives.
fn channels(table: &Table, name: &str) -> Vec<usize> {
    let lower = name.to_lowercase();
    let matches: [&dyn Fn(&str) -> bool; 4] = [
        &|own| own == name || name.is_empty(),
        &|own| without_unit(own) == name,
        &|own| own.to_lowercase() == lower || without_unit(own).to_lowercase() == lower,
        &|own| is_part(&without_unit(own).to_lowercase(), &lower),
    ];
    let matching = |fits: &&dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..table.channels.len()).filter(|&index| fits(&table.channels[index].name)).collect()
    };
    matches.iter().map(matching).find(|found| !found.is_empty()).unwrap_or_default()
}

/// An empty `name` means the whole stream.
fn within<'a>(each: StreamRef<'a>, name: &str) -> Option<Meaning<'a>> {
    match each.content {
        Content::Table(table) if table.labels.is_empty() => {
            Some(channels(table, name)).filter(|found| !found.is_empty()).map(|found| Meaning::Channels(table, found))
        }
        Content::Table(table) => (name.is_empty() || name.eq_ignore_ascii_case("text")).then_some(Meaning::Text(table)),
        _ => Measure::of(each.stream.kind()).find(|own| own.name().eq_ignore_ascii_case(name)).map(Meaning::Measure),
    }
}

fn channel_names(each: StreamRef<'_>) -> Vec<&str> {
    match each.content.table() {
        Some(table) if table.labels.is_empty() => table.channels.iter().map(|own| without_unit(&own.name)).collect(),
        Some(_) => vec!["text"],
        None => Measure::of(each.stream.kind()).map(Measure::name).collect(),
    }
}

impl Recording {
    fn streams_called(&self, name: &str) -> Vec<StreamRef<'_>> {
        let is_called =
            |each: &StreamRef<'_>| each.stream.id() == name || each.short_name == name.trim_start_matches('/');
        match self.streams().find(is_called) {
            Some(each) => vec![each],
            None => self.streams_named(name).unwrap_or_default(),
        }
    }

    /// Streams and channels may both have dots in their names, so each dot is tried as the one between them. A channel
    /// that only one stream has needs no stream.
    pub(crate) fn meaning(&self, parts: &[String]) -> Result<(StreamRef<'_>, Meaning<'_>), String> {
        let mut nearest = None;
        for split in (0..=parts.len()).rev() {
            let (stream, channel) = (parts[..split].join("."), parts[split..].join("."));
            let streams = if split == 0 { self.streams().collect() } else { self.streams_called(&stream) };
            let mut found: Vec<_> = streams.iter().filter_map(|&each| Some((each, within(each, &channel)?))).collect();
            if found.len() > 1 {
                let ids = listed(found.iter().map(|(each, _)| Expression::quoted(each.stream.id())));
                return Err(format!("it may be of {ids}; name one"));
            } else if let Some(only) = found.pop() {
                return Ok(only);
            } else if split > 0 && !streams.is_empty() {
                let known = listed(streams.iter().flat_map(|&each| channel_names(each)).map(Expression::quoted));
                nearest.get_or_insert_with(|| format!("name one of the channels of {stream}: {known}"));
            }
        }
        let streams = || listed(self.streams().map(|each| Expression::quoted(each.short_name)));
        Err(nearest.unwrap_or_else(|| format!("there is no such stream or channel; {} has {}", self.name(), streams())))
    }

    /// Every channel as an expression spells it.
    pub fn channel_spellings(&self) -> Vec<String> {
        let of_stream = |each: StreamRef<'_>| {
            let stream = Expression::quoted(each.short_name);
            let spell = |name| format!("{stream}.{}", Expression::quoted(name));
            channel_names(each).into_iter().map(spell).collect::<Vec<_>>()
        };
        self.streams().flat_map(of_stream).collect()
    }
}
