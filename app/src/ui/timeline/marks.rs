//! A row of marks, where they are selected, moved and trimmed: the segments, or the annotations of one tier.

use egui::{
    Align2, CursorIcon, Popup, Pos2, Rangef, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2,
};
use hyperframes_engine::review::Clip;
use hyperframes_engine::schema::annotation::Annotation;
use hyperframes_model::{Delta, Span, Time};

use super::Row;
use crate::state::{Action, Annotate, Edge, Edit, Session, Transport};
use crate::ui::look::{fonts, paint, theme};
use crate::ui::memo::{self, Memo};
use crate::ui::panels::{annotations, menus};
use crate::wording;

const LEVEL_HEIGHT: f32 = 19.0;
/// More levels than fit in this get thinner.
const MAX_HEIGHT: f32 = 57.0;
const EDGE_REACH: f32 = 6.0;
const SNAP_REACH: f32 = 14.0;

/// A segment or an annotation, by its place in its list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Segment(usize),
    Annotation(usize),
}

impl Mark {
    fn is_selected(self, session: &Session) -> bool {
        match self {
            Self::Segment(index) => session.reviewing.selected == Some(index),
            Self::Annotation(index) => session.reviewing.annotation == Some(index),
        }
    }

    fn selecting(self) -> Action {
        match self {
            Self::Segment(index) => Action::Select(Some(index)),
            Self::Annotation(index) => Action::SelectAnnotation(index),
        }
    }

    fn moving(self, session: &Session, span: Span) -> Action {
        let reviewing = &session.reviewing;
        match self {
            Self::Segment(index) => Edit::Change(index, Clip { span, ..reviewing.clips[index].clone() }).into(),
            Self::Annotation(index) => {
                Annotate::Change(index, Annotation::new(span, reviewing.annotations[index].tag.clone())).into()
            }
        }
    }

    fn describe(self, session: &Session) -> String {
        let reviewing = &session.reviewing;
        match self {
            Self::Segment(index) => {
                format!("{}\n{}", wording::segment(&reviewing.clips[index]), reviewing.clips[index].note)
            }
            Self::Annotation(index) => annotations::describe(session, &reviewing.annotations[index]),
        }
    }
}

/// Marks that overlap lie on different levels, so that none hides another.
#[derive(Clone, Copy)]
struct Placed {
    mark: Mark,
    span: Span,
    level: usize,
    /// Where the next mark on its level begins.
    next: Time,
}

/// `marks` are in order of their starts.
fn stack(marks: impl Iterator<Item = (Mark, Span)>) -> Vec<Placed> {
    let mut placed: Vec<Placed> = Vec::new();
    let mut last_on_level: Vec<usize> = Vec::new();
    for (mark, span) in marks {
        let is_free = |&last: &usize| placed[last].span.end <= span.start && placed[last].span.start < span.start;
        let level = last_on_level.iter().position(is_free).unwrap_or(last_on_level.len());
        match last_on_level.get_mut(level) {
            Some(last) => {
                let before = std::mem::replace(last, placed.len());
                placed[before].next = span.start;
            }
            None => last_on_level.push(placed.len()),
        }
        placed.push(Placed { mark, span, level, next: Time::MAX });
    }
    placed
}

/// The mark itself changes only at the end, so that a drag is one step of undo.
struct Drag {
    grabbed: Placed,
    /// `None` moves the whole.
    edge: Option<Edge>,
    from: Time,
    span: Span,
    revision: u64,
}

#[derive(Default)]
pub struct MarkRow {
    placed: Memo<u64, Vec<Placed>>,
    drag: Option<Drag>,
}

fn levels(placed: &[Placed]) -> f32 {
    placed.iter().map(|each| each.level + 1).max().unwrap_or(1) as f32
}

fn level_range(row: Row<'_>, level: usize, levels: f32) -> Rangef {
    let pitch = row.body.height() / levels;
    Rangef::new(row.body.top() + pitch * level as f32, row.body.top() + pitch * (level + 1) as f32)
}

