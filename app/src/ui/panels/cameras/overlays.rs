//! What is drawn over a picture: its magnification, a pixel's value, boxes, and the line of a wipe.

use egui::{
    Align2, CursorIcon, Painter, Pos2, Rangef, Rect, Response, Sense, Stroke, StrokeKind, Ui, Vec2, pos2, vec2,
};
use hyperframes_engine::Picture;
use hyperframes_engine::document::Query;
use hyperframes_engine::formats::bag::Depth;
use hyperframes_engine::recording::{Recording, StreamRef};
use hyperframes_engine::schema::annotation::{Region, Tag};

use super::viewport::Viewport;
use crate::state::{Action, Session};
use crate::ui::look::{fonts, paint, theme};

const MAP_WIDTH: f32 = 64.0;

/// The scale, and a map of the part that is in sight.
pub fn paint_magnification(painter: &Painter, viewport: Viewport) {
    if viewport.magnified.is_none() {
        return;
    }
    paint::plate(
        painter,
        viewport.cell,
        Align2::RIGHT_TOP,
        &format!("{:.0}%", 100.0 * viewport.scale()),
        theme::text(),
    );
    let size = viewport.size * MAP_WIDTH.min(0.18 * viewport.cell.width()) / viewport.size.max_elem();
    let map = Align2::RIGHT_BOTTOM.align_size_within_rect(size, viewport.cell.shrink(6.0));
    let seen = egui::emath::RectTransform::from_to(viewport.picture, map).transform_rect(viewport.seen());
    painter.rect(map, 2, theme::veil(), Stroke::new(1.0, theme::dim()), StrokeKind::Outside);
    painter.rect_stroke(seen, 0, Stroke::new(1.0, theme::text()), StrokeKind::Middle);
}

/// A stream's index, and the number of a frame.
type Frame = (usize, usize);

fn depth_of(recording: &Recording, &(stream, frame): &Frame) -> Option<Depth> {
    Some(recording.stream(stream).messages()?.reader().depth(frame)?.1)
}

#[derive(Default)]
pub struct PixelReader(Query<Frame, Option<Depth>>);

impl PixelReader {
    pub fn paint(
        &mut self,
        painter: &Painter,
        session: &Session,
        each: StreamRef<'_>,
        (frame, picture): (usize, &Picture),
        viewport: Viewport,
        pointer: Pos2,
    ) {
        let pixel = viewport.pixel_at(pointer).floor();
        if pixel.min_elem() < 0.0 || (viewport.size - pixel).min_elem() < 1.0 {
            return;
        }
        let [x, y, width, height] = [pixel.x, pixel.y, viewport.size.x, viewport.size.y].map(paint::whole);
        let value = if each.messages().is_some_and(|messages| messages.depth().is_some()) {
            let answer = self
                .0
                .fetch(&session.document, (each.index, frame), depth_of)
                .filter(|answer| answer.0 == (each.index, frame));
            answer.map_or("…".to_owned(), |answer| {
                answer.1.as_ref().and_then(|depth| depth.spell(y * width + x)).unwrap_or("no depth".to_owned())
            })
        } else {
            let index = y * picture.size.height / height * picture.size.width + x * picture.size.width / width;
            let [red, green, blue, _] = picture.rgba.as_chunks().0[index];
            // A picture that was scaled down holds averaged pixels, which the tilde marks.
            format!("RGB {}{red} {green} {blue}", if picture.size.width == width { "" } else { "~" })
        };
        let whole = format!("{x}, {y}  {value}");
        let fits = fonts::FIGURE_WIDTH * whole.chars().count() as f32 + 18.0 <= viewport.cell.width();
        let line = if fits { &whole } else { value.trim_start_matches("RGB ") };
        paint::plate(painter, viewport.cell, Align2::LEFT_BOTTOM, line, theme::text());
    }
}

