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
