//! The cameras: one to a pane, or several in a grid.

mod camera;
mod grid;
mod overlays;
mod pace;
mod viewport;

use std::sync::Arc;

use egui::{Painter, Popup, Rect, Response, Role, Sense, Ui, WidgetInfo, vec2};
use hyperframes_engine::VideoTrack;
use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::StreamRef;
use hyperframes_engine::schema::workspace::Pane;
use hyperframes_model::{Delta, Time};

use self::camera::Camera;
use self::grid::CAPTION_HEIGHT;
use self::overlays::PixelReader;
pub use self::pace::Pace;
use self::viewport::Viewport;
use crate::state::{Action, Arrange, Footage, Look, Session, Take, Transport};
use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, paint, theme};

/// For the decoded pictures of all cameras together.
const PICTURE_BUDGET_BYTES: usize = 96 << 20;
const MAX_LEAD_S: f64 = 0.25;
/// The most cameras in one grid. Each has a thread and a decoder, and more would be too small to see.
const MAX_AT_ONCE: usize = 36;

/// What a camera's pictures are for. One track can serve several at once, at other sizes and times.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Own,
    Beside,
    Wiped,
}

struct OpenCamera {
    usage: Usage,
    camera: Camera,
    /// Whether a pane has shown it in this drawing.
    was_shown: bool,
}

#[derive(Default)]
pub struct Cameras {
    open: Vec<OpenCamera>,
    pace: Pace,
    /// How long the window has lately taken to draw itself.
    drawing_s: f64,
    time: Time,
    pixels: PixelReader,
}

fn track_of(each: StreamRef<'_>) -> Option<&Arc<VideoTrack>> {
    match each.content {
        Content::Video(track) => Some(track),
        _ => None,
    }
}

impl Cameras {
    /// Of the first camera.
    pub fn frames(&self) -> Option<pace::Frames> {
        self.open.first()?.camera.frames
    }

    /// How many show a proxy.
    pub fn proxies(&self) -> usize {
        self.open.iter().filter(|open| open.camera.shows_proxy()).count()
    }

    pub fn pace(&self) -> Pace {
        self.pace
    }

    /// A picture chosen now appears one drawing later and stays for another, so it is chosen for the middle of that.
    pub fn begin(&mut self, ui: &Ui, session: &Session) {
        if session.playback.player.direction().is_some() {
            self.drawing_s += 0.2 * (f64::from(ui.input(|input| input.unstable_dt)).min(MAX_LEAD_S) - self.drawing_s);
        }
        self.time = session.playback.player.position_in((1.5 * self.drawing_s).min(MAX_LEAD_S));
    }

    /// Closes the cameras that no pane has shown.
    pub fn end(&mut self) {
        self.open.retain_mut(|open| std::mem::take(&mut open.was_shown));
    }

    fn find(&self, usage: Usage, track: &Arc<VideoTrack>) -> Option<usize> {
        self.open.iter().position(|open| open.usage == usage && open.camera.shows(track))
    }

