//! The way that a stream with latitude and longitude took, north up and to scale, with no map behind it.

use egui::{Align2, Painter, Pos2, Rect, Role, Sense, Shape, Stroke, Ui, Vec2, WidgetInfo, vec2};
use hyperframes_engine::formats::table::{Channel, Table};
use hyperframes_model::{Stream, Time};

use crate::state::{Action, Offer, Session, Transport};
use crate::ui::curves::row_at;
use crate::ui::look::{fonts, paint, plots, theme};
use crate::ui::memo::Memo;

const METRES_PER_DEGREE: f64 = 111_195.0;
/// A receiver at rest wanders by metres, which must not fill the view.
const SMALLEST_SIDE_M: f64 = 20.0;
const MAX_POINTS: usize = 8000;

#[derive(Default)]
pub struct TrackView {
    drawn: Memo<(u64, usize, Rect), Option<Track>>,
}

#[derive(Clone, Copy)]
struct Point {
    place: Pos2,
    row: usize,
    /// Whether rows or fixes are missing just before it.
    follows_gap: bool,
}

struct Track {
    /// Of the first fix, from which the others are measured.
    origin: [f64; 2],
    centre_m: [f64; 2],
    centre: Pos2,
    pixels_per_metre: f64,
    points: Vec<Point>,
}

fn fix([latitude, longitude]: [&Channel; 2], row: usize) -> Option<[f64; 2]> {
    let own = [latitude.values.at(row), longitude.values.at(row)];
    // Receivers write zeros before their first fix.
    (own[0].abs() <= 90.0 && own[1].abs() <= 360.0 && own.iter().any(|&angle| angle != 0.0)).then_some(own)
}

/// East and south of `origin`, by the short way round.
fn metres(origin: [f64; 2], [latitude, longitude]: [f64; 2]) -> [f64; 2] {
    let east = (longitude - origin[1] + 180.0).rem_euclid(360.0) - 180.0;
    [east * origin[0].to_radians().cos(), origin[0] - latitude].map(|degrees| degrees * METRES_PER_DEGREE)
}

impl Track {
    fn new(stream: &Stream, channels: [&Channel; 2], room: Rect) -> Option<Self> {
        let fixes = || (0..stream.timing().len()).filter_map(|row| Some((row, fix(channels, row)?)));
        let origin = fixes().next()?.1;
        let (mut least, mut most) = ([0.0_f64; 2], [0.0_f64; 2]);
        for own in fixes().map(|(_, fix)| metres(origin, fix)) {
            least = [0, 1].map(|axis| least[axis].min(own[axis]));
            most = [0, 1].map(|axis| most[axis].max(own[axis]));
        }
        let [across, down] =
            [0, 1].map(|axis| f64::from(room.size()[axis].max(1.0)) / (most[axis] - least[axis]).max(SMALLEST_SIDE_M));
        let centre_m = [0, 1].map(|axis| f64::midpoint(least[axis], most[axis]));
        let mut track =
            Self { origin, centre_m, centre: room.center(), pixels_per_metre: across.min(down), points: Vec::new() };
        let timing = stream.timing();
        let mut gaps = timing.gaps().iter().map(|gap| timing.count_before(gap.span.end)).peekable();
        // A column that a slower sensor fills has holes all along, and only a longer one is a gap.
        let usual_step = timing.len().div_ceil(fixes().count());
        // A log without a rate has no gaps, but nothing is known of the way during a long pause either.
        let longest_step = if timing.rate_hz().is_some() {
            timing.span().length()
        } else {
            timing.span().length().scaled(10, timing.len())
        };
        let (mut previous, stride) = (None::<Point>, timing.len() / MAX_POINTS + 1);
        for (row, fix) in fixes() {
            let has_lost_rows = std::iter::from_fn(|| gaps.next_if(|&first_after| first_after <= row)).count() > 0;
            let follows_gap = previous.is_some_and(|before| {
                has_lost_rows
                    || timing.time_of(row) - timing.time_of(before.row) > longest_step
                    || row - before.row >= 2 * usual_step.max(2) - 2
            });
            let point = Point { place: track.place(fix), row, follows_gap };
            track.points.extend(previous.filter(|_| follows_gap).map(|before| Point { follows_gap: false, ..before }));
            let is_new = |last: &Point| row - last.row >= stride && last.place.distance(point.place) >= 1.0;
            if follows_gap || track.points.last().is_none_or(is_new) {
                track.points.push(point);
            }
            previous = Some(point);
        }
        track.points.extend(previous.map(|last| Point { follows_gap: false, ..last }));
        Some(track)
    }

