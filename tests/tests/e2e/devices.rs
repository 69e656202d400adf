//! What receivers, drones, phones and research rigs write.

use std::io::Write;
use std::ops::Range;

use hyperframes_tests::fixtures::{H264, log, shot};
use hyperframes_tests::product::{Scratch, items};

const NONE: [&str; 0] = [];
const START_NS: usize = 1_760_000_000_000_000_000;

fn gpx(lost: &Range<usize>) -> String {
    let point = |row: usize, _, _| {
        let time = format!("<time>2025-10-09T10:{:02}:{:02}Z</time>", row / 60, row % 60);
        format!(
            "<trkpt lon='8.{row:04}' lat=\"47.5\"><ele>{row}</ele>{time}<extensions><a:hr>99</a:hr></extensions></trkpt>"
        )
    };
    let head = "<gpx><wpt lat='1' lon='1'><time>2025-10-09T10:00:05Z</time><name>A &amp; B</name></wpt><trk><trkseg>\n";
    log(head, 120, lost, point) + "</trkseg></trk></gpx>"
}

/// It passes midnight after a minute.
fn nmea(lost: &Range<usize>) -> String {
    let sentence = |body: String| format!("${body}*{:02X}", body.bytes().fold(0, |sum, byte| sum ^ byte));
    log("", 120, lost, |row, _, _| {
        let (time, date) =
            if row < 60 { (format!("2359{row:02}"), "311224") } else { (format!("0000{:02}", row - 60), "010125") };
        let gga = sentence(format!("GNGGA,{time}.00,3330.00,S,07015.00,W,1,08,0.9,{row},M,,M,,"));
        format!("{gga}\r\n{}", sentence(format!("GNRMC,{time}.00,A,3330.00,S,07015.00,W,0,,{date},,,A")))
    })
}

fn cues(text: &str) -> String {
    log("\u{feff}", 50, &(0..0), |row, _, _| {
        format!("{row}\n00:00:{:02},{:03} --> 00:00:59,000\n{text}\n", row / 25, row % 25 * 40)
    })
}

const DIALECTS: [&str; 4] = [
    "<font size=\"36\">FrameCnt : 7, DiffTime : 33ms\n2022-08-07 13:40:40,774,808\n[iso : 100] [shutter : 1/80.0] [latitude: 41.5] [longtitude: 2.25] </font>",
    "HOME(9.0,9.0) 2017.08.05 14:11:51\nGPS(2.25,41.5,16) BAROMETER:1.9",
    "F/2.8, SS 30.15, ISO 260, EV -1.7, GPS (2.25, 41.5, 17), D 221.21m, H.S n/a",
    "2022.06.21 16:06:17\nGPS(41.5,2.25,0.0M) BAROMETER:0.3M",
];

fn gcsv() -> String {
    log("GYROFLOW IMU LOG\nversion,1.3\ntscale,0.0005\ngscale,0.25\nt,gx,gy,gz\n", 200, &(50..60), |row, _, _| {
        format!("{},4,8,-2", 10 * row)
    })
}

pub fn texts() -> Vec<(&'static str, Vec<u8>)> {
    let short = |text: String| text[..text.floor_char_boundary(3000)].into();
    vec![
        ("a.gpx", short(gpx(&(0..0)))),
        ("a.nmea", short(nmea(&(0..0)))),
        ("a.gcsv", short(gcsv())),
        ("a.srt", short(cues(DIALECTS[0]))),
        ("b.srt", short(cues(DIALECTS[2]))),
        ("c.vtt", short(cues("<i>Hello</i>"))),
    ]
}

/// The header and the first row of the file's export.
fn first_row(scratch: &Scratch, file: &str, range: &str) -> String {
    let segment = scratch.export(file, range, &format!("out-{file}"));
    let rows = String::from_utf8(scratch.read(&format!("{segment}/{}.csv", file.split('.').next().unwrap()))).unwrap();
    rows.lines().take(2).collect::<Vec<_>>().join(" ")
}

