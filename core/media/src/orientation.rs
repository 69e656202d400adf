//! How stored pictures are turned to stand upright.

use ffmpeg_next::codec::packet::side_data::Type;
use ffmpeg_next::format::stream::Stream;

use ffmpeg_next::frame;

use crate::{Picture, Size};

/// First swap the axes, then mirror.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Orientation {
    swaps_axes: bool,
    mirrors_x: bool,
    mirrors_y: bool,
}

impl Orientation {
    /// By the track's display matrix.
    pub fn of(stream: &Stream<'_>) -> Self {
        let side = stream.side_data().find(|side| side.kind() == Type::DisplayMatrix);
        side.map_or_else(Self::default, |side| Self::of_matrix(side.data()))
    }

    /// By the display matrix that the bitstream gives a picture, if it does.
    pub fn of_frame(frame: &frame::Video) -> Option<Self> {
        frame.side_data(frame::side_data::Type::DisplayMatrix).map(|side| Self::of_matrix(side.data()))
    }

    /// The quarter turn or mirror that is nearest to a display matrix.
    fn of_matrix(bytes: &[u8]) -> Self {
        let matrix: Vec<i32> = bytes.as_chunks().0.iter().map(|&bytes| i32::from_ne_bytes(bytes)).collect();
        // A stored point (p, q) is shown at (xp·p + xq·q, yp·p + yq·q).
        let [xp, yp, _, xq, yq, ..] = matrix[..] else { return Self::default() };
        let swaps_axes = yp.unsigned_abs() > xp.unsigned_abs();
        let (x, y) = if swaps_axes { (xq, yp) } else { (xp, yq) };
        Self { swaps_axes, mirrors_x: x < 0, mirrors_y: y < 0 }
    }

    /// The display matrix that says so.
    pub fn matrix(self) -> Vec<u8> {
        let [x, y] = [self.mirrors_x, self.mirrors_y].map(|mirrors| if mirrors { -(1 << 16) } else { 1_i32 << 16 });
        let [xp, yp, xq, yq] = if self.swaps_axes { [0, y, x, 0] } else { [x, 0, 0, y] };
        [xp, yp, 0, xq, yq, 0, 0, 0, 1 << 30].into_iter().flat_map(i32::to_ne_bytes).collect()
    }

    /// Turns a stored size into the shown one, and back.
    pub fn turn(self, size: Size) -> Size {
        if self.swaps_axes { Size { width: size.height, height: size.width } } else { size }
    }

    pub fn upright(self, stored: Picture) -> Picture {
        if self == Self::default() {
            return stored;
        }
        let size = self.turn(stored.size);
        let pixels = stored.rgba.as_chunks::<4>().0;
        let mut rgba = Vec::with_capacity(stored.rgba.len());
        for y in 0..size.height {
            let y = if self.mirrors_y { size.height - 1 - y } else { y };
            for x in 0..size.width {
                let x = if self.mirrors_x { size.width - 1 - x } else { x };
                let (column, row) = if self.swaps_axes { (y, x) } else { (x, y) };
                rgba.extend(pixels[row * stored.size.width + column]);
            }
        }
        Picture { size, rgba }
    }
}
