//! An answer over the span that the lanes show: its curve, and where it holds.

use egui::{Align2, Rangef, Rect, Sense, Stroke, Ui, pos2};
use hyperframes_engine::recording::condition::Signal;
use hyperframes_model::{Delta, Span, Time};

use crate::state::{Action, Session, Transport};
use crate::ui::look::{fonts, paint, theme};
use crate::ui::memo::Memo;

/// The least and the greatest value of a signal in each column of pixels.
type Extents = Vec<Option<[f64; 2]>>;

#[derive(Default)]
pub struct Curve {
    /// They are kept, because finding them for an hour of data takes milliseconds.
    columns: Memo<(u64, Span, usize), Extents>,
}

fn spell(value: f64) -> String {
    match value.abs() {
        _ if value.is_nan() => "unknown".to_owned(),
        size if size > 0.0 && !(1e-3..1e7).contains(&size) => format!("{value:.3e}"),
        _ => format!("{value:.3}").trim_end_matches('0').trim_end_matches('.').to_owned(),
    }
}

impl Curve {
    /// `revision` changes with `signal`, whose `title` is shown with its value at the playhead.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "pixels are few")]
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        (revision, title, signal): (u64, &str, &Signal),
        hits: &[Span],
        actions: &mut Vec<Action>,
    ) {
        let (response, painter) =
            ui.allocate_painter(ui.available_size().max([40.0, 40.0].into()), Sense::click_and_drag());
        let (rect, view) = (response.rect, session.playback.view.span());
        let count = rect.width() as usize;
        let edge = |column: usize| view.start + view.length().scaled(column, count);
        let columns = self.columns.get((revision, view, count), || {
            (0..count).map(|column| signal.extent(Span::new(edge(column), edge(column + 1)))).collect()
        });
        let x_of = |time: Time| {
            rect.left() + rect.width() * ((time - view.start).as_nanos_f64() / view.length().as_nanos_f64()) as f32
        };
        painter.rect_filled(rect, 3, ui.visuals().extreme_bg_color);
        for column in (0..count).filter(|&column| {
            let next = hits.get(hits.partition_point(|hit| hit.end <= edge(column)));
            next.is_some_and(|hit| hit.start < edge(column + 1))
        }) {
            let left = rect.left() + column as f32;
            painter.rect_filled(Rect::from_x_y_ranges(left..=left + 1.0, rect.y_range()), 0, theme::selection());
        }
        let known = columns.iter().flatten().copied();
        if let Some([least, most]) = known.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]) {
            let plot = rect.shrink2([0.0, 6.0].into()).with_min_y(rect.top() + 20.0);
            let y_of = |value: f64| {
                plot.bottom()
                    - plot.height() * if most > least { ((value - least) / (most - least)) as f32 } else { 0.5 }
            };
            for (column, [low, high]) in columns.iter().enumerate().filter_map(|(column, own)| Some((column, (*own)?)))
            {
                let heights = Rangef::new(y_of(high) - 0.6, y_of(low) + 0.6);
                painter.vline(rect.left() + column as f32 + 0.5, heights, Stroke::new(1.0, theme::accent()));
            }
            let range = format!("{} to {}", spell(least), spell(most));
            paint::text(&painter, rect.shrink(4.0), Align2::RIGHT_TOP, &range, fonts::small(), theme::dim());
        }
        let value = format!("{title}: {}", spell(signal.at(session.playhead())));
        paint::text(
            &painter,
            rect.shrink(4.0).with_max_x(rect.right() - 110.0),
            Align2::LEFT_TOP,
            &value,
            fonts::small(),
            theme::text(),
        );
        let x = x_of(session.playhead());
        painter.line_segment([pos2(x, rect.top() + 18.0), pos2(x, rect.bottom())], Stroke::new(1.0, theme::text()));
        if let Some(pointer) = response.interact_pointer_pos() {
            let share = f64::from(((pointer.x - rect.left()) / rect.width()).clamp(0.0, 1.0));
            actions.push(
                Transport::Scrub(view.start + Delta::from_nanos_f64(share * view.length().as_nanos_f64())).into(),
            );
        }
    }
}
