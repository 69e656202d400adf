//! One lane for each stream. Lanes share the room that there is, and scroll when it runs out.

use std::sync::Arc;

use egui::scroll_area::ScrollSource;
use egui::{CursorIcon, Rangef, Rect, ScrollArea, Sense, Stroke, Ui, vec2};
use hyperframes_engine::formats::{Content, SourceKey};
use hyperframes_engine::recording::{Alignment, StreamRef};
use hyperframes_model::{Delta, Severity, StreamKind};

use super::curves::Curves;
use super::filmstrip::Filmstrip;
use super::waveform::WaveformLane;
use super::{Axis, ROW_HEIGHT, Row, events, faults, header};
use crate::state::{Action, Edit};
use crate::ui::look::theme;
use crate::ui::memo::Memo;

const USUAL_HEIGHT: f32 = 40.0;
const MAX_STRETCH: f32 = 3.0;

pub enum Signal {
    Pictures(Filmstrip),
    Sound(WaveformLane),
    Curves(Curves),
    Events,
}

pub struct Lane {
    content: Content,
    pub signal: Signal,
    pub is_collapsed: bool,
    chosen_height: Option<f32>,
    marks: Memo<(Axis, u64), Vec<(Rangef, Severity)>>,
}

#[derive(Default)]
pub struct Lanes {
    all: Vec<Lane>,
    /// The source that is being dragged, and how far.
    dragged: Option<(SourceKey, Delta)>,
}

impl Lanes {
    /// Lanes keep their state when other files come and go.
    fn follow<'a>(&mut self, streams: impl ExactSizeIterator<Item = StreamRef<'a>> + Clone) {
        if streams.len() != self.all.len()
            || streams.clone().zip(&self.all).any(|(each, lane)| !lane.content.is(each.content))
        {
            let mut old = std::mem::take(&mut self.all);
            let mut kept =
                |each: StreamRef<'_>| Some(old.swap_remove(old.iter().position(|lane| lane.content.is(each.content))?));
            self.all = streams.map(|each| kept(each).unwrap_or_else(|| Lane::new(each))).collect();
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, all: Row<'_>, actions: &mut Vec<Action>) {
        let streams = all.session.recording().streams();
        self.follow(streams.clone());
        let [fixed, usual] = [0.0, 1.0].map(|stretch| self.all.iter().map(|lane| lane.height(stretch)).sum::<f32>());
        let stretch = ((all.body.height() - 4.0 - fixed) / (usual - fixed).max(1.0)).clamp(1.0, MAX_STRETCH);
        let source = ScrollSource::SCROLL_BAR | ScrollSource::MOUSE_WHEEL;
        ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).scroll_source(source).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (each, lane) in streams.zip(&mut self.all) {
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), lane.height(stretch)));
                if ui.is_rect_visible(rect) {
                    let mut ui = ui.new_child(egui::UiBuilder::new().id_salt(each.index).max_rect(rect));
                    let row = all.at(rect.y_range());
                    let shift = self
                        .dragged
                        .as_ref()
                        .filter(|(key, _)| *key == each.source.file.identity)
                        .map(|(_, shift)| *shift);
                    let axis = Axis { span: row.axis.span + (Delta::ZERO - shift.unwrap_or_default()), ..row.axis };
                    lane.ui(&mut ui, Row { axis, ..row }, each, actions);
                    drag_ui(&ui, row, each, &mut self.dragged, actions);
                }
            }
        });
    }
}

/// With Shift, a drag moves the lane's source instead of the playhead.
fn drag_ui(
    ui: &Ui,
    row: Row<'_>,
    each: StreamRef<'_>,
    dragged: &mut Option<(SourceKey, Delta)>,
    actions: &mut Vec<Action>,
) {
    let key = &each.source.file.identity;
    let id = ui.scope_id().with("move");
    if !ui.input(|input| input.modifiers.shift) && dragged.is_none() {
        return;
    }
    let response = ui.interact(row.body, id, Sense::DRAG).on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
    if let Some(distance) = response.total_drag_delta().filter(|_| response.dragged()) {
        let shift = row.axis.length_of(distance.x);
        *dragged = Some((Arc::clone(key), shift));
        response.show_tooltip_text(format!(
            "{} {}",
            shift.abs(),
            if shift < Delta::ZERO { "earlier" } else { "later" }
        ));
        ui.ctx().request_repaint();
    } else if let Some((_, shift)) = dragged.take_if(|(own, _)| own == key && ui.ctx().dragged_id().is_none()) {
        let place = row.session.recording().place_of(each.source);
        let is_dropped = !ui.input(|input| input.pointer.any_down());
        if is_dropped && shift != Delta::ZERO {
            actions.push(Edit::by_hand(key, Alignment { start: place.start + shift, ..place }).into());
        }
    }
}

