//! The field of an expression: it completes names, and marks a mistake.

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::{Key, Label, Margin, Modifiers, RichText, Stroke, TextBuffer, TextEdit, TextFormat, Ui};
use hyperframes_engine::schema::expression::Mistake;

use crate::ui::look::widgets::{self, Field};
use crate::ui::look::{fonts, theme};

const MAX_OFFERS: usize = 6;

/// Where the name begins that `before` ends in.
fn name_start(before: &str) -> usize {
    let (mut start, mut is_quoted) = (0, false);
    for (at, letter) in before.char_indices() {
        is_quoted ^= letter == '`';
        if !is_quoted && !letter.is_alphanumeric() && !"_.[]`".contains(letter) {
            start = at + letter.len_utf8();
        }
    }
    start
}

/// Those that begin with what is typed come first.
fn offers<'a>(names: &'a [String], typed: &str) -> Vec<&'a String> {
    let plain = |name: &str| name.replace('`', "").trim_start_matches('/').to_lowercase();
    let wanted = plain(typed);
    if wanted.is_empty()
        || wanted.starts_with(|first: char| first.is_ascii_digit())
        || names.iter().any(|name| name == typed)
    {
        return Vec::new();
    }
    let mut found: Vec<_> = names.iter().filter_map(|name| Some((plain(name).find(&wanted)? > 0, name))).collect();
    found.sort_by_key(|(is_inside, _)| *is_inside);
    found.into_iter().take(MAX_OFFERS).map(|(_, name)| name).collect()
}

fn layout(text: &str, mistake: Option<&Mistake>) -> LayoutJob {
    let plain = TextFormat::simple(fonts::figures(), theme::text());
    let wrong = TextFormat { color: theme::error(), underline: Stroke::new(1.5, theme::error()), ..plain.clone() };
    let place = mistake.map(|own| own.place.clone()).filter(|place| text.get(place.clone()).is_some()).unwrap_or(0..0);
    let mut job = LayoutJob::default();
    for (part, format) in [(&text[..place.start], &plain), (&text[place.clone()], &wrong), (&text[place.end..], &plain)]
    {
        job.append(part, 0.0, format.clone());
    }
    job
}

/// The field, and under it the names that Tab completes, or else the `mistake`. Says whether it has drawn that line.
pub fn ui(
    ui: &mut Ui,
    (name, hint): (&str, &str),
    text: &mut String,
    names: &[String],
    mistake: Option<&Mistake>,
) -> bool {
    let id = Field::id(name);
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    let cursor = state
        .cursor
        .char_range()
        .map_or(text.len(), |range| text.byte_index_from_char_index(range.primary.index).into());
    let start = name_start(&text[..cursor]);
    // A click on an offer takes the focus away before it is over.
    let is_offering = ui.memory(|memory| memory.has_focus(id)) || ui.ui_contains_pointer();
    let offers = if is_offering { offers(names, &text[start..cursor]) } else { Vec::new() };
    let is_tabbed = !offers.is_empty()
        && ui.memory(|memory| memory.has_focus(id))
        && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Tab));
    let mut taken = offers.first().copied().filter(|_| is_tabbed);

    let mut layouter =
        |ui: &Ui, text: &dyn TextBuffer, _| ui.fonts_mut(|fonts| fonts.layout_job(layout(text.as_str(), mistake)));
    let edit =
        TextEdit::singleline(text).id(id).hint_text(hint).desired_width(f32::INFINITY).lock_focus(!offers.is_empty());
    ui.add(edit.layouter(&mut layouter).margin(Margin::symmetric(8, 4))).accessible_name(name);
    let is_offered = !offers.is_empty() && (mistake.is_some() || ui.memory(|memory| memory.has_focus(id)));
    if is_offered {
        ui.horizontal_wrapped(|ui| {
            ui.label(widgets::dim("Tab"));
            taken = offers.iter().copied().filter(|offer| ui.small_button(*offer).clicked()).last().or(taken);
        });
    } else if let Some(mistake) = mistake {
        ui.add(Label::new(RichText::new(&mistake.cause).color(theme::error())).wrap());
    }
    if let Some(offer) = taken.filter(|_| text.get(start..cursor).is_some()) {
        text.replace_range(start..cursor, offer);
        state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(text[..start + offer.len()].chars().count()))));
        state.store(ui.ctx(), id);
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    is_offered || mistake.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_at_the_cursor_is_completed() {
        let names = ["gps.max_speed", "`imu/data`.linear_acceleration.x", "speedo.x"].map(str::to_owned);
        let offered = |before: &str| offers(&names, &before[name_start(before)..]);
        assert_eq!(offered("1 + abs(Spe"), [&names[2], &names[0]]);
        assert_eq!(offered("norm(`/imu/da"), [&names[1]]);
        assert!(offered("gps.max_speed").is_empty() && offered("a > ").is_empty());
    }
}
