//! A video's lane: small pictures, with marks for keyframes and, up close, for every frame.

use std::collections::HashMap;

use egui::{Color32, ColorImage, Rect, Stroke, TextureHandle, TextureOptions, Ui, pos2};
use hyperframes_engine::VideoTrack;
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::{Delta, Span, Time};

use super::Row;
use crate::ui::look::icons::Icon;
use crate::ui::look::{paint, theme};

const MARKS_HEIGHT: f32 = 9.0;
const MAX_TEXTURES: usize = 200;

#[derive(Default)]
pub struct Filmstrip {
    textures: HashMap<usize, TextureHandle>,
}

impl Filmstrip {
    pub fn paint(&mut self, ui: &Ui, row: Row<'_>, each: StreamRef<'_>, track: &VideoTrack) {
        let (axis, stream) = (row.axis, each.stream);

        let strip = axis.rect(stream.span(), (row.body.top()..=row.body.bottom() - MARKS_HEIGHT).into(), 2.0);
        let painter = row.painter(ui).with_clip_rect(strip);
        painter.rect_filled(strip, 0, theme::grid());
        if self.textures.len() > MAX_TEXTURES {
            self.textures.clear();
        }
        // Tiles lie on a grid of times, so that they move with a pan instead of flickering.
        let analysis = &row.footage.analyses[each.index];
        let tile_width = strip.height() * (track.size.width as f32 / track.size.height as f32).clamp(0.4, 4.0) + 1.0;
        let tile = axis.length_of(tile_width).max(Delta::NANOSECOND);
        let [first, last] = [axis.span.start, axis.span.end].map(|time| (time - stream.span().start).whole_steps(tile));
        for start in (first..=last).map(|count| stream.span().start + tile * count) {
            let frame =
                stream.frame_at(Span::new(start, start + tile).middle()).filter(|&frame| frame < analysis.frames_done);
            let before = frame.map(|frame| analysis.thumbnails.partition_point(|thumbnail| thumbnail.frame <= frame));
            let Some(thumbnail) = before.and_then(|count| analysis.thumbnails[..count].last()) else { continue };
            let texture = self.textures.entry(thumbnail.frame).or_insert_with(|| {
                ui.load_texture(
                    "thumbnail",
                    ColorImage::from_rgb(thumbnail.size, &thumbnail.rgb),
                    TextureOptions::LINEAR,
                )
            });
            let x = axis.x_from_time(start);
            let rect = Rect::from_x_y_ranges(x.round()..=(x + tile_width).round() - 1.0, strip.y_range());
            paint::image(&painter, texture, rect, Color32::WHITE);
        }
        paint_marks(ui, row, each, strip.bottom());
    }
}

fn paint_marks(ui: &Ui, row: Row<'_>, StreamRef { stream, .. }: StreamRef<'_>, top: f32) {
    let axis = row.axis;
    let painter = ui.painter().with_clip_rect(row.body.expand(4.0));
    let frames = stream.frames_in(axis.span);
    if frames.len() as f32 * 6.0 < axis.x.span() {
        for frame in frames {
            painter.vline(
                axis.x_from_time(stream.time_of(frame)),
                top + 2.0..=top + 8.0,
                Stroke::new(1.0, theme::dim()),
            );
        }
    }
    let all = 0..stream.timing().len();
    if row.session.preferences.overlays.keyframes && stream.keyframes_among(&all).len() < all.len() {
        let next = |from: Time| Some((Span::instant(stream.keyframe_from(from)?), ()));
        for (span, ()) in axis.thinned(9.0, next) {
            Icon::Keyframe.paint(
                &painter,
                pos2(axis.x_from_time(span.start), top + 5.5),
                theme::text().gamma_multiply(0.8),
            );
        }
    }
}