    fn place(&self, fix: [f64; 2]) -> Pos2 {
        let own = metres(self.origin, fix);
        self.centre
            + Vec2::from([0, 1].map(|axis| paint::narrow((own[axis] - self.centre_m[axis]) * self.pixels_per_metre)))
    }

    /// What has been travelled by `row` is brighter.
    fn paint(&self, painter: &Painter, row: Option<usize>) {
        for pair in self.points.windows(2) {
            let ends = [pair[0].place, pair[1].place];
            if pair[1].follows_gap {
                painter.extend(Shape::dashed_line(&ends, Stroke::new(1.5, theme::error()), 4.0, 3.0));
                painter.extend(ends.map(|end| Shape::circle_stroke(end, 3.0, Stroke::new(1.3, theme::error()))));
            } else {
                painter.line_segment(
                    ends,
                    Stroke::new(2.0, if Some(pair[1].row) <= row { theme::accent() } else { theme::faint() }),
                );
            }
        }
    }

    fn paint_scale(&self, painter: &Painter, area: Rect) {
        let length_m = plots::round_down(f64::from(area.width()) / 4.0 / self.pixels_per_metre);
        let start = area.left_bottom() + vec2(8.0, -8.0);
        let end = start + vec2(paint::narrow(length_m * self.pixels_per_metre), 0.0);
        painter.line(vec![start - vec2(0.0, 4.0), start, end, end - vec2(0.0, 4.0)], Stroke::new(1.0, theme::dim()));
        let text = if length_m >= 1000.0 { format!("{} km", length_m / 1000.0) } else { format!("{length_m} m") };
        painter.text(end + vec2(6.0, 2.0), Align2::LEFT_BOTTOM, text, fonts::small(), theme::dim());
        painter.text(area.right_bottom() + vec2(-8.0, -6.0), Align2::RIGHT_BOTTOM, "↑ N", fonts::small(), theme::dim());
    }
}

/// The latest fix, unless the stream has none at `time`.
fn fix_at(stream: &Stream, channels: [&Channel; 2], track: &Track, time: Time) -> Option<[f64; 2]> {
    let row = row_at(stream, time)?;
    let next = track.points.partition_point(|point| point.row <= row);
    let is_in_hole = track.points.get(next).is_some_and(|point| point.follows_gap);
    (0..=row).rev().take(if is_in_hole { 1 } else { 1000 }).find_map(|row| fix(channels, row))
}

impl TrackView {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let Some(each) = session.followed(Offer::Track) else { return };
        let Some(channels) = each.content.table().and_then(Table::position) else { return };
        let area = ui.available_rect_before_wrap();
        let (stream, time) = (each.stream, session.playhead());
        let key = (session.recording_revision, each.index, area);
        let Some(track) = self.drawn.get(key, || Track::new(stream, channels, area.shrink2(vec2(14.0, 22.0)))) else {
            return;
        };
        let (response, painter) =
            (ui.interact(area, ui.scope_id().with("track"), Sense::click_and_drag()), ui.painter_at(area));
        track.paint(&painter, stream.frame_at(time));
        track.paint_scale(&painter, area);
        let here = fix_at(stream, channels, track, time);
        if let Some(fix) = here {
            painter.circle(track.place(fix), 5.0, theme::text(), Stroke::new(2.0, theme::accent()));
        }
        let figures =
            here.map_or("no position".to_owned(), |[latitude, longitude]| format!("{latitude:.5}, {longitude:.5}"));
        paint::text(&painter, area.shrink2(vec2(8.0, 6.0)), Align2::LEFT_TOP, &figures, fonts::small(), theme::dim());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("Track of {}: {figures}", stream.id())));

        let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
        // Between two drawn points, the rows themselves are searched.
        let distance = |place: Pos2| paint::whole(100.0 * place.distance(pointer));
        let Some(nearest) = (0..track.points.len()).min_by_key(|&index| distance(track.points[index].place)) else {
            return;
        };
        let rows =
            track.points[nearest.saturating_sub(1)].row..=track.points[(nearest + 1).min(track.points.len() - 1)].row;
        let places = rows.take(100_000).filter_map(|row| Some((row, track.place(fix(channels, row)?))));
        let (row, place) = places
            .min_by_key(|(_, place)| distance(*place))
            .unwrap_or((track.points[nearest].row, track.points[nearest].place));
        painter.circle_stroke(place, 5.0, Stroke::new(1.3, theme::text()));
        if response.clicked() || response.dragged() {
            actions.push(Action::Playback(Transport::GoTo(stream.time_of(row))));
        }
        response.on_hover_text_at_pointer(format!("{}\nClick to go there", session.spell(stream.time_of(row))));
    }
}
