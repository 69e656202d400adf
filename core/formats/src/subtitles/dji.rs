//! The telemetry that DJI's drones write as subtitles, in any of its dialects.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::pattern;
use crate::table::TableBuilder;

/// `GPS(149.02,-20.25,16)`
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(GPS|RTK|HOME) ?\(([^()]*)\)"));
/// `[iso : 100]`, `Shutter:1/80`, `H.S 2.5m/s` and `F/2.8`.
static VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([A-Za-z][A-Za-z_.]*)(?: ?[:=] ?|[ /(])([-+]?\d+(?:\.\d+)?)(?:/(\d+(?:\.\d+)?))?"));
static DATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d{4}[-.]\d\d?[-.]\d\d? [\d:,.]+"));
const COUNTERS: &[&str] = &["srtcnt", "framecnt", "difftime"];

pub(crate) fn is_telemetry(text: &str) -> bool {
    let lower = text.to_lowercase();
    PLACE.is_match(text)
        || lower.contains("[latitude")
        || lower.contains("iso")
            && (lower.contains("shutter") || lower.contains("ss "))
            && VALUE.find_iter(text).count() > 2
}

pub(crate) fn take(text: &str, rows: &mut TableBuilder) {
    let (mut position, mut values) = ([None; 2], Vec::new());
    for place in PLACE.captures_iter(text).filter(|place| &place[1] != "HOME") {
        let parts: Vec<Option<f64>> =
            place[2].split(',').map(|part| part.trim().trim_end_matches(['M', 'm']).parse().ok()).collect();
        let [Some(first), Some(second), ..] = parts[..] else { continue };
        // The longitude comes first, except from the models that write an M after the third number.
        let is_latitude_first = first.abs() <= 90.0 && (place[2].ends_with('M') || second.abs() > 90.0);
        position = if is_latitude_first { [first, second] } else { [second, first] }.map(Some);
        // Some models write the height there, and others their satellites.
        values.extend(parts.get(2).copied().flatten().map(|third| ("gps height or satellites".to_owned(), third)));
    }
    for found in VALUE.captures_iter(&DATE.replace_all(&PLACE.replace_all(text, ","), ",")) {
        let number = |group: usize| found.get(group).and_then(|number| number.as_str().parse::<f64>().ok());
        let name = found[1].to_lowercase();
        let value = number(2).unwrap_or(f64::NAN) / number(3).unwrap_or(1.0);
        match &*name {
            "latitude" => position[0] = Some(value),
            "longitude" | "longtitude" => position[1] = Some(value),
            _ if COUNTERS.contains(&&*name) => {}
            _ => values.push((name, value)),
        }
    }
    // Zeros stand for no fix.
    if let [Some(latitude), Some(longitude)] = position {
        let hole = if latitude == 0.0 && longitude == 0.0 { f64::NAN } else { 0.0 };
        rows.set("latitude", latitude + hole);
        rows.set("longitude", longitude + hole);
    }
    for (name, value) in values {
        rows.set(&name, value);
    }
}
