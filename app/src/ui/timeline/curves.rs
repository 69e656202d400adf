//! A sensor's lane. The channels of a vector share a band and a scale, and a mode or a flag is a strip of states.

use egui::{Align2, Rangef, Rect, Shape, Stroke, Ui, pos2};
use hyperframes_engine::formats::table::Table;
use hyperframes_engine::recording::StreamRef;
use hyperframes_model::Span;

use super::{Axis, Row};
use crate::state::Channels;
use crate::ui::curves::{self, Run};
use crate::ui::look::{paint, theme};
use crate::ui::memo::Memo;
use crate::wording;

/// More could not be told apart in any lane.
const MAX_DRAWN: usize = 64;
/// The end of a lane's header that its scales take.
pub const SCALE_WIDTH: f32 = 34.0;

enum Band {
    Curves(Vec<Shape>, Option<[f64; 2]>),
    States(usize, Vec<Run>),
}

/// The axis, the lane's place, the stream's span, the channels and the session's revision.
type Drawing = (Axis, Rect, Span, Vec<usize>, u64);

#[derive(Default)]
pub struct Curves(Memo<Drawing, Vec<(Rangef, Band)>>);

fn bands(
    row: Row<'_>,
    each: StreamRef<'_>,
    table: &Table,
    channels: &Channels,
    shown: &[usize],
) -> Vec<(Rangef, Band)> {
    let steps = curves::steps(row.axis, each.stream);
    let is_sparse = steps.len() as f32 * 9.0 < row.axis.x.span();
    let is_state = |channel| channels.is_state(table, channel);
    let share_a_scale = |&a: &usize, &b: &usize| {
        std::ptr::eq(channels.place_of(a).0, channels.place_of(b).0) && !is_state(a) && !is_state(b)
    };
    let groups: Vec<&[usize]> = shown.chunk_by(share_a_scale).collect();
    let pitch = row.body.height() / groups.len() as f32;
    let mut colours = (0..).map(theme::series);
    let band = |(group, top): (&&[usize], f32)| {
        let y = Rangef::new(top, top + pitch).shrink(0.5);
        let colours: Vec<_> = colours.by_ref().take(group.len()).collect();
        if is_state(group[0]) {
            let end = row.axis.x_from_time(each.stream.span().end);
            return (y, Band::States(group[0], curves::runs(&steps, &table.channels[group[0]], end)));
        }
        let all: Vec<_> = group.iter().map(|&channel| curves::pieces(&steps, &table.channels[channel])).collect();
        let extent = curves::extent(&all);
        let [least, most] = extent.unwrap_or_default();
        let mut shapes = Vec::new();
        for (piece, colour) in
            all.iter().zip(colours).flat_map(|(pieces, colour)| pieces.iter().zip(std::iter::repeat(colour)))
        {
            let height = |value: f64| y.max - y.span() * paint::narrow((value - least) / (most - least));
            let points: Vec<_> = piece.iter().map(|point| pos2(paint::narrow(point.x), height(point.y))).collect();
            if is_sparse || points.len() == 1 {
                shapes.extend(points.iter().map(|&point| Shape::circle_filled(point, 1.8, colour)));
            }
            shapes.push(Shape::line(points, Stroke::new(1.0, colour)));
        }
        (y, Band::Curves(shapes, extent))
    };
    groups.iter().zip(paint::steps(row.body.top(), pitch)).map(band).collect()
}

impl Curves {
    pub fn paint(&mut self, ui: &Ui, row: Row<'_>, each: StreamRef<'_>, table: &Table) {
        let channels = row.footage.catalogue.channels(each);
        let mut shown = row.session.lane_channels(row.footage, each);
        shown.truncate(MAX_DRAWN);
        let key = (row.axis, row.body, each.stream.span(), shown.clone(), row.session.revision);
        let painter = row.painter(ui);
        for (y, band) in self.0.get(key, || bands(row, each, table, channels, &shown)) {
            match band {
                Band::States(channel, runs) => curves::paint_runs(&painter, *y, &table.channels[*channel].name, runs),
                Band::Curves(shapes, extent) => {
                    painter.extend(shapes.iter().cloned());
                    let room =
                        Rect::from_x_y_ranges(row.header.right() - SCALE_WIDTH..=row.body.left() - 2.0, y.expand(1.0));
                    let ends = extent.iter().flatten().zip([Align2::RIGHT_BOTTOM, Align2::RIGHT_TOP]);
                    for (&value, align) in ends.filter(|_| y.span() >= 22.0) {
                        paint::text(
                            ui.painter(),
                            room,
                            align,
                            &wording::brief(value),
                            egui::FontId::proportional(9.5),
                            theme::dim(),
                        );
                    }
                }
            }
        }
    }
}