impl Lane {
    fn new(each: StreamRef<'_>) -> Self {
        let signal = match each.content {
            Content::Video(_) => Signal::Pictures(Filmstrip::default()),
            Content::Audio(_) => Signal::Sound(WaveformLane::default()),
            Content::Table(table) if table.channels.is_empty() => Signal::Events,
            Content::Table(table) => Signal::Curves(Curves::new(table)),
        };
        Self { content: each.content.clone(), signal, is_collapsed: false, chosen_height: None, marks: Memo::default() }
    }

    fn height(&self, stretch: f32) -> f32 {
        match self.chosen_height {
            _ if self.is_collapsed => ROW_HEIGHT,
            Some(height) => height,
            None if self.content.kind() == StreamKind::Event => ROW_HEIGHT + 2.0,
            None => (USUAL_HEIGHT * stretch).floor(),
        }
    }

    fn ui(&mut self, ui: &mut Ui, row: Row<'_>, each: StreamRef<'_>, actions: &mut Vec<Action>) {
        header::ui(ui, row, each, self, actions);
        let (session, painter) = (row.session, row.painter(ui));
        let inner = row.at(row.body.y_range().shrink(2.0));
        let y = inner.body.y_range();
        match (&mut self.signal, each.content) {
            _ if !each.stream.span().overlaps(row.axis.span) => {}
            _ if self.is_collapsed => {
                painter.rect_filled(row.axis.rect(each.stream.span(), y.shrink(6.0), 2.0), 2, theme::control_hovered());
            }
            (Signal::Pictures(filmstrip), Content::Video(track)) => filmstrip.paint(ui, inner, each, track),
            (Signal::Sound(waveform), Content::Audio(track)) => waveform.paint(ui, inner, each, track),
            (Signal::Curves(curves), Content::Table(table)) => curves.ui(ui, inner, each.stream, table),
            (_, Content::Table(table)) => events::paint(ui, inner, each.stream, &table.labels),
            _ => {}
        }
        let marks = || faults::stretches(row.axis, session.findings.marks_of(each.index));
        faults::paint_stretches(&painter, y, self.marks.get((row.axis, session.revision), marks));
        faults::paint_gaps(&painter, row.axis, y, each.stream);
        row.tooltip(ui, |x| self.describe(row, each, x));

        let edge = Rect::from_x_y_ranges(row.header.x_range(), Rangef::point(row.header.bottom() - 1.0).expand(2.5));
        let handle = ui.interact(edge, ui.scope_id().with("height"), Sense::CLICK | Sense::DRAG);
        let colour = if handle.hovered() || handle.dragged() { theme::accent() } else { theme::border() };
        ui.painter().hline(
            edge.x_range(),
            row.header.top().round() + row.header.height() - 0.5,
            Stroke::new(1.0, colour),
        );
        if handle.double_clicked() {
            self.chosen_height = None;
        } else if let Some(pointer) = handle.interact_pointer_pos().filter(|_| handle.dragged()) {
            self.chosen_height = Some((pointer.y - row.body.top()).clamp(ROW_HEIGHT, 600.0).round());
            self.is_collapsed = false;
        }
        handle.on_hover_and_drag_cursor(CursorIcon::ResizeVertical);
    }

    /// The fault at `x` if there is one, else the frame.
    fn describe(&self, row: Row<'_>, each: StreamRef<'_>, x: f32) -> Option<String> {
        let (stream, time) = (each.stream, row.axis.time_from_x(x));
        let near = hyperframes_model::Span::new(row.axis.time_from_x(x - 3.0), row.axis.time_from_x(x + 3.0));
        if let Some(gap) = stream.gap_from(near.start).filter(|gap| gap.span.overlaps(near)) {
            return Some(format!(
                "Gap: {} missing\n{} – {}",
                stream.kind().counted(gap.count),
                gap.span.start,
                gap.span.end
            ));
        }
        let is_near = |located: &&hyperframes_engine::recording::TimelineFinding| {
            located.finding.span.is_some_and(|span| span.overlaps(near))
        };
        let faults = row.session.findings.marks_of(each.index).filter(is_near).take(3);
        let mut lines: Vec<String> = faults.map(|located| located.finding.message.clone()).collect();
        let frame = if stream.kind() == StreamKind::Event { stream.frame_at(near.end) } else { stream.frame_at(time) };
        if let Some(frame) = frame.filter(|_| near.start < stream.span().end) {
            lines.push(format!("No. {frame} at {:.6}", stream.time_of(frame)));
            match (&self.signal, each.content) {
                (Signal::Curves(curves), Content::Table(table)) => lines.extend(
                    curves
                        .shown(table)
                        .take(16)
                        .map(|(_, channel)| format!("{}  {}", channel.name, channel.values.at(frame))),
                ),
                (_, Content::Table(table)) => {
                    lines.extend(table.labels.get(frame).map(|label| label.chars().take(400).collect()))
                }
                _ => {}
            }
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
