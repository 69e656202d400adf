//! Clips lose nothing of their sources, and the check of an export fails on a clip that does.

use hyperframes_media::MediaError;
use hyperframes_media::write::{self, Mode, Wanted};
use hyperframes_model::Delta;
use hyperframes_tests::product::Scratch;
use serde_json::Value;

const SOURCE: &str = "-f lavfi -i testsrc2=s=160x120:r=25:d=4";
const X265: &str = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=20:min-keyint=20:scenecut=0";
const FADING_ALPHA: &str = "-vf format=rgba,fade=in:0:100:alpha=1";

/// Exports a range of a file, and gives the clip's path and its first stream in the manifest.
fn clip(scratch: &Scratch, name: &str, range: &str) -> (String, Value) {
    let folder = scratch.export(name, range, &format!("{name}.out"));
    let source = &scratch.manifest(&folder)["sources"][0];
    assert_eq!(source["notes"], serde_json::json!([]), "{name}");
    (format!("{folder}/{}", source["file"].as_str().unwrap()), source["streams"][0].clone())
}

/// The hash of each decoded picture, in its own size and pixel format.
fn hashes(scratch: &Scratch, file: &str) -> Vec<String> {
    let text = scratch.ffmpeg(&format!("-i {file} -map 0:v -fps_mode passthrough -autoscale 0 -f framemd5 -"));
    let text = String::from_utf8(text).unwrap();
    text.lines().filter(|line| !line.starts_with('#')).map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
}

#[test]
fn whole_gops_are_copied_and_the_ends_keep_their_codec() {
    let scratch = Scratch::default();
    for (name, options) in [
        ("open.mp4", X265.to_owned()),
        ("ten.mkv", format!("{X265}:open-gop=0 -pix_fmt yuv420p10le")),
        ("two.ts", "-c:v mpeg2video -g 20 -bf 2 -q:v 3".to_owned()),
        ("four.avi", "-c:v mpeg4 -g 20 -q:v 3".to_owned()),
        ("nine.webm", "-c:v libvpx-vp9 -g 20 -deadline realtime".to_owned()),
        ("fields.mkv", "-vf setfield=tff -c:v libx264 -flags +ildct+ilme -g 20 -sc_threshold 0".to_owned()),
    ] {
        scratch.ffmpeg(&format!("{SOURCE} {options} {name}"));
        let (file, stream) = clip(&scratch, name, "0.5s..3.61s");
        let (all, cut) = (hashes(&scratch, name), hashes(&scratch, &file));
        assert_eq!(cut.len(), 78, "{name}");
        assert_eq!(cut[11..64], all[24..77], "{name}");
        assert!(stream["copied"].as_u64().unwrap() >= 55, "{name}: {stream}");
        let entries = "stream=codec_name,pix_fmt";
        assert_eq!(scratch.probe(&file, entries)[..2], scratch.probe(name, entries)[..2], "{name}");
    }
}

#[test]
fn intra_and_lossless_video_comes_back_bit_for_bit() {
    let scratch = Scratch::default();
    for (name, options) in [
        ("depth.mkv", "-c:v ffv1 -g 12 -pix_fmt gray16le".to_owned()),
        ("alpha.mov", format!("{FADING_ALPHA} -c:v prores_ks -profile:v 4444 -pix_fmt yuva444p10le")),
        ("photo.avi", "-c:v mjpeg".to_owned()),
        ("screen.mkv", "-c:v libx264rgb -qp 0 -g 20".to_owned()),
    ] {
        scratch.ffmpeg(&format!("{SOURCE} {options} {name}"));
        let (file, _) = clip(&scratch, name, "0.5s..3.61s");
        assert_eq!(hashes(&scratch, &file), hashes(&scratch, name)[13..91], "{name}");
    }
}

#[test]
fn a_copy_of_video_with_gradual_refresh_brings_its_run_up() {
    let scratch = Scratch::default();
    scratch.ffmpeg(&format!("{SOURCE} -c:v libx264 -x264-params intra-refresh=1:keyint=25:bframes=0 a.mp4"));
    scratch.run("export a.mp4 --range 1.2s..2.3s --mode copy --out out").assert_done();
    assert_eq!(hashes(&scratch, "out/a-mp4_0001.200-0002.300/a.mp4"), hashes(&scratch, "a.mp4")[25..75]);
}

#[test]
fn a_clip_changes_its_size_where_its_source_does() {
    let scratch = Scratch::default();
    let part = |size: &str, start: usize| {
        scratch.ffmpeg(&format!("{SOURCE} -s {size} -c:v libx264 -g 25 -output_ts_offset {start} -f mpegts -"))
    };
    scratch.write("a.ts", [part("160x120", 1), part("96x64", 5)].concat());
    let (file, _) = clip(&scratch, "a.ts", "3.6s..4.4s");
    let widths = scratch.probe(&file, "frame=width");
    assert_eq!(widths, [vec!["160"; 10], vec!["96"; 10]].concat());
}

