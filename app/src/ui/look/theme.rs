//! Every colour, by its role.

use egui::{Color32, CornerRadius, Margin, Stroke, Style, TextStyle, vec2};
use hyperframes_engine::review::Decision;
use hyperframes_model::Severity;
use hyperframes_model::assemble::Status;

use super::fonts;
use super::icons::Icon;

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

pub const BACKDROP: Color32 = rgb(0x11_13_17);
pub const PANEL: Color32 = rgb(0x1a_1d_23);
pub const CONTROL: Color32 = rgb(0x26_2a_33);
pub const CONTROL_HOVERED: Color32 = rgb(0x33_39_45);
pub const BORDER: Color32 = rgb(0x2b_2f_39);
pub const GRID: Color32 = rgb(0x1e_21_28);
pub const TEXT: Color32 = rgb(0xe6_e8_ec);
pub const DIM: Color32 = rgb(0x91_99_a7);
pub const FAINT: Color32 = rgb(0x55_5c_69);
pub const ACCENT: Color32 = rgb(0x5b_9d_ff);
pub const ON_ACCENT: Color32 = rgb(0x0c_14_22);
pub const SELECTION: Color32 = rgb(0x2a_48_75);
pub const ERROR: Color32 = rgb(0xff_5d_62);
pub const ERROR_FILL: Color32 = rgb(0x2e_15_18);
pub const WARNING: Color32 = rgb(0xff_b5_47);
pub const GOOD: Color32 = rgb(0x4c_c3_8a);
pub const OK_FILL: Color32 = rgb(0x30_52_47);
pub const KEPT_FILL: Color32 = rgb(0x1f_4d_38);
pub const REJECTED_FILL: Color32 = rgb(0x52_22_27);
pub const REPORT_FILL: Color32 = rgb(0x15_2b_22);
pub const SCENE_FILL: Color32 = rgb(0x3d_32_59);
pub const SCENE_TEXT: Color32 = rgb(0xcb_bc_f5);
pub const SCENE_LINE: Color32 = rgb(0x9a_7f_dc);
pub const WAVE: Color32 = rgb(0x45_b3_b8);
/// Multiplied into a picture that is held through a gap.
pub const HELD_TINT: Color32 = rgb(0x55_55_55);
pub const VEIL: Color32 = Color32::from_black_alpha(190);
const SERIES: [Color32; 6] = [ACCENT, GOOD, rgb(0xb5_8c_f2), rgb(0xe8_d0_6a), WAVE, rgb(0xe8_9a_b8)];

pub const RADIUS: u8 = 5;

/// The colour of the `index`th curve in a plot.
pub fn series(index: usize) -> Color32 {
    SERIES[index % SERIES.len()]
}

pub fn of_severity(severity: Severity) -> Color32 {
    match severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Info => DIM,
    }
}

/// A segment's sign, with its colour and the fill behind it.
pub fn of_decision(decision: Decision) -> (Icon, Color32, Color32) {
    match decision {
        Decision::Keep => (Icon::Tick, GOOD, KEPT_FILL),
        Decision::Reject => (Icon::Close, ERROR, REJECTED_FILL),
    }
}

/// For text. Lost frames are red, and other anomalies amber.
pub fn of_status(status: Status, has_lost_frames: bool) -> Color32 {
    match status {
        Status::Anomalous if has_lost_frames => ERROR,
        Status::Anomalous => WARNING,
        Status::Partial => DIM,
        Status::Ok => TEXT,
    }
}

pub(super) fn restyle(style: &mut Style) {
    style.text_styles = [
        (TextStyle::Small, fonts::small()),
        (TextStyle::Body, fonts::body()),
        (TextStyle::Button, fonts::body()),
        (TextStyle::Heading, fonts::strong(16.0)),
        (TextStyle::Monospace, fonts::figures()),
    ]
    .into();
    style.interaction.selectable_labels = false;
    let spacing = &mut style.spacing;
    (spacing.item_spacing, spacing.button_padding) = (vec2(8.0, 6.0), vec2(10.0, 4.0));
    (spacing.interact_size, spacing.slider_rail_height) = (vec2(30.0, 24.0), 4.0);
    (spacing.window_margin, spacing.menu_margin) = (Margin::same(16), Margin::same(8));

    let visuals = &mut style.visuals;
    (visuals.panel_fill, visuals.window_fill, visuals.window_stroke) =
        (PANEL, PANEL, Stroke::new(1.0, CONTROL_HOVERED));
    (visuals.extreme_bg_color, visuals.faint_bg_color, visuals.text_edit_bg_color) = (BACKDROP, GRID, Some(CONTROL));
    (visuals.weak_text_color, visuals.hyperlink_color) = (Some(DIM), ACCENT);
    (visuals.selection.bg_fill, visuals.selection.stroke) = (SELECTION, Stroke::new(1.0, TEXT));
    (visuals.slider_trailing_fill, visuals.handle_shape) = (true, egui::style::HandleShape::Circle);
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for (widget, fill) in [
        (&mut widgets.noninteractive, PANEL),
        (&mut widgets.inactive, CONTROL),
        (&mut widgets.hovered, CONTROL_HOVERED),
        (&mut widgets.active, CONTROL_HOVERED),
        (&mut widgets.open, CONTROL_HOVERED),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.expansion) = (fill, fill, 0.0);
        (widget.bg_stroke, widget.fg_stroke) = (Stroke::NONE, Stroke::new(1.0, TEXT));
        widget.corner_radius = CornerRadius::same(RADIUS);
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, BORDER);
    widgets.active.bg_stroke = Stroke::new(1.0, ACCENT);
}
