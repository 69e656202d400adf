//! The scenes, and on request the scores of their boundaries against the threshold.

use egui::{Align2, Popup, Rangef, Rect, Sense, SetOpenCommand, Shape, Slider, Stroke, Ui, UiBuilder, pos2, vec2};
use hyperframes_engine::schema::settings::{Sensitivity, Settings};
use hyperframes_model::assemble::{Cut, Window};

use super::{ROW_HEIGHT, Row};
use crate::state::{Action, Edit, Landmark, Transport};
use crate::ui::look::icons::Icon;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::panels::menus;

fn visible(row: Row<'_>, spacing: f32) -> impl Iterator<Item = Window> {
    let scenes = &row.session.cutting.scenes;
    row.axis.thinned(spacing, |from| scenes.at(from).map(|scene| (scene.span, scene))).map(|(_, scene)| scene)
}

/// Its number, and why it begins.
fn label(row: Row<'_>, scene: Window) -> String {
    let (boundaries, start) = (&row.session.cutting.landmarks.boundaries, scene.span.start);
    let boundary = boundaries.get(boundaries.partition_point(|(_, boundary)| boundary.at < start));
    match boundary.filter(|(_, boundary)| boundary.at == start) {
        _ if scene.index == 0 => "0".to_owned(),
        _ if row.session.cutting.landmarks.markers.binary_search(&start).is_ok() => format!("{} · marker", scene.index),
        Some((_, boundary)) => format!("{} · {}", scene.index, boundary.kind.name()),
        None => format!("{} · split by length", scene.index),
    }
}

pub fn ui(ui: &mut Ui, row: Row<'_>, actions: &mut Vec<Action>) {
    let (painter, top) = (row.painter(ui), row.body.top());
    row.title(ui, "Scenes");
    for scene in visible(row, 2.0) {
        let rect =
            row.axis.rect(scene.span, Rangef::new(top + 1.0, top + ROW_HEIGHT - 1.0), 3.0).shrink2(vec2(0.5, 0.0));
        painter.rect_filled(rect, 3, theme::scene_fill());
        let room = rect.intersect(row.body).shrink2(vec2(7.0, 0.0));
        paint::text(&painter, room, Align2::LEFT_CENTER, &label(row, scene), fonts::small(), theme::scene_text());
    }
    for &marker in row.session.cutting.landmarks.markers.iter().filter(|&&marker| row.axis.span.contains(marker)) {
        Icon::Marker.paint(&painter, pos2(row.axis.x_from_time(marker), top + 6.0), theme::warning());
    }
    menu_ui(ui, row, actions);
    row.tooltip(ui, |x| {
        let scene = row.session.cutting.scenes.at(row.axis.time_from_x(x))?;
        Some(format!("Scene {}\n{} – {}", label(row, scene), scene.span.start, scene.span.end))
    });
    if row.session.preferences.overlays.scores {
        let scores = row.at(Rangef::new(top + ROW_HEIGHT, row.body.bottom()));
        paint_scores(ui, scores);
        sensitivity_ui(ui, scores, actions);
    }
}

/// It senses no click of its own, which would keep the row from scrubbing.
fn menu_ui(ui: &Ui, row: Row<'_>, actions: &mut Vec<Action>) {
    let id = ui.scope_id().with("scene menu");
    let response = ui.interact(row.body, id, Sense::hover());
    let click = ui.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.secondary_clicked()));
    let click = click.filter(|_| response.contains_pointer());
    actions.extend(click.map(|pointer| Action::Playback(Transport::Scrub(row.axis.time_from_x(pointer.x)))));
    Popup::menu(&response).open_memory(click.map(|_| SetOpenCommand::Bool(true))).at_pointer_fixed().show(|ui| {
        menus::item(ui, "Keep this scene", true, Edit::Take(Landmark::Scene).into(), actions);
        menus::item(ui, "Set a marker here", true, Edit::Marker.into(), actions);
        menus::item(ui, "Remove the boundary at its start", true, Edit::RemoveBoundary.into(), actions);
    });
}

fn paint_scores(ui: &Ui, row: Row<'_>) {
    let (session, painter, y) = (row.session, row.painter(ui), row.body.y_range().shrink(2.0));
    let y_of = |score: f32| y.max - score * y.span();
    let mut highest = vec![0.0_f32; paint::whole(row.body.width()) + 1];
    for (each, analysis) in session.recording().streams().zip(session.document.analyses()) {
        let from = each.stream.source_from_timeline(row.axis.span.start);
        let later = &analysis.candidates[analysis.candidates.partition_point(|candidate| candidate.at < from)..];
        for candidate in later.iter().filter(|candidate| candidate.kind.is_shot_change()) {
            let x = row.axis.x_from_time(each.stream.timeline_from_source(candidate.at));
            let Some(column) = highest.get_mut(paint::whole(x - row.body.left())) else { break };
            *column = column.max(candidate.score);
        }
    }
    let threshold = session.cutting.settings.sensitivity.threshold();
    painter.hline(row.axis.x, y.max, Stroke::new(1.0, theme::scene_fill()));
    for (x, score) in paint::steps(row.body.left(), 1.0).zip(highest).filter(|&(_, score)| score > 0.0) {
        let colour = if score >= threshold { theme::scene_text() } else { theme::scene_line().gamma_multiply(0.6) };
        painter.rect_filled(Rect::from_x_y_ranges(x..=x + 1.5, y_of(score)..=y.max), 0, colour);
    }
    let ends = [row.body.left(), row.body.right()].map(|x| pos2(x, y_of(threshold)));
    painter.extend(Shape::dashed_line(&ends, Stroke::new(1.0, theme::dim()), 5.0, 5.0));
}

fn sensitivity_ui(ui: &mut Ui, row: Row<'_>, actions: &mut Vec<Action>) {
    let settings = &row.session.cutting.settings;
    let mut share = settings.sensitivity.0;
    let mut ui = ui.new_child(UiBuilder::new().max_rect(row.header.shrink2(vec2(12.0, 0.0))));
    let width = ui.available_width();
    ui.label(widgets::dim(format!("Sensitivity {share:.2}")).small());
    if widgets::slider(&mut ui, "Sensitivity", width, Slider::new(&mut share, 0.05..=0.95)).changed() {
        actions.push(Settings { sensitivity: Sensitivity(share), ..settings.clone() }.into());
    }
}

pub fn paint_boundaries(ui: &Ui, lanes: Row<'_>) {
    let painter = lanes.painter(ui);
    let scenes = &lanes.session.cutting.scenes;
    // A split at the greatest length marks nothing in the footage.
    let is_found = |scene: &Window| {
        scene.index.checked_sub(1).and_then(|index| scenes.get(index)).is_some_and(|before| before.cut != Cut::Max)
    };
    for scene in visible(lanes, 12.0).filter(|scene| scene.span.start > lanes.axis.span.start && is_found(scene)) {
        let ends = [lanes.body.top(), lanes.body.bottom()].map(|y| pos2(lanes.axis.x_from_time(scene.span.start), y));
        painter.extend(Shape::dashed_line(&ends, Stroke::new(1.2, theme::scene_line()), 5.0, 4.0));
    }
}
