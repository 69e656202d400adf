//! The Tune strip: controls on the left, and two views to choose from beside them.

mod controls;
mod curves;
mod delays;
mod tables;

use egui::{Align, Layout, Rect, RichText, Ui, UiBuilder};
use egui_plot::{PlotPoint, PlotUi};
use hyperframes_model::Delta;

use self::delays::Delays;
use crate::ui::look::{theme, widgets};
use crate::ui::state::{Action, Session};

pub const HEIGHT: f32 = 216.0;
const CONTROLS_WIDTH: f32 = 336.0;
const GUTTER: f32 = 20.0;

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
            let ui = &mut inside(ui, body.with_min_y(body.top() + 4.0), label);
            match (view, &session.cutting.trial.figures, &session.cutting.error) {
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
