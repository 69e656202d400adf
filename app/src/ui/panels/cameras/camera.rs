//! One camera: its picture, its caption, and what is said over a gap.

use std::sync::Arc;

use egui::{
    Align2, Color32, ColorImage, Painter, Rect, Response, Role, Sense, Stroke, StrokeKind, TextureHandle,
    TextureOptions, Ui, WidgetInfo, pos2, vec2,
};
use hyperframes_engine::document::{Motion, PictureFeed, Shown, Wake, Wanted};
use hyperframes_engine::recording::StreamRef;
use hyperframes_engine::{Size, VideoTrack};
use hyperframes_model::{Delta, Stream, StreamKind, Time};

use super::pace::{Frames, Watch};
use crate::player::Direction;
use crate::state::Session;
use crate::ui::look::{fonts, paint, theme};

pub const CAPTION_HEIGHT: f32 = 26.0;
/// Pictures are made in steps of this size, so that resizing the window does not decode at every pixel.
const SIZE_STEP: usize = 64;

pub struct Camera {
    track: Arc<VideoTrack>,
    feed: PictureFeed,
    shown: Option<Arc<Shown>>,
    texture: Option<TextureHandle>,
    pub frames: Option<Frames>,
    pub watch: Watch,
}

/// Why the picture is not a live one.
struct Notice {
    headline: String,
    detail: String,
    is_fault: bool,
}

impl Camera {
    pub fn new(track: Arc<VideoTrack>, wake: Wake) -> Self {
        let feed = PictureFeed::new(Arc::clone(&track), wake);
        Self { track, feed, shown: None, texture: None, frames: None, watch: Watch::default() }
    }

    pub fn shows(&self, track: &Arc<VideoTrack>) -> bool {
        Arc::ptr_eq(&self.track, track)
    }

    pub fn update(&mut self, ui: &Ui, session: &Session, stream: &Stream, time: Time, cell: Rect, budget_bytes: usize) {
        let most = ui.input(|input| input.max_texture_side);
        let pixels =
            |length: f32| paint::whole(length * ui.pixels_per_point()).next_multiple_of(SIZE_STEP).clamp(1, most);
        let size = self.track.size.shrunk_to_fit(Size { width: pixels(cell.width()), height: pixels(cell.height()) });
        let motion = match session.playback.player.direction() {
            None => Motion::Paused,
            Some(Direction::Forward) => Motion::Forward,
            Some(Direction::Backward) => Motion::Backward,
        };
        let wanted = stream.frame_at(time);
        let fetched = self.feed.fetch(Wanted { frame: wanted.unwrap_or(0), size, motion }, budget_bytes);
        if let Some(fetched) =
            fetched.filter(|fetched| self.shown.as_ref().is_none_or(|shown| !Arc::ptr_eq(shown, fetched)))
        {
            if let Ok(picture) = &fetched.picture {
                let image =
                    ColorImage::from_rgba_premultiplied([picture.size.width, picture.size.height], &picture.rgba);
                match &mut self.texture {
                    Some(texture) => texture.set(image, TextureOptions::LINEAR),
                    None => self.texture = Some(ui.load_texture("camera", image, TextureOptions::LINEAR)),
                }
            }
            self.shown = Some(fetched);
        }
        self.frames = wanted.zip(self.shown.as_ref()).map(|(wanted, shown)| Frames { wanted, shown: shown.frame });
    }

    fn notice(&self, stream: &Stream, time: Time) -> Option<Notice> {
        let notice =
            |headline: &str, detail, is_fault| Some(Notice { headline: headline.to_owned(), detail, is_fault });
        let span = stream.span();
        if let Some(gap) = stream.gap_at(time) {
            let headline = format!("Gap: {} missing", StreamKind::Video.counted(gap.count));
            notice(&headline, format!("{} – {}", gap.span.start, gap.span.end), true)
        } else if time < span.start {
            notice("Not started", format!("from {}", span.start), false)
        } else if let Some(Err(reason)) = self.shown.as_ref().map(|shown| &shown.picture) {
            notice("This frame cannot be decoded", reason.clone(), true)
        } else if time >= span.end + stream.period_at(span.end).unwrap_or(Delta::SECOND).max(Delta::millis(50)) {
            notice("Ended", format!("at {}", span.end), false)
        } else {
            None
        }
    }

