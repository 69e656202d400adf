//! The grid that gives cameras the most room.

use egui::{Rect, Vec2, vec2};

pub const CAPTION_HEIGHT: f32 = 20.0;
const SPACING: f32 = 6.0;

/// For pictures of these sizes, the places that they take on screen. Each has its caption above it.
pub fn cells(area: Rect, sizes: &[Vec2]) -> Vec<Rect> {
    let gutter = vec2(SPACING, CAPTION_HEIGHT);
    let fitted = |columns: usize| {
        let grid = vec2(columns as f32, sizes.len().div_ceil(columns) as f32);
        let room = ((area.size() + vec2(SPACING, 0.0)) / grid - gutter).max(Vec2::splat(2.0));
        sizes.iter().map(move |&size| (size * (room / size).min_elem()).floor().max(Vec2::splat(2.0)))
    };
    let coverage = |&columns: &usize| fitted(columns).map(|size| size.x * size.y).sum::<f32>();
    let columns = (1..=sizes.len()).max_by(|a, b| coverage(a).total_cmp(&coverage(b))).unwrap_or(1);
    let sizes: Vec<Vec2> = fitted(columns).collect();
    let height = |row: &[Vec2]| row.iter().map(|size| size.y).fold(0.0, f32::max) + gutter.y;
    let mut top = area.center().y - sizes.chunks(columns).map(height).sum::<f32>() / 2.0;
    let mut cells = Vec::new();
    for row in sizes.chunks(columns) {
        let mut left = area.center().x - (row.iter().map(|size| size.x + gutter.x).sum::<f32>() - gutter.x) / 2.0;
        for &size in row {
            cells.push(Rect::from_min_size(egui::pos2(left, top + gutter.y).round(), size));
            left += size.x + gutter.x;
        }
        top += height(row);
    }
    cells
}
