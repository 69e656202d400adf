//! A plot of any channels on one scale, over the time that the lanes show or against each other.

mod legend;
mod xy;

use egui::{Align2, Painter, Rangef, Rect, Response, Sense, Shape, Stroke, Ui, pos2};
use egui_plot::{AxisHints, GridMark, Line, LineStyle, Points};
use hyperframes_engine::analysis::vectors::Vector;
use hyperframes_engine::formats::table::Channel;
use hyperframes_engine::recording::StreamRef;
use hyperframes_engine::schema::workspace::Plot;
use hyperframes_model::Time;

pub use self::legend::paint_caption;
use super::menus;
use crate::state::{Action, Arrange, Footage, Look, Offer, Session, Take};
use crate::ui::axis::Axis;
use crate::ui::curves::{self, Pieces, Run};
use crate::ui::look::{fonts, paint, plots, theme, widgets};
use crate::ui::memo::Memo;
use crate::ui::timeline::faults;

/// More curves than this could not be told apart.
const MAX_CURVES: usize = 24;
const STATE_HEIGHT: f32 = 15.0;
const SCALE_WIDTH: f32 = 36.0;

/// A channel as it is plotted.
#[derive(Clone, Copy)]
struct Series<'a> {
    footage: Footage<'a>,
    each: StreamRef<'a>,
    index: usize,
    channel: &'a Channel,
    colour: egui::Color32,
}

impl<'a> Series<'a> {
    /// Its vector, and its name within that.
    fn place(self) -> (&'a Vector, &'a str) {
        self.footage.catalogue.channels(self.each).place_of(self.index)
    }

    fn axis(self, axis: Axis) -> Axis {
        Axis { span: axis.span + self.footage.ahead, ..axis }
    }

    fn value_at(self, time: Time) -> Option<f64> {
        curves::row_at(self.each.stream, time + self.footage.ahead).map(|row| self.channel.values.at(row))
    }

    fn is_state(self) -> bool {
        self.each
            .content
            .table()
            .is_some_and(|table| self.footage.catalogue.channels(self.each).is_state(table, self.index))
    }
}

/// The plot's channels, and then those with the same names in the recording beside.
fn series<'a>(session: &'a Session, plotted: &[(usize, usize)]) -> Vec<Series<'a>> {
    let footage = session.footage();
    let own = plotted.iter().take(MAX_CURVES).enumerate().filter_map(|(place, &(stream, index))| {
        let each = footage.recording.stream(stream);
        Some(Series {
            footage,
            each,
            index,
            channel: &each.content.table()?.channels[index],
            colour: theme::series(place),
        })
    });
    let namesake = |own: Series<'a>| {
        let footage = session.footage_beside()?;
        let find = |each: StreamRef<'a>| {
            let (index, channel) =
                each.content.table()?.channels.iter().enumerate().find(|(_, other)| other.name == own.channel.name)?;
            Some(Series { footage, each, index, channel, ..own })
        };
        footage.recording.streams().filter_map(find).min_by_key(|other| other.each.short_name != own.each.short_name)
    };
    own.clone().chain(own.filter_map(namesake)).collect()
}

enum Drawn {
    Curve(Pieces),
    States(Vec<Run>),
}

/// The axis, the streams and channels, the shifts of the footage and the session's revision.
type Drawing = (Axis, Vec<(usize, usize)>, Vec<(Take, hyperframes_model::Delta)>, u64);

#[derive(Default)]
pub struct PlotPane {
    drawn: Memo<Drawing, Vec<Drawn>>,
    /// Where the curves lay in the last drawing. The width of the scale is known only afterwards.
    across: Option<Rangef>,
    xy: xy::XyPlot,
}

