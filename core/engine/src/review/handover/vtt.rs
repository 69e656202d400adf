//! WebVTT: a cue for each segment and each annotation, which any player shows over the picture.

use std::fmt::Write;

use hyperframes_model::{Delta, Span};

use super::reel::Reel;
use super::{Marks, one_line};
use crate::review::Decision;

/// A cue needs a length.
const POINT_SHOWN: Delta = Delta::SECOND;

fn stamp(own: Delta) -> String {
    let millis = own.whole_steps(Delta::millis(1));
    format!("{:02}:{:02}:{:02}.{:03}", millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60, millis % 1000)
}

pub(super) fn write(marks: &Marks, reel: &Reel<'_>) -> String {
    let segments = marks.clips.iter().map(|clip| {
        let title = match (clip.decision, clip.label.trim().is_empty()) {
            (Decision::Keep, false) => clip.label.clone(),
            (Decision::Keep, true) => "Kept".to_owned(),
            (Decision::Reject, false) => format!("Rejected: {}", clip.label),
            (Decision::Reject, true) => "Rejected".to_owned(),
        };
        (clip.span, title, &clip.note)
    });
    let annotations = marks.annotations.iter().map(|own| {
        let span = if own.is_point() { Span::new(own.start_ns, own.start_ns + POINT_SHOWN) } else { own.span() };
        (span, format!("{}: {}", own.tag.tier, own.tag.label), &own.tag.note)
    });
    let mut cues: Vec<_> = segments.chain(annotations).collect();
    cues.sort_by_key(|(span, ..)| span.start);
    let mut text = "WEBVTT\n".to_owned();
    for (span, title, note) in cues {
        let start = reel.own(span.start).max(Delta::ZERO);
        writeln!(text, "\n{} --> {}", stamp(start), stamp(reel.own(span.end).max(start + Delta::millis(1)))).ok();
        for line in [one_line(&title), one_line(note)].iter().filter(|line| !line.trim().is_empty()) {
            writeln!(text, "{}", quick_xml::escape::partial_escape(line)).ok();
        }
    }
    text
}
