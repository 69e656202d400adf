//! A table gives the same stream however it was saved, or a message that says what is unclear.

use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use hyperframes_engine::Job;
use hyperframes_engine::formats::{ImportChoices, Source};
use hyperframes_engine::recording::{Recording, Request};
use hyperframes_tests::fixtures::log;
use hyperframes_tests::product::{Scratch, items};
use parquet::data_type::{DoubleType, Int64Type};
use parquet::file::writer::SerializedFileWriter;

const LOST: std::ops::Range<usize> = 200..205;

fn spelled(header: &str, line: impl Fn(usize, f64, f64) -> String) -> String {
    log(header, 500, &LOST, line)
}

fn seconds(row: usize) -> String {
    format!("{}.{:02}", row / 100, row % 100)
}

fn clean() -> String {
    spelled("time,x,y\n", |row, x, y| format!("{},{x},{y}", seconds(row)))
}

fn open(scratch: &Scratch, name: &str) -> (Vec<i64>, Arc<Source>) {
    let recording =
        Recording::open(Request::new(vec![scratch.path(name)], ImportChoices::default()), &Job::default()).unwrap();
    let stream = recording.stream(0).stream;
    (
        (0..stream.timing().len()).map(|row| stream.time_of(row).as_nanos()).collect(),
        Arc::clone(&recording.sources()[0]),
    )
}

