//! The window. Panels read the [`Session`] and emit [`Action`]s, and the session alone applies them.

mod axis;
mod contents;
mod curves;
mod dock;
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
use egui::{CentralPanel, Margin, Panel, Ui, ViewportBuilder, ViewportCommand};
use hyperframes_engine::schema::workspace::Pane;

use self::contents::Contents;
use self::look::{fonts, theme, widgets};
use self::panels::dialogs::Dialogs;
use self::panels::queue::QueueTable;
use self::panels::{notices, publishing, top_bar, transport, verdict, welcome};
use crate::state::{Action, Effect, Launch, Preferences, Session, Theme};

const TITLE: &str = "Hyperframes";
/// The height that a title bar and a task bar take from the screen.
const DESKTOP_BARS: f32 = 70.0;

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
    eframe::run_native(
        TITLE,
        eframe::NativeOptions { viewport, dithering: false, ..Default::default() },
        Box::new(create),
    )
    .map_err(|error| {
        // winit puts the place in its own source before the cause.
        let cause = error.to_string();
        anyhow!(
            "the window cannot be opened: {}\nThe commands work without one; see --help.",
            cause.rsplit(": ").next().unwrap_or_default()
        )
    })
}

struct App {
    session: Session,
    contents: Contents,
    poster: Option<egui::TextureHandle>,
    dialogs: Dialogs,
    queue: QueueTable,
    has_checked_screen: bool,
    trace: Option<trace::Trace>,
}

impl App {
    fn new(ctx: &egui::Context, launch: Launch, preferences: Preferences) -> Self {
        let waker = ctx.clone();
        Self {
            session: Session::new(Arc::new(move || waker.request_repaint()), launch, preferences),
            contents: Contents::default(),
            poster: None,
            has_checked_screen: false,
            dialogs: Dialogs::default(),
            queue: QueueTable::default(),
            trace: trace::Trace::if_wanted(),
        }
    }

    fn show(&mut self, ui: &mut Ui) {
        self.adopt_look(ui.ctx());
        ui.set_style(ui.ctx().global_style());
        self.fit_screen(ui.ctx());
        keys::adopt(ui.ctx(), &self.session.preferences.keys);
        let mut actions = keys::pressed(ui.ctx(), &self.session);
        let dropped: Vec<_> =
            ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        if !dropped.is_empty() {
            actions.push(Action::Add(dropped));
        }
        self.apply(actions);
        self.carry_out_effects(ui.ctx());

        let mut actions = Vec::new();
        self.contents.cameras.begin(ui, &self.session);
        self.panels_ui(ui, &mut actions);
        self.contents.cameras.end();
        if !self.session.arranging.is_full_screen {
            self.session.preferences.layout.window = (ui.content_rect().size() * ui.zoom_factor()).into();
        }
        notices::ui(ui.ctx(), &self.session, &mut actions);
        self.dialogs.ui(ui.ctx(), &self.session, &mut actions);
        notices::drop_target_ui(ui, &self.session);
        if !actions.is_empty() {
            ui.ctx().request_repaint();
        }
        self.apply(actions);
        self.carry_out_effects(ui.ctx());
    }

    /// A first window that would reach under the desktop's bars is maximised.
    fn fit_screen(&mut self, ctx: &egui::Context) {
        let Some(screen) = ctx.input(|input| input.viewport().monitor_size).filter(|_| !self.has_checked_screen) else {
            return;
        };
        self.has_checked_screen = true;
        let window = ctx.content_rect().size();
        if window.x > screen.x || window.y + DESKTOP_BARS > screen.y {
            ctx.send_viewport_cmd(ViewportCommand::Maximized(true));
        }
    }

    /// Applies the preferred scale and theme. It must run before anything is drawn.
    fn adopt_look(&mut self, ctx: &egui::Context) {
        let preferences = &mut self.session.preferences;
        ctx.options_mut(|options| options.zoom_with_keyboard = false);
        // The panels need 1000 by 600 points, so the scale is limited to what leaves them that.
        let max_scale = (ctx.content_rect().size() * ctx.zoom_factor() / egui::vec2(1000.0, 600.0)).min_elem();
        preferences.shown_scale = preferences.scale().min(((10.0 * max_scale + 0.01).floor() / 10.0).max(1.0));
        ctx.set_zoom_factor(preferences.shown_scale);
        ctx.set_theme(match preferences.theme {
            Theme::Dark => egui::ThemePreference::Dark,
            Theme::Light => egui::ThemePreference::Light,
            Theme::System => egui::ThemePreference::System,
        });
        if theme::adopt(ctx.theme()) {
            // Cached drawings hold colours, and are made again when the revision changes.
            self.session.revision += 1;
        }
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
                Effect::FullScreen(is_on) => ctx.send_viewport_cmd(ViewportCommand::Fullscreen(is_on)),
                Effect::Copy(text) => ctx.copy_text(text),
                Effect::Focus(field) => ctx.memory_mut(|memory| memory.request_focus(widgets::Field::id(field))),
                Effect::RepaintAfter(wait) => ctx.request_repaint_after(wait),
            }
        }
    }

    fn apply(&mut self, actions: Vec<Action>) {
        for action in actions {
            self.session.apply(action, Instant::now());
        }
    }

    fn panels_ui(&mut self, ui: &mut Ui, actions: &mut Vec<Action>) {
        let session = &self.session;
        if !session.arranging.is_full_screen {
            widgets::bar(Panel::top("top bar"), 38.0, Margin::symmetric(10, 0))
                .show(ui, |ui| top_bar::ui(ui, session, actions));
            if let Some(queue_table) = session.queue_table.as_ref().filter(|queue_table| queue_table.is_shown) {
                return self.queue.ui(ui, session, queue_table, actions);
            }
            verdict::ui(ui, session, actions);
        }
        if session.is_empty() {
            self.contents = Contents::default();
            CentralPanel::no_frame().show(ui, |ui| welcome::ui(ui, session, &mut self.poster, actions));
            return;
        }
        self.poster = None;
        if let Some(replay) = &session.outputs.publishing {
            let strip = widgets::bar(Panel::bottom("publishing"), publishing::HEIGHT, Margin::symmetric(14, 7));
            strip.show(ui, |ui| publishing::ui(ui, session, replay, actions));
        }
        if session.arranging.maximised.as_ref().is_some_and(|pane| *pane != Pane::Timeline)
            && !session.arranging.is_full_screen
        {
            transport::panel_ui(ui, Panel::bottom("transport"), session, self.contents.cameras.pace(), actions);
        }
        CentralPanel::no_frame().show(ui, |ui| dock::ui(ui, session, &mut self.contents, actions));
    }
}

impl eframe::App for App {
    fn logic(&mut self, ctx: &egui::Context, _: &mut eframe::Frame) {
        if let Some(trace) = &mut self.trace {
            trace.begin();
        }
        self.update(ctx);
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
        if let Some(trace) = &mut self.trace {
            trace.end(&self.session, &self.contents.cameras);
        }
    }

    /// The panes paint no background over this, which saves a layer where rendering is done without a GPU.
    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        theme::backdrop().to_normalized_gamma_f32()
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.session.finish();
    }
}
