//! One camera: its picture, its caption, and what is said over a gap.

use std::sync::Arc;

use egui::{
    Align2, Color32, Painter, Rect, Stroke, StrokeKind, TextureFilter, TextureHandle, TextureOptions, Ui, vec2,
};
use hyperframes_engine::document::{Motion, PictureFeed, Shown, Wake, Wanted};
use hyperframes_engine::recording::{StreamRef, TimeSpelling};
use hyperframes_engine::schema::workspace::TimeFormat;
use hyperframes_engine::{Picture, Size, VideoTrack};
use hyperframes_model::{Delta, Stream, StreamKind, Time};

use super::pace::{Frames, PaceMeter};
use super::viewport::Viewport;
use crate::player::Direction;
use crate::state::{Footage, Session};
use crate::ui::look::{fonts, paint, theme};
use crate::ui::memo;

/// Pictures are made in steps of this size, so that resizing the window does not decode at every pixel.
const SIZE_STEP: usize = 64;

pub struct Camera {
    track: Arc<VideoTrack>,
    feed: PictureFeed,
    shown: Option<Arc<Shown>>,
    texture: Option<TextureHandle>,
    filter: TextureFilter,
    pub frames: Option<Frames>,
    pub pace_meter: PaceMeter,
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
        Self {
            track,
            feed,
            shown: None,
            texture: None,
            filter: TextureFilter::Linear,
            frames: None,
            pace_meter: PaceMeter::default(),
        }
    }

    pub fn shows(&self, track: &Arc<VideoTrack>) -> bool {
        Arc::ptr_eq(&self.track, track)
    }

    /// Switches to `track` if that is the current track with more frames, and says whether it did.
    pub fn grows_into(&mut self, track: &Arc<VideoTrack>) -> bool {
        let goes_on = track.goes_on_from(&self.track);
        if goes_on {
            self.track = Arc::clone(track);
            self.feed.grow(Arc::clone(track));
        }
        goes_on
    }

    pub fn update(
        &mut self,
        ui: &Ui,
        session: &Session,
        stream: &Stream,
        time: Time,
        viewport: Viewport,
        budget_bytes: usize,
    ) {
        let most = ui.input(|input| input.max_texture_side);
        let pixels =
            |length: f32| paint::whole(length * ui.pixels_per_point()).next_multiple_of(SIZE_STEP).clamp(1, most);
        // A magnified picture is made whole, so that zooming decodes nothing more.
        let room = if viewport.magnified.is_some() { viewport.size } else { viewport.picture.size() };
        let size = self.track.size.shrunk_to_fit(Size { width: pixels(room.x), height: pixels(room.y) });
        let filter = if viewport.magnified.is_some() && viewport.scale() >= 2.0 {
            TextureFilter::Nearest
        } else {
            TextureFilter::Linear
        };
        if memo::update(&mut self.filter, filter) {
            self.shown = None;
        }
        let options = TextureOptions { magnification: filter, ..TextureOptions::LINEAR };
        let motion = match session.playback.player.direction() {
            None if session.following.is_at_newest() => Motion::Forward,
            None => Motion::Paused,
            Some(Direction::Forward) => Motion::Forward,
            Some(Direction::Backward) => Motion::Backward,
        };
        self.feed.set_proxy(session.proxy(&self.track));
        let wanted = stream.frame_at(time);
        let fetched = self.feed.fetch(Wanted { frame: wanted.unwrap_or(0), size, motion }, budget_bytes);
        if let Some(fetched) =
            fetched.filter(|fetched| self.shown.as_ref().is_none_or(|shown| !Arc::ptr_eq(shown, fetched)))
        {
            if let Ok(picture) = &fetched.picture {
                let image = paint::colour_image(picture);
                match &mut self.texture {
                    Some(texture) => texture.set(image, options),
                    None => self.texture = Some(ui.load_texture("camera", image, options)),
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
            notice("Not started", format!("in {}", span.start - time), false)
        } else if let Some(Err(reason)) = self.shown.as_ref().map(|shown| &shown.picture) {
            notice("This frame cannot be decoded", reason.clone(), true)
        } else if time >= span.end + stream.period_at(span.end).unwrap_or(Delta::SECOND).max(Delta::millis(50)) {
            notice("Ended", format!("{} ago", time - span.end), false)
        } else {
            None
        }
    }

    pub fn headline(&self, stream: &Stream, time: Time) -> String {
        self.notice(stream, time).map(|notice| notice.headline).unwrap_or_default()
    }

    pub fn shows_proxy(&self) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.is_proxy)
    }

    /// The frame on show and its picture, unless that is only held, or a proxy.
    pub fn live(&self, stream: &Stream, time: Time) -> Option<(usize, &Picture)> {
        let shown = self.shown.as_ref().filter(|_| self.notice(stream, time).is_none() && !self.shows_proxy())?;
        Some((shown.frame, shown.picture.as_ref().ok()?))
    }

    pub fn paint(&self, painter: &Painter, stream: &Stream, time: Time, viewport: Viewport) {
        let notice = self.notice(stream, time);
        match self.texture.as_ref().filter(|_| time >= stream.span().start) {
            Some(texture) => paint::image(
                painter,
                texture,
                viewport.picture,
                if notice.is_some() { theme::HELD_TINT } else { Color32::WHITE },
            ),
            None => _ = painter.rect_filled(viewport.seen(), 0, theme::grid()),
        }
        if self.shows_proxy() && notice.is_none() {
            paint::plate(painter, viewport.seen(), Align2::LEFT_TOP, "Proxy", theme::dim());
        }
        if let Some(notice) = notice {
            notice.paint(painter, viewport.seen());
        }
    }

    /// For its caption.
    pub fn figures(
        &self,
        session: &Session,
        (footage, each): (Footage<'_>, StreamRef<'_>),
        time: Time,
    ) -> (String, Color32) {
        match (self.frames, &self.shown, self.notice(each.stream, time)) {
            (Some(frames), _, Some(_)) if frames.shown != frames.wanted => {
                (format!("seeking frame {}", frames.wanted), theme::dim())
            }
            (Some(frames), _, Some(notice)) => (format!("holding frame {}", frames.shown), notice.colour()),
            (Some(_), Some(shown), None) => {
                let time = each.stream.time_of(shown.frame);
                // Each camera shows its own timecode, by which one sees whether they are in step.
                let time = match session.time_format() {
                    format @ TimeFormat::Timecode => {
                        TimeSpelling::new(footage.recording, each.index).spell(format, time)
                    }
                    _ => session.spell(time - footage.ahead),
                };
                let kind = if shown.is_proxy { "proxy".to_owned() } else { shown.picture_type.to_string() };
                (format!("frame {} · {kind} · {time}", shown.frame), theme::dim())
            }
            _ => (String::new(), theme::dim()),
        }
    }
}

/// Fits a caption by leaving out whole parts, because a truncated number would read as a different one.
pub fn shortened(figures: &str, max_letters: usize) -> String {
    let (wordless, first) = (figures.replace("frame ", ""), figures.split(" · ").next().unwrap_or_default());
    let number = first.rsplit(' ').next().unwrap_or_default();
    let spellings = [figures, &wordless, first, number];
    spellings.into_iter().find(|text| text.chars().count() <= max_letters).unwrap_or_default().to_owned()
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
