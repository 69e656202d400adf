//! The usual keys. One table serves the key presses, the menus' hints and the list behind `?`.

use egui::{Key, KeyboardShortcut, Modifiers};
use hyperframes_engine::review::Decision;
use hyperframes_engine::schema::annotation::Tag;
use hyperframes_model::Time;

use crate::player::Direction::{Backward, Forward};
use crate::state::{
    Action, Arrange, Dialog, Edge, Edit, Landmark, Look, Nudge, Pick, Placing, Preference, Purpose, Queueing, Text,
    Transport, Tuning, presets,
};
use crate::ui::panels::queue::SEARCH_FIELD;
use crate::ui::panels::transport::TIME_FIELD;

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
        ("Ask a condition", one(command, Key::F, crate::state::Ask::Begin.into())),
        ("Segment", steps(plain, [Key::OpenBracket, Key::CloseBracket], Landmark::Segment)),
        ("Start, end or live", ends.into()),
        (
            "Type a time, copy it",
            vec![bound(plain, Key::G, Action::Focus(TIME_FIELD)), bound(shift, Key::G, Look::CopyTime)],
        ),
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
        ("View", viewing()),
        ("Files", files),
    ]
}

fn bound(modifiers: Modifiers, key: Key, action: impl Into<Action>) -> Binding {
    Binding { shortcut: KeyboardShortcut::new(modifiers, key), action: action.into() }
}

fn viewing() -> Vec<Entry> {
    let [plain, shift, command] = [Modifiers::NONE, Modifiers::SHIFT, Modifiers::COMMAND];
    let zoom = |key, factor| bound(plain, key, Transport::Zoom { factor, around: None });
    let layouts = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5].into_iter().zip(presets::NAMES);
    let sizes = [(Key::Plus, 1), (Key::Minus, -1), (Key::Equals, 1)];
    vec![
        (
            "The preset layouts",
            layouts.map(|(key, name)| bound(command, key, Arrange::UseLayout(name.to_owned()))).collect(),
        ),
        ("Tune, and back", vec![bound(plain, Key::T, Arrange::ToggleTune)]),
        ("Sample or scene level", vec![bound(plain, Key::S, Tuning::ToggleLevel)]),
        ("Zoom out, in", vec![zoom(Key::Minus, 0.5), zoom(Key::Plus, 2.0), zoom(Key::Equals, 2.0)]),
        ("Zoom to fit", vec![bound(plain, Key::F, Transport::ZoomToFit)]),
        (
            "The picture at 1:1, full screen",
            vec![bound(shift, Key::F, Look::ToggleActualSize), bound(plain, Key::F11, Arrange::ToggleFullScreen)],
        ),
        ("Close, clear or deselect", vec![bound(plain, Key::Escape, Action::Back)]),
        ("Usual text size", vec![bound(command, Key::Num0, Preference::Scale(0))]),
        ("Larger, smaller text", sizes.map(|(key, tenths)| bound(command, key, Preference::Scale(tenths))).into()),
        ("Find a command", vec![bound(command | shift, Key::P, Action::ShowDialog(Some(Dialog::Commands)))]),
        ("This list", vec![bound(plain, Key::Questionmark, Action::ShowDialog(Some(Dialog::Keys)))]),
    ]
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
        ("Take that back", vec![bound(plain, Key::U, Queueing::TakeBack)]),
        (
            "Recording",
            vec![bound(plain, Key::PageUp, Queueing::Move(-1)), bound(plain, Key::PageDown, Queueing::Move(1))],
        ),
        ("Open a queue, or its table", vec![bound(plain, Key::Q, Queueing::Toggle)]),
    ]
}

/// While the queue's table is shown, these go first.
pub fn queue_table() -> Vec<Entry> {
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
            "Labels of segments",
            digits.into_iter().enumerate().map(|(number, key)| edit(plain, key, Edit::Label(number))).collect(),
        ),
        (
            "Write a label, a note",
            vec![bound(plain, Key::E, Action::Write(Text::Label)), bound(shift, Key::E, Action::Write(Text::Note))],
        ),
        ("Start, end at the playhead", edges.map(|(key, edge)| edit(shift, key, Edit::MoveEdge(edge))).into()),
        ("Split, join with the next", vec![edit(plain, Key::B, Edit::Split), edit(shift, Key::B, Edit::Join)]),
        ("Delete", [Key::Delete, Key::Backspace].map(|key| edit(plain, key, Edit::Delete)).into()),
        ("Annotate", vec![bound(plain, Key::Z, Action::DraftAnnotation(Tag::default()))]),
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
