//! A watch, from its start to the check of all that has come.

use std::fs;
use std::io::Write;
use std::net::UdpSocket;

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
    fn watch(&mut self, input: &std::ffi::OsStr) {
        let options = WatchOptions { inputs: vec![LiveInput::parse(input).unwrap()], ..WatchOptions::default() };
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

    window.watch(folder.path().as_os_str());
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
fn what_has_come_over_the_network_is_kept_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut window = Window::open(&[]);
    window.watch(format!("udp://{address}").as_ref());
    window.wait_until(|window| window.shows("listening"));
    let (text, sender) = (format!("time_ms,x\n{}", rows(0..100)), UdpSocket::bind("127.0.0.1:0").unwrap());
    sender.send_to(text.as_bytes(), address).unwrap();
    window.wait_for_rows(100);

    let kept = folder.path().join("take");
    window.use_path(Purpose::KeepSpool, &kept);
    window.wait_until(|window| window.session().recording().request().inputs == [kept.clone()]);
    assert_eq!(fs::read_to_string(kept.join(format!("udp-{}.csv", address.port()))).unwrap(), text);
}
