//! Tables from their bytes to their streams, and on into a cut.

use std::fmt::Write;

use hyperframes_model::{FindingKind, Time};

use crate::cut::{Cut, Excerpt};
use crate::{ImportOptions, testing};

fn csv(times_ms: impl IntoIterator<Item = i64>) -> String {
    times_ms.into_iter().enumerate().fold("time_ms,x\n".to_owned(), |mut text, (row, time)| {
        writeln!(text, "{time},{row}").unwrap();
        text
    })
}

#[test]
fn displaced_rows_are_sorted_with_their_values() {
    let stream = &testing::read("log.csv", csv([0, 10, 30, 20, 40, 50, 60])).unwrap().streams[0];
    assert_eq!(testing::millis(stream), [0, 10, 20, 30, 40, 50, 60]);
    assert_eq!(testing::channel(stream, "x"), [0.0, 1.0, 3.0, 2.0, 4.0, 5.0, 6.0]);
    assert_eq!(testing::findings(stream), [(FindingKind::OutOfOrder, Some(1))]);
}

#[test]
fn the_times_of_the_file_come_back_after_a_reset_and_after_midnight() {
    let in_file = |text: String, row: usize| {
        let stream = &testing::read("log.csv", text).unwrap().streams[0];
        assert_eq!(testing::millis(stream)[row], 10 * i64::try_from(row).unwrap());
        stream.corrections.file_from_source(stream.timing.time_of(row))
    };
    assert_eq!(in_file(csv((0..1000).map(|row| row % 500 * 10)), 503), Time::from_nanos(30_000_000));
    let midnight = "time,x\n23:59:59.98,1\n23:59:59.99,2\n00:00:00.00,3\n00:00:00.01,4\n";
    assert_eq!(in_file(midnight.to_owned(), 3), Time::from_nanos(10_000_000));
}

#[test]
fn a_chosen_reader_overrules_the_first_lines_and_the_extension() {
    let options = ImportOptions { reader: Some("Table".parse().unwrap()), ..ImportOptions::default() };
    let source = testing::read_with("log.gpx", csv([0, 10, 20]), &options).unwrap();
    assert_eq!((source.format, source.streams[0].timing.len()), ("table", 3));
    assert_eq!(source.applied_options().flags().collect::<Vec<_>>(), [("reader".to_owned(), "table".to_owned())]);
}

#[test]
fn cuts_in_any_order_copy_their_own_lines() {
    let folder = tempfile::tempdir().unwrap();
    let row = |row: usize| format!("{},\"note\r\n{row}\"\r\n", 10 * row);
    let text =
        |rows: std::ops::Range<usize>| "\u{feff}time_ms,text\r\n".to_owned() + &rows.map(row).collect::<String>();
    std::fs::write(folder.path().join("log.csv"), text(0..30_000)).unwrap();
    let source = crate::read_back(&folder.path().join("log.csv"), &ImportOptions::default()).unwrap();
    for start in [20_000, 100, 29_000, 20_500] {
        let path = folder.path().join(format!("{start}.csv"));
        let excerpts = vec![Excerpt { stream: &source.streams[0], frames: start..start + 1000, latched: 0 }];
        let cut = Cut { source: &source, excerpts, path: &path, clip_time: None, progress: &|_| true };
        source.streams[0].store.cutter().unwrap().cut(&cut).unwrap();
        assert_eq!(std::fs::read_to_string(path).unwrap(), text(start..start + 1000));
    }
}

fn lines(header: &str, rows: impl Iterator<Item = String>) -> String {
    std::iter::once(header.to_owned()).chain(rows).map(|line| line + "\n").collect()
}

/// Each stream's key, rows and missing rows.
fn publishers(name: &str, text: &str) -> Vec<(String, usize, usize)> {
    let source = crate::testing::read(name, text).unwrap();
    let summary = |stream: &crate::SourceStream| {
        (stream.key.clone().unwrap_or_default(), stream.timing.len(), stream.timing.missing())
    };
    source.streams.iter().map(summary).collect()
}