/// Shows the boxes of the frame on show. A drag with Shift draws a new one.
pub fn boxes_ui(
    ui: &Ui,
    response: &Response,
    session: &Session,
    each: StreamRef<'_>,
    viewport: Viewport,
    actions: &mut Vec<Action>,
) {
    let painter = ui.painter_at(viewport.cell);
    let own = session.reviewing.annotations.iter().filter(|own| own.tag.stream.as_deref() == Some(each.stream.id()));
    for annotation in own.filter(|own| own.touches(hyperframes_model::Span::instant(session.playhead()))) {
        let Some(Region { x, y, width, height }) = annotation.tag.region else { continue };
        let corner = vec2(x as f32, y as f32);
        let rect = Rect::from_min_max(
            viewport.place_of(corner),
            viewport.place_of(corner + vec2(width as f32, height as f32)),
        );
        let colour = theme::of_colour(session.reviewing.colour_of(&annotation.tag));
        painter.rect_stroke(rect, 0, Stroke::new(1.5, colour), StrokeKind::Outside);
        let label = painter.layout_no_wrap(annotation.tag.label.clone(), fonts::small(), theme::on_accent());
        let place = Rect::from_min_size(
            pos2(rect.left() - 1.5, (rect.top() - 17.0).max(viewport.cell.top())),
            vec2(label.size().x + 10.0, 16.0),
        );
        painter.rect_filled(place, 0, colour);
        painter.galley(place.center() - label.size() / 2.0, label, theme::on_accent());
    }

    let id = response.id.with("box");
    let has_frame = each.stream.span().contains(session.playhead()) && each.stream.gap_at(session.playhead()).is_none();
    let is_begun = has_frame && response.drag_started() && ui.input(|input| input.modifiers.shift);
    if is_begun && let Some(origin) = ui.input(|input| input.pointer.press_origin()) {
        ui.data_mut(|data| data.insert_temp(id, origin));
    }
    let Some(origin) = ui.data(|data| data.get_temp::<Pos2>(id)) else { return };
    let drawn =
        response.interact_pointer_pos().map(|pointer| Rect::from_two_pos(origin, pointer).intersect(viewport.seen()));
    if let Some(drawn) = drawn {
        painter.rect_stroke(drawn, 0, Stroke::new(1.5, theme::accent()), StrokeKind::Outside);
    }
    if !response.dragged() {
        ui.data_mut(|data| data.remove::<Pos2>(id));
    }
    if let Some(drawn) = drawn.filter(|drawn| response.drag_stopped() && drawn.is_positive()) {
        let [first, last] = [viewport.pixel_at(drawn.min).floor(), viewport.pixel_at(drawn.max).ceil()]
            .map(|pixel| pixel.clamp(Vec2::ZERO, viewport.size));
        let [x, y, width, height] = [first.x, first.y, last.x - first.x, last.y - first.y].map(paint::whole);
        let region = Some(Region { x, y, width, height });
        actions.push(Action::DraftAnnotation(Tag {
            stream: Some(each.stream.id().to_owned()),
            region,
            ..Tag::default()
        }));
    }
}

/// Gives where the line of a wipe is.
pub fn divider_ui(ui: &Ui, seen: Rect) -> f32 {
    let id = ui.scope_id().with("wipe");
    let x = seen.left() + seen.width() * ui.data(|data| data.get_temp(id)).unwrap_or(0.5);
    let response = ui.interact(Rect::from_x_y_ranges(Rangef::point(x).expand(8.0), seen.y_range()), id, Sense::DRAG);
    if let Some(pointer) = response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal).interact_pointer_pos() {
        ui.data_mut(|data| data.insert_temp(id, ((pointer.x - seen.left()) / seen.width()).clamp(0.0, 1.0)));
    }
    x
}

pub fn paint_divider(painter: &Painter, seen: Rect, x: f32, [left, right]: [&str; 2]) {
    painter.vline(x, seen.y_range(), Stroke::new(2.0, theme::accent()));
    painter.circle_filled(pos2(x, seen.center().y), 6.0, theme::accent());
    let (before, after) = seen.split_left_right_at_x(x);
    paint::plate(painter, before, Align2::RIGHT_BOTTOM, left, theme::text());
    paint::plate(painter, after, Align2::LEFT_BOTTOM, right, theme::text());
}
