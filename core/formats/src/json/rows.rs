//! Finds the rows in a JSON document, and writes one to a line. Numbers stay text, so that no digit is lost.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use serde::de::{Deserializer as _, Error as _, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::table::{Members, TableError, is_time_name};
use crate::triage::MIN_RECORDS;
use crate::{Cancelled, Progress, ReadError, listed};

pub(super) const LINES: &str = "rows.jsonl";
/// If these files are there, they say what is wrong with the document, and which of its lists are left out.
pub(super) const DAMAGE: &str = "damage";
pub(super) const UNREAD: &str = "unread";
const MAX_DEPTH: usize = 4;

struct Writer<'a> {
    out: BufWriter<File>,
    /// The names of the columns, if each row is a list.
    names: Vec<String>,
    rows: usize,
    progress: Progress<'a>,
}

impl Writer<'_> {
    fn write_cells<'c>(&mut self, cells: impl Iterator<Item = (&'c str, &'c RawValue)>) -> io::Result<()> {
        let cell = |(name, value): (&str, &RawValue)| format!("{}:{}", serde_json::Value::from(name), value.get());
        self.write_object(&format!("{{{}}}", cells.map(cell).collect::<Vec<_>>().join(",")))
    }

    /// A line break in JSON is never inside a text.
    fn write_object(&mut self, object: &str) -> io::Result<()> {
        self.rows += 1;
        object.split(['\r', '\n']).try_for_each(|part| self.out.write_all(part.trim().as_bytes()))?;
        self.out.write_all(b"\n")
    }

    fn write(&mut self, row: &RawValue) -> io::Result<()> {
        let Some(cells) = list(row) else { return self.write_object(row.get()) };
        if let (0, true, Ok(names)) = (self.rows, self.names.is_empty(), serde_json::from_str(row.get())) {
            self.names = names;
            return Ok(());
        }
        let name = |index: usize| self.names.get(index).cloned().unwrap_or_else(|| format!("column {}", index + 1));
        let names: Vec<String> = (0..cells.len()).map(name).collect();
        self.write_cells(names.iter().map(String::as_str).zip(cells))
    }
}

impl<'de> Visitor<'de> for &mut Writer<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of rows")
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut rows: S) -> Result<(), S::Error> {
        while let Some(row) = rows.next_element::<Box<RawValue>>()?.filter(|_| (self.progress)(0.0)) {
            self.write(&row).map_err(S::Error::custom)?;
        }
        Ok(())
    }
}

fn list(value: &RawValue) -> Option<Vec<&RawValue>> {
    value.get().starts_with('[').then(|| serde_json::from_str(value.get()).ok())?
}

fn members(value: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    value
        .get()
        .starts_with('{')
        .then(|| serde_json::Deserializer::from_str(value.get()).deserialize_map(Members).ok())?
}

/// A list, or an object whose keys count its rows, as pandas writes a column.
fn column(value: &RawValue) -> Option<Vec<&RawValue>> {
    let counted = |members: &Vec<(String, _)>| members.first().is_some_and(|(key, _)| key.parse::<u64>().is_ok());
    list(value).or_else(|| Some(members(value).filter(counted)?.into_iter().map(|(_, cell)| cell).collect()))
}

/// The lists in an object and in those below it, each under its path.
fn find_lists<'a>(object: &'a RawValue, path: &str, depth: usize, found: &mut Vec<(String, Vec<&'a RawValue>)>) {
    for (name, value) in members(object).filter(|_| depth < MAX_DEPTH).unwrap_or_default() {
        let path = if depth == 0 { name } else { format!("{path}.{name}") };
        match column(value) {
            Some(items) => found.push((path, items)),
            None => find_lists(value, &path, depth + 1, found),
        }
    }
}

/// The name of a list's object, and its own.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('.').unwrap_or(("", path))
}

