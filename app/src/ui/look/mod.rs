//! Colours, fonts, icons and the small widgets that panels share.

pub mod fonts;
pub mod icons;
pub mod paint;
pub mod plots;
pub mod theme;
pub mod widgets;

pub fn install(ctx: &egui::Context, fonts: egui::FontDefinitions) {
    ctx.set_fonts(fonts);
    // A field loses the focus on a press, so that it commits its text before a drag changes the selection.
    ctx.options_mut(|options| options.input_options.surrender_focus_on = egui::SurrenderFocusOn::Presses);
    for each in [egui::Theme::Light, egui::Theme::Dark] {
        theme::adopt(each);
        ctx.style_mut_of(each, theme::restyle);
    }
}