#[test]
fn gpx_has_gaps_only_if_it_keeps_an_interval_and_gives_what_precedes_a_cut() {
    let scratch = Scratch::default();
    scratch.write("a.gpx", gpx(&(30..40)));
    assert_eq!(scratch.streams("a.gpx"), ["a sensor 110", "a/waypoints event 1"]);
    assert_eq!(scratch.faults("a.gpx"), ["gap 30000..40000 10"]);
    assert_eq!(
        first_row(&scratch, "a.gpx", "2s..9s"),
        "time_ns,latitude,longitude,elevation,hr 1760004002000000000,47.5,8.0002,2.0,99.0"
    );
    let smart: Vec<_> = gpx(&(0..0))
        .lines()
        .enumerate()
        .filter(|(line, _)| line % 9 != 5 && line % 13 != 5)
        .map(|(_, line)| line.to_owned())
        .collect();
    scratch.write("smart.gpx", smart.concat());
    assert_eq!(scratch.faults("smart.gpx"), NONE);
    scratch.write("cut.gpx", &gpx(&(0..0))[..3000]);
    assert_eq!(scratch.faults("cut.gpx"), ["truncated 0..0 null"]);
    scratch.write("route.gpx", "<gpx><rte><rtept lat='1' lon='2'/></rte></gpx>");
    scratch.run("check route.gpx").assert_refused(&["route.gpx", "no track points with times"]);
}

#[test]
fn nmea_passes_midnight_under_any_extension_and_drops_a_wrong_checksum() {
    let scratch = Scratch::default();
    scratch.write("a.log", nmea(&(70..75)).replacen("235910.00,A,33", "235910.00,A,34", 1));
    assert_eq!(scratch.faults("a.log"), ["bad_row 9000..9000 1", "gap 10000..11000 1", "gap 70000..75000 5"]);
    let changed = |(line, text): (usize, &str)| {
        format!("NMEA,{},17\n", text[..text.len() - 3].replace("$GN", if line < 50 { "$GP" } else { "$GN" }))
    };
    scratch.write("phone.txt", nmea(&(0..0)).lines().enumerate().map(changed).collect::<String>());
    assert_eq!(
        (scratch.streams("phone.txt"), scratch.faults("phone.txt")),
        (vec!["phone sensor 120".to_owned()], Vec::new())
    );
    assert!(first_row(&scratch, "a.log", "61s..65s").ends_with(" 1735689601000000000,-33.5,-70.25,0.0,,61.0,8.0,0.9"));
}

#[test]
fn nmea_from_before_the_receiver_set_its_clock_moves_no_fix() {
    let scratch = Scratch::default();
    // The factory's date, that of the last use, a clock that is ahead, and one that is right.
    for (minute, date, rows) in
        [("0000", "060180", 120), ("1830", "281224", 120), ("2359", "311224", 120), ("2358", "311224", 140)]
    {
        let waiting = log("", 20, &(0..0), |row, _, _| format!("$GNRMC,{minute}{}.00,V,,,,,,,{date},,,N", 40 + row));
        scratch.write("a.nmea", waiting + &nmea(&(0..0)));
        assert_eq!((scratch.streams("a.nmea"), scratch.faults("a.nmea")), (vec![format!("a sensor {rows}")], vec![]));
        let start_s = if rows == 120 { 1_735_689_540 } else { 1_735_689_520 };
        assert_eq!(scratch.json("check a.nmea")["streams"][0]["source_start_ns"], format!("{start_s}000000000"));
        assert_eq!(scratch.run("check a.nmea").stdout.contains("20 rows left out, up to line 20"), rows == 120);
    }
}

#[test]
fn every_dji_dialect_gives_the_same_place_and_other_cues_are_events() {
    let scratch = Scratch::default();
    for (number, text) in DIALECTS.iter().enumerate() {
        scratch.write(format!("d{number}.SRT"), cues(text));
        let row = first_row(&scratch, &format!("d{number}.SRT"), "1s..2s");
        assert!(row.starts_with("time_ns,latitude,longitude,"), "{row}");
        assert!(row.contains(" 1000000000,41.5,2.25,"), "{row}");
    }
    scratch.write("talk.srt", cues("<i>=Hello</i>\nthere"));
    scratch.film("talk.mp4", &shot(1, 50), H264);
    assert_eq!(scratch.streams("talk.mp4 talk.srt"), ["talk/video video 50", "talk/subtitles event 50"]);
    let segment = scratch.export("talk.mp4 talk.srt", "1s..2s", "out");
    assert_eq!(scratch.streams(&segment), ["talk/video video 25", "talk/subtitles event 25"]);
    assert!(scratch.read(&format!("{segment}/talk/subtitles.jsonl")).ends_with(b"\"=Hello there\"}\n"));
    scratch.ffmpeg("-i talk.mp4 -i d0.SRT -c:v copy -c:s srt inside.mkv");
    assert_eq!(scratch.streams("inside.mkv"), ["inside/video video 50", "inside/telemetry sensor 50"]);
}

