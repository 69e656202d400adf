//! A scan or a point cloud from above, with x up and y to the left, as ROS has them.

use egui::{Align2, Mesh, Rect, Role, Sense, Stroke, Ui, Vec2, WidgetInfo, vec2};
use hyperframes_engine::document::Query;
use hyperframes_engine::recording::Recording;

use crate::state::{Offer, Session};
use crate::ui::curves::row_at;
use crate::ui::look::{fonts, paint, plots, theme, widgets};
use crate::wording;

const MAX_POINTS: usize = 20_000;

/// A stream's index, and the number of a frame.
type Frame = (usize, usize);

fn points_of(recording: &Recording, &(stream, frame): &Frame) -> Vec<[f32; 3]> {
    let points = recording.stream(stream).messages().and_then(|messages| messages.reader().points(frame, MAX_POINTS));
    points.unwrap_or_default().into_iter().map(|point| point.map(paint::narrow)).collect()
}

#[derive(Default)]
pub struct PointsView {
    query: Query<Frame, Vec<[f32; 3]>>,
    /// For a stream, the metres from the middle of the pane to its nearest edge. It is kept, so that the scale holds still in playback.
    reach: Option<(usize, f32)>,
    /// The metres that lie in the middle of the pane, to the right and down.
    centre: Vec2,
}

/// The distance within which nearly all points lie.
fn usual_reach(points: &[[f32; 3]]) -> f32 {
    let mut distances: Vec<f32> = points.iter().map(|[x, y, _]| x.hypot(*y)).collect();
    distances.sort_by(f32::total_cmp);
    distances.get(distances.len() * 19 / 20).map_or(1.0, |distance| (1.1 * distance).clamp(0.1, 1e4))
}

impl PointsView {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session) {
        let Some(each) = session.followed(Offer::Points) else { return };
        let Some(frame) = row_at(each.stream, session.playhead()) else {
            let gap = each
                .stream
                .gap_at(session.playhead())
                .map(|gap| format!("Gap: {} missing", wording::plural(gap.count, "scan")));
            return widgets::placeholder(ui, &gap.unwrap_or("There is no scan at this time.".to_owned()));
        };
        let answer = self.query.fetch(&session.document, (each.index, frame), points_of);
        let Some(answer) = answer.filter(|answer| answer.0.0 == each.index) else { return };
        let ((_, shown), points) = &*answer;
        let area = ui.available_rect_before_wrap();
        let response = ui.interact(area, ui.scope_id().with("points"), Sense::click_and_drag());
        if response.double_clicked() || self.reach.is_none_or(|(stream, _)| stream != each.index) {
            self.reach = (!points.is_empty()).then(|| (each.index, usual_reach(points)));
            self.centre = Vec2::ZERO;
        }
        if let Some((_, reach)) = self.reach.as_mut().filter(|_| response.hovered()) {
            *reach = (*reach / widgets::zoom_factor(ui)).clamp(0.01, 1e5);
        }
        let reach = self.reach.map_or(1.0, |(_, reach)| reach);
        let scale = 0.5 * area.size().min_elem().max(1.0) / reach;
        self.centre -= response.drag_delta() / scale;

        let (painter, origin) = (ui.painter_at(area), area.center() - self.centre * scale);
        let ring = paint::narrow(plots::round_down(f64::from(reach / 2.0)));
        for radius in paint::steps(ring, ring).take(10) {
            painter.circle_stroke(origin, radius * scale, Stroke::new(1.0, theme::control_hovered()));
        }
        painter.arrow(origin, vec2(0.0, -16.0), Stroke::new(1.5, theme::text()));
        let [lowest, highest] =
            points.iter().fold([f32::MAX, f32::MIN], |[low, high], [.., z]| [low.min(*z), high.max(*z)]);
        let mut mesh = Mesh::default();
        for [x, y, z] in points {
            let colour = theme::accent().lerp_to_gamma(theme::warning(), (z - lowest) / (highest - lowest).max(1e-3));
            mesh.add_colored_rect(Rect::from_center_size(origin - vec2(*y, *x) * scale, Vec2::splat(2.0)), colour);
        }
        painter.add(mesh);
        let thinned = if points.len() > MAX_POINTS / 2 { " drawn" } else { "" };
        let caption = format!(
            "#{shown} · {}{thinned} · rings of {} m",
            wording::plural(points.len(), "point"),
            wording::number(ring.into())
        );
        paint::text(&painter, area.shrink(6.0), Align2::LEFT_BOTTOM, &caption, fonts::small(), theme::dim());
        response
            .widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("{} from above: {caption}", each.label)));
        if let Some(place) = response.hover_pos().map(|pointer| (origin - pointer) / scale) {
            paint::plate(
                &painter,
                area,
                Align2::LEFT_TOP,
                &format!("x {:.2}  y {:.2} m", place.y, place.x),
                theme::text(),
            );
        }
    }
}
