//! Exports, judged by ffmpeg and by opening them again.

use std::process::Stdio;

use hyperframes_tests::fixtures::{H264, HEIGHT, WIDTH, healthy_log, log, shot, tone};
use hyperframes_tests::product::{Scratch, binary, items};
use hyperframes_tests::stage::{Running, wait_until};
use serde_json::Value;

/// The one segment's folder in `out`.
fn only_segment(scratch: &Scratch, out: &str) -> String {
    let names = scratch.list(out);
    let [folder] = &names.iter().filter(|name| *name != "index.json").collect::<Vec<_>>()[..] else {
        panic!("{names:?}")
    };
    format!("{out}/{folder}")
}

fn pictures(scratch: &Scratch, file: &str) -> Vec<Vec<u8>> {
    let raw = scratch.ffmpeg(&format!("-noautorotate -i {file} -fps_mode passthrough -f rawvideo -pix_fmt gray -"));
    raw.chunks(WIDTH * HEIGHT).map(<[u8]>::to_vec).collect()
}

#[test]
fn exact_gives_the_very_pictures_and_copies_whole_groups() {
    let scratch = Scratch::default();
    let open_groups = format!("{H264} -x264-params open-gop=1");
    for (name, options, copied) in [
        ("closed.mp4", H264, 60),
        ("closed.mkv", H264, 60),
        ("closed.ts", H264, 60),
        ("open.mp4", open_groups.as_str(), 0),
        ("other.webm", "-c:v libvpx-vp9 -g 20 -deadline realtime -pix_fmt yuv420p", 60),
    ] {
        scratch.film(name, &shot(1, 130), &format!("{options} -sc_threshold 0"));
        scratch.run(&format!("export {name} --range 0.5s..3.61s --out {name}.out")).assert_done();
        let folder = only_segment(&scratch, &format!("{name}.out"));
        let source = &scratch.manifest(&folder)["sources"][0];
        let (all, cut) =
            (pictures(&scratch, name), pictures(&scratch, &format!("{folder}/{}", source["file"].as_str().unwrap())));
        let distance = |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>();
        let numbers: Vec<_> =
            cut.iter().map(|own| (0..all.len()).min_by_key(|&frame| distance(own, &all[frame])).unwrap()).collect();
        assert_eq!(numbers, (13..91).collect::<Vec<_>>(), "{name}");
        assert!(source["streams"][0]["copied"].as_u64() >= Some(copied), "{name}: {source}");
        assert!(copied == 0 || cut[7..67] == all[20..80], "{name}");
    }
}

#[test]
fn an_export_opens_aligned_with_its_holes_and_its_samples() {
    let scratch = Scratch::default().with_sample();
    scratch.run("export sample --range 9s..16s --out out").assert_done();
    let folder = only_segment(&scratch, "out");
    assert_eq!(scratch.faults(&folder), ["gap 400..600 9600", "gap 3200..3680 12", "gap 6300..6525 45"]);
    assert_eq!(items(&scratch.manifest(&folder)["findings"]).len(), 3);
    let samples = |file: &str| scratch.ffmpeg(&format!("-i {file} -f s16le -"));
    assert!(
        samples(&format!("{folder}/mic.mka")) == samples("sample/mic.mka")[2 * 9 * 48_000..2 * (16 * 48_000 - 9600)]
    );
    let rows = String::from_utf8(scratch.read(&format!("{folder}/imu.csv"))).unwrap();
    let source = String::from_utf8(scratch.read("sample/imu.csv")).unwrap();
    assert!(rows.lines().count() == 1 + 1400 - 45);
    assert!(rows.lines().all(|row| source.contains(row)));
}

