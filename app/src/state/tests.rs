//! The state, with no window at all.

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use hyperframes_engine::review::Decision;
use hyperframes_model::{Delta, Span, Time};

use super::{Action, Dialog, Edge, Edit, Effect, Launch, Preferences, Session, Transport};

#[test]
fn no_file_of_the_state_knows_the_toolkit() {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/state").read_dir().unwrap();
    for path in files.map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("tests.rs")) {
        let text = std::fs::read_to_string(&path).unwrap();
        assert_eq!(["egui::", "eframe::", "crate::ui"].map(|name| text.contains(name)), [false; 3], "{path:?}");
    }
}

#[test]
fn a_marked_segment_is_unsaved_work_until_it_is_undone() {
    let (waker, woken) = mpsc::sync_channel(1);
    let inputs = vec![Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("sample-data").join("imu.csv")];
    let launch = Launch { inputs, ..Launch::default() };
    let mut session = Session::new(Arc::new(move || _ = waker.try_send(())), launch, Preferences::default());
    while session.document.is_opening() {
        woken.recv_timeout(Duration::from_mins(1)).expect("the log opens");
        session.update(Instant::now());
    }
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
