//! The streams of Tune's plots in their colours, by falling share of late frames. One that is pointed at or clicked stands out.

use egui::{Align2, Color32, Ui, vec2};

use crate::state::Session;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::wording;

const ROW_HEIGHT: f32 = 16.0;

/// Streams are named by their index.
#[derive(Default)]
pub struct Legend {
    clicked: Option<usize>,
    pointed_at: Option<usize>,
}

impl Legend {
    pub fn colour_of(&self, stream: usize) -> Color32 {
        let is_faded = self.pointed_at.or(self.clicked).is_some_and(|picked| picked != stream);
        theme::series(stream).gamma_multiply(if is_faded { 0.12 } else { 1.0 })
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session) {
        let Some(figures) = &session.cutting.windowing.figures else { return };
        let mut streams: Vec<_> =
            session.recording().streams().zip(figures.streams.iter().map(|result| &result.figures)).collect();
        streams.sort_by(|a, b| b.1.late_share().total_cmp(&a.1.late_share()));
        self.clicked.take_if(|clicked| *clicked >= streams.len());
        self.pointed_at = None;
        ui.label(widgets::dim("Late frames (◆)").small());
        widgets::rows(ui, ROW_HEIGHT, streams.len(), None, |ui, row| {
            let (each, own) = streams[row];
            let late =
                if own.late == 0 { String::new() } else { format!("{}%", wording::brief(100.0 * own.late_share())) };
            let response = widgets::row(
                ui,
                ROW_HEIGHT,
                &format!("Legend of {} {late}", each.label),
                self.clicked == Some(each.index),
            );
            let room = response.rect.with_min_x(response.rect.left() + 15.0).with_max_x(response.rect.right() - 8.0);
            ui.painter().circle_filled(room.left_center() - vec2(8.0, 0.0), 4.0, theme::series(each.index));
            let taken = paint::text(ui.painter(), room, Align2::RIGHT_CENTER, &late, fonts::small(), theme::warning());
            paint::name(ui.painter(), room.with_max_x(taken.left() - 3.0), each.label, fonts::small(), theme::text());
            if response.hovered() {
                self.pointed_at = Some(each.index);
            }
            if response.clicked() {
                self.clicked = (self.clicked != Some(each.index)).then_some(each.index);
            }
        });
    }
}