#[test]
fn every_track_the_rotation_and_the_colour_tags_survive() {
    let scratch = Scratch::default();
    scratch.film(
        "plain.mp4",
        &shot(1, 100),
        &format!("{H264} -colorspace bt709 -color_trc bt709 -color_primaries bt709"),
    );
    scratch.record("tone.wav", &tone(4), "");
    scratch.ffmpeg("-i plain.mp4 -i tone.wav -map 0 -map 1 -map 1 -c:v copy -metadata:s:v rotate=90 phone.mp4");
    let describe =
        |file: &str| scratch.probe(file, "stream=codec_type,color_space,color_transfer:stream_side_data=rotation");
    for mode in ["exact", "copy"] {
        scratch.run(&format!("export phone.mp4 --range 0.9s..3.3s --mode {mode} --out {mode}")).assert_done();
        assert_eq!(describe(&format!("{}/phone.mp4", only_segment(&scratch, mode))), describe("phone.mp4"), "{mode}");
    }
    let copy = scratch.manifest(&only_segment(&scratch, "copy"));
    assert_eq!(
        [&copy["asked_start_ns"], &copy["start_ns"], &copy["end_ns"]],
        [900_000_000_i64, 800_000_000, 4_000_000_000]
    );
}

#[test]
fn a_few_rows_of_any_table_come_back_at_their_times() {
    let scratch = Scratch::default();
    let lost = 0..0;
    scratch.write(
        "in/a.csv",
        log("Rig 7\n\ntime_ms;x;y\n", 300, &lost, |row, x, y| format!("{};{x};{y}", row * 10).replace('.', ",")),
    );
    scratch.write("in/b.jsonl", log("", 300, &lost, |row, x, _| format!("{{\"t\":{},\"x\":{x}}}", row as f64 / 100.0)));
    scratch.write("in/c.csv", log("x,y\n", 300, &lost, |_, x, y| format!("{x},{y}")));
    for (range, rows) in [("1s..1.005s", 1), ("1s..1.02s", 2), ("0.995s..2s", 100)] {
        scratch.run(&format!("export in --rate c.csv=100 --range {range} --out {rows}")).assert_done();
        let report = scratch.json(&format!("check {}", only_segment(&scratch, &rows.to_string())));
        let found: Vec<_> =
            items(&report["streams"]).iter().map(|each| (each["frames"].as_i64(), each["start_ns"].as_i64())).collect();
        assert_eq!(found, [(Some(rows), Some(0)); 3], "{range}");
    }
}

#[test]
fn labels_stay_inside_the_folder_and_apart() {
    let scratch = Scratch::default().with_sample();
    scratch.write("list.csv", "start,end,label\n1,2,../../up\n1,2,../../UP\n1,2,/\n");
    scratch.run("export sample/imu.csv --segments list.csv --out deep/out").assert_done();
    let stem = "imu-csv_0001.000-0002.000";
    assert_eq!(scratch.list("deep/out"), [stem, &format!("{stem}_UP_2"), &format!("{stem}_up"), "index.json"]);
    assert_eq!(
        (scratch.list(""), scratch.list("deep")),
        (["deep", "list.csv", "sample"].map(String::from).into(), vec!["out".to_owned()])
    );
    let index: Value = serde_json::from_slice(&scratch.read("deep/out/index.json")).unwrap();
    assert_eq!(items(&index["segments"]).len(), 3);
}

#[test]
fn earlier_output_is_kept_and_a_bad_span_writes_nothing() {
    let scratch = Scratch::default().with_sample();
    for (range, cause) in
        [("5s..5s", "must end after"), ("9s..2s", "must end after"), ("40s..50s", "outside the recording")]
    {
        scratch.run(&format!("export sample --range 1s..2s --range {range} --out out")).assert_refused(&[cause]);
    }
    assert!(!scratch.path("out").exists());
    scratch.run("export sample --range 4s..5s --stream imu --out out").assert_done();
    let folder = only_segment(&scratch, "out");
    scratch.run("export sample --range 4s..5s --out out").assert_refused(&["--overwrite"]);
    assert_eq!(scratch.list(&folder), ["README.md", "imu.csv", "manifest.json"]);
    scratch.write(format!("{folder}/marks.ron"), "mine");
    scratch.run("export sample --range 4s..5s --stream front --out out --overwrite").assert_done();
    assert_eq!(scratch.list(&folder), ["README.md", "front.mp4", "manifest.json", "marks.ron"]);
}

