//! Every colour, by its role, in the dark theme and in the light one.

use std::cell::Cell;

use egui::{Color32, CornerRadius, Margin, Stroke, Style, TextStyle, Theme, vec2};
use hyperframes_engine::review::Decision;
use hyperframes_engine::schema::annotation::Colour;
use hyperframes_model::Severity;
use hyperframes_model::assemble::Status;

use super::fonts;
use super::icons::Icon;

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

thread_local! {
    /// Of the window that this thread draws.
    static IS_LIGHT: Cell<bool> = const { Cell::new(false) };
}

fn either(dark: u32, light: u32) -> Color32 {
    rgb(if IS_LIGHT.get() { light } else { dark })
}

macro_rules! colours {
    ($($role:ident $dark:literal $light:literal,)+) => {
        $(pub fn $role() -> Color32 { either($dark, $light) })+
    };
}

colours! {
    backdrop 0x11_13_17 0xf3_f4_f7,
    panel 0x1a_1d_23 0xff_ff_ff,
    control 0x26_2a_33 0xe7_ea_ef,
    control_hovered 0x33_39_45 0xd5_da_e3,
    border 0x2b_2f_39 0xd9_dd_e4,
    grid 0x1e_21_28 0xe6_e9_ee,
    text 0xe6_e8_ec 0x1a_1f_29,
    dim 0x91_99_a7 0x59_62_72,
    faint 0x55_5c_69 0x9c_a4_b1,
    accent 0x5b_9d_ff 0x1f_63_d1,
    on_accent 0x0c_14_22 0xff_ff_ff,
    selection 0x2a_48_75 0xc6_db_fb,
    error 0xff_5d_62 0xc9_25_2d,
    error_fill 0x2e_15_18 0xfd_e6_e7,
    warning 0xff_b5_47 0x9a_5b_00,
    good 0x4c_c3_8a 0x15_7a_48,
    ok_fill 0x30_52_47 0xa9_d8_bf,
    kept_fill 0x1f_4d_38 0xc4_ea_d4,
    rejected_fill 0x52_22_27 0xf8_cf_d1,
    report_fill 0x15_2b_22 0xe0_f4_e8,
    scene_fill 0x3d_32_59 0xdd_d3_f5,
    scene_text 0xcb_bc_f5 0x46_2f_86,
    scene_line 0x9a_7f_dc 0x77_55_c9,
    wave 0x45_b3_b8 0x11_85_8b,
}

/// Multiplied into a picture that is held through a gap.
pub const HELD_TINT: Color32 = rgb(0x55_55_55);

/// Behind words that stand on a picture or on the whole window.
pub fn veil() -> Color32 {
    if IS_LIGHT.get() { Color32::from_white_alpha(225) } else { Color32::from_black_alpha(190) }
}

pub const RADIUS: u8 = 5;

/// The colour of the `index`th curve in a plot. After six, the hues go on by the golden angle, so that none comes twice.
pub fn series(index: usize) -> Color32 {
    let first = [
        accent(),
        good(),
        either(0xb5_8c_f2, 0x84_44_d6),
        either(0xe8_d0_6a, 0x94_78_00),
        wave(),
        either(0xe8_9a_b8, 0xc2_3f_7a),
    ];
    first.get(index).copied().unwrap_or_else(|| {
        let saturation = [0.95, 0.65][index % 2];
        let (saturation, value) = if IS_LIGHT.get() { (saturation + 0.05, 0.4) } else { (saturation, 0.85) };
        egui::ecolor::Hsva::new((index as f32 * 0.382).fract(), saturation, value, 1.0).into()
    })
}

pub fn of_colour(colour: Colour) -> Color32 {
    series(colour as usize)
}

/// Faint enough to bear text.
pub fn tinted(colour: Color32) -> Color32 {
    backdrop().lerp_to_gamma(colour, 0.34)
}

pub fn of_severity(severity: Severity) -> Color32 {
    match severity {
        Severity::Error => error(),
        Severity::Warning => warning(),
        Severity::Info => dim(),
    }
}

/// A segment's sign, with its colour and the fill behind it.
pub fn of_decision(decision: Decision) -> (Icon, Color32, Color32) {
    match decision {
        Decision::Keep => (Icon::Tick, good(), kept_fill()),
        Decision::Reject => (Icon::Close, error(), rejected_fill()),
    }
}

/// For text. Lost frames are red, and other anomalies amber.
pub fn of_status(status: Status, has_lost_frames: bool) -> Color32 {
    match status {
        Status::Anomalous if has_lost_frames => error(),
        Status::Anomalous => warning(),
        Status::Partial => dim(),
        Status::Ok => text(),
    }
}

/// Makes `theme` that of all colours from now on, and says whether that changes them.
pub fn adopt(theme: Theme) -> bool {
    IS_LIGHT.replace(theme == Theme::Light) != (theme == Theme::Light)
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
    spacing.item_spacing = vec2(8.0, 6.0);
    spacing.button_padding = vec2(10.0, 4.0);
    spacing.interact_size = vec2(30.0, 24.0);
    spacing.slider_rail_height = 4.0;
    spacing.window_margin = Margin::same(16);
    spacing.menu_margin = Margin::same(8);
    // The scroll bar stays visible at rest, to show that a list has more rows.
    spacing.scroll.dormant_handle_opacity = 0.45;
    spacing.scroll.floating_width = 3.0;

    let visuals = &mut style.visuals;
    visuals.panel_fill = panel();
    visuals.window_fill = panel();
    visuals.window_stroke = Stroke::new(1.0, control_hovered());
    visuals.extreme_bg_color = backdrop();
    visuals.faint_bg_color = grid();
    visuals.text_edit_bg_color = Some(control());
    visuals.error_fg_color = error();
    visuals.warn_fg_color = warning();
    visuals.weak_text_color = Some(dim());
    visuals.hyperlink_color = accent();
    visuals.selection.bg_fill = selection();
    visuals.selection.stroke = Stroke::new(1.0, text());
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Circle;
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for (widget, fill) in [
        (&mut widgets.noninteractive, panel()),
        (&mut widgets.inactive, control()),
        (&mut widgets.hovered, control_hovered()),
        (&mut widgets.active, control_hovered()),
        (&mut widgets.open, control_hovered()),
    ] {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.expansion = 0.0;
        widget.bg_stroke = Stroke::NONE;
        widget.fg_stroke = Stroke::new(1.0, text());
        widget.corner_radius = CornerRadius::same(RADIUS);
    }
    // That of a checkbox or a slider's rail, which has no label to show it.
    widgets.inactive.bg_fill = control_hovered();
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, border());
    widgets.active.bg_stroke = Stroke::new(1.0, accent());
}
