//! What must be seen at once: what failed, what was written, work to recover, and files about to be dropped.

use egui::{
    Align, Align2, Area, Color32, Context, Frame, Id, Label, LayerId, Layout, Margin, Order, Panel, ScrollArea, Stroke,
    StrokeKind, Ui,
};
use hyperframes_engine::document::Orphan;

use crate::state::{Action, Session};
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{fonts, theme};
use crate::wording;

pub fn banners_ui(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    lines_ui(ui, &session.notices.problems, theme::error_fill(), Action::DismissProblems, actions);
    lines_ui(ui, &session.notices.reports, theme::report_fill(), Action::DismissReports, actions);
    if let Some(project) = session.saving.nearby.as_ref().filter(|_| session.saving.file.is_none()) {
        banner(theme::scene_fill()).show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.label(format!("This folder has saved work: {}.", project.file_name().unwrap_or_default().display()));
                if ui.add(widgets::primary("Open the project")).clicked() {
                    actions.push(Action::Open(vec![project.clone()]));
                }
                if ui.button("Go on without").clicked() {
                    actions.push(Action::DismissReports);
                }
            });
        });
    }
    let Some(Orphan { path, name, segments }) = session.saving.orphans.last() else { return };
    banner(theme::selection()).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.label(format!("A window ended with unsaved work on {name}: {}.", wording::plural(*segments, "segment")));
            if ui.add(widgets::primary("Recover")).clicked() {
                actions.push(Action::Open(vec![path.clone()]));
            }
            if ui.button("Discard").clicked() {
                actions.push(Action::DiscardOrphan(path.clone()));
            }
        });
    });
}

fn banner(fill: Color32) -> Panel {
    Panel::top(Id::unique(fill)).resizable(false).frame(Frame::new().fill(fill).inner_margin(Margin::symmetric(14, 7)))
}

fn lines_ui(ui: &mut Ui, lines: &[String], fill: Color32, dismiss: Action, actions: &mut Vec<Action>) {
    if lines.is_empty() {
        return;
    }
    banner(fill).show(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            if widgets::icon_button(ui, Icon::Close, "Dismiss", Emphasis::Bare).clicked() {
                actions.push(dismiss);
            }
            ui.vertical(|ui| {
                let area = ScrollArea::vertical().max_height(90.0).min_scrolled_height(90.0).auto_shrink([false, true]);
                area.show(ui, |ui| {
                    for line in lines {
                        ui.add(Label::new(line).wrap().selectable(true));
                    }
                });
            });
        });
    });
}

pub fn hint_ui(ctx: &Context, session: &Session) {
    let Some((text, _)) = &session.notices.hint else { return };
    let id = Id::unique("hint");
    let is_new =
        ctx.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default::<String>(id), text.clone()) != *text);
    let area = Area::new(id)
        .sizing_pass(is_new)
        .order(Order::Tooltip)
        .interactable(false)
        .anchor(Align2::CENTER_BOTTOM, [0.0, -40.0]);
    area.show(ctx, |ui| {
        let frame = Frame::popup(ui.style()).fill(theme::control_hovered()).inner_margin(Margin::symmetric(14, 8));
        frame.show(ui, |ui| ui.add(Label::new(text).extend()));
    });
}

pub fn drop_target_ui(ui: &Ui, session: &Session) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let (painter, rect) = (ui.layer_painter(LayerId::new(Order::Foreground, Id::unique("drop"))), ui.content_rect());
    painter.rect(rect, 0, theme::veil(), Stroke::new(3.0, theme::accent()), StrokeKind::Inside);
    let text = if session.is_empty() { "Drop to open" } else { "Drop to add to the recording" };
    painter.text(rect.center(), Align2::CENTER_CENTER, text, fonts::strong(22.0), theme::text());
}
