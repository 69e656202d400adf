//! Watching live inputs: keeping up with the newest frame, the alarm, and keeping what has come.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyperframes_engine::document::check;
use hyperframes_engine::document::live::{Health, Spool, StreamState, WatchOptions};
use hyperframes_engine::formats::ImportChoices;
use hyperframes_engine::review::project::Moved;
use hyperframes_engine::schema::project::EXTENSION;
use hyperframes_engine::schema::settings::Settings;
use hyperframes_model::{Delta, Span, StreamKind, Time};

use super::tasks::{Kind, Outcome};
use super::{Action, Effect, Session};
use crate::player::Alarm;

/// What the lanes show of the newest data, unless the user zooms.
const SHOWN: Delta = Delta::seconds(30);
/// The playhead keeps this far behind the newest picture, so that it runs on evenly between two looks.
const TRAIL: Delta = Delta::millis(450);
/// A playhead that is further than this from its target jumps there.
const FURTHEST: Delta = Delta::SECOND;
const DRAWING_INTERVAL: Duration = Duration::from_millis(30);
const ALARM_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq)]
pub enum Watching {
    Start(Box<WatchOptions>),
    Stop,
    /// Stops, and goes on to open, close or quit.
    StopAnd(Box<Action>),
}

#[derive(Default)]
pub struct Following {
    /// While the playhead keeps up with the newest frame: where it was last put, and when.
    at_newest: Option<(Time, Instant)>,
    alarm: Option<(Alarm, Instant)>,
    /// The folder that the spool goes to once the watch has ended, and what the user was about to do.
    keeps_in: Option<(PathBuf, Option<Box<Action>>)>,
    /// The settings that were in force when the watch began, until its first frames have come.
    pub(super) tuned: Option<Settings>,
}

impl Following {
    pub fn is_at_newest(&self) -> bool {
        self.at_newest.is_some()
    }

    /// Says whether the playhead was keeping up.
    pub(super) fn leave(&mut self) -> bool {
        self.at_newest.take().is_some()
    }
}

impl Session {
    pub(super) fn start_watch(&mut self, options: WatchOptions, choices: ImportChoices, now: Instant) {
        // Settings are tuned on a recording in order to watch the rig with them.
        let tuned =
            Some(self.cutting.settings.clone()).filter(|own| *own != Settings::default() && !own.needs_analysis());
        self.close(now);
        if let Some(queue_table) = &mut self.queue_table {
            queue_table.leave_item(false);
        }
        self.following = Following { tuned, ..Following::default() };
        self.document.follow(options, check::Options { choices, ..self.check_options() }.request(&[]));
    }

    /// The streams that should be sending, and are not.
    pub fn stopped_streams(&self) -> impl Iterator<Item = &Health> {
        let status = self.document.live_status().filter(|_| self.document.is_following());
        status.into_iter().flat_map(|status| &status.health).filter(|own| own.state == StreamState::Stopped)
    }

    fn spool(&self) -> Option<&Arc<Spool>> {
        self.document.live_status()?.spool.as_ref()
    }

    /// Whether closing would lose live input.
    pub fn has_unkept_spool(&self) -> bool {
        self.spool().is_some_and(|spool| !spool.is_kept() && spool.written() > 0)
    }

    /// Whether leaving would end a recording into a folder.
    pub(super) fn is_recording(&self) -> bool {
        self.document.is_following() && self.spool().is_some_and(|spool| spool.is_kept())
    }

    pub(super) fn keep_spool(&mut self, folder: PathBuf, next: Option<Box<Action>>) {
        self.document.stop_following();
        self.following.keeps_in = Some((folder, next));
    }

    /// A project goes along, with the marks, the settings and the files that were watched where they are.
    fn move_spool(&mut self, folder: PathBuf, next: Option<Box<Action>>) {
        let Some(spool) = self.spool().cloned() else { return };
        let snapshot = self.snapshot();
        self.tasks.start(Kind::Output("Keeping"), move |_| {
            let keep = || -> anyhow::Result<PathBuf> {
                spool.keep(&folder)?;
                let beside = folder.join(folder.file_name().unwrap_or_default()).with_added_extension(EXTENSION);
                // A project that another program has changed stays as it is, and the one beside the spool opens.
                let saved = snapshot.project.saved.as_ref().filter(|saved| !saved.is_changed_elsewhere());
                let saved = saved.map(|saved| &saved.path);
                for path in [&beside].into_iter().chain(saved) {
                    snapshot.project.save_moved(
                        &snapshot.recording,
                        path,
                        Moved { from: &spool.folder, to: &folder },
                    )?;
                }
                Ok(saved.unwrap_or(&beside).clone())
            };
            match keep() {
                Ok(project) => Outcome::Done(Action::Abandon(next.unwrap_or(Box::new(Action::Open(vec![project]))))),
                Err(error) => Outcome::failed(error),
            }
        });
    }

