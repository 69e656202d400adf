//! The lane of segments, where they are selected, moved and trimmed; and the stretch from In to Out.

use egui::{
    Align2, CursorIcon, Popup, Rangef, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2,
};
use hyperframes_engine::review::Clip;
use hyperframes_model::{Delta, Span, Time};

use super::Row;
use crate::state::{Action, Edge, Edit, Preference, Snap, Transport};
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::panels::menus;
use crate::wording;

pub const HEIGHT: f32 = 28.0;
const EDGE_REACH: f32 = 6.0;
const SNAP_REACH: f32 = 14.0;
const SNAPS: [(Snap, &str); 5] = [
    (Snap::Frames, "frames"),
    (Snap::Keyframes, "keyframes"),
    (Snap::Windows, "windows"),
    (Snap::Scenes, "scenes"),
    (Snap::Gaps, "gap edges"),
];

/// The segment itself changes only at the end, so that a drag is one step of undo.
struct Drag {
    index: usize,
    /// `None` moves the whole.
    edge: Option<Edge>,
    from: Time,
    span: Span,
    revision: u64,
}

#[derive(Default)]
pub struct SegmentLane {
    drag: Option<Drag>,
}

/// An edge goes before a middle, and the selected segment before others.
fn grip_at(row: Row<'_>, x: f32) -> Option<(usize, Option<Edge>)> {
    let reviewing = &row.session.reviewing;
    let grip = |(index, clip): (usize, &Clip)| {
        let [left, right] = [clip.span.start, clip.span.end].map(|time| row.axis.x_from_time(time));
        let (edge, distance) = if x < left.midpoint(right) { (Edge::Start, x - left) } else { (Edge::End, right - x) };
        let edge = Some(edge).filter(|_| distance < EDGE_REACH.min(0.25 * (right - left)));
        (distance > -EDGE_REACH).then_some((
            (reviewing.selected != Some(index), distance < 0.0, edge.is_none(), clip.span.length()),
            (index, edge),
        ))
    };
    reviewing.clips.iter().enumerate().filter_map(grip).min_by_key(|(rank, _)| *rank).map(|(_, grip)| grip)
}

impl SegmentLane {
    pub fn ui(&mut self, ui: &mut Ui, row: Row<'_>, actions: &mut Vec<Action>) {
        let reviewing = &row.session.reviewing;
        header_ui(ui, row, actions);
        self.drag.take_if(|drag| drag.revision != reviewing.revision);
        let response = ui.interact(row.body, ui.scope_id().with("segments"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Group, true, "Segment lane"));
        self.pointer_ui(ui, row, &response, actions);

        let painter = row.painter(ui);
        let y = row.body.y_range().shrink(3.0);
        let mut covered = f32::MIN;
        let others = (0..reviewing.clips.len()).filter(|&index| reviewing.selected != Some(index));
        for index in others.chain(reviewing.selected) {
            let (clip, is_selected) = (&reviewing.clips[index], reviewing.selected == Some(index));
            let span = self.drag.as_ref().filter(|drag| drag.index == index).map_or(clip.span, |drag| drag.span);
            let rect = row.axis.rect(span, y, 3.0);
            if !span.overlaps(row.axis.span)
                || !is_selected && (rect.right() - covered).abs() < 1.0 && rect.width() <= 3.0
            {
                continue;
            }
            covered = rect.right();
            let (icon, colour, fill) = theme::of_decision(clip.decision);
            let outline = if is_selected {
                Stroke::new(1.5, theme::text())
            } else {
                Stroke::new(1.0, colour.gamma_multiply(0.5))
            };
            painter.rect(rect, 4, fill.gamma_multiply(0.9), outline, StrokeKind::Inside);
            let room = rect.intersect(row.body);
            if room.width() >= 20.0 {
                icon.paint(&painter, room.left_center() + vec2(11.0, 0.0), colour);
                let room = room.with_min_x(room.left() + 21.0).with_max_x(room.right() - 4.0);
                paint::text(&painter, room, Align2::LEFT_CENTER, &clip.label, fonts::small(), theme::text());
            }
        }
    }

