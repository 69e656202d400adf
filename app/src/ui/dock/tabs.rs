//! The bar of tabs over a group of panes.

use egui::{Align2, Popup, Rect, Role, Sense, Stroke, Ui, WidgetInfo, vec2};
use hyperframes_engine::schema::workspace::Pane;

use crate::state::{Action, Arrange, Session};
use crate::ui::contents::{self, Contents};
use crate::ui::look::icons::Icon;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::panels::menus;

pub const HEIGHT: f32 = 26.0;
const MENU_WIDTH: f32 = 24.0;
const TEXT_SIZE: f32 = 12.5;

pub fn ui(ui: &mut Ui, bar: Rect, session: &Session, panes: &[Pane], contents: &Contents, actions: &mut Vec<Action>) {
    let Some(current) = session.current_tab(panes) else { return };
    let painter = ui.painter_at(bar);
    painter.rect_filled(bar, 0, theme::panel());
    let font =
        |pane: &Pane| if pane == current { fonts::strong(TEXT_SIZE) } else { egui::FontId::proportional(TEXT_SIZE) };
    let measured = |pane| {
        let title = contents::title(session, pane);
        (pane, painter.layout_no_wrap(title.clone(), font(pane), theme::text()).size().x + 1.0, title)
    };
    let tabs: Vec<_> = panes.iter().filter(|pane| session.has_content(pane)).map(measured).collect();

    // A narrow bar gives up its padding first, and then the ends of its titles.
    let mut room = bar.with_min_x(bar.left() + 3.0).with_max_x(bar.right() - MENU_WIDTH);
    let (count, texts) = (tabs.len() as f32, tabs.iter().map(|(_, width, _)| width).sum::<f32>());
    let padding = ((room.width() - texts) / (2.0 * count)).clamp(3.5, 8.0);
    let squeeze = ((room.width() - 2.0 * padding * count) / texts).min(1.0);
    for (pane, width, title) in tabs {
        let rect = room.with_max_x(room.left() + squeeze * width + 2.0 * padding);
        room.min.x = rect.right();
        let response = ui.interact(rect, ui.scope_id().with(("tab", pane)), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, pane == current, &title));
        let is_lit = pane == current || response.hovered() || response.has_focus();
        let text = rect.shrink2(vec2(padding, 0.0));
        paint::text(
            &painter,
            text,
            Align2::LEFT_CENTER,
            &title,
            font(pane),
            if is_lit { theme::text() } else { theme::dim() },
        );
        if pane == current {
            painter.hline(text.x_range(), bar.bottom() - 1.0, Stroke::new(2.0, theme::accent()));
        }
        response.dnd_set_drag_payload(pane.clone());
        Popup::context_menu(&response).show(|ui| pane_menu_ui(ui, session, pane, actions));
        if response.double_clicked() {
            actions.push(maximising(session, pane).1);
        } else if response.on_hover_text(format!("{title}\nDrag to move it; double-click to maximise it")).clicked() {
            actions.push(Arrange::Show(pane.clone()).into());
        }
    }
    contents.paint_status(&painter, room.with_min_x(room.left() + 4.0), session, current);

    let corner = bar.right_center() - vec2(0.5 * MENU_WIDTH + 1.0, 0.0);
    if *current == Pane::Details {
        if widgets::icon_at(ui, corner, Icon::Close, "Close details").clicked() {
            actions.push(Action::Inspect(None));
        }
        return;
    }
    let name = format!("Menu of {}", contents::name(session, current));
    let button = widgets::icon_at(ui, corner, Icon::Menu, &name);
    Popup::menu(&button).show(|ui| {
        Contents::menu_ui(ui, session, current, actions);
        pane_menu_ui(ui, session, current, actions);
    });
}

fn maximising(session: &Session, pane: &Pane) -> (&'static str, Action) {
    match session.arranging.maximised {
        Some(_) => ("Show all panes", Arrange::Maximise(None).into()),
        None => ("Maximise", Arrange::Maximise(Some(pane.clone())).into()),
    }
}

fn pane_menu_ui(ui: &mut Ui, session: &Session, pane: &Pane, actions: &mut Vec<Action>) {
    let (label, action) = maximising(session, pane);
    menus::item(ui, label, true, action, actions);
    menus::item(ui, "Close the pane", true, Arrange::Close(pane.clone()).into(), actions);
}
