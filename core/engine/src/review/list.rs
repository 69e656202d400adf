//! Lists of segments and annotations as CSV, for spreadsheets.

use std::io::{self, Write};
use std::path::Path;

use hyperframes_formats::TimeUnit;
use hyperframes_formats::text::{guarded, is_formula};
use hyperframes_model::{Delta, Span, Time};

use super::handover::Marks;
use super::{Clip, Decision};
use crate::recording::{FaultIndex, TimelineFinding};
use crate::schema::annotation::{Annotation, Region, Tag};
use crate::schema::stored::{self, StoredError, seconds};

/// How many findings a row spells out.
const NAMED_FINDINGS: usize = 10;
/// The header is among this many lines.
const HEADER_REACH: usize = 30;
/// Put after the last line, it ends up in any cell whose quote stays open.
const END: &str = "\0";

fn unguarded(cell: &str) -> String {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell).to_owned()
}

/// `name_of` gives the id of a finding's stream.
pub fn write<'a>(
    out: &mut dyn Write,
    clips: &[Clip],
    findings: &[TimelineFinding],
    name_of: impl Fn(usize) -> &'a str,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record([
        "start_s",
        "end_s",
        "duration_s",
        "verdict",
        "label",
        "note",
        "findings",
        "first_findings",
    ])?;
    let index = FaultIndex::of(findings);
    for Clip { span, decision, label, note } in clips {
        let describe =
            |each: &TimelineFinding| format!("{}: {}", each.stream.map_or("", &name_of), each.finding.message);
        let faults = index.touching(*span);
        let named: Vec<_> = faults.iter().take(NAMED_FINDINGS).map(|&fault| describe(&findings[fault])).collect();
        let [start, end, length] = [span.start.since_zero(), span.end.since_zero(), span.length()].map(seconds);
        let count = faults.len().to_string();
        writer.write_record([
            start,
            end,
            length,
            decision.name().to_owned(),
            guarded(label),
            guarded(note),
            count,
            guarded(&named.join("; ")),
        ])?;
    }
    writer.flush()
}

pub fn write_annotations(out: &mut dyn Write, annotations: &[Annotation]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(["start_s", "end_s", "tier", "label", "note", "stream", "x", "y", "width", "height"])?;
    for Annotation { start_ns, end_ns, tag } in annotations {
        let times = [start_ns, end_ns].map(|time| seconds(time.since_zero()));
        let texts = [&tag.tier, &tag.label, &tag.note, tag.stream.as_deref().unwrap_or_default()].map(guarded);
        let region = tag.region.map(|own| [own.x, own.y, own.width, own.height].map(|pixels| pixels.to_string()));
        writer.write_record(times.into_iter().chain(texts).chain(region.unwrap_or_default()))?;
    }
    writer.flush()
}

struct Columns {
    /// Each with the unit of a bare number.
    edges: [(usize, Delta); 2],
    texts: [Option<usize>; 3],
    /// In a list of annotations: the tier, the stream, and the box.
    tag: Option<(usize, Option<usize>, [Option<usize>; 4])>,
    /// Whether a space follows each separator, and so is no part of a text.
    is_spaced: bool,
}

