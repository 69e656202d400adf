//! A table gives the same stream however it was saved, or a message that says what is unclear.

use std::sync::Arc;

use hyperframes_engine::read::{ImportChoices, Source};
use hyperframes_engine::{Job, Recording, Request};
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
        (times, source.table().unwrap().channels.iter().map(|channel| channel.values.clone()).collect::<Vec<_>>())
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
    assert!(
        times.len() == 495 && source.table().unwrap().channels[0].values[10..12].iter().all(|value| value.is_nan())
    );
    let report = scratch.json("check log.csv");
    let bad = items(&report["findings"]).iter().find(|finding| finding["kind"] == "bad_row").unwrap();
    assert!(bad["count"] == 1 && bad["message"].as_str().unwrap().contains("31"), "{bad}");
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
    let faults = scratch.faults("half.csv --rate 200");
    assert!(faults.len() > 290 && faults.iter().all(|fault| fault.ends_with(" 1")), "{faults:?}");
}
