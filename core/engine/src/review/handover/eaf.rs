//! ELAN's annotation format, 3.0. Segments are the tiers `keep` and `reject`, and a note hangs on its annotation.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use hyperframes_model::{Delta, Span, StreamKind};
use quick_xml::events::Event;

use super::Marks;
use super::reel::Reel;
use crate::recording::Recording;
use crate::review::{Clip, Decision};
use crate::schema::annotation::{Annotation, Tag};

const MILLISECOND: Delta = Delta::millis(1);
/// The linguistic types by which our own tiers are known again.
const TYPES: &str = r#"  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="keep" TIME_ALIGNABLE="true" GRAPHIC_REFERENCES="false"/>
  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="reject" TIME_ALIGNABLE="true" GRAPHIC_REFERENCES="false"/>
  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="label" TIME_ALIGNABLE="true" GRAPHIC_REFERENCES="false"/>
  <LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="note" TIME_ALIGNABLE="false" GRAPHIC_REFERENCES="false" CONSTRAINTS="Symbolic_Association"/>
  <CONSTRAINT STEREOTYPE="Symbolic_Association" DESCRIPTION="One note for one annotation"/>
"#;
/// Between a tier's name and the number of its row, where annotations overlap.
const ROW_SIGN: &str = " #";

/// XML cannot hold most control characters, even escaped.
fn escaped(text: &str) -> String {
    let text = text.replace(
        |letter: char| letter.is_control() && letter != '\n' || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    );
    quick_xml::escape::escape(text).replace('\n', "&#10;")
}

struct Entry<'a> {
    /// Rounded down, a span holds the same frames.
    millis: [usize; 2],
    label: &'a str,
    note: &'a str,
}

/// ELAN allows no overlap within a tier, so one may need several rows.
fn rows(mut entries: Vec<Entry<'_>>) -> Vec<Vec<Entry<'_>>> {
    entries.sort_by_key(|entry| entry.millis);
    let mut rows: Vec<Vec<Entry<'_>>> = Vec::new();
    for entry in entries {
        match rows.iter_mut().find(|row| row.last().is_none_or(|last| last.millis[1] <= entry.millis[0])) {
            Some(row) => row.push(entry),
            None => rows.push(vec![entry]),
        }
    }
    rows
}

/// The media descriptors: the lead's first, and then each video or sound that has begun by the lead's start, with
/// its own time at that moment.
fn media(recording: &Recording, lead: &Reel<'_>) -> String {
    let of_source = |each: crate::recording::StreamRef<'_>| {
        let reel = Reel::all_of(each).into_iter().next()?;
        let origin = if reel.path == lead.path { Delta::ZERO } else { reel.own(lead.on_timeline(Delta::ZERO)) };
        let kind = match each.stream.kind() {
            StreamKind::Video if !each.source.is_bag() => "video/*",
            StreamKind::Audio if !each.source.is_bag() => "audio/*",
            _ => "unknown",
        };
        let (url, millis) = (escaped(&reel.url()), origin.whole_steps(MILLISECOND));
        let line =
            format!("    <MEDIA_DESCRIPTOR MEDIA_URL=\"{url}\" MIME_TYPE=\"{kind}\" TIME_ORIGIN=\"{millis}\"/>\n");
        (reel.path == lead.path || kind != "unknown" && origin >= Delta::ZERO).then_some((reel.path != lead.path, line))
    };
    let mut lines: Vec<_> = Reel::sources(recording).filter_map(of_source).collect();
    lines.sort_by_key(|(is_other, _)| *is_other);
    lines.into_iter().map(|(_, line)| line).collect()
}

