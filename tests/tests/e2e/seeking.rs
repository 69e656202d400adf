//! Every seek gives what a straight decode gives, and a straight decode what the `ffmpeg` program gives.

use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use hyperframes_engine::document::{Document, Motion, PictureFeed, Wanted, check};
use hyperframes_engine::formats::Content;
use hyperframes_media::{Converter, SoundDecoder, Track, VideoDecoder, VideoTrack};
use hyperframes_tests::field_video::field_video;
use hyperframes_tests::fixtures::{H264, HEIGHT, WIDTH, shot, tone};
use hyperframes_tests::product::Scratch;
use hyperframes_tests::stage::wait_until;

fn first_track(scratch: &Scratch, name: &str) -> Track {
    hyperframes_media::index(&scratch.path(name), None, &|_| true).unwrap().tracks.remove(0)
}

fn video(scratch: &Scratch, name: &str) -> Arc<VideoTrack> {
    let Track::Video(track) = first_track(scratch, name) else { panic!("{name} is no video") };
    track
}

fn straight_decode(track: &Arc<VideoTrack>) -> Vec<Vec<u8>> {
    let mut decoder = VideoDecoder::open(track).unwrap();
    let mut converter = Converter::default();
    let frames = std::iter::from_fn(|| decoder.next_frame().unwrap());
    frames.map(|decoded| converter.picture(&decoded, track.size).unwrap().rgba).collect()
}

