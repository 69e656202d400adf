//! The cameras, in the grid that gives them the most room.

mod camera;
mod pace;

use crate::state::Transport;
use std::sync::Arc;

use egui::{Align2, Popup, Rect, Ui, Vec2, vec2};
use hyperframes_engine::formats::Content;

use self::camera::{CAPTION_HEIGHT, Camera};
pub use self::pace::Pace;
use crate::state::{Action, Session};
use crate::ui::look::{fonts, theme};

const SPACING: f32 = 10.0;
/// For the decoded pictures of all cameras together.
const PICTURE_BUDGET_BYTES: usize = 96 << 20;
const LONGEST_LEAD_S: f64 = 0.25;
/// Each has a thread and a decoder, and more would be too small to see.
const MAX_AT_ONCE: usize = 36;

#[derive(Default)]
pub struct Cameras {
    open: Vec<Camera>,
    pace: Pace,
    /// How long the window has lately taken to draw itself.
    drawing_s: f64,
}

impl Cameras {
    /// Of the first camera.
    pub fn frames(&self) -> Option<pace::Frames> {
        self.open.first()?.frames
    }

    pub fn pace(&self) -> Pace {
        self.pace
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let videos = session.recording().streams().filter_map(|each| match each.content {
            Content::Video(track) if session.playback.enlarged.is_none_or(|index| index == each.index) => {
                Some((each, track))
            }
            _ => None,
        });
        let videos: Vec<_> = videos.collect();
        // The lead stream's page of cameras is shown, where there are too many for one.
        let page =
            videos.chunks(MAX_AT_ONCE).find(|page| page.iter().any(|(each, _)| each.index == session.playback.lead));
        let videos = page.unwrap_or(&videos[..videos.len().min(MAX_AT_ONCE)]);
        self.open.retain(|camera| videos.iter().any(|(_, track)| camera.shows(track)));
        let area = ui.available_rect_before_wrap();
        if videos.is_empty() {
            if area.height() > 40.0 {
                ui.painter().text(
                    area.center(),
                    Align2::CENTER_CENTER,
                    "This recording has no video",
                    fonts::body(),
                    theme::dim(),
                );
            }
            return;
        }

        // A picture chosen now appears one drawing later and stays for another, so it is chosen for the middle of that.
        if session.playback.player.direction().is_some() {
            self.drawing_s +=
                0.2 * (f64::from(ui.input(|input| input.unstable_dt)).min(LONGEST_LEAD_S) - self.drawing_s);
        }
        let time = session.playback.player.position_in((1.5 * self.drawing_s).min(LONGEST_LEAD_S));
        let sizes: Vec<_> =
            videos.iter().map(|(_, track)| vec2(track.size.width as f32, track.size.height as f32)).collect();
        for (&(each, track), cell) in videos.iter().zip(cells(area, &sizes)) {
            let index = self.open.iter().position(|camera| camera.shows(track)).unwrap_or_else(|| {
                self.open.push(Camera::new(Arc::clone(track), Arc::clone(&session.wake)));
                self.open.len() - 1
            });
            let camera = &mut self.open[index];
            camera.update(ui, session, each.stream, time, cell, PICTURE_BUDGET_BYTES / videos.len());
            camera.watch.observe(&session.playback.player, each.stream, camera.frames, &mut self.pace);
            let response = camera.ui(ui, each, time, cell, videos.len() == 1);
            Popup::context_menu(&response).show(|ui| super::menus::stream_ui(ui, session, each, actions));
            if response.secondary_clicked() {
                actions.push(Action::Playback(Transport::Lead(each.index)));
            } else if response.double_clicked() {
                actions.push(Action::Playback(Transport::Enlarge(
                    session.playback.enlarged.is_none().then_some(each.index),
                )));
            } else if response.clicked() {
                actions.push(Action::Playback(Transport::Lead(each.index)));
            }
        }
    }
}

/// For pictures of these sizes, the places that they take on screen. Each has its caption above it.
fn cells(area: Rect, sizes: &[Vec2]) -> Vec<Rect> {
    let gutter = vec2(SPACING, CAPTION_HEIGHT);
    let fitted = |columns: usize| {
        let grid = vec2(columns as f32, sizes.len().div_ceil(columns) as f32);
        let room = ((area.size() + vec2(SPACING, 0.0)) / grid - gutter).max(Vec2::splat(2.0));
        sizes.iter().map(move |&size| (size * (room / size).min_elem()).floor().max(Vec2::splat(2.0)))
    };
    let coverage = |&columns: &usize| fitted(columns).map(|size| size.x * size.y).sum::<f32>();
    let columns = (1..=sizes.len()).max_by(|a, b| coverage(a).total_cmp(&coverage(b))).unwrap_or(1);
    let sizes: Vec<Vec2> = fitted(columns).collect();
    let height = |row: &[Vec2]| row.iter().map(|size| size.y).fold(0.0, f32::max) + gutter.y;
    let mut top = area.center().y - sizes.chunks(columns).map(height).sum::<f32>() / 2.0;
    let mut cells = Vec::new();
    for row in sizes.chunks(columns) {
        let mut left = area.center().x - (row.iter().map(|size| size.x + gutter.x).sum::<f32>() - gutter.x) / 2.0;
        for &size in row {
            cells.push(Rect::from_min_size(egui::pos2(left, top + gutter.y).round(), size));
            left += size.x + gutter.x;
        }
        top += height(row);
    }
    cells
}
