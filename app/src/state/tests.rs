//! The state, with no window at all.

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use hyperframes_engine::review::Decision;
use hyperframes_model::{Delta, Span, Time};

use super::{Action, Choosing, Dialog, Edge, Edit, Effect, Launch, Preferences, Purpose, Session, Transport};

#[test]
fn no_file_of_the_state_knows_the_toolkit() {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/state").read_dir().unwrap();
    for path in files.map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("tests.rs")) {
        let text = std::fs::read_to_string(&path).unwrap();
        assert_eq!(["egui::", "eframe::", "crate::ui"].map(|name| text.contains(name)), [false; 3], "{path:?}");
    }
}

fn finish_opening(session: &mut Session, woken: &mpsc::Receiver<()>) {
    while session.document.is_opening() {
        woken.recv_timeout(Duration::from_mins(1)).expect("the log opens");
        session.update(Instant::now());
    }
}

/// A session that has opened the sample's IMU log, and the channel on which its workers wake it.
fn open_log() -> (Session, mpsc::Receiver<()>) {
    let (waker, woken) = mpsc::sync_channel(1);
    let inputs = vec![Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("sample-data").join("imu.csv")];
    let launch = Launch { inputs, ..Launch::default() };
    let mut session = Session::new(Arc::new(move || _ = waker.try_send(())), launch, Preferences::default());
    finish_opening(&mut session, &woken);
    (session, woken)
}

#[test]
fn a_shift_of_a_stream_is_unsaved_work_in_a_project() {
    let folder = tempfile::tempdir().unwrap();
    let (mut session, woken) = open_log();
    let path = folder.path().join("drive.ron");
    session.apply(Action::Use { purpose: Purpose::SaveProject, path, may_replace: false }, Instant::now());
    assert!(session.saving.file.is_some() && !session.saving.is_unsaved);

    session.apply(Action::Choose(Choosing::Shift("imu".to_owned(), Delta::SECOND)), Instant::now());
    finish_opening(&mut session, &woken);
    assert!(session.saving.is_unsaved);
}

#[test]
fn a_shift_is_a_clock_correction_and_so_unsaved_work_without_a_project() {
    let (mut session, woken) = open_log();
    session.apply(Action::Choose(Choosing::Shift("imu".to_owned(), Delta::SECOND)), Instant::now());
    finish_opening(&mut session, &woken);
    assert!(session.saving.is_unsaved);
}

#[test]
fn a_marked_segment_is_unsaved_work_until_it_is_undone() {
    let (mut session, _woken) = open_log();
    let [start, end] = [1, 2].map(|seconds| Time::ZERO + Delta::seconds(seconds));
    let marking = [Transport::GoTo(start).into(), Action::SetPoint(Edge::Start), Transport::GoTo(end).into()];
    for action in marking.into_iter().chain([Edit::Decide(Decision::Reject).into(), Action::Quit]) {
        session.apply(action, Instant::now());
    }
    assert_eq!(session.reviewing.clips[0].span, Span::new(start, end));
    assert_eq!(session.effects.pop(), Some(Effect::SetTitle(Some("imu.csv*".to_owned()))));
    assert_eq!(session.panes.dialog, Some(Dialog::Unsaved(Box::new(Action::Quit))));

    session.apply(Action::Undo, Instant::now());
    session.apply(Action::Quit, Instant::now());
    assert_eq!(session.effects.pop(), Some(Effect::Quit));
}
