//! What the small plots share.

use std::ops::RangeInclusive;

use egui::{Ui, vec2};
use egui_plot::{AxisHints, GridInput, GridMark, HoverPosition, Plot, PlotPoint};
use hyperframes_model::Delta;

use super::widgets::dim;
use super::{fonts, theme};

/// A plot whose bounds the caller sets: it does not pan or zoom by itself.
pub fn fixed<'a>(name: impl egui::AsIdSalt) -> Plot<'a> {
    Plot::new(name)
        .allow_zoom(false)
        .allow_drag(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .show_crosshair(false)
        .grid_color(theme::control_hovered())
        .min_size(vec2(8.0, 8.0))
}

/// It takes the rest of the height that is in sight.
pub fn captioned<'a>(ui: &mut Ui, caption: &str) -> Plot<'a> {
    captioned_within(ui, caption, 30.0..=f32::INFINITY)
}

pub fn captioned_within<'a>(ui: &mut Ui, caption: &str, heights: RangeInclusive<f32>) -> Plot<'a> {
    let label = ui.add(egui::Label::new(dim(caption).small()).truncate());
    let height = (ui.available_height().min(ui.clip_rect().bottom() - ui.cursor().top()) - 4.0)
        .clamp(*heights.start(), *heights.end());
    fixed(label.id)
        .height(height)
        .custom_x_axes(vec![scale(AxisHints::new_x())])
        .custom_y_axes(vec![scale(AxisHints::new_y()).min_thickness(30.0)])
        .x_grid_spacer(|input| round_marks(&input, 6.0))
        .y_grid_spacer(move |input| round_marks(&input, f64::from(height / 40.0).clamp(2.5, 6.0)))
        .grid_spacing(12.0..=200.0)
        // The plot's own labels would round a half to zero, and be cut off at its right edge.
        .x_axis_formatter(|mark, shown| {
            let is_at_edge = shown.end() - mark.value < 0.04 * (shown.end() - shown.start());
            if is_at_edge { String::new() } else { crate::wording::number(mark.value + 0.0) }
        })
        .y_axis_formatter(|mark, _| crate::wording::number(mark.value + 0.0))
}

/// An axis with small labels, which stay even where the plot is low.
pub fn scale(axis: AxisHints<'_>) -> AxisHints<'_> {
    axis.label_spacing(6.0..=8.0).tick_label_font(fonts::small()).tick_label_color(theme::dim())
}

/// At multiples of 1, 2 or 5, with no more than `most` steps in sight.
pub fn round_marks(&GridInput { bounds: (low, high), .. }: &GridInput, most: f64) -> Vec<GridMark> {
    let least = (high - low) / most;
    let power = 10_f64.powf(least.log10().floor());
    let step_size =
        [1.0, 2.0, 5.0, 10.0].map(|digit| digit * power).into_iter().find(|&step| step >= least).unwrap_or(1.0);
    let values = (0..7).map(|count| ((low / step_size).ceil() + f64::from(count)) * step_size);
    values.filter(|&value| value <= high).map(|value| GridMark { value, step_size }).collect()
}

/// The greatest of 1, 2 or 5 times a power of ten that is at most `limit`.
pub fn round_down(limit: f64) -> f64 {
    let power = 10_f64.powf(limit.log10().floor());
    [5.0, 2.0].map(|digit| digit * power).into_iter().find(|&step| step <= limit).unwrap_or(power)
}

/// The data point under the pointer.
pub fn hovered(hover: &HoverPosition<'_>) -> Option<PlotPoint> {
    match hover {
        HoverPosition::NearDataPoint { position, .. } => Some(*position),
        HoverPosition::Elsewhere { .. } => None,
    }
}

pub fn millis(length: Delta) -> f64 {
    length.as_nanos_f64() / 1e6
}
