//! Controls that several panels use.

use std::fmt::Display;

use egui::{
    Align, Button, FontId, Frame, Id, Key, Margin, Rect, Response, RichText, Role, ScrollArea, Sense, TextEdit, Ui,
    WidgetInfo, vec2,
};
use hyperframes_model::{Delta, ParseTimeError};

use super::icons::Icon;
use super::{fonts, theme};

pub fn dim(text: impl Into<String>) -> RichText {
    RichText::new(text).color(theme::dim())
}

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).font(fonts::strong(13.0)).color(theme::text())
}

pub fn figures(text: impl Into<String>) -> RichText {
    RichText::new(text).font(fonts::figures())
}

/// A panel's main button.
pub fn primary(label: &str) -> Button<'static> {
    Button::new(RichText::new(label).color(theme::on_accent())).fill(theme::accent())
}

/// A button that is lit while `is_on`.
pub fn toggle(ui: &mut Ui, label: &str, is_on: bool) -> Response {
    let response = ui.add(if is_on { primary(label) } else { Button::new(label) });
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_on, label));
    response
}

/// A segmented control: joined buttons of which one is lit. Gives the one that was clicked.
pub fn segmented<T: Copy + PartialEq>(ui: &mut Ui, current: T, choices: &[(T, &str)]) -> Option<T> {
    let frame = Frame::new().fill(theme::control()).corner_radius(theme::RADIUS);
    let buttons = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        let clicked = choices.iter().filter(|(value, label)| toggle(ui, label, *value == current).clicked());
        clicked.last().map(|(value, _)| *value)
    };
    let size =
        vec2(if ui.layout().prefer_right_to_left() { ui.available_width() } else { 0.0 }, ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, egui::Layout::left_to_right(Align::Center), |ui| frame.show(ui, buttons).inner)
        .inner
}

/// A segmented control that sets `value`.
pub fn segmented_value<T: Copy + PartialEq>(ui: &mut Ui, value: &mut T, choices: &[(T, &str)]) {
    if let Some(clicked) = segmented(ui, *value, choices) {
        *value = clicked;
    }
}

/// A checkbox that puts `item` into `list`, or takes it out.
pub fn member_checkbox<T: PartialEq>(ui: &mut Ui, list: &mut Vec<T>, item: T, label: &str) -> Response {
    let mut is_member = list.contains(&item);
    let response = ui.checkbox(&mut is_member, label);
    if response.changed() {
        list.retain(|other| *other != item);
        if is_member {
            list.push(item);
        }
    }
    response
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Emphasis {
    Bare,
    Framed,
    Lit,
}

/// `name` is what a screen reader says, and the tooltip.
pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str, emphasis: Emphasis) -> Response {
    let size = if emphasis == Emphasis::Bare { vec2(20.0, 20.0) } else { vec2(32.0, 25.0) };
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    let is_pointed_at = response.hovered() || response.has_focus();
    let (fill, colour) = match emphasis {
        Emphasis::Lit => (theme::accent(), theme::on_accent()),
        _ if is_pointed_at => (theme::control_hovered(), theme::text()),
        Emphasis::Framed => (theme::control(), theme::text()),
        Emphasis::Bare => (egui::Color32::TRANSPARENT, theme::dim()),
    };
    ui.painter().rect_filled(rect, theme::RADIUS, fill);
    icon.paint(ui.painter(), rect.center(), colour);
    response.on_hover_text(name)
}

/// A field that shows a value, and takes a new one on Enter or on leaving it. Escape keeps the old one.
pub struct Field<'a> {
    pub name: &'a str,
    pub shown: String,
    pub width: f32,
    pub font: FontId,
}