#[test]
fn gcsv_is_scaled() {
    let scratch = Scratch::default();
    scratch.write("a.gcsv", gcsv());
    assert_eq!(scratch.faults("a.gcsv"), ["gap 250..300 10"]);
    assert_eq!(
        first_row(&scratch, "a.gcsv", "5ms..1s"),
        "time_ns,gx (rad/s),gy (rad/s),gz (rad/s) 5000000,1.0,2.0,-0.5"
    );
}

/// Thirty image files, numbered from 0, under the names that `name` gives.
fn pictures(scratch: &Scratch, name: impl Fn(usize) -> String) {
    scratch.film(".%d.png", &shot(1, 30), "-start_number 0");
    (0..30).for_each(|number| scratch.write(name(number), scratch.read(&format!(".{number}.png"))));
}

fn still(scratch: &Scratch, input: &str, at: &str) -> Vec<u8> {
    std::fs::remove_file(scratch.path(".still.png")).ok();
    scratch.run(&format!("still {input} --at {at} --out .still.png")).assert_done();
    scratch.ffmpeg("-i .still.png -pix_fmt gray -f rawvideo -")
}

#[test]
fn a_list_makes_a_video_of_its_pictures_and_counts_both() {
    let (scratch, time) = (Scratch::default(), |row: usize| START_NS + 50_000_000 * row);
    pictures(&scratch, |row| format!("mav0/cam0/data/{}.png", time(row)));
    scratch.write(
        "mav0/cam0/data.csv",
        log("#timestamp [ns],filename\n", 30, &(0..0), |row, _, _| format!("{0},{0}.png", time(row))),
    );
    assert_eq!(scratch.streams("mav0"), ["cam0/data/video video 30"]);
    assert_eq!(still(&scratch, "mav0", "0.86s"), shot(1, 30)[17]);
    let segment = scratch.export("mav0", "0.5s..1s", "out");
    assert_eq!(scratch.streams(&segment), ["cam0/data/video video 10"]);
    assert_eq!(still(&scratch, &segment, "0s"), shot(1, 30)[10]);

    std::fs::remove_file(scratch.path(format!("mav0/cam0/data/{}.png", time(14)))).unwrap();
    assert_eq!(scratch.faults("mav0"), ["count_mismatch 0..0 1", "gap 700..750 1"]);
    assert!(scratch.run("check mav0").stdout.contains("30 times and its folder 29 pictures"));
    scratch.write(
        "other/rgb.txt",
        log("# timestamp filename\n", 30, &(0..0), |row, _, _| format!("1760000000.{row:02} ../.{row}.png")),
    );
    assert_eq!(scratch.streams("other"), ["rgb sensor 30"]);
}

#[test]
fn a_list_of_two_cameras_gives_a_video_of_each() {
    let scratch = Scratch::default();
    pictures(&scratch, |row| format!("rig/data/0-{row}.png"));
    pictures(&scratch, |row| format!("rig/data/1-{row}.png"));
    let both = |row: usize, _, _| {
        [0, 1].map(|camera| format!("{},{camera},{camera}-{row}.png", START_NS + 50_000_000 * row)).join("\n")
    };
    scratch.write("rig/data.csv", log("timestamp_ns,camera,filename\n", 30, &(0..0), both));
    assert_eq!(scratch.streams("rig"), ["data/video:0 video 30", "data/video:1 video 30"]);
    assert!(scratch.faults("rig").is_empty());
}

#[test]
fn kitti_pairs_by_line_so_a_blank_one_is_a_gap() {
    let scratch = Scratch::default();
    pictures(&scratch, |row| format!("drive/image_00/data/{row:010}.png"));
    let line = |row: usize, _, _| {
        if row == 14 { String::new() } else { format!("2011-09-26 13:02:{:02}.{}00000000", 25 + row / 10, row % 10) }
    };
    scratch.write("drive/image_00/timestamps.txt", log("", 30, &(0..0), line));
    scratch.write("drive/oxts/timestamps.txt", log("", 14, &(0..0), line));
    (0..14).for_each(|row| scratch.write(format!("drive/oxts/data/{row:010}.txt"), "49.5 ".repeat(30)));
    assert_eq!(scratch.streams("drive"), ["image_00/timestamps/video video 29", "oxts/timestamps sensor 14"]);
    assert_eq!(scratch.faults("drive/image_00"), ["count_mismatch 0..0 1", "gap 1400..1500 1"]);
    assert_eq!(still(&scratch, "drive", "2s"), shot(1, 30)[20]);
}

