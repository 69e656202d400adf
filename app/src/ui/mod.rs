//! The window. Panels read the [`Session`] and emit [`Action`]s, and the session alone applies them.

mod keys;
mod look;
mod memo;
mod panels;
#[cfg(test)]
mod tests;
mod timeline;
mod trace;

use std::sync::Arc;
use std::time::Instant;

use anyhow::anyhow;
use egui::{CentralPanel, Frame, Margin, Panel, Ui, ViewportBuilder, ViewportCommand};

use self::look::split::Split;
use self::look::{fonts, theme};
use self::panels::cameras::Cameras;
use self::panels::details::Details;
use self::panels::dialogs::Dialogs;
use self::panels::queue::QueueTable;
use self::panels::side::Side;
use self::panels::track::TrackView;
use self::panels::tune::{self, TuneStrip};
use self::panels::{matches, notices, publishing, readouts, top_bar, transport, verdict, welcome};
use self::timeline::TimelinePanel;
use crate::state::{Action, Effect, Launch, Layout, Preferences, Session, Theme};

const TITLE: &str = "Hyperframes";

pub fn run(launch: Launch) -> anyhow::Result<()> {
    crate::allocator::return_large_blocks();
    // Listing the system's fonts takes about as long as making the window.
    let fonts = std::thread::spawn(fonts::from_system);
    let (preferences, problem) = match Preferences::usual_file().map(Preferences::load).transpose() {
        Ok(preferences) => (preferences.unwrap_or_default(), None),
        Err(cause) => (Preferences::default(), Some(format!("{cause}. No preference is kept until that is mended."))),
    };
    let (width, height) = preferences.layout.window;
    let viewport = ViewportBuilder::default()
        .with_title(TITLE)
        .with_app_id("hyperframes")
        .with_icon(eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon.png")).unwrap_or_default())
        .with_inner_size([width.clamp(1000.0, 8000.0), height.clamp(600.0, 8000.0)])
        .with_min_inner_size([1000.0, 600.0]);
    let create = |creation: &eframe::CreationContext<'_>| {
        look::install(&creation.egui_ctx, fonts.join().unwrap_or_else(|_| fonts::bundled()));
        let mut app = App::new(&creation.egui_ctx, launch, preferences);
        app.session.notices.problems.extend(problem);
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    eframe::run_native(TITLE, eframe::NativeOptions { viewport, ..Default::default() }, Box::new(create)).map_err(
        |error| {
            // winit puts the place in its own source before the cause.
            let cause = error.to_string();
            anyhow!(
                "the window cannot be opened: {}\nThe commands work without one; see --help.",
                cause.rsplit(": ").next().unwrap_or_default()
            )
        },
    )
}

struct App {
    session: Session,
    cameras: Cameras,
    track: TrackView,
    poster: Option<egui::TextureHandle>,
    side: Side,
    details: Details,
    timeline: TimelinePanel,
    tune: TuneStrip,
    dialogs: Dialogs,
    queue: QueueTable,
    split: Split,
    trace: Option<trace::Trace>,
}

impl App {
    fn new(ctx: &egui::Context, launch: Launch, preferences: Preferences) -> Self {
        let waker = ctx.clone();
        Self {
            split: Split::new(preferences.layout.timeline),
            session: Session::new(Arc::new(move || waker.request_repaint()), launch, preferences),
            cameras: Cameras::default(),
            track: TrackView::default(),
            poster: None,
            side: Side::default(),
            details: Details::default(),
            timeline: TimelinePanel::default(),
            tune: TuneStrip::default(),
            dialogs: Dialogs::default(),
            queue: QueueTable::default(),
            trace: trace::Trace::if_wanted(),
        }
    }

    fn show(&mut self, ui: &mut Ui) {
        self.adopt_look(ui.ctx());
        ui.set_style(ui.ctx().global_style());
        let mut actions = keys::pressed(ui.ctx(), &self.session);
        let dropped: Vec<_> =
            ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        if !dropped.is_empty() {
            actions.push(Action::Add(dropped));
        }
        self.apply(actions);
        self.carry_out_effects(ui.ctx());

        let mut actions = Vec::new();
        let side = self.panels_ui(ui, &mut actions).unwrap_or(self.session.preferences.layout.side);
        self.session.preferences.layout =
            Layout { window: (ui.content_rect().size() * ui.zoom_factor()).into(), timeline: self.split.share(), side };
        notices::hint_ui(ui.ctx(), &self.session);
        self.dialogs.ui(ui.ctx(), &self.session, &mut actions);
        notices::drop_target_ui(ui, &self.session);
        if !actions.is_empty() {
            ui.ctx().request_repaint();
        }
        self.apply(actions);
        self.carry_out_effects(ui.ctx());
    }

    /// Before anything is drawn.
    fn adopt_look(&mut self, ctx: &egui::Context) {
        let preferences = &mut self.session.preferences;
        ctx.options_mut(|options| options.zoom_with_keyboard = false);
        // The panels need so many points, however large their text.
        let max_scale = (ctx.content_rect().size() * ctx.zoom_factor() / egui::vec2(1000.0, 600.0)).min_elem();
        preferences.shown_scale = preferences.scale().min(((10.0 * max_scale + 0.01).floor() / 10.0).max(1.0));
        ctx.set_zoom_factor(preferences.shown_scale);
        ctx.set_theme(match preferences.theme {
            Theme::Dark => egui::ThemePreference::Dark,
            Theme::Light => egui::ThemePreference::Light,
            Theme::System => egui::ThemePreference::System,
        });
        self.session.revision += u64::from(theme::adopt(ctx.theme()));
    }

    /// It runs even while the window is hidden.
    fn update(&mut self, ctx: &egui::Context) {
        let is_asked_to_close = ctx.input(|input| input.viewport().close_requested());
        if is_asked_to_close && self.session.holds_back_closing(Instant::now()) {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
        }
        self.session.update(Instant::now());
        self.carry_out_effects(ctx);
    }

    fn carry_out_effects(&mut self, ctx: &egui::Context) {
        for effect in self.session.effects.drain(..) {
            match effect {
                Effect::SetTitle(name) => {
                    let title = name.map_or(TITLE.to_owned(), |name| format!("{name} - {TITLE}"));
                    ctx.send_viewport_cmd(ViewportCommand::Title(title));
                }
                Effect::Quit => ctx.send_viewport_cmd(ViewportCommand::Close),
                Effect::Copy(text) => ctx.copy_text(text),
                Effect::Focus(field) => ctx.memory_mut(|memory| memory.request_focus(look::widgets::Field::id(field))),
                Effect::RepaintAfter(wait) => ctx.request_repaint_after(wait),
            }
        }
    }

    fn apply(&mut self, actions: Vec<Action>) {
        for action in actions {
            self.session.apply(action, Instant::now());
        }
    }

    /// Gives the width of the side panel, if that is shown.
    fn panels_ui(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) -> Option<f32> {
        let session = &self.session;
        let (bare, dark) = (Frame::new().fill(theme::panel()), Frame::new().fill(theme::backdrop()));
        let bar = bare.inner_margin(Margin::symmetric(10, 0));
        let fixed = |panel: Panel, size| panel.exact_size(size).resizable(false).frame(bar);
        fixed(Panel::top("top bar"), 42.0).show(ui, |ui| top_bar::ui(ui, session, actions));
        notices::banners_ui(ui, session, actions);
        if let Some(queue_table) = session.queue_table.as_ref().filter(|queue_table| queue_table.is_shown) {
            self.queue.ui(ui, session, queue_table, actions);
            return None;
        }
        verdict::ui(ui, session, actions);
        if session.is_empty() {
            self.cameras = Cameras::default();
            (self.timeline, self.track) = Default::default();
            CentralPanel::no_frame().frame(dark).show(ui, |ui| welcome::ui(ui, session, &mut self.poster, actions));
            return None;
        }

        self.poster = None;
        if let Some(replay) = &session.outputs.publishing {
            let strip = fixed(Panel::bottom("publishing"), publishing::HEIGHT)
                .frame(bare.inner_margin(Margin::symmetric(14, 7)));
            strip.show(ui, |ui| publishing::ui(ui, session, replay, actions));
        } else if session.cutting.is_tuning {
            let strip = fixed(Panel::bottom("tune"), tune::HEIGHT).frame(bare.inner_margin(Margin::symmetric(14, 7)));
            strip.show(ui, |ui| self.tune.ui(ui, session, actions));
        }
        self.split.show(ui, Panel::bottom("timeline").frame(bare), |ui| {
            fixed(Panel::top("transport"), 40.0)
                .show(ui, |ui| transport::ui(ui, session, self.cameras.pace(), actions));
            CentralPanel::no_frame().frame(dark).show(ui, |ui| self.timeline.ui(ui, session, actions));
        });
        let width = ui.available_width();
        let side = Panel::right("side").resizable(true).frame(bare);
        let side = side
            .default_size(session.preferences.layout.side)
            .size_range(380.0..=(0.45 * width).max(380.0))
            .show(ui, |ui| self.side.ui(ui, session, actions));
        let proposal = session.syncing.proposal.as_ref();
        if let Some(subject) =
            session.panes.subject.as_ref().filter(|_| proposal.and(session.panes.inspected_source()).is_none())
        {
            let details = Panel::right("details").exact_size(320.0).resizable(false).frame(bare.inner_margin(10));
            details.show(ui, |ui| self.details.ui(ui, session, subject, actions));
        }
        CentralPanel::no_frame().frame(dark.inner_margin(Margin::symmetric(10, 4))).show(ui, |ui| {
            if let Some(proposal) = proposal {
                return matches::evidence_ui(ui, session, proposal);
            }
            self.track.ui(ui, session, actions);
            readouts::ui(ui, session);
            self.cameras.ui(ui, session, actions);
        });
        Some(side.response.rect.width())
    }
}

impl eframe::App for App {
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        self.trace.iter_mut().for_each(trace::Trace::begin);
        self.update(ctx);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
        if let Some(trace) = &mut self.trace {
            trace.end(&self.session, &self.cameras);
        }
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.session.finish();
    }
}
