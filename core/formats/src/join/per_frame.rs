//! A table with a row for each picture of a video, as trackers and pose estimators write. It takes the video's times.

use std::sync::Arc;

use hyperframes_model::{Finding, FindingKind, Time};
use hyperframes_store::Column;

use super::sidecar::picture;
use super::{JoinPolicy, merge, policy};
use crate::job::catch_panic;
use crate::table::Schedule;
use crate::{ImportChoices, Input, InputFile, Job, Rate, Source, SourceStream, Store, stem};

/// What follows the video's name in the table's, if that begins with it.
fn rest_of_name(video: &InputFile, table: &InputFile) -> Option<String> {
    let (own, other) = (stem(&video.path), stem(&table.path));
    let rest = other.get(own.len()..).filter(|_| other[..own.len()].eq_ignore_ascii_case(&own))?;
    let is_other_take = rest.starts_with(|letter: char| letter.is_ascii_digit());
    (!is_other_take).then(|| rest.trim_start_matches(['_', '-', '.', ' ']).to_owned())
}

/// The picture that each row is about; `None` unless the rows span the video.
fn frames_of(video: &Source, table: &Source) -> Option<Vec<usize>> {
    let frames = video.streams[picture(video)?].timing.len();
    let [rows] = &table.streams[..] else { return None };
    if rows.timing.len() == frames {
        return Some((0..frames).collect());
    }
    // A tracker may leave out the pictures in which it found nothing. Its count begins at 0 or at 1.
    let counts: Vec<i64> = table.table()?.sequence.as_ref()?.iter().collect();
    let first = i64::from(counts.last() == Some(&frames.try_into().ok()?));
    let numbers = counts.iter().map(|count| usize::try_from(count - first).ok().filter(|&frame| frame < frames));
    let numbers: Vec<usize> = numbers.collect::<Option<_>>()?;
    (numbers.is_sorted() && (numbers.last()? - numbers[0]) * 10 >= frames * 9).then_some(numbers)
}

/// Whether `table` lies beside `video` and is named after it, or that is the folder's only one.
fn is_beside(video: &InputFile, table: &InputFile, is_only_video: bool) -> bool {
    video.identity.parent() == table.identity.parent() && (is_only_video || rest_of_name(video, table).is_some())
}

/// Reads a table that has no times at the rate of a video among `sources`, if it has a row for each of its pictures.
pub(crate) fn read_beside_video<'a>(
    file: &InputFile,
    sources: impl Iterator<Item = &'a Arc<Source>>,
    choices: &ImportChoices,
    job: &Job,
) -> Option<Arc<Source>> {
    let is_near = |source: &&Arc<Source>| picture(source).is_some() && is_beside(&source.file, file, true);
    let videos: Vec<_> = sources.filter(is_near).collect();
    videos.iter().filter(|video| is_beside(&video.file, file, videos.len() == 1)).find_map(|video| {
        if policy(choices, &video.file, file) == JoinPolicy::Refused {
            return None;
        }
        let mut options = choices.for_file(file, false);
        options.rate = Some(Rate(video.streams[picture(video)?].timing.rate_hz().unwrap_or(1.0)));
        options.specific.rate = true;
        let progress = &|_| !job.is_cancelled();
        let folder = crate::folder_of(&file.path);
        let input = Input { file, folder, options: &options, progress, fills_cache: false, other_length: None };
        let table = catch_panic(|| crate::load::read_source(&input)).ok()?.ok()?;
        frames_of(video, &table).map(|_| Arc::new(Source { follows_video: true, ..table }))
    })
}

/// Makes streams of `video` of the tables among `others` that follow it, and takes those out.
pub(super) fn attach(video: &mut Arc<Source>, others: &mut Vec<Arc<Source>>, is_only_video: bool) {
    others.retain(|other| {
        let is_its = other.follows_video && is_beside(&video.file, &other.file, is_only_video);
        let Some((number, frames)) = is_its.then(|| picture(video).zip(frames_of(video, other))).flatten() else {
            return true;
        };
        let video = Arc::make_mut(video);
        let (pictures, rows) = (&video.streams[number].timing, &other.streams[0]);
        let times: Column<Time> = frames.iter().map(|&frame| pictures.time_of(frame)).collect();
        let shift_at =
            |time: Time| pictures.time_of(frames[rows.timing.count_before(time).min(frames.len() - 1)]) - time;
        // The video's own gaps are told of once, and a picture without a row has nothing in it to track.
        let schedule = if frames.len() == pictures.len() && pictures.missing() == 0 {
            Schedule::Measured
        } else {
            Schedule::Irregular
        };
        let stream = SourceStream::new(rows.content.clone(), Arc::new(schedule.timing(times, None)), Store::Memory);
        let name = rest_of_name(&video.file, &other.file).unwrap_or_else(|| stem(&other.file.path));
        let stream =
            stream.with_findings_of(rows, shift_at).named(if name.is_empty() { "rows".to_owned() } else { name });
        video.streams.push(stream);
        merge::adopt(video, other);
        let message =
            format!("{} has no times and a row for each picture, so it takes the pictures' times", other.file.name());
        video.findings.push(Finding::new(FindingKind::Joined, message));
        false
    });
}
