//! Tells apart the publishers that share a topic.

use super::value::Value;

/// More keys than this name things that come and go, not publishers, so the topic is read as one stream.
const MAX_LISTED_KEYS: usize = 200;
const MAX_FRAME_KEYS: usize = 16;
const MAX_KEY_LETTERS: usize = 80;

/// The publishers that one topic has had so far.
#[derive(Default)]
pub(super) struct Publishers {
    /// Each key, with the number of its stream among all topics'.
    pub streams: Vec<(String, usize)>,
    /// Whether the keys come from lists of transforms or diagnostics, which are shared by design.
    are_listed: bool,
    last: usize,
    changes: usize,
    has_too_many: bool,
}

fn first_in<'a>(list: &'a Value<'_>, field: &str) -> Option<&'a str> {
    let Value::List(items) = list else { return None };
    items.iter().filter_map(|item| item.get(field).text()).min()
}

impl Publishers {
    /// The number of the stream that `message` belongs to. A new publisher gets the number that `new_stream` gives.
    pub fn stream_of(&mut self, message: &Value<'_>, new_stream: impl FnOnce(bool) -> usize) -> Option<usize> {
        let transform = first_in(message.get("transforms"), "child_frame_id");
        // A node names each of its diagnostics `node: task`.
        let diagnostic = || first_in(message.get("status"), "name")?.split(": ").next();
        let listed = transform.or_else(diagnostic);
        self.are_listed |= listed.is_some();
        let key = listed.or_else(|| message.get("header").get("frame_id").text().filter(|_| !self.are_listed))?;
        let key = key.trim_start_matches('/');
        let key = if key.is_empty() { "none" } else { &key[..key.floor_char_boundary(MAX_KEY_LETTERS)] };
        let place = match self.streams.iter().position(|(known, _)| known == key) {
            Some(place) => place,
            None if self.streams.len() >= if self.are_listed { MAX_LISTED_KEYS } else { MAX_FRAME_KEYS } => {
                self.has_too_many = true;
                return None;
            }
            None => {
                self.streams.push((key.to_owned(), new_stream(self.streams.is_empty())));
                self.streams.len() - 1
            }
        };
        self.changes += usize::from(place != self.last);
        self.last = place;
        Some(self.streams[place].1)
    }

    /// Whether the keys are publishers. A frame that changes once or twice is one publisher's.
    pub fn are_distinct(&self) -> bool {
        !self.has_too_many && (self.are_listed || self.changes >= 5 * self.streams.len())
    }
}
