//! Media that does not stay as it begins, or whose header does not tell the truth.

use hyperframes_tests::fixtures::{shot, tone};
use hyperframes_tests::product::Scratch;

const X264: &str = "-c:v libx264 -preset ultrafast -g 25 -pix_fmt yuv420p";

fn video(seconds: usize, size: &str) -> String {
    format!("-f lavfi -i testsrc2=s={size}:r=25:d={seconds}")
}

fn sine(seconds: usize, rate: usize) -> String {
    format!("-f lavfi -i sine=r={rate}:d={seconds}")
}

#[test]
fn tracks_that_begin_after_the_probe_are_read_and_exported() {
    let scratch = Scratch::default();
    scratch.ffmpeg(&format!("{} -itsoffset 10 {} {X264} -c:a mp2 sound.ts", video(13, "64x48"), sine(3, 48_000)));
    assert_eq!(scratch.streams("sound.ts"), ["sound/video video 325", "sound/audio audio 144000"]);
    scratch.ffmpeg(&format!(
        "-itsoffset 10 {} {} {X264} -fps_mode passthrough -c:a mp2 picture.ts",
        video(3, "64x48"),
        sine(12, 48_000)
    ));
    assert_eq!(scratch.streams("picture.ts")[0], "picture/video video 75");
    let clip = scratch.export("sound.ts", "11s..12s", "out");
    assert_eq!(scratch.streams(&clip), ["sound/video video 25", "sound/audio audio 48000"]);
}

#[test]
fn a_track_that_leaves_its_pid_and_returns_is_one_stream() {
    let scratch = Scratch::default();
    let part = |number: u64, pid: usize| {
        let options =
            format!("{X264} -output_ts_offset {} -mpegts_start_pid {pid} -tables_version {number}", 8 * number);
        scratch.film("part.ts", &shot(number, 200), &options);
        scratch.read("part.ts")
    };
    scratch.write("a.ts", [part(0, 256), part(1, 512), part(2, 256)].concat());
    assert_eq!(
        (scratch.streams("a.ts"), scratch.faults("a.ts --deep")),
        (vec!["a/video video 600".to_owned()], vec![])
    );
    assert_eq!(scratch.still_at("a.ts", "17.5s"), scratch.still_at("part.ts", "1.5s"));
}

#[test]
fn samples_behind_a_stale_wav_header_are_read_and_tags_behind_a_true_one_are_not() {
    let scratch = Scratch::default();
    scratch.record("a.wav", &tone(3), "-bitexact -map_metadata -1");
    let mut bytes = scratch.read("a.wav");
    scratch.write("tagged.wav", [&bytes[..], b"iXML\0\x04\0\0", &[b' '; 1024]].concat());
    bytes[4..8].copy_from_slice(&96_036_u32.to_le_bytes());
    bytes[40..44].copy_from_slice(&96_000_u32.to_le_bytes());
    scratch.write("a.wav", bytes);
    assert_eq!(scratch.streams("a.wav tagged.wav"), ["a/audio audio 144000", "tagged/audio audio 144000"]);
    assert_eq!(scratch.messages("a.wav tagged.wav", "guess").len(), 1);
}

#[test]
fn a_change_of_sample_rate_keeps_the_length_and_raises_no_gap() {
    let scratch = Scratch::default();
    for (name, format, codec) in [("a.aac", "adts", "aac"), ("a.mp2", "mp2", "mp2"), ("a.ts", "mpegts", "aac")] {
        let part = |rate, start| {
            scratch.ffmpeg(&format!("{} -c:a {codec} -output_ts_offset {start} -f {format} -", sine(5, rate)))
        };
        scratch.write(name, [part(48_000, 1.0), part(32_000, 6.04)].concat());
        let length_s = scratch.json(&format!("check {name}"))["duration_ns"].as_f64().unwrap() / 1e9;
        assert!((10.0..10.15).contains(&length_s), "{name}: {length_s}");
        assert_eq!(scratch.faults(name), [""; 0], "{name}");
        let changes = scratch.messages(name, "format_change");
        assert_eq!(changes, ["The sound changes from 1 channel at 48000 Hz to 1 channel at 32000 Hz"], "{name}");
    }
}

