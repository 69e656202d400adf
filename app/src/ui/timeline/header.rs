//! A lane's name and its controls.

use egui::{Align2, Popup, PopupCloseBehavior, Rect, Response, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};
use hyperframes_engine::formats::table::Table;
use hyperframes_engine::recording::StreamRef;
use hyperframes_engine::schema::workspace::Lane;

use super::Row;
use super::curves::SCALE_WIDTH;
use super::heights::{EXPANDED, THIN};
use crate::state::{Action, Look, Session, Take};
use crate::ui::look::icons::Icon;
use crate::ui::look::{fonts, paint, theme, widgets};
use crate::ui::panels::{menus, streams};
use crate::wording;

const LINE_HEIGHT: f32 = 17.0;

fn button(ui: &Ui, rect: Rect, name: &str) -> Response {
    let response = ui.interact(rect, ui.scope_id().with(name), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 3, theme::control_hovered());
    }
    response
}

pub fn ui(ui: &Ui, row: Row<'_>, each: StreamRef<'_>, is_collapsed: bool, actions: &mut Vec<Action>) {
    let (session, header, id) = (row.session, row.header, each.stream.id());
    let is_beside = row.footage.take == Take::Beside;
    let line = header.with_max_y(header.bottom().min(header.top() + LINE_HEIGHT + 1.0));
    let (fold, name) = line.with_min_x(line.left() + 4.0).split_left_right_at_x(line.left() + 20.0);
    let has_scale = !is_collapsed && each.content.table().is_some_and(|table| !table.channels.is_empty());
    let name = name.with_max_x(name.right() - if has_scale { SCALE_WIDTH } else { 4.0 });
    if !is_beside {
        if session.looking.selected() == Some(each.index) {
            ui.painter().rect_filled(header, 0, theme::control());
        }
        let verb = if is_collapsed { "Expand" } else { "Collapse" };
        if button(ui, fold, &format!("{verb} {id}")).clicked() {
            actions.push(
                Look::Lane(each.index, Lane { collapsed: Some(!is_collapsed), ..session.lane(each).clone() }).into(),
            );
        }
        let response =
            button(ui, name, &format!("Lane of {id}")).on_hover_text(format!("{id}\n{}", wording::summary(each)));
        Popup::context_menu(&response).show(|ui| menus::stream_ui(ui, session, each, actions));
        streams::respond(&response, each, None, actions);
    }
    if header.height() < THIN - 2.0 {
        return;
    }
    if !is_beside {
        let icon = Icon::disclosure(!is_collapsed);
        icon.paint(ui.painter(), fold.center(), if session.lane(each).pinned { theme::accent() } else { theme::dim() });
    }
    let colour = match session.findings.worst_of(each.index) {
        _ if is_beside => theme::scene_text(),
        Some(worst) if is_collapsed => theme::of_severity(worst),
        _ if is_collapsed => theme::dim(),
        _ => theme::text(),
    };
    let font = if is_collapsed { egui::FontId::proportional(10.5) } else { fonts::strong(12.5) };
    let label = if is_beside { format!("B: {}", each.label) } else { each.label.to_owned() };
    paint::name(ui.painter(), name.shrink2(vec2(2.0, 0.0)), &label, font, colour);
    if header.height() >= EXPANDED && !is_collapsed {
        let line = name.translate(vec2(0.0, LINE_HEIGHT - 2.0)).shrink2(vec2(0.0, 1.0));
        match each.content.table().filter(|_| has_scale && !is_beside) {
            Some(table) => channels_ui(ui, line, session, each, table, actions),
            None => {
                _ = paint::text(
                    ui.painter(),
                    line.shrink2(vec2(2.0, 0.0)),
                    Align2::LEFT_CENTER,
                    &wording::summary(each),
                    fonts::small(),
                    theme::dim(),
                )
            }
        }
    }
}

/// Says what the lane shows, and opens the list of all channels.
fn channels_ui(ui: &Ui, line: Rect, session: &Session, each: StreamRef<'_>, table: &Table, actions: &mut Vec<Action>) {
    let (channels, mut shown) =
        (session.looking.catalogue.channels(each), session.lane_channels(session.footage(), each));
    let mut vectors: Vec<_> = shown.iter().take(12).map(|&channel| channels.place_of(channel).0).collect();
    vectors.dedup();
    let names: Vec<_> =
        vectors.iter().map(|vector| format!("{} {}", vector.name, vector.unit).trim_end().to_owned()).collect();
    let response = button(ui, line, &format!("Channels of {}", each.stream.id()))
        .on_hover_text(format!("{}\nClick to choose channels", names.join("\n")));
    paint::name(ui.painter(), line.shrink2(vec2(2.0, 0.0)), &names.join(", "), fonts::small(), theme::dim());
    Popup::menu(&response).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        let before = shown.clone();
        ui.horizontal(|ui| {
            for (label, count) in [("All", table.channels.len()), ("None", 0)] {
                if ui.button(label).clicked() {
                    shown = (0..count).collect();
                }
            }
        });
        ScrollArea::vertical().max_height(320.0).show_rows(
            ui,
            ui.spacing().interact_size.y,
            table.channels.len(),
            |ui, rows| {
                for index in rows {
                    widgets::member_checkbox(ui, &mut shown, index, &table.channels[index].name);
                }
            },
        );
        if shown != before {
            actions.push(Look::Select(each.index, Some(shown)).into());
        }
    });
}
