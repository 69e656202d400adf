//! The later channels of a plot against its first, over the time that the lanes show.

use egui::Ui;
use egui_plot::{Line, PlotPoint, Points};
use hyperframes_model::{Span, Time};

use super::Series;
use crate::state::{Action, Session, Transport};
use crate::ui::curves::figure;
use crate::ui::look::{plots, theme, widgets};
use crate::ui::memo::Memo;

const MAX_POINTS: usize = 4000;

/// An unbroken stretch, and the time of each of its points.
#[derive(Default)]
struct Piece {
    points: Vec<PlotPoint>,
    times: Vec<Time>,
}

/// The view, the streams and channels, and the session's revision.
type Drawing = (Span, Vec<(usize, usize)>, u64);

#[derive(Default)]
pub struct XyPlot(Memo<Drawing, Vec<Vec<Piece>>>);

/// At the rows of `x`, with the value of `y` that holds then.
fn pieces(x: Series<'_>, y: Series<'_>, span: Span) -> Vec<Piece> {
    let stream = x.each.stream;
    let rows = stream.frames_in(span + x.footage.ahead);
    let mut pieces = vec![Piece::default()];
    let mut before = None;
    for row in rows.clone().step_by(rows.len() / MAX_POINTS + 1) {
        let own = stream.time_of(row);
        let time = own - x.footage.ahead;
        let point = y
            .value_at(time)
            .map(|y| PlotPoint::new(x.channel.values.at(row), y))
            .filter(|point| (point.x + point.y).is_finite());
        if point.is_none() || before.replace(own).is_some_and(|before| stream.missing_in(Span::new(before, own)) > 0) {
            pieces.push(Piece::default());
        }
        if let Some((piece, point)) = pieces.last_mut().zip(point) {
            piece.points.push(point);
            piece.times.push(time);
        }
    }
    pieces.retain(|piece| !piece.points.is_empty());
    pieces
}

impl XyPlot {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, series: &[Series<'_>], actions: &mut Vec<Action>) {
        let own = super::legend::own(series);
        let Some((&x, others)) = own.split_first().filter(|(_, others)| !others.is_empty()) else {
            return widgets::placeholder(ui, "An XY plot needs two channels. Drag another here from the streams.");
        };
        let span = session.playback.view.span();
        let key = (span, own.iter().map(|each| (each.each.index, each.index)).collect(), session.revision);
        let drawn = self.0.get(key, || others.iter().map(|&y| pieces(x, y, span)).collect());
        let plot = plots::fixed("xy")
            .show_background(false)
            .y_axis_min_width(super::SCALE_WIDTH)
            .x_axis_label(&x.channel.name);
        let plot = plot.x_axis_formatter(|mark, _| figure(mark.value)).y_axis_formatter(|mark, _| figure(mark.value));
        let label = |hover: &egui_plot::HoverPosition<'_>| {
            plots::hovered(hover).map(|point| format!("{}, {}", figure(point.x), figure(point.y)))
        };
        let shown = plot.label_formatter(label).show(ui, |plot| {
            for (y, pieces) in others.iter().zip(drawn) {
                for piece in pieces {
                    plot.line(Line::new("", piece.points.as_slice()).color(y.colour).width(1.2));
                }
                let here = x
                    .value_at(session.playhead())
                    .zip(y.value_at(session.playhead()))
                    .filter(|(x, y)| (x + y).is_finite());
                plot.points(
                    Points::new("", Vec::from_iter(here.map(<[f64; 2]>::from))).color(theme::text()).radius(4.0),
                );
            }
        });
        if let Some(pointer) = shown.response.interact_pointer_pos().filter(|_| shown.response.clicked()) {
            let all = drawn.iter().flatten().flat_map(|piece| piece.points.iter().zip(&piece.times));
            let distance = |point: &PlotPoint| shown.transform.position_from_point(point).distance(pointer);
            actions.extend(
                all.min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)))
                    .map(|(_, &time)| Transport::GoTo(time).into()),
            );
        }
        shown.response.accessible_name("XY plot");
    }
}
