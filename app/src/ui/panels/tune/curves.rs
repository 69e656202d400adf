//! What other watermarks and windows would do. A click takes one.

use egui::{Align2, Color32, Ui};
use egui_plot::{Corner, HLine, HoverPosition, Legend, Line, LineStyle, PlotPoint, PlotUi, Text, VLine};
use hyperframes_engine::analysis::tune::Advice;
use hyperframes_model::Delta;
use hyperframes_model::tune::{LateCurve, Percentiles};

use super::{clicked, whole_millis};
use crate::state::{Action, Session};
use crate::ui::look::plots::{self, millis};
use crate::ui::look::{theme, widgets};
use crate::wording;

const MAX_POINTS: usize = 500;

fn mark(plot: &mut PlotUi<'_>, length: Delta, height: f64, colour: Color32, style: LineStyle) {
    plot.vline(VLine::new("", millis(length)).color(colour).style(style).allow_hover(false));
    let label = widgets::figures(format!(" {length}")).size(11.0);
    plot.text(
        Text::new("", PlotPoint::new(millis(length), height), label)
            .anchor(Align2::LEFT_TOP)
            .color(colour)
            .allow_hover(false),
    );
}

fn hover_label(unit: &'static str) -> impl Fn(&HoverPosition<'_>) -> Option<String> {
    move |hover| match hover {
        HoverPosition::NearDataPoint { plot_name, position, .. } => {
            Some(format!("{plot_name}: {}{unit} at {:.0} ms", wording::number(position.y), position.x))
        }
        HoverPosition::Elsewhere { position } => Some(format!("Take {}", whole_millis(position.x, 0.0))),
    }
}

fn advised(session: &Session) -> (Option<Delta>, Option<Delta>) {
    match session.cutting.current_advice() {
        Some(Advice::Take { watermark, window, .. }) => (Some(*watermark), *window),
        _ => (None, None),
    }
}

pub fn late_ui(ui: &mut Ui, session: &Session, legend: &super::Legend, actions: &mut Vec<Action>) {
    let (cutting, advised) = (&session.cutting, advised(session).0);
    let (watermark, target) = (cutting.in_force().watermark.unwrap_or_default(), cutting.settings.target_late.0);
    let right = (1.25 * millis(watermark)).max(1.5 * millis(advised.unwrap_or_default())).max(10.0);
    let share = |curve: &LateCurve, late: usize| 100.0 * late as f64 / curve.frames.max(1) as f64;
    let highest = cutting.late_curves.iter().filter_map(|curve| Some(share(curve, curve.points.first()?.1)));
    let top = 1.05 * highest.fold(2.0 * target, f64::max).max(0.01);
    let plot = plots::captioned(ui, "Late frames (%) in this run, by watermark (ms). Click to choose").include_y(0.0);
    let shown = plot.label_formatter(hover_label("%")).show(ui, |plot| {
        plot.set_plot_bounds_x(0.0..=right);
        plot.set_plot_bounds_y(-0.03 * top..=top);
        for (each, curve) in session.recording().streams().zip(&cutting.late_curves) {
            let within = &curve.points
                [..(curve.points.partition_point(|point| millis(point.0) <= right) + 1).min(curve.points.len())];
            let thinned = within.iter().step_by(within.len() / MAX_POINTS + 1).chain(within.last());
            let mut points: Vec<_> =
                thinned.map(|&(watermark, late)| [millis(watermark), share(curve, late)]).collect();
            points.extend(points.last().map(|&[x, y]| [x.max(right), y]));
            plot.line(Line::new(each.label, points).color(legend.colour_of(each.index)).width(1.5));
        }
        plot.hline(HLine::new("", target).color(theme::faint()).style(LineStyle::dashed_dense()).allow_hover(false));
        if let Some(advised) = advised.filter(|&advised| advised != watermark) {
            mark(plot, advised, 0.82 * top, theme::good(), LineStyle::dashed_dense());
        }
        mark(plot, watermark, top, theme::text(), LineStyle::Solid);
        clicked(plot)
    });
    shown.response.accessible_name("Late against watermark");
    actions.extend(shown.inner.map(|point| cutting.settings.with_watermark(whole_millis(point.x, 0.0)).into()));
}

pub fn latency_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    let (settings, points) = (&session.cutting.settings, &session.cutting.latency_by_window);
    let Some(window) = settings.window_in_use() else {
        ui.label(widgets::dim("These settings have no window to vary."));
        return;
    };
    let top = points.iter().map(|(_, latency)| millis(latency.max)).fold(1.0, f64::max);

    let plot =
        plots::captioned(ui, "Latency (ms) against the window (ms). Click to choose").include_y(0.0).include_x(0.0);
    let shown = plot.legend(Legend::default().position(Corner::RightBottom)).label_formatter(hover_label(" ms")).show(
        ui,
        |plot| {
            for (index, name) in ["p50", "p99", "max"].into_iter().enumerate() {
                let rank = |latency: &Percentiles| [latency.p50, latency.p99, latency.max][index];
                let line: Vec<_> =
                    points.iter().map(|(window, latency)| [millis(*window), millis(rank(latency))]).collect();
                plot.line(Line::new(name, line).color(theme::series(index)).width(1.5));
            }
            if let Some(budget) = settings.latency_budget {
                plot.hline(
                    HLine::new("budget", millis(budget)).color(theme::warning()).style(LineStyle::dashed_dense()),
                );
            }
            if let Some(advised) = advised(session).1.filter(|&advised| advised != window) {
                mark(plot, advised, 0.82 * top, theme::good(), LineStyle::dashed_dense());
            }
            mark(plot, window, top, theme::text(), LineStyle::Solid);
            clicked(plot)
        },
    );
    shown.response.accessible_name("Latency against window");
    actions.extend(shown.inner.map(|point| settings.with_window(whole_millis(point.x, 1.0)).into()));
}
