//! What the menus and the command palette offer, as one table.

use hyperframes_engine::review::{Decision, handover};
use hyperframes_engine::schema::annotation::Tag;
use hyperframes_engine::schema::workspace::Pane;

use super::transport::TIME_FORMATS;
use crate::player::Direction::{Backward, Forward};
use crate::state::{
    Action, Arrange, Choosing, Dialog, Edge, Edit, Landmark, Look, Overlays, Pick, Placing, Preference, Purpose,
    Queueing, Session, Snap, Text, Theme, Transport, Tuning, Watching, presets,
};
use crate::ui::contents;

pub struct Command {
    pub label: String,
    pub action: Action,
    pub is_enabled: bool,
    /// Of a switch or a choice, whether it is on.
    pub is_on: Option<bool>,
}

/// Commands between two separators, or with a title in a menu of their own.
pub struct Group {
    pub title: Option<&'static str>,
    pub commands: Vec<Command>,
}

impl Group {
    fn new<L: Into<String>>(is_enabled: bool, items: impl IntoIterator<Item = (L, Action)>) -> Self {
        let command = |(label, action): (L, Action)| Command { label: label.into(), action, is_enabled, is_on: None };
        Self { title: None, commands: items.into_iter().map(command).collect() }
    }

    fn switches<L: Into<String>>(items: impl IntoIterator<Item = (L, bool, Action)>) -> Self {
        let command = |(label, is_on, action): (L, bool, Action)| Command {
            label: label.into(),
            action,
            is_enabled: true,
            is_on: Some(is_on),
        };
        Self { title: None, commands: items.into_iter().map(command).collect() }
    }

    fn and(mut self, label: &str, is_enabled: bool, action: Action) -> Self {
        self.commands.extend(Self::new(is_enabled, [(label, action)]).commands);
        self
    }

    fn under(self, title: &'static str) -> Self {
        Self { title: Some(title), ..self }
    }
}

type Menu = fn(&Session) -> Vec<Group>;

pub const MENUS: [(&str, Menu); 5] = [("File", file), ("Edit", edit), ("View", view), ("Queue", queue), ("Help", help)];

const SNAPS: [(Snap, &str); 5] = [
    (Snap::Frames, "Frames"),
    (Snap::Keyframes, "Keyframes"),
    (Snap::Windows, "Windows"),
    (Snap::Scenes, "Scenes"),
    (Snap::Gaps, "Gap edges"),
];

fn dialog(dialog: Dialog) -> Action {
    Action::ShowDialog(Some(dialog))
}

fn file(session: &Session) -> Vec<Group> {
    let is_open = !session.is_empty();
    let opening = [
        ("Open files or a project…", Action::Pick(Pick::Files)),
        ("Open a folder…", Action::Pick(Pick::Folder)),
        ("Type a path…", dialog(Dialog::TypePath { is_fallback: false })),
        ("Watch live inputs…", dialog(Dialog::Watch)),
        ("Open the sample", Action::OpenSample),
    ];
    let recent = session.preferences.recent.iter().map(|each| (each.name(), Action::Open(each.inputs.clone())));
    let adding = [("Add files…", Action::Pick(Pick::MoreFiles)), ("Add a folder…", Action::Pick(Pick::AnotherFolder))];
    let writing = [
        ("Save the project", Action::Save),
        ("Save the project as…", Action::AskFor(Purpose::SaveProject)),
        ("Export segments or a training set…", dialog(Dialog::Export)),
        ("Publish to Redis…", dialog(Dialog::Publish)),
        ("Save a report…", Action::AskFor(Purpose::Report)),
        ("Save the picture…", Action::AskFor(Purpose::Picture)),
        ("Save a preview clip…", Action::AskFor(Purpose::PreviewClip)),
    ];
    vec![
        Group::new(true, opening),
        Group::new(true, recent).under("Open recent"),
        Group::new(is_open, adding),
        Group::new(
            session.document.is_following(),
            [
                ("Go to the newest frame", Transport::GoTo(hyperframes_model::Time::MAX).into()),
                ("Stop the watch", Action::Watch(Watching::Stop)),
            ],
        )
        .and("Keep what has come…", session.has_unkept_spool(), Action::AskFor(Purpose::KeepSpool(None)))
        .under("Live"),
        Group::new(
            is_open,
            [("A folder…", true), ("A file or a project…", false)]
                .map(|(label, is_folder)| (label, Action::AskFor(Purpose::Beside { is_folder }))),
        )
        .and("Take it away", session.beside.is_some(), Arrange::Close(Pane::Beside).into())
        .under("Lay beside"),
        Group::new(is_open, writing),
        Group::new(
            is_open,
            handover::Format::ALL.map(|format| {
                let what = if format == handover::Format::Csv { "segments" } else { "marks" };
                (format!("The {what} as {}…", format.title()), Action::AskFor(Purpose::WriteList(format)))
            }),
        )
        .and("The annotations as CSV…", is_open, Action::AskFor(Purpose::WriteAnnotations))
        .and("A table at one stream's times…", is_open, dialog(Dialog::Table))
        .and("The kept segments as one clip…", is_open, Action::AskFor(Purpose::JoinedClip))
        .and("The kept segments as a LeRobot dataset…", is_open, Action::AskFor(Purpose::Episodes { of_queue: false }))
        .and("Read marks back…", is_open, Action::AskFor(Purpose::ReadList))
        .under("Hand over"),
        Group::new(is_open, [("Close", Action::Close)]).and("Quit", true, Action::Quit),
    ]
}

