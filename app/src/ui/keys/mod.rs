//! The keyboard: the usual keys, the user's changes to them, and the keys of the tiers' labels.

mod shortcuts;
mod table;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use egui::{Context, Event, Id, Key, KeyboardShortcut};
use hyperframes_engine::review::Decision;
use hyperframes_engine::schema::annotation::Tag;

pub use self::shortcuts::{button_ui, parse, spelling, stored};
pub use self::table::{Binding, Entry, groups, queue_table, ruling};
use crate::state::{Action, Annotate, Dialog, Edge, Edit, Placing, Preference, Queueing, Session, Transport};

/// For each usual key that was changed, the one that stands in for it.
type Changes = BTreeMap<String, String>;

static DEFAULT_BINDINGS: LazyLock<Vec<Binding>> = LazyLock::new(|| {
    groups().into_iter().flat_map(|(_, entries)| entries).flat_map(|(_, bindings)| bindings).collect()
});

/// Makes the user's changes known to every control that names a key.
pub fn adopt(ctx: &Context, changes: &Changes) {
    ctx.data_mut(|data| data.insert_temp(Id::NULL, Arc::new(changes.clone())));
}

/// The key that stands in for a usual one.
pub fn remapped(ctx: &Context, usual: KeyboardShortcut) -> KeyboardShortcut {
    let changes: Arc<Changes> = ctx.data(|data| data.get_temp(Id::NULL)).unwrap_or_default();
    changes.get(&stored(usual)).and_then(|text| parse(text)).unwrap_or(usual)
}

/// The changes with which `new` stands in for `usual`. A command that had `new` gets the key that becomes free.
pub fn changed(ctx: &Context, changes: &Changes, usual: KeyboardShortcut, new: KeyboardShortcut) -> Changes {
    let mut changes = changes.clone();
    let holder = DEFAULT_BINDINGS.iter().find(|binding| remapped(ctx, binding.shortcut) == new);
    changes.extend(holder.map(|holder| (stored(holder.shortcut), stored(remapped(ctx, usual)))));
    changes.insert(stored(usual), stored(new));
    changes.retain(|usual, new| usual != new);
    changes
}

/// What a key does, as the list of keys says it.
pub fn meaning(ctx: &Context, shortcut: KeyboardShortcut) -> Option<&'static str> {
    let mut entries = groups().into_iter().flat_map(|(_, entries)| entries);
    entries
        .find(|(_, bindings)| bindings.iter().any(|binding| remapped(ctx, binding.shortcut) == shortcut))
        .map(|(label, _)| label)
}

/// Of two bindings with one key, the later wins. While the queue's table is shown, the keys of a recording do nothing.
fn in_force(ctx: &Context, session: &Session) -> Vec<Binding> {
    let own = DEFAULT_BINDINGS
        .iter()
        .map(|binding| Binding { shortcut: remapped(ctx, binding.shortcut), action: binding.action.clone() });
    if !session.is_queue_shown() {
        let labels =
            session.reviewing.review.tiers.iter().flat_map(|tier| tier.labels.iter().map(move |label| (tier, label)));
        let labels = labels.filter_map(|(tier, label)| {
            let tag = Tag { tier: tier.name.clone(), label: label.name.clone(), ..Tag::default() };
            Some(Binding { shortcut: parse(&label.key)?, action: Annotate::Press(tag).into() })
        });
        return own.chain(labels).collect();
    }
    let is_general = |binding: &Binding| {
        matches!(
            binding.action,
            Action::Queue(_)
                | Action::Pick(_)
                | Action::Quit
                | Action::Back
                | Action::Prefer(Preference::Scale(_))
                | Action::ShowDialog(Some(Dialog::Keys | Dialog::Commands | Dialog::TypePath { .. }))
        )
    };
    own.filter(is_general).chain(queue_table().into_iter().flat_map(|(_, bindings)| bindings)).collect()
}