#[test]
fn sound_keeps_its_range_its_bits_and_its_centre() {
    let scratch = Scratch::default();
    let samples = |file: &str| scratch.ffmpeg(&format!("-i {file} -f f64le -"));
    for (name, options) in
        [("loud.wv", "-af volume=20 -sample_fmt fltp"), ("fine.wv", "-af volume=0.7 -sample_fmt s32p")]
    {
        scratch.ffmpeg(&format!("-f lavfi -i sine=r=8000:d=3 {options} {name}"));
        let (file, _) = clip(&scratch, name, "1s..2s");
        assert!(samples(&file) == samples(name)[8 * 8000..8 * 16_000], "{name}");
    }
    let part = |pan: &str, start: f64| {
        let sine = "-f lavfi -i sine=r=48000:d=1.92";
        scratch.ffmpeg(&format!("{sine} -af pan={pan} -c:a ac3 -output_ts_offset {start} -f mpegts -"))
    };
    scratch.write("show.ts", [part("stereo|FL=c0", 1.0), part("5.1|FC=c0", 2.92)].concat());
    let (file, _) = clip(&scratch, "show.ts", "1s..3s");
    let centre = scratch.ffmpeg(&format!("-ss 1.5 -i {file} -af pan=mono|c0=FC -f s16le -"));
    let peak = centre.chunks(2).map(|bytes| i16::from_le_bytes([bytes[0], bytes[1]])).max();
    assert!(peak > Some(3500), "{peak:?}");
}

#[test]
fn timecode_and_creation_time_move_with_the_cut() {
    let scratch = Scratch::default();
    let tags = "-timecode 10:00:00:00 -metadata creation_time=2024-05-01T12:00:00Z";
    scratch.ffmpeg(&format!("{SOURCE} -c:v libx264 -g 20 {tags} a.mov"));
    let (file, _) = clip(&scratch, "a.mov", "2s..3s");
    assert_eq!(scratch.probe(&file, "stream_tags=timecode")[0], "10:00:02:00");
    assert_eq!(scratch.probe(&file, "format_tags=creation_time"), ["2024-05-01T12:00:02.000000Z"]);
}

#[test]
fn the_check_fails_on_each_kind_of_loss() {
    let scratch = Scratch::default();
    let h264 = format!("{SOURCE} -c:v libx264 -g 20");
    let depth = format!("{SOURCE} -c:v ffv1 -pix_fmt gray16le");
    let alpha = format!("{SOURCE} {FADING_ALPHA} -c:v ffv1 -pix_fmt bgra");
    let loud = "-f lavfi -i sine=r=8000:d=2 -af volume=20 -c:a wavpack -sample_fmt fltp";
    let surround = "-f lavfi -i sine=r=8000:d=2 -af pan=5.1|FC=c0 -c:a flac";
    // The first way to write a clip copies its packets, and the last encodes them.
    for (source, damage, is_copied, cause) in [
        (&*h264, "-c:v libx264 -crf 1", true, "other bytes"),
        (&h264, "-frames:v 79", false, "79 of 100 frames"),
        (&h264, "-vf eq=brightness=-1:enable=gte(n\\,60)", false, "frame 60 looks different"),
        (&h264, "-s 80x60", false, "another size"),
        (&depth, "-c:v libx264 -pix_fmt gray10le", false, "fewer bits"),
        (&alpha, "-c:v ffv1 -pix_fmt bgr0", false, "lost its alpha"),
        (loud, "-c:a flac", false, "sounds different"),
        (surround, "-ac 2 -c:a flac", false, "other channels"),
        (surround, "-af pan=5.1|FL=FL -c:a flac", false, "sounds different"),
    ] {
        scratch.ffmpeg(&format!("{source} source.mkv"));
        scratch.ffmpeg(&format!("-i source.mkv {damage} damaged.mkv"));
        let track = hyperframes_media::index(&scratch.path("source.mkv"), None, &|_| true).unwrap().tracks.remove(0);
        let wanted = Wanted { frames: 0..track.timing().len(), track, shift: Delta::ZERO };
        let cuts = write::plans("mkv", &[wanted], Mode::Exact, false);
        let cut = if is_copied { &cuts[0] } else { cuts.last().unwrap() };
        cut.verify(&scratch.path("source.mkv")).unwrap();
        match cut.verify(&scratch.path("damaged.mkv")) {
            Err(MediaError::Differs(difference)) => assert!(difference.contains(cause), "{damage}: {difference}"),
            other => panic!("{damage}: {other:?}"),
        }
    }
}
