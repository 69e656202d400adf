//! Colours, fonts, icons and the small widgets that panels share.

pub mod fonts;
pub mod icons;
pub mod paint;
pub mod split;
pub mod theme;
pub mod widgets;

pub fn install(ctx: &egui::Context, fonts: egui::FontDefinitions) {
    ctx.set_fonts(fonts);
    ctx.set_theme(egui::Theme::Dark);
    ctx.all_styles_mut(theme::restyle);
}