#[track_caller]
fn assert_seeks_exactly(scratch: &Scratch, name: &str) {
    let track = video(scratch, name);
    let straight = straight_decode(&track);
    let theirs = scratch.ffmpeg(&format!("-i {name} -fps_mode passthrough -pix_fmt rgba -f rawvideo -"));
    assert_eq!([straight.len(), theirs.len() / (4 * WIDTH * HEIGHT)], [track.timing.len(); 2], "{name}");
    let distance: usize = straight.concat().iter().zip(&theirs).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(distance < theirs.len(), "{name} differs from ffmpeg's pictures");

    let mut order: Vec<usize> = (0..straight.len()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    let mut decoder = VideoDecoder::open(&track).unwrap();
    let mut converter = Converter::default();
    for frame in (0..straight.len()).rev().chain(order) {
        let picture = converter.picture(&decoder.frame(frame).unwrap(), track.size).unwrap();
        assert!(picture.rgba == straight[frame], "{name}, frame {frame}");
    }
}

#[test]
fn pictures_in_every_container_and_codec() {
    let (scratch, pictures) = (Scratch::default(), shot(1, 70));
    let open_groups = format!("{H264} -x264-params open-gop=1");
    for (name, options) in [
        ("closed.mp4", H264),
        ("open.mov", &open_groups),
        ("open.mkv", &open_groups),
        ("open.ts", &open_groups),
        ("raw.h264", H264),
        ("hevc.mp4", "-c:v libx265 -x265-params keyint=20:log-level=none -pix_fmt yuv420p"),
        ("vp9.webm", "-c:v libvpx-vp9 -g 20 -cpu-used 5 -pix_fmt yuv420p"),
        ("mpeg2.ts", "-c:v mpeg2video -g 15 -bf 2"),
        ("mpeg4.avi", "-c:v mpeg4 -g 20"),
    ] {
        scratch.film(name, &pictures, options);
        assert_seeks_exactly(&scratch, name);
    }
    scratch.ffmpeg("-ss 0.5 -i closed.mp4 -c copy trimmed.mp4");
    assert_seeks_exactly(&scratch, "trimmed.mp4");
}

#[test]
fn two_fields_are_one_frame_wherever_a_seek_lands() {
    let scratch = Scratch::default();
    scratch.write("fields.h264", field_video(48));
    scratch.ffmpeg("-i fields.h264 -c copy -bsf:v setts=ts=N*1800:time_base=1/90000 fields.ts");
    let track = video(&scratch, "fields.ts");
    let straight = straight_decode(&track);
    assert_eq!((track.timing.len(), track.timing.missing(), straight.len()), (48, 0, 48));
    assert!(straight.is_sorted_by(|a, b| a[0] < b[0]));
    for (frame, picture) in straight.iter().enumerate() {
        assert!(hyperframes_engine::output::still::still(&track, frame).unwrap().rgba == *picture, "frame {frame}");
    }
    scratch.write("twice.ts", scratch.read("fields.ts").repeat(2));
    let twice = video(&scratch, "twice.ts");
    assert_eq!((twice.timing.len(), twice.timing.span().end.as_nanos()), (96, 96 * 40_000_000));
}

#[test]
fn the_first_seek_knows_the_encoder_that_only_the_first_packet_names() {
    let scratch = Scratch::default();
    scratch.film("old.mp4", &shot(1, 70), "-c:v libx264 -g 20 -pix_fmt yuv444p");
    // FFmpeg reads 4:4:4 from an x264 before version 151 by that version's rules, so the pictures change with the name.
    let mut bytes = scratch.read("old.mp4");
    let version = bytes.windows(12).position(|text| text == b"x264 - core ").unwrap() + 12;
    bytes[version..version + 3].copy_from_slice(b"142");
    scratch.write("old.mp4", bytes);
    let track = video(&scratch, "old.mp4");
    let first_seek = hyperframes_engine::output::still::still(&track, 60).unwrap();
    let mut decoder = VideoDecoder::open(&track).unwrap();
    decoder.frame(0).unwrap();
    assert!(first_seek == Converter::default().picture(&decoder.frame(60).unwrap(), track.size).unwrap());
}

#[test]
fn scrubbing_settles_on_the_last_frame_asked_for() {
    let scratch = Scratch::default();
    scratch.film("clip.mp4", &shot(1, 100), H264);
    let (track, (waker, woken)) = (video(&scratch, "clip.mp4"), sync_channel(1));
    let mut feed = PictureFeed::new(Arc::clone(&track), Arc::new(move || waker.try_send(()).unwrap_or_default()));
    let mut fetch = |frame| feed.fetch(Wanted { frame, size: track.size, motion: Motion::Paused }, 1 << 20);
    let straight = straight_decode(&track);
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..20 {
        (0..10).for_each(|_| drop(fetch(rng.usize(..100))));
        let last = rng.usize(..100);
        while fetch(last).is_none_or(|shown| shown.frame != last) {
            woken.recv_timeout(std::time::Duration::from_mins(1)).expect("the window is woken for its picture");
        }
        assert!(fetch(last).unwrap().picture.as_ref().unwrap().rgba == straight[last]);
    }
}

#[test]
fn sound_is_where_it_was_recorded_despite_priming() {
    let (scratch, source) = (Scratch::default(), tone(4));
    for (name, options) in
        [("a.wav", "-c:a pcm_s24le"), ("a.flac", ""), ("a.m4a", ""), ("a.mp3", ""), ("a.webm", "-c:a libopus")]
    {
        scratch.record(name, &source, options);
        let Track::Audio(track) = first_track(&scratch, name) else { panic!("{name} is no sound") };
        assert!(track.timing.len().abs_diff(source.len()) < 1024, "{name} has {} samples", track.timing.len());
        let mut decoder = SoundDecoder::<f32>::open(&track).unwrap();
        for start in [150_000, 3000, 96_001, 95_000, 180_000] {
            let mut values = Vec::new();
            decoder.read(start..start + 2000, &mut values).unwrap();
            // LAME lowers the level a little, so the level is taken out.
            let wanted = &source[start..][..2000];
            let gain = values.iter().map(|value| value.abs()).sum::<f32>()
                / wanted.iter().map(|value| f32::from(*value).abs()).sum::<f32>();
            let error = |(value, wanted): (&f32, &i16)| (value - gain * f32::from(*wanted)).abs();
            // A shift of one sample would give 0.01.
            let mean_error = values.iter().zip(&source[start..]).map(error).sum::<f32>() / 2000.0;
            assert!(values.len() == 2000, "{name} at {start}: {mean_error}");
            assert!(mean_error < 0.008, "{name} at {start}: {mean_error}");
        }
    }
}

#[test]
fn a_proxy_stands_in_for_a_heavy_frame_until_that_is_decoded() {
    let scratch = Scratch::default();
    let brightening = "color=s=64x36:r=60:d=1,format=gray,geq=lum=20+6*mod(N\\,30),format=yuv420p,scale=2560:1440";
    scratch.ffmpeg(&format!("-f lavfi -i {brightening} -c:v libx264 -preset ultrafast heavy.mp4"));
    let mut document = Document::new(Arc::new(|| ()));
    document.open(check::Options::default().request(&[scratch.path("heavy.mp4")]));
    wait_until("it is analysed", || document.poll().problems.is_empty() && document.is_analysed());
    let Content::Video(track) = document.recording().stream(0).content else { panic!("it is a video") };
    let mut feed = PictureFeed::new(Arc::clone(track), Arc::new(|| ()));
    feed.set_proxy(document.proxy(track));
    for frame in [59, 23, 0] {
        let mut seen = Vec::new();
        wait_until("the exact frame is shown", || {
            let shown = feed.fetch(Wanted { frame, size: track.size, motion: Motion::Paused }, 64 << 20);
            seen.extend(shown.filter(|shown| shown.frame == frame));
            seen.last().is_some_and(|shown| !shown.is_proxy)
        });
        let [first, last] = [0, seen.len() - 1].map(|place| seen[place].picture.as_ref().unwrap());
        assert_eq!((first.size.width, last.size), (960, track.size));
        assert!(
            [first, last].iter().all(|own| usize::from(own.rgba[0]).abs_diff(20 + 6 * (frame % 30)) <= 3),
            "{frame}"
        );
    }
}
