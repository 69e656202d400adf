//! Finds a command by some letters of its words.

use egui::{Align2, Key, Modifiers, Ui, vec2};

use crate::state::{Action, Session};
use crate::ui::keys;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::panels::commands::{self, Command};

const ROW_HEIGHT: f32 = 26.0;

#[derive(Default)]
pub struct Palette {
    typed: String,
    chosen: usize,
}

impl Palette {
    pub fn ui(&mut self, ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
        ui.set_width(520.0);
        let [up, down] = [Key::ArrowUp, Key::ArrowDown]
            .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
        let before = self.typed.clone();
        ui.heading("Find a command");
        let is_entered = widgets::first_field(ui, "Command", &mut self.typed, f32::INFINITY);
        let typed = self.typed.to_lowercase();
        let mut found = commands::available(session);
        found.retain(|(menu, command)| {
            typed.split_whitespace().all(|word| format!("{menu} {}", command.label).to_lowercase().contains(word))
        });
        found.sort_by_key(|(_, command)| !command.label.to_lowercase().starts_with(typed.trim()));
        self.chosen = if before == self.typed {
            (self.chosen + down).saturating_sub(up).min(found.len().saturating_sub(1))
        } else {
            0
        };
        let mut picked = is_entered.then_some(self.chosen);
        ui.allocate_ui(vec2(520.0, 11.0 * ROW_HEIGHT), |ui| {
            ui.set_min_height(11.0 * ROW_HEIGHT);
            if found.is_empty() {
                ui.label(widgets::dim("No command that can be used now has those words."));
                return;
            }
            let revealed = (up + down > 0 || before != self.typed).then_some(self.chosen);
            widgets::rows(ui, ROW_HEIGHT, found.len(), revealed, |ui, row| {
                let (menu, Command { label, action, is_on, .. }) = &found[row];
                let response = widgets::row(ui, ROW_HEIGHT, &format!("{menu}: {label}"), row == self.chosen);
                let (title, rest) =
                    response.rect.shrink2(vec2(8.0, 0.0)).split_left_right_at_x(response.rect.left() + 96.0);
                let note = is_on
                    .map_or_else(|| keys::hint(ui.ctx(), action), |is_on| if is_on { "on" } else { "off" }.to_owned());
                paint::text(ui.painter(), title, Align2::LEFT_CENTER, menu, fonts::body(), theme::dim());
                let taken =
                    paint::text(ui.painter(), rest, Align2::RIGHT_CENTER, &note, fonts::figures(), theme::dim());
                paint::text(
                    ui.painter(),
                    rest.with_max_x(taken.left() - 8.0),
                    Align2::LEFT_CENTER,
                    label,
                    fonts::body(),
                    theme::text(),
                );
                if response.clicked() {
                    picked = Some(row);
                }
            });
        });
        if let Some((_, command)) = picked.and_then(|row| found.get(row)) {
            actions.extend([Action::ShowDialog(None), command.action.clone()]);
        }
    }
}
