//! One JSON object a line. Nested values become columns such as `accel.x` and `gyro.0`.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::Path;

use parking_lot::Mutex;
use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::rows::Rows;
use super::schema::Schema;
use super::{MAX_COLUMNS, Preview, Progress, TableError, delimited, lines};

pub(super) const FORMAT: &str = "JSON Lines";
/// Values nested deeper are kept as text.
const MAX_DEPTH: usize = 16;

/// The column of each key.
pub(super) struct Keys(HashMap<String, usize>);

/// An object's members in their order, with numbers left as text so that no digit is lost.
pub(crate) struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn flatten<'a>(
    json: &'a str,
    key: &str,
    depth: usize,
    cell: &mut impl FnMut(&str, Cow<'a, str>),
) -> serde_json::Result<()> {
    let members = match json.as_bytes().first() {
        Some(b'{') if depth < MAX_DEPTH => {
            let mut reader = serde_json::Deserializer::from_str(json);
            let members = reader.deserialize_map(Members)?;
            reader.end()?;
            members
        }
        Some(b'[') if depth < MAX_DEPTH => {
            (0_usize..).map(|index| index.to_string()).zip(serde_json::from_str::<Vec<&RawValue>>(json)?).collect()
        }
        first => {
            cell(key, if first == Some(&b'"') { serde_json::from_str::<String>(json)?.into() } else { json.into() });
            Vec::new()
        }
    };
    for (name, value) in members {
        flatten(value.get(), &if depth == 0 { name } else { format!("{key}.{name}") }, depth + 1, cell)?;
    }
    Ok(())
}

fn is_blank_or_comment(line: &str) -> bool {
    line.trim().is_empty() || delimited::comment(line.as_bytes()).is_some()
}

pub(super) fn is_json_lines(head: &[String]) -> bool {
    head.iter().find(|line| !is_blank_or_comment(line)).is_some_and(|line| line.trim_start().starts_with('{'))
}

/// Whether the line is an object.
fn each_cell<'a>(line: &'a str, mut cell: impl FnMut(&str, Cow<'a, str>)) -> bool {
    line.trim().starts_with('{') && flatten(line.trim(), "", 0, &mut cell).is_ok()
}

impl Keys {
    fn cells<'a>(&self, line: &'a str) -> Option<Vec<Cow<'a, str>>> {
        let mut cells = vec![Cow::default(); self.0.len()];
        let place = |key: &str, value| {
            if let Some(&column) = self.0.get(key) {
                cells[column] = value;
            }
        };
        each_cell(line, place).then_some(cells)
    }

    fn learn(&mut self, key: &str) {
        if !self.0.contains_key(key) && self.0.len() <= MAX_COLUMNS {
            self.0.insert(key.to_owned(), self.0.len());
        }
    }
}

/// A key may first appear anywhere, and its values must not be lost.
fn late_keys(
    path: &Path,
    skipped: usize,
    known: &Keys,
    progress: Progress<'_>,
) -> Result<BTreeSet<String>, TableError> {
    let late = Mutex::new(BTreeSet::new());
    let is_full = || late.lock().len() > MAX_COLUMNS;
    let scanned = lines::parse_all(path, u64::MAX, skipped, &|_| progress(0.0) && !is_full(), |block| {
        for line in lines::split(block) {
            each_cell(&String::from_utf8_lossy(&block[line]), |key, _| {
                if !known.0.contains_key(key) {
                    late.lock().insert(key.to_owned());
                }
            });
        }
        Rows::default()
    });
    if !is_full() {
        scanned?;
    }
    Ok(late.into_inner())
}

/// The `known` keys are columns even if no line has them.
pub(super) fn preview<'a>(
    path: &Path,
    head: &[String],
    known: impl Iterator<Item = &'a String>,
    progress: Option<Progress<'_>>,
) -> Result<(Keys, Preview), TableError> {
    let mut keys = Keys(HashMap::new());
    if head.iter().filter(|line| each_cell(line, |key, _| keys.learn(key))).count() == 0 {
        return Err(TableError::NoTable);
    }
    if let Some(progress) = progress {
        late_keys(path, head.len(), &keys, progress)?.iter().for_each(|key| keys.learn(key));
    }
    known.for_each(|key| keys.learn(key));
    if keys.0.len() > MAX_COLUMNS {
        return Err(TableError::TooManyColumns(keys.0.len()));
    }
    let mut names = vec![String::new(); keys.0.len()];
    for (key, &column) in &keys.0 {
        names[column].clone_from(key);
    }
    let rows = head
        .iter()
        .filter_map(|line| keys.cells(line))
        .map(|cells| cells.into_iter().map(Cow::into_owned).collect())
        .collect();
    Ok((keys, Preview { names, rows, format: FORMAT.to_owned(), lines_above: Some(0), ..Preview::default() }))
}

pub(super) fn parse(block: &[u8], keys: &Keys, schema: &Schema) -> Rows {
    let mut rows = Rows::new(schema);
    for place in lines::split(block) {
        rows.begin_line(place.len(), place.end == block.len());
        let line = String::from_utf8_lossy(&block[place]);
        match keys.cells(&line) {
            Some(cells) => rows.push(schema, &cells.iter().map(|cell| cell.as_bytes()).collect::<Vec<_>>()),
            None if is_blank_or_comment(&line) => {}
            None => rows.reject(|| "it is no JSON object".to_owned()),
        }
    }
    rows
}