    fn pointer_ui(&mut self, ui: &Ui, row: Row<'_>, response: &Response, actions: &mut Vec<Action>) {
        let reviewing = &row.session.reviewing;
        let hovered = response.hover_pos().and_then(|pointer| grip_at(row, pointer.x));
        let origin = ui
            .input(|input| input.pointer.press_origin())
            .filter(|_| response.drag_started_by(egui::PointerButton::Primary));
        if let Some((x, (index, edge))) = origin.and_then(|origin| Some((origin.x, grip_at(row, origin.x)?))) {
            let from = row.axis.time_from_x(x);
            let span = reviewing.clips[index].span;
            self.drag = Some(Drag { index, edge, from, span, revision: reviewing.revision });
            actions.extend([Action::Select(Some(index)), Action::Playback(Transport::Pause)]);
        }
        if let Some((drag, pointer)) = self.drag.as_mut().zip(response.interact_pointer_pos()) {
            let span = dragged_span(ui, row, drag, pointer.x).unwrap_or(drag.span);
            if std::mem::replace(&mut drag.span, span) != span {
                actions.push(Action::Playback(Transport::Scrub(if drag.edge == Some(Edge::End) {
                    span.end - Delta::NANOSECOND
                } else {
                    span.start
                })));
            }
        }
        if let Some(Drag { index, span, .. }) = self.drag.take_if(|_| !response.dragged()) {
            let is_dropped = !ui.input(|input| input.pointer.primary_down());
            if is_dropped {
                actions.push(Edit::Change(index, Clip { span, ..reviewing.clips[index].clone() }).into());
            }
        }
        match hovered {
            Some((index, _)) if response.double_clicked() => actions.push(Action::Visit(index)),
            _ if response.clicked() || response.secondary_clicked() => {
                actions.push(Action::Select(hovered.map(|(index, _)| index)))
            }
            _ => {}
        }
        if reviewing.selected.is_some() || hovered.is_some() {
            Popup::context_menu(response).show(|ui| menus::segment_ui(ui, actions));
        }
        if let Some((index, edge)) = self.drag.as_ref().map(|drag| (drag.index, drag.edge)).or(hovered) {
            ui.set_cursor_icon(if edge.is_some() { CursorIcon::ResizeHorizontal } else { CursorIcon::Grab });
            let clip = &reviewing.clips[index];
            response.clone().on_hover_text_at_pointer(format!("{}\n{}", wording::segment(clip), clip.note).trim_end());
        }
    }
}

/// `None` where the segment would turn inside out.
fn dragged_span(ui: &Ui, row: Row<'_>, drag: &Drag, x: f32) -> Option<Span> {
    let (session, whole) = (row.session, row.session.recording().timeline().span());
    let old = session.reviewing.clips[drag.index].span;
    let distance = row.axis.time_from_x(x) - drag.from;
    let snapped = |time: Time| {
        let time = (time + distance).min(whole.end).max(whole.start);
        if ui.input(|input| input.modifiers.alt) {
            time
        } else {
            session.preferences.snap.nearest(session.viewpoint(), time, row.axis.length_of(SNAP_REACH))
        }
    };
    let span = match drag.edge {
        Some(Edge::Start) => Span::new(snapped(old.start), old.end),
        Some(Edge::End) => Span::new(old.start, snapped(old.end)),
        None => {
            let start = snapped(old.start).min(whole.end - old.length()).max(whole.start);
            Span::new(start, start + old.length())
        }
    };
    Some(span).filter(|span| span.start < span.end)
}

fn header_ui(ui: &mut Ui, row: Row<'_>, actions: &mut Vec<Action>) {
    let current = row.session.preferences.snap;
    row.at(row.header.y_range().shrink(3.0)).title(ui, "Segments");
    let place = UiBuilder::new().max_rect(row.header.shrink2(vec2(4.0, 2.0)));
    let mut ui = ui.new_child(place.layout(egui::Layout::right_to_left(egui::Align::Center)));
    ui.spacing_mut().button_padding = vec2(6.0, 2.0);
    let name = SNAPS.iter().find(|(snap, _)| *snap == current).map_or("", |(_, name)| name);
    let menu = ui.menu_button(widgets::dim(format!("to {name}")).small(), |ui| {
        for (snap, name) in SNAPS {
            if ui.selectable_label(snap == current, format!("Snap to {name}")).clicked() {
                actions.push(Action::Prefer(Preference::SetSnap(snap)));
            }
        }
    });
    menu.response.on_hover_text("What dragged edges snap to; hold Alt for nothing");
}

/// Over all of `row`.
pub fn paint_in_and_out(ui: &Ui, row: Row<'_>) {
    let (session, painter, y) = (row.session, row.painter(ui), row.body.y_range());
    if let Some(span) = session.marked_span().filter(|span| span.overlaps(row.axis.span)) {
        painter.rect_filled(row.axis.rect(span, y, 1.0), 0, theme::accent().gamma_multiply(0.16));
    }
    for (time, inward) in session.reviewing.points(session.recording()).into_iter().zip([7.0, -7.0]) {
        let Some(x) = time.map(|time| row.axis.x_from_time(time)) else { continue };
        painter.vline(x, y, Stroke::new(1.5, theme::accent()));
        for top in [y.min, y.max - 3.0] {
            painter.rect_filled(
                Rect::from_x_y_ranges(Rangef::new(x, x + inward).as_positive(), top..=top + 3.0),
                0,
                theme::accent(),
            );
        }
    }
}