fn edit(session: &Session) -> Vec<Group> {
    let reviewing = &session.reviewing;
    let request = session.recording().request();
    let is_open = !session.is_empty();
    let [undo, redo] = reviewing.history.next_steps();
    let step = |verb: &str, name: Option<&str>| name.map_or(verb.to_owned(), |name| format!("{verb}: {name}"));
    let making = [
        ("Keep the scene", Edit::Take(Landmark::Scene).into()),
        ("Keep the hyperframe", Edit::Take(Landmark::Hyperframe).into()),
        ("Reject the finding's span", Edit::Take(Landmark::Finding).into()),
        ("Keep all clean stretches…", dialog(Dialog::KeepClean)),
    ];
    let marking = [
        ("Set a marker", Edit::Marker.into()),
        ("Remove the scene's marker or boundary", Edit::RemoveBoundary.into()),
        ("Accept the finding, or take that back", Edit::ToggleAccepted.into()),
    ];
    vec![
        Group::new(undo.is_some(), [(step("Undo", undo), Action::Undo)]).and(
            &step("Redo", redo),
            redo.is_some(),
            Action::Redo,
        ),
        Group::new(is_open, making),
        segment(reviewing.selected.or(reviewing.segment_at(session.playhead())).is_some()).under("Segment"),
        Group::switches(
            SNAPS.map(|(snap, label)| (label, session.preferences.snap == snap, Preference::SetSnap(snap).into())),
        )
        .under("Snap to"),
        Group::new(
            is_open,
            [
                ("Annotate…", Action::DraftAnnotation(Tag::default())),
                ("Tiers, labels and their keys…", dialog(Dialog::Tiers)),
            ],
        ),
        Group::new(is_open, marking),
        Group::new(
            !request.choices.excluded.is_empty() || !request.streams().only.is_empty(),
            [("Bring back the streams that are left out", Action::Choose(Choosing::All))],
        ),
        Group::new(is_open, [("Sync all sources", Placing::Sync(None).into())]).and(
            "Labels of segments…",
            true,
            dialog(Dialog::Labels),
        ),
    ]
}

/// For the current segment.
pub fn segment(is_enabled: bool) -> Group {
    let items = [
        ("Keep", Edit::Decide(Decision::Keep).into()),
        ("Reject", Edit::Decide(Decision::Reject).into()),
        ("Write its label", Action::Write(Text::Label)),
        ("Write its note", Action::Write(Text::Note)),
        ("Loop", Action::LoopSegment),
        ("Start at the playhead", Edit::MoveEdge(Edge::Start).into()),
        ("End at the playhead", Edit::MoveEdge(Edge::End).into()),
        ("Split at the playhead", Edit::Split.into()),
        ("Join with the next", Edit::Join.into()),
        ("Delete", Edit::Delete.into()),
    ];
    Group::new(is_enabled, items)
}

