//! Segments and annotations in the formats of editors and annotators, each in its source's own time.

mod changes;
mod eaf;
mod edl;
mod otio;
mod reel;
#[cfg(test)]
mod tests;
mod vtt;

use std::path::Path;

use hyperframes_model::Span;

pub use self::changes::Changes;
use self::reel::Reel;
use super::{Clip, Snapshot, list};
use crate::recording::Recording;
use crate::schema::annotation::Annotation;
use crate::schema::stored::{self, StoredError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Csv,
    Otio,
    Edl,
    Eaf,
    Vtt,
}

impl Format {
    pub const ALL: [Self; 5] = [Self::Csv, Self::Otio, Self::Edl, Self::Eaf, Self::Vtt];

    pub fn extension(self) -> &'static str {
        ["csv", "otio", "edl", "eaf", "vtt"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["CSV", "OpenTimelineIO", "EDL", "ELAN", "WebVTT"][self as usize]
    }
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|own| own.extension().eq_ignore_ascii_case(text));
        found.ok_or_else(|| format!("\"{text}\" is none of {}", Self::ALL.map(Self::extension).join(", ")))
    }
}

/// All that a reviewer has marked, on the timeline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub clips: Vec<Clip>,
    pub annotations: Vec<Annotation>,
    /// What the file that they were read from has besides, and why that has no place here.
    pub left_out: Vec<String>,
}

impl Snapshot {
    pub fn marks(&self) -> Marks {
        let annotations = self.project.review.annotations_on_timeline(&self.recording);
        Marks { clips: self.clips(), annotations, ..Marks::default() }
    }
}

/// The file's text. Times are those of the source of the stream at `lead`: by default the first that has begun by the
/// first mark, where cameras go before sounds and sensors. A CSV has the segments alone, in the timeline's time.
pub fn write(recording: &Recording, marks: &Marks, format: Format, lead: Option<usize>) -> Result<String, String> {
    let starts = marks.clips.iter().map(|clip| clip.span.start).chain(marks.annotations.iter().map(|own| own.start_ns));
    let first = starts.min().unwrap_or(recording.timeline().end());
    let reels = || Reel::leading(recording, lead, first);
    match format {
        Format::Csv => {
            let mut bytes = Vec::new();
            let written =
                list::write(&mut bytes, &marks.clips, recording.findings(), |own| recording.stream(own).stream.id());
            written.map(|()| String::from_utf8_lossy(&bytes).into_owned()).map_err(|error| error.to_string())
        }
        Format::Otio => Ok(otio::write(recording, marks, &reels()?)),
        Format::Edl => edl::write(recording, marks, &reels()?),
        Format::Eaf => Ok(eaf::write(recording, marks, &reels()?[0])),
        Format::Vtt => Ok(vtt::write(marks, &reels()?[0])),
    }
}

/// OpenTimelineIO and ELAN by their extensions, and anything else as CSV. What concerns the recording is read whole, or not at all.
pub fn read(path: &Path, recording: &Recording) -> Result<Marks, StoredError> {
    let whole = recording.timeline().span();
    let marks = match path.extension().and_then(|extension| extension.to_str()?.parse().ok()).unwrap_or_default() {
        Format::Csv => return list::read(path, whole),
        Format::Otio => otio::read(&stored::read_text(path)?, recording),
        Format::Eaf => eaf::read(&stored::read_text(path)?, recording),
        other => Err(format!("{} is only written; segments are read from CSV, OpenTimelineIO and ELAN", other.title())),
    };
    let mut marks = marks.map_err(|cause| StoredError::new(path, cause))?;
    marks.left_out.iter_mut().for_each(|what| *what = format!("{}: left out {what}", path.display()));
    marks.clips.sort_by_key(|clip| (clip.span.start, clip.span.end));
    marks.annotations.sort_by_key(|own| (own.start_ns, own.end_ns));
    let mut spans = marks.clips.iter().map(|clip| clip.span).chain(marks.annotations.iter().map(Annotation::span));
    let is_outside = |span: &Span| span.end < span.start || span.start > whole.end || span.end < whole.start;
    if let Some(span) = spans.find(is_outside) {
        let cause =
            format!("a mark from {} to {} is not in the recording, which ends at {}", span.start, span.end, whole.end);
        return Err(StoredError::new(path, cause));
    }
    Ok(marks)
}

/// A text for a format in which a line break would end it.
fn one_line(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || "\u{2028}\u{2029}".contains(letter), " ")
}
