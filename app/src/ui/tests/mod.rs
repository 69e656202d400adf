//! The panels, driven by label and by key, with no display.

mod annotating;
mod arranging;
mod asking;
mod devices;
mod looking;
mod queueing;
mod reviewing;
mod saving;
mod syncing;
mod tuning;
mod unasked;
mod viewing;
mod watching;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::accesskit::Role;
use egui::{Key, Modifiers, Pos2, Rect};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use hyperframes_engine::review::Clip;
use hyperframes_model::{Delta, Time};

use super::App;
use super::look::fonts;
use crate::state::{Action, Launch, Preferences, Purpose, Session, Transport};

/// The app needs the harness's context, so it is made in the first drawing.
struct Window(Harness<'static, Option<App>>);

fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("sample-data")
}

fn ffmpeg(folder: &Path, arguments: &str) {
    let status = std::process::Command::new("ffmpeg")
        .current_dir(folder)
        .args(["-v", "error"])
        .args(arguments.split(' '))
        .status();
    assert!(status.unwrap().success(), "{arguments}");
}

impl Window {
    fn open(inputs: &[PathBuf]) -> Self {
        Self::launch(Launch { inputs: inputs.to_vec(), ..Launch::default() })
    }

    fn launch(launch: Launch) -> Self {
        let mut launch = Some(launch);
        let draw = move |ui: &mut egui::Ui, app: &mut Option<App>| match (launch.take(), app) {
            (Some(launch), app) => {
                super::look::install(ui.ctx(), fonts::bundled());
                *app = Some(App::new(ui.ctx(), launch, Preferences::default()));
            }
            (None, app) => {
                let app = app.as_mut().unwrap();
                app.update(ui.ctx());
                app.show(ui);
            }
        };
        let mut window =
            Self(Harness::builder().with_size([1600.0, 900.0]).allow_missing_glyphs().build_ui_state(draw, None));
        window.settle();
        window
    }

    fn session(&self) -> &Session {
        &self.0.state().as_ref().unwrap().session
    }

    fn apply(&mut self, action: Action) {
        self.0.state_mut().as_mut().unwrap().apply(vec![action]);
        self.settle();
    }

    fn use_path(&mut self, purpose: Purpose, path: &Path) {
        self.apply(Action::Use { purpose, path: path.to_owned(), may_replace: false });
    }

    fn playhead_ms(&self) -> i64 {
        self.session().playhead().as_nanos() / 1_000_000
    }

    #[track_caller]
    fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(90);
        while !holds(self) {
            assert!(Instant::now() < deadline, "gave up waiting");
            std::thread::sleep(Duration::from_millis(10));
            self.0.step();
        }
    }

    fn settle(&mut self) {
        self.0.run_steps(2);
        self.wait_until(|window| !window.session().is_busy());
        self.0.run_steps(3);
    }

    fn shows(&self, text: &str) -> bool {
        self.0.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    fn click(&mut self, label: &str) {
        self.0.get_all_by_label_contains(label).next().unwrap().click();
        self.settle();
    }

    #[track_caller]
    fn click_exactly(&mut self, label: &str) {
        self.0.get_all_by_label(label).last().unwrap().click();
        self.settle();
    }

    #[track_caller]
    fn place_of(&self, label: &str) -> Rect {
        self.0.get_all_by_label_contains(label).next().unwrap().rect()
    }

    fn drag(&mut self, modifiers: Modifiers, from: Pos2, to: Pos2) {
        let button =
            |pos, pressed| egui::Event::PointerButton { pos, button: egui::PointerButton::Primary, pressed, modifiers };
        let moves = [0.5, 1.0].map(|share| egui::Event::PointerMoved(from.lerp(to, share)));
        self.0.event(egui::Event::ModifiersChanged(modifiers));
        for event in
            [egui::Event::PointerMoved(from), button(from, true)].into_iter().chain(moves).chain([button(to, false)])
        {
            self.0.event(event);
            self.0.run_steps(2);
        }
        self.0.event(egui::Event::ModifiersChanged(Modifiers::NONE));
        self.settle();
    }

    /// The index of the stream of that name.
    fn stream(&self, name: &str) -> usize {
        self.session().recording().stream_named(name, None).unwrap().index
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.0.key_press_modifiers(modifiers, key);
        self.settle();
    }

    fn tap(&mut self, keys: &[Key]) {
        for &key in keys {
            self.press(Modifiers::NONE, key);
        }
    }

    fn go_to_ms(&mut self, millis: i64) {
        self.apply(Action::Playback(Transport::GoTo(Time::ZERO + Delta::millis(millis))));
    }

    /// Each as `keep 1000..2000 label`, in milliseconds.
    fn segments(&self) -> Vec<String> {
        let describe = |clip: &Clip| {
            let [start, end] = [clip.span.start, clip.span.end].map(|time| time.as_nanos() / 1_000_000);
            format!("{} {start}..{end} {}", clip.decision.name(), clip.label).trim_end().to_owned()
        };
        self.session().reviewing.clips.iter().map(describe).collect()
    }

    fn enter(&mut self, field: &str, text: &str) {
        self.0.get_by_role_and_label(Role::TextInput, field).focus();
        self.0.run_steps(3);
        self.0.get_by_role_and_label(Role::TextInput, field).type_text(text);
        self.0.run_steps(2);
        self.press(Modifiers::NONE, Key::Enter);
    }
}