pub fn parquet() -> Vec<u8> {
    let schema = "message log { required int64 stamp (TIMESTAMP(MICROS,true)); required double x; required double y; }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let text = spelled("", |row, x, y| format!("{row} {x} {y}"));
    let cells = |column| text.lines().map(move |line| line.split(' ').nth(column).unwrap());
    let mut group = writer.next_row_group().unwrap();
    for index in 0..3 {
        let mut column = group.next_column().unwrap().unwrap();
        if index == 0 {
            let stamps: Vec<i64> =
                cells(0).map(|row| 1_700_000_000_000_000 + 10_000 * row.parse::<i64>().unwrap()).collect();
            column.typed::<Int64Type>().write_batch(&stamps, None, None).unwrap();
        } else {
            let values: Vec<f64> = cells(index).map(|cell| cell.parse().unwrap()).collect();
            column.typed::<DoubleType>().write_batch(&values, None, None).unwrap();
        }
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

pub fn spellings() -> Vec<(&'static str, Vec<u8>)> {
    let dated =
        |date: &str, zone: &str| spelled("Date,x,y\n", |row, x, y| format!("{date}0{}{zone},{x},{y}", seconds(row)));
    let texts = [
        ("semicolons.csv", clean().replace(',', ";").replace('.', ",")),
        ("tabs.tsv", clean().replace(',', "\t")),
        ("spaces.txt", format!("# {}", clean().replace(',', "   "))),
        ("windows.csv", format!("\u{feff}{}", clean().replace('\n', "\r\n").to_uppercase())),
        ("mac.csv", clean().replace('\n', "\r")),
        ("titled.csv", format!("Bench test 4\nOperator: night shift\n\n{},,\n\n", clean())),
        ("quoted.csv", spelled("\"time\",\"x\",\"y\"\n", |row, x, y| format!("\"{}\",\"{x}\",\"{y}\"", seconds(row)))),
        ("bare.csv", clean().replace("time,x,y\n", "")),
        ("chinese.csv", spelled("x,y,时间(毫秒)\n", |row, x, y| format!("{x},{y},{row}0"))),
        (
            "unix.csv",
            spelled("#timestamp [ns],x,y\n", |row, x, y| {
                format!("{},{x},{y}", 1_403_636_579_758_555_392 + row * 10_000_000)
            }),
        ),
        ("iso.csv", dated("2025-03-04T10:00:", "+02:00")),
        ("german.csv", dated("24.03.2025 10:00:", "")),
        ("american.csv", dated("3/24/2025 1:00:", " PM")),
        (
            "newest-first.csv",
            "time,x,y\n".to_owned()
                + &clean().lines().skip(1).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>().join("\n"),
        ),
        (
            "lines.jsonl",
            spelled("", |row, x, y| format!("{{\"t\": {}, \"accel\": {{\"x\": {x}, \"y\": {y}}}}}", seconds(row))),
        ),
    ];
    let utf16 = format!("\u{feff}{}", clean()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts
        .into_iter()
        .map(|(name, text)| (name, text.into_bytes()))
        .chain([("utf16.csv", utf16), ("log.parquet", parquet())])
        .collect()
}

#[test]
fn every_spelling_gives_the_same_times_and_values() {
    let scratch = Scratch::default();
    let read = |name: &str, bytes: &[u8]| {
        scratch.write(name, bytes);
        let (times, source) = open(&scratch, name);
        (
            times,
            source
                .table()
                .unwrap()
                .channels
                .iter()
                .map(|channel| channel.values.iter().collect::<Vec<_>>())
                .collect::<Vec<_>>(),
        )
    };
    let wanted = read("clean.csv", clean().as_bytes());
    assert_eq!((wanted.0[200], wanted.1.len(), wanted.1[0][1]), (2_050_000_000, 2, 2.5));
    for (name, bytes) in spellings() {
        assert!(read(name, &bytes) == wanted, "{name}");
        assert_eq!(scratch.faults(name), ["gap 2000..2050 5"], "{name}");
    }
    assert_eq!(scratch.json("check unix.csv")["streams"][0]["source_start_ns"], "1403636579758555392");
}

#[test]
fn empty_cells_are_holes_and_bad_rows_are_located() {
    let scratch = Scratch::default();
    let mut lines: Vec<String> = clean().lines().map(str::to_owned).collect();
    (lines[11], lines[12]) = ("0.10,,1".to_owned(), "0.11,NaN,1".to_owned());
    lines.insert(30, "sensor restarted".to_owned());
    scratch.write("log.csv", lines.join("\n"));
    let (times, source) = open(&scratch, "log.csv");
    assert!(times.len() == 495);
    assert!(source.table().unwrap().channels[0].values.within(10..12).filter(|value| value.is_nan()).count() == 2);
    let report = scratch.json("check log.csv");
    let bad = items(&report["findings"]).iter().find(|finding| finding["kind"] == "bad_row").unwrap();
    assert!(bad["count"] == 1, "{bad}");
    assert!(bad["message"].as_str().unwrap().contains("31"), "{bad}");
}

#[test]
fn what_is_unclear_is_asked_for_and_a_flag_settles_it() {
    let scratch = Scratch::default();
    scratch.write("timeless.csv", spelled("x,y\n", |_, x, y| format!("{x},{y}")));
    scratch.run("check timeless.csv").assert_refused(&["timeless.csv", "--rate"]);
    assert_eq!(scratch.json("check timeless.csv --rate 99")["duration_ns"], 5_000_000_000_u64);

    scratch.write("dates.csv", spelled("time,x\n", |row, x, _| format!("03/04/2025 10:00:0{},{x}", seconds(row))));
    let start = |flags| scratch.json(&format!("check dates.csv {flags}"))["streams"][0]["source_start_ns"].clone();
    assert_eq!(start("--date-order mdy"), "1741082400000000000");
    assert_eq!(start("--date-order dmy --time-zone dates.csv=+02:00"), "1743667200000000000");

    scratch.write("ticks.csv", spelled("t,x\n", |row, x, _| format!("{row}0,{x}")));
    let report = scratch.json("check ticks.csv");
    assert!(items(&report["findings"]).iter().any(|finding| finding["kind"] == "guess"));
    assert_eq!(scratch.json("check ticks.csv --time-unit us")["duration_ns"], 5_000_000);
}

#[test]
fn sensors_merged_into_one_table_have_only_the_gaps_that_all_share() {
    let scratch = Scratch::default();
    let line = |row: usize, x, y| {
        format!("{row}0,{x},{}", if row % 3 < 2 { format!("\n{row}{},,{y}", 2 + row % 5) } else { String::new() })
    };
    scratch.write("merged.csv", spelled("time_ms,left,right\n", line));
    assert_eq!(scratch.faults("merged.csv"), ["gap 2000..2050 5"]);
}

#[test]
fn a_table_at_half_its_declared_rate_lacks_one_row_in_each_gap() {
    let scratch = Scratch::default();
    scratch.write("half.csv", log("time_ms,x\n", 300, &(0..0), |row, x, _| format!("{},{x}", row * 10)));
    assert_eq!(scratch.faults("half.csv --rate 200"), ["gap 5..2990 299"]);
}

#[test]
fn a_broken_row_or_count_moves_no_later_row_of_a_table_that_is_timed_by_its_rate() {
    let scratch = Scratch::default();
    let duration_ms = |header: &str, odd: &str| {
        let line = |row, x, y| {
            if row == 100 {
                odd.to_owned()
            } else {
                format!("{},{y}", if header.starts_with("seq") { row as f64 } else { x })
            }
        };
        scratch.write("log.csv", log(header, 500, &(0..0), line));
        let report = scratch.json("check log.csv --rate 100");
        (report["duration_ns"].as_i64().unwrap() / 1_000_000, report["findings"].to_string())
    };
    assert_eq!(duration_ms("x,y\n", "1.5").0, 5000);
    assert_eq!(duration_ms("x,y\n", "sensor restarted").0, 4990);
    assert!(duration_ms("x,y\n", ",").1.contains("empty rows, from line 102"));
    for count in ["9999999,1", "4000000000000000000,1"] {
        assert_eq!(duration_ms("seq,y\n", count).0, 5000);
    }
}

#[test]
fn a_straggler_at_midnight_adds_no_day() {
    let scratch = Scratch::default();
    let line = |row, x, _| match match row {
        199 => 200,
        200 => 199,
        row => row,
    } {
        row @ ..200 => format!("23:59:{},{x}", seconds(5800 + row)),
        row => format!("00:00:0{},{x}", seconds(row - 200)),
    };
    scratch.write("log.csv", log("time,x\n", 500, &(0..0), line));
    assert_eq!(scratch.json("check log.csv")["duration_ns"], 5_000_000_000_u64);
}

#[test]
fn a_rate_for_all_tables_spares_one_with_times_whatever_else_is_said_of_it() {
    let scratch = Scratch::default();
    scratch.write("timed.csv", clean());
    scratch.write("timeless.csv", spelled("x,y\n", |_, x, y| format!("{x},{y}")));
    let report = scratch.json("check timed.csv timeless.csv --rate 500 --time-unit timed.csv=s");
    assert_eq!(report["streams"][0]["missing"], 5);
}

#[test]
fn what_would_take_far_too_long_is_refused_or_passed_over() {
    let scratch = Scratch::default();
    scratch
        .write("sparse.jsonl", log("", 50_000, &(0..0), |row, _, _| format!("{{\"t\":{row},\"k{}\":1}}", row % 5000)));
    scratch.run("check sparse.jsonl").assert_refused(&["sparse.jsonl", "nearly all cells"]);
    scratch.write("word.txt", "a".repeat(500_000));
    scratch.run("check word.txt").assert_refused(&["word.txt", "not a table"]);
}

#[test]
fn a_long_log_reopens_from_the_cache_unless_either_has_changed() {
    let scratch = Scratch::default();
    let line = |row, x, y| if row == 7 { "broken".to_owned() } else { format!("{row},{x:.20},{y:.20}") };
    let text = log("time_ms,x,y\n", 450_000, &LOST, line);
    scratch.write("long.csv", &text);
    let check = || scratch.json("check --deep long.csv");
    let parsed = check();
    let folder = scratch.home().join("hyperframes/rows");
    let entry = folder.join(&scratch.list(&folder)[0]);
    let (stored, created) = (std::fs::read(&entry).unwrap(), || entry.metadata().unwrap().ino());
    let first = created();
    assert!(check() == parsed);
    assert!(created() == first);

    scratch.write(&entry, &stored[..stored.len() - 9]);
    assert!(check() == parsed);
    assert!(std::fs::read(&entry).unwrap() == stored);

    let date = scratch.path("long.csv").metadata().unwrap().modified().unwrap();
    scratch.write("long.csv", text.replace("\n40000,", "\n4000x,"));
    std::fs::File::open(scratch.path("long.csv")).unwrap().set_modified(date).unwrap();
    assert_eq!(check()["streams"][0]["missing"], 7);
}

#[test]
fn legacy_encodings_scaled_units_and_comments_are_read() {
    let scratch = Scratch::default();
    let rows: Vec<_> = (0..30).map(|row| format!("{},1\n", 5 * row)).collect();
    for (header, name) in [
        (&b"H\xf6he \xfcber dem Gel\xe4nde"[..], "Höhe über dem Gelände"),
        (b"\xb5\xe7\xb3\xd8\xce\xc2\xb6\xc8\xba\xcd\xb5\xe7\xd1\xb9", "电池温度和电压"),
        (b"\x83\x82\x81\x5b\x83\x5e\x81\x5b\x82\xcc\x89\xb7\x93\x78", "モーターの温度"),
    ] {
        scratch.write("a.csv", [b"Time (1/100 s),", header, b"\n", rows.concat().as_bytes()].concat());
        let stream = &scratch.json("check a.csv")["streams"][0];
        assert_eq!((&stream["channels"][0], &stream["rate_hz"]), (&name.into(), &20.0.into()));
    }
    let clip = scratch.export("a.csv", "0s..1s", "out");
    assert_eq!(scratch.json(&format!("check {clip}"))["duration_ns"], 1_000_000_000);
    scratch.write("a.jsonl", "# a title\n{\"time_s\": 1, \"x\": 1}\n// a remark\n{\"time_s\": 2, \"x\": 1}\n");
    assert_eq!((scratch.streams("a.jsonl"), scratch.faults("a.jsonl")), (vec!["a sensor 2".to_owned()], vec![]));
}

#[test]
fn a_long_log_keeps_its_guessed_unit_beside_a_short_one_and_every_command_tells_of_it() {
    let scratch = Scratch::default();
    scratch.write("run/short.csv", hyperframes_tests::fixtures::healthy_log(2));
    scratch.write("run/long.csv", log("time,x,y\n", 20_000, &(0..0), |row, x, y| format!("{},{x},{y}", 10 * row)));
    assert_eq!(scratch.json("check run")["streams"][0]["rate_hz"], 100.0);
    for command in ["frames run", "tune run", "export run --range 0s..1s --out out", "dataset run --out set"] {
        assert!(scratch.run(command).stderr.contains("is read as milliseconds"), "{command}");
    }
}
