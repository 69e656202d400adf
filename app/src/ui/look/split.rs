//! A panel that can be dragged taller, and keeps its share of the height when the window changes.

use egui::{Panel, Ui};

const MIN_HEIGHT: f32 = 150.0;

pub struct Split {
    share: f32,
    room: f32,
}

impl Split {
    pub fn new(share: f32) -> Self {
        Self { share, room: 0.0 }
    }

    pub fn share(&self) -> f32 {
        self.share
    }

    pub fn show(&mut self, ui: &mut Ui, panel: Panel, contents: impl FnOnce(&mut Ui)) {
        let room = ui.available_height();
        let range = egui::Rangef::new(MIN_HEIGHT, (room - MIN_HEIGHT).max(MIN_HEIGHT));
        if (room - std::mem::replace(&mut self.room, room)).abs() > 0.5 {
            panel.resizable(true).exact_size(range.clamp(self.share * room).round()).show(ui, contents);
        } else {
            self.share = panel.resizable(true).size_range(range).show(ui, contents).response.rect.height() / room;
        }
    }
}
