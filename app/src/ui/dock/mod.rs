//! Draws a layout: its panes, the tabs over them and the dividers between them.

mod dropping;
mod tabs;

use egui::{Align, CursorIcon, Layout, Rect, Sense, Stroke, Ui, UiBuilder};
use hyperframes_engine::schema::workspace::{Flow, Pane, Tile};

use super::contents::Contents;
use super::look::theme;
use crate::state::{Action, Arrange, Session, tiles};

const DIVIDER_REACH: f32 = 3.0;
const SMALLEST_PANE: f32 = 70.0;

/// The line between two parts of a split.
struct Divider {
    path: Vec<usize>,
    shares: Vec<f32>,
    parts: [usize; 2],
    /// 0 if the parts lie side by side, and 1 if one is above the other.
    axis: usize,
    /// The room of both parts.
    both: Rect,
    at: f32,
}

#[derive(Default)]
struct Placed<'a> {
    groups: Vec<(Rect, &'a [Pane])>,
    dividers: Vec<Divider>,
}

impl<'a> Placed<'a> {
    fn add(&mut self, session: &Session, tile: &'a Tile, rect: Rect, path: &[usize]) {
        let (flow, parts) = match tile {
            Tile::Tabs(panes) => return self.groups.push((rect, panes)),
            Tile::Split(flow, parts) => (flow, parts),
        };
        let axis = usize::from(*flow == Flow::Down);
        // A layout can be written by hand, so its shares may be zero, negative or not numbers.
        let shares: Vec<f32> =
            parts.iter().map(|&(share, _)| if share.is_normal() { share.clamp(0.01, 100.0) } else { 1.0 }).collect();
        let shown = (0..parts.len()).filter(|&part| tiles::any_pane(&parts[part].1, &|pane| session.has_content(pane)));
        let shown: Vec<usize> = shown.collect();
        let total: f32 = shown.iter().map(|&part| shares[part]).sum();
        let mut taken = 0.0;
        let mut before: Option<(usize, Rect)> = None;
        for part in shown {
            let mut own = rect;
            own.min[axis] = before.map_or(rect.min[axis], |(_, before)| before.max[axis] + 1.0);
            taken += shares[part];
            own.max[axis] = (rect.min[axis] + rect.size()[axis] * taken / total).round().max(own.min[axis]);
            self.add(session, &parts[part].1, own, &[path, &[part]].concat());
            if let Some((first, room)) = before.replace((part, own)) {
                let (path, shares) = (path.to_vec(), shares.clone());
                self.dividers.push(Divider {
                    path,
                    shares,
                    parts: [first, part],
                    axis,
                    both: room.union(own),
                    at: room.max[axis],
                });
            }
        }
    }
}

impl Divider {
    fn ui(mut self, ui: &Ui, actions: &mut Vec<Action>) {
        let (axis, mut line) = (self.axis, self.both);
        line.min[axis] = self.at + 0.5;
        line.max[axis] = self.at + 0.5;
        let response =
            ui.interact(line.expand(DIVIDER_REACH), ui.scope_id().with((&self.path, self.parts)), Sense::DRAG);
        let is_held = response.hovered() || response.dragged();
        let stroke = if is_held { Stroke::new(2.0, theme::accent()) } else { Stroke::new(1.0, theme::border()) };
        ui.painter().line_segment([line.min, line.max], stroke);
        let length = self.both.size()[axis];
        if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.drag_delta()[axis] != 0.0) {
            let least = (SMALLEST_PANE / length).min(0.5);
            let share = ((pointer[axis] - self.both.min[axis]) / length).clamp(least, 1.0 - least);
            let [first, second] = self.parts;
            let both = self.shares[first] + self.shares[second];
            self.shares[first] = share * both;
            self.shares[second] = (1.0 - share) * both;
            actions.push(Arrange::Resize(self.path, self.shares).into());
        }
        response.on_hover_and_drag_cursor([CursorIcon::ResizeHorizontal, CursorIcon::ResizeVertical][axis]);
    }
}

pub fn ui(ui: &mut Ui, session: &Session, contents: &mut Contents, actions: &mut Vec<Action>) {
    let mut placed = Placed::default();
    match &session.arranging.maximised {
        Some(pane) => placed.groups.push((ui.max_rect(), std::slice::from_ref(pane))),
        None => placed.add(session, &session.arranging.tile, ui.max_rect(), &[]),
    }
    for &(rect, panes) in &placed.groups {
        let Some(current) = session.current_tab(panes) else { continue };
        // A timeline that stands alone gets no tab: it is recognised without one, and its lanes need the room.
        let is_bare = panes == [Pane::Timeline] || session.arranging.is_full_screen;
        let (bar, body) =
            rect.split_top_bottom_at_y((rect.top() + if is_bare { 0.0 } else { tabs::HEIGHT }).min(rect.bottom()));
        let mut inside =
            ui.new_child(UiBuilder::new().id_salt(current).max_rect(body).layout(Layout::top_down(Align::Min)));
        inside.shrink_clip_rect(body);
        contents.ui(&mut inside, session, current, actions);
        if !is_bare {
            tabs::ui(ui, bar, session, panes, contents, actions);
        }
        dropping::target_ui(ui, session, [bar, body], panes, actions);
    }
    for divider in placed.dividers {
        divider.ui(ui, actions);
    }
    dropping::paint_dragged(ui, session);
}
