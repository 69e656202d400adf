//! Segments one after the other as one MP4: one camera at its own size and rate, with one sound.

use std::path::Path;

use hyperframes_formats::{Cancelled, Job};
use hyperframes_media::write::{MOVIE_SOUND_RATE, Movie, MovieParams, MoviePurpose};
use hyperframes_media::{Picture, TimecodeRate};
use hyperframes_model::{Delta, Span, StreamKind};
use hyperframes_store::atomic;

use super::film::{self, Film};
use super::{WriteError, check_target};
use crate::recording::{Recording, StreamRef};

/// For a camera that has no rate.
const DEFAULT_RATE: u16 = 30;

/// So many pictures in so many seconds.
fn rate_of(camera: StreamRef<'_>) -> (u16, u16) {
    let Some(period) = camera.stream.period_at(camera.stream.span().start) else { return (DEFAULT_RATE, 1) };
    let count =
        |seconds: u16| u16::try_from((Delta::seconds(seconds.into()) + period.scaled(1, 2)).whole_steps(period)).ok();
    let is_ntsc = TimecodeRate::of_hz(1.0 / period.as_seconds_f64())
        .is_some_and(|rate| rate.length_of(rate.nominal()) > Delta::SECOND);
    let seconds = if is_ntsc { [1001, 100, 1] } else { [100, 10, 1] };
    seconds.into_iter().find_map(|seconds| Some((count(seconds)?.max(1), seconds))).unwrap_or((DEFAULT_RATE, 1))
}

/// Takes the camera at `camera`, or the first; and the sound at `audible`, or the camera's own, or the first. Where the
/// camera has no picture, the clip is black. Gives how many pictures are black for that reason.
pub fn write(
    recording: &Recording,
    spans: &[Span],
    [camera, audible]: [Option<usize>; 2],
    (out, overwrites): (&Path, bool),
    job: &Job,
) -> Result<usize, WriteError> {
    check_target(recording, out, &["mp4"], overwrites)?;
    if spans.is_empty() {
        return Err(WriteError::of(out, "nothing is kept, so the clip would be empty"));
    }
    let of_kind = |kind| recording.streams().filter(move |each| each.stream.kind() == kind);
    let camera = camera.map(|index| recording.stream(index)).or_else(|| of_kind(StreamKind::Video).next());
    let camera = camera.ok_or_else(|| WriteError::Failed(format!("{} has no camera", recording.name())))?;
    let usual = of_kind(StreamKind::Audio).min_by_key(|each| each.source.file != camera.source.file);
    let mut mixer = audible.map(|index| recording.stream(index)).or(usual).and_then(film::mixer_of);
    let mut film = Film::open(camera)?;
    let black = Picture::black(film.size);
    let params =
        MovieParams { size: film.size, rate: rate_of(camera), has_sound: mixer.is_some(), purpose: MoviePurpose::Clip };
    let [pictures, seconds, samples] = [params.rate.0, params.rate.1, MOVIE_SOUND_RATE].map(usize::from);

    let draft = atomic::draft_beside(out).map_err(|error| WriteError::of(out, error))?;
    let mut movie = Movie::create(draft.path(), params).map_err(|error| WriteError::of(out, error))?;
    let total = spans.iter().map(|span| span.length().as_seconds_f64()).sum::<f64>();
    let (mut written, mut lacking) = (0, 0);
    for &span in spans {
        for time in film::times(camera, span, (pictures, seconds)) {
            if !job.report_progress((written * seconds) as f64 / pictures as f64 / total) {
                return Err(Cancelled.into());
            }
            let samples_before = |count: usize| count * seconds * samples / pictures;
            let count = samples_before(written + 1) - samples_before(written);
            let sound = film::sound(mixer.as_mut(), time, span.end, count);
            let frame = film::frame_within(camera, time, span);
            lacking += usize::from(frame.is_none());
            let picture = frame.map(|frame| film.picture(frame)).transpose()?.unwrap_or(&black);
            movie.add(picture, &sound).map_err(|error| WriteError::of(out, error))?;
            written += 1;
        }
    }
    movie.finish().map_err(|error| WriteError::of(out, error))?;
    atomic::persist(draft, out, overwrites).map(|()| lacking).map_err(|error| WriteError::of(out, error))
}
