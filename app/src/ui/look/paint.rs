//! Marks that several panels paint.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align2, Color32, ColorImage, FontId, Painter, Pos2, Rect, Shape, Stroke, pos2, vec2};
use hyperframes_engine::Picture;
use hyperframes_model::Severity;

use super::theme;

/// One line of text inside `room`, cut short with an ellipsis if need be. Gives the place that it took.
pub fn text(painter: &Painter, room: Rect, align: Align2, text: &str, font: FontId, colour: Color32) -> Rect {
    if room.width() < font.size {
        return align.align_size_within_rect(vec2(0.0, 0.0), room);
    }
    let mut job = LayoutJob::simple_singleline(text.chars().take(400).collect(), font, colour);
    job.wrap = TextWrapping::truncate_at_width(room.width());
    let galley = painter.layout_job(job);
    let place = align.align_size_within_rect(galley.size(), room);
    painter.galley(place.min, galley, colour);
    place
}

/// Paints a stream's name from the left of `room`. One that is too long loses its start, since related streams differ at the end.
pub fn name(painter: &Painter, room: Rect, name: &str, font: FontId, colour: Color32) {
    let fits = |text: String| painter.layout_no_wrap(text, font.clone(), colour).size().x <= room.width();
    let end_from = |start: usize| format!("…{}", &name[start..]);
    let shown = if fits(name.to_owned()) {
        name.to_owned()
    } else {
        let starts: Vec<usize> = name.char_indices().map(|(start, _)| start).skip(1).collect();
        starts
            .get(starts.partition_point(|&start| !fits(end_from(start))))
            .map_or(String::new(), |&start| end_from(start))
    };
    text(painter, room, Align2::LEFT_CENTER, &shown, font, colour);
}

/// A line of text on a plate, for where it stands on a picture or a curve.
pub fn plate(painter: &Painter, room: Rect, align: Align2, line: &str, colour: Color32) -> Rect {
    let ground = painter.add(Shape::Noop);
    let place = text(painter, room.shrink2(vec2(9.0, 6.0)), align, line, super::fonts::figures(), colour)
        .expand2(vec2(5.0, 2.0));
    painter.set(ground, Shape::rect_filled(place, 3, theme::veil()));
    place
}

/// A decoded picture in the form that a texture takes.
pub fn colour_image(picture: &Picture) -> ColorImage {
    ColorImage::from_rgba_premultiplied([picture.size.width, picture.size.height], &picture.rgba)
}

/// Paints all of a texture.
pub fn image(painter: &Painter, texture: &egui::TextureHandle, place: Rect, tint: Color32) {
    painter.image(texture.id(), place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), tint);
}

/// Diagonal lines, so that colour is not the only sign of a fault.
pub fn hatch(painter: &Painter, rect: Rect, colour: Color32) {
    const SPACING: f32 = 7.0;
    let painter = painter.with_clip_rect(rect);
    let first = ((painter.clip_rect().left() - rect.height()) / SPACING).floor() * SPACING;
    for x in steps(first, SPACING).take_while(|&x| x < painter.clip_rect().right()) {
        painter.line_segment([pos2(x, rect.bottom()), pos2(x + rect.height(), rect.top())], Stroke::new(1.2, colour));
    }
}

/// `first`, `first + step`, and so on.
pub fn steps(first: f32, step: f32) -> impl Iterator<Item = f32> {
    (0_u32..).map(move |count| first + count as f32 * step)
}

/// A disc for an error, a triangle for a warning and a ring for a note.
pub fn severity_mark(painter: &Painter, centre: Pos2, severity: Severity) {
    let colour = theme::of_severity(severity);
    painter.add(match severity {
        Severity::Error => Shape::circle_filled(centre, 4.0, colour),
        Severity::Warning => {
            let corners = [vec2(0.0, -4.5), vec2(4.8, 4.0), vec2(-4.8, 4.0)].map(|corner| centre + corner);
            Shape::convex_polygon(corners.to_vec(), colour, Stroke::NONE)
        }
        Severity::Info => Shape::circle_stroke(centre, 3.3, Stroke::new(1.3, colour)),
    });
}

/// A length on screen as a whole number.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
pub fn whole(length: f32) -> usize {
    length as usize
}

/// A figure as a coordinate.
#[expect(clippy::cast_possible_truncation, reason = "a screen has few enough pixels")]
pub fn narrow(value: f64) -> f32 {
    value as f32
}
