//! The files beside a video that are on its clock, or give it one: subtitles, and a time for each frame.

use std::sync::Arc;

use hyperframes_media::Track;
use hyperframes_model::{Finding, FindingKind, StreamKind, Time};

use super::{JoinPolicy, merge, policy};
use crate::{Content, ImportChoices, Source, SourceStream, Store, listed, registry};

/// After the video's name, the best first. OpenCamera-Sensors writes both of the first two.
const ENDINGS: &[&str] =
    &["imutimestamps", "recsync", "timestamps", "timestamp", "frametimestamps", "frametimes", "times", "pts", "time"];
/// Beside a folder's only video.
const WHOLE_NAMES: &[&str] =
    &["worldtimestamps", "frametimestamps", "videotimestamps", "framestamps", "framestamp", "frametimes", "timestamps"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Subtitles,
    /// The lower, the surer.
    Times(usize),
}

pub(super) fn picture(source: &Source) -> Option<usize> {
    source
        .streams
        .iter()
        .position(|stream| matches!((&stream.content, &stream.store), (Content::Video(_), Store::Media)))
        .filter(|_| source.container_start.is_some())
}

fn name_beside_video(source: &Source) -> Option<&'static str> {
    registry::named(source.format)?.name_beside_video(&source.streams[0])
}

/// What `other` is to `video`.
pub(super) fn role(video: &Source, other: &Source, is_only_video: bool) -> Option<Role> {
    picture(video)?;
    let stem = |source: &Source| crate::stem(&crate::without_packing(&source.file.path)).to_lowercase();
    let (own, name) = (stem(video), stem(other));
    let bare = |name: &str| name.replace(['_', '-', '.', ' '], "");
    let folder = video.file.identity.parent();
    let rest = name.strip_prefix(&own);
    let is_beside = other.file.identity.parent() == folder;
    if name_beside_video(other).is_some() {
        return (is_beside && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
            .then_some(Role::Subtitles);
    }
    let may_list_times = other.table().is_some()
        && !other.follows_video
        && other.streams.len() == 1
        && other.streams[0].content.kind() == StreamKind::Sensor;
    if !may_list_times {
        return None;
    }
    let is_near = is_beside || other.file.identity.ancestors().nth(2) == folder;
    let ending = rest.filter(|_| is_near).map(|rest| if rest.is_empty() { other.file.extension() } else { bare(rest) });
    let by_ending = ending.and_then(|own| ENDINGS.iter().position(|ending| *ending == own));
    let by_name = || {
        WHOLE_NAMES
            .iter()
            .position(|own| *own == bare(&name))
            .filter(|_| is_beside && is_only_video)
            .map(|rank| ENDINGS.len() + rank)
    };
    by_ending.or_else(by_name).map(Role::Times)
}

pub(super) fn attach(sources: Vec<Arc<Source>>, choices: &ImportChoices) -> Vec<Arc<Source>> {
    let (mut videos, mut others): (Vec<_>, Vec<_>) = sources.into_iter().partition(|source| picture(source).is_some());
    let folders: Vec<_> = videos.iter().map(|video| video.file.identity.with_file_name("")).collect();
    for (video, folder) in videos.iter_mut().zip(&folders) {
        let is_only = folders.iter().filter(|other| *other == folder).count() == 1;
        let best = |video: &Source, others: &[Arc<Source>]| {
            let role = |(index, other): (usize, &Arc<Source>)| match policy(choices, &video.file, &other.file) {
                JoinPolicy::Refused => None,
                policy => Some((role(video, other, is_only || policy == JoinPolicy::Ordered)?, index)),
            };
            others.iter().enumerate().filter_map(role).min()
        };
        while let Some((role, index)) = best(video, &others) {
            let video = Arc::make_mut(video);
            if role == Role::Subtitles {
                add_subtitles(video, &others.remove(index));
            } else {
                if retime(video, &others[index]) {
                    others.remove(index);
                }
                break;
            }
        }
        super::per_frame::attach(video, &mut others, is_only);
    }
    videos.extend(others);
    videos
}

fn add_subtitles(video: &mut Source, file: &Source) {
    let start = video.span().start.since_zero();
    let name = name_beside_video(file).unwrap_or_default();
    video.streams.push(merge::moved(&file.streams[0], start).named(name));
    merge::adopt(video, file);
    video.findings.push(Finding::new(FindingKind::Joined, format!("{} gives its {name}", file.file.name())));
}

/// Says whether the list is near enough in length to be the video's.
fn retime(video: &mut Source, list: &Source) -> bool {
    let Some((number, Content::Video(track))) =
        picture(video).map(|number| (number, video.streams[number].content.clone()))
    else {
        return false;
    };
    let (own, name, mut times) = (&track.timing, list.file.name(), list.streams[0].times().collect::<Vec<Time>>());
    // A line that cannot be read still stands for its picture, which then lies between its neighbours.
    let lines: Vec<usize> = list.table().iter().flat_map(|table| table.lines.iter()).collect();
    if lines.is_sorted() && lines.first().zip(lines.last()).is_some_and(|(first, last)| last - first + 1 == own.len()) {
        let between = |(lines, times): (&[usize], &[Time])| {
            let (steps, from, length) = (lines[1] - lines[0], times[0], times[1] - times[0]);
            (0..steps).map(move |step| from + length.scaled(step, steps))
        };
        times = lines.windows(2).zip(times.windows(2)).flat_map(between).chain(times.last().copied()).collect();
    }
    let (frames, rows) = (own.len(), times.len());
    let fits = frames <= 2 * rows && rows <= 2 * frames;
    if frames != rows {
        let outcome = match (fits, rows < frames) {
            (false, _) => "they are kept apart",
            (true, true) => "they are paired from the start, and the last pictures keep their own spacing",
            (true, false) => "they are paired from the start",
        };
        let message = format!("it has {frames} pictures, but {name} has {rows} times; {outcome}");
        video.findings.push(Finding::new(FindingKind::CountMismatch, message).counting(frames.abs_diff(rows)));
    }
    if !fits {
        return false;
    }
    let last = times[rows - 1] - own.time_of(rows - 1);
    times.extend((rows..frames).map(|frame| own.time_of(frame) + last));
    times.truncate(frames);
    let offset = times[0] - own.time_of(0);
    video.streams = video.streams.iter().map(|stream| merge::moved(stream, offset)).collect();
    let mut retimed = SourceStream::of_track(Track::Video(Arc::new(track.retimed(0, &times))), Store::TimedMedia);
    retimed.findings.extend(video.streams[number].other_findings());
    let of_list = list.streams[0].other_findings();
    retimed.findings.extend(of_list.map(|finding| merge::in_file(finding, list)));
    retimed.arrivals = list.streams[0].arrivals.clone().filter(|arrivals| arrivals.len() == frames);
    video.streams[number] = retimed;
    merge::adopt(video, list);
    video.clock = list.clock;
    video.table.clone_from(&list.table);
    video.container_start = Some(hyperframes_model::Delta::ZERO);
    video.options = list.options.clone();
    let others = listed(list.table().into_iter().flat_map(|table| &table.channels).map(|channel| channel.name.clone()));
    let others = if others.is_empty() { others } else { format!("; separate the two to see its {others}") };
    video.findings.push(Finding::new(FindingKind::Joined, format!("{name} gives its pictures their times{others}")));
    true
}
