//! Keys as they are stored, shown and chosen.

use egui::{Button, Context, Event, Id, Key, KeyboardShortcut, Modifiers, Ui};

use crate::ui::look::{theme, widgets};

const MODIFIERS: [(&str, Modifiers); 3] =
    [("Ctrl+", Modifiers::COMMAND), ("Alt+", Modifiers::ALT), ("Shift+", Modifiers::SHIFT)];
const SIGNS: [Key; 9] = [
    Key::Slash,
    Key::Questionmark,
    Key::Plus,
    Key::Minus,
    Key::Equals,
    Key::OpenBracket,
    Key::CloseBracket,
    Key::Comma,
    Key::Period,
];

/// As files hold it, on every system: `Ctrl+Shift+P`.
pub fn stored(shortcut: KeyboardShortcut) -> String {
    let held = MODIFIERS.iter().filter(|(_, modifier)| shortcut.modifiers.contains(*modifier)).map(|(name, _)| *name);
    held.chain([shortcut.logical_key.name()]).collect()
}

pub fn parse(text: &str) -> Option<KeyboardShortcut> {
    let held = MODIFIERS.iter().filter(|(name, _)| text.to_lowercase().contains(&name.to_lowercase()));
    let key = text.rsplit('+').next()?.trim();
    let key = Key::from_name(key).or_else(|| Key::from_name(&key.to_uppercase()))?;
    Some(KeyboardShortcut::new(held.fold(Modifiers::NONE, |all, (_, modifier)| all | *modifier), key))
}

/// `Ctrl+O`, `Shift+Left`, `?`.
pub fn spelling(ctx: &Context, shortcut: KeyboardShortcut) -> String {
    let key = shortcut.logical_key;
    let spelled = ctx.format_shortcut(&shortcut);
    if SIGNS.contains(&key) { spelled.replace(key.name(), key.symbol_or_name()) } else { spelled }
}

fn of_event(event: &Event) -> Option<KeyboardShortcut> {
    let &Event::Key { key, pressed: true, modifiers, .. } = event else { return None };
    let is_modifier = ["Shift", "Control", "Alt", "Super"].iter().any(|name| key.name().starts_with(name));
    // Shift is how some keyboards reach a sign.
    let modifiers = Modifiers { shift: modifiers.shift && !SIGNS.contains(&key), ..modifiers };
    parse(&stored(KeyboardShortcut::new(modifiers, key))).filter(|_| !is_modifier)
}

/// A button with a key on it. After a click, it gives the next key that is pressed, unless that is Escape.
pub fn button_ui(ui: &mut Ui, name: &str, shortcut: Option<KeyboardShortcut>) -> Option<KeyboardShortcut> {
    let id = Id::unique("awaited key");
    let is_waiting = ui.data(|data| data.get_temp::<String>(id)).is_some_and(|awaited| awaited == name);
    let mut pressed = None;
    if is_waiting {
        pressed = ui.input(|input| input.events.iter().find_map(of_event));
        ui.input_mut(|input| input.events.retain(|event| !matches!(event, Event::Key { .. } | Event::Text(_))));
    }
    let text = match shortcut {
        _ if is_waiting => widgets::figures("press a key").color(theme::accent()),
        Some(shortcut) => widgets::figures(spelling(ui.ctx(), shortcut)),
        None => widgets::figures("no key").color(theme::dim()),
    };
    let response = ui.add(Button::new(text).small()).accessible_name(name);
    if response.clicked() {
        ui.data_mut(|data| data.insert_temp(id, name.to_owned()));
        ui.memory_mut(egui::Memory::stop_text_input);
    } else if pressed.is_some() || is_waiting && response.clicked_elsewhere() {
        ui.data_mut(|data| data.remove::<String>(id));
    }
    pressed.filter(|shortcut| shortcut.logical_key != Key::Escape)
}
