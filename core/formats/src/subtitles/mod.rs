//! SubRip and WebVTT, in files or in a video. Their cues are events, unless a drone wrote its telemetry in them.

mod dji;

use std::sync::LazyLock;

use hyperframes_model::{Span, StreamKind, Time};
use regex_lite::Regex;

use crate::table::{Schedule, TableBuilder, clock_time, each_line};
use crate::{Format, Input, ReadError, Sink, SourceStream, pattern};

static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"</?[a-zA-Z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\}"));

pub(crate) struct Subtitles;

impl Format for Subtitles {
    fn name(&self) -> &'static str {
        "subtitles"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["srt", "vtt"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, sink)
    }

    fn name_beside_video(&self, stream: &SourceStream) -> Option<&'static str> {
        Some(name_of(stream))
    }
}

struct Cue {
    start: Time,
    line: usize,
    text: String,
}

/// What it is called as a stream of its video.
fn name_of(stream: &SourceStream) -> &'static str {
    if stream.content.kind() == StreamKind::Event { "subtitles" } else { "telemetry" }
}

fn stream(cues: &[Cue], mut rows: TableBuilder) -> Option<SourceStream> {
    let is_telemetry = cues.iter().take(20).filter(|cue| dji::is_telemetry(&cue.text)).count() * 2 > cues.len().min(20);
    for cue in cues {
        let text = MARKUP.replace_all(&cue.text, "");
        rows.begin_row(cue.start, cue.line);
        if is_telemetry {
            dji::take(&text, &mut rows);
        } else {
            let text = quick_xml::escape::unescape(&text).unwrap_or(text.as_ref().into());
            rows.label(text.replace("\\N", " ").split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
    rows.repaired().finish(if is_telemetry { "DJI telemetry" } else { "Subtitles" }, Schedule::Measured)
}

pub(crate) fn of_track(packets: &[(Span, Vec<u8>)]) -> Option<SourceStream> {
    let cue = |(line, (span, text)): (usize, &(Span, Vec<u8>))| Cue {
        start: span.start,
        line,
        text: String::from_utf8_lossy(text).into_owned(),
    };
    let stream = stream(&(1..).zip(packets).map(cue).collect::<Vec<_>>(), TableBuilder::default())?;
    let name = name_of(&stream);
    Some(stream.named(name))
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let (mut cues, mut rows, mut is_in_cue) = (Vec::<Cue>::new(), TableBuilder::default(), false);
    each_line(&input.file.path, input.progress, |line, text, is_unfinished| {
        if let Some((start, _)) = text.split_once("-->") {
            let start = clock_time(start);
            is_in_cue = start.is_some();
            match start {
                Some(start) => cues.push(Cue { start, line, text: String::new() }),
                None => rows.reject(line, is_unfinished, "its time cannot be read"),
            }
        } else if let Some(cue) = cues.last_mut().filter(|_| is_in_cue) {
            // Lines that end in two returns look like empty ones, which end no cue before it has text.
            is_in_cue = !text.is_empty() || cue.text.is_empty();
            cue.text.extend([text, if text.is_empty() { "" } else { "\n" }]);
        }
    })?;
    let stream = stream(&cues, rows).ok_or_else(|| ReadError::Unfit("it has no cue with a time".to_owned()))?;
    sink.streams.push(stream);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::testing;

    #[test]
    fn cues_are_events_without_their_markup() {
        let text = "1\n00:00:01,000 --> 00:00:02,000\n<i>door</i>\nopens\n\n2\n00:00:03,500 --> 00:00:04,000\nstop\n";
        let stream = &testing::read("notes.srt", text).unwrap().streams[0];
        assert_eq!(stream.content.table().unwrap().labels.iter().collect::<Vec<_>>(), ["door opens", "stop"]);
        assert_eq!(testing::millis(stream), [0, 2500]);
    }
}