pub fn lanes(is_enabled: bool) -> Group {
    let items = [
        ("Collapse all lanes", Look::CollapseAll(Some(true))),
        ("Expand all lanes", Look::CollapseAll(Some(false))),
        ("Expand as many as fit", Look::CollapseAll(None)),
        ("Show the hidden streams", Look::ShowAllLanes),
    ];
    Group::new(is_enabled, items.map(|(label, look)| (label, look.into())))
}

fn layouts(session: &Session) -> Group {
    let (is_open, current) = (!session.is_empty(), session.arranging.workspace.layout.as_str());
    let names = session.layout_names().into_iter().filter(|_| is_open);
    Group::switches(names.map(|name| (name, name == current, Arrange::UseLayout(name.to_owned()).into())))
        .and("Save this layout as…", is_open, dialog(Dialog::SaveLayout))
        .and("Reset this layout", is_open, Arrange::ResetLayout.into())
        .and("Delete this layout", is_open && !presets::NAMES.contains(&current), Arrange::DeleteLayout.into())
}

fn panes(session: &Session) -> Group {
    let all = [
        Pane::Streams,
        Pane::Sources,
        Pane::Cameras,
        Pane::Points,
        Pane::Track,
        Pane::Plot(1),
        Pane::Spectrogram,
        Pane::Message,
        Pane::Log,
        Pane::Ask,
        Pane::Hyperframe,
        Pane::Findings,
        Pane::Segments,
        Pane::Annotations,
        Pane::Notes,
        Pane::Sync,
        Pane::Tune,
        Pane::Pipeline,
        Pane::Live,
        Pane::Timeline,
    ];
    let offered = all.into_iter().filter(|pane| session.has_content(pane));
    Group::new(!session.is_empty(), offered.map(|pane| (contents::name(session, &pane), Arrange::Show(pane).into())))
        .and("Another plot", session.has_content(&Pane::Plot(1)), Arrange::NewPlot.into())
}

fn view(session: &Session) -> Vec<Group> {
    let is_open = !session.is_empty();
    let now = session.preferences.overlays;
    let zoom = |factor| Action::Playback(Transport::Zoom { factor, around: None });
    let theme = |label, theme| (label, session.preferences.theme == theme, Action::Prefer(Preference::SetTheme(theme)));
    let formats = TIME_FORMATS.into_iter().filter(|(format, _)| is_open && session.looking.spelling.offers(*format));
    let show = |overlays| Action::Prefer(Preference::SetOverlays(overlays));
    vec![
        Group::new(
            is_open,
            [("Zoom in", zoom(2.0)), ("Zoom out", zoom(0.5)), ("Zoom to fit", Action::Playback(Transport::ZoomToFit))],
        ),
        layouts(session).under("Layout"),
        panes(session).under("Show a pane"),
        lanes(is_open).under("Lanes"),
        Group::switches(
            formats.map(|(format, label)| (label, session.time_format() == format, Look::Time(format).into())),
        )
        .and("Copy the time", is_open, Look::CopyTime.into())
        .under("Times"),
        Group::new(
            is_open,
            [
                ("Full screen", Arrange::ToggleFullScreen.into()),
                ("Rules for cutting and closing…", dialog(Dialog::Rules)),
            ],
        )
        .and("The pictures at 1:1, or fitted", session.lead_camera().is_some(), Look::ToggleActualSize.into()),
        Group::switches([
            ("Window boundaries", now.windows, show(Overlays { windows: !now.windows, ..now })),
            ("Keyframes", now.keyframes, show(Overlays { keyframes: !now.keyframes, ..now })),
            ("Scene boundaries", now.scenes, show(Overlays { scenes: !now.scenes, ..now })),
            ("Scene scores and sensitivity", now.scores, show(Overlays { scores: !now.scores, ..now })),
        ]),
        Group::switches([
            theme("Dark", Theme::Dark),
            theme("Light", Theme::Light),
            theme("As the system", Theme::System),
        ])
        .under("Theme"),
        Group::new(
            true,
            [
                ("Larger", Action::Prefer(Preference::Scale(1))),
                ("Smaller", Action::Prefer(Preference::Scale(-1))),
                ("Usual", Action::Prefer(Preference::Scale(0))),
            ],
        )
        .under("Text size"),
    ]
}