    /// The newest time for which each running camera has a picture, less a little to run on.
    fn newest(&self) -> Time {
        let (recording, stopped) = (self.recording(), self.stopped_streams().collect::<Vec<_>>());
        let cameras = recording.streams().filter(|each| each.stream.kind() == StreamKind::Video);
        let running = cameras.filter(|each| stopped.iter().all(|own| own.id != each.stream.id()));
        let end = recording.timeline().end();
        running.map(|each| each.stream.span().end.max(end - FURTHEST * 3) - TRAIL).min().unwrap_or(end)
    }

    pub(super) fn follow_newest(&mut self, now: Instant) {
        if self.document.is_following() {
            self.playback.player.pause();
            self.playback.player.seek(self.newest(), now);
            self.following.at_newest = Some((self.playhead(), now));
            let end = self.recording().timeline().end();
            self.playback.view.show(Span::new(end - SHOWN, end));
        }
    }

    fn show_newest(&mut self) {
        let (view, end) = (&mut self.playback.view, self.document.recording().timeline().end());
        let length = if view.span().start == Time::ZERO { SHOWN } else { view.span().length() };
        view.show(Span::new(end - length, end));
    }

    /// Takes in a recording that has the streams of the last, with more frames.
    pub(super) fn grow(&mut self, now: Instant) {
        let recording = Arc::clone(self.document.recording());
        let shown = self.playback.view.span();
        self.playback.player.extend_bounds(recording.timeline().span());
        self.playback.view.set_bounds(recording.timeline().span());
        if self.following.is_at_newest() {
            self.show_newest();
        } else {
            self.playback.view.show(shown);
        }
        if self.playback.player.direction().is_none() {
            self.playback.hear(&recording, now);
        }
        self.recording_revision += 1;
        self.refresh_streams();
        self.refresh_analysis();
        self.judge();
        // A replay takes longer as the recording grows, and would never end if each look began it anew.
        if !self.cutting.is_busy() {
            self.cutting.recut(&self.document, self.playback.view.span());
        }
    }

    /// Moves the playhead along, sounds the alarm, and keeps a spool that has been closed.
    pub(super) fn keep_up(&mut self, now: Instant) {
        let is_closed = !self.document.is_following() && !self.document.is_opening();
        if let Some((folder, next)) = self.following.keeps_in.take_if(|_| is_closed) {
            self.move_spool(folder, next);
        }
        let is_due = self.following.alarm.as_ref().is_none_or(|(_, sounded)| now - *sounded > ALARM_INTERVAL);
        if is_due {
            let sounds = self.preferences.sounds_alarm && self.stopped_streams().next().is_some();
            self.following.alarm = sounds.then(|| (Alarm::sound(), now));
        }

        // If anything else has moved the playhead, it no longer follows the newest frame.
        let (playhead, is_following) = (self.playhead(), self.document.is_following());
        self.following.at_newest.take_if(|(put, _)| *put != playhead || !is_following);
        let Some((_, since)) = self.following.at_newest else { return };
        let (target, elapsed) = (self.newest(), (now - since).as_secs_f64());
        let has_pictures = self.lead_camera().is_some();
        let behind = target - playhead;
        let speed = 1.0 + behind.as_seconds_f64() / FURTHEST.as_seconds_f64();
        let next = if behind.abs() > FURTHEST || !has_pictures {
            target
        } else {
            playhead + Delta::from_seconds_f64(elapsed * speed)
        };
        self.playback.player.seek(next.min(target + TRAIL).max(playhead.min(target)), now);
        self.following.at_newest = Some((self.playhead(), now));
        if has_pictures {
            self.effects.push(Effect::RepaintAfter(DRAWING_INTERVAL));
        }
    }
}
