//! The keyboard. One table serves the key presses, the menus' hints and the list behind `?`.

use std::borrow::Cow;
use std::sync::LazyLock;

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers};
use hyperframes_engine::review::Decision;
use hyperframes_model::Time;

use super::panels::queue::SEARCH_FIELD;
use super::panels::transport::TIME_FIELD;
use crate::player::Direction::{Backward, Forward};
use crate::state::{
    Action, Dialog, Edge, Edit, Landmark, Nudge, Pick, Placing, Preference, Purpose, Queueing, Session, Text,
    Transport, Tuning,
};

#[derive(Clone)]
pub struct Binding {
    pub shortcut: KeyboardShortcut,
    pub action: Action,
}

/// A line of the list: what it does, and the one or two keys that do it.
pub type Entry = (&'static str, Vec<Binding>);

pub fn groups() -> [(&'static str, Vec<Entry>); 7] {
    let (plain, shift, command) = (Modifiers::NONE, Modifiers::SHIFT, Modifiers::COMMAND);
    let one = |modifiers, key, action: Action| vec![bound(modifiers, key, action)];
    let steps = |modifiers, [back, on]: [Key; 2], landmark| {
        vec![
            bound(modifiers, back, Action::Step(landmark, Backward)),
            bound(modifiers, on, Action::Step(landmark, Forward)),
        ]
    };
    let sideways = [Key::ArrowLeft, Key::ArrowRight];
    let zoom = |key, factor| bound(plain, key, Action::Playback(Transport::Zoom { factor, around: None }));
    let finding = |modifiers, direction| bound(modifiers, Key::N, Action::Step(Landmark::Finding, direction));
    let ends = [(Key::Home, Time::ZERO), (Key::End, Time::MAX)]
        .map(|(key, time)| bound(plain, key, Action::Playback(Transport::GoTo(time))));
    let playing = vec![
        ("Play or pause", one(plain, Key::Space, Action::Playback(Transport::TogglePlay))),
        ("Backwards; again for faster", one(plain, Key::J, Action::Playback(Transport::Shuttle(Backward)))),
        ("Pause", one(plain, Key::K, Action::Playback(Transport::Pause))),
        ("Play; again for faster", one(plain, Key::L, Action::Playback(Transport::Shuttle(Forward)))),
        ("Loop", one(command, Key::L, Action::Playback(Transport::ToggleLoop))),
        ("Mute", one(command, Key::M, Action::Prefer(Preference::ToggleMute))),
    ];
    let moving = vec![
        ("Frame", steps(plain, sideways, Landmark::Frame)),
        ("Hyperframe", steps(shift, sideways, Landmark::Hyperframe)),
        ("Keyframe", steps(command, sideways, Landmark::Keyframe)),
        ("Scene", steps(plain, [Key::ArrowUp, Key::ArrowDown], Landmark::Scene)),
        ("Finding", vec![finding(shift, Backward), finding(plain, Forward)]),
        ("Segment", steps(plain, [Key::OpenBracket, Key::CloseBracket], Landmark::Segment)),
        ("Start, end", ends.into()),
        ("Type a time", one(plain, Key::G, Action::Focus(TIME_FIELD))),
    ];
    let looking = vec![
        ("Sample or scene level", one(plain, Key::S, Action::Tune(Tuning::ToggleLevel))),
        ("Tune", one(plain, Key::T, Action::Tune(Tuning::TogglePanel))),
        ("Zoom out, in", vec![zoom(Key::Minus, 0.5), zoom(Key::Plus, 2.0), zoom(Key::Equals, 2.0)]),
        ("Zoom to fit", one(plain, Key::F, Action::Playback(Transport::ZoomToFit))),
        ("Close, clear or deselect", one(plain, Key::Escape, Action::Back)),
        ("Usual text size", one(command, Key::Num0, Action::Prefer(Preference::Scale(0)))),
        (
            "Larger, smaller text",
            [(Key::Plus, 1), (Key::Minus, -1), (Key::Equals, 1)]
                .map(|(key, tenths)| bound(command, key, Action::Prefer(Preference::Scale(tenths))))
                .into(),
        ),
        ("Find a command", one(command | shift, Key::P, Action::ShowDialog(Some(Dialog::Commands)))),
        ("This list", one(plain, Key::Questionmark, Action::ShowDialog(Some(Dialog::Keys)))),
    ];
    let files = vec![
        ("Open files", one(command, Key::O, Action::Pick(Pick::Files))),
        ("Open a folder", one(command | shift, Key::O, Action::Pick(Pick::Folder))),
        ("Type a path", one(command, Key::P, Action::ShowDialog(Some(Dialog::TypePath { is_fallback: false })))),
        ("Save", one(command, Key::S, Action::Save)),
        ("Save as", one(command | shift, Key::S, Action::AskFor(Purpose::SaveProject))),
        ("Export segments", one(command, Key::E, Action::ShowDialog(Some(Dialog::Export)))),
        ("Save a preview clip", one(command | shift, Key::E, Action::AskFor(Purpose::PreviewClip))),
        ("Save a report", one(command, Key::R, Action::AskFor(Purpose::Report))),
        ("Save the picture", one(plain, Key::P, Action::AskFor(Purpose::Picture))),
        ("Close the recording", one(command, Key::W, Action::Close)),
        ("Quit", one(command, Key::Q, Action::Quit)),
    ];
    let nudges = |modifiers, nudge| {
        [(Key::Comma, Backward), (Key::Period, Forward)]
            .map(|(key, way)| bound(modifiers, key, Placing::Nudge(nudge, way)))
            .into()
    };
    let placing = vec![
        ("Sync all, apply", vec![bound(plain, Key::Y, Placing::Sync(None)), bound(shift, Key::Y, Placing::Apply)]),
        ("Nudge the selected source by a frame", nudges(plain, Nudge::Frame)),
        ("By a millisecond", nudges(command, Nudge::Millisecond)),
    ];
    [
        ("Play", playing),
        ("Previous and next", moving),
        ("Sources", placing),
        ("Queue", ruling()),
        ("Review", reviewing()),
        ("View", looking),
        ("Files", files),
    ]
}

fn bound(modifiers: Modifiers, key: Key, action: impl Into<Action>) -> Binding {
    Binding { shortcut: KeyboardShortcut::new(modifiers, key), action: action.into() }
}

pub fn ruling() -> Vec<Entry> {
    let (plain, shift) = (Modifiers::NONE, Modifiers::SHIFT);
    vec![
        (
            "Accept, reject",
            vec![bound(plain, Key::V, Queueing::rule(true)), bound(plain, Key::W, Queueing::rule(false))],
        ),
        (
            "With a note",
            vec![bound(shift, Key::V, Queueing::Explain(true)), bound(shift, Key::W, Queueing::Explain(false))],
        ),
        ("Take that back", vec![bound(plain, Key::U, Queueing::Rule(None))]),
        (
            "Recording",
            vec![bound(plain, Key::PageUp, Queueing::Move(-1)), bound(plain, Key::PageDown, Queueing::Move(1))],
        ),
        ("Open a queue, or its table", vec![bound(plain, Key::Q, Queueing::Toggle)]),
    ]
}

/// While the queue's table is shown, these go first.
pub fn table() -> Vec<Entry> {
    let (plain, command) = (Modifiers::NONE, Modifiers::COMMAND);
    let moves = [
        (Key::ArrowUp, -1),
        (Key::ArrowDown, 1),
        (Key::PageUp, -20),
        (Key::PageDown, 20),
        (Key::Home, isize::MIN),
        (Key::End, isize::MAX),
    ];
    vec![
        ("Open", vec![bound(plain, Key::Enter, Queueing::OpenCurrent)]),
        ("Sort", vec![bound(plain, Key::S, Queueing::NextSort)]),
        ("Filter", vec![bound(plain, Key::F, Queueing::NextFilter)]),
        ("Search", vec![bound(plain, Key::Slash, Action::Focus(SEARCH_FIELD))]),
        ("Move", moves.map(|(key, rows)| bound(plain, key, Queueing::Move(rows))).into()),
        ("Report", vec![bound(command, Key::R, Action::AskFor(Purpose::QueueReport))]),
        ("Export kept", vec![bound(command, Key::E, Queueing::PlanExport)]),
    ]
}

fn reviewing() -> Vec<Entry> {
    let [plain, shift, command] = [Modifiers::NONE, Modifiers::SHIFT, Modifiers::COMMAND];
    let edit = |modifiers, key, edit| bound(modifiers, key, Action::Edit(edit));
    let edges = [(Key::I, Edge::Start), (Key::O, Edge::End)];
    let digits = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8, Key::Num9];
    vec![
        ("In, Out", edges.map(|(key, edge)| bound(plain, key, Action::SetPoint(edge))).into()),
        (
            "Keep, reject",
            vec![
                edit(plain, Key::Enter, Edit::Decide(Decision::Keep)),
                edit(plain, Key::X, Edit::Decide(Decision::Reject)),
            ],
        ),
        (
            "Keep the scene, the hyperframe",
            vec![
                edit(plain, Key::C, Edit::Take(Landmark::Scene)),
                edit(plain, Key::H, Edit::Take(Landmark::Hyperframe)),
            ],
        ),
        ("Reject the finding's span", vec![edit(plain, Key::D, Edit::Take(Landmark::Finding))]),
        ("Keep all clean stretches", vec![bound(command, Key::K, Action::ShowDialog(Some(Dialog::KeepClean)))]),
        (
            "Your labels",
            digits.into_iter().enumerate().map(|(number, key)| edit(plain, key, Edit::Label(number))).collect(),
        ),
        (
            "Write a label, a note",
            vec![bound(plain, Key::E, Action::Write(Text::Label)), bound(shift, Key::E, Action::Write(Text::Note))],
        ),
        ("Start, end at the playhead", edges.map(|(key, edge)| edit(shift, key, Edit::MoveEdge(edge))).into()),
        ("Split, join with the next", vec![edit(plain, Key::B, Edit::Split), edit(shift, Key::B, Edit::Join)]),
        ("Delete", [Key::Delete, Key::Backspace].map(|key| edit(plain, key, Edit::Delete)).into()),
        ("Loop the segment", vec![bound(plain, Key::R, Action::LoopSegment)]),
        (
            "Marker, remove a boundary",
            vec![edit(plain, Key::M, Edit::Marker), edit(shift, Key::M, Edit::RemoveBoundary)],
        ),
        (
            "Accept a finding, with a note",
            vec![edit(plain, Key::A, Edit::ToggleAccepted), bound(shift, Key::A, Action::Write(Text::FindingNote))],
        ),
        (
            "Undo, redo",
            vec![
                bound(command, Key::Z, Action::Undo),
                bound(command | shift, Key::Z, Action::Redo),
                bound(command, Key::Y, Action::Redo),
            ],
        ),
    ]
}

static BINDINGS: LazyLock<Vec<Binding>> = LazyLock::new(|| {
    groups().into_iter().flat_map(|(_, entries)| entries).flat_map(|(_, bindings)| bindings).collect()
});

/// Under the queue's table, the keys of a recording rest.
fn in_force(session: &Session) -> Cow<'static, [Binding]> {
    if !session.is_queue_shown() {
        return Cow::Borrowed(&BINDINGS);
    }
    let is_general = |binding: &&Binding| {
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
    BINDINGS.iter().filter(is_general).cloned().chain(table().into_iter().flat_map(|(_, bindings)| bindings)).collect()
}

/// `Ctrl+O`, `Shift+Left`, `?`.
pub fn spelling(ctx: &Context, shortcut: KeyboardShortcut) -> String {
    let key = shortcut.logical_key;
    let spelled = ctx.format_shortcut(&shortcut);
    let signs = [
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
    if signs.contains(&key) { spelled.replace(key.name(), key.symbol_or_name()) } else { spelled }
}

/// The key that does `action`; empty if none does.
pub fn hint(ctx: &Context, action: &Action) -> String {
    BINDINGS
        .iter()
        .find(|binding| binding.action == *action)
        .map(|binding| spelling(ctx, binding.shortcut))
        .unwrap_or_default()
}

/// For a tooltip: what a control does, and its key.
pub fn tip(ctx: &Context, text: &str, action: &Action) -> String {
    format!("{text}\nKey: {}", hint(ctx, action)).trim_start().to_owned()
}

/// Takes this frame's key presses, in order, unless they are meant for a field, a menu or a dialog.
pub fn pressed(ctx: &Context, session: &Session) -> Vec<Action> {
    // Escape takes the focus from a field before this runs, and must do no more than that.
    let was_typing = ctx.text_edit_focused();
    let id = egui::Id::unique("was typing");
    let is_typing = ctx.data_mut(|data| std::mem::replace(data.get_temp_mut_or_default(id), was_typing)) || was_typing;
    if ctx.text_edit_focused() || egui::Popup::is_any_open(ctx) || session.panes.dialog.is_some() {
        return Vec::new();
    }
    // A control reached by Tab keeps the keys that work it.
    let has_focus = ctx.memory(|memory| memory.focused().is_some());
    let mut actions = Vec::new();
    ctx.input_mut(|input| {
        input.events.retain(|event| {
            let &Event::Key { key, pressed: true, modifiers, repeat, .. } = event else { return true };
            let works_control = matches!(
                key,
                Key::Space | Key::Enter | Key::ArrowLeft | Key::ArrowRight | Key::ArrowUp | Key::ArrowDown
            );
            if has_focus && works_control || is_typing && key == Key::Escape {
                return true;
            }
            // Shift is also how some keyboards reach a sign, so it only counts where a binding names it.
            let fits = |binding: &&Binding| {
                binding.shortcut.logical_key == key && modifiers.matches_logically(binding.shortcut.modifiers)
            };
            let Some(binding) =
                in_force(session).iter().filter(fits).max_by_key(|binding| binding.shortcut.modifiers.shift).cloned()
            else {
                return true;
            };
            // A sign whose Shift is let go first is never seen to be released, so its next press counts as a repeat.
            if !repeat
                || matches!(
                    binding.action,
                    Action::Step(..)
                        | Action::Prefer(Preference::Scale(_))
                        | Action::ShowDialog(Some(Dialog::Keys))
                        | Action::Playback(Transport::Zoom { .. })
                        | Action::Undo
                        | Action::Redo
                        | Action::Placing(Placing::Nudge(..))
                        | Action::Queue(Queueing::Move(_))
                )
            {
                actions.push(binding.action);
            }
            false
        });
        // The letter that moves the focus to a field must not be typed into it.
        if actions.iter().any(|action| matches!(action, Action::Focus(_) | Action::Write(_))) {
            let letter = input.events.iter().position(|event| matches!(event, Event::Text(_)));
            letter.map(|index| input.events.remove(index));
        }
    });
    actions
}