impl Field<'_> {
    pub fn id(name: &str) -> Id {
        Id::unique(("field", name))
    }

    /// For any text.
    pub fn text_ui(ui: &mut Ui, name: &str, shown: &str) -> Option<String> {
        let field = Field { name, shown: shown.to_owned(), width: ui.available_width(), font: fonts::body() };
        field.ui(ui, |text| Ok::<_, String>(text.to_owned()))
    }

    /// While the text does not parse it is red, and the reason stands beside it.
    pub fn ui<T, E: Display>(self, ui: &mut Ui, parse: impl Fn(&str) -> Result<T, E>) -> Option<T> {
        let hint = self.name;
        self.hinting_ui(ui, hint, parse)
    }

    /// While it is empty it shows `hint`, in place of its name.
    pub fn hinting_ui<T, E: Display>(self, ui: &mut Ui, hint: &str, parse: impl Fn(&str) -> Result<T, E>) -> Option<T> {
        let id = Self::id(self.name);
        let draft: Option<String> = ui.data(|data| data.get_temp(id.with("draft")));
        let mut text = draft.clone().unwrap_or_else(|| self.shown.clone());
        let error = draft.as_deref().and_then(|draft| parse(draft).err());
        let edit = TextEdit::singleline(&mut text)
            .id(id)
            .font(self.font)
            .desired_width(self.width)
            .hint_text(hint)
            .min_size(vec2(self.width, 0.0));
        let edit = edit.margin(Margin::symmetric(8, 4)).align(egui::Align2::LEFT_CENTER);
        let mut output = edit.text_color(if error.is_some() { theme::error() } else { theme::text() }).show(ui);
        let response = output.response.response.clone().accessible_name(self.name);
        if response.has_focus() && draft.is_none() {
            output.state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all(&output.galley)));
            output.state.store(ui.ctx(), id);
        }
        if let Some(error) = &error {
            response.show_tooltip_text(error.to_string());
        }
        let is_refused = response.lost_focus() && error.is_some() && ui.input(|input| input.key_pressed(Key::Enter));
        if is_refused {
            response.request_focus();
        }
        if response.has_focus() || is_refused {
            ui.data_mut(|data| data.insert_temp(id.with("draft"), text));
            return None;
        }
        ui.data_mut(|data| data.remove::<String>(id.with("draft")));
        let is_taken = draft.is_some() && text != self.shown && !ui.input(|input| input.key_pressed(Key::Escape));
        is_taken.then(|| parse(&text).ok()).flatten()
    }
}

/// Selects a field's text from that letter to its end.
fn select_from(ui: &Ui, field: &Response, first: usize, text: &str) {
    let mut state = TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
    let [start, end] = [first, text.chars().count()].map(egui::text::CCursor::new);
    state.cursor.set_char_range(Some(egui::text::CCursorRange::two(start, end)));
    state.store(ui.ctx(), field.id);
}

/// A dialog's field, and whether Enter was pressed in it.
pub fn field(ui: &mut Ui, name: &str, text: &mut String, width: f32) -> (Response, bool) {
    // A grid would shrink it to the width of its text.
    let least = vec2(if width.is_finite() { width } else { 0.0 }, 0.0);
    let field = ui.add(TextEdit::singleline(text).desired_width(width).min_size(least).margin(6)).accessible_name(name);
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    // After Tab, typing replaces what the field had.
    if field.gained_focus() && ui.input(|input| input.key_pressed(Key::Tab)) {
        select_from(ui, &field, 0, text);
    }
    (field, is_entered)
}

/// A dialog's first field, which has the focus whenever nothing else has. Tells whether Enter was pressed in it.
pub fn first_field(ui: &mut Ui, name: &str, text: &mut String, width: f32) -> bool {
    let (field, is_entered) = field(ui, name, text, width);
    if ui.memory(|memory| memory.focused().is_none()) && !ui.input(|input| input.key_pressed(Key::Escape)) {
        field.request_focus();
        // The caret would otherwise be where it was in the last dialog.
        select_from(ui, &field, text.chars().count(), text);
    }
    is_entered
}

/// Rows of one height, of which only those in sight are drawn. `revealed` is scrolled into sight.
pub fn rows(ui: &mut Ui, height: f32, count: usize, revealed: Option<usize>, mut row_ui: impl FnMut(&mut Ui, usize)) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let area = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).animated(false);
    area.show_rows(ui, height, count, |ui, rows| {
        if let Some(row) = revealed {
            let corner = ui.cursor().min + vec2(0.0, height * (row as f32 - rows.start as f32));
            ui.scroll_to_rect(Rect::from_min_size(corner, vec2(1.0, height)), None);
        }
        rows.for_each(|row| row_ui(ui, row));
    });
}

/// The background of a list's row, for the caller to paint on.
pub fn row(ui: &mut Ui, height: f32, name: &str, is_selected: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_selected, name));
    if is_selected || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(
            rect,
            theme::RADIUS,
            if is_selected { theme::control_hovered() } else { theme::control() },
        );
    }
    response
}

/// The same for a row that can be dragged too.
pub fn draggable_row(ui: &mut Ui, height: f32, name: &str, is_selected: bool) -> Response {
    row(ui, height, name, is_selected).interact(Sense::click_and_drag())
}

