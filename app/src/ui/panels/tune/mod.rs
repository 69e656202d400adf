//! The Tune strip: controls on the left, and two views to choose from beside them.

mod controls;
mod curves;
mod delays;
mod tables;

use egui::text::LayoutJob;
use egui::{Align, Label, Layout, Rect, RichText, TextFormat, Ui, UiBuilder};
use egui_plot::{PlotPoint, PlotUi};
use hyperframes_model::Delta;

use self::delays::Delays;
use crate::state::{Action, Session};
use crate::ui::look::{fonts, theme, widgets};

pub const HEIGHT: f32 = 216.0;
const CONTROLS_WIDTH: f32 = 336.0;
const GUTTER: f32 = 20.0;
const LEGEND_HEIGHT: f32 = 13.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Delays,
    Buffer,
    Streams,
    Late,
    Latency,
    Figures,
    Cost,
}

const SLOTS: [&[(View, &str)]; 2] = [
    &[(View::Delays, "Delays"), (View::Buffer, "Buffer"), (View::Streams, "Streams")],
    &[(View::Late, "Late"), (View::Latency, "Latency"), (View::Figures, "Figures"), (View::Cost, "Cost")],
];

#[derive(Default)]
pub struct TuneStrip {
    /// For each slot, the place of its view.
    chosen: [usize; 2],
    delays: Delays,
    had_pin: bool,
}

impl TuneStrip {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let has_pin = session.cutting.pinned.is_some();
        if !std::mem::replace(&mut self.had_pin, has_pin) && has_pin {
            self.chosen[1] = SLOTS[1].iter().position(|(view, _)| *view == View::Figures).unwrap_or(0);
        }
        let (left, rest) = ui.max_rect().split_left_right_at_x(ui.max_rect().left() + CONTROLS_WIDTH);
        controls::ui(&mut inside(ui, left, "controls"), session, actions);
        let slots: [Rect; 2] = rest.split_left_right_at_fraction(0.5).into();
        for (slot, rect) in slots.into_iter().enumerate() {
            let (tabs, body) = rect.with_min_x(rect.left() + GUTTER).split_top_bottom_at_y(rect.top() + 26.0);
            let mut tabs = ui.new_child(UiBuilder::new().max_rect(tabs).layout(Layout::left_to_right(Align::Center)));
            tabs.spacing_mut().item_spacing.x = 18.0;
            for (place, (_, label)) in SLOTS[slot].iter().enumerate() {
                if widgets::tab(&mut tabs, label, self.chosen[slot] == place).clicked() {
                    self.chosen[slot] = place;
                }
            }
            let (view, label) = SLOTS[slot][self.chosen[slot]];
            let mut body = body.with_min_y(body.top() + 4.0);
            if matches!(view, View::Delays | View::Late) && session.cutting.windowing.figures.is_some() {
                let legend;
                (body, legend) = body.split_top_bottom_at_y(body.bottom() - LEGEND_HEIGHT);
                legend_ui(&mut inside(ui, legend, &format!("{label} legend")), session, view == View::Delays);
            }
            let ui = &mut inside(ui, body, label);
            match (view, &session.cutting.windowing.figures, &session.cutting.error) {
                (View::Cost, ..) => tables::cost_ui(ui, session, actions),
                (_, None, Some(error)) => drop(ui.label(RichText::new(error).color(theme::error()))),
                (_, None, None) => drop(ui.label(widgets::dim("Replaying…"))),
                (View::Delays, ..) => self.delays.ui(ui, session, actions),
                (View::Buffer, ..) => delays::buffer_ui(ui, session, actions),
                (View::Streams, Some(figures), _) => tables::streams_ui(ui, session, figures),
                (View::Late, ..) => curves::late_ui(ui, session, actions),
                (View::Latency, ..) => curves::latency_ui(ui, session, actions),
                (View::Figures, ..) => tables::figures_ui(ui, session),
            }
        }
    }
}

/// The streams in their colours. It takes one line, as a box would cover the plot; pointing at it shows the rest.
fn legend_ui(ui: &mut Ui, session: &Session, marks_late: bool) {
    let streams = session.recording().streams().map(|each| (each.short_name, theme::series(each.index)));
    let mut names = LayoutJob::default();
    for (name, colour) in marks_late.then(|| ("late", theme::warning())).into_iter().chain(streams) {
        names.append(&format!("{name}   "), 0.0, TextFormat::simple(fonts::small(), colour));
    }
    ui.add(Label::new(names).truncate());
}

fn inside(ui: &mut Ui, rect: Rect, name: &str) -> Ui {
    let mut ui = ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect).layout(Layout::top_down(Align::Min)));
    ui.shrink_clip_rect(rect.expand(3.0));
    ui.spacing_mut().item_spacing.y = 3.0;
    ui
}

/// The nearest whole number of milliseconds, and no less than `least`.
fn whole_millis(value: f64, least: f64) -> Delta {
    Delta::from_nanos_f64(value.round().max(least) * 1e6)
}

/// Where a plot has just been clicked.
fn clicked(plot: &PlotUi<'_>) -> Option<PlotPoint> {
    plot.response()
        .interact_pointer_pos()
        .filter(|_| plot.response().clicked())
        .map(|place| plot.plot_from_screen(place))
}
