//! One stream's lane: its signal, and over that its faults and its own annotations.

use egui::{CursorIcon, Rangef, Rect, Sense, Stroke, Ui};
use hyperframes_engine::formats::Content;
use hyperframes_engine::recording::StreamRef;
use hyperframes_engine::schema::workspace;
use hyperframes_model::{Severity, Span, StreamKind};

use super::curves::Curves;
use super::filmstrip::Filmstrip;
use super::waveform::WaveformLane;
use super::{Axis, Row, events, faults, header, heights};
use crate::state::{Action, Look, Take};
use crate::ui::curves::figure;
use crate::ui::look::theme;
use crate::ui::memo::Memo;

enum Signal {
    Pictures(Filmstrip),
    Sound(WaveformLane),
    Curves(Curves),
    Events,
}

pub struct Lane {
    content: Content,
    signal: Signal,
    marks: Memo<(Axis, u64), Vec<(Rangef, Severity)>>,
    /// Where a stream without a rate has frames.
    activity: Memo<(Axis, Span), Vec<Rangef>>,
}

fn activity(axis: Axis, each: StreamRef<'_>) -> Vec<Rangef> {
    let next = |from| events::next_frame(each.stream, from);
    let mut stretches: Vec<Rangef> = Vec::new();
    for x in axis.thinned(2.0, next).map(|(span, _)| axis.x_from_time(span.start)) {
        match stretches.last_mut().filter(|last| x <= last.max + 2.0) {
            Some(last) => last.max = x + 2.0,
            None => stretches.push(Rangef::new(x, x + 2.0)),
        }
    }
    stretches
}

impl Lane {
    pub fn new(each: StreamRef<'_>) -> Self {
        let signal = match each.content {
            Content::Video(_) => Signal::Pictures(Filmstrip::default()),
            Content::Audio(_) => Signal::Sound(WaveformLane::default()),
            Content::Table(table) if table.channels.is_empty() => Signal::Events,
            Content::Table(_) => Signal::Curves(Curves::default()),
        };
        Self { content: each.content.clone(), signal, marks: Memo::default(), activity: Memo::default() }
    }

    pub fn shows(&self, each: StreamRef<'_>) -> bool {
        self.content.is(each.content)
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        row: Row<'_>,
        each: StreamRef<'_>,
        is_collapsed: bool,
        actions: &mut Vec<Action>,
    ) {
        header::ui(ui, row, each, is_collapsed, actions);
        let (session, painter) = (row.session, row.painter(ui));
        let inner = row.at(row.body.y_range().shrink((0.12 * row.body.height()).min(2.0)));
        let y = inner.body.y_range();
        match (&mut self.signal, each.content) {
            _ if !each.stream.span().overlaps(row.axis.span) => {}
            _ if is_collapsed => self.paint_strip(ui, inner, each),
            (Signal::Pictures(filmstrip), Content::Video(track)) => filmstrip.paint(ui, inner, each, track),
            (Signal::Sound(waveform), Content::Audio(track)) => waveform.paint(ui, inner, each, track),
            (Signal::Curves(curves), Content::Table(table)) => curves.paint(ui, inner, each, table),
            (_, Content::Table(table)) => events::paint(ui, inner, each.stream, &table.labels),
            _ => {}
        }
        if row.footage.take == Take::Open {
            let marks = || faults::stretches(row.axis, session.findings.marks_of(each.index));
            faults::paint_stretches(&painter, y, self.marks.get((row.axis, session.revision), marks));
            let own =
                session.reviewing.annotations.iter().filter(|own| own.tag.stream.as_deref() == Some(each.stream.id()));
            for annotation in own.filter(|own| own.touches(row.axis.span)) {
                let colour = theme::of_colour(session.reviewing.colour_of(&annotation.tag));
                painter.rect_filled(row.axis.rect(annotation.span(), Rangef::new(y.max - 3.0, y.max), 4.0), 1, colour);
            }
            if row.body.height() >= heights::THIN {
                height_ui(ui, row, each, actions);
            }
        }
        faults::paint_gaps(&painter, row.axis, y, each.stream);
        row.tooltip(ui, |x| Self::describe(row, each, x));
    }

    fn paint_strip(&mut self, ui: &Ui, row: Row<'_>, each: StreamRef<'_>) {
        let (painter, y) =
            (row.painter(ui), Rangef::point(row.body.center().y).expand((0.5 * row.body.height()).min(3.0)));
        if each.stream.timing().rate_hz().is_some() {
            painter.rect_filled(row.axis.rect(each.stream.span(), y, 2.0), 0, theme::ok_fill());
            return;
        }
        for &x in self.activity.get((row.axis, each.stream.span()), || activity(row.axis, each)) {
            painter.rect_filled(Rect::from_x_y_ranges(x, y), 0, theme::faint());
        }
    }

    /// The fault at `x` if there is one, else the frame.
    fn describe(row: Row<'_>, each: StreamRef<'_>, x: f32) -> Option<String> {
        let (stream, time) = (each.stream, row.axis.time_from_x(x));
        let near = Span::new(row.axis.time_from_x(x - 3.0), row.axis.time_from_x(x + 3.0));
        if let Some(gap) = stream.gap_from(near.start).filter(|gap| gap.span.overlaps(near)) {
            return Some(format!(
                "{}: a gap, with {} missing\n{} – {}",
                each.label,
                stream.kind().counted(gap.count),
                gap.span.start,
                gap.span.end
            ));
        }
        let is_near = |located: &&hyperframes_engine::recording::TimelineFinding| {
            located.finding.span.is_some_and(|span| span.overlaps(near))
        };
        let faults = row
            .session
            .findings
            .marks_of(each.index)
            .filter(is_near)
            .take(if row.footage.take == Take::Open { 3 } else { 0 });
        let mut lines: Vec<String> = faults.map(|located| located.finding.message.clone()).collect();
        let frame = if stream.kind() == StreamKind::Event { stream.frame_at(near.end) } else { stream.frame_at(time) };
        if let Some(frame) = frame.filter(|_| near.start < stream.span().end) {
            lines.push(format!("{}: No. {frame} at {:.6}", each.label, stream.time_of(frame)));
            if let Some(table) = each.content.table() {
                let shown = row
                    .session
                    .lane_channels(row.footage, each)
                    .into_iter()
                    .take(16)
                    .map(|index| &table.channels[index]);
                lines.extend(shown.map(|channel| format!("{}  {}", channel.name, figure(channel.values.at(frame)))));
                lines.extend(table.labels.get(frame).map(|label| label.chars().take(400).collect()));
            }
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

fn height_ui(ui: &Ui, row: Row<'_>, each: StreamRef<'_>, actions: &mut Vec<Action>) {
    let edge = Rect::from_x_y_ranges(row.header.x_range(), Rangef::point(row.header.bottom() - 1.0).expand(1.5));
    let handle = ui.interact(edge, ui.scope_id().with("height"), Sense::CLICK | Sense::DRAG);
    if handle.hovered() || handle.dragged() {
        ui.painter().hline(edge.x_range(), edge.center().y, Stroke::new(1.0, theme::accent()));
    }
    let dragged = handle.interact_pointer_pos().filter(|_| handle.drag_delta().y != 0.0);
    let height = dragged.map(|pointer| (pointer.y - row.body.top()).max(20.0).round());
    if handle.double_clicked() || height.is_some() {
        actions.push(
            Look::Lane(each.index, workspace::Lane { height, collapsed: None, ..row.session.lane(each).clone() })
                .into(),
        );
    }
    handle.on_hover_and_drag_cursor(CursorIcon::ResizeVertical);
}