impl Columns {
    fn of(header: &csv::StringRecord) -> Option<Self> {
        let words = |cell: &str| {
            cell.to_lowercase()
                .split(|letter: char| !letter.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .map(str::to_owned)
                .collect()
        };
        let names: Vec<Vec<String>> = header.iter().map(words).collect();
        let edge = |known: &[&str]| {
            names.iter().enumerate().find_map(|(column, words)| {
                let rest: Vec<_> = words.iter().skip(1).filter(|word| *word != "time").collect();
                let unit = match rest[..] {
                    [] => TimeUnit::Seconds,
                    [unit] => unit.parse().ok()?,
                    _ => return None,
                };
                known.contains(&words.first()?.as_str()).then_some((column, unit.length()))
            })
        };
        let texts = [["verdict", "decision"], ["label", "name"], ["note", "notes"]];
        let texts = texts.map(|known| names.iter().position(|words| known.contains(&words.concat().as_str())));
        let column = |name: &str| names.iter().position(|words| words.concat() == name);
        let tier = column("tier").filter(|_| texts[0].is_none());
        Some(Self {
            tag: tier.map(|tier| (tier, column("stream"), ["x", "y", "width", "height"].map(column))),
            edges: [edge(&["start", "in", "from"])?, edge(&["end", "out", "to"])?],
            texts,
            is_spaced: header.iter().any(|cell| cell.starts_with(' ')),
        })
    }

    fn clip(&self, row: &csv::StringRecord) -> Result<Clip, String> {
        let [start, end] = self.edges.map(|(column, unit)| {
            let cell = row.get(column).unwrap_or_default().trim();
            Delta::from_decimal(cell.as_bytes(), unit)
                .map_or_else(|| cell.parse::<Delta>().map_err(|error| error.to_string()), Ok)
        });
        let span = Span::new(Time::ZERO + start?, Time::ZERO + end?);
        if span.end < span.start || span.end == span.start && self.tag.is_none() {
            return Err(format!("it ends at {}, which is not after its start at {}", span.end, span.start));
        }
        let [verdict, label, note] = self.texts.map(|column| {
            column.and_then(|column| row.get(column)).map_or("", |cell| if self.is_spaced { cell.trim() } else { cell })
        });
        let decision = match verdict.trim().to_lowercase().as_str() {
            "" | "keep" | "kept" => Decision::Keep,
            "reject" | "rejected" => Decision::Reject,
            _ => return Err(format!("\"{verdict}\" is no verdict; write keep or reject")),
        };
        Ok(Clip { span, decision, label: unguarded(label), note: unguarded(note) })
    }

    /// Adds the row, which has given `clip`, as a segment or as an annotation.
    fn add(&self, row: &csv::StringRecord, clip: Clip, marks: &mut Marks) {
        let Some((tier, stream, region)) = self.tag else { return marks.clips.push(clip) };
        let cell = |column: Option<usize>| column.and_then(|column| row.get(column)).unwrap_or_default().trim();
        let region = match region.map(|column| cell(column).parse().ok()) {
            [Some(x), Some(y), Some(width), Some(height)] => Some(Region { x, y, width, height }),
            _ => None,
        };
        let stream = Some(unguarded(cell(stream))).filter(|id| !id.is_empty());
        let tag = Tag { tier: unguarded(cell(Some(tier))), label: clip.label, note: clip.note, stream, region };
        marks.annotations.push(Annotation::new(clip.span, tag));
    }
}

/// All of the list, or nothing. Every mark must touch `whole`. A list with tiers and no verdicts is of annotations.
pub fn read(path: &Path, whole: Span) -> Result<Marks, StoredError> {
    let text = stored::read_text(path)?.replace("\r\n", "\n").replace('\r', "\n") + "\n" + END;
    for separator in [b',', b';', b'\t', b'|'] {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut rows =
            reader.records().flatten().filter(|row| row.iter().any(|cell| !cell.trim().is_empty() && cell != END));
        let Some((width, columns)) =
            rows.by_ref().take(HEADER_REACH).find_map(|row| Some((row.len(), Columns::of(&row)?)))
        else {
            continue;
        };
        let clip = |row: &csv::StringRecord| {
            let clip = match columns.clip(row) {
                _ if row.iter().any(|cell| cell.ends_with(END)) => {
                    Err("it opens a quote that is never closed".to_owned())
                }
                _ if row.iter().skip(width).any(|cell| !cell.is_empty()) => {
                    Err(format!("it has {} cells, and the header {width}", row.len()))
                }
                Ok(clip) if !clip.span.overlaps(whole) && !whole.contains(clip.span.start) => {
                    Err(format!("it begins at {}, and the recording ends at {}", clip.span.start, whole.end))
                }
                clip => clip,
            };
            clip.map_err(|cause| {
                let start = row.position().and_then(|position| usize::try_from(position.byte()).ok()).unwrap_or(0);
                let start = text.len() - text[start..].trim_start_matches('\n').len();
                StoredError::new(path, format!("line {}: {cause}", text[..start].matches('\n').count() + 1))
            })
        };
        let mut marks = Marks::default();
        for row in rows {
            columns.add(&row, clip(&row)?, &mut marks);
        }
        return Ok(marks);
    }
    Err(StoredError::new(path, "it has no header with the columns start and end"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_text(text: impl AsRef<[u8]>) -> Result<Vec<Clip>, String> {
        read_marks(text).map(|marks| marks.clips)
    }

    fn read_marks(text: impl AsRef<[u8]>) -> Result<Marks, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read(file.path(), Span::new(Time::ZERO, Time::from_nanos(100_000_000_000))).map_err(|error| error.cause)
    }

    #[test]
    fn a_formula_stays_text_and_comes_back_unchanged() {
        let span = Span::new(Time::from_nanos(1), Time::from_nanos(62_500_000_000));
        let labels = ["=SUM(A1)", "'=x", "'quoted", "-5", " @me", "a,\"b\"\nc", "制动"];
        let clips = labels.map(|label| Clip {
            span,
            decision: Decision::Reject,
            label: label.to_owned(),
            note: label.to_owned(),
        });
        let mut text = Vec::new();
        write(&mut text, &clips, &[], |_| "").unwrap();
        assert!(String::from_utf8_lossy(&text).contains("0.000000001,62.5,62.499999999,reject,'=SUM(A1),'=SUM(A1),0,"));
        assert_eq!(read_text(text).unwrap(), clips);
    }

    #[test]
    fn annotations_come_back_with_their_points_and_boxes() {
        let [start, end] = [1, 2_000_000_000].map(Time::from_nanos);
        let tag = Tag { tier: "signs".to_owned(), label: "=stop".to_owned(), ..Tag::default() };
        let region = Some(Region { x: 1, y: 2, width: 3, height: 4 });
        let boxed = Tag { stream: Some("front/video".to_owned()), region, ..tag.clone() };
        let annotations =
            vec![Annotation::new(Span::new(start, start), tag), Annotation::new(Span::new(start, end), boxed)];
        let mut text = Vec::new();
        write_annotations(&mut text, &annotations).unwrap();
        assert_eq!(read_marks(text).unwrap(), Marks { annotations, ..Marks::default() });
    }

    #[test]
    fn a_list_as_people_save_it_reads_the_same_or_names_its_line() {
        let clean = read_text("start,end,label\n1.5,62.5,a\n");
        for saved in [
            "\u{feff}My review;;\r\n\r\nLabel;Start (s);END\r\n;;\r\na;1,5;1:02,5\r\n",
            "start, end, label\n1.5, 62.5, a\n",
            "start_ms\tend_ms\tname\tverdict\r1500\t62.5s\ta\tKept",
        ] {
            assert_eq!(read_text(saved), clean, "{saved}");
        }
        for (text, cause) in [
            ("start,end\n1,2\n\n5,3\n", "line 4: it ends at"),
            ("start,end\n1,5,2,5\n", "line 2: it has 4 cells"),
            ("start,end\n1500,2500\n", "the recording ends at"),
            ("start,end,verdict\n1,2,maybe\n", "no verdict"),
            ("start,end,note\n1,2,\"open\n3,4,a\n", "line 2: it opens a quote"),
            ("start frame,end frame\n1,2\n", "no header"),
        ] {
            assert!(read_text(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