    pub fn ui(
        &self,
        ui: &Ui,
        StreamRef { stream, short_name, .. }: StreamRef<'_>,
        time: Time,
        cell: Rect,
        is_alone: bool,
    ) -> Response {
        let painter = ui.painter();
        let notice = self.notice(stream, time);
        match self.texture.as_ref().filter(|_| time >= stream.span().start) {
            Some(texture) => {
                let tint = if notice.is_some() { theme::HELD_TINT } else { Color32::WHITE };
                painter.image(texture.id(), cell, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), tint)
            }
            None => painter.rect_filled(cell, 0, theme::grid()),
        };
        let (figures, colour) = match (self.frames, &self.shown, &notice) {
            (Some(frames), _, _) if frames.shown != frames.wanted && notice.is_some() => {
                (format!("seeking frame {}", frames.wanted), theme::dim())
            }
            (Some(frames), _, Some(notice)) => (format!("holding frame {}", frames.shown), notice.colour()),
            (Some(_), Some(shown), None) => (
                format!("frame {} · {} · {}", shown.frame, shown.picture_type, stream.time_of(shown.frame)),
                theme::dim(),
            ),
            _ => (String::new(), theme::dim()),
        };
        // An upright picture is narrower than its caption, which can spread if it has no neighbour.
        let spread = if is_alone { (300.0_f32.min(ui.available_width()) - cell.width()).max(0.0) / 2.0 } else { 0.0 };
        let caption =
            Rect::from_x_y_ranges(cell.x_range().expand(spread - 2.0), cell.top() - CAPTION_HEIGHT..=cell.top());
        let room = caption.with_min_x(caption.left() + (0.45 * caption.width()).min(110.0));
        let fitting = shortened(&figures, paint::whole(room.width() / fonts::FIGURE_WIDTH));
        let taken = paint::text(painter, room, Align2::RIGHT_CENTER, &fitting, fonts::figures(), colour);
        paint::name(painter, caption.with_max_x(taken.left() - 8.0), short_name, fonts::strong(13.0), theme::text());
        if let Some(notice) = &notice {
            notice.paint(painter, cell);
        }
        let response = ui.interact(cell, ui.scope_id().with(stream.id()), Sense::CLICK);
        let headline = notice.as_ref().map_or("", |notice| &notice.headline);
        response
            .widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("{}: {figures}. {headline}", stream.id())));
        response
    }
}

/// Leaves out whole parts, as a number that is cut short reads as another.
fn shortened(figures: &str, most_letters: usize) -> String {
    let (wordless, first) = (figures.replace("frame ", ""), figures.split(" · ").next().unwrap_or_default());
    let number = first.rsplit(' ').next().unwrap_or_default();
    let spellings = [figures, &wordless, first, number];
    spellings.into_iter().find(|text| text.chars().count() <= most_letters).unwrap_or_default().to_owned()
}

impl Notice {
    fn colour(&self) -> Color32 {
        if self.is_fault { theme::error() } else { theme::dim() }
    }

    fn paint(&self, painter: &Painter, cell: Rect) {
        let stroke = Stroke::new(if self.is_fault { 2.0 } else { 1.0 }, self.colour());
        painter.rect_stroke(cell, 0, stroke, StrokeKind::Inside);
        let width = (fonts::FIGURE_WIDTH * self.detail.chars().count() as f32 + 20.0).max(250.0);
        let plate = Rect::from_center_size(cell.center(), vec2(width, 56.0).min(cell.size() - vec2(8.0, 8.0)));
        let fill = if self.is_fault { theme::error_fill() } else { theme::panel() };
        painter.rect(plate, 7, fill, Stroke::new(1.0, self.colour()), StrokeKind::Inside);
        let (upper, lower) = plate.shrink2(vec2(6.0, 8.0)).split_top_bottom_at_fraction(0.55);
        let size = if plate.width() < 210.0 { 11.5 } else { 15.0 };
        paint::text(painter, upper, Align2::CENTER_CENTER, &self.headline, fonts::strong(size), theme::text());
        paint::text(painter, lower, Align2::CENTER_CENTER, &self.detail, fonts::figures(), theme::dim());
    }
}

#[cfg(test)]
mod tests {
    use super::shortened;

    #[test]
    fn a_narrow_caption_loses_whole_parts() {
        let spellings = [25, 24, 18, 8, 2].map(|letters| shortened("frame 368 · P · 00:12.278", letters));
        assert_eq!(spellings, ["frame 368 · P · 00:12.278", "368 · P · 00:12.278", "frame 368", "368", ""]);
        assert_eq!(shortened("holding frame 304", 16), "holding 304");
    }
}
