//! The note in a segment's folder, by which a recipient lines its files up without this program.

use std::fmt::Write;

use hyperframes_formats::cut::Cutter;
use hyperframes_formats::table::{CLIP_TIME, spell_clip_time};
use hyperframes_model::Time;

use super::plan::SegmentPlan;
use super::write::WrittenFile;
use crate::recording::Recording;

pub(crate) const NAME: &str = "README.md";

/// It stands in an indented block, where nothing but a line break has a meaning.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn file_line(recording: &Recording, plan: &SegmentPlan, file: &WrittenFile) -> String {
    let start_of = |index: usize, frame: usize| recording.stream(index).stream.time_of(frame);
    let start = file.streams.iter().map(|own| start_of(own.index, own.frames.start)).min().unwrap_or(Time::ZERO);
    let each = recording.stream(file.streams[0].index);
    let mut line = format!("{:>14} s  {}", spell_clip_time(start - plan.span.start), file.name.display());
    if each.store().cutter().is_some_and(Cutter::copies_packets) {
        write!(line, ", where clip time 0 is {} ns", each.stream.source_from_timeline(plan.span.start).as_nanos()).ok();
    }
    let place = recording.place_of(each.source);
    if place.drift_ppb != 0 {
        write!(line, ", with a drift of {} ppm", place.drift_ppm()).ok();
    }
    format!("    {}\n", plain(&line))
}

pub(super) fn text(recording: &Recording, plan: &SegmentPlan, files: &[WrittenFile]) -> String {
    let about = format!("{}, {} to {}  {}", recording.name(), plan.span.start, plan.span.end, plan.clip.label);
    let lines: String = files.iter().map(|file| file_line(recording, plan, file)).collect();
    let column = if plan.has_clip_time {
        format!("Each table has the clip time of its rows in its last column, `{CLIP_TIME}`.\n")
    } else {
        String::new()
    };
    format!(
        "# A segment, exported by Hyperframes\n\n    {}\n\n\
         Every file was cut at the same two instants, and keeps its own clock. *Clip time* counts from the first instant.\n\
         The first frame of each file lies at this clip time:\n\n{lines}\n\
         A frame that is `t` seconds after a file's first lies `t × (1 + drift / 10⁶)` after it in clip time.\n{column}\n\
         Nothing was resampled or filled, so frames that the recording lacks are missing here too.\n\
         `manifest.json` lists those gaps, the streams, and whatever was left out.\n",
        plain(about.trim_end())
    )
}