#[test]
fn a_column_of_devices_splits_a_table_and_one_of_activities_does_not() {
    let rows = (0..900).filter(|row| row % 3 != 1 || !(300..330).contains(row));
    let text = lines("time_ms,device id,x", rows.map(|row| format!("{},{},{}.5", 7 * row, row % 3, row % 11)));
    assert_eq!(publishers("rig.csv", &text), [("0".into(), 300, 0), ("1".into(), 290, 10), ("2".into(), 300, 0)]);
    let text = lines(
        "time_ms,type,x",
        (0..900).map(|row| format!("{},{},{}.5", 7 * row, ["walk", "sit"][row / 100 % 2], row % 11)),
    );
    assert_eq!(publishers("day.csv", &text), [(String::new(), 900, 0)]);
}

#[test]
fn kinds_of_json_lines_keep_their_own_channels_even_if_one_comes_late() {
    let row = |row: usize| match row {
        2500.. if row.is_multiple_of(10) => format!(r#"{{"t_ms":{},"type":"gps","lat":47.5}}"#, 10 * row),
        _ if row % 10 == 5 => format!(r#"{{"t_ms":{},"type":"baro","hpa":990.5}}"#, 10 * row),
        _ => format!(r#"{{"t_ms":{},"type":"imu","ax":0.5}}"#, 10 * row),
    };
    let source = crate::testing::read("rig.jsonl", lines("", (0..3000).map(row))).unwrap();
    let channels = |stream: &crate::SourceStream| {
        stream.content.table().unwrap().channels.iter().map(|own| own.name.clone()).collect::<Vec<_>>()
    };
    assert_eq!(source.streams.iter().map(channels).collect::<Vec<_>>(), [["hpa"], ["lat"], ["ax"]]);
}

#[test]
fn rows_of_several_shapes_are_read_under_their_own_headers() {
    let second = |second: i64| {
        let time = 1_766_000_000_000 + 1000 * second;
        let raw = (0..5 + second / 20 % 4)
            .map(move |satellite| format!("Raw,{time},{},{second}.{satellite}", 3 * satellite + 2));
        raw.chain((!(50..57).contains(&second)).then(|| format!("Fix,{time},47.{second},8.5,410.0")))
    };
    let text =
        lines("# Raw,TimeMillis,Svid,Cn0\n# Fix,TimeMillis,Latitude,Longitude,Altitude", (0..160).flat_map(second));
    assert_eq!(publishers("gnss.txt", &text), [("Fix".into(), 153, 7), ("Raw".into(), 1040, 0)]);
}

#[test]
fn a_step_of_the_clock_is_known_by_its_evidence() {
    use hyperframes_model::FindingKind::{ClockJump, Gap};
    let days = 200 * 86_400_000_i64;
    for (header, step_ms, kind) in
        [("seq", -700, ClockJump), ("seq", days, ClockJump), ("x", days, Gap), ("uptime", 3_000_000, ClockJump)]
    {
        let row = |row: i64| {
            format!("{},{row},{}", 1_766_000_000_000 + 10 * row + if row < 600 { 0 } else { step_ms }, row * row % 97)
        };
        let source =
            crate::testing::read("imu.csv", lines(&format!("timestamp_ms,{header},y"), (0..1000).map(row))).unwrap();
        let kinds: Vec<_> = source.streams[0].findings.iter().map(|finding| finding.kind).collect();
        assert_eq!(kinds, [kind], "{header}, {step_ms} ms");
    }
}

#[test]
fn both_changes_of_summer_time_lose_nothing() {
    let zone = jiff::tz::TimeZone::get("Europe/Berlin").unwrap();
    for start in ["2025-03-29T23:00:00Z", "2025-10-25T23:00:00Z"] {
        let start: jiff::Timestamp = start.parse().unwrap();
        let local = |minute: i64| zone.to_datetime(start + jiff::SignedDuration::from_mins(minute));
        let text = lines("time,x", (0..240).map(|minute| format!("{},{}", local(minute), minute % 7)));
        for (time_zone, findings) in [(None, 1), (Some("Europe/Berlin".to_owned()), 0)] {
            let options = crate::ImportOptions { time_zone, ..crate::ImportOptions::default() };
            let stream = &crate::testing::read_with("vat.csv", &text, &options).unwrap().streams[0];
            assert_eq!(
                (crate::testing::millis(stream)[239], stream.findings.len()),
                (239 * 60_000, findings),
                "{start}"
            );
        }
    }
}

#[test]
fn a_header_of_several_lines_names_each_channel_once() {
    let header = "Markers,,,,\n50,,,,\n,left,,right,\nFrame,X,Y,X,Y\n,mm,mm,mm,mm";
    let source =
        crate::testing::read("box.csv", lines(header, (1..60).map(|row| format!("{row},0.5,1.5,2.5,3.5")))).unwrap();
    let names: Vec<_> = source.table().unwrap().channels.iter().map(|channel| channel.name.as_str()).collect();
    assert_eq!(names, ["left X (mm)", "left Y (mm)", "right X (mm)", "right Y (mm)"]);
    assert_eq!(source.streams[0].timing.rate_hz(), Some(50.0));
}

#[test]
fn bare_digits_hemispheres_and_hexadecimal_are_read_or_the_ambiguity_is_named() {
    let row = |row: u32| format!("250724,{},12.5W,{:04X}", 173_400 + row / 60 * 100 + row % 60, 0x1E00 + row);
    let text = lines("DATE,TIME,LONGITUDE,raw", (0..100).map(row));
    assert!(crate::testing::read("gps.csv", &text).unwrap_err().contains("--date-order"));
    let options =
        crate::ImportOptions { date_order: Some(crate::DateOrder::YearFirst), ..crate::ImportOptions::default() };
    let stream = &crate::testing::read_with("gps.csv", &text, &options).unwrap().streams[0];
    assert_eq!(stream.timing.time_of(99).as_nanos() / 1_000_000_000, 1_753_378_440 + 99);
    assert_eq!(
        [crate::testing::channel(stream, "LONGITUDE")[0], crate::testing::channel(stream, "raw")[1]].map(f64::to_bits),
        [-12.5, 7681.0].map(f64::to_bits)
    );
}

/// The rate, and the names of the channels.
fn rate_and_channels(text: &str) -> (Option<f64>, Vec<String>) {
    let stream = &testing::read("log.txt", text).unwrap().streams[0];
    assert_eq!((stream.timing.len(), testing::findings(stream)), (200, Vec::new()));
    let channels = stream.content.table().unwrap().channels.iter().map(|own| own.name.clone());
    (stream.timing.rate_hz().map(f64::round), channels.collect())
}

#[test]
fn a_declared_rate_times_rows_under_any_header() {
    let rows = |row: fn(usize) -> String| (0..200).map(row);
    let indented = lines(
        "Samples\t200\t200\nTime\t09:18:17\t09:18:17\nDelta_X\t0.001\t0.001\nX_Value\ta\tb",
        rows(|row| format!("\t0.{}\t1.{}", row % 7, row % 5)),
    );
    assert_eq!(rate_and_channels(&indented), (Some(1000.0), vec!["X_Value".into(), "a".into(), "b".into()]));
    let numbered = lines("2000,,,\nFrame,1,2,3", rows(|row| format!("{row},0.{},1.{},2.5", row % 7, row % 5)));
    assert_eq!(rate_and_channels(&numbered), (Some(2000.0), vec!["1".into(), "2".into(), "3".into()]));
    let no_clock =
        lines("// Update Rate: 100Hz\nPacketCounter,UTC_Hour,a", rows(|row| format!("{row},,0.{}", row % 7)));
    assert_eq!(rate_and_channels(&no_clock).0, Some(100.0));
}

#[test]
fn a_short_year_may_come_first() {
    for days in [["21.04.08", "21.04.09"], ["08.04.21", "09.04.21"]] {
        let text =
            format!("date,x\n{0} 23:58:00,1\n{0} 23:59:00,∞\n{1} 00:00:00,3\n{1} 00:01:00,4\n", days[0], days[1]);
        let stream = &testing::read("log.csv", text).unwrap().streams[0];
        assert_eq!(
            (testing::millis(stream), testing::findings(stream)),
            (vec![0, 60_000, 120_000, 180_000], Vec::new())
        );
    }
}

#[test]
fn kinds_that_count_from_power_on_start_with_the_dated_ones() {
    let pair = |row: u64| {
        format!("Fix,47.{row},8.5,{}\nRaw,{},0.{row}", 1_766_000_000_000 + 1000 * row, 72_000_000 + 1000 * row)
    };
    let text = lines("# Raw,elapsed_ms,level\n# Fix,latitude,longitude,time_ms", (0..100).map(pair));
    let source = testing::read("phone.txt", text).unwrap();
    let starts: Vec<Time> = source.streams.iter().map(|stream| stream.timing.time_of(0)).collect();
    assert_eq!(starts, [Time::from_nanos(1_766_000_000_000_000_000); 2]);
    assert!(source.findings.iter().any(|finding| finding.message.contains("Raw have no date")));
}

#[test]
fn dates_go_before_a_title_and_before_a_timer_that_begins_again() {
    let date = |row: usize| format!("2025-12-17 19:{:02}:{:02}", row / 60, row % 60);
    let titled = lines(
        "Sample rate:,10,10\nName:,light,motion\nBins:,0,0",
        (0..200).map(|row| format!("{},{},5", date(row), row % 7)),
    );
    assert_eq!(rate_and_channels(&titled).0, Some(1.0));
    let stepped = lines("Time,Date,volts", (0..200).map(|row| format!("{},{},3.{}", row % 50, date(row), row % 7)));
    assert_eq!(rate_and_channels(&stepped).0, Some(1.0));
    let long_step = lines("Time,Total Time,volts", (0..9000).map(|row| format!("{},{row},3.{}", row % 8000, row % 7)));
    assert_eq!(testing::findings(&testing::read("cell.csv", long_step).unwrap().streams[0]), []);
}

#[test]
fn decimal_hours_beside_the_parts_of_a_date_are_not_taken_for_seconds() {
    let row = |row: u32| format!("2016 1 1 {} {} {:.3} 1.{}", row / 60, row % 60, f64::from(row) / 60.0, row % 7);
    let error = testing::read("day.txt", lines("", (0..200).map(row))).err().unwrap();
    assert!(error.contains("no column holds times"), "{error}");
}

#[test]
fn settings_are_no_header_and_a_signature_is_no_row() {
    let titles =
        "# name 0 = scan: count\n# name 1 = depth\n# name 2 = salt\n# interval = seconds: 0.25\n# date = today\n*END*";
    let listed = lines(titles, (0..200).map(|row| format!("  {row}  1.{}  3.{}", row % 7, row % 5)));
    let (rate, channels) = rate_and_channels(&listed);
    assert_eq!((rate, channels.last().map(String::as_str)), (Some(4.0), Some("salt")));
    let signed = lines("time_s,gas", (0..200).map(|row| format!("{row},1.{}", row % 7)))
        + "\n-----BEGIN PGP MESSAGE-----\n"
        + &"jA0EAwMCPI0ikwQQ\n".repeat(300);
    assert_eq!(rate_and_channels(&signed).0, Some(1.0));
}

#[test]
fn a_timestamp_that_counts_samples_runs_at_the_declared_rate() {
    let counted = lines("samplingrate,256.0\ntimestamp,ecg", (0..200).map(|row| format!("{row},1.{}", row % 7)));
    assert_eq!(rate_and_channels(&counted).0, Some(256.0));
}

#[test]
fn a_loop_that_runs_long_has_lost_nothing_and_its_lost_row_is_found() {
    let steps = (0..900).map(|row| match row {
        500 => 200,
        _ if row % 100 == 70 => 162,
        _ if row % 30 == 7 => 130,
        _ => 100,
    });
    let times = steps.scan(0, |time, step| Some(std::mem::replace(time, *time + step)));
    let stream = &testing::read("log.csv", csv(times)).unwrap().streams[0];
    assert_eq!(testing::findings(stream), [(FindingKind::Gap, Some(1))]);
}
