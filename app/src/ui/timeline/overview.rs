//! The whole recording in one strip, with its faults and the stretch that the lanes show.

use egui::{CursorIcon, Rangef, Rect, Sense, Stroke, StrokeKind, Ui, vec2};
use hyperframes_model::{Severity, Span};

use super::{Axis, Row, faults};
use crate::state::{Action, Transport};
use crate::ui::look::theme;
use crate::ui::memo::Memo;

#[derive(Default)]
pub struct Overview {
    marks: Memo<(Axis, u64), Vec<(Rangef, Severity)>>,
}

impl Overview {
    pub fn ui(&mut self, ui: &Ui, row: Row<'_>, actions: &mut Vec<Action>) {
        let (session, painter) = (row.session, ui.painter());
        let axis = Axis { span: session.recording().timeline().span(), ..row.axis };
        let track = row.body.shrink2(vec2(0.0, 3.0));
        let view = axis.rect(row.axis.span, track.y_range().expand(1.0), 5.0);
        row.title(ui, "Overview");
        painter.rect_filled(track, 4, theme::grid());
        painter.rect(view, 4, theme::control(), Stroke::new(1.0, theme::dim()), StrokeKind::Inside);
        for &(x, severity) in
            self.marks.get((axis, session.revision), || faults::stretches(axis, session.findings.all()))
        {
            painter.rect_filled(Rect::from_x_y_ranges(x, track.y_range().shrink(1.5)), 1, theme::of_severity(severity));
        }
        painter.rect_filled(axis.rect(Span::instant(session.playhead()), track.y_range(), 1.5), 0, theme::text());

        let response = ui.interact(row.body, ui.scope_id().with("overview"), Sense::CLICK | Sense::DRAG);
        let Some(pointer) = response.clone().on_hover_cursor(CursorIcon::Grab).interact_pointer_pos() else { return };
        if response.double_clicked() {
            actions.push(Action::Playback(Transport::ZoomToFit));
        } else if response.clicked() {
            actions.push(Action::Playback(Transport::GoTo(axis.time_from_x(pointer.x))));
        } else if response.drag_started() && !view.x_range().expand(8.0).contains(pointer.x) {
            actions.push(Action::Playback(Transport::Pan(axis.time_from_x(pointer.x) - row.axis.span.middle())));
        } else if response.drag_delta().x != 0.0 {
            actions.push(Action::Playback(Transport::Pan(axis.length_of(response.drag_delta().x))));
        }
    }
}