pub(super) fn write(recording: &Recording, marks: &Marks, lead: &Reel<'_>) -> String {
    let millis = |span: Span| {
        let [start, end] = [span.start, span.end].map(|time| lead.own(time).max(Delta::ZERO).whole_steps(MILLISECOND));
        [start, end.max(start + 1)]
    };
    let mut tiers: BTreeMap<(&str, &str), Vec<Entry<'_>>> = BTreeMap::new();
    for Clip { span, decision, label, note } in &marks.clips {
        tiers.entry((decision.name(), decision.name())).or_default().push(Entry { millis: millis(*span), label, note });
    }
    for own in &marks.annotations {
        let Tag { tier, label, note, .. } = &own.tag;
        tiers.entry(("label", tier)).or_default().push(Entry { millis: millis(own.span()), label, note });
    }
    let mut slots = Vec::new();
    let mut body = String::new();
    let mut names = Vec::new();
    let mut count = 0;
    let mut unique = |name: &str| {
        let mut numbered =
            [name.to_owned()].into_iter().chain((2..usize::MAX).map(|row| format!("{name}{ROW_SIGN}{row}")));
        names.extend(numbered.find(|own| !names.contains(own)));
        escaped(&names[names.len() - 1])
    };
    for ((kind, name), row) in
        tiers.into_iter().flat_map(|(key, entries)| rows(entries).into_iter().map(move |row| (key, row)))
    {
        let (id, mut notes) = (unique(name), String::new());
        writeln!(body, "  <TIER TIER_ID=\"{id}\" LINGUISTIC_TYPE_REF=\"{kind}\">").ok();
        for Entry { millis, label, note } in row {
            slots.extend(millis);
            count += 2;
            let value = |text| format!("<ANNOTATION_VALUE>{}</ANNOTATION_VALUE>", escaped(text));
            let own =
                format!("ANNOTATION_ID=\"a{0}\" TIME_SLOT_REF1=\"ts{0}\" TIME_SLOT_REF2=\"ts{count}\"", count - 1);
            writeln!(
                body,
                "    <ANNOTATION><ALIGNABLE_ANNOTATION {own}>{}</ALIGNABLE_ANNOTATION></ANNOTATION>",
                value(label)
            )
            .ok();
            if !note.is_empty() {
                let own = format!("ANNOTATION_ID=\"a{count}\" ANNOTATION_REF=\"a{}\"", count - 1);
                writeln!(notes, "    <ANNOTATION><REF_ANNOTATION {own}>{}</REF_ANNOTATION></ANNOTATION>", value(note))
                    .ok();
            }
        }
        body += "  </TIER>\n";
        if !notes.is_empty() {
            let own = unique(&format!("{name} notes"));
            writeln!(
                body,
                "  <TIER TIER_ID=\"{own}\" LINGUISTIC_TYPE_REF=\"note\" PARENT_REF=\"{id}\">\n{notes}  </TIER>"
            )
            .ok();
        }
    }
    let mut slots: Vec<(usize, usize)> = slots.into_iter().zip(1..).collect();
    slots.sort_unstable();
    let slot = |(millis, number): (usize, usize)| {
        format!("    <TIME_SLOT TIME_SLOT_ID=\"ts{number}\" TIME_VALUE=\"{millis}\"/>\n")
    };
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="" DATE="{date:.0}" FORMAT="3.0" VERSION="3.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">
  <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">
{media}    <PROPERTY NAME="lastUsedAnnotationId">{count}</PROPERTY>
  </HEADER>
  <TIME_ORDER>
{slots}  </TIME_ORDER>
{body}{TYPES}</ANNOTATION_DOCUMENT>
"#,
        date = jiff::Timestamp::now(),
        media = media(recording, lead),
        slots = slots.into_iter().map(slot).collect::<String>(),
    )
}

/// An element with its attributes, and the text of the `ANNOTATION_VALUE` in it.
struct Element {
    name: String,
    attributes: HashMap<String, String>,
    value: String,
}

impl Element {
    fn get(&self, attribute: &str) -> &str {
        self.attributes.get(attribute).map_or("", String::as_str)
    }

    fn millis(&self, attribute: &str) -> Option<Delta> {
        self.get(attribute).trim().parse().ok().map(Delta::millis)
    }
}

/// In the order of the file.
fn elements(text: &str) -> Result<Vec<Element>, Box<dyn std::error::Error>> {
    let (mut reader, mut elements, mut depth) = (quick_xml::Reader::from_str(text), Vec::<Element>::new(), 0);
    let unescaped = |bytes: &[u8]| quick_xml::escape::unescape(&String::from_utf8_lossy(bytes)).map(String::from);
    loop {
        let event = reader.read_event()?;
        match &event {
            Event::Start(tag) if tag.name().as_ref() == b"ANNOTATION_VALUE" => {
                let span = reader.read_to_end(tag.name())?;
                let raw = &text[usize::try_from(span.start)?..usize::try_from(span.end)?];
                let literal = raw.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>"));
                let value = literal.map_or_else(|| unescaped(raw.as_bytes()), |literal| Ok(literal.to_owned()))?;
                elements.last_mut().ok_or("a value stands outside any annotation")?.value = value;
            }
            Event::Start(tag) | Event::Empty(tag) => {
                depth += i32::from(matches!(event, Event::Start(_)));
                let mut attributes = HashMap::new();
                for attribute in tag.attributes() {
                    let attribute = attribute?;
                    attributes.insert(unescaped(attribute.key.as_ref())?, unescaped(&attribute.value)?);
                }
                elements.push(Element { name: unescaped(tag.name().as_ref())?, attributes, value: String::new() });
            }
            Event::End(_) => depth -= 1,
            Event::Eof if depth > 0 => return Err("it is cut short".into()),
            Event::Eof => return Ok(elements),
            _ => {}
        }
    }
}

