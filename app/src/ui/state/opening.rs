//! Finding out what to open, away from the window's thread.

use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::time::{Duration, Instant};

use hyperframes_engine::document::Wake;
use hyperframes_engine::read::{MEDIA_EXTENSIONS, TABLE_EXTENSIONS};

use super::{Action, Dialog, Pick};

/// With no portal and no zenity, rfd answers at once as if the user had cancelled. No user is this quick.
const QUICKEST_CANCEL: Duration = Duration::from_millis(400);

pub(super) enum Outcome {
    Done(Action),
    Failed(String),
    Cancelled,
}

pub(super) struct Errand(Receiver<Outcome>);

impl Errand {
    pub fn start(work: impl FnOnce() -> Outcome + Send + 'static, wake: Wake) -> Self {
        let (sender, receiver) = sync_channel(1);
        hyperframes_engine::spawn("errand", move || {
            sender.send(work()).ok();
            wake();
        });
        Self(receiver)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        match self.0.try_recv() {
            Ok(outcome) => Some(outcome),
            Err(TryRecvError::Disconnected) => Some(Outcome::Cancelled),
            Err(TryRecvError::Empty) => None,
        }
    }
}

pub(super) fn pick(pick: Pick) -> Outcome {
    let began = Instant::now();
    // The filters become globs, which mind the letter case.
    let known = MEDIA_EXTENSIONS.iter().chain(TABLE_EXTENSIONS);
    let extensions: Vec<String> = known.flat_map(|each| [(*each).to_owned(), each.to_uppercase()]).collect();
    let dialog = rfd::FileDialog::new();
    let picked = match pick {
        Pick::Files | Pick::MoreFiles => {
            dialog.add_filter("Video, sound and tables", &extensions).add_filter("All files", &["*"]).pick_files()
        }
        Pick::Folder | Pick::AnotherFolder => dialog.pick_folder().map(|folder| vec![folder]),
    };
    match picked.filter(|paths| !paths.is_empty()) {
        Some(paths) if matches!(pick, Pick::Files | Pick::Folder) => Outcome::Done(Action::Open(paths)),
        Some(paths) => Outcome::Done(Action::Add(paths)),
        None if began.elapsed() < QUICKEST_CANCEL => {
            Outcome::Done(Action::ShowDialog(Some(Dialog::TypePath { is_fallback: true })))
        }
        None => Outcome::Cancelled,
    }
}
