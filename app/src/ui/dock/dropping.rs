//! Where a dragged tab or stream lands.

use egui::{Align2, DragAndDrop, Id, LayerId, Order, Pos2, Rect, Stroke, StrokeKind, Ui, vec2};
use hyperframes_engine::schema::workspace::Pane;

use crate::state::tiles::Side;
use crate::state::{Action, Arrange, Dragged, Session};
use crate::ui::contents;
use crate::ui::look::{paint, theme};

/// Within this share of a pane from its edge, a drop splits it.
const EDGE: f32 = 0.22;

/// The side that the pointer is near, and the room that a drop there would take.
fn zone(body: Rect, pointer: Pos2) -> (Option<Side>, Rect) {
    let share = (pointer - body.min) / body.size();
    let (left, right) = body.split_left_right_at_fraction(0.5);
    let (top, bottom) = body.split_top_bottom_at_fraction(0.5);
    let sides = [
        (share.x, Side::Left, left),
        (1.0 - share.x, Side::Right, right),
        (share.y, Side::Top, top),
        (1.0 - share.y, Side::Bottom, bottom),
    ];
    let nearest = sides.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).filter(|(distance, ..)| *distance < EDGE);
    nearest.map_or((None, body), |(_, side, half)| (Some(side), half))
}

pub fn target_ui(ui: &Ui, session: &Session, [bar, body]: [Rect; 2], panes: &[Pane], actions: &mut Vec<Action>) {
    let is_over = |pointer: &Pos2| bar.union(body).contains(*pointer) && DragAndDrop::has_any_payload(ui.ctx());
    let Some((pointer, current)) =
        ui.input(|input| input.pointer.interact_pos()).filter(is_over).zip(session.current_tab(panes))
    else {
        return;
    };
    let (side, room) = if bar.contains(pointer) { (None, bar.union(body)) } else { zone(body, pointer) };
    let action = if let Some(pane) = DragAndDrop::payload::<Pane>(ui.ctx()) {
        let Some(beside) = panes.iter().find(|other| **other != *pane) else { return };
        Arrange::Dock(Pane::clone(&pane), beside.clone(), side)
    } else if let Some(dragged) = DragAndDrop::payload::<Dragged>(ui.ctx()).filter(|_| *current != Pane::Streams) {
        Arrange::Drop(Dragged::clone(&dragged), current.clone(), side)
    } else {
        return;
    };
    ui.painter().rect(
        room,
        3,
        theme::accent().gamma_multiply(0.18),
        Stroke::new(2.0, theme::accent()),
        StrokeKind::Inside,
    );
    if ui.input(|input| input.pointer.any_released()) {
        actions.push(action.into());
    }
}

/// Paints the name of the dragged tab or stream beside the pointer.
pub fn paint_dragged(ui: &Ui, session: &Session) {
    let pane = DragAndDrop::payload::<Pane>(ui.ctx()).map(|pane| contents::name(session, &pane));
    let stream =
        || Some(session.recording().streams().nth(DragAndDrop::payload::<Dragged>(ui.ctx())?.stream)?.label.to_owned());
    if let Some((name, pointer)) = pane.or_else(stream).zip(ui.pointer_hover_pos()) {
        let painter = ui.layer_painter(LayerId::new(Order::Tooltip, Id::unique("dragged")));
        paint::plate(
            &painter,
            Rect::from_min_size(pointer + vec2(8.0, 8.0), vec2(300.0, 30.0)),
            Align2::LEFT_TOP,
            &name,
            theme::text(),
        );
    }
}
