//! A sensor's lane. Each channel has a band, which its visible values fill. Lines break at every hole.

use std::ops::Range;

use egui::{Sense, Ui, UiBuilder};
use egui_plot::{Line, PlotPoint, Points};
use hyperframes_engine::formats::table::{Channel, Table};
use hyperframes_model::{Delta, Span, Stream};

use super::{Axis, Row};
use crate::ui::look::{plots, theme};
use crate::ui::memo::Memo;

const CHANNELS_AT_FIRST: usize = 3;
/// More could not be told apart in any lane.
const MAX_DRAWN: usize = 64;

/// The unbroken stretches of one channel: screen x against value.
type Pieces = Vec<Vec<PlotPoint>>;

/// With the index of its channel.
type Curve = (usize, Pieces);

pub struct Curves {
    pub is_shown: Vec<bool>,
    drawn: Memo<(Axis, Span, Vec<bool>), Vec<Curve>>,
}

impl Curves {
    pub fn new(table: &Table) -> Self {
        Self {
            is_shown: (0..table.channels.len()).map(|index| index < CHANNELS_AT_FIRST).collect(),
            drawn: Memo::default(),
        }
    }

    pub fn shown<'a>(&self, table: &'a Table) -> impl Iterator<Item = (usize, &'a Channel)> {
        table.channels.iter().enumerate().filter(|&(index, _)| self.is_shown[index])
    }

    pub fn ui(&mut self, ui: &mut Ui, row: Row<'_>, stream: &Stream, table: &Table) {
        let shown: Vec<_> = self.shown(table).take(MAX_DRAWN).collect();
        let drawn = self.drawn.get((row.axis, stream.span(), self.is_shown.clone()), || {
            let steps = steps(row.axis, stream);
            let banded = |(band, &(index, channel))| (index, into_band(pieces(&steps, channel), band, shown.len()));
            shown.iter().enumerate().map(banded).collect()
        });
        let is_sparse = stream.frames_in(row.axis.span).len() as f32 * 9.0 < row.axis.x.span();
        let plot = plots::fixed("curves").show_axes(false).show_grid(false).show_background(false);
        let plot =
            plot.show_x(false).show_y(false).sense(Sense::empty()).width(row.body.width()).height(row.body.height());
        plot.show(&mut ui.new_child(UiBuilder::new().max_rect(row.body)), |plot| {
            plot.set_plot_bounds_x(f64::from(row.axis.x.min)..=f64::from(row.axis.x.max));
            plot.set_plot_bounds_y(-0.06..=1.06);
            for (index, pieces) in drawn {
                for piece in pieces {
                    plot.line(
                        Line::new("", piece.as_slice()).color(theme::series(*index)).width(1.2).allow_hover(false),
                    );
                    if is_sparse || piece.len() == 1 {
                        plot.points(
                            Points::new("", piece.as_slice())
                                .color(theme::series(*index))
                                .radius(2.0)
                                .allow_hover(false),
                        );
                    }
                }
            }
        });
    }
}

/// The rows drawn at one place: a single one, or all those of a column.
struct Step {
    x: f64,
    rows: Range<usize>,
    follows_gap: bool,
}

/// One row beyond each edge is taken too, so that lines reach it.
fn steps(axis: Axis, stream: &Stream) -> Vec<Step> {
    let (visible, len) = (stream.frames_in(axis.span), stream.timing().len());
    let before = visible.start.saturating_sub(1)..visible.start;
    let groups = [before].into_iter().chain(axis.columns().map(|(_, span)| stream.frames_in(span)));
    let groups = groups.chain(std::iter::once(visible.end..(visible.end + 1).min(len)));
    let step = |rows: Range<usize>| {
        let (previous, time) = (stream.time_of(rows.start.saturating_sub(1)), stream.time_of(rows.start));
        let follows_gap = stream.missing_in(Span::new(previous, time + Delta::NANOSECOND)) > 0;
        // Not the axis's own mapping: that is clamped, which would bend a line to a distant row.
        let share = (time - axis.span.start).as_nanos_f64() / axis.span.length().as_nanos_f64();
        Step { x: f64::from(axis.x.min) + share * f64::from(axis.x.span()), rows, follows_gap }
    };
    groups.filter(|rows| !rows.is_empty()).map(step).collect()
}

fn pieces(steps: &[Step], channel: &Channel) -> Pieces {
    let (mut pieces, mut piece) = (Vec::new(), Vec::<PlotPoint>::new());
    for Step { x, rows, follows_gap } in steps {
        let extent = channel.extent(rows.clone()).filter(|extent| extent.iter().all(|value| value.is_finite()));
        if (*follows_gap || extent.is_none()) && !piece.is_empty() {
            pieces.push(std::mem::take(&mut piece));
        }
        if let Some([least, most]) = extent {
            let starts_low = piece.last().is_none_or(|last| last.y < f64::midpoint(least, most));
            let values = if starts_low { [least, most] } else { [most, least] };
            let places = [*x, x + 0.4].into_iter().zip(values).take(if least < most { 2 } else { 1 });
            piece.extend(places.map(|(x, y)| PlotPoint::new(x, y)));
        }
    }
    if !piece.is_empty() {
        pieces.push(piece);
    }
    pieces
}

/// Neighbouring bands overlap by a third, and the first is on top.
fn into_band(mut pieces: Pieces, band: usize, bands: usize) -> Pieces {
    let values = pieces.iter().flatten().map(|point| point.y);
    let (least, most) = values.fold((f64::MAX, f64::MIN), |(least, most), y| (least.min(y), most.max(y)));
    let pitch = 1.0 / (bands as f64 + 0.5);
    for point in pieces.iter_mut().flatten() {
        let share = if least < most { (point.y - least) / (most - least) } else { 0.5 };
        point.y = pitch * ((bands - 1 - band) as f64 + 1.5 * share);
    }
    pieces
}
