//! Placing sources, by a sync and by hand.

use std::fmt::Write;

use egui::{Key, Modifiers};

use super::{Action, Window, ffmpeg, sample};

impl Window {
    /// Where a stream begins and ends, in milliseconds.
    fn span_ms(&self, id: &str) -> [i64; 2] {
        let span = self.session().recording().stream_named(id, None).unwrap().stream.span();
        [span.start, span.end].map(|time| (time.as_nanos() + 500_000) / 1_000_000)
    }
}

#[test]
fn a_sync_shows_its_evidence_before_it_is_applied_and_can_be_undone() {
    let folder = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let values: Vec<f64> = (0..3000).map(|_| rng.f64()).collect();
    for (name, first) in [("a.csv", 250), ("b.csv", 0)] {
        let mut text = "time_ms,force\n".to_owned();
        values[first..].iter().enumerate().for_each(|(row, value)| writeln!(text, "{},{value:.3}", 10 * row).unwrap());
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.go_to_ms(1000);
    window.tap(&[Key::H, Key::Y]);
    assert!(window.shows("b.csv starts -2.5000 s from a.csv"));
    assert!(window.shows("How well each offset fits"));
    let preview = window.session().footage().recording.stream(0).stream.span().start;
    assert_eq!(((preview.as_nanos() + 500_000) / 1_000_000, window.span_ms("a")[0]), (2500, 0));
    window.click("Discard");
    assert!(window.span_ms("a")[0] == 0);
    assert!(!window.shows("How well each offset fits"));
    window.tap(&[Key::Y]);
    window.click("Apply");
    assert_eq!((window.span_ms("a")[0], window.span_ms("b")[0], (window.playhead_ms() + 1) / 10), (2500, 0, 350));
    assert!(window.segments()[0].starts_with("keep 3"));
    assert!(window.shows("measured"));
    window.press(Modifiers::COMMAND, Key::Z);
    assert_eq!((window.span_ms("a")[0], window.segments()), (0, vec!["keep 1000..1100".to_owned()]));
}

#[test]
fn a_source_is_typed_nudged_and_pinned_into_place() {
    let mut window = Window::open(&[sample().join("rear.mp4"), sample().join("imu.csv")]);
    window.click("Sources");
    window.click("imu.csv: starts at");
    window.enter("Starts at", "1,5");
    window.enter("Drift", "-1000 ppm");
    window.tap(&[Key::Period]);
    window.press(Modifiers::COMMAND, Key::Comma);
    assert_eq!(window.span_ms("imu"), [1504, 31_474]);
    assert!(window.shows("Its place is set by hand"));

    window.enter("Drift", "0");
    for (label, from_ms, to_ms) in [("Mark a moment in it", 3504, 4000), ("Mark a second moment", 24_000, 24_200)] {
        window.go_to_ms(from_ms);
        window.click(label);
        window.go_to_ms(to_ms);
        window.click("It belongs here");
    }
    assert_eq!(window.span_ms("imu"), [1980, 32_280]);
}

#[test]
#[cfg_attr(windows, ignore = "the ffmpeg program makes its files")]
fn a_timecode_is_offered_against_a_broadcast_wavs_time() {
    let folder = tempfile::tempdir().unwrap();
    let outputs = "-map 0 -t 2 -timecode 10:00:03:05 camera.mov -map 1 -t 9 -write_bext 1 -metadata time_reference=1728000000 mic.wav";
    ffmpeg(folder.path(), &format!("-f lavfi -i testsrc=s=64x64:r=25 -f lavfi -i sine=r=48000 {outputs}"));
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.click("Sources");
    window.click("camera.mov: starts at");
    window.click("± 41 ms by its timecode, against the broadcast WAV time of mic.wav");
    assert!(window.span_ms("camera.mov")[0] == 3200);
    assert!(window.shows("by a clock in the file"));
}

#[test]
fn adding_a_source_is_undone_and_redone_with_the_places_of_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let [late, early] = [("late.csv", 5000), ("early.csv", 0)].map(|(name, start_ms)| {
        let rows: Vec<_> =
            (0..1000_i64).map(|row| format!("{},{}\n", 1_760_000_000_000 + start_ms + 10 * row, row % 7)).collect();
        std::fs::write(folder.path().join(name), "time_ms,x\n".to_owned() + &rows.concat()).unwrap();
        folder.path().join(name)
    });
    let mut window = Window::open(&[late]);
    window.tap(&[Key::H]);
    window.apply(Action::Add(vec![early]));
    window.apply(Action::Undo);
    assert_eq!((window.span_ms("late"), window.segments().len()), ([0, 10_000], 1));
    window.apply(Action::Redo);
    assert_eq!((window.span_ms("late"), window.segments().len()), ([5000, 15_000], 1));
}

#[test]
#[cfg_attr(windows, ignore = "the ffmpeg program makes its files")]
fn cameras_are_placed_by_their_timecodes_and_a_typed_one_is_gone_to() {
    let folder = tempfile::tempdir().unwrap();
    ffmpeg(
        folder.path(),
        "-f lavfi -i testsrc=s=64x64:r=25 -t 4 -timecode 10:00:00:00 a.mov -t 4 -timecode 10:00:01:10 b.mov",
    );
    let mut window = Window::open(&[folder.path().to_owned()]);
    window.click("Place by timecode");
    assert_eq!((window.span_ms("b.mov")[0], window.playhead_ms()), (1400, 1400));
    assert!(window.shows("one clock"));
    window.enter("Time", "10:00:02:12");
    window.wait_until(|window| window.shows("b/video: frame 27") && window.shows("a/video: frame 62"));
    window.press(Modifiers::SHIFT, Key::G);
    assert!(window.shows("Copied 10:00:02:12"));
}