/// The key that does `action`; empty if none does.
pub fn hint(ctx: &Context, action: &Action) -> String {
    let binding = DEFAULT_BINDINGS.iter().find(|binding| binding.action == *action);
    binding.map(|binding| spelling(ctx, remapped(ctx, binding.shortcut))).unwrap_or_default()
}

/// The keys for In, Out, keep and reject.
pub fn marking(ctx: &Context) -> [String; 4] {
    let decide = |decision| Action::Edit(Edit::Decide(decision));
    [Action::SetPoint(Edge::Start), Action::SetPoint(Edge::End), decide(Decision::Keep), decide(Decision::Reject)]
        .map(|action| hint(ctx, &action))
}

/// For a tooltip: what a control does, and its key.
pub fn tip(ctx: &Context, text: &str, action: &Action) -> String {
    format!("{text}\nKey: {}", hint(ctx, action)).trim_start().to_owned()
}

/// Whether a key that is held down does `action` again.
///
/// The list of keys is among these only because of `?`. If Shift is let go first, that key is never seen to be
/// released, so its next press counts as a repeat.
fn accepts_repeats(action: &Action) -> bool {
    matches!(
        action,
        Action::Step(..)
            | Action::Prefer(Preference::Scale(_))
            | Action::ShowDialog(Some(Dialog::Keys))
            | Action::Playback(Transport::Zoom { .. })
            | Action::Undo
            | Action::Redo
            | Action::Placing(Placing::Nudge(..))
            | Action::Queue(Queueing::Move(_))
    )
}

/// Takes this frame's key presses, in order, unless they are meant for a field, a menu or a dialog.
pub fn pressed(ctx: &Context, session: &Session) -> Vec<Action> {
    // Escape takes the focus from a field before this runs, and must do no more than that.
    let is_typing = ctx.text_edit_focused();
    let id = Id::unique("was typing");
    let was_typing: bool = ctx.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), is_typing));
    if is_typing || egui::Popup::is_any_open(ctx) || session.panes.dialog.is_some() {
        return Vec::new();
    }
    // A control reached by Tab keeps the keys that work it.
    let has_focus = ctx.memory(|memory| memory.focused().is_some());
    let mut actions = Vec::new();
    let has_presses = ctx.input(|input| input.events.iter().any(|event| matches!(event, Event::Key { .. })));
    let bindings = if has_presses { in_force(ctx, session) } else { Vec::new() };
    ctx.input_mut(|input| {
        input.events.retain(|event| {
            let &Event::Key { key, pressed: true, modifiers, repeat, .. } = event else { return true };
            let works_control = matches!(
                key,
                Key::Space | Key::Enter | Key::ArrowLeft | Key::ArrowRight | Key::ArrowUp | Key::ArrowDown
            );
            if has_focus && works_control || was_typing && key == Key::Escape {
                return true;
            }
            // Shift is also how some keyboards reach a sign, so it only counts where a binding names it.
            let fits = |binding: &&Binding| {
                binding.shortcut.logical_key == key && modifiers.matches_logically(binding.shortcut.modifiers)
            };
            let held = |binding: &&Binding| {
                u8::from(binding.shortcut.modifiers.shift) + u8::from(binding.shortcut.modifiers.alt)
            };
            let Some(binding) = bindings.iter().filter(fits).max_by_key(held).cloned() else {
                return true;
            };
            if !repeat || accepts_repeats(&binding.action) {
                actions.push(binding.action);
            }
            false
        });
        // The letter that moves the focus to a field must not be typed into it.
        let moves_focus =
            |action: &Action| matches!(action, Action::Focus(_) | Action::Write(_) | Action::DraftAnnotation(_));
        if actions.iter().any(moves_focus)
            && let Some(letter) = input.events.iter().position(|event| matches!(event, Event::Text(_)))
        {
            input.events.remove(letter);
        }
    });
    actions
}
