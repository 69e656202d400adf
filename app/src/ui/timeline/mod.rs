//! The timeline: rows about the whole recording, and below them a lane for each stream.

mod closing;
mod curves;
mod events;
pub mod faults;
mod filmstrip;
mod header;
mod heights;
mod hyperframes;
mod in_and_out;
mod lane;
mod lanes;
mod marks;
mod overview;
mod ruler;
mod scenes;
mod skew;
mod waveform;

use egui::{Align2, Painter, Rangef, Rect, Sense, Shape, Stroke, Ui, UiBuilder, pos2, vec2};
use hyperframes_model::Span;

use self::hyperframes::HyperframeRow;
use self::lanes::Lanes;
use self::marks::MarkRow;
use self::overview::Overview;
use super::axis::Axis;
use super::look::{fonts, paint, theme};
use crate::state::{Action, Footage, Session};

const HEADER_WIDTH: f32 = 190.0;
const ROW_HEIGHT: f32 = 19.0;
const OVERVIEW_HEIGHT: f32 = 15.0;

/// A row of the timeline, with its header on the left.
#[derive(Clone, Copy)]
struct Row<'a> {
    session: &'a Session,
    footage: Footage<'a>,
    axis: Axis,
    header: Rect,
    body: Rect,
}

impl Row<'_> {
    fn at(self, y: Rangef) -> Self {
        let [header, body] = [self.header, self.body].map(|rect| Rect::from_x_y_ranges(rect.x_range(), y));
        Self { header, body, ..self }
    }

    fn painter(self, ui: &Ui) -> Painter {
        ui.painter().with_clip_rect(self.body)
    }

    fn title(self, ui: &Ui, title: &str) {
        let room =
            Rect::from_min_size(self.header.min, vec2(self.header.width(), ROW_HEIGHT.min(self.header.height())))
                .shrink2(vec2(12.0, 0.0));
        paint::text(ui.painter(), room, Align2::LEFT_CENTER, title, fonts::small(), theme::dim());
    }

    /// Shows what `describe` says of the place under a resting pointer.
    fn tooltip(self, ui: &Ui, describe: impl FnOnce(f32) -> Option<String>) {
        let response = ui.interact(self.body, ui.scope_id().with(self.body.top().to_bits()), Sense::hover());
        let pointer = ui
            .pointer_hover_pos()
            .filter(|_| response.contains_pointer() && ui.input(|input| !input.pointer.any_down()));
        if let Some(text) = pointer.and_then(|pointer| describe(pointer.x)) {
            response.on_hover_text_at_pointer(text);
        }
    }
}

#[derive(Default)]
pub struct TimelinePanel {
    overview: Overview,
    hyperframes: HyperframeRow,
    pinned: HyperframeRow,
    skew: skew::SkewLane,
    lanes: Lanes,
    /// The segments, and then each tier.
    marks: Vec<MarkRow>,
}

impl TimelinePanel {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        let all = ui.available_rect_before_wrap();
        let header = all.with_max_x(all.left() + HEADER_WIDTH.min(0.4 * all.width()));
        let body = all.with_min_x(header.right() + 8.0).with_max_x(all.right() - 12.0);
        let axis = Axis { span: session.playback.view.span(), x: body.x_range() };
        let whole = Row { session, footage: session.footage(), axis, header, body };
        ui.painter().rect_filled(header, 0, theme::panel());

        let mut top = all.top() + 2.0;
        let mut next_row = |height: f32| {
            top += height;
            whole.at(Rangef::new(top - height, top))
        };
        let [overview, ruler, hyperframes] = [OVERVIEW_HEIGHT, ROW_HEIGHT, ROW_HEIGHT - 2.0].map(&mut next_row);
        let pinned = session.cutting.pinned.as_ref().map(|windowing| (next_row(ROW_HEIGHT), windowing));
        let closing = session.cutting.is_tuning.then(|| next_row(ROW_HEIGHT));
        let stream = |id| session.recording().stream_with_id(id);
        let skewed = session.panes.skew.as_ref().and_then(|[of, to]| Some([stream(of)?, stream(to)?]));
        let skew = skewed.map(|streams| (next_row(skew::HEIGHT), streams));
        let scenes = next_row(if session.preferences.overlays.scores { 3.0 * ROW_HEIGHT } else { ROW_HEIGHT });
        let tiers = session.reviewing.review.tiers.iter().map(|tier| Some(tier.name.as_str()));
        self.marks.resize_with(1 + tiers.len(), MarkRow::default);
        let marks = self.marks.iter_mut().zip([None].into_iter().chain(tiers));
        let marks: Vec<_> = marks.map(|(marks, tier)| (next_row(marks.height(session, tier)), marks, tier)).collect();
        let lanes = whole.at(Rangef::new(top + 3.0, all.bottom().max(top + 3.0)));
        let scrubbed = whole.at(Rangef::new(ruler.body.top(), all.bottom()));
        ui.painter().hline(all.x_range(), top + 1.5, Stroke::new(1.0, theme::border()));

        let response =
            ui.interact(scrubbed.body.expand2(vec2(6.0, 0.0)), ui.scope_id().with("scrub"), Sense::CLICK | Sense::DRAG);
        // Over the lanes, the bare wheel is left to scroll them.
        axis.pointer_ui(ui, &response, ui.pointer_hover_pos().is_some_and(|pointer| pointer.y < top), actions);
        self.overview.ui(ui, overview, actions);
        ruler::paint(ui, ruler);
        let title = if session.cutting.windowing.parts.len() > 1 {
            format!("Batches with {}", session.recording().stream(session.playback.lead).stream.id())
        } else {
            "Hyperframes".to_owned()
        };
        self.hyperframes.ui(ui, hyperframes, &title, session.part());
        if let Some((row, windowing)) = pinned {
            let [window, watermark] =
                ["window", "watermark"].map(|name| crate::wording::setting(name, &windowing.settings));
            self.pinned.ui(ui, row, &format!("A: {window} + {watermark}"), windowing.part_of(session.playback.lead));
        }
        if let Some(row) = closing {
            closing::ui(ui, row);
        }
        if let Some((row, streams)) = skew {
            self.skew.ui(ui, row, streams);
        }
        scenes::ui(ui, scenes, actions);
        if session.preferences.overlays.windows {
            self.hyperframes.paint_boundaries(ui, lanes);
        }
        ui.scope_builder(UiBuilder::new().max_rect(Rect::from_x_y_ranges(all.x_range(), lanes.body.y_range())), |ui| {
            ui.shrink_clip_rect(ui.max_rect());
            self.lanes.ui(ui, lanes, actions)
        });
        for (row, marks, tier) in marks {
            marks.ui(ui, row, tier, actions);
        }
        in_and_out::paint(ui, scrubbed);
        if session.preferences.overlays.scenes {
            scenes::paint_boundaries(ui, lanes);
        }
        if closing.is_some() {
            closing::paint_watermark(ui, whole.at(Rangef::new(hyperframes.body.top(), all.bottom())));
        }
        paint_playhead(ui, scrubbed);
    }
}

fn paint_playhead(ui: &Ui, row: Row<'_>) {
    let playhead = row.session.playhead();
    if row.axis.span.overlaps(Span::instant(playhead)) {
        let (x, top) = (row.axis.x_from_time(playhead), row.body.top() + 2.0);
        ui.painter().vline(x, top..=row.body.bottom(), Stroke::new(1.5, theme::text()));
        let head = vec![pos2(x - 6.0, top), pos2(x + 6.0, top), pos2(x, top + 8.0)];
        ui.painter().add(Shape::convex_polygon(head, theme::text(), Stroke::NONE));
    }
}
