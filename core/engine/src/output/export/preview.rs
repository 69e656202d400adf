//! A clip for a bug report: the cameras tiled and the sound, with the time and the gaps burnt in.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use embedded_graphics::mono_font::MonoTextStyleBuilder;
use embedded_graphics::mono_font::iso_8859_1::FONT_10X20;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{
    Dimensions, DrawTarget, DrawTargetExt, Drawable, OriginDimensions, Pixel, Point, Primitive, RgbColor,
};
use embedded_graphics::primitives::{PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Baseline, Text};
use hyperframes_formats::{Cancelled, Content, Job};
use hyperframes_media::write::{MOVIE_SOUND_RATE, Movie, MovieParams, MoviePurpose};
use hyperframes_media::{Converter, MediaError, Picture, Size, VideoDecoder, VideoTrack};
use hyperframes_model::{Delta, Span, Stream, StreamKind, Time};
use hyperframes_store::atomic;

use super::ExportError;
use crate::output::film;
use crate::recording::Recording;

const RATE: u16 = 30;
const WIDTH: usize = 1280;
const MAX_CAMERAS: usize = 16;
const LINE: usize = 22;
/// Below the cameras: a line of text, and the strip of gaps.
const FOOTER: usize = 2 * LINE;
const BACKDROP: Rgb888 = Rgb888::new(0x11, 0x13, 0x17);
const STRIP: Rgb888 = Rgb888::new(0x30, 0x52, 0x47);
const GAP: Rgb888 = Rgb888::new(0xe0, 0x30, 0x38);

struct Canvas(Picture);

fn area(left: usize, top: usize, size: Size) -> Rectangle {
    let [x, y, width, height] =
        [left, top, size.width, size.height].map(|length| u16::try_from(length).unwrap_or(u16::MAX));
    Rectangle::new(Point::new(x.into(), y.into()), (u32::from(width), u32::from(height)).into())
}

impl OriginDimensions for Canvas {
    fn size(&self) -> embedded_graphics::geometry::Size {
        area(0, 0, self.0.size).size
    }
}

impl DrawTarget for Canvas {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Result<(), Infallible> {
        let bounds = self.bounding_box();
        for Pixel(point, colour) in pixels.into_iter().filter(|pixel| bounds.contains(pixel.0)) {
            let at = 4 * (point.y.unsigned_abs() as usize * self.0.size.width + point.x.unsigned_abs() as usize);
            self.0.rgba[at..at + 3].copy_from_slice(&[colour.r(), colour.g(), colour.b()]);
        }
        Ok(())
    }
}

impl Canvas {
    fn text(&mut self, room: Rectangle, text: &str, behind: Rgb888) {
        let style =
            MonoTextStyleBuilder::new().font(&FONT_10X20).text_color(Rgb888::WHITE).background_color(behind).build();
        let Ok(_) = Text::with_baseline(&format!(" {text} "), room.top_left, style, Baseline::Top)
            .draw(&mut self.clipped(&room));
    }

    fn shape(&mut self, place: Rectangle, style: PrimitiveStyle<Rgb888>) {
        let Ok(()) = place.into_styled(style).draw(self);
    }
}

struct Camera<'a> {
    stream: &'a Stream,
    file: &'a Path,
    decoder: VideoDecoder,
    converter: Converter,
    size: Size,
    shown: Option<(usize, Picture)>,
}

impl Camera<'_> {
    fn paint(
        &mut self,
        canvas: &mut Canvas,
        (left, top): (usize, usize),
        tile: Size,
        time: Time,
    ) -> Result<(), MediaError> {
        let wanted = self.stream.frame_at(time).filter(|_| time < self.stream.span().end);
        if let Some(frame) = wanted.filter(|&frame| self.shown.as_ref().is_none_or(|(shown, _)| *shown != frame)) {
            match self.decoder.frame(frame) {
                Ok(decoded) => self.shown = Some((frame, self.converter.picture(&decoded, self.size)?)),
                Err(MediaError::Undecodable(_)) => {}
                Err(error) => return Err(error),
            }
        }
        let gap = self.stream.gap_at(time);
        if let Some((_, picture)) = self.shown.as_ref().filter(|_| wanted.is_some()) {
            let left = left + (tile.width - self.size.width) / 2;
            let top = top + (tile.height - self.size.height) / 2;
            for (y, row) in picture.rgba.chunks(4 * self.size.width).enumerate() {
                let slots = canvas.0.rgba[4 * ((top + y) * WIDTH + left)..].iter_mut();
                slots.zip(row).for_each(|(slot, value)| *slot = if gap.is_some() { value / 3 } else { *value });
            }
        }
        let state = match (wanted, &self.shown) {
            (Some(wanted), Some((shown, _))) if wanted == *shown => format!("frame {shown}"),
            (Some(wanted), _) => format!("frame {wanted} is damaged"),
            (None, _) => "no picture".to_owned(),
        };
        canvas.text(area(left, top, tile), &format!("{}  {state}", self.stream.id()), BACKDROP);
        if let Some(gap) = gap {
            canvas.shape(area(left, top, tile).offset(-2), PrimitiveStyle::with_stroke(GAP, 4));
            let text = format!("Gap: {} missing", StreamKind::Video.counted(gap.count));
            let room = Size { height: LINE, ..tile };
            canvas.text(
                area(left + tile.width.saturating_sub(10 * text.len() + 20) / 2, top + tile.height / 2, room),
                &text,
                GAP,
            );
        }
        Ok(())
    }
}