#[test]
fn a_full_disk_or_a_kill_leaves_no_half_segment() {
    let scratch = Scratch::default().with_sample();
    // A limit on the size of files makes writes fail as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 100; exec \"$0\" export sample --range 1s..29s --out out";
    let output = scratch.command("sh").args(["-c", script]).arg(binary()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("too large"), "{output:?}");
    assert!(scratch.list("out").iter().all(|name| name == "index.json"));

    let ranges: Vec<_> = (1..25).map(|start| format!("--range={start}s..{}s", start + 5)).collect();
    let mut command = scratch.command(binary());
    let export =
        Running(command.args(["export", "sample", "--out", "out"]).args(ranges).stdout(Stdio::null()).spawn().unwrap());
    wait_until("a segment has appeared", || scratch.list("out").iter().any(|name| name.starts_with("sample")));
    drop(export);
    scratch.run("export sample --range 0s..1s --out out").assert_done();
    for name in scratch.list("out").iter().filter(|name| *name != "index.json") {
        let report = scratch.json(&format!("check out/{name}"));
        assert!(items(&report["streams"]).len() >= 5, "{name}");
        assert!(!report.to_string().contains("source_changed"), "{name}");
    }
}

#[test]
fn a_preview_clip_tiles_the_cameras_and_marks_a_gap() {
    let scratch = Scratch::default().with_sample();
    scratch.run("preview sample --range 12s..13s --out clip.mp4").assert_done();
    let report = scratch.json("check clip.mp4");
    assert_eq!(
        items(&report["streams"]).iter().map(|each| each["kind"].as_str().unwrap()).collect::<Vec<_>>(),
        ["video", "audio"]
    );
    let red_at = |seconds: f64| {
        let right_half = scratch.ffmpeg(&format!(
            "-ss {seconds} -i clip.mp4 -frames:v 1 -vf crop=iw/2:ih/2:iw/2:0 -f rawvideo -pix_fmt rgb24 -"
        ));
        right_half.chunks(3).filter(|pixel| pixel[0] > 190 && pixel[1] < 80 && pixel[2] < 90).count()
    };
    assert!(red_at(0.4) > 1000);
    assert!(red_at(0.0) == 0);
    assert!(red_at(0.9) == 0);
    scratch.run("preview sample --range 1s..2s --out clip.mp4").assert_refused(&["clip.mp4", "--overwrite"]);
}

#[test]
fn unusual_pictures_export_as_what_they_are() {
    let scratch = Scratch::default();
    for (name, options, mode, entries) in [
        ("deep.mkv", "-c:v ffv1 -pix_fmt gray16le", "exact", "stream=color_range"),
        ("odd.webm", "-s 161x121 -c:v libvpx-vp9 -deadline realtime -pix_fmt yuv420p", "exact", "stream=width,height"),
        (
            "fields.ts",
            "-vf setfield=tff -c:v libx264 -flags +ildct -g 10 -pix_fmt yuv420p",
            "exact",
            "frame=interlaced_frame,top_field_first",
        ),
        ("proxy.mov", "-c:v prores_ks -profile:v 0", "copy", "stream=codec_tag_string"),
    ] {
        scratch.ffmpeg(&format!("-f lavfi -i testsrc2=s=160x120:r=25:d=2 {options} {name}"));
        scratch.run(&format!("export {name} --range 0.3s..1.5s --mode {mode} --out {name}.out")).assert_done();
        let describe = |file: &str| std::collections::BTreeSet::from_iter(scratch.probe(file, entries));
        let folder = only_segment(&scratch, &format!("{name}.out"));
        let file = scratch.manifest(&folder)["sources"][0]["file"].as_str().unwrap().to_owned();
        assert_eq!(describe(&format!("{folder}/{file}")), describe(name), "{name}");
    }
}