    /// Opens the camera if need be, and asks it for the picture at `time`. Gives its place among the open ones.
    fn fetch(
        &mut self,
        ui: &Ui,
        session: &Session,
        usage: Usage,
        (each, track): (StreamRef<'_>, &Arc<VideoTrack>),
        time: Time,
        viewport: Viewport,
    ) -> usize {
        let is_growing = session.recording().is_growing();
        let grows = |open: &mut OpenCamera| {
            is_growing && open.usage == usage && !open.was_shown && open.camera.grows_into(track)
        };
        let index = self.find(usage, track).or_else(|| self.open.iter_mut().position(grows)).unwrap_or_else(|| {
            let camera = Camera::new(Arc::clone(track), Arc::clone(&session.wake));
            self.open.push(OpenCamera { usage, camera, was_shown: false });
            self.open.len() - 1
        });
        let budget_bytes = PICTURE_BUDGET_BYTES / self.open.len();
        let open = &mut self.open[index];
        open.was_shown = true;
        open.camera.update(ui, session, each.stream, time, viewport, budget_bytes);
        index
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, pane: &Pane, actions: &mut Vec<Action>) {
        let (footage, area) = (session.footage(), ui.available_rect_before_wrap());
        let cameras: Vec<_> = session.cameras_in(pane).map(|index| footage.recording.stream(index)).collect();
        match (pane, &cameras[..]) {
            (Pane::Camera(_), &[only]) => self.camera_ui(ui, session, (footage, only), area, actions),
            _ => self.grid_ui(ui, session, footage, &cameras, actions),
        }
    }

    pub fn beside_ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let Some((footage, beside)) = session.footage_beside().zip(session.beside.as_ref()) else { return };
        ui.add_space(3.0);
        ui.horizontal_wrapped(|ui| {
            ui.add_space(8.0);
            ui.label(widgets::dim("Starts at"));
            let shown = format!("{:.3} s", beside.start.as_seconds_f64());
            let field = Field { name: "The recording beside starts at", shown, width: 84.0, font: fonts::figures() };
            actions
                .extend(field.ui(ui, |text| widgets::parse_signed_length(text, Delta::SECOND)).map(Action::MoveBeside));
            if ui.button("The playhead").clicked() {
                actions.push(Action::MoveBeside(session.playhead().since_zero()));
            }
        });
        let cameras: Vec<_> = footage.recording.streams().filter(|each| track_of(*each).is_some()).collect();
        if cameras.is_empty() {
            let text = if beside.document.is_opening() {
                "Opening…"
            } else {
                "It has no video. Its streams are in the lanes and the plots."
            };
            return widgets::placeholder(ui, text);
        }
        self.grid_ui(ui, session, footage, &cameras, actions);
    }

    fn grid_ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        footage: Footage<'_>,
        cameras: &[StreamRef<'_>],
        actions: &mut Vec<Action>,
    ) {
        // The lead stream's page of cameras is shown, where there are too many for one.
        let page = cameras.chunks(MAX_AT_ONCE).find(|page| page.iter().any(|each| each.index == session.playback.lead));
        let cameras = page.unwrap_or(&cameras[..cameras.len().min(MAX_AT_ONCE)]);
        let tracks = cameras.iter().filter_map(|each| track_of(*each));
        let sizes: Vec<_> = tracks.map(|track| vec2(track.size.width as f32, track.size.height as f32)).collect();
        let area = ui.available_rect_before_wrap().shrink2(vec2(4.0, 2.0));
        for (&each, cell) in cameras.iter().zip(grid::cells(area, &sizes)) {
            self.camera_ui(ui, session, (footage, each), cell, actions);
            let across = if cameras.len() == 1 { area.x_range() } else { cell.x_range() };
            let caption = Rect::from_x_y_ranges(across.shrink(2.0), cell.top() - CAPTION_HEIGHT..=cell.top());
            let figures = caption.with_min_x(caption.left() + (0.4 * caption.width()).min(110.0));
            let taken = self.paint_figures(ui.painter(), figures, session, (footage, each));
            paint::name(ui.painter(), caption.with_max_x(taken - 8.0), each.label, fonts::strong(12.5), theme::text());
        }
    }

    /// For a pane with one camera, whose tab has its name.
    pub fn paint_caption(&self, painter: &Painter, room: Rect, session: &Session, pane: &Pane) {
        let footage = session.footage();
        for index in session.cameras_in(pane) {
            self.paint_figures(painter, room, session, (footage, footage.recording.stream(index)));
        }
    }

    /// From the right of `room`. Gives where they begin.
    fn paint_figures(
        &self,
        painter: &Painter,
        room: Rect,
        session: &Session,
        (footage, each): (Footage<'_>, StreamRef<'_>),
    ) -> f32 {
        let usage = if footage.take == Take::Beside { Usage::Beside } else { Usage::Own };
        let Some(index) = track_of(each).and_then(|track| self.find(usage, track)) else { return room.right() };
        let (figures, colour) = self.open[index].camera.figures(session, (footage, each), self.time + footage.ahead);
        let fitting = camera::shortened(&figures, paint::whole(room.width() / fonts::FIGURE_WIDTH));
        paint::text(painter, room, egui::Align2::RIGHT_CENTER, &fitting, fonts::figures(), colour).left()
    }