#[test]
fn pictures_are_timed_by_their_names_or_by_a_rate() {
    let scratch = Scratch::default();
    pictures(&scratch, |row| format!("unix/1760000000.{:03}.png", 20 * row));
    pictures(&scratch, |row| format!("dated/IMG_20251009_1000{row:02}.png"));
    pictures(&scratch, |row| format!("counted/frame{row}.png"));
    for (input, at) in [("unix", "0.25s"), ("dated", "12s"), ("counted --rate 10", "1.2s")] {
        assert_eq!(still(&scratch, input, at), shot(1, 30)[12], "{input}");
    }
    pictures(&scratch, |row| format!("stereo/{:06}_cam{}.png", row / 2, row % 2));
    assert_eq!(scratch.streams("stereo --rate 10"), ["stereo/cam0 video 15", "stereo/cam1 video 15"]);
    scratch.film("counted/frame%d.jpg", &shot(1, 5), "");
    assert_eq!(scratch.streams("counted --rate 10").len(), 2);
    (1..=5).for_each(|number| std::fs::remove_file(scratch.path(format!("counted/frame{number}.jpg"))).unwrap());
    pictures(&scratch, |row| format!("ros/1760000000_{:03}000000.png", 20 * row));
    assert_eq!(still(&scratch, "ros", "0.25s"), shot(1, 30)[12]);
    pictures(&scratch, |row| format!("trip/photos/IMG_202510{:02}_1000{:02}.png", 1 + row % 4, row % 4));
    scratch.write("trip/a.gcsv", gcsv());
    assert_eq!((scratch.streams("trip").len(), scratch.streams("trip/photos").len()), (1, 1));
    scratch.run("check counted").assert_refused(&["30 pictures have no times", "--rate"]);
}

fn zip(scratch: &Scratch, name: &str, files: &[(&str, Vec<u8>)]) {
    let mut zip = zip::ZipWriter::new(std::fs::File::create(scratch.path(name)).unwrap());
    for (name, content) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap();
}

#[test]
fn sensor_logger_places_its_video_by_its_name_and_opens_zipped() {
    let scratch = Scratch::default();
    scratch.film("a.mp4", &shot(1, 50), H264);
    let rows = log("time,seconds_elapsed,z,y,x\n", 300, &(0..0), |row, a, b| {
        format!("{},{row}e-2,{a},{b},1", START_NS + 10_000_000 * row)
    });
    let metadata = b"version,device name,recording epoch time\n3,phone,1760000000000\n".to_vec();
    zip(
        &scratch,
        "run.zip",
        &[
            ("Metadata.csv", metadata),
            ("Annotation.csv", Vec::new()),
            ("Gyroscope.csv", rows.into()),
            ("Camera/1760000000500.mp4", scratch.read("a.mp4")),
        ],
    );
    let report = scratch.json("check run.zip");
    assert_eq!(
        items(&report["streams"]).iter().map(|each| each["start_ns"].as_i64().unwrap()).collect::<Vec<_>>(),
        [500_000_000, 0]
    );
    assert!(scratch.faults("run.zip").is_empty());
    assert!(items(&report["sources"]).iter().all(|source| source["placed"] == "shared_clock"));
    let segment = scratch.export("run.zip", "1s..2s", "out");
    assert_eq!(scratch.streams(&segment), ["Camera/1760000000500/video video 25", "Gyroscope sensor 100"]);
    let names = ["manifest.json", "Gyroscope.csv", "Camera/1760000000500.mp4"];
    let early = scratch.export("run.zip", "0s..2s", "early");
    zip(&scratch, "sent.zip", &names.map(|name| (name, scratch.read(&format!("{early}/{name}")))));
    assert_eq!(scratch.json("check sent.zip")["streams"][0]["start_ns"], 500_000_000);
    zip(&scratch, "bad.zip", &[("../escaped.csv", b"time,x\n1,2\n".to_vec())]);
    scratch.run("check bad.zip").assert_refused(&["bad.zip", "leads outside"]);
}