fn queue(session: &Session) -> Vec<Group> {
    let (queue_table, has_profile) = (session.queue_table.as_ref(), session.profile().is_some());
    let whole = [
        ("Show or hide its table", Queueing::Toggle.into()),
        ("Save a report of it…", Action::AskFor(Purpose::QueueReport)),
        ("Save its list as CSV…", Action::AskFor(Purpose::QueueList)),
        ("Export kept…", Queueing::PlanExport.into()),
        ("Close the queue", Queueing::Close.into()),
    ];
    let rulings = [
        ("Accept the recording", Queueing::rule(true).into()),
        ("Accept with a note…", Queueing::Explain(true).into()),
        ("Reject the recording", Queueing::rule(false).into()),
        ("Reject with a note…", Queueing::Explain(false).into()),
        ("Take that back", Queueing::TakeBack.into()),
    ];
    let source =
        if session.is_queue_shown() && !session.is_empty() { session.name() } else { "this recording".to_owned() };
    let label = if has_profile { "Edit the profile…".to_owned() } else { format!("Make a profile from {source}…") };
    vec![
        Group::new(true, [("Open queue…", Action::AskFor(Purpose::OpenQueue))]),
        Group::new(queue_table.is_some(), whole),
        Group::new(queue_table.is_some_and(|queue_table| queue_table.current().is_some()), rulings),
        Group::new(has_profile || !session.is_empty(), [(label, dialog(Dialog::Profile))])
            .and("Use a profile…", true, Action::AskFor(Purpose::UseProfile))
            .and("Use no profile", has_profile, Action::DropProfile),
    ]
}

fn help(_: &Session) -> Vec<Group> {
    let version = concat!("Hyperframes ", env!("CARGO_PKG_VERSION"));
    vec![
        Group::new(
            true,
            [("Keys, and changing them…", dialog(Dialog::Keys)), ("Find a command…", dialog(Dialog::Commands))],
        )
        .and(&format!("Copy the version: {version}"), true, Action::Copy(version.to_owned())),
    ]
}

/// All that can be done now, each under the name of its menu. Playing and moving have buttons and no menu.
pub fn available(session: &Session) -> Vec<(&'static str, Command)> {
    let playing = [
        ("Play or pause", Action::Playback(Transport::TogglePlay)),
        ("Loop", Action::Playback(Transport::ToggleLoop)),
        ("Mute", Action::Prefer(Preference::ToggleMute)),
        ("Set In", Action::SetPoint(Edge::Start)),
        ("Set Out", Action::SetPoint(Edge::End)),
        ("Sample or scene level", Action::Tune(Tuning::ToggleLevel)),
    ];
    let landmarks = [
        ("finding", Landmark::Finding),
        ("scene", Landmark::Scene),
        ("segment", Landmark::Segment),
        ("keyframe", Landmark::Keyframe),
        ("hyperframe", Landmark::Hyperframe),
        ("frame", Landmark::Frame),
    ];
    let steps = landmarks.into_iter().flat_map(|(name, landmark)| {
        [
            (format!("Next {name}"), Action::Step(landmark, Forward)),
            (format!("Previous {name}"), Action::Step(landmark, Backward)),
        ]
    });
    let joined = session.recording().sources().iter().map(|source| &source.file).filter(|file| !file.parts.is_empty());
    let separations =
        joined.map(|file| (format!("Separate the files of {}", file.name()), Action::Separate(file.path.clone())));
    let is_shown = !session.is_empty() && !session.is_queue_shown();
    let menus = MENUS.into_iter().flat_map(|(title, menu)| menu(session).into_iter().map(move |group| (title, group)));
    let groups = menus.chain([
        ("Sources", Group::new(is_shown, separations)),
        ("Play", Group::new(is_shown, playing)),
        ("Go", Group::new(is_shown, steps)),
    ]);
    let commands = groups.flat_map(|(menu, group)| {
        group.commands.into_iter().map(move |command| (group.title.unwrap_or(menu), command))
    });
    commands.filter(|(_, command)| command.is_enabled && command.action != dialog(Dialog::Commands)).collect()
}