/// The first of its media that the recording has, with how far that is at the file's zero.
fn read_media<'a>(elements: &[Element], recording: &'a Recording) -> Result<(Reel<'a>, Delta), String> {
    let found = |media: &Element| {
        Ok((Reel::named(recording, media.get("MEDIA_URL"))?, media.millis("TIME_ORIGIN").unwrap_or_default()))
    };
    let all = elements.iter().filter(|own| own.name == "MEDIA_DESCRIPTOR").map(found);
    let usual = || Ok((Reel::leading(recording, None, recording.timeline().end())?.remove(0), Delta::ZERO));
    all.min_by_key(Result::is_err).unwrap_or_else(usual)
}

fn edges(annotation: &Element) -> [&str; 2] {
    ["TIME_SLOT_REF1", "TIME_SLOT_REF2"].map(|edge| annotation.get(edge))
}

/// The words of a sentence may have an order, but no times. They share the time between two known slots, as ELAN shows them.
fn spread_evenly<'a>(tier: &'a [Element], slots: &mut HashMap<&'a str, Delta>) {
    let annotations = tier.iter().filter(|own| own.name == "ALIGNABLE_ANNOTATION").map(edges);
    let mut next: HashMap<&str, &str> =
        annotations.clone().filter(|[start, _]| !slots.contains_key(start)).map(<(_, _)>::from).collect();
    for [first, second] in annotations {
        let Some(&start) = slots.get(first) else { continue };
        let chain: Vec<&str> = std::iter::successors(Some(second), |slot| next.remove(slot)).collect();
        if let Some(&end) = chain.last().and_then(|last| slots.get(last)) {
            slots.extend(
                (1..).zip(&chain).map(|(place, &slot)| (slot, start + (end - start).scaled(place, chain.len()))),
            );
        }
    }
}

/// The values of all that depend on an annotation, tier by tier: a word's morphemes, and then their glosses.
fn take_notes<'a>(annotation: &'a Element, dependents: &mut HashMap<&str, Vec<&'a Element>>) -> Vec<&'a str> {
    let mut family = vec![annotation];
    let mut next = 0;
    while let Some(parent) = family.get(next) {
        family.extend(dependents.remove(parent.get("ANNOTATION_ID")).unwrap_or_default());
        next += 1;
    }
    family[1..].iter().map(|own| own.value.as_str()).collect()
}

pub(super) fn read(text: &str, recording: &Recording) -> Result<Marks, String> {
    let elements = elements(text).map_err(|cause| format!("it is no ELAN file: {cause}"))?;
    if elements.first().is_none_or(|root| root.name != "ANNOTATION_DOCUMENT") {
        return Err("it is no ELAN file".to_owned());
    }
    let (reel, origin) = read_media(&elements, recording)?;
    let all = |name| elements.iter().filter(move |own| own.name == name);
    let mut slots: HashMap<_, _> =
        all("TIME_SLOT").filter_map(|own| Some((own.get("TIME_SLOT_ID"), own.millis("TIME_VALUE")?))).collect();
    elements.split(|own| own.name == "TIER").for_each(|tier| spread_evenly(tier, &mut slots));
    let mut dependents: HashMap<&str, Vec<&Element>> = HashMap::new();
    for own in all("REF_ANNOTATION") {
        dependents.entry(own.get("ANNOTATION_REF")).or_default().push(own);
    }

    let (mut marks, mut tier) = (Marks::default(), None);
    for own in &elements {
        if own.name == "TIER" {
            tier = Some(own);
        }
        let Some(tier) = tier.filter(|_| own.name == "ALIGNABLE_ANNOTATION") else { continue };
        let [Some(&start), Some(&end)] = edges(own).map(|edge| slots.get(edge)) else {
            return Err(format!("the annotation \"{}\" has no time", own.value));
        };
        let span = reel.snapped_span(origin + start, origin + end);
        let label = own.value.clone();
        let note = take_notes(own, &mut dependents).join("; ");
        let (kind, name) = (tier.get("LINGUISTIC_TYPE_REF"), tier.get("TIER_ID"));
        let is_it = |decision: &Decision| {
            kind == decision.name() || kind != "label" && name.eq_ignore_ascii_case(decision.name())
        };
        if let Some(decision) = [Decision::Keep, Decision::Reject].into_iter().find(is_it).filter(|_| start < end) {
            marks.clips.push(Clip { span, decision, label, note });
        } else {
            let row = name.rsplit_once(ROW_SIGN).filter(|(_, row)| kind == "label" && row.parse::<usize>().is_ok());
            // ELAN has no points, so they are written as spans of one millisecond.
            let span = if end - start == MILLISECOND { Span::new(span.start, span.start) } else { span };
            marks.annotations.push(Annotation::new(
                span,
                Tag { tier: row.map_or(name, |(name, _)| name).to_owned(), label, note, ..Tag::default() },
            ));
        }
    }
    Ok(marks)
}
