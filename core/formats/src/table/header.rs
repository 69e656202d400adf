//! Makes the columns' names of a header that has several lines.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::names::Name;
use super::number::is_value;
use crate::TimeUnit;

/// Units that are too short to be told from names by their brackets or their signs.
const UNITS: &[&str] = &[
    "mm", "cm", "m", "km", "deg", "rad", "degrees", "g", "mg", "dps", "N", "Nm", "N.m", "N.mm", "Nmm", "V", "mV", "uV",
    "µV", "A", "mA", "W", "Hz", "rpm", "RPM", "Pa", "kPa", "hPa", "bar", "psi", "K", "C", "uT", "µT", "kph", "mph",
    "bpm",
];
/// A header has at most so many lines above its names.
const MAX_GROUP_LINES: usize = 6;

fn bare(unit: &str) -> &str {
    unit.trim_matches(['(', ')', '[', ']'])
}

/// Whether a line under a header gives the columns' units.
pub(super) fn is_units(cells: &[String]) -> bool {
    let is_unit = |cell: &&String| {
        UNITS.contains(&bare(cell))
            || cell.starts_with(['(', '['])
            || cell.len() <= 10 && cell.contains(['/', '%', '°'])
    };
    let filled = cells.iter().filter(|cell| !cell.is_empty());
    let has_units = cells.iter().any(|cell| bare(cell).parse::<TimeUnit>().is_ok())
        || filled.clone().filter(is_unit).count() * 3 > filled.count() * 2;
    has_units && !cells.iter().any(|cell| is_value(cell) || Name::new(cell).time_rank() == Some(0))
}

/// A group's name stands over its first column, and holds until the next.
fn filled_on(cells: &[String], width: usize) -> Vec<&str> {
    let mut last = "";
    (0..width)
        .map(|column| {
            last = cells.get(column).filter(|cell| !cell.is_empty()).map_or(last, String::as_str);
            last
        })
        .collect()
}

fn counts(names: &[String]) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for name in names {
        *counts.entry(name.as_str()).or_default() += 1;
    }
    counts
}

/// `above` are the lines before the names, and `below` those between the names and the rows.
pub(super) fn joined(above: &[Vec<String>], names: &[String], below: &[Vec<String>]) -> Vec<String> {
    let join = |first: &str, second: &str| format!("{first} {second}").trim().to_owned();
    let mut names = names.to_vec();
    for line in below.iter().filter(|line| !is_units(line)) {
        let groups = filled_on(&names, names.len());
        let part = |column: usize| line.get(column).filter(|part| !part.is_empty());
        names = (0..names.len())
            .map(|column| part(column).map_or_else(|| names[column].clone(), |part| join(groups[column], part)))
            .collect();
    }
    // A line above counts only where it tells apart columns of one name.
    let is_group_line = |line: &&Vec<String>| line.len() * 2 > names.len() && !line.iter().any(|cell| is_value(cell));
    let lines: Vec<_> = above.iter().rev().take(MAX_GROUP_LINES).filter(is_group_line).collect();
    for line in lines {
        let (before, groups) = (counts(&names), filled_on(line, names.len()));
        let name = |(column, name): (usize, &String)| match line.get(column) {
            Some(own) if name.is_empty() => own.clone(),
            _ if before[name.as_str()] > 1 && !name.is_empty() => join(groups[column], name),
            _ => name.clone(),
        };
        let longer: Vec<String> = names.iter().enumerate().map(name).collect();
        let names_the_time = names[0].is_empty() && Name::new(&longer[0]).time_rank() == Some(0);
        if counts(&longer).len() > before.len() || names_the_time {
            names = longer;
        }
    }
    if let Some(units) = below.iter().find(|line| is_units(line)) {
        for (name, unit) in names.iter_mut().zip(units).filter(|(_, unit)| !bare(unit).is_empty()) {
            *name = format!("{name} ({})", bare(unit));
        }
    }
    names
}

/// The names of a table whose titles give them one to a line, as in `column 2: speed`. Without those, they are empty.
pub(super) fn listed<'a>(titles: impl Iterator<Item = &'a str>, width: usize) -> Vec<String> {
    static ENTRY: LazyLock<Regex> =
        LazyLock::new(|| crate::pattern(r"(?i)^\W*(?:name|col(?:umn)?|field)[ _]?\d+\s*[=:]\s*([^:]+)"));
    let names: Vec<String> = titles.filter_map(|title| Some(ENTRY.captures(title)?[1].trim().to_owned())).collect();
    if names.len() == width { names } else { vec![String::new(); width] }
}