/// The mark under the pointer, and the edge if it is near one. The selected mark wins, and an edge wins over a middle.
fn grip_at(row: Row<'_>, placed: &[Placed], pointer: Pos2) -> Option<(Placed, Option<Edge>)> {
    let levels = levels(placed);
    let grip = |each: &Placed| {
        let [left, right] = [each.span.start, each.span.end].map(|time| row.axis.x_from_time(time));
        let (edge, distance) = if pointer.x < left.midpoint(right) {
            (Edge::Start, pointer.x - left)
        } else {
            (Edge::End, right - pointer.x)
        };
        let edge = Some(edge).filter(|_| left < right && distance < EDGE_REACH.min(0.25 * (right - left)));
        let rank = (!each.mark.is_selected(row.session), distance < 0.0, edge.is_none());
        (distance > -EDGE_REACH && level_range(row, each.level, levels).contains(pointer.y))
            .then_some((rank, (*each, edge)))
    };
    placed.iter().filter_map(grip).min_by_key(|(rank, _)| *rank).map(|(_, grip)| grip)
}

fn paint_mark(ui: &Ui, row: Row<'_>, each: Placed, y: Rangef) {
    let (reviewing, painter) = (&row.session.reviewing, row.painter(ui));
    let (icon, colour, fill, label) = match each.mark {
        Mark::Segment(index) => {
            let (icon, colour, fill) = theme::of_decision(reviewing.clips[index].decision);
            (Some(icon), colour, fill, &reviewing.clips[index].label)
        }
        Mark::Annotation(index) => {
            let tag = &reviewing.annotations[index].tag;
            let colour = theme::of_colour(reviewing.colour_of(tag));
            (None, colour, theme::tinted(colour), &tag.label)
        }
    };
    let is_selected = each.mark.is_selected(row.session);
    let outline =
        if is_selected { Stroke::new(1.5, theme::text()) } else { Stroke::new(1.0, colour.gamma_multiply(0.5)) };
    let rect = row.axis.rect(each.span, y, 3.0);
    let mut room = rect.intersect(row.body).shrink2(vec2(5.0, 0.0));
    if each.span.start == each.span.end {
        painter.circle(rect.left_center(), (0.5 * y.span()).min(4.5), colour, outline);
    } else {
        painter.rect(rect, 3, fill, outline, StrokeKind::Inside);
    }
    // The label of a point or of a narrow annotation stands after it.
    if room.width() < 16.0 && icon.is_none() {
        let until = row.axis.x_from_time(each.next.min(row.axis.span.end));
        room = Rect::from_x_y_ranges(rect.right() + 5.0..=until - 6.0, y);
    }
    if y.span() >= 11.0 && room.width() >= 12.0 {
        if let Some(icon) = icon {
            icon.paint(&painter, room.left_center() + vec2(5.0, 0.0), colour);
            room.min.x += 15.0;
        }
        paint::text(&painter, room, Align2::LEFT_CENTER, label, fonts::small(), theme::text());
    }
}

impl MarkRow {
    /// Those of a tier, or without one the segments.
    fn placed<'a>(cache: &'a mut Memo<u64, Vec<Placed>>, session: &Session, tier: Option<&str>) -> &'a [Placed] {
        let reviewing = &session.reviewing;
        cache.get(reviewing.revision, || match tier {
            None => stack(reviewing.clips.iter().enumerate().map(|(index, clip)| (Mark::Segment(index), clip.span))),
            Some(tier) => {
                let own = reviewing.annotations.iter().enumerate().filter(|(_, each)| each.tag.tier == tier);
                stack(own.map(|(index, each)| (Mark::Annotation(index), each.span())))
            }
        })
    }

    pub fn height(&mut self, session: &Session, tier: Option<&str>) -> f32 {
        (LEVEL_HEIGHT * levels(Self::placed(&mut self.placed, session, tier))).min(MAX_HEIGHT)
    }

    pub fn ui(&mut self, ui: &Ui, row: Row<'_>, tier: Option<&str>, actions: &mut Vec<Action>) {
        let session = row.session;
        let placed = Self::placed(&mut self.placed, session, tier);
        row.title(ui, tier.unwrap_or("Keep and reject"));
        self.drag.take_if(|drag| drag.revision != session.reviewing.revision);
        let response = ui.interact(row.body, ui.scope_id().with(("marks", tier)), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Group, true, format!("{} lane", tier.unwrap_or("Segment"))));
        pointer_ui(ui, row, &response, placed, &mut self.drag, actions);

        let (levels, mut covered) = (levels(placed), (0, f32::MIN));
        for &each in placed {
            let span =
                self.drag.as_ref().filter(|drag| drag.grabbed.mark == each.mark).map_or(each.span, |drag| drag.span);
            let right = row.axis.x_from_time(span.end);
            let is_hidden =
                covered.0 == each.level && (right - covered.1).abs() < 1.0 && !each.mark.is_selected(session);
            if span.start <= row.axis.span.end && span.end >= row.axis.span.start && !is_hidden {
                covered = (each.level, right);
                paint_mark(ui, row, Placed { span, ..each }, level_range(row, each.level, levels).shrink(1.0));
            }
        }
        let begun = session.reviewing.begun(session.recording()).filter(|(tag, _)| Some(tag.tier.as_str()) == tier);
        for ((tag, start), inset) in begun.zip(paint::steps(1.0, 2.0)) {
            let rect = row.axis.rect(
                Span::new(start, session.playhead().max(start)),
                row.body.y_range().shrink(inset.min(7.0)),
                3.0,
            );
            let colour = theme::of_colour(session.reviewing.colour_of(tag));
            row.painter(ui).rect_stroke(rect, 3, Stroke::new(1.5, colour), StrokeKind::Inside);
        }
    }
}

