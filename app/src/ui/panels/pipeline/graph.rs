//! Draws the stages in columns by their depth, each with its figures at the playhead.

use egui::epaint::CubicBezierShape;
use egui::{Align2, Color32, Painter, Rect, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2};
use hyperframes_engine::analysis::tune::PipelineTrial;
use hyperframes_model::Time;
use hyperframes_model::pipeline::{Input, StageFigures};

use crate::ui::look::{fonts, paint, theme};

const STREAM_SIZE: egui::Vec2 = vec2(112.0, 24.0);
const STAGE_WIDTH: f32 = 196.0;
const LINE_HEIGHT: f32 = 17.0;
const GAP: egui::Vec2 = vec2(30.0, 8.0);

/// A stage's figures at a time, each with its name and whether it is a trouble.
fn lines(figures: &StageFigures, time: Time) -> [(&'static str, String, bool); 4] {
    let (now, length) = figures.around(time);
    let rate = |frames: usize| format!("{:.0}", frames as f64 / length.as_seconds_f64().max(1e-9));
    let latency = now.latency.map_or("–".to_owned(), |own| format!("{:.0} ms", 1000.0 * own.as_seconds_f64()));
    [
        ("in, out /s", format!("{}, {}", rate(now.frames_in), rate(now.frames_out)), false),
        ("queue", now.queue.to_string(), false),
        ("lost /s", rate(now.lost), now.lost > 0),
        ("latency", latency, false),
    ]
}

fn paint_stage(
    painter: &Painter,
    rect: Rect,
    trial: &PipelineTrial,
    number: usize,
    pinned: Option<&StageFigures>,
    time: Time,
) {
    let (stage, figures) = (&trial.pipeline.stages()[number], &trial.figures[number]);
    let mut line = rect.shrink2(vec2(8.0, 4.0));
    line.set_height(LINE_HEIGHT);
    let (note, colour) = match figures.load(stage) {
        load if trial.bottleneck() == Some(number) => (format!("bottleneck {:.0}%", 100.0 * load), theme::error()),
        load if load > 0.0 => (format!("load {:.0}%", 100.0 * load), theme::dim()),
        _ => (String::new(), theme::dim()),
    };
    let taken = paint::text(painter, line, Align2::RIGHT_CENTER, &note, fonts::small(), colour);
    paint::name(
        painter,
        line.with_max_x(taken.left().min(line.right()) - 4.0),
        &stage.name,
        fonts::strong(13.0),
        theme::text(),
    );
    for (row, (name, text, is_trouble)) in lines(figures, time).into_iter().enumerate() {
        line = line.translate(vec2(0.0, LINE_HEIGHT));
        let colour = if is_trouble { theme::warning() } else { theme::text() };
        let taken = paint::text(painter, line, Align2::RIGHT_CENTER, &text, fonts::figures(), colour);
        let before = pinned.map(|pinned| lines(pinned, time)[row].1.clone()).filter(|before| *before != text);
        let name = before.map_or(name.to_owned(), |before| {
            format!("{} · A {before}", name.split([' ', ',']).next().unwrap_or(name))
        });
        paint::text(
            painter,
            line.with_max_x(taken.left() - 4.0),
            Align2::LEFT_CENTER,
            &name,
            fonts::small(),
            theme::dim(),
        );
    }
}

pub fn ui(ui: &mut Ui, trial: &PipelineTrial, pinned: Option<&PipelineTrial>, time: Time, selected: &mut usize) {
    let (stages, depths) = (trial.pipeline.stages(), trial.pipeline.depths());
    let origin = ui.cursor().min + vec2(2.0, 4.0);
    // Each input has a place once, in the order in which the stages take them.
    let mut places: Vec<(Input, Rect)> = Vec::new();
    let mut bottoms = vec![origin.y; stages.len() + 1];
    let streams = stages.iter().flat_map(|stage| &stage.inputs).filter(|input| matches!(input, Input::Stream(_)));
    for node in streams.copied().chain((0..stages.len()).map(Input::Stage)) {
        let (column, left, size) = match node {
            _ if places.iter().any(|(known, _)| *known == node) => continue,
            Input::Stream(_) => (0, 0.0, STREAM_SIZE),
            Input::Stage(stage) => {
                let left = STREAM_SIZE.x + GAP.x + (STAGE_WIDTH + GAP.x) * depths[stage] as f32;
                (depths[stage] + 1, left, vec2(STAGE_WIDTH, 5.0 * LINE_HEIGHT + 8.0))
            }
        };
        // A stream that feeds a later column passes below the first.
        let feeds_first =
            |(stage, depth): (&hyperframes_model::pipeline::Stage, &usize)| *depth == 0 && stage.inputs.contains(&node);
        if column == 0 && !stages.iter().zip(&depths).any(feeds_first) {
            let first_column =
                depths.iter().filter(|depth| **depth == 0).count() as f32 * (5.0 * LINE_HEIGHT + 8.0 + GAP.y);
            bottoms[0] = bottoms[0].max(origin.y + first_column);
        }
        places.push((node, Rect::from_min_size(egui::pos2(origin.x + left, bottoms[column]), size)));
        bottoms[column] += size.y + GAP.y;
    }
    let place = |node: Input| places.iter().find(|(own, _)| *own == node).map_or(Rect::NOTHING, |(_, rect)| *rect);
    ui.allocate_rect(
        places.iter().fold(Rect::from_pos(origin), |all, (_, rect)| all.union(*rect)).expand(2.0),
        Sense::hover(),
    );

    let painter = ui.painter().clone();
    for (number, stage) in stages.iter().enumerate() {
        for &input in &stage.inputs {
            let holds_back = stage.inputs.len() > 1
                && trial.held_by(number) == Some(input)
                && stage.join != hyperframes_model::pipeline::Join::Merge;
            let stroke = if holds_back { Stroke::new(2.5, theme::warning()) } else { Stroke::new(1.2, theme::faint()) };
            let (from, to) = (place(input).right_center(), place(Input::Stage(number)).left_center());
            let bend = egui::pos2(to.x - GAP.x, from.y);
            painter.line_segment([from, bend], stroke);
            let points = [bend, bend + vec2(0.6 * GAP.x, 0.0), to - vec2(0.6 * GAP.x, 0.0), to];
            painter.add(CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, stroke));
        }
    }
    for &(node, rect) in &places {
        let name = trial.name_of(node);
        let Input::Stage(number) = node else {
            painter.rect(rect, 12, theme::backdrop(), Stroke::new(1.0, theme::border()), StrokeKind::Inside);
            paint::name(&painter, rect.shrink2(vec2(10.0, 0.0)), name, fonts::small(), theme::text());
            continue;
        };
        let response = ui.interact(rect, ui.scope_id().with(number), Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, *selected == number, format!("Stage {name}")));
        let edge =
            if *selected == number { Stroke::new(1.5, theme::accent()) } else { Stroke::new(1.0, theme::border()) };
        let fill = if trial.bottleneck() == Some(number) { theme::error_fill() } else { theme::control() };
        painter.rect(rect, theme::RADIUS, fill, edge, StrokeKind::Inside);
        let before = pinned.and_then(|pinned| {
            Some(&pinned.figures[pinned.pipeline.stages().iter().position(|own| own.name == name)?])
        });
        paint_stage(&painter, rect, trial, number, before, time);
        let figures = &trial.figures[number];
        let held =
            trial.held_by(number).map(|input| format!("\nHeld back by {}", trial.name_of(input))).unwrap_or_default();
        let (all_in, all_out, dropped, queue) =
            (figures.frames_in, figures.frames_out, figures.dropped.total(), figures.peak_queue);
        if response
            .on_hover_text(format!("In all: {all_in} in, {all_out} out, {dropped} dropped, a queue of {queue}{held}"))
            .clicked()
        {
            *selected = number;
        }
    }
}