/// An icon's button that stands at `centre`, and takes no room.
pub fn icon_at(ui: &mut Ui, centre: egui::Pos2, icon: Icon, name: &str) -> Response {
    let place = egui::UiBuilder::new().id_salt(name).max_rect(Rect::from_center_size(centre, vec2(20.0, 20.0)));
    icon_button(&mut ui.new_child(place), icon, name, Emphasis::Bare)
}

/// A field that filters a list as it is typed in.
pub fn search(ui: &mut Ui, name: &str, hint: &str, text: &mut String, width: f32) {
    let edit = TextEdit::singleline(text).id(Field::id(name)).hint_text(hint).desired_width(width);
    ui.add(edit.margin(Margin::symmetric(8, 4))).accessible_name(name);
}

/// A bar of fixed height along the top or the bottom.
pub fn bar(panel: egui::Panel, height: f32, margin: Margin) -> egui::Panel {
    panel.exact_size(height).resizable(false).frame(Frame::new().fill(theme::panel()).inner_margin(margin))
}

/// The fields of a list's selected item, under the list. The list keeps a row or two.
pub fn editor_panel(ui: &mut Ui, height: f32, fields_ui: impl FnOnce(&mut Ui)) {
    let height = height.min((ui.available_height() - 30.0).max(96.0));
    let panel = egui::Panel::bottom(ui.scope_id().with("editor")).exact_size(height).resizable(false);
    panel.frame(Frame::new().inner_margin(Margin::symmetric(4, 5))).show(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(6.0, 4.0);
        ui.spacing_mut().button_padding.x = 7.0;
        fields_ui(ui);
    });
}

/// By how much the wheel or a pinch enlarges a picture in this drawing.
pub fn zoom_factor(ui: &Ui) -> f32 {
    const WHEEL_PER_DOUBLING: f32 = 200.0;
    ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / WHEEL_PER_DOUBLING).exp2())
}

/// What a pane says in the place of its content.
pub fn placeholder(ui: &mut Ui, text: &str) {
    // A justified layout would spread the words of a wrapped line.
    let layout = egui::Layout::centered_and_justified(egui::Direction::TopDown).with_cross_justify(false);
    ui.with_layout(layout, |ui| ui.add(egui::Label::new(dim(text)).wrap()));
}

/// A bare slider with a small handle.
pub fn slider(ui: &mut Ui, name: &str, width: f32, slider: egui::Slider<'_>) -> Response {
    let response = ui.scope(|ui| {
        ui.spacing_mut().slider_width = width;
        ui.spacing_mut().interact_size.y = 16.0;
        ui.visuals_mut().selection.bg_fill = theme::accent();
        ui.add(slider.show_value(false))
    });
    response.inner.accessible_name(name)
}

/// An area of full width that grows with its content to `max_height`, and then scrolls.
pub fn scroll_area(max_height: f32) -> ScrollArea {
    ScrollArea::vertical().max_height(max_height).min_scrolled_height(max_height).auto_shrink([false, true])
}

/// A label that is underlined while `is_current`.
pub fn tab(ui: &mut Ui, label: &str, is_current: bool) -> Response {
    let text = if is_current { strong(label) } else { dim(label) };
    let response = ui.add(Button::new(text).frame(false));
    if is_current {
        ui.painter().hline(
            response.rect.x_range(),
            ui.max_rect().bottom() - 2.0,
            egui::Stroke::new(2.0, theme::accent()),
        );
    }
    response
}

/// `100 ms`, with every digit.
pub fn spell_length(length: Delta) -> String {
    let mut text = length.exact();
    text.insert(text.trim_end_matches(char::is_alphabetic).len(), ' ');
    text
}

/// Whether Enter was pressed for a dialog's main button. A control that has the focus keeps the key for itself.
pub fn is_entered(ui: &Ui) -> bool {
    ui.input(|input| input.key_pressed(Key::Enter)) && ui.memory(|memory| memory.focused().is_none())
}

/// A bare number is in the unit in which the field showed its `former` value.
pub fn parse_length(text: &str, former: Delta) -> Result<Delta, ParseTimeError> {
    let unit = if former.exact().ends_with("ms") || former == Delta::ZERO { Delta::millis(1) } else { Delta::SECOND };
    Delta::from_decimal(text.trim().as_bytes(), unit).map_or_else(|| text.parse(), Ok)
}

/// A length that may have a sign. A bare number is in `unit`, which is a second or a millisecond.
pub fn parse_signed_length(text: &str, unit: Delta) -> Result<Delta, ParseTimeError> {
    let text = text.trim().trim_start_matches('+');
    match text.strip_prefix(['-', '−']) {
        Some(size) => parse_length(size, unit).map(|length| -length),
        None => parse_length(text, unit),
    }
}
