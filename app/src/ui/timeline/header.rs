//! A lane's name and its controls.

use egui::{
    Align2, Popup, PopupCloseBehavior, Rect, Response, RichText, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo,
    vec2,
};
use hyperframes_engine::formats::Content;
use hyperframes_engine::formats::table::Table;
use hyperframes_engine::recording::StreamRef;

use super::curves::Curves;
use super::lanes::{Lane, Signal};
use super::{ROW_HEIGHT, Row};
use crate::state::{Action, Selection, Transport};
use crate::ui::look::icons::Icon;
use crate::ui::look::widgets::{self, Emphasis};
use crate::ui::look::{fonts, paint, theme};
use crate::wording;

fn button(ui: &mut Ui, rect: Rect, name: &str) -> Response {
    let response = ui.interact(rect, ui.scope_id().with(name), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    if response.hovered() || response.has_focus() {
        ui.painter().rect_filled(rect, 3, theme::control());
    }
    response
}

pub fn ui(ui: &mut Ui, row: Row<'_>, each: StreamRef<'_>, lane: &mut Lane, actions: &mut Vec<Action>) {
    let (header, id) = (row.header, each.stream.id());
    let fold = Rect::from_min_size(header.min + vec2(4.0, 1.0), vec2(20.0, 20.0));
    let (icon, verb) = if lane.is_collapsed { (Icon::Collapsed, "Expand") } else { (Icon::Expanded, "Collapse") };
    let mut corner = ui.new_child(UiBuilder::new().max_rect(fold));
    lane.is_collapsed ^= widgets::icon_button(&mut corner, icon, &format!("{verb} {id}"), Emphasis::Bare).clicked();

    let name = Rect::from_x_y_ranges(fold.right()..=header.right() - 4.0, fold.y_range().shrink(1.0));
    let hint = format!("{id}\nClick for its details, and to step by its frames");
    let response = button(ui, name, &format!("Details of {id}")).on_hover_text(hint);
    Popup::context_menu(&response).show(|ui| crate::ui::panels::menus::stream_ui(ui, row.session, each, actions));
    if response.secondary_clicked() {
        actions.push(Action::Playback(Transport::Lead(each.index)));
    }
    if response.clicked() {
        actions.extend([
            Action::Playback(Transport::Lead(each.index)),
            Action::Inspect(Some(Selection::Stream(each.index))),
        ]);
    }
    let colour = if row.session.playback.lead == each.index { theme::accent() } else { theme::text() };
    paint::name(ui.painter(), name.shrink2(vec2(2.0, 0.0)), each.short_name, fonts::strong(13.0), colour);

    if header.height() >= ROW_HEIGHT + 16.0 {
        let line = name.translate(vec2(0.0, 17.0)).shrink2(vec2(0.0, 1.0));
        if let (Signal::Curves(curves), Content::Table(table)) = (&mut lane.signal, each.content) {
            channels_ui(ui, line, each, table, curves);
        } else {
            let room = line.shrink2(vec2(2.0, 0.0));
            paint::text(ui.painter(), room, Align2::LEFT_CENTER, &wording::summary(each), fonts::small(), theme::dim());
        }
    }
}

/// The rate and the curves' names in their colours, which open the list of all channels.
fn channels_ui(ui: &mut Ui, line: Rect, each: StreamRef<'_>, table: &Table, curves: &mut Curves) {
    let response = button(ui, line, &format!("Channels of {}", each.stream.id())).on_hover_text("Choose channels");
    Icon::Expanded.paint(ui.painter(), line.right_center() - vec2(8.0, 0.0), theme::dim());
    let rate = wording::rate(each.stream.kind(), each.stream.timing().rate_hz());
    // Of `angular_velocity.x` and `angular_velocity.y`, only the ends fit.
    let first = curves.shown(table).next().map_or("", |(_, channel)| &channel.name);
    let is_shared = |&length: &usize| {
        curves.shown(table).all(|(_, own)| own.name.len() > length && own.name.starts_with(&first[..length]))
    };
    let shared = first
        .rmatch_indices(['.', '_', ' '])
        .map(|(at, _)| at + 1)
        .find(is_shared)
        .filter(|_| curves.shown(table).count() > 1);
    let names =
        curves.shown(table).map(|(index, channel)| (&channel.name[shared.unwrap_or(0)..], theme::series(index)));
    let mut room = line.with_min_x(line.left() + 2.0).with_max_x(line.right() - 16.0);
    for (text, colour) in [(rate.as_str(), theme::dim())].into_iter().chain(names).take(12) {
        room.min.x = paint::text(ui.painter(), room, Align2::LEFT_CENTER, text, fonts::small(), colour).right() + 7.0;
    }
    Popup::menu(&response).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        ui.horizontal(|ui| {
            for (label, is_shown) in [("All", true), ("None", false)] {
                if ui.button(label).clicked() {
                    curves.is_shown.fill(is_shown);
                }
            }
        });
        ScrollArea::vertical().max_height(320.0).show_rows(
            ui,
            ui.spacing().interact_size.y,
            table.channels.len(),
            |ui, rows| {
                for index in rows {
                    ui.checkbox(
                        &mut curves.is_shown[index],
                        RichText::new(&table.channels[index].name).color(theme::series(index)),
                    );
                }
            },
        );
    });
}