impl PlotPane {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, number: u8, actions: &mut Vec<Action>) {
        let plotted = session.plotted(number);
        let (series, settings) = (series(session, &plotted), session.plot(number));
        ui.spacing_mut().item_spacing.y = 1.0;
        legend::ui(ui, session, number, &series, actions);
        if settings.xy {
            return self.xy.ui(ui, session, &series, actions);
        }
        let axis = Axis { span: session.playback.view.span(), x: self.across.unwrap_or(ui.max_rect().x_range()) };
        let key = (
            axis,
            plotted,
            series.iter().map(|each| (each.footage.take, each.footage.ahead)).collect(),
            session.revision,
        );
        let drawn = self.drawn.get(key, || series.iter().map(|&each| draw(each, axis)).collect());
        let pieces =
            drawn.iter().filter_map(|drawn| if let Drawn::Curve(pieces) = drawn { Some(pieces) } else { None });
        let [least, most] = curves::extent(pieces.clone()).unwrap_or([0.0, 1.0]);
        let states = (drawn.len() - pieces.clone().count()) as f32;
        let has_curves = pieces.count() > 0;
        let height = ui.available_height().max(40.0);
        let strips = (STATE_HEIGHT * states * if has_curves { 1.0 } else { 2.0 }).min(0.6 * height);
        let automatic =
            (least - (most - least) * f64::from(0.05 + strips / (height - strips)), most + 0.05 * (most - least));
        let (low, high) =
            settings.range.filter(|(low, high)| low < high && (high - low).is_finite()).unwrap_or(automatic);

        let marks = axis.marks(session);
        let step_size = f64::from(axis.x.span()) / marks.len().max(1) as f64;
        let place = |time| f64::from(axis.x_from_time(time));
        let label = |mark: GridMark, _: &_| {
            let own = marks.iter().find(|(time, _)| (place(*time) - mark.value).abs() < 0.5);
            own.filter(|_| mark.value < f64::from(axis.x.max) - 40.0)
                .map(|(_, label)| label.clone())
                .unwrap_or_default()
        };
        let plot = plots::fixed("plot").height(height).show_background(false).show_x(false).show_y(false);
        let plot = plot.grid_spacing(8.0..=60.0);
        let plot =
            plot.x_grid_spacer(|_| marks.iter().map(|(time, _)| GridMark { value: place(*time), step_size }).collect());
        let plot = plot.y_grid_spacer(|input| plots::round_marks(&input, f64::from(height / 32.0).clamp(2.5, 6.0)));
        let plot = plot.custom_x_axes(vec![plots::scale(AxisHints::new_x()).formatter(label)]);
        let plot = plot.custom_y_axes(vec![
            plots::scale(AxisHints::new_y())
                .min_thickness(SCALE_WIDTH)
                .formatter(|mark, _| if has_curves { curves::figure(mark.value) } else { String::new() }),
        ]);
        let shown = plot.sense(Sense::click_and_drag()).show(ui, |plot| {
            plot.set_plot_bounds_x(f64::from(axis.x.min)..=f64::from(axis.x.max));
            plot.set_plot_bounds_y(low..=high);
            for (each, drawn) in series.iter().zip(drawn) {
                let Drawn::Curve(pieces) = drawn else { continue };
                let is_sparse = pieces.iter().map(Vec::len).sum::<usize>() as f32 * 9.0 < axis.x.span();
                let style =
                    if each.footage.take == Take::Beside { LineStyle::dashed_dense() } else { LineStyle::Solid };
                for piece in pieces {
                    plot.line(
                        Line::new("", piece.as_slice()).color(each.colour).width(1.2).style(style).allow_hover(false),
                    );
                    if is_sparse || piece.len() == 1 {
                        plot.points(
                            Points::new("", piece.as_slice()).color(each.colour).radius(2.0).allow_hover(false),
                        );
                    }
                }
            }
        });
        let frame = *shown.transform.frame();
        if self.across.replace(frame.x_range()) != Some(frame.x_range()) {
            ui.request_repaint();
        }
        let axis = Axis { x: frame.x_range(), ..axis };
        paint_states_and_gaps(&ui.painter_at(frame), frame, axis, &series, drawn, strips / states);
        paint_cursors(&ui.painter_at(frame), frame, axis, session);
        pointer_ui(ui, &shown.response.accessible_name(format!("Curves of plot {number}")), axis, actions);
    }
}

fn draw(each: Series<'_>, axis: Axis) -> Drawn {
    let axis = each.axis(axis);
    let steps = curves::steps(axis, each.each.stream);
    if each.is_state() {
        Drawn::States(curves::runs(&steps, each.channel, axis.x_from_time(each.each.stream.span().end)))
    } else {
        Drawn::Curve(curves::pieces(&steps, each.channel))
    }
}