    fn camera_ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        (footage, each): (Footage<'_>, StreamRef<'_>),
        cell: Rect,
        actions: &mut Vec<Action>,
    ) {
        let Some(track) = track_of(each) else { return };
        let (time, painter) = (self.time + footage.ahead, ui.painter_at(cell));
        let is_beside = footage.take == Take::Beside;
        // A camera of the recording beside takes the zoom of the open camera with the same name.
        let owner = if is_beside { session.counterpart(footage, each) } else { Some(each) };
        let magnified = owner.and_then(|owner| session.looking.magnified.get(&owner.index).copied());
        let viewport = Viewport::new(cell, track.size, ui.pixels_per_point(), magnified);
        let index =
            self.fetch(ui, session, if is_beside { Usage::Beside } else { Usage::Own }, (each, track), time, viewport);
        let camera = &mut self.open[index].camera;
        camera.paint(&painter, each.stream, time, viewport);

        let response = ui.interact(cell, ui.scope_id().with(each.stream.id()), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| {
            let figures = camera.figures(session, (footage, each), time).0;
            WidgetInfo::labeled(
                Role::Image,
                true,
                format!("{}: {figures}. {}", each.stream.id(), camera.headline(each.stream, time)),
            )
        });
        if let Some((owner, magnified)) = owner.zip(viewport.moved_by(ui, &response)) {
            actions.push(Look::Magnify(owner.index, magnified).into());
        }
        if is_beside {
            return overlays::paint_magnification(&painter, viewport);
        }
        if footage.take == Take::Open {
            camera.pace_meter.observe(&session.playback.player, each.stream, camera.frames, &mut self.pace);
            overlays::boxes_ui(ui, &response, session, each, viewport, actions);
        }
        if let Some([_, over]) = session.looking.wipe.filter(|[under, _]| *under == each.index) {
            self.wipe_ui(ui, session, [each, footage.recording.stream(over)], time, viewport);
        } else if let Some((pointer, shown)) = response.hover_pos().zip(camera.live(each.stream, time)) {
            self.pixels.paint(&painter, session, each, shown, viewport, pointer);
        }
        overlays::paint_magnification(&painter, viewport);
        respond(&response, session, each, actions);
    }

    /// The second camera covers the first from a line on, which can be dragged.
    fn wipe_ui(
        &mut self,
        ui: &Ui,
        session: &Session,
        [under, over]: [StreamRef<'_>; 2],
        time: Time,
        viewport: Viewport,
    ) {
        let Some(track) = track_of(over) else { return };
        let seen = viewport.seen();
        let x = overlays::divider_ui(ui, seen);
        let own = viewport.of_another(track.size);
        let index = self.fetch(ui, session, Usage::Wiped, (over, track), time, own);
        let painter = ui.painter_at(seen.with_min_x(x));
        painter.rect_filled(seen, 0, theme::backdrop());
        self.open[index].camera.paint(&painter, over.stream, time, own);
        overlays::paint_divider(&ui.painter_at(seen), seen, x, [under.label, over.label]);
    }
}

fn respond(response: &Response, session: &Session, each: StreamRef<'_>, actions: &mut Vec<Action>) {
    Popup::context_menu(response).show(|ui| super::menus::stream_ui(ui, session, each, actions));
    if response.clicked() || response.secondary_clicked() {
        actions.push(Transport::Lead(each.index).into());
    }
    if response.double_clicked() {
        let pane = Pane::Camera(each.stream.id().to_owned());
        actions.push(Arrange::Maximise((session.arranging.maximised.as_ref() != Some(&pane)).then_some(pane)).into());
    }
}