fn paint_footer(canvas: &mut Canvas, recording: &Recording, span: Span, time: Time) {
    let streams = recording.timeline().streams();
    let top = canvas.0.size.height - FOOTER;
    let gaps: Vec<&str> = streams.iter().filter(|stream| stream.gap_at(time).is_some()).map(Stream::id).collect();
    let line = |left| area(left, top, Size { width: WIDTH, height: LINE });
    canvas.text(line(0), &time.to_string(), BACKDROP);
    if !gaps.is_empty() {
        canvas.text(line(160), &format!("Gap in {}", gaps.join(", ")), GAP);
    }
    for x in 0..WIDTH {
        let [start, end] = [x, x + 1].map(|x| span.start + span.length().scaled(x, WIDTH));
        let has_gap = streams.iter().any(|stream| stream.gap_from(start).is_some_and(|gap| gap.span.start < end));
        let is_now = (time - start).abs() <= span.length().scaled(3, 2 * WIDTH);
        let colour = if is_now {
            Rgb888::WHITE
        } else if has_gap {
            GAP
        } else {
            STRIP
        };
        canvas.shape(area(x, top + LINE + 2, Size { width: 1, height: LINE - 6 }), PrimitiveStyle::with_fill(colour));
    }
}

/// Writes `span` as one MP4, with the sound of the stream `audible`.
pub fn preview(
    recording: &Recording,
    span: Span,
    audible: Option<usize>,
    out: &Path,
    overwrites: bool,
    job: &Job,
) -> Result<(), ExportError> {
    let whole = recording.timeline().span();
    ExportError::check_span(recording, span)?;
    if recording.holds(out) {
        return Err(ExportError::Occupied { path: out.to_owned(), obstacle: super::Obstacle::Input });
    }
    let span = Span::new(span.start.max(whole.start), span.end.min(whole.end));
    let failed = |path: &Path, error| match error {
        MediaError::Io(error) => ExportError::io(path)(error),
        cause => ExportError::Media { path: path.to_owned(), cause },
    };
    let videos = recording
        .streams()
        .filter_map(|each| if let Content::Video(track) = each.content { Some((each, track)) } else { None });
    let videos: Vec<(_, &Arc<VideoTrack>)> =
        videos.filter(|(each, _)| each.stream.span().overlaps(span)).take(MAX_CAMERAS).collect();
    let columns = (1..=MAX_CAMERAS).find(|columns| columns * columns >= videos.len()).unwrap_or(1);
    let tile = Size { width: WIDTH / columns, height: (720 / columns) & !1 };
    let size = Size { width: WIDTH, height: tile.height * videos.len().div_ceil(columns) + FOOTER };
    let mut cameras = Vec::new();
    for (each, track) in videos {
        let file = &*each.source.file.path;
        // A small picture is enlarged beyond any tile first, so that it fills its tile too.
        let enlarged = Size { width: track.size.width * WIDTH, height: track.size.height * WIDTH };
        let decoder = VideoDecoder::open(track).map_err(|error| failed(file, error))?;
        cameras.push(Camera {
            stream: each.stream,
            file,
            decoder,
            converter: Converter::default(),
            size: enlarged.shrunk_to_fit(tile),
            shown: None,
        });
    }
    let mut mixer = audible.map(|index| recording.stream(index)).and_then(film::mixer_of);

    let draft = atomic::draft_beside(out).map_err(ExportError::io(out))?;
    let params = MovieParams { size, rate: (RATE, 1), has_sound: mixer.is_some(), purpose: MoviePurpose::Preview };
    let mut movie = Movie::create(draft.path(), params).map_err(|error| failed(out, error))?;
    let [pictures, samples] = [RATE, MOVIE_SOUND_RATE].map(usize::from);
    for time in
        (0..).map(|number| span.start + Delta::SECOND.scaled(number, pictures)).take_while(|&time| time < span.end)
    {
        if !job.report_progress((time - span.start).as_seconds_f64() / span.length().as_seconds_f64()) {
            return Err(Cancelled.into());
        }
        let mut canvas = Canvas(Picture {
            size,
            rgba: [BACKDROP.r(), BACKDROP.g(), BACKDROP.b(), u8::MAX].repeat(size.width * size.height),
        });
        for (place, camera) in cameras.iter_mut().enumerate() {
            let corner = (place % columns * tile.width, place / columns * tile.height);
            camera.paint(&mut canvas, corner, tile, time).map_err(|error| failed(camera.file, error))?;
        }
        paint_footer(&mut canvas, recording, span, time);
        let sound = film::sound(mixer.as_mut(), time, span.end, samples / pictures);
        movie.add(&canvas.0, &sound).map_err(|error| failed(out, error))?;
    }
    movie.finish().map_err(|error| failed(out, error))?;
    atomic::persist(draft, out, overwrites).map_err(ExportError::io(out))
}