fn paint_states_and_gaps(
    painter: &Painter,
    frame: Rect,
    axis: Axis,
    series: &[Series<'_>],
    drawn: &[Drawn],
    pitch: f32,
) {
    let mut bottom = frame.bottom();
    for (each, drawn) in series.iter().zip(drawn).rev() {
        if let Drawn::States(runs) = drawn {
            curves::paint_runs(painter, Rangef::new(bottom - pitch + 1.0, bottom), &each.channel.name, runs);
            bottom -= pitch;
        }
    }
    // Of several streams, each has its gaps in a band of its own, so that they hide little of the others.
    let streams: Vec<_> =
        series.chunk_by(|a, b| std::ptr::eq(a.each.stream, b.each.stream)).map(|group| group[0]).collect();
    let height = if streams.len() == 1 { frame.height() } else { 8.0 };
    for (each, top) in streams.iter().zip(paint::steps(frame.top(), height)) {
        faults::paint_gaps(painter, each.axis(axis), Rangef::new(top, top + height), each.each.stream);
    }
}

pub fn paint_cursors(painter: &Painter, frame: Rect, axis: Axis, session: &Session) {
    // The margin shows it on a spectrogram too, which is dark in either theme.
    painter.vline(axis.x_from_time(session.playhead()), frame.y_range(), Stroke::new(3.0, theme::panel()));
    painter.vline(axis.x_from_time(session.playhead()), frame.y_range(), Stroke::new(1.2, theme::text()));
    for ((time, name), align) in
        session.looking.cursors.into_iter().zip(["A ", " B"]).zip([Align2::RIGHT_TOP, Align2::LEFT_TOP])
    {
        let Some(x) = time.map(|time| axis.x_from_time(time)) else { continue };
        painter.extend(Shape::dashed_line(
            &[pos2(x, frame.top()), pos2(x, frame.bottom())],
            Stroke::new(1.2, theme::warning()),
            4.0,
            3.0,
        ));
        painter.text(pos2(x, frame.top()), align, name, fonts::figures(), theme::warning());
    }
}

/// With Shift, a drag sets the cursors.
pub fn pointer_ui(ui: &Ui, response: &Response, axis: Axis, actions: &mut Vec<Action>) {
    let origin = ui.input(|input| input.pointer.press_origin().filter(|_| input.modifiers.shift));
    match origin.zip(response.interact_pointer_pos()) {
        Some((from, to)) => {
            let ends = [from.x.min(to.x), from.x.max(to.x)];
            actions.push(Look::Cursors(ends.map(|x| Some(axis.time_nearest(x)))).into());
        }
        None => axis.pointer_ui(ui, response, true, actions),
    }
}

fn channels_ui(ui: &mut Ui, session: &Session, number: u8, actions: &mut Vec<Action>) {
    let mut plotted = session.plotted(number);
    egui::ScrollArea::vertical().max_height(420.0).show(ui, |ui| {
        for each in
            session.recording().streams().filter(|each| session.looking.catalogue.has(each.index, Offer::Curves))
        {
            let channels = each.content.table().map_or(&[][..], |table| &table.channels);
            ui.collapsing(each.label, |ui| {
                for (index, channel) in channels.iter().enumerate() {
                    if widgets::member_checkbox(ui, &mut plotted, (each.index, index), &channel.name).changed() {
                        actions.push(Look::PlotChannels(number, plotted.clone()).into());
                    }
                }
            });
        }
    });
}

pub fn menu_ui(ui: &mut Ui, session: &Session, number: u8, actions: &mut Vec<Action>) {
    let (plot, [a, b], here) = (session.plot(number), session.looking.cursors, Some(session.playhead()));
    let stays_open =
        egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    egui::containers::menu::SubMenuButton::new("Channels")
        .config(stays_open)
        .ui(ui, |ui| channels_ui(ui, session, number, actions));
    menus::item(
        ui,
        "Follow the selected stream",
        !plot.channels.is_empty(),
        Look::PlotChannels(number, Vec::new()).into(),
        actions,
    );
    if ui.checkbox(&mut plot.xy.clone(), "XY: the others against the first").clicked() {
        actions.push(Look::Plot(number, Plot { xy: !plot.xy, ..plot.clone() }).into());
    }
    ui.separator();
    menus::item(ui, "Cursor A to the playhead", true, Look::Cursors([here, b]).into(), actions);
    menus::item(ui, "Cursor B to the playhead", true, Look::Cursors([a, here]).into(), actions);
    menus::item(ui, "Remove the cursors", a.or(b).is_some(), Look::Cursors([None; 2]).into(), actions);
    ui.separator();
    menus::item(ui, "Another plot", true, Arrange::NewPlot.into(), actions);
}