fn pointer_ui(
    ui: &Ui,
    row: Row<'_>,
    response: &Response,
    placed: &[Placed],
    drag: &mut Option<Drag>,
    actions: &mut Vec<Action>,
) {
    let session = row.session;
    let hovered = response.hover_pos().and_then(|pointer| grip_at(row, placed, pointer));
    let origin = ui
        .input(|input| input.pointer.press_origin())
        .filter(|_| response.drag_started_by(egui::PointerButton::Primary));
    if let Some((origin, (grabbed, edge))) = origin.and_then(|origin| Some((origin, grip_at(row, placed, origin)?))) {
        let from = row.axis.time_from_x(origin.x);
        *drag = Some(Drag { grabbed, edge, from, span: grabbed.span, revision: session.reviewing.revision });
        actions.extend([grabbed.mark.selecting(), Transport::Pause.into()]);
    }
    if let Some((drag, pointer)) = drag.as_mut().zip(response.interact_pointer_pos()) {
        let span = dragged_span(ui, row, drag, pointer.x).unwrap_or(drag.span);
        if memo::update(&mut drag.span, span) {
            let shown = if drag.edge == Some(Edge::End) { span.end - Delta::NANOSECOND } else { span.start };
            actions.push(Transport::Scrub(shown).into());
        }
    }
    let dropped = drag.take_if(|_| !response.dragged()).filter(|_| !ui.input(|input| input.pointer.primary_down()));
    actions.extend(dropped.map(|drag| drag.grabbed.mark.moving(session, drag.span)));
    if let Some((each, _)) = hovered.filter(|_| response.double_clicked()) {
        actions.push(Transport::GoTo(each.span.start).into());
    } else if response.clicked() || response.secondary_clicked() {
        actions.push(hovered.map_or(Action::Select(None), |(each, _)| each.mark.selecting()));
    }
    Popup::context_menu(response).show(|ui| match placed.iter().find(|each| each.mark.is_selected(session)) {
        Some(Placed { mark: Mark::Segment(_), .. }) => menus::segment_ui(ui, actions),
        _ => annotations::menu_ui(ui, session, actions),
    });
    if let Some((each, edge)) = drag.as_ref().map(|drag| (drag.grabbed, drag.edge)).or(hovered) {
        ui.set_cursor_icon(if edge.is_some() { CursorIcon::ResizeHorizontal } else { CursorIcon::Grab });
        response.clone().on_hover_text_at_pointer(each.mark.describe(session).trim_end());
    }
}

/// `None` where the mark would turn inside out.
fn dragged_span(ui: &Ui, row: Row<'_>, drag: &Drag, x: f32) -> Option<Span> {
    let (session, whole) = (row.session, row.session.recording().timeline().span());
    let old = drag.grabbed.span;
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
    Some(span).filter(|span| span.start < span.end || drag.edge.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_marks_lie_on_different_levels() {
        let at = |seconds| Time::ZERO + Delta::seconds(seconds);
        let spans = [(0, 5), (3, 8), (4, 4), (4, 4), (5, 6)]
            .map(|(start, end)| (Mark::Annotation(0), Span::new(at(start), at(end))));
        let levels: Vec<_> = stack(spans.into_iter()).iter().map(|each| each.level).collect();
        assert_eq!(levels, [0, 1, 2, 3, 0]);
    }
}
