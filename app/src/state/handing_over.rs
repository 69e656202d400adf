//! Marks, tables, clips and episodes for other programs, and marks that come back from them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::atomic;
use hyperframes_engine::output::{joined, lerobot, table};
use hyperframes_engine::review::handover::{self, Changes, Format, Marks};

use super::tasks::{Kind, Outcome};
use super::{Action, Dialog, Edit, Session};
use crate::wording;

impl Session {
    /// In the time of the lead camera, if that has begun by the first mark.
    pub(super) fn write_marks(&mut self, format: Format, path: PathBuf) {
        let (snapshot, lead) = (self.snapshot(), self.lead_camera().map(|each| each.index));
        self.tasks.start(Kind::Brief, move |_| {
            let text = |lead| handover::write(&snapshot.recording, &snapshot.marks(), format, lead);
            match text(lead).or_else(|_| text(None)) {
                Ok(text) => Outcome::of_write(&path, atomic::write_whole(&path, |out| out.write_all(text.as_bytes()))),
                Err(cause) => Outcome::failed(format!("{}: {cause}", path.display())),
            }
        });
    }

    pub(super) fn read_marks(&mut self, path: PathBuf) {
        let snapshot = self.snapshot();
        self.tasks.start(Kind::Brief, move |_| match handover::read(&path, &snapshot.recording) {
            Ok(read) => {
                let changes = Changes::between(snapshot.marks(), read);
                Outcome::Done(if changes.removed == Marks::default() {
                    Edit::Import(Box::new(changes)).into()
                } else {
                    Action::ShowDialog(Some(Dialog::ReadMarks(Box::new(changes))))
                })
            }
            Err(error) => Outcome::failed(error),
        });
    }

    pub(super) fn write_table(&mut self, options: table::Options, path: PathBuf, overwrites: bool) {
        let recording = Arc::clone(self.document.recording());
        let options = table::Options { overwrites, annotations: self.reviewing.annotations.clone(), ..options };
        self.tasks.start(Kind::Output("Writing"), move |job| match table::write(&recording, &options, &path, job) {
            Ok(rows) => Outcome::succeeded([format!("Wrote {}: {}", path.display(), wording::plural(rows, "row"))]),
            Err(error) => Outcome::of_error(error, job),
        });
    }

    pub(super) fn write_joined(&mut self, path: PathBuf, overwrites: bool) {
        let snapshot = self.snapshot();
        let streams =
            [self.lead_camera().map(|each| each.index), self.playback.heard().first().map(|voice| voice.stream)];
        self.tasks.start(Kind::Output("Encoding"), move |job| {
            let spans: Vec<_> = snapshot.shipped(&snapshot.clips()).iter().map(|clip| clip.span).collect();
            match joined::write(&snapshot.recording, &spans, streams, (&path, overwrites), job) {
                Ok(black) => Outcome::succeeded(
                    [format!("Wrote {}", path.display())].into_iter().chain(wording::black_pictures(black)),
                ),
                Err(error) => Outcome::of_error(error, job),
            }
        });
    }

    pub(super) fn write_episodes(&mut self, of_queue: bool, folder: PathBuf, now: Instant) {
        if of_queue {
            self.save_queue_item(now);
        }
        let queue = self.queue_table.as_ref().filter(|_| of_queue).map(|own| (own.queue.clone(), own.options()));
        let snapshot = self.snapshot();
        self.tasks.start(Kind::Output("Exporting"), move |job| {
            let written =
                lerobot::Writer::create(&folder, lerobot::Options::default()).and_then(|mut writer| match queue {
                    Some((queue, options)) => queue.export_lerobot(&options, writer, job),
                    None => snapshot.add_episodes(&snapshot.clips(), &mut writer, job).and_then(|()| writer.finish()),
                });
            match written {
                Ok(written) => {
                    let line = format!("Wrote {}: {}", folder.display(), wording::episodes(&written));
                    Outcome::succeeded([line].into_iter().chain(wording::undecided(&written)))
                }
                Err(error) => Outcome::of_error(error, job),
            }
        });
    }
}
