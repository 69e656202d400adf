//! Where a picture lies in its cell, as it is zoomed and panned.

use egui::{Pos2, Rect, Response, Ui, Vec2, vec2};
use hyperframes_engine::Size;

use crate::state::Magnified;
use crate::ui::look::widgets;

const MAX_SCALE: f32 = 64.0;

#[derive(Clone, Copy)]
pub struct Viewport {
    pub cell: Rect,
    /// All of the picture, of which the cell may show only a part.
    pub picture: Rect,
    /// The picture's own size in pixels.
    pub size: Vec2,
    pub magnified: Option<Magnified>,
    pixels_per_point: f32,
}

impl Viewport {
    /// A picture that is larger than its cell leaves none of it empty, and a smaller one stands in the middle.
    pub fn new(cell: Rect, size: Size, pixels_per_point: f32, magnified: Option<Magnified>) -> Self {
        let size = vec2(size.width as f32, size.height as f32);
        let shown = size * magnified.map_or((cell.size() / size).min_elem(), |own| own.scale / pixels_per_point);
        let slack = ((shown - cell.size()) / 2.0).max(Vec2::ZERO);
        let aside = magnified
            .map_or(Vec2::ZERO, |own| (Vec2::splat(0.5) - Vec2::from(own.centre)) * shown)
            .clamp(-slack, slack);
        // At 1:1, each pixel must fall on one of the screen's.
        let corner = ((cell.center() + aside - shown / 2.0) * pixels_per_point).round() / pixels_per_point;
        Self { cell, picture: Rect::from_min_size(corner, shown), size, magnified, pixels_per_point }
    }

    /// For another camera's picture, which is fitted to the place of this one.
    pub fn of_another(self, size: Size) -> Self {
        Self {
            cell: self.cell,
            magnified: self.magnified,
            ..Self::new(self.picture, size, self.pixels_per_point, None)
        }
    }

    pub fn seen(self) -> Rect {
        self.picture.intersect(self.cell)
    }

    /// The pixels of the screen for one of the picture.
    pub fn scale(self) -> f32 {
        self.picture.width() * self.pixels_per_point / self.size.x
    }

    pub fn pixel_at(self, place: Pos2) -> Vec2 {
        (place - self.picture.min) / self.picture.size() * self.size
    }

    pub fn place_of(self, pixel: Vec2) -> Pos2 {
        self.picture.min + pixel / self.size * self.picture.size()
    }

    /// What is at `around` stays there, and then all moves by `shift`. Zoomed out far enough, the picture is fitted.
    fn zoomed(self, factor: f32, around: Pos2, shift: Vec2) -> Option<Magnified> {
        let fitted = (self.cell.size() / self.size).min_elem() * self.pixels_per_point;
        let scale = (self.scale() * factor).min(MAX_SCALE.max(fitted));
        let shown = self.size * scale / self.pixels_per_point;
        let centre = self.pixel_at(around) / self.size + (self.cell.center() - around - shift) / shown;
        (factor >= 1.0 || scale > fitted).then_some(Magnified { scale, centre: centre.into() })
    }

    /// How it is to be shown, if the wheel or a drag has changed that.
    #[expect(clippy::option_option, reason = "a change can be to no magnification")]
    pub fn moved_by(self, ui: &Ui, response: &Response) -> Option<Option<Magnified>> {
        let (factor, is_drawing) = (widgets::zoom_factor(ui), ui.input(|input| input.modifiers.shift));
        let shift = if self.magnified.is_some() && !is_drawing { response.drag_delta() } else { Vec2::ZERO };
        match response.hover_pos() {
            Some(pointer) if factor.ln() != 0.0 => Some(self.zoomed(factor, pointer, shift)),
            _ => (shift != Vec2::ZERO).then(|| self.zoomed(1.0, self.cell.center(), shift)),
        }
    }
}

#[cfg(test)]
mod tests {
    use egui::pos2;

    use super::*;

    #[test]
    fn the_pixel_under_the_pointer_stays_there() {
        let (cell, size) =
            (Rect::from_min_size(pos2(10.0, 20.0), vec2(480.0, 270.0)), Size { width: 1920, height: 1080 });
        let (fitted, pointer) = (Viewport::new(cell, size, 1.0, None), pos2(110.0, 220.0));
        let zoomed = Viewport::new(cell, size, 1.0, fitted.zoomed(8.0, pointer, Vec2::ZERO));
        assert_eq!((zoomed.scale(), zoomed.pixel_at(pointer).round()), (2.0, vec2(400.0, 800.0)));
        assert_eq!(zoomed.zoomed(0.1, pointer, Vec2::ZERO), None);
    }
}
