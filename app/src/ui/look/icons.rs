//! Icons, painted so that no font has to hold them.

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, vec2};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    ToStart,
    StepBack,
    Play,
    Pause,
    StepForward,
    ToEnd,
    Sound,
    Muted,
    Close,
    Expanded,
    Collapsed,
    Keyframe,
    Tick,
    Marker,
    Raised,
    Menu,
    Shown,
    Hidden,
    Pin,
}

impl Icon {
    /// The triangle before something that can be expanded.
    pub fn disclosure(is_expanded: bool) -> Self {
        if is_expanded { Self::Expanded } else { Self::Collapsed }
    }

    pub fn paint(self, painter: &Painter, centre: Pos2, colour: Color32) {
        let at = |&(x, y): &(f32, f32)| centre + vec2(x, y);
        let solid = |corners: &[(f32, f32)]| {
            painter.add(Shape::convex_polygon(corners.iter().map(at).collect(), colour, Stroke::NONE));
        };
        let line = |points: &[(f32, f32)]| {
            painter.line(points.iter().map(at).collect(), Stroke::new(1.5, colour));
        };
        let bar = |x: f32, width: f32| {
            painter.rect_filled(Rect::from_center_size(at(&(x, 0.0)), vec2(width, 11.0)), 0.5, colour);
        };
        let arrow = |base: f32, tip: f32| solid(&[(base, -5.5), (tip, 0.0), (base, 5.5)]);
        let cross = |x: f32, reach: f32| {
            line(&[(x - reach, -reach), (x + reach, reach)]);
            line(&[(x - reach, reach), (x + reach, -reach)]);
        };
        match self {
            Self::ToStart | Self::ToEnd => {
                let side = if self == Self::ToEnd { 1.0 } else { -1.0 };
                arrow(-5.0 * side, 3.5 * side);
                bar(5.0 * side, 2.0);
            }
            Self::StepBack => line(&[(2.5, -5.0), (-2.5, 0.0), (2.5, 5.0)]),
            Self::StepForward => line(&[(-2.5, -5.0), (2.5, 0.0), (-2.5, 5.0)]),
            Self::Play => arrow(-4.0, 6.0),
            Self::Pause => {
                bar(-3.0, 3.0);
                bar(3.0, 3.0);
            }
            Self::Sound | Self::Muted => {
                solid(&[(-7.0, -2.5), (-3.0, -2.5), (-3.0, 2.5), (-7.0, 2.5)]);
                solid(&[(-4.0, -2.5), (0.0, -6.0), (0.0, 6.0), (-4.0, 2.5)]);
                if self == Self::Muted {
                    cross(5.0, 2.5);
                } else {
                    line(&[(3.0, -4.0), (4.6, -1.5), (4.6, 1.5), (3.0, 4.0)]);
                }
            }
            Self::Menu => painter.extend([-4.5, 0.0, 4.5].map(|y| Shape::circle_filled(at(&(0.0, y)), 1.4, colour))),
            Self::Shown | Self::Hidden => {
                line(&[(-6.5, 0.0), (-2.5, -3.8), (2.5, -3.8), (6.5, 0.0), (2.5, 3.8), (-2.5, 3.8), (-6.5, 0.0)]);
                if self == Self::Hidden {
                    line(&[(-5.5, 5.5), (5.5, -5.5)]);
                } else {
                    painter.circle_filled(centre, 1.8, colour);
                }
            }
            Self::Pin => {
                solid(&[(-2.2, -6.0), (2.2, -6.0), (4.0, 1.5), (-4.0, 1.5)]);
                line(&[(0.0, 1.0), (0.0, 6.5)]);
            }
            Self::Tick => line(&[(-4.5, 0.0), (-1.5, 3.5), (4.5, -4.0)]),
            Self::Marker => solid(&[(-4.5, -5.0), (4.5, -5.0), (4.5, 0.0), (0.0, 5.0), (-4.5, 0.0)]),
            Self::Close => cross(0.0, 4.0),
            Self::Expanded => solid(&[(-4.0, -2.0), (4.0, -2.0), (0.0, 3.0)]),
            Self::Raised => solid(&[(-4.0, 2.0), (0.0, -3.0), (4.0, 2.0)]),
            Self::Collapsed => solid(&[(-2.0, -4.0), (3.0, 0.0), (-2.0, 4.0)]),
            Self::Keyframe => solid(&[(0.0, -4.0), (4.0, 0.0), (0.0, 4.0), (-4.0, 0.0)]),
        }
    }
}