/// Where several sensors each have their own times, as columns or in rows, it writes those with the sensor's name
/// as a key, and takes them out of `lists`.
fn write_sensors(lists: &mut Vec<(String, Vec<&RawValue>)>, writer: &mut Writer<'_>) -> io::Result<()> {
    let has_time = |row: &&RawValue| members(row).is_some_and(|own| own.iter().any(|(name, _)| is_time_name(name)));
    let sensor_of = |(path, items): &(String, Vec<&RawValue>)| match split(path) {
        _ if items.first().is_some_and(has_time) => Some(path.clone()),
        (parent, name) => is_time_name(name).then(|| parent.to_owned()),
    };
    let sensors: BTreeSet<String> = lists.iter().filter_map(sensor_of).collect();
    for sensor in sensors.iter().filter(|_| sensors.len() > 1) {
        let key = serde_json::value::to_raw_value(sensor)?;
        for (_, rows) in lists.extract_if(.., |(path, _)| path == sensor) {
            for cells in rows.into_iter().filter_map(members) {
                writer.write_cells(
                    [("sensor", &*key)].into_iter().chain(cells.iter().map(|(name, cell)| (&**name, *cell))),
                )?;
            }
        }
        let is_its = |path: &str| split(path).0 == sensor && !sensors.contains(path);
        let rows =
            lists.iter().find(|(path, _)| is_its(path) && is_time_name(split(path).1)).map_or(0, |own| own.1.len());
        let columns: Vec<_> = lists.extract_if(.., |(path, items)| is_its(path) && items.len() == rows).collect();
        for row in 0..rows {
            let cells = columns.iter().map(|(path, all)| (split(path).1, all[row]));
            writer.write_cells([("sensor", &*key)].into_iter().chain(cells))?;
        }
    }
    Ok(())
}

/// Writes an object's longest list of rows, or its columns of that length. Gives the other long lists.
fn write_object(document: &RawValue, writer: &mut Writer<'_>) -> io::Result<Vec<String>> {
    let mut lists = Vec::new();
    find_lists(document, "", 0, &mut lists);
    write_sensors(&mut lists, writer)?;
    let longest = lists.iter().map(|(_, items)| items.len()).max().filter(|_| writer.rows == 0).unwrap_or(0);
    let (mut own, mut others): (Vec<_>, Vec<_>) = lists.into_iter().partition(|(_, items)| items.len() == longest);
    let is_time = |path: &str| path.rsplit('.').next().is_some_and(is_time_name);
    let is_of_rows = |items: &[&RawValue]| items.first().is_some_and(|row| row.get().starts_with(['{', '[']));
    match own.iter().position(|(_, items)| is_of_rows(items)).filter(|_| !own.iter().any(|(path, _)| is_time(path))) {
        Some(index) => {
            let names: BTreeMap<&str, _> = others.iter().map(|(path, items)| (&**path, items)).collect();
            let name = |name: &&RawValue| serde_json::from_str(name.get()).ok();
            writer.names = names.get("columns").into_iter().copied().flatten().filter_map(name).collect();
            own.remove(index).1.into_iter().try_for_each(|row| writer.write(row))?;
            others.extend(own.into_iter().filter(|(path, _)| path != "index"));
        }
        None => {
            (0..longest).try_for_each(|row| writer.write_cells(own.iter().map(|(path, all)| (&**path, all[row]))))?
        }
    }
    Ok(others
        .into_iter()
        .filter(|(_, items)| items.len() >= MIN_RECORDS)
        .map(|(path, _)| path)
        .filter(|own| own != "columns")
        .collect())
}

/// A list is read row by row, and an object whole.
pub(super) fn convert(path: &Path, folder: &Path, progress: Progress<'_>) -> Result<(), ReadError> {
    let out = BufWriter::new(File::create(folder.join(LINES))?);
    let mut writer = Writer { out, names: Vec::new(), rows: 0, progress };
    let mut text = BufReader::new(crate::text::open(path)?);
    if text.fill_buf()?.trim_ascii_start().starts_with(b"[") {
        let mut parser = serde_json::Deserializer::from_reader(text);
        match parser.deserialize_seq(&mut writer).and_then(|()| parser.end()) {
            _ if !progress(0.0) => return Err(Cancelled.into()),
            Err(error) if writer.rows == 0 || error.is_data() => {
                return Err(ReadError::Unfit(format!("it is no JSON: {error}")));
            }
            Err(error) => fs::write(folder.join(DAMAGE), error.to_string())?,
            Ok(()) => {}
        }
    } else {
        let text = crate::text::read_small(path)?;
        let document =
            serde_json::from_str(&text).map_err(|error| ReadError::Unfit(format!("it is no JSON: {error}")))?;
        let unread = write_object(document, &mut writer)?;
        if !unread.is_empty() {
            fs::write(folder.join(UNREAD), listed(unread.into_iter()))?;
        }
    }
    writer.out.flush()?;
    if writer.rows == 0 { Err(TableError::NoTable.into()) } else { Ok(()) }
}
