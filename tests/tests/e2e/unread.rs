//! Every file is read, reported, or plainly no recording.

use hyperframes_tests::fixtures::{H264, healthy_log, log, shot, tone};
use hyperframes_tests::product::Scratch;

fn with_log() -> Scratch {
    let scratch = Scratch::default();
    scratch.write("run/imu.csv", healthy_log(4));
    scratch
}

fn noise(bytes: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..bytes).map(|_| rng.u8(..)).collect()
}

#[test]
fn a_log_without_a_reader_fails_the_recording_and_is_named_by_its_format() {
    let lines = |line: &str| line.repeat(40).into_bytes();
    for (name, content, format) in [
        ("flight.dat", [b"ULog\x01\x12\x35", &noise(900)[..]].concat(), "PX4 ULog"),
        ("take.tdms", b"TDSm\x0e\0\0\0".to_vec(), "NI TDMS"),
        ("walk.c3d", Vec::new(), "C3D"),
        ("gaze", noise(900), "format is not known"),
        ("bus.trc", b";$FILEVERSION=2.1\n".to_vec(), "CAN trace"),
        ("serial.txt", lines("AX=12 AY=17 AZ=981\n"), "lines of numbers"),
        ("poses.txt", lines("0.5 0.25 1.5\n"), "--rate"),
        ("gaze.xml", lines("<sample timestamp=\"1.5\"/>"), "series in XML"),
        ("wrist.csv", b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "Git LFS"),
        ("rear.mp4", b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "Git LFS"),
        ("wrist.tar.gz", [b"\x1f\x8b", &noise(90)[..]].concat(), "gzip"),
        ("more.zip", [b"PK\x03\x04", &noise(90)[..]].concat(), "zip archive"),
        ("wrist.ods", [b"PK\x03\x04", &noise(90)[..]].concat(), "workbook"),
    ] {
        let scratch = with_log();
        scratch.write(format!("run/{name}"), content);
        assert_eq!(scratch.json("check run")["verdict"], "fail", "{name}");
        let messages = scratch.messages("run", "unread");
        assert!(
            matches!(&messages[..], [only] if only.starts_with(name) && only.contains(format)),
            "{name}: {messages:?}"
        );
        assert!(scratch.run("frames run").stderr.contains(name), "{name}");
        assert_eq!(scratch.json(&format!("check run --exclude {name}"))["verdict"], "pass", "{name}");
    }
}

#[test]
fn documents_settings_and_litter_pass() {
    let scratch = with_log();
    let matrices: Vec<_> = (0..30).map(|camera| format!("P{camera}: 7.1e+02 0.0e+00 6.0e+02\n")).collect();
    scratch.write("run/rig.txt", matrices.concat());
    scratch.write("run/notes.txt", "The light was good in take 3.\n".repeat(30));
    scratch.write("run/viewer.ts", "export const rate = 30;\n");
    scratch.write("run/DONE", "");
    scratch.write("run/calibration/left.npy", [b"\x93NUMPY", &noise(200)[..]].concat());
    for name in ["Thumbs.db", "consent.pdf", "GL010001.LRV", "lost+found/#12", "setup.heic"] {
        scratch.write(format!("run/{name}"), noise(900));
    }
    assert_eq!(scratch.faults("run"), [""; 0]);
}

#[test]
fn many_alike_are_one_warning_and_a_pattern_leaves_them_out() {
    let scratch = with_log();
    for scan in 0..30 {
        scratch.write(format!("run/lidar/{scan:04}.bin"), noise(64));
    }
    scratch.write("run/camera/.keep", "");
    scratch.ffmpeg("-f lavfi -i testsrc2=s=32x32:d=1:r=12 run/camera/frame%03d.png");
    assert_eq!(scratch.faults("run"), ["unread 0..0 null", "unread 0..0 30"]);
    assert_eq!(scratch.faults("run --exclude *.BIN --exclude camera/"), [""; 0]);
    assert_eq!(
        scratch.messages("run --exclude lidra", "skipped"),
        ["No file is lidra, and no stream, so nothing is left out for it"]
    );
}

#[test]
fn its_own_outputs_are_no_sources() {
    let scratch = with_log();
    scratch.film("run/cam.mp4", &shot(1, 100), H264);
    let streams = scratch.streams("run");
    for command in
        ["dataset run --size 8x8 --out run/set", "preview run --out run/bug.mp4", "check run --csv run/day.csv"]
    {
        scratch.run(command).assert_done();
    }
    for second in 0..3 {
        scratch.run(&format!("still run --at {second}s --out run/170000000{second}.png")).assert_done();
    }
    scratch.write("run/frames.jsonl", scratch.run("frames run").stdout);
    scratch.write("run/list.csv", scratch.run("segments run --range 1s..2s").stdout);
    let manifest = scratch.export("run", "1s..2s", "run/clips") + "/manifest.json";
    assert_eq!((scratch.streams("run"), scratch.faults("run")), (streams.clone(), Vec::new()));
    scratch.write(&manifest, &scratch.read(&manifest)[..200]);
    assert_eq!((scratch.streams("run"), scratch.faults("run")), (streams, Vec::new()));
}

#[test]
fn a_list_without_its_pictures_and_a_track_without_times_do_not_pass() {
    let scratch = with_log();
    let rows: Vec<_> = (0..40).map(|row| format!("{},{row}.png\n", 100 * row)).collect();
    scratch.write("run/cam.csv", "time_ms,file\n".to_owned() + &rows.concat());
    scratch.write("run/walk.gpx", r#"<gpx><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>"#);
    assert_eq!(scratch.faults("run"), ["count_mismatch 0..0 null", "unread 0..0 null"]);
}

#[test]
fn damage_inside_a_table_does_not_pass() {
    let table = |line: &dyn Fn(usize, f64, f64) -> String| log("time_ms,x,y\n", 400, &(0..0), line);
    let outage = table(&|row, x, y| match row {
        100..200 => format!("{},NaN,NaN", 10 * row),
        _ => format!("{},{x},{y}", 10 * row),
    });
    let errors = table(&|row, x, y| match row % 4 {
        0 => format!("{},{x},{}", 10 * row, y + row as f64),
        _ => format!("{},{x},ERR", 10 * row),
    });
    let second = healthy_log(4)
        + "\n"
        + &log("time_ms,lat,lon,height\n", 50, &(0..0), |row, x, y| format!("{},{x},{y},1", 80 * row));
    for (name, text) in [("outage", outage), ("errors", errors), ("second", second)] {
        let scratch = Scratch::default();
        scratch.write("imu.csv", text);
        assert_eq!(scratch.json("check imu.csv")["verdict"], "fail", "{name}");
    }
}

#[test]
fn sound_that_is_cut_off_or_has_another_file_appended_does_not_pass() {
    let scratch = Scratch::default();
    for name in ["a.w64", "a.caf", "a.ogg"] {
        scratch.record(name, &tone(6), "");
        assert_eq!(scratch.faults(name), [""; 0], "{name}");
        let bytes = scratch.read(name);
        scratch.write(name, &bytes[..bytes.len() * 2 / 3]);
        assert_eq!(scratch.messages(name, "truncated").len(), 1, "{name}");
    }
    scratch.record("a.wav", &tone(2), "");
    scratch.write("a.wav", scratch.read("a.wav").repeat(2));
    assert_eq!(scratch.json("check a.wav")["verdict"], "fail");
}
