//! The Tune pane: controls on the left, two views to choose from beside them, and the streams' legend.

mod controls;
mod curves;
mod delays;
mod legend;
mod tables;

use egui::{Align, Layout, Rect, RichText, ScrollArea, Ui, UiBuilder};
use egui_plot::{PlotPoint, PlotUi};
use hyperframes_model::Delta;

use self::delays::Delays;
use self::legend::Legend;
use crate::state::{Action, Session};
use crate::ui::look::{theme, widgets};
use crate::ui::memo;

const CONTROLS_WIDTH: f32 = 336.0;
const GUTTER: f32 = 14.0;
const LEGEND_WIDTH: f32 = 170.0;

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
pub struct TunePane {
    /// For each slot, the place of its view.
    chosen: [usize; 2],
    delays: Delays,
    had_pin: bool,
    legend: Legend,
}

impl TunePane {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let has_pin = session.cutting.pinned.is_some();
        if memo::update(&mut self.had_pin, has_pin) && has_pin {
            self.chosen[1] = SLOTS[1].iter().position(|(view, _)| *view == View::Figures).unwrap_or(0);
        }
        let (left, rest) = ui.max_rect().split_left_right_at_x(ui.max_rect().left() + CONTROLS_WIDTH);
        ScrollArea::vertical()
            .min_scrolled_height(0.0)
            .show(&mut inside(ui, left, "controls"), |ui| controls::ui(ui, session, actions));
        let (rest, legend) = rest.split_left_right_at_x(rest.right() - LEGEND_WIDTH.min(0.2 * rest.width()));
        self.legend.ui(&mut inside(ui, legend.with_min_x(legend.left() + GUTTER), "legend"), session);
        let slots: [Rect; 2] = rest.split_left_right_at_fraction(0.5).into();
        for (slot, rect) in slots.into_iter().enumerate() {
            let (tabs, body) = rect.with_min_x(rect.left() + GUTTER).split_top_bottom_at_y(rect.top() + 26.0);
            let mut tabs = ui.new_child(UiBuilder::new().max_rect(tabs).layout(Layout::left_to_right(Align::Center)));
            tabs.spacing_mut().item_spacing.x = 14.0;
            for (place, (_, label)) in SLOTS[slot].iter().enumerate() {
                if widgets::tab(&mut tabs, label, self.chosen[slot] == place).clicked() {
                    self.chosen[slot] = place;
                }
            }
            let (view, label) = SLOTS[slot][self.chosen[slot]];
            let ui = &mut inside(ui, body.with_min_y(body.top() + 4.0), label);
            match (view, &session.cutting.windowing.figures, &session.cutting.error) {
                (View::Cost, ..) => tables::cost_ui(ui, session, actions),
                (_, None, Some(error)) => drop(ui.label(RichText::new(error).color(theme::error()))),
                (_, None, None) => drop(ui.label(widgets::dim("Replaying…"))),
                (View::Delays, ..) => self.delays.ui(ui, session, &self.legend, actions),
                (View::Buffer, ..) => delays::buffer_ui(ui, session, actions),
                (View::Streams, Some(figures), _) => tables::streams_ui(ui, session, figures),
                (View::Late, ..) => curves::late_ui(ui, session, &self.legend, actions),
                (View::Latency, ..) => curves::latency_ui(ui, session, actions),
                (View::Figures, ..) => tables::figures_ui(ui, session),
            }
        }
    }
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
