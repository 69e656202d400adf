//! A watch, from its start to the check of all that has come.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::net::UdpSocket;
use std::path::PathBuf;

use egui::Key;
use hyperframes_engine::document::live::{LiveInput, WatchOptions};
use hyperframes_model::Delta;

use super::{Action, Window, sample};
use crate::state::{Purpose, Watching};

/// Rows of a 100 Hz log, less those of one tenth of a second.
fn rows(numbers: std::ops::Range<usize>) -> String {
    let kept = numbers.filter(|row| !(900..910).contains(row));
    kept.map(|row| format!("{},{}\n", row * 10, row % 7)).collect::<Vec<_>>().concat()
}

impl Window {
    fn watch(&mut self, inputs: &[&OsStr], record: Option<PathBuf>) {
        let inputs = inputs.iter().map(|input| LiveInput::parse(input).unwrap()).collect();
        let options = WatchOptions { inputs, record, ..WatchOptions::default() };
        self.0.state_mut().as_mut().unwrap().apply(vec![Action::Watch(Watching::Start(Box::new(options)))]);
    }

    #[track_caller]
    fn wait_for_rows(&mut self, count: usize) {
        self.wait_until(|window| {
            window.session().recording().streams().any(|each| each.stream.timing().len() == count)
        });
    }
}

#[test]
fn a_watch_has_the_tuned_settings_and_stop_checks_all_that_has_come() {
    let folder = tempfile::tempdir().unwrap();
    let mut log = fs::File::create(folder.path().join("imu.csv")).unwrap();
    write!(log, "time_ms,x\n{}", rows(0..800)).unwrap();
    let mut window = Window::open(&[sample().join("gps.csv")]);
    let tuned = window.session().cutting.settings.with_watermark(Delta::millis(37));
    window.apply(tuned.clone().into());

    window.watch(&[folder.path().as_os_str()], None);
    window.wait_for_rows(800);
    assert_eq!(window.session().cutting.settings, tuned);
    write!(log, "{}", rows(800..1000)).unwrap();
    window.wait_for_rows(990);
    window.apply(Action::Watch(Watching::Stop));
    window
        .wait_until(|window| window.session().document.is_analysed() || !window.session().notices.problems.is_empty());
    window.settle();
    assert_eq!(window.session().notices.problems, [""; 0]);
    assert!(window.shows("10 rows missing"));
}

#[test]
fn what_is_kept_opens_with_the_watched_files_and_the_marks_also_from_a_project_saved_before() {
    let folder = tempfile::tempdir().unwrap();
    let [log, project, kept] = ["imu.csv", "early.ron", "a/take"].map(|name| folder.path().join(name));
    fs::write(&log, format!("time_ms,x\n{}", rows(0..800))).unwrap();
    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut window = Window::open(&[]);
    window.watch(&[log.as_os_str(), format!("udp://{address}").as_ref()], None);
    window.wait_for_rows(800);
    let (text, sender) = (format!("time_ms,x\n{}", rows(0..100)), UdpSocket::bind("127.0.0.1:0").unwrap());
    sender.send_to(text.as_bytes(), address).unwrap();
    window.wait_for_rows(100);
    window.go_to_ms(2000);
    window.tap(&[Key::H]);
    let segments = window.segments();
    window.use_path(Purpose::SaveProject, &project);

    window.use_path(Purpose::KeepSpool(Some(Box::new(Action::Close))), &kept);
    window.wait_until(|window| window.session().is_empty());
    assert_eq!(fs::read_to_string(kept.join(format!("udp-{}.csv", address.port()))).unwrap(), text);
    for path in [project, kept.join("take.ron")] {
        let window = Window::open(&[path]);
        assert_eq!(window.session().notices.problems, [""; 0]);
        assert_eq!((window.session().recording().streams().len(), segments.len()), (2, 1));
        assert_eq!(window.segments(), segments);
    }
}

#[test]
fn keeping_leaves_a_project_alone_that_another_program_has_changed() {
    let folder = tempfile::tempdir().unwrap();
    let [project, kept] = ["early.ron", "take"].map(|name| folder.path().join(name));
    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let log = folder.path().join("imu.csv");
    let text = format!("time_ms,x\n{}", rows(0..100));
    fs::write(&log, format!("time_ms,x\n{}", rows(0..800))).unwrap();
    let mut window = Window::open(&[]);
    window.watch(&[log.as_os_str(), format!("udp://{address}").as_ref()], None);
    window.wait_for_rows(800);
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(text.as_bytes(), address).unwrap();
    window.wait_for_rows(100);
    window.use_path(Purpose::SaveProject, &project);
    let changed = fs::read_to_string(&project).unwrap() + "// Someone else's work.\n";
    fs::write(&project, &changed).unwrap();

    window.use_path(Purpose::KeepSpool(Some(Box::new(Action::Close))), &kept);
    window.wait_until(|window| window.session().is_empty());
    assert_eq!(fs::read_to_string(&project).unwrap(), changed);
    assert_eq!(Window::open(&[kept.join("take.ron")]).session().recording().streams().len(), 2);
}

#[test]
fn a_recording_ends_only_after_a_question() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("imu.csv");
    fs::write(&log, format!("time_ms,x\n{}", rows(0..800))).unwrap();
    let mut window = Window::open(&[]);
    window.watch(&[log.as_os_str()], Some(folder.path().join("take")));
    window.wait_for_rows(800);
    for (answer, goes_on) in [("Go on recording", true), ("End it", false)] {
        window.apply(Action::Open(vec![folder.path().join("mistyped")]));
        window.click(answer);
        assert_eq!((window.session().document.is_following(), window.session().is_empty()), (goes_on, !goes_on));
    }
}