#[test]
fn a_picture_keeps_its_shape_when_the_size_changes_or_the_bitstream_turns_it() {
    let scratch = Scratch::default();
    let part =
        |size, start| scratch.ffmpeg(&format!("{} {X264} -output_ts_offset {start} -f mpegts -", video(2, size)));
    scratch.write("a.ts", [part("96x48", 0), part("48x64", 2)].concat());
    assert_eq!(["1s", "3s"].map(|at| scratch.still_at("a.ts", at).0), [[96, 48], [48, 64]]);
    assert_eq!(scratch.messages("a.ts", "format_change"), ["The pictures change from 96×48 to 48×64"]);
    scratch.ffmpeg(&format!(
        "{} {X264} -bsf:v h264_metadata=display_orientation=insert:rotate=90 turned.mp4",
        video(2, "96x48")
    ));
    assert_eq!(scratch.still_at("turned.mp4", "1.5s").0, [48, 96]);
}

#[test]
fn a_palette_holds_after_a_seek() {
    let scratch = Scratch::default();
    scratch.ffmpeg(&format!("{} -c:v rawvideo -pix_fmt pal8 a.avi", video(2, "64x48")));
    scratch.ffmpeg("-i a.avi -pix_fmt rgb24 -c:v png b.mkv");
    assert_eq!(scratch.still_at("a.avi", "1.5s"), scratch.still_at("b.mkv", "1.5s"));
}

#[test]
fn whole_files_of_awkward_kinds_raise_nothing() {
    let scratch = Scratch::default();
    for format in ["wav", "au", "caf", "flac"] {
        scratch.write(format!("piped.{format}"), scratch.ffmpeg(&format!("{} -f {format} -", sine(3, 44_100))));
        let name = format!("piped.{format}");
        assert_eq!(
            (scratch.streams(&name), scratch.faults(&name)),
            (vec!["piped/audio audio 132300".to_owned()], vec![]),
            "{name}"
        );
    }
    scratch.write("piped.avi", scratch.ffmpeg(&format!("{} -c:v mjpeg -f avi -", video(2, "64x48"))));
    scratch.ffmpeg(&format!("{} -c:v mpeg4 -bf 2 reordered.avi", video(2, "64x48")));
    scratch.ffmpeg(&format!("{} -c:a mp2 -b:a 64k layer.mp4", sine(2, 16_000)));
    assert_eq!(scratch.faults("piped.avi reordered.avi layer.mp4"), [""; 0]);
    let samples = scratch.ffmpeg("-i layer.mp4 -f s16le -").len() / 2;
    assert_eq!(scratch.streams("layer.mp4"), [format!("layer/audio audio {samples}")]);
}

#[test]
fn a_raw_stream_keeps_its_own_rate_exactly_or_takes_one_that_is_given() {
    let scratch = Scratch::default();
    let source = "-f lavfi -i testsrc2=s=64x48:r=30:d=5";
    scratch.ffmpeg(&format!("{source} -c:v libx264 timed.h264"));
    assert_eq!(
        scratch.run("frames timed.h264 --window 4s --rate 10").json_lines()[1]["streams"]["timed/video"]["first_seq"],
        120
    );
    assert_eq!(scratch.messages("timed.h264", "guess"), [""; 0]);
    scratch.ffmpeg(&format!("{source} -c:v mjpeg a.mjpeg"));
    scratch.ffmpeg(&format!("{source} -c:v libx265 -x265-params vui-timing-info=0:log-level=none a.hevc"));
    for name in ["a.mjpeg", "a.hevc"] {
        assert!(scratch.run(&format!("frames {name}")).stderr.contains("read at 25 Hz"), "{name}");
        scratch.run(&format!("sync {name} --rate 30 --save {name}.ron")).assert_done();
        assert_eq!(scratch.json(&format!("check {name}.ron"))["duration_ns"], 5_000_000_000_i64, "{name}");
    }
}

#[test]
fn a_timecode_counts_at_the_rate_of_its_own_track() {
    let scratch = Scratch::default();
    scratch.ffmpeg(&format!("{} {X264} -timecode 10:00:00:20 slow.mov", video(1, "64x48")));
    scratch
        .ffmpeg(&format!("-f lavfi -i testsrc2=s=64x48:r=50:d=1 -i slow.mov -map 0 -map 1:d {X264} -c:d copy a.mov"));
    let stamps = hyperframes_media::index(&scratch.path("a.mov"), None, &|_| true).unwrap().stamps;
    assert_eq!(stamps.iter().map(|stamp| stamp.time.as_nanos()).collect::<Vec<_>>(), [36_000_800_000_000]);
}