#[test]
fn phyphox_takes_its_wall_clock_and_shows_a_pause() {
    let scratch = Scratch::default();
    scratch.write(
        "run/Raw Data.csv",
        log("\"Time (s)\";\"x (m/s^2)\"\n", 200, &(0..0), |row, _, _| format!("{row},0E-2;{},5E0", row % 7)),
    );
    let events = "\"START\";0,0E0;1760000000,000;\"\"\n\"PAUSE\";1,0E0;1760000001,000;\"\"\n\"START\";1,0E0;1760000003,000;\"\"\n";
    scratch.write(
        "run/meta/time.csv",
        format!("\"event\";\"experiment time\";\"system time\";\"system time text\"\n{events}"),
    );
    assert_eq!(scratch.streams("run"), ["Raw Data sensor 200"]);
    assert_eq!(scratch.json("check run")["streams"][0]["source_start_ns"], START_NS.to_string());
    assert_eq!(scratch.faults(&scratch.export("run", "0.5s..3.5s", "out")), ["gap 500..2500 200"]);
    scratch.write("old.ron", r#"(version: 1, sources: [(path: "run/Raw Data.csv", start: "0s", placed: assumed)])"#);
    assert_eq!(scratch.faults("old.ron"), NONE);
}

#[test]
fn a_cue_may_have_a_colon_before_its_milliseconds() {
    let scratch = Scratch::default();
    scratch.write("a.srt", cues("Hello").replace(',', ":"));
    assert_eq!(scratch.json("check a.srt")["duration_ns"], 1_960_000_001);
}

/// The cells of an exported table's column.
fn exported_column(scratch: &Scratch, file: &str, range: &str, column: usize) -> Vec<String> {
    let folder = scratch.export(file, range, &format!("out{range}"));
    let text = String::from_utf8(scratch.read(&format!("{folder}/a.csv"))).unwrap();
    text.lines().skip(1).map(|line| line.split(',').nth(column).unwrap().to_owned()).collect()
}

#[test]
fn an_nmea_log_of_two_days_keeps_each_day_s_heights_and_voids_an_invalid_fix() {
    let (scratch, mut lines) = (Scratch::default(), Vec::new());
    for (day, second) in (1..=2).flat_map(|day| (10..20).map(move |second| (day, second))) {
        let (quality, status) = if second == 11 { (0, 'V') } else { (1, 'A') };
        lines.push(format!("$GPGGA,0900{second},5000.0,N,00800.0,E,{quality},08,1.0,{day}00,M,0,M,,\n"));
        lines.push(format!("$GPRMC,0900{second},{status},5000.0,N,00800.0,E,1.0,10.0,0{day}0625,,\n"));
    }
    scratch.write("a.nmea", lines.concat());
    assert_eq!(exported_column(&scratch, "a.nmea", "0s..3s", 5), ["100.0", "", "100.0"]);
    assert_eq!(exported_column(&scratch, "a.nmea", "86400s..86403s", 5), ["200.0", "", "200.0"]);
}

#[test]
fn a_planned_route_is_no_part_of_a_track_and_a_point_without_a_fix_has_no_position() {
    let scratch = Scratch::default();
    let point = |second: usize, fix: &str| {
        format!(r#"<trkpt lat="50" lon="8"><time>2025-06-02T09:00:0{second}Z</time><fix>{fix}</fix></trkpt>"#)
    };
    let route = r#"<rte><rtept lat="51" lon="9"><time>2025-06-01T20:00:00Z</time></rtept></rte>"#;
    let track = [point(0, "3d"), point(1, "none"), point(2, "3d")].concat();
    scratch.write("a.gpx", format!("<gpx>{route}<trk><trkseg>{track}</trkseg></trk></gpx>"));
    assert_eq!(exported_column(&scratch, "a.gpx", "0s..3s", 1), ["50.0", "", "50.0"]);
}

#[test]
fn a_gyroflow_log_is_scaled_under_any_name() {
    let scratch = Scratch::default();
    let rows: Vec<_> = (0..50).map(|row| format!("{row},1,2,3\n")).collect();
    scratch.write("a.txt", "GYROFLOW IMU LOG\ntscale,0.004\ngscale,0.5\nt,gx,gy,gz\n".to_owned() + &rows.concat());
    assert_eq!(scratch.json("check a.txt")["streams"][0]["rate_hz"], 250.0);
}