#[test]
fn a_version_1_export_opens_aligned() {
    let scratch = Scratch::default();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/stored/export-1")).unwrap().flatten() {
        scratch.write(entry.file_name(), std::fs::read(entry.path()).unwrap());
    }
    let report = scratch.json("check .");
    let streams: Vec<_> =
        items(&report["streams"]).iter().map(|each| format!("{} {}", each["frames"], each["start_ns"])).collect();
    assert_eq!((streams, &report["verdict"]), (vec!["10 0".to_owned(), "4 30000000".to_owned()], &"pass".into()));
}

#[test]
fn a_rejection_cuts_through_a_kept_segment_in_either_mode() {
    let scratch = Scratch::default();
    scratch.film("cam.mp4", &shot(1, 130), &format!("{H264} -sc_threshold 0"));
    scratch.write("list.csv", "start,end,verdict\n1,4,keep\n2,2.2,reject\n");
    for mode in ["exact", "copy"] {
        scratch.run(&format!("export cam.mp4 --segments list.csv --mode {mode} --out {mode}")).assert_done();
        let index: Value = serde_json::from_slice(&scratch.read(&format!("{mode}/index.json"))).unwrap();
        let count = |segment: &Value| {
            pictures(&scratch, &format!("{mode}/{}/cam.mp4", segment["folder"].as_str().unwrap())).len()
        };
        assert_eq!(items(&index["segments"]).iter().map(count).collect::<Vec<_>>(), [25, 45], "{mode}");
    }
}

#[test]
fn clip_time_lines_a_table_up_and_is_no_channel() {
    let scratch = Scratch::default();
    scratch.write("imu.csv", healthy_log(4));
    let folder = scratch.export("imu.csv --clip-time", "1.005s..2s", "out");
    let rows = String::from_utf8(scratch.read(&format!("{folder}/imu.csv"))).unwrap();
    let last_cells: Vec<_> = rows.lines().take(2).map(|row| row.rsplit(',').next().unwrap()).collect();
    assert_eq!(last_cells[0], "clip_time_s");
    assert_eq!(last_cells[1].parse::<f64>().unwrap().to_string(), "0.005");
    assert_eq!(scratch.json(&format!("check {folder}"))["streams"][0]["channels"], serde_json::json!(["x", "y"]));
    assert!(String::from_utf8(scratch.read(&format!("{folder}/README.md"))).unwrap().contains("imu.csv"));
}

#[test]
fn only_a_whole_export_of_unchanged_sources_is_there_already() {
    let scratch = Scratch::default();
    scratch.write("imu.csv", healthy_log(4));
    let folder = scratch.export("imu.csv", "1s..2s", "out");
    let again = "export imu.csv --range 1s..2s --out out";
    scratch.run(again).assert_done();
    scratch.write("imu.csv", healthy_log(4).replace("\n1500,", "\n1501,"));
    scratch.run(again).assert_refused(&["a source has changed"]);
    scratch.write(format!("{folder}/imu/labels.json"), "mine");
    scratch.run(&format!("{again} --overwrite")).assert_done();
    assert_eq!(scratch.read(&format!("{folder}/imu/labels.json")), b"mine");
    scratch.write(format!("{folder}/imu.csv"), "time_ms,x,y\n");
    scratch.run(again).assert_refused(&["not known to be whole"]);
}

#[test]
fn a_table_exports_across_a_clock_reset_and_with_text_that_looks_like_numbers() {
    let scratch = Scratch::default();
    scratch.write("in/log.csv", log("time_ms,x\n", 600, &(0..0), |row, x, _| format!("{},{x}", row % 300 * 10)));
    let label = |row: usize| if row < 20 { format!("word {row}") } else { row.to_string() };
    scratch
        .write("in/marks.csv", log("time_ms,text\n", 24, &(0..0), |row, _, _| format!("{},{}", 150 * row, label(row))));
    let folder = scratch.export("in", "2.99s..3.5s", "out");
    assert_eq!(scratch.streams(&folder), ["log sensor 51", "marks event 4"]);
}
